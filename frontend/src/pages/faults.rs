//! The faults that walls pin, where support says which of them are known.

use leptos::prelude::*;
use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Collection, Condition, MAX_WALL_NOTE, NewAcknowledgement, Page, Trouble};
use quarterdeck_core::resource::Kind;

use super::lists;
use crate::api::{Method, Request};
use crate::change::at_most;
use crate::query::Query;
use crate::route::{OWN_WALL, Overlay, Route};
use crate::ui::{
    Action, Buttons, Cell, Column, Confirmation, Empty, Form, Head, Icon, Input, Look, Shape, Status, Tone,
    all, confirm, errors_of, finish, list_path, nothing, overlay, page, paged_table, select, watch,
};
use crate::{age, clock, router, session};

const ACKNOWLEDGE: &str = "fault.acknowledge";
const WITHDRAW: &str = "fault.withdraw";

/// In minutes.
const SPANS: [(&str, &str); 6] = [
    ("", "Until it changes"),
    ("60", "For an hour"),
    ("240", "For 4 hours"),
    ("1440", "For a day"),
    ("4320", "For 3 days"),
    ("10080", "For a week"),
];

type Of = Column<Trouble>;

const COLUMNS: &[Of] = &[
    Of::new("What", |it| Cell::Stack(vec![Cell::link(&route(it), &it.pin.name), Cell::dim(&it.pin.detail)])),
    Of::new("Status", |it| {
        Cell::Line(vec![
            Cell::Status(status(it.pin.condition)),
            it.pin.since.map_or(Cell::Blank, Cell::Since),
        ])
    }),
    Of::new("Where", |it| Cell::text(&it.pin.place)).minor(),
    Of::new("Acknowledged", acknowledged).minor(),
    Of::new("", |it| {
        let refusal = (!session::holds(Role::Support)).then(|| "This needs the support role.".into());
        let known = it.pin.acknowledgement.is_some();
        let offers: &[_] = if known {
            &[("Edit", ACKNOWLEDGE), ("Withdraw", WITHDRAW)]
        } else {
            &[("Acknowledge", ACKNOWLEDGE)]
        };
        let action = |&(label, name)| {
            Action::new(label, Overlay::link(name, &it.id), Look::Button).unless(refusal.clone())
        };
        Cell::Actions(it.pin.name.clone(), offers.iter().map(action).collect())
    }),
];

pub fn view() -> AnyView {
    const FOLLOWS: &[Collection] = &[Collection::Connections, Collection::Clusters, Collection::Tasks];
    let faults = Query::<Page<Trouble>>::live(FOLLOWS, || list_path("/faults", &[]));
    let head = || {
        Head::new(
            "Faults",
            "What the walls pin. One that is acknowledged stays on them, but raises no alarm.",
        )
        .offer(Some(Action::new("Open the wall", OWN_WALL.to_owned(), Look::Button).icon(Icon::Eye)))
    };
    let empty =
        || Empty::new(Icon::Done, "No faults", "Nothing is failed, degraded, stalled or out of sight.");
    let dialogs = watch(router::overlay, |Overlay { name, on, .. }| match name.as_str() {
        ACKNOWLEDGE => lists::about_one("/faults", on, |it: &Trouble| &it.id, acknowledge),
        WITHDRAW => lists::about_one("/faults", on, |it: &Trouble| &it.id, withdraw),
        _ => nothing(),
    });
    page(head, vec![paged_table("Faults", faults, |it| &it.id, COLUMNS, empty), dialogs])
}

fn route(trouble: &Trouble) -> Route {
    match trouble.kind {
        Kind::Connection => Route::connection(&trouble.id),
        Kind::Task => Route::Task(trouble.id.clone()),
        kind => Route::of(kind, &trouble.id),
    }
}

fn status(condition: Condition) -> Status {
    let (tone, icon) = match condition {
        Condition::Failed => (Tone::Bad, Icon::Failed),
        Condition::Stalled => (Tone::Warn, Icon::Clock),
        Condition::Degraded => (Tone::Warn, Icon::Warning),
        _ => (Tone::Neutral, Icon::Unknown),
    };
    Status::new(tone, icon, condition.as_str())
}

fn acknowledged(trouble: &Trouble) -> Cell {
    let Some(known) = &trouble.pin.acknowledgement else { return Cell::dim("No") };
    let end = known.until.map_or(Cell::dim("when it changes"), Cell::Relative);
    Cell::Stack(vec![
        Cell::text(&known.note),
        Cell::Line(vec![Cell::Dim(format!("{}; ends", known.by)), end]),
    ])
}

fn path(trouble: &Trouble) -> String {
    format!("/faults/{}/acknowledgement", trouble.id)
}

fn acknowledge(trouble: Trouble) -> AnyView {
    let earlier = trouble.pin.acknowledgement.as_ref();
    let note = RwSignal::new(earlier.map(|known| known.note.clone()).unwrap_or_default());
    // Rewording a note leaves its end where it was.
    let left = earlier.and_then(|known| known.until).map(|until| until.since(untrack(clock::now)));
    let kept = left.map(|left| {
        (left.as_secs().div_ceil(60).max(1).to_string(), format!("For the {} left", age::precise(left)))
    });
    let minutes = RwSignal::new(kept.clone().unwrap_or_default().0);
    let mut spans = lists::options(&SPANS);
    spans.extend(kept.filter(|(own, _)| SPANS.iter().all(|(span, _)| span != own)));
    let form = Form::new(Signal::derive(move || {
        let is_blank = note.get().trim().is_empty();
        let check = if is_blank {
            Err("Say what is being done about it.".into())
        } else {
            at_most(MAX_WALL_NOTE, &note.get())
        };
        errors_of(vec![("/note", check)])
    }))
    .guarded();
    let about = Cell::Line(vec![Cell::Status(status(trouble.pin.condition)), Cell::dim(&trouble.pin.detail)]);
    let choose = Callback::new(move |chosen| minutes.set(chosen));
    let body = all([
        about.view(),
        Input::of(note).field(
            form,
            "/note",
            "Note",
            "Walls show it with your name, unless they hide names. A busy one has room for 50 characters.",
        ),
        form.field(
            "/minutes",
            "How long",
            "If it gets worse, it raises the alarm again at once.",
            &|wiring| select(wiring, spans.clone().into(), minutes.into(), choose),
        ),
    ]);
    let title = format!("Acknowledge {}", trouble.pin.name);
    let form = form.view(body, Buttons::new("Acknowledge").cancel(), move || {
        let signature = Some(trouble.signature.clone());
        let new = NewAcknowledgement { note: note.get(), minutes: minutes.get().parse().ok(), signature };
        form.send(Request::new(Method::PUT, path(&trouble)).body(&new), finish);
    });
    overlay(Shape::Centred, title.into(), form)
}

fn withdraw(trouble: Trouble) -> AnyView {
    confirm(Confirmation {
        title: "Withdraw the acknowledgement?".to_owned(),
        lines: vec![format!("Walls raise the alarm again for {}.", trouble.pin.name)],
        verb: "Withdraw",
        danger: false,
        request: Request::new(Method::DELETE, path(&trouble)),
    })
}
