mod upkeep;

use serde_json::{Value, json};

use super::*;
use crate::facts::Choice;
use crate::form::{Submission, check};
use crate::plan::{Planned, Refusal, compare, keep_edited, plan};
use crate::resource::{Kind, Reading, Summary};

const SERVER: &str = "0a6cabb0-3c8d-41f8-8c01-8fedc6b35c31";

fn reading(kind: Kind, document: Value, children: Vec<Reading>) -> Reading {
    let text = |key: &str| document[key].as_str().map(str::to_owned);
    let summary = Summary {
        name: text("name").unwrap(),
        provider_status: text("status"),
        version: text("coe_version"),
        ..Summary::default()
    };
    Reading { children, ..Reading::new(kind, text("uuid").unwrap(), summary, document) }
}

fn facts(action: &str, status: &str) -> Facts {
    let group = json!({"uuid": "g", "name": "gpu", "status": "CREATE_COMPLETE", "role": "worker",
        "node_count": 3, "min_node_count": 0, "max_node_count": 9, "is_default": false});
    let cluster = json!({"uuid": "c", "name": "web", "status": status, "project_id": "p", "user_id": "u",
        "node_count": 6, "coe_version": "v1.9.2", "cluster_template_id": "t-v1.9.2", "api_address": "https://x"});
    let template = |tag: &str| Choice {
        value: format!("t-{tag}"),
        label: tag.to_owned(),
        document: json!({"labels": {"kube_tag": tag}, "flavor_id": "m", "master_flavor_id": "m"}),
        ..Choice::default()
    };
    let server = Choice {
        value: SERVER.into(),
        label: "gpu-0".into(),
        document: json!({"address": "10.0.0.4"}),
        ..Choice::default()
    };
    let target = PROVIDER.action(action).unwrap().target;
    let kind = PROVIDER.action(action).unwrap().kind().filter(|kind| PROVIDER.shelf(*kind).is_some());
    let item = json!({"uuid": "p", "name": "own", "project_id": "p", "image_id": "i", "network_driver": "calico",
        "coe": "kubernetes", "server_type": "vm", "public": false, "hidden": false, "tls_disabled": false,
        "registry_enabled": false, "master_lb_enabled": false, "floating_ip_enabled": true, "hard_limit": 20});
    let shelf =
        |kind| reading(Kind::Shelf, json!({"uuid": "s", "name": "s"}), vec![reading(kind, item, vec![])]);
    Facts {
        shelf: kind.map(shelf),
        item: kind.filter(|kind| *kind == target).map(|kind| (kind, "p".to_owned())),
        traits: json!({"project_id": "p", "user_id": "u", "roles": ["member"], "max_microversion": 14}),
        cluster: matches!(target, Kind::Cluster | Kind::Fleet)
            .then(|| reading(Kind::Cluster, cluster, vec![reading(Kind::Fleet, group, vec![])])),
        fleet_id: (target == Kind::Fleet).then(|| "g".to_owned()),
        catalogs: [
            (TEMPLATES.to_owned(), ["v1.8.0", "v1.9.2", "v1.10.0", "v1.11.0"].map(template).into()),
            (SERVERS.to_owned(), vec![server]),
        ]
        .into(),
        ..Facts::default()
    }
}

fn try_with(action: &str, input: Value, options: Value, facts: &Facts) -> Result<Planned, Refusal> {
    plan(PROVIDER.action(action).unwrap(), &Submission { input, options }, None, facts)
}

fn body(action: &str, input: Value, options: Value) -> Value {
    try_with(action, input, options, &facts(action, "CREATE_COMPLETE")).unwrap().draft.steps[0].body.clone()
}

fn set(facts: &mut Facts, key: &str, value: Value) {
    facts.cluster.as_mut().unwrap().children[0].document[key] = value;
}

#[test]
fn bad_input_names_its_field() {
    let create = |extra: Value| {
        let mut input = json!({"name": "web", "cluster_template_id": "v1.9.2"});
        input.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        ("cluster.create", input, Value::Null)
    };
    let remove =
        |size: i64, nodes: Value| ("fleet.scale", json!({"size": size}), json!({"nodes_to_remove": nodes}));
    let plain = |action, input| (action, input, Value::Null);
    let cases = [
        (create(json!({"name": "9lives"})), "/name"),
        (create(json!({"name": "a".repeat(65)})), "/name"),
        (create(json!({"master_count": 2})), "/master_count"),
        (create(json!({"master_count": 3})), "/master_count"),
        (create(json!({"node_count": "3"})), "/node_count"),
        (create(json!({"cluster_template_id": "nope"})), "/cluster_template_id"),
        (create(json!({"status": "CREATE_COMPLETE"})), "/status"),
        (create(json!({"labels": {"a/password": "[redacted]"}})), "/labels/a~1password"),
        (plain("cluster.upgrade", json!({"cluster_template": "v1.8.0"})), "/cluster_template"),
        (plain("cluster.edit", json!({"node_count": 7})), "/node_count"),
        (plain("fleet.create", json!({"name": "gpu"})), "/name"),
        (plain("fleet.create", json!({"name": "a", "min_node_count": 2})), "/node_count"),
        (plain("fleet.scale", json!({"size": 10})), "/size"),
        (plain("fleet.scale", json!({"size": -1})), "/size"),
        (plain("fleet.scale", json!({"size": 1.5})), "/size"),
        (plain("fleet.scale", json!({})), "/size"),
        (plain("fleet.scale", json!({"size": 2, "options": {"nodes_to_remove": [SERVER]}})), "/options"),
        (plain("fleet.edit", json!({"max_node_count": 2})), "/max_node_count"),
        (plain("fleet.edit", json!({"flavor_id": "big"})), "/flavor_id"),
        (remove(4, json!([SERVER])), "/options/nodes_to_remove"),
        (remove(2, json!(["10.9.9.9"])), "/options/nodes_to_remove"),
        (remove(1, json!([SERVER, "10.0.0.4"])), "/options/nodes_to_remove"),
    ];
    for ((action, input, options), path) in cases {
        let refusal = try_with(action, input.clone(), options, &facts(action, "CREATE_COMPLETE"));
        let Err(Refusal::Invalid(errors)) = refusal else { panic!("{action} took {input}") };
        assert_eq!(errors.iter().map(|error| error.path.as_str()).collect::<Vec<_>>(), [path], "{input}");
    }
}

#[test]
fn bodies_hold_what_was_asked_and_safe_defaults() {
    let none = Value::Null;
    assert_eq!(
        body(
            "cluster.create",
            json!({"name": "a", "cluster_template_id": "v1.9.2", "labels": {"x": true}}),
            none.clone()
        ),
        json!({"name": "a", "cluster_template_id": "t-v1.9.2", "labels": {"x": "true"}, "merge_labels": true})
    );
    assert_eq!(
        body("cluster.upgrade", json!({"cluster_template": "v1.10.0"}), none.clone()),
        json!({"cluster_template": "t-v1.10.0", "max_batch_size": 1})
    );
    assert_eq!(
        body("fleet.scale", json!({"size": 0}), none.clone()),
        json!({"node_count": 0, "nodegroup": "g"})
    );
    assert_eq!(
        body("fleet.scale", json!({"size": 2}), json!({"nodes_to_remove": ["10.0.0.4"]}))["nodes_to_remove"],
        json!([SERVER])
    );
    assert_eq!(
        body("fleet.edit", json!({"min_node_count": 0, "max_node_count": null}), none),
        json!({"max_node_count": null})
    );
}

#[test]
fn a_passing_status_waits_and_a_lasting_one_refuses() {
    let outcome = |action: &str, input: &Value, status: &str| match try_with(
        action,
        input.clone(),
        Value::Null,
        &facts(action, status),
    ) {
        Ok(Planned { waits_for: None, .. }) => "now",
        Ok(_) => "later",
        Err(Refusal::Unavailable(_)) => "never",
        Err(other) => panic!("{other:?}"),
    };
    let (size, template) = (json!({"size": 4}), json!({"cluster_template": "v1.10.0"}));
    for (status, scale, upgrade, delete) in [
        ("UPDATE_COMPLETE", "now", "now", "now"),
        ("UPDATE_FAILED", "now", "never", "now"),
        ("UPDATE_IN_PROGRESS", "later", "later", "now"),
        ("CREATE_IN_PROGRESS", "later", "later", "now"),
        ("CREATE_FAILED", "never", "never", "now"),
        ("DELETE_IN_PROGRESS", "never", "never", "never"),
        ("HIBERNATING", "never", "never", "now"),
    ] {
        assert_eq!(outcome("fleet.scale", &size, status), scale, "{status}");
        assert_eq!(outcome("cluster.upgrade", &template, status), upgrade, "{status}");
        assert_eq!(outcome("cluster.delete", &Value::Null, status), delete, "{status}");
    }
}

#[test]
fn the_upgrade_form_starts_on_the_next_version_by_number() {
    let fields = cluster_forms::upgrade(&facts("cluster.upgrade", "CREATE_COMPLETE"));
    assert_eq!(fields[0].initial, "t-v1.10.0");
}

#[test]
fn only_a_field_that_both_changed_is_a_conflict() {
    let action = PROVIDER.action("fleet.edit").unwrap();
    let mut facts = facts("fleet.edit", "CREATE_COMPLETE");
    let base = facts.current("").clone();
    let mut whole_form = Submission { input: base.clone(), options: Value::Null };
    whole_form.input["max_node_count"] = 12.into();
    keep_edited(action, &mut whole_form, Some(&base), &facts);
    let confirmed = plan(action, &whole_form, Some(&base), &facts).unwrap().draft;

    set(&mut facts, "min_node_count", 2.into());
    set(&mut facts, "node_count", 8.into());
    let fresh = plan(action, &whole_form, Some(&base), &facts).unwrap().draft;
    assert_eq!(compare(action.style, &confirmed, &fresh, &facts), []);
    assert_eq!(fresh.steps[0].body, json!({"max_node_count": 12}));

    set(&mut facts, "max_node_count", 20.into());
    let fresh = plan(action, &whole_form, None, &facts).unwrap().draft;
    let conflicts = compare(action.style, &confirmed, &fresh, &facts);
    assert_eq!([&conflicts[0].base, &conflicts[0].theirs, &conflicts[0].mine], [9, 20, 12]);
    assert_eq!(plan(action, &whole_form, Some(&base), &facts), Err(Refusal::Conflict(conflicts)));
}

#[test]
fn health_lists_only_the_checks_that_fail() {
    let checks = json!({"api": "ok", "a.Ready": "True", "b.Ready": "False"});
    let document =
        json!({"uuid": "c", "name": "web", "health_status": "UNHEALTHY", "health_status_reason": checks});
    let health = describe::sections(&reading(Kind::Cluster, document, vec![])).remove(0);
    let rows: Vec<String> = health.rows.iter().map(|row| format!("{}: {}", row.label, row.value)).collect();
    assert_eq!(rows, ["Status: UNHEALTHY", "Checks passed: 2 of 3", "b.Ready: False"]);
    assert!(health.alarming);
}

#[test]
fn a_label_that_overrides_the_templates_is_a_consequence() {
    let input = json!({"name": "a", "cluster_template_id": "v1.10.0", "labels": {"kube_tag": "v1.9.2"}});
    let planned = try_with("cluster.create", input, Value::Null, &facts("cluster.create", "")).unwrap();
    assert_eq!(
        planned.draft.consequences[1],
        "Overrides the template's kube_tag: v1.9.2 in place of v1.10.0."
    );
}

#[test]
fn no_input_panics() {
    fn noise(rng: &mut fastrand::Rng, depth: u8) -> Value {
        let texts = ["", " ", "web", "v1.10.0", "é\u{0}", SERVER, "10.0.0.4", "[redacted]"];
        match rng.u8(..if depth == 0 { 5 } else { 7 }) {
            0 => Value::Null,
            1 => rng.bool().into(),
            2 => rng.choice([i64::MIN, -1, 0, 1, 2, 3, i32::MAX.into(), i64::MAX]).into(),
            3 | 4 => rng.choice(texts).into(),
            5 => (0..rng.u8(..3)).map(|_| noise(rng, depth - 1)).collect(),
            _ => (0..rng.u8(..3)).map(|_| (rng.choice(texts).unwrap(), noise(rng, depth - 1))).collect(),
        }
    }
    let mut rng = fastrand::Rng::with_seed(2);
    let csr = upkeep::request(&[(rcgen::DnType::CommonName, "ada")], vec![]);
    for action in PROVIDER.actions {
        let mut facts = facts(action.name, "CREATE_COMPLETE");
        facts.traits["roles"] = json!(["admin"]);
        let fields = (action.fields)(&facts);
        let mut accepted = 0;
        for _ in 0..1500 {
            let mut submission = Submission::default();
            for field in fields.clone() {
                // A long form would hardly ever be right with as much noise in each field.
                match rng.usize(..fields.len().max(8)) {
                    0 => submission.set(&field, noise(&mut rng, 2)),
                    _ if field.path == "/csr" => submission.set(&field, csr.clone().into()),
                    _ if field.path == "/properties" => submission.set(&field, json!({"dns-zone": "a"})),
                    _ if field.path == "/hard_limit" => submission.set(&field, 3.into()),
                    _ if field.required && field.initial.is_null() => submission.set(&field, "new".into()),
                    _ if field.required => submission.set(&field, field.initial.clone()),
                    _ => {}
                }
            }
            if rng.u8(..10) == 0 {
                submission.input = noise(&mut rng, 2);
            }
            accepted += usize::from(check(action, &submission, &facts).is_empty());
            let _ = plan(action, &submission, None, &facts);
        }
        assert!(accepted > 100, "{} was hardly ever planned", action.name);
    }
}
