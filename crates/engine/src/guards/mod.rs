//! Which guards bind a cluster or a connection, and what they say.
//!
//! A cluster that several connections see is bound by the guards of all of them, so that none is a way round.

mod manage;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Guard, GuardKind};
use quarterdeck_core::label::{Labels, write_label};
use quarterdeck_core::time::Time;
use quarterdeck_store::{GuardRecord, Reader};

use crate::link::Link;
use crate::words::moment;
use crate::{Engine, Error, Result};

/// Stopping work at a provider is no change to wait with, and can be undone.
const BRAKE: &str = "task.pause";

#[derive(Clone, Default)]
pub(crate) struct Guards(Vec<Binding>);

#[derive(Clone)]
pub(crate) struct Binding {
    pub record: GuardRecord,
    /// The name of its connection, if it has one that is configured.
    connection: Option<String>,
    /// Whether people of other connections see what it binds.
    is_shared: bool,
}

impl Engine {
    /// Those on the cluster or, with none, on the connection.
    pub(crate) async fn guards_on(
        &self,
        reader: &mut Reader,
        cluster_id: Option<&str>,
        connection_id: &str,
    ) -> Result<Guards> {
        match cluster_id {
            Some(id) => self.guards_on_cluster(reader, id).await,
            None => Ok(self.guards_over(&reader.wide_guards().await?, &[connection_id], &Labels::new())),
        }
    }

    pub(crate) async fn guards_on_cluster(&self, reader: &mut Reader, id: &str) -> Result<Guards> {
        let sightings = reader.sightings(&[id]).await?.remove(id).unwrap_or_default();
        let mut seers: Vec<&str> = sightings.keys().map(String::as_str).collect();
        seers.sort_unstable();
        let own_labels = reader.labels(Some(&[id])).await?.remove(id).unwrap_or_default();
        let mut guards = self.guards_over(&reader.wide_guards().await?, &seers, &own_labels);
        guards.0.extend(reader.guards_of(id).await?.into_iter().map(|record| self.binding(record)));
        Ok(guards)
    }

    /// One of these clusters that is frozen, and its freeze.
    pub(crate) async fn first_frozen<'a>(
        &self,
        reader: &mut Reader,
        ids: &[&'a str],
    ) -> Result<Option<(&'a str, Binding)>> {
        let wide = reader.wide_guards().await?;
        if wide.iter().all(|guard| guard.kind != GuardKind::Freeze) {
            return Ok(None);
        }
        let (sightings, mut labels) = (reader.sightings(ids).await?, reader.labels(Some(ids)).await?);
        Ok(ids.iter().find_map(|id| {
            let seers: Vec<&str> = sightings.get(*id)?.keys().map(String::as_str).collect();
            let guards = self.guards_over(&wide, &seers, &labels.remove(*id).unwrap_or_default());
            Some((*id, guards.of(GuardKind::Freeze).next()?.clone()))
        }))
    }

    /// Those of `wide` that cover what these connections see, and the connections' demands for approval.
    pub(crate) fn guards_over(&self, wide: &[GuardRecord], seers: &[&str], own_labels: &Labels) -> Guards {
        let covers = |guard: &GuardRecord, seer: &str| {
            let link = self.link(seer);
            let inherited = |name| link.as_ref()?.settings().labels.get(name);
            guard.connection_id.as_deref().is_none_or(|id| id == seer)
                && guard
                    .label
                    .as_ref()
                    .is_none_or(|(name, value)| own_labels.get(name).or(inherited(name)) == Some(value))
        };
        let stored = wide.iter().filter(|guard| seers.iter().any(|seer| covers(guard, seer))).cloned();
        let demands = seers.iter().filter_map(|id| demand_of(&*self.link(id)?));
        let bind = |record| Binding { is_shared: seers.len() > 1, ..self.binding(record) };
        Guards(stored.chain(demands).map(bind).collect())
    }

    fn binding(&self, record: GuardRecord) -> Binding {
        let link = record.connection_id.as_deref().and_then(|id| self.link(id));
        Binding { connection: link.map(|link| link.name().to_owned()), is_shared: false, record }
    }
}

/// The config file's `require_approval`, as a guard with no id.
fn demand_of(link: &Link) -> Option<GuardRecord> {
    link.settings().require_approval.then(|| GuardRecord {
        id: String::new(),
        kind: GuardKind::Approval,
        cluster_id: None,
        connection_id: Some(link.id.clone()),
        label: None,
        reason: None,
        until: None,
        by: String::new(),
        at: Time::default(),
    })
}

impl Guards {
    fn of(&self, kind: GuardKind) -> impl Iterator<Item = &Binding> {
        self.0.iter().filter(move |guard| guard.record.kind == kind)
    }

    /// The lock, or else the longest freeze, that forbids the action.
    pub fn forbidding(&self, action: &str) -> Option<&Binding> {
        let lock = self.of(GuardKind::Lock).find(|_| action == "cluster.delete");
        lock.or(self.of(GuardKind::Freeze).filter(|_| action != BRAKE).max_by_key(|it| it.record.until))
    }

    pub fn permit(&self, action: &str, access: &Access) -> Result<()> {
        self.forbidding(action).map_or(Ok(()), |guard| Err(Error::Guarded(guard.summary(access))))
    }

    pub fn marks(&self) -> impl Iterator<Item = &Binding> {
        self.of(GuardKind::Managed)
    }

    /// The names of the connections that want the action approved.
    pub fn approvers(&self, action: &str) -> Vec<&str> {
        self.of(GuardKind::Approval)
            .filter(|_| action != BRAKE)
            .filter_map(|it| it.connection.as_deref())
            .collect()
    }

    /// A guard that `later` lacks.
    pub fn lost_in(&self, later: &Self) -> Option<&Binding> {
        let is_kept = |guard: &Binding| later.0.iter().any(|other| other.record == guard.record);
        self.0.iter().find(|guard| !is_kept(guard))
    }

    pub fn show(&self, access: &Access, cluster_name: &str) -> Vec<Guard> {
        let mut shown: Vec<Guard> =
            self.0.iter().map(|guard| guard.show(access, Some(cluster_name))).collect();
        shown.sort_by_key(|guard| guard.kind);
        shown.dedup_by(|one, other| one.id.is_none() && one.summary == other.summary);
        shown
    }
}

impl Binding {
    /// Of a guard on another's connection, the caller is told only what it does to them.
    fn is_open_to(&self, access: &Access) -> bool {
        match (&self.record.connection_id, &self.connection) {
            (None, _) => true,
            (Some(_), Some(name)) => access.sees(name),
            (Some(_), None) => access.connections.is_none(),
        }
    }

    pub fn summary(&self, access: &Access) -> String {
        self.worded(self.is_open_to(access))
    }

    /// For a task or a rollout, which all who see the cluster may read.
    pub fn for_the_record(&self) -> String {
        self.worded(self.record.connection_id.is_none() || !self.is_shared)
    }

    /// It never names a connection.
    fn worded(&self, is_open: bool) -> String {
        let GuardRecord { kind, reason, label, until, .. } = &self.record;
        let reason = reason.as_deref().filter(|_| is_open).map(|reason| reason.trim_end_matches('.'));
        let why = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        match kind {
            GuardKind::Lock => format!("It is locked against deletion{why}."),
            GuardKind::Freeze => {
                let label = label.as_ref().filter(|_| is_open);
                let place = label.map(|(name, value)| format!(" to {}", write_label(name, value)));
                format!(
                    "Changes{} are frozen until {}{why}.",
                    place.unwrap_or_default(),
                    moment(until.unwrap_or_default())
                )
            }
            GuardKind::Managed => format!(
                "It is managed by {}, which may undo a change made here, or replace what was changed.",
                reason.unwrap_or("another tool")
            ),
            GuardKind::Approval => "A second person must approve each change.".to_owned(),
        }
    }

    fn show(&self, access: &Access, cluster_name: Option<&str>) -> Guard {
        let own = Some(&self.record).filter(|_| self.is_open_to(access));
        let stored = own.filter(|record| !record.id.is_empty());
        let liftable = match (&self.record.cluster_id, &self.connection) {
            (Some(_), _) => access.holds_somewhere(Role::Admin),
            (None, Some(name)) => access.holds(Role::Admin, name),
            (None, None) => access.manages_accounts(),
        };
        Guard {
            id: stored.map(|record| record.id.clone()),
            kind: self.record.kind,
            summary: self.summary(access),
            cluster: self.record.cluster_id.clone(),
            cluster_name: self.record.cluster_id.as_ref().and(cluster_name).map(str::to_owned),
            connection: own.and(self.connection.clone()),
            label: own.and_then(|record| record.label.as_ref()).map(|(name, value)| write_label(name, value)),
            reason: own.and_then(|record| record.reason.clone()),
            until: self.record.until,
            created_by: stored.map(|record| record.by.clone()),
            created_at: stored.map(|record| record.at),
            liftable: stored.is_some() && liftable,
        }
    }
}
