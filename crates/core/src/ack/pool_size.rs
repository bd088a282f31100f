//! Scaling and deleting a pool. Neither drains a node.

use serde_json::json;

use super::controls::COUNT;
use super::nodes::{self, REMOVE_NODES};
use super::pool_create::BILLING;
use super::pool_settings::DESIRED;
use super::{broken, said, states};
use crate::action::{Action, Style};
use crate::facts::Facts;
use crate::form::{Control, Field, Submission};
use crate::plan::{Draft, Goal, Step, Wanted};
use crate::resource::{Kind, Reading};
use crate::task::Change;
use crate::text::count;

/// The tasks that a new size may start.
pub const TASKS: &[&str] = &["nodepool_scaleout", "nodepool_scalein", "nodepool_update"];

pub const SCALE: Action = Action::new("fleet.scale", Kind::Fleet, "Scale", Style::Command)
    .fields(|facts| {
        let size = Field::new("/size", "Nodes", COUNT).help("Scaling down does not drain the nodes that go.");
        vec![size.initial(present(facts)).required()]
    })
    .availability(states::scale_pool)
    .plan(scale);

pub const DELETE: Action = Action::new("fleet.delete", Kind::Fleet, "Delete node pool", Style::Delete)
    .fields(|_| vec![Field::new("/force", "Delete its nodes", Control::Boolean).option().api_only()])
    .rules(|submission, facts| {
        let spared = submission.options["force"] == false && present(facts) > 0;
        broken(&[(spared, "/options/force", "The pool has nodes. Remove them first, or leave this out.")])
    })
    .availability(states::delete_pool)
    .plan(delete);

/// How many nodes the pool has.
pub fn present(facts: &Facts) -> i64 {
    facts.fleet().map_or(0, |pool| pool.summary.size.unwrap_or(pool.children.len() as i64))
}

/// What it means for the pool to go from its present size `to` another.
pub fn consequences(to: i64, facts: &Facts) -> Vec<String> {
    let from = present(facts);
    let difference = count(to.saturating_sub(from).saturating_abs(), "node");
    let subscribed = facts.current(BILLING) == "PrePaid" || nodes::of_pool(facts).any(nodes::is_subscribed);
    let stopped = facts.current("/scaling_group/scaling_policy") == "recycle";
    let shrinks = to < from;
    said(&[
        (to > from, &format!("Starts {difference}, billed from then on.")),
        (to > from && facts.current(BILLING) == "PrePaid", "New nodes are subscriptions, paid in advance."),
        (
            shrinks,
            &format!(
                "Shrinks the pool by {difference} without draining: pods there are stopped, whatever their \
                 disruption budgets. ACK chooses which nodes go. To choose and drain them, remove nodes instead."
            ),
        ),
        (shrinks && to == 0, "That leaves the pool with no nodes."),
        (shrinks && !stopped, "Pay-as-you-go instances are released, with their disks."),
        (shrinks && stopped, "The instances are stopped, not released, and their disks are still billed."),
        (shrinks && subscribed, "Subscription (PrePaid) instances are not released, and are still billed."),
    ])
}

/// ACK stores the desired size at once, so it is the nodes that tell, unless their number is right already.
pub fn wanted(size: i64, facts: &Facts) -> Vec<Wanted> {
    let stored = (size == present(facts)).then(|| Wanted::value(DESIRED, size));
    [Wanted::Size(size)].into_iter().chain(stored).collect()
}

fn scale(submission: &Submission, facts: &Facts) -> Draft {
    let (from, desired) = (present(facts), facts.current(DESIRED).as_i64());
    let to = submission.input["size"].as_i64().unwrap_or(from);
    let title = format!("Scale {} from {from} to {to}", facts.target_name());
    if to == from && desired.is_none_or(|desired| desired == to) {
        return Draft::nothing(title);
    }
    let mut consequences = consequences(to, facts);
    if let Some(desired) = desired.filter(|desired| *desired != from) {
        consequences
            .push(format!("The pool has {}, though its desired size is {desired}.", count(from, "node")));
    }
    // ScaleClusterNodePool takes a number to add, which would be wrong if the size had moved.
    let body = json!({"scaling_group": {"desired_size": to}});
    let step = Step::new(
        "Resize the node pool",
        "ModifyClusterNodePool",
        facts,
        body,
        Goal::Settled(wanted(to, facts)),
    );
    let changes = vec![Change::new(DESIRED, "Desired size", desired, to)];
    Draft {
        instead: (to < from).then(|| REMOVE_NODES.to_owned()),
        ..Draft::new(title, changes, consequences, step.causing(TASKS))
    }
}

fn delete(_: &Submission, facts: &Facts) -> Draft {
    let all: Vec<&Reading> = nodes::of_pool(facts).collect();
    // Without `force`, ACK refuses to delete a pool that has gained a node since it was read.
    let force = present(facts) > 0 || !all.is_empty();
    let lost = count(present(facts).max(all.len() as i64), "node");
    let mut consequences = said(&[
        (!force, "The pool has no nodes."),
        (
            force,
            &format!(
                "Removes its {lost} without draining: pods there are stopped, whatever their disruption budgets. \
                 To drain them, remove the nodes first."
            ),
        ),
    ]);
    consequences.extend(nodes::release_consequences(&all));
    if facts.fleets().count() == 1 {
        consequences.push("It is the cluster's only node pool.".to_owned());
    }
    let step = Step::new(
        "Delete the node pool",
        "DeleteClusterNodepool",
        facts,
        json!({"force": force}),
        Goal::Gone,
    )
    .causing(&["nodepool_delete"]);
    Draft {
        instead: force.then(|| REMOVE_NODES.to_owned()),
        ..Draft::deletion("Node pool", facts.target_name(), consequences, step)
    }
}
