//! Alibaba Cloud Container Service for Kubernetes (ACK), API 2015-12-15: one address for each region, and a
//! signature on each call in place of a login.

pub mod acs3;
mod api;
mod calls;
mod credentials;
mod fault;
mod kubeconfig;
mod reads;
mod times;
mod writes;

use std::time::Duration;

use api::Api;
use async_trait::async_trait;
pub use calls::actions;
use calls::{Ids, KUBECONFIG, LIST_CLUSTERS};
use credentials::{Account, Keyring};
use quarterdeck_core::document::last_key;
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::Reading;
use quarterdeck_core::task::ProviderTask;
use quarterdeck_core::time::Time;
use serde_json::{Value, json};

use crate::adapter::{Adapter, Context, Listing, Registration, listing};
use crate::{Download, Error, ErrorKind, Known, Login, Receipt, SendError, Standing};

pub(crate) const REGISTRATION: Registration = Registration {
    name: "ack",
    from_config: |table, context| Ok(Ack::boxed(Ok(Account::from_config(table, context)?), context)),
    named_by_variables: credentials::named_by_variables,
    from_variables: |context| Ack::boxed(Account::from_variables(context.environment), context),
    discover: credentials::discover,
};

/// A region that hangs must not keep the others from starting.
const TRIAL: Duration = Duration::from_secs(5);

/// Settings and ids whose names only look like those of secrets.
const PUBLIC: [&str; 6] = [
    "http_tokens",
    "max_oidc_token_expiration",
    "tag_key",
    "encryption_provider_key",
    "client_token",
    "next_token",
];

struct Ack {
    keyring: Keyring,
}

impl Ack {
    fn boxed(account: Result<Account, Error>, context: &Context<'_>) -> Box<dyn Adapter> {
        Box::new(Self { keyring: Keyring::new(account, context) })
    }

    fn api<'a>(&'a self, region: &'a str) -> Result<Api<'a>, Error> {
        Api::open(&self.keyring, region)
    }

    /// Fails only if the region turns the credential down. Any other trouble is for its listing to tell.
    async fn try_out(&self, region: &str) -> Result<(), Error> {
        let (api, query) = (self.api(region)?, json!({"page_number": 1, "page_size": 1}));
        let asked = tokio::time::timeout(TRIAL, api.get(&LIST_CLUSTERS, Ids::default(), &query)).await;
        match api.judge(asked.unwrap_or(Ok(Value::Null))) {
            Err(error) if error.kind == ErrorKind::Credential => Err(error),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl Adapter for Ack {
    /// There is no login, so a new credential is tried on a listing, until some region does not refuse it.
    async fn log_in(&self) -> Result<Login, Error> {
        let access = self.keyring.access()?;
        self.keyring.keys(&access).await?;
        let mut outcome = Ok(());
        for region in &access.regions {
            outcome = match self.keyring.verdict(&access, region) {
                Ok(false) => self.try_out(region).await,
                known => known.map(drop),
            };
            if outcome.is_ok() {
                break;
            }
        }
        outcome.map(|()| access.login())
    }

    fn forget_refusal(&self) {
        self.keyring.forget_refusals();
    }

    async fn standing(&self, region: &str) -> Result<Standing, Error> {
        Ok(Standing { scope: self.keyring.access()?.scope(), traits: json!({"region": region}) })
    }

    async fn list_clusters(&self, region: &str) -> Result<Listing, Error> {
        let api = self.api(region)?;
        api.judge(reads::list(&api).await).map(listing)
    }

    async fn glance(&self, region: &str, id: &str) -> Result<Option<Reading>, Error> {
        reads::bare_cluster(&self.api(region)?, id).await.map(Some)
    }

    async fn read_cluster(&self, region: &str, id: &str, known: &Known) -> Result<Option<Reading>, Error> {
        reads::cluster(&self.api(region)?, id, known).await
    }

    async fn read_task(&self, region: &str, id: &str) -> Result<Option<ProviderTask>, Error> {
        reads::tasks::read(&self.api(region)?, id).await
    }

    async fn last_tasks(
        &self,
        region: &str,
        id: &str,
        since: Option<Time>,
    ) -> Result<Vec<ProviderTask>, Error> {
        reads::feed(&self.api(region)?, id, since).await
    }

    async fn catalog(&self, region: &str, name: &str, about: &Facts) -> Result<Option<Vec<Choice>>, Error> {
        reads::catalogs::read(&self.api(region)?, name, about.cluster.as_ref()).await
    }

    async fn send(&self, region: &str, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
        writes::send(&self.api(region).map_err(SendError::NotNow)?, cluster, step).await
    }

    async fn kubeconfig(&self, region: &str, cluster: &Reading) -> Result<Download, Error> {
        kubeconfig::obtain(&self.api(region)?, cluster, &Value::Null).await
    }

    async fn download(&self, region: &str, cluster: Option<&str>, step: &Step) -> Result<Download, Error> {
        let id = cluster.filter(|_| step.operation == KUBECONFIG.action);
        let (id, api) = (id.ok_or_else(|| Error::unknown_step(&step.operation))?, self.api(region)?);
        kubeconfig::obtain(&api, &reads::bare_cluster(&api, id).await?, &step.body).await
    }

    fn is_public(&self, path: &str, _: &Value) -> bool {
        PUBLIC.contains(&last_key(path).as_str()) || path.contains("/featureGates/")
    }
}
