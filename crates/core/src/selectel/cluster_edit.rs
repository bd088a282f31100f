//! The plan for editing a cluster.
//!
//! Selectel replaces `kubernetes_options` whole, so the adapter merges the patch into a fresh read. Only
//! what Selectel does not return can be lost.

use serde_json::Value;

use super::options::{CUSTOM_CA, DEFAULTS, OIDC_CA, OIDC_ON, OPTIONS, oidc_expiry};
use super::{cluster_forms, is_basic, list, operation, task_type};
use crate::document::{at, is_empty};
use crate::facts::Facts;
use crate::form::{Control, Field, Submission};
use crate::plan::{Draft, Edit, Goal, Step, Wanted};
use crate::task::Change;
use crate::text::said;

pub fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let fields = cluster_forms::edit(facts);
    let mut edit = Edit::new(&fields, &as_it_will_read(&fields, submission, facts), facts);
    let wanted = edit.changes.iter().filter_map(|change| wanted(change, &edit)).collect();
    let mut step =
        Step::new("Update the cluster", operation::EDIT_CLUSTER, facts, edit.patch(), Goal::Settled(wanted));
    if edit.change(OPTIONS).is_some() {
        step = step.causing(&[task_type::CONFIGURE_CLUSTER, task_type::CONFIGURE_MASTERS]);
    }
    edit.consequences.extend(consequences(&edit, facts));
    edit.draft(format!("Edit {}", facts.target_name()), vec![step])
}

/// The edit in the spelling that Selectel will give back, so that what only looks like a change is none.
fn as_it_will_read(fields: &[Field], submission: &Submission, facts: &Facts) -> Submission {
    let mut spelt = Submission::default();
    for field in fields {
        let Some(given) = submission.get(field) else { continue };
        let current = facts.current(&field.path);
        let default = DEFAULTS.iter().find(|(path, _)| *path == field.path && !is_empty(current));
        let value = match (&field.control, default) {
            (Control::Boolean, _) if (given == true) == (current == true) => continue,
            (Control::Boolean, _) => (given == true).into(),
            (Control::Many { .. }, _) if have_same_items(list(given), list(current)) => continue,
            (Control::Many { .. }, _) => list(given).into(),
            (_, Some((_, default))) if is_empty(given) => (*default).into(),
            _ => given.clone(),
        };
        spelt.set(field, value);
    }
    spelt
}

fn have_same_items(one: &[Value], other: &[Value]) -> bool {
    one.iter().all(|item| other.contains(item)) && other.iter().all(|item| one.contains(item))
}

fn wanted(Change { path, from, to, .. }: &Change, edit: &Edit) -> Option<Wanted> {
    // Selectel may keep or blank the settings of what is being switched off.
    let switch = path.rsplit_once('/').map(|(section, _)| format!("{section}/enabled"));
    if switch.is_some_and(|switch| switch != *path && edit.change(&switch).is_some_and(|one| one.to == false))
    {
        return None;
    }
    let is_new_certificate = [CUSTOM_CA, OIDC_CA].contains(&path.as_str()) && !is_empty(to);
    let reconfigured = Wanted::Seen("PENDING_UPGRADE_CLUSTER_CONFIGURATION".to_owned());
    Some(match to {
        Value::Array(items) => Wanted::Set { path: path.clone(), items: items.clone() },
        // Certificates may come back laid out differently, or not at all.
        _ if is_new_certificate && !is_empty(from) => Wanted::Moved { path: path.clone() },
        _ if is_new_certificate => Wanted::Any(vec![Wanted::Moved { path: path.clone() }, reconfigured]),
        _ if from == to => reconfigured,
        _ => Wanted::value(path, to.clone()),
    })
}

fn consequences(edit: &Edit, facts: &Facts) -> Vec<String> {
    let (before, after) = (facts.current(""), edit.applied(facts));
    let reconfigures = edit.change(OPTIONS).is_some();
    let unread = |path: &str| reconfigures && is_empty(at(before, path)) && is_empty(at(&after, path));
    let becomes = |path: &str, value: bool| edit.change(path).is_some_and(|change| change.to == value);
    said(&[
        (reconfigures, "Selectel reconfigures the control plane. The other Kubernetes options are kept."),
        (reconfigures && is_basic(before), "With one master, the Kubernetes API may be away for a while."),
        (
            unread(CUSTOM_CA),
            "If the cluster has custom CA certificates, they cannot be read back and may be lost. To keep \
             them, enter them again in this change.",
        ),
        (
            unread(OIDC_CA) && at(&after, OIDC_ON) == true && !is_empty(oidc_expiry(before)),
            "The OIDC CA certificates cannot be read back and may be lost, which would stop OIDC sign-ins. \
             To keep them, enter them again in this change.",
        ),
        (becomes(OIDC_ON, false), "Whoever signs in to the cluster through OIDC loses access."),
        (
            becomes("/enable_autorepair", true),
            "Selectel will reinstall a node that stops answering, which erases its boot disk.",
        ),
        (
            becomes("/enable_patch_version_auto_upgrade", true),
            "Selectel will install patch versions by itself.",
        ),
    ])
}
