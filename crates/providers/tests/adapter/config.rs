//! A connection's table in the config file.

use std::path::Path;
use std::time::Duration;

use quarterdeck_core::access::Role;
use quarterdeck_providers::{ConfigError, Connection, Environment};

use crate::support::{configure, connect, write};

fn read(keys: &str) -> Result<Connection, ConfigError> {
    configure(keys, Path::new("absent"), &Environment::empty("absent"))
}

#[test]
fn settings_have_defaults_and_can_be_set() {
    let connection = read(
        quarterdeck_core::provider::provider("magnum").unwrap().example_config.split_once('\n').unwrap().1,
    );
    let usual = connection.unwrap().settings().clone();
    assert_eq!(
        (usual.name.as_str(), usual.provider, usual.refresh),
        ("test", "magnum", Duration::from_secs(30))
    );
    assert_eq!(
        (usual.requests_per_second, usual.read_only, usual.kubeconfig_role),
        (10.0, false, Role::Admin)
    );

    let keys = "provider = 'magnum'\nrefresh = '1m 30s'\nrequests_per_second = 0.5\nread_only = true\n\
                allow_http = true\nlabels = { env = 'prod' }\nkubeconfig_role = 'operator'";
    let set = read(keys).unwrap().settings().clone();
    assert_eq!(
        (set.refresh.as_secs(), set.requests_per_second, set.kubeconfig_role),
        (90, 0.5, Role::Operator)
    );
    assert!(set.read_only && set.allow_http && set.labels["env"] == "prod");
}

#[test]
fn a_mistake_names_its_key_and_line_and_quotes_no_value() {
    let lines = [
        "pasword = 'marker'",
        "password = 7777",
        "password = { env = 'A', file = 'marker' }",
        "password = { value = 'marker' }",
        "refresh = 'marker'",
        "refresh = '500ms'",
        "refresh = 30",
        "requests_per_second = 0",
        "requests_per_second = nan",
        "requests_per_second = '10'",
        "read_only = 'marker'",
        "labels = { a = 7777 }",
        "kubeconfig_role = 'viewer'",
        "regions = 'marker'",
        "regions = []",
        "all_projects = 1",
        "cloud = ''",
    ];
    for line in lines {
        let error = read(&format!("provider = 'magnum'\n{line}")).err().unwrap();
        assert!(error.message.starts_with(&format!("`{}`", line.split(' ').next().unwrap())), "{error:?}");
        assert!(
            error.offset >= 20 && !error.message.contains("marker") && !error.message.contains("7777"),
            "{error:?}"
        );
    }
    for keys in ["", "provider = 'magnun'", "provider = 1"] {
        assert!(read(keys).err().unwrap().message.contains("one of: magnum"));
    }
}

#[tokio::test]
async fn what_is_missing_fails_the_login_and_not_the_config() {
    let dir = tempfile::tempdir().unwrap();
    write(dir.path().join("two.yaml"), "clouds:\n  a: {}\n  b:\n");
    write(dir.path().join("empty"), "\n");
    let cases = [
        ("", "There is no clouds.yaml in"),
        ("clouds_yaml = 'absent.yaml'", "absent.yaml cannot be read"),
        ("clouds_yaml = '.'", "cannot be read"),
        ("clouds_yaml = 'empty'", "has no clouds"),
        ("clouds_yaml = 'two.yaml'", "one of: a, b"),
        ("clouds_yaml = 'two.yaml'\ncloud = 'c'", "no cloud named c"),
        ("clouds_yaml = 'two.yaml'\ncloud = 'b'", "There is no `auth_url`"),
        ("clouds_yaml = 'two.yaml'\nsecure_yaml = 'absent.yaml'", "absent.yaml cannot be read"),
        ("clouds_yaml = 'two.yaml'\ncloud = 'a'\npassword = { env = 'UNSET' }", "Set UNSET"),
        (
            "clouds_yaml = 'two.yaml'\ncloud = 'a'\npassword = { file = 'absent' }",
            "absent, which cannot be read",
        ),
        ("clouds_yaml = 'two.yaml'\ncloud = 'a'\npassword = { file = 'empty' }", "`password` is empty"),
    ];
    for (keys, words) in cases {
        assert_error!(connect(dir.path(), keys).log_in().await.unwrap_err(), Config, words);
    }
}
