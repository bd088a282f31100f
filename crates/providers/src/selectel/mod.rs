//! Selectel Managed Kubernetes v1: one Keystone login, and one address for each region.
//!
//! Selectel's own client is <https://github.com/selectel/mks-go>.

mod account;
mod api;
mod catalogs;
mod clusters;
mod edits;
mod kubeconfig;
mod tasks;
mod translate;
mod writes;

use std::sync::Arc;

use account::Account;
use api::Api;
use async_trait::async_trait;
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::Reading;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tasks::Feeds;

use crate::adapter::{Adapter, Context, Listing, Registration, listing};
use crate::keystone::{Keystone, Session};
use crate::transport::Transport;
use crate::{Download, Error, ErrorKind, Known, Login, Receipt, SendError, Standing};

pub(crate) const REGISTRATION: Registration = Registration {
    name: "selectel",
    from_config: |table, context| {
        let account = Account::from_config(table)?;
        Ok(Box::new(Selectel::new(move || Ok(account.clone()), table.names("regions")?, context)))
    },
    named_by_variables: account::named_by_variables,
    from_variables: |context| {
        let account = Account::from_variables(context.environment);
        Box::new(Selectel::new(move || account.clone(), None, context))
    },
    discover: account::discover,
};

struct Selectel {
    keystone: Keystone<()>,
    /// `None` for all that the catalog has.
    regions: Option<Vec<String>>,
    feeds: Feeds,
}

impl Selectel {
    fn new(
        account: impl Fn() -> Result<Account, Error> + Send + Sync + 'static,
        regions: Option<Vec<String>>,
        context: &Context<'_>,
    ) -> Self {
        let load = Box::new(move || Ok((account()?.access()?, ())));
        let keystone = Keystone::new(Transport::new(context), Arc::clone(context.redactor), load);
        Self { keystone, regions, feeds: Feeds::default() }
    }

    async fn session(&self) -> Result<Arc<Session<()>>, Error> {
        self.keystone.session().await.map_err(|error| match error.kind {
            ErrorKind::Credential => error.with_remedy(account::AFTER_REFUSAL),
            _ => error,
        })
    }

    async fn api<'a>(&'a self, region: &'a str) -> Result<Api<'a>, Error> {
        Api::open(&self.keystone, self.session().await?, region)
    }
}

#[async_trait]
impl Adapter for Selectel {
    async fn log_in(&self) -> Result<Login, Error> {
        let token = &self.session().await?.token;
        let mut regions = self.regions.clone().unwrap_or_else(|| api::regions(token));
        regions.sort();
        regions.dedup();
        if regions.is_empty() {
            return Err(api::not_in_catalog(token, "any region"));
        }
        Ok(Login { account: token.project_id.clone(), account_name: token.project_name.clone(), regions })
    }

    fn forget_refusal(&self) {
        self.keystone.forget_refusal();
    }

    async fn standing(&self, region: &str) -> Result<Standing, Error> {
        let token = &self.session().await?.token;
        let scope = hex::encode(Sha256::digest(json!([token.project_id, token.roles]).to_string()));
        Ok(Standing { scope, traits: json!({"region": region}) })
    }

    async fn list_clusters(&self, region: &str) -> Result<Listing, Error> {
        clusters::list(&self.api(region).await?).await.map(listing)
    }

    async fn glance(&self, region: &str, id: &str) -> Result<Option<Reading>, Error> {
        let api = self.api(region).await?;
        Ok(clusters::find(&api, id).await?.map(|found| translate::cluster(found, api.project())))
    }

    async fn read_cluster(&self, region: &str, id: &str, known: &Known) -> Result<Option<Reading>, Error> {
        let api = self.api(region).await?;
        let Some(mut cluster) = clusters::read(&api, id, &known.fleets).await? else {
            self.feeds.forget(id);
            return Ok(None);
        };
        // Last, so that a failure seen in a status has its task.
        cluster.tasks = self.feeds.read(&api, id).await;
        translate::explain_failures(&mut cluster);
        Ok(Some(cluster))
    }

    async fn catalog(&self, region: &str, name: &str, _: &Facts) -> Result<Option<Vec<Choice>>, Error> {
        catalogs::read(&self.api(region).await?, name).await
    }

    async fn send(&self, region: &str, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
        writes::send(&self.api(region).await.map_err(SendError::NotNow)?, cluster, step).await
    }

    async fn kubeconfig(&self, region: &str, cluster: &Reading) -> Result<Download, Error> {
        kubeconfig::obtain(&self.api(region).await?, cluster).await
    }

    fn is_public(&self, path: &str, _: &Value) -> bool {
        path == "/kubernetes_options/audit_logs/secret_name"
    }
}
