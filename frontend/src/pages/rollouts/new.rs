//! Choosing the version that the selected clusters go to.

use leptos::prelude::*;
use quarterdeck_core::api::{MAX_ROLLOUT_CLUSTERS, NewRollout, Page, VersionGroup};
use quarterdeck_core::version::Minor;
use serde_json::Value;

use crate::api::Request;
use crate::pages::{selection, versions};
use crate::route::Route;
use crate::router;
use crate::ui::{Buttons, Cell, Form, Options, Picks, Shape, all, errors_of, overlay, select};

/// How far past the newest version in use the choice goes. The review says what each provider has.
const AHEAD: u32 = 4;

pub fn dialog() -> AnyView {
    overlay(Shape::Centred, "Upgrade clusters".into(), selection::form(form))
}

fn form(clusters: Picks, about: Cell) -> AnyView {
    let (version, versions, number) = (RwSignal::new(String::new()), versions::query(), clusters.len());
    let form = Form::new(Signal::derive(move || {
        let few = (number <= MAX_ROLLOUT_CLUSTERS).then_some(());
        errors_of(vec![
            ("/version", if version.get().is_empty() { Err("Choose one.".to_owned()) } else { Ok(()) }),
            ("/clusters", few.ok_or(format!("A rollout has at most {MAX_ROLLOUT_CLUSTERS} clusters."))),
        ])
    }));
    let options =
        Signal::derive(move || [vec![(String::new(), "Choose…".to_owned())], versions.map(choices)].concat());
    let help = "Each goes up one minor version at a time. One that runs it already gets its newest patch.";
    let body = all([
        view! { <p>{about.view()}</p> }.into_any(),
        form.field("/version", "Kubernetes version", help, &|wiring| {
            select(wiring, options, version.into(), Callback::new(move |chosen| version.set(chosen)))
        }),
        Cell::dim("Nothing changes yet. Next you see each cluster's steps, and arrange the waves.").view(),
    ]);
    form.view(body, Buttons::new("Review").cancel(), move || {
        let new = NewRollout {
            clusters: clusters.iter().map(|(id, _)| id.clone()).collect(),
            version: version.get(),
        };
        form.send(Request::post("/rollouts").body(&new), |reply| {
            let id = reply.json::<Value>()?["id"].as_str().unwrap_or_default().to_owned();
            router::replace(&Route::Rollout(id).href());
            Ok(())
        });
    })
}

fn choices(page: &Page<VersionGroup>) -> Options {
    let running = page.items.iter().filter_map(|it| it.minor.as_ref()?.parse::<Minor>().ok());
    let mut minors: Vec<Minor> = running
        .flat_map(|Minor(major, minor)| (0..=AHEAD).map(move |up| Minor(major, minor.saturating_add(up))))
        .collect();
    minors.sort_unstable();
    minors.dedup();
    minors.into_iter().map(|minor| (minor.to_string(), minor.to_string())).collect()
}
