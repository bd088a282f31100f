//! Connections to the database, and a way out when they have all gone silent, as after a failover.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyPool};

use crate::Result;

#[derive(Clone)]
pub(crate) struct Pool(Arc<Mutex<Arc<AnyPool>>>);

impl Pool {
    /// Each connection begins by running `settings`.
    pub fn new(url: &str, settings: &'static str, size: u32) -> Result<Self> {
        let options = AnyPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(Duration::from_secs(15))
            .after_connect(move |connection, _| {
                Box::pin(async move { sqlx::raw_sql(settings).execute(connection).await.map(drop) })
            });
        Ok(Self(Arc::new(Mutex::new(Arc::new(options.connect_lazy(url)?)))))
    }

    pub async fn acquire(&self) -> Result<PoolConnection<Any>> {
        let pool = self.current().clone();
        let acquired = pool.acquire().await;
        // sqlx takes a connection back only once it answers, so a silent one keeps its place for ever.
        if matches!(acquired, Err(sqlx::Error::PoolTimedOut))
            && pool.connect_options().database_url.scheme() != "sqlite"
        {
            let mut current = self.current();
            if Arc::ptr_eq(&current, &pool) {
                *current =
                    Arc::new(pool.options().clone().connect_lazy_with((*pool.connect_options()).clone()));
            }
        }
        Ok(acquired?)
    }

    pub async fn close(&self) {
        let pool = self.current().clone();
        pool.close().await;
    }

    fn current(&self) -> MutexGuard<'_, Arc<AnyPool>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
