//! CSV and JSON of a search.

use std::collections::HashMap;

use super::past::{HOUR, MINUTE, failed, store, succeeded, under};
use crate::prelude::*;

async fn csv(api: &Client, query: &str) -> Vec<HashMap<String, String>> {
    let text = api.try_get(&format!("/tasks.csv?{query}")).await.text;
    let text = text.strip_prefix('\u{feff}').expect("a byte order mark");
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

async fn an_export_has_every_match_once(backend: Backend) {
    let Some(mut world) = World::on(backend).await else { return };
    world.connections += &connection("other", "staging", "");
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let parent = failed(&web, MINUTE, "配额不足");
    let child = under(&parent, failed(&web, MINUTE, "配额不足"));
    let family = store(&world, [parent, child]).await;
    let rest = store(&world, (1..=520).map(|n| succeeded(&web, "fleet.scale", n * HOUR, MINUTE))).await;

    let ids = async |query| csv(&api, query).await.iter().map(|row| row["id"].clone()).collect::<Vec<_>>();
    assert_eq!(ids("").await, [family.clone(), rest.clone()].concat());
    assert_eq!(ids("state=succeeded&q=WEB").await, rest);
    assert_eq!(ids("q=配额").await, family);
    assert_eq!(ids("q=nothing").await, [""; 0]);
    let rows = csv(&api, "state=failed").await;
    assert_eq!([&rows[1]["parent"], &rows[1]["error_class"]], [&family[0], "quota"]);

    let json = api.get("/tasks.json").await;
    assert_eq!(json.as_array().unwrap().iter().map(id).collect::<Vec<_>>(), [&family[..1], &rest].concat());
    assert_eq!(api.get("/tasks.json?state=failed").await, api.get("/tasks?state=failed").await["items"]);
    assert_eq!(api.get("/tasks.json?q=nothing").await, json!([]));
    assert_eq!(api.as_role("viewer", json!(["other"])).await.get("/tasks.json").await, json!([]));
}

on_both_databases!(an_export_has_every_match_once);

#[tokio::test]
async fn a_cell_is_never_a_formula_and_keeps_its_text() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let cases = [
        ("=1+1", "'=1+1"),
        ("+7 495", "'+7 495"),
        ("-2", "'-2"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t=1", "'\t=1"),
        ("＝1", "'＝1"),
        ("Квота; \"配额\",\r\n=1", "Квота; \"配额\",\r\n=1"),
    ];
    let task = |(n, (said, _)): (u32, &(&str, &str))| {
        let mut task = failed(&web, n * HOUR, said);
        (task.task.title, task.task.ticket) = ((*said).into(), Some((*said).into()));
        task
    };
    store(&world, (1..).zip(&cases).map(task)).await;
    let rows = csv(&api, "").await;
    for column in ["error", "title", "ticket"] {
        assert_eq!(rows.iter().map(|row| &row[column]).collect::<Vec<_>>(), cases.map(|(_, cell)| cell));
    }
}
