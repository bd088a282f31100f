//! Who is signed in.

use std::sync::LazyLock;

use leptos::prelude::*;
use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Problem, Session};
use quarterdeck_core::time::Time;

use crate::api::{Method, Request};
use crate::{clock, live};

/// It outlasts the session itself, so that the page can stay under the sign-in dialog.
static SESSION: LazyLock<ArcRwSignal<Option<Session>>> = LazyLock::new(Default::default);
static STANDING: LazyLock<ArcRwSignal<Standing>> = LazyLock::new(Default::default);

#[derive(Clone, Default, PartialEq)]
pub enum Standing {
    #[default]
    Checking,
    /// The server has not yet been able to say.
    Unknown(Box<Problem>),
    SignedIn,
    SignedOut,
}

pub fn current() -> Option<Session> {
    SESSION.get()
}

pub fn standing() -> Standing {
    STANDING.get()
}

pub fn may(test: fn(&Access) -> bool) -> bool {
    SESSION.with(|session| session.as_ref().is_some_and(|session| test(&session.actor.access)))
}

/// On some connection. The server says whether it is the right one.
pub fn holds(role: Role) -> bool {
    SESSION.with(|session| session.as_ref().is_some_and(|session| session.actor.access.holds_somewhere(role)))
}

/// Asks the server who we are, and returns whether it knows us.
pub async fn check() -> bool {
    match Request::new(Method::GET, "/session").send().await.and_then(|reply| reply.json()) {
        Ok(session) => {
            accept(session);
            return true;
        }
        Err(problem) if problem.status == 401 => end(),
        Err(problem) if matches!(STANDING.get_untracked(), Standing::Checking) => {
            stand(Standing::Unknown(problem))
        }
        Err(_) => {}
    }
    false
}

/// Starts a session that this tab has just made.
pub fn begin(session: Session) {
    accept(session);
    live::restart();
}

/// The server no longer knows us. The page stays, for when the same person signs in again.
pub fn end() {
    stand(Standing::SignedOut);
}

/// The person has signed out, and nothing of theirs stays.
pub fn forget() {
    SESSION.set(None);
    end();
}

fn accept(session: Session) {
    clock::agree_with(session.now);
    let session = Some(Session { now: Time::default(), ..session });
    if SESSION.with_untracked(|known| *known != session) {
        SESSION.set(session);
    }
    stand(Standing::SignedIn);
}

fn stand(standing: Standing) {
    if STANDING.with_untracked(|known| *known != standing) {
        STANDING.set(standing);
    }
}
