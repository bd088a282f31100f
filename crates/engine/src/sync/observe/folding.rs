//! Folds routine steps into one task, so that they do not bury the rest. A failure is never one of them.

use std::time::Duration;

use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::task::{Change, Origin, TaskDetail, TaskState};

use super::findings::{Finding, Verb};
use super::ledger::{Entry, Ledger, MOST_CHANGES};
use super::{Transition, nodes, titles};

/// A step starts a new row after this long without one,
pub(super) const QUIET: Duration = Duration::from_secs(60 * 60);
/// or when the row is this old,
const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);
/// or has this many.
const MOST_STEPS: u32 = 100;

impl Ledger<'_> {
    /// Adds the finding, which would be called `title`, to the row of steps like it. Returns whether there is one.
    pub fn fold(&mut self, transition: &Transition<'_>, finding: &Finding, title: &str) -> bool {
        let Some(index) = self.row_for(transition, finding) else { return false };
        let (verb, now) = (finding.verb, self.now);
        let detail = self.entries[index].edit();
        if detail.task.folded == 0 {
            let first = titles::step(&detail.task.title, verb, &detail.changes);
            // What follows the note on who did it is the provider's reason.
            let reasons = detail.events.drain(..).skip(1).map(|event| event.message);
            let first = Vec::from_iter([first].into_iter().chain(reasons)).join(" ");
            detail.log(detail.task.started_at, first);
            detail.task.folded = 1;
        }
        // The sizes that a busy fleet passes through, and the nodes that follow, are all one step.
        let goes_on =
            verb == Verb::Scale && (transition.was_busy() || nodes::size(&finding.changes).is_none());
        detail.task.folded = detail.task.folded.saturating_add(u32::from(!goes_on));
        if detail.events.len() < 2 * MOST_STEPS as usize {
            let reason = transition.after.summary.reason.clone().filter(|_| verb == Verb::Health);
            let step = [titles::step(title, verb, &finding.changes)].into_iter().chain(reason);
            detail.log(now, Vec::from_iter(step).join(" "));
        }
        match verb {
            Verb::Scale => detail.changes.extend_from_slice(&finding.changes),
            Verb::Fields
                if detail.task.cluster.as_ref().is_some_and(|id| *id != transition.after.cluster_id) =>
            {
                (detail.task.cluster, detail.task.cluster_name) = (None, String::new());
            }
            Verb::Fields => {}
            _ => keep_latest(&mut detail.changes, &finding.changes),
        }
        detail.task.title = titles::of_many(transition, verb, &detail.changes, detail.task.folded);
        detail.task.ended_at = Some(now);
        true
    }

    fn row_for(&self, transition: &Transition<'_>, finding: &Finding) -> Option<usize> {
        let kind = transition.kind(finding.verb);
        let has_same_fields = |entry: &Entry| {
            let fields = |changes: &[Change]| {
                Vec::from_iter(changes.iter().map(|it| (it.path.clone(), it.to.is_null())))
            };
            fields(&entry.detail().changes) == fields(&finding.changes)
        };
        let mut alike = self.of_origin(Origin::Observed).filter(|(_, entry)| entry.task().kind == kind);
        if finding.verb == Verb::Fields {
            // One row for all that a connection sees, however long its sweep takes to come round.
            let is_fresh = |entry: &Entry| self.now < entry.task().started_at + LONGEST;
            let row = alike.rfind(|(_, it)| it.is_on(self.link) && is_fresh(it) && has_same_fields(it));
            return row.map(|(index, _)| index);
        }
        let mut own = alike.filter(|(_, entry)| entry.task().target == transition.after.id);
        let row = match finding.verb {
            Verb::Health => own.next_back(),
            Verb::Scale if self.autoscales(transition) => own.next_back().filter(|(_, row)| {
                let is_step = nodes::size(&finding.changes).is_some();
                is_step || (row.task().folded > 0 && nodes::is_catching_up(&finding.changes))
            }),
            Verb::Edit if finding.unknown => own.rfind(|(_, entry)| has_same_fields(entry)),
            _ => None,
        };
        let is_open =
            |row: &Entry| self.takes_more(row, finding.changes.len()) && row.task().parent.is_none();
        // Neither a failure nor the recovery from it is routine.
        let mut summaries =
            transition.before.iter().map(|old| &old.summary).chain([&transition.after.summary]);
        let is_routine = summaries.all(|summary| summary.outcome() != Phase::Failed && !summary.unwell);
        let is_routine = is_routine || (finding.verb == Verb::Edit && !transition.has_failed());
        row.filter(|(_, row)| is_open(row) && is_routine).map(|(index, _)| index)
    }

    /// Makes the feed's latest resizes of an autoscaled fleet the children of one row.
    pub fn fold_feed(&mut self, fleet: &Transition<'_>) {
        if fleet.since.is_none() || !self.autoscales(fleet) {
            return;
        }
        let kind = fleet.kind(Verb::Scale);
        let is_top = |entry: &Entry| {
            let task = entry.task();
            task.kind == kind
                && task.target == fleet.after.id
                && task.parent.is_none()
                && task.failed_items == 0
        };
        let rows =
            self.of_origin(Origin::Provider).filter(|(_, it)| is_top(it) && !self.may_be_ours(it.detail()));
        let mut last: Option<usize> = None;
        for index in Vec::from_iter(rows.map(|(index, _)| index)) {
            let step = &self.entries[index];
            if step.task().state != TaskState::Succeeded {
                continue;
            }
            let is_due = step.is_news && step.task().folded == 0;
            last = Some(match last.filter(|row| is_due && self.takes_more(&self.entries[*row], 1)) {
                Some(first) if self.entries[first].task().folded == 0 => {
                    let began = self.entries[first].task().started_at;
                    let row = self.add(fleet, &kind, String::new(), began);
                    (row.task.origin, row.not_before) = (Origin::Provider, None);
                    row.events.clear();
                    let row = self.entries.len() - 1;
                    [first, index].into_iter().for_each(|step| self.adopt(row, step, fleet));
                    row
                }
                Some(row) => {
                    self.adopt(row, index, fleet);
                    row
                }
                None => index,
            });
        }
    }

    fn adopt(&mut self, row: usize, step: usize, fleet: &Transition<'_>) {
        let parent = Some(self.entries[row].task().id.clone());
        let child = self.entries[step].edit();
        (child.task.parent, child.task.parent_inferred) = (parent, true);
        let TaskDetail { task, changes, .. } = child.clone();
        let title = match nodes::size(&changes) {
            Some(_) => titles::of_one(self.link.provider, fleet, Verb::Scale, &changes),
            None => task.title,
        };
        let row = self.entries[row].edit();
        row.log(task.started_at, titles::step(&title, Verb::Scale, &changes));
        row.changes.extend(changes.into_iter().filter(|change| !nodes::is_move(change)));
        row.task.folded += 1;
        row.task.title = titles::of_many(fleet, Verb::Scale, &row.changes, row.task.folded);
        row.end(task.ended_at.max(row.task.ended_at).unwrap_or(task.started_at), TaskState::Succeeded, None);
    }

    fn autoscales(&self, fleet: &Transition<'_>) -> bool {
        fleet.after.kind == Kind::Fleet && (self.habits.autoscales)(fleet.document)
    }

    fn takes_more(&self, row: &Entry, changes: usize) -> bool {
        let task = row.task();
        task.state == TaskState::Succeeded
            && row.reaches(Some(self.now), QUIET)
            && self.now < task.started_at + LONGEST
            && task.folded < MOST_STEPS
            && row.detail().changes.len() + changes <= MOST_CHANGES
    }
}

/// Leaves each field with its last step.
fn keep_latest(changes: &mut Vec<Change>, later: &[Change]) {
    changes.retain(|old| later.iter().all(|new| new.label != old.label));
    changes.extend_from_slice(later);
}
