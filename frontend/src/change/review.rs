//! The last look at a plan, and the button that applies it.

use std::sync::Arc;

use leptos::prelude::*;
use quarterdeck_core::action::Style;
use quarterdeck_core::api::{Apply, Offer, Plan, Subject};
use quarterdeck_core::resource::Kind;
use serde_json::Value;

use super::draft::Draft;
use super::flow::{Exits, Flow};
use super::sheet::Sheet;
use super::{diff, steering};
use crate::api::Request;
use crate::route::{Overlay, Route};
use crate::router::{self, Loss};
use crate::ui::{
    Buttons, Cell, Form, Input, Notice, Tone, all, button, errors_of, fact_list, nothing, watch, when,
};
use crate::{live, wording};

/// More changes than this would push the consequences out of sight, so those then come first.
const FEW_CHANGES: usize = 6;

pub fn review(flow: Flow, sheet: &Arc<Sheet>, plan: Plan, exits: Exits) -> AnyView {
    // Presses of the button that the server has not plainly refused: any of them may have sent the change.
    let presses = RwSignal::new(0_u32);
    let pressed = Signal::derive(move || presses.get() > 0);
    router::guard(Loss::Answer, pressed);
    let back = Callback::new(move |()| {
        if pressed.get_untracked() { router::go(&Route::Tasks.href()) } else { flow.plan.set(None) }
    });
    let cancel = Callback::new(move |()| (exits.cancel)());
    let (label, leave) = match plan.subject.kind {
        _ if sheet.has_form() => ("Back", back),
        // Here "Cancel" would be taken to cancel the task.
        Kind::Task => ("Back", cancel),
        _ => ("Cancel", cancel),
    };
    if plan.changes.is_empty() && !plan.download {
        let notice = Notice::new(Tone::Neutral, "Nothing to apply");
        let notice = plan.consequences.iter().fold(notice, |notice, line| notice.say(Some(line)));
        return Form::unchecked().view(notice.view(), Buttons::new(label), move || leave.run(()));
    }

    let typed = RwSignal::new(String::new());
    let wanted = plan.confirm.clone();
    let form = Form::new(Signal::derive(move || {
        let wrong =
            wanted.as_ref().filter(|name| !typed.get().split_whitespace().eq(name.split_whitespace()));
        let check = wrong.map_or(Ok(()), |_| Err("This does not match yet.".to_owned()));
        [errors_of(vec![("/confirm", check)]), flow.purpose.errors()].concat()
    }));
    Effect::new(move || {
        if form.problem.get().is_some_and(|problem| !problem.code.is_empty() && problem.status < 500) {
            presses.update(|count| *count = count.saturating_sub(1));
        }
    });
    let grants = sheet.action.style == Style::Grant;
    let standing = move || {
        if pressed.get() {
            "This may have been sent. Pressing the button again is safe."
        } else if grants {
            "Nothing has been issued yet. It will be recorded in the audit log."
        } else if plan.download {
            "This changes nothing, and is recorded in the audit log."
        } else {
            "Nothing has changed yet."
        }
    };
    let input = flow.draft.read().submission(&sheet.group).input;
    let secrets =
        plan.secrets.iter().map(|path| (path.clone(), input.pointer(path).cloned().unwrap_or_default()));
    let apply = Apply { confirm: plan.confirm.clone(), secrets: Some(secrets.collect()), ..Apply::default() };
    let request = move || match plan.download {
        true => Request::post(format!("/plans/{}/download", plan.id)),
        false => Request::post(format!("/plans/{}/apply", plan.id)).body(&flow.purpose.add_to(apply.clone())),
    };

    let danger = plan.confirm.is_some() || plan.action == steering::CANCEL;
    let title = plan.title;
    // A change to the resource as a whole says nothing that the title does not.
    let changes: Vec<_> = plan.changes.into_iter().filter(|change| !change.path.is_empty()).collect();
    let tone = if danger { Tone::Bad } else { Tone::Neutral };
    let consequences: Vec<_> =
        plan.consequences.into_iter().filter(|line| !plan.managed.contains(line)).collect();
    let managed = all(plan
        .managed
        .iter()
        .map(|line| Notice::new(Tone::Warn, "Managed elsewhere").say(Some(line)).view()));
    let mut parts = vec![
        (!changes.is_empty()).then(|| {
            part("Changes", diff::changes(&changes, &sheet.context.fields, Some(sheet.action.style)))
        }),
        (!consequences.is_empty()).then(|| part("What happens", diff::consequences(consequences, tone))),
    ];
    if changes.len() > FEW_CHANGES {
        parts.reverse();
    }
    // The focus starts at the top and not in an optional field, so that the plan is read first.
    let is_start = plan.confirm.is_none();
    let subject = view! {
        <div class="subject" tabindex="-1" autofocus=is_start><h3>{title}</h3><small>{standing}</small></div>
    };
    let body = all([
        subject.into_any(),
        managed,
        fact_list(subject_facts(&plan.subject, sheet.context.regions.len() == 1)),
        if sheet.has_form() { nothing() } else { notes(sheet) },
        all(parts.into_iter().flatten()),
        plan.instead.map_or_else(nothing, |offer| instead(offer, &plan.subject.id, pressed)),
        if plan.download { nothing() } else { flow.purpose.fields(form) },
        plan.confirm.map_or_else(nothing, |name| {
            let input = Input { autofocus: true, ..Input::of(typed) };
            input.field(form, "/confirm", &format!("Type {name} to confirm"), "")
        }),
        conflict(flow, sheet.clone(), form),
        expired(flow, form),
    ]);
    // On its own, "Edit" or the name of some settings would promise another form.
    let is_vague = sheet.action.style == Style::Edit && !sheet.action.label.starts_with("Edit ");
    let verb = match (plan.needs_approval, is_vague) {
        (true, _) => "Ask for approval",
        (false, true) => "Apply the changes",
        (false, false) => sheet.action.label,
    };
    form.view(body, Buttons::new(verb).danger(danger).back(label, leave), move || {
        presses.update(|count| *count += u32::from(!form.is_busy() && !plan.download));
        form.send(request(), move |reply| {
            if plan.download {
                flow.draft.set(Draft::default());
                flow.file.set(Some(reply));
            } else {
                // Not as a task, whose reader would add to the download of every form.
                (exits.applied)(reply.json::<Value>()?["id"].as_str().unwrap_or_default());
            }
            live::refresh();
            Ok(())
        });
    })
}

/// Choosing it is no loss of edits, so nothing is asked unless this change may already have been sent.
fn instead(offer: Offer, target: &str, pressed: Signal<bool>) -> AnyView {
    let href = Overlay::link(&offer.action, target);
    let open =
        Callback::new(
            move |()| if pressed.get_untracked() { router::go(&href) } else { router::replace(&href) },
        );
    let inside = all([Cell::dim("Or, instead:").view(), button(None, offer.label.into(), open)]);
    view! { <div class="offer">{inside}</div> }.into_any()
}

pub fn notes(sheet: &Sheet) -> AnyView {
    let notes = &sheet.context.notes;
    let notice = notes.iter().fold(Notice::new(Tone::Neutral, ""), |notice, note| notice.say(Some(note)));
    if notes.is_empty() { nothing() } else { notice.view() }
}

fn part(title: &'static str, body: AnyView) -> AnyView {
    view! { <div class="part"><h3>{title}</h3>{body}</div> }.into_any()
}

/// What a form is about, in one line.
pub fn subject_line(subject: &Subject) -> AnyView {
    let cluster = subject.cluster_name.as_deref().filter(|_| subject.kind != Kind::Cluster);
    let region = subject.location.as_ref().unwrap_or(&subject.region);
    let place = match subject.kind {
        Kind::Connection => wording::provider_title(&subject.provider).to_owned(),
        _ => wording::place(&[cluster.unwrap_or_default(), &subject.connection, region]),
    };
    let line = Cell::Stack(vec![Cell::text(&subject.name), Cell::dim(&place)]).view();
    view! { <p class="subject">{line}</p> }.into_any()
}

/// A connection's only region need not be where its clusters run, so it is left out.
fn subject_facts(subject: &Subject, only_region: bool) -> Vec<(String, Cell)> {
    let noun = wording::noun(&subject.provider, subject.kind);
    let is_named_below = matches!(subject.kind, Kind::Cluster | Kind::Connection);
    let facts = [
        (noun.as_str(), (!is_named_below).then(|| Cell::text(&subject.name))),
        ("Cluster", subject.cluster_name.as_deref().map(Cell::text)),
        ("Connection", Some(Cell::text(&subject.connection))),
        ("Region", (!only_region).then(|| Cell::text(subject.location.as_ref().unwrap_or(&subject.region)))),
        (
            if subject.kind == Kind::Connection { "Account" } else { "ID" },
            subject.provider_id.clone().map(Cell::Code),
        ),
        ("Nodes now", subject.nodes.map(|nodes| Cell::number(Some(nodes)))),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?))).collect()
}

pub fn conflict(flow: Flow, sheet: Arc<Sheet>, form: Form) -> AnyView {
    watch(
        move || form.problem.get().map(|problem| problem.conflicts).unwrap_or_default(),
        move |conflicts| {
            if conflicts.is_empty() {
                return nothing();
            }
            let paths: Vec<String> = conflicts.iter().map(|conflict| conflict.path.clone()).collect();
            let (table, sheet) = (diff::conflicts(&conflicts, &sheet.context.fields), sheet.clone());
            let restart = Callback::new(move |()| flow.start_over(&sheet, &paths));
            let notice = Notice::new(Tone::Warn, "Someone else changed this while you were editing");
            view! {
                <div class="part conflict" role="alert">
                    {notice.say(Some("Nothing was sent.")).view()}
                    {table}
                    {button(None, "Start from the new values".into(), restart)}
                </div>
            }
            .into_any()
        },
    )
}

fn expired(flow: Flow, form: Form) -> AnyView {
    when(
        move || form.problem.get().is_some_and(|problem| problem.code == "plan_expired"),
        move || {
            let again = button(None, "Review again".into(), Callback::new(move |()| flow.review_again()));
            view! { <div class="last">{again}</div> }.into_any()
        },
    )
}
