//! The recent tasks that may account for what one read found, and those that it adds.

use std::time::Duration;

use quarterdeck_core::difference::{Habits, alike};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Change, Origin, Task, TaskDetail, TaskState};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, TaskFilter, TaskRecord, Writer, now};

use super::findings::{Finding, Verb};
use super::{AFTERMATH, Transition, folding, nodes, observed_task, titles};
use crate::Result;
use crate::change::{SETTLE_WINDOW, Work};
use crate::link::Link;

/// The most changes that one task keeps.
pub(super) const MOST_CHANGES: usize = 500;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Ledger<'a> {
    pub link: &'a Link,
    pub habits: &'static Habits,
    root: &'a Record,
    pub read: &'a [(&'a Transition<'a>, Vec<Finding>)],
    /// Oldest first, with those of this read at the end.
    pub entries: Vec<Entry>,
    pub now: Time,
}

pub(super) struct Entry {
    record: TaskRecord,
    /// For a change of ours.
    pub work: Option<Work>,
    /// Whether this read has seen it begin or end.
    pub is_news: bool,
    edited: bool,
}

impl Entry {
    pub fn detail(&self) -> &TaskDetail {
        &self.record.detail
    }

    pub fn task(&self) -> &Task {
        &self.record.detail.task
    }

    pub fn is_on(&self, link: &Link) -> bool {
        self.record.connection_id == link.id
    }

    pub fn edit(&mut self) -> &mut TaskDetail {
        self.edited = true;
        &mut self.record.detail
    }

    /// Whether it was still going on at `time`, or up to `slack` before.
    pub fn reaches(&self, time: Option<Time>, slack: Duration) -> bool {
        self.task().ended_at.is_none_or(|end| Some(end + slack) >= time)
    }
}

impl<'a> Ledger<'a> {
    pub async fn open(
        writer: &mut Writer,
        link: &'a Link,
        root: &'a Record,
        read: &'a [(&'a Transition<'a>, Vec<Finding>)],
        news: &[String],
    ) -> Result<Self> {
        let now = now();
        let mut records = Vec::new();
        for filter in &candidates(root, read, now) {
            records.extend(writer.task_records(filter).await?);
        }
        records.sort_by(|one, other| one.detail.task.id.cmp(&other.detail.task.id));
        records.dedup_by(|one, other| one.detail.task.id == other.detail.task.id);
        records.retain(|it| {
            it.detail.task.cluster.as_ref().is_none_or(|id| *id == root.id)
                || it.detail.task.kind.ends_with(".fields")
        });
        // Work inside a cluster accounts for nothing at its provider, and the other way round.
        records.retain(|it| {
            let is_inside = Kind::names_inside(&it.detail.task.kind);
            read.iter().any(|(one, _)| one.after.kind.is_inside() == is_inside)
        });
        let entry = |record: TaskRecord| {
            let (work, is_news) = (Work::of(&record).ok().flatten(), news.contains(&record.detail.task.id));
            Entry { record, work, is_news, edited: false }
        };
        let entries = records.into_iter().map(entry).collect();
        Ok(Self { link, habits: link.provider.habits, root, read, entries, now })
    }

    pub async fn save(self, writer: &mut Writer) -> Result<()> {
        for entry in self.entries.iter().filter(|entry| entry.edited) {
            writer.put_task(&entry.record).await?;
        }
        Ok(())
    }

    /// Makes a task of what nothing accounts for, unless it is one more routine step.
    pub fn tell(&mut self, transition: &Transition<'_>, finding: &Finding) {
        let title = titles::of_one(self.link.provider, transition, finding.verb, &finding.changes);
        if self.fold(transition, finding, &title) {
            return;
        }
        let kind = match nodes::tally(&finding.changes) {
            [came, went]
                if came > 0
                    && went > 0
                    && finding.verb == Verb::Scale
                    && nodes::size(&finding.changes).is_none() =>
            {
                REPLACE.to_owned()
            }
            _ => transition.kind(finding.verb),
        };
        let detail = self.add(transition, &kind, title, self.now);
        merge(&mut detail.changes, &finding.changes);
        if let Some(reason) =
            transition.after.summary.reason.as_ref().filter(|_| finding.verb == Verb::Health)
        {
            detail.log(detail.task.started_at, reason);
        }
    }

    /// A running task about the resource.
    pub fn add(
        &mut self,
        transition: &Transition<'_>,
        kind: &str,
        title: String,
        at: Time,
    ) -> &mut TaskDetail {
        let mut detail = observed_task(self.link, self.root, &transition.after.id, kind, title, at);
        detail.not_before = transition.since;
        detail.log(at, "Seen at the provider, which does not say who did it.");
        let record = TaskRecord { connection_id: self.link.id.clone(), detail, work: None };
        self.entries.push_mut(Entry { record, work: None, is_news: true, edited: false }).edit()
    }

    pub fn of_origin(&self, origin: Origin) -> impl DoubleEndedIterator<Item = (usize, &Entry)> {
        self.entries.iter().enumerate().filter(move |(_, entry)| entry.task().origin == origin)
    }
}

/// The filters that between them find every task that may account for what was read.
fn candidates(root: &Record, read: &[(&Transition<'_>, Vec<Finding>)], now: Time) -> Vec<TaskFilter> {
    let since = read.iter().filter_map(|(one, _)| one.since).min().unwrap_or(now);
    let ended_after = Some((since - AFTERMATH).min(now - folding::QUIET));
    let has = |verb| read.iter().any(|(_, found)| found.iter().any(|one| one.verb == verb));
    let mut filters = Vec::new();
    if root.kind == Kind::Cluster {
        let here = TaskFilter { cluster_id: Some(root.id.clone()), ..TaskFilter::default() };
        let states = vec![TaskState::Unknown, TaskState::Cancelled];
        filters.push(TaskFilter { states, ended_after: Some(now - SETTLE_WINDOW), ..here.clone() });
        filters.push(TaskFilter { ended_after, ..here });
    }
    // These name no cluster: a change on a shelf, one that is making a cluster, and a field that many gained.
    let lately = TaskFilter { from: Some(since.min(now - DAY) - DAY), ..TaskFilter::default() };
    let of = |kinds: Vec<String>| TaskFilter { kinds, ..lately.clone() };
    match read.first() {
        Some((item, _)) if root.kind == Kind::Shelf => filters.push(of(vec![item.after.kind.to_string()])),
        Some((cluster, _)) if cluster.before.is_none() => filters.push(of(vec![cluster.kind(Verb::Create)])),
        _ => {}
    }
    if has(Verb::Fields) {
        filters.push(of(read.iter().map(|(one, _)| one.kind(Verb::Fields)).collect()));
    }
    filters
}

/// The kind of a task in which nodes came and went, and the size stayed.
pub(super) const REPLACE: &str = "fleet.replace_nodes";

/// Adds later changes. A field that changes again keeps its first value, and one that is back at it is dropped.
pub(super) fn merge(changes: &mut Vec<Change>, later: &[Change]) {
    for change in later {
        let is_same =
            |old: &Change| (&old.path, &old.label) == (&change.path, &change.label) && !nodes::is_move(old);
        match changes.iter().position(is_same) {
            Some(at) if alike(&changes[at].from, &change.to) => drop(changes.remove(at)),
            Some(at) => changes[at].to = change.to.clone(),
            None if changes.len() < MOST_CHANGES => changes.push(change.clone()),
            None => {}
        }
    }
}
