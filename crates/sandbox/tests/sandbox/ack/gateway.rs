//! Signatures, nonces, dates, tokens and faults.

use jiff::Timestamp;
use quarterdeck_sandbox::{Effect, Fault, Keys};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{Caller, Headers, code, path_in};
use crate::client::read;

const SHOW: &str = "DescribeClusterDetail GET /clusters/{c}";
const SCALE: &str = "ScaleClusterNodePool POST /clusters/{c}/nodepools/{p}";

/// The vector's request, to a gateway that has this secret and the vector's time.
fn replay(caller: &Caller, vector: &Value, answer: &str, secret: &str) -> RequestBuilder {
    let text = |key: &str| vector[key].as_str().unwrap().to_owned();
    let token = vector["security_token"].as_str().map(str::to_owned);
    caller.ack().add_keys(Keys { id: text("access_key_id"), secret: secret.to_owned(), token });
    let date: Timestamp = vector["headers"]["x-acs-date"].as_str().unwrap().parse().unwrap();
    caller.ack().shift_clock(date.as_second() - Timestamp::now().as_second());
    let url = format!("{}{}", caller.ack().url(), text("raw_target"));
    let request = caller.http.request(text("method").parse().unwrap(), url).body(text("body"));
    let headers = vector["headers"].as_object().unwrap().iter();
    let request =
        headers.fold(request, |request, (name, value)| request.header(name, value.as_str().unwrap()));
    request.header("authorization", text(answer))
}

#[tokio::test]
async fn every_signing_vector_is_let_in_and_only_with_its_secret() {
    let Some(shared) = path_in("QUARTERDECK_TEST_SHARED") else { return };
    let file = std::fs::read(shared.join("providers/ack-signing-vectors.json")).unwrap();
    let file: Value = serde_json::from_slice(&file).unwrap();
    let vectors = ["vectors", "published_examples"].map(|key| file[key].as_array().unwrap().clone()).concat();
    assert!(vectors.len() > 1);
    for answer in ["authorization", "authorization_minimal"] {
        let caller = Caller::start().await;
        for vector in &vectors {
            let (_, wrong) = read(replay(&caller, vector, answer, "wrong").send().await.unwrap()).await;
            assert_eq!(wrong["Code"], "SignatureDoesNotMatch", "{}", vector["name"]);
            if let ("authorization", Some(to_sign)) = (answer, vector["string_to_sign"].as_str()) {
                assert!(wrong["Message"].as_str().unwrap().contains(to_sign), "{wrong}");
            }
            let request = replay(&caller, vector, answer, vector["secret"].as_str().unwrap());
            let (_, right) = read(request.send().await.unwrap()).await;
            // The worked example is a call to another product, which is noticed after the signature.
            let expected = (vector["headers"]["x-acs-version"] != "2015-12-15").then_some("InvalidVersion");
            assert_eq!(right["Code"].as_str(), expected, "{}: {right}", vector["name"]);
        }
    }
}

#[tokio::test]
async fn a_request_that_is_not_as_signed_or_not_whole_is_refused() {
    let caller = Caller::start().await;
    let scale = |change: &dyn Fn(&mut Headers)| caller.request(SCALE, &json!({"count": 1}), change);
    let with = |name, value: &str| scale(&|headers| drop(headers.insert(name, value.to_owned())));
    let without = |name| scale(&|headers| drop(headers.remove(name)));
    for (request, expected) in [
        (scale(&|_| {}).body(r#"{"count":2}"#), "ContentSHA256NotMatched"),
        (scale(&|_| {}).query(&[("added", "later")]), "SignatureDoesNotMatch"),
        (scale(&|_| {}).header("x-acs-unsigned", "1"), "IncompleteSignature"),
        (without("content-type").header("content-type", "application/json"), "IncompleteSignature"),
        (without("host"), "IncompleteSignature"),
        (without("x-acs-signature-nonce"), "IncompleteSignature"),
        (with("x-acs-date", &format!("{:.3}", Timestamp::now())), "IllegalTimestamp"),
        (with("x-acs-version", "2018-04-18"), "InvalidVersion"),
        (with("x-acs-action", "ModifyClusterNodePool"), "InvalidAction.NotFound"),
        (with("x-acs-action", "GetUpgradeStatus"), "InvalidApi.Offline"),
    ] {
        assert_eq!(code(request).await, expected);
    }
    assert_eq!(caller.pool("/status/total_nodes"), 5);

    let request = scale(&|_| {});
    assert_eq!(code(request.try_clone().unwrap()).await, "");
    assert_eq!(code(request).await, "SignatureNonceUsed");
    assert_eq!(caller.pool("/status/total_nodes"), 6);
}

#[tokio::test]
async fn a_skewed_clock_is_refused_and_shows_in_the_date() {
    let caller = Caller::start().await;
    for (minutes, expected) in
        [(10, ""), (-10, ""), (20, "InvalidTimeStamp.Expired"), (-20, "InvalidTimeStamp.Expired")]
    {
        caller.ack().shift_clock(minutes * 60);
        assert_eq!(caller.refusal(SHOW, Value::Null).await, expected);
    }
    caller.ack().shift_clock(-86_400);
    let before = Timestamp::now().as_second();
    let reply = caller.request(SHOW, &Value::Null, |_| {}).send().await.unwrap();
    let [date] = Vec::from_iter(reply.headers().get_all("date")).try_into().unwrap();
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).unwrap();
    assert!((before..=Timestamp::now().as_second()).contains(&(date.as_second() + 86_400)));
}

#[tokio::test]
async fn an_assumed_role_expires() {
    let mut caller = Caller::start().await;
    caller.ack().set_role_lifetime(300);
    let role = "RoleArn=acs%3Aram%3A%3A1629816800000042%3Arole%2Fquarterdeck";
    let assume = |seconds| format!("AssumeRole POST /?DurationSeconds={seconds}&{role}&RoleSessionName=test");
    assert_eq!(caller.refusal(&assume(899), Value::Null).await, "InvalidParameter.DurationSeconds");
    let issued = caller.get(&assume(3600)).await;
    let text = |key: &str| issued["Credentials"][key].as_str().unwrap().to_owned();
    caller.keys =
        Keys { id: text("AccessKeyId"), secret: text("AccessKeySecret"), token: Some(text("SecurityToken")) };
    caller.get(SHOW).await;
    caller.ack().shift_clock(300);
    assert_eq!(caller.refusal(SHOW, Value::Null).await, "InvalidSecurityToken.Expired");
    assert!(caller.sandbox.secrets().contains(&text("SecurityToken")));
    assert_eq!(caller.sandbox.writes(), []);
}

#[tokio::test]
async fn faults_and_the_log_work_as_for_the_others() {
    let caller = Caller::start().await;
    let meet = async |effect| {
        caller.sandbox.inject(Fault::once("POST", "/nodepools/", effect).service("ack"));
        caller.request(SCALE, &json!({"count": 1}), |_| {}).send().await
    };
    assert_eq!(meet(Effect::Throttle).await.unwrap().headers()["x-acs-retry-after"], "1000");
    meet(Effect::Ignore).await.unwrap();
    assert_eq!(caller.pool("/status/total_nodes"), 5);
    meet(Effect::DropReply).await.unwrap_err();
    assert_eq!(caller.pool("/status/total_nodes"), 6);
    let statuses = Vec::from_iter(caller.sandbox.writes().iter().map(|write| write.status));
    assert_eq!(statuses, [Some(400), Some(202), None]);
}
