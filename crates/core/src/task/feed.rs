//! Tasks as a provider's own feed gives them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Event, Stage, TaskDetail, TaskState};
use crate::resource::{Kind, Reading, Summary};
use crate::time::Time;

/// How many failed items a sentence names.
const NAMED: usize = 5;

/// An entry of a provider's task feed.
#[derive(Clone, Debug, PartialEq)]
pub struct ProviderTask {
    pub provider_id: String,
    /// The provider's own word for what it does.
    pub provider_kind: String,
    /// The nearest of our actions, such as `fleet.scale`; `cluster.update` if none is near.
    pub kind: String,
    pub title: String,
    pub state: TaskState,
    pub provider_status: Option<String>,
    /// The provider's id of the fleet that it concerns, if it says.
    pub fleet_id: Option<String>,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    /// Why it failed, in the provider's words.
    pub error: Option<String>,
    pub report: Report,
    pub document: Value,
}

/// What a provider tells of a task beyond its entry in the list.
#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    /// Nothing.
    None,
    /// It takes a call of its own, which has not been made. The task's fleet is not known either.
    Unread,
    Read(TaskReport),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskReport {
    pub current_stage: Option<String>,
    pub stages: Vec<Stage>,
    pub events: Vec<Event>,
    pub results: Vec<ItemResult>,
    pub parameters: Option<Value>,
}

/// How a task went for one of the things that it worked on, such as a node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct ItemResult {
    pub item: String,
    pub state: TaskState,
    pub provider_status: Option<String>,
}

impl ProviderTask {
    /// The entry that `detail` was last imported from. `None` for a task that is no provider's.
    pub fn stored(detail: &TaskDetail) -> Option<Self> {
        let TaskDetail { task, current_stage, stages, events, results, parameters, .. } = detail.clone();
        let report = TaskReport { current_stage, stages, events, results, parameters };
        Some(Self {
            provider_id: task.provider_id?,
            provider_kind: detail.provider_kind.clone().unwrap_or_default(),
            kind: task.kind,
            title: task.title,
            state: task.state,
            provider_status: task.provider_status,
            fleet_id: detail.provider_fleet.clone(),
            started_at: task.started_at,
            ended_at: task.ended_at,
            error: task.error.map(|fault| fault.message),
            report: if detail.unread { Report::Unread } else { Report::Read(report) },
            document: detail.document.clone().unwrap_or_default(),
        })
    }

    /// The task as the target of an action.
    pub fn reading(&self) -> Reading {
        let provider_status = self.provider_status.clone();
        let summary = Summary { name: self.title.clone(), provider_status, ..Summary::default() };
        Reading::new(Kind::Task, self.provider_id.clone(), summary, self.document.clone())
    }

    pub fn results(&self) -> &[ItemResult] {
        match &self.report {
            Report::Read(report) => &report.results,
            _ => &[],
        }
    }

    pub fn failed_items(&self) -> impl Iterator<Item = &str> {
        self.results().iter().filter(|one| one.state == TaskState::Failed).map(|one| one.item.as_str())
    }

    /// Which items failed, as a sentence, if the task succeeded in spite of them.
    pub fn shortfall(&self) -> Option<String> {
        let failed = self.failed_items().count();
        let named = self.failed_items().take(NAMED).collect::<Vec<_>>().join(", ");
        let more = if failed > NAMED { " and more" } else { "" };
        let all = self.results().len();
        (failed > 0 && self.state == TaskState::Succeeded).then(|| {
            format!("The provider reports success, but {failed} of {all} items failed: {named}{more}.")
        })
    }

    /// Why it failed, as a sentence.
    pub fn failure(&self) -> String {
        self.error.clone().unwrap_or_else(|| format!("“{}” failed.", self.title))
    }
}
