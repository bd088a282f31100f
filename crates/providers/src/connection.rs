//! One credential at one provider, behind the guards that no adapter may forget.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::ProviderTask;
use quarterdeck_core::time::Time;
use toml::Spanned;
use toml::de::DeValue;

use crate::adapter::{Adapter, Context};
use crate::config::{Table, digest};
use crate::discover::Names;
use crate::inside::{ApiServer, Interior, Keyring};
use crate::redact::Redactor;
use crate::{
    ConfigError, Download, Environment, Error, ErrorKind, Known, Login, PROVIDERS, Receipt, SendError,
    Settings, Standing, TypedSecrets,
};

pub struct Connection {
    settings: Settings,
    /// A digest of its table in the config file.
    source: String,
    adapter: Box<dyn Adapter>,
    redactor: Arc<Redactor>,
    keyring: Keyring,
}

impl Connection {
    /// Reads one `[connections.NAME]` table; `dir` is the config file's. A missing file, variable or
    /// cloud is no error here: it makes [`Self::log_in`] fail, and the other connections run.
    pub fn from_config(
        name: &str,
        table: Spanned<DeValue<'_>>,
        dir: &Path,
        environment: &Environment,
    ) -> Result<Self, ConfigError> {
        let source = digest(table.clone());
        let mut table = Table::new(name, table, dir, environment)?;
        let names: Vec<&str> = PROVIDERS.iter().map(|provider| provider.name).collect();
        let expected = format!("one of: {}", names.join(", "));
        let provider = table
            .parse("provider", &expected, |name: String| PROVIDERS.iter().find(|known| known.name == name))?
            .ok_or_else(|| table.missing("provider", &expected))?;
        let settings = Settings::read(&mut table, provider.name)?;
        let redactor = Arc::default();
        let context = Context { settings: &settings, environment, redactor: &redactor };
        let adapter = (provider.from_config)(&mut table, &context)?;
        table.finish()?;
        Ok(Self { settings, source, adapter, redactor, keyring: Keyring::default() })
    }

    /// The read-only connections that the providers' usual variables name.
    pub fn from_environment(environment: &Environment) -> Vec<Self> {
        let mut names = Names::default();
        let connections = PROVIDERS.iter().filter_map(|provider| {
            let name = names.claim((provider.named_by_variables)(environment)?, provider.name);
            let settings = Settings { read_only: true, ..Settings::defaults(&name, provider.name) };
            let redactor = Arc::default();
            let adapter =
                (provider.from_variables)(&Context { settings: &settings, environment, redactor: &redactor });
            Some(Self { settings, source: String::new(), adapter, redactor, keyring: Keyring::default() })
        });
        connections.collect()
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether the config file says the same of both.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.settings, &self.source) == (&other.settings, &other.source)
    }

    /// Cheap while the token holds. Every other call logs in by itself when it has to.
    pub async fn log_in(&self) -> Result<Login, Error> {
        self.adapter.log_in().await.map_err(|error| self.scrub(error))
    }

    /// Lets a refused login be tried again at once.
    pub fn forget_refusal(&self) {
        self.adapter.forget_refusal();
        self.keyring.forget_refusals();
    }

    /// Cheap after the first call.
    pub async fn standing(&self, region: &str) -> Result<Standing, Error> {
        self.adapter.standing(region).await.map_err(|error| self.scrub(error))
    }

    /// Every cluster once, without children; or an error. Never a part of the list.
    pub async fn list_clusters(&self, region: &str) -> Result<Vec<Reading>, Error> {
        self.list_clusters_as(region, |cluster| cluster).await
    }

    /// The same, each through `keep`, so that thousands of parsed documents need not be in memory together.
    pub async fn list_clusters_as<T>(&self, region: &str, keep: fn(Reading) -> T) -> Result<Vec<T>, Error> {
        let mut listing = self.adapter.list_clusters(region).await.map_err(|error| self.scrub(error))?;
        let mut kept = Vec::with_capacity(listing.size_hint().0);
        loop {
            let mut some: Vec<Reading> = listing.by_ref().take(100).collect::<Result<_, _>>()?;
            if some.is_empty() {
                return Ok(kept);
            }
            self.redact(&mut some);
            kept.extend(some.into_iter().map(keep));
            // Thousands take long enough to hold up the requests that share this thread.
            tokio::task::yield_now().await;
        }
    }

    /// The cluster with its fleets, nodes, items and tasks. `None` only when the provider itself says that
    /// it is not found; one of the `known` fleets is left out only on the same word.
    pub async fn read_cluster(
        &self,
        region: &str,
        provider_id: &str,
        known: &Known,
    ) -> Result<Option<Reading>, Error> {
        let read = self.adapter.read_cluster(region, provider_id, known).await;
        let mut cluster = read.map_err(|error| self.scrub(error))?;
        if cluster.is_none() {
            self.redactor.forget_cluster(provider_id);
        }
        self.redact(cluster.as_mut_slice());
        Ok(cluster)
    }

    /// Whether one request shows the cluster with this status of the provider's.
    pub async fn still_has(&self, region: &str, provider_id: &str, status: &str) -> bool {
        matches!(self.adapter.glance(region, provider_id).await, Ok(Some(cluster)) if cluster.status() == status)
    }

    /// One task with its report. `None` if the provider does not find it, or has no such call.
    pub async fn read_task(&self, region: &str, provider_id: &str) -> Result<Option<ProviderTask>, Error> {
        let mut read =
            self.adapter.read_task(region, provider_id).await.map_err(|error| self.scrub(error))?;
        if let Some(task) = &mut read {
            self.redactor.task(task, &|path, value| self.adapter.is_public(path, value));
        }
        Ok(read)
    }

    /// The feed of a deleted cluster, at least back to `since`, where the provider may still give it.
    pub async fn last_tasks(
        &self,
        region: &str,
        provider_id: &str,
        since: Option<Time>,
    ) -> Result<Vec<ProviderTask>, Error> {
        let mut tasks =
            self.adapter.last_tasks(region, provider_id, since).await.map_err(|error| self.scrub(error))?;
        for task in &mut tasks {
            self.redactor.task(task, &|path, value| self.adapter.is_public(path, value));
        }
        Ok(tasks)
    }

    /// All that is on one of the connection's shelves, or an error. One of `known` is left out only when
    /// the provider itself says that it is not found.
    pub async fn list_items(
        &self,
        region: &str,
        kind: Kind,
        known: &[String],
    ) -> Result<Vec<Reading>, Error> {
        let mut items =
            self.adapter.list_items(region, kind, known).await.map_err(|error| self.scrub(error))?;
        self.redact(&mut items);
        Ok(items)
    }

    /// One of the provider's lists, uncached, or `None` if it is not offered. `about` has the cluster and
    /// the fleet that the list is about, where it is about one.
    pub async fn catalog(
        &self,
        region: &str,
        name: &str,
        about: &Facts,
    ) -> Result<Option<Vec<Choice>>, Error> {
        let mut choices =
            self.adapter.catalog(region, name, about).await.map_err(|error| self.scrub(error))?;
        let scrubber = self.redactor.scrubber();
        for choice in choices.iter_mut().flatten() {
            scrubber.choice(choice, &|path, value| self.adapter.is_public(path, value));
        }
        Ok(choices)
    }

    /// Makes one write, at most once. `cluster` is the provider's id.
    pub async fn send(
        &self,
        region: &str,
        cluster: Option<&str>,
        step: &Step,
        secrets: &TypedSecrets,
    ) -> Result<Receipt, SendError> {
        self.may_write("changes nothing").map_err(SendError::Refused)?;
        let mut step = step.clone();
        secrets.fill(&mut step.body, &self.redactor).map_err(SendError::Refused)?;
        let sent = self.adapter.send(region, cluster, step).await;
        let receipt = sent.map_err(|failure| failure.map(|error| self.scrub(error)))?;
        let request_id = receipt.request_id.map(|id| self.redactor.scrubber().message(&id));
        Ok(Receipt { request_id, ..receipt })
    }

    /// Obtains new credentials for the cluster.
    pub async fn kubeconfig(&self, region: &str, cluster: &Reading) -> Result<Download, Error> {
        self.may_write("gives no kubeconfigs")?;
        self.adapter.kubeconfig(region, cluster).await.map_err(|error| self.scrub(error))
    }

    /// The file that a plan's step gives. `cluster` is the provider's id.
    pub async fn download(
        &self,
        region: &str,
        cluster: Option<&str>,
        step: &Step,
    ) -> Result<Download, Error> {
        self.may_write("gives no downloads")?;
        self.adapter.download(region, cluster, step).await.map_err(|error| self.scrub(error))
    }

    /// Whether a provider stands between us and its clusters. If not, a cluster's deep read has Kubernetes' own nodes.
    pub fn issues_access(&self) -> bool {
        self.settings.provider != crate::kubernetes::REGISTRATION.name
    }

    /// The way into the cluster's Kubernetes API. If access has to be obtained from the provider, `record` is awaited
    /// first, and nothing is asked unless it says that this is on record.
    pub async fn enter(
        &self,
        region: &str,
        cluster: &Reading,
        record: impl Future<Output = bool>,
    ) -> Result<Interior<'_>, Error> {
        let entered = async {
            if let Some(off) = self.settings.access_is_off() {
                return Err(off);
            }
            if let Some(server) = self.adapter.own_server(cluster).await {
                return Ok(Interior::new(self, server?, None));
            }
            let obtain = async {
                if !record.await {
                    let message =
                        "Access to the cluster was not asked for, because that could not be audited.";
                    return Err(Error::provider(message).with_remedy("Check the database."));
                }
                let entry = self.adapter.access(region, cluster).await?;
                ApiServer::new(entry, &self.settings)
            };
            let server = self.keyring.server(region, cluster, self.settings.refresh, obtain).await?;
            Ok(Interior::new(self, server, self.adapter.authorization().await?))
        };
        entered.await.map_err(|error| self.scrub(error))
    }

    /// Drops the access to clusters of the region other than these, by the provider's ids.
    pub fn keep_access_to(&self, region: &str, ids: &HashSet<&str>) {
        self.keyring.retain(region, ids);
    }

    pub(crate) fn may_write(&self, otherwise: &str) -> Result<(), Error> {
        if self.settings.read_only {
            return Err(Error::new(
                ErrorKind::ReadOnly,
                format!("The connection {} is read-only, so it {otherwise}.", self.settings.name),
                "Put it in the config file without `read_only`; `quarterdeck init` writes one.",
            ));
        }
        Ok(())
    }

    pub(crate) fn scrub(&self, error: Error) -> Error {
        self.redactor.scrubber().error(error)
    }

    fn redact(&self, readings: &mut [Reading]) {
        self.redactor.clusters(readings, &|path, value| self.adapter.is_public(path, value));
    }
}
