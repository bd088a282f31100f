//! Gives configured connections their ids, at the start and when the config file is read again.

use std::sync::{Arc, PoisonError};

use quarterdeck_core::api::Collection;
use quarterdeck_providers::Connection;
use quarterdeck_store::{ConnectionRecord, Writer, new_id, now};

use crate::link::Link;
use crate::{Engine, Result};

/// Connections by name.
#[derive(Debug, Default, PartialEq)]
pub struct Reloaded {
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
}

impl Engine {
    /// A connection that is configured as before goes on undisturbed. A write in flight is answered either way.
    pub async fn reload(&self, connections: Vec<Connection>) -> Result<Reloaded> {
        let mut writer = self.store.write().await?;
        let before = self.links();
        let after = link_up(&mut writer, connections, &before).await?;
        let mut reloaded = Reloaded::default();
        for link in after.iter().filter(|link| !before.iter().any(|old| Arc::ptr_eq(old, link))) {
            let is_known = before.iter().any(|old| old.id == link.id);
            if is_known { &mut reloaded.changed } else { &mut reloaded.added }.push(link.name().to_owned());
        }
        for link in before.iter().filter(|old| after.iter().all(|link| link.id != old.id)) {
            writer.give_up_lease(&link.id, &self.server_id).await?;
            reloaded.removed.push(link.name().to_owned());
        }
        for link in before.iter().chain(&after) {
            writer.announce(&link.id, Collection::Connections).await?;
            writer.announce(&link.id, Collection::Clusters).await?;
        }
        writer.commit().await?;
        *self.links.write().unwrap_or_else(PoisonError::into_inner) = after;
        self.linked_at.send_replace(now());
        Ok(reloaded)
    }

    /// Whether no reload has replaced or removed it.
    pub(crate) fn is_current(&self, link: &Link) -> bool {
        self.link(&link.id).is_some_and(|current| std::ptr::eq(&*current, link))
    }
}

pub(crate) async fn link_up(
    writer: &mut Writer,
    connections: Vec<Connection>,
    running: &[Arc<Link>],
) -> Result<Vec<Arc<Link>>> {
    let known = writer.connections().await?;
    let mut links = Vec::new();
    for connection in connections {
        if let Some(same) = running.iter().find(|link| link.connection.is_like(&connection)) {
            links.push(same.clone());
            continue;
        }
        let settings = connection.settings();
        let new = || ConnectionRecord {
            id: new_id("k"),
            name: settings.name.clone(),
            ..ConnectionRecord::default()
        };
        let mut record =
            known.iter().find(|record| record.name == settings.name).cloned().unwrap_or_else(new);
        record.provider = settings.provider.to_owned();
        writer.put_connection(&record).await?;
        links.push(Arc::new(Link::new(record.id, connection)?));
    }
    Ok(links)
}
