//! OpenStack's files and variables as people have them, judged by the login that they lead to.

use quarterdeck_providers::{Connection, Environment, Error, Login, discover};
use serde_json::{Value, json};

use crate::support::{Mock, configure, write};

/// A machine whose files and variables say `URL` for a mock's address.
struct Machine {
    mock: Mock,
    environment: Environment,
}

impl Machine {
    async fn new() -> Self {
        let mock = Mock::plain().await;
        let mut environment = Environment::empty(mock.dir.path().join("work"));
        environment.system_dir = Some(mock.dir.path().join("etc"));
        environment.vars.insert("HOME".to_owned(), mock.dir.path().join("home").display().to_string());
        Self { mock, environment }
    }

    fn file(&self, path: &str, text: &str) {
        write(self.mock.dir.path().join(path), text.replace("URL/", &format!("{}/", self.mock.url)));
    }

    /// Takes `NAME=value` words.
    fn export(&mut self, words: &str) {
        for (name, value) in words.split_whitespace().filter_map(|word| word.split_once('=')) {
            self.environment
                .vars
                .insert(name.to_owned(), value.replace("URL/", &format!("{}/", self.mock.url)));
        }
    }

    async fn log_in(&self, keys: &str) -> Result<Login, Error> {
        configure(&format!("provider = 'magnum'\n{keys}"), self.mock.dir.path(), &self.environment)
            .unwrap()
            .log_in()
            .await
    }

    /// The user and the project of the last login by password.
    fn sent(&self) -> (Value, Value) {
        let auth = self.mock.last_login();
        (auth["identity"]["password"]["user"].clone(), auth["scope"]["project"].clone())
    }
}

const HORIZON: &str = "\
# This is a clouds.yaml file, which can be used by OpenStack tools.
clouds:
  openstack:
    auth:
      auth_url: URL/v3
      username: \"ada\"
      project_id: 0123
      project_name: \"science\"
      user_domain_name: \"Default\"
    regions:
    - RegionOne
    - NO
    - 7
    interface: \"public\"
    identity_api_version: 3
    networks: [{name: a, routes_externally: true}]
";

#[tokio::test]
async fn horizons_download_needs_only_a_password() {
    let mut machine = Machine::new().await;
    machine.file("work/clouds.yaml", &format!("\u{feff}{}", HORIZON.replace('\n', "\r\n")));
    machine.export("OS_PASSWORD=from-variable OS_USERNAME=other OS_CLOUD=other OS_REGION_NAME=other");
    assert_error!(machine.log_in("").await.unwrap_err(), Config, "password = { env = \"OS_PASSWORD\" }");

    let login = machine.log_in("password = { env = 'OS_PASSWORD' }").await.unwrap();
    assert_eq!(login.regions, ["RegionOne", "NO", "7"]);
    let user = json!({"name": "ada", "domain": {"name": "Default"}, "password": "from-variable"});
    assert_eq!(machine.sent(), (user, json!({"id": "0123"})));
}

#[tokio::test]
async fn an_unquoted_password_keeps_its_spelling() {
    let machine = Machine::new().await;
    machine.file("work/clouds.yaml", HORIZON);
    for password in ["012345", "1e3", "0x1F", "1_000", "1.50", "no", "True", "2027-01-01", "12:30", "pä#ß"]
    {
        machine.file(
            "work/secure.yaml",
            &format!("clouds:\n  openstack:\n    auth:\n      password: {password}\n"),
        );
        machine.log_in("").await.unwrap();
        assert_eq!(machine.sent().0["password"], password);
    }
}

#[tokio::test]
async fn old_spellings_anchors_and_profiles_are_understood() {
    let machine = Machine::new().await;
    machine.file(
        "home/.config/openstack/clouds-public.yaml",
        "public-clouds:\n  vendor:\n    auth: {auth_url: URL/, user_domain_id: d}\n    regions: [x, y]\n",
    );
    machine.file(
        "work/clouds.yml",
        "base: &base\n  auth-url: URL/identity\n  username: ada\n  password: 007\n\
         clouds:\n  old:\n    auth:\n      <<: *base\n      domain-name: D\n    tenant_name: t\n    \
         region_name: a, b\n    endpoint_type: publicURL\n  \
         bare:\n    auth: {<<: *base, username: bob, project_name: t}\n    auth_type: v3password\n  \
         profiled:\n    cloud: vendor\n    auth: {username: ada, password: 007, tenant_id: t}\n",
    );
    let named = |name, domain: &Value| json!({"name": name, "domain": domain, "password": "007"});
    let (own, default) = (json!({"name": "D"}), json!({"id": "default"}));
    let cases = [
        ("old", vec!["a", "b"], named("ada", &own), json!({"name": "t", "domain": own})),
        ("bare", vec!["RegionOne"], named("bob", &default), json!({"name": "t", "domain": default})),
        ("profiled", vec!["x", "y"], named("ada", &json!({"id": "d"})), json!({"id": "t"})),
    ];
    for (cloud, regions, user, project) in cases {
        assert_eq!(machine.log_in(&format!("cloud = '{cloud}'")).await.unwrap().regions, regions);
        assert_eq!(machine.sent(), (user, project));
    }
}

#[tokio::test]
async fn an_application_credential_is_sent_without_a_scope() {
    let machine = Machine::new().await;
    let auth = "auth_url: URL/, project_id: p, user_id: u, application_credential_secret: s";
    let cases = [
        ("application_credential_id: i", json!({"id": "i", "secret": "s"})),
        ("application_credential_name: n", json!({"name": "n", "user": {"id": "u"}, "secret": "s"})),
    ];
    for (which, sent) in cases {
        machine.file("work/clouds.yaml", &format!("clouds:\n  a:\n    auth: {{{auth}, {which}}}\n"));
        machine.log_in("").await.unwrap();
        let identity = json!({"methods": ["application_credential"], "application_credential": sent});
        assert_eq!(machine.mock.last_login(), json!({"identity": identity}));
    }
}

#[tokio::test]
async fn the_first_file_found_wins() {
    let mut machine = Machine::new().await;
    machine.export("OS_CLIENT_CONFIG_FILE=../named/a OS_CLIENT_SECURE_FILE=../named/b");
    let places = [
        ("etc/openstack/clouds.yaml", "etc/openstack/secure.yaml"),
        ("home/.config/openstack/clouds.json", "home/.config/openstack/secure.json"),
        ("work/clouds.yml", "work/secure.yml"),
        ("named/a", "named/b"),
    ];
    let user = |(clouds, secure): (&str, &str)| json!({"id": clouds, "password": secure});
    for (clouds, secure) in places {
        let file = |auth: Value| json!({"clouds": {"a": {"auth": auth}}}).to_string();
        machine.file(
            clouds,
            &file(json!({"auth_url": "URL/", "user_id": clouds, "project_id": "p", "password": "x"})),
        );
        machine.file(secure, &file(json!({"password": secure})));
        machine.log_in("").await.unwrap();
        assert_eq!(machine.sent().0, user((clouds, secure)));
    }
    // A named file takes only the secure.yaml that is beside it.
    for (named, secure) in [("named/a", "x"), places[0]] {
        machine.log_in(&format!("clouds_yaml = '{named}'")).await.unwrap();
        assert_eq!(machine.sent().0, user((named, secure)));
    }
    machine.log_in("clouds_yaml = '~/.config/openstack/clouds.json'\nsecure_yaml = 'named/b'").await.unwrap();
    assert_eq!(machine.sent().0, user((places[1].0, "named/b")));
}

#[tokio::test]
async fn a_bad_file_is_named_with_its_line_and_never_quoted() {
    let machine = Machine::new().await;
    let cases = [
        ("password: !marker", "clouds.yaml, line 4"),
        ("password: *marker", "clouds.yaml, line 4"),
        ("password: @marker", "clouds.yaml, line 4"),
        ("password: marker: x", "clouds.yaml, line 4"),
        ("password: [marker]", "clouds.yaml, line 4"),
        ("password: marker\n      password: marker", "line 5: this key was given before"),
        ("password: marker\n    auth_type: v3oidcpassword", "v3oidcpassword is not supported"),
        ("password: marker\n    profile: vexxhost", "built into OpenStack's client"),
        ("password: marker\n    profile: https://me:marker@127.0.0.1", "fetched from an address"),
        ("auth_url: https://me:marker@127.0.0.1", "holds a user name or a password"),
        ("auth_url: 127.0.0.1:5000", "is not an address"),
        ("auth_url: URL/v2.0", "Keystone v2"),
        ("auth_url: URL/{region_name}", "`region_name`"),
        ("auth_url: URL/\n      username: a\n      password: marker", "`project_name` or `project_id`"),
    ];
    for (lines, words) in cases {
        machine.file("work/clouds.yaml", &format!("clouds:\n  a:\n    auth:\n      {lines}\n"));
        let error = machine.log_in("").await.unwrap_err();
        assert!(!format!("{error:?} {:?}", discover(&machine.environment)).contains("marker"), "{error:?}");
        assert_error!(error, Config, words);
    }
    assert!(machine.mock.seen().is_empty());
}

const OPENRC: &str = "OS_AUTH_URL=URL/v3 OS_PROJECT_NAME=Science OS_USER_DOMAIN_NAME=D OS_PROJECT_DOMAIN_ID=d \
                      OS_USERNAME=ada OS_PASSWORD=marker OS_REGION_NAME=north OS_TENANT_NAME=old OS_PROJECT_ID=";

fn openrc_login() -> (Value, Value) {
    let user = json!({"name": "ada", "domain": {"name": "D"}, "password": "marker"});
    (user, json!({"name": "Science", "domain": {"id": "d"}}))
}

#[tokio::test]
async fn with_no_config_file_the_variables_name_a_read_only_connection() {
    let mut machine = Machine::new().await;
    machine.file("work/clouds.yaml", &HORIZON.replace("openstack:", "My Cloud:"));
    assert!(Connection::from_environment(&machine.environment).is_empty());

    let mut with_cloud = machine.environment.clone();
    with_cloud.vars.extend(
        [("OS_CLOUD", "My Cloud"), ("OS_PASSWORD", "x"), ("OS_REGION_NAME", "NO")]
            .map(|(k, v)| (k.into(), v.into())),
    );
    let connection = Connection::from_environment(&with_cloud).remove(0);
    assert!(connection.settings().read_only && connection.settings().name == "my-cloud");
    assert_eq!(connection.log_in().await.unwrap().regions, ["NO"]);
    assert_eq!(machine.sent().0, json!({"name": "ada", "domain": {"name": "Default"}, "password": "x"}));

    machine.export(OPENRC);
    let connection = Connection::from_environment(&machine.environment).remove(0);
    assert_eq!(connection.log_in().await.unwrap().regions, ["north"]);
    assert_eq!(machine.sent(), openrc_login());
}

#[tokio::test]
async fn what_is_discovered_logs_in_and_holds_no_secret() {
    let mut machine = Machine::new().await;
    assert_eq!(discover(&machine.environment), []);
    let more =
        "  Science!:\n    auth: {auth_url: URL/, user_id: u, project_id: p}\n  sso: {auth_type: token}\n";
    machine.file("work/clouds.yaml", &format!("{HORIZON}{more}"));
    machine.file("home/.config/openstack/secure.yaml", "clouds:\n  Science!: {auth: {password: marker}}\n");
    machine.export(OPENRC);

    let mut all = discover(&machine.environment);
    assert!(!format!("{all:?}").contains("marker"));
    assert_error!(all.remove(2).unwrap_err(), Config, "cloud sso");
    let all: Vec<_> = all.into_iter().map(Result::unwrap).collect();
    let outline: Vec<_> = all.iter().map(|found| (found.name.as_str(), found.note.is_some())).collect();
    assert_eq!(outline, [("science", false), ("openstack", true), ("science-2", true)]);

    let mut elsewhere = Environment::empty(machine.mock.dir.path());
    elsewhere.vars.insert("OS_PASSWORD".to_owned(), "marker".to_owned());
    for found in all {
        configure(&found.table.to_string(), machine.mock.dir.path(), &elsewhere)
            .unwrap()
            .log_in()
            .await
            .unwrap();
        assert_eq!(machine.sent().0["password"], "marker");
    }
    assert_eq!(machine.sent(), openrc_login());
}
