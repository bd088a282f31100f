//! Databases from before the word index and the lists' index.

use quarterdeck_store::testing::as_of_migration;

use crate::*;

on_both_databases!(
    one_of_the_third_migration_opens_whole_and_searchable,
    one_of_the_second_knows_the_providers_ids,
    one_of_the_eighth_opens_with_texts_too_long_for_an_index
);

fn insert_task(TaskRecord { detail, work, .. }: &TaskRecord) -> String {
    format!(
        "INSERT INTO tasks (id, connection_id, cluster_id, origin, state, search, body, work)
         VALUES ('{}', 'north', '{}', '{}', 'running', '', '{}', {});",
        detail.task.id,
        detail.task.cluster.as_deref().unwrap_or_default(),
        detail.task.origin,
        json!(detail),
        work.as_ref().map_or("NULL".into(), |work| format!("'{work}'")),
    )
}

fn insert_resource(it: &Record) -> String {
    format!(
        "INSERT INTO resources VALUES ('{0}', '{1}', '{0}', '{2}', NULL, '', '', 0, '', '', 0, 0, '', NULL, 0, 0, 0,
             NULL, '{3}', '');",
        it.id, it.kind, it.cluster_id, json!(it),
    )
}

async fn opened(backend: Backend, migrations: usize, script: &str) -> Option<History> {
    let dir = tempfile::tempdir().unwrap();
    let location = fresh(backend, dir.path()).await?;
    as_of_migration(&location, migrations, script).await.unwrap();
    Some(History { store: Store::open(&location).await.unwrap(), _dir: dir })
}

async fn one_of_the_third_migration_opens_whole_and_searchable(backend: Backend) {
    let cluster = resource(Kind::Cluster, "shop", None);
    let mut node = resource(Kind::Node, "first", Some(&cluster));
    node.summary.address = Some("10.0.0.1".into());
    // More than one batch, which ends within a millisecond.
    let mut tasks = Vec::from_iter((0..1100).map(|n| task(n / 7, &format!("Квота №{n}"), on(&cluster))));
    tasks[3].work = Some(json!({"step": 1}));
    let resources = [&cluster, &node].map(insert_resource);
    let script: String = tasks.iter().map(insert_task).chain(resources).collect();
    let Some(history) = opened(backend, 3, &script).await else { return };

    assert_eq!(history.store.read().await.unwrap().task_records(&words("")).await.unwrap(), tasks);
    let by_kind = TaskFilter { kinds: vec!["fleet".into()], target: Some(cluster.id), ..words("") };
    for filter in [words("квота"), words("10.0.0.1"), by_kind] {
        assert_eq!(history.all(&filter, 500).await.len(), 1100, "{filter:?}");
    }
    assert_eq!(history.titles(&words("1099")).await, ["Квота №1099"]);
}

async fn one_of_the_second_knows_the_providers_ids(backend: Backend) {
    let record = task(DAY, "a \0 and a \\u0000", |detail| {
        (detail.task.origin, detail.task.provider_id) = (Origin::Provider, Some("T-1".into()));
    });
    let Some(history) = opened(backend, 2, &insert_task(&record)).await else { return };
    let filter = TaskFilter { provider_ids: Some(vec!["T-1".into()]), ..TaskFilter::default() };
    assert_eq!(history.store.read().await.unwrap().task_records(&filter).await.unwrap(), [record]);
}

async fn one_of_the_eighth_opens_with_texts_too_long_for_an_index(backend: Backend) {
    // Three bytes each, in an order that does not compress.
    let long: String = (0..3000_u32).filter_map(|n| char::from_u32(0x4e00 + n * n * 331 % 20_011)).collect();
    let cluster = resource(Kind::Cluster, &long, None);
    let script = insert_resource(&cluster)
        + &format!(
            "UPDATE resources SET name_key = SUBSTR('{long}', 1, 300), location = '{long}', search = '{long}'"
        );
    let Some(history) = opened(backend, 8, &script).await else { return };
    assert_eq!(history.store.read().await.unwrap().resource(&cluster.id).await.unwrap(), Some(cluster));
    // The body alone has it all, so the store can also move to PostgreSQL.
    assert_eq!(history.store.dump().await.unwrap().matches(&long).count(), 1);
}
