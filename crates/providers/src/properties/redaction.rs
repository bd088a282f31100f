use fastrand::Rng;
use quarterdeck_core::resource::{Kind, Reading, Summary};
use quarterdeck_core::task::{ProviderTask, Report, TaskState};
use serde_json::{Value, json};

use super::noise::{pick, text_like, value};
use super::{MARKER, with_each_seed};
use crate::redact::Redactor;
use crate::without_secrets;

const SAID: &[&str] = &[
    "ran join.sh --zone b --token  a1 --password 'a b'",
    r#"sent {\"login_password\":\"a b\",\"n\":1}"#,
    "user: é\n  password: 'c3'\n",
    "他的密码是Abc12345，请修改",
    "-H 'Authorization: Bearer abc123def' via https://me:pw@proxy/",
];

fn said(rng: &mut Rng) -> String {
    text_like(rng, SAID)
}

fn password(rng: &mut Rng) -> String {
    let signs = ['a', '1', ' ', '@', '/', ':', '=', '"', '\\', '\'', '%', 'é', '密'];
    let mut end = || String::from_iter((0..rng.u8(..5)).map(|_| pick(rng, &signs)));
    format!("{}{MARKER}{}", end(), end())
}

/// As a provider might echo it, with noise on both sides.
fn quoting(rng: &mut Rng, secret: &str) -> String {
    let quote = match rng.u8(..4) {
        0 => secret.to_owned(),
        1 => format!("--set p='{secret}'"),
        2 => json!({"sent": secret}).to_string(),
        _ => format!("https://me:{secret}@proxy:3128/"),
    };
    if rng.bool() { quote } else { format!("{} {quote} {}", said(rng), said(rng)) }
}

/// All that is left of a cluster and a task that each have `document`, and fail with `reason`.
fn redacted(redactor: &Redactor, document: Value, reason: String) -> String {
    let summary = Summary { reason: Some(reason.clone()), ..Summary::default() };
    let mut cluster = Reading::new(Kind::Cluster, "c1".to_owned(), summary, document.clone());
    cluster.children.push(Reading { kind: Kind::Fleet, ..cluster.clone() });
    cluster.tasks = Some(vec![ProviderTask {
        provider_id: "t1".to_owned(),
        provider_kind: String::new(),
        kind: String::new(),
        title: String::new(),
        state: TaskState::Failed,
        provider_status: None,
        fleet_id: None,
        started_at: Default::default(),
        ended_at: None,
        error: Some(reason),
        report: Report::None,
        document,
    }]);
    redactor.clusters(std::slice::from_mut(&mut cluster), &|_, _| false);
    format!("{cluster:?}")
}

#[test]
fn a_known_secret_never_survives() {
    with_each_seed(1000, |rng| {
        let (redactor, secret) = (Redactor::default(), password(rng));
        pick(rng, &[Redactor::remember_credential, Redactor::remember_typed])(&redactor, &secret);
        let document = json!({"noise": value(rng, 3), "faults": [{"detail": quoting(rng, &secret)}]});
        let shown = redacted(&redactor, document, quoting(rng, &secret));
        assert!(!shown.contains(MARKER), "{secret:?} in {shown}");
    });
}

#[test]
fn a_documents_own_secret_never_survives() {
    with_each_seed(1000, |rng| {
        let secret = password(rng);
        let holder = match rng.u8(..3) {
            0 => json!({"db_password": secret}),
            1 => json!([{"name": "API_TOKEN", "value": secret}]),
            _ => json!({"secret": secret}).to_string().into(),
        };
        let document =
            json!({"noise": value(rng, 3), "config": holder, "log": format!("{} {secret}", said(rng))});
        let shown = redacted(&Redactor::default(), document, quoting(rng, &secret));
        assert!(!shown.contains(MARKER), "{secret:?} in {shown}");
    });
}

#[test]
fn what_a_person_calls_a_secret_never_survives() {
    with_each_seed(2000, |rng| {
        let forms = [
            "password=$",
            "the password is $.",
            "Пароль: $",
            "--token $",
            "Authorization: Bearer $",
            "https://me:$@proxy/",
            "-----BEGIN EC PRIVATE KEY-----\n$\n-----END EC PRIVATE KEY-----",
        ];
        let text = format!("{}\n{}\n{}", said(rng), pick(rng, &forms).replace('$', MARKER), said(rng));
        assert!(!without_secrets(&text).contains(MARKER), "{text:?}");
    });
}
