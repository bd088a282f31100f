//! What the page of a cluster, pool, node, policy instance or event says, picked from its document.

use serde_json::Value;

use super::labels::{LABELS, TAINTS};
use super::pool_settings::{AUTOSCALE, DESIRED, MANAGED};
use super::{kubeconfig, list, nodes, states, word};
use crate::api::{Detail, Format, Section};
use crate::describe::{self, entries, pick};
use crate::kubernetes::describe_taints;
use crate::resource::{Kind, Reading};
use crate::text::plain;

const CLUSTER: &[(&str, &str)] = &[
    ("Edition", "/cluster_spec"),
    ("Next version", "/next_version"),
    ("Deletion protection", "/deletion_protection"),
    ("Resource group", "/resource_group_id"),
    ("Worker RAM role", "/worker_ram_role_name"),
    ("Time zone", "/timezone"),
];

const NETWORK: &[(&str, &str)] = &[
    ("VPC", "/vpc_id"),
    ("vSwitches", "/vswitch_ids"),
    ("Security group", "/security_group_id"),
    ("Service range", "/service_cidr"),
    ("Pod range", "/container_cidr"),
    ("kube-proxy mode", "/proxy_mode"),
];

const WINDOW: &[(&str, &str)] = &[
    ("Days", "/maintenance_window/weekly_period"),
    ("Starts", "/maintenance_window/maintenance_time"),
    ("Lasts", "/maintenance_window/duration"),
    ("Recurrence rule", "/maintenance_window/recurrence"),
];

const COUNTS: &[(&str, &str)] = &[
    ("In all", "/status/total_nodes"),
    ("Healthy", "/status/healthy_nodes"),
    ("Serving", "/status/serving_nodes"),
    ("Starting", "/status/initial_nodes"),
    ("Being removed", "/status/removing_nodes"),
    ("Offline", "/status/offline_nodes"),
    ("Failed", "/status/failed_nodes"),
];

const MACHINES: &[(&str, &str)] = &[
    ("Pool type", "/nodepool_info/type"),
    ("Instance types", "/scaling_group/instance_types"),
    ("Billing", "/scaling_group/instance_charge_type"),
    ("Spot strategy", "/scaling_group/spot_strategy"),
    ("vSwitches", "/scaling_group/vswitch_ids"),
    ("Operating system", "/scaling_group/image_type"),
    ("System disk", "/scaling_group/system_disk_category"),
    ("System disk size (GiB)", "/scaling_group/system_disk_size"),
    ("SSH key pair", "/scaling_group/key_pair"),
    ("Runtime", "/kubernetes_config/runtime"),
    ("Runtime version", "/kubernetes_config/runtime_version"),
];

const MANAGEMENT: &[(&str, &str)] = &[
    ("Repair nodes", "/management/auto_repair"),
    ("Upgrade nodes", "/management/auto_upgrade"),
    ("Fix vulnerabilities", "/management/auto_vul_fix"),
    ("Severities to fix", "/management/auto_vul_fix_policy/vul_level"),
];

const NODE: &[(&str, &str)] = &[
    ("Kubernetes status", "/node_status"),
    ("ECS status", "/instance_status"),
    ("Instance", "/instance_id"),
    ("Instance type", "/instance_type"),
    ("Addresses", "/ip_address"),
    ("Image", "/image_id"),
    ("Billing", "/instance_charge_type"),
    ("Spot strategy", "/spot_strategy"),
];

pub fn sections(reading: &Reading) -> Vec<Section> {
    match reading.kind {
        Kind::Cluster => cluster(reading),
        Kind::Fleet => pool(reading),
        Kind::Node => {
            let mut rows = pick(reading, NODE);
            // One that is paid as it goes has a date too, in 2099.
            if nodes::is_subscribed(reading) {
                rows.push(
                    Detail::new("Subscription ends", reading.at("/expired_time")).format(Format::Expiry),
                );
            }
            describe::sections([
                ("Error", true, pick(reading, &[("Message", "/error_message")])),
                ("Instance", false, rows),
            ])
        }
        Kind::Policy => {
            let about =
                pick(reading, &[("Category", "/policy_category"), ("Description", "/policy_description")]);
            let parameters = match reading.at("/parameters") {
                Value::Null => pick(reading, &[("As written", "/policy_parameters")]),
                parsed => entries(parsed),
            };
            describe::sections([
                ("Policy", false, [policy(reading), about].concat()),
                ("Parameters", false, parameters),
            ])
        }
        _ => {
            let origin = pick(reading, &[("Source", "/source"), ("Subject", "/subject")]);
            describe::sections([("Event", false, [event(reading), origin].concat())])
        }
    }
}

pub fn policy(reading: &Reading) -> Vec<Detail> {
    let table = [
        ("Policy", "/policy_name"),
        ("Action", "/policy_action"),
        ("Namespaces", "/policy_scope"),
        ("Severity", "/policy_severity"),
    ];
    pick(reading, &table)
}

pub fn event(reading: &Reading) -> Vec<Detail> {
    let time = reading.summary.created_at.map(|time| time.to_string());
    let rest = pick(reading, &[("Message", "/data/message"), ("Level", "/data/level"), ("Type", "/type")]);
    [vec![Detail::new("Time", &time.into()).format(Format::Time)], rest].concat()
}

fn cluster(reading: &Reading) -> Vec<Section> {
    let kind = match (word(reading.at("/cluster_type")), word(reading.at("/profile"))) {
        _ if states::is_registered(reading) => "Registered: it runs outside ACK".to_owned(),
        _ if states::is_serverless(reading) => "Serverless".to_owned(),
        ("Kubernetes", _) => "Dedicated: its control plane is on your instances".to_owned(),
        ("ManagedKubernetes", "" | "Default") => "Managed".to_owned(),
        ("ManagedKubernetes", profile) => format!("Managed ({profile})"),
        (other, _) => other.to_owned(),
    };
    let [public, private] = kubeconfig::endpoints(&reading.document).map(Value::from);
    let addresses =
        vec![Detail::new("Public API server", &public), Detail::new("Private API server", &private)];
    let channel = [("Upgrade channel", "/operation_policy/cluster_auto_upgrade/channel")];
    let upkeep = [
        switched(reading, "Maintenance window", "/maintenance_window/enable", WINDOW),
        switched(reading, "Automatic upgrades", "/operation_policy/cluster_auto_upgrade/enabled", &channel),
    ];
    describe::sections([
        ("Settings", false, [vec![Detail::new("Kind", &kind.into())], pick(reading, CLUSTER)].concat()),
        ("Network", false, [addresses, pick(reading, NETWORK)].concat()),
        ("Maintenance", false, upkeep.concat()),
        ("Tags", false, pairs(reading.at("/tags"))),
    ])
}

fn pool(reading: &Reading) -> Vec<Section> {
    let mut counts = pick(reading, COUNTS);
    counts.retain(|row| row.value != "0" || ["In all", "Healthy"].contains(&row.label.as_str()));
    let autoscales = reading.at(AUTOSCALE) == true;
    counts.push(Detail::new("Autoscaling", &autoscales.into()));
    counts.extend((!autoscales).then(|| Detail::new("Desired size", reading.at(DESIRED))));
    let troubled = ["/status/failed_nodes", "/status/offline_nodes"]
        .iter()
        .any(|path| reading.at(path).as_i64() > Some(0));
    describe::sections([
        ("Node counts", troubled, counts),
        ("Machines", false, pick(reading, MACHINES)),
        ("Kubelet settings", false, kubelet(reading.at("/node_config/kubelet_configuration"))),
        ("Labels", false, pairs(reading.at(LABELS))),
        ("Taints", false, describe_taints(reading.at(TAINTS))),
        ("Management", false, switched(reading, "Managed by ACK", MANAGED, MANAGEMENT)),
    ])
}

/// A row for a switch, and those of its settings while it is on.
fn switched(reading: &Reading, label: &str, switch: &str, settings: &[(&str, &str)]) -> Vec<Detail> {
    let on = reading.at(switch) == true;
    [vec![Detail::new(label, &on.into())], pick(reading, if on { settings } else { &[] })].concat()
}

/// A row for each entry of a list of keys and values.
fn pairs(rows: &Value) -> Vec<Detail> {
    entries(&list(rows).iter().map(|row| (word(&row["key"]), word(&row["value"]))).collect())
}

fn kubelet(settings: &Value) -> Vec<Detail> {
    let row = |(key, value): (&String, &Value)| match value {
        Value::Object(map) => {
            Detail::new(key, &map.iter().map(|(name, value)| format!("{name}={}", plain(value))).collect())
        }
        _ => Detail::new(key, value),
    };
    settings.as_object().into_iter().flatten().map(row).collect()
}
