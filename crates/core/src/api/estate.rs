//! Connections, clusters, fleets and nodes, as they are served from the store.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::label::Labels;
use crate::resource::{Kind, Phase};
use crate::task::Fault;
use crate::time::Time;
use crate::words::words;

words! {
    ConnectionState {
        Connecting = "connecting",
        Ok = "ok",
        Stale = "stale",
        Failing = "failing",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Connection {
    pub id: String,
    pub name: String,
    pub provider: String,
    pub state: ConnectionState,
    /// The oldest of the regions' last complete listings.
    pub synced_at: Option<Time>,
    pub error: Option<Fault>,
    /// The account or project logged in to.
    pub account: Option<String>,
    pub read_only: bool,
    pub refresh_seconds: u64,
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub labels: Labels,
    pub clusters: i64,
    /// Clusters that it no longer sees, but that are not known to be deleted.
    pub missing: i64,
    pub regions: Vec<Region>,
    pub actions: Vec<Offer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Region {
    pub name: String,
    pub state: ConnectionState,
    pub synced_at: Option<Time>,
    pub error: Option<Fault>,
}

/// An action as a button shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Offer {
    pub action: String,
    pub label: String,
    /// Why this caller cannot do it now; null if they can.
    pub unavailable: Option<String>,
}

/// What every resource has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Resource {
    pub id: String,
    pub provider_id: String,
    /// The name of a connection that sees it.
    pub connection: String,
    /// Whether that is no longer in the config file, so that this is only a record.
    pub connection_removed: bool,
    pub provider: String,
    pub region: String,
    pub name: String,
    pub phase: Phase,
    pub provider_status: Option<String>,
    pub reason: Option<String>,
    /// It has been in this phase at least since then.
    pub phase_since: Time,
    pub version: Option<String>,
    pub created_at: Option<Time>,
    pub deleted_at: Option<Time>,
    /// When the provider last confirmed this.
    pub synced_at: Option<Time>,
    pub stale: bool,
    /// Why it is stale.
    pub stale_reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Cluster {
    #[serde(flatten)]
    pub resource: Resource,
    /// Worker nodes.
    pub nodes: Option<i64>,
    /// When its fleets and nodes were last read; null until they have been.
    pub fleets_synced_at: Option<Time>,
    /// Its connection's labels, and over those its own. They are not the provider's.
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub labels: Labels,
    /// The names of its own.
    pub own_labels: Vec<String>,
}

/// The most clusters that one request may label.
pub const MAX_LABELLED: usize = 1000;

/// Labels that are not named stay as they are.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Labelling {
    /// Their ids.
    pub clusters: Vec<String>,
    #[serde(default)]
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub set: Labels,
    /// Names of the clusters' own labels. Where the connection has one of that name, it applies again.
    #[serde(default)]
    pub remove: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Labelled {
    /// How many of the clusters were not so already.
    pub changed: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Fleet {
    #[serde(flatten)]
    pub resource: Resource,
    pub cluster: String,
    pub cluster_name: String,
    pub size: Option<i64>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub role: Option<String>,
    pub machine: Option<String>,
    /// Filled in a cluster's list of fleets and for a single fleet; empty in the list of all fleets.
    pub actions: Vec<Offer>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Node {
    #[serde(flatten)]
    pub resource: Resource,
    /// Null for one that only Kubernetes lists, and whose labels name none of the cluster's fleets.
    pub fleet: Option<String>,
    pub fleet_name: Option<String>,
    /// Null unless Kubernetes has been reached, and has it.
    pub kubelet: Option<Kubelet>,
    pub address: Option<String>,
    pub role: Option<String>,
    pub machine: Option<String>,
    pub actions: Vec<Offer>,
}

/// What Kubernetes says of a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Kubelet {
    pub ready: bool,
    /// As `kubectl get nodes` has it.
    pub status: String,
    pub version: Option<String>,
    /// Such as "4 CPU, 15.6 GiB".
    pub capacity: Option<String>,
    pub architecture: Option<String>,
    pub stale: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct ClusterDetail {
    #[serde(flatten)]
    pub cluster: Cluster,
    /// The target for creating another cluster beside this one.
    pub connection_id: String,
    pub sections: Vec<Section>,
    pub actions: Vec<Offer>,
    pub kubeconfig: KubeconfigOffer,
    /// Its own, its labels' and its connections'.
    pub guards: Vec<super::Guard>,
    /// Why the last read could not list its fleets.
    pub fleets_error: Option<String>,
    /// Why its nodes cannot be read from Kubernetes. The code `off` means that its connection does not try.
    pub nodes_error: Option<Fault>,
    pub document: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct FleetDetail {
    #[serde(flatten)]
    pub fleet: Fleet,
    pub sections: Vec<Section>,
    pub document: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct KubeconfigOffer {
    /// Why this caller cannot have one; null if they can.
    pub unavailable: Option<String>,
    /// To be read before the download.
    pub notices: Vec<String>,
}

/// A titled group of facts from the provider's document, such as health or faults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Section {
    pub title: String,
    /// Whether it tells of something wrong.
    pub alarming: bool,
    pub rows: Vec<Detail>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Detail {
    pub label: String,
    pub value: String,
    pub format: Format,
}

words! {
    /// How a detail's value is shown. One that does not parse is shown as text.
    Format {
        Text = "text",
        /// RFC 3339.
        Time = "time",
        /// The same, for when something stops working. It is flagged as that comes near.
        Expiry = "expiry",
        /// `hh:mm:ss` in UTC, shown with the local time.
        TimeOfDay = "time_of_day",
    }
}

words! {
    /// The orders in which clusters and fleets can be listed.
    #[derive(Default)]
    Sort {
        #[default]
        Name = "name",
        /// Worst first.
        Phase = "phase",
        Version = "version",
        /// A cluster's nodes, or a fleet's size.
        Size = "size",
        Region = "region",
        Created = "created",
        /// A fleet's cluster's name.
        Cluster = "cluster",
    }
}

/// What an action is aimed at, named well enough to tell it from its namesakes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Subject {
    pub id: String,
    pub kind: Kind,
    pub name: String,
    pub provider: String,
    pub provider_id: Option<String>,
    pub connection: String,
    pub region: String,
    /// Where its cluster runs, if that is not `region`.
    #[serde(default)]
    pub location: Option<String>,
    pub cluster: Option<String>,
    pub cluster_name: Option<String>,
    pub nodes: Option<i64>,
}
