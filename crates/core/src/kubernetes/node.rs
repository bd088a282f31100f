//! Reading Kubernetes' own Node objects, and matching them with a provider's nodes.

use std::collections::HashMap;

use serde_json::Value;

use super::describe_taints;
use crate::api::{Detail, Section};
use crate::describe::{self, entries, pick};
use crate::document::{list, text};
use crate::quantity::{ONE, quantity};
use crate::resource::Reading;
use crate::text::{fold, plain};

/// The labels that name a node's pool. The first that a node has counts. docs/kubernetes.md lists them.
const POOL_LABELS: [&str; 14] = [
    "karpenter.sh/nodepool",
    "cloud.google.com/gke-nodepool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "kubernetes.azure.com/agentpool",
    "alibabacloud.com/nodepool-id",
    "magnum.openstack.org/nodegroup",
    "capi.stackhpc.com/node-group",
    "doks.digitalocean.com/node-pool",
    "k8s.scaleway.com/pool-name",
    "lke.linode.com/pool-id",
    "kops.k8s.io/instancegroup",
    "agentpool",
    "nodepool",
];

/// Whether the document is a Node object, and not a provider's description of a machine.
pub fn is_object(reading: &Reading) -> bool {
    reading.document["kind"] == "Node"
}

/// The label that names its pool, and that name.
pub fn pool(node: &Value) -> Option<(&'static str, String)> {
    POOL_LABELS.into_iter().find_map(|label| Some((label, text(&node["metadata"]["labels"][label])?)))
}

/// In billionths of a core or a byte.
pub fn capacity(node: &Value, resource: &str) -> Option<u128> {
    quantity(&plain(&node["status"]["capacity"][resource]))
}

/// Such as "15.6 GiB", from billionths of a byte.
pub fn gibibytes(amount: u128) -> String {
    let tenths = (amount / ONE * 10 + (1 << 29)) >> 30;
    format!("{}.{} GiB", tenths / 10, tenths % 10)
}

/// Such as "4 CPU, 15.6 GiB".
pub fn capacity_in_words(node: &Value) -> Option<String> {
    let cores = capacity(node, "cpu")? as f64 / ONE as f64;
    Some(format!("{cores} CPU, {}", gibibytes(capacity(node, "memory")?)))
}

/// For each of a provider's `nodes`, its index among `kubelets`: by the machine's id, or else by name, or else by
/// address. None is given twice.
pub fn pair(nodes: &[&Reading], kubelets: &[&Reading]) -> Vec<Option<usize>> {
    type Keys = fn(&Reading) -> Vec<String>;
    // Such as `openstack:///ID` and `REGION.ID`.
    let machine: Keys = |it| {
        Vec::from_iter(
            it.at("/spec/providerID").as_str().and_then(|id| id.rsplit(['/', '.']).next()).map(fold),
        )
    };
    let name: Keys = |it| vec![fold(&it.summary.name)];
    let addresses: Keys =
        |it| list(it.at("/status/addresses")).iter().filter_map(|one| text(&one["address"])).collect();
    let ways: [(Keys, Keys); 3] = [
        (|it| vec![fold(&it.provider_id)], machine),
        (name, name),
        (|it| Vec::from_iter(it.summary.address.clone()), addresses),
    ];

    let (mut pairs, mut taken) = (vec![None; nodes.len()], vec![false; kubelets.len()]);
    for (of_node, of_kubelet) in ways {
        let keyed = kubelets
            .iter()
            .enumerate()
            .flat_map(|(at, it)| of_kubelet(it).into_iter().map(move |key| (key, at)));
        let index: HashMap<String, usize> = keyed.collect();
        for (node, pair) in nodes.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            let mut found = of_node(node).into_iter().filter_map(|key| index.get(&key).copied());
            *pair = found.find(|at| !std::mem::replace(&mut taken[*at], true));
        }
    }
    pairs
}

pub fn sections(node: &Reading) -> Vec<Section> {
    let system = [
        ("Kubelet", "/status/nodeInfo/kubeletVersion"),
        ("Architecture", "/status/nodeInfo/architecture"),
        ("System", "/status/nodeInfo/osImage"),
        ("Kernel", "/status/nodeInfo/kernelVersion"),
        ("Container runtime", "/status/nodeInfo/containerRuntimeVersion"),
        ("Most pods", "/status/capacity/pods"),
        ("Cordoned", "/spec/unschedulable"),
    ];
    let mut rows = pick(node, &system);
    rows.insert(1, Detail::new("Capacity", &capacity_in_words(&node.document).into()));
    // `Ready` is the one condition that is good when it holds.
    let is_bad = |it: &&Value| it["status"] != if it["type"] == "Ready" { "True" } else { "False" };
    let condition = |it: &Value| {
        Detail::new(
            &format!("{} is {}", plain(&it["type"]), plain(&it["status"])),
            &text(&it["message"]).or(text(&it["reason"])).into(),
        )
    };
    describe::sections([
        (
            "Conditions",
            true,
            list(node.at("/status/conditions")).iter().filter(is_bad).map(condition).collect(),
        ),
        ("In Kubernetes", false, rows),
        ("Taints", false, describe_taints(node.at("/spec/taints"))),
        ("Node labels", false, entries(node.at("/metadata/labels"))),
    ])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::resource::{Kind, Summary};

    fn reading(id: &str, name: &str, address: Option<&str>, document: Value) -> Reading {
        let summary = Summary { name: name.into(), address: address.map(Into::into), ..Summary::default() };
        Reading::new(Kind::Node, id.into(), summary, document)
    }

    #[test]
    fn a_node_is_matched_by_its_machine_before_its_name_or_address() {
        let at = |address| json!({"status": {"addresses": [{"address": address}]}});
        let kubelets = [
            reading("u0", "a", None, at("10.0.0.1")),
            reading("u1", "web-2", None, at("10.0.0.2")),
            reading("u2", "c", None, json!({"spec": {"providerID": "cn-hangzhou.i-77"}})),
        ];
        let nodes = [
            reading("gone", "old", Some("10.0.0.2"), json!({})),
            reading("i-77", "web-2", None, json!({})),
            reading("n2", "WEB-2", None, json!({})),
            reading("10.0.0.1", "10.0.0.1", Some("10.0.0.1"), json!({})),
        ];
        assert_eq!(pair(&nodes.each_ref(), &kubelets.each_ref()), [None, Some(2), Some(1), Some(0)]);
    }

    #[test]
    fn capacity_is_in_cores_and_gibibytes() {
        let node = |cpu, memory| json!({"status": {"capacity": {"cpu": cpu, "memory": memory}}});
        assert_eq!(capacity_in_words(&node("4", "16374584Ki")).unwrap(), "4 CPU, 15.6 GiB");
        assert_eq!(capacity_in_words(&node("1500m", "2G")).unwrap(), "1.5 CPU, 1.9 GiB");
        assert_eq!(capacity_in_words(&node("many", "2G")), None);
    }
}
