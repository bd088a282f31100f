//! The time range: a preset, or two ends typed in the reader's zone.

use leptos::ev;
use leptos::prelude::*;
use quarterdeck_core::time::Time;

use super::question::{PRESETS, Question};
use crate::clock::{self, End};
use crate::route::adjust;
use crate::router;
use crate::ui::{Input, Wiring, select};

const CUSTOM: &str = "Custom range";

pub fn narrow_to(from: Option<Time>, to: Option<Time>) {
    let [from, to] = [from, to].map(|end| end.map(|at| at.to_string()).unwrap_or_default());
    router::go(&adjust(&[("from", &from), ("to", &to), ("last", ""), ("cursor", "")]));
}

pub fn view() -> AnyView {
    let (from, to, error) = <(RwSignal<String>, RwSignal<String>, RwSignal<String>)>::default();
    let shown = Memo::new(|_| {
        let asked = Question::default().and("from", &router::param("from")).and("to", &router::param("to"));
        let [from, to] = ["from", "to"].map(|end| asked.time(end).map(clock::plain).unwrap_or_default());
        vec![from, to, router::param("last")]
    });
    Effect::new(move || {
        [from, to].into_iter().zip(shown.get()).for_each(|(input, text)| input.set(text));
        error.set(String::new());
    });
    let submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let range = ends(&from.get(), &to.get(), clock::typed).map(|(from, to)| narrow_to(from, to));
        error.set(range.err().unwrap_or_default());
    };
    let end = |label: &'static str, text, placeholder| {
        let input = Input::of(text).placeholder(placeholder).view(Wiring::named(label.to_owned()));
        view! { <label><span class="dim">{label}</span>{input}</label> }.into_any()
    };
    view! {
        <form class="range" aria-label="Time range" on:submit=submit>
            {presets()}
            {end("From", from, "YYYY-MM-DD hh:mm")}
            {end("To", to, "now")}
            <button type="submit" class="button">"Apply"</button>
            <span class="dim">{Signal::derive(clock::zone)}</span>
            <p class="field-note error" role="alert">{Signal::<String>::from(error)}</p>
        </form>
    }
    .into_any()
}

fn presets() -> AnyView {
    let presets = PRESETS.map(|(value, label, _)| (value, label));
    let options = super::lists::options(&[&[("", "Any time")], &presets[..]].concat());
    let chosen = || {
        let (last, ends) = (router::param("last"), router::param("from") + &router::param("to"));
        match PRESETS.iter().any(|(value, ..)| *value == last) {
            true => last,
            false if ends.is_empty() => String::new(),
            false => CUSTOM.to_owned(),
        }
    };
    let choose =
        |last: String| router::go(&adjust(&[("last", &last), ("from", ""), ("to", ""), ("cursor", "")]));
    select(Wiring::named("Time".to_owned()), options.into(), Signal::derive(chosen), Callback::new(choose))
}

fn ends(
    from: &str,
    to: &str,
    read: fn(&str, End) -> Option<Time>,
) -> Result<(Option<Time>, Option<Time>), String> {
    let end = |text: &str, end| match text.trim() {
        "" => Ok(None),
        "now" if end == End::To => Ok(None),
        text => {
            read(text, end).map(Some).ok_or(format!("“{text}” is not a time. Write it as 2027-01-31 14:05."))
        }
    };
    match (end(from, End::From)?, end(to, End::To)?) {
        (Some(from), Some(to)) if from >= to => Err("The range must end after it starts.".to_owned()),
        range => Ok(range),
    }
}
