use serde_json::json;

use super::*;
use crate::action::Availability;
use crate::document::merge;
use crate::facts::Choice;
use crate::form::Submission;
use crate::plan::{Draft, Refusal, Wanted, plan};
use crate::resource::{Reading, Summary};

fn with(mut document: Value, patch: Value) -> Value {
    merge(&mut document, &patch);
    document
}

fn options(options: Value) -> Value {
    json!({"kubernetes_options": options})
}

fn reading(kind: Kind, document: Value) -> Reading {
    let provider_status = document["status"].as_str().map(str::to_owned);
    let summary = Summary { name: "it".into(), provider_status, ..Summary::default() };
    Reading::new(kind, "id".into(), summary, document)
}

/// A cluster with one group, each as these patches leave it.
fn facts(action: &str, cluster: Value, group: Value) -> Facts {
    let usual = json!({"status": "ACTIVE", "kube_version": "1.9.7", "cluster_type": "HIGH_AVAILABILITY",
        "enable_autorepair": true, "maintenance_window_start": "01:00:00",
        "kubernetes_options": {"feature_gates": ["Old", "Retired"], "oidc": {"enabled": true, "provider_name": "p",
            "issuer_url": "https://sso", "client_id": "c", "username_claim": "sub"}}});
    let usual_group = json!({"status": "ACTIVE", "count": 3, "enable_autoscale": false,
        "autoscale_min_nodes": 0, "autoscale_max_nodes": 0});
    let children = vec![reading(Kind::Fleet, with(usual_group, group))];
    let gate =
        |name: &str, minor: &str| Choice { offered_for: vec![minor.into()], ..Choice::new(name, name) };
    let target = PROVIDER.action(action).unwrap().target;
    Facts {
        traits: json!({"region": "ru-3"}),
        cluster: (target != Kind::Connection)
            .then(|| Reading { children, ..reading(Kind::Cluster, with(usual, cluster)) }),
        fleet_id: (target == Kind::Fleet).then(|| "id".to_owned()),
        catalogs: [
            (
                VERSIONS.to_owned(),
                ["1.9.10", "1.9.7", "1.9.9", "1.11.2"].map(|one| Choice::new(one, one)).into(),
            ),
            (FEATURE_GATES.to_owned(), vec![gate("Old", "1.9"), gate("New", "1.11")]),
        ]
        .into(),
        ..Facts::default()
    }
}

fn try_on(cluster: Value, action: &str, input: Value) -> Result<Draft, Refusal> {
    let submission = Submission { input, ..Submission::default() };
    let planned =
        plan(PROVIDER.action(action).unwrap(), &submission, None, &facts(action, cluster, json!({})));
    planned.map(|planned| planned.draft)
}

fn new_group() -> Value {
    json!({"count": 1, "availability_zone": "ru-3a", "cpus": 2, "ram_mb": 4096, "volume_gb": 32,
        "volume_type": "fast.ru-3a"})
}

#[test]
fn bad_input_names_its_field() {
    let cluster = |patch| ("cluster.create", with(json!({"name": "a", "kube_version": "1.9.7"}), patch));
    let group = |patch| ("fleet.create", with(new_group(), patch));
    let oidc = |oidc: Value| ("cluster.edit", options(json!({"oidc": oidc})));
    let self_upgrading = |kind| cluster(with(kind, json!({"enable_patch_version_auto_upgrade": true})));
    let cases = [
        (cluster(json!({"name": "-a"})), "/name"),
        (cluster(json!({"name": "кластер"})), "/name"),
        (cluster(json!({"name": "a".repeat(33)})), "/name"),
        (cluster(json!({"kube_version": "1.9"})), "/kube_version"),
        (cluster(json!({"region": "ru-7"})), "/region"),
        (cluster(json!({"network_id": "default"})), "/network_id"),
        (cluster(json!({"maintenance_window_start": "25:00:00"})), "/maintenance_window_start"),
        (self_upgrading(json!({"cluster_type": "BASIC"})), "/enable_patch_version_auto_upgrade"),
        (self_upgrading(json!({"cluster_type": "Basic"})), "/enable_patch_version_auto_upgrade"),
        (self_upgrading(json!({"zonal": true})), "/enable_patch_version_auto_upgrade"),
        (cluster(options(json!({"feature_gates": ["New"]}))), "/kubernetes_options/feature_gates"),
        (cluster(options(json!({"oidc": {"enabled": true}}))), "/kubernetes_options/oidc/provider_name"),
        (
            cluster(
                json!({"nodegroups": [new_group(), with(new_group(), json!({"availability_zone": "ru-7a"}))]}),
            ),
            "/nodegroups/1/availability_zone",
        ),
        (group(json!({"availability_zone": "ru-31a"})), "/availability_zone"),
        (group(json!({"count": null})), "/count"),
        (group(json!({"cpus": null})), "/cpus"),
        (group(json!({"flavor_id": "1013"})), "/flavor_id"),
        (group(json!({"volume_type": "fast.ru-3b"})), "/volume_type"),
        (group(json!({"volume_type": "fast"})), "/volume_type"),
        (group(json!({"local_volume": true})), "/volume_type"),
        (group(json!({"volume_gb": null})), "/volume_gb"),
        (group(json!({"user_data": "#!/bin/sh"})), "/user_data"),
        (group(json!({"labels": {"a b": "c"}})), "/labels/a b"),
        (group(json!({"taints": [{"key": "a", "effect": "Never"}]})), "/taints/0/effect"),
        (group(json!({"enable_autoscale": true})), "/autoscale_min_nodes"),
        (oidc(json!({"issuer_url": "http://sso"})), "/kubernetes_options/oidc/issuer_url"),
        (oidc(json!({"client_id": null})), "/kubernetes_options/oidc/client_id"),
        (oidc(json!({"ca_certs": "-----BEGIN EC PRIVATE KEY-----"})), "/kubernetes_options/oidc/ca_certs"),
        (
            ("cluster.edit", options(json!({"audit_logs": {"secret_name": "My_Secret"}}))),
            "/kubernetes_options/audit_logs/secret_name",
        ),
        (("cluster.edit", options(json!({"feature_gates": ["New"]}))), "/kubernetes_options/feature_gates"),
        (("cluster.edit", json!({"kube_version": "1.9.9"})), "/kube_version"),
        (("cluster.edit", json!({"maintenance_window_start": null})), "/maintenance_window_start"),
        (("cluster.upgrade", json!({"level": "major"})), "/level"),
        (("fleet.edit", json!({"count": 5})), "/count"),
        (("fleet.edit", json!({"autoscale_max_nodes": 5})), "/autoscale_max_nodes"),
        (("fleet.edit", json!({"enable_autoscale": true})), "/autoscale_max_nodes"),
        (
            (
                "fleet.edit",
                json!({"enable_autoscale": true, "autoscale_min_nodes": 4, "autoscale_max_nodes": 3}),
            ),
            "/autoscale_max_nodes",
        ),
        (("fleet.scale", json!({"size": -1})), "/size"),
        (("registry.create", json!({"registries": []})), "/registries"),
        (("registry.create", json!({"registries": [{"id": "a"}, {"id": "a"}]})), "/registries/1/id"),
    ];
    for ((action, input), path) in cases {
        match try_on(json!({}), action, input.clone()) {
            Err(Refusal::Invalid(errors)) => assert_eq!(errors[0].path, path, "{input}: {errors:?}"),
            other => panic!("{input}: {other:?}"),
        }
    }
}

#[test]
fn a_flavor_with_a_local_disk_needs_no_sizes() {
    let input = json!({"count": 0, "availability_zone": "ru-3c", "flavor_id": "1311", "local_volume": true});
    assert_eq!(try_on(json!({}), "fleet.create", input.clone()).unwrap().steps[0].body, input);
}

#[test]
fn an_upgrade_takes_the_smallest_step_and_says_where_it_leads() {
    let upgrade = |running: &str, input| try_on(json!({"kube_version": running}), "cluster.upgrade", input);
    for (running, level, to, operation) in [
        ("1.9.7", None, "1.9.10", operation::UPGRADE_PATCH),
        ("1.9.7", Some("minor"), "1.10.x", operation::UPGRADE_MINOR),
        ("1.9.10", None, "1.10.x", operation::UPGRADE_MINOR),
        ("1.10.4", None, "1.11.2", operation::UPGRADE_MINOR),
    ] {
        let draft = upgrade(running, json!({"level": level})).unwrap();
        assert_eq!((draft.changes[0].to.as_str(), &*draft.steps[0].operation), (Some(to), operation));
    }
    for (running, level) in
        [("1.9.10", Some("patch")), ("1.11.2", Some("minor")), ("1.11.2", None), ("?", None)]
    {
        assert!(matches!(upgrade(running, json!({"level": level})), Err(Refusal::Invalid(_))), "{running}");
    }
}

#[test]
fn what_only_looks_like_an_edit_sends_nothing() {
    for same in [
        json!({"feature_gates": ["Retired", "Old"]}),
        json!({"admission_controllers": []}),
        json!({"audit_logs": {"enabled": false, "secret_name": null}}),
        json!({"oidc": {"username_claim": null}}),
    ] {
        assert_eq!(try_on(json!({}), "cluster.edit", options(same)).unwrap().steps, []);
    }
}

#[test]
fn an_edit_with_no_input_sends_nothing() {
    assert_eq!(try_on(json!({}), "fleet.edit", Value::Null).unwrap().steps, []);
}

#[test]
fn a_gate_that_has_left_the_list_may_stay() {
    let draft = try_on(json!({}), "cluster.edit", options(json!({"feature_gates": ["Retired"]}))).unwrap();
    let wanted =
        Wanted::Set { path: "/kubernetes_options/feature_gates".into(), items: vec![json!("Retired")] };
    assert_eq!(draft.steps[0].evidence.goal, crate::plan::Goal::Settled(vec![wanted]));
}

#[test]
fn certificates_that_cannot_be_read_back_are_warned_of() {
    let audit = || json!({"audit_logs": {"enabled": true}});
    let expiring =
        |time: &str| json!({"x509_ca_certificates": "YQ==", "oidc": {"ca_certs_expiration": time}});
    for (present, input, warnings) in [
        (json!({}), options(audit()), 1),
        (json!({}), options(with(audit(), json!({"x509_ca_certificates": "YQ=="}))), 0),
        (json!({}), json!({"enable_autorepair": false}), 0),
        (json!({"x509_ca_certificates": "YQ=="}), options(audit()), 0),
        (expiring("2030-01-01T00:00:00Z"), options(audit()), 1),
        (expiring("0001-01-01T00:00:00Z"), options(audit()), 0),
    ] {
        let said = try_on(options(present), "cluster.edit", input).unwrap().consequences;
        assert_eq!(said.iter().filter(|line| line.contains("may be lost")).count(), warnings, "{said:?}");
    }
}

#[test]
fn a_change_waits_for_work_and_is_refused_only_for_what_lasts() {
    for (action, cluster, group, expected) in [
        ("fleet.scale", "MAINTENANCE", "ACTIVE", "later"),
        ("fleet.scale", "ACTIVE", "PENDING_SOMETHING_NEW", "later"),
        ("fleet.scale", "ACTIVE", "PENDING_DELETE", "never"),
        ("fleet.scale", "ACTIVE", "ERROR", "now"),
        ("fleet.create", "ACTIVE", "PENDING_CREATE", "later"),
        ("fleet.delete", "ERROR", "ERROR", "now"),
        ("cluster.upgrade", "ERROR", "PENDING_UPDATE", "never"),
        ("cluster.edit", "SOMETHING_NEW", "ACTIVE", "now"),
        ("cluster.delete", "MAINTENANCE", "PENDING_UPDATE", "now"),
        ("cluster.delete", "PENDING_CREATE", "ACTIVE", "later"),
        ("cluster.delete", "PENDING_DELETE", "ACTIVE", "never"),
    ] {
        let facts = facts(action, json!({"status": cluster}), json!({"status": group}));
        let answer = match (PROVIDER.action(action).unwrap().availability)(&facts) {
            Availability::Now => "now",
            Availability::Later(_) => "later",
            Availability::Never(_) => "never",
        };
        assert_eq!(answer, expected, "{action} in {cluster} and {group}");
    }
}

#[test]
fn groups_of_any_size_can_be_added_up() {
    let mut facts = facts("cluster.delete", json!({}), json!({}));
    let groups = &mut facts.cluster.as_mut().unwrap().children;
    groups[0].summary.size = Some(i64::MAX);
    groups.push(groups[0].clone());
    let draft = cluster_plans::delete(&Submission::default(), &facts);
    assert!(draft.consequences[0].contains(&format!("its {} worker nodes", i64::MAX)));
}

#[test]
fn a_copy_has_the_settings_and_not_the_place() {
    let mut cluster = json!({"zonal": true, "region": "ru-1", "network_id": "n", "cni_type": "CILIUM"});
    (PROVIDER.copy)(&mut cluster);
    assert_eq!(cluster, json!({"cluster_type": "BASIC", "cni_type": "CILIUM"}));
    let mut group =
        json!({"count": 3, "available_additional_info": {"user_data": true}, "autoscale_max_nodes": 0});
    (PROVIDER.copy)(&mut group);
    assert_eq!(group, json!({"count": 3, "user_data": "[redacted]"}));
}
