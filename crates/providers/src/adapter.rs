//! What a provider's module implements. [`crate::Connection`] documents each call, and wraps it in
//! the read-only guard and redaction, so an adapter attends to neither.

use std::sync::Arc;

use async_trait::async_trait;
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::ProviderTask;
use quarterdeck_core::time::Time;
use reqwest::header::HeaderValue;
use serde_json::Value;

use crate::config::Table;
use crate::inside::{ApiServer, Entry};
use crate::redact::Redactor;
use crate::{ConfigError, Environment, Error, Found, SendError, Settings};

#[derive(Clone, Debug, PartialEq)]
pub struct Login {
    /// The provider's id of the project or account.
    pub account: String,
    pub account_name: String,
    pub regions: Vec<String>,
}

/// What a credential can see and do in one region.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// A fingerprint of whatever decides which clusters are visible.
    pub scope: String,
    /// For `Facts::traits`.
    pub traits: Value,
}

/// What is stored of a cluster that is about to be read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Known {
    /// The provider's ids. One that a list lacks is looked for directly.
    pub fleets: Vec<String>,
    /// When its latest task began. A feed that comes in pages need not be read further back.
    pub newest_task: Option<Time>,
}

impl Known {
    pub fn fleets(ids: &[String]) -> Self {
        Self { fleets: ids.to_vec(), newest_task: None }
    }
}

/// The provider accepted a write. That is not yet success.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Receipt {
    /// The provider's id of the resource that the write makes.
    pub created_id: Option<String>,
    /// The provider's id of the task that the write starts.
    pub task_id: Option<String>,
    pub request_id: Option<String>,
}

/// A file for a person. It may hold a private key, so it has no `Debug`.
pub struct Download {
    /// ASCII that is safe in a header.
    pub file_name: String,
    pub text: String,
}

/// Clusters that have all been fetched, and may be parsed only as they are taken.
pub(crate) type Listing = Box<dyn Iterator<Item = Result<Reading, Error>> + Send>;

pub(crate) fn listing(clusters: Vec<Reading>) -> Listing {
    Box::new(clusters.into_iter().map(Ok))
}

#[async_trait]
pub(crate) trait Adapter: Send + Sync {
    async fn log_in(&self) -> Result<Login, Error>;

    fn forget_refusal(&self);

    async fn standing(&self, region: &str) -> Result<Standing, Error>;

    async fn list_clusters(&self, region: &str) -> Result<Listing, Error>;

    async fn read_cluster(&self, region: &str, id: &str, known: &Known) -> Result<Option<Reading>, Error>;

    /// The cluster without what it holds, in one request.
    async fn glance(&self, _region: &str, _id: &str) -> Result<Option<Reading>, Error> {
        Ok(None)
    }

    async fn read_task(&self, _region: &str, _id: &str) -> Result<Option<ProviderTask>, Error> {
        Ok(None)
    }

    async fn last_tasks(
        &self,
        _region: &str,
        _id: &str,
        _since: Option<Time>,
    ) -> Result<Vec<ProviderTask>, Error> {
        Ok(vec![])
    }

    async fn list_items(&self, _region: &str, kind: Kind, _known: &[String]) -> Result<Vec<Reading>, Error> {
        Err(Error::unknown_step(kind.as_str()))
    }

    async fn catalog(&self, region: &str, name: &str, about: &Facts) -> Result<Option<Vec<Choice>>, Error>;

    /// The step's body has its secrets in place.
    async fn send(&self, region: &str, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError>;

    async fn kubeconfig(&self, region: &str, cluster: &Reading) -> Result<Download, Error>;

    async fn download(&self, _region: &str, _cluster: Option<&str>, step: &Step) -> Result<Download, Error> {
        Err(Error::unknown_step(&step.operation))
    }

    /// The way into a cluster that needs nothing from a provider.
    async fn own_server(&self, _cluster: &Reading) -> Option<Result<Arc<ApiServer>, Error>> {
        None
    }

    /// Obtains access to the cluster's Kubernetes API, for Quarterdeck's own use.
    async fn access(&self, region: &str, cluster: &Reading) -> Result<Entry, Error> {
        Ok(Entry::issued(&self.kubeconfig(region, cluster).await?))
    }

    /// The `Authorization` header for its clusters, at a provider whose own token opens them.
    async fn authorization(&self) -> Result<Option<HeaderValue>, Error> {
        Ok(None)
    }

    /// Whether a document's value is no secret, although its key looks like one.
    fn is_public(&self, _path: &str, _value: &Value) -> bool {
        false
    }
}

/// What a connection gives its adapter.
pub(crate) struct Context<'a> {
    pub settings: &'a Settings,
    pub environment: &'a Environment,
    /// To be told of every credential and token before it is first sent.
    pub redactor: &'a Arc<Redactor>,
}

type Built = Box<dyn Adapter>;

pub(crate) struct Registration {
    /// As in `quarterdeck_core::provider`.
    pub name: &'static str,
    /// Takes the provider's own keys from the table. It reads no file.
    pub from_config: fn(&mut Table<'_>, &Context<'_>) -> Result<Built, ConfigError>,
    /// What the provider's usual variables call the account that they name, if they name one.
    pub named_by_variables: fn(&Environment) -> Option<&str>,
    pub from_variables: fn(&Context<'_>) -> Built,
    /// [`crate::discover`] adds the `provider` key, and makes the names safe.
    pub discover: fn(&Environment) -> Vec<Result<Found, Error>>,
}
