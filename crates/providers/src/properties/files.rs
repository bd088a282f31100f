//! A damaged file gives an error that quotes no secret, or a connection. No connection is logged in to.

use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use super::noise::{disturb, mistyped, pick};
use super::{MARKER, with_each_seed};
use crate::inside::ApiServer;
use crate::{ConfigError, Connection, Environment, Settings, discover, kubernetes};

const NOWHERE: &str = "https://127.0.0.1:1";

/// With slips in its text, or else with a value changed. JSON is YAML too.
fn damaged(rng: &mut Rng, text: &str) -> String {
    if rng.bool() {
        return mistyped(rng, text);
    }
    let mut document: Value = serde_saphyr::from_str(text).unwrap();
    disturb(rng, &mut document);
    document.to_string()
}

fn configure(keys: &str, environment: &Environment) -> Option<Result<Connection, ConfigError>> {
    let table = DeTable::parse(keys).ok()?;
    let table = toml::Spanned::new(table.span(), DeValue::Table(table.into_inner()));
    Some(Connection::from_config("test", table, &environment.working_dir, environment))
}

/// Has `init`'s search find `text` at `path` in `home`, whole and then damaged, and calls `also` with each damaged file.
fn discover_damaged(home: &Path, path: &str, text: &str, also: impl Fn(&Path)) {
    let (mut environment, path) = (Environment::empty(home), home.join(path));
    let vars = [("HOME", home.to_str().unwrap()), ("ALIBABA_CLOUD_ENDPOINT", NOWHERE)];
    environment.vars.extend(vars.map(|(name, value)| (name.to_owned(), value.to_owned())));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, text).unwrap();
    let whole = discover(&environment);
    assert!(!whole.is_empty() && whole.iter().all(Result::is_ok), "{whole:?}");

    with_each_seed(400, |rng| {
        let text = damaged(rng, text);
        std::fs::write(&path, &text).unwrap();
        let all = discover(&environment);
        assert!(!format!("{all:?}").contains(MARKER), "{text}\n{all:?}");
        for found in all.into_iter().flatten() {
            let refusal = configure(&found.table.to_string(), &environment).unwrap().err();
            assert_eq!(refusal, None, "{text}\n{found:?}");
        }
        also(&path);
    });
}

#[test]
fn a_damaged_table() {
    let dir = tempfile::tempdir().unwrap();
    let environment = Environment::empty(dir.path());
    let tables = [
        "provider = 'magnum'\nauth_url = 'URL'\nusername = 'a'\npassword = 'SECRET'\nregions = ['a']\ninsecure = true",
        "provider = 'selectel'\nauth_url = 'URL'\naccount_id = '1'\nusername = 'a'\nproject_id = 'p'\npassword = 'SECRET'",
        "provider = 'cloudfleet'\nauth_url = 'URL'\nendpoint = 'URL'\norganization_id = { env = 'A' }\n\
         token_id = { file = 'a' }\ntoken_secret = 'SECRET'",
        "provider = 'ack'\nendpoint = 'URL'\nregions = ['a']\naccess_key_id = 'a'\naccess_key_secret = 'SECRET'",
        "provider = 'kubernetes'\nkubeconfig = 'a'\ncontexts = ['a']\nrefresh = '1m 30s'\nrequests_per_second = 0.5\n\
         labels = { env = 'prod' }\nkubeconfig_role = 'operator'",
    ];
    let tables = tables.map(|keys| keys.replace("URL", NOWHERE).replace("SECRET", MARKER));
    assert!(tables.iter().all(|keys| configure(keys, &environment).unwrap().is_ok()));
    with_each_seed(2000, |rng| {
        let whole = pick(rng, &tables);
        let keys = mistyped(rng, &whole);
        if let Some(Err(error)) = configure(&keys, &environment) {
            assert!(error.offset <= keys.len() && !error.message.contains(MARKER), "{keys}\n{error:?}");
        }
    });
}

#[test]
fn a_damaged_clouds_yaml() {
    let text = format!(
        "base: &base
  auth_url: {NOWHERE}/{{region_name}}/v3
  username: ada
  password: {MARKER}
clouds:
  one:
    auth: {{<<: *base, project_name: science, user_domain_name: Default}}
    regions: [north, 7, {{name: south, values: {{interface: internal}}}}]
    verify: false
  two:
    auth_type: v3applicationcredential
    region_name: a, b
    auth:
      auth_url: {NOWHERE}
      application_credential_id: '012'
      application_credential_secret: \"{MARKER}\"
"
    );
    discover_damaged(tempfile::tempdir().unwrap().path(), "clouds.yaml", &text, |_| {});
}

#[test]
fn a_damaged_aliyun_profile() {
    let file = json!({"current": "a", "profiles": [
        {"name": "a", "mode": "StsToken", "region_id": "cn-hangzhou", "access_key_id": "a", "access_key_secret": MARKER,
            "sts_token": MARKER},
        {"name": "b", "mode": "RamRoleArn", "access_key_id": "b", "access_key_secret": MARKER, "expired_seconds": 900,
            "ram_role_arn": "acs:ram::1:role/deck", "sts_endpoint": NOWHERE, "sts_region": "cn-beijing"},
    ]});
    discover_damaged(tempfile::tempdir().unwrap().path(), ".aliyun/config.json", &file.to_string(), |_| {});
}

/// A client is made for each context. It needs a runtime, which is never driven.
#[tokio::test]
async fn a_damaged_kubeconfig() {
    let home = tempfile::tempdir().unwrap();
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    std::fs::write(home.path().join("cert.pem"), made.cert.pem()).unwrap();
    std::fs::write(home.path().join("key.pem"), made.signing_key.serialize_pem()).unwrap();
    let text = format!(
        "clusters:
- name: site
  cluster: {{server: '{NOWHERE}', certificate-authority: ../cert.pem, tls-server-name: localhost}}
contexts:
- {{name: a, context: {{cluster: site, user: a, namespace: web}}}}
- {{name: 2024, context: {{cluster: site, user: b}}}}
- {{name: c, context: {{cluster: site, user: c}}}}
users:
- name: a
  user:
    token: {MARKER}
    as: ada
    as-groups: [ops]
- {{name: b, user: {{client-certificate: ../cert.pem, client-key: ../key.pem}}}}
- {{name: c, user: {{username: ada, password: {MARKER}}}}}
"
    );
    let settings = Settings::defaults("test", kubernetes::REGISTRATION.name);
    discover_damaged(home.path(), ".kube/config", &text, |path| {
        for context in kubernetes::file::read(path, None).into_iter().flatten() {
            let refusal = context.entry.and_then(|entry| ApiServer::new(entry, &settings)).err();
            assert!(!format!("{} {refusal:?}", context.document).contains(MARKER), "{refusal:?}");
        }
    });
}
