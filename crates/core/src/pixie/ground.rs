//! What a cluster has of the things that a Vizier needs. Where our credential may not look, it is not known.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::facts::Facts;
use crate::resource::{Kind, Phase, Reading, Summary};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ground {
    pub crd: bool,
    /// The paths of the spec that this cluster's CRD does not have.
    pub lacks: Vec<String>,
    pub operator: Operator,
    /// Whether the Operator Lifecycle Manager is there. Asked only when the operator is not.
    pub olm: Option<bool>,
    /// The Vizier's, or where one would go.
    pub namespace: Namespace,
    /// What our credential may not do there.
    pub denied: Vec<Right>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Namespace {
    pub name: String,
    pub exists: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Running,
    /// It has a pod that is not ready, or a subscription and no pod yet.
    Starting,
    Absent,
    #[default]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Right {
    Create,
    Edit,
    Delete,
    CreateSecret,
    DeleteSecret,
}

impl Right {
    pub const ALL: [Self; 5] =
        [Self::Create, Self::Edit, Self::Delete, Self::CreateSecret, Self::DeleteSecret];

    /// As RBAC has it: the verb, the API group and the resource.
    pub fn rule(self) -> [&'static str; 3] {
        match self {
            Self::Create => ["create", "px.dev", "viziers"],
            Self::Edit => ["patch", "px.dev", "viziers"],
            Self::Delete => ["delete", "px.dev", "viziers"],
            Self::CreateSecret => ["create", "", "secrets"],
            Self::DeleteSecret => ["delete", "", "secrets"],
        }
    }

    /// Says that our credential lacks it there.
    pub fn denial(self, namespace: &str) -> String {
        format!(
            "This connection's credential has no permission to {} in the namespace {namespace}.",
            self.in_words()
        )
    }

    pub(super) fn in_words(self) -> String {
        let [verb, _, resource] = self.rule();
        format!("{verb} {resource}")
    }
}

impl Operator {
    /// Whether it is known that nothing acts on a Vizier at present.
    pub fn is_away(self) -> bool {
        matches!(self, Self::Starting | Self::Absent)
    }
}

impl Ground {
    /// `None` until the cluster's Kubernetes has been read.
    pub fn of(facts: &Facts) -> Option<Self> {
        Self::deserialize(&facts.held(Kind::Ground).next()?.document).ok()
    }

    /// It is `Disabled` while the operator is away, so that a list can tell that without the document.
    pub fn reading(&self) -> Reading {
        let phase = if self.operator.is_away() { Phase::Disabled } else { Phase::Ready };
        let summary = Summary { name: "Pixie".to_owned(), phase, ..Summary::default() };
        Reading::new(Kind::Ground, "pixie".to_owned(), summary, json!(self))
    }
}
