//! Each kind of thing that someone may paste.

use quarterdeck_core::api::Note;
use quarterdeck_core::task::{Change, Fault, ItemResult, Stage, TaskState};

use crate::*;

on_both_databases!(
    a_task_is_found_by_all_that_is_known_of_it,
    what_a_task_no_longer_says_does_not_find_it,
    names_and_addresses_find_tasks_after_they_have_gone,
    a_name_of_over_thirty_machines_is_only_a_word,
    an_address_is_not_the_start_of_another,
    a_limited_caller_finds_nothing_else,
    a_long_text_is_stored_and_found,
);

const ERROR: &str = "Create failed: \"gpu\" NOT ready (NEAR zone-b) OR *retry* ^later, 50%_done & 'x' | !y:*";

async fn a_task_is_found_by_all_that_is_known_of_it(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let wanted = task(DAY, "Wanted", |detail| {
        let (task, request_id) = (&mut detail.task, "req-5f3a1b2c-77aa-4b1c-9d0e-0123456789ab");
        (task.provider_id, task.actor) =
            (Some("T-65a1f0c2e4b0a1b2c3d4e5f6".into()), Some("Алёна Straße".into()));
        (task.ticket, task.reason) = (Some("OPS-1234".into()), Some("Café opening".into()));
        task.error = Some(Fault { request_id: Some(request_id.into()), ..Fault::new("NoStock", ERROR) });
        detail.stages.push(Stage {
            request_id: Some("7C1D2E3F-AAAA-4BBB-8CCC-DDDDEEEEFFFF".into()),
            message: Some("实例i-bp1x7k2m9q4w8e5r3t6y数量超出配额".into()),
            ..Stage::new("Stage".into(), TaskState::Failed)
        });
        for (item, state) in [("broken-machine", TaskState::Failed), ("sound-machine", TaskState::Succeeded)]
        {
            detail.results.push(ItemResult { item: item.into(), state, provider_status: None });
        }
        detail.changes.push(Change::new("/maxPods", "Desired size", json!(["departed-node"]), json!([])));
        detail.log(now(), "Joined: newcomer, despite InvalidIpv6AddressCount");
    });
    let id = &wanted.detail.task.id;
    let mut writer = history.store.write().await.unwrap();
    let request_id = Some("0a1b2c3d4e5f6071".into());
    writer.audit(Entry { request_id, task_id: Some(id.clone()), ..Entry::default() }).await.unwrap();
    writer.put_tasks(&[wanted.clone(), task(2 * DAY, "Other", |_| ())]).await.unwrap();
    let (author, text) = ("sam".into(), "Rang the customer".into());
    writer
        .add_note(id, &Note { id: "n".into(), author, author_id: "p".into(), at: now(), text })
        .await
        .unwrap();
    writer.commit().await.unwrap();

    let link = format!("<http://127.0.0.1:8080/tasks/{id}?zone=UTC#notes>");
    let ids = "t-65A1F0C2E4B0A1B2C3D4E5F6;T-65a1f0c2e4;“req-5f3a1b2c-77aa-4b1c-9d0e-0123456789ab”.;5f3a1b2c-77aa;\
               0123456789ab;[7c1d2e3f-aaaa-4bbb-8ccc-ddddeeeeffff];0a1b2c3d4e5f6071;i-bp1x7k2m9q4w8e5r3t6y;bp1x7k2m;\
               task_id=T-65a1f0c2e4b0a1b2c3d4e5f6;任务T-65a1f0c2e4b0a1b2c3d4e5f6失败";
    let texts = "АЛЕНА;STRASSE;#1234;ops-1234,;ＯＰＳ－１２３４;cafe\u{301};pening;nostock;配额;超出配;「配额」;\
                 broken-machine;departed-node;newcomer;customer rang;sam;%;50%_done;maxpods;desired;AddressCount";
    for pasted in ids.split(';').chain(texts.split(';')).chain([id, &link, ERROR]) {
        assert_eq!(history.titles(&words(pasted)).await, ["Wanted"], "{pasted}");
    }
    for absent in
        ["T-65a1f0c2e4b0a1b2c3d4e5f7", "sound-machine", "wanted other", "5%e", "o_s", "斑马", "3a", "\0"]
    {
        assert_eq!(history.titles(&words(absent)).await, [""; 0], "{absent}");
    }
}

async fn what_a_task_no_longer_says_does_not_find_it(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let mut record = task(DAY, "Before", |_| ());
    history.put(&[record.clone()]).await;
    record.detail.task.title = "After".into();
    history.put(&[record.clone()]).await;
    assert!(history.titles(&words("before")).await.is_empty());
    assert_eq!(history.titles(&words("after")).await, ["After"]);

    // The index is left alone while the words stay the same.
    history.store.tamper("DELETE FROM task_terms").await.unwrap();
    record.detail.end(now(), TaskState::Succeeded, None);
    history.put(&[record]).await;
    assert!(history.titles(&words("after")).await.is_empty());
}

async fn names_and_addresses_find_tasks_after_they_have_gone(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let mut cluster = resource(Kind::Cluster, "shop", None);
    let [fleet, other] = ["gpu", "cpu"].map(|name| resource(Kind::Fleet, name, Some(&cluster)));
    let mut node = resource(Kind::Node, "gpu-x7k", Some(&fleet));
    let titles = [("Whole", &cluster), ("Own", &fleet), ("Beside", &other), ("Itself", &node)];
    let tasks = (1..).zip(titles).map(|(day, (title, target))| task(day * DAY, title, on(target)));
    history.put(&Vec::from_iter(tasks.chain([task(0, "Elsewhere", |_| ())]))).await;

    // All are stored after their tasks, then change, and then go.
    node.summary.address = Some("10.0.0.1".into());
    for record in [&cluster, &fleet, &other, &node] {
        history.see("north", record).await;
    }
    (cluster.summary.name, cluster.deleted_at) = ("Big Store".into(), Some(now()));
    (node.summary.address, node.deleted_at) = (Some("fd00::7".into()), Some(now()));
    history.see("north", &cluster).await;
    history.see("north", &node).await;

    for name in ["SHOP", "big store", &cluster.id, &cluster.provider_id] {
        assert_eq!(history.titles(&words(name)).await, ["Itself", "Beside", "Own", "Whole"], "{name}");
    }
    for name in [
        "10.0.0.1",
        "https://10.0.0.1:10250/metrics",
        "10.0.0.1/32",
        "[FD00::7]",
        "gpu-x7k",
        &node.provider_id,
    ] {
        assert_eq!(history.titles(&words(name)).await, ["Itself", "Own", "Whole"], "{name}");
        assert_eq!(history.store.read().await.unwrap().named(name, None).await.unwrap(), [node.clone()]);
    }
    assert_eq!(history.titles(&words("cpu")).await, ["Beside"]);
    assert_eq!(history.titles(&words("10.0.0.1 own")).await, ["Own"]);

    // One that only Kubernetes lists.
    let mut kubelet = resource(Kind::Kubelet, "edge-q2", Some(&cluster));
    kubelet.summary.address = Some("10.0.0.2".into());
    history.see("north", &kubelet).await;
    for name in ["edge-q2", "10.0.0.2"] {
        assert_eq!(history.titles(&words(name)).await, ["Whole"], "{name}");
    }
}

async fn a_name_of_over_thirty_machines_is_only_a_word(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let cluster = resource(Kind::Cluster, "shop", None);
    history.see("north", &cluster).await;
    let found = async |word| history.store.read().await.unwrap().named(word, None).await.unwrap().len();
    for machines in 1..=31 {
        for kind in [Kind::Node, Kind::Kubelet] {
            let mut record = resource(kind, "worker", Some(&cluster));
            record.summary.address = Some("10.0.0.1".into());
            history.see("north", &record).await;
        }
        assert_eq!(found("worker").await, if machines > 30 { 0 } else { 2 * machines });
    }
    assert!((31..=60).contains(&found("10.0.0.1").await), "an address keeps its latest holders");
}

async fn an_address_is_not_the_start_of_another(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let titles = ["Lost 10.0.0.1.", "Lost 10.0.0.15", "Lost 110.0.0.1", "dial 10.0.0.1:6443"];
    history.put(&titles.map(|title| task(DAY, title, |_| ()))).await;
    assert_eq!(history.titles(&words("10.0.0.1")).await, [titles[3], titles[0]]);
    let scanned = TaskFilter { states: vec![TaskState::Running], ..words("10.0.0.1") };
    assert_eq!(history.titles(&scanned).await, [titles[3], titles[0]]);
    assert_eq!(history.titles(&words("10.0.0.")).await.len(), 4);
}

async fn a_limited_caller_finds_nothing_else(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let [shared, hidden] = ["shared", "hidden"].map(|name| resource(Kind::Cluster, name, None));
    for (connection, cluster) in [("north", &shared), ("south", &shared), ("north", &hidden)] {
        history.see(connection, cluster).await;
    }
    let own =
        TaskRecord { connection_id: "south".into(), ..task(1, "Work 1", |it| it.task.kind = "a.b".into()) };
    history.put(&[own, task(2, "Work 2", on(&shared)), task(3, "Work 3", on(&hidden))]).await;
    let south = Some(vec!["south".to_owned()]);
    for (search, expected) in [("", 2), ("work", 2), ("wo", 2), ("shared", 1), ("hidden", 0)] {
        let filter = TaskFilter { connection_ids: south.clone(), ..words(search) };
        assert_eq!(history.titles(&filter).await, ["Work 2", "Work 1"][..expected], "{search}");
    }
    let mut reader = history.store.read().await.unwrap();
    assert_eq!(reader.named("shared hidden", south.as_deref()).await.unwrap(), [shared]);
    assert_eq!(reader.task_kinds(south.as_deref()).await.unwrap(), ["a.b"]);
    assert_eq!(reader.task_kinds(None).await.unwrap(), ["a.b", "fleet.scale"]);
}

async fn a_long_text_is_stored_and_found(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let run: String = ('\u{4e00}'..).take(3000).collect();
    let many: String = (0..200_000).map(|number| format!(" w{number}")).collect();
    let message = format!("{run} {} {many}", "f".repeat(5000));
    history.put(&[task(DAY, "Long", |detail| detail.task.error = Some(Fault::new("code", message)))]).await;
    for (start, length) in [(0, 3), (59, 60), (115, 10), (1000, 150), (2997, 3)] {
        let part: String = run.chars().skip(start).take(length).collect();
        assert_eq!(history.titles(&words(&part)).await, ["Long"], "{start}");
    }
}
