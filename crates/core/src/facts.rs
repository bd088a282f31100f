//! Everything that a form, a state rule or a plan is allowed to know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::resource::{Kind, Reading};

/// Taken from the store for a form, and fresh from the provider for a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// What the credential and the region's API can do, in terms that only the provider's modules know.
    pub traits: Value,
    /// The cluster acted on or in, with all that it holds.
    pub cluster: Option<Reading>,
    /// The connection's shelf that is acted on or added to, with its items.
    pub shelf: Option<Reading>,
    /// The provider's id of the fleet acted on, or of the one that holds the node acted on.
    pub fleet_id: Option<String>,
    /// The kind and the provider's id of the node or item acted on.
    pub item: Option<(Kind, String)>,
    /// The provider's task that is acted on.
    pub task: Option<Reading>,
    /// The names of the region's clusters. Read only to plan a new one.
    pub cluster_names: Vec<String>,
    /// The provider's lists, by name. One that the provider does not offer is absent.
    pub catalogs: BTreeMap<String, Vec<Choice>>,
}

impl Facts {
    /// The cluster or the shelf.
    pub fn root(&self) -> Option<&Reading> {
        self.cluster.as_ref().or(self.shelf.as_ref())
    }

    pub fn set_root(&mut self, root: Reading) {
        let place = if root.kind == Kind::Shelf { &mut self.shelf } else { &mut self.cluster };
        *place = Some(root);
    }

    pub fn fleets(&self) -> impl Iterator<Item = &Reading> {
        self.held(Kind::Fleet)
    }

    /// What the cluster holds of this kind.
    pub fn held(&self, kind: Kind) -> impl Iterator<Item = &Reading> {
        self.cluster.iter().flat_map(move |cluster| cluster.children_of(kind))
    }

    pub fn fleet(&self) -> Option<&Reading> {
        self.cluster.as_ref()?.child(Kind::Fleet, self.fleet_id.as_ref()?)
    }

    /// What is acted on. None when that is a connection.
    pub fn target(&self) -> Option<&Reading> {
        match (&self.item, &self.fleet_id) {
            (Some((kind, id)), Some(_)) => self.fleet()?.child(*kind, id),
            (Some((kind, id)), None) => self.root()?.child(*kind, id),
            (None, Some(_)) => self.fleet(),
            (None, None) => self.task.as_ref().or(self.cluster.as_ref()),
        }
    }

    pub fn target_name(&self) -> String {
        self.target().map(|target| target.summary.name.clone()).unwrap_or_default()
    }

    /// A value in the target's document; null where there is none.
    pub fn current(&self, path: &str) -> &Value {
        self.target().map_or(&Value::Null, |target| target.at(path))
    }

    pub fn catalog(&self, name: &str) -> &[Choice] {
        self.catalogs.get(name).map_or(&[], Vec::as_slice)
    }
}

/// One entry of a provider's list, such as a template or a flavor.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// What is sent to the provider.
    pub value: String,
    pub label: String,
    /// A few words shown beside the label.
    pub hint: Option<String>,
    /// The provider's description, for rules and plans.
    pub document: Value,
    /// The values of the field's `offered_by` with which this can be chosen.
    pub offered_for: Vec<String>,
}

impl Choice {
    pub fn new(value: &str, label: &str) -> Self {
        Self { value: value.to_owned(), label: label.to_owned(), ..Self::default() }
    }

    pub fn hint(self, hint: &str) -> Self {
        Self { hint: Some(hint.to_owned()), ..self }
    }

    pub fn is_offered_for(&self, chooser: &Value) -> bool {
        self.offered_for.iter().any(|value| chooser == value)
    }
}

/// The choice that `text` names: by its value, or by a label that no other choice has.
pub fn find_choice<'a>(choices: &'a [Choice], text: &str) -> Option<&'a Choice> {
    choices.iter().find(|choice| choice.value == text).or_else(|| {
        let mut named = choices.iter().filter(|choice| choice.label == text);
        named.next().filter(|_| named.next().is_none())
    })
}
