//! A task as Markdown.

use pulldown_cmark::{Event, Options, Parser, Tag};
use quarterdeck_core::task::{Change, Stage, TaskState};
use quarterdeck_core::time::Time;

use super::past::{HOUR, failed, refusal, store, under};
use crate::prelude::*;

#[tokio::test]
async fn a_report_says_what_happened_who_did_it_and_why_it_failed() {
    let world = World::new().await;
    let api = world.serve().await;
    let (web, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    world.sandbox.inject(refusal(403, "Quota exceeded for cores"));
    let plan = api.plan("fleet.scale", &gpu, size(5)).await;
    let why = json!({"ticket": "SUP-1", "reason": "Sale"});
    let task = api.post(&format!("/plans/{}/apply", id(&plan)), why).await.expect(202);
    let task = api.outcome(&task, "failed").await;
    api.post(&format!("/tasks/{}/notes", id(&task)), json!({"text": "Asked for more"})).await.expect(201);

    let reply = api.try_get(&format!("/tasks/{}/report", id(&task))).await;
    assert_eq!(reply.headers["content-type"], "text/markdown; charset=utf-8");
    for part in [
        "## Scale gpu from 3 to 5: failed\n",
        &format!("<{}/tasks/{}>", api.origin, id(&task)),
        &format!("- Cluster: web (`{}`", web["provider_id"].as_str().unwrap()),
        "- By: token:admin, in Quarterdeck\n- Ticket: SUP-1\n- Reason: Sale\n",
        &format!("```text\n{}\n```", task["error"]["message"].as_str().unwrap()),
        "- Class: Quota",
        "from `3` to `5`",
        "Asked for more",
    ] {
        assert!(reply.text.contains(part), "{part} is not in:\n{}", reply.text);
    }
}

#[tokio::test]
async fn times_are_in_the_zone_asked_for() {
    let world = World::new().await;
    let api = world.serve().await;
    let mut task = failed(&api.cluster("web").await, HOUR, "no");
    task.task.error.as_mut().unwrap().request_id = Some("req-1".into());
    // 2026-07-01T22:30:00Z
    task.task.started_at = Time::from_millis(1_782_945_000_000);
    let path = format!("/tasks/{}/report", store(&world, [task]).await[0]);
    for (zone, time) in [("", "2026-07-01 22:30:00 +00:00"), ("Europe/Berlin", "2026-07-02 00:30:00 +02:00")]
    {
        let report = api.try_get(&format!("{path}?zone={zone}")).await.text;
        assert!(report.contains(&format!("- Seen: {time}\n")), "{report}");
        assert!(report.contains("- Request id: `req-1`"), "{report}");
    }
    assert!(says(&api.try_get(&format!("{path}?zone=../etc/passwd")).await.expect(400), "`zone`"));
}

#[tokio::test]
async fn other_peoples_text_stays_text_and_loses_its_secrets() {
    let world = World::new().await;
    let api = world.serve().await;
    let web = api.cluster("web").await;
    let shape = async |said: &str| {
        let mut task = failed(&web, HOUR, said);
        (task.task.title, task.task.cluster_name) = (said.into(), said.into());
        (task.task.reason, task.task.provider_id) = (Some(said.into()), Some(said.into()));
        task.changes.push(Change::new("/a", said, said, json!({"b": said})));
        task.stages.push(Stage { message: Some(said.into()), ..Stage::new(said.into(), TaskState::Failed) });
        task.log(task.task.started_at, said);
        let child = under(&task, failed(&web, HOUR, said));
        let id = store(&world, [task, child]).await.remove(0);
        api.post(&format!("/tasks/{id}/notes"), json!({"text": said})).await.expect(201);
        let report = api.try_get(&format!("/tasks/{id}/report")).await.text;
        let mut markup = Vec::new();
        let mut read = String::new();
        for event in Parser::new_ext(&report, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(text) => read.push_str(&text),
                Event::Start(Tag::Link { .. }) => markup.push("link".to_owned()),
                Event::Code(_) => markup.push("code".to_owned()),
                other => markup.push(format!("{other:?}")),
            }
        }
        (markup, read)
    };

    let (plain, _) = shape("plain").await;
    for said in [
        "![x](http://127.0.0.1/a.png) [y](z) [^1] [[w]]",
        "<img src=x> <!-- &amp;",
        "a\n```\n# heading\n- item\n\n> quote\n````",
        "*b* _i_ ~~s~~ `c` $m$ \\ | x | ##",
    ] {
        let (markup, read) = shape(said).await;
        assert_eq!(markup, plain, "{said}");
        assert!(
            read.contains(&format!("{}: failed", said.split_whitespace().collect::<Vec<_>>().join(" "))),
            "{read}"
        );
        assert!(read.contains(said), "{read}");
    }
    let (_, read) = shape("join --token marker-1 via http://me:marker-2@proxy password=marker-3").await;
    assert!(read.contains("[redacted]") && !read.contains("marker"), "{read}");
}
