use super::*;
use crate::document::{at, put};
use crate::form::{Control, Field};
use crate::secret::REDACTED;

/// What a form sends if only its empty, required fields are filled in.
fn barely_filled(fields: &[Field]) -> Value {
    let mut input = json!({});
    for field in fields.iter().filter(|field| !field.api_only) {
        let shown = field.when.iter().all(|when| when.is_met_by(at(&input, &when.path)));
        let value = match &field.control {
            _ if !shown => continue,
            Control::Rows { fields, .. } if field.initial == json!([{}]) => json!([barely_filled(fields)]),
            _ if !field.initial.is_null() => field.initial.clone(),
            Control::Many { .. } if field.required => json!(["typed"]),
            _ if field.required => json!("typed"),
            _ => continue,
        };
        put(&mut input, &field.path, value);
    }
    input
}

#[test]
fn the_forms_of_both_creates_start_with_values_that_work() {
    for action in ["cluster.create", "fleet.create"] {
        let input = barely_filled(&(PROVIDER.action(action).unwrap().fields)(&facts(action, json!({}))));
        assert_says(&draft(action, input, json!({}), json!({})), "The node pool typed starts 2 nodes");
    }
}

#[test]
fn a_new_cluster_is_managed_and_keeps_no_secret_in_its_plan() {
    let pool = new_pool(json!({"scaling_group": {"login_password": "hunter2", "desired_size": 2},
        "kubernetes_config": {"user_data": "c2VjcmV0"}}));
    let input =
        new_cluster(json!({"nodepools": [pool], "control_plane_config": {"login_password": "hunter2"}}));
    let draft = draft("cluster.create", input, json!({}), json!({}));
    let (body, whole) = (&draft.steps[0].body, serde_json::to_string(&draft).unwrap());
    assert_eq!(body["cluster_type"], "ManagedKubernetes");
    assert_eq!(body["nodepools"][0]["scaling_group"]["login_password"], REDACTED);
    assert!(!whole.contains("hunter2") && !whole.contains("c2VjcmV0"), "{whole}");
    assert_says(&draft, "starts 2 nodes (ecs.g7.xlarge)");
    assert_says(&draft, "only from its VPC");
}

#[test]
fn tags_are_written_by_key_and_acks_own_stay() {
    let input =
        json!({"name": "mart", "tags": [{"key": "team", "value": "a"}, {"key": "bare", "value": ""}]});
    let edited = draft("cluster.edit", input, json!({}), json!({}));
    let expected = json!([
        ["UntagResources", {"tag_keys": ["env"]}],
        ["TagResources", {"tags": [{"key": "team", "value": "a"}, {"key": "bare"}]}],
        ["ModifyCluster", {"name": "mart"}],
    ]);
    assert_eq!(calls(&edited), expected);
    let cleared = draft("cluster.edit", json!({"tags": null}), json!({}), json!({}));
    assert_eq!(calls(&cleared), json!([["UntagResources", {"tag_keys": ["env"]}]]));
}

#[test]
fn an_upgrade_takes_the_control_plane_alone_and_then_each_pool() {
    let whole = draft("cluster.upgrade", json!({}), json!({}), json!({}));
    let policy = json!({"max_parallelism": 1, "max_failed_nodes": 0, "pause_policy": "NotPause"});
    let first = json!(["UpgradeCluster", {"next_version": NEW, "master_only": true}]);
    let second = json!(["UpgradeClusterNodepool", {"kubernetes_version": NEW, "use_replace": false, "rolling_policy": policy}]);
    assert_eq!(calls(&whole), json!([first, second]));
    assert_eq!((whole.steps[1].fleet_id.as_deref(), &whole.confirm), (Some("np1"), &None));
    assert_says(&whole, "no way back");

    let edge = json!({"pool": {"nodepool_info": {"type": "edge"}}});
    let ahead = json!({"pool": {"version": "1.34.1-aliyun.1"}});
    for (options, patch) in [(json!({"master_only": true}), json!({})), (json!({}), edge), (json!({}), ahead)]
    {
        let alone = draft("cluster.upgrade", json!({}), options, patch);
        assert_eq!(calls(&alone), json!([first]));
        assert_says(&alone, "keep their version: web");
    }
    let replacing = draft("cluster.upgrade", json!({}), json!({"use_replace": true}), json!({}));
    assert_eq!(replacing.confirm.as_deref(), Some("shop"));
    assert_says(&replacing, "erases its system disk");
}

#[test]
fn with_no_upgrade_on_offer_a_new_one_is_refused_and_one_under_way_goes_on() {
    let newest = Facts { catalogs: [].into(), ..facts("cluster.upgrade", json!({})) };
    assert!(matches!(attempt("cluster.upgrade", json!({}), json!({}), &newest), Err(Refusal::Invalid(_))));
    assert_eq!((upgrade::CLUSTER.availability)(&newest), Availability::Now);
}

#[test]
fn a_deletion_asks_for_just_what_its_lists_say() {
    let resource = |(id, kind, by_default, changeable): (&str, &str, bool, bool)| Choice {
        document: json!({"resource_type": kind, "auto_create": i32::from(id != "lb-mine"),
            "delete_behavior": {"delete_by_default": by_default, "changeable": changeable}}),
        ..Choice::new(id, id)
    };
    let resources = [
        ("lb-api", "ALIYUN::SLB::LoadBalancer", true, false),
        ("lb-svc", "SLB", true, true),
        ("lb-mine", "SLB", false, true),
        ("logs", "SLS_Data", false, true),
        ("nat", "ALIYUN::VPC::NatGateway", true, true),
        ("vpc", "VPC", false, false),
        ("i-3", "ALIYUN::ECS::Instance", true, false),
    ];
    let mut facts = facts("cluster.delete", json!({}));
    facts.catalogs.insert(RESOURCES.to_owned(), resources.map(resource).into());
    let modes = |draft: &Draft| -> Vec<String> {
        list(&draft.steps[0].body["delete_options"])
            .iter()
            .map(|one| word(&one["delete_mode"]).to_owned())
            .collect()
    };

    let usual = attempt("cluster.delete", json!({}), json!({}), &facts).unwrap();
    assert_says(
        &usual,
        "Released: ALIYUN::SLB::LoadBalancer lb-api; ALIYUN::VPC::NatGateway nat; SLB lb-svc.",
    );
    assert_says(&usual, "Kept, and still billed: SLB lb-mine; SLS_Data logs; VPC vpc.");
    assert_says(&usual, "released, with their disks: node-1, node-2.");
    assert_says(&usual, "still billed: node-3.");
    assert_eq!(modes(&usual), ["delete", "retain", "retain", "retain", "retain"]);
    assert_eq!(usual.steps[0].body["retain_resources"], json!(["lb-mine", "logs"]));
    assert_eq!(
        (&usual.steps[0].body["retain_all_resources"], usual.confirm.as_deref()),
        (&json!(false), Some("shop"))
    );

    let options =
        json!({"delete_options": {"SLB": "retain", "SLS_Data": "delete"}, "retain_resources": ["nat"]});
    let chosen = attempt("cluster.delete", json!({}), options, &facts).unwrap();
    assert_says(&chosen, "Released: ALIYUN::SLB::LoadBalancer lb-api; SLS_Data logs.");
    assert_eq!(modes(&chosen), ["retain", "retain", "delete", "retain", "retain"]);
    assert_eq!(chosen.steps[0].body["retain_resources"], json!(["lb-mine", "lb-svc", "nat"]));

    let fixed = attempt("cluster.delete", json!({}), json!({"retain_resources": ["lb-api"]}), &facts);
    assert!(matches!(fixed, Err(Refusal::Invalid(_))), "{fixed:?}");
}

#[test]
fn a_deletion_keeps_nothing_on_a_guess_and_tells_of_nodes_outside_pools() {
    let resource = |(id, kind)| Choice { document: json!({"resource_type": kind}), ..Choice::new(id, id) };
    let mut facts = facts("cluster.delete", json!({}));
    facts
        .catalogs
        .insert(RESOURCES.to_owned(), [("i-1", "ECS"), ("sg-1", "SecurityGroup")].map(resource).into());
    facts.cluster.as_mut().unwrap().summary.size = Some(5);
    let usual = attempt("cluster.delete", json!({}), json!({}), &facts).unwrap();
    assert_eq!(usual.steps[0].body["retain_resources"], Value::Null);
    assert_says(&usual, "does not say beforehand: SecurityGroup sg-1.");
    assert_says(&usual, "with their disks: node-1, node-2.");
    assert_says(&usual, "2 nodes outside any node pool");
    let chosen = attempt("cluster.delete", json!({}), json!({"retain_resources": ["sg-1"]}), &facts).unwrap();
    assert_eq!(chosen.steps[0].body["retain_resources"], json!(["sg-1"]));
}

#[test]
fn a_kubeconfig_always_has_a_lifetime_and_an_address_that_exists() {
    let public = json!({"cluster": {"master_url": r#"{"api_server_endpoint": "https://203.0.113.9:6443"}"#}});
    for (input, patch, minutes, private) in [
        (json!({}), public.clone(), 60, false),
        (json!({"TemporaryDurationMinutes": 15, "PrivateIpAddress": true}), public, 15, true),
        (json!({}), json!({}), 60, true),
    ] {
        let draft = draft("cluster.kubeconfig", input, json!({}), patch);
        assert_eq!(
            draft.steps[0].body,
            json!({"TemporaryDurationMinutes": minutes, "PrivateIpAddress": private})
        );
    }
}
