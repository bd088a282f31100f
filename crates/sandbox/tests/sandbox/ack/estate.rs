//! The ready-made clusters, and past tasks.

use quarterdeck_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

use super::{Caller, each};

async fn estate(clusters: usize, providers: &[&str]) -> Sandbox {
    let providers = providers.iter().map(ToString::to_string).collect();
    Sandbox::start(Options { clusters, providers, ..Options::default() }).await.unwrap()
}

#[tokio::test]
async fn even_one_cluster_has_a_failure_a_failed_item_and_an_hour_of_rollout() {
    let sandbox = estate(1, &["ack"]).await;
    let (ack, name) = (sandbox.ack(), "trade-hangzhou");
    let [.., partial, failed, rollout] = &ack.tasks(name)[..] else { panic!("too few tasks") };
    assert_eq!(partial["state"], "success");
    assert_eq!(each(&partial["task_result"], "status"), json!(["success", "success", "success", "failed"]));
    assert_eq!([&failed["state"], &failed["current_stage"]], ["failed", "DrainNodes"]);

    let times = each(&rollout["events"], "timestamp");
    let [.., earlier, later] = &times.as_array().unwrap()[..] else { panic!("too few events") };
    let [earlier, later] = [earlier, later].map(|time| time.as_str().unwrap().parse::<i64>().unwrap());
    assert_eq!(later - earlier, 60_000, "the length of a batch");
    (0..60).for_each(|_| ack.step());
    assert_eq!(ack.tasks(name).pop().unwrap()["current_stage"], "RestartKubelet");
}

#[tokio::test]
async fn the_estate_is_the_same_in_every_run() {
    let mut runs = Vec::new();
    for _ in 0..2 {
        let sandbox = estate(10, &["ack"]).await;
        let ids = each(&json!(sandbox.ack().clusters()), "cluster_id");
        let tasks = ids.as_array().unwrap().iter().flat_map(|id| sandbox.ack().tasks(id.as_str().unwrap()));
        let tasks = Value::from_iter(tasks);
        runs.push([ids, each(&tasks, "task_id"), each(&tasks, "target")]);
    }
    assert_eq!(runs[0], runs[1]);
}

#[tokio::test]
async fn acks_share_of_the_past_goes_into_its_feed() {
    for (providers, left) in [(&["ack"][..], 0), (&["cloudfleet", "ack"], 51), (&["selectel"], 101)] {
        let sandbox = estate(6, providers).await;
        let count = || {
            let clusters = sandbox.ack().clusters();
            clusters
                .iter()
                .map(|cluster| sandbox.ack().tasks(cluster["name"].as_str().unwrap()).len())
                .sum::<usize>()
        };
        let before = count();
        assert_eq!((sandbox.fill_feeds(101), count() - before), (left, 101 - left), "{providers:?}");
    }
}

#[tokio::test]
async fn millions_of_past_tasks_can_be_paged_and_read() {
    let caller = Caller::start().await;
    caller.ack().add_past_tasks("web", 5_000_000).unwrap();
    let page =
        caller.get("DescribeClusterTasks GET /clusters/{c}/tasks?page_number=100000&page_size=99").await;
    let tasks = page["tasks"].as_array().unwrap();
    assert_eq!((tasks.len(), &page["next_token"]), (50, &json!("")));
    assert!(tasks.is_sorted_by(|newer, older| newer["created"].as_str() > older["created"].as_str()));
    let detail =
        caller.get(&format!("DescribeTaskInfo GET /tasks/{}", tasks[49]["task_id"].as_str().unwrap())).await;
    assert!(tasks[49].as_object().unwrap().iter().all(|(key, value)| detail[key] == *value));
}
