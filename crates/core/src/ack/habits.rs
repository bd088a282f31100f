//! What ACK's documents do by themselves, and what its work moves in them.

use super::pool_settings::{AUTOSCALE, MANAGED};
use crate::difference::{Effect, Habits, Shape};
use crate::document::at;
use crate::resource::Kind;

pub const HABITS: Habits = Habits {
    shapes: &[
        Shape {
            // `meta_data` is ACK's own notes as one string, and `next_version` moves with every release.
            churn: "/size /next_version /meta_data /parameters /outputs",
            late: "/master_url /external_loadbalancer_id /worker_ram_role_name /security_group_id /vpc_id",
            version: "/current_version",
            health: "/state",
            labels: &[
                ("/current_version", "Kubernetes version"),
                ("/state", "State"),
                ("/master_url", "API addresses"),
            ],
            ..Shape::of(Kind::Cluster)
        },
        Shape {
            // The components repeat the kubelet's version and settings.
            churn: "/status /node_components",
            // The list of pools says less than a pool's own read, and an autoscaled pool may have no desired size.
            patchy: "/scaling_group/desired_size /management /tee_config /auto_mode /max_nodes /interconnect_config",
            late: "/scaling_group/scaling_group_id /scaling_group/image_id",
            size: "/status/total_nodes /scaling_group/desired_size",
            labels: &[("/status/total_nodes", "Nodes"), ("/scaling_group/desired_size", "Desired size")],
            ..Shape::of(Kind::Fleet)
        },
        // The adapter reads that text into `parameters`.
        Shape { churn: "/policy_parameters /policy_description", ..Shape::of(Kind::Policy) },
    ],
    effects: &[
        Effect("/maintenance_window/enable", Kind::Cluster, "/maintenance_window"),
        Effect(AUTOSCALE, Kind::Fleet, "/auto_scaling"),
        Effect("/auto_scaling", Kind::Fleet, "scale"),
        Effect(MANAGED, Kind::Fleet, "/management"),
        Effect(
            "cluster.upgrade fleet.upgrade",
            Kind::Fleet,
            "/scaling_group/image_id /scaling_group/image_type /kubernetes_config/runtime \
             /kubernetes_config/runtime_version",
        ),
        Effect("nodepool_node_kubelet_config_rollout", Kind::Fleet, "/node_config"),
    ],
    autoscales: |pool| at(pool, AUTOSCALE) == true,
};
