//! One write to a provider, and how we will know that it worked.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Evidence, Goal, Watched};
use crate::facts::Facts;
use crate::resource::Kind;

pub const HOUR: Duration = Duration::from_secs(3600);

/// A change is sent only if planning it again gives the same steps. So a step holds what was asked for,
/// and none of the values that others may change meanwhile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub label: String,
    /// Which call to make, in a word that the provider's adapter knows.
    pub operation: String,
    /// The provider's id of the fleet that the call is about.
    pub fleet_id: Option<String>,
    /// The same for a node, an item or a provider's task.
    #[serde(default)]
    pub item_id: Option<String>,
    /// What the call says. A secret from the input stands at the same path here, as the mark.
    pub body: Value,
    /// How the adapter is to make the call, such as which carried-through fields to leave out.
    #[serde(default)]
    pub options: Value,
    pub evidence: Evidence,
    /// How long to look for the evidence.
    pub deadline: Duration,
}

impl Step {
    /// A call about the target, whose own status tells.
    pub fn new(label: &str, operation: &str, facts: &Facts, body: Value, goal: Goal) -> Self {
        let task = facts.task.as_ref().map(|task| (Kind::Task, task.provider_id.clone()));
        let item = facts.item.clone().or(task);
        let watched = match (item.clone(), facts.fleet_id.clone()) {
            (Some((Kind::Task, id)), _) => Watched::Task { id },
            (_, Some(id)) => Watched::Fleet { id },
            (Some((kind, id)), None) => Watched::Item { kind, id },
            (None, None) => Watched::Cluster,
        };
        Self {
            label: label.to_owned(),
            operation: operation.to_owned(),
            fleet_id: facts.fleet_id.clone(),
            item_id: item.map(|(_, id)| id),
            body,
            options: Value::Null,
            evidence: Evidence::new(watched, goal),
            deadline: 2 * HOUR,
        }
    }

    /// A call that makes the `new` resource, which must come to rest.
    pub fn creating(label: &str, operation: &str, facts: &Facts, body: Value, new: Watched) -> Self {
        let mut step = Self::new(label, operation, facts, body, Goal::Settled(vec![]));
        step.evidence.watched = new;
        step
    }

    pub fn deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    pub fn options(self, options: Value) -> Self {
        Self { options, ..self }
    }

    /// See [`Evidence::tasks`].
    pub fn causing(mut self, provider_kinds: &[&str]) -> Self {
        self.evidence.tasks = provider_kinds.iter().map(|kind| (*kind).to_owned()).collect();
        self
    }

    /// See [`Evidence::silent`].
    pub fn silent(mut self) -> Self {
        self.evidence.silent = true;
        self
    }

    /// See [`Evidence::on_record`].
    pub fn on_record(mut self) -> Self {
        self.evidence.on_record = true;
        self
    }

    /// See [`Evidence::caveat`].
    pub fn caveat(mut self, caveat: &str) -> Self {
        self.evidence.caveat = Some(caveat.to_owned());
        self
    }
}
