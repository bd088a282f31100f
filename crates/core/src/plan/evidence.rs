//! What a later read must show for a write to count as done. A 2xx decides nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::{list, same};
use crate::resource::{Kind, Reading};
use crate::secret::holds_mark;
use crate::version::{Minor, Version};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub watched: Watched,
    pub goal: Goal,
    /// The provider's words for the kinds of task that the write may add to its feed. While a new one runs
    /// the change runs, and if all the new ones of a kind fail, so does the change.
    #[serde(default)]
    pub tasks: Vec<String>,
    /// Whether the provider shows no status while it works, so that only the deadline ends the wait.
    #[serde(default)]
    pub silent: bool,
    /// Whether the write changes only the provider's record, so that it can work on what stays failed or stopped.
    #[serde(default)]
    pub on_record: bool,
    /// What it probably means if no result shows.
    #[serde(default)]
    pub caveat: Option<String>,
}

/// The resource whose own status tells. Nodes have none, so their fleet is watched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Watched {
    Cluster,
    Fleet {
        id: String,
    },
    Item {
        kind: Kind,
        id: String,
    },
    /// One of the provider's own tasks.
    Task {
        id: String,
    },
    NewCluster {
        name: String,
    },
    NewFleet {
        name: String,
    },
    /// For a provider whose fleets have no names: one that shows all of these from the start.
    NewFleetLike {
        marks: Vec<Wanted>,
    },
    NewItem {
        kind: Kind,
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// At rest, not failed, and showing all of these.
    Settled(Vec<Wanted>),
    Gone,
    /// For a provider's task: it has one of these statuses.
    Status(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    /// In the document. Any spelling of nothing is as good as another, and a switch that is absent is off.
    Value {
        path: String,
        value: Value,
    },
    /// The list at `path` has these entries and no others, in any order.
    Set {
        path: String,
        items: Vec<Value>,
    },
    /// Whether the list at `path` has an object that agrees with each key of `entry`.
    Entry {
        path: String,
        entry: Value,
        present: bool,
    },
    /// The document's value differs from the one before the write.
    Moved {
        path: String,
    },
    /// For work that leaves no trace: a read showed this status of the provider's, or its task succeeded.
    Seen(String),
    Size(i64),
    Version(String),
    /// Any patch of this minor version.
    Minor {
        major: u32,
        minor: u32,
    },
    /// Whether it has a node or item with this id.
    Holds {
        kind: Kind,
        id: String,
        present: bool,
    },
    /// It has at least this many of these, and their statuses count as its own.
    Parts {
        kind: Kind,
        at_least: usize,
    },
    /// One of these is enough.
    Any(Vec<Wanted>),
    /// No node has this address. If all else holds and one does, the wrong node was removed.
    NoNode {
        address: String,
    },
}

impl Evidence {
    pub fn new(watched: Watched, goal: Goal) -> Self {
        Self { watched, goal, tasks: vec![], silent: false, on_record: false, caveat: None }
    }

    /// Whether it rests on a sign that other work gives too, and so proves nothing once time has passed.
    pub fn is_circumstantial(&self) -> bool {
        matches!(self.goal, Goal::Status(_))
            || self.signs().any(|wanted| matches!(wanted, Wanted::Moved { .. } | Wanted::Seen(_)))
    }

    /// Whether it cannot be judged from a read that lacks the resources of this kind.
    pub fn needs(&self, kind: Kind) -> bool {
        let counts = |wanted: &Wanted| matches!(wanted, Wanted::Holds { kind: of, .. } | Wanted::Parts { kind: of, .. } if *of == kind);
        self.watched.kind() == kind || self.signs().any(counts)
    }

    /// All that is wanted, alternatives included.
    pub(super) fn signs(&self) -> impl Iterator<Item = &Wanted> {
        self.wanted().iter().flat_map(|wanted| match wanted {
            Wanted::Any(all) => all.as_slice(),
            one => std::slice::from_ref(one),
        })
    }

    pub(super) fn wanted(&self) -> &[Wanted] {
        match &self.goal {
            Goal::Settled(wanted) => wanted,
            Goal::Gone | Goal::Status(_) => &[],
        }
    }
}

impl Watched {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Cluster | Self::NewCluster { .. } => Kind::Cluster,
            Self::Fleet { .. } | Self::NewFleet { .. } | Self::NewFleetLike { .. } => Kind::Fleet,
            Self::Item { kind, .. } | Self::NewItem { kind, .. } => *kind,
            Self::Task { .. } => Kind::Task,
        }
    }

    pub fn is_new(&self) -> bool {
        !matches!(self, Self::Cluster | Self::Fleet { .. } | Self::Item { .. } | Self::Task { .. })
    }

    /// Whether `reading` looks like the new resource.
    pub fn fits(&self, reading: &Reading) -> bool {
        reading.kind == self.kind()
            && match self {
                Self::NewCluster { name } | Self::NewFleet { name } | Self::NewItem { name, .. } => {
                    reading.summary.name == *name
                }
                Self::NewFleetLike { marks } => marks.iter().all(|mark| mark.shows(reading)),
                _ => false,
            }
    }
}

impl Wanted {
    pub fn value(path: &str, value: impl Into<Value>) -> Self {
        Self::Value { path: path.to_owned(), value: value.into() }
    }

    /// Whether nothing in this one read speaks against it. What takes more than one read is `Progress`'s.
    pub(super) fn shows(&self, reading: &Reading) -> bool {
        match self {
            Self::Value { path, value } => {
                same(reading.at(path), value) || (*value == false && reading.at(path).is_null())
            }
            Self::Set { path, items } => {
                let there = list(reading.at(path));
                there.iter().all(|one| items.contains(one)) && items.iter().all(|one| there.contains(one))
            }
            Self::Entry { path, entry, present } => {
                let agrees = |there: &Value| {
                    // A redacted value may be anything.
                    let mut keys = entry.as_object().into_iter().flatten();
                    keys.all(|(key, value)| same(&there[key], value) || holds_mark(&there[key]))
                };
                list(reading.at(path)).iter().any(agrees) == *present
            }
            Self::Size(size) => reading.summary.size == Some(*size),
            Self::Version(version) => reading
                .version()
                .zip(Version::parse(version))
                .is_some_and(|(one, other)| one.same_release(other)),
            Self::Minor { major, minor } => {
                reading.version().is_some_and(|one| one.line() == Minor(*major, *minor))
            }
            Self::Holds { kind, id, present } => reading.child(*kind, id).is_some() == *present,
            Self::Parts { kind, at_least } => reading.children_of(*kind).count() >= *at_least,
            Self::Moved { .. } | Self::Seen(_) | Self::Any(_) | Self::NoNode { .. } => true,
        }
    }

    pub(super) fn survivor(&self, fleet: &Reading) -> Option<&str> {
        let Self::NoNode { address } = self else { return None };
        fleet.children.iter().any(|node| node.summary.address.as_ref() == Some(address)).then_some(address)
    }
}
