//! What Cloudfleet's documents do by themselves, and what its work moves in them.

use crate::difference::{Effect, Habits, Shape};
use crate::resource::Kind;

const VERSION: &str = "Kubernetes version";

pub const HABITS: Habits = Habits {
    shapes: &[
        Shape {
            late: "/endpoint /endpoint_public /certificate_authority /version_current /kubernetes_version",
            version: "/version_channel /version_current /kubernetes_version",
            health: "/status /ready",
            labels: &[
                ("/version_current", VERSION),
                ("/kubernetes_version", VERSION),
                ("/status", "Status"),
                ("/ready", "Ready"),
            ],
            ..Shape::of(Kind::Cluster)
        },
        Shape { churn: "/ready /status_message", ..Shape::of(Kind::Fleet) },
        // The versions move with every release.
        Shape { churn: "/versions", ..Shape::of(Kind::Quota) },
    ],
    effects: &[
        Effect("/version_channel /release_channel", Kind::Cluster, "/version_current /kubernetes_version"),
        // A cloud that is switched off takes its settings along.
        Effect("/hetzner/enabled", Kind::Fleet, "/hetzner"),
        Effect("/aws/enabled", Kind::Fleet, "/aws"),
        Effect("/gcp/enabled", Kind::Fleet, "/gcp"),
    ],
    ..Habits::NONE
};
