//! Changes behind the console's back, from Rust and from the control API.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Magnum;
use super::accounts::{OWNER, SCIENCE};
use super::authority::Authority;
use super::backdoor_items::no_template;
use super::catalog::DEFAULT_VERSION;
use super::cloud::{Cloud, Key, Mint};
use super::model::{Cluster, ClusterRow, DEFAULT_MASTER, DEFAULT_WORKER};
use super::template::Template;
use crate::keystone;
use crate::provider::NotFound;

impl Magnum {
    /// Adds a cluster of user `demo` to `science` and returns its uuid. It has one master and one worker,
    /// comes from `k8s-v1.31.4`, and its creation has already ended.
    pub fn add_cluster(&self, name: &str) -> String {
        let (cloud, now) = (&mut *self.meddle(), Timestamp::now());
        let row = ClusterRow::new(
            name,
            &Template::stock(DEFAULT_VERSION),
            keystone::project_id(SCIENCE),
            keystone::user_id(OWNER),
        );
        let mut cluster = cloud.mint.cluster(row, 1, 1, now);
        if cluster.will_be_created() {
            cluster.settle(&mut cloud.mint, now);
        }
        let (key, uuid) = (cloud.mint.key(), cluster.row.uuid.clone());
        cloud.insert(key, cluster);
        uuid
    }

    /// Removes a cluster at once.
    pub fn remove_cluster(&self, cluster: &str) -> Result<(), NotFound> {
        let mut cloud = self.meddle();
        let key = key_of(&cloud, cluster)?;
        cloud.remove(key);
        Ok(())
    }

    /// Leaves a cluster out of listings, or puts it back. A direct read finds it either way.
    pub fn hide_cluster(&self, cluster: &str, hidden: bool) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            cluster.hidden = hidden;
            Ok(())
        })
    }

    /// Adds a finished group of workers and returns its uuid. The cluster's status stays as it is.
    pub fn add_group(&self, cluster: &str, name: &str, node_count: u32) -> Result<String, NotFound> {
        self.change(cluster, |cluster, mint| {
            let now = Timestamp::now();
            let mut group = mint.group(cluster.row.new_group(name, node_count), now);
            group.row.status = "CREATE_COMPLETE".into();
            mint.provision(&mut group, now);
            let uuid = group.row.uuid.clone();
            cluster.groups.push(group);
            Ok(uuid)
        })
    }

    /// Removes a group at once.
    pub fn remove_group(&self, cluster: &str, group: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, _| {
            let id = cluster.group(group).ok_or_else(|| no_group(group))?.row.id;
            cluster.groups.retain(|group| group.row.id != id);
            Ok(())
        })
    }

    /// Sets a top-level field of a cluster, known to Magnum or not. Setting `status` abandons the running
    /// operation, so that the status stays. The counts are sums, so setting one resizes the default group.
    pub fn set_cluster(&self, cluster: &str, field: &str, value: impl Into<Value>) -> Result<(), NotFound> {
        let value = value.into();
        self.change(cluster, |cluster, mint| {
            let total = value.as_u64().and_then(|total| u32::try_from(total).ok());
            if let ("node_count" | "master_count", Some(total)) = (field, total) {
                let masters = field == "master_count";
                let (sum, name) =
                    (cluster.count(masters), if masters { DEFAULT_MASTER } else { DEFAULT_WORKER });
                let group = cluster.group_mut(name).ok_or_else(|| no_group(name))?;
                group.row.node_count = total.saturating_sub(sum - group.row.node_count);
                mint.provision(group, Timestamp::now());
                cluster.overlay.remove(field);
                return Ok(());
            }
            if field == "status" {
                cluster.due = None;
            }
            set_field(&mut cluster.row, &mut cluster.overlay, field, value);
            Ok(())
        })
    }

    /// Gives a cluster another CA, such as that of a real API server. Both are PEM.
    pub fn set_authority(&self, cluster: &str, certificate: &str, key: &str) -> Result<(), NotFound> {
        let authority = Authority::from_pem(certificate, key)
            .map_err(|cause| NotFound(format!("use for this CA: {cause}")))?;
        self.change(cluster, |cluster, _| {
            cluster.authorities.insert("kubernetes", authority.into());
            Ok(())
        })
    }

    /// Sets a top-level field of a group, known to Magnum or not. Its servers follow `node_count` at once.
    pub fn set_group(
        &self,
        cluster: &str,
        group: &str,
        field: &str,
        value: impl Into<Value>,
    ) -> Result<(), NotFound> {
        self.change(cluster, |cluster, mint| {
            let group = cluster.group_mut(group).ok_or_else(|| no_group(group))?;
            set_field(&mut group.row, &mut group.overlay, field, value.into());
            if field == "node_count" {
                mint.provision(group, Timestamp::now());
            }
            Ok(())
        })
    }

    /// Replaces a group's oldest server by a new one, as auto-healing does.
    pub fn replace_node(&self, cluster: &str, group: &str) -> Result<(), NotFound> {
        self.change(cluster, |cluster, mint| {
            let group = cluster.group_mut(group).ok_or_else(|| no_group(group))?;
            group.condemned.extend(group.servers.first().map(|server| server.id.to_string()));
            mint.provision(group, Timestamp::now());
            Ok(())
        })
    }

    /// A cluster's document, as in a detailed listing.
    pub fn cluster(&self, cluster: &str) -> Option<Value> {
        let cloud = self.cloud();
        Some(cloud.matching(cluster).first()?.1.document(&cloud))
    }

    /// A group's document, with its true bounds.
    pub fn group(&self, cluster: &str, group: &str) -> Option<Value> {
        let cloud = self.cloud();
        let (_, cluster) = *cloud.matching(cluster).first()?;
        Some(cluster.group(group)?.document(&cluster.row, &cloud.url))
    }

    /// Makes every token issued so far invalid.
    pub fn revoke_tokens(&self) {
        self.keystone.revoke_tokens();
    }

    /// Replaces the roles of `demo`, `colleague`, `reader` or `admin`, for existing tokens too.
    pub fn set_roles(&self, user: &str, roles: &[&str]) -> Result<(), NotFound> {
        self.keystone.set_roles(user, roles)
    }

    /// Changes a user's password and revokes that user's tokens.
    pub fn set_password(&self, user: &str, password: &str) -> Result<(), NotFound> {
        self.keystone.set_password(user, password)
    }

    /// The next cluster listings answer 400, as they do while some cluster is half removed.
    pub fn break_listings(&self, times: u32) {
        self.cloud().broken_listings = times;
    }

    /// While on, a cluster created with an application credential is accepted and then fails,
    /// as it does up to Magnum 22.
    pub fn refuse_trusts(&self, on: bool) {
        self.cloud().refuses_trusts = on;
    }

    /// Operations still begin, but stay in progress until they are released.
    pub fn hold_operations(&self) {
        self.cloud().conductor.held = true;
    }

    /// Lets operations end again; those that are overdue end now.
    pub fn release_operations(&self) {
        self.cloud().conductor.held = false;
    }

    /// Ends one cluster's operation now, even while operations are held.
    pub fn end_operation(&self, cluster: &str) -> Result<(), NotFound> {
        let mut cloud = self.meddle();
        let key = key_of(&cloud, cluster)?;
        let due = cloud.clusters.get(&key).and_then(|cluster| cluster.due);
        cloud.end(key, due.ok_or_else(|| NotFound(format!("operation on {cluster}")))?);
        Ok(())
    }

    fn change<T>(
        &self,
        cluster: &str,
        change: impl FnOnce(&mut Cluster, &mut Mint) -> Result<T, NotFound>,
    ) -> Result<T, NotFound> {
        let cloud = &mut *self.meddle();
        let key = key_of(cloud, cluster)?;
        change(cloud.clusters.get_mut(&key).ok_or_else(|| no_cluster(cluster))?, &mut cloud.mint)
    }

    pub(super) fn run(&self, command: Command) -> Result<Value, NotFound> {
        match command {
            Command::AddCluster { name } => return Ok(json!({"uuid": self.add_cluster(&name)})),
            Command::AddGroup { cluster, name, node_count } => {
                return Ok(json!({"uuid": self.add_group(&cluster, &name, node_count)?}));
            }
            Command::Cluster { cluster } => {
                return self.cluster(&cluster).ok_or_else(|| no_cluster(&cluster));
            }
            Command::Group { cluster, group } => {
                return self.group(&cluster, &group).ok_or_else(|| no_group(&group));
            }
            Command::AddTemplate { name } => return Ok(json!({"uuid": self.add_template(&name)})),
            Command::Template { template } => {
                return self.template(&template).ok_or_else(|| no_template(&template));
            }
            Command::AddFederation { name, host } => {
                return Ok(json!({"uuid": self.add_federation(&name, &host)?}));
            }
            Command::SetQuota { project, limit } => {
                return Ok(json!({"project_id": self.set_quota(&project, limit)}));
            }
            Command::SetTemplate { template, field, value } => self.set_template(&template, &field, value)?,
            Command::SetServiceDown { down } => self.set_service_down(down),
            Command::RemoveCluster { cluster } => self.remove_cluster(&cluster)?,
            Command::RemoveGroup { cluster, group } => self.remove_group(&cluster, &group)?,
            Command::ReplaceNode { cluster, group } => self.replace_node(&cluster, &group)?,
            Command::HideCluster { cluster, hidden } => self.hide_cluster(&cluster, hidden)?,
            Command::SetCluster { cluster, field, value } => self.set_cluster(&cluster, &field, value)?,
            Command::SetGroup { cluster, group, field, value } => {
                self.set_group(&cluster, &group, &field, value)?
            }
            Command::SetRoles { user, roles } => {
                self.set_roles(&user, &roles.iter().map(String::as_str).collect::<Vec<_>>())?;
            }
            Command::SetPassword { user, password } => self.set_password(&user, &password)?,
            Command::RevokeTokens => self.revoke_tokens(),
            Command::BreakListings { times } => self.break_listings(times),
            Command::RefuseTrusts { on } => self.refuse_trusts(on),
            Command::HoldOperations => self.hold_operations(),
            Command::ReleaseOperations => self.release_operations(),
            Command::EndOperation { cluster } => self.end_operation(&cluster)?,
        }
        Ok(Value::Null)
    }
}

/// Each public method of `Magnum`, with the same name and arguments.
#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Command {
    AddCluster { name: String },
    RemoveCluster { cluster: String },
    HideCluster { cluster: String, hidden: bool },
    AddGroup { cluster: String, name: String, node_count: u32 },
    RemoveGroup { cluster: String, group: String },
    ReplaceNode { cluster: String, group: String },
    SetCluster { cluster: String, field: String, value: Value },
    SetGroup { cluster: String, group: String, field: String, value: Value },
    Cluster { cluster: String },
    Group { cluster: String, group: String },
    AddTemplate { name: String },
    SetTemplate { template: String, field: String, value: Value },
    Template { template: String },
    SetQuota { project: String, limit: u32 },
    AddFederation { name: String, host: String },
    SetServiceDown { down: bool },
    RevokeTokens,
    SetRoles { user: String, roles: Vec<String> },
    SetPassword { user: String, password: String },
    BreakListings { times: u32 },
    RefuseTrusts { on: bool },
    HoldOperations,
    ReleaseOperations,
    EndOperation { cluster: String },
}

/// A value that the row can hold goes into it, and so changes what Magnum does. Any other is only shown.
fn set_field<R: Serialize + DeserializeOwned>(
    row: &mut R,
    overlay: &mut Map<String, Value>,
    field: &str,
    value: Value,
) {
    let mut document = json!(row);
    let known = document.get_mut(field).map(|old| *old = value.clone()).is_some();
    match serde_json::from_value(document) {
        Ok(changed) if known => {
            *row = changed;
            overlay.remove(field);
        }
        _ => {
            overlay.insert(field.to_owned(), value);
        }
    }
}

fn key_of(cloud: &Cloud, cluster: &str) -> Result<Key, NotFound> {
    cloud.matching(cluster).first().map(|(key, _)| *key).ok_or_else(|| no_cluster(cluster))
}

fn no_cluster(name: &str) -> NotFound {
    NotFound(format!("cluster {name}"))
}

fn no_group(name: &str) -> NotFound {
    NotFound(format!("node group {name}"))
}
