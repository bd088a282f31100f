//! The store's guarantees, each on SQLite and on PostgreSQL.
#![cfg(test)]

use std::time::Duration;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Collection, LinkPurpose, Person, Sort, Token};
use quarterdeck_core::resource::{Kind, Phase, Summary};
use quarterdeck_core::task::{Origin, Task, TaskDetail};
use quarterdeck_core::time::Time;
use quarterdeck_store::testing::{Backend, fresh};
use quarterdeck_store::*;
use serde_json::json;

on_both_databases!(
    lists_sort_by_number_and_page_without_gaps,
    search_ignores_case_and_takes_wildcards_as_text,
    texts_too_long_for_an_index_are_stored_whole,
    a_view_limits_what_is_listed_and_what_is_fresh,
    writers_on_two_servers_take_turns,
    an_uncommitted_writer_leaves_nothing,
    a_lease_passes_on_only_when_its_holder_is_gone,
    task_totals_stop_and_paging_ignores_new_arrivals,
    secrets_are_hashed_expire_and_go_with_their_person,
    a_newer_database_is_refused,
);

const MINUTE: Duration = Duration::from_secs(60);

struct Fixture {
    store: Store,
    location: Location,
    _dir: tempfile::TempDir,
}

async fn fixture(backend: Backend) -> Option<Fixture> {
    let dir = tempfile::Builder::new().prefix("odd ?#%20 name").tempdir().unwrap();
    let location = fresh(backend, dir.path()).await?;
    Some(Fixture { store: Store::open(&location).await.unwrap(), location, _dir: dir })
}

async fn add_cluster(store: &Store, connection: &str, name: &str, version: &str) {
    let id = new_id("c");
    let record = Record {
        id: id.clone(),
        kind: Kind::Cluster,
        identity: id.clone(),
        cluster_id: id.clone(),
        parent_id: None,
        provider: "any".into(),
        account: "account".into(),
        region: "north".into(),
        provider_id: "p".into(),
        summary: Summary {
            name: name.into(),
            version: Some(version.into()),
            phase: Phase::Ready,
            ..Summary::default()
        },
        phase_since: now(),
        as_of: now(),
        read_at: None,
        read_error: None,
        gaps: Default::default(),
        inside: Default::default(),
        read_due: now(),
        read_urgent: false,
        last_read: Default::default(),
        deleted_at: None,
    };
    let mut writer = store.write().await.unwrap();
    writer.put_resource(&record).await.unwrap();
    writer.put_sighting(&id, connection, &Sighting::default()).await.unwrap();
    assert!(writer.put_document(&id, &json!({"name": name})).await.unwrap());
    assert!(!writer.put_document(&id, &json!({"name": name})).await.unwrap());
    writer.commit().await.unwrap();
}

fn view(connections: &[&str]) -> View {
    View { connection_ids: connections.iter().map(|id| (*id).to_owned()).collect(), ..View::default() }
}

/// Every match, read two at a time.
async fn names(store: &Store, view: &View, filter: ResourceFilter) -> Vec<String> {
    let (mut names, mut paging) = (Vec::new(), Paging::first(2));
    loop {
        let page = store.read().await.unwrap().list(Kind::Cluster, view, &filter, &paging).await.unwrap();
        names.extend(page.items.into_iter().map(|record| record.summary.name));
        paging.cursor = page.next;
        if paging.cursor.is_none() {
            assert_eq!(page.total, names.len() as i64);
            return names;
        }
    }
}

async fn lists_sort_by_number_and_page_without_gaps(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    for (name, version) in
        [("b", "1.10"), ("A", "v1.35.10"), ("a-z", "1.9"), ("ab", "1.35.7-aliyun.1"), ("C", "1.10")]
    {
        add_cluster(store, "n", name, version).await;
    }
    let (view, by) =
        (view(&["n"]), |sort, descending| ResourceFilter { sort, descending, ..Default::default() });
    assert_eq!(names(store, &view, by(Sort::Name, false)).await, ["A", "a-z", "ab", "b", "C"]);
    assert_eq!(names(store, &view, by(Sort::Version, false)).await, ["a-z", "b", "C", "ab", "A"]);
    assert_eq!(names(store, &view, by(Sort::Version, true)).await, ["A", "ab", "C", "b", "a-z"]);
    for sort in Sort::ALL {
        assert_eq!(names(store, &view, by(*sort, true)).await.len(), 5);
    }

    let mut reader = store.read().await.unwrap();
    let next =
        reader.list(Kind::Cluster, &view, &by(Sort::Version, false), &Paging::first(1)).await.unwrap().next;
    for cursor in [next, Some("nonsense".into())] {
        let page =
            reader.list(Kind::Cluster, &view, &by(Sort::Region, false), &Paging { limit: 1, cursor }).await;
        assert!(matches!(page, Err(Error::Cursor)));
    }
}

async fn search_ignores_case_and_takes_wildcards_as_text(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    for name in ["ПРОД-web", "100%", "x_y", "xzy", "it's?\\!", "nul\0"] {
        add_cluster(store, "n", name, "1.30").await;
    }
    for (words, found) in
        [("WEB прод", "ПРОД-web"), ("%", "100%"), ("x_y", "x_y"), ("'s?\\!", "it's?\\!"), ("\0", "nul\0")]
    {
        let filter = ResourceFilter { words: words.into(), ..Default::default() };
        assert_eq!(names(store, &view(&["n"]), filter).await, [found]);
    }
}

async fn texts_too_long_for_an_index_are_stored_whole(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    add_cluster(store, "n", "short", "1.35").await;
    let (view, all) = (view(&["n"]), ResourceFilter::default());
    let page = store.read().await.unwrap().list(Kind::Cluster, &view, &all, &Paging::first(1)).await.unwrap();
    // Three bytes each, in an order that does not compress.
    let long = |step: u32| -> String {
        (0..3000_u32).filter_map(|n| char::from_u32(0x4e00 + n * n * step % 20_011)).collect()
    };
    let mut record = page.items[0].clone();
    (record.summary.name, record.summary.location) = (format!("long {}", long(331)), Some(long(457)));
    let mut writer = store.write().await.unwrap();
    writer.put_resource(&record).await.unwrap();
    writer.commit().await.unwrap();
    let found = names(store, &view, ResourceFilter { words: "long".into(), ..all }).await;
    assert_eq!(found, [record.summary.name]);
}

async fn a_view_limits_what_is_listed_and_what_is_fresh(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    for name in ["current", "old", "hidden"] {
        add_cluster(store, name, name, "1.30").await;
    }
    let seen = View {
        fresh: vec![Current { connection_id: "current".into(), region: "north".into(), read_after: now() }],
        ..view(&["current", "old"])
    };
    let stale = |stale| ResourceFilter { stale, ..Default::default() };
    assert_eq!(names(store, &seen, stale(None)).await, ["current", "old"]);
    assert_eq!(names(store, &seen, stale(Some(true))).await, ["old"]);
    assert_eq!(names(store, &seen, stale(Some(false))).await, ["current"]);
    assert!(names(store, &view(&[]), stale(None)).await.is_empty());
    let (counts, stale) = store.read().await.unwrap().count_phases(&seen).await.unwrap();
    assert_eq!(stale, 1);
    assert_eq!(counts.iter().map(|one| (one.phase, one.count)).collect::<Vec<_>>(), [(Phase::Ready, 1)]);
}

async fn writers_on_two_servers_take_turns(backend: Backend) {
    let Some(Fixture { store, location, .. }) = &fixture(backend).await else { return };
    let count_up = async |store: Store| {
        for _ in 0..20 {
            let mut writer = store.write().await.unwrap();
            let mut record = writer.connection_record("n").await.unwrap().unwrap_or_default();
            record.id = "n".into();
            record.regions.entry("north".into()).or_default().clusters += 1;
            writer.put_connection(&record).await.unwrap();
            writer.commit().await.unwrap();
        }
    };
    tokio::join!(count_up(store.clone()), count_up(Store::open(location).await.unwrap()));
    let mut reader = store.read().await.unwrap();
    assert_eq!(reader.connections().await.unwrap()[0].regions["north"].clusters, 40);
    assert_eq!(reader.counters().await.unwrap()[&("n".to_owned(), Collection::Connections)], 40);
}

async fn an_uncommitted_writer_leaves_nothing(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    store.write().await.unwrap().audit(Entry::default()).await.unwrap();
    store.write().await.unwrap().commit().await.unwrap();
    assert_eq!(store.read().await.unwrap().audit_log(None, "", &Paging::first(5)).await.unwrap().total, 0);
}

async fn a_lease_passes_on_only_when_its_holder_is_gone(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    let mut writer = store.write().await.unwrap();
    let start = now();
    for (server, at, epoch) in [
        ("a", start, Some(1)),
        ("b", start, None),
        ("a", start, Some(1)),
        ("b", start + MINUTE, Some(2)),
        ("a", start + MINUTE, None),
    ] {
        writer.keep_alive(server, at, at + MINUTE).await.unwrap();
        assert_eq!(writer.take_lease("n", server).await.unwrap(), epoch);
    }
    writer.retire("b").await.unwrap();
    assert_eq!(writer.take_lease("n", "a").await.unwrap(), Some(3));
}

fn task(at: Time) -> TaskRecord {
    let task = Task {
        connection: "n".into(),
        cluster_name: "web".into(),
        target: "c".into(),
        ..Task::new(ordered_id("t", at), Origin::Observed, "cluster.create", "Create".into(), at)
    };
    TaskRecord { connection_id: "n".into(), detail: TaskDetail::new(task), work: None }
}

async fn task_totals_stop_and_paging_ignores_new_arrivals(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    let mut writer = store.write().await.unwrap();
    for millis in 0..1002 {
        writer.put_task(&task(Time::from_millis(millis))).await.unwrap();
    }
    let all = TaskFilter::default();
    let first = writer.tasks(&all, &Paging::first(2)).await.unwrap();
    assert_eq!((first.total, first.total_capped), (1000, true));
    let newest = TaskRecord { work: Some(json!({"step": 1})), ..task(now()) };
    writer.put_task(&newest).await.unwrap();
    let second = writer.tasks(&all, &Paging { limit: 2, cursor: first.next }).await.unwrap();
    let starts: Vec<i64> =
        first.items.iter().chain(&second.items).map(|task| task.started_at.millis()).collect();
    assert_eq!(starts, [1001, 1000, 999, 998]);
    assert_eq!(writer.task(&newest.detail.task.id).await.unwrap(), Some(newest));
}

async fn secrets_are_hashed_expire_and_go_with_their_person(backend: Backend) {
    let Some(Fixture { store, .. }) = &fixture(backend).await else { return };
    let (start, end, access) = (now(), now() + MINUTE, Access::everywhere(Role::Admin));
    let person = Person {
        id: "p".into(),
        name: "Admin".into(),
        access: access.clone(),
        has_password: false,
        created_at: start,
        signed_in_at: None,
        sso: None,
    };
    let token = |id: &str| Token {
        id: id.into(),
        name: "ci".into(),
        access: access.clone(),
        created_by: "Admin".into(),
        created_at: start,
        expires_at: end,
        used_at: None,
    };
    let mut writer = store.write().await.unwrap();
    writer.put_person(&person).await.unwrap();
    let session = writer.open_session("p", start, end).await.unwrap();
    let link = Link { purpose: LinkPurpose::Reset, person_id: Some("p".into()) };
    let link = writer.issue_link(&link, None, end).await.unwrap();
    let own = writer.issue_token(&token("own"), Some("p")).await.unwrap();
    let derived = writer.issue_token(&token("derived"), Some("own")).await.unwrap();
    let unowned = writer.issue_token(&token("unowned"), None).await.unwrap();
    writer.commit().await.unwrap();

    let dump = store.dump().await.unwrap();
    for secret in [&session, &link, &own, &derived, &unowned] {
        assert!(dump.contains(&digest(secret)) && !dump.contains(secret.as_str()));
    }
    let mut writer = store.write().await.unwrap();
    assert_eq!(writer.person_named(" aDMIN ").await.unwrap(), Some(person));
    for (at, valid) in [(start, true), (end, false)] {
        assert_eq!(writer.person_in_session(&session, at).await.unwrap().is_some(), valid);
        assert_eq!(writer.link(&link, at).await.unwrap().is_some(), valid);
        assert_eq!(writer.actor("own", at).await.unwrap().is_some(), valid);
    }
    writer.remove_person("p").await.unwrap();
    assert_eq!(writer.person_in_session(&session, start).await.unwrap(), None);
    assert_eq!(writer.link(&link, start).await.unwrap(), None);
    assert_eq!(writer.tokens(&Paging::first(5)).await.unwrap().items, [token("unowned")]);
}

async fn a_newer_database_is_refused(backend: Backend) {
    let Some(Fixture { store, location, .. }) = &fixture(backend).await else { return };
    store.tamper("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1").await.unwrap();
    assert!(matches!(Store::open(location).await, Err(Error::Newer)));
}
