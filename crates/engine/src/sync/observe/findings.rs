//! What must have happened to one resource, for two reads to differ as they do.

use quarterdeck_core::difference::{Nature, covers, differences};
use quarterdeck_core::pixie;
use quarterdeck_core::provider::Provider;
use quarterdeck_core::resource::{Kind, Phase, Summary};
use quarterdeck_core::task::Change;
use quarterdeck_providers::without_secrets;
use quarterdeck_store::{Record, Snapshot};
use serde_json::Value;

use super::{Transition, nodes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Create,
    Delete,
    Upgrade,
    /// A fleet's size or its nodes.
    Scale,
    Edit,
    /// Fields that no table has came or went.
    Fields,
    Health,
    /// A node that was known by its name alone got its address. It makes no task.
    Address,
}

impl Verb {
    /// The second half of a task's kind.
    pub fn word(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Delete => "delete",
            Self::Upgrade => "upgrade",
            Self::Scale => "scale",
            Self::Edit => "edit",
            Self::Fields => "fields",
            Self::Health => "health",
            Self::Address => "address",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub verb: Verb,
    pub changes: Vec<Change>,
    /// Whether no table has any of its fields, so that they may well move by themselves.
    pub unknown: bool,
}

impl Finding {
    fn new(verb: Verb, changes: Vec<Change>) -> Self {
        Self { verb, changes, unknown: false }
    }

    pub fn join(&mut self, other: &Self) {
        self.changes.extend_from_slice(&other.changes);
        self.unknown &= other.unknown;
    }

    /// Whether it is among the `effects` of some work.
    pub fn is_among(&self, mut effects: impl Iterator<Item = &'static str>) -> bool {
        let is_field = matches!(self.verb, Verb::Upgrade | Verb::Edit | Verb::Fields);
        effects.any(|effect| {
            effect == self.verb.word()
                || (is_field && self.changes.iter().all(|one| covers(effect, &one.path)))
        })
    }
}

/// Nodes are told with their fleet. Events, usage, the provider's own services and what is only looked at inside a
/// cluster are nobody's changes.
pub(super) fn is_told(kind: Kind) -> bool {
    !matches!(
        kind,
        Kind::Node | Kind::Shelf | Kind::Event | Kind::Usage | Kind::Service | Kind::Kubelet | Kind::Ground
    )
}

/// `all` has the nodes that differ. An upgrade comes before the rest, which may be its side effects.
pub(super) fn of(provider: &Provider, transition: &Transition<'_>, all: &[Transition<'_>]) -> Vec<Finding> {
    let Transition { before, after, since: Some(_), .. } = transition else { return vec![] };
    let nodes = || {
        let is_its = |one: &&Transition| {
            one.after.kind == Kind::Node && one.after.parent_id.as_ref() == Some(&after.id)
        };
        all.iter().filter(is_its).filter(|node| node.since.is_some())
    };
    let whole = |verb| Finding::new(verb, nodes::moves(nodes()));
    let is_gone = after.deleted_at.is_some();
    let Some(before) = before else {
        return [Verb::Create].into_iter().chain(is_gone.then_some(Verb::Delete)).map(whole).collect();
    };
    let phases = [before.summary.phase, after.summary.phase];
    if is_gone || (phases[1] == Phase::Deleting && phases[0] != Phase::Deleting) {
        return vec![whole(Verb::Delete)];
    }
    // What is being made fills in its fields, and what is being removed loses them.
    if phases.iter().any(|phase| matches!(phase, Phase::Creating | Phase::Deleting)) {
        return Vec::from_iter(
            reported_health(before, after).map(|one| Finding::new(Verb::Health, vec![one])),
        );
    }

    let reading = after.reading(transition.document.clone());
    let mut differences = differences(provider, &before.document, &reading, transition.footing);
    differences.iter_mut().flat_map(|(_, it)| [&mut it.from, &mut it.to]).for_each(hide_secrets);
    let changes = |wanted: Nature| {
        differences.iter().filter(move |(nature, _)| *nature == wanted).map(|(_, change)| change.clone())
    };
    let each = |verb, nature| {
        changes(nature).map(move |one| Finding {
            verb,
            changes: vec![one],
            unknown: nature == Nature::Unknown,
        })
    };

    let mut found = Vec::from_iter(each(Verb::Upgrade, Nature::Version));
    if found.is_empty() && after.kind == Kind::Fleet {
        found.extend(new_version(before, &after.summary).map(|one| Finding::new(Verb::Upgrade, vec![one])));
    }
    let mut sizes = Vec::from_iter(changes(Nature::Size));
    let paths = provider.habits.shape(after.kind).size;
    sizes.sort_by_key(|change| paths.find(&change.path));
    let mut health = Vec::from_iter(nodes().filter_map(nodes::health));
    if after.kind == Kind::Vizier {
        health.extend(reported_health(before, after));
    } else if is_new_health(&before.summary, &after.summary) {
        let phase = Change::new("", "Health", phases[0].as_str(), phases[1].as_str());
        health.splice(..0, Some(changes(Nature::Health).next().unwrap_or(phase)));
    }
    let groups = [
        (Verb::Scale, [sizes, nodes::moves(nodes())].concat()),
        (Verb::Address, nodes().filter_map(nodes::addressed).collect()),
        (Verb::Health, health),
    ];
    found.extend(
        groups.into_iter().filter(|(_, all)| !all.is_empty()).map(|(verb, all)| Finding::new(verb, all)),
    );
    found.extend(each(Verb::Edit, Nature::Setting).chain(each(Verb::Edit, Nature::Unknown)));
    found.extend(each(Verb::Fields, Nature::Novelty));
    found
}

/// For a fleet whose version is not a field of its own.
fn new_version(before: &Snapshot, after: &Summary) -> Option<Change> {
    let (from, to) = before.summary.version.clone().zip(after.version.clone())?;
    (from != to).then(|| Change::new("", "Kubernetes version", from, to))
}

/// A Vizier reports its health apart from the work on it, so each new word is told, unless the first is a good one.
fn reported_health(before: &Snapshot, after: &Record) -> Option<Change> {
    if after.kind != Kind::Vizier {
        return None;
    }
    if after.summary.outcome() == Phase::Failed && before.summary.outcome() != Phase::Failed {
        return Some(Change::new(pixie::RECONCILIATION, "Deployment", Value::Null, "Failed"));
    }
    let (from, to) = (&before.summary.provider_status, after.summary.provider_status.as_ref()?);
    let is_news = from.as_ref().map_or(to != "Healthy", |from| from != to);
    is_news.then(|| Change::new(pixie::HEALTH, "Phase", from.clone(), to.as_str()))
}

/// Whether it came to rest in another state. A failure is told as one, and never as health.
pub(super) fn is_new_health(before: &Summary, after: &Summary) -> bool {
    let rests = |it: &Summary| matches!(it.outcome(), Phase::Ready | Phase::Degraded | Phase::Disabled);
    (rests(before) || before.outcome() == Phase::Failed) && rests(after) && before.phase != after.phase
}

/// A secret under an innocent name would stay in the history long after it had left the document.
fn hide_secrets(value: &mut Value) {
    match value {
        Value::String(text) => *text = without_secrets(text),
        Value::Array(items) => items.iter_mut().for_each(hide_secrets),
        Value::Object(fields) => fields.values_mut().for_each(hide_secrets),
        _ => {}
    }
}
