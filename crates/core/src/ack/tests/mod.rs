mod clusters;
mod pools;
mod waiting;

use serde_json::{Value, json};

use super::*;
use crate::action::Availability;
use crate::document::merge;
use crate::facts::{Choice, Facts};
use crate::form::Submission;
use crate::plan::{Draft, Refusal, Wanted, plan};
use crate::resource::{Phase, Reading, Summary};

const OLD: &str = "1.32.1-aliyun.1";
const NEW: &str = "1.33.3-aliyun.1";

fn with(mut document: Value, patch: Value) -> Value {
    merge(&mut document, &patch);
    document
}

fn reading(kind: Kind, id: &str, name: &str, status: &Value, document: &Value) -> Reading {
    let phase = if ["upgrading", "scaling"].contains(&word(status)) { Phase::Updating } else { Phase::Ready };
    let provider_status = status.as_str().map(str::to_owned);
    let summary = Summary { name: name.into(), phase, provider_status, ..Summary::default() };
    Reading::new(kind, id.into(), summary, document.clone())
}

/// A cluster with a policy and the pool `web` of three nodes, the last on a subscription. `patch` has
/// changes to the `cluster`, the `pool` and the `policy`.
fn facts(action: &str, patch: Value) -> Facts {
    let usual = json!({
        "cluster": {"name": "shop", "state": "running", "current_version": OLD, "cluster_type": "ManagedKubernetes",
            "tags": [{"key": "ack.aliyun.com", "value": "c1"}, {"key": "env", "value": "prod"}]},
        "pool": {"nodepool_info": {"name": "web"}, "status": {"state": "active"}, "version": "1.31.1-aliyun.1",
            "scaling_group": {"desired_size": 3}, "auto_scaling": {"enable": false},
            "kubernetes_config": {"labels": [{"key": "a", "value": ""}, {"key": "b", "value": "2"}]}},
        "policy": {"policy_name": "P", "instance_name": "p-1", "policy_action": "warn", "policy_scope": "a,b",
            "parameters": {"repos": ["x"], "strict": true}},
    });
    let all = with(usual, patch);
    let node = |(id, billing): (&str, &str)| {
        let document = json!({"instance_charge_type": billing});
        reading(Kind::Node, &format!("i-{id}"), &format!("node-{id}"), &Value::Null, &document)
    };
    let mut pool = reading(Kind::Fleet, "np1", "web", &all["pool"]["status"]["state"], &all["pool"]);
    pool.children = [("1", "PostPaid"), ("2", "PostPaid"), ("3", "PrePaid")].map(node).into();
    (pool.summary.size, pool.summary.version) = (Some(3), all["pool"]["version"].as_str().map(str::to_owned));
    let mut cluster = reading(Kind::Cluster, "c1", "shop", &all["cluster"]["state"], &all["cluster"]);
    cluster.children = vec![pool, reading(Kind::Policy, "P/p-1", "p-1", &Value::Null, &all["policy"])];

    let target = PROVIDER.action(action).unwrap().target;
    let versions = || vec![Choice::new("1.34.1-aliyun.1", "1.34.1-aliyun.1"), Choice::new(NEW, NEW)];
    Facts {
        traits: json!({"region": "cn-hangzhou"}),
        cluster: (target != Kind::Connection).then_some(cluster),
        fleet_id: [Kind::Fleet, Kind::Node].contains(&target).then(|| "np1".to_owned()),
        item: match target {
            Kind::Node => Some((target, "i-2".to_owned())),
            Kind::Policy => Some((target, "P/p-1".to_owned())),
            _ => None,
        },
        catalogs: [(VERSIONS.to_owned(), versions()), (UPGRADES.to_owned(), versions())].into(),
        ..Facts::default()
    }
}

fn attempt(action: &str, input: Value, options: Value, facts: &Facts) -> Result<Draft, Refusal> {
    plan(PROVIDER.action(action).unwrap(), &Submission { input, options }, None, facts)
        .map(|planned| planned.draft)
}

fn draft(action: &str, input: Value, options: Value, patch: Value) -> Draft {
    attempt(action, input, options, &facts(action, patch)).unwrap()
}

/// Each step's call and body.
fn calls(draft: &Draft) -> Value {
    draft.steps.iter().map(|step| json!([step.operation, step.body])).collect()
}

#[track_caller]
fn assert_says(draft: &Draft, words: &str) {
    assert!(draft.consequences.iter().any(|line| line.contains(words)), "{words}: {:#?}", draft.consequences);
}

fn new_cluster(patch: Value) -> Value {
    let usual = json!({"name": "shop", "vpcid": "vpc-1", "vswitch_ids": ["vsw-1"], "addons": [{"name": "flannel"}],
        "service_cidr": "172.21.0.0/20", "container_cidr": "172.20.0.0/16"});
    with(usual, patch)
}

fn new_pool(patch: Value) -> Value {
    let machines = json!({"instance_types": ["ecs.g7.xlarge"], "vswitch_ids": ["vsw-1"], "instance_charge_type": "PostPaid"});
    with(json!({"nodepool_info": {"name": "池-1"}, "scaling_group": machines}), patch)
}

#[test]
fn bad_input_names_its_field() {
    let cluster = |patch| ("cluster.create", new_cluster(patch), json!({}));
    let pool = |patch| ("fleet.create", new_pool(patch), json!({}));
    let input = |action, input| (action, input, json!({}));
    let tags = |tags: Value| input("cluster.edit", json!({"tags": tags}));
    let labels = |labels: Value| input("fleet.edit", json!({"kubernetes_config": {"labels": labels}}));
    let rolling = |policy: Value| ("fleet.upgrade", json!({}), json!({"rolling_policy": policy}));
    let scaling = |min: i64, max: i64| json!({"auto_scaling": {"enable": true, "min_instances": min, "max_instances": max}});
    let many_tags: Value = (0..21).map(|n| json!({"key": format!("k{n}")})).collect();
    let repair = |operation: Value| input("node.repair", json!({"operations": [operation]}));
    let kubelet = json!({"node_config": {"kubelet_configuration": {"maxPods": "lots"}}});
    let cases = [
        (cluster(json!({"name": "-a"})), "/name"),
        (cluster(json!({"name": "a b"})), "/name"),
        (cluster(json!({"region_id": "cn-beijing"})), "/region_id"),
        (cluster(json!({"kubernetes_version": OLD})), "/kubernetes_version"),
        (cluster(json!({"cluster_type": "Kubernetes"})), "/cluster_type"),
        (cluster(json!({"vpcid": null})), "/vpcid"),
        (cluster(json!({"vswitch_ids": []})), "/vswitch_ids"),
        (cluster(json!({"service_cidr": "172.21.0.0"})), "/service_cidr"),
        (cluster(json!({"container_cidr": "172.16.0.0/12"})), "/container_cidr"),
        (cluster(json!({"container_cidr": null})), "/container_cidr"),
        (cluster(json!({"addons": [{"name": "flannel"}, {"name": "terway-eniip"}]})), "/addons"),
        (cluster(json!({"addons": [{"name": "flannel", "config": "{"}]})), "/addons/0/config"),
        (cluster(json!({"num_of_nodes": 3})), "/num_of_nodes"),
        (cluster(json!({"profile": "Serverless", "nodepools": [new_pool(json!({}))]})), "/nodepools"),
        (cluster(json!({"nodepools": [new_pool(scaling(2, 1))]})), "/nodepools/0/auto_scaling/max_instances"),
        (tags(json!([{"key": "a", "value": "aliyun-x"}])), "/tags/0/value"),
        (tags(json!([{"key": "a", "value": "see https://x"}])), "/tags/0/value"),
        (tags(json!([{"key": "ack.aliyun.com", "value": "other"}])), "/tags/0/key"),
        (tags(json!([{"key": "env", "value": "dev"}, {"key": "env", "value": "prod"}])), "/tags/1/key"),
        (tags(many_tags), "/tags/20/key"),
        (input("cluster.edit", json!({"name": null})), "/name"),
        (input("cluster.edit", json!({"current_version": NEW})), "/current_version"),
        (
            input("cluster.edit", json!({"maintenance_window": {"enable": true}})),
            "/maintenance_window/maintenance_time",
        ),
        (
            input("cluster.edit", json!({"maintenance_window": {"weekly_period": "Mon"}})),
            "/maintenance_window/weekly_period",
        ),
        (
            input("cluster.edit", json!({"maintenance_window": {"maintenance_time": "banana"}})),
            "/maintenance_window/maintenance_time",
        ),
        (
            cluster(json!({"maintenance_window": {"maintenance_time": "2026-01-01T03:00:00"}})),
            "/maintenance_window/maintenance_time",
        ),
        (
            cluster(json!({"maintenance_window": {"maintenance_time": "2026-01-01T03:00:00Z+08:00"}})),
            "/maintenance_window/maintenance_time",
        ),
        (pool(kubelet.clone()), "/node_config/kubelet_configuration/maxPods"),
        (
            cluster(json!({"nodepools": [new_pool(kubelet)]})),
            "/nodepools/0/node_config/kubelet_configuration/maxPods",
        ),
        (input("cluster.upgrade", json!({"next_version": "1.35.0-aliyun.1"})), "/next_version"),
        (input("cluster.kubeconfig", json!({"TemporaryDurationMinutes": 14})), "/TemporaryDurationMinutes"),
        (input("cluster.kubeconfig", json!({"TemporaryDurationMinutes": 4321})), "/TemporaryDurationMinutes"),
        (pool(json!({"count": 2})), "/count"),
        (pool(json!({"scaling_group": {"key_pair": "k", "login_password": "p"}})), "/scaling_group/key_pair"),
        (
            pool(with(scaling(1, 2), json!({"scaling_group": {"desired_size": 0}}))),
            "/scaling_group/desired_size",
        ),
        (labels(json!([{"key": "no spaces"}])), "/kubernetes_config/labels/0/key"),
        (
            labels(json!([{"key": "b", "value": "1"}, {"key": "b", "value": "2"}])),
            "/kubernetes_config/labels/1/key",
        ),
        (input("fleet.edit", scaling(3, 2)), "/auto_scaling/max_instances"),
        (input("fleet.edit", scaling(0, 0)), "/auto_scaling/max_instances"),
        (input("fleet.edit", scaling(0, 2001)), "/auto_scaling/max_instances"),
        (input("fleet.edit", json!({"auto_scaling": {"enable": true}})), "/auto_scaling/max_instances"),
        (input("fleet.edit", json!({"auto_scaling": {"max_instances": 9}})), "/auto_scaling/enable"),
        (input("fleet.edit", json!({"scaling_group": null})), "/scaling_group/desired_size"),
        (input("fleet.scale", json!({"size": -1})), "/size"),
        (input("fleet.upgrade", json!({"kubernetes_version": NEW})), "/kubernetes_version"),
        (rolling(json!({"batch_interval": 4})), "/options/rolling_policy/batch_interval"),
        (
            rolling(json!({"batch_interval": 5, "pause_policy": "FirstBatch"})),
            "/options/rolling_policy/batch_interval",
        ),
        (("fleet.delete", json!({}), json!({"force": false})), "/options/force"),
        (input("fleet.remove_nodes", json!({"instance_ids": []})), "/instance_ids"),
        (input("fleet.remove_nodes", json!({"instance_ids": ["i-9"]})), "/instance_ids"),
        (input("fleet.repair", json!({"operations": [{"operation_id": "restart.ntp"}]})), "/nodes"),
        (input("fleet.repair", json!({"nodes": ["node-1"], "operations": []})), "/operations"),
        (repair(json!({})), "/operations/0/operation_id"),
        (repair(json!({"operation_id": "remove.dockerContainer"})), "/operations/0/args"),
        (repair(json!({"operation_id": "restart.ntp", "args": ["x"]})), "/operations/0/args"),
        (input("policy.edit", json!({"policy_scope": "a,*"})), "/policy_scope"),
    ];
    for ((action, input, options), path) in cases {
        let refusal = attempt(action, input.clone(), options, &facts(action, json!({})));
        let Err(Refusal::Invalid(errors)) = refusal else { panic!("{action} {input}: {refusal:?}") };
        assert_eq!(errors.iter().map(|error| &error.path).collect::<Vec<_>>(), [path], "{action} {input}");
    }
}

#[test]
fn acks_own_spelling_is_taken_or_answered_with_ours() {
    for start in ["03:00:00Z", "2025-03-04T02:00:00.000+08:00", "2025-03-04T02:00:00-05:00"] {
        let window = json!({"enable": true, "maintenance_time": start});
        let input = new_cluster(json!({"profile": "LingJun", "maintenance_window": window}));
        let body = &draft("cluster.create", input, json!({}), json!({})).steps[0].body;
        assert_eq!((word(&body["profile"]), word(&body["addons"][0]["name"])), ("LingJun", "flannel"));
    }
    for (action, input, options, words) in [
        ("cluster.edit", json!({"cluster_name": "mart"}), json!({}), "`name`"),
        ("fleet.edit", json!({"kubelet_config": {"maxPods": 9}}), json!({}), "fleet.configure_kubelet"),
        ("cluster.delete", json!({}), json!({"retain_all_resources": true}), "`retain_resources`"),
    ] {
        let refusal = attempt(action, input, options, &facts(action, json!({})));
        let Err(Refusal::Invalid(errors)) = refusal else { panic!("{action}: {refusal:?}") };
        assert!(errors.iter().any(|error| error.message.contains(words)), "{errors:?}");
    }
}

#[test]
fn each_kind_and_state_offers_only_what_applies() {
    let cluster = |patch: Value| json!({"cluster": patch});
    let registered = || cluster(json!({"cluster_type": "ExternalKubernetes"}));
    let edge = || json!({"pool": {"nodepool_info": {"type": "edge"}}});
    let scaling = || json!({"pool": {"status": {"state": "scaling"}}});
    let cases = [
        ("fleet.create", cluster(json!({"profile": "Serverless"})), "never"),
        ("fleet.create", registered(), "now"),
        ("cluster.upgrade", registered(), "never"),
        ("fleet.upgrade", registered(), "never"),
        ("cluster.upgrade", cluster(json!({"cluster_type": "Kubernetes"})), "now"),
        ("fleet.upgrade", json!({"pool": {"version": NEW}}), "never"),
        ("fleet.scale", edge(), "never"),
        ("node.repair", edge(), "never"),
        ("node.remove", edge(), "now"),
        ("fleet.scale", json!({"pool": {"auto_scaling": {"enable": true}}}), "never"),
        ("fleet.scale", json!({"pool": {"status": {"state": "failed"}}}), "now"),
        ("fleet.edit", scaling(), "later"),
        ("cluster.upgrade", scaling(), "later"),
        ("cluster.edit", scaling(), "now"),
        ("fleet.edit", cluster(json!({"state": "upgrading"})), "later"),
        ("fleet.edit", cluster(json!({"state": "deleting"})), "never"),
        ("fleet.edit", cluster(json!({"state": "a new word"})), "now"),
        ("fleet.create", cluster(json!({"state": "failed"})), "never"),
        ("cluster.edit", cluster(json!({"state": "failed"})), "now"),
        ("cluster.delete", cluster(json!({"state": "delete_failed"})), "now"),
        ("cluster.delete", cluster(json!({"deletion_protection": true})), "never"),
        ("cluster.kubeconfig", cluster(json!({"state": "initial"})), "never"),
    ];
    for (action, patch, expected) in cases {
        let found = match (PROVIDER.action(action).unwrap().availability)(&facts(action, patch.clone())) {
            Availability::Now => "now",
            Availability::Later(_) => "later",
            Availability::Never(_) => "never",
        };
        assert_eq!(found, expected, "{action} {patch}");
    }
}

#[test]
fn what_only_looks_like_a_change_sends_nothing() {
    let cases = [
        ("cluster.edit", json!({"tags": [{"key": "env", "value": "prod"}], "deletion_protection": false})),
        ("cluster.edit", json!({"maintenance_window": null})),
        (
            "fleet.edit",
            json!({"kubernetes_config": {"labels": [{"key": "b", "value": "2"}, {"key": "a"}], "taints": []}}),
        ),
        ("fleet.edit", json!({"auto_scaling": null, "management": {"enable": false}})),
        ("fleet.scale", json!({"size": 3})),
        ("policy.edit", json!({"policy_scope": "b, a", "parameters": {"strict": true}})),
    ];
    for (action, input) in cases {
        assert_eq!(draft(action, input.clone(), json!({}), json!({})).steps, [], "{action} {input}");
    }
}

#[test]
fn a_policy_edit_sends_what_changes_and_says_what_deny_does() {
    let input =
        json!({"policy_action": "deny", "policy_scope": "*", "parameters": {"strict": null, "more": 1}});
    let draft = draft("policy.edit", input, json!({}), json!({}));
    let body = json!({"policy_name": "P", "instance_name": "p-1", "action": "deny", "namespaces": [],
        "parameters": {"repos": ["x"], "more": 1}});
    assert_eq!(calls(&draft), json!([["ModifyPolicyInstance", body]]));
    assert_says(&draft, "refuses to create or update whatever breaks P in every namespace");

    let unread = facts("policy.edit", json!({"policy": {"parameters": null, "policy_parameters": "?"}}));
    let refusal = attempt("policy.edit", json!({"parameters": {"more": 1}}), json!({}), &unread);
    assert!(matches!(refusal, Err(Refusal::Invalid(_))), "{refusal:?}");
}

#[test]
fn a_copy_takes_the_names_of_a_create_and_no_password() {
    let patch = json!({"cluster": {"vpc_id": "vpc-1", "security_group_id": "sg-1"}});
    let mut cluster = facts("cluster.edit", patch).current("").clone();
    (PROVIDER.copy)(&mut cluster);
    assert_eq!((&cluster["vpcid"], &cluster["kubernetes_version"]), (&json!("vpc-1"), &json!(OLD)));
    assert_eq!(cluster["tags"], json!([{"key": "env", "value": "prod"}]));
    assert_eq!(cluster["security_group_id"], Value::Null);

    let mut pool = json!({"scaling_group": {"login_password": "********"}});
    (PROVIDER.copy)(&mut pool);
    assert_eq!(pool, json!({"scaling_group": {"login_password": "[redacted]"}}));
}

#[test]
fn pages_show_what_is_set_and_take_any_document() {
    let pool = json!({"node_config": {"kubelet_configuration": {"evictionHard": {"memory.available": "300Mi"}}},
        "status": {"failed_nodes": 1}});
    let sections = (PROVIDER.describe)(facts("fleet.edit", json!({"pool": pool})).target().unwrap());
    let rows = |title: &str| -> Vec<String> {
        let section = sections.iter().find(|section| section.title == title).unwrap();
        section.rows.iter().map(|row| format!("{}: {}", row.label, row.value)).collect()
    };
    assert_eq!(rows("Kubelet settings"), ["evictionHard: memory.available=300Mi"]);
    assert_eq!(rows("Labels"), ["a: \"\"", "b: 2"]);
    assert_eq!(rows("Node counts"), ["Failed: 1", "Autoscaling: no", "Desired size: 3"]);
    assert!(sections[0].alarming);

    for kind in [Kind::Node, Kind::Policy, Kind::Event] {
        assert_eq!((PROVIDER.describe)(&reading(kind, "id", "it", &Value::Null, &json!([7]))), []);
    }
}
