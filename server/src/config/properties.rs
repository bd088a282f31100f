//! Seeded noise for the config file, apart from its connections, which `quarterdeck-providers` tries. Nothing is called.

#[path = "../../../crates/core/tests/properties/noise.rs"]
#[expect(dead_code, reason = "other crates use the rest")]
mod noise;

use fastrand::Rng;
use quarterdeck_providers::Environment;

use super::Config;

/// Its secrets have `hunter2` in them. That of `sso` is unset, since an HTTP client is slow to make.
const FILE: &str = r#"listen = "127.0.0.1:8080"
public_url = "https://127.0.0.1:8443"
database = "postgres://me:hunter2@127.0.0.1:1/deck"
retention = "18months"
tls = { certificate = "cert.pem", key = "key.pem" }
end_of_life = { "1.35" = 2027-06-30, "v1.36" = "2027-10-28" }
[sso]
issuer = "http://127.0.0.1:1"
client_id = "deck"
client_secret = { env = "UNSET" }
recheck = "5m"
groups = { ops = "admin", desk = "support" }
[webhooks.chat]
url = "http://127.0.0.1:1/hunter2"
secret = "hunter2"
kinds = ["task_failed"]
"#;

#[test]
fn a_damaged_file_is_read_or_refused_by_its_line_without_a_secret() {
    let dir = tempfile::tempdir().unwrap();
    let (path, environment) = (dir.path().join("deck.toml"), Environment::empty(dir.path()));
    Config::parse(FILE, &path, &environment).unwrap();
    for seed in 0..std::env::var("QUARTERDECK_TEST_ROUNDS").map_or(2000, |text| text.parse().unwrap()) {
        let text = noise::mistyped(&mut Rng::with_seed(seed), FILE);
        let said = match Config::parse(&text, &path, &environment) {
            Ok(config) => {
                let hooks = config.webhooks.iter().filter_map(|(_, hook)| hook.as_ref().err());
                format!("{:?} {:?}", config.site_url(1), Vec::from_iter(hooks))
            }
            Err(error) => {
                assert!(error.to_string().contains("deck.toml, line "), "{text}\n{error}");
                error.to_string()
            }
        };
        assert!(!said.contains("hunter2"), "{text}\n{said}");
    }
}
