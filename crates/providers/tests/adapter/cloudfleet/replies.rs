use quarterdeck_core::cloudfleet::operation;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::plan::{Goal, Step};
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_providers::{Known, Receipt, SendError, TypedSecrets};
use quarterdeck_sandbox::{Effect, Fault};
use serde_json::{Value, json};

use super::*;

async fn send(
    connection: &Connection,
    operation: &str,
    cluster: &str,
    body: Value,
) -> Result<Receipt, SendError> {
    let facts = Facts { fleet_id: Some("main".into()), ..Facts::default() };
    let step = Step::new("", operation, &facts, body, Goal::Gone);
    connection.send(REGION, Some(cluster), &step, &TypedSecrets::default()).await
}

#[tokio::test]
async fn a_new_id_is_taken_in_any_spelling_and_other_words_are_not() {
    const ID: &str = "2ae6557c-c61f-49c6-b4c1-a65473470a03";
    let (sandbox, connection, _) = start().await;
    let ids = [json!(ID).to_string(), format!("{ID}\n"), json!({"id": ID}).to_string()]
        .map(|body| (body, Some(ID)));
    let others = ["", "Created", "\"OK\"", "[]", "<html>"].map(|body| (body.to_owned(), None));
    for (body, id) in ids.into_iter().chain(others) {
        sandbox.inject(Fault::once("POST", "/v1/clusters", Effect::fail(201, &body)));
        let receipt = send(&connection, operation::CREATE_CLUSTER, "", json!({})).await.unwrap();
        assert_eq!(receipt.created_id.as_deref(), id, "{body}");
    }
}

#[tokio::test]
async fn a_reply_of_the_wrong_shape_is_an_error_that_names_the_call() {
    let (sandbox, connection, id) = start().await;
    for body in ["", "null", "{}", "{\"items\": []}", "[1]", "[{\"name\": \"x\"}]", "<html>"] {
        let misshape = |path: &str| sandbox.inject(Fault::once("GET", path, Effect::fail(200, body)));
        misshape("/clusters");
        assert_error!(connection.list_clusters(REGION).await.unwrap_err(), Provider, "Listing the clusters");
        misshape("/organization");
        let quota = connection.list_items(REGION, Kind::Quota, &[]).await;
        assert_error!(quota.unwrap_err(), Provider, "Reading the organization (GET /organization)");
        for (path, call) in
            [(&*id, "Reading a cluster"), ("/fleets", "Listing a"), ("/main", "Reading a fleet")]
        {
            misshape(path);
            assert_error!(
                connection.read_cluster(REGION, &id, &Known::default()).await.unwrap_err(),
                Provider,
                call
            );
        }
    }
}

#[tokio::test]
async fn it_takes_a_listing_and_a_direct_read_to_call_something_gone() {
    let (sandbox, connection, id) = start().await;
    let known = ["main".to_owned()];
    let fleets = async || {
        connection
            .read_cluster(REGION, &id, &Known::fleets(&known))
            .await
            .map(|read| read.map(|one| one.children.len()))
    };
    sandbox.inject(Fault::once("GET", "/fleets", Effect::fail(200, "[]")));
    assert_eq!(fleets().await, Ok(Some(1)));
    sandbox.cloudfleet().remove_fleet("edge", "main").unwrap();
    assert_eq!(fleets().await, Ok(Some(0)));
    sandbox.cloudfleet().remove_cluster("edge").unwrap();
    sandbox.inject(Fault::once("GET", &id, Effect::fail(404, "<h1>Not Found</h1>")));
    assert!(fleets().await.is_err());
    assert_eq!(fleets().await, Ok(None));
}

#[tokio::test]
async fn statuses_become_phases_and_an_unknown_one_keeps_its_word() {
    let (sandbox, connection, _) = start().await;
    for (status, ready, phase) in [
        ("creating", false, Phase::Creating),
        ("deployed", false, Phase::Degraded),
        ("deployed", true, Phase::Ready),
        ("disabled", false, Phase::Disabled),
        ("hibernating", true, Phase::Unknown),
    ] {
        sandbox.cloudfleet().set_cluster("edge", "status", status).unwrap();
        sandbox.cloudfleet().set_cluster("edge", "ready", ready).unwrap();
        let cluster = connection.list_clusters(REGION).await.unwrap().remove(0);
        assert_eq!((cluster.summary.phase, cluster.status()), (phase, status));
    }
}

#[tokio::test]
async fn an_edit_that_cannot_read_first_sends_nothing() {
    let (sandbox, connection, id) = start().await;
    let edit = async || send(&connection, operation::EDIT_FLEET, &id, json!({"limits": {"cpu": 1}})).await;
    for effect in [Effect::fail(404, ""), Effect::fail(200, json!({"id": "main"}))] {
        sandbox.inject(Fault::once("GET", "/fleets/main", effect));
        assert!(matches!(edit().await, Err(SendError::NotNow(_))));
    }
    sandbox.cloudfleet().remove_fleet("edge", "main").unwrap();
    assert!(matches!(edit().await, Err(SendError::Refused(_))));
    assert!(sandbox.writes().is_empty());
}

#[tokio::test]
async fn a_refusal_in_any_format_is_searched_for_the_fields_that_were_carried() {
    let (sandbox, connection, id) = start().await;
    let upcloud = json!({"enabled": true, "zone": "fi", "password": "carried-secret-value"});
    sandbox.cloudfleet().add_fleet_field("edge", "main", "upcloud", upcloud, true).unwrap();
    sandbox.cloudfleet().add_fleet_field("edge", "main", "age", 3, true).unwrap();
    for (body, words) in [
        ("age is read-only".to_owned(), "objects to /age, which"),
        (
            json!({"message": "Invalid", "errors": [{"path": "upcloud.zone"}]}).to_string(),
            "objects to /upcloud/zone, which",
        ),
        (json!({"message": "This message: none is enabled"}).to_string(), "also held /age, /upcloud, which"),
        ("got carried-secret-value".to_owned(), "got [redacted]"),
    ] {
        sandbox.inject(Fault::once("PUT", "/fleets/main", Effect::fail(400, body)));
        let refusal = send(&connection, operation::EDIT_FLEET, &id, json!({})).await.unwrap_err();
        assert_error!(refusal.into_error(), Invalid, words);
    }
}

#[tokio::test]
async fn a_kubeconfig_is_made_only_from_a_plain_https_endpoint() {
    let (sandbox, connection, id) = start().await;
    let download = async |endpoint: &str| {
        sandbox.cloudfleet().set_cluster(&id, "endpoint", endpoint).unwrap();
        connection.kubeconfig(REGION, &connection.list_clusters(REGION).await.unwrap()[0]).await
    };
    for endpoint in ["http://a.invalid", "https://me:pw@a.invalid", "pending", "https://a.invalid\nusers: []"]
    {
        assert!(download(endpoint).await.is_err(), "{endpoint}");
    }
    sandbox.cloudfleet().set_cluster("edge", "name", "x\"\nusers: [evil]").unwrap();
    let file: Value = serde_saphyr::from_str(&download("https://a.invalid").await.unwrap().text).unwrap();
    assert_eq!(file["clusters"][0]["cluster"], json!({"server": "https://a.invalid"}));
    let user = file["users"][0]["user"].as_object().unwrap();
    assert_eq!((user.len(), &user["exec"]["args"]), (1, &json!(["auth", "get-token"])));
    assert_eq!(file["current-context"], file["contexts"][0]["name"]);
}
