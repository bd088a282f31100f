//! Why a change is made, and for which ticket.

use leptos::ev;
use leptos::prelude::*;
use quarterdeck_core::api::{Apply, MAX_REASON, MAX_TICKET};
use quarterdeck_core::form::FieldError;
use serde_json::Value;

use crate::router::{self, Loss};
use crate::ui::{Form, Input, errors_of};

/// It belongs to the flow, and so outlives each review.
#[derive(Clone, Copy, Default)]
pub struct Purpose {
    ticket: RwSignal<String>,
    reason: RwSignal<String>,
    typed_in: RwSignal<bool>,
}

impl Purpose {
    pub fn guarded() -> Self {
        let purpose = Self::default();
        let is_blank = move || (purpose.ticket.get() + &purpose.reason.get()).trim().is_empty();
        router::guard(Loss::Edits, Signal::derive(move || purpose.typed_in.get() && !is_blank()));
        purpose
    }

    /// Starts from those of a task that is tried again.
    pub fn repeat(self, task: &Value) {
        for (signal, name) in [(self.ticket, "ticket"), (self.reason, "reason")] {
            signal.set(task[name].as_str().unwrap_or_default().to_owned());
        }
    }

    pub fn errors(self) -> Vec<FieldError> {
        let (ticket, reason) = (self.ticket.get(), self.reason.get());
        errors_of(vec![("/ticket", at_most(MAX_TICKET, &ticket)), ("/reason", at_most(MAX_REASON, &reason))])
    }

    /// The reason and the ticket.
    pub fn given(self) -> (Option<String>, Option<String>) {
        let given = |text: RwSignal<String>| Some(text.get_untracked()).filter(|it| !it.trim().is_empty());
        (given(self.reason), given(self.ticket))
    }

    pub fn add_to(self, apply: Apply) -> Apply {
        let (reason, ticket) = self.given();
        Apply { ticket, reason, ..apply }
    }

    pub fn fields(self, form: Form) -> AnyView {
        let ticket = Input::of(self.ticket).field(form, "/ticket", "Ticket (optional)", "");
        let help = "Both stay with the task, and can be searched for. The provider sees neither.";
        let reason = form
            .field("/reason", "Reason (optional)", help, &|wiring| Input::of(self.reason).lines(wiring, 2));
        // Enter after a ticket number is meant for the next field, and must not apply the change.
        let key = |key: ev::KeyboardEvent| {
            if key.key() == "Enter" && event_target::<web_sys::Element>(&key).tag_name() == "INPUT" {
                key.prevent_default();
            }
        };
        view! {
            <div class="purpose" on:keydown=key on:input=move |_| self.typed_in.set(true)>{ticket}{reason}</div>
        }
        .into_any()
    }
}

/// Counts as the server does.
pub fn at_most(most: usize, text: &str) -> Result<(), String> {
    if text.trim().chars().count() > most { Err(format!("Use at most {most} characters.")) } else { Ok(()) }
}
