use axum::response::Response;
use futures_util::future::join_all;

use super::config::{connect_to, file, profile};
use super::signing::assert_signed;
use super::*;
use crate::support::{pass, write};

const ARN: &str = "acs:ram::1234:role/deck";

fn role(more: Value) -> String {
    file(with(profile(json!({"mode": "ramrolearn", "ram_role_arn": ARN, "expired_seconds": 3600})), more))
}

/// Numbered keys, which last 20 minutes by a clock that is years behind ours.
fn grant(call: &Call) -> Option<Response> {
    let n = Some(call.earlier).filter(|_| call.is("AssumeRole"))?;
    let keys = json!({"AccessKeyId": format!("STS.{n}"), "AccessKeySecret": format!("marker-secret-{n}"),
        "SecurityToken": format!("marker-token-{n}"), "Expiration": "2001-01-01T00:20:00Z"});
    let mut reply = ok(&json!({"Credentials": keys}))?;
    reply.headers_mut().insert("date", "Mon, 01 Jan 2001 00:00:00 GMT".parse().unwrap());
    Some(reply)
}

async fn key_in_use(gateway: &Gateway, connection: &Connection) -> String {
    connection.list_clusters(REGION).await.unwrap();
    gateway.last().key_id().to_owned()
}

#[tokio::test]
async fn a_role_is_assumed_once_and_renewed_before_it_ends() {
    let gateway = Gateway::start(grant).await;
    let connection = connect_to(&gateway, role(json!({"external_id": "e 1"})));
    let list_at_once = async || join_all((0..5).map(|_| key_in_use(&gateway, &connection))).await;
    assert_eq!(list_at_once().await, ["STS.0"; 5]);
    assert_signed(&gateway.last(), "STS.0", "marker-secret-0");
    assert_eq!(gateway.last().header("x-acs-security-token"), "marker-token-0");
    let [asked] = gateway.calls("AssumeRole").try_into().unwrap();
    assert_signed(&asked, KEY_ID, SECRET);
    assert_eq!((asked.uri.path(), asked.header("x-acs-version")), ("/", "2015-04-01"));
    let query = json!({"RoleArn": ARN, "RoleSessionName": "quarterdeck", "DurationSeconds": "3600", "ExternalId": "e 1"});
    assert_eq!(json!(asked.query()), query);

    let before = (connection.log_in().await.unwrap(), connection.standing(REGION).await.unwrap());
    assert_eq!(before.0.account, "1234");
    pass(15 * 60).await;
    assert_eq!(key_in_use(&gateway, &connection).await, "STS.0");
    pass(3 * 60 + 1).await;
    assert_eq!(list_at_once().await, ["STS.1"; 5]);
    assert_eq!((connection.log_in().await.unwrap(), connection.standing(REGION).await.unwrap()), before);

    write(gateway.dir.path().join("config.json"), role(json!({"ram_role_arn": "acs:ram::1234:role/other"})));
    assert_ne!(connection.standing(REGION).await.unwrap().scope, before.1.scope);
    assert_eq!(key_in_use(&gateway, &connection).await, "STS.2");
}

#[tokio::test]
async fn keys_that_still_hold_outlast_an_outage_of_sts() {
    let down = |call: &Call| call.is("AssumeRole") && call.earlier > 0;
    let gateway =
        Gateway::start(move |call| if down(call) { fault(500, "InternalError") } else { grant(call) }).await;
    let connection = connect_to(&gateway, role(json!({})));
    connection.log_in().await.unwrap();
    pass(18 * 60 + 1).await;
    assert_eq!(key_in_use(&gateway, &connection).await, "STS.0");
    pass(2 * 60).await;
    assert_error!(connection.list_clusters(REGION).await.unwrap_err(), Provider, "was not assumed");
}

#[tokio::test]
async fn a_token_that_ends_early_is_replaced_and_a_write_waits_for_that() {
    let ended =
        |call: &Call| call.key_id() == "STS.0" || (call.key_id() == "STS.1" && call.is("DeleteCluster"));
    let expired = || fault(400, "InvalidSecurityToken.Expired");
    let gateway = Gateway::start(move |call| if ended(call) { expired() } else { grant(call) }).await;
    let connection = connect_to(&gateway, role(json!({})));
    assert_eq!(key_in_use(&gateway, &connection).await, "STS.1");
    // Keys that have just replaced refused ones are kept for a minute.
    for wait in [0, 0, 61] {
        pass(wait).await;
        assert!(matches!(send(&connection, delete()).await, Err(SendError::NotNow(_))));
    }
    assert_eq!((gateway.calls("DeleteCluster").len(), gateway.calls("AssumeRole").len()), (3, 2));
    send(&connection, delete()).await.unwrap();
    assert_eq!(gateway.last().key_id(), "STS.2");
}

#[tokio::test]
async fn a_roles_keys_that_are_refused_twice_rest_the_login_for_a_minute_only() {
    let is_ended = |call: &Call| ["STS.0", "STS.1"].contains(&call.key_id());
    let expired = || fault(400, "InvalidSecurityToken.Expired");
    let gateway = Gateway::start(move |call| if is_ended(call) { expired() } else { grant(call) }).await;
    let connection = connect_to(&gateway, role(json!({})));
    assert_error!(connection.log_in().await.unwrap_err(), Credential, "within a minute");
    pass(61).await;
    assert_eq!(key_in_use(&gateway, &connection).await, "STS.2");
}

#[tokio::test]
async fn sts_is_asked_where_it_is_named_and_left_alone_after_refusing() {
    let (gateway, sts) =
        (Gateway::answering(vec![]).await, Gateway::start(|_| fault(403, "NoPermission")).await);
    let connection = connect_to(&gateway, role(json!({"sts_endpoint": sts.url})));
    for _ in 0..2 {
        assert_error!(connection.log_in().await.unwrap_err(), Credential, "sts:AssumeRole");
    }
    assert_eq!((gateway.all().len(), sts.all().len()), (0, 1));
}

#[tokio::test]
async fn a_refused_key_is_left_alone_until_time_an_admin_or_a_new_file() {
    let stale = |call: &Call| call.header("x-acs-security-token") != "marker-new";
    let gateway =
        Gateway::start(move |call| fault(400, "InvalidSecurityToken.Expired").filter(|_| stale(call))).await;
    let token = |token| file(profile(json!({"mode": "StsToken", "sts_token": token})));
    let connection = connect_to(&gateway, token("marker-old"));
    let tries = async || {
        assert_error!(connection.log_in().await.unwrap_err(), Credential, "after 15 minutes");
        assert_error!(connection.list_clusters(REGION).await.unwrap_err(), Credential, "security_token");
        assert!(matches!(send(&connection, delete()).await, Err(SendError::NotNow(_))));
        gateway.all().len()
    };
    assert_eq!((tries().await, tries().await), (1, 1));
    connection.forget_refusal();
    assert_eq!(tries().await, 2);
    pass(15 * 60).await;
    assert_eq!(tries().await, 3);

    write(gateway.dir.path().join("config.json"), token("marker-new"));
    for _ in 0..2 {
        connection.log_in().await.unwrap();
    }
    assert_eq!(gateway.all().len(), 4);
}

#[tokio::test]
async fn one_region_that_refuses_or_fails_does_not_stop_the_others() {
    for (status, code) in [(404, "InvalidAccessKeyId.NotFound"), (403, "Forbidden.RAM")] {
        let gateway =
            Gateway::start(move |call| fault(status, code).filter(|_| call.uri.path().contains("ap-1")))
                .await;
        let keys = format!(
            "regions = ['{REGION}', 'ap-1', 'ap-1']\naccess_key_id = 'a'\naccess_key_secret = '{SECRET}'"
        );
        let connection = gateway.connect_with(&keys);
        assert_eq!(connection.log_in().await.unwrap().regions, ["ap-1", REGION]);
        assert!(connection.list_clusters("ap-1").await.unwrap_err().message.contains(code));
        assert_eq!(connection.list_clusters(REGION).await.unwrap().len(), 1);
    }
}

#[tokio::test]
async fn another_key_sees_the_same_cluster_from_another_standing() {
    let gateway = Gateway::answering(vec![]).await;
    let (one, other) =
        (gateway.connect(), connect_to(&gateway, file(profile(json!({"access_key_id": "second"})))));
    assert_eq!(one.list_clusters(REGION).await, other.list_clusters(REGION).await);
    assert_ne!(one.standing(REGION).await.unwrap().scope, other.standing(REGION).await.unwrap().scope);
    assert_ne!(one.log_in().await.unwrap().account, other.log_in().await.unwrap().account);
    assert_eq!(one.log_in().await, gateway.connect().log_in().await);
}
