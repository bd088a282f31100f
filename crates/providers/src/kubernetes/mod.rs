//! Any cluster, by kubeconfig: each context is one. There is no provider to change it through.

pub(crate) mod file;
mod plugin;
mod pools;
mod probe;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::future::join_all;
use probe::Probe;
use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::plan::Step;
use quarterdeck_core::resource::{Kind, Reading};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::adapter::{Adapter, Context, Listing, Registration, listing};
use crate::inside::{Api, ApiServer, nodes};
use crate::last_good::LastGood;
use crate::{Download, Error, ErrorKind, Known, Login, Receipt, SendError, Settings, Standing};

pub(crate) const REGISTRATION: Registration = Registration {
    name: "kubernetes",
    from_config: |table, context| {
        let path = table
            .path("kubeconfig")?
            .ok_or_else(|| table.missing("kubeconfig", "the path of a kubeconfig"))?;
        Ok(Box::new(Contexts::new(path, table.names("contexts")?, context)))
    },
    // A kubeconfig may run programs, so none is used unless it is named.
    named_by_variables: |_| None,
    from_variables: |context| Box::new(Contexts::new(PathBuf::new(), None, context)),
    discover: file::discover,
};

const REGION: &str = "global";
/// The longest that a listing waits for a context. One that takes longer is listed as it last was.
const PATIENCE: Duration = Duration::from_secs(2);

struct Contexts {
    path: PathBuf,
    /// The names of the contexts to use; all, if it is `None`.
    chosen: Option<Vec<String>>,
    settings: Settings,
    file: LastGood<Vec<file::Context>>,
    loaded: Mutex<Loaded>,
}

/// The file as it was last read.
#[derive(Default)]
struct Loaded {
    at: Option<Instant>,
    /// By name.
    probes: BTreeMap<String, Arc<Probe>>,
    /// With a context gone or pointed elsewhere it is another, so that that cluster is never taken for deleted.
    scope: String,
}

impl Contexts {
    fn new(path: PathBuf, chosen: Option<Vec<String>>, context: &Context<'_>) -> Self {
        Self {
            path,
            chosen,
            settings: context.settings.clone(),
            file: LastGood::default(),
            loaded: Mutex::default(),
        }
    }

    /// Reads the file if the last time was longer ago than `age`. So a new context or credential needs no restart.
    fn load(&self, age: Duration) -> Result<MutexGuard<'_, Loaded>, Error> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.at.is_none_or(|at| at.elapsed() >= age) {
            let contexts = self.file.unless(file::read(&self.path, self.chosen.as_deref()))?;
            let places = Value::from_iter(contexts.iter().map(|it| json!([it.name, it.server])));
            let probes = contexts.into_iter().map(|context| {
                let same = loaded.probes.remove(&context.name).filter(|probe| probe.outlasts(&context));
                (context.name.clone(), same.unwrap_or_else(|| Probe::new(context, &self.settings)))
            });
            let (probes, scope) = (probes.collect(), hex::encode(Sha256::digest(places.to_string())));
            *loaded = Loaded { at: Some(Instant::now()), probes, scope };
        }
        Ok(loaded)
    }

    fn probe(&self, name: &str) -> Result<Arc<Probe>, Error> {
        let found = self.load(self.settings.refresh)?.probes.get(name).cloned();
        // That says nothing of whether the cluster still exists.
        found.ok_or_else(|| {
            Error::config(format!("The kubeconfig no longer has the context {name}."), "Put it back.")
        })
    }
}

#[async_trait]
impl Adapter for Contexts {
    async fn log_in(&self) -> Result<Login, Error> {
        drop(self.load(Duration::ZERO)?);
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let account = json!([self.path.to_string_lossy(), self.chosen]).to_string();
        Ok(Login { account, account_name: format!("the file {name}"), regions: vec![REGION.to_owned()] })
    }

    fn forget_refusal(&self) {}

    async fn standing(&self, _region: &str) -> Result<Standing, Error> {
        Ok(Standing { scope: self.load(self.settings.refresh)?.scope.clone(), traits: json!({}) })
    }

    async fn list_clusters(&self, _region: &str) -> Result<Listing, Error> {
        let probes = Vec::from_iter(self.load(Duration::ZERO)?.probes.values().cloned());
        let patience = PATIENCE.min(self.settings.refresh / 2);
        join_all(probes.iter().map(|probe| probe.knock(patience))).await;
        Ok(listing(probes.iter().map(|probe| probe.reading()).collect()))
    }

    async fn read_cluster(&self, _region: &str, id: &str, _: &Known) -> Result<Option<Reading>, Error> {
        let probe = self.probe(id)?;
        let api = Api::new(probe.answering().await?, None);
        let mut cluster = probe.reading();
        match nodes::list(&api, Kind::Node).await.map_err(|error| api.redactor().scrubber().error(error)) {
            Ok(nodes) => pools::add(&mut cluster, nodes),
            Err(error) if error.kind == ErrorKind::Forbidden => {
                cluster.gaps.extend([Kind::Fleet, Kind::Node].map(|kind| (kind, error.message.clone())));
            }
            Err(error) => return Err(error),
        }
        Ok(Some(cluster))
    }

    async fn catalog(&self, _region: &str, _name: &str, _: &Facts) -> Result<Option<Vec<Choice>>, Error> {
        Ok(None)
    }

    async fn send(&self, _region: &str, _cluster: Option<&str>, step: Step) -> Result<Receipt, SendError> {
        Err(SendError::Refused(Error::unknown_step(&step.operation)))
    }

    async fn kubeconfig(&self, _region: &str, _cluster: &Reading) -> Result<Download, Error> {
        Err(Error::unknown_step("kubeconfig"))
    }

    async fn own_server(&self, cluster: &Reading) -> Option<Result<Arc<ApiServer>, Error>> {
        Some(match self.probe(&cluster.provider_id) {
            // One without a server fails with its own cause.
            Ok(probe) if [&*cluster.account, ""].contains(&&*probe.context.server) => probe.answering().await,
            Ok(_) => {
                Err(Error::gone(format!("The context {} now leads to another cluster.", cluster.provider_id)))
            }
            Err(error) => Err(error),
        })
    }

    /// A node's labels are made to be seen.
    fn is_public(&self, path: &str, _: &Value) -> bool {
        path.starts_with("/metadata/labels/")
    }
}
