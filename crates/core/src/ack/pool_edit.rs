//! Editing a pool. A write has only the groups that change, so editing a label never touches the size.

use serde_json::{Value, json};

use super::controls::{COUNT, TEXT, refused, scripted};
use super::labels::{self, LABELS, TAINTS};
use super::pool_settings::{self, AUTOSCALE, BOUNDS, DESIRED, MANAGED};
use super::{broken, editing, nodes, pool_size, said, states};
use crate::IN_BROWSER;
use crate::action::{Action, Style};
use crate::document::{at, is_below, patched};
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError, Submission, with_current};
use crate::kubernetes::eviction_warning;
use crate::plan::{Draft, Edit, Goal, Step, Wanted};
use crate::resource::Kind;
use crate::task::Change;

const SCALING: &str = "/auto_scaling";

pub const EDIT: Action = Action::new("fleet.edit", Kind::Fleet, "Edit", Style::Edit)
    .fields(fields)
    .rules(rules)
    .availability(states::pool_availability)
    .plan(plan);

fn fields(facts: &Facts) -> Vec<Field> {
    let mut fields = vec![pool_settings::name()];
    fields.extend(labels::fields());
    fields.push(
        Field::new("/update_nodes", "Also on existing nodes", Control::Boolean)
            .help("Without this, only nodes that are added later get changed labels and taints.")
            .initial(false)
            .option(),
    );
    let size = Field::new(DESIRED, "Nodes", COUNT)
        .help("The size that ACK holds the pool at once autoscaling is off.")
        .when(AUTOSCALE, [json!(false), Value::Null]);
    let mut of_machines = pool_settings::autoscaling().to_vec();
    // Otherwise there is Scale.
    of_machines.push(Field { api_only: facts.current(AUTOSCALE) != true, ..size });
    of_machines.extend(pool_settings::management());
    of_machines.extend(pool_settings::later_management());
    of_machines.extend(scripted("/management", &[(TEXT, "auto_repair_policy/auto_repair_policy_id")]));
    let edge = facts.fleet().is_some_and(states::is_edge);
    fields.extend(of_machines.into_iter().map(|field| match edge {
        true => field.fixed("An edge pool's machines are attached to it, not made by ACK.").api_only(),
        false => field,
    }));
    fields.extend(refused(
        "/node_config /kubelet_config",
        "Use fleet.configure_kubelet, with `node_config.kubelet_configuration`.",
    ));
    with_current(fields, facts)
}

fn rules(Submission { input, .. }: &Submission, facts: &Facts) -> Vec<FieldError> {
    let before = facts.current("");
    let after = patched(before, input);
    let stays_off = at(before, AUTOSCALE) != true && at(&after, AUTOSCALE) != true;
    let goes_on = at(before, AUTOSCALE) != true && !stays_off;
    // A pool that has never autoscaled reads 0 here, which nobody chose.
    let empties = goes_on && at(&after, BOUNDS[1]) == 0 && pool_size::present(facts) > 0;
    let moves = |path: &str| at(&after, path) != at(before, path);
    let mut errors = broken(&[
        (stays_off && BOUNDS.into_iter().any(moves), AUTOSCALE, "Bounds need autoscaling to be on."),
        (empties, BOUNDS[1], "A maximum of 0 would remove every node. Give a higher one."),
        (moves(DESIRED) && at(&after, DESIRED).is_null(), DESIRED, "This cannot be cleared."),
    ]);
    errors.extend(pool_settings::errors(input, before, &after));
    if !IN_BROWSER
        && at(before, AUTOSCALE) == true
        && at(&after, AUTOSCALE) != true
        && at(input, DESIRED).is_null()
    {
        errors.extend(unasked_resize(facts));
    }
    errors
}

/// With autoscaling off, ACK goes by the desired size that it has stored, however old that is.
fn unasked_resize(facts: &Facts) -> Option<FieldError> {
    let size = pool_size::present(facts);
    let stored = facts.current(DESIRED).as_i64().filter(|stored| *stored != size)?;
    let message = format!(
        "Give a size. Without one, ACK would take the pool from {size} to its stored desired size, {stored}."
    );
    Some(FieldError::new(DESIRED, message))
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let mut edit = editing::edit(&fields(facts), submission, facts);
    let after = edit.applied(facts);
    let resized = edit.change(DESIRED).and_then(|change| change.to.as_i64());
    let update_nodes = submission.options["update_nodes"] == true;

    // ACK refuses a size while autoscaling is on, even in the write that switches it off.
    let is_first = |change: &&Change| resized.is_some() && is_below(&change.path, SCALING);
    let (first, rest): (Vec<&Change>, Vec<&Change>) = edit.changes.iter().partition(is_first);
    let label = if first.is_empty() { "Update the node pool" } else { "Set the size and the rest" };
    let writes = [("Switch autoscaling off", first), (label, rest)];
    let steps = writes.iter().filter(|(_, changes)| !changes.is_empty()).map(|(label, changes)| {
        let goal =
            Goal::Settled(changes.iter().flat_map(|change| wanted(change, &edit, &after, facts)).collect());
        let step = Step::new(label, "ModifyClusterNodePool", facts, editing::patch(changes), goal);
        let has = |path: &str| changes.iter().any(|change| change.path == path);
        let step = step.causing(if has(DESIRED) { pool_size::TASKS } else { &["nodepool_update"] });
        if has(LABELS) || has(TAINTS) { step.options(json!({"update_nodes": update_nodes})) } else { step }
    });
    let steps = steps.collect();

    let (sizing, shrinks) = sizing(&edit, &after, facts);
    let marks_nodes = edit.change("/kubernetes_config").is_some();
    // A taint that was stored earlier may never have reached the nodes, and may go along now.
    let eviction = eviction_warning(&Value::Null, at(&after, TAINTS)).filter(|_| marks_nodes && update_nodes);
    edit.consequences = said(&[
        (
            marks_nodes && update_nodes,
            "The labels and taints change on the nodes that exist, and on later ones.",
        ),
        (
            marks_nodes && !update_nodes,
            "Only later nodes get the changed labels and taints. Those that exist keep theirs.",
        ),
        (edit.change("/management").is_some(), &pool_settings::management_consequence(&after)),
    ]);
    edit.consequences.extend(eviction.into_iter().chain(sizing));
    Draft {
        instead: shrinks.then(|| nodes::REMOVE_NODES.to_owned()),
        // ACK may set this itself when autoscaling goes off.
        unguarded: [DESIRED, BOUNDS[0], BOUNDS[1]].map(str::to_owned).into(),
        ..edit.draft(format!("Edit {}", facts.target_name()), steps)
    }
}

fn wanted(change: &Change, edit: &Edit, after: &Value, facts: &Facts) -> Vec<Wanted> {
    let is_switched_off =
        |(group, switch)| edit.change(switch).is_some() && editing::is_dormant(change, group, after);
    match (change.path.as_str(), &change.to) {
        _ if [(SCALING, AUTOSCALE), ("/management", MANAGED)].into_iter().any(is_switched_off) => vec![],
        (LABELS | TAINTS, _) => labels::wanted(change),
        (DESIRED, size) => pool_size::wanted(size.as_i64().unwrap_or_default(), facts),
        (path, to @ Value::String(_)) if is_below(path, "/management") => vec![editing::respelt(path, to)],
        (path, to) => vec![editing::shown(path, to)],
    }
}

/// What the edit does to the number of nodes, and whether it removes some. The present size is quoted only
/// where it matters, since the autoscaler moves it.
fn sizing(edit: &Edit, after: &Value, facts: &Facts) -> (Vec<String>, bool) {
    let (size, [min, max]) = (pool_size::present(facts), pool_settings::bounds(after));
    let (resized, autoscales) = (edit.change(DESIRED).is_some(), at(after, AUTOSCALE) == true);
    if !resized && edit.change(SCALING).is_none() {
        return (vec![], false);
    }
    let stored = facts.current(DESIRED).as_i64();
    let to = if autoscales { size.max(min).min(max) } else { at(after, DESIRED).as_i64().unwrap_or(size) };
    let (goes_off, held) = (!autoscales && edit.change(AUTOSCALE).is_some(), stored.unwrap_or(size));
    let mut consequences = said(&[
        (autoscales, "The autoscaler may add and remove nodes within the bounds at any time."),
        (goes_off && resized, "Autoscaling goes off first, and the size is set once that is done."),
        (
            goes_off && resized && held < size,
            &format!(
                "In between, ACK may shrink the pool to its stored desired size, {held}, without draining."
            ),
        ),
        (
            goes_off && !resized && stored.is_some(),
            &format!("With autoscaling off, ACK holds the pool at its stored desired size, {held}."),
        ),
        (
            goes_off && !resized && stored.is_none(),
            "ACK reports no desired size, so with autoscaling off the pool should keep its nodes. To be sure of \
             its size, give one.",
        ),
    ]);
    consequences.extend(pool_size::consequences(to, facts));
    (consequences, to < size)
}
