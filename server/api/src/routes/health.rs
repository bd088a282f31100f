//! What a supervisor, a load balancer and Prometheus ask.

use axum::Extension;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use quarterdeck_engine::Caller;

use crate::App;
use crate::problem::Result;

pub async fn is_alive() -> &'static str {
    "ok\n"
}

/// Ready means that the store is served, whatever the providers do.
pub async fn is_ready(State(app): State<App>) -> Result<&'static str> {
    app.store().ping().await?;
    Ok("ok\n")
}

pub async fn get_metrics(
    State(app): State<App>,
    Extension(caller): Extension<Caller>,
) -> Result<impl IntoResponse> {
    let text = app.engine.viewpoint(&caller.actor.access).await?.metrics().await?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
