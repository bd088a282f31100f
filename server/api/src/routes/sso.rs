//! Single sign-on, as a browser goes through it.

use std::time::Duration;

use axum::extract::State;
use axum::response::Redirect;
use axum::{Extension, Json};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use quarterdeck_core::api::{SignInMethods, SsoRefusal};
use quarterdeck_store::digest;
use serde::{Deserialize, Serialize};

use super::session::open;
use crate::extract::Params;
use crate::problem::Result;
use crate::request::Visitor;
use crate::sso::Attempt;
use crate::{ApiError, App};

/// How long a person may take at the identity provider.
const PATIENCE: Duration = Duration::from_secs(15 * 60);

/// A sign-in under way. It is kept in the browser that began it, so a stranger's visit writes nothing here, any server
/// can finish it, and no other browser can.
#[derive(Serialize, Deserialize)]
struct Pending {
    attempt: Attempt,
    next: String,
}

#[derive(Deserialize)]
pub struct StartParams {
    #[serde(default)]
    next: String,
}

#[derive(Deserialize)]
pub struct CallbackParams {
    #[serde(default)]
    state: String,
    code: Option<String>,
    error: Option<String>,
}

/// The ways to sign in besides a password
#[utoipa::path(get, path = "/session/methods", security(()), responses((status = OK, body = SignInMethods)))]
pub async fn get_methods(State(app): State<App>) -> Json<SignInMethods> {
    Json(SignInMethods { sso: app.site.sso.as_ref().map(|sso| sso.settings.label.clone()) })
}

pub async fn start(
    State(app): State<App>,
    Params(params): Params<StartParams>,
) -> Result<(CookieJar, Redirect)> {
    let sso = app.site.sso.as_ref().ok_or_else(|| ApiError::not_found("route"))?;
    let next = app.site.own_page(&params.next);
    let (url, attempt) = match sso.begin(&app.site.sso_callback()).await {
        Ok(begun) => begun,
        Err(error) => {
            tracing::error!(%error, "single sign-on cannot begin");
            return Ok((CookieJar::new(), refuse(&next, SsoRefusal::Failed)));
        }
    };
    let mut cookie = pending_cookie(&app, &attempt.state);
    let pending = serde_json::to_vec(&Pending { attempt, next }).map_err(ApiError::internal)?;
    cookie.set_value(URL_SAFE_NO_PAD.encode(pending));
    Ok((CookieJar::new().add(cookie), Redirect::to(url.as_str())))
}

pub async fn finish(
    State(app): State<App>,
    Extension(visitor): Extension<Visitor>,
    cookies: CookieJar,
    Params(params): Params<CallbackParams>,
) -> Result<(CookieJar, Redirect)> {
    let sso = app.site.sso.as_ref().ok_or_else(|| ApiError::not_found("route"))?;
    let mut spent = pending_cookie(&app, &params.state);
    let pending = cookies.get(spent.name()).and_then(|cookie| URL_SAFE_NO_PAD.decode(cookie.value()).ok());
    let pending = pending.and_then(|bytes| serde_json::from_slice::<Pending>(&bytes).ok());
    let Some(Pending { attempt, next }) = pending.filter(|pending| pending.attempt.state == params.state)
    else {
        return Ok((CookieJar::new(), refuse("/", SsoRefusal::Expired)));
    };
    spent.make_removal();
    let next = app.site.own_page(&next);
    let refused = |why| Ok((CookieJar::new().add(spent.clone()), refuse(&next, why)));

    let Some(code) = params.code else {
        let error = params.error.unwrap_or_default();
        tracing::warn!(error = ?error.chars().take(100).collect::<String>(), "the identity provider refused a sign-in");
        return refused(if error == "access_denied" { SsoRefusal::Denied } else { SsoRefusal::Failed });
    };
    let arrival = match sso.finish(&app.site.sso_callback(), code, attempt).await {
        Ok(arrival) => arrival,
        Err(error) => {
            tracing::error!(%error, "single sign-on failed");
            return refused(SsoRefusal::Failed);
        }
    };
    let mut writer = app.store().write().await?;
    match sso.admit(&app.engine, &mut writer, &visitor, arrival).await? {
        Ok(person) => {
            let (jar, _) =
                open(&app, writer, &visitor, person, ("session.create", "Signed in by single sign-on"))
                    .await?;
            Ok((jar.add(spent), Redirect::to(&next)))
        }
        Err(why) => {
            writer.commit().await?;
            refused(why)
        }
    }
}

/// One for each attempt, so that two tabs do not spoil each other's. It is Lax, since it must come back with the
/// identity provider's redirect.
fn pending_cookie(app: &App, state: &str) -> Cookie<'static> {
    let mut name = format!("{}_sso_", app.site.cookie_name());
    name.extend(digest(state).chars().take(12));
    let mut cookie = app.site.cookie(name, String::new(), PATIENCE);
    cookie.set_same_site(SameSite::Lax);
    cookie
}

/// The page is told a fixed word, and never the identity provider's text.
fn refuse(page: &str, why: SsoRefusal) -> Redirect {
    Redirect::to(&format!("{page}#sso={why}"))
}
