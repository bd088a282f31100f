//! A fleet's nodes as changes, each with the name and address that a ticket may quote.

use quarterdeck_core::resource::Summary;
use quarterdeck_core::task::Change;
use quarterdeck_core::text::{count, plain};
use serde_json::Value;

use super::Transition;
use super::findings::is_new_health;

const ADDED: &str = "Node added";
const REMOVED: &str = "Node removed";

fn describe(node: &Summary) -> String {
    match node.address.as_ref().filter(|address| **address != node.name) {
        Some(address) => format!("{} ({address})", node.name),
        None => node.name.clone(),
    }
}

/// Those that went, and then those that came. One that has another address has been replaced.
pub(super) fn moves<'a>(nodes: impl Iterator<Item = &'a Transition<'a>>) -> Vec<Change> {
    let mut moves = Vec::new();
    for Transition { before, after, .. } in nodes {
        let old = before.as_ref().map(|before| &before.summary);
        let new = Some(&after.summary).filter(|_| after.deleted_at.is_none());
        let addresses = old.and_then(|it| it.address.as_ref()).zip(new.and_then(|it| it.address.as_ref()));
        if old.is_none() || new.is_none() || addresses.is_some_and(|(from, to)| from != to) {
            moves.extend(old.map(|node| Change::new("", REMOVED, describe(node), Value::Null)));
            moves.extend(new.map(|node| Change::new("", ADDED, Value::Null, describe(node))));
        }
    }
    moves.sort_by_cached_key(|change| (change.label == ADDED, plain(&change.from), plain(&change.to)));
    moves
}

/// From how a node was described to how it is now, if it has got its address.
pub(super) fn addressed(node: &Transition<'_>) -> Option<Change> {
    let (old, new) = (&node.before.as_ref()?.summary, &node.after.summary);
    (old.address.is_none() && new.address.is_some())
        .then(|| Change::new("", ADDED, describe(old), describe(new)))
}

pub(super) fn health(node: &Transition<'_>) -> Option<Change> {
    let (old, new) = (&node.before.as_ref()?.summary, &node.after.summary);
    let label = || format!("Node {}", describe(new));
    // A node has no tasks to tell its failure.
    (is_new_health(old, new) || is_new_health(new, old))
        .then(|| Change::new("", &label(), old.provider_status.clone(), new.provider_status.clone()))
}

pub(super) fn is_move(change: &Change) -> bool {
    [ADDED, REMOVED].contains(&change.label.as_str())
}

/// How many nodes came, and how many went.
pub(super) fn tally(changes: &[Change]) -> [i64; 2] {
    [ADDED, REMOVED].map(|label| changes.iter().filter(|change| change.label == label).count() as i64)
}

/// Whether the nodes are only catching up with a size that had changed before.
pub(super) fn is_catching_up(changes: &[Change]) -> bool {
    size(changes).is_none() && tally(changes).contains(&0)
}

/// The size before and after, of changes that are all about a fleet's size and nodes.
pub(super) fn size(changes: &[Change]) -> Option<(i64, i64)> {
    changes.iter().find_map(|change| change.from.as_i64().zip(change.to.as_i64()))
}

/// Such as "Gained 2 nodes: a, b.", with nothing for no nodes.
pub(super) fn sentences(changes: &[Change]) -> Vec<String> {
    let sentence = |(label, verb): (&str, &str)| {
        let moved = changes.iter().filter(|change| change.label == label);
        let names = Vec::from_iter(moved.map(|it| plain(if label == ADDED { &it.to } else { &it.from })));
        (!names.is_empty())
            .then(|| format!("{verb} {}: {}.", count(names.len() as i64, "node"), names.join(", ")))
    };
    [(REMOVED, "Lost"), (ADDED, "Gained")].into_iter().filter_map(sentence).collect()
}
