//! Pausing, resuming and cancelling ACK's own tasks. ACK documents that for upgrades and kubelet rollouts only.

use serde_json::Value;

use super::kubelet::ROLLOUT;
use crate::action::{Action, Availability, Style};
use crate::facts::Facts;
use crate::plan::{Draft, Goal, HOUR, Step};
use crate::resource::Kind;
use crate::task::Change;

const STEERABLE: [&str; 3] = ["cluster_upgrade", "nodepool_upgrade", ROLLOUT];

pub(super) const PAUSE: Action = Action::new("task.pause", Kind::Task, "Pause", Style::Command)
    .availability(|facts| availability(facts, &["running"]))
    .plan(|_, facts| {
        let mut said = vec!["Nodes that ACK has begun are finished. The others wait until it is resumed."];
        if is_rollout(facts) {
            said.push("After 7 days paused, ACK cancels the rollout.");
        }
        draft("Pause", "PauseTask", facts, &["paused"], &said)
    });

pub(super) const RESUME: Action = Action::new("task.resume", Kind::Task, "Resume", Style::Command)
    .availability(|facts| availability(facts, &["paused"]))
    .plan(|_, facts| {
        let said = if is_rollout(facts) {
            "ACK goes on restarting kubelet on the nodes that are left."
        } else {
            "ACK goes on upgrading what is left."
        };
        // The rest may be over before the next read.
        draft("Resume", "ResumeTask", facts, &["running", "success", "succeeded", "fail", "failed"], &[said])
    });

pub(super) const CANCEL: Action = Action::new("task.cancel", Kind::Task, "Cancel the task", Style::Command)
    .availability(|facts| availability(facts, &["running", "paused"]))
    .plan(|_, facts| {
        let mut said = vec![
            "ACK stops the task for good. Nothing is rolled back, so nodes that it has finished and nodes \
             that it has not begun will differ.",
        ];
        if is_rollout(facts) {
            said.push("The node pool may keep the new settings, and give them to new nodes.");
        }
        draft("Cancel", "CancelTask", facts, &["canceled", "cancelled"], &said)
    });

fn is_rollout(facts: &Facts) -> bool {
    facts.current("/task_type") == ROLLOUT
}

fn status(facts: &Facts) -> &str {
    facts.target().map_or("", |task| task.status())
}

fn availability(facts: &Facts, from: &[&str]) -> Availability {
    let steerable = STEERABLE.iter().any(|kind| facts.current("/task_type") == kind);
    Availability::worst([
        Availability::never_if(!steerable, "ACK pauses and cancels only upgrades and kubelet rollouts."),
        Availability::never_if(
            !from.iter().any(|word| word.eq_ignore_ascii_case(status(facts))),
            &format!("It must be {}, and ACK reports {}.", from.join(" or "), status(facts)),
        ),
    ])
}

/// The first of `reached` is the status that is asked for.
fn draft(verb: &str, operation: &str, facts: &Facts, reached: &[&str], said: &[&str]) -> Draft {
    let words = |all: &[&str]| all.iter().map(|one| (*one).to_owned()).collect();
    let step =
        Step::new(&format!("{verb} the task"), operation, facts, Value::Null, Goal::Status(words(reached)));
    let changes = vec![Change::new("/state", "State", status(facts), reached.first().copied())];
    Draft::new(format!("{verb} “{}”", facts.target_name()), changes, words(said), step.deadline(HOUR))
}
