//! Rollouts: their list, and the way to a new one.

mod draft;
mod new;
mod run;
mod waves;

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Collection, Page, Rollout, RolloutDetail, RolloutState};

use crate::parts::{self, part};
use crate::query::Query;
use crate::route::Route;
use crate::ui::{
    Action, Cell, Column, Empty, Head, Icon, Look, Status, Tone, list_path, loaded, nothing, page,
    paged_table, tabs, watch, when,
};
use crate::{router, session};

pub const NEW: &str = "rollout";

type Of = Column<Rollout>;

const COLUMNS: &[Of] = &[
    Of::new("Rollout", |it| {
        Cell::Stack(vec![Cell::link(&Route::Rollout(it.id.clone()), &title(it)), Cell::note(&it.note)])
    }),
    Of::new("Status", |it| Cell::Status(status(it.state))),
    Of::new("Upgraded", |it| Cell::Text(format!("{} of {}", it.done, it.total))).minor(),
    Of::new("Wave", |it| Cell::Text(format!("{} of {}", it.wave, it.waves))).minor(),
    Of::new("By", |it| Cell::text(&it.actor)).wide(),
    Of::new("Started", |it| Cell::Relative(it.started_at)).minor(),
];

/// What the versions and the rollouts share.
pub fn frame(body: AnyView) -> AnyView {
    let head = || {
        let start = Action::new(
            "Select clusters to upgrade",
            Route::Clusters.with(&[("sort", "version")]),
            Look::Primary,
        );
        Head::new("Upgrades", "").offer(session::holds(Role::Operator).then_some(start))
    };
    page(
        head,
        vec![tabs(vec![("Versions".into(), Route::Versions), ("Rollouts".into(), Route::Rollouts)]), body],
    )
}

pub fn view() -> AnyView {
    let rollouts = Query::<Page<Rollout>>::live(&[Collection::Rollouts], || list_path("/rollouts", &[]));
    let empty = || {
        let text = "Select clusters in their list and press Upgrade, to take them to a version in waves.";
        Empty::new(Icon::Upgrade, "No rollouts yet", text)
    };
    frame(paged_table("Rollouts", rollouts, |it| &it.id, COLUMNS, empty))
}

/// The form for the clusters that are selected.
pub fn overlay() -> AnyView {
    when(|| router::overlay().name == NEW, || parts::overlay(part!(team, |_| new::dialog()), String::new()))
}

pub fn one(id: String) -> AnyView {
    let rollout = Query::<RolloutDetail>::live(&[Collection::Rollouts], move || format!("/rollouts/{id}"));
    let head = move || {
        let head = |it: &RolloutDetail| Head {
            status: Cell::Status(status(it.rollout.state)),
            actions: run::actions(it),
            ..Head::new(&title(&it.rollout), "")
        };
        let head = rollout.map(|it| Some(head(it))).unwrap_or_else(|| Head::new("Rollout", ""));
        Head { parents: vec![Cell::link(&Route::Rollouts, "Rollouts")], ..head }
    };
    let stage = move || rollout.map(|it| Some(it.rollout.state.min(RolloutState::Running)));
    let body = move || {
        watch(stage, move |stage| match stage {
            Some(RolloutState::Running) => run::view(rollout),
            Some(RolloutState::Draft) => rollout.get().map_or_else(nothing, |it| draft::view(&it)),
            _ => draft::reading(rollout),
        })
    };
    page(head, vec![loaded(rollout.source, body)])
}

fn title(rollout: &Rollout) -> String {
    format!("Upgrade to {}", rollout.version)
}

fn status(state: RolloutState) -> Status {
    let (tone, icon) = match state {
        RolloutState::Reviewing | RolloutState::Running => (Tone::Busy, Icon::Working),
        RolloutState::Draft => (Tone::Neutral, Icon::Eye),
        RolloutState::Paused => (Tone::Warn, Icon::Paused),
        RolloutState::Stopped => (Tone::Bad, Icon::Paused),
        RolloutState::Succeeded => (Tone::Good, Icon::Done),
        RolloutState::Failed => (Tone::Bad, Icon::Failed),
        RolloutState::Cancelled => (Tone::Neutral, Icon::Off),
    };
    Status::new(tone, icon, state.as_str())
}
