//! Infers tasks from the difference between two deep reads. Nobody is named as their actor.
//!
//! Each difference goes to the first of these that accounts for it: a change of ours, a task in the provider's
//! feed, an observed task that is under way, a row of routine steps, or else a new task.

mod findings;
mod folding;
mod ledger;
mod nodes;
mod ours;
mod outcome;
mod theirs;
mod titles;

use std::time::Duration;

use findings::{Finding, Verb};
use ledger::Ledger;
use quarterdeck_core::difference::Footing;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Origin, Task, TaskDetail};
use quarterdeck_core::time::Time;
use quarterdeck_store::{Record, Snapshot, Writer, ordered_id};
use serde_json::Value;

use crate::Result;
use crate::link::Link;

/// How long after some work has ended the rest of its cluster may still be catching up with it.
const AFTERMATH: Duration = Duration::from_secs(120);

/// One resource, as two reads found it.
pub(super) struct Transition<'a> {
    pub before: Option<Snapshot>,
    pub after: Record,
    pub document: &'a Value,
    /// When the earlier read began. `None` ends the tasks that are following it, but starts none.
    pub since: Option<Time>,
    pub footing: Footing,
}

impl Transition<'_> {
    fn was_busy(&self) -> bool {
        self.before.as_ref().is_some_and(|before| before.summary.phase.is_busy())
    }

    /// Whether the tasks that follow it may have come to an end.
    fn has_moved(&self) -> bool {
        let standing = |it: &quarterdeck_core::resource::Summary| (it.outcome(), it.provider_status.clone());
        self.after.deleted_at.is_some()
            || self.before.as_ref().is_some_and(|old| standing(&old.summary) != standing(&self.after.summary))
    }

    fn kind(&self, verb: Verb) -> String {
        format!("{}.{}", self.after.kind, verb.word())
    }
}

pub(crate) fn observed_task(
    link: &Link,
    cluster: &Record,
    target: &str,
    kind: &str,
    title: String,
    at: Time,
) -> TaskDetail {
    let cluster = Some(cluster).filter(|root| root.kind == Kind::Cluster);
    TaskDetail::new(Task {
        connection: link.name().to_owned(),
        cluster: cluster.map(|cluster| cluster.id.clone()),
        cluster_name: cluster.map(|cluster| cluster.summary.name.clone()).unwrap_or_default(),
        target: target.to_owned(),
        ..Task::new(ordered_id("t", at), Origin::Observed, kind, title, at)
    })
}

/// `transitions` are of the cluster or shelf `root`, which comes first, and of what it holds. `news` are the ids
/// of the feed's tasks that this read has seen begin or end.
pub(super) async fn observe(
    writer: &mut Writer,
    link: &Link,
    root: &Record,
    transitions: &[Transition<'_>],
    news: &[String],
) -> Result<()> {
    let told = transitions.iter().filter(|one| findings::is_told(one.after.kind));
    let all: Vec<(&Transition, Vec<Finding>)> =
        told.map(|one| (one, findings::of(link.provider, one, transitions))).collect();
    if news.is_empty() && all.iter().all(|(one, found)| found.is_empty() && !one.has_moved()) {
        return Ok(());
    }

    let mut ledger = Ledger::open(writer, link, root, &all, news).await?;
    for (transition, found) in &all {
        let mut rest: Vec<Finding> = Vec::new();
        for finding in found {
            let stands_alone = (transition.after.kind, finding.verb) == (Kind::Vizier, Verb::Health);
            if !stands_alone
                && (ledger.give_to_ours(transition, finding) || ledger.give_to_theirs(transition, finding))
            {
                continue;
            }
            // Edited fields make one task. Other work is told at once, so that it can take its side effects.
            match rest.iter_mut().find(|other| other.verb == finding.verb) {
                Some(other) => other.join(finding),
                None if matches!(finding.verb, Verb::Edit | Verb::Fields) => rest.push(finding.clone()),
                None => ledger.tell(transition, finding),
            }
        }
        rest.iter().for_each(|finding| ledger.tell(transition, finding));
    }
    // A fleet's failure says more than its cluster's.
    for (transition, _) in all.iter().rev() {
        ledger.follow(transition);
        ledger.link_late_tasks(transition);
        ledger.fold_feed(transition);
    }
    ledger.save(writer).await
}
