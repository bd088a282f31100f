//! What a wall screen calls.
//!
//! It asks again after every answer, and an answer waits for news. So each one checks the credential afresh,
//! passes through any proxy, and tells the screen that the server and its database are still there.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use quarterdeck_core::access::Access;
use quarterdeck_core::api::{Pairing, Picture, SCREEN_LIFETIME, WALL_HOLD, WallScope, WallUpdate};
use quarterdeck_engine::Caller;
use quarterdeck_store::now;
use serde::Deserialize;
use serde::de::IgnoredAny;
use utoipa::IntoParams;

use crate::assets::WALL_PAGE;
use crate::extract::{Body, Params, given, selector};
use crate::gallery::Drawn;
use crate::guard::Paired;
use crate::problem::Result;
use crate::request::Visitor;
use crate::{ApiError, App, accounts, pairing};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WallParams {
    /// The `version` that the caller has. The answer then waits up to 6 seconds for another.
    seen: Option<String>,
    /// Names of connections, separated by commas. A screen's own scope takes the place of this and the rest.
    connection: Option<String>,
    /// Labels as `name=value`, separated by commas.
    label: Option<String>,
    hide_names: Option<bool>,
    /// For a browser that has both cookies: `screen` or `person`. The first, if it has ever been paired.
    #[serde(rename = "as")]
    #[expect(dead_code, reason = "the guard reads it")]
    meant: Option<String>,
}

/// The picture for a screen's scope, or for what a person may see
#[utoipa::path(get, path = "/wall", params(WallParams), responses((status = OK, body = WallUpdate<Picture>)))]
pub async fn get_wall(
    State(app): State<App>,
    Extension(visitor): Extension<Visitor>,
    paired: Option<Extension<Paired>>,
    caller: Option<Extension<Caller>>,
    Params(params): Params<WallParams>,
) -> Result<Response> {
    let (mut jar, is_screen) = (CookieJar::new(), paired.is_some());
    let (name, scope) = match (paired, caller) {
        (Some(Extension(Paired { screen, cookie })), _) => {
            if app.roll.hear(&screen, &visitor.address).await
                && let Some(secret) = cookie
            {
                jar = jar.add(app.site.cookie(app.site.screen_cookie_name(), secret, SCREEN_LIFETIME));
            }
            (screen.name, screen.scope)
        }
        (None, Some(Extension(caller))) => (caller.actor.name, params.scope(&app, &caller.actor.access)?),
        (None, None) => return Err(ApiError::signed_out()),
    };

    let seen = params.seen.unwrap_or_default();
    let drawn = next_picture(&app, scope, is_screen, &seen).await?;
    let update = WallUpdate {
        now: now(),
        release: app.site.asset(WALL_PAGE).map_or("", |page| page.etag.trim_matches('"')).to_owned(),
        name,
        is_screen,
        simulated: app.site.simulated,
        picture: (drawn.version != seen).then_some(&*drawn.picture),
        version: drawn.version,
    };
    Ok((jar, Json(update)).into_response())
}

/// A code for this browser to show, until an admin pairs it. The next call then sets its credential
#[utoipa::path(post, path = "/wall/pairing", security(()), request_body = Object, responses((status = OK, body = Pairing)))]
pub async fn ask_for_code(
    State(app): State<App>,
    Extension(visitor): Extension<Visitor>,
    jar: CookieJar,
    _: Body<IgnoredAny>,
) -> Result<(CookieJar, Json<Pairing>)> {
    let held = |name: String| jar.get(&name).map(|cookie| cookie.value().to_owned());
    let old = held(app.site.screen_cookie_name()).unwrap_or_default();
    if app.store().read().await?.screen_by_secret(&old, now()).await?.is_some() {
        return Ok((CookieJar::new(), Json(Pairing { code: None })));
    }
    let (secret, code) =
        pairing::offer(app.store(), held(app.site.pairing_cookie_name()), &visitor.address).await?;
    let name = if code.is_some() { app.site.pairing_cookie_name() } else { app.site.screen_cookie_name() };
    Ok((CookieJar::new().add(app.site.cookie(name, secret, SCREEN_LIFETIME)), Json(Pairing { code })))
}

/// The wait also ends when any credential or scope changes, so that the caller comes back and is checked again.
async fn next_picture(app: &App, scope: WallScope, is_screen: bool, seen: &str) -> Result<Drawn> {
    let crowded = || ApiError::throttled("Too many different walls are open.", "Try again in a minute.");
    let mut frame = app.gallery.watch(scope, is_screen).ok_or_else(crowded)?;
    let mut credentials = app.gallery.watch_accounts();
    let is_news =
        |drawn: &Option<Drawn>| drawn.as_ref().is_some_and(|it| it.is_current() && it.version != seen);
    let can_answer = frame.borrow().as_ref().is_some_and(Drawn::is_current);
    tokio::select! {
        _ = frame.wait_for(is_news) => {}
        _ = credentials.changed(), if can_answer => {}
        () = tokio::time::sleep(Duration::from_secs(WALL_HOLD)) => {}
        () = app.stop.cancelled() => {}
    }
    frame.borrow().clone().filter(Drawn::is_current).ok_or_else(|| {
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "database", "Quarterdeck cannot read its database.")
    })
}

impl WallParams {
    fn scope(&self, app: &App, access: &Access) -> Result<WallScope> {
        let mut known = app.engine.connection_names();
        known.retain(|name| access.sees(name));
        let asked =
            given(self.connection.clone()).map(|names| names.split(',').map(|it| it.trim().into()).collect());
        let asked = accounts::connections("/connection", asked, &known)
            .map_err(|it| ApiError::bad_request(it.to_string()))?;
        Ok(WallScope {
            connections: asked.or(access.connections.clone()),
            labels: selector(self.label.as_deref())?.written(),
            hide_names: self.hide_names.unwrap_or(false),
        })
    }
}
