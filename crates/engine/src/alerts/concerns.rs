//! All that one webhook is to hear of: the faults that walls pin, and what else waits for a person.

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{AlertKind, Headline, SCREEN_SILENCE};
use quarterdeck_store::{Paging, now};

use super::Hook;
use crate::view::{Alarms, Concern};
use crate::words::moment;
use crate::{Engine, Result, Survey};

/// In rounds. After a stop of ours, screens need time to be heard from again.
const SCREEN_PATIENCE: u32 = 12;

impl Engine {
    pub(super) async fn alarms_for(&self, hook: &Hook, survey: &Survey<'_>) -> Result<Alarms> {
        let access = Access::new(Role::Viewer, hook.connections.clone());
        let viewpoint = self.viewpoint(&access).await?;
        let mut alarms = survey.alarms(&access);
        let concerns = &mut alarms.concerns;

        for record in self.awaiting_approval(&access).await? {
            let (task, since) = (record.detail.task, record.detail.approval.map(|approval| approval.at));
            let title = format!("{} waits for approval", task.title);
            let detail =
                format!("{} asked for it, on {}.", task.actor.as_deref().unwrap_or_default(), task.place());
            let concern = Concern::new(
                AlertKind::ApprovalWaiting,
                &task.id,
                &title,
                &detail,
                format!("/tasks/{}", task.id),
            );
            concerns.push(Concern {
                connection: Some(task.connection),
                cluster: task.cluster,
                since,
                patience: 0,
                ..concern
            });
        }
        for Headline { id, title, detail } in viewpoint.version_warnings().await? {
            concerns.push(Concern::new(AlertKind::VersionEnding, &id, &title, &detail, "/versions".into()));
        }
        for Headline { id, title, detail } in viewpoint.stopped_rollouts().await? {
            let concern =
                Concern::new(AlertKind::RolloutStopped, &id, &title, &detail, format!("/rollouts/{id}"));
            concerns.push(Concern { patience: 0, ..concern });
        }
        // Screens belong to no connection.
        if hook.connections.is_none() {
            for screen in self.store.read().await?.screens(&Paging::first(u32::MAX)).await?.items {
                let Some(heard_at) = screen.heard_at.filter(|at| now().since(*at) > SCREEN_SILENCE) else {
                    continue;
                };
                let title = format!("The screen {} is silent", screen.name);
                let detail = format!("It was last heard from at {}.", moment(heard_at));
                let concern =
                    Concern::new(AlertKind::ScreenSilent, &screen.id, &title, &detail, "/screens".into());
                concerns.push(Concern { since: Some(heard_at), patience: SCREEN_PATIENCE, ..concern });
            }
        }
        Ok(alarms)
    }
}
