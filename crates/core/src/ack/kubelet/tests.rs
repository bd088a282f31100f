use serde_json::{Value, json};

use super::{CONFIGURE, ROOT};
use crate::document::put;
use crate::facts::Facts;
use crate::form::Submission;
use crate::plan::{Draft, Refusal, plan};
use crate::resource::{Kind, Reading, Summary};

fn patch(settings: Value) -> Value {
    let mut document = json!({});
    put(&mut document, ROOT, settings);
    document
}

/// A pool of 12 nodes.
fn facts(version: &str, settings: Value) -> Facts {
    let summary = Summary { name: "web".into(), size: Some(12), ..Summary::default() };
    let pool = Reading::new(Kind::Fleet, "np".into(), summary, patch(settings));
    let summary = Summary { version: Some(version.into()), ..Summary::default() };
    let cluster =
        Reading { children: vec![pool], ..Reading::new(Kind::Cluster, "c".into(), summary, json!({})) };
    Facts { cluster: Some(cluster), fleet_id: Some("np".into()), ..Facts::default() }
}

fn planned(facts: &Facts, edit: Value, options: Value) -> Result<Draft, Refusal> {
    plan(&CONFIGURE, &Submission { input: patch(edit), options }, None, facts).map(|planned| planned.draft)
}

/// Each error as `path: message`.
fn errors(current: Value, edit: Value) -> Vec<String> {
    match planned(&facts("1.32.1-aliyun.1", current), edit, Value::Null) {
        Err(Refusal::Invalid(errors)) => {
            errors.iter().map(|it| format!("{}: {}", it.path.trim_start_matches(ROOT), it.message)).collect()
        }
        other => other.map(|_| vec![]).unwrap(),
    }
}

fn static_memory(reserved: &str) -> Value {
    json!({
        "memoryManagerPolicy": "Static",
        "featureGates": {"MemoryManager": true},
        "kubeReserved": {"memory": "1Gi"},
        "systemReserved": {"memory": "0.5Gi"},
        "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}, {"numaNode": 1, "limits": {"memory": reserved}}],
    })
}

#[test]
fn refuses_what_would_stop_kubelet() {
    let gated = json!({"cpuCFSQuotaPeriod": "10ms", "featureGates": {"CustomCPUCFSQuotaPeriod": true}});
    let soft = json!({"evictionSoft": {"memory.available": "1Gi"}, "evictionSoftGracePeriod": {"memory.available": "1m"}});
    for (current, edit, start) in [
        (json!({}), json!({"containerLogMaxSize": "10MB"}), "/containerLogMaxSize: Must be a quantity"),
        (
            json!({}),
            json!({"containerLogMonitorInterval": "10"}),
            "/containerLogMonitorInterval: Must be a duration",
        ),
        (
            json!({}),
            json!({"evictionHard": {"memory.available": "120%"}}),
            "/evictionHard/memory.available: Must",
        ),
        (
            json!({}),
            json!({"evictionHard": {"memory.available": ""}}),
            "/evictionHard/memory.available: Must",
        ),
        (json!({}), json!({"evictionHard": {"memory": "1Gi"}}), "/evictionHard/memory: `memory` is none of"),
        (json!({}), json!({"kubeReserved": {"cpu": 1}}), "/kubeReserved/cpu: Must be a quantity"),
        (json!({}), json!({"featureGates": {"A": "true"}}), "/featureGates/A: `A` must be true or false"),
        (json!({}), json!({"featureGates": {"A=true,B": true}}), "/featureGates/A=true,B: "),
        (json!({}), json!({"allowedUnsafeSysctls": ["vm.swappiness"]}), "/allowedUnsafeSysctls: `vm."),
        (json!({}), json!({"clusterDNS": ["dns.invalid"]}), "/clusterDNS: `dns.invalid` is not"),
        (
            json!({"eventBurst": 10}),
            json!({"eventRecordQPS": 11}),
            "/eventBurst: Must not be under the rate, which is 11",
        ),
        (
            json!({}),
            json!({"imageGCHighThresholdPercent": 80}),
            "/imageGCHighThresholdPercent: Must be above",
        ),
        (json!({}), json!({"imageGCLowThresholdPercent": 85}), "/imageGCLowThresholdPercent: Must be below"),
        (
            json!({}),
            json!({"evictionSoft": {"pid.available": "5%"}}),
            "/evictionSoft/pid.available: `pid.available` needs a grace",
        ),
        (
            soft,
            json!({"evictionSoft": null}),
            "/evictionSoftGracePeriod/memory.available: `memory.available` needs a soft",
        ),
        (json!({}), json!({"cpuCFSQuotaPeriod": "10ms"}), "/cpuCFSQuotaPeriod: This needs the feature gate"),
        (gated, json!({"featureGates": {"CustomCPUCFSQuotaPeriod": null}}), "/cpuCFSQuotaPeriod: This needs"),
        (json!({}), json!({"serverTLSBootstrap": true}), "/serverTLSBootstrap: This needs the feature gate"),
        (json!({}), static_memory("800Mi"), "/reservedMemory: With a static memory policy"),
        (
            static_memory("812Mi"),
            json!({"evictionHard": {"memory.available": "1Gi"}}),
            "/reservedMemory: With",
        ),
        (json!({}), static_memory("much"), "/reservedMemory/1/limits/memory: Must be a quantity"),
    ] {
        let errors = errors(current, edit.clone());
        assert!(matches!(errors.as_slice(), [one] if one.starts_with(start)), "{edit}: {errors:?}");
    }
    assert_eq!(errors(json!({}), static_memory("812Mi")), [""; 0]);
    assert_eq!(errors(json!({}), json!({"cpuCFSQuotaPeriod": "0.1s"})), [""; 0]);
}

#[test]
fn what_is_wrong_already_does_not_stop_another_edit() {
    let odd = json!({"serverTLSBootstrap": true, "eventRecordQPS": 90, "eventBurst": 1, "evictionSoft": {"odd": 7}, "memoryManagerPolicy": "none"});
    let draft = planned(&facts("1.32.1", odd), json!({"maxPods": 64}), Value::Null).unwrap();
    assert_eq!((&draft.steps[0].body, draft.warnings.len()), (&json!({"maxPods": 64}), 0));
}

#[test]
fn a_value_outside_the_recommended_range_only_warns() {
    let edit = json!({"kubeAPIQPS": 51, "kubeAPIBurst": 100, "containerLogMonitorInterval": "1m1s", "readOnlyPort": 10255});
    let draft = planned(&facts("1.32.1", json!({})), edit.clone(), Value::Null).unwrap();
    assert_eq!(draft.steps[0].body, edit);
    assert_eq!(draft.warnings.len(), 3, "{:?}", draft.warnings);
    assert_eq!(draft.warnings[0], "API calls a second: Outside the range that ACK recommends, 1 to 50.");
}

#[test]
fn the_plan_says_how_many_kubelets_restart_and_how_many_at_a_time() {
    let (mut facts, edit) = (facts("1.32.1", json!({})), json!({"maxPods": 64}));
    let said = |facts: &Facts, options| planned(facts, edit.clone(), options).unwrap();
    assert_eq!(said(&facts, Value::Null).consequences[0], "Restarts kubelet on 12 nodes, 1 at a time.");
    let faster = said(&facts, json!({"rolling_policy": {"max_parallelism": 4}}));
    assert_eq!(faster.consequences[0], "Restarts kubelet on 12 nodes, 4 at a time.");
    assert_eq!(
        faster.steps[0].options,
        json!({"rolling_policy": {"max_parallelism": 4, "max_failed_nodes": 0}})
    );

    facts.cluster.as_mut().unwrap().children[0].document["auto_scaling"] = json!({"enable": true});
    let scaling = said(&facts, Value::Null);
    assert!(!scaling.consequences.concat().contains("12") && scaling.warnings[0].contains("12 nodes"));
}

#[test]
fn what_is_cleared_is_spelt_out_where_it_can_be() {
    let current = json!({"kubeAPIQPS": 8, "cpuCFSQuota": false, "clusterDNS": ["192.0.2.1"], "maxPods": 64});
    let wanted = json!({"kubeAPIQPS": 5, "cpuCFSQuota": true, "clusterDNS": [], "maxPods": null});
    let each = json!({"kubeAPIQPS": null, "cpuCFSQuota": null, "clusterDNS": null, "maxPods": null});
    for edit in [each, Value::Null] {
        let draft = planned(&facts("1.32.1", current.clone()), edit, Value::Null).unwrap();
        assert_eq!(draft.steps[0].body, wanted);
        assert!(draft.warnings[0].contains("may keep the old value"));
    }
}

#[test]
fn a_new_pools_settings_are_held_to_the_same_rules() {
    let path = |settings| {
        super::creation_errors(&settings, "/new").into_iter().map(|it| it.path).collect::<Vec<_>>()
    };
    assert_eq!(path(json!({"maxPods": "lots"})), ["/new/maxPods"]);
    assert_eq!(path(json!({"evictionSoft": {"pid.available": "5%"}})), ["/new/evictionSoft/pid.available"]);
    assert_eq!([path(json!({"maxPods": 64})), path(json!({})), path(Value::Null)], [[""; 0]; 3]);
}

#[test]
fn older_kubelets_lack_some_settings() {
    let workers = json!({"containerLogMaxWorkers": 2});
    let refusal = |version| planned(&facts(version, json!({})), workers.clone(), Value::Null).err();
    assert!(
        matches!(refusal("1.28.3-aliyun.1"), Some(Refusal::Invalid(errors)) if errors[0].message.contains("1.30"))
    );
    assert_eq!(refusal("1.30.1-aliyun.1"), None);
    let oldest = planned(&facts("1.18.8", json!({})), json!({"maxPods": 9}), Value::Null);
    assert!(matches!(oldest, Err(Refusal::Unavailable(reason)) if reason.contains("1.20")));
}
