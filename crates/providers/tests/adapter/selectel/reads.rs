//! Listings, deep reads, the feed and kubeconfigs.

use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use quarterdeck_providers::Known;
use quarterdeck_sandbox::{Effect, Fault};
use serde_json::json;

use super::*;
use crate::support::{eventually, pass};

#[tokio::test]
async fn only_selectels_own_list_is_a_listing() {
    for (status, body) in [
        (404, r#"{"error": {"message": "not found"}}"#),
        (404, "404 page not found"),
        (200, "<h1>Sign in</h1>"),
        (200, "{}"),
        (200, "[]"),
        (204, ""),
        (200, r#"{"clusters": {}}"#),
        (200, r#"{"clusters": [{"id": "a"}, {"name": "no id"}]}"#),
        (200, r#"{"clusters": [7]}"#),
    ] {
        let connection = mock(move |_| (status, body.to_owned())).await;
        assert_error!(connection.list_clusters(REGION).await.unwrap_err(), Provider, "Selectel answered");
    }
}

#[tokio::test]
async fn a_listing_has_each_of_the_regions_clusters_once_whatever_their_fields() {
    let clusters = json!([
        {"id": "a", "region": REGION, "status": "HIBERNATED"},
        {"id": "a", "region": REGION},
        {"id": "b", "region": "ru-1"},
        {"id": "c", "name": 7, "status": null, "kube_version": [], "created_at": "soon"},
    ]);
    let listed = mock(move |_| ok(json!({"clusters": clusters}))).await.list_clusters(REGION).await.unwrap();
    let seen: Vec<_> =
        listed.iter().map(|one| (&*one.summary.name, one.summary.phase, one.status())).collect();
    assert_eq!(seen, [("a", Phase::Unknown, "HIBERNATED"), ("c", Phase::Unknown, "")]);
}

#[tokio::test]
async fn only_selectels_own_word_makes_a_cluster_or_a_group_gone() {
    let (sandbox, connection, id) = sandbox().await;
    let known = [sandbox.selectel().add_group(&id, 2).unwrap()];
    let read = async || connection.read_cluster(REGION, &id, &Known::fleets(&known)).await;
    for (path, effect) in [
        (id.as_str(), Effect::fail(404, "<h1>Not Found</h1>")),
        (id.as_str(), Effect::fail(200, json!({"cluster": {"id": "another"}}))),
        ("/nodegroups", Effect::fail(404, json!({"error": {"message": "not found"}}))),
        ("/nodegroups", Effect::fail(200, "{}")),
    ] {
        sandbox.inject(Fault::once("GET", path, effect));
        read().await.unwrap_err();
    }

    sandbox.inject(Fault::once("GET", "/nodegroups", Effect::fail(200, json!({"nodegroups": []}))));
    assert_eq!(read().await.unwrap().unwrap().summary.size, Some(2));
    sandbox.selectel().remove_group(&id, &known[0]).unwrap();
    assert_eq!(read().await.unwrap().unwrap().children, []);
    sandbox.selectel().remove_cluster(&id).unwrap();
    assert_eq!(read().await.unwrap(), None);
}

#[tokio::test]
async fn task_details_are_fetched_once_each_and_a_few_at_a_time() {
    let (sandbox, connection, id) = sandbox().await;
    let group = sandbox.selectel().add_group(&id, 1).unwrap();
    (2..6).for_each(|count| sandbox.selectel().resize_group(&id, &group, count).unwrap());
    let read = async || connection.read_cluster(REGION, &id, &Known::default()).await.unwrap().unwrap().tasks;
    for detailed in [3, 5, 5] {
        let tasks = read().await.unwrap();
        let calls =
            sandbox.requests().iter().filter(|call| call.path.contains("with_task_details=true")).count();
        let have = tasks.iter().filter(|task| task.document["task_data"].is_object()).count();
        assert_eq!((tasks.len(), calls, have), (5, detailed, detailed));
    }

    sandbox.selectel().upgrade_minor(&id).unwrap();
    sandbox.inject(Fault::new("/tasks/", Effect::fail(403, "no")));
    assert_eq!(read().await.unwrap().pop().unwrap().kind, "cluster.upgrade");
    sandbox.inject(Fault::new("/tasks", Effect::fail(403, "no")));
    assert_eq!(read().await, None);
}

#[tokio::test]
async fn a_feed_that_hangs_is_given_up_and_the_cluster_is_read_without_it() {
    let (sandbox, connection, id) = sandbox().await;
    sandbox.inject(Fault::once("GET", "/tasks", Effect::ActThenHang));
    let known = Known::default();
    let (read, ()) = tokio::join!(connection.read_cluster(REGION, &id, &known), async {
        eventually(async || sandbox.requests().into_iter().find(|call| call.path.contains("/tasks"))).await;
        pass(20).await;
        // Once the timers have had a turn, the feed arrives after all.
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
        sandbox.clear_faults();
    });
    assert_eq!(read.unwrap().unwrap().tasks, None);
}

#[tokio::test]
async fn a_kubeconfig_that_names_a_program_or_a_file_is_not_passed_on() {
    let file = |cluster: &str, user: &str| {
        format!(
            "clusters: [{{name: k, cluster: {{{cluster}}}}}]\nusers: [{{name: u, user: {{{user}}}}}]\n\
             contexts: [{{name: c, context: {{cluster: k, user: u}}}}]\n"
        )
    };
    let (server, keys) =
        ("server: 'https://192.0.2.1'", "client-certificate-data: a, client-key-data: marker");
    let cluster = Reading::new(Kind::Cluster, "id".into(), Summary::default(), Value::Null);
    for (yaml, words) in [
        (file(server, &format!("{keys}, exec: {{command: sh}}")), "`exec`"),
        (file(server, &format!("{keys}, tokenFile: token")), "`tokenFile`"),
        (file(&format!("{server}, certificate-authority: ca.pem"), keys), "`certificate-authority`"),
        (file("server: 'http://192.0.2.1'", keys), "https://"),
        (file(server, ""), "no credential"),
        ("<h1>marker</h1>".to_owned(), "not a kubeconfig"),
        ("client-key-data: [marker".to_owned(), "not a kubeconfig"),
        (String::new(), "not a kubeconfig"),
    ] {
        let error =
            mock(move |_| (200, yaml.clone())).await.kubeconfig(REGION, &cluster).await.err().unwrap();
        assert!(error.message.contains(words) && !error.message.contains("marker"), "{error}");
    }

    let yaml = file(&format!("{server}, insecure-skip-tls-verify: true"), keys);
    let text = mock(move |_| (200, yaml.clone())).await.kubeconfig(REGION, &cluster).await.unwrap().text;
    assert!(text.contains("client-key-data: marker") && !text.contains("insecure"), "{text}");
}
