//! One message for a fault and one for its recovery, however it flickers.

use std::cmp::Reverse;
use std::collections::HashMap;

use quarterdeck_core::api::{Alert, AlertKind, AlertStatus};
use quarterdeck_store::{Raised, now, ordered_id};

use super::Hook;
use super::outbox::post;
use crate::supervisor::ALERTS;
use crate::view::{Alarms, Concern};
use crate::{Engine, Result};

/// In rounds: how long a state must have been good for that to be a recovery.
const RECOVERY_PATIENCE: u32 = 6;

/// For how many rounds running each key has differed from what the webhook was told. It is not stored: after a
/// restart all is stale for a moment, and the count should begin again.
#[derive(Default)]
pub(super) struct Ledger {
    rounds: HashMap<String, u32>,
    before: HashMap<String, u32>,
}

/// By key.
type Told = HashMap<String, Raised>;

impl Ledger {
    fn has_lasted(&mut self, key: &str, patience: u32) -> bool {
        let rounds = self.before.get(key).copied().unwrap_or(0);
        self.rounds.extend((rounds < patience).then(|| (key.to_owned(), rounds + 1)));
        rounds >= patience
    }

    /// What is due in this round, each with whether another message has told it.
    fn news<'a>(&mut self, hook: &Hook, alarms: &'a Alarms, told: &Told) -> Vec<(&'a Concern, bool)> {
        let is_news =
            |it: &Concern| hook.wants(it.kind) && told.get(&it.key()).is_none_or(|old| it.level > old.level);
        let is_known =
            |it: &Concern| alarms.hidden_fault_behind(it).is_some_and(|key| told.contains_key(&key));
        let mut due: Vec<(&Concern, bool)> =
            alarms.concerns.iter().filter(|it| is_news(it) && !is_known(it)).map(|it| (it, false)).collect();
        // By key: whether it is told in this round.
        let coming: HashMap<String, bool> =
            due.iter().map(|(it, _)| (it.key(), self.has_lasted(&it.key(), it.patience))).collect();
        for (task, effect) in alarms.covered.iter().filter(|(task, _)| is_news(task)) {
            // A message from before the task ended cannot have been about it.
            let was_told = told.get(effect).is_some_and(|it| Some(it.alert.at) >= task.since);
            // An effect that has yet to be told may go away untold, and then the task must speak for itself.
            if was_told || coming.get(effect) != Some(&false) {
                due.push((task, was_told || coming.contains_key(effect)));
            }
        }
        due.extend(alarms.concerns.iter().filter(|it| self.has_eased(it, told)).map(|it| (it, true)));
        // Of several tries at one thing, the last.
        due.sort_by_key(|(it, _)| (it.key(), Reverse(it.level)));
        due.dedup_by_key(|(it, _)| it.key());
        due.retain(|(it, is_told)| *is_told || self.has_lasted(&it.key(), it.patience));
        due
    }

    /// Whether a cluster has stayed better than it was told to be. That is recorded, so that it is news if it fails again.
    fn has_eased(&mut self, concern: &Concern, told: &Told) -> bool {
        concern.kind == AlertKind::ClusterUnhealthy
            && told.get(&concern.key()).is_some_and(|old| concern.level < old.level)
            && self.has_lasted(&concern.key(), RECOVERY_PATIENCE)
    }
}

impl Engine {
    pub(super) async fn tell(&self, hook: &Hook, ledger: &mut Ledger, alarms: &Alarms) -> Result<()> {
        let raised = self.store.read().await?.raised(&hook.name).await?;
        let told: Told = raised.into_iter().map(|it| (it.alert.key.clone(), it)).collect();
        ledger.before = std::mem::take(&mut ledger.rounds);
        let new = ledger.news(hook, alarms, &told).into_iter();
        let new = Vec::from_iter(new.map(|(concern, is_told)| self.raise(concern, is_told, &told)));
        let over = self.recovered(ledger, alarms, told).await?;
        if new.is_empty() && over.is_empty() {
            return Ok(());
        }

        let mut writer = self.store.write().await?;
        if writer.lease_epoch(ALERTS, &self.server_id).await?.is_none() {
            return Ok(());
        }
        for (raised, is_sent) in new {
            writer.put_raised(&hook.name, &raised.alert.key, Some(&raised)).await?;
            if is_sent {
                post(&mut writer, hook, raised.alert).await?;
            }
        }
        for Raised { alert, silent, .. } in over {
            writer.put_raised(&hook.name, &alert.key, None).await?;
            if let Some(detail) = alarms.recovery(&alert).filter(|_| !silent) {
                let (id, status) = (ordered_id("m", now()), AlertStatus::Resolved);
                post(&mut writer, hook, Alert { id, status, detail: detail.to_owned(), at: now(), ..alert })
                    .await?;
            }
        }
        Ok(writer.commit().await?)
    }

    /// What to record as told, and whether that takes a message.
    fn raise(&self, concern: &Concern, is_told: bool, told: &Told) -> (Raised, bool) {
        match told.get(&concern.key()) {
            Some(old) if is_told => (Raised { level: concern.level, ..old.clone() }, false),
            _ => (Raised { alert: self.alert(concern), silent: is_told, level: concern.level }, !is_told),
        }
    }

    async fn recovered(&self, ledger: &mut Ledger, alarms: &Alarms, mut told: Told) -> Result<Vec<Raised>> {
        alarms.concerns.iter().for_each(|concern| drop(told.remove(&concern.key())));
        let mut over: Vec<Raised> = told.into_values().filter(|it| !alarms.holds(&it.alert)).collect();
        // Work on a fleet or a Vizier takes it off the walls, and may yet fail.
        let subject = |it: &Raised| it.alert.key.split_once(':').unwrap_or_default().1.to_owned();
        let ids: Vec<String> = over.iter().map(subject).collect();
        let records =
            self.store.read().await?.resources(&Vec::from_iter(ids.iter().map(String::as_str))).await?;
        over.retain(|it| {
            let is_busy = records
                .get(&subject(it))
                .is_some_and(|it| it.deleted_at.is_none() && it.summary.phase.is_busy());
            match it.alert.kind {
                AlertKind::ClusterUnhealthy if is_busy => false,
                AlertKind::ClusterUnhealthy | AlertKind::ConnectionFailing | AlertKind::TaskFailed => {
                    ledger.has_lasted(&it.alert.key, RECOVERY_PATIENCE)
                }
                _ => true,
            }
        });
        Ok(over)
    }

    pub(super) fn alert(&self, concern: &Concern) -> Alert {
        let key = concern.key();
        let Concern { kind, title, detail, connection, cluster, path, since, .. } = concern.clone();
        let (id, url) = (ordered_id("m", now()), format!("{}{path}", self.policy.origin));
        Alert {
            id,
            key,
            kind,
            status: AlertStatus::Firing,
            title,
            detail,
            connection,
            cluster,
            url,
            since,
            at: now(),
        }
    }
}
