//! Finds what has moved between what a person saw and what is there now.

use serde_json::Value;

use super::Draft;
use crate::action::Style;
use crate::document::{at, same};
use crate::facts::Facts;
use crate::task::{Change, Conflict};

fn conflict(change: &Change, base: &Value, theirs: &Value) -> Conflict {
    let (path, label, mine) = (change.path.clone(), change.label.clone(), change.to.clone());
    Conflict { path, label, base: base.clone(), theirs: theirs.clone(), mine }
}

/// The changed fields that no longer hold what `base` shows.
pub(super) fn since(base: &Value, changes: &[Change]) -> Vec<Conflict> {
    let fields = changes.iter().filter(|change| !change.path.is_empty());
    fields
        .filter_map(|change| {
            let seen = at(base, &change.path);
            (!same(seen, &change.from)).then(|| conflict(change, seen, &change.from))
        })
        .collect()
}

/// Between the steps of a change: the fields that hold neither their old value nor the one that we are giving them.
pub fn overtaken(confirmed: &Draft, facts: &Facts) -> Vec<Conflict> {
    let guarded = |change: &&Change| !change.path.is_empty() && !confirmed.unguarded.contains(&change.path);
    let fields = confirmed.changes.iter().filter(guarded);
    let foreign = |change: &&Change| {
        ![&change.from, &change.to].iter().any(|ours| same(ours, facts.current(&change.path)))
    };
    fields.filter(foreign).map(|change| conflict(change, &change.from, facts.current(&change.path))).collect()
}

/// How a plan made just now differs from the one that was confirmed. Empty means that it may be sent.
pub fn compare(style: Style, confirmed: &Draft, fresh: &Draft, facts: &Facts) -> Vec<Conflict> {
    let twin = |among: &'_ Draft, of: &Change| among.changes.iter().find(|c| c.path == of.path).cloned();
    let mut conflicts = Vec::new();
    for change in &confirmed.changes {
        match twin(fresh, change) {
            Some(now) if now == *change => {}
            Some(now) if now.from != change.from => conflicts.push(conflict(change, &change.from, &now.from)),
            Some(now) => conflicts.push(conflict(change, &change.to, &now.to)),
            None if style == Style::Create => conflicts.push(conflict(change, &change.to, &Value::Null)),
            None => conflicts.push(conflict(change, &change.from, facts.current(&change.path))),
        }
    }
    // A field that already had the wanted value when the plan was made, and has been moved off it.
    let unconfirmed = fresh.changes.iter().filter(|change| twin(confirmed, change).is_none());
    conflicts.extend(unconfirmed.map(|change| conflict(change, &change.to, &change.from)));

    if conflicts.is_empty() && confirmed.consequences != fresh.consequences {
        let only_in = |one: &Draft, other: &Draft| -> Value {
            let lines = one.consequences.iter().filter(|line| !other.consequences.contains(line));
            lines.cloned().collect::<Vec<_>>().join(" ").into()
        };
        conflicts.push(Conflict {
            path: String::new(),
            label: "Consequences".to_owned(),
            base: only_in(confirmed, fresh),
            theirs: only_in(fresh, confirmed),
            mine: Value::Null,
        });
    }
    conflicts
}
