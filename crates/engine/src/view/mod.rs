//! What one caller sees of the store. Nothing here asks anything of a provider.

mod bars;
mod connections;
mod context;
mod gaps;
mod inside;
mod items;
mod labels;
mod metrics;
mod nodes;
mod offers;
mod overview;
mod report;
mod resources;
mod search;
mod tasks;
mod versions;
mod wall;

pub use gaps::GapFilter;
pub(crate) use offers::{Route, aim, permit, permit_action, stored_reading};
use std::sync::Arc;

use quarterdeck_core::access::Access;
use quarterdeck_core::api::{AuditEntry, Page};

use quarterdeck_core::time::Time;
use quarterdeck_store::{ConnectionRecord, GuardRecord, Paging, TaskFilter, now};
pub(crate) use tasks::Steered;
pub use wall::Survey;
pub(crate) use wall::{Alarms, Concern, Finding};

use crate::link::Link;
use crate::{Engine, Result};

/// The estate as one caller may see it, at one moment.
pub struct Viewpoint<'a> {
    engine: &'a Engine,
    access: &'a Access,
    connections: Vec<Seen>,
    /// Whether `connections` is less than all there are.
    narrowed: bool,
    /// The ids of all that the caller may see, however it is narrowed; `None` if nothing is hidden.
    visible: Option<Vec<String>>,
    /// Those on connections and labels.
    guards: Vec<GuardRecord>,
    now: Time,
}

/// A connection that the caller may see. One that has left the config file has no link.
struct Seen {
    record: ConnectionRecord,
    link: Option<Arc<Link>>,
}

impl Seen {
    fn link(&self) -> Option<&Link> {
        self.link.as_deref()
    }

    fn is_called(&self, text: &str) -> bool {
        self.record.name == text || self.record.id == text
    }
}

impl Engine {
    pub async fn viewpoint<'a>(&'a self, access: &'a Access) -> Result<Viewpoint<'a>> {
        let mut reader = self.store.read().await?;
        let (records, guards) = (reader.connections().await?, reader.wide_guards().await?);
        Ok(Viewpoint { guards, ..self.viewpoint_on(records, access, now()) })
    }

    /// As [`Viewpoint::scope`]. Every open page asks this every few seconds, and for most the store need not be read.
    pub async fn scope(&self, access: &Access) -> Result<Option<Vec<String>>> {
        match access.connections.as_deref() {
            None => Ok(None),
            Some([]) => Ok(Some(Vec::new())),
            Some(_) => Ok(self.viewpoint(access).await?.scope()),
        }
    }

    fn viewpoint_on<'a>(
        &'a self,
        records: Vec<ConnectionRecord>,
        access: &'a Access,
        now: Time,
    ) -> Viewpoint<'a> {
        let visible = records.into_iter().filter(|record| access.sees(&record.name));
        let connections = visible.map(|record| Seen { link: self.link(&record.id), record }).collect();
        let narrowed = access.connections.is_some();
        let viewpoint =
            Viewpoint { engine: self, access, connections, narrowed, visible: None, guards: vec![], now };
        Viewpoint { visible: viewpoint.scope(), ..viewpoint }
    }
}

impl Viewpoint<'_> {
    /// Keeps only the connection with this name or id.
    pub fn only(mut self, connection: Option<&str>) -> Self {
        if let Some(wanted) = connection {
            self.connections.retain(|seen| seen.is_called(wanted));
            self.narrowed = true;
        }
        self
    }

    /// The ids of the visible connections; `None` if nothing is hidden.
    pub fn scope(&self) -> Option<Vec<String>> {
        self.narrowed.then(|| self.connection_ids())
    }

    fn seen(&self, connection_id: &str) -> Option<&Seen> {
        self.connections.iter().find(|seen| seen.record.id == connection_id)
    }

    pub(crate) fn connection_ids(&self) -> Vec<String> {
        self.connections.iter().map(|seen| seen.record.id.clone()).collect()
    }

    /// The filter, kept to what the caller may see.
    pub fn confine(&self, filter: TaskFilter) -> TaskFilter {
        let visible_ids = self.visible.clone();
        TaskFilter { connection_ids: self.scope(), visible_ids, inherited: self.inherited(), ..filter }
    }

    pub async fn audit_log(&self, words: &str, paging: &Paging) -> Result<Page<AuditEntry>> {
        Ok(self.engine.store.read().await?.audit_log(self.scope().as_deref(), words, paging).await?)
    }
}
