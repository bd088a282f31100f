//! Adding a screen, which the API and the demo share, and keeping track of when each was heard from.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use quarterdeck_core::api::{IssuedScreen, NewScreen, Screen, WallScope, check_name};
use quarterdeck_core::label::Selector;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Entry, Store, digest, new_id, new_secret, now};
use tokio::sync::Mutex;
use tokio_util::task::AbortOnDropHandle;

use crate::problem::Result;
use crate::{ApiError, Site, accounts, pairing};

/// How closely the time that a screen was last heard from is recorded.
const PRECISION: Duration = Duration::from_secs(30);
const WRITE_INTERVAL: Duration = Duration::from_secs(3);

/// `configured` are the connections' names.
pub async fn add_screen(
    store: &Store,
    site: &Site,
    by: &Entry,
    request: NewScreen,
    configured: &[&str],
) -> Result<IssuedScreen> {
    let mut screen = Screen {
        id: new_id("w"),
        name: checked_name(&request.name)?,
        scope: checked_scope(request.scope, configured)?,
        by_link: request.code.is_none(),
        created_by: by.actor.clone(),
        created_at: now(),
        heard_at: None,
        address: None,
    };
    let (mut writer, secret_hash, url) = match &request.code {
        Some(code) => {
            let (writer, waiting) = pairing::claim(store, by, code).await?;
            (screen.heard_at, screen.address) = (Some(now()), Some(waiting.address));
            (writer, waiting.secret_hash, None)
        }
        None => {
            let secret = new_secret();
            (store.write().await?, digest(&secret), Some(site.wall_link(&secret)))
        }
    };
    writer.add_screen(&screen, &secret_hash).await?;
    let how = screen
        .address
        .as_ref()
        .map_or("Made a link for a screen".to_owned(), |at| format!("Paired a screen at {at}"));
    writer
        .audit(by.about("screen.create", &screen.name, format!("{how}: {}", describe(&screen.scope))))
        .await?;
    writer.commit().await?;
    Ok(IssuedScreen { screen, url })
}

pub(crate) fn checked_name(name: &str) -> Result<String> {
    check_name(name).map(|()| name.trim().to_owned()).map_err(|message| ApiError::invalid("/name", message))
}

/// In one form however it was written, so that screens with the same scope share a picture.
pub(crate) fn checked_scope(scope: WallScope, configured: &[&str]) -> Result<WallScope> {
    let selector = Selector::parse(scope.labels.iter().map(String::as_str));
    let labels = selector.map_err(|message| ApiError::invalid("/scope/labels", message))?.written();
    let connections = accounts::connections("/scope/connections", scope.connections, configured)?;
    Ok(WallScope { connections, labels, ..scope })
}

pub(crate) fn describe(scope: &WallScope) -> String {
    let mut words = scope.connections.as_ref().map_or("all connections".to_owned(), |names| names.join(", "));
    if !scope.labels.is_empty() {
        words += &format!(", labelled {}", scope.labels.join(", "));
    }
    words + if scope.hide_names { ", names hidden" } else { ", names shown" }
}

/// The screens that have been heard from and are yet to be written down. One transaction then serves them all,
/// and no screen waits for it.
#[derive(Default)]
pub(crate) struct Roll(Mutex<HashMap<String, (Time, String)>>);

impl Roll {
    pub fn open(store: Store) -> (Arc<Self>, AbortOnDropHandle<()>) {
        let roll = Arc::<Self>::default();
        let own = roll.clone();
        let keeper = tokio::spawn(async move {
            loop {
                tokio::time::sleep(WRITE_INTERVAL).await;
                // Those that are lost are heard again.
                if let Err(error) = own.write_down(&store).await {
                    tracing::warn!(%error, "could not record which screens were heard from");
                }
            }
        });
        (roll, AbortOnDropHandle::new(keeper))
    }

    /// Returns whether this renews the screen's credential.
    pub async fn hear(&self, screen: &Screen, address: &str) -> bool {
        let is_due = screen.heard_at.is_none_or(|at| now().since(at) > PRECISION);
        if is_due {
            self.0.lock().await.insert(screen.id.clone(), (now(), address.to_owned()));
        }
        is_due
    }

    async fn write_down(&self, store: &Store) -> quarterdeck_store::Result<()> {
        let heard = std::mem::take(&mut *self.0.lock().await);
        if heard.is_empty() {
            return Ok(());
        }
        let mut writer = store.write().await?;
        for (id, (at, address)) in heard {
            writer.hear_screen(&id, at, &address).await?;
        }
        writer.commit().await
    }
}
