use quarterdeck_core::time::Time;
use quarterdeck_providers::Error;

use super::*;

const EPOCH: i64 = 1_700_000_000_000;

fn clusters(numbers: impl Iterator<Item = usize>) -> Vec<Value> {
    numbers.map(|n| cluster(&format!("c{n}"))).collect()
}

async fn listed(script: impl Fn(&Call) -> Value + Send + Sync + 'static) -> Result<Vec<Value>, Error> {
    let gateway = Gateway::start(move |call| ok(&script(call))).await;
    Ok(gateway.connect().list_clusters(REGION).await?.into_iter().map(|one| one.document).collect())
}

#[tokio::test]
async fn a_list_is_whole_however_it_is_counted() {
    for (count, cap, counts) in [
        (0, 50, json!({})),
        (50, 50, json!({})),
        (120, 50, json!({})),
        (7, 2, json!({})),
        (7, 2, json!({"page_size": 50})),
        (7, 2, json!({"total_count": null, "page_size": null})),
        (7, 2, json!({"total_count": 2})),
        (7, 2, json!({"total_count": 10})),
        (7, 2, json!({"total_count": "7"})),
    ] {
        let (all, patch) = (clusters(0..count), json!({"page_info": counts}));
        let got = listed(move |call| with(page(call, "clusters", &all, cap), patch.clone())).await;
        assert_eq!(got.unwrap(), clusters(0..count), "{counts}");
    }
}

#[tokio::test]
async fn a_list_that_changes_between_pages_loses_and_repeats_nothing() {
    for (before, after) in [(0..7, 1..7), (1..7, 0..7)] {
        let (before, now) = (clusters(before), clusters(after.clone()));
        let got =
            listed(move |call| page(call, "clusters", if call.earlier == 0 { &before } else { &now }, 2));
        assert_eq!(got.await.unwrap(), clusters(after));
    }
}

#[tokio::test]
async fn a_part_of_a_list_is_an_error() {
    let counts = json!({"page_info": {"page_size": 2, "total_count": 7}});
    for first in [clusters(0..2), vec![]] {
        let reply = with(json!({"clusters": first}), counts.clone());
        assert_error!(listed(move |_| reply.clone()).await.unwrap_err(), Provider, "do not add up");
    }
    for reply in [json!({}), json!({"clusters": "none"}), json!({"clusters": [{"name": "no id"}]})] {
        assert_error!(listed(move |_| reply.clone()).await.unwrap_err(), Provider, LIST);
    }
    let endless = listed(|call| json!({"clusters": [cluster(&format!("c{}", call.earlier))]}));
    assert_error!(endless.await.unwrap_err(), Provider, "does not end");

    let gateway = Gateway::start(|call| match call.page().0 {
        1 => ok(&page(call, "clusters", &clusters(0..7), 2)),
        _ => fault(400, "Odd"),
    });
    assert_error!(gateway.await.connect().list_clusters(REGION).await.unwrap_err(), Invalid, "Odd");
}

#[tokio::test]
async fn nodes_come_in_pages_of_their_own_and_need_not_have_a_pool() {
    let node = |n: usize| json!({"instance_id": format!("i-{n}"), "nodepool_id": (["np1", "np1", "", "np9"][n % 4])});
    let nodes = Vec::from_iter((0..240).map(node));
    let gateway = Gateway::start(move |call| {
        call.is("DescribeClusterNodes").then(|| ok(&page(call, "nodes", &nodes, 100)))?
    })
    .await;
    assert_eq!(read(&gateway.connect()).await.children[0].children.len(), 120);
    assert_eq!(gateway.calls("DescribeClusterNodes")[2].uri.query(), Some("pageNumber=3&pageSize=100"));
}

fn minute(n: usize) -> Time {
    Time::from_millis(EPOCH + 60_000 * n as i64)
}

/// Each entry is both a task and an event, a minute after the one numbered before it.
async fn history(order: Vec<usize>) -> Gateway {
    let entry = |n| json!({"task_id": format!("{n}"), "event_id": format!("{n}"), "created": minute(n), "time": minute(n)});
    let all = Vec::from_iter(order.into_iter().map(entry));
    let script = move |call: &Call| match call.action.as_str() {
        "DescribeClusterTasks" => ok(&page(call, "tasks", &all, 40)),
        "DescribeClusterEvents" => ok(&page(call, "events", &all, 40)),
        _ => None,
    };
    Gateway::start(script).await
}

#[tokio::test]
async fn the_newest_of_a_history_are_found_in_any_order() {
    let mut shuffled = Vec::from_iter(0..330);
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    for (order, most_pages) in [((0..330).collect(), 3), ((0..330).rev().collect(), 1), (shuffled, 9)] {
        let gateway = history(order).await;
        let connection = gateway.connect();
        let numbers = |cluster: Reading| -> Vec<usize> {
            cluster.tasks.unwrap().iter().map(|task| task.provider_id.parse().unwrap()).collect()
        };
        let known = Known { newest_task: Some(minute(315)), ..Known::default() };
        let cluster = connection.read_cluster(REGION, "c1", &known).await.unwrap().unwrap();
        let events =
            cluster.children_of(Kind::Event).map(|event| event.provider_id.parse::<usize>().unwrap());
        assert!(events.eq((230..330).rev()));
        assert!(numbers(cluster).ends_with(&Vec::from_iter(315..330)));
        assert_eq!(gateway.calls("DescribeClusterTasks").len(), most_pages);
        assert_eq!(numbers(read(&connection).await), Vec::from_iter(0..330));
    }
}

#[tokio::test]
async fn tasks_that_began_in_one_second_keep_their_order() {
    // The ids fall as time goes on, and three at a time share their start, across pages too.
    let ids = |count: usize| (0..count).map(|n| (999 - n).to_string());
    for (count, newest_first) in [(3, true), (30, true), (30, false), (100, true), (100, false)] {
        let task = |(n, id)| json!({"task_id": id, "created": minute(n / 3)});
        let mut all = Vec::from_iter(ids(count).enumerate().map(task));
        if newest_first {
            all.reverse();
        }
        let script =
            move |call: &Call| call.is("DescribeClusterTasks").then(|| ok(&page(call, "tasks", &all, 40)))?;
        let tasks = read(&Gateway::start(script).await.connect()).await.tasks.unwrap();
        assert!(tasks.into_iter().map(|task| task.provider_id).eq(ids(count)), "{count} {newest_first}");
    }
}
