//! Changing how tasks and the gateway behave, from Rust and from the control API.

use std::time::Duration;

use jiff::Timestamp;

use super::{Ack, Cloud, Keys};

impl Ack {
    /// The next task to begin fails with this message, at the stage after `PreCheck`.
    pub fn fail_next(&self, message: &str) {
        self.cloud().conductor.next_failure = Some((None, message.to_owned()));
    }

    /// The same at this stage. If the task has none of that name, the one after `PreCheck` takes it.
    pub fn fail_next_at(&self, stage: &str, message: &str) {
        self.cloud().conductor.next_failure = Some((Some(stage.to_owned()), message.to_owned()));
    }

    /// These nodes fail in the next task to begin. A rollout then fails if they are more than its
    /// `max_failed_nodes`; any other task succeeds.
    pub fn fail_items(&self, nodes: &[impl AsRef<str>]) {
        self.cloud().conductor.next_failed_items =
            nodes.iter().map(|node| node.as_ref().to_owned()).collect();
    }

    /// Tasks still begin and take orders, but only [`Ack::step`] moves them on.
    pub fn hold_operations(&self) {
        self.cloud().conductor.held = true;
    }

    /// Lets time move tasks again; what is overdue happens now.
    pub fn release_operations(&self) {
        self.cloud().conductor.held = false;
    }

    /// Every task that is not paused ends its present batch or stage. So `pausing` becomes `paused` and
    /// `cancelling` becomes `canceled`; `resuming` becomes `running`, and does no more.
    pub fn step(&self) {
        let Cloud { clusters, conductor, .. } = &mut *self.cloud();
        conductor.step(clusters, Timestamp::now());
    }

    /// Whether `kubelet_config` replaces a pool's settings. At first it keeps the keys that it leaves out.
    pub fn set_kubelet_replaces(&self, on: bool) {
        self.cloud().kubelet_replaces = on;
    }

    /// Whether DescribeClusterNodePools leaves out `node_config`, as it once did.
    pub fn set_brief_pool_lists(&self, on: bool) {
        self.cloud().brief_pool_lists = on;
    }

    /// Throttles the next correctly signed calls, with HTTP 400 and this `x-acs-retry-after`.
    pub fn throttle(&self, calls: u32, retry_after_ms: u64) {
        self.gateway.lock().throttle = (calls, retry_after_ms);
    }

    /// Sets how far the gateway's clock is ahead of this machine's. The times in documents do not follow.
    pub fn shift_clock(&self, seconds: i64) {
        self.gateway.lock().clock_shift_ms = seconds.saturating_mul(1000);
    }

    /// Accepts these keys too, for ever.
    pub fn add_keys(&self, keys: Keys) {
        self.gateway.lock().known.insert(keys.id.clone(), (keys, Timestamp::MAX));
    }

    /// Issues keys with a security token, as STS does.
    pub fn issue_token(&self, seconds: u64) -> Keys {
        self.gateway.lock().issue(Duration::from_secs(seconds)).0
    }

    /// What AssumeRole issues from now on lasts no longer than this.
    pub fn set_role_lifetime(&self, seconds: u64) {
        self.gateway.lock().role_lifetime = Duration::from_secs(seconds);
    }

    /// Makes every security token issued so far expire.
    pub fn revoke_tokens(&self) {
        let known = &mut self.gateway.lock().known;
        known
            .values_mut()
            .filter(|(keys, _)| keys.token.is_some())
            .for_each(|entry| entry.1 = Timestamp::MIN);
    }
}
