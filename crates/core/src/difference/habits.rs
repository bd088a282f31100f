//! What a provider's documents do by themselves, and what each kind of work moves in them.

use serde_json::Value;

use crate::document::is_within;
use crate::resource::Kind;

/// In these tables a list is one string with spaces between its entries, and a path stands for all below it.
pub struct Habits {
    pub shapes: &'static [Shape],
    pub effects: &'static [Effect],
    /// Whether a fleet with this document may be resized by an autoscaler.
    pub autoscales: fn(&Value) -> bool,
}

/// One kind of document.
pub struct Shape {
    pub kind: Kind,
    /// What moves by itself, or only repeats what another resource tells.
    pub churn: &'static str,
    /// What some reads leave out, so that its absence says nothing.
    pub patchy: &'static str,
    /// What the provider fills in when it is ready, however long after the creation.
    pub late: &'static str,
    /// A fleet's size, and then any size that it is meant to have.
    pub size: &'static str,
    /// What only an upgrade moves.
    pub version: &'static str,
    pub health: &'static str,
    /// Paths and their labels, where no form has them.
    pub labels: &'static [(&'static str, &'static str)],
}

impl Shape {
    pub const fn of(kind: Kind) -> Self {
        Self { kind, churn: "", patchy: "", late: "", size: "", version: "", health: "", labels: &[] }
    }
}

/// What some work may move besides the fields that were asked for: its causes, in which kind of resource, and what.
///
/// A cause is an action, a path that a change asks for, or the provider's word for a task. What it moves is a
/// path, or `create`, `delete`, `scale` (the size and the nodes) or `upgrade`.
pub struct Effect(pub &'static str, pub Kind, pub &'static str);

/// What holds at every provider.
const EFFECTS: &[Effect] = &[
    Effect("cluster.create", Kind::Fleet, "create scale"),
    Effect("cluster.delete", Kind::Fleet, "delete scale"),
    Effect("cluster.upgrade", Kind::Cluster, "upgrade"),
    Effect("cluster.upgrade fleet.upgrade", Kind::Fleet, "upgrade scale"),
    Effect("fleet.create fleet.delete fleet.repair fleet.remove_nodes", Kind::Fleet, "scale"),
    Effect("node.delete node.remove node.reinstall node.repair", Kind::Fleet, "scale"),
];

impl Habits {
    pub const NONE: Self = Self { shapes: &[], effects: &[], autoscales: |_| false };

    pub fn shape(&self, kind: Kind) -> &Shape {
        const PLAIN: &Shape = &Shape::of(Kind::Connection);
        self.shapes.iter().chain([&crate::pixie::SHAPE]).find(|shape| shape.kind == kind).unwrap_or(PLAIN)
    }

    /// All that `cause` may move in a resource of this kind.
    pub fn effects<'a>(&'a self, cause: &'a str, kind: Kind) -> impl Iterator<Item = &'static str> + 'a {
        let all = EFFECTS.iter().chain(self.effects);
        all.filter(move |Effect(causes, of, _)| *of == kind && covers(causes, cause))
            .flat_map(|Effect(.., moved)| moved.split_whitespace())
    }
}

/// Whether `list` has `path`, or a path above it.
pub fn covers(list: &str, path: &str) -> bool {
    list.split_whitespace().any(|entry| is_within(path, entry))
}
