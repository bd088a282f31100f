//! Cloudfleet's Kubernetes Engine.
//!
//! The API reference is at <https://cloudfleet.ai/docs/platform/developer-tools/api-reference/>.

mod account;
mod api;
mod calls;
mod fault;
mod kubeconfig;
mod login;
mod reads;
mod translate;
mod writes;

use std::path::PathBuf;
use std::sync::Arc;

use account::Account;
use api::{Api, Logins};
use async_trait::async_trait;
use quarterdeck_core::cloudfleet::{REGIONS, TIERS, VERSIONS};
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use reqwest::header::HeaderValue;
use serde_json::json;

use crate::adapter::{Adapter, Context, Listing, Registration, listing};
use crate::inside::Entry;
use crate::redact::Redactor;
use crate::transport::Transport;
use crate::{Download, Error, Known, Login, Receipt, SendError, Standing};

pub(crate) const REGISTRATION: Registration = Registration {
    name: "cloudfleet",
    from_config: |table, context| Ok(Box::new(Cloudfleet::new(Account::from_config(table)?, context))),
    named_by_variables: account::named_by_variables,
    from_variables: |context| {
        Box::new(Cloudfleet::new(Account::from_variables(context.environment), context))
    },
    discover: account::discover,
};

/// One address serves every region, so they sync and fail as one.
const REGION: &str = "global";

struct Cloudfleet {
    logins: Logins,
    cacert: Option<PathBuf>,
    redactor: Arc<Redactor>,
}

impl Cloudfleet {
    fn new(account: Account, context: &Context<'_>) -> Self {
        let cacert = account.cacert.clone();
        let (redactor, load) = (Arc::clone(context.redactor), Box::new(move || account.load()));
        Self { logins: Logins::new(Transport::new(context), Arc::clone(&redactor), load), cacert, redactor }
    }

    async fn api(&self) -> Result<Api<'_>, Error> {
        Api::open(&self.logins).await
    }
}

#[async_trait]
impl Adapter for Cloudfleet {
    async fn log_in(&self) -> Result<Login, Error> {
        let account = self.api().await?.token().organization.clone();
        Ok(Login {
            account_name: format!("organization {account}"),
            account,
            regions: vec![REGION.to_owned()],
        })
    }

    fn forget_refusal(&self) {
        self.logins.forget_refusal();
    }

    async fn standing(&self, _region: &str) -> Result<Standing, Error> {
        let api = self.api().await?;
        let token = api.token();
        Ok(Standing { scope: token.scope.clone(), traits: json!({"organization_id": token.organization}) })
    }

    async fn list_clusters(&self, _region: &str) -> Result<Listing, Error> {
        reads::clusters(&self.api().await?).await.map(listing)
    }

    async fn glance(&self, _region: &str, id: &str) -> Result<Option<Reading>, Error> {
        reads::bare_cluster(&self.api().await?, id).await
    }

    async fn read_cluster(&self, _region: &str, id: &str, known: &Known) -> Result<Option<Reading>, Error> {
        reads::cluster(&self.api().await?, id, &known.fleets).await
    }

    async fn list_items(&self, _region: &str, kind: Kind, _known: &[String]) -> Result<Vec<Reading>, Error> {
        match kind {
            Kind::Quota => Ok(vec![reads::quota(&self.api().await?).await?]),
            other => Err(Error::unknown_step(other.as_str())),
        }
    }

    async fn catalog(&self, _region: &str, name: &str, _: &Facts) -> Result<Option<Vec<Choice>>, Error> {
        match name {
            REGIONS | TIERS | VERSIONS => reads::choices(&self.api().await?, name).await.map(Some),
            _ => Ok(None),
        }
    }

    async fn send(&self, _region: &str, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
        writes::send(&self.api().await.map_err(SendError::NotNow)?, &self.redactor, cluster, &step).await
    }

    async fn kubeconfig(&self, _region: &str, cluster: &Reading) -> Result<Download, Error> {
        kubeconfig::build(cluster)
    }

    async fn access(&self, _region: &str, cluster: &Reading) -> Result<Entry, Error> {
        kubeconfig::access(cluster, self.cacert.as_deref())
    }

    async fn authorization(&self) -> Result<Option<HeaderValue>, Error> {
        Ok(Some(self.logins.session().await?.header()))
    }
}
