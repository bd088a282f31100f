//! Alerts, and the webhooks that they go to.

use serde::{Deserialize, Serialize};

use crate::time::Time;
use crate::words::words;

words! {
    AlertKind {
        TaskFailed = "task_failed",
        TaskStalled = "task_stalled",
        ClusterUnhealthy = "cluster_unhealthy",
        ConnectionFailing = "connection_failing",
        ScreenSilent = "screen_silent",
        ApprovalWaiting = "approval_waiting",
        VersionEnding = "version_ending",
        RolloutStopped = "rollout_stopped",
        Test = "test",
    }
}

words! {
    AlertStatus {
        Firing = "firing",
        Resolved = "resolved",
    }
}

/// One message. It is the body that a `json` webhook gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Alert {
    /// The same in every try at sending it.
    pub id: String,
    /// The same for a fault and its recovery.
    pub key: String,
    pub kind: AlertKind,
    pub status: AlertStatus,
    pub title: String,
    pub detail: String,
    pub connection: Option<String>,
    /// Its id.
    pub cluster: Option<String>,
    /// The console's page about it.
    pub url: String,
    /// When the fault began, if that is known.
    pub since: Option<Time>,
    pub at: Time,
}

words! {
    DeliveryState {
        Waiting = "waiting",
        Delivered = "delivered",
        /// Every try failed for three days, or a test did once.
        Dropped = "dropped",
    }
}

/// An alert in the outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Delivery {
    pub webhook: String,
    pub alert: Alert,
    pub state: DeliveryState,
    pub tries: u32,
    /// Why the last try failed.
    pub error: Option<String>,
}

words! {
    #[derive(Default)]
    WebhookFormat {
        #[default]
        Json = "json",
        Slack = "slack",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Webhook {
    pub name: String,
    pub format: WebhookFormat,
    /// The rest of its address may be a secret.
    pub host: String,
    /// Null means all of them, in both.
    pub connections: Option<Vec<String>>,
    pub kinds: Option<Vec<AlertKind>>,
    /// Messages that are yet to be delivered.
    pub waiting: i64,
}
