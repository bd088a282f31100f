//! Upgrading many clusters in waves. A rollout sends nothing itself: it applies one ordinary change at a time for each
//! cluster, and records the task in the same transaction, so no step is made twice.

mod control;
mod draft;
mod drive;
mod settle;
mod step;

pub(crate) use control::pause_all;
use quarterdeck_core::api::{Rollout, RolloutCluster, RolloutState, Turn};
use quarterdeck_core::ladder::Rung;
use quarterdeck_core::task::Change;
use quarterdeck_core::time::Time;
use quarterdeck_core::version::Minor;
use quarterdeck_store::{Reader, RolloutRecord, Writer};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A rollout as it is stored.
#[derive(Clone, Debug, PartialEq)]
struct Run {
    head: Rollout,
    course: Course,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Course {
    actor_id: String,
    target: Minor,
    /// In the order in which they go.
    members: Vec<Member>,
    #[serde(default)]
    left_out: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Member {
    shown: RolloutCluster,
    connection_id: String,
    /// One for each of the steps that are shown.
    rungs: Vec<Rung>,
    /// What the first step's plan changed, and the ids of the "managed elsewhere" marks, at the review.
    changes: Vec<Change>,
    marks: Vec<String>,
    /// How many of its steps have succeeded.
    made: usize,
    /// When a read last found it well.
    checked_at: Option<Time>,
    /// Since when its provider has kept it waiting.
    held_since: Option<Time>,
}

/// Until then it is its author's draft, and has a hold on no cluster.
fn is_started(head: &Rollout) -> bool {
    !matches!(head.state, RolloutState::Reviewing | RolloutState::Draft)
}

impl Run {
    async fn find(reader: &mut Reader, id: &str, scope: Option<&[String]>) -> Result<Self> {
        let record = reader.rollout(id, scope).await?.ok_or(Error::NotFound("rollout"))?;
        Ok(Self { head: record.summary, course: record.body })
    }

    async fn save(&mut self, writer: &mut Writer) -> Result<()> {
        self.head.total = self.course.members.len() as u32;
        self.head.done = self.count(&[Turn::Succeeded, Turn::UpToDate]) as u32;
        Ok(writer.put_rollout(&RolloutRecord { summary: self.head.clone(), body: &self.course }).await?)
    }

    async fn save_connections(&self, writer: &mut Writer) -> Result<()> {
        let mut ids: Vec<&str> =
            self.course.members.iter().map(|member| member.connection_id.as_str()).collect();
        ids.sort_unstable();
        ids.dedup();
        Ok(writer.set_rollout_connections(&self.head.id, &ids).await?)
    }

    fn count(&self, turns: &[Turn]) -> usize {
        self.course.members.iter().filter(|member| turns.contains(&member.shown.state)).count()
    }

    fn member(&mut self, id: &str) -> Option<&mut Member> {
        self.course.members.iter_mut().find(|member| member.shown.id == id)
    }

    /// The first reason stands, and a cancelled one stays cancelled.
    fn stop(&mut self, why: String) {
        if matches!(self.head.state, RolloutState::Running | RolloutState::Paused) {
            (self.head.state, self.head.note) = (RolloutState::Stopped, Some(why));
        }
    }
}

impl Member {
    fn set(&mut self, state: Turn, note: Option<String>) {
        (self.shown.state, self.shown.note, self.held_since) = (state, note, None);
    }

    /// Why its rollout stops, when its next step cannot be made.
    fn hindered(&self, why: &str) -> String {
        format!("{} could not go on. {why}", self.shown.name)
    }

    /// Whether the rollout has yet to finish with it.
    fn is_open(&self) -> bool {
        matches!(self.shown.state, Turn::Waiting | Turn::Upgrading | Turn::Checking)
    }

    /// The task of the step that is under way.
    fn task(&self) -> Option<&str> {
        self.shown.steps.get(self.made).filter(|_| self.shown.state == Turn::Upgrading)?.task.as_deref()
    }
}
