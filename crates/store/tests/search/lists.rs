//! Paging, and searches that stop short.

use crate::*;

on_both_databases!(
    paging_neither_skips_nor_repeats_while_tasks_arrive,
    a_scan_says_how_far_it_got_and_goes_on,
    a_busy_neighbour_does_not_hide_a_connections_matches,
    a_word_that_has_gone_out_of_use_is_found_newest_first
);

async fn paging_neither_skips_nor_repeats_while_tasks_arrive(backend: Backend) {
    for search in ["", "resize", "配额"] {
        let Some(history) = History::on(backend).await else { return };
        // Several begin in each millisecond, and the pages end among them.
        let there = Vec::from_iter((0..40).map(|n| task(n / 4 * 5 * DAY, "Resize 配额", |_| ())));
        history.put(&there).await;
        let (mut seen, mut cursor) = (vec![], None);
        loop {
            let paging = Paging { limit: 3, cursor };
            let page = history.store.read().await.unwrap().tasks(&words(search), &paging).await.unwrap();
            let last = page.items.last().unwrap().started_at;
            seen.extend(page.items.into_iter().map(|task| task.id));
            history.put(&[last, now()].map(|at| task(at.millis(), "Resize 配额", |_| ()))).await;
            history.put(&there[..20]).await;
            cursor = page.next;
            if cursor.is_none() {
                break;
            }
        }
        assert_eq!(seen, Vec::from_iter(there.into_iter().rev().map(|it| it.detail.task.id)), "{search}");
    }
}

async fn a_scan_says_how_far_it_got_and_goes_on(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let title = |n| if n == 0 || n == 500 { "超出配额" } else { "Other" };
    history.put(&Vec::from_iter((0..20_500).map(|n| task(n, title(n), |_| ())))).await;
    let mut reader = history.store.read().await.unwrap();
    let starts = |tasks: &[Task]| Vec::from_iter(tasks.iter().map(|task| task.started_at.millis()));

    let first = reader.tasks(&words("配额"), &Paging::first(10)).await.unwrap();
    assert_eq!((starts(&first.items), first.scanned_to), (vec![500], Some(Time::from_millis(500))));
    assert_eq!((first.total, first.total_capped), (1, true));
    let second = reader.tasks(&words("配额"), &Paging { limit: 10, cursor: first.next }).await.unwrap();
    assert_eq!((starts(&second.items), second.scanned_to, second.next), (vec![0], None, None));

    let empty = reader.tasks(&words("斑马"), &Paging::first(10)).await.unwrap();
    assert!(empty.items.is_empty() && empty.scanned_to.is_some() && empty.next.is_some());
    let indexed = reader.tasks(&words("出配额"), &Paging::first(10)).await.unwrap();
    assert_eq!(
        (starts(&indexed.items), indexed.scanned_to, indexed.total_capped),
        (vec![500, 0], None, false)
    );
    assert_eq!(history.all(&words("other"), 500).await.len(), 20_498);
}

async fn a_busy_neighbour_does_not_hide_a_connections_matches(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    // The oldest 6,000 are south's, of which the first two are repairs. All of north's are.
    let record = |n| {
        let mut record = task(n, "Work", |_| ());
        if !(2..6000).contains(&n) {
            record.detail.task.kind = "fleet.repair".into();
        }
        TaskRecord { connection_id: if n < 6000 { "south" } else { "north" }.into(), ..record }
    };
    history.put(&Vec::from_iter((0..26_500).map(record))).await;
    let (connection_ids, kinds) = (Some(vec!["south".into()]), vec!["fleet.repair".into()]);
    let filter = TaskFilter { connection_ids, kinds, ..words("work") };
    let page = history.store.read().await.unwrap().tasks(&filter, &Paging::first(10)).await.unwrap();
    assert_eq!((page.items.len(), page.total, page.total_capped, page.next), (2, 2, false, None));
}

async fn a_word_that_has_gone_out_of_use_is_found_newest_first(backend: Backend) {
    let Some(history) = History::on(backend).await else { return };
    let title = |n| if n % 3 == 0 { "Common rare" } else { "Common" };
    let old = (0..6000).map(|n| task(n * DAY / 200, title(n), |_| ()));
    history.put(&Vec::from_iter(old.chain((10..20).map(|week| task(week * 7 * DAY, "Other", |_| ()))))).await;
    let mut reader = history.store.read().await.unwrap();
    for (word, newest) in [("common", [5999, 5998, 5997, 5996]), ("rare", [5997, 5994, 5991, 5988])] {
        let first = reader.tasks(&words(word), &Paging::first(2)).await.unwrap();
        let second = reader.tasks(&words(word), &Paging { limit: 2, cursor: first.next }).await.unwrap();
        let starts = first.items.iter().chain(&second.items).map(|task| task.started_at.millis());
        assert_eq!(Vec::from_iter(starts), newest.map(|n| n * DAY / 200), "{word}");
    }
    assert_eq!(history.all(&words("rare"), 500).await.len(), 2000);
}
