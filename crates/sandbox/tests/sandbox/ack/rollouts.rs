//! Tasks: their stages, batches, failures and orders.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::offset;
use serde_json::{Value, json};

use super::{Caller, each};

impl Caller {
    async fn roll_out(&self, policy: Value) {
        let line = "ModifyNodePoolNodeConfig PUT /clusters/{c}/nodepools/{p}/node_config";
        self.call(line, json!({"kubelet_config": {"maxPods": 64}, "rolling_policy": policy})).await;
    }

    /// Gives the last task an order, and returns the code of a refusal.
    async fn order(&self, verb: &str) -> String {
        let id = self.last_task()["task_id"].as_str().unwrap().to_owned();
        self.refusal(&format!("{verb}Task POST /tasks/{id}/{}", verb.to_lowercase()), Value::Null).await
    }

    /// The last task's state, and the first letter of each node's result.
    fn progress(&self) -> String {
        let task = self.last_task();
        let results = task["task_result"].as_array().unwrap().iter();
        let letters = String::from_iter(results.map(|item| &item["status"].as_str().unwrap()[..1]));
        format!("{} {letters}", task["state"].as_str().unwrap())
    }
}

#[tokio::test]
async fn a_held_rollout_goes_one_batch_a_step() {
    let caller = Caller::start().await;
    caller.ack().hold_operations();
    caller.roll_out(json!({"max_parallelism": 2})).await;
    assert_eq!(each(&caller.last_task()["stages"], "state"), json!(["success", "running", "pending"]));
    assert_eq!(caller.order("Resume").await, "ErrorTaskState");
    for (order, expected) in [
        (None, "running ssiii"),
        (Some("Pause"), "paused ssssi"),
        (None, "paused ssssi"),
        (Some("Resume"), "running ssssi"),
        (None, "running sssss"),
        (None, "success sssss"),
    ] {
        if let Some(verb) = order {
            assert_eq!(caller.order(verb).await, "");
        }
        caller.ack().step();
        assert_eq!(caller.progress(), expected);
    }
    assert_eq!(caller.order("Cancel").await, "ErrorTaskState");
    assert_eq!(caller.pool("/status/state"), "active");
}

#[tokio::test]
async fn failed_nodes_fail_a_rollout_only_beyond_its_allowance() {
    let caller = Caller::start().await;
    for (allowed, expected) in [(0, "failed sfiii"), (1, "success sfsss")] {
        caller.ack().fail_items(&[caller.ack().nodes("web", "main")[1]["node_name"].as_str().unwrap()]);
        caller.roll_out(json!({"max_parallelism": 2, "max_failed_nodes": allowed})).await;
        assert_eq!(caller.progress(), expected);
    }
}

#[tokio::test]
async fn a_pool_upgrade_pauses_itself_as_asked() {
    let (caller, line) =
        (Caller::start().await, "UpgradeClusterNodepool POST /clusters/{c}/nodepools/{p}/upgrade");
    let upgrade = |policy| json!({"runtime_version": "2.1.4", "rolling_policy": {"max_parallelism": 2, "pause_policy": policy}});
    caller.call(line, upgrade("EveryBatch")).await;
    assert_eq!(caller.progress(), "paused ssiii");
    caller.order("Resume").await;
    assert_eq!(caller.progress(), "paused ssssi");
    caller.order("Cancel").await;
    assert_eq!(caller.progress(), "canceled ssssi");
    assert_eq!(caller.pool("/kubernetes_config/runtime_version"), "1.6.38");

    caller.call(line, upgrade("FirstBatch")).await;
    assert_eq!(caller.progress(), "paused ssiii");
    caller.order("Resume").await;
    assert_eq!(caller.progress(), "success sssss");
    assert_eq!(caller.pool("/kubernetes_config/runtime_version"), "2.1.4");
}

#[tokio::test]
async fn a_failed_task_names_its_stage_and_has_three_kinds_of_time() {
    let caller = Caller::start().await;
    caller.ack().hold_operations();
    caller.ack().fail_next_at("JoinNodes", "no route");
    caller.call("ScaleClusterNodePool POST /clusters/{c}/nodepools/{p}", json!({"count": 2})).await;
    assert_eq!(caller.order("Pause").await, "ErrorTaskNotSupported");
    caller.ack().release_operations();
    let task = caller.last_task();
    assert_eq!([&task["current_stage"], &task["error"]["message"]], ["JoinNodes", "no route"]);
    assert_eq!(each(&task["stages"], "state"), json!(["success", "success", "failed"]));
    assert_eq!(caller.pool("/status/total_nodes"), 5);

    let text = |pointer| task.pointer(pointer).unwrap().as_str().unwrap();
    let created: Timestamp = text("/created").parse().unwrap();
    let began = DateTime::strptime("%F %T", text("/stages/0/start_time")).unwrap();
    assert_eq!(offset(8).to_timestamp(began).unwrap(), created);
    assert_eq!(text("/events/0/timestamp").parse::<i64>().unwrap() / 1000, created.as_second());

    caller.ack().fail_next("no");
    caller.call("ModifyCluster PUT /api/v2/clusters/{c}", json!({"cluster_name": "other"})).await;
    assert_eq!(caller.last_task()["state"], "fail");
}
