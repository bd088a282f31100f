//! Changes behind the console's back, from Rust and from the control API.

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::catalog::{self, REGIONS};
use super::model::{Cluster, Group, Record, Task, stamp};
use super::{Cloud, Selectel, estate};
use crate::provider::NotFound;

impl Selectel {
    /// Adds a finished cluster to `ru-3` and returns its id. It runs 1.32.7, from which both a patch and a
    /// minor upgrade exist, has OIDC, feature gates and admission controllers, and has no groups.
    pub fn add_cluster(&self, name: &str) -> String {
        self.add(REGIONS[0], name)
    }

    /// The same in `ru-3` or `ru-7`.
    pub fn add_cluster_in(&self, region: &str, name: &str) -> Result<String, NotFound> {
        Ok(self.add(known_region(region)?, name))
    }

    /// Removes a cluster at once.
    pub fn remove_cluster(&self, cluster: &str) -> Result<(), NotFound> {
        let id = self.change(cluster, |cluster, _| Ok(cluster.id.clone()))?;
        self.cloud().clusters.remove(&id);
        Ok(())
    }

    /// Adds a finished group and returns its id.
    pub fn add_group(&self, cluster: &str, count: u32) -> Result<String, NotFound> {
        self.change(cluster, |cluster, rng| {
            let mut group = Group::new(rng, cluster, count, Timestamp::now());
            group.record.set("status", "ACTIVE");
            group.boot(rng);
            let id = group.id.clone();
            cluster.groups.push(group);
            Ok(id)
        })
    }

    /// Removes a group at once.
    pub fn remove_group(&self, cluster: &str, group: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            group_of(cluster, group)?;
            cluster.groups.retain(|other| other.id != group);
            Ok(())
        })
    }

    /// Sets a top-level field of a cluster, known to Selectel or not. A `status` outlasts running operations.
    pub fn set_cluster(&self, cluster: &str, field: &str, value: impl Into<Value>) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            overwrite(&mut cluster.record, field, value.into());
            Ok(())
        })
    }

    /// The same for a group.
    pub fn set_group(
        &self,
        cluster: &str,
        group: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            overwrite(&mut group_of(cluster, group)?.record, field, value.into());
            Ok(())
        })
    }

    /// Resizes a group at once, as the autoscaler does, and leaves a finished task.
    pub fn resize_group(&self, cluster: &str, group: &str, count: u32) -> Result<(), NotFound> {
        self.change(cluster, |cluster, rng| {
            let (resized, now) = (group_of(cluster, group)?, Timestamp::now());
            resized.resize(rng, count, now);
            resized.boot(rng);
            resized.record.set("updated_at", stamp(now));
            cluster.tasks.push(finished(rng, "NODE_GROUP_RESIZE", Some(group)));
            Ok(())
        })
    }

    /// Replaces a group's oldest node by a new one at once, and leaves no task.
    pub fn replace_node(&self, cluster: &str, group: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, rng| {
            let group = group_of(cluster, group)?;
            let count = group.nodes.len();
            group.nodes.drain(..count.min(1));
            group.resize(rng, u32::try_from(count).unwrap_or(u32::MAX), Timestamp::now());
            group.boot(rng);
            Ok(())
        })
    }

    /// Takes a cluster up one minor version at once, and leaves a finished task.
    pub fn upgrade_minor(&self, cluster: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, rng| {
            let version = cluster.record.text("kube_version");
            let next =
                catalog::next_minor(version).ok_or_else(|| NotFound(format!("version after {version}")))?;
            cluster.record.set_all(json!({"kube_version": next, "updated_at": stamp(Timestamp::now())}));
            cluster.tasks.push(finished(rng, "UPGRADE_MINOR_VERSION", None));
            Ok(())
        })
    }

    /// A cluster's document, as in a single read.
    pub fn cluster(&self, cluster: &str) -> Option<Value> {
        self.find(cluster, |cluster, _| Ok(cluster.record.fields.clone())).ok()
    }

    /// A group's document, as in a single read.
    pub fn group(&self, cluster: &str, group: &str) -> Option<Value> {
        self.find(cluster, |cluster, _| Ok(group_of(cluster, group)?.document())).ok()
    }

    /// Every group of a cluster, oldest first, including any that the API does not show yet.
    pub fn groups(&self, cluster: &str) -> Vec<Value> {
        self.find(cluster, |cluster, _| Ok(cluster.groups.iter().map(Group::document).collect()))
            .unwrap_or_default()
    }

    /// Every task of a cluster, oldest first, with its error details.
    pub fn tasks(&self, cluster: &str) -> Vec<Value> {
        let tasks =
            |cluster: &Cluster| cluster.tasks.iter().map(|task| task.document(&cluster.id, true)).collect();
        self.find(cluster, |cluster, _| Ok(tasks(cluster))).unwrap_or_default()
    }

    /// The next operation to begin ends in `ERROR`, on its group or cluster, with this message in its task.
    pub fn fail_next(&self, message: &str) {
        self.cloud().conductor.next_failure = Some(message.to_owned());
    }

    /// Operations still begin, but stay in progress until they are released.
    pub fn hold_operations(&self) {
        self.cloud().conductor.agenda.held = true;
    }

    /// Lets operations end again; those that are overdue end now.
    pub fn release_operations(&self) {
        self.cloud().conductor.agenda.held = false;
    }

    /// Makes every token issued so far invalid.
    pub fn revoke_tokens(&self) {
        self.keystone.revoke_tokens();
    }

    /// While a region is down, it answers every request with a proxy's 503. It stays in the catalog.
    pub fn set_region_down(&self, region: &str, down: bool) -> Result<(), NotFound> {
        let (region, regions_down) = (known_region(region)?, &mut self.cloud().regions_down);
        match down {
            true => regions_down.insert(region),
            false => regions_down.remove(region),
        };
        Ok(())
    }

    fn add(&self, region: &'static str, name: &str) -> String {
        let (cloud, now) = (&mut *self.meddle(), Timestamp::now());
        let rng = &mut cloud.conductor.rng;
        let mut cluster = Cluster::new(rng, region, name, "1.32.7", now);
        let options = estate::rich_options(&cloud.oidc_authority);
        cluster
            .record
            .set_all(json!({"status": "ACTIVE", "updated_at": stamp(now), "kubernetes_options": options}));
        cluster.come_up(rng, now);
        cluster.tasks.push(finished(rng, "CREATE_CLUSTER", None));
        let id = cluster.id.clone();
        cloud.clusters.insert(id.clone(), cluster);
        id
    }

    fn change<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Cluster, &mut Rng) -> Result<T, NotFound>,
    ) -> Result<T, NotFound> {
        drop(self.meddle());
        self.find(name, change)
    }

    fn find<T>(
        &self,
        name: &str,
        change: impl FnOnce(&mut Cluster, &mut Rng) -> Result<T, NotFound>,
    ) -> Result<T, NotFound> {
        let Cloud { clusters, conductor, .. } = &mut *self.cloud();
        let found =
            clusters.values_mut().find(|cluster| cluster.id == name || cluster.record.text("name") == name);
        change(found.ok_or_else(|| NotFound(format!("cluster {name}")))?, &mut conductor.rng)
    }
}

fn overwrite(record: &mut Record, field: &str, value: Value) {
    if field == "status" {
        record.work = None;
    }
    record.set(field, value);
}

fn finished(rng: &mut Rng, kind: &'static str, group: Option<&str>) -> Task {
    let now = Timestamp::now();
    Task { ended_at: Some(now), ..Task::new(rng, kind, group, now) }
}

fn group_of<'a>(cluster: &'a mut Cluster, id: &str) -> Result<&'a mut Group, NotFound> {
    cluster.group(id).ok_or_else(|| NotFound(format!("node group {id}")))
}

fn known_region(name: &str) -> Result<&'static str, NotFound> {
    REGIONS.into_iter().find(|region| *region == name).ok_or_else(|| NotFound(format!("region {name}")))
}
