//! Naming a screen and choosing what it shows: when it is paired, when its link is made, and later.

use leptos::prelude::*;
use quarterdeck_core::api::{
    IssuedScreen, NewScreen, Screen, ScreenChange, WallScope, check_name, pairing_code,
};

use crate::api::{Method, Request};
use crate::pages::access::{self, Issued};
use crate::pages::lists;
use crate::ui::{Buttons, Form, Input, Shape, all, checkbox, errors_of, finish, loaded, overlay};

#[derive(Clone, Copy)]
struct Draft {
    form: Form,
    name: RwSignal<String>,
    connections: RwSignal<Option<Vec<String>>>,
    labels: RwSignal<Vec<String>>,
    hide_names: RwSignal<bool>,
}

pub fn pair() -> AnyView {
    let code = RwSignal::new(String::new());
    let draft = Draft::new(String::new(), WallScope::default(), Some(code));
    let help =
        "The one that the screen shows at /wall. Enter only a code that you have seen on your own screen.";
    let body = all([
        Input::of(code).placeholder("BCDF-GHJK").field(draft.form, "/code", "Code", help),
        draft.fields(),
    ]);
    draft.form.view(body, Buttons::new("Pair").cancel(), move || {
        draft.form.send(draft.addition(Some(code.get())), finish)
    })
}

pub fn link(issued: RwSignal<Option<Issued>>) -> AnyView {
    let draft = Draft::new(String::new(), WallScope::default(), None);
    let about =
        "For a kiosk that forgets its cookies. Anyone who has the link can see this wall, and nothing else.";
    let body = all([view! { <p>{about}</p> }.into_any(), draft.fields()]);
    draft.form.view(body, Buttons::new("Make the link").cancel(), move || {
        draft.form.send(draft.addition(None), move |reply| {
            let IssuedScreen { screen, url } = reply.json()?;
            let instruction =
                "Make it the kiosk's start page. It does not expire while it is in use.".to_owned();
            let (secret, expires_at) = (url.unwrap_or_default(), screen.expires_at());
            issued.set(Some(Issued { noun: "link", secret, instruction, expires_at }));
            Ok(())
        });
    })
}

pub fn edit(screen: Screen) -> AnyView {
    let (title, draft) =
        (format!("Edit {}", screen.name), Draft::new(screen.name.clone(), screen.scope.clone(), None));
    let form = draft.form.view(draft.fields(), Buttons::new("Save").cancel(), move || {
        let change =
            ScreenChange { name: draft.name.get(), scope: draft.scope(), base: Some(screen.clone()) };
        draft.form.send(Request::new(Method::PUT, format!("/screens/{}", screen.id)).body(&change), finish);
    });
    overlay(Shape::Panel, title.into(), form)
}

impl Draft {
    fn new(name: String, scope: WallScope, code: Option<RwSignal<String>>) -> Self {
        let (name, connections) = (RwSignal::new(name), RwSignal::new(scope.connections));
        let errors = Signal::derive(move || {
            errors_of(vec![
                ("/code", code.map_or(Ok(()), |code| pairing_code(&code.get()).map(drop))),
                ("/name", check_name(&name.get())),
                ("/scope/connections", access::check(&connections.get())),
            ])
        });
        let (labels, hide_names) = (RwSignal::new(scope.labels), RwSignal::new(scope.hide_names));
        Self { form: Form::new(errors).guarded(), name, connections, labels, hide_names }
    }

    fn scope(self) -> WallScope {
        WallScope {
            connections: self.connections.get(),
            labels: self.labels.get(),
            hide_names: self.hide_names.get(),
        }
    }

    fn addition(self, code: Option<String>) -> Request {
        Request::post("/screens").body(&NewScreen { name: self.name.get(), scope: self.scope(), code })
    }

    fn fields(self) -> AnyView {
        let Self { form, name, connections, labels, hide_names } = self;
        let reach =
            access::connection_choice(connections.into(), Callback::new(move |names| connections.set(names)));
        let known = lists::labels();
        let label_boxes = loaded(known.source, move || {
            access::boxes(
                known.map(|page| page.items.clone()),
                labels.into(),
                Callback::new(move |all| labels.set(all)),
            )
        });
        let by_label = "With none ticked, all clusters. Otherwise those with a ticked value of each name.";
        let for_lobby =
            "For a lobby. The screen is sent no names, reasons or notes; its own name still shows.";
        all([
            Input::of(name).field(form, "/name", "Name", "Where it hangs. The wall shows this."),
            form.group("/scope/connections", "Connections", "", reach),
            form.group("/scope/labels", "Labels", by_label, label_boxes),
            form.unlabelled("/scope/hide_names", for_lobby, &|wiring| {
                checkbox(
                    "Hide names".into_any(),
                    Some(wiring),
                    hide_names.into(),
                    Callback::new(move |on| hide_names.set(on)),
                )
            }),
        ])
    }
}
