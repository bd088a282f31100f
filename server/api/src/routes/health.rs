//! What a supervisor, a load balancer and Prometheus ask.

use std::fmt::Write;

use axum::Extension;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use quarterdeck_core::api::ConnectionState;
use quarterdeck_core::resource::Phase;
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
    let viewpoint = app.engine.viewpoint(&caller.actor.access).await?;
    let (connections, (phases, stale)) = (viewpoint.connections(), viewpoint.census().await?);
    let mut text = String::new();
    let mut gauge = |name: &str, help: &str, label: &str, samples: Vec<(&str, i64)>| {
        let _ = writeln!(text, "# HELP quarterdeck_{name} {help}\n# TYPE quarterdeck_{name} gauge");
        for (value, sample) in samples {
            let value = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let _ = writeln!(text, "quarterdeck_{name}{{{label}=\"{value}\"}} {sample}");
        }
    };

    let up = connections.iter().map(|one| (one.name.as_str(), i64::from(one.state == ConnectionState::Ok)));
    gauge("connection_up", "Whether the connection's data is current.", "connection", up.collect());
    let synced =
        connections.iter().filter_map(|one| Some((one.name.as_str(), one.synced_at?.millis() / 1000)));
    gauge(
        "connection_synced_timestamp_seconds",
        "When its last complete listing began.",
        "connection",
        synced.collect(),
    );
    let count = |phase: &Phase| phases.iter().find(|one| one.phase == *phase).map_or(0, |one| one.count);
    let clusters = Phase::ALL.iter().map(|phase| (phase.as_str(), count(phase))).chain([("stale", stale)]);
    gauge("clusters", "Clusters by phase. A stale one counts only as stale.", "phase", clusters.collect());
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}
