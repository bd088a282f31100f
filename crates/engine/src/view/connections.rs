//! Connections and their freshness, which is worked out from the clock each time it is asked for.

use std::time::Duration;

use quarterdeck_core::api::{Connection, ConnectionState, Page, Region};
use quarterdeck_core::facts::Facts;
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::Fault;
use quarterdeck_core::text::count;
use quarterdeck_core::time::Time;
use quarterdeck_store::{ConnectionRecord, Current, Entry, Paging, Sighting, View};

use super::{Route, Seen, Viewpoint};
use crate::link::Link;
use crate::{Error, Result};

/// Missed refreshes after which a listing is stale.
const MISSED: u32 = 3;

impl Viewpoint<'_> {
    pub fn connections(&self) -> Vec<Connection> {
        self.connections.iter().filter_map(|seen| self.describe(seen)).collect()
    }

    /// The names of those that have left the config file, and whose history stays.
    pub fn removed_connections(&self) -> Vec<String> {
        self.connections
            .iter()
            .filter(|seen| seen.link.is_none())
            .map(|seen| seen.record.name.clone())
            .collect()
    }

    /// The cursor is the id of the connection that starts the page.
    pub fn connection_page(&self, paging: &Paging) -> Result<Page<Connection>> {
        let mut items = self.connections();
        let total = items.len() as i64;
        let start = paging.cursor.as_ref().map_or(Some(0), |id| items.iter().position(|one| one.id == *id));
        items.drain(..start.ok_or(quarterdeck_store::Error::Cursor)?);
        let next = items.get(paging.limit as usize).map(|one| one.id.clone());
        items.truncate(paging.limit as usize);
        Ok(Page { total, next, ..Page::whole(items) })
    }

    /// Tries the connection again now, even if a refused login had made it wait.
    pub fn refresh(&self, id: &str) -> Result<&str> {
        let link = self.seen(id).and_then(Seen::link).ok_or(Error::NotFound("connection"))?;
        link.connection.forget_refusal();
        link.relist.send_replace(());
        Ok(link.name())
    }

    /// Takes the clusters that the connection no longer sees off the lists. Their history stays, and one
    /// that is seen again comes back.
    pub async fn forget_missing(&self, id: &str, by: &Entry) -> Result<()> {
        let seen = self.seen(id).ok_or(Error::NotFound("connection"))?;
        let mut writer = self.engine.store.write().await?;
        let forgotten = count(writer.forget_missing(id).await?, "cluster");
        let record = writer.connection_record(id).await?.ok_or(Error::NotFound("connection"))?;
        writer.put_connection(&ConnectionRecord { missing: 0, ..record }).await?;
        let entry = by.about(
            "connection.forget",
            &seen.record.name,
            format!("Took {forgotten}, no longer visible, off the lists"),
        );
        writer.audit(Entry { connection_id: Some(id.to_owned()), ..entry }).await?;
        Ok(writer.commit().await?)
    }

    /// Removed connections' clusters are listed only along with deleted ones.
    pub(super) fn store_view(&self, with_removed: bool) -> View {
        let mut view = View { inherited: self.inherited(), ..View::default() };
        for seen in self.connections.iter().filter(|seen| with_removed || seen.link.is_some()) {
            view.connection_ids.push(seen.record.id.clone());
            let fresh =
                seen.record.regions.keys().filter(|region| seen.staleness(region, self.now).is_none());
            view.fresh.extend(fresh.map(|region| Current {
                connection_id: seen.record.id.clone(),
                region: region.clone(),
                read_after: seen.sweep_horizon(self.now),
            }));
        }
        let left_out = self.connection_ids().into_iter().filter(|id| !view.connection_ids.contains(id));
        View { left_out: (!self.narrowed).then(|| left_out.collect()), ..view }
    }

    pub(super) fn describe(&self, seen: &Seen) -> Option<Connection> {
        let (link, record) = (seen.link.as_ref()?, &seen.record);
        let regions: Vec<Region> = record.regions.keys().map(|name| seen.region(name, self.now)).collect();
        let all = |state| regions.iter().all(|region| region.state == state);
        let state = if record.error.is_some() || (!regions.is_empty() && all(ConnectionState::Failing)) {
            ConnectionState::Failing
        } else if !regions.is_empty() && all(ConnectionState::Ok) {
            ConnectionState::Ok
        } else if regions.iter().all(|region| region.error.is_none()) {
            ConnectionState::Connecting
        } else {
            ConnectionState::Stale
        };

        let traits = record.regions.values().map(|region| &region.traits).find(|traits| !traits.is_null());
        let facts = Facts { traits: traits.cloned().unwrap_or_default(), ..Facts::default() };
        let route = Route { link: link.clone(), facts, guards: self.guards_of(link) };
        let mut actions = self.offers(Kind::Connection, link.provider.name, &[route]);
        if traits.is_none() {
            for offer in &mut actions {
                offer.unavailable.get_or_insert_with(|| Route::not_reached().to_string());
            }
        }
        Some(Connection {
            id: record.id.clone(),
            name: record.name.clone(),
            provider: record.provider.clone(),
            state,
            synced_at: regions.iter().filter_map(|region| region.synced_at).min(),
            error: record.error.clone().or_else(|| regions.iter().find_map(|region| region.error.clone())),
            account: record.account_name.clone(),
            read_only: link.settings().read_only,
            refresh_seconds: link.settings().refresh.as_secs(),
            labels: link.settings().labels.clone(),
            clusters: record.regions.values().map(|region| region.clusters).sum(),
            missing: record.missing,
            regions,
            actions,
        })
    }
}

impl Seen {
    /// Orders the connections that see a cluster, from the best view of it to the worst.
    pub fn dimness(&self, sighting: &Sighting, region: &str, now: Time) -> [bool; 4] {
        [
            self.link.is_none(),
            sighting.missing_since.is_some(),
            sighting.blind.is_some(),
            self.staleness(region, now).is_some(),
        ]
    }

    /// Fleets and nodes that were read before this are stale.
    pub fn sweep_horizon(&self, now: Time) -> Time {
        now - self.link().map(Link::sweep_limit).unwrap_or_default()
    }

    pub fn reaches_inside(&self) -> bool {
        self.link().is_some_and(|link| link.settings().kubernetes_access)
    }

    pub fn refresh_interval(&self) -> Duration {
        self.link().map(|link| link.settings().refresh).unwrap_or_default()
    }

    pub fn synced_at(&self, region: &str) -> Option<Time> {
        self.record.regions.get(region)?.synced_at
    }

    /// Why what this connection lists in the region cannot be trusted to be current.
    pub fn staleness(&self, region: &str, now: Time) -> Option<String> {
        if self.link.is_none() {
            return Some(format!("The connection {} is no longer configured.", self.record.name));
        }
        if !self.record.regions.contains_key(region) {
            return Some(format!("It is no longer visible: {} does not cover {region}.", self.record.name));
        }
        self.region(region, now).error.map(|fault| fault.message)
    }

    fn region(&self, name: &str, now: Time) -> Region {
        let synced_at = self.synced_at(name);
        let overdue =
            synced_at.is_some_and(|at| now.since(at) > self.refresh_interval().saturating_mul(MISSED));
        let late = || {
            Fault::new("overdue", "No listing has come through for three refreshes.")
                .with_remedy("The provider may be slow or not answering, or the database full: the server's log says. Quarterdeck keeps trying.")
        };
        let failed = self.record.regions.get(name).and_then(|region| region.error.clone());
        let error = self.record.error.clone().or(failed).or_else(|| overdue.then(late));
        let state = match (&error, synced_at) {
            (None, Some(_)) => ConnectionState::Ok,
            (None, None) => ConnectionState::Connecting,
            (Some(fault), Some(_)) if self.record.error.is_none() && fault.code != "credential" => {
                ConnectionState::Stale
            }
            (Some(_), _) => ConnectionState::Failing,
        };
        Region { name: name.to_owned(), state, synced_at, error }
    }
}
