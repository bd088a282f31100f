//! A task's stages, one under the other, each with its share of the time.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::task::{Origin, Stage, TaskDetail, TaskState};
use quarterdeck_core::time::Time;

use crate::ui::{Cell, Status, all, icon, nothing};
use crate::{age, clock};

#[derive(Clone, Default, PartialEq)]
pub struct Timeline {
    label: &'static str,
    stages: Vec<Stage>,
    /// The index of the stage that an open task is in, if it has several.
    current: Option<usize>,
}

impl Timeline {
    pub fn of(label: &'static str, detail: &TaskDetail) -> Self {
        let (task, mut stages) = (&detail.task, detail.stages.clone());
        // A provider may go on calling a stage running once its task has stopped.
        if task.origin == Origin::Provider && task.state != TaskState::Running {
            for stage in stages.iter_mut().filter(|stage| stage.state == TaskState::Running) {
                stage.state = if task.state.is_open() { task.state } else { TaskState::Unknown };
            }
        }
        if !task.state.is_open() {
            let unreached = stages.iter_mut().filter(|stage| stage.state == TaskState::Queued);
            unreached.for_each(|stage| stage.state = TaskState::Cancelled);
        }
        let is_active = |stage: &Stage| matches!(stage.state, TaskState::Running | TaskState::Paused);
        let is_named = |stage: &Stage| detail.current_stage.as_ref() == Some(&stage.name);
        let current = (stages.iter().position(|stage| is_named(stage) && is_active(stage)))
            .or_else(|| stages.iter().rposition(is_named))
            .or_else(|| stages.iter().position(is_active))
            .filter(|_| task.state.is_open() && stages.len() > 1);
        Self { label, stages, current }
    }

    pub fn view(self) -> AnyView {
        let Self { label, stages, current } = self;
        let zoneless = stages.iter().any(|stage| stage.local_start.is_some() || stage.local_end.is_some());
        let note = "The provider gives these times without a time zone. They are shown as it wrote them.";
        let timed = stages.clone();
        let shares: Signal<Vec<String>> = Signal::from(Memo::new(move |_| shares(&timed, clock::now())));
        let rows = all(stages.iter().enumerate().map(|(index, stage)| {
            let share = Signal::derive(move || shares.read().get(index).cloned().unwrap_or_default());
            row(stage, current == Some(index), share)
        }));
        let note =
            if zoneless { view! { <p class="card-foot dim">{note}</p> }.into_any() } else { nothing() };
        all([view! { <ol class="timeline" aria-label=label>{rows}</ol> }.into_any(), note])
    }
}

/// A stage that has stopped with no end, as a paused one has, has no known length.
fn length(stage: &Stage, now: Time) -> Option<Duration> {
    let end = stage.ended_at.or((stage.state == TaskState::Running).then_some(now));
    let given = stage.seconds.and_then(|seconds| seconds.try_into().ok()).map(Duration::from_secs);
    stage.started_at.zip(end).map(|(start, end)| end.since(start)).or(given)
}

/// Each stage's length as a percentage of the longest; empty if it has none, or nothing to be compared with.
fn shares(stages: &[Stage], now: Time) -> Vec<String> {
    let lengths: Vec<_> = stages.iter().map(|stage| length(stage, now).map(|it| it.as_secs())).collect();
    let longest = lengths.iter().flatten().max().filter(|_| lengths.iter().flatten().count() > 1);
    let share =
        |length: &Option<u64>| Some(format!("{}%", (*length)?.saturating_mul(100).checked_div(*longest?)?));
    lengths.iter().map(|length| share(length).unwrap_or_default()).collect()
}

fn row(stage: &Stage, is_current: bool, share: Signal<String>) -> AnyView {
    let status = Status::of_state(stage.state);
    let (tone, symbol) = (status.tone, status.icon);
    let own_word = stage.provider_status.clone().filter(|_| stage.state == TaskState::Unknown);
    let name = Cell::Line(vec![
        Cell::text(&stage.name),
        Cell::Status(status),
        own_word.map_or(Cell::Blank, Cell::Code),
        if is_current { Cell::Tag("Current".to_owned()) } else { Cell::Blank },
    ]);
    let written = match (&stage.local_start, &stage.local_end) {
        (Some(start), Some(end)) => format!("{start} to {end} (no zone)"),
        (Some(start), None) => format!("{start} (no zone)"),
        (None, Some(end)) => format!("Until {end} (no zone)"),
        (None, None) => String::new(),
    };
    let when = Cell::Line(vec![
        stage.started_at.map_or(Cell::Blank, Cell::Exact),
        Cell::dim(&written),
        stage.request_id.clone().map_or(Cell::Blank, Cell::Id),
    ]);
    let took = match stage.started_at {
        Some(start) if stage.state == TaskState::Running => Cell::Elapsed(start, stage.ended_at),
        _ => length(stage, Time::default()).map_or(Cell::Blank, |took| Cell::Text(age::precise(took))),
    };
    let about = Cell::Stack(vec![name, Cell::note(&stage.message), when]).view();
    view! {
        <li class=tone.class() aria-current=is_current.then_some("step")>
            {all([icon(symbol), about])}
            <span class="took figure">{took.view()}<i style:width=share></i></span>
        </li>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn stage(name: &str, state: TaskState) -> Stage {
        Stage::new(name.to_owned(), state)
    }

    #[test]
    fn only_known_lengths_are_compared() {
        let at = |second: i64| Some(Time::from_millis(second * 1000));
        let stages = [
            Stage { started_at: at(0), ended_at: at(10), ..stage("timed", TaskState::Succeeded) },
            Stage { seconds: Some(20), ..stage("zoneless", TaskState::Succeeded) },
            Stage { seconds: Some(-1), ..stage("backwards", TaskState::Succeeded) },
            Stage { started_at: at(10), ..stage("paused", TaskState::Paused) },
            Stage { started_at: at(10), ..stage("running", TaskState::Running) },
        ];
        let now = Time::from_millis(50_000);
        assert_eq!(shares(&stages, now), ["25%", "50%", "", "", "100%"]);
        assert_eq!(shares(&stages[..1], now), [""]);
        let instant = Stage { seconds: Some(0), ..stage("instant", TaskState::Succeeded) };
        assert_eq!(shares(&[instant.clone(), instant], now), ["", ""]);
    }

    #[test]
    fn a_stage_does_not_run_on_once_its_task_has_stopped() {
        for (state, shown, current) in [
            ("running", TaskState::Running, Some(1)),
            ("paused", TaskState::Paused, Some(1)),
            ("cancelled", TaskState::Unknown, None),
        ] {
            let task = json!({
                "id": "", "connection": "", "cluster_name": "", "target": "", "kind": "", "title": "",
                "state": state, "origin": "provider", "started_at": "2027-01-01T00:00:00Z",
            });
            let states = [TaskState::Succeeded, TaskState::Running, TaskState::Queued];
            let detail = TaskDetail {
                stages: states.map(|state| stage("Batch", state)).into(),
                current_stage: Some("Batch".to_owned()),
                ..TaskDetail::new(serde_json::from_value(task).unwrap())
            };
            let timeline = Timeline::of("", &detail);
            assert_eq!((timeline.stages[1].state, timeline.current), (shown, current));
        }
    }
}
