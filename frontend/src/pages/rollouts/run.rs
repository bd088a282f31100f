//! A rollout that has been started.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{RolloutCluster, RolloutDetail, RolloutState, Turn};
use quarterdeck_core::text::count;

use crate::api::Request;
use crate::query::Query;
use crate::route::{Overlay, Route};
use crate::ui::{
    Action, Cell, Column, Confirmation, Empty, Icon, Look, Notice, Row, Status, Table, Tone, all, card,
    confirm, figures, nothing, notices, watch,
};
use crate::{age, router};

const PAUSE: &str = "pause";
const RESUME: &str = "resume";
const CANCEL: &str = "cancel";

const FIGURES: &[Column<RolloutDetail>] = &[
    Column::new("Upgraded", |it| Cell::Text(format!("{} of {}", it.rollout.done, it.rollout.total))),
    Column::new("Wave", |it| Cell::Text(format!("{} of {}", it.rollout.wave, it.rollout.waves))),
    Column::new("At once", |it| Cell::Text(it.rollout.at_once.to_string())),
    Column::new("Between waves", |it| {
        Cell::Text(age::precise(Duration::from_secs(it.rollout.wait_seconds.into())))
    }),
    Column::new("By", |it| Cell::text(&it.rollout.actor)),
    Column::new("Started", |it| Cell::Relative(it.rollout.started_at)),
    Column::new("Ticket", |it| Cell::maybe(&it.rollout.ticket)),
];

const COLUMNS: &[Column<RolloutCluster>] = &[
    Column::new("Cluster", name),
    Column::new("Status", standing).minor(),
    Column::new("Steps", steps).minor(),
];

pub fn actions(detail: &RolloutDetail) -> Vec<Action> {
    let offers: &[_] = match detail.rollout.state {
        RolloutState::Running => &[("Cancel the rollout", CANCEL), ("Pause", PAUSE)],
        RolloutState::Paused | RolloutState::Stopped => &[("Cancel the rollout", CANCEL), ("Resume", RESUME)],
        _ => &[],
    };
    let action = |&(label, name)| {
        Action::new(label, Overlay::link(name, ""), Look::Button).unless(detail.unavailable.clone())
    };
    offers.iter().map(action).collect()
}

pub fn view(rollout: Query<RolloutDetail>) -> AnyView {
    let wave = move |number: u32| {
        let own =
            move |it: &RolloutDetail| it.clusters.iter().filter(|it| it.wave == number).cloned().collect();
        let title = format!("Wave {number}");
        card(&title, nothing(), table(&title, Signal::derive(move || rollout.map(own)), COLUMNS))
    };
    // The question is drawn anew when a cluster fails, so that nobody resumes past a failure that they have not seen.
    let asked = move || rollout.map(|it| question(&router::overlay().name, it).map(|it| it.lines));
    let ask = move |_| rollout.map(|it| question(&router::overlay().name, it)).map_or_else(nothing, confirm);
    let standing = notices(move || rollout.map(standing_of_all));
    all([
        view! { <div role="status" class="standing">{standing}</div> }.into_any(),
        figures(move |make| rollout.map(make), FIGURES),
        all((1..=rollout.map(|it| it.rollout.waves)).map(wave)),
        left_out("Left out", rollout.map(|it| it.left_out.clone())),
        watch(asked, ask),
    ])
}

pub fn left_out(title: &str, clusters: Vec<RolloutCluster>) -> AnyView {
    match clusters.is_empty() {
        true => nothing(),
        false => card(title, nothing(), table("Left out", Signal::stored(clusters), &COLUMNS[..2])),
    }
}

fn table(
    label: &str,
    clusters: Signal<Vec<RolloutCluster>>,
    columns: &'static [Column<RolloutCluster>],
) -> AnyView {
    let rows = Signal::derive(move || {
        clusters.with(|all| all.iter().map(|it| Row::of(&it.id, it, columns)).collect())
    });
    Table::new(label, columns)
        .styled("table list wave")
        .view(rows, Empty::new(Icon::Cluster, "No clusters", "").into())
}

fn standing_of_all(RolloutDetail { rollout, clusters, .. }: &RolloutDetail) -> Vec<Notice> {
    let has_laggards = clusters.iter().any(|it| it.state == Turn::Succeeded && it.note.is_some());
    let (tone, title) = match (rollout.state, rollout.next_wave_at) {
        (RolloutState::Running, Some(_)) => (Tone::Busy, "Waiting between waves"),
        (RolloutState::Paused, _) => (Tone::Warn, "Paused: no further step is sent"),
        (RolloutState::Stopped, _) => (Tone::Bad, "Stopped: no further step is sent"),
        (RolloutState::Succeeded, _) if has_laggards => {
            (Tone::Warn, "Upgraded, but some fleets were left behind")
        }
        (RolloutState::Succeeded, _) => (Tone::Good, "Every cluster in these waves has the version"),
        (RolloutState::Failed, _) => (Tone::Bad, "Not every cluster was upgraded"),
        (RolloutState::Cancelled, _) => (Tone::Neutral, "Cancelled: what was upgraded stays so"),
        _ => (Tone::Busy, "In progress. You can leave this page"),
    };
    let mut notice = Notice::new(tone, title).say(rollout.note.as_deref());
    if let Some(at) = rollout.next_wave_at.filter(|_| rollout.state == RolloutState::Running) {
        notice = notice.line(Cell::Line(vec![
            Cell::text("If this wave is still healthy, the next begins on"),
            Cell::Exact(at),
        ]));
    }
    vec![notice.say(rollout.reason.as_ref().map(|reason| format!("Reason: {reason}")).as_deref())]
}

pub fn name(cluster: &RolloutCluster) -> Cell {
    Cell::Stack(vec![Cell::link(&Route::cluster(&cluster.id), &cluster.name), Cell::dim(&cluster.connection)])
}

pub fn steps(cluster: &RolloutCluster) -> Cell {
    let steps = cluster.steps.iter().flat_map(|step| {
        let to = step.task.clone().map_or(Cell::text(&step.to), |id| Cell::link(&Route::Task(id), &step.to));
        [Cell::dim("→"), to]
    });
    Cell::Line([Cell::note(&cluster.version)].into_iter().chain(steps).collect())
}

fn standing(cluster: &RolloutCluster) -> Cell {
    let (tone, icon, word) = match cluster.state {
        Turn::Reading => (Tone::Busy, Icon::Working, "reading"),
        Turn::Blocked => (Tone::Warn, Icon::Warning, "cannot go"),
        Turn::UpToDate => (Tone::Good, Icon::Done, "up to date"),
        Turn::Waiting => (Tone::Neutral, Icon::Clock, "waiting"),
        Turn::Upgrading => (Tone::Busy, Icon::Working, "upgrading"),
        Turn::Checking => (Tone::Busy, Icon::Working, "checking its health"),
        Turn::Succeeded => (Tone::Good, Icon::Done, "upgraded"),
        Turn::Failed => (Tone::Bad, Icon::Failed, "failed"),
        Turn::Cancelled => (Tone::Neutral, Icon::Off, "cancelled"),
    };
    Cell::Stack(vec![Cell::Status(Status::new(tone, icon, word)), Cell::note(&cluster.note)])
}

fn question(name: &str, detail: &RolloutDetail) -> Option<Confirmation> {
    let having =
        |state| detail.clusters.iter().filter(move |it| it.state == state).map(|it| it.name.as_str());
    let sent = "A request that a provider already has goes on to its end. Where node pools are asked for one by one, some may be left on the older version.".to_owned();
    let (verb, lines) = match (name, detail.rollout.state) {
        (PAUSE, RolloutState::Running) => {
            ("Pause", vec![sent, "No further step is sent until it is resumed.".to_owned()])
        }
        (RESUME, RolloutState::Paused | RolloutState::Stopped) => {
            let (waiting, failed): (Vec<_>, Vec<_>) =
                (having(Turn::Waiting).collect(), having(Turn::Failed).collect());
            let mut lines = vec![format!(
                "It goes on with {}: {}.",
                count(waiting.len() as i64, "cluster"),
                waiting.join(", ")
            )];
            lines.extend(
                (!failed.is_empty()).then(|| format!("What failed is left as it is: {}.", failed.join(", "))),
            );
            ("Resume", lines)
        }
        (CANCEL, RolloutState::Running | RolloutState::Paused | RolloutState::Stopped) => {
            ("Abandon the rest", vec![sent, "No further step is ever sent.".to_owned()])
        }
        _ => return None,
    };
    let title =
        if name == CANCEL { "Cancel the rollout?".to_owned() } else { format!("{verb} the rollout?") };
    let request = Request::post(format!("/rollouts/{}/{name}", detail.rollout.id));
    Some(Confirmation { title, lines, verb, danger: name == CANCEL, request })
}
