//! What others' work accounts for: the tasks in a provider's feed, and observed ones that are under way.

use std::time::Duration;

use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Change, Origin, Task, TaskState};
use quarterdeck_core::text::count;

use super::findings::{Finding, Verb};
use super::ledger::{Entry, Ledger, REPLACE, merge};
use super::{AFTERMATH, Transition, nodes, titles};

const FROM_READS: &str = "The values before and after are from our reads, not from the provider's task.";
const SHARED: &str =
    "Other tasks like it ran between the same two reads, and may have made some of these changes.";

impl Ledger<'_> {
    /// Returns whether a task that is not ours has taken the finding.
    pub fn give_to_theirs(&mut self, transition: &Transition<'_>, finding: &Finding) -> bool {
        if finding.verb == Verb::Address {
            self.add_addresses(transition, &finding.changes);
            return true;
        }
        let takers =
            [Origin::Provider, Origin::Observed].into_iter().flat_map(|origin| self.of_origin(origin).rev());
        let mut takers = takers.filter(|(_, entry)| {
            self.is_current(entry, transition, finding) && self.fits(entry, transition, finding)
        });
        // Of several that ran between the two reads, the last one left things as they are.
        let Some((index, last)) = takers.next() else { return false };
        let is_twin = |other: &Task| {
            other.origin == Origin::Provider
                && (&other.kind, &other.target) == (&last.task().kind, &last.task().target)
        };
        let others = takers
            .filter(|(_, it)| it.detail().changes.is_empty() && it.is_news && is_twin(it.task()))
            .count();
        match finding.verb {
            // Nodes and clusters are often unwell while they are worked on.
            Verb::Health => {}
            // The last may have shrunk a fleet that has grown on the whole.
            Verb::Scale if others > 0 => {
                let title = titles::of_one(self.link.provider, transition, finding.verb, &finding.changes);
                let net = titles::step(&title, finding.verb, &finding.changes);
                let (now, others) = (self.now, count(others as i64, "other task"));
                self.entries[index].edit().log(now, format!("The net result of this and {others}: {net}"));
            }
            _ => {
                self.give(index, transition, finding);
                let (now, detail) = (self.now, self.entries[index].edit());
                if others > 0 && detail.events.iter().all(|event| event.message != SHARED) {
                    detail.log(now, SHARED);
                }
            }
        }
        true
    }

    /// A feed may list a task only after its result has been told as observed. That then becomes its child.
    pub fn link_late_tasks(&mut self, transition: &Transition<'_>) {
        let verbs = [Verb::Create, Verb::Delete, Verb::Upgrade, Verb::Scale, Verb::Edit];
        for index in 0..self.entries.len() {
            let (seen, task) = (&self.entries[index], self.entries[index].task());
            let alone = task.origin == Origin::Observed && task.parent.is_none() && task.folded == 0;
            let verb = verbs.into_iter().find(|verb| task.kind == transition.kind(*verb));
            let Some(verb) = verb.filter(|_| alone && task.target == transition.after.id) else { continue };
            let finding = Finding { verb, changes: seen.detail().changes.clone(), unknown: false };
            let is_it = |(_, late): &(usize, &Entry)| {
                late.is_news
                    && late.detail().changes.is_empty()
                    && late.task().started_at <= task.started_at
                    && late.reaches(seen.detail().not_before, Duration::ZERO)
                    && self.fits(late, transition, &finding)
            };
            let Some((late, _)) = self.of_origin(Origin::Provider).rfind(is_it) else { continue };
            self.give(late, transition, &finding);
            let parent = Some(self.entries[late].task().id.clone());
            let child = &mut self.entries[index].edit().task;
            (child.parent, child.parent_inferred) = (parent, true);
        }
    }

    /// Whether the task was at work at some time between the two reads.
    fn is_current(&self, entry: &Entry, transition: &Transition<'_>, finding: &Finding) -> bool {
        let task = entry.task();
        let trails = finding.verb == Verb::Scale && nodes::is_catching_up(&finding.changes);
        // A task may be seen to be done just before its result is.
        let unused =
            task.origin == Origin::Provider && task.ended_at.is_some() && entry.detail().changes.is_empty();
        let goes_on = task.origin == Origin::Provider && task.ended_at.is_some() && transition.was_busy();
        entry.is_news
            || task.state == TaskState::Running
            || ((unused || goes_on) && entry.reaches(transition.since, Duration::ZERO))
            || (trails && task.ended_at.is_some() && entry.reaches(transition.since, AFTERMATH))
    }

    fn fits(&self, entry: &Entry, transition: &Transition<'_>, finding: &Finding) -> bool {
        let (detail, task, resource) = (entry.detail(), entry.task(), &transition.after);
        let own = task.target == resource.id
            || (resource.kind == Kind::Fleet
                && detail.provider_fleet.as_ref() == Some(&resource.provider_id));
        let wide = task.target == resource.cluster_id && detail.provider_fleet.is_none();
        if task.folded > 0 || !(own || wide) || (task.origin == Origin::Provider && self.may_be_ours(detail))
        {
            return false;
        }
        if finding.verb == Verb::Health {
            return !matches!(task.kind.rsplit('.').next(), Some("health" | "fields" | "edit"));
        }
        // Where the table has the provider's own word for the task, that says more than our nearest action.
        let word = detail.provider_kind.as_deref().unwrap_or_default();
        let mut exact = self.habits.effects(word, resource.kind).peekable();
        if exact.peek().is_some() {
            return finding.is_among(exact);
        }
        task.kind == transition.kind(finding.verb)
            || (task.kind == REPLACE && finding.verb == Verb::Scale)
            || finding.is_among(self.habits.effects(&task.kind, resource.kind))
    }

    fn give(&mut self, index: usize, transition: &Transition<'_>, finding: &Finding) {
        let (resource, provider, now) = (&transition.after, self.link.provider, self.now);
        let detail = self.entries[index].edit();
        let mut changes = finding.changes.clone();
        let own = detail.task.target == resource.id || detail.provider_fleet.is_some();
        if !own {
            // A path would point into the wrong document.
            let name = &resource.summary.name;
            for change in changes.iter_mut().filter(|change| !nodes::is_move(change)) {
                (change.path, change.label) = (String::new(), format!("{name}: {}", change.label));
            }
            let (noun, none) = (resource.kind.as_str(), serde_json::Value::Null);
            let noun = if resource.kind == Kind::Fleet { provider.fleet_word } else { noun };
            let whole = match finding.verb {
                Verb::Create => Some(Change::new("", &format!("New {noun} {name}"), none, name.as_str())),
                Verb::Delete => Some(Change::new("", &format!("Deleted {noun} {name}"), name.as_str(), none)),
                _ => None,
            };
            changes.splice(..0, whole);
        }
        let is_provider = detail.task.origin == Origin::Provider;
        if is_provider && !changes.is_empty() && detail.events.iter().all(|event| event.message != FROM_READS)
        {
            detail.log(now, FROM_READS);
        }
        merge(&mut detail.changes, &changes);
        if !is_provider
            && own
            && (detail.task.kind == transition.kind(finding.verb) || detail.task.kind == REPLACE)
        {
            detail.task.title = titles::of_one(provider, transition, finding.verb, &detail.changes);
        }
    }

    fn add_addresses(&mut self, fleet: &Transition<'_>, addressed: &[Change]) {
        for Change { from, to, label, .. } in addressed {
            let is_it = |change: &Change| change.label == *label && change.to == *from;
            let is_near =
                |entry: &Entry| [&fleet.after.id, &fleet.after.cluster_id].contains(&&entry.task().target);
            let names_it = |entry: &&mut Entry| is_near(entry) && entry.detail().changes.iter().any(is_it);
            if let Some(entry) = self.entries.iter_mut().rfind(names_it) {
                entry.edit().changes.iter_mut().filter(|it| is_it(it)).for_each(|it| it.to = to.clone());
            }
        }
    }
}
