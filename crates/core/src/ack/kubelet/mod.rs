//! A node pool's kubelet settings. They are read at [`ROOT`], and written by a call of their own that restarts
//! kubelet on the pool's nodes.

mod cautions;
mod fields;
mod rules;
#[cfg(test)]
mod tests;

use serde_json::{Value, json};

use super::{editing, list, nodes, states};
use crate::IN_BROWSER;
use crate::action::{Action, Availability, Style};
use crate::document::{at, is_empty, patched, put};
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError, Submission, check};
use crate::plan::{Draft, Goal, Step, Wanted};
use crate::resource::Kind;
use crate::task::{Change, TaskState};
use crate::text::{count, pointer};
use crate::version::{Minor, Version};

const ROOT: &str = "/node_config/kubelet_configuration";
/// The type of ACK's task.
pub const ROLLOUT: &str = "nodepool_node_kubelet_config_rollout";

const WHOLE: &str =
    "These nodes, and new ones, get all of the pool's settings, and not only those that change here.";

pub const CONFIGURE: Action =
    Action::new("fleet.configure_kubelet", Kind::Fleet, "Kubelet settings", Style::Edit)
        .fields(fields::all)
        .notes(|_| {
            vec!["A change restarts kubelet on the pool's nodes, and applies to new nodes too.".to_owned()]
        })
        .rules(errors)
        .cautions(|submission, facts| cautions::warnings(&Settings::new(submission, facts)))
        .availability(availability)
        .plan(plan);

/// The settings before and after an edit. Paths start below [`ROOT`].
struct Settings<'a> {
    before: &'a Value,
    after: Value,
}

impl<'a> Settings<'a> {
    fn new(submission: &Submission, facts: &'a Facts) -> Self {
        let before = facts.current(ROOT);
        let whole = patched(facts.current(""), &submission.input);
        Self { before, after: at(&whole, ROOT).clone() }
    }

    fn at(&self, path: &str) -> &Value {
        at(&self.after, path)
    }

    /// What is there already, and is left alone, is never objected to.
    fn changes(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| at(self.before, path) != self.at(path))
    }

    /// The new value, if there is one.
    fn new_value(&self, path: &str) -> Option<&Value> {
        Some(self.at(path)).filter(|value| !is_empty(value) && self.changes(&[path]))
    }
}

fn about(path: &str, message: impl Into<String>) -> FieldError {
    FieldError::new(format!("{ROOT}{path}"), message)
}

fn errors(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let settings = Settings::new(submission, facts);
    let idle = !IN_BROWSER && !settings.changes(&[""]) && submission.options["again"] != true;
    match idle.then(|| unfinished(facts)).flatten() {
        // To find that "it is already so" would be a false success.
        Some(ending) => vec![FieldError::new(
            "/options/again",
            format!(
                "Nothing differs, but the pool's last rollout {ending}, so some nodes may lack these settings. Choose this to give them to all."
            ),
        )],
        None => rules::errors(&settings),
    }
}

/// What is wrong with the `settings` that a new pool has at `path`. It takes the field table, so only the server tells.
pub fn creation_errors(settings: &Value, path: &str) -> Vec<FieldError> {
    if IN_BROWSER || settings.is_null() {
        return vec![];
    }
    let mut submission = Submission::default();
    put(&mut submission.input, ROOT, settings.clone());
    let errors = check(&CONFIGURE, &submission, &Facts::default()).into_iter();
    errors.map(|error| FieldError { path: error.path.replacen(ROOT, path, 1), ..error }).collect()
}

/// How the pool's last rollout ended, if it left nodes behind. Only a fresh read has the tasks.
fn unfinished(facts: &Facts) -> Option<&'static str> {
    let feed = facts.cluster.as_ref()?.tasks.iter().flatten();
    let last = feed
        .filter(|task| task.provider_kind == ROLLOUT && task.fleet_id == facts.fleet_id)
        .max_by_key(|task| task.started_at)?;
    match last.state {
        TaskState::Failed => Some("failed"),
        TaskState::Cancelled => Some("was cancelled"),
        TaskState::Succeeded if !is_empty(&last.document["parameters"]["node_names"]) => {
            Some("was for chosen nodes only")
        }
        _ => last.shortfall().map(|_| "failed on some nodes"),
    }
}

/// Whether the pool's kubelet is known to be older than 1.`minor`.
fn is_before(facts: &Facts, minor: u32) -> bool {
    let version = [facts.fleet(), facts.cluster.as_ref()]
        .into_iter()
        .flatten()
        .find_map(|it| it.summary.version.as_deref());
    version.and_then(Version::parse).is_some_and(|it| it.line() < Minor(1, minor))
}

fn availability(facts: &Facts) -> Availability {
    let too_old =
        Availability::never_if(is_before(facts, 20), "ACK needs Kubernetes 1.20 or later for this.");
    Availability::worst([too_old, states::pool_availability(facts)])
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let (fields, options) = (fields::all(facts), &submission.options);
    let mut edit = editing::edit(&fields, &with_empty_lists(&fields, submission), facts);
    let patch = at(&edit.patch(), ROOT).clone();
    let mut wanted = Vec::from_iter(edit.changes.iter().map(|it| editing::shown(&it.path, &it.to)));
    if edit.changes.is_empty() && options["again"] == true {
        edit.changes.push(Change::new("", "Kubelet settings", "as they are", "rolled out again"));
    }
    let at_once = options["rolling_policy"]["max_parallelism"].as_i64().unwrap_or(fields::AT_ONCE);
    let may_fail = options["rolling_policy"]["max_failed_nodes"].as_i64().unwrap_or(0);
    let mut how = json!({"rolling_policy": {"max_parallelism": at_once, "max_failed_nodes": may_fail}});
    let chosen = list(&options["node_names"]);
    if !chosen.is_empty() {
        how["node_names"] = chosen.into();
    }

    // The pool shows the new values long before its nodes have them, so the task must be seen to succeed.
    wanted.push(Wanted::Seen(ROLLOUT.to_owned()));
    let body = if patch.is_null() { json!({}) } else { patch };
    let mut step =
        Step::new("Roll out the settings", "ModifyNodePoolNodeConfig", facts, body, Goal::Settled(wanted))
            .options(how)
            .causing(&[ROLLOUT]);
    let unsets = edit.changes.iter().any(|change| change.to.is_null());
    let unsetting =
        "ACK does not say whether a setting that is left out is removed. It may keep the old value.";
    if unsets {
        step = step.caveat(unsetting);
    }

    let mut draft = edit.draft(format!("Change the kubelet settings of {}", facts.target_name()), vec![step]);
    if draft.steps.is_empty() {
        return draft;
    }
    let (restart, for_now) = restarts(facts, chosen, at_once);
    let stops = match may_fail {
        0 => "The rollout stops at the first node that fails. Nothing is rolled back.".to_owned(),
        some => format!(
            "The rollout goes on until more than {} failed. Nothing is rolled back.",
            count(some, "node")
        ),
    };
    draft.consequences.splice(0..0, [restart, stops, WHOLE.to_owned()]);
    let stored = facts.current(ROOT).as_object().into_iter().flatten();
    let untouched = stored.filter(|(key, value)| {
        !is_empty(value) && !draft.changes.iter().any(|it| it.path == pointer(ROOT, key))
    });
    let carried: Vec<String> = untouched.map(|(key, value)| format!("{key} = {value}")).collect();
    if let Some(ending) = unfinished(facts).filter(|_| !carried.is_empty()) {
        draft.consequences.push(format!(
            "The pool's last rollout {ending}, and ACK has kept its settings. So these reach the nodes too, unless you change them here: {}.",
            carried.join(", ")
        ));
        draft.confirm = Some(facts.target_name());
    }
    draft.warnings.extend(for_now.into_iter().chain(unsets.then(|| unsetting.to_owned())));
    draft
}

/// What is restarted, and apart from that, a number that the autoscaler may move before the change is sent.
fn restarts(facts: &Facts, chosen: &[Value], at_once: i64) -> (String, Option<String>) {
    let size =
        facts.fleet().and_then(|pool| pool.summary.size).unwrap_or(nodes::of_pool(facts).count() as i64);
    let restart = |nodes: i64| {
        format!("Restarts kubelet on {}, {} at a time", count(nodes, "node"), at_once.min(nodes))
    };
    if !chosen.is_empty() {
        let names = chosen.iter().map(super::word).collect::<Vec<_>>().join(", ");
        (
            format!(
                "{}: {names}. The pool's other nodes are left as they are.",
                restart(chosen.len() as i64)
            ),
            None,
        )
    } else if facts.current("/auto_scaling/enable") == true {
        let now = format!("That is {} now. The autoscaler may change the number.", count(size, "node"));
        (format!("Restarts kubelet on every node of the pool, {at_once} at a time."), Some(now))
    } else if size == 0 {
        ("The pool has no nodes, so no kubelet restarts.".to_owned(), None)
    } else {
        (format!("{}.", restart(size)), None)
    }
}

/// A list that is cleared is sent empty, which clears it whether ACK merges or replaces.
fn with_empty_lists(fields: &[Field], submission: &Submission) -> Submission {
    let mut spelt = Submission::default();
    for field in fields {
        match (submission.get(field), &field.control) {
            (Some(Value::Null), Control::Many { .. }) => spelt.set(field, json!([])),
            (Some(value), _) => spelt.set(field, value.clone()),
            (None, _) => {}
        }
    }
    spelt
}
