//! Live events. They say only which collection changed; the data comes by the ordinary reads.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{StreamExt, stream};
use quarterdeck_core::access::Access;
use quarterdeck_core::api::Changed;

use crate::App;
use crate::guard::Credential;
use crate::live::Beat;

/// Between pings, and between checks that the credential still holds.
const PING: Duration = Duration::from_secs(4);

struct Listener {
    app: App,
    credential: Credential,
    seen: Option<Arc<Beat>>,
    /// The caller's access and visible connections, and when they were last checked.
    checked: Option<(Instant, Access, Option<Vec<String>>)>,
}

/// Server-sent events: `changed`, at most once a second for each collection, and `ping` about every five
#[utoipa::path(get, path = "/events", responses((status = OK, body = String, content_type = "text/event-stream")))]
pub async fn stream_events(
    State(mut app): State<App>,
    Extension(credential): Extension<Credential>,
) -> impl IntoResponse {
    let (seen, stopping) = (app.pulse.borrow_and_update().clone(), app.stop.clone().cancelled_owned());
    let listener = Listener { app, credential, seen, checked: None };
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
        if self.checked.as_ref().is_none_or(|(at, ..)| at.elapsed() >= PING) {
            let access = self.credential.actor(&self.app).await.ok()??.access;
            let scope = self.app.engine.viewpoint(&access).await.ok()?.scope();
            self.checked = Some((Instant::now(), access, scope));
            events.push(Event::default().event("ping").data("{}"));
        }

        let (_, access, scope) = self.checked.as_ref()?;
        let Some(beat) = self.app.pulse.borrow_and_update().clone() else { return Some(events) };
        let earlier = self.seen.replace(beat.clone()).unwrap_or_default();
        for collection in beat.changed_since(&earlier, scope.as_deref(), access) {
            events.push(Event::default().event("changed").json_data(Changed { collection }).ok()?);
        }
        Some(events)
    }
}
