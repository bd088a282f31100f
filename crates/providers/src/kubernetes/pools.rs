//! Groups a cluster's nodes into fleets, by the labels that name their pools.

use std::collections::BTreeMap;

use quarterdeck_core::kubernetes::node;
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_core::version::Version;
use serde_json::json;

const CONTROL_PLANE: &str = "control-plane";

pub fn add(cluster: &mut Reading, nodes: Vec<Reading>) {
    let is_control = |node: &Reading| node.summary.role.as_deref() == Some(CONTROL_PLANE);
    cluster.summary.size = Some(nodes.iter().filter(|node| !is_control(node)).count() as i64);
    let mut pools: BTreeMap<_, Vec<Reading>> = BTreeMap::new();
    for node in nodes {
        let (label, name) = node::pool(&node.document).unzip();
        let name =
            name.unwrap_or_else(|| if is_control(&node) { CONTROL_PLANE } else { "ungrouped" }.to_owned());
        pools.entry((label, name)).or_default().push(node);
    }
    cluster.children = pools.into_iter().map(|((label, name), nodes)| pool(label, name, nodes)).collect();
}

fn pool(label: Option<&str>, name: String, nodes: Vec<Reading>) -> Reading {
    let having = |phase| nodes.iter().filter(move |node| node.summary.phase == phase);
    let (size, ready, ill) = (nodes.len(), having(Phase::Ready).count(), having(Phase::Degraded).count());
    let shared = |of: fn(&Summary) -> &Option<String>| {
        let first = nodes.first().map(|node| of(&node.summary))?;
        first.clone().filter(|_| nodes.iter().all(|node| of(&node.summary) == first))
    };
    let reason = having(Phase::Degraded).next().map(|node| match ill {
        1 => format!("{} is not ready.", node.summary.name),
        _ => format!("{} and {} more are not ready.", node.summary.name, ill - 1),
    });
    let summary = Summary {
        phase: if ill == 0 { Phase::Ready } else { Phase::Degraded },
        provider_status: Some(format!("{ready} of {size} ready")),
        reason,
        size: Some(size as i64),
        // A pool has been upgraded when its last node has.
        version: nodes
            .iter()
            .filter_map(|node| node.summary.version.clone())
            .min_by_key(|it| Version::parse(it)),
        role: shared(|it| &it.role),
        machine: shared(|it| &it.machine),
        name: name.clone(),
        ..Summary::default()
    };
    let id = label.map_or(name.clone(), |label| format!("{label}={name}"));
    let document = json!({"name": name, "label": label, "nodes": size, "ready": ready});
    Reading { children: nodes, ..Reading::new(Kind::Fleet, id, summary, document) }
}
