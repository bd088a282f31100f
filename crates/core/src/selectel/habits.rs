//! What Selectel's documents do by themselves, and what its work moves in them.

use super::task_type::*;
use crate::difference::{Effect, Habits, Shape};
use crate::resource::Kind;

pub const HABITS: Habits = Habits {
    shapes: &[
        Shape {
            // Registries are items of their own, and the window's end follows from its start.
            churn: "/status /registries_integration /maintenance_last_start /maintenance_window_end",
            late: "/kube_api_ip /network_id /subnet_id",
            version: "/kube_version",
            labels: &[("/kube_version", "Kubernetes version"), ("/kube_api_ip", "API address")],
            ..Shape::of(Kind::Cluster)
        },
        Shape {
            churn: "/status /nodes /available_additional_info",
            // A group's own read has it, and the list of groups does not.
            patchy: "/user_data",
            size: "/count",
            labels: &[("/count", "Nodes")],
            ..Shape::of(Kind::Fleet)
        },
    ],
    effects: &[
        // Selectel may keep or blank the settings of what is switched off, and fills in defaults.
        Effect("/kubernetes_options/oidc/enabled", Kind::Cluster, "/kubernetes_options/oidc"),
        Effect("/kubernetes_options/audit_logs/enabled", Kind::Cluster, "/kubernetes_options/audit_logs"),
        Effect("/enable_autoscale", Kind::Fleet, "/autoscale_min_nodes /autoscale_max_nodes"),
        Effect("/enable_autoscale /autoscale_min_nodes /autoscale_max_nodes", Kind::Fleet, "scale"),
        Effect("registry.create registry.replace", Kind::Registry, "create"),
        Effect("registry.clear registry.replace", Kind::Registry, "delete"),
        Effect(ADD_OR_REMOVE_GROUP, Kind::Fleet, "create delete"),
        Effect(SET_LABELS, Kind::Fleet, "/labels"),
        Effect(SET_TAINTS, Kind::Fleet, "/taints"),
        Effect(CONFIGURE_CLUSTER, Kind::Cluster, "/kubernetes_options /cni_cilium_settings"),
        Effect(CONFIGURE_MASTERS, Kind::Cluster, "/kubernetes_options"),
    ],
    autoscales: |group| group["enable_autoscale"] == true,
};
