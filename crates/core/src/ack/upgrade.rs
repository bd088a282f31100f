//! Upgrading a cluster's control plane, and its pools to the control plane's version.

use serde_json::{Value, json};

use super::controls::{COUNT, TEXT, hinted};
use super::{UPGRADES, VERSIONS, broken, list, nodes, said, states, word};
use crate::action::{Action, Style};
use crate::document::at;
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError, Submission};
use crate::ladder::{Ladder, Rung};
use crate::plan::{Draft, Goal, HOUR, Step, Wanted, Watched};
use crate::resource::{Kind, Reading};
use crate::task::Change;
use crate::text::count;
use crate::version::{Minor, Version};

const VERSION: &str = "/current_version";
const MASTER_ONLY: &str = "/master_only";
const PAUSES: &str = "/rolling_policy/pause_policy";
const INTERVAL: &str = "/rolling_policy/batch_interval";
const NO_WAY_BACK: &str = "There is no way back to the earlier version.";

pub const CLUSTER: Action = Action::new("cluster.upgrade", Kind::Cluster, "Upgrade", Style::Command)
    .catalogs(&[UPGRADES])
    .fields(cluster_fields)
    .rules(|submission, facts| {
        let none = facts.catalog(UPGRADES).is_empty();
        let mut errors = broken(&[(none, "/next_version", "ACK offers no upgrade from this version.")]);
        errors.extend(rolling_errors(&submission.options));
        errors
    })
    .availability(states::upgrade_cluster)
    .plan(cluster);

pub const POOL: Action = Action::new("fleet.upgrade", Kind::Fleet, "Upgrade", Style::Command)
    .fields(pool_fields)
    .notes(|facts| vec![format!("The pool goes to the control plane's version, {}.", control_plane(facts))])
    .rules(|submission, facts| {
        let other =
            submission.input["kubernetes_version"].as_str().is_some_and(|to| to != control_plane(facts));
        let mut errors = broken(&[(other, "/kubernetes_version", "Must be the control plane's version.")]);
        errors.extend(rolling_errors(&submission.options));
        errors
    })
    .availability(states::upgrade_pool)
    .plan(pool);

pub const LADDER: Ladder = Ladder { catalogs: &[VERSIONS], rung };

fn cluster_fields(facts: &Facts) -> Vec<Field> {
    let choices = facts.catalog(UPGRADES).to_vec();
    let version = Field::new("/next_version", "Version", Control::One { choices, open: false })
        .help(&format!("The cluster runs {}.", control_plane(facts)))
        .initial(smallest_step(facts));
    let later = Field::new(MASTER_ONLY, "Control plane only", Control::Boolean)
        .help("Leaves the node pools to be upgraded later, each from its own page.")
        .initial(false)
        .option();
    let with_pools = |field: Field| match field.when {
        None => field.when(MASTER_ONLY, [false]),
        Some(_) => field,
    };
    let api_only = facts.fleets().next().is_none();
    let of_pools = [later].into_iter().chain(rolling_fields().map(with_pools));
    [version].into_iter().chain(of_pools.map(|field| Field { api_only, ..field })).collect()
}

fn pool_fields(facts: &Facts) -> Vec<Field> {
    let again = Field::new("/again", "Run it again", Control::Boolean)
        .help(
            "The pool reports this version already, but an upgrade that stopped may have left nodes behind.",
        )
        .initial(false);
    let mut fields = vec![
        Field::new("/kubernetes_version", "Version", TEXT).api_only(),
        Field { api_only: !facts.fleet().is_some_and(|pool| is_level(pool, facts)), ..again.option() },
    ];
    fields.extend(rolling_fields());
    fields.push(
        Field::new("/node_names", "Only these nodes", nodes::by_name(facts))
            .help("With none chosen, all are upgraded.")
            .option()
            .advanced(),
    );
    fields
}

fn rolling_fields() -> [Field; 5] {
    let pauses =
        [("NotPause", "never"), ("FirstBatch", "after the first batch"), ("EveryBatch", "after each")];
    [
        Field::new(
            "/rolling_policy/max_parallelism",
            "Nodes at a time",
            Control::Integer { min: 1, max: 10 },
        )
        .initial(1),
        Field::new(PAUSES, "Pause", hinted(&pauses, false))
            .help("A paused upgrade waits until someone resumes its task.")
            .initial("NotPause"),
        Field::new(INTERVAL, "Minutes between batches", Control::Integer { min: 0, max: 120 })
            .help("0, or from 5 to 120.")
            .when(PAUSES, ["NotPause"])
            .advanced(),
        Field::new("/rolling_policy/max_failed_nodes", "Nodes that may fail", COUNT)
            .help("ACK stops once more than this have failed.")
            .initial(0)
            .advanced(),
        Field::new("/use_replace", "Replace system disks", Control::Boolean)
            .help("Installs each node afresh, which erases its system disk.")
            .initial(false)
            .advanced(),
    ]
    .map(Field::option)
}

fn rolling_errors(options: &Value) -> Vec<FieldError> {
    let minutes = at(options, INTERVAL).as_i64().unwrap_or(0);
    let path = "/options/rolling_policy/batch_interval";
    broken(&[
        ((1..5).contains(&minutes), path, "Must be 0, or at least 5."),
        (
            minutes >= 5 && pause_policy(options) != "NotPause",
            path,
            "Only for an upgrade that does not pause.",
        ),
    ])
}

fn cluster(Submission { input, options }: &Submission, facts: &Facts) -> Draft {
    let name = facts.target_name();
    let Some(to) = input["next_version"].as_str().or_else(|| smallest_step(facts)) else {
        return Draft::nothing(format!("Upgrade {name}"));
    };
    // The build counts too, and ACK has been seen to put a "v" first.
    let bare = to.trim_start_matches('v');
    let reached = Wanted::Any(vec![Wanted::value(VERSION, bare), Wanted::value(VERSION, format!("v{bare}"))]);
    let body = json!({"next_version": to, "master_only": true});
    let first =
        Step::new("Upgrade the control plane", "UpgradeCluster", facts, body, Goal::Settled(vec![reached]));

    let mut pools: Vec<&Reading> = facts.fleets().collect();
    pools.sort_by_key(|pool| (&pool.summary.name, &pool.provider_id));
    let has_it = |pool: &Reading| Version::parse(to).is_some_and(|to| pool.version() >= Some(to));
    let (left, taken): (Vec<&Reading>, Vec<&Reading>) = pools
        .into_iter()
        .partition(|pool| at(options, MASTER_ONLY) == true || states::is_edge(pool) || has_it(pool));
    let mut consequences = vec![format!(
        "Upgrades the control plane. {NO_WAY_BACK} Check first that your workloads use no API that {to} removes."
    )];
    if !taken.is_empty() {
        let pools = nodes::names(&taken);
        consequences
            .push(format!("Then upgrades these node pools in turn, and stops if one fails: {pools}."));
        consequences.extend(rolling_consequences(options));
    }
    if !left.is_empty() {
        consequences.push(format!("These node pools keep their version: {}.", nodes::names(&left)));
    }
    if let Some(why) = states::gap(facts, Kind::Fleet) {
        consequences
            .push(format!("Its node pools cannot all be read, so plan this again once they can. {why}"));
    }

    let mut steps = vec![first.causing(&["cluster_upgrade"]).deadline(6 * HOUR)];
    steps.extend(taken.iter().map(|pool| pool_step(pool, to, options, facts)));
    Draft {
        title: format!("Upgrade {name} to {to}"),
        // The starting version is what makes an upgrade that another has overtaken a conflict.
        changes: vec![Change::new(VERSION, "Kubernetes version", facts.current(VERSION).clone(), to)],
        consequences,
        confirm: (options["use_replace"] == true && !taken.is_empty()).then_some(name),
        unguarded: vec![VERSION.to_owned()],
        steps,
        ..Draft::default()
    }
}

fn pool(Submission { options, .. }: &Submission, facts: &Facts) -> Draft {
    let (name, to) = (facts.target_name(), control_plane(facts));
    let title = format!("Upgrade {name} to {to}");
    let Some(pool) = facts.fleet().filter(|pool| !is_level(pool, facts) || options["again"] == true) else {
        return Draft::nothing(title);
    };
    let chosen: Vec<&str> = list(&options["node_names"]).iter().map(word).collect();
    let which = if chosen.is_empty() { "all of the pool's nodes".to_owned() } else { chosen.join(", ") };
    let mut consequences = vec![format!("Upgrades kubelet on {which}. {NO_WAY_BACK}")];
    consequences.extend(rolling_consequences(options));
    let changes = vec![Change::new("", "Kubernetes version", pool.summary.version.clone(), to)];
    Draft {
        confirm: (options["use_replace"] == true).then_some(name),
        ..Draft::new(title, changes, consequences, pool_step(pool, to, options, facts))
    }
}

fn pool_step(pool: &Reading, to: &str, options: &Value, facts: &Facts) -> Step {
    let mut body = json!({
        "kubernetes_version": to,
        "use_replace": options["use_replace"] == true,
        "rolling_policy": rolling_policy(options),
    });
    // A pool may have the version before its nodes do, or tell none, so the work itself must be seen.
    let mut wanted = vec![Wanted::Seen("upgrading".to_owned())];
    match list(&options["node_names"]) {
        [] => wanted.extend(pool.summary.version.as_ref().map(|_| Wanted::Version(to.to_owned()))),
        chosen => body["node_names"] = chosen.into(),
    }
    let label = format!("Upgrade the node pool {}", pool.summary.name);
    let mut step = Step::new(&label, "UpgradeClusterNodepool", facts, body, Goal::Settled(wanted));
    step.fleet_id = Some(pool.provider_id.clone());
    step.evidence.watched = Watched::Fleet { id: pool.provider_id.clone() };
    step.causing(&["nodepool_upgrade"]).deadline(24 * HOUR)
}

/// Left to itself, ACK takes ten nodes at a time.
fn rolling_policy(options: &Value) -> Value {
    let given = |key: &str| options["rolling_policy"][key].as_i64();
    let mut policy = json!({
        "max_parallelism": given("max_parallelism").unwrap_or(1),
        "max_failed_nodes": given("max_failed_nodes").unwrap_or(0),
        "pause_policy": pause_policy(options),
    });
    if let Some(minutes) = given("batch_interval").filter(|minutes| *minutes > 0) {
        policy["batch_interval"] = minutes.into();
    }
    policy
}

fn pause_policy(options: &Value) -> &str {
    at(options, PAUSES).as_str().unwrap_or("NotPause")
}

fn rolling_consequences(options: &Value) -> Vec<String> {
    let (policy, replaces) = (rolling_policy(options), options["use_replace"] == true);
    let nodes = |key: &str| count(policy[key].as_i64().unwrap_or_default(), "node");
    said(&[
        (true, &format!("ACK takes up to {} at a time.", nodes("max_parallelism"))),
        (!replaces, "Each node is upgraded in place and keeps its disks. Its pods may restart."),
        (replaces, "Each node is drained and installed afresh, which erases its system disk."),
        (
            policy["pause_policy"] == "FirstBatch",
            "It pauses after a pool's first batch, until it is resumed.",
        ),
        (policy["pause_policy"] == "EveryBatch", "It pauses after each batch, until it is resumed."),
        (
            policy["batch_interval"].is_i64(),
            &format!("It waits {} minutes between batches.", policy["batch_interval"]),
        ),
        (
            policy["max_failed_nodes"] != 0,
            &format!("It goes on until more than {} failed.", nodes("max_failed_nodes")),
        ),
    ])
}

fn control_plane(facts: &Facts) -> &str {
    facts.cluster.as_ref().map_or("", |cluster| word(cluster.at(VERSION)).trim_start_matches('v'))
}

/// Whether `pool` says that it has the control plane's version.
fn is_level(pool: &Reading, facts: &Facts) -> bool {
    let own = pool.version();
    own.is_some() && own == Version::parse(control_plane(facts))
}

fn smallest_step(facts: &Facts) -> Option<&str> {
    facts.catalog(UPGRADES).iter().map(|choice| choice.value.as_str()).min_by_key(|one| Version::parse(one))
}

/// ACK says what a cluster can go to only from the version that it runs.
fn rung(minor: Minor, running: Version, facts: &Facts) -> Result<Option<Rung>, String> {
    let listed =
        |name| facts.catalog(name).iter().filter_map(|one| Some((Version::parse(&one.value)?, &one.value)));
    if minor.1.saturating_sub(running.minor) > 1 {
        let to = format!("{minor} (the newest patch that ACK then offers)");
        let exists = listed(VERSIONS).any(|(version, _)| version.line() >= minor);
        let rung = Some(Rung { minor, to, input: Value::Null });
        return if exists { Ok(rung) } else { Err(format!("ACK does not offer {minor} yet.")) };
    }
    match listed(UPGRADES).filter(|(version, _)| version.line() == minor).max() {
        Some((_, to)) => Ok(Some(Rung { minor, to: to.clone(), input: json!({"next_version": to}) })),
        None if minor == running.line() => Ok(None),
        None => Err(format!("ACK offers no upgrade from {} to {minor}.", control_plane(facts))),
    }
}
