//! OpenStack Magnum, with as much of Nova, Glance and Neutron as its forms need.
//!
//! The API reference is at <https://docs.openstack.org/api-ref/container-infrastructure-management/>.

mod api;
mod catalogs;
mod certificates;
mod clouds;
mod clusters;
mod items;
mod kubeconfig;
mod paging;
mod patch;
mod site;
mod translate;
mod writes;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use api::Api;
use async_trait::async_trait;
use clouds::Source;
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::magnum::Traits;
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use site::Site;

use crate::adapter::{Adapter, Context, Listing, Registration};
use crate::keystone::Keystone;
use crate::redact::Redactor;
use crate::transport::Transport;
use crate::{Download, Error, Known, Login, Receipt, SendError, Standing};

pub(crate) const REGISTRATION: Registration = Registration {
    name: "magnum",
    from_config: |table, context| {
        let source = Source::from_config(table, context.environment)?;
        Ok(Box::new(Magnum::new(source, table.flag("all_projects")?.unwrap_or(false), context)))
    },
    named_by_variables: clouds::named_by_variables,
    from_variables: |context| {
        Box::new(Magnum::new(Source::from_variables(context.environment), false, context))
    },
    discover: clouds::discover,
};

struct Magnum {
    source: Arc<Source>,
    all_projects: bool,
    transport: Arc<Transport>,
    redactor: Arc<Redactor>,
    /// Under `None`, the login for the first region and all that share it; by name, the others'.
    logins: Mutex<BTreeMap<Option<String>, Arc<Keystone<Site>>>>,
}

impl Magnum {
    fn new(source: Source, all_projects: bool, context: &Context<'_>) -> Self {
        Self {
            source: Arc::new(source),
            all_projects,
            transport: Transport::new(context),
            redactor: Arc::clone(context.redactor),
            logins: Mutex::default(),
        }
    }

    fn keystone(&self, region: Option<&str>) -> Arc<Keystone<Site>> {
        let region = region.map(str::to_owned);
        let mut logins = self.logins.lock().unwrap_or_else(PoisonError::into_inner);
        let keystone = logins.entry(region.clone()).or_insert_with(|| {
            let source = Arc::clone(&self.source);
            let load =
                move || source.load(region.as_deref()).map(|(access, cloud)| (access, Site::new(cloud)));
            Arc::new(Keystone::new(Arc::clone(&self.transport), Arc::clone(&self.redactor), Box::new(load)))
        });
        Arc::clone(keystone)
    }

    /// The first region's login comes first, so that a wrong password is tried once, not once a region.
    async fn api(&self, region: &str) -> Result<Api, Error> {
        let mut keystone = self.keystone(None);
        let mut session = keystone.session().await?;
        if session.details.has_own_login(region)? {
            keystone = self.keystone(Some(region));
            session = keystone.session().await?;
        }
        Api::open(keystone, session, region, self.all_projects).await
    }
}

#[async_trait]
impl Adapter for Magnum {
    async fn log_in(&self) -> Result<Login, Error> {
        let session = self.keystone(None).session().await?;
        Ok(Login {
            account: session.token.project_id.clone(),
            account_name: session.token.project_name.clone(),
            regions: session.details.regions(&session.token)?,
        })
    }

    fn forget_refusal(&self) {
        self.logins
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .values()
            .for_each(|one| one.forget_refusal());
    }

    async fn standing(&self, region: &str) -> Result<Standing, Error> {
        let api = self.api(region).await?;
        let token = api.token();
        let scope = json!([token.project_id, token.roles, self.all_projects]).to_string();
        let traits = Traits {
            project_id: token.project_id.clone(),
            user_id: token.user_id.clone(),
            roles: token.roles.clone(),
            max_microversion: api.max_microversion,
            restricted: token.restricted,
        };
        Ok(Standing { scope: hex::encode(Sha256::digest(scope)), traits: json!(traits) })
    }

    async fn list_clusters(&self, region: &str) -> Result<Listing, Error> {
        clusters::list(&self.api(region).await?).await
    }

    async fn glance(&self, region: &str, id: &str) -> Result<Option<Reading>, Error> {
        let api = self.api(region).await?;
        Ok(clusters::find(&api, id).await?.map(|found| translate::cluster(found, &api.token().project_id)))
    }

    async fn read_cluster(&self, region: &str, id: &str, known: &Known) -> Result<Option<Reading>, Error> {
        clusters::read(&self.api(region).await?, id, &known.fleets).await
    }

    async fn list_items(&self, region: &str, kind: Kind, known: &[String]) -> Result<Vec<Reading>, Error> {
        items::list(&self.api(region).await?, kind, known).await
    }

    async fn catalog(&self, region: &str, name: &str, about: &Facts) -> Result<Option<Vec<Choice>>, Error> {
        catalogs::read(&self.api(region).await?, name, about.fleet()).await
    }

    async fn send(&self, region: &str, cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
        writes::send(&self.api(region).await.map_err(SendError::NotNow)?, cluster, step).await
    }

    async fn kubeconfig(&self, region: &str, cluster: &Reading) -> Result<Download, Error> {
        kubeconfig::obtain(&self.api(region).await?, &cluster.provider_id).await
    }

    async fn download(&self, region: &str, cluster: Option<&str>, step: &Step) -> Result<Download, Error> {
        certificates::download(&self.api(region).await?, cluster, step).await
    }

    fn is_public(&self, path: &str, value: &Value) -> bool {
        translate::is_public(path, value)
    }
}
