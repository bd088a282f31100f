//! Planning: from what was asked for and what is there, to what will be sent and how we will know.

mod conflict;
mod evidence;

use std::time::Duration;

pub use conflict::compare;
pub use evidence::{Evidence, Goal, Progress, Sighting, Verdict, Wanted, Watched};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::facts::Facts;
use crate::form::{FieldError, Submission, check};
use crate::provider::{Action, Availability, Style};
use crate::task::{Change, Conflict};

/// A change, worked out but not sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub title: String,
    pub changes: Vec<Change>,
    pub consequences: Vec<String>,
    /// The name that a person must type.
    pub confirm: Option<String>,
    /// Empty when there is nothing to change.
    pub steps: Vec<Step>,
}

impl Draft {
    pub fn nothing(title: String) -> Self {
        let consequences =
            vec!["Nothing differs from what is there now, so nothing will be sent.".to_owned()];
        Self { title, consequences, ..Self::default() }
    }
}

/// One write to a provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub label: String,
    /// Which call to make, in a word that the provider's adapter knows.
    pub operation: String,
    /// The provider's id of the fleet that the call is about.
    pub fleet_id: Option<String>,
    /// What the call says. A secret from the input stands at the same path here, as the mark.
    pub body: Value,
    pub evidence: Evidence,
    /// How long to look for the evidence.
    pub deadline: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    Invalid(Vec<FieldError>),
    Unavailable(String),
    Conflict(Vec<Conflict>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Planned {
    pub draft: Draft,
    /// The passing state that the change would have to wait for.
    pub waits_for: Option<String>,
}

/// Leaves in an edit only what the person changed from `base`, so that a form which sends back every
/// field does not undo what others have changed since.
pub fn keep_edited(action: &Action, submission: &mut Submission, base: &Value) {
    fn prune(patch: &mut Value, base: &Value) {
        if let Some(map) = patch.as_object_mut() {
            map.retain(|key, value| {
                let Some(was) = base.get(key) else { return true };
                let edited = value != was;
                prune(value, was);
                edited
            });
        }
    }
    if action.style == Style::Edit {
        prune(&mut submission.input, base);
    }
}

/// Checks what was asked for and plans it. `base` is the document as the person saw it.
pub fn plan(
    action: &Action,
    submission: &Submission,
    base: Option<&Value>,
    facts: &Facts,
) -> Result<Planned, Refusal> {
    let errors = check(action, submission, facts);
    if !errors.is_empty() {
        return Err(Refusal::Invalid(errors));
    }
    let planned = plan_checked(action, submission, facts).map_err(Refusal::Unavailable)?;
    match base.map(|base| conflict::since(base, &planned.draft.changes)) {
        Some(conflicts) if action.style != Style::Create && !conflicts.is_empty() => {
            Err(Refusal::Conflict(conflicts))
        }
        _ => Ok(planned),
    }
}

/// Plans input that has passed its checks, or says which lasting state forbids it.
pub fn plan_checked(action: &Action, submission: &Submission, facts: &Facts) -> Result<Planned, String> {
    let waits_for = match (action.availability)(facts) {
        Availability::Now => None,
        Availability::Later(state) => Some(state),
        Availability::Never(reason) => return Err(reason),
    };
    Ok(Planned { draft: (action.plan)(submission, facts), waits_for })
}
