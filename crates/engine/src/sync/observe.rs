//! Infers tasks from the difference between two reads. Nobody is named as their actor.

use std::time::Duration;

use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Phase, Summary};
use quarterdeck_core::task::{Change, Fault, Origin, Task, TaskDetail, TaskState};
use quarterdeck_core::text::{plain, pointer};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, TaskFilter, TaskRecord, Writer, now, ordered_id};
use serde_json::Value;

use super::feed;
use crate::Result;
use crate::change::{SETTLE_WINDOW, Work};
use crate::link::Link;

/// A cluster's status can follow its fleet's by this much, and still be the same failure.
const AFTERMATH: Duration = Duration::from_secs(120);

/// One resource, as two reads found it.
pub(super) struct Transition<'a> {
    pub before: Option<(&'a Record, &'a Value)>,
    pub after: &'a Record,
    pub document: &'a Value,
    /// Ends the tasks that are following it, but starts none.
    pub quiet: bool,
}

/// Something that must have been done, for the reads to differ as they do.
struct Deed {
    verb: &'static str,
    title: String,
    changes: Vec<Change>,
}

pub(crate) fn observed_task(
    link: &Link,
    cluster: &Record,
    target: &str,
    kind: &str,
    title: String,
    at: Time,
) -> TaskDetail {
    TaskDetail::new(Task {
        connection: link.name().to_owned(),
        cluster: Some(cluster.id.clone()),
        cluster_name: cluster.summary.name.clone(),
        target: target.to_owned(),
        ..Task::new(ordered_id("t", at), Origin::Observed, kind, title, at)
    })
}

pub(super) async fn observe(
    writer: &mut Writer,
    link: &Link,
    cluster: &Record,
    transition: &Transition<'_>,
) -> Result<()> {
    let after = transition.after;
    let same = transition.before.is_some_and(|(before, _)| before.summary == after.summary);
    if !matches!(after.kind, Kind::Cluster | Kind::Fleet) || (same && after.deleted_at.is_none()) {
        return Ok(());
    }
    let filter = TaskFilter {
        // The task that is creating a cluster does not know the cluster's id yet.
        cluster_id: Some(cluster.id.clone())
            .filter(|_| transition.before.is_some() || after.kind != Kind::Cluster),
        states: vec![TaskState::Running, TaskState::Paused, TaskState::Unknown, TaskState::Failed],
        ended_after: Some(now() - SETTLE_WINDOW),
        ..TaskFilter::default()
    };
    let mut tasks = writer.task_records(&filter).await?;
    tasks.retain(|record| record.detail.task.state != TaskState::Paused || record.detail.is_held());

    let mut deeds = if transition.quiet { vec![] } else { transition.deeds(link) };
    deeds.retain(|deed| !tasks.iter().any(|task| explains(task, deed, after, transition.document)));
    let fell = transition.before.is_some_and(|(before, _)| before.summary.outcome() != Phase::Failed)
        && after.summary.outcome() == Phase::Failed;
    let under_way = |task: &TaskRecord| task.detail.task.ended_at.is_none_or(|end| end + AFTERMATH > now());
    if fell && !transition.quiet && deeds.is_empty() && !tasks.iter().any(under_way) {
        deeds.push(Deed { verb: "update", title: format!("Update {}", after.summary.name), changes: vec![] });
    }

    tasks.retain(|TaskRecord { detail: TaskDetail { task, .. }, .. }| {
        task.origin == Origin::Observed && task.state == TaskState::Running && task.target == after.id
    });
    for deed in deeds {
        let kind = format!("{}.{}", after.kind, deed.verb);
        if feed::annotate(writer, after, &kind, &deed.changes).await? {
            continue;
        }
        let mut detail = observed_task(link, cluster, &after.id, &kind, deed.title, now());
        detail.changes = deed.changes;
        detail.log(now(), "Seen at the provider, which does not say who did it.");
        tasks.push(TaskRecord { connection_id: link.id.clone(), detail, work: None });
    }
    for mut task in tasks {
        follow(&mut task.detail, after);
        writer.put_task(&task).await?;
    }
    Ok(())
}

/// An observed task runs for as long as its resource is busy.
fn follow(detail: &mut TaskDetail, resource: &Record) {
    let (phase, Summary { provider_status, reason, .. }) =
        (resource.summary.outcome(), resource.summary.clone());
    let deleting = detail.task.kind.ends_with(".delete");
    let (state, error) = match phase {
        _ if resource.deleted_at.is_some() && deleting => (TaskState::Succeeded, None),
        _ if resource.deleted_at.is_some() || (phase == Phase::Deleting && !deleting) => {
            (TaskState::Unknown, Some(Fault::new("gone", "It was deleted before this was seen to finish.")))
        }
        Phase::Creating | Phase::Updating | Phase::Deleting => (TaskState::Running, None),
        Phase::Failed => {
            let message = reason.or(provider_status.clone()).unwrap_or_default();
            (TaskState::Failed, Some(Fault::new("provider_failed", message)))
        }
        Phase::Ready | Phase::Degraded | Phase::Disabled if !deleting => (TaskState::Succeeded, None),
        _ => (TaskState::Unknown, None),
    };
    detail.task.provider_status = provider_status;
    if state != TaskState::Running {
        detail.end(now(), state, error);
    }
}

/// Whether a task that we already have accounts for the deed.
fn explains(record: &TaskRecord, deed: &Deed, resource: &Record, document: &Value) -> bool {
    let task = &record.detail.task;
    let running = task.state == TaskState::Running || record.detail.is_held();
    let work = Work::of(record).ok().flatten();
    let ours =
        work.as_ref().is_some_and(|work| running || (task.state == TaskState::Unknown && !work.superseded));
    // A fleet passes through other sizes on the way to the wanted one, and work on a node changes its size too.
    let resizes_it = |step: &Step| {
        step.fleet_id.as_ref() == Some(&resource.provider_id)
            && (task.kind.starts_with("node.") || (running && step.evidence.resizes()))
    };
    if ours && deed.verb == "scale" && work.as_ref().and_then(Work::current_step).is_some_and(resizes_it) {
        true
    } else if task.kind != format!("{}.{}", resource.kind, deed.verb) {
        false
    } else if deed.verb == "create" {
        ours && work.is_some_and(|work| work.is_making(&resource.reading(document.clone())))
    } else if deed.changes.is_empty() {
        task.target == resource.id && (ours || running)
    } else {
        let asked = |change: &Change| record.detail.changes.iter().any(|asked| asked.to == change.to);
        // An upgrade's version is not always known beforehand, and one edited field may show as several.
        task.target == resource.id
            && ours
            && (deed.changes.iter().all(asked) || (running && deed.verb != "scale"))
    }
}

impl<'a> Transition<'a> {
    pub fn new(before: Option<(&'a Record, &'a Value)>, after: &'a Record, document: &'a Value) -> Self {
        Self { before, after, document, quiet: false }
    }

    fn deeds(&self, link: &Link) -> Vec<Deed> {
        let new = &self.after.summary;
        let is_fleet = self.after.kind == Kind::Fleet;
        let (noun, name) = (if is_fleet { link.provider.fleet_word } else { "cluster" }, &new.name);
        let whole = |verb, word| vec![Deed { verb, title: format!("{word} {noun} {name}"), changes: vec![] }];
        let Some((Record { summary: old, .. }, _)) = self.before else { return whole("create", "Create") };
        if self.after.deleted_at.is_some() || new.phase == Phase::Deleting {
            return whole("delete", "Delete");
        }

        let mut deeds = Vec::new();
        let mut edits = Vec::from_iter(self.change("Name", old.name.as_str(), name.as_str()));
        if is_fleet {
            deeds.extend(self.change("Nodes", old.size, new.size).map(|change| Deed {
                verb: "scale",
                title: format!("Scale {name} from {} to {}", change.from, change.to),
                changes: vec![change],
            }));
            edits.extend(self.change("Minimum size", old.min, new.min));
            edits.extend(self.change("Maximum size", old.max, new.max));
        } else if old.phase != Phase::Creating && old.version.is_some() && new.version.is_some() {
            deeds.extend(self.change("Kubernetes version", old.version.clone(), new.version.clone()).map(
                |change| Deed {
                    verb: "upgrade",
                    title: format!("Upgrade {name} to {}", plain(&change.to)),
                    changes: vec![change],
                },
            ));
        }
        if !edits.is_empty() {
            deeds.push(Deed { verb: "edit", title: format!("Edit {noun} {name}"), changes: edits });
        }
        deeds
    }

    /// A change in the summary, with the path of the document's field that made the same move.
    fn change<T: Into<Value> + PartialEq>(&self, label: &str, from: T, to: T) -> Option<Change> {
        let (_, old_document) = self.before.filter(|_| from != to)?;
        let (from, to) = (from.into(), to.into());
        let mut fields = self.document.as_object().into_iter().flatten();
        let moved = fields.find(|(key, value)| **value == to && old_document[key.as_str()] == from);
        Some(Change::new(&moved.map(|(key, _)| pointer("", key)).unwrap_or_default(), label, from, to))
    }
}
