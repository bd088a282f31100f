//! The handle's methods in the control API, with the same names and arguments.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Selectel;
use crate::provider::NotFound;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Command {
    AddCluster { name: String },
    AddClusterIn { region: String, name: String },
    RemoveCluster { cluster: String },
    AddGroup { cluster: String, count: u32 },
    RemoveGroup { cluster: String, group: String },
    SetCluster { cluster: String, field: String, value: Value },
    SetGroup { cluster: String, group: String, field: String, value: Value },
    ResizeGroup { cluster: String, group: String, count: u32 },
    ReplaceNode { cluster: String, group: String },
    UpgradeMinor { cluster: String },
    Cluster { cluster: String },
    Group { cluster: String, group: String },
    Groups { cluster: String },
    Tasks { cluster: String },
    FailNext { message: String },
    HoldOperations,
    ReleaseOperations,
    RevokeTokens,
    SetRegionDown { region: String, down: bool },
}

impl Selectel {
    pub(super) fn run(&self, command: Command) -> Result<Value, NotFound> {
        match command {
            Command::AddCluster { name } => return Ok(json!({"id": self.add_cluster(&name)})),
            Command::AddClusterIn { region, name } => {
                return Ok(json!({"id": self.add_cluster_in(&region, &name)?}));
            }
            Command::RemoveCluster { cluster } => self.remove_cluster(&cluster)?,
            Command::AddGroup { cluster, count } => {
                return Ok(json!({"id": self.add_group(&cluster, count)?}));
            }
            Command::RemoveGroup { cluster, group } => self.remove_group(&cluster, &group)?,
            Command::SetCluster { cluster, field, value } => self.set_cluster(&cluster, &field, value)?,
            Command::SetGroup { cluster, group, field, value } => {
                self.set_group(&cluster, &group, &field, value)?
            }
            Command::ResizeGroup { cluster, group, count } => self.resize_group(&cluster, &group, count)?,
            Command::ReplaceNode { cluster, group } => self.replace_node(&cluster, &group)?,
            Command::UpgradeMinor { cluster } => self.upgrade_minor(&cluster)?,
            Command::Cluster { cluster } => {
                return self.cluster(&cluster).ok_or(NotFound(format!("cluster {cluster}")));
            }
            Command::Group { cluster, group } => {
                return self.group(&cluster, &group).ok_or(NotFound(format!("node group {group}")));
            }
            Command::Groups { cluster } => return Ok(self.groups(&cluster).into()),
            Command::Tasks { cluster } => return Ok(self.tasks(&cluster).into()),
            Command::FailNext { message } => self.fail_next(&message),
            Command::HoldOperations => self.hold_operations(),
            Command::ReleaseOperations => self.release_operations(),
            Command::RevokeTokens => self.revoke_tokens(),
            Command::SetRegionDown { region, down } => self.set_region_down(&region, down)?,
        }
        Ok(Value::Null)
    }
}
