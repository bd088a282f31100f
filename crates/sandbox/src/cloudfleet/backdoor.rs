//! Changes behind the console's back.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::model::{Cluster, Fleet, REGIONS, Record};
use super::{Cloudfleet, estate};
use crate::provider::NotFound;

impl Cloudfleet {
    /// Adds a deployed cluster and returns its id. It has the `pro` tier, a version pin and GPU sharing.
    pub fn add_cluster(&self, name: &str) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        let mut cluster = Cluster::new(id.clone(), name, REGIONS[0], Timestamp::now());
        cluster.record.overwrite(estate::rich_settings());
        cluster.deploy(&self.cloud().apis);
        self.meddle().clusters.insert(id.clone(), cluster);
        id
    }

    /// Removes a cluster at once.
    pub fn remove_cluster(&self, cluster: &str) -> Result<(), NotFound> {
        let id = self.change(cluster, |cluster| cluster.id.clone())?;
        self.cloud().clusters.remove(&id);
        Ok(())
    }

    /// Adds a reconciled fleet at Hetzner, with a key, a limit of 24 CPUs and two taints.
    pub fn add_fleet(&self, cluster: &str, id: &str) -> Result<(), NotFound> {
        let mut fleet = estate::hetzner_fleet(id, Timestamp::now(), &mut self.cloud().hetzner_keys);
        fleet.record.overwrite(json!({"taints": [
            {"key": "dedicated", "value": "batch", "effect": "NoSchedule"},
            {"key": "example.com/spot", "effect": "PreferNoSchedule"},
        ]}));
        self.change(cluster, |cluster| drop(cluster.fleets.insert(id.to_owned(), fleet)))
    }

    /// Removes a fleet at once.
    pub fn remove_fleet(&self, cluster: &str, fleet: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster| cluster.fleets.remove(fleet))?.map(drop).ok_or_else(|| no_fleet(fleet))
    }

    /// Sets a top-level field of a cluster; null removes it. A `status` or `ready` outlasts running work.
    pub fn set_cluster(&self, cluster: &str, field: &str, value: impl Into<Value>) -> Result<(), NotFound> {
        self.change(cluster, |cluster| set(&mut cluster.record, field, value.into()))
    }

    /// The same for a fleet, where `ready` and `status_message` outlast running work.
    pub fn set_fleet(
        &self,
        cluster: &str,
        fleet: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.change_fleet(cluster, fleet, |fleet| set(&mut fleet.record, field, value.into()))
    }

    /// Gives a cluster a field that no client has heard of. If it is writable, a PUT that omits it removes it;
    /// if not, a PUT that holds it is refused.
    pub fn add_field(
        &self,
        cluster: &str,
        field: &str,
        value: impl Into<Value>,
        writable: bool,
    ) -> Result<(), NotFound> {
        self.change(cluster, |cluster| introduce(&mut cluster.record, field, value.into(), writable))
    }

    /// The same for a fleet.
    pub fn add_fleet_field(
        &self,
        cluster: &str,
        fleet: &str,
        field: &str,
        value: impl Into<Value>,
        writable: bool,
    ) -> Result<(), NotFound> {
        self.change_fleet(cluster, fleet, |fleet| introduce(&mut fleet.record, field, value.into(), writable))
    }

    /// A cluster's document.
    pub fn cluster(&self, cluster: &str) -> Option<Value> {
        self.find(cluster, |cluster| cluster.record.fields.clone()).ok()
    }

    /// A fleet's document, with its key masked.
    pub fn fleet(&self, cluster: &str, fleet: &str) -> Option<Value> {
        self.find(cluster, |cluster| Some(cluster.fleets.get(fleet)?.record.fields.clone())).ok()?
    }

    /// The key behind a fleet's mask.
    pub fn hetzner_key(&self, cluster: &str, fleet: &str) -> Option<String> {
        self.find(cluster, |cluster| cluster.fleets.get(fleet)?.hetzner_key.clone()).ok()?
    }

    /// Replaces those keys of the organization's quota that the object `quota` has. With no `regions`,
    /// `cluster_tiers` or `versions`, there is no billing, and no cluster can be created.
    pub fn set_quota(&self, quota: Value) {
        let mut cloud = self.meddle();
        for (key, value) in quota.as_object().into_iter().flatten() {
            cloud.quota[key] = value.clone();
        }
    }

    /// Operations still begin, but stay in progress until they are released.
    pub fn hold_operations(&self) {
        self.cloud().agenda.held = true;
    }

    /// Lets operations end again; those that are overdue end now.
    pub fn release_operations(&self) {
        self.cloud().agenda.held = false;
    }

    /// Makes every access token issued so far invalid.
    pub fn revoke_tokens(&self) {
        self.realm.revoke_tokens();
    }

    fn change<T>(&self, name: &str, change: impl FnOnce(&mut Cluster) -> T) -> Result<T, NotFound> {
        drop(self.meddle());
        self.find(name, change)
    }

    fn find<T>(&self, name: &str, change: impl FnOnce(&mut Cluster) -> T) -> Result<T, NotFound> {
        let mut cloud = self.cloud();
        let found = cloud.clusters.values_mut().find(|one| one.id == name || one.record.text("name") == name);
        found.map(change).ok_or_else(|| NotFound(format!("cluster {name}")))
    }

    fn change_fleet<T>(
        &self,
        cluster: &str,
        id: &str,
        change: impl FnOnce(&mut Fleet) -> T,
    ) -> Result<T, NotFound> {
        self.change(cluster, |cluster| cluster.fleets.get_mut(id).map(change))?.ok_or_else(|| no_fleet(id))
    }
}

fn set(record: &mut Record, field: &str, value: Value) {
    if matches!(field, "status" | "ready" | "status_message") {
        record.work = None;
    }
    record.overwrite(json!({field: value}));
}

fn introduce(record: &mut Record, field: &str, value: Value, writable: bool) {
    match writable {
        true => record.novelties.insert(field.to_owned()),
        false => record.novelties.remove(field),
    };
    set(record, field, value);
}

pub(super) fn no_fleet(id: &str) -> NotFound {
    NotFound(format!("fleet {id}"))
}
