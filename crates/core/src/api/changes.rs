//! The way from a form, through a plan, to a task.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Offer, Subject};
use crate::facts::Facts;
use crate::form::Field;
use crate::task::Change;
use crate::time::Time;

/// What the browser needs to draw and check an action's form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct FormContext {
    pub subject: Subject,
    /// Where a new resource can go, when the target is a connection.
    pub regions: Vec<String>,
    /// Why the action cannot be planned; null if it can.
    pub unavailable: Option<String>,
    /// What to know before filling it in.
    pub notes: Vec<String>,
    #[cfg_attr(feature = "server", schema(value_type = Vec<Object>))]
    pub fields: Vec<Field>,
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub facts: Facts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PlanRequest {
    /// `KIND.VERB`, such as `fleet.scale`.
    pub action: String,
    /// The id of the resource; for a create, of its parent.
    pub target: String,
    #[serde(default)]
    pub input: Value,
    /// How to make the change. `region` says where a new cluster goes, if there is a choice.
    #[serde(default)]
    pub options: Value,
    /// The target's document as the form saw it.
    #[serde(default)]
    pub base: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Plan {
    pub id: String,
    pub action: String,
    pub title: String,
    pub subject: Subject,
    /// Empty when nothing would be sent.
    pub changes: Vec<Change>,
    pub consequences: Vec<String>,
    /// Those of the consequences that say that another tool manages the target.
    pub managed: Vec<String>,
    /// Whether applying it only asks for approval.
    pub needs_approval: bool,
    /// Another action on the same target that may serve better, or null.
    pub instead: Option<Offer>,
    /// The name to type, or null.
    pub confirm: Option<String>,
    /// The paths in `input` whose values were not kept, and must be given again in `secrets`.
    pub secrets: Vec<String>,
    /// Whether it gives a file, from `/plans/{id}/download`, and is not applied.
    pub download: bool,
    pub expires_at: Time,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Apply {
    pub confirm: Option<String>,
    /// A value for each of the plan's `secrets`, by path.
    pub secrets: Option<BTreeMap<String, Value>>,
    /// Why the change is made. It stays with the task, and is never sent to the provider.
    pub reason: Option<String>,
    /// The ticket that asks for it.
    pub ticket: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Cancel {
    /// Refuse, and go on following it, if the change has been sent meanwhile.
    pub only_unsent: bool,
}
