use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use quarterdeck_providers::acs3::{self, Message};

use super::*;
use crate::support::directory_in;

#[test]
fn every_vector_is_reproduced() {
    let Some(dir) = directory_in("QUARTERDECK_TEST_SHARED") else { return };
    let file = std::fs::read(dir.join("providers/ack-signing-vectors.json")).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    let vectors = Vec::from_iter(
        ["vectors", "published_examples"].iter().flat_map(|list| file[list].as_array().unwrap()),
    );
    assert!(vectors.len() >= 17);
    for vector in vectors {
        let text = |key: &str| vector[key].as_str().unwrap();
        let (path, query) = text("raw_target").split_once('?').unwrap_or((text("raw_target"), ""));
        let segments =
            path.split('/').map(|part| acs3::encode(&percent_decode_str(part).decode_utf8().unwrap()));
        let path = &Vec::from_iter(segments).join("/");
        let query = &acs3::query(url::form_urlencoded::parse(query.as_bytes()).into_owned());
        let names = vector["signed_headers"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        let mut headers =
            Vec::from_iter(names.rev().map(|name| (name, vector["headers"][name].as_str().unwrap())));
        for answer in ["authorization", "authorization_minimal"] {
            let message = Message {
                method: text("method"),
                path,
                query,
                headers: &headers,
                body: text("body").as_bytes(),
            };
            let signed = acs3::authorization(text("access_key_id"), text("secret"), &message);
            assert_eq!(signed, text(answer), "{}", text("name"));
            headers.retain(|(name, _)| !matches!(*name, "accept" | "user-agent"));
        }
    }
}

/// Signs what arrived, as it arrived.
#[track_caller]
pub fn assert_signed(call: &Call, key_id: &str, secret: &str) {
    let all = call.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap()));
    let headers = Vec::from_iter(
        all.filter(|(name, _)| name.starts_with("x-acs-") || ["host", "content-type"].contains(name)),
    );
    let (path, query) = (call.uri.path(), call.uri.query().unwrap_or_default());
    let message = Message { method: call.method.as_str(), path, query, headers: &headers, body: &call.bytes };
    assert_eq!(call.header("authorization"), acs3::authorization(key_id, secret, &message));
    assert_eq!(call.header("x-acs-content-sha256"), acs3::hash(&call.bytes));
}

#[tokio::test]
async fn what_is_signed_is_what_is_sent() {
    let gateway = Gateway::answering(vec![]).await;
    let connection = gateway.connect();
    send(&connection, step("CreateClusterNodePool", json!({"nodepool_info": {"name": "节点 a"}})))
        .await
        .unwrap();
    send(&connection, step("RemoveNodePoolNodes", json!({"instance_ids": ["a b*+~"], "drain_node": true})))
        .await
        .unwrap();
    let odd = Step { item_id: Some("a/../b c:d*?#%".to_owned()), ..step("PauseTask", Value::Null) };
    send(&connection, odd).await.unwrap();

    let [with_body, with_query, bare] = gateway.all().try_into().unwrap();
    for call in [&with_body, &with_query, &bare] {
        assert_signed(call, KEY_ID, SECRET);
        assert_eq!(format!("http://{}", call.header("host")), gateway.url);
        assert_eq!((call.header("x-acs-version"), call.header("x-acs-date").len()), ("2015-12-15", 20));
    }
    assert_eq!(with_body.header("content-type"), "application/json; charset=utf-8");
    assert_eq!(with_query.uri.query(), Some("drain_node=true&instance_ids=%5B%22a%20b%2A%2B~%22%5D"));
    assert_eq!(bare.uri, "/tasks/a%2F..%2Fb%20c%3Ad%2A%3F%23%25/pause");
    assert_eq!((bare.header("content-length"), bare.header("content-type")), ("0", ""));
}

#[tokio::test]
async fn an_id_that_would_vanish_from_the_path_is_not_sent() {
    let gateway = Gateway::answering(vec![]).await;
    let connection = gateway.connect();
    for id in [Some(""), Some("."), Some(".."), None] {
        let step =
            Step { fleet_id: id.map(str::to_owned), ..step("DeleteClusterNodepool", json!({"force": true})) };
        assert!(matches!(send(&connection, step).await, Err(SendError::Refused(_))), "{id:?}");
    }
    assert!(gateway.all().is_empty());
}

#[tokio::test]
async fn each_attempt_is_signed_anew() {
    let gateway = Gateway::start(|call| match call.earlier {
        0 => fault(503, "ServiceUnavailable"),
        1 => fault(400, "SignatureNonceUsed"),
        _ => None,
    });
    let gateway = gateway.await;
    assert_eq!(gateway.connect().list_clusters(REGION).await.unwrap().len(), 1);
    let calls = gateway.all();
    calls.iter().for_each(|call| assert_signed(call, KEY_ID, SECRET));
    assert_eq!(BTreeSet::from_iter(calls.iter().map(|call| call.header("x-acs-signature-nonce"))).len(), 3);
}
