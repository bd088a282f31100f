//! What this crate knows about each provider, as tables. The one place where they are registered.

use serde_json::Value;

use crate::action::Action;
use crate::api::{Detail, Section};
use crate::difference::Habits;
use crate::facts::Facts;
use crate::ladder::Ladder;
use crate::resource::{Kind, Reading};
use crate::{IN_BROWSER, kubernetes, pixie};

#[rustfmt::skip]
static PROVIDERS: &[&Provider] = &[
    &crate::magnum::PROVIDER,
    &crate::selectel::PROVIDER,
    &crate::cloudfleet::PROVIDER,
    &crate::ack::PROVIDER,
    &crate::kubernetes::PROVIDER,
];

pub fn provider(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().copied().find(|provider| provider.name == name)
}

pub fn providers() -> &'static [&'static Provider] {
    PROVIDERS
}

#[derive(Clone, Copy)]
pub struct Provider {
    /// As written in the config file and the API.
    pub name: &'static str,
    pub title: &'static str,
    /// The provider's own word for a fleet, in lower case.
    pub fleet_word: &'static str,
    /// A connection to this provider, as it would stand in the config file.
    pub example_config: &'static str,
    /// Its own. See [`Provider::all_actions`].
    pub actions: &'static [Action],
    pub shelves: &'static [Shelf],
    /// What to make of a difference between two reads.
    pub habits: &'static Habits,
    pub ladder: Ladder,
    /// Why it lists no nodes, if it never does.
    pub no_nodes: Option<&'static str>,
    /// Turns a resource's document into the input that would create one like it.
    pub copy: fn(&mut Value),
    /// [`Provider::sections`], for its own documents.
    pub describe: fn(&Reading) -> Vec<Section>,
    /// What to tell a person before a kubeconfig is made, or why there can be none.
    pub kubeconfig: fn(&Facts) -> Result<Vec<String>, String>,
}

impl Provider {
    pub const fn new(
        name: &'static str,
        title: &'static str,
        fleet_word: &'static str,
        example_config: &'static str,
    ) -> Self {
        Self {
            name,
            title,
            fleet_word,
            example_config,
            actions: &[],
            shelves: &[],
            habits: &Habits::NONE,
            ladder: Ladder::NONE,
            no_nodes: None,
            copy: |_| {},
            describe: |_| vec![],
            kubeconfig: |_| Err("This provider gives no kubeconfigs.".to_owned()),
        }
    }

    pub const fn actions(self, actions: &'static [Action]) -> Self {
        Self { actions, ..self }
    }

    pub const fn shelves(self, shelves: &'static [Shelf]) -> Self {
        Self { shelves, ..self }
    }

    pub const fn habits(self, habits: &'static Habits) -> Self {
        if IN_BROWSER { self } else { Self { habits, ..self } }
    }

    pub const fn ladder(self, ladder: Ladder) -> Self {
        if IN_BROWSER { self } else { Self { ladder, ..self } }
    }

    pub const fn no_nodes(self, reason: &'static str) -> Self {
        Self { no_nodes: Some(reason), ..self }
    }

    pub const fn copy(self, copy: fn(&mut Value)) -> Self {
        Self { copy, ..self }
    }

    pub const fn describe(self, describe: fn(&Reading) -> Vec<Section>) -> Self {
        if IN_BROWSER { self } else { Self { describe, ..self } }
    }

    pub const fn kubeconfig(self, kubeconfig: fn(&Facts) -> Result<Vec<String>, String>) -> Self {
        if IN_BROWSER { self } else { Self { kubeconfig, ..self } }
    }

    /// Its own, and those that can be made inside any cluster.
    pub fn all_actions(&self) -> impl Iterator<Item = &'static Action> + Clone + use<> {
        self.actions.iter().chain(pixie::ACTIONS)
    }

    pub fn action(&self, name: &str) -> Option<&'static Action> {
        self.all_actions().find(|action| action.name == name)
    }

    /// What a resource's page says beyond the common summary.
    pub fn sections(&self, reading: &Reading) -> Vec<Section> {
        match reading.kind {
            Kind::Vizier => pixie::sections(reading),
            Kind::Kubelet => kubernetes::node::sections(reading),
            _ => (self.describe)(reading),
        }
    }

    fn all_shelves(&self) -> impl Iterator<Item = &'static Shelf> + use<> {
        self.shelves.iter().chain([&pixie::SHELF])
    }

    pub fn shelf(&self, kind: Kind) -> Option<&'static Shelf> {
        self.all_shelves().find(|shelf| shelf.kind == kind)
    }

    /// The shelves that hang off a connection, or off a cluster.
    pub fn shelves_of(&self, owner: Kind) -> impl Iterator<Item = &'static Shelf> + use<> {
        self.all_shelves().filter(move |shelf| shelf.owner == owner)
    }
}

/// A list of resources other than clusters, fleets and nodes. They are called items, and share one
/// list and one page.
#[derive(Clone, Copy)]
pub struct Shelf {
    pub kind: Kind,
    /// A connection, whose shelves are read one by one; or a cluster, whose items come with its deep read.
    pub owner: Kind,
    /// Such as "Cluster templates".
    pub title: &'static str,
    /// What belongs here, in a sentence.
    pub about: &'static str,
    /// An item's cells in the list, after its name. The labels are the same for every item.
    pub cells: fn(&Reading) -> Vec<Detail>,
    /// Why the credential cannot see it. Given only the traits.
    pub closed: fn(&Facts) -> Option<String>,
    /// Whether it is listed by time, and not by name.
    pub newest_first: bool,
}

impl Shelf {
    pub const fn new(kind: Kind, owner: Kind, title: &'static str, about: &'static str) -> Self {
        Self { kind, owner, title, about, cells: |_| vec![], closed: |_| None, newest_first: false }
    }

    pub const fn newest_first(self) -> Self {
        Self { newest_first: true, ..self }
    }

    pub const fn cells(self, cells: fn(&Reading) -> Vec<Detail>) -> Self {
        if IN_BROWSER { self } else { Self { cells, ..self } }
    }

    pub const fn closed(self, closed: fn(&Facts) -> Option<String>) -> Self {
        if IN_BROWSER { self } else { Self { closed, ..self } }
    }
}
