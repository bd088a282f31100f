use super::*;
use crate::task::{ProviderTask, Report, TaskState};
use crate::time::Time;

const ACTIONS: [&str; 7] = [
    "fleet.configure_kubelet",
    "node.remove",
    "fleet.create",
    "cluster.upgrade",
    "fleet.delete",
    "cluster.edit",
    "cluster.delete",
];

fn task(kind: &str, pool: Option<&str>, state: TaskState, began: i64) -> ProviderTask {
    ProviderTask {
        provider_id: format!("T-{began}"),
        provider_kind: kind.to_owned(),
        kind: String::new(),
        title: String::new(),
        state,
        provider_status: None,
        fleet_id: pool.map(str::to_owned),
        started_at: Time::from_millis(began),
        ended_at: None,
        error: None,
        report: Report::Unread,
        document: Value::Null,
    }
}

fn waiting(feed: &[ProviderTask]) -> Vec<&'static str> {
    let waits = |action: &&str| {
        let mut facts = facts(action, json!({}));
        facts.cluster.as_mut().unwrap().tasks = Some(feed.to_vec());
        (PROVIDER.action(action).unwrap().availability)(&facts) != Availability::Now
    };
    ACTIONS.into_iter().filter(waits).collect()
}

#[test]
fn an_open_rollout_or_upgrade_holds_back_all_but_the_ways_out() {
    let rollout = |pool, state, began| task(kubelet::ROLLOUT, pool, state, began);
    let paused = || rollout(Some("np1"), TaskState::Paused, 1);
    let of_the_pool = ["fleet.configure_kubelet", "node.remove", "cluster.upgrade"];
    assert_eq!(waiting(&[paused()]), of_the_pool);
    assert_eq!(waiting(&[task("nodepool_upgrade", None, TaskState::Running, 1)]), of_the_pool);
    assert_eq!(waiting(&[rollout(Some("np2"), TaskState::Paused, 1)]), ["cluster.upgrade"]);
    assert_eq!(waiting(&[task("cluster_upgrade", None, TaskState::Paused, 1)]), ACTIONS[..4]);
    assert_eq!(waiting(&[task("cluster_addon_install", None, TaskState::Running, 1)]), [""; 0]);
    assert_eq!(waiting(&[paused(), rollout(Some("np1"), TaskState::Failed, 2)]), of_the_pool);
    assert_eq!(waiting(&[paused(), rollout(Some("np1"), TaskState::Succeeded, 2)]), [""; 0]);
}

#[test]
fn pools_that_cannot_be_read_hold_back_an_upgrade_and_not_a_deletion() {
    for (action, waits) in [("cluster.upgrade", true), ("cluster.delete", false)] {
        let mut facts = facts(action, json!({}));
        facts.cluster.as_mut().unwrap().gaps.insert(Kind::Fleet, "No.".to_owned());
        let submission = Submission { input: json!({}), options: json!({}) };
        let planned = plan(PROVIDER.action(action).unwrap(), &submission, None, &facts).unwrap();
        assert_eq!(planned.waits_for.is_some(), waits);
        assert_says(&planned.draft, "not all be read");
    }
}
