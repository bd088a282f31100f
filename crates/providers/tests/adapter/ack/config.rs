use quarterdeck_providers::{Environment, discover};

use super::*;
use crate::support::{configure, write};

const PAIR: &str = "access_key_id = 'a'\naccess_key_secret = 'marker-inline'\n";

pub fn profile(more: Value) -> Value {
    let usual = json!({"name": "work", "mode": "AK", "region_id": REGION, "access_key_id": KEY_ID,
        "access_key_secret": SECRET, "sts_token": "", "sts_region": "", "expired_seconds": 0});
    with(usual, more)
}

/// A connection to the profile `work`, in a file that holds `bytes`.
pub fn connect_to(gateway: &Gateway, bytes: impl AsRef<[u8]>) -> Connection {
    write(gateway.dir.path().join("config.json"), bytes);
    gateway.connect_with("profile = 'work'\nconfig_file = 'config.json'")
}

pub fn file(profile: Value) -> String {
    format!("{:#}", json!({"current": "other", "profiles": [{"name": "other", "mode": "OAuth"}, profile]}))
}

fn environment(gateway: &Gateway, vars: &[(&str, &str)]) -> Environment {
    let usual = [("HOME", gateway.dir.path().to_str().unwrap()), ("ALIBABA_CLOUD_ENDPOINT", &gateway.url)];
    let vars = usual.iter().chain(vars).map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
    Environment { vars: vars.collect(), ..Environment::empty(gateway.dir.path()) }
}

#[test]
fn a_bad_table_names_the_key() {
    let dir = std::env::temp_dir();
    for (keys, key) in [
        (PAIR.to_owned(), "`regions`"),
        (format!("{PAIR}regions = []"), "`regions`"),
        (format!("{PAIR}regions = ['cn-hangzhou', 'example.org/']"), "`regions`"),
        (format!("{PAIR}regions = ['CN-hangzhou']"), "`regions`"),
        (format!("{PAIR}profile = 'work'"), "`access_key_id`"),
        (format!("{PAIR}regions = ['a']\nconfig_file = 'x'"), "`config_file`"),
        (format!("{PAIR}regions = ['a']\nendpoint = 'ftp://127.0.0.1'"), "`endpoint`"),
        ("regions = ['a']".to_owned(), "`access_key_id`"),
        ("regions = ['a']\naccess_key_id = 'a'".to_owned(), "`access_key_secret`"),
    ] {
        let refused = configure(&format!("provider = 'ack'\n{keys}"), &dir, &Environment::empty(&dir));
        let message = refused.err().unwrap().message;
        assert!(message.starts_with(key) && !message.contains("marker"), "{message}");
    }
}

#[tokio::test]
async fn a_profile_is_read_as_people_save_it() {
    let gateway = Gateway::answering(vec![]).await;
    let plain = file(profile(json!({"mode": "aK", "access_key_secret": format!(" {SECRET}\n")})));
    for text in [format!("\u{feff}{plain}"), plain.replace('\n', "\r\n"), plain] {
        assert_eq!(connect_to(&gateway, text).log_in().await.unwrap().regions, [REGION]);
        signing::assert_signed(&gateway.last(), KEY_ID, SECRET);
    }
}

#[tokio::test]
async fn a_profile_that_cannot_be_used_says_why_and_calls_nothing() {
    let gateway = Gateway::answering(vec![]).await;
    let (good, ran) = (file(profile(json!({}))), gateway.dir.path().join("ran"));
    let changed = |patch| file(profile(patch)).into_bytes();
    for (bytes, words) in [
        (
            changed(json!({"mode": "External", "process_command": format!("touch {}", ran.display())})),
            "mode External",
        ),
        (changed(json!({"mode": "CredentialsURI", "credentials_uri": gateway.url})), "mode CredentialsURI"),
        (changed(json!({"mode": "CloudSSO"})), "AK, StsToken or RamRoleArn"),
        (changed(json!({"mode": null})), "no `mode`"),
        (changed(json!({"mode": "StsToken"})), "no `sts_token`"),
        (changed(json!({"mode": "RamRoleArn"})), "no `ram_role_arn`"),
        (changed(json!({"name": "Work"})), "other, Work"),
        (changed(json!({"region_id": ""})), "no `region_id`"),
        (changed(json!({"region_id": "a.b"})), "not a region's id"),
        (changed(json!({"access_key_secret": "marker\nkey"})), "access key secret"),
        (json!({"profiles": SECRET}).to_string().into_bytes(), "no list of `profiles`"),
        (good.replace(&format!("\"{SECRET}\""), SECRET).into_bytes(), "at line"),
        (good.encode_utf16().flat_map(u16::to_le_bytes).collect(), "not UTF-8"),
    ] {
        let error = connect_to(&gateway, bytes).log_in().await.unwrap_err();
        assert!(!format!("{error:?}").contains("marker"), "{error:?}");
        assert_error!(error, Config, words);
    }
    assert_error!(gateway.connect_with("profile = 'work'").log_in().await.unwrap_err(), Config, "HOME");
    assert!(gateway.all().is_empty() && !ran.exists());
}

#[tokio::test]
async fn the_variables_name_a_read_only_connection() {
    let gateway = Gateway::answering(vec![]).await;
    write(gateway.dir.path().join(".aliyun/config.json"), file(profile(json!({}))));
    assert!(Connection::from_environment(&environment(&gateway, &[])).is_empty());
    let named =
        |vars: &[(&str, &str)]| Connection::from_environment(&environment(&gateway, vars)).pop().unwrap();

    let connection = named(&[("ALIBABA_CLOUD_PROFILE", "work")]);
    assert!(connection.settings().read_only);
    assert_eq!(connection.log_in().await.unwrap().regions, [REGION]);
    assert_eq!(gateway.last().key_id(), KEY_ID);

    let mut vars = vec![("ALICLOUD_ACCESS_KEY_ID", "STS.2"), ("ALIBABA_CLOUD_PROFILE", "work")];
    assert_error!(named(&vars).log_in().await.unwrap_err(), Config, "ALIBABA_CLOUD_ACCESS_KEY_SECRET");
    vars.extend([("ALIBABA_CLOUD_ACCESS_KEY_SECRET", "second"), ("ALIBABACLOUD_SECURITY_TOKEN", "a+b/c=")]);
    assert_error!(named(&vars).log_in().await.unwrap_err(), Config, "ALIBABA_CLOUD_REGION_ID");
    vars.push(("ALIBABA_CLOUD_REGION_ID", "eu-west-1"));
    assert_eq!(named(&vars).log_in().await.unwrap().regions, ["eu-west-1"]);
    signing::assert_signed(&gateway.last(), "STS.2", "second");
    assert_eq!(gateway.last().header("x-acs-security-token"), "a+b/c=");
}

#[tokio::test]
async fn what_is_discovered_works_and_holds_no_secret() {
    let gateway = Gateway::answering(vec![]).await;
    write(gateway.dir.path().join(".aliyun/config.json"), file(profile(json!({}))));
    let vars = [
        ("ALICLOUD_ACCESS_KEY_ID", "second"),
        ("ALICLOUD_ACCESS_KEY_SECRET", "marker-second"),
        ("ALICLOUD_REGION_ID", REGION),
    ];
    let environment = environment(&gateway, &vars);
    let [unusable, of_profile, of_variables] = discover(&environment).try_into().unwrap();
    assert_error!(unusable.unwrap_err(), Config, "mode OAuth");
    for (found, name, key) in
        [(of_profile.unwrap(), "ack-work", KEY_ID), (of_variables.unwrap(), "ack", "second")]
    {
        assert!(found.name == name && !format!("{found:?}").contains("marker"), "{found:?}");
        assert_eq!(found.table["endpoint"].as_str(), Some(format!("{}/", gateway.url).as_str()));
        configure(&found.table.to_string(), gateway.dir.path(), &environment)
            .unwrap()
            .log_in()
            .await
            .unwrap();
        assert_eq!(gateway.last().key_id(), key);
    }
}
