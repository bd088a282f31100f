use serde_json::json;

use super::*;
use crate::resource::{Kind, Summary};
use crate::task::{Report, TaskState};

fn reading(id: &str, phase: Phase, status: &str, size: i64) -> Reading {
    let provider_status = Some(status.to_owned());
    Reading {
        kind: Kind::Cluster,
        provider_id: id.to_owned(),
        account: String::new(),
        summary: Summary { name: "web".into(), phase, provider_status, ..Summary::default() },
        updated_at: None,
        document: json!({"size": size}),
        children: vec![],
        tasks: None,
        gaps: Default::default(),
    }
}

/// The verdicts on each read after the first, which is from before the write.
fn verdicts(goal: Goal, reads: &[(Phase, &str, i64)]) -> Vec<Verdict> {
    let evidence = Evidence::new(Watched::Cluster, goal);
    let reads: Vec<_> =
        reads.iter().map(|&(phase, status, size)| reading("a", phase, status, size)).collect();
    let mut progress = evidence.begin(reads.first(), &[]);
    reads[1..].iter().map(|read| evidence.judge(&mut progress, Sighting::Present(read), None)).collect()
}

fn size_five() -> Goal {
    Goal::Settled(vec![Wanted::value("/size", 5)])
}

#[test]
fn the_old_status_is_not_a_result() {
    use {Phase::*, Verdict::*};
    let reads = [(Ready, "OK", 2), (Ready, "OK", 2), (Updating, "BUSY", 5), (Ready, "OK", 5)];
    assert_eq!(verdicts(size_five(), &reads), [NoSign, Working, Succeeded]);
    let reads =
        [(Phase::Failed, "BAD", 2), (Phase::Failed, "BAD", 2), (Updating, "BUSY", 5), (Ready, "OK", 5)];
    assert_eq!(verdicts(size_five(), &reads), [NoSign, Working, Succeeded]);
    let reads = [
        (Phase::Failed, "CREATE_BAD", 2),
        (Phase::Failed, "CREATE_BAD", 2),
        (Phase::Failed, "DELETE_BAD", 2),
    ];
    assert_eq!(verdicts(Goal::Gone, &reads), [NoSign, Verdict::Failed("DELETE_BAD".into())]);
}

#[test]
fn a_value_stored_before_the_work_starts_is_not_success() {
    use {Phase::*, Verdict::*};
    let reads = [(Ready, "OK", 2), (Ready, "OK", 5), (Updating, "BUSY", 5), (Phase::Failed, "BAD", 5)];
    assert_eq!(verdicts(size_five(), &reads), [Working, Working, Verdict::Failed("BAD".into())]);
    let reads = [(Ready, "OK", 2), (Ready, "OK", 5), (Ready, "OK", 5)];
    assert_eq!(verdicts(size_five(), &reads), [Working, Succeeded]);
}

#[test]
fn work_that_ends_on_another_value_is_not_success() {
    use {Phase::*, Verdict::*};
    let reads = [(Ready, "OK", 2), (Updating, "BUSY", 7), (Ready, "OK", 7), (Unknown, "ODD", 5)];
    assert_eq!(verdicts(size_five(), &reads), [Working, NoSign, NoSign]);
}

#[test]
fn only_the_sole_new_namesake_is_adopted() {
    let evidence = Evidence::new(Watched::NewCluster { name: "web".into() }, Goal::Settled(vec![]));
    let all = ["old", "new", "rival"].map(|id| reading(id, Phase::Ready, "OK", 1));
    for (seen, adopted) in [(1, None), (2, Some("new")), (3, None)] {
        let mut progress = evidence.begin(None, &all[..1]);
        evidence.adopt(&mut progress, &all[..seen], &[]);
        assert_eq!(progress.created_id.as_deref(), adopted);
    }
}

#[test]
fn work_that_leaves_no_trace_must_be_seen() {
    use {Phase::*, Verdict::*};
    let seen = || Goal::Settled(vec![Wanted::Seen("ROTATING".into())]);
    let reads = [(Ready, "OK", 2), (Ready, "OK", 2), (Updating, "OTHER", 2), (Ready, "OK", 2)];
    assert_eq!(verdicts(seen(), &reads), [NoSign, Working, NoSign]);
    let reads = [(Ready, "OK", 2), (Updating, "ROTATING", 2), (Ready, "OK", 2)];
    assert_eq!(verdicts(seen(), &reads), [Working, Succeeded]);
    let moved = Goal::Settled(vec![Wanted::Moved { path: "/size".into() }]);
    let reads = [(Ready, "OK", 2), (Updating, "BUSY", 2), (Ready, "OK", 2), (Ready, "OK", 3)];
    assert_eq!(verdicts(moved, &reads), [Working, NoSign, Succeeded]);
}

#[test]
fn new_tasks_that_fit_decide_unless_they_disagree() {
    use TaskState::{Failed, Running, Succeeded};
    let task = |id: &str, kind: &str, fleet: Option<&str>, state| ProviderTask {
        provider_id: id.into(),
        provider_kind: kind.into(),
        kind: String::new(),
        title: String::new(),
        state,
        provider_status: None,
        fleet_id: fleet.map(Into::into),
        started_at: Default::default(),
        ended_at: None,
        error: Some(id.into()),
        report: Report::None,
        document: Value::Null,
    };
    let evidence = Evidence {
        tasks: vec!["RESIZE".into()],
        ..Evidence::new(Watched::Fleet { id: "f".into() }, size_five())
    };
    let fleet = |size| Reading { kind: Kind::Fleet, ..reading("f", Phase::Ready, "OK", size) };
    let old = task("old", "RESIZE", None, Failed);
    let before = Reading {
        children: vec![fleet(2)],
        tasks: Some(vec![old.clone()]),
        ..reading("c", Phase::Ready, "OK", 0)
    };
    for (new, verdict) in [
        (vec![], Verdict::Succeeded),
        (
            vec![task("a", "RESIZE", None, Failed), task("b", "RESIZE", None, Failed)],
            Verdict::Failed("a".into()),
        ),
        (vec![task("a", "RESIZE", None, Running)], Verdict::Working),
        (vec![task("a", "RESIZE", Some("f"), Failed)], Verdict::Failed("a".into())),
        (
            vec![task("a", "RESIZE", Some("other"), Failed), task("b", "UPGRADE", None, Failed)],
            Verdict::Succeeded,
        ),
        (vec![task("a", "RESIZE", None, Failed), task("b", "RESIZE", None, Succeeded)], Verdict::Succeeded),
    ] {
        let (mut progress, feed) = (evidence.begin(Some(&before), &[]), [vec![old.clone()], new].concat());
        evidence.judge(&mut progress, Sighting::Present(&fleet(5)), Some(&feed));
        assert_eq!(
            evidence.judge(&mut progress, Sighting::Present(&fleet(5)), Some(&feed)),
            verdict,
            "{feed:?}"
        );
        // A feed that cannot be read may hide a task that is still running.
        assert_eq!(evidence.judge(&mut progress, Sighting::Present(&fleet(5)), None), Verdict::Working);
    }
}
