//! Reads that the lab cannot stage: odd listings, what counts as gone, and Nova's lists.

use quarterdeck_core::facts::Facts;
use quarterdeck_core::magnum::{FLAVORS, KEYPAIRS, SERVERS, TEMPLATES};
use quarterdeck_core::plan::Verdict;
use quarterdeck_core::resource::Phase;
use quarterdeck_providers::Known;
use quarterdeck_sandbox::{Effect, Fault};
use serde_json::{Value, json};

use crate::support::{Backend, Mock, REGION, Target, answer, follow};

fn not_found(detail: String) -> Effect {
    Effect::fail(404, json!({"errors": [{"status": 404, "detail": detail}]}))
}

#[tokio::test]
async fn a_vanished_marker_restarts_the_listing_and_a_failed_page_fails_it() {
    let backend = Backend::sandbox().await;
    let (connection, sandbox) = (backend.member(), backend.sim());
    let ids: Vec<String> = (0..10).map(|n| sandbox.magnum().add_cluster(&format!("c{n}"))).collect();
    let vanished = || not_found(format!("Cluster {} could not be found.", ids[4]));
    sandbox.inject(Fault::once("GET", "marker=", vanished()));
    assert_eq!(connection.list_clusters(REGION).await.unwrap().len(), 10);
    assert_eq!(backend.calls("/clusters/detail"), 2 + 3);

    for effect in [vanished(), Effect::fail(403, "no"), Effect::fail(200, "{}"), Effect::fail(200, "<html>")]
    {
        sandbox.inject(Fault::new("marker=", effect));
        assert!(connection.list_clusters(REGION).await.is_err());
        sandbox.clear_faults();
    }
}

#[tokio::test]
async fn only_the_marker_is_taken_from_the_next_link() {
    let elsewhere = Mock::plain().await;
    let next = format!("{}/other/clusters?limit=1&marker=a%26b", elsewhere.url);
    let mock = Mock::start(move |seen| match seen.uri.query() {
        None if seen.is_listing() => Some(answer(200, json!({"clusters": [{"uuid": "a"}], "next": next}))),
        Some("marker=a%26b") => {
            Some(answer(200, json!({"clusters": [{"uuid": "a"}, {"uuid": "b"}], "next": null})))
        }
        _ => None,
    })
    .await;
    let listed = mock.connect("").list_clusters(REGION).await.unwrap();
    assert_eq!(listed.iter().map(|cluster| &cluster.provider_id).collect::<Vec<_>>(), ["a", "b"]);
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_listing_that_is_endless_or_broken_is_an_error() {
    let pages = [
        (json!({"clusters": [{"uuid": "a"}], "next": "/?marker=a"}), "does not end"),
        (json!({"clusters": [], "next": "/?marker=a"}), "does not end"),
        (json!({"clusters": [{"uuid": "a"}], "next": "/?page=2"}), "not with what"),
        (json!({"clusters": [{"uuid": "a"}, {"name": "b"}]}), "not with what"),
        (json!({"clusters": null}), "not with what"),
        (json!([]), "not with what"),
    ];
    for (page, words) in pages {
        let mock = Mock::start(move |seen| seen.is_listing().then(|| answer(200, &page))).await;
        assert_error!(mock.connect("").list_clusters(REGION).await.unwrap_err(), Provider, words);
    }
}

#[tokio::test]
async fn only_magnums_own_word_means_that_a_cluster_is_gone() {
    let backend = Backend::sandbox().await;
    let (connection, sandbox) = (backend.member(), backend.sim());
    let id = sandbox.magnum().add_cluster("web");
    let others = || {
        [
            Effect::fail(404, "<h1>404 Not Found</h1>"),
            Effect::fail(404, json!({"error": {"message": format!("no route for {id}")}})),
            not_found("The resource could not be found.".to_owned()),
        ]
    };
    for path in [id.as_str(), "/nodegroups", "/nodegroups/"] {
        for effect in others() {
            sandbox.inject(Fault::once("GET", path, effect));
            assert!(connection.read_cluster(REGION, &id, &Known::default()).await.is_err(), "{path}");
        }
    }
    assert_error!(
        connection.read_cluster(REGION, "web", &Known::default()).await.unwrap_err(),
        Provider,
        "something else"
    );

    // It goes between the read of the cluster and that of its groups.
    sandbox.inject(Fault::once("GET", &id, Effect::fail(200, sandbox.magnum().cluster(&id).unwrap())));
    sandbox.magnum().remove_cluster(&id).unwrap();
    assert_eq!(connection.read_cluster(REGION, &id, &Known::default()).await.unwrap(), None);
}

#[tokio::test]
async fn a_known_group_is_left_out_only_on_its_own_404() {
    let backend = Backend::sandbox().await;
    let (connection, sandbox) = (backend.member(), backend.sim());
    let id = sandbox.magnum().add_cluster("web");
    let known = ["kept", "gone"].map(|name| sandbox.magnum().add_group(&id, name, 1).unwrap());
    sandbox.magnum().remove_group(&id, "gone").unwrap();
    sandbox.inject(Fault::once("GET", "/nodegroups", Effect::fail(200, json!({"nodegroups": []}))));
    let cluster = connection.read_cluster(REGION, &id, &Known::fleets(&known)).await.unwrap().unwrap();
    assert_eq!(cluster.children.iter().map(|group| &group.summary.name).collect::<Vec<_>>(), ["kept"]);
}

#[tokio::test]
async fn statuses_become_phases_and_odd_fields_are_kept() {
    let health = json!({"api": "ok", "a.Ready": "True", "b.Ready": "False"});
    let cases = [
        (json!({}), Phase::Creating, None),
        (
            json!({"status": null, "name": null, "labels": null, "node_count": "3", "created_at": 7}),
            Phase::Creating,
            None,
        ),
        (json!({"status": "ROLLBACK_IN_PROGRESS"}), Phase::Updating, None),
        (json!({"status": "DELETE_COMPLETE"}), Phase::Deleting, None),
        (json!({"status": "CHECK_COMPLETE", "status_reason": "Done", "new": [{"x": 1}]}), Phase::Ready, None),
        (json!({"status": "UPDATE_COMPLETE", "health_status": "UNKNOWN"}), Phase::Ready, None),
        (
            json!({"status": "ROLLBACK_COMPLETE", "status_reason": "No cores"}),
            Phase::Degraded,
            Some("No cores"),
        ),
        (
            json!({"status": "UPDATE_COMPLETE", "health_status": "UNHEALTHY", "health_status_reason": health}),
            Phase::Degraded,
            Some("b.Ready: False"),
        ),
        (
            json!({"status": "DELETE_FAILED", "status_reason": "", "faults": {"secret-workers": "In use"}}),
            Phase::Failed,
            Some("secret-workers: In use"),
        ),
        (json!({"status": "MIGRATE_COMPLETE"}), Phase::Unknown, None),
        (json!({"status": "MIGRATE_FAILED", "status_reason": "Odd"}), Phase::Unknown, Some("Odd")),
    ];
    for (mut document, phase, reason) in cases {
        document["uuid"] = "id".into();
        let page = json!({"clusters": [document]});
        let mock = Mock::start(move |seen| seen.is_listing().then(|| answer(200, &page))).await;
        let read = mock.connect("").list_clusters(REGION).await.unwrap().remove(0);
        assert_eq!((read.summary.phase, read.summary.reason.as_deref()), (phase, reason), "{document}");
        assert_eq!(read.summary.provider_status.as_deref(), document["status"].as_str());
        assert_eq!((read.summary.name.as_str(), read.summary.size, read.account.as_str()), ("id", None, "p"));
        assert_eq!(read.document, document);
    }
}

#[tokio::test]
async fn only_kubernetes_templates_are_offered_and_they_are_redacted() {
    let page = json!({"clustertemplates": [
        {"uuid": "a", "name": "swarm", "coe": "swarm"},
        {"uuid": "b", "name": null, "coe": "kubernetes", "http_proxy": "http://me:pw@proxy", "labels": {"token": "t"}},
    ]});
    let mock =
        Mock::start(move |seen| (seen.uri.path() == "/v1/clustertemplates").then(|| answer(200, &page)))
            .await;
    let choices = mock.connect("").catalog(REGION, TEMPLATES, &Facts::default()).await.unwrap().unwrap();
    assert_eq!((choices.len(), choices[0].label.as_str()), (1, "b"));
    assert_eq!(choices[0].document["http_proxy"], "http://[redacted]@proxy");
    assert_eq!(choices[0].document["labels"]["token"], "[redacted]");
}

#[tokio::test]
async fn novas_lists_are_offered_while_it_answers() {
    let backend = Backend::sandbox().await;
    let connection = backend.member();
    let catalog = async |name| connection.catalog(REGION, name, &Facts::default()).await.unwrap();
    let flavors = catalog(FLAVORS).await.unwrap();
    assert!(
        flavors[0].value == "m1.small" && flavors[0].hint.as_ref().unwrap().contains("vCPU"),
        "{flavors:?}"
    );
    assert_eq!(catalog(KEYPAIRS).await.unwrap()[0].value, "lab-key");
    assert_eq!(catalog("volumes").await, None);
    backend.sim().inject(Fault::new("/v2.1", Effect::fail(403, "no")));
    assert_eq!((catalog(FLAVORS).await, catalog(KEYPAIRS).await), (None, None));
}

#[tokio::test]
async fn the_chosen_node_is_the_one_that_goes() {
    let backend = Backend::sandbox().await;
    let (connection, magnum) = (backend.member(), backend.sim().magnum());
    let id = magnum.add_cluster("web");
    // Enough for Nova's list to have pages.
    magnum.add_group(&id, "gpu", 7).unwrap();
    let group = Target::new(&connection, Some(&id)).group("gpu").await;
    let before = group.read().await;
    let about =
        Facts { cluster: group.look().await, fleet_id: Some(before.provider_id.clone()), ..Facts::default() };
    assert_eq!(connection.catalog(REGION, SERVERS, &about).await.unwrap().unwrap().len(), 7);

    let mut expected = before.children;
    let options = json!({"nodes_to_remove": [expected.remove(1).summary.address]});
    let (step, progress) = group.begin("fleet.scale", json!({"size": 6}), options).await;
    assert_eq!(follow(&group, &step, progress).await, Verdict::Succeeded);
    assert_eq!(group.read().await.children, expected);
}

#[tokio::test]
async fn a_node_is_its_address_and_has_no_status() {
    let backend = Backend::sandbox().await;
    let (connection, magnum) = (backend.member(), backend.sim().magnum());
    let id = magnum.add_cluster("web");
    magnum
        .set_group(&id, "default-worker", "node_addresses", json!(["10.0.0.7", null, "", "10.0.0.7"]))
        .unwrap();
    let nodes = Target::new(&connection, Some(&id)).group("default-worker").await.read().await.children;
    let [node] = nodes.as_slice() else { panic!("{nodes:?}") };
    assert_eq!((node.provider_id.as_str(), node.summary.name.as_str()), ("10.0.0.7", "10.0.0.7"));
    assert_eq!((node.summary.phase, &node.summary.provider_status), (Phase::Unknown, &None));
    assert_eq!(node.at("/address"), &Value::from("10.0.0.7"));
}
