//! A configured connection, with what this process keeps in memory about it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use quarterdeck_core::facts::{Choice, Facts};
use quarterdeck_core::provider::{Provider, provider};

use quarterdeck_providers::{Connection, Settings};
use tokio::sync::{Mutex, RwLock, RwLockReadGuard, watch};

use crate::{Error, Result};

const CATALOG_LIFETIME: Duration = Duration::from_secs(120);
/// The longest that one background read stands aside for people's plans.
const COURTESY: Duration = Duration::from_secs(2);

/// In refreshes.
const REPORT_REST: u32 = 8;

type Catalog = Option<Vec<Choice>>;

pub(crate) struct Link {
    pub id: String,
    pub connection: Connection,
    pub provider: &'static Provider,
    /// Touched to ask for a login and a listing ahead of time.
    pub relist: watch::Sender<()>,
    /// Held, shared, by each plan that is being made.
    planning: RwLock<()>,
    catalogs: Mutex<HashMap<String, (Instant, Catalog)>>,
    /// When the reports of a cluster's ended tasks last could not be read, by its id.
    unreported: Mutex<HashMap<String, Instant>>,
}

impl Link {
    pub fn new(id: String, connection: Connection) -> Result<Self> {
        let provider = provider(connection.settings().provider).ok_or(Error::NotFound("provider"))?;
        let relist = watch::Sender::new(());
        Ok(Self {
            id,
            connection,
            provider,
            relist,
            planning: RwLock::default(),
            catalogs: Mutex::default(),
            unreported: Mutex::default(),
        })
    }

    pub fn settings(&self) -> &Settings {
        self.connection.settings()
    }

    pub fn name(&self) -> &str {
        &self.settings().name
    }

    /// What is in a cluster is stale when it has not been read for this long: three turns of the sweep.
    pub fn sweep_limit(&self) -> Duration {
        self.settings().refresh.saturating_mul(12)
    }

    /// Whether `text` is its name or its id.
    pub fn is_called(&self, text: &str) -> bool {
        self.id == text || self.name() == text
    }

    /// While this is held, background reads leave the request budget to a person's plan.
    pub async fn go_first(&self) -> RwLockReadGuard<'_, ()> {
        self.planning.read().await
    }

    pub async fn let_plans_go_first(&self) {
        let began = Instant::now();
        // Polled, because queueing for the lock would make later plans wait behind us.
        while self.planning.try_write().is_err() && began.elapsed() < COURTESY {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Leaves the cluster's ended tasks alone for a while, since none of their reports could be read.
    pub async fn rest_reports(&self, cluster_id: &str) {
        self.unreported.lock().await.insert(cluster_id.to_owned(), Instant::now());
    }

    pub async fn rests_reports(&self, cluster_id: &str) -> bool {
        let mut unreported = self.unreported.lock().await;
        unreported.retain(|_, since| since.elapsed() < self.settings().refresh.saturating_mul(REPORT_REST));
        unreported.contains_key(cluster_id)
    }

    /// For when they are known to be out of date.
    pub async fn forget_catalogs(&self) {
        self.catalogs.lock().await.clear();
    }

    /// A provider's list for a form, from the cache if it is recent.
    pub async fn cached_catalog(&self, region: &str, name: &str, about: &Facts) -> Result<Catalog> {
        // A list about one cluster holds only while that has the same version, and one about a fleet while
        // that has the same nodes.
        let cluster = about.cluster.as_ref().map(|it| (&it.provider_id, &it.summary.version));
        let fleet = about.fleet().into_iter().flat_map(|fleet| [fleet].into_iter().chain(&fleet.children));
        let key = fleet.fold(format!("{region} {name} {cluster:?}"), |key, it| key + " " + &it.provider_id);
        {
            let mut catalogs = self.catalogs.lock().await;
            catalogs.retain(|_, (read, _)| read.elapsed() < CATALOG_LIFETIME);
            if let Some((_, catalog)) = catalogs.get(&key) {
                return Ok(catalog.clone());
            }
        }
        let catalog = self.connection.catalog(region, name, about).await?;
        self.catalogs.lock().await.insert(key, (Instant::now(), catalog.clone()));
        Ok(catalog)
    }
}
