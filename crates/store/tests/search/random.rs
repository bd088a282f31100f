//! Random histories and searches, against a plain reading of what should match.

use fastrand::Rng;
use quarterdeck_core::task::TaskState;

use crate::noise::pick;
use crate::*;

on_both_databases!(the_index_finds_what_a_plain_scan_would);

const WORDS: &str = "quota Quotas ПРЕВЫШЕНА квота 超出配额 实例vm创建失败 node-1 node-12 v1.30.2 1.3 a_b 50%off \
                     Größe os:servers/create don't x";
const KINDS: [&str; 3] = ["fleet.scale", "fleet.edit", "cluster.edit"];
const PLACES: [&str; 2] = ["north", "south"];
const SPAN: i64 = 60 * DAY;

fn word(rng: &mut Rng) -> &'static str {
    pick(rng, &Vec::from_iter(WORDS.split_whitespace()))
}

fn reword(rng: &mut Rng, task: &mut Task) {
    task.title = Vec::from_iter((0..rng.usize(1..5)).map(|_| word(rng))).join(pick(rng, &[" ", "-", ", "]));
    (task.kind, task.state) = (pick(rng, &KINDS).into(), pick(rng, TaskState::ALL));
    (task.cluster, task.target) = (Some(pick(rng, &PLACES).into()), pick(rng, &PLACES).into());
}

/// Any part of a word that starts and ends with a letter or a digit.
fn fragment(rng: &mut Rng) -> String {
    let word = word(rng);
    let part: String = word.chars().skip(rng.usize(..word.chars().count())).take(rng.usize(1..12)).collect();
    let part = part.trim_matches(|char: char| !char.is_alphanumeric());
    if rng.bool() { part.to_uppercase() } else { part.to_owned() }
}

fn filter(rng: &mut Rng) -> TaskFilter {
    fn sometimes<T>(rng: &mut Rng, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
        (rng.u8(..6) == 0).then(|| make(rng))
    }
    let time = |rng: &mut Rng| Time::from_millis(rng.i64(0..SPAN));
    let place = |rng: &mut Rng| pick(rng, &PLACES).to_owned();
    TaskFilter {
        words: Vec::from_iter((0..rng.usize(..3)).map(|_| fragment(rng))).join(" "),
        connection_ids: sometimes(rng, |rng| vec![place(rng)]),
        cluster_id: sometimes(rng, place),
        target: sometimes(rng, place),
        states: sometimes(rng, |rng| vec![pick(rng, TaskState::ALL), pick(rng, TaskState::ALL)])
            .unwrap_or_default(),
        origins: Vec::from_iter(sometimes(rng, |rng| pick(rng, Origin::ALL))),
        kinds: Vec::from_iter(sometimes(rng, |rng| {
            pick(rng, &["fleet", "fleet.edit", "flee", "node"]).into()
        })),
        from: sometimes(rng, time),
        to: sometimes(rng, time),
        ..TaskFilter::default()
    }
}

fn matches(filter: &TaskFilter, TaskRecord { connection_id, detail, .. }: &TaskRecord) -> bool {
    let task = &detail.task;
    let text = format!("t_ {} {} {} {}", task.title, task.kind, task.target, task.cluster.as_ref().unwrap());
    filter.words.split_whitespace().all(|word| text.to_uppercase().contains(&word.to_uppercase()))
        && filter.connection_ids.iter().all(|ids| ids.contains(connection_id))
        && (filter.cluster_id.is_none() || filter.cluster_id == task.cluster)
        && filter.target.iter().all(|target| *target == task.target)
        && (filter.states.is_empty() || filter.states.contains(&task.state))
        && filter.origins.iter().all(|origin| *origin == task.origin)
        && filter.kinds.iter().all(|kind| format!("{}.", task.kind).starts_with(&format!("{kind}.")))
        && filter.from.is_none_or(|from| from <= task.started_at)
        && filter.to.is_none_or(|to| task.started_at < to)
}

/// Oldest first. It has been written, partly written again, and partly removed.
async fn invent(rng: &mut Rng, history: &History) -> Vec<TaskRecord> {
    let mut all: Vec<TaskRecord> = vec![];
    for n in 0..300 {
        let parent = all.last().filter(|_| rng.u8(..4) == 0).map(|parent| parent.detail.task.id.clone());
        let mut record = task(n * SPAN / 300, "", |detail| reword(rng, &mut detail.task));
        (record.detail.task.parent, record.detail.task.origin) = (parent, pick(rng, Origin::ALL));
        all.push(TaskRecord { connection_id: pick(rng, &PLACES).into(), ..record });
    }
    history.put(&all).await;
    all.iter_mut().step_by(3).for_each(|record| reword(rng, &mut record.detail.task));
    history.put(&all).await;
    let removed = Vec::from_iter(all.extract_if(.., |_| rng.u8(..10) == 0).map(|it| it.detail.task.id));
    let mut writer = history.store.write().await.unwrap();
    writer.remove_tasks(&removed).await.unwrap();
    writer.commit().await.unwrap();
    all
}

async fn the_index_finds_what_a_plain_scan_would(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let rng =
        &mut Rng::with_seed(std::env::var("QUARTERDECK_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()));
    let all = invent(rng, &history).await;
    let children = |id: &String| {
        let children = all.iter().map(|it| &it.detail.task).filter(|it| it.parent.as_ref() == Some(id));
        Vec::from_iter(children.map(|child| child.id.clone()))
    };
    let mut found_something = 0;
    for _ in 0..200 {
        let filter = filter(rng);
        let matching =
            Vec::from_iter(all.iter().rev().filter(|it| matches(&filter, it)).map(|it| &it.detail.task));
        let is_row = |task: &&&Task| !matching.iter().any(|other| task.parent.as_ref() == Some(&other.id));
        let rows = Vec::from_iter(matching.iter().filter(is_row));
        let expected = Vec::from_iter(rows.iter().map(|task| (task.id.clone(), children(&task.id))));
        let ids = |task: Task| (task.id, Vec::from_iter(task.children.into_iter().map(|child| child.id)));
        let listed = history.all(&filter, rng.u32(15..80)).await;
        assert_eq!(Vec::from_iter(listed.into_iter().map(ids)), expected, "{filter:?}");

        let mut reader = history.store.read().await.unwrap();
        assert_eq!(reader.tasks(&filter, &Paging::first(1)).await.unwrap().total, rows.len() as i64);
        let oldest = reader.some_tasks(&filter, true, 1).await.unwrap().pop();
        assert_eq!(oldest.as_ref().map(|detail| &detail.task), matching.last().copied(), "{filter:?}");
        let edges = |first, last: Time| vec![first, Time::from_millis(last.millis() + 1)];
        let bar = reader.histogram(&filter, edges).await.unwrap().bars.pop().unwrap_or_default();
        let failed = rows.iter().filter(|task| task.state == TaskState::Failed).count();
        assert_eq!((bar.total, bar.failed), (rows.len() as i64, failed as i64), "{filter:?}");
        found_something += usize::from(!rows.is_empty());
    }
    assert!(found_something > 100, "{found_something}");
}
