//! A rollout before it starts: each cluster's steps, and the waves that they go in.

use std::time::Duration;

use leptos::prelude::*;
use quarterdeck_core::api::{
    MAX_AT_ONCE, MAX_WAIT_SECONDS, RolloutCluster, RolloutDetail, StartRollout, Turn,
};
use quarterdeck_core::label::write_label;
use quarterdeck_core::text::count;

use super::run;
use super::waves::{Places, arranged, wave_lines, waves};
use crate::api::Request;
use crate::change::{self, Purpose};
use crate::pages::lists;
use crate::query::Query;
use crate::ui::{
    Buttons, Cell, Confirmation, Empty, Form, Icon, Input, Notice, Options, Shape, Tone, Wiring, all, cell,
    dialog, errors_of, nothing, notices, select, skeleton, watch,
};
use crate::{age, live};

pub fn reading(rollout: Query<RolloutDetail>) -> AnyView {
    let progress = |it: &RolloutDetail| {
        let read = it.clusters.iter().filter(|it| it.state != Turn::Reading).count();
        let words = format!("{read} of {} so far. Nothing is being changed.", it.clusters.len());
        vec![Notice::new(Tone::Busy, "Reading the clusters from their providers").say(Some(&words))]
    };
    all([notices(move || rollout.map(progress)), skeleton()])
}

pub fn view(draft: &RolloutDetail) -> AnyView {
    let (able, others): (Vec<_>, Vec<_>) =
        draft.clusters.iter().cloned().partition(|it| it.state == Turn::Waiting);
    let left_out = run::left_out("These will not be changed", others);
    let form = match able.is_empty() {
        true => Empty::new(Icon::Upgrade, "No cluster can go", "Each one's reason is above.").view(),
        false => form(draft, able),
    };
    all([left_out, view! { <div class="card draft">{form}</div> }.into_any()])
}

fn form(draft: &RolloutDetail, able: Vec<RolloutCluster>) -> AnyView {
    let places = RwSignal::new(arranged("first", &able, &[]));
    let (at_once, minutes) =
        (draft.rollout.at_once.to_string(), (draft.rollout.wait_seconds / 60).to_string());
    let (at_once, minutes, purpose) = (RwSignal::new(at_once), RwSignal::new(minutes), Purpose::default());
    let number = |text: RwSignal<String>, least, most| {
        let number = text.get().trim().parse::<u32>().ok().filter(|number| (least..=most).contains(number));
        number.ok_or(format!("Give a whole number from {least} to {most}."))
    };
    let numbers = move || (number(at_once, 1, MAX_AT_ONCE), number(minutes, 0, MAX_WAIT_SECONDS / 60));
    let form = Form::new(Signal::derive(move || {
        let some = places.get().iter().any(|place| *place > 0).then_some(());
        let checks = vec![
            ("/at_once", numbers().0.map(drop)),
            ("/wait_seconds", numbers().1.map(drop)),
            ("/waves", some.ok_or("Put a cluster in a wave.".to_owned())),
        ];
        [errors_of(checks), purpose.errors()].concat()
    }));
    let form = form.unfocused().guarded();

    let able = StoredValue::new(able);
    let clusters =
        all(able.get_value().into_iter().enumerate().map(|(index, cluster)| entry(cluster, index, places)));
    let list = view! { {presets(able, places)}<ul class="climbers">{clusters}</ul> }.into_any();
    let asked = RwSignal::new(None);
    let pace = all([
        Input::of(at_once).numeric().field(form, "/at_once", "Clusters at once", "Within a wave."),
        Input::of(minutes).numeric().field(
            form,
            "/wait_seconds",
            "Minutes between waves",
            "After the wait, the wave's clusters must still be healthy.",
        ),
    ]);
    let body = all([
        form.group("/waves", "Waves", "", list),
        cell(move || {
            Cell::List(
                able.with_value(|able| wave_lines(able, &places.get())).into_iter().map(Cell::Text).collect(),
            )
        }),
        view! { <div class="pace">{pace}</div> }.into_any(),
        purpose.fields(form),
    ]);
    let (id, version) = (draft.rollout.id.clone(), draft.rollout.version.clone());
    let review = move || {
        let (Ok(at_once), Ok(minutes)) = numbers() else { return };
        let (able, places) = (able.get_value(), places.get());
        let ids = |wave: Vec<&RolloutCluster>| wave.into_iter().map(|it| it.id.clone()).collect();
        let waves: Vec<Vec<String>> = waves(&able, &places).into_iter().map(ids).collect();
        let title = format!("Upgrade {} to {version}?", count(waves.concat().len() as i64, "cluster"));
        let wait = age::precise(Duration::from_secs((minutes * 60).into()));
        let pace = format!(
            "{at_once} at a time, with {wait} between waves. It stops at the first failure. No upgrade can be undone."
        );
        let (reason, ticket) = purpose.given();
        let start =
            StartRollout { waves, at_once: Some(at_once), wait_seconds: Some(minutes * 60), reason, ticket };
        let request = Request::post(format!("/rollouts/{id}/start")).body(&start);
        let lines = [wave_lines(&able, &places), vec![pace]].concat();
        asked.set(Some(Confirmation { title, lines, verb: "Start the rollout", danger: true, request }));
    };
    let question =
        move |_| asked.get().map_or_else(nothing, |it| ask(it, Callback::new(move |()| asked.set(None))));
    all([
        form.view(body, Buttons::new("Start…"), review),
        watch(move || asked.with(Option::is_some), question),
    ])
}

fn ask(confirmation: Confirmation, back: Callback<()>) -> AnyView {
    let title = confirmation.title.clone();
    let done = |_| {
        live::refresh();
        Ok(())
    };
    dialog(Shape::Centred, title.into(), Some(back), confirmation.form_leading(back, done))
}

fn entry(cluster: RolloutCluster, index: usize, places: RwSignal<Places>) -> AnyView {
    let options = Signal::derive(move || {
        let last = places.with(|places| places.iter().copied().max().unwrap_or(0));
        let waves = (1..=last + 1).map(|wave| (wave.to_string(), format!("Wave {wave}")));
        waves.chain([("0".to_owned(), "Leave out".to_owned())]).collect::<Options>()
    });
    let own =
        Signal::derive(move || places.with(|places| places.get(index).copied().unwrap_or(0).to_string()));
    let set = Callback::new(move |wave: String| {
        places.update(|places| {
            places.get_mut(index).into_iter().for_each(|place| *place = wave.parse().unwrap_or(0))
        });
    });
    let choice = select(Wiring::named(format!("Wave of {}", cluster.name)), options, own, set);
    let (name, steps) = (run::name(&cluster).view(), run::steps(&cluster).view());
    let warnings =
        cluster.warnings.iter().fold(Notice::new(Tone::Warn, ""), |notice, it| notice.say(Some(it)));
    let warnings = if cluster.warnings.is_empty() { nothing() } else { warnings.view() };
    let summary = if cluster.steps.len() > 1 { "What its first step does" } else { "What it does" };
    view! {
        <li>
            {name}{steps}{choice}{warnings}
            <details><summary>{summary}</summary>{change::consequences(cluster.consequences, Tone::Neutral)}</details>
        </li>
    }
    .into_any()
}

fn presets(able: StoredValue<Vec<RolloutCluster>>, places: RwSignal<Places>) -> AnyView {
    let fixed = [
        ("", "Arrange…"),
        ("first", "One first, then the rest"),
        ("all", "All in one wave"),
        ("connection", "A wave for each connection"),
    ];
    let mut options = lists::options(&fixed);
    for (name, value) in able.get_value().iter().flat_map(|it| &it.labels) {
        let label = write_label(name, value);
        if options.iter().all(|(known, _)| *known != label) {
            options.push((label.clone(), format!("Move {label} to a last wave")));
        }
    }
    let arrange = Callback::new(move |how: String| {
        places.set(able.with_value(|able| arranged(&how, able, &places.get_untracked())))
    });
    // It is drawn anew after each use, and so goes back to its prompt.
    watch(
        move || places.get(),
        move |_| {
            select(
                Wiring::named("Arrange the waves".to_owned()),
                options.clone().into(),
                Signal::default(),
                arrange,
            )
        },
    )
}
