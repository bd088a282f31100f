//! Resources as a provider reports them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document;
use crate::task::ProviderTask;
use crate::time::Time;
use crate::version::Version;
use crate::words::words;

words! {
    Kind {
        Connection = "connection",
        Cluster = "cluster",
        Fleet = "fleet",
        Node = "node",
        /// One of a connection's shelves in one region. It holds items as a cluster holds fleets.
        Shelf = "shelf",
        Template = "template",
        Quota = "quota",
        Usage = "usage",
        Service = "service",
        Federation = "federation",
        Registry = "registry",
        Policy = "policy",
        Event = "event",
        Vizier = "vizier",
        /// What a cluster offers a Vizier: one record, whose document is a `pixie::Ground`.
        Ground = "ground",
        /// A node as Kubernetes knows it, in a cluster whose provider has its own list of nodes.
        Kubelet = "kubelet",
        /// A namespace or a Secret that a change is about. It is read for that change, and never stored.
        Object = "object",
        /// A provider's task, as the target of an action.
        Task = "task",
    }
}

impl Kind {
    /// Whether it is read from the cluster's own Kubernetes API, apart from all that its provider tells.
    pub fn is_inside(self) -> bool {
        matches!(self, Self::Vizier | Self::Ground | Self::Kubelet | Self::Object)
    }

    /// Whether an action or a task of this name is about something inside a cluster.
    pub fn names_inside(action: &str) -> bool {
        action.split('.').next().and_then(|kind| kind.parse().ok()).is_some_and(Self::is_inside)
    }

    /// As it stands in a sentence.
    pub fn noun(self) -> &'static str {
        if self == Self::Vizier { "Vizier" } else { self.as_str() }
    }
}

words! {
    /// Every provider's statuses, reduced to what a person acts on. Declared worst first.
    #[derive(Default)]
    Phase {
        Failed = "failed",
        Degraded = "degraded",
        #[default]
        Unknown = "unknown",
        Deleting = "deleting",
        Creating = "creating",
        Updating = "updating",
        Disabled = "disabled",
        Ready = "ready",
    }
}

impl Phase {
    /// Whether the provider is working on the resource.
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Creating | Self::Updating | Self::Deleting)
    }
}

/// What all providers' resources have in common. A count that a provider does not give is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub name: String,
    pub phase: Phase,
    /// The provider's own word for the status.
    pub provider_status: Option<String>,
    /// Why the phase is what it is, in the provider's words.
    pub reason: Option<String>,
    /// Whether the last change failed and was undone, leaving the resource in working order.
    pub rolled_back: bool,
    /// Whether the provider gives it no status at all, so that only its values and its tasks can tell of work.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub statusless: bool,
    /// Whether it has failed only in its health, with its last change in place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unwell: bool,
    pub version: Option<String>,
    /// A cluster's worker nodes, or a fleet's size.
    pub size: Option<i64>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    /// What a fleet's nodes are for, such as `worker`.
    pub role: Option<String>,
    /// The flavor or instance type.
    pub machine: Option<String>,
    pub address: Option<String>,
    /// Where a cluster runs, at a provider whose one address serves every region.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    pub created_at: Option<Time>,
}

impl Summary {
    /// The phase, as it bears on whether the last change worked.
    pub fn outcome(&self) -> Phase {
        match self {
            Self { rolled_back: true, .. } => Phase::Failed,
            Self { statusless: true, .. } => Phase::Ready,
            Self { unwell: true, .. } => Phase::Degraded,
            _ => self.phase,
        }
    }
}

/// One resource as it was read from its provider, secrets already redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub kind: Kind,
    /// Unique among resources of this kind with this parent.
    pub provider_id: String,
    /// The account or project that owns a cluster; empty for what is inside one, and where a listing cannot tell.
    pub account: String,
    pub summary: Summary,
    /// When the provider last changed its record, so the phase is at least that old.
    pub updated_at: Option<Time>,
    /// The provider's own description, without its envelope.
    pub document: Value,
    /// A cluster's fleets and items, a fleet's nodes, a shelf's items. Filled by a deep read only.
    pub children: Vec<Reading>,
    /// A cluster's tasks, from a deep read. `None` where the provider has no feed, or it could not be read.
    #[serde(skip)]
    pub tasks: Option<Vec<ProviderTask>>,
    /// The kinds of item that a deep read could not read, and why. Their absence from `children` means nothing.
    /// In a listing, `Cluster` says that the cluster is only known of, and that this credential cannot see how it is.
    #[serde(skip)]
    pub gaps: BTreeMap<Kind, String>,
}

impl Reading {
    pub fn new(kind: Kind, provider_id: String, summary: Summary, document: Value) -> Self {
        let account = String::new();
        Self {
            kind,
            provider_id,
            account,
            summary,
            updated_at: None,
            document,
            children: vec![],
            tasks: None,
            gaps: BTreeMap::new(),
        }
    }

    pub fn children_of(&self, kind: Kind) -> impl Iterator<Item = &Reading> {
        self.children.iter().filter(move |child| child.kind == kind)
    }

    pub fn child(&self, kind: Kind, provider_id: &str) -> Option<&Reading> {
        self.children_of(kind).find(|child| child.provider_id == provider_id)
    }

    /// The value at a JSON Pointer in the document; null where there is none.
    pub fn at(&self, path: &str) -> &Value {
        document::at(&self.document, path)
    }

    pub fn version(&self) -> Option<Version> {
        Version::parse(self.summary.version.as_deref()?)
    }

    pub fn status(&self) -> &str {
        self.summary.provider_status.as_deref().unwrap_or_default()
    }
}
