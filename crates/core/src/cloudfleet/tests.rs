use serde_json::{Value, json};

use super::*;
use crate::facts::{Choice, Facts};
use crate::form::Submission;
use crate::plan::{Draft, Goal, Refusal, Wanted, plan};
use crate::resource::{Phase, Reading, Summary};
use crate::secret::REDACTED;

fn organization() -> Facts {
    let list =
        |name: &str, all: &[&str]| (name.to_owned(), all.iter().map(|one| Choice::new(one, one)).collect());
    let catalogs = [
        list(REGIONS, &["europe-central-1a"]),
        list(TIERS, &["basic", "pro", "enterprise"]),
        list(VERSIONS, &["1.x.x-cfke.x", "1.34.x-cfke.x", "1.35.x-cfke.x"]),
    ];
    Facts { catalogs: catalogs.into(), ..Facts::default() }
}

/// A `pro` cluster with one fleet, and `more` merged into it.
fn cluster(more: Value) -> Facts {
    let mut document = json!({
        "id": "c", "name": "edge", "region": "europe-central-1a", "tier": "pro", "status": "deployed",
        "version_channel": "1.x.x-cfke.x", "release_channel": "rapid", "features": {"gpu_sharing_strategy": "none"},
        "networking": {"pod_cidr": "10.244.0.0/16", "dual_stack": false, "pod_cidr_v6": "2001:db8:1:2::/48"},
    });
    crate::document::merge(&mut document, &more);
    let summary =
        Summary { phase: Phase::Ready, version: Some("1.34.8-cfke.5".into()), ..Summary::default() };
    let mut cluster = Reading::new(Kind::Cluster, "c".into(), summary.clone(), document);
    let fleet = json!({
        "id": "main", "ready": true, "hetzner": {"enabled": true, "apiKey": REDACTED}, "limits": {"cpu": 24},
        "constraints": {"karpenter.sh/capacity-type": ["on-demand", "spot"]},
        "taints": [{"key": "cfke.io/theirs", "effect": "NoSchedule"}],
    });
    cluster.children.push(Reading::new(Kind::Fleet, "main".into(), summary, fleet));
    Facts { cluster: Some(cluster), ..organization() }
}

fn fleet(more: Value) -> Facts {
    let mut facts = Facts { fleet_id: Some("main".into()), ..cluster(json!({})) };
    crate::document::merge(&mut facts.cluster.as_mut().unwrap().children[0].document, &more);
    facts
}

fn try_plan(action: &str, facts: &Facts, input: Value, options: Value) -> Result<Draft, Refusal> {
    plan(PROVIDER.action(action).unwrap(), &Submission { input, options }, None, facts)
        .map(|planned| planned.draft)
}

fn draft(action: &str, facts: &Facts, input: Value) -> Draft {
    try_plan(action, facts, input, Value::Null).unwrap()
}

/// `expected` is the start of "PATH: MESSAGE" of the only error, or empty for input that passes.
#[track_caller]
fn assert_judged(action: &str, facts: &Facts, input: Value, expected: &str) {
    let errors: Vec<String> = match try_plan(action, facts, input.clone(), Value::Null) {
        Ok(_) => vec![],
        Err(Refusal::Invalid(errors)) => {
            errors.iter().map(|one| format!("{}: {}", one.path, one.message)).collect()
        }
        Err(other) => panic!("{other:?}"),
    };
    assert_eq!(errors.len(), usize::from(!expected.is_empty()), "{input}: {errors:?}");
    assert!(errors.iter().all(|error| error.starts_with(expected)), "{input}: {errors:?}");
}

fn new_cluster(more: Value) -> Value {
    let mut input = json!({"name": "edge", "region": "europe-central-1a", "tier": "pro"});
    crate::document::merge(&mut input, &more);
    input
}

#[test]
fn ranges_are_parsed_and_compared() {
    for (networking, expected) in [
        (json!({"pod_cidr": "10.96.0.0/16", "service_cidr": "10.97.0.0/16"}), ""),
        (json!({"dual_stack": true, "pod_cidr_v6": "2001:db8:1:2::/48"}), ""),
        (json!({"dual_stack": true, "pod_cidr_v6": "fd00:1::/56", "service_cidr_v6": "fd00:2::/112"}), ""),
        (json!({"pod_cidr": "10.0.0.0"}), "/networking/pod_cidr: Must be an IPv4 range"),
        (json!({"pod_cidr": "10.0.0.0/33"}), "/networking/pod_cidr: Must be an IPv4 range"),
        (json!({"service_cidr": "fd00::/112"}), "/networking/service_cidr: Must be an IPv4 range"),
        (
            json!({"pod_cidr": "10.1.2.3/16"}),
            "/networking/pod_cidr: Has host bits set. The range that holds it is 10.1.0.0/16",
        ),
        (json!({"pod_cidr": "10.100.0.0/16"}), "/networking/pod_cidr: The pod range 10.100.0.0/16 overlaps"),
        (json!({"service_cidr": "10.0.0.0/8"}), "/networking/service_cidr: The pod range"),
        (json!({"pod_cidr_v6": "fd00:1::/56"}), "/networking/pod_cidr_v6: An IPv6 range needs dual stack"),
        (
            json!({"dual_stack": true, "pod_cidr_v6": "10.0.0.0/16"}),
            "/networking/pod_cidr_v6: Must be an IPv6",
        ),
        (
            json!({"dual_stack": true, "service_cidr_v6": "2001:db8:1:5::/112"}),
            "/networking/service_cidr_v6: The pod",
        ),
    ] {
        assert_judged(
            "cluster.create",
            &organization(),
            new_cluster(json!({"networking": networking})),
            expected,
        );
    }
}

#[test]
fn networking_is_sent_only_where_it_says_something() {
    let sent = |tier: &str, pods: &str| {
        let networking = json!({"pod_cidr": pods, "dual_stack": false, "pod_cidr_v6": "2001:db8:1:2::/48"});
        let input = new_cluster(json!({"tier": tier, "networking": networking}));
        draft("cluster.create", &organization(), input).steps[0].body.get("networking").cloned()
    };
    assert_eq!(sent("basic", "10.244.0.0/16"), None);
    assert_eq!(sent("pro", "10.0.0.0/16"), Some(json!({"pod_cidr": "10.0.0.0/16", "dual_stack": false})));
}

#[test]
fn names_and_version_channels_follow_their_patterns() {
    for name in ["Edge", "-a", "a-", "a_b", "é"] {
        assert_judged(
            "cluster.create",
            &organization(),
            new_cluster(json!({"name": name})),
            "/name: Use lower",
        );
    }
    let right = ["1.X.x", "1.36.0-cfke.2", "1.36.x-a-b.0a+001"].map(|channel| (channel, ""));
    let wrong = ["1.36", "v1.36.x", "01.2.3", "1.2.3-", "1.2.3-01", "1.2.3+", "1.2.3.4", "1.2.3-é"];
    for (channel, expected) in
        right.into_iter().chain(wrong.map(|channel| (channel, "/version_channel: Must")))
    {
        assert_judged("cluster.edit", &cluster(json!({})), json!({"version_channel": channel}), expected);
    }
}

#[test]
fn a_tier_gates_settings_on_the_way_in_and_on_the_way_down() {
    for (setting, path) in [
        (json!({"release_channel": "stable"}), "/release_channel"),
        (json!({"version_channel": "1.34.x-cfke.x"}), "/version_channel"),
        (json!({"features": {"gpu_sharing_strategy": "mps"}}), "/features/gpu_sharing_strategy"),
        (json!({"networking": {"dual_stack": true}}), "/networking/dual_stack"),
    ] {
        let mut input = new_cluster(setting.clone());
        assert_judged("cluster.create", &organization(), input.clone(), "");
        take(&mut input, "/tier");
        assert_judged("cluster.create", &organization(), input, path);
        assert_judged("cluster.edit", &cluster(setting), json!({"tier": "basic"}), "/tier");
    }
    let extended = json!({"release_channel": "extended"});
    assert_judged("cluster.edit", &cluster(json!({})), extended.clone(), "/release_channel: The extended");
    assert_judged("cluster.edit", &cluster(json!({"tier": "platinum"})), extended.clone(), "");
    assert_judged("cluster.edit", &cluster(extended.clone()), json!({"name": "other"}), "");
    assert_judged(
        "cluster.edit",
        &cluster(extended),
        json!({"tier": "basic", "release_channel": "rapid"}),
        "",
    );
}

#[test]
fn what_is_fixed_or_has_no_empty_value_is_refused_in_an_edit() {
    for (input, expected) in [
        (json!({"region": "elsewhere"}), "/region: The region is fixed"),
        (json!({"networking": {"dual_stack": true}}), "/networking/dual_stack: Networking is fixed"),
        (json!({"tier": null}), "/tier: Tier is required"),
        (json!({"features": {"gpu_max_shared_clients_per_gpu": null}}), "/features/gpu_max_shared"),
        (json!({"status": "disabled"}), "/status"),
    ] {
        let facts = cluster(json!({"features": {"gpu_max_shared_clients_per_gpu": 8}}));
        assert_judged("cluster.edit", &facts, input, expected);
    }
}

#[test]
fn a_copy_has_no_id_and_no_ranges_that_it_would_not_use() {
    let mut copy = cluster(json!({"networking": {"pod_cidr": "10.0.0.0/16"}})).current("").clone();
    (PROVIDER.copy)(&mut copy);
    assert_eq!(
        (copy.get("id"), &copy["networking"]),
        (None, &json!({"pod_cidr": "10.0.0.0/16", "dual_stack": false}))
    );
}

#[test]
fn a_version_change_says_what_it_does() {
    let facts = cluster(json!({"version_channel": "1.34.8"}));
    for (channel, words) in [
        ("1.34.x-cfke.x", "Keeps the cluster on Kubernetes 1.34"),
        ("1.35.x-cfke.x", "from 1.34 to Kubernetes 1.35"),
        ("1.x.x-cfke.x", "from 1.34 to each new minor version"),
        ("1.9.x-cfke.x", "cannot be downgraded"),
        ("1.40.x-cfke.x", "quota does not list"),
    ] {
        let draft = draft("cluster.edit", &facts, json!({"version_channel": channel}));
        let said = [draft.consequences, draft.warnings].concat().join(" ");
        assert!(said.contains(words), "{said}");
    }
}

#[test]
fn a_new_fleet_is_checked() {
    let gcp = json!({"enabled": true, "project": "p"});
    let taint = |key| json!([{"key": key, "effect": "NoSchedule"}]);
    for (input, expected) in [
        (json!({"id": "a", "gcp": gcp, "taints": taint("example.com/cfke.io")}), ""),
        (
            json!({"id": "a", "aws": {"enabled": true, "controllerRoleArn": "arn:aws:iam::123456789012:role/a/b"}}),
            "",
        ),
        (json!({"id": "main", "gcp": gcp}), "/id: The cluster already has"),
        (json!({"id": "A", "gcp": gcp}), "/id: Use lower"),
        (json!({"id": "a", "gcp": {"enabled": false}}), "/hetzner/enabled: Switch on"),
        (json!({"id": "a", "gcp": gcp, "hetzner": {"apiKey": "k"}}), "/hetzner/enabled: Say whether"),
        (json!({"id": "a", "hetzner": {"enabled": true}}), "/hetzner/apiKey: Hetzner API token is required"),
        (json!({"id": "a", "hetzner": {"enabled": true, "apiKey": "****"}}), "/hetzner/apiKey: Asterisks"),
        (json!({"id": "a", "hetzner": {"enabled": true, "apiKey": REDACTED}}), "/hetzner/apiKey: [redacted]"),
        (
            json!({"id": "a", "aws": {"enabled": true, "controllerRoleArn": "role"}}),
            "/aws/controllerRoleArn: Must",
        ),
        (
            json!({"id": "a", "gcp": gcp, "taints": taint("karpenter.sh/x")}),
            "/taints/0/key: Cloudfleet reserves",
        ),
        (
            json!({"id": "a", "gcp": gcp, "constraints": {"kubernetes.io/arch": []}}),
            "/constraints/kubernetes.io~1arch",
        ),
    ] {
        assert_judged("fleet.create", &cluster(json!({})), input, expected);
    }
}

#[test]
fn a_cloud_that_we_do_not_know_counts_unless_it_is_left_out() {
    let (off, with_upcloud) =
        (json!({"hetzner": {"enabled": false}}), fleet(json!({"upcloud": {"enabled": true}})));
    assert_judged("fleet.edit", &fleet(json!({})), off.clone(), "/hetzner/enabled: Switch on");
    assert_judged("fleet.edit", &with_upcloud, off.clone(), "");
    let left_out = try_plan("fleet.edit", &with_upcloud, off, json!({"leave_out": ["/upcloud"]}));
    assert!(matches!(left_out, Err(Refusal::Invalid(_))));
}

#[test]
fn another_spelling_of_the_present_state_sends_nothing() {
    let input = json!({
        "aws": {"enabled": false},
        "constraints": {"karpenter.sh/capacity-type": ["spot", "on-demand"], "cfke.io/instance-family": []},
        "taints": [{"key": "cfke.io/theirs", "value": "", "effect": "NoSchedule"}],
    });
    let mut facts = fleet(json!({}));
    facts.cluster.as_mut().unwrap().children[0].document["taints"][0]["value"] = "".into();
    assert_eq!(draft("fleet.edit", &facts, input).steps, []);
}

#[test]
fn a_new_key_alone_is_shown_only_by_the_time_of_the_update() {
    let goal = |input| {
        let submission = Submission { input, options: Value::Null };
        fleet_plans::edit(&submission, &fleet(json!({}))).steps.remove(0).evidence.goal
    };
    let moved = Wanted::Moved { path: "/updated_at".into() };
    assert_eq!(goal(json!({"hetzner": {"apiKey": REDACTED}})), Goal::Settled(vec![moved]));
    let both = goal(json!({"hetzner": {"apiKey": REDACTED}, "limits": {"cpu": 8}}));
    assert_eq!(both, Goal::Settled(vec![Wanted::value("/limits/cpu", 8)]));
}

#[test]
fn only_unknown_keys_can_be_left_out() {
    let more = json!({
        "upcloud": {"enabled": true, "zones": [{"a": 1}]},
        "constraints": {"cfke.io/gpu": ["a100"]},
        "taints": [{"key": "k", "since": 1}],
    });
    let unknown = FLEET.unknown(fleet(more).current(""));
    assert_eq!(
        unknown,
        ["/constraints/cfke.io~1gpu", "/taints/0/since", "/upcloud", "/upcloud/enabled", "/upcloud/zones"]
    );
    assert!(FLEET.leave_out_field(&fleet(json!({}))).is_none());
    let known = try_plan(
        "cluster.edit",
        &cluster(json!({"new": 1})),
        json!({"name": "a"}),
        json!({"leave_out": ["/tier"]}),
    );
    assert!(matches!(known, Err(Refusal::Invalid(_))));
}

#[test]
fn the_shapes_know_every_field_of_the_forms() {
    for (shape, action, facts) in
        [(CLUSTER, "cluster.edit", cluster(json!({}))), (FLEET, "fleet.edit", fleet(json!({})))]
    {
        for field in (PROVIDER.action(action).unwrap().fields)(&facts) {
            let mut document = json!({});
            crate::document::put(&mut document, &field.path, 1.into());
            assert_eq!(shape.unknown(&document), [""; 0]);
            let is_sent = shape.body(document, &json!({}), &Value::Null).pointer(&field.path).is_some();
            assert_eq!(is_sent, field.fixed.is_none(), "{}", field.path);
        }
    }
}
