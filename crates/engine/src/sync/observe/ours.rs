//! What our own changes account for: the fields that were asked for and their side effects, and nothing else.

use std::time::Duration;

use quarterdeck_core::difference::{alike, covers};
use quarterdeck_core::document::{at, is_below, is_empty, list};
use quarterdeck_core::plan::Watched;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Change, Origin, TaskDetail, TaskState};

use super::findings::{Finding, Verb};
use super::ledger::{Entry, Ledger};
use super::{AFTERMATH, Transition, nodes};
use crate::change::Work;

/// How long work that names no field may yet begin, once we have stopped waiting for it.
const LATE_START: Duration = Duration::from_secs(15 * 60);

/// A change of ours that may have reached the provider.
struct Ours<'a> {
    entry: &'a Entry,
    detail: &'a TaskDetail,
    work: &'a Work,
}

impl Ledger<'_> {
    /// Returns whether a change of ours accounts for the finding.
    pub fn give_to_ours(&mut self, transition: &Transition<'_>, finding: &Finding) -> bool {
        let explains = |entry| Ours::of(entry).is_some_and(|ours| self.explains(&ours, transition, finding));
        let Some(index) = self.entries.iter().rposition(explains) else { return false };
        // Its changes stay as they were confirmed, but a ticket may quote one of the nodes.
        for sentence in nodes::sentences(&finding.changes) {
            self.entries[index]
                .edit()
                .log(self.now, format!("{}: {sentence}", transition.after.summary.name));
        }
        true
    }

    /// Whether a change of ours has made the provider's task its child, or may yet.
    pub fn may_be_ours(&self, theirs: &TaskDetail) -> bool {
        let task = &theirs.task;
        self.entries.iter().filter_map(Ours::of).any(|ours| {
            let causes = ours.work.current_step().map_or(&[][..], |step| &step.evidence.tasks);
            let fits = match &ours.work.progress.task_id {
                Some(id) => task.provider_id.as_ref() == Some(id),
                None => theirs.provider_kind.as_ref().is_some_and(|kind| causes.contains(kind)),
            };
            let elsewhere = theirs.provider_fleet.as_ref().is_some_and(|fleet| !ours.may_touch(fleet));
            // One that is no longer followed leaves it to its child to tell what came of it.
            match &task.parent {
                Some(parent) => *parent == ours.detail.task.id && !ours.is_unsettled(),
                None => ours.is_running() && fits && !elsewhere,
            }
        })
    }

    fn explains(&self, ours: &Ours<'_>, transition: &Transition<'_>, finding: &Finding) -> bool {
        let (resource, task) = (&transition.after, &ours.detail.task);
        let own = ours.is_about(transition);
        let live = ours.is_running() || self.lingers(ours, transition);
        // Whether its result may show for the first time.
        let due = live || ours.is_unsettled() || ours.entry.reaches(transition.since, Duration::ZERO);
        let asked = || ours.asked().filter(|_| own);

        let causes =
            ours.asked().map(|change| change.path.as_str()).filter(|_| !task.kind.ends_with(".create"));
        let effects =
            causes.chain([task.kind.as_str()]).flat_map(|cause| self.habits.effects(cause, resource.kind));
        let in_reach = task.cluster.as_ref() == Some(&resource.cluster_id)
            && (resource.kind != Kind::Fleet || ours.may_touch(&resource.provider_id));
        let follows = (own || in_reach) && finding.is_among(effects);
        // The read that ended the task is not stored if a listing overtook it, and the next one then shows it all.
        if follows && (live || (due && self.first_shows(ours))) {
            return true;
        }
        match finding.verb {
            Verb::Create => own && due && task.kind.ends_with(".create"),
            Verb::Delete => own && due && task.kind.ends_with(".delete"),
            Verb::Health => live && (own || in_reach),
            Verb::Address => false,
            Verb::Scale => {
                let resize =
                    asked().find(|change| covers(self.habits.shape(resource.kind).size, &change.path));
                let wanted =
                    resize.and_then(|change| change.to.as_i64().map(|to| (change.from.as_i64(), to)));
                match (nodes::size(&finding.changes), wanted) {
                    // A fleet passes through other sizes on its way.
                    (Some((from, to)), Some((start, goal))) => {
                        let ends = [from, start.unwrap_or(from), goal];
                        let between = ends.iter().any(|end| *end <= to) && ends.iter().any(|end| *end >= to);
                        (live && between) || (due && to == goal)
                    }
                    (Some(_), None) => false,
                    (None, _) => {
                        let trails = nodes::is_catching_up(&finding.changes)
                            && ours.entry.reaches(transition.since, AFTERMATH);
                        (follows || wanted.is_some()) && (live || trails)
                    }
                }
            }
            Verb::Upgrade | Verb::Edit | Verb::Fields => finding.changes.iter().all(|change| {
                // Deleting an item may bring back a default in its place.
                let is_item = !matches!(resource.kind, Kind::Cluster | Kind::Fleet);
                let whole = (task.kind.ends_with(".delete") && is_item)
                    || (task.kind.ends_with(".create") && is_empty(&change.from));
                // A provider may spell a value in its own way.
                let is_asked =
                    |one: &Change| overlap(one, change) && (live || (due && shows(transition, one)));
                asked().any(is_asked) || (own && due && (whole || ours.leaves_out(&change.path)))
            }),
        }
    }

    /// Whether the provider is still at work on a change that has ended here.
    fn lingers(&self, ours: &Ours<'_>, transition: &Transition<'_>) -> bool {
        let Some(ended_at) = ours.detail.task.ended_at else { return false };
        let busy_since =
            transition.before.as_ref().map(|old| old.phase_since).filter(|_| transition.was_busy());
        let may_begin = ours.asked().next().is_none() && self.now < ended_at + LATE_START;
        busy_since.is_some_and(|since| since <= ended_at)
            || (ours.is_unsettled() && (may_begin || self.first_shows(ours)))
    }

    /// Whether this read is the one in which what was asked for takes hold.
    fn first_shows(&self, ours: &Ours<'_>) -> bool {
        self.read.iter().any(|(one, found)| {
            let moves = |asked| found.iter().flat_map(|it| &it.changes).any(|change| overlap(asked, change));
            ours.is_about(one)
                && ours.asked().any(|asked| shows(one, asked) && (one.was_busy() || moves(asked)))
        })
    }
}

impl<'a> Ours<'a> {
    fn of(entry: &'a Entry) -> Option<Self> {
        let (detail, work) = (entry.detail(), entry.work.as_ref()?);
        (detail.task.origin == Origin::Console && work.may_have_acted(detail.task.state)).then_some(Self {
            entry,
            detail,
            work,
        })
    }

    fn is_running(&self) -> bool {
        self.detail.task.state == TaskState::Running || self.detail.is_held()
    }

    /// Whether it ended without our seeing how.
    fn is_unsettled(&self) -> bool {
        matches!(self.detail.task.state, TaskState::Unknown | TaskState::Cancelled) && !self.work.superseded
    }

    fn asked(&self) -> impl Iterator<Item = &'a Change> + use<'a> {
        self.detail.changes.iter().filter(|change| !change.path.is_empty())
    }

    /// Whether its changes are in this resource's document. Two connections each have a copy of an item.
    fn is_about(&self, transition: &Transition<'_>) -> bool {
        let (resource, subject) = (&transition.after, &self.work.intent.subject);
        let watched = self.work.current_step().map(|step| &step.evidence.watched);
        let is_item = |kind: Kind, id: &String| {
            self.detail.task.cluster.is_none() && kind == resource.kind && *id == resource.provider_id
        };
        match watched {
            Some(Watched::Item { kind, id }) if is_item(*kind, id) => true,
            Some(new) if new.is_new() => self.work.is_making(&resource.reading(transition.document.clone())),
            _ => subject.id == resource.id && !self.detail.task.kind.ends_with(".create"),
        }
    }

    /// Whether it is about that fleet, or about the cluster as a whole.
    fn may_touch(&self, fleet_id: &String) -> bool {
        self.work.intent.draft.steps.iter().any(|step| match &step.evidence.watched {
            Watched::Cluster | Watched::NewCluster { .. } => true,
            Watched::NewFleet { .. } | Watched::NewFleetLike { .. } => {
                self.work.progress.created_id.as_ref() == Some(fleet_id)
            }
            _ => step.fleet_id.as_ref() == Some(fleet_id),
        })
    }

    /// Whether the person chose not to carry this field through a write that resets what it omits.
    fn leaves_out(&self, path: &str) -> bool {
        let options = self.work.intent.submission.options.as_object().into_iter().flatten();
        let mut named = options.flat_map(|(_, option)| list(option)).filter_map(|entry| entry.as_str());
        named.any(|named| {
            named.starts_with('/') && (named == path || is_below(path, named) || is_below(named, path))
        })
    }
}

fn overlap(one: &Change, other: &Change) -> bool {
    !other.path.is_empty()
        && (one.path == other.path || is_below(&one.path, &other.path) || is_below(&other.path, &one.path))
}

fn shows(transition: &Transition<'_>, asked: &Change) -> bool {
    alike(at(transition.document, &asked.path), &asked.to)
}
