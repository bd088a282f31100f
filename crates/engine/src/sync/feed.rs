//! Copies a provider's own task feed into the history.

use std::collections::{HashMap, HashSet};

use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{
    Event, Fault, Origin, ProviderTask, Report, Task, TaskDetail, TaskReport, TaskState,
};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Reader, Record, TaskFilter, TaskRecord, Writer, now};

use super::observe::Transition;
use super::observed_task;
use super::reports::Backlog;
use crate::link::Link;
use crate::{Engine, Error, Result};

/// The most ids in one query. The databases take some 30,000 values.
const IDS: usize = 5000;

/// Tasks that came from a feed, by the provider's id.
pub(super) type Imported = HashMap<String, TaskRecord>;

pub(super) fn by_provider_id(records: Vec<TaskRecord>) -> Imported {
    let key = |record: &TaskRecord| record.detail.task.provider_id.clone().unwrap_or_default();
    records.into_iter().map(|record| (key(&record), record)).collect()
}

fn from_feed(cluster_id: &str) -> TaskFilter {
    TaskFilter {
        cluster_id: Some(cluster_id.to_owned()),
        origins: vec![Origin::Provider],
        ..TaskFilter::default()
    }
}

/// What is stored of these entries, and the cluster's other tasks that are still open.
pub(super) async fn imported(
    reader: &mut Reader,
    cluster_id: &str,
    feed: &[ProviderTask],
) -> Result<Imported> {
    let states = TaskState::ALL.iter().copied().filter(|state| state.is_open()).collect();
    let mut records = reader.task_records(&TaskFilter { states, ..from_feed(cluster_id) }).await?;
    for some in feed.chunks(IDS) {
        let provider_ids = Some(some.iter().map(|entry| entry.provider_id.clone()).collect());
        records.extend(reader.task_records(&TaskFilter { provider_ids, ..from_feed(cluster_id) }).await?);
    }
    Ok(by_provider_id(records))
}

/// The cluster that a feed is about.
pub(super) struct Import<'a> {
    link: &'a Link,
    cluster: &'a Record,
    fleets: Vec<&'a Record>,
}

impl<'a> Import<'a> {
    pub fn of(link: &'a Link, cluster: &'a Record, contents: &'a [Transition<'_>]) -> Self {
        let fleets = contents.iter().map(|one| &one.after).filter(|one| one.kind == Kind::Fleet).collect();
        Self { link, cluster, fleets }
    }

    /// Stores a cluster's feed, and ends the open tasks that have left it. Returns the ids of the tasks that
    /// have begun or ended, leaving out those that were over before `since` and all if that is `None`.
    pub async fn whole(
        &self,
        writer: &mut Writer,
        listed: &[ProviderTask],
        backlog: &Backlog,
        since: Option<Time>,
    ) -> Result<Vec<String>> {
        // Only what differs from the look that was taken for the reports is read again.
        let (mut differing, mut unlisted) = (Vec::new(), backlog.stored.clone());
        for entry in listed.iter().chain(&backlog.unlisted) {
            let before = unlisted.remove(&entry.provider_id);
            if before.as_ref().is_none_or(|before| self.updated(Some(before), entry) != *before) {
                differing.push(entry.clone());
            }
        }
        unlisted.retain(|_, record| record.detail.task.state.is_open());
        if differing.is_empty() && unlisted.is_empty() {
            return Ok(vec![]);
        }
        let mut stored = imported(writer, &self.cluster.id, &differing).await?;
        let mut news = self.some(writer, &mut stored, &differing).await?;
        stored.retain(|id, _| unlisted.contains_key(id));
        close(writer, stored, false).await?;
        news.retain(|task| since.is_some_and(|since| task.ended_at.is_none_or(|end| end >= since)));
        Ok(news.into_iter().map(|task| task.id).collect())
    }

    /// Takes each entry out of `stored`, and returns those that are new or have another state.
    async fn some(
        &self,
        writer: &mut Writer,
        stored: &mut Imported,
        entries: &[ProviderTask],
    ) -> Result<Vec<Task>> {
        let (mut news, mut seen) = (Vec::new(), HashSet::new());
        // In the feed's order, which is all that tells apart tasks that began in one second.
        for entry in entries.iter().filter(|entry| seen.insert(&entry.provider_id)) {
            let before = stored.remove(&entry.provider_id);
            let record = self.updated(before.as_ref(), entry);
            if before.as_ref() != Some(&record) {
                writer.put_task(&record).await?;
            }
            if before.is_none_or(|before| before.detail.task.state != record.detail.task.state) {
                news.push(record.detail.task);
            }
        }
        Ok(news)
    }

    fn updated(&self, before: Option<&TaskRecord>, entry: &ProviderTask) -> TaskRecord {
        let Self { link, cluster, fleets } = self;
        let mut record = before.cloned().unwrap_or_else(|| {
            let began = if entry.started_at == Time::default() { now() } else { entry.started_at };
            let detail = observed_task(link, cluster, &cluster.id, &entry.kind, entry.title.clone(), began);
            TaskRecord { connection_id: link.id.clone(), detail, work: None }
        });
        let fleet = fleets.iter().find(|fleet| entry.fleet_id.as_ref() == Some(&fleet.provider_id));
        update(&mut record.detail, entry, fleet.copied());
        record
    }
}

/// Ends what was running in a cluster that is now gone, and its feed with it.
pub(super) async fn close_all(writer: &mut Writer, cluster_id: &str) -> Result<()> {
    let stored = imported(writer, cluster_id, &[]).await?;
    close(writer, stored, true).await
}

async fn close(writer: &mut Writer, unlisted: Imported, deleted: bool) -> Result<()> {
    for mut record in unlisted.into_values().filter(|record| record.detail.task.state.is_open()) {
        if deleted && record.detail.task.kind == "cluster.delete" {
            record.detail.end(now(), TaskState::Succeeded, None);
        } else {
            let fault = Fault::new("gone", "It left the provider's list before it was seen to finish.");
            record.detail.end(now(), TaskState::Unknown, Some(fault));
        }
        writer.put_task(&record).await?;
    }
    Ok(())
}

/// A fleet that has been deleted since is not given, and the task goes on naming it.
fn update(detail: &mut TaskDetail, entry: &ProviderTask, fleet: Option<&Record>) {
    // Two reads may overlap, and a list may trail the task itself.
    let seen_to_end = matches!(detail.task.state, TaskState::Succeeded | TaskState::Cancelled);
    if seen_to_end && entry.state.is_open() && entry.report != Report::None {
        return;
    }
    let task = &mut detail.task;
    if let Some(fleet) = fleet.filter(|fleet| task.target != fleet.id) {
        (task.target, task.title) = (fleet.id.clone(), format!("{} ({})", entry.title, fleet.summary.name));
    }
    let failure =
        || Fault::new("provider_failed", entry.error.as_deref().unwrap_or("The provider gives no reason."));
    *task = Task {
        provider_id: Some(entry.provider_id.clone()),
        origin: Origin::Provider,
        state: entry.state,
        provider_status: entry.provider_status.clone(),
        ended_at: entry.ended_at.or(Some(task.started_at)).filter(|_| !entry.state.is_open()),
        error: (entry.state == TaskState::Failed).then(failure),
        ..task.clone()
    };
    detail.provider_kind = Some(entry.provider_kind.clone());
    detail.provider_fleet = entry.fleet_id.clone().or(detail.provider_fleet.take());
    detail.unread = entry.report == Report::Unread;
    if let Report::Read(report) = &entry.report {
        detail.task.note = entry.shortfall();
        detail.task.failed_items = u32::try_from(entry.failed_items().count()).unwrap_or(u32::MAX);
        take_report(detail, report.clone());
    }
    // Details that take a call of their own are not fetched again for a task that has ended.
    let mut document = detail.document.take().unwrap_or_default();
    quarterdeck_core::document::merge(&mut document, &entry.document);
    detail.document = Some(document);
}

/// What the provider has forgotten since an earlier report is kept.
fn take_report(detail: &mut TaskDetail, report: TaskReport) {
    let TaskReport { current_stage, stages, events, results, parameters } = report;
    detail.current_stage = current_stage.or(detail.current_stage.take());
    detail.parameters = parameters.or(detail.parameters.take());
    if !stages.is_empty() {
        detail.stages = stages;
    }
    if !results.is_empty() {
        detail.results = results;
    }
    let reported: HashSet<&Event> = events.iter().collect();
    detail.events.retain(|event| !reported.contains(event));
    detail.events.extend(events);
    detail.events.sort_by_key(|event| event.at);
}

impl Engine {
    /// Reads one task that a cluster's feed did not list, and stores it. `None` if the provider does not find it.
    pub(crate) async fn read_unlisted(
        &self,
        link: &Link,
        cluster_id: &str,
        id: &str,
    ) -> Result<Option<ProviderTask>> {
        let cluster =
            self.store.read().await?.resource(cluster_id).await?.ok_or(Error::NotFound("cluster"))?;
        let task = link.connection.read_task(&cluster.region, id).await?;
        let mut writer = self.store.write().await?;
        let contents = writer.contents(cluster_id).await?;
        let fleets = contents.iter().map(|(one, _)| one).filter(|one| one.kind == Kind::Fleet).collect();
        let mut stored = imported(&mut writer, cluster_id, task.as_slice()).await?;
        Import { link, cluster: &cluster, fleets }.some(&mut writer, &mut stored, task.as_slice()).await?;
        writer.commit().await?;
        Ok(task)
    }

    /// Makes our change the parent of the provider's tasks that it caused. The provider's word replaces an inference.
    pub(crate) async fn adopt_tasks(
        &self,
        parent_id: &str,
        cluster_id: &str,
        caused: &[&ProviderTask],
        inferred: bool,
    ) -> Result<()> {
        let provider_ids = Some(caused.iter().map(|task| task.provider_id.clone()).collect());
        let filter = TaskFilter { provider_ids, ..from_feed(cluster_id) };
        let is_orphan = |TaskRecord { detail: TaskDetail { task, .. }, .. }: &TaskRecord| {
            task.parent.is_none() || (task.parent_inferred && !inferred)
        };
        if caused.is_empty() || !self.store.read().await?.task_records(&filter).await?.iter().any(is_orphan) {
            return Ok(());
        }
        let mut writer = self.store.write().await?;
        for mut record in writer.task_records(&filter).await?.into_iter().filter(is_orphan) {
            (record.detail.task.parent, record.detail.task.parent_inferred) =
                (Some(parent_id.to_owned()), inferred);
            writer.put_task(&record).await?;
        }
        Ok(writer.commit().await?)
    }
}
