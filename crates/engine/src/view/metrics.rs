//! What Prometheus is told. All but the requests to providers comes from the store, and so is the same on every server.

use prometheus::proto::MetricFamily;
use prometheus::{CounterVec, GaugeVec, Opts, Registry, TextEncoder};
use quarterdeck_core::api::ConnectionState;
use quarterdeck_core::resource::Phase;
use quarterdeck_core::task::{Origin, TaskState};
use quarterdeck_providers::request_metrics;
use quarterdeck_store::Tallies;

use super::Viewpoint;
use crate::{Error, Result};

impl Viewpoint<'_> {
    /// In Prometheus's text format.
    pub async fn metrics(&self) -> Result<String> {
        let (phases, stale) = self.census().await?;
        let count = |phase: &Phase| phases.iter().find(|one| one.phase == *phase).map_or(0, |one| one.count);
        let clusters =
            Phase::ALL.iter().map(|phase| (phase.as_str(), count(phase))).chain([("stale", stale)]);
        let tallies = self.engine.store.read().await?.tallies().await?;
        let encoded = self.stored_metrics(clusters, &tallies).and_then(|mut families| {
            families.extend(self.own_requests());
            TextEncoder::new().encode_to_string(&families)
        });
        encoded.map_err(|error| Error::Unavailable(error.to_string()))
    }

    fn stored_metrics<'p>(
        &self,
        phases: impl Iterator<Item = (&'p str, i64)>,
        tallies: &Tallies,
    ) -> prometheus::Result<Vec<MetricFamily>> {
        let registry = Registry::new_custom(Some("quarterdeck".to_owned()), None)?;
        let gauge = |name: &str, help: &str, labels: &[&str]| {
            let gauge = GaugeVec::new(Opts::new(name, help), labels)?;
            registry.register(Box::new(gauge.clone())).map(|()| gauge)
        };

        let clusters = gauge("clusters", "Clusters by phase. A stale one counts only as stale.", &["phase"])?;
        phases.for_each(|(phase, count)| clusters.with_label_values(&[phase]).set(count as f64));

        let up = gauge("connection_up", "Whether the connection's data is current.", &["connection"])?;
        let synced = gauge(
            "connection_synced_timestamp_seconds",
            "When its last complete listing began.",
            &["connection"],
        )?;
        let age =
            gauge("connection_sync_age_seconds", "Since its last complete listing began.", &["connection"])?;
        let by_task = ["connection", "origin", "state"];
        let open = gauge("tasks_open", "Tasks that have not ended.", &by_task)?;
        let ended =
            CounterVec::new(Opts::new("tasks_ended_total", "Tasks that were seen to end."), &by_task)?;
        registry.register(Box::new(ended.clone()))?;

        for connection in self.connections() {
            let name = connection.name.as_str();
            up.with_label_values(&[name]).set(f64::from(connection.state == ConnectionState::Ok));
            if let Some(at) = connection.synced_at {
                synced.with_label_values(&[name]).set((at.millis() / 1000) as f64);
                age.with_label_values(&[name]).set(self.now.since(at).as_secs_f64());
            }
            for (origin, state) in itertools::iproduct!(Origin::ALL, TaskState::ALL) {
                let labels = [name, origin.as_str(), state.as_str()];
                let count = tallies.of(&connection.id, *origin, *state) as f64;
                match state.is_open() {
                    true => open.with_label_values(&labels).set(count),
                    false => ended.with_label_values(&labels).inc_by(count),
                }
            }
        }
        Ok(registry.gather())
    }

    fn own_requests(&self) -> impl Iterator<Item = MetricFamily> {
        let is_visible = |name: &str| self.connections.iter().any(|seen| seen.record.name == name);
        request_metrics().into_iter().filter_map(move |mut family| {
            family.mut_metric().retain(|sample| {
                sample
                    .get_label()
                    .iter()
                    .any(|label| label.name() == "connection" && is_visible(label.value()))
            });
            (!family.get_metric().is_empty()).then_some(family)
        })
    }
}
