//! Seeded noise for searches and cursors. `QUARTERDECK_TEST_ROUNDS` sets how many seeds each gets.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use fastrand::Rng;
use quarterdeck_core::api::Sort;

use crate::noise::{disturb, mistyped, pick, text_like};
use crate::*;

on_both_databases!(whatever_a_task_says_finds_it, a_damaged_cursor_gives_a_page_or_is_refused);

const SAID: &[&str] = &[
    "req-5f3a1b2c-77aa-4b1c-9d0e-0123456789ab",
    "实例i-bp1x7k2m9q4w8e5r3t6y数量超出配额",
    "dial 10.0.0.1:6443, [fd00::7]",
    "\"gpu\" NOT (NEAR zone-b) OR *a* ^b 50%_done & 'x' | !y:* \\",
    "ＯＰＳ－１２３４ cafe\u{301} Алёна İß",
];

fn seeds() -> impl Iterator<Item = Rng> {
    (0..std::env::var("QUARTERDECK_TEST_ROUNDS").map_or(200, |text| text.parse().unwrap()))
        .map(Rng::with_seed)
}

fn north() -> View {
    View { connection_ids: vec!["north".to_owned()], ..View::default() }
}

async fn whatever_a_task_says_finds_it(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let tasks = Vec::from_iter(seeds().map(|mut rng| task(DAY, &text_like(&mut rng, SAID), |_| ())));
    history.put(&tasks).await;
    let (mut reader, paging, mut lost) = (history.store.read().await.unwrap(), Paging::first(1), vec![]);
    for Task { id, title, .. } in tasks.iter().map(|record| &record.detail.task) {
        if !history.all(&words(title), 500).await.iter().any(|found| found.id == *id) {
            lost.push(title);
        }
        let filter = ResourceFilter { words: title.clone(), ..ResourceFilter::default() };
        reader.list(Kind::Fleet, &north(), &filter, &paging).await.expect(title);
        reader.audit_log(None, title, &paging).await.expect(title);
        reader.named(title, None).await.expect(title);
    }
    assert!(lost.is_empty(), "{lost:#?}");
}

fn damaged(rng: &mut Rng, cursor: Option<String>) -> Paging {
    let cursor = cursor.unwrap();
    let mut content = serde_json::from_slice(&URL_SAFE_NO_PAD.decode(&cursor).unwrap()).unwrap();
    disturb(rng, &mut content);
    let cursor =
        if rng.u8(..4) == 0 { mistyped(rng, &cursor) } else { URL_SAFE_NO_PAD.encode(content.to_string()) };
    Paging { limit: 1, cursor: Some(cursor) }
}

async fn a_damaged_cursor_gives_a_page_or_is_refused(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    for (day, name) in [(1, "web 1"), (2, "web 2")] {
        history.see("north", &resource(Kind::Cluster, name, None)).await;
        history.put(&[task(day * DAY, name, |_| ())]).await;
    }
    let (mut reader, first) = (history.store.read().await.unwrap(), Paging::first(1));
    for mut rng in seeds() {
        let rng = &mut rng;
        let filter = words(pick(rng, &["", "we", "web"]));
        let paging = damaged(rng, reader.tasks(&filter, &first).await.unwrap().next);
        let page = reader.tasks(&filter, &paging).await;
        assert!(matches!(page, Ok(_) | Err(Error::Cursor)), "{paging:?} {page:?}");

        let filter =
            ResourceFilter { sort: pick(rng, Sort::ALL), descending: rng.bool(), ..Default::default() };
        let paging = damaged(rng, reader.list(Kind::Cluster, &north(), &filter, &first).await.unwrap().next);
        let page = reader.list(Kind::Cluster, &north(), &filter, &paging).await;
        assert!(matches!(page, Ok(_) | Err(Error::Cursor)), "{paging:?} {page:?}");
    }
}
