//! Fetches the stages, events and results of a provider's tasks, where each takes a call of its own.

use std::cmp::Reverse;
use std::time::Duration;

use futures_util::future::join_all;
use quarterdeck_core::task::{ProviderTask, Report, TaskReport, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::now;

use super::feed;
use crate::link::Link;
use crate::{Engine, Result};

/// So that a long history holds up no plan. The rest are fetched by the reads that follow.
const PER_READ: usize = 10;
const PATIENCE: Duration = Duration::from_secs(10);
/// After this, a report that is not found never will be.
const LAG: Duration = Duration::from_secs(10 * 60);

/// What a look at the reports adds to a feed.
#[derive(Default)]
pub(super) struct Backlog {
    /// Stored tasks that the feed no longer reaches, and that are open or lacked their report.
    pub unlisted: Vec<ProviderTask>,
    /// Whether reports could be fetched and more are waiting.
    pub remains: bool,
    /// What was stored of the feed, and of the open tasks that it lacks.
    pub stored: feed::Imported,
}

impl Engine {
    /// Gives the entries of `listed` their reports: from the store once a task has ended, or else from the provider.
    pub(super) async fn fetch_reports(
        &self,
        link: &Link,
        region: &str,
        cluster_id: Option<&str>,
        listed: &mut Vec<ProviderTask>,
    ) -> Result<Backlog> {
        let (mut unlisted, mut all_stored) = (Vec::new(), feed::Imported::new());
        if let Some(cluster_id) = cluster_id {
            let mut reader = self.store.read().await?;
            let mut stored = feed::imported(&mut reader, cluster_id, listed).await?;
            // One more than can be fetched, to know whether any remain.
            stored.extend(feed::by_provider_id(reader.unread_tasks(cluster_id, PER_READ as i64 + 1).await?));
            all_stored.clone_from(&stored);
            for entry in listed.iter_mut() {
                let kept =
                    stored.remove(&entry.provider_id).and_then(|one| ProviderTask::stored(&one.detail));
                if let Some(kept) = kept.filter(|kept| still_holds(kept, entry)) {
                    let title = std::mem::take(&mut entry.title);
                    *entry = ProviderTask { title, ..kept };
                }
            }
            let rest = stored.values().filter_map(|record| ProviderTask::stored(&record.detail));
            unlisted.extend(rest.map(|task| ProviderTask { report: Report::Unread, ..task }));
        }

        // Or else what the retention period has pruned would come back.
        let is_outlived = |task: &ProviderTask| {
            let end = task.ended_at.unwrap_or(task.started_at);
            !task.state.is_open() && end != Time::default() && Some(end) < self.horizon()
        };
        listed.retain(|task| !is_outlived(task) || all_stored.contains_key(&task.provider_id));

        let listed = listed.iter_mut().map(|task| (task, true));
        let all = listed.chain(unlisted.iter_mut().map(|task| (task, false)));
        let key = cluster_id.unwrap_or_default();
        let resting = link.rests_reports(key).await;
        let is_due =
            |task: &ProviderTask| task.report == Report::Unread && (task.state.is_open() || !resting);
        let mut wanted: Vec<_> = all.filter(|(task, _)| is_due(task)).collect();
        wanted.sort_by_key(|(task, _)| {
            Reverse((task.state.is_open(), task.state == TaskState::Failed, task.started_at))
        });
        let waiting = wanted.iter().skip(PER_READ).any(|(task, _)| !task.state.is_open());
        wanted.truncate(PER_READ);
        let tried = wanted.iter().any(|(task, _)| !task.state.is_open());
        let fetches = wanted.into_iter().map(|(task, is_listed)| fetch(link, region, task, is_listed));
        let settled = join_all(fetches).await.contains(&true);
        if tried && !settled && cluster_id.is_some() {
            link.rest_reports(key).await;
        }

        // What is left out of a feed is closed as gone.
        unlisted.retain(|task| task.report != Report::None);
        Ok(Backlog { unlisted, remains: waiting && settled, stored: all_stored })
    }
}

/// Whether what was stored of a task is all that there is to know, given the feed's `entry` for it.
fn still_holds(kept: &ProviderTask, entry: &ProviderTask) -> bool {
    entry.report == Report::Unread
        && kept.report != Report::Unread
        && !kept.state.is_open()
        && !entry.state.is_open()
        && kept.provider_status == entry.provider_status
}

/// Returns whether the task now needs no further call. After a failure it stays unread.
async fn fetch(link: &Link, region: &str, task: &mut ProviderTask, is_listed: bool) -> bool {
    match tokio::time::timeout(PATIENCE, link.connection.read_task(region, &task.provider_id)).await {
        Ok(Ok(Some(read))) => {
            let (started_at, ended_at) = (task.started_at, read.ended_at.or(task.ended_at));
            *task = ProviderTask {
                started_at,
                ended_at,
                error: read.error.clone().or(task.error.take()),
                ..read
            };
        }
        // It may be listed before it can be read.
        Ok(Ok(None)) if is_listed && task.ended_at.is_none_or(|end| end + LAG > now()) => {}
        Ok(Ok(None)) if is_listed || !task.state.is_open() => {
            task.report = Report::Read(TaskReport::default())
        }
        Ok(Ok(None)) => task.report = Report::None,
        Ok(Err(error)) => tracing::warn!(connection = link.name(), %error, "cannot read a provider's task"),
        Err(_) => {}
    }
    task.report != Report::Unread && !task.state.is_open()
}
