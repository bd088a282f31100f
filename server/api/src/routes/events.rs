//! Live events. They say only which collection changed; the data comes by the ordinary reads.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{StreamExt, stream};
use quarterdeck_core::api::Changed;

use crate::App;
use crate::guard::Credential;
use crate::live::{Audience, Beat};

/// Between pings, and between checks that the credential still holds.
const PING: Duration = Duration::from_secs(4);

struct Listener {
    app: App,
    credential: Credential,
    seen: Option<Arc<Beat>>,
    /// What the caller may hear of, and when that was last checked.
    checked: Option<(Instant, Audience)>,
    pinged: Option<Instant>,
}

/// Server-sent events: `changed`, at most once a second for each collection, and `ping` about every five
#[utoipa::path(get, path = "/events", responses((status = OK, body = String, content_type = "text/event-stream")))]
pub async fn stream_events(
    State(mut app): State<App>,
    Extension(credential): Extension<Credential>,
) -> impl IntoResponse {
    let (seen, stopping) = (app.pulse.borrow_and_update().clone(), app.stop.clone().cancelled_owned());
    let listener = Listener { app, credential, seen, checked: None, pinged: None };
    let batches = stream::unfold(listener, |mut listener| async { Some((listener.next().await?, listener)) });
    let events = batches.flat_map(stream::iter).map(Ok::<_, Infallible>).take_until(stopping);
    // Without this header nginx holds the events back.
    ([("x-accel-buffering", "no")], Sse::new(events))
}

impl Listener {
    /// `None` ends the stream: the credential no longer holds, or the store cannot say.
    async fn next(&mut self) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        if self.checked.is_some() {
            self.app.pulse.changed().await.ok()?;
        }
        let beat = self.app.pulse.borrow_and_update().clone();
        let is_in_doubt =
            beat.as_ref().zip(self.seen.as_ref()).is_some_and(|(beat, seen)| beat.accounts_differ(seen));
        if is_in_doubt || self.checked.as_ref().is_none_or(|(at, _)| at.elapsed() >= PING) {
            let access = self.credential.actor(&self.app).await.ok()??.access;
            self.checked = Some((Instant::now(), Audience::of(&self.app.engine, &access).await.ok()?));
        }
        // By the clock alone, so that it tells nothing of others' doings.
        if self.pinged.is_none_or(|at| at.elapsed() >= PING) {
            self.pinged = Some(Instant::now());
            events.push(Event::default().event("ping").data("{}"));
        }
        let (_, audience) = self.checked.as_ref()?;
        let Some(beat) = beat else { return Some(events) };
        let earlier = self.seen.replace(beat.clone()).unwrap_or_default();
        for collection in beat.changed_since(&earlier, audience) {
            events.push(Event::default().event("changed").json_data(Changed { collection }).ok()?);
        }
        Some(events)
    }
}
