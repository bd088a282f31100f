//! From a request to the action that answers it.

mod clusters;
mod input;
mod nodes;
mod paging;
mod policies;
mod pools;
mod reference;
mod routes;
mod tags;
mod tasks;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimePrinter;
use serde_json::{Value, json};

use super::document::{merge, text};
use super::model::Cluster;
use super::pool::Pool;
use super::refusal::Refusal;
use super::task::Task;
use super::work::Work;
use super::{Ack, Cloud};
use crate::wire::{Call, Reply, Service};

/// A null is a reply without a body.
type Answer = Result<Value, Refusal>;

/// A request that the gateway has let in.
struct Scope<'a> {
    call: &'a Call,
    cloud: &'a mut Cloud,
    action: &'static str,
    /// The path's first parameter (a cluster, a region or a task) and its second (a pool or a policy).
    first: &'a str,
    second: &'a str,
    request_id: &'a str,
    now: Timestamp,
}

impl Service for Ack {
    fn answer(&self, call: &Call) -> Reply {
        let request_id = new_request_id();
        let reply = match self.dispatch(call, &request_id) {
            Ok(Value::Null) => Reply::empty(200),
            Ok(body) => Reply::json(200, &body),
            Err(refusal) => refusal.reply(&request_id),
        };
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&self.gateway.lock().now());
        reply.with("x-acs-request-id", request_id).with("date", date.unwrap_or_default())
    }

    fn is_login(&self, call: &Call) -> bool {
        call.header("x-acs-action") == Some("AssumeRole")
    }

    fn empty_promise(&self, _call: &Call) -> Value {
        json!({"request_id": new_request_id()})
    }

    fn throttled(&self) -> Reply {
        Refusal::throttled(1000).reply(&new_request_id())
    }
}

impl Ack {
    fn dispatch(&self, call: &Call, request_id: &str) -> Answer {
        self.gateway.lock().admit(call)?;
        let version = if self.is_login(call) { "2015-04-01" } else { "2015-12-15" };
        if call.header("x-acs-version") != Some(version) {
            return Err(Refusal::gateway(400, "InvalidVersion", "Specified parameter Version is not valid."));
        }
        if self.is_login(call) && call.segments().is_empty() {
            return self.gateway.lock().assume_role(call, request_id);
        }
        let (action, handler, [first, second]) = routes::find(call)?;
        let cloud = &mut *self.cloud();
        handler(&mut Scope { call, cloud, action, first, second, request_id, now: Timestamp::now() })
    }
}

impl Scope<'_> {
    fn cluster(&mut self) -> Result<&mut Cluster, Refusal> {
        find_cluster(self.cloud, self.first)
    }

    fn pool(&mut self) -> Result<&mut Pool, Refusal> {
        let id = self.second;
        let missing = || Refusal::new(404, "ErrorNodePoolNotFound", format!("nodepool {id} not found"));
        self.cluster()?.pool(id).ok_or_else(missing)
    }

    fn running_cluster(&mut self) -> Result<&mut Cluster, Refusal> {
        let cluster = self.cluster()?;
        require_state("ErrorClusterState", "cluster", text(&cluster.fields, "/state"), &["running"])?;
        Ok(cluster)
    }

    fn idle_pool(&mut self) -> Result<&mut Pool, Refusal> {
        self.running_cluster()?;
        let pool = self.pool()?;
        require_pool_at_rest(pool)?;
        Ok(pool)
    }

    /// A task on the pool that the path names, or else on the cluster. Its parameters echo the request.
    fn task(&self, work: Work, items: Vec<String>) -> Task {
        let pool = Some(self.second).filter(|pool| !pool.is_empty());
        let parameters = self.call.json().unwrap_or_else(|| json!(self.call.query));
        Task::new(work, pool, items, parameters, self.now)
    }

    /// Begins a task, and adds its id to `reply`.
    fn begin(&mut self, task: Task, reply: Value) -> Answer {
        self.begin_in(self.first, task, reply)
    }

    fn begin_in(&mut self, cluster: &str, task: Task, mut reply: Value) -> Answer {
        let Cloud { clusters, conductor, secrets, .. } = &mut *self.cloud;
        let cluster = clusters.get_mut(cluster).ok_or_else(|| no_cluster(cluster))?;
        input::collect_secrets(&task.parameters, secrets);
        merge(&mut reply, &json!({"task_id": conductor.begin(cluster, task)}));
        Ok(reply)
    }

    /// A repeated `client_token` gets the first reply again, and nothing is done.
    fn once(&mut self, act: impl FnOnce(&mut Self, Value) -> Answer) -> Answer {
        let body = self.body()?;
        let key = (self.action, text(&body, "/client_token").to_owned());
        if let Some(reply) = self.cloud.replies.get(&key) {
            return Ok(reply.clone());
        }
        let reply = act(self, body)?;
        if !key.1.is_empty() {
            self.cloud.replies.insert(key, reply.clone());
        }
        Ok(reply)
    }
}

fn find_cluster<'a>(cloud: &'a mut Cloud, id: &str) -> Result<&'a mut Cluster, Refusal> {
    cloud.clusters.get_mut(id).filter(|cluster| !cluster.is_gone).ok_or_else(|| no_cluster(id))
}

fn no_cluster(id: &str) -> Refusal {
    Refusal::new(404, "ErrorClusterNotFound", format!("cluster ({id}) not found in our records"))
}

fn require_pool_at_rest(pool: &Pool) -> Result<(), Refusal> {
    require_state(
        "ErrorNodePoolState",
        "nodepool",
        text(&pool.fields, "/status/state"),
        &["active", "failed"],
    )
}

fn require_state(code: &'static str, kind: &str, state: &str, allowed: &[&str]) -> Result<(), Refusal> {
    match allowed.contains(&state) {
        true => Ok(()),
        false => {
            Err(Refusal::new(400, code, format!("the operation is not allowed while the {kind} is {state}")))
        }
    }
}

fn new_request_id() -> String {
    uuid::Uuid::new_v4().to_string().to_uppercase()
}
