//! The dialog. The browser's own traps the focus, and gives it back to the opener.

use leptos::prelude::*;
use leptos::{ev, html};

use super::{Buttons, Form, Icon, all, icon_button, nothing};
use crate::api::{Outcome, Reply, Request};
use crate::{browser, live, router};

#[derive(Clone, Copy)]
pub enum Shape {
    Centred,
    /// Down the side, for a form.
    Panel,
    /// Near the top, with its title for screen readers alone.
    Palette,
}

/// Open for as long as it is drawn. With no `close`, the person cannot dismiss it.
pub fn dialog(shape: Shape, title: Signal<String>, close: Option<Callback<()>>, body: AnyView) -> AnyView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || _ = element.get().map(|element| element.show_modal()));
    on_cleanup(move || {
        element.try_get_untracked().flatten().inspect(|element| element.close());
        // The opener may be gone, and the focus with it.
        request_animation_frame(|| {
            if document().active_element() == document().body().map(Into::into) {
                browser::focus_main();
            }
        });
    });

    let dismiss = move |event: &ev::Event| {
        event.prevent_default();
        event.stop_propagation();
        close.inspect(|close| close.run(()));
    };
    // The browser would close the dialog by itself on a second Escape, whatever we say to `cancel`.
    let key = move |key: ev::KeyboardEvent| {
        if key.key() == "Escape" {
            dismiss(&key);
        }
    };
    let outside = move |press: ev::MouseEvent| {
        if press.target() == press.current_target() && matches!(shape, Shape::Palette) {
            dismiss(&press);
        }
    };
    // It comes last, so that the focus starts in the body.
    let button = close.map_or_else(nothing, |close| icon_button(Icon::Close, "Close", "dismiss", close));
    let class = match shape {
        Shape::Centred => "centred",
        Shape::Panel => "panel",
        Shape::Palette => "palette",
    };
    view! {
        <dialog class=class aria-label=title closedby=close.is_none().then_some("none") node_ref=element
            on:keydown=key on:mousedown=outside on:cancel=move |event: ev::Event| dismiss(&event)>
            <h2>{title}</h2>
            {body}
            {button}
        </dialog>
    }
    .into_any()
}

/// A request that is sent once the person has read what it does.
#[derive(Clone)]
pub struct Confirmation {
    pub title: String,
    pub lines: Vec<String>,
    pub verb: &'static str,
    pub danger: bool,
    pub request: Request,
}

impl Confirmation {
    /// The body of the dialog, for a caller that has something to show afterwards.
    pub fn form(self, done: impl Fn(Reply) -> Outcome<()> + Copy + Send + Sync + 'static) -> AnyView {
        self.form_leading(Callback::new(|()| router::close_overlay()), done)
    }

    /// The same, where cancelling leads somewhere else than out of an overlay.
    pub fn form_leading(
        self,
        back: Callback<()>,
        done: impl Fn(Reply) -> Outcome<()> + Copy + Send + Sync + 'static,
    ) -> AnyView {
        let form = Form::unchecked();
        let lines = all(self.lines.into_iter().map(|line| view! { <p>{line}</p> }.into_any()));
        let buttons = Buttons::new(self.verb).danger(self.danger).back("Cancel", back);
        form.view(lines, buttons, move || form.send(self.request.clone(), done))
    }
}

/// An overlay that asks, sends and closes.
pub fn confirm(confirmation: Confirmation) -> AnyView {
    let title = confirmation.title.clone();
    overlay(Shape::Centred, title.into(), confirmation.form(finish))
}

/// What follows a request whose answer needs no showing.
pub fn finish(_: Reply) -> Outcome<()> {
    live::refresh();
    router::finish_overlay();
    Ok(())
}

/// A dialog that is open because the address says so.
pub fn overlay(shape: Shape, title: Signal<String>, body: AnyView) -> AnyView {
    dialog(shape, title, Some(Callback::new(|()| router::close_overlay())), body)
}
