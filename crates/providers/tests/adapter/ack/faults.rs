use std::time::{Duration, SystemTime};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use quarterdeck_providers::Error;

use super::*;
use crate::support::pass;

async fn error_from(status: u16, body: &'static str) -> Error {
    let reply = move || (StatusCode::from_u16(status).unwrap(), [("x-acs-request-id", "R-header")], body);
    let gateway = Gateway::start(move |_| Some(reply().into_response())).await;
    gateway.connect().read_cluster(REGION, "c1", &Known::default()).await.unwrap_err()
}

fn with_header(reply: Option<Response>, name: &'static str, value: &str) -> Option<Response> {
    reply.map(|reply| ([(name, value)], reply).into_response())
}

#[tokio::test]
async fn every_spelling_of_an_error_is_read() {
    let xml = "<?xml version='1.0'?>\n<Error><RequestId>R-1</RequestId><Code>Bad</Code><Message>a &lt; b</Message></Error>";
    for (body, words, request) in [
        (r#"{"Code": "Bad", "Message": "a < b", "RequestId": "R-1"}"#, "a < b (Bad)", "R-1"),
        (r#"{"code": "422", "message": "no", "requestId": "R-1"}"#, "no (422)", "R-1"),
        (r#"{"code": 422, "message": "no", "request_id": "R-1"}"#, "no (422)", "R-1"),
        (r#"{"code": "Bad"}"#, "Bad", "R-header"),
        (xml, "a < b (Bad)", "R-1"),
        ("<html><Message>a page</Message></html>", "Bad Request", "R-header"),
        ("[]", "Bad Request", "R-header"),
    ] {
        let error = error_from(400, body).await;
        assert_eq!(
            (error.message, error.request_id.unwrap()),
            (format!("ACK answered 400: {words}"), request.into())
        );
    }
}

#[tokio::test]
async fn only_acks_own_word_means_gone() {
    assert_error!(
        error_from(404, r#"{"Code": "InvalidAccessKeyId.NotFound"}"#).await,
        Credential,
        "access_key_id"
    );
    assert_error!(error_from(404, r#"{"Code": "InvalidApi.NotFound"}"#).await, Provider, "endpoint");
    assert_error!(error_from(404, "").await, Provider, "proxy");
    for body in ["", "{}", "<html>", r#"{"cluster_id": "c2"}"#] {
        assert_error!(error_from(200, body).await, Provider, "DescribeClusterDetail");
    }
}

#[tokio::test]
async fn a_missing_permission_is_named_and_a_signatures_echo_is_not() {
    let error = error_from(403, r#"{"Code": "Forbidden.RAM", "Message": "Not authorized."}"#).await;
    assert!(error.message.starts_with("RAM does not allow cs:DescribeClusterDetail."), "{error}");
    for body in [
        r#"{"Code": "SignatureDoesNotMatch", "Message": "We signed ECHO"}"#,
        r#"{"Code": "New", "Message": "server string to sign is: ECHO"}"#,
    ] {
        let error = error_from(400, body).await;
        assert!(error.message.contains("signature") && !format!("{error:?}").contains("ECHO"), "{error:?}");
    }
}

#[tokio::test]
async fn a_skewed_clock_is_named_with_how_far_and_which_way() {
    let gap = Duration::from_secs(80 * 60);
    for (theirs, words) in
        [(SystemTime::now() - gap, "1h 20m ahead of"), (SystemTime::now() + gap, "1h 20m behind")]
    {
        let date = httpdate::fmt_http_date(theirs);
        let skewed = move |call: &Call| {
            with_header(fault(400, "InvalidTimeStamp.Expired"), "date", &date).filter(|_| call.earlier == 0)
        };
        let gateway = Gateway::start(skewed).await;
        let connection = gateway.connect();
        assert_error!(
            connection.list_clusters(REGION).await.unwrap_err(),
            Config,
            &format!("clock is {words}")
        );
        // It is no refusal of the key, so mending the clock is enough.
        connection.list_clusters(REGION).await.unwrap();
    }
}

#[tokio::test]
async fn throttling_as_a_400_is_retried_in_a_read_and_holds_the_whole_connection() {
    let gateway = Gateway::start(|call| {
        let pause = if call.is(LIST) { "20" } else { "60000" };
        with_header(fault(400, "Throttling.User"), "x-acs-retry-after", pause).filter(|_| call.earlier == 0)
    });
    let gateway = gateway.await;
    let connection = gateway.connect();
    connection.list_clusters(REGION).await.unwrap();
    let Err(SendError::NotNow(error)) = send(&connection, delete()).await else {
        panic!("it was not put off")
    };
    assert_error!(error, Throttled, "requests_per_second");
    assert_error!(connection.list_clusters("ap-1").await.unwrap_err(), Throttled, "asked for a pause");
    assert_eq!(gateway.all().len(), 3);
    pass(60).await;
    send(&connection, delete()).await.unwrap();
}

#[tokio::test]
async fn a_request_that_had_to_wait_is_dated_when_it_leaves() {
    let pause = || with_header(fault(400, "Throttling"), "x-acs-retry-after", "2000");
    let gateway = Gateway::start(move |call| pause().filter(|_| call.earlier == 0)).await;
    let connection = gateway.connect();
    send(&connection, delete()).await.unwrap_err();
    send(&connection, delete()).await.unwrap();
    let [first, second] = gateway.all().try_into().unwrap();
    let date = |call: &Call| humantime::parse_rfc3339(call.header("x-acs-date")).unwrap();
    assert!(date(&second) >= date(&first) + Duration::from_secs(2));
}

#[tokio::test]
async fn a_failed_write_is_sent_once_and_says_whether_it_may_have_been_done() {
    for (status, code, expected) in [
        (400, "InvalidParameter", "Refused"),
        (403, "Forbidden.RAM", "Refused"),
        (404, "ErrorClusterNotFound", "Refused"),
        (400, "SignatureNonceUsed", "Refused"),
        (400, "InvalidTimeStamp.Expired", "NotNow"),
        (400, "InvalidSecurityToken.Expired", "NotNow"),
        (400, "Throttling.Api", "NotNow"),
        (429, "", "NotNow"),
        (500, "InternalError", "Unknown"),
        (503, "Throttling", "Unknown"),
    ] {
        let gateway = Gateway::start(move |_| fault(status, code)).await;
        let failure = send(&gateway.connect(), delete()).await.unwrap_err();
        assert!(format!("{failure:?}").starts_with(expected), "{code}: {failure:?}");
        assert_eq!((gateway.all().len(), failure.into_error().request_id.unwrap()), (1, "R-1".into()));
    }
}
