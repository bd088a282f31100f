//! What is sent how often, and what a failure is taken to mean.

use std::collections::BTreeSet;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use quarterdeck_core::magnum::operation::{CREATE_CLUSTER, DELETE_CLUSTER, DELETE_GROUP};
use quarterdeck_providers::{Connection, Environment, Receipt, SendError, TypedSecrets};
use quarterdeck_sandbox::{Effect, Fault};
use serde_json::{Value, json};

use crate::support::{
    Backend, Mock, REGION, Target, answer, cloud_at, configure, connect, eventually, pass, step, token,
};

async fn create(connection: &Connection) -> Result<Receipt, SendError> {
    let body = json!({"name": "web", "cluster_template_id": "k8s-v1.31.4"});
    connection.send(REGION, None, &step(CREATE_CLUSTER, None, body), &TypedSecrets::default()).await
}

fn meaning(outcome: Result<Receipt, SendError>) -> String {
    let (word, error) = match outcome.unwrap_err() {
        SendError::Refused(error) => ("refused", error),
        SendError::NotNow(error) => ("not now", error),
        SendError::Unknown(error) => ("unknown", error),
    };
    assert!(error.remedy.is_some());
    format!("{word}: {}", error.fault().code)
}

#[tokio::test]
async fn a_failed_write_is_sent_once_and_says_whether_it_may_have_been_done() {
    let (backend, elsewhere) = (Backend::sandbox().await, Mock::plain().await);
    let cases = [
        (Effect::fail(400, "{}"), "refused: invalid"),
        (Effect::fail(409, "{}"), "refused: invalid"),
        (Effect::fail(404, "<html>"), "refused: provider"),
        (Effect::Redirect(elsewhere.url.clone()), "refused: config"),
        (Effect::Throttle, "not now: throttled"),
        (Effect::fail(500, "{}"), "unknown: provider"),
        (Effect::fail(503, "<html>"), "unknown: provider"),
        (Effect::fail(200, "<html>Please sign in"), "unknown: provider"),
        (Effect::DropReply, "unknown: unreachable"),
    ];
    for (effect, expected) in cases {
        backend.sim().clear_requests();
        backend.sim().inject(Fault::once("POST", "/v1/clusters", effect));
        assert_eq!(meaning(create(&backend.member()).await), expected);
        assert_eq!(backend.sim().writes().len(), 1, "{expected}");
    }
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_write_that_times_out_is_unknown() {
    let backend = Backend::sandbox().await;
    let connection = backend.member();
    backend.sim().inject(Fault::new("/v1/clusters", Effect::ActThenHang));
    let (outcome, ()) = tokio::join!(create(&connection), async {
        eventually(async || backend.sim().writes().pop()).await;
        pass(31).await;
    });
    assert!(matches!(&outcome, Err(SendError::Unknown(error)) if error.message.contains("timed out")));
    assert_eq!(backend.sim().writes().len(), 1);
}

#[tokio::test]
async fn a_write_is_sent_again_after_one_401_and_no_more() {
    let backend = Backend::sandbox().await;
    let (connection, sandbox) = (backend.member(), backend.sim());
    let statuses = || sandbox.writes().iter().filter_map(|write| write.status).collect::<Vec<_>>();
    connection.standing(REGION).await.unwrap();
    sandbox.magnum().revoke_tokens();
    create(&connection).await.unwrap();
    assert_eq!((statuses(), backend.calls("/auth/tokens")), (vec![401, 202], 2));

    sandbox.clear_requests();
    sandbox.inject(Fault::new("/v1/clusters", Effect::fail(401, "{}")));
    assert_eq!(meaning(create(&connection).await), "refused: credential");
    assert_eq!((statuses(), backend.calls("/auth/tokens")), (vec![401, 401], 1));

    sandbox.magnum().set_password("demo", "changed-elsewhere").unwrap();
    assert_eq!(meaning(create(&connection).await), "not now: credential");
}

#[tokio::test]
async fn a_write_is_not_sent_again_into_another_project() {
    let backend = Backend::sandbox().await;
    let connection = connect(backend.dir(), backend.own_cloud(&backend.auth("science")));
    connection.standing(REGION).await.unwrap();
    backend.own_cloud(&backend.auth("staging"));
    backend.sim().magnum().revoke_tokens();
    assert_eq!(meaning(create(&connection).await), "not now: credential");
    assert_eq!(backend.sim().writes().len(), 1);
}

#[tokio::test]
async fn each_write_has_a_new_connection() {
    let mock =
        Mock::start(|seen| (seen.uri.path() == "/v1/clusters").then(|| answer(202, json!({"uuid": "a"}))))
            .await;
    let connection = mock.connect("");
    for _ in 0..2 {
        connection.list_clusters(REGION).await.unwrap();
        create(&connection).await.unwrap();
    }
    let mut peers = BTreeSet::new();
    for seen in mock.seen() {
        assert!(peers.insert(seen.peer) || seen.uri.path() != "/v1/clusters");
    }
    assert!(peers.len() < mock.seen().len(), "reads share connections");
}

#[tokio::test]
async fn a_write_that_could_not_connect_may_be_tried_later() {
    // Bound but not listening, so that nobody else is at the port.
    let hold = |address| {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(address).is_ok().then_some(socket)
    };
    let closed = hold("127.0.0.1:0".parse().unwrap()).unwrap();
    let connection =
        connect(std::path::Path::new(""), &cloud_at(&format!("http://{}", closed.local_addr().unwrap())));
    let Err(SendError::NotNow(error)) = create(&connection).await else { panic!() };
    assert_error!(error, Unreachable, "Could not connect to Keystone");

    let backend = Backend::sandbox().await;
    let connection = backend.member();
    connection.standing(REGION).await.unwrap();
    let magnum = backend.sim().requests().pop().unwrap().headers["host"].parse().unwrap();
    drop(backend);
    let _held = eventually(async || hold(magnum)).await;
    assert_eq!(meaning(create(&connection).await), "not now: unreachable");
}

#[tokio::test]
async fn a_read_is_tried_a_few_times_if_the_failure_may_pass() {
    let backend = Backend::sandbox().await;
    let cases = [
        (Effect::fail(502, "<html>"), 2, true, 3),
        (Effect::DropReply, 1, true, 2),
        (Effect::Throttle, 1, true, 2),
        (Effect::fail(500, "{}"), 9, false, 4),
        (Effect::fail(403, "{}"), 9, false, 1),
    ];
    for (effect, times, succeeds, calls) in cases {
        backend.sim().inject(Fault::new("/clusters/detail", effect).times(times));
        let listed = backend.member().list_clusters(REGION).await;
        assert_eq!((listed.is_ok(), backend.calls("/clusters/detail")), (succeeds, calls));
        backend.sim().clear_faults();
        backend.sim().clear_requests();
    }
}

#[tokio::test]
async fn retry_after_holds_the_whole_connection_but_not_for_ever() {
    let throttle = || (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "86400")]).into_response();
    let mock = Mock::start(move |seen| (seen.uri.path() == "/v1/clusters").then(throttle)).await;
    let connection = mock.connect("");
    assert_eq!(meaning(create(&connection).await), "not now: throttled");
    let calls = mock.seen().len();
    assert_error!(connection.list_clusters(REGION).await.unwrap_err(), Throttled, "asked for a pause");
    assert_eq!(
        (meaning(create(&connection).await).as_str(), mock.seen().len()),
        ("not now: throttled", calls)
    );
    pass(121).await;
    connection.list_clusters(REGION).await.unwrap();
}

#[tokio::test]
async fn a_huge_reply_is_refused() {
    let mock = Mock::start(|seen| seen.is_listing().then(|| answer(200, " ".repeat(33 << 20)))).await;
    assert_error!(mock.connect("").list_clusters(REGION).await.unwrap_err(), Provider, "larger than 32 MiB");
}

#[tokio::test]
async fn an_id_cannot_lead_a_call_elsewhere() {
    let mock = Mock::plain().await;
    let connection = mock.connect("");
    assert!(Target::new(&connection, Some("a/../b?c")).force(DELETE_CLUSTER, Value::Null).await.is_err());
    for group in [None, Some(""), Some("..")] {
        let delete = step(DELETE_GROUP, group.map(str::to_owned), Value::Null);
        let sent = connection.send(REGION, Some("a"), &delete, &TypedSecrets::default()).await;
        assert_eq!(meaning(sent), "refused: invalid");
    }
    assert_eq!(mock.seen().pop().unwrap().uri, "/v1/clusters/a%2F..%2Fb%3Fc");
}

#[tokio::test]
async fn plain_http_and_the_proxy_are_for_either_side_of_loopback() {
    // The mock's own port, spelt in a way that does not count as loopback.
    let mock = Mock::start(|seen| {
        let beyond = seen.origin.replace("127.0.0.1", "[::ffff:127.0.0.1]");
        seen.is_login().then(|| answer(201, token(&[("container-infra", "public", REGION, beyond)])))
    })
    .await;
    assert_error!(mock.connect("").list_clusters(REGION).await.unwrap_err(), Config, "allow_http");
    assert_eq!(mock.seen().len(), 1);

    let (proxy, mut environment) = (Mock::plain().await, Environment::empty(mock.dir.path()));
    environment.vars.insert("HTTP_PROXY".to_owned(), proxy.url.clone());
    let keys = format!("provider = 'magnum'\nallow_http = true\n{}", cloud_at(&mock.url));
    configure(&keys, mock.dir.path(), &environment).unwrap().list_clusters(REGION).await.unwrap();
    let proxied: Vec<String> = proxy.seen().iter().map(|seen| seen.uri.path().to_owned()).collect();
    assert_eq!(proxied, ["/v1", "/v1/clusters/detail"]);
}

#[tokio::test]
async fn a_read_only_connection_sends_nothing_and_gives_no_kubeconfig() {
    let backend = Backend::sandbox().await;
    backend.sim().magnum().add_cluster("web");
    let connection = backend.connect("lab-password", "read_only = true");
    let cluster = connection.list_clusters(REGION).await.unwrap().remove(0);
    backend.sim().clear_requests();
    assert_eq!(meaning(create(&connection).await), "refused: read_only");
    assert_error!(connection.kubeconfig(REGION, &cluster).await.err().unwrap(), ReadOnly, "read_only");
    assert_eq!(backend.sim().requests(), []);
}
