//! Takes up changes to the config file and the certificate while the server runs. What is broken changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use quarterdeck_engine::{Engine, Reloaded};
use quarterdeck_providers::Environment;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tokio_rustls::rustls::ServerConfig;
use tokio_util::task::AbortOnDropHandle;

use crate::config::{Config, TlsFiles};

const CERTIFICATE_LOOK: Duration = Duration::from_secs(2);

pub struct Reloader {
    hangups: Signal,
    file: PathBuf,
    environment: Environment,
    /// The [`Config::fixed`] that the server began with.
    fixed: BTreeMap<String, String>,
}

impl Reloader {
    pub fn new(file: PathBuf, environment: Environment, config: &Config) -> std::io::Result<Self> {
        Ok(Self { hangups: signal(SignalKind::hangup())?, file, environment, fixed: config.fixed.clone() })
    }

    pub async fn keep_reloading(mut self, engine: Arc<Engine>) {
        while self.hangups.recv().await.is_some() {
            if let Err(error) = self.reload(&engine).await {
                tracing::error!(%error, "the config was not reloaded; the connections run as they were");
            }
        }
    }

    async fn reload(&self, engine: &Engine) -> Result<()> {
        let config = Config::load(Some(&self.file), &self.environment)?;
        // An editor that was cut short leaves an empty file, which is valid.
        if config.connections.is_empty() {
            anyhow::bail!("{} has no connection", self.file.display());
        }
        let keys: BTreeSet<&String> = self.fixed.keys().chain(config.fixed.keys()).collect();
        for key in keys.into_iter().filter(|key| self.fixed.get(*key) != config.fixed.get(*key)) {
            tracing::warn!(key, "this key has changed, and takes a restart");
        }
        let Reloaded { added, changed, removed } = engine.reload(config.connections).await?;
        tracing::info!(?added, ?changed, ?removed, "reloaded the connections");
        Ok(())
    }
}

/// The settings for the certificate as it is now, and as it is after each renewal.
pub fn follow_certificate(
    files: TlsFiles,
) -> Result<(watch::Receiver<Arc<ServerConfig>>, AbortOnDropHandle<()>)> {
    let first = files.read()?;
    let (latest, receiver) = watch::channel(files.settings(&first)?);
    let follower = tokio::spawn(async move {
        let mut seen = Some(first);
        loop {
            tokio::time::sleep(CERTIFICATE_LOOK).await;
            let read = files.read();
            if read.as_ref().ok() == seen.as_ref() {
                continue;
            }
            match read
                .as_ref()
                .map_err(ToString::to_string)
                .and_then(|pem| files.settings(pem).map_err(|error| error.to_string()))
            {
                Ok(settings) => {
                    latest.send_replace(settings);
                    tracing::info!("serving a new certificate");
                }
                Err(error) => tracing::warn!(error, "the old certificate is still served"),
            }
            seen = read.ok();
        }
    });
    Ok((receiver, AbortOnDropHandle::new(follower)))
}
