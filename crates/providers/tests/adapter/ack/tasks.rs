use quarterdeck_core::task::{ProviderTask, Report, TaskReport, TaskState};

use super::*;

pub fn task(more: Value) -> Value {
    with(
        json!({"task_id": "T-1", "cluster_id": "c1", "state": "running", "created": "2026-05-01T08:00:00+08:00"}),
        more,
    )
}

async fn read_task(more: Value) -> (ProviderTask, TaskReport) {
    let gateway = Gateway::answering(vec![("DescribeTaskInfo", task(more))]).await;
    let task = gateway.connect().read_task(REGION, "T-1").await.unwrap().unwrap();
    let Report::Read(report) = task.report.clone() else { panic!("no report") };
    (task, report)
}

#[tokio::test]
async fn every_word_for_a_state_is_known() {
    for (words, state) in [
        (&["running", "pausing", "cancelling"][..], TaskState::Running),
        (&["paused", "resuming"], TaskState::Paused),
        (&["success", "succeeded"], TaskState::Succeeded),
        (&["fail", "failed", "error"], TaskState::Failed),
        (&["canceled", "cancelled"], TaskState::Cancelled),
        (&["pending"], TaskState::Queued),
        (&["dozing"], TaskState::Unknown),
    ] {
        for word in words {
            let (task, _) = read_task(json!({"state": word, "updated": "2026-05-01T00:05:00Z"})).await;
            assert_eq!(
                (task.state, task.ended_at.is_none(), task.error),
                (state, state.is_open(), None),
                "{word}"
            );
        }
    }
}

#[tokio::test]
async fn a_time_without_a_zone_stays_as_written_and_never_is_none() {
    let stages = json!([
        {"start_time": "2026-05-01 08:00:00", "end_time": "2026-05-01 08:01:30"},
        {"start_time": "2026-05-01T08:01:30.41+08:00", "end_time": "0001-01-01T00:00:00Z"},
        {"start_time": "0001-01-01 00:00:00", "end_time": ""},
    ]);
    let stamps =
        [json!("1777593600123"), json!(1_777_593_600_123_i64), json!("2026-05-01 08:00:00"), json!("0")];
    let (task, report) =
        read_task(json!({"stages": stages, "events": stamps.map(|at| json!({"timestamp": at}))})).await;
    assert_eq!(task.started_at.to_string(), "2026-05-01T00:00:00.000Z");
    let times = report
        .stages
        .iter()
        .map(|it| json!([it.started_at, it.ended_at, it.local_start, it.local_end, it.seconds]));
    let expected = json!([
        [null, null, "2026-05-01 08:00:00", "2026-05-01 08:01:30", 90],
        ["2026-05-01T00:01:30.410Z", null, null, null, null],
        [null, null, null, null, null],
    ]);
    assert_eq!(Value::from_iter(times), expected);
    let moment = "2026-05-01T00:00:00.123Z";
    assert_eq!(
        Value::from_iter(report.events.iter().map(|it| json!(it.at))),
        json!([moment, moment, null, null])
    );
}

#[tokio::test]
async fn a_stage_is_named_only_where_no_other_can_be_the_current_one() {
    for (state, stages, names) in [
        ("running", ["success", "running"], ["Stage 1", "Drain"]),
        ("fail", ["failed", "pending"], ["Drain", "Stage 2"]),
        ("running", ["running", "running"], ["Stage 1", "Stage 2"]),
        ("running", ["failed", "success"], ["Stage 1", "Stage 2"]),
        ("success", ["success", "success"], ["Stage 1", "Stage 2"]),
    ] {
        let stages = stages.map(|state| json!({"state": state, "message": state}));
        let (task, report) =
            read_task(json!({"state": state, "current_stage": "Drain", "stages": stages})).await;
        assert!(report.stages.iter().map(|stage| &stage.name).eq(names), "{stages:?}");
        assert_eq!(task.error.as_deref(), (state == "fail").then_some("failed"));
    }
}

#[tokio::test]
async fn a_rollout_knows_its_pool_and_its_failed_items() {
    let (task, _) = read_task(json!({
        "task_type": "nodepool_node_kubelet_config_rollout", "state": "success", "target": {"id": "np1"},
        "task_result": [{"data": "i-1", "status": "success"}, {"data": "i-2", "status": "failed"}],
        "stages": "odd", "events": [7],
    }))
    .await;
    assert_eq!((task.kind.as_str(), task.fleet_id.as_deref()), ("fleet.configure_kubelet", Some("np1")));
    assert!(task.failed_items().eq(["i-2"]));
}

#[tokio::test]
async fn a_task_is_unknown_only_on_acks_word() {
    for (code, unknown) in
        [("ErrorTaskNotFound", true), ("404", true), ("InvalidAccessKeyId.NotFound", false), ("", false)]
    {
        let read = Gateway::start(move |_| fault(404, code)).await.connect().read_task(REGION, "T-1").await;
        assert_eq!(read.ok(), unknown.then_some(None), "{code}");
    }
}

#[tokio::test]
async fn a_task_without_times_still_tells_its_state() {
    let (task, _) = read_task(json!({"state": "success", "created": null})).await;
    assert_eq!((task.state, task.started_at.millis()), (TaskState::Succeeded, 0));
}
