//! Magnum's database, and the servers behind it.

use std::collections::{BTreeMap, HashMap};
use std::net::Ipv4Addr;

use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::accounts::{OWNER, SCIENCE};
use super::catalog::VERSIONS;
use super::conductor::Conductor;
use super::model::{
    Cluster, ClusterRow, DEFAULT_MASTER, DEFAULT_WORKER, Group, GroupRow, Quota, Server, Time,
};
use super::template::Template;
use crate::{Options, invent, keystone};

/// The most servers that one group gets, so that no request can exhaust memory.
pub const SERVER_LIMIT: u32 = 1000;

/// A cluster's row number, which is the order of listings.
pub type Key = u64;

pub struct Cloud {
    /// Without `/v1`.
    pub url: String,
    pub options: Options,
    pub clusters: BTreeMap<Key, Cluster>,
    pub templates: Vec<Template>,
    pub quotas: Vec<Quota>,
    /// Each document with its project, which Magnum does not show.
    pub federations: Vec<(String, Value)>,
    pub service_down_since: Option<Timestamp>,
    pub conductor: Conductor,
    pub mint: Mint,
    /// How many more cluster listings are to fail.
    pub broken_listings: u32,
    /// Whether a cluster created with an application credential fails.
    pub refuses_trusts: bool,
    keys: HashMap<String, Key>,
    /// How many changes have been made behind the console's back.
    pub meddlings: usize,
}

/// Hands out ids and addresses.
pub struct Mint {
    pub rng: Rng,
    rows: u64,
    servers: u32,
}

impl Cloud {
    pub fn new(url: String, options: Options) -> Self {
        Self {
            url,
            options,
            clusters: BTreeMap::new(),
            meddlings: 0,
            templates: VERSIONS.map(Template::stock).into(),
            quotas: Vec::new(),
            federations: Vec::new(),
            service_down_since: None,
            conductor: Conductor::default(),
            mint: Mint { rng: Rng::new(), rows: 0, servers: 0 },
            broken_listings: 0,
            refuses_trusts: false,
            keys: HashMap::new(),
        }
    }

    /// Every cluster with this uuid or name. Names need not be unique.
    pub fn matching(&self, uuid_or_name: &str) -> Vec<(Key, &Cluster)> {
        match self.keys.get(uuid_or_name).and_then(|key| self.clusters.get_key_value(key)) {
            Some((key, cluster)) => vec![(*key, cluster)],
            None => {
                let named = self.clusters.iter().filter(|(_, cluster)| cluster.row.name == uuid_or_name);
                named.map(|(key, cluster)| (*key, cluster)).collect()
            }
        }
    }

    pub fn clusters_of(&self, project: &str) -> u32 {
        self.clusters.values().map(|cluster| u32::from(cluster.row.project_id == project)).sum()
    }

    pub fn template(&self, uuid_or_name: &str) -> Option<&Template> {
        self.templates.iter().find(|template| template.answers_to(uuid_or_name))
    }

    /// Adds a private copy of a public template to `science`.
    pub fn add_template(&mut self, name: &str, version: &str) -> &mut Template {
        let mut template = Template::stock(version);
        template.set(json!({
            "uuid": self.mint.uuid(), "name": name, "public": false,
            "project_id": keystone::project_id(SCIENCE), "user_id": keystone::user_id(OWNER),
        }));
        self.templates.push_mut(template)
    }

    pub fn quota(&self, project: &str) -> Option<&Quota> {
        self.quotas.iter().find(|quota| quota.project_id == project)
    }

    pub fn set_quota(&mut self, project: &str, hard_limit: u32) {
        self.quotas.retain(|quota| quota.project_id != project);
        self.quotas.push(Quota {
            id: self.mint.key(),
            project_id: project.to_owned(),
            resource: "Cluster",
            hard_limit,
            created_at: Time(Timestamp::now()),
            updated_at: None,
        });
    }

    pub fn insert(&mut self, key: Key, cluster: Cluster) {
        self.keys.insert(cluster.row.uuid.clone(), key);
        self.clusters.insert(key, cluster);
    }

    pub fn remove(&mut self, key: Key) {
        if let Some(cluster) = self.clusters.remove(&key) {
            self.keys.remove(&cluster.row.uuid);
        }
    }
}

impl Mint {
    pub fn key(&mut self) -> Key {
        self.rows += 1;
        self.rows
    }

    /// A cluster whose creation has just begun, with its two default groups.
    pub fn cluster(&mut self, mut row: ClusterRow, masters: u32, workers: u32, now: Timestamp) -> Cluster {
        row.uuid = self.uuid();
        row.stack_id = Some(self.uuid());
        row.status = "CREATE_IN_PROGRESS".into();
        (row.created_at, row.updated_at) = (Time(now), Some(Time(now)));
        let master = GroupRow {
            role: "master".into(),
            flavor_id: row.master_flavor_id.clone(),
            ..row.new_group(DEFAULT_MASTER, masters)
        };
        let groups = [master, row.new_group(DEFAULT_WORKER, workers)].map(|group| {
            let (stack_id, docker_volume_size) = (row.stack_id.clone(), row.docker_volume_size);
            self.group(GroupRow { is_default: true, stack_id, docker_volume_size, ..group }, now)
        });
        Cluster {
            row,
            groups: groups.into(),
            overlay: Map::new(),
            hidden: false,
            due: None,
            authorities: BTreeMap::new(),
        }
    }

    /// A group whose creation has just begun.
    pub fn group(&mut self, row: GroupRow, now: Timestamp) -> Group {
        Group::new(GroupRow {
            id: self.key(),
            uuid: self.uuid(),
            stack_id: row.stack_id.or_else(|| Some(self.uuid())),
            status: "CREATE_IN_PROGRESS".into(),
            created_at: Time(now),
            ..row
        })
    }

    /// Gives the group as many servers as its count says. Condemned servers go first, then the newest.
    pub fn provision(&mut self, group: &mut Group, now: Timestamp) {
        let wanted = group.row.node_count.min(SERVER_LIMIT) as usize;
        let mut number = group.servers.last().map_or(0, |server| server.number + 1);
        let condemned = std::mem::take(&mut group.condemned);
        group.servers.retain(|server| !condemned.contains(&server.id.to_string()));
        group.servers.truncate(wanted);
        while group.servers.len() < wanted {
            let (subnet, host) = (self.servers / 240 % 0x1_0000, self.servers % 240 + 10);
            let address = Ipv4Addr::from_bits((10 << 24) | (subnet << 8) | host);
            group.servers.push(Server { id: invent::uuid(&mut self.rng), number, address, created_at: now });
            self.servers = self.servers.wrapping_add(1);
            number += 1;
        }
    }

    fn uuid(&mut self) -> String {
        invent::uuid(&mut self.rng).to_string()
    }
}
