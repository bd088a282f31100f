//! What is the same in every Kubernetes cluster, and the provider whose clusters are a kubeconfig's contexts.

mod labels;
pub mod node;

pub use labels::*;

use crate::api::Section;
use crate::describe::{pick, sections};
use crate::difference::{Habits, Shape};
use crate::provider::Provider;
use crate::resource::{Kind, Reading};

const EXAMPLE_CONFIG: &str =
    "[connections.onprem]\nprovider = \"kubernetes\"\nkubeconfig = \"~/.kube/config\"\n";

pub(crate) static PROVIDER: Provider = Provider::new("kubernetes", "Kubernetes", "node pool", EXAMPLE_CONFIG)
    .habits(&HABITS)
    .describe(describe)
    .kubeconfig(|_| Err("The connection's kubeconfig is the server's own, and is not given out.".to_owned()));

/// Nothing tells whether an autoscaler resizes a pool, so every resize counts as routine.
const HABITS: Habits = Habits {
    shapes: &[
        Shape {
            churn: "/cluster /user /namespace /platform",
            patchy: "/version",
            version: "/version",
            labels: &[("/version", "Kubernetes version")],
            ..Shape::of(Kind::Cluster)
        },
        Shape {
            churn: "/ready /label",
            size: "/nodes",
            labels: &[("/nodes", "Nodes")],
            ..Shape::of(Kind::Fleet)
        },
    ],
    effects: &[],
    autoscales: |_| true,
};

fn describe(reading: &Reading) -> Vec<Section> {
    let context = [
        ("Context", "/context"),
        ("Cluster", "/cluster"),
        ("User", "/user"),
        ("API server", "/server"),
        ("Platform", "/platform"),
    ];
    let pool = [("Told by the label", "/label"), ("Ready nodes", "/ready")];
    match reading.kind {
        Kind::Cluster => sections([("Kubeconfig", false, pick(reading, &context))]),
        Kind::Fleet => sections([("Pool", false, pick(reading, &pool))]),
        _ => node::sections(reading),
    }
}
