//! Everything that a form, a state rule or a plan is allowed to know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::resource::Reading;

/// Taken from the store for a form, and fresh from the provider for a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// What the credential and the region's API can do, in terms that only the provider's modules know.
    pub traits: Value,
    /// The cluster acted on, with its fleets and nodes. None when the target is a connection.
    pub cluster: Option<Reading>,
    /// The provider's id of the fleet acted on.
    pub fleet_id: Option<String>,
    /// The names of the region's clusters. Read only to plan a new one.
    pub cluster_names: Vec<String>,
    /// The provider's lists, by name. One that the provider does not offer is absent.
    pub catalogs: BTreeMap<String, Vec<Choice>>,
}

impl Facts {
    pub fn fleet(&self) -> Option<&Reading> {
        self.cluster.as_ref()?.child(self.fleet_id.as_ref()?)
    }

    /// The fleet acted on, or else the cluster.
    pub fn target(&self) -> Option<&Reading> {
        if self.fleet_id.is_some() { self.fleet() } else { self.cluster.as_ref() }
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
}

/// The choice that `text` names: by its value, or by a label that no other choice has.
pub fn find_choice<'a>(choices: &'a [Choice], text: &str) -> Option<&'a Choice> {
    choices.iter().find(|choice| choice.value == text).or_else(|| {
        let mut named = choices.iter().filter(|choice| choice.label == text);
        named.next().filter(|_| named.next().is_none())
    })
}
