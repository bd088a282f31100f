//! One message for a fault and one for its recovery, however it flickers.

use std::collections::{HashMap, HashSet};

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
pub(super) struct Ledger(HashMap<String, u32>);

impl Engine {
    pub(super) async fn tell(&self, hook: &Hook, ledger: &mut Ledger, alarms: &Alarms) -> Result<()> {
        let before = std::mem::take(&mut ledger.0);
        let mut has_lasted = |key: &str, patience: u32| {
            let rounds = before.get(key).copied().unwrap_or(0);
            ledger.0.extend((rounds < patience).then(|| (key.to_owned(), rounds + 1)));
            rounds >= patience
        };
        let raised = self.store.read().await?.raised(&hook.name).await?;
        let mut told: HashSet<String> = raised.iter().map(|it| it.alert.key.clone()).collect();
        let present: HashSet<String> = alarms.concerns.iter().map(Concern::key).collect();

        let mut new = Vec::new();
        let silent = alarms.covered.iter().map(|concern| (concern, true));
        for (concern, silent) in alarms.concerns.iter().map(|concern| (concern, false)).chain(silent) {
            // A webhook that hears of no clusters needs the task.
            let silent = silent && hook.wants(AlertKind::ClusterUnhealthy);
            let key = concern.key();
            if hook.wants(concern.kind)
                && !told.contains(&key)
                && (silent || has_lasted(&key, concern.patience))
            {
                new.push(Raised { alert: self.alert(concern), silent });
                told.insert(key);
            }
        }
        let mut over = raised;
        over.retain(|Raised { alert, .. }| {
            let is_state = matches!(
                alert.kind,
                AlertKind::ClusterUnhealthy | AlertKind::ConnectionFailing | AlertKind::TaskFailed
            );
            let patience = if is_state { RECOVERY_PATIENCE } else { 0 };
            !present.contains(&alert.key) && !alarms.holds(alert) && has_lasted(&alert.key, patience)
        });
        if new.is_empty() && over.is_empty() {
            return Ok(());
        }

        let mut writer = self.store.write().await?;
        if writer.lease_epoch(ALERTS, &self.server_id).await?.is_none() {
            return Ok(());
        }
        for raised in new {
            writer.put_raised(&hook.name, &raised.alert.key, Some(&raised)).await?;
            if !raised.silent {
                post(&mut writer, hook, raised.alert).await?;
            }
        }
        for Raised { alert, silent } in over {
            writer.put_raised(&hook.name, &alert.key, None).await?;
            if let Some(detail) = alarms.recovery(&alert).filter(|_| !silent) {
                let (id, status) = (ordered_id("m", now()), AlertStatus::Resolved);
                post(&mut writer, hook, Alert { id, status, detail: detail.to_owned(), at: now(), ..alert })
                    .await?;
            }
        }
        Ok(writer.commit().await?)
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
