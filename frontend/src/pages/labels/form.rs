//! Setting and removing labels on one cluster, or on many.

use leptos::prelude::*;
use quarterdeck_core::api::{ClusterDetail, Labelled, Labelling, Problem};
use quarterdeck_core::label::{Labels, parse_label, write_label};

use crate::api::Request;
use crate::pages::selection;
use crate::query::Query;
use crate::ui::{
    Buttons, Cell, Form, Input, Picks, Shape, all, errors_of, finish, loaded, overlay, unpick_all,
};

/// `id` is empty for the clusters that are selected.
pub fn panel(id: String) -> AnyView {
    let body = if id.is_empty() { selection::form(form) } else { of_one(id) };
    overlay(Shape::Panel, "Change labels".into(), body)
}

fn of_one(id: String) -> AnyView {
    let detail = Query::<ClusterDetail>::once(move || format!("/clusters/{id}"));
    let draw = |ClusterDetail { cluster, .. }: &ClusterDetail| {
        let labels = cluster.labels.iter().map(|(name, value)| {
            let whose = if cluster.own_labels.contains(name) { "its own" } else { "from its connection" };
            Cell::Line(vec![Cell::Tag(write_label(name, value)), Cell::dim(whose)])
        });
        let about = Cell::List([Cell::text(&cluster.resource.name)].into_iter().chain(labels).collect());
        Some(form(vec![(cluster.resource.id.clone(), String::new())], about))
    };
    loaded(detail.source, move || all(detail.map(draw)))
}

fn form(clusters: Picks, about: Cell) -> AnyView {
    let (set, remove) = (RwSignal::new(String::new()), RwSignal::new(String::new()));
    let form = Form::new(Signal::derive(move || {
        let is_blank = entries(&set.get()).chain(entries(&remove.get())).next().is_none();
        let check = if is_blank {
            Err("Give a label to set, or one to remove.".to_owned())
        } else {
            to_set(&set.get()).map(drop)
        };
        errors_of(vec![("/set", check), ("/remove", to_remove(&remove.get()).map(drop))])
    }))
    .guarded();
    let lines =
        |path, label, help, text| form.field(path, label, help, &|wiring| Input::of(text).lines(wiring, 3));
    let body = all([
        view! { <p>{about.view()}</p> }.into_any(),
        lines("/set", "Set", "One name=value on each line, such as team=web. Other labels stay.", set),
        lines(
            "/remove",
            "Remove",
            "One name on each line. A connection's labels can only be overridden.",
            remove,
        ),
        view! { <p class="dim">"They stay in Quarterdeck, and decide which walls show a cluster."</p> }
            .into_any(),
    ]);
    form.view(body, Buttons::new("Change labels").cancel(), move || {
        let request = Labelling {
            clusters: clusters.iter().map(|(id, _)| id.clone()).collect(),
            set: to_set(&set.get()).unwrap_or_default(),
            remove: to_remove(&remove.get()).unwrap_or_default(),
        };
        form.send(Request::post("/labels").body(&request), |reply| {
            if reply.json::<Labelled>()?.changed == 0 {
                let detail = "Nothing changed. What is to be set is so already, and what is to be removed is \
                              absent or comes from a connection.";
                return Err(Box::new(Problem {
                    code: "unchanged".into(),
                    detail: detail.into(),
                    ..Problem::default()
                }));
            }
            unpick_all();
            finish(reply)
        });
    })
}

fn entries(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', ',']).map(str::trim).filter(|entry| !entry.is_empty())
}

fn to_set(text: &str) -> Result<Labels, String> {
    let mut labels = Labels::new();
    for entry in entries(text) {
        let (name, value) = parse_label(entry)?;
        if labels.insert(name.clone(), value).is_some() {
            return Err(format!("A cluster has one value for each name, and {name} is given twice."));
        }
    }
    Ok(labels)
}

/// With a value it would seem to spare the clusters that have another.
fn to_remove(text: &str) -> Result<Vec<String>, String> {
    match text.contains('=') {
        true => Err("Give only the name. It is removed whatever its value.".to_owned()),
        false => Ok(entries(text).map(str::to_owned).collect()),
    }
}
