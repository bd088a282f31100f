//! Planning: from what was asked for and what is there, to what will be sent and how we will know.

mod changes;
mod conflict;
mod evidence;

mod progress;
mod step;

pub use changes::{Edit, creation};
pub use conflict::{compare, overtaken};
pub use evidence::{Evidence, Goal, Wanted, Watched};
pub use progress::{Progress, Sighting, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use step::{HOUR, Step};

use crate::action::{Action, Availability, Style};
use crate::document::{at, is_empty, is_within, take};
use crate::facts::Facts;
use crate::form::{FieldError, Submission, check, take_secrets};
use crate::secret::holds_mark;
use crate::task::{Change, Conflict};

/// A change, worked out but not sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub title: String,
    pub changes: Vec<Change>,
    pub consequences: Vec<String>,
    /// Shown after the consequences. Unlike those, they may differ by the time the change is sent.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// The paths that its own earlier steps move through a third value, which between steps is no conflict.
    #[serde(default)]
    pub unguarded: Vec<String>,
    /// Another action on the same target that may serve better. The review offers it.
    pub instead: Option<String>,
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

    /// A change of one step.
    pub fn new(title: String, changes: Vec<Change>, consequences: Vec<String>, step: Step) -> Self {
        Self { title, changes, consequences, steps: vec![step], ..Self::default() }
    }

    /// Deletes the `noun` called `name`, which a person must type.
    pub fn deletion(noun: &str, name: String, consequences: Vec<String>, step: Step) -> Self {
        let title = format!("Delete {} {name}", noun.to_lowercase());
        let changes = vec![Change::new("", noun, name.clone(), Value::Null)];
        Self { confirm: Some(name), ..Self::new(title, changes, consequences, step) }
    }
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

/// Leaves in an edit only what the person changed from `base`, or else from the target as it is, so that
/// a form which sends back every field does not undo what others have changed since.
pub fn keep_edited(action: &Action, submission: &mut Submission, base: Option<&Value>, facts: &Facts) {
    fn prune(patch: &mut Value, base: &Value, droppable: fn(&Value) -> bool) {
        if let Some(map) = patch.as_object_mut() {
            map.retain(|key, value| {
                let Some(was) = base.get(key) else { return true };
                let unedited = value == was && droppable(value);
                prune(value, was, droppable);
                !unedited
            });
        }
    }
    if action.style == Style::Edit {
        prune(&mut submission.input, base.unwrap_or(facts.current("")), |_| true);
        // A mark that is sent back keeps the secret.
        prune(&mut submission.input, facts.current(""), |value| value.is_string() && holds_mark(value));
    }
}

/// Providers' own clients send empty text for "none". Here that is null, or in a create nothing at all.
pub fn drop_blanks(action: &Action, submission: &mut Submission, facts: &Facts) {
    (action.tidy)(&mut submission.input);
    for field in (action.fields)(facts).iter().filter(|field| !field.is_option) {
        if at(&submission.input, &field.path) == "" {
            take(&mut submission.input, &field.path);
            if action.style == Style::Edit && !is_empty(facts.current(&field.path)) {
                submission.set(field, Value::Null);
            }
        }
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
    // The input has passed with its real secrets. From here on only marks stand in for them.
    let mut marked = submission.clone();
    let fields = (action.fields)(facts);
    take_secrets(&fields, &mut marked.input);
    let mut planned = plan_checked(action, &marked, facts).map_err(Refusal::Unavailable)?;
    for FieldError { path, message } in (action.cautions)(&marked, facts) {
        let about = fields.iter().find(|field| is_within(&path, &field.error_path()));
        planned.draft.warnings.push(format!("{}: {message}", about.map_or(&path, |field| &field.label)));
    }
    match base.map(|base| conflict::since(base, &planned.draft.changes)) {
        Some(conflicts) if action.style != Style::Create && !conflicts.is_empty() => {
            Err(Refusal::Conflict(conflicts))
        }
        _ => Ok(planned),
    }
}

/// Plans input that has passed its checks, or says which lasting state forbids it.
fn plan_checked(action: &Action, submission: &Submission, facts: &Facts) -> Result<Planned, String> {
    let waits_for = match (action.availability)(facts) {
        Availability::Now => None,
        Availability::Later(state) => Some(state),
        Availability::Never(reason) => return Err(reason),
    };
    let draft = (action.plan)(submission, facts);
    debug_assert!(action.style.gives_file() || draft.changes.is_empty() == draft.steps.is_empty());
    Ok(Planned { draft, waits_for })
}
