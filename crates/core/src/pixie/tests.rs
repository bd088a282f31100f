use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::api::CheckResult;
use crate::document::merge;
use crate::facts::Facts;
use crate::form::Submission;
use crate::plan::{Draft, Refusal, drop_blanks, keep_edited, plan};
use crate::resource::{Phase, Reading, Summary};

fn reading(kind: Kind, id: &str, document: Value) -> Reading {
    Reading::new(
        kind,
        id.into(),
        Summary { name: id.into(), phase: Phase::Ready, ..Summary::default() },
        document,
    )
}

/// A cluster with an operator and the namespace.
fn cluster() -> Facts {
    let namespace = Namespace { name: "pl".into(), exists: Some(true) };
    let ground = Ground { crd: true, operator: Operator::Running, namespace, ..Ground::default() };
    let children = vec![ground.reading(), reading(Kind::Object, "namespaces/pl", json!({}))];
    Facts {
        cluster: Some(Reading { children, ..reading(Kind::Cluster, "web", json!({})) }),
        ..Facts::default()
    }
}

/// The same with a Vizier, into whose object `more` is merged.
fn installed(more: Value) -> Facts {
    let own = json!({"vizier-name": "pixie", "team": "sre"});
    let mut vizier = json!({
        "metadata": {"name": "pixie", "namespace": "pl"},
        "spec": {"version": "0.14.15", "deployKey": "[redacted]", "pemMemoryLimit": "2Gi", "pod": {"labels": own}},
    });
    merge(&mut vizier, &more);
    let mut facts = Facts { item: Some((Kind::Vizier, "pixie".into())), ..cluster() };
    facts.cluster.as_mut().unwrap().children.push(reading(Kind::Vizier, "pixie", vizier));
    facts
}

fn try_plan(verb: &str, facts: &Facts, input: Value) -> Result<Draft, Refusal> {
    let action = ACTIONS.iter().find(|action| action.name.ends_with(verb)).unwrap();
    let mut submission = Submission { input, options: Value::Null };
    keep_edited(action, &mut submission, None, facts);
    drop_blanks(action, &mut submission, facts);
    plan(action, &submission, None, facts).map(|planned| planned.draft)
}

/// Each as "PATH: MESSAGE".
fn errors(verb: &str, facts: &Facts, spec: Value) -> Vec<String> {
    match try_plan(verb, facts, json!({"spec": spec})) {
        Err(Refusal::Invalid(errors)) => {
            errors.iter().map(|it| format!("{}: {}", it.path, it.message)).collect()
        }
        other => other.map(|_| vec![]).unwrap(),
    }
}

#[test]
fn what_the_api_server_would_take_is_refused() {
    let resources = |resources: Value| json!({"pod": {"resources": resources}});
    let toleration = |row: Value| json!({"pod": {"tolerations": [row]}});
    let collectors = |params: Value| json!({"dataCollectorParams": params});
    for (mut spec, expected) in [
        (json!({"pemMemoryLimit": "banana"}), "/spec/pemMemoryLimit: Must be a quantity"),
        (json!({"pemMemoryLimit": "2GB"}), "/spec/pemMemoryLimit: Must be a quantity"),
        (json!({"pemMemoryRequest": "-1Gi"}), "/spec/pemMemoryRequest: Must be a quantity"),
        (json!({"pemMemoryLimit": "1023Mi"}), "/spec/pemMemoryLimit: Pixie needs at least 1Gi"),
        (json!({"pemMemoryLimit": "2048m"}), "/spec/pemMemoryLimit: Pixie needs at least 1Gi"),
        (
            json!({"pemMemoryLimit": "2G", "pemMemoryRequest": "2Gi"}),
            "/spec/pemMemoryRequest: The request, 2Gi",
        ),
        (json!({"pemMemoryLimit": "1024Mi", "pemMemoryRequest": "1Gi"}), ""),
        (json!({"pemMemoryRequest": "4Gi"}), ""),
        (resources(json!({"limits": {"cpu": 0.5}})), "/spec/pod/resources/limits/cpu: Must be a quantity"),
        (
            resources(json!({"limits": {"memory": "512m"}})),
            "/spec/pod/resources/limits/memory: Megabytes are Mi",
        ),
        (
            resources(json!({"limits": {"cpu": "900m"}, "requests": {"cpu": 1}})),
            "/spec/pod/resources/requests/cpu: The request",
        ),
        (
            json!({"patches": {"vizier-pem": "{spec: 1}"}}),
            "/spec/patches/vizier-pem: The patch for `vizier-pem` is not JSON",
        ),
        (
            json!({"patches": {"vizier-pem": "[]"}}),
            "/spec/patches/vizier-pem: The patch for `vizier-pem` must be",
        ),
        (
            collectors(json!({"datastreamBufferSize": -1})),
            "/spec/dataCollectorParams/datastreamBufferSize: Must be at least",
        ),
        (
            collectors(json!({"datastreamBufferSize": 3_000_000_000_u32})),
            "/spec/dataCollectorParams/datastreamBufferSize: Must be at most",
        ),
        (
            collectors(json!({"customPEMFlags": {"A": "x\"\n- b"}})),
            "/spec/dataCollectorParams/customPEMFlags/A: Must not hold",
        ),
        (
            collectors(json!({"customPEMFlags": {"A: b": "x"}})),
            "/spec/dataCollectorParams/customPEMFlags/A: b: A variable's",
        ),
        (toleration(json!({"value": "x"})), "/spec/pod/tolerations/0/key: Give a key"),
        (
            toleration(json!({"key": "a", "operator": "Exists", "value": "x"})),
            "/spec/pod/tolerations/0/value: Exists takes",
        ),
        (
            toleration(json!({"key": "a", "tolerationSeconds": 5})),
            "/spec/pod/tolerations/0/tolerationSeconds: Seconds",
        ),
        (toleration(json!({"operator": "Exists"})), ""),
        (json!({"version": "0.14.15-"}), "/spec/version: Must be a version"),
        (json!({"registry": "/"}), "/spec/registry: Must be a host"),
        (json!({"pemMemoryLimit": "99999Ei"}), "/spec/pemMemoryLimit: Must be a quantity"),
        (json!({"deployKey": "a\"b"}), "/spec/deployKey: Must not hold quotes"),
        (json!({"pod": {"labels": {"px-dep-2": "a"}}}), "/spec/pod/labels: This looks like a deploy key"),
        (json!({"dataAccess": "px-dep-2"}), "/spec/dataAccess: `[redacted]` is not on offer"),
        (json!({"version": "v0.14.15"}), "/spec/version: Must be a version"),
        (json!({"cloudAddr": "https://px.example.com"}), "/spec/cloudAddr: Must be a host and a port"),
        (json!({"dataAccess": "PIIRestricted"}), "/spec/dataAccess: `PIIRestricted` is not on offer"),
        (json!({"pod": {"labels": {"a": "b c"}}}), "/spec/pod/labels/a: The value of"),
        (json!({"deployKey": null}), "/spec/deployKey: Give a deploy key"),
        (
            json!({"customDeployKeySecret": "mine"}),
            "/spec/customDeployKeySecret: Give a deploy key or a Secret",
        ),
    ] {
        spec.as_object_mut().unwrap().entry("deployKey").or_insert("px-dep-1".into());
        let found = errors("create", &cluster(), spec.clone());
        assert!(
            found.len() == usize::from(!expected.is_empty())
                && found.iter().all(|it| it.starts_with(expected)),
            "{spec}: {found:?}"
        );
    }
}

#[test]
fn an_edit_is_judged_with_what_stays_and_only_in_what_it_changes() {
    let facts = installed(json!({"spec": {"registry": "https://wrong", "novel": 1}}));
    let once = "Only the first deploy reads this";
    for (spec, expected) in [
        (json!({"pemMemoryRequest": "3Gi"}), "must not be above the limit, 2Gi"),
        (json!({"version": null}), "cannot be cleared"),
        (json!({"deployKey": "px-dep-2"}), once),
        (json!({"cloudAddr": "a.example:443"}), once),
        (json!({"devCloudNamespace": "plc"}), once),
        (json!({"clusterName": "b"}), once),
        (json!({"disableAutoUpdate": true}), once),
        (json!({"pod": {"labels": {"vizier-name": null}}}), "The operator sets this one"),
        (json!({"pod": {"labels": {"vizier-name": "other"}}}), "The operator sets this one"),
    ] {
        let found = errors("edit", &facts, spec.clone());
        assert!(found.len() == 1 && found[0].contains(expected), "{spec}: {found:?}");
    }
    let mut whole = facts.current("").clone();
    merge(&mut whole, &json!({"spec": {"dataAccess": "Restricted"}}));
    assert_eq!(
        try_plan("edit", &facts, whole).unwrap().steps[0].body,
        json!({"spec": {"dataAccess": "Restricted"}})
    );
}

#[test]
fn the_operators_entry_is_hidden_and_kept_and_zero_is_nothing() {
    let facts = installed(json!({"spec": {"useEtcdOperator": true}}));
    let labels = fields::edit(&facts).into_iter().find(|field| field.path == LABELS).unwrap();
    assert_eq!(labels.initial, json!({"team": "sre"}));
    let patch = |spec: Value| {
        try_plan("edit", &facts, json!({"spec": spec}))
            .unwrap()
            .steps
            .first()
            .map(|step| step.body["spec"].clone())
    };
    assert_eq!(patch(json!({"pod": null})).unwrap(), json!({"pod": {"labels": {"team": null}}}));
    assert_eq!(patch(json!({"useEtcdOperator": false})).unwrap(), json!({"useEtcdOperator": null}));
    assert_eq!(patch(json!({"autopilot": false, "dataCollectorParams": {"datastreamBufferSize": 0}})), None);
    assert_eq!(patch(json!({"disableAutoUpdate": false})), None);
}

#[test]
fn a_quantity_in_another_spelling_is_no_change() {
    let limits = |cpu| json!({"spec": {"pod": {"resources": {"limits": {"cpu": cpu}}}}});
    let changes = |cpu| try_plan("edit", &installed(limits("500m")), limits(cpu)).unwrap().changes.len();
    assert_eq!([changes("0.5"), changes("0.6")], [0, 1]);
}

#[test]
fn an_edit_with_no_input_sends_nothing() {
    assert_eq!(try_plan("edit", &installed(json!({})), Value::Null).unwrap().steps, []);
}

#[test]
fn a_plan_says_that_helm_can_undo_it() {
    let facts = installed(json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "px"}}}));
    for (verb, input) in [("edit", json!({"spec": {"pemMemoryLimit": "3Gi"}})), ("delete", json!({}))] {
        assert!(
            try_plan(verb, &facts, input)
                .unwrap()
                .consequences
                .iter()
                .any(|line| line.contains("Helm release px"))
        );
    }
}

#[test]
fn nodes_that_are_too_small_or_too_old_are_named() {
    let node = |name: &str, memory: &str, more: Value| {
        let mut info =
            json!({"kernelVersion": "4.14.0-1.el7", "kubeletVersion": "v1.21.0", "architecture": "arm64"});
        merge(&mut info, &more);
        reading(Kind::Kubelet, name, json!({"status": {"capacity": {"memory": memory}, "nodeInfo": info}}))
    };
    let mut facts = cluster();
    assert_eq!(checks::nodes(&facts, &Value::Null).result, CheckResult::Unknown);
    facts.cluster.as_mut().unwrap().children.push(node("eight", "7900Mi", json!({})));
    assert_eq!(checks::nodes(&facts, &Value::Null).result, CheckResult::Passed);
    assert!(
        checks::nodes(&facts, &json!({"spec": {"pemMemoryRequest": "3Gi"}}))
            .detail
            .contains("3.0 GiB is over a quarter")
    );

    facts.cluster.as_mut().unwrap().children.extend([
        node("four", "4Gi", json!({})),
        node("vast", &format!("{}n", u128::MAX), json!({})),
        node("centos", "8Gi", json!({"kernelVersion": "3.10.0-1160.el7.x86_64"})),
        node("aged", "8Gi", json!({"kubeletVersion": "v1.9.11"})),
        node("power", "8Gi", json!({"architecture": "ppc64le"})),
    ]);
    let detail = checks::nodes(&facts, &Value::Null).detail;
    for words in ["memory: four.", "4.14: centos.", "1.21: aged.", "arm64: power."] {
        assert!(detail.contains(words), "{detail}");
    }
}

#[test]
fn a_vizier_is_ready_only_on_the_operators_word() {
    use Operator::{Absent, Running};
    for (reconciliation, health, operator, minutes, phase, outcome) in [
        ("", "", Running, 1, Phase::Creating, None),
        ("", "", Running, 20, Phase::Unknown, None),
        ("", "", Absent, 0, Phase::Unknown, None),
        ("Ready", "", Running, 1, Phase::Creating, None),
        ("Ready", "", Running, 20, Phase::Unknown, None),
        ("Updating", "Unhealthy", Running, 99, Phase::Updating, None),
        ("Updating", "Unhealthy", Absent, 99, Phase::Failed, Some(Phase::Degraded)),
        ("Ready", "Disconnected", Running, 99, Phase::Failed, Some(Phase::Degraded)),
        ("Failed", "Healthy", Running, 99, Phase::Failed, None),
        ("Ready", "Healthy", Running, 99, Phase::Ready, None),
    ] {
        let vizier = json!({"status": {"reconciliationPhase": reconciliation, "vizierPhase": health}});
        let summary = summary(&vizier, operator, Duration::from_secs(60 * minutes));
        assert_eq!((summary.phase, summary.outcome()), (phase, outcome.unwrap_or(phase)), "{vizier}");
        assert_eq!(summary.reason.is_some(), matches!(phase, Phase::Failed | Phase::Unknown), "{vizier}");
    }
}

#[test]
fn no_input_or_object_is_too_odd() {
    let mut rng = fastrand::Rng::with_seed(7);
    let odd = [
        json!(null),
        json!(0),
        json!(-1.5),
        json!(""),
        json!("é/.."),
        json!([7, {}]),
        json!({"": null, "a": []}),
        json!(true),
    ];
    let paths = Vec::from_iter(spec_paths().chain([
        "",
        "/spec",
        "/spec/pod",
        "/status",
        "/metadata",
        NAME,
        NAMESPACE,
    ]));
    for _ in 0..300 {
        let [object, input] = [(); 2].map(|()| {
            let mut document = json!({});
            (0..3).for_each(|_| {
                crate::document::put(
                    &mut document,
                    rng.choice(&paths).unwrap(),
                    rng.choice(&odd).unwrap().clone(),
                )
            });
            document
        });
        let facts = installed(object);
        sections(facts.target().unwrap());
        checks(&facts);
        for (verb, facts) in [("create", &cluster()), ("edit", &facts), ("delete", &facts)] {
            let sought = objects::sought(&Submission { input: input.clone(), options: Value::Null }, facts);
            assert!(sought.iter().all(|id| id.is_ascii() && !id.contains("..")));
            if let Ok(draft) = try_plan(verb, facts, input.clone()) {
                assert_eq!(draft.changes.is_empty(), draft.steps.is_empty());
            }
        }
    }
}
