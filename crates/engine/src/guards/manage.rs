//! Listing, setting and lifting guards.

use std::time::Duration;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Guard, GuardKind, MAX_FREEZE_DAYS, MAX_GUARD_REASON, NewGuard, Page};
use quarterdeck_core::label::{parse_label, write_label};
use quarterdeck_store::{Entry, GuardRecord, Paging, now, ordered_id};

use super::demand_of;
use crate::notes::written;
use crate::{Caller, Engine, Error, Result};

const DEED: &str = "set and lift guards";
/// Every request reads those on connections and labels.
const MOST_WIDE: usize = 200;

/// What a guard is on, as the audit log has it.
struct Place {
    name: String,
    connection_id: Option<String>,
}

impl Engine {
    /// Those on connections and labels first. The first page begins with the config file's, whatever its `limit`.
    pub async fn guards(&self, access: &Access, paging: &Paging) -> Result<Page<Guard>> {
        let wide = self.visible_wide_guards(access).await?;
        let ids: Vec<&str> = wide.iter().map(|guard| guard.id.as_str()).collect();
        let connections = self.viewpoint(access).await?.connection_ids();
        let mut reader = self.store.read().await?;
        let mut page = reader.guard_page(&ids, &connections, paging).await?;
        let clusters: Vec<&str> = page.items.iter().filter_map(|guard| guard.cluster_id.as_deref()).collect();
        let clusters = reader.resources(&clusters).await?;
        let links = self.links().into_iter().filter(|link| access.sees(link.name()));
        let demands: Vec<GuardRecord> = links.filter_map(|link| demand_of(&link)).collect();
        page.total += demands.len() as i64;
        if paging.cursor.is_none() {
            page.items.splice(..0, demands);
        }
        Ok(page.map(|record| {
            let cluster = record.cluster_id.as_ref().and_then(|id| clusters.get(id));
            self.binding(record).show(access, cluster.map(|cluster| cluster.summary.name.as_str()))
        }))
    }

    /// Changes that are waiting, and that it forbids, are stopped in the same transaction.
    pub async fn set_guard(&self, caller: &Caller, new: NewGuard) -> Result<Guard> {
        caller.require(Role::Admin, DEED)?;
        let mut record = checked(&new, caller)?;
        if let Some(name) = &new.connection {
            let link = self
                .links()
                .into_iter()
                .find(|link| link.is_called(name) && caller.actor.access.sees(link.name()));
            record.connection_id = Some(link.ok_or(Error::NotFound("connection"))?.id.clone());
        }
        let place = self.place_of(caller, &record).await?;

        let mut writer = self.store.write().await?;
        let others = match &record.cluster_id {
            Some(id) => writer.guards_of(id).await?,
            None => writer.wide_guards().await?,
        };
        let is_twin =
            |other: &GuardRecord| (other.kind, &other.connection_id) == (record.kind, &record.connection_id);
        if record.kind != GuardKind::Freeze && others.iter().any(is_twin) {
            return Err(Error::Unavailable(format!(
                "{} has this guard already. Lift that one first.",
                place.name
            )));
        }
        if others.len() >= MOST_WIDE {
            return Err(Error::Unavailable(format!(
                "At most {MOST_WIDE} guards can be on connections and labels."
            )));
        }
        writer.add_guard(&record).await?;
        self.enforce(&mut writer).await?;
        let guard = self.binding(record).show(&caller.actor.access, Some(&place.name));
        let entry = caller.entry("guard.create", &place.name, format!("Set a guard. {}", guard.summary));
        writer.audit(Entry { connection_id: place.connection_id, ..entry }).await?;
        writer.commit().await?;
        Ok(guard)
    }

    /// What a freeze paused stays paused, until a person confirms it.
    pub async fn lift_guard(&self, caller: &Caller, id: &str) -> Result<()> {
        caller.require(Role::Admin, DEED)?;
        let absent = || Error::NotFound("guard");
        let record = self.store.read().await?.guard(id).await?.ok_or_else(absent)?;
        if record.cluster_id.is_none()
            && !self.visible_wide_guards(&caller.actor.access).await?.contains(&record)
        {
            return Err(absent());
        }
        let place = match self.place_of(caller, &record).await {
            Err(Error::NotFound(_)) => return Err(absent()),
            other => other?,
        };
        let mut writer = self.store.write().await?;
        writer.guard(id).await?.ok_or_else(absent)?;
        writer.remove_guard(&record).await?;
        let summary =
            format!("Lifted a guard. It said: {}", self.binding(record).summary(&caller.actor.access));
        let entry = caller.entry("guard.delete", &place.name, summary);
        writer.audit(Entry { connection_id: place.connection_id, ..entry }).await?;
        Ok(writer.commit().await?)
    }

    /// A freeze on a label alone shows to those who can see that label.
    async fn visible_wide_guards(&self, access: &Access) -> Result<Vec<GuardRecord>> {
        let mut wide = self.store.read().await?.wide_guards().await?;
        if access.connections.is_some() {
            let viewpoint = self.viewpoint(access).await?;
            let (connections, labels) = (viewpoint.connection_ids(), viewpoint.labels().await?);
            wide.retain(|guard| match (&guard.connection_id, &guard.label) {
                (Some(id), _) => connections.contains(id),
                (None, label) => {
                    label.as_ref().is_some_and(|(name, value)| labels.contains(&write_label(name, value)))
                }
            });
        }
        Ok(wide)
    }

    /// Also requires the caller to be its admin.
    async fn place_of(&self, caller: &Caller, guard: &GuardRecord) -> Result<Place> {
        if let Some(id) = &guard.cluster_id {
            let find = |access| async move { self.viewpoint(&access).await?.these_clusters(&[id]).await };
            let found = caller.find_as(Role::Admin, DEED, find).await?.pop();
            let found = found.filter(|(cluster, _)| cluster.resource.deleted_at.is_none());
            let (cluster, connection_id) = found.ok_or(Error::NotFound("cluster"))?;
            return Ok(Place { name: cluster.resource.name, connection_id: Some(connection_id) });
        }
        let link = guard.connection_id.as_deref().and_then(|id| self.link(id));
        let (link, access) = (link.as_deref(), &caller.actor.access);
        if !link.map_or(access.manages_accounts(), |link| access.holds(Role::Admin, link.name())) {
            let place = link.map_or("all connections", |link| link.name());
            return Err(Error::Forbidden(format!("It takes the admin role on {place} to do this.")));
        }
        let label = guard.label.as_ref().map(|(name, value)| write_label(name, value));
        let name = link.map(|link| link.name().to_owned()).or(label).unwrap_or_default();
        Ok(Place { name, connection_id: guard.connection_id.clone() })
    }
}

/// Without its connection.
fn checked(new: &NewGuard, caller: &Caller) -> Result<GuardRecord> {
    let line = new.reason.as_deref().map(|reason| reason.replace(char::is_control, " "));
    let reason = written("/reason", line.as_deref(), MAX_GUARD_REASON)?;
    let given = (new.cluster.is_some(), new.connection.is_some(), new.label.is_some());
    let latest = now() + Duration::from_secs(MAX_FREEZE_DAYS * 24 * 60 * 60);
    let problem = match (new.kind, given, new.until) {
        (GuardKind::Approval, ..) => {
            Some(("/kind", "Set `require_approval` on the connection, in the config file.".to_owned()))
        }
        (GuardKind::Freeze, (true, ..) | (_, false, false), _) => {
            Some(("/connection", "A freeze is on a connection, a label or both.".to_owned()))
        }
        (GuardKind::Freeze, _, until) if !until.is_some_and(|until| until > now() && until <= latest) => {
            Some(("/until", format!("Say when it ends: in the future, and within {MAX_FREEZE_DAYS} days.")))
        }
        (GuardKind::Freeze, ..) => reason.is_none().then(|| ("/reason", "Say why.".to_owned())),
        (_, _, Some(_)) => Some(("/until", "Only a freeze has an end.".to_owned())),
        (GuardKind::Lock, (true, false, false), _) => None,
        (GuardKind::Lock, ..) => Some(("/cluster", "A lock is on one cluster.".to_owned())),
        (GuardKind::Managed, (true, false, false) | (false, true, false), _) => {
            reason.is_none().then(|| ("/reason", "Say what manages it, such as Terraform.".to_owned()))
        }
        (GuardKind::Managed, ..) => {
            Some(("/connection", "The mark is on one cluster or one connection.".to_owned()))
        }
    };
    if let Some((path, message)) = problem {
        return Err(Error::invalid(path, message));
    }
    let label =
        new.label.as_deref().map(parse_label).transpose().map_err(|why| Error::invalid("/label", why))?;
    Ok(GuardRecord {
        id: ordered_id("d", now()),
        kind: new.kind,
        cluster_id: new.cluster.clone(),
        connection_id: None,
        label,
        reason,
        until: new.until,
        by: caller.actor.name.clone(),
        at: now(),
    })
}
