//! The badge: colour, icon and word together.

use leptos::prelude::*;
use quarterdeck_core::api::{ConnectionState, Resource};
use quarterdeck_core::resource::Phase;
use quarterdeck_core::task::{Task, TaskState};

use super::{Icon, icon};
use crate::wording::capital;

#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Neutral,
    Busy,
    Good,
    Warn,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Busy => "busy",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Status {
    pub tone: Tone,
    pub icon: Icon,
    pub word: String,
}

impl Status {
    pub fn new(tone: Tone, icon: Icon, word: &str) -> Self {
        Self { tone, icon, word: capital(word) }
    }

    pub fn stale() -> Self {
        Self::new(Tone::Warn, Icon::Clock, "stale")
    }

    pub fn deleted() -> Self {
        Self::new(Tone::Neutral, Icon::Off, "deleted")
    }

    /// Of a resource that may still exist, where we can no longer look.
    pub fn removed() -> Self {
        Self::new(Tone::Neutral, Icon::Off, "connection removed")
    }

    /// A phase is shown only while we can vouch for it.
    pub fn of_resource(resource: &Resource) -> Self {
        if resource.deleted_at.is_some() {
            Self::deleted()
        } else if resource.connection_removed {
            Self::removed()
        } else if resource.stale {
            Self::stale()
        } else {
            Self::of_phase(resource.phase)
        }
    }

    pub fn of_phase(phase: Phase) -> Self {
        let (tone, icon) = match phase {
            Phase::Ready => (Tone::Good, Icon::Done),
            Phase::Creating | Phase::Updating | Phase::Deleting => (Tone::Busy, Icon::Working),
            Phase::Degraded => (Tone::Warn, Icon::Warning),
            Phase::Failed => (Tone::Bad, Icon::Failed),
            Phase::Disabled => (Tone::Neutral, Icon::Off),
            Phase::Unknown => (Tone::Neutral, Icon::Unknown),
        };
        Self::new(tone, icon, phase.as_str())
    }

    /// One with failed items is not green, and one that has stalled does not spin.
    pub fn of_task(task: &Task) -> Self {
        match task.state {
            _ if task.stalled => Self::new(Tone::Warn, Icon::Clock, "stalled"),
            // That a cluster fell ill is no success.
            TaskState::Succeeded if task.is_sighting() => Self::new(Tone::Neutral, Icon::Eye, "seen"),
            TaskState::Succeeded if task.failed_items > 0 => {
                Self::new(Tone::Warn, Icon::Warning, "succeeded")
            }
            state => Self::of_state(state),
        }
    }

    pub fn of_state(state: TaskState) -> Self {
        let (tone, icon) = match state {
            TaskState::Queued => (Tone::Neutral, Icon::Clock),
            TaskState::Running => (Tone::Busy, Icon::Working),
            TaskState::Paused => (Tone::Warn, Icon::Paused),
            TaskState::Succeeded => (Tone::Good, Icon::Done),
            TaskState::Failed => (Tone::Bad, Icon::Failed),
            TaskState::Cancelled => (Tone::Neutral, Icon::Off),
            TaskState::Unknown => (Tone::Warn, Icon::Unknown),
        };
        Self::new(tone, icon, state.as_str())
    }

    pub fn of_connection(state: ConnectionState) -> Self {
        match state {
            ConnectionState::Connecting => Self::new(Tone::Busy, Icon::Working, "connecting"),
            ConnectionState::Ok => Self::new(Tone::Good, Icon::Done, "connected"),
            ConnectionState::Stale => Self::stale(),
            ConnectionState::Failing => Self::new(Tone::Bad, Icon::Failed, "failing"),
        }
    }

    pub fn view(self) -> AnyView {
        view! { <span class=format!("badge {}", self.tone.class())>{icon(self.icon)}{self.word}</span> }
            .into_any()
    }
}
