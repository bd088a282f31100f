//! What a person who loses access takes with them.

use leptos::prelude::*;
use quarterdeck_core::api::{Departure, Handout, MAX_LIMIT, Page, Person};
use quarterdeck_core::text::count;

use crate::api::{Outcome, Reply};
use crate::query::Query;
use crate::route::Route;
use crate::ui::{
    Buttons, Cell, Column, Form, Notice, Shape, Table, Tone, all, finish, loaded, nothing, overlay, watch,
};
use crate::{live, router};

const COLUMNS: &[Column<Handout>] = &[
    Column::new("Cluster", |it| {
        Cell::Stack(vec![
            Cell::link(&Route::cluster(&it.cluster), &it.cluster_name),
            Cell::dim(&it.connection),
        ])
    }),
    Column::new("Taken", |it| Cell::Stack(vec![Cell::Exact(it.at), Cell::dim(&it.actor)])),
];

/// Takes the reply to a change of access or a removal.
#[derive(Clone, Copy)]
pub struct Done(RwSignal<Option<Departure>>);

impl Done {
    pub fn take(self, reply: Reply) -> Outcome<()> {
        let departure: Departure = reply.json()?;
        if departure.kubeconfigs.is_empty() && departure.screens.is_empty() && departure.changes_ended == 0 {
            return finish(reply);
        }
        self.0.set(Some(departure));
        live::refresh();
        Ok(())
    }
}

/// Shows `form`, and afterwards what is left to see to, if anything is.
pub fn reporting(form: impl Fn(Done) -> AnyView + Send + 'static) -> AnyView {
    let done = Done(RwSignal::new(None));
    watch(move || done.0.get(), move |departure| departure.map_or_else(|| form(done), report))
}

fn report(Departure { changes_ended, kubeconfigs, screens, .. }: Departure) -> AnyView {
    let ended = (changes_ended > 0)
        .then(|| format!("{} will not be sent.", count(changes_ended.into(), "waiting change")));
    let notice = Notice::new(Tone::Good, "It is done").say(ended.as_deref());
    let links = Notice::new(Tone::Warn, "They made the links of these screens, which still work")
        .say(Some(&screens.join(", ")))
        .line(Cell::link(&Route::Screens, "Revoke them on the Screens page"));
    let links = if screens.is_empty() { nothing() } else { links.view() };
    let body =
        all([notice.view(), links, if kubeconfigs.is_empty() { nothing() } else { list(&kubeconfigs) }]);
    Form::unchecked().view(body, Buttons::new("Done"), router::finish_overlay)
}

pub fn taken(person: Person) -> AnyView {
    let path = format!("/people/{}/kubeconfigs?limit={MAX_LIMIT}", person.id);
    let taken = Query::<Page<Handout>>::once(move || path.clone());
    let body = loaded(taken.source, move || {
        let some = taken.get().filter(|page| !page.items.is_empty());
        some.map_or_else(|| Cell::text("They have taken none.").view(), |page| list(&page.items))
    });
    let form = Form::unchecked().view(body, Buttons::new("Done"), router::finish_overlay);
    overlay(Shape::Centred, format!("Kubeconfigs that {} took", person.name).into(), form)
}

fn list(handouts: &[Handout]) -> AnyView {
    let remedy = "Quarterdeck cannot revoke them. One works until it expires, or until its cluster's certificates are rotated.";
    let notice = Notice::new(Tone::Warn, "These kubeconfigs may still work").say(Some(remedy));
    all([notice.view(), Table::fixed("Kubeconfigs", handouts, COLUMNS)])
}
