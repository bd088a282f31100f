//! What Magnum's documents do by themselves, and what its work moves in them.

use crate::difference::{Effect, Habits, Shape};
use crate::resource::Kind;
use crate::text::plain;

const VERSION: &str = "Kubernetes version";

pub const HABITS: Habits = Habits {
    shapes: &[
        Shape {
            // The counts and addresses are its groups', and the labels' differences follow from the template.
            churn: "/status /status_reason /health_status_reason /faults /links /node_count /master_count \
                /node_addresses /master_addresses /labels_added /labels_skipped /labels_overridden /merge_labels",
            late: "/api_address /coe_version /container_version /stack_id /discovery_url /fixed_network \
                /fixed_subnet",
            version: "/cluster_template_id /coe_version /container_version",
            health: "/health_status",
            labels: &[
                ("/coe_version", VERSION),
                ("/health_status", "Health"),
                ("/api_address", "API address"),
                ("/user_id", "Owner"),
            ],
            ..Shape::of(Kind::Cluster)
        },
        Shape {
            churn: "/status /status_reason /links /node_addresses /labels_added /labels_skipped \
                /labels_overridden /merge_labels /version",
            late: "/stack_id /image_id",
            size: "/node_count",
            version: "/labels/kube_tag",
            labels: &[
                ("/node_count", "Nodes"),
                ("/labels/kube_tag", VERSION),
                ("/node_taints", "Node taints"),
            ],
            ..Shape::of(Kind::Fleet)
        },
        Shape { churn: "/links /cluster_count", ..Shape::of(Kind::Template) },
        // The default quota has no id.
        Shape { churn: "/id /cluster_count", ..Shape::of(Kind::Quota) },
        Shape { churn: "/status /status_reason /links", ..Shape::of(Kind::Federation) },
    ],
    effects: &[
        // The new template's labels are laid over the old ones.
        Effect("cluster.upgrade", Kind::Cluster, "/labels"),
        Effect("cluster.upgrade fleet.upgrade", Kind::Fleet, "/labels /image_id"),
        Effect("credential.rotate", Kind::Cluster, "/user_id"),
        Effect("/min_node_count /max_node_count", Kind::Fleet, "scale"),
    ],
    autoscales: |group| {
        plain(&group["labels"]["auto_scaling_enabled"]).eq_ignore_ascii_case("true")
            || group["max_node_count"].as_i64().is_some_and(|max| max > 0)
    },
};
