//! Counts and times this process's requests to providers.

use std::sync::LazyLock;

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{HistogramVec, IntCounterVec, histogram_opts, opts};
use reqwest::StatusCode;

use super::Reply;
use crate::SendError;

const SECONDS: [f64; 10] = [0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];
const OUTCOMES: [&str; 5] = ["ok", "refused", "throttled", "failed", "no_reply"];

static METERS: LazyLock<Option<(HistogramVec, IntCounterVec)>> = LazyLock::new(|| {
    let times = histogram_opts!(
        "quarterdeck_provider_request_duration_seconds",
        "From sending a request to the end of its reply.",
        SECONDS.to_vec()
    );
    let counts = opts!("quarterdeck_provider_requests_total", "Requests to providers, by how they ended.");
    let times = HistogramVec::new(times, &["connection", "service"]).ok()?;
    Some((times, IntCounterVec::new(counts, &["connection", "service", "outcome"]).ok()?))
});

/// Every sample has the label `connection`.
pub fn request_metrics() -> Vec<MetricFamily> {
    METERS.iter().flat_map(|(times, counts)| [times.collect(), counts.collect()]).flatten().collect()
}

pub(crate) async fn metered(
    connection: &str,
    service: &str,
    exchange: impl Future<Output = Result<Reply, SendError>>,
) -> Result<Reply, SendError> {
    let began = std::time::Instant::now();
    let reply = exchange.await;
    let outcome = match &reply {
        Err(_) => "no_reply",
        Ok(reply) if reply.is_throttled() => "throttled",
        Ok(reply) if reply.status.is_server_error() => "failed",
        // That a thing is gone is an answer, and how every deletion is confirmed.
        Ok(reply) if reply.status.is_client_error() && reply.status != StatusCode::NOT_FOUND => "refused",
        Ok(_) => "ok",
    };
    if let Some((times, counts)) = &*METERS {
        times.with_label_values(&[connection, service]).observe(began.elapsed().as_secs_f64());
        // Prometheus sees no increase in a series that begins at 1.
        for each in OUTCOMES {
            counts.with_label_values(&[connection, service, each]).inc_by(u64::from(each == outcome));
        }
    }
    reply
}
