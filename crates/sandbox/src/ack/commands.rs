//! The handle's methods in the control API, with the same names and arguments.

use serde::Deserialize;
use serde_json::{Value, json};

use super::Ack;
use crate::provider::NotFound;

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Command {
    AddCluster { name: String },
    AddClusterIn { region: String, name: String },
    RemoveCluster { cluster: String },
    AddPool { cluster: String, name: String, count: u32 },
    RemovePool { cluster: String, pool: String },
    ResizePool { cluster: String, pool: String, count: u32 },
    ReplaceNode { cluster: String, pool: String },
    SetCluster { cluster: String, field: String, value: Value },
    SetPool { cluster: String, pool: String, field: String, value: Value },
    SetNode { cluster: String, node: String, field: String, value: Value },
    SetPolicy { cluster: String, instance: String, field: String, value: Value },
    SetTask { cluster: String, task: String, field: String, value: Value },
    AddPolicy { cluster: String, policy: String, parameters: String },
    RemovePolicyAddon { cluster: String },
    AddEvent { cluster: String, level: String, reason: String, message: String },
    AddPastTasks { cluster: String, count: usize },
    Clusters,
    Cluster { cluster: String },
    Pool { cluster: String, pool: String },
    Pools { cluster: String },
    Nodes { cluster: String, pool: String },
    Tasks { cluster: String },
    Policies { cluster: String },
    Resources { cluster: String },
    Released { cluster: String },
    FailNext { message: String },
    FailNextAt { stage: String, message: String },
    FailItems { nodes: Vec<String> },
    HoldOperations,
    ReleaseOperations,
    Step,
    SetKubeletReplaces { on: bool },
    SetBriefPoolLists { on: bool },
    Throttle { calls: u32, retry_after_ms: u64 },
    ShiftClock { seconds: i64 },
    IssueToken { seconds: u64 },
    SetRoleLifetime { seconds: u64 },
    RevokeTokens,
}

impl Ack {
    pub(super) fn run(&self, command: Command) -> Result<Value, NotFound> {
        use Command::*;
        Ok(match command {
            AddCluster { name } => json!({"id": self.add_cluster(&name)}),
            AddClusterIn { region, name } => json!({"id": self.add_cluster_in(&region, &name)}),
            RemoveCluster { cluster } => self.remove_cluster(&cluster)?.into(),
            AddPool { cluster, name, count } => json!({"id": self.add_pool(&cluster, &name, count)?}),
            RemovePool { cluster, pool } => self.remove_pool(&cluster, &pool)?.into(),
            ResizePool { cluster, pool, count } => self.resize_pool(&cluster, &pool, count)?.into(),
            ReplaceNode { cluster, pool } => self.replace_node(&cluster, &pool)?.into(),
            SetCluster { cluster, field, value } => self.set_cluster(&cluster, &field, value)?.into(),
            SetPool { cluster, pool, field, value } => self.set_pool(&cluster, &pool, &field, value)?.into(),
            SetNode { cluster, node, field, value } => self.set_node(&cluster, &node, &field, value)?.into(),
            SetPolicy { cluster, instance, field, value } => {
                self.set_policy(&cluster, &instance, &field, value)?.into()
            }
            SetTask { cluster, task, field, value } => self.set_task(&cluster, &task, &field, value)?.into(),
            AddPolicy { cluster, policy, parameters } => {
                json!({"id": self.add_policy(&cluster, &policy, &parameters)?})
            }
            RemovePolicyAddon { cluster } => self.remove_policy_addon(&cluster)?.into(),
            AddEvent { cluster, level, reason, message } => {
                self.add_event(&cluster, &level, &reason, &message)?.into()
            }
            AddPastTasks { cluster, count } => self.add_past_tasks(&cluster, count)?.into(),
            Clusters => self.clusters().into(),
            Cluster { cluster } => self.cluster(&cluster).ok_or(NotFound(format!("cluster {cluster}")))?,
            Pool { cluster, pool } => {
                self.pool(&cluster, &pool).ok_or(NotFound(format!("node pool {pool}")))?
            }
            Pools { cluster } => self.pools(&cluster).into(),
            Nodes { cluster, pool } => self.nodes(&cluster, &pool).into(),
            Tasks { cluster } => self.tasks(&cluster).into(),
            Policies { cluster } => self.policies(&cluster).into(),
            Resources { cluster } => self.resources(&cluster).into(),
            Released { cluster } => self.released(&cluster).into(),
            FailNext { message } => json!(self.fail_next(&message)),
            FailNextAt { stage, message } => json!(self.fail_next_at(&stage, &message)),
            FailItems { nodes } => json!(self.fail_items(&nodes)),
            HoldOperations => json!(self.hold_operations()),
            ReleaseOperations => json!(self.release_operations()),
            Step => json!(self.step()),
            SetKubeletReplaces { on } => json!(self.set_kubelet_replaces(on)),
            SetBriefPoolLists { on } => json!(self.set_brief_pool_lists(on)),
            Throttle { calls, retry_after_ms } => json!(self.throttle(calls, retry_after_ms)),
            ShiftClock { seconds } => json!(self.shift_clock(seconds)),
            IssueToken { seconds } => json!(self.issue_token(seconds)),
            SetRoleLifetime { seconds } => json!(self.set_role_lifetime(seconds)),
            RevokeTokens => json!(self.revoke_tokens()),
        })
    }
}
