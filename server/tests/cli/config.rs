use std::fs;

use quarterdeck_sandbox::{Options, Sandbox};
use quarterdeck_tests::Issuer;

use crate::process::{Running, run};

#[tokio::test]
async fn a_mistake_names_the_file_the_line_and_the_key_but_no_secret() {
    let dir = tempfile::tempdir().unwrap();
    let table = "\n[connections.a]\nprovider = 'magnum'\n";
    let sso = "[sso]\nissuer = 'http://127.0.0.1:1'\nclient_id = 'a'\nclient_secret = 'hunter2'\n";
    let hook = "[webhooks.a]\nurl = 'http://127.0.0.1:1/hunter2'\n";
    for (text, line, words) in [
        (format!("{sso}groups = {{}}"), 5, "nobody could sign in"),
        (format!("{sso}groups = {{ a = 'root' }}"), 5, "viewer, support"),
        (format!("{sso}[sso.groups]\na = {{ shop = 'admin' }}"), 6, "`shop`, which is no connection"),
        (format!("{sso}recheck = '2h'\ngroups = {{ a = 'admin' }}"), 5, "recheck"),
        (sso.replace("127.0.0.1:1", "id.invalid") + "groups = { a = 'admin' }", 2, "https"),
        (hook.to_owned(), 2, "always signed"),
        (format!("{hook}secret = ['hunter2']"), 3, "env = "),
        (format!("{hook}format = 'slack'\nkinds = ['fire']"), 4, "task_failed"),
        (format!("{hook}format = 'slack'\nconnections = []"), 4, "must name a connection"),
        ("[end_of_life]\n1.35 = 2027-06-30".to_owned(), 2, "quoted minor versions"),
        ("[end_of_life]\n'1.35' = '30.06.2027'".to_owned(), 2, "2027-06-30"),
        ("\nlisen = '127.0.0.1:1'".to_owned(), 2, "lisen"),
        ("listen = 8080".to_owned(), 1, "listen"),
        ("retention = '6m'".to_owned(), 1, "a week or more"),
        ("retention = 90".to_owned(), 1, "retention"),
        ("listen = 'everywhere'".to_owned(), 1, "listen"),
        ("public_url = 'https://example.com/deck'".to_owned(), 1, "public_url"),
        ("\n\ndatabase = 'mysql://me:hunter2@127.0.0.1/x'".to_owned(), 3, "database"),
        ("[connections.a]\nprovider = 'magma'".to_owned(), 2, "one of: magnum"),
        (format!("{table}pasword = 'hunter2'"), 4, "pasword"),
        (format!("{table}password = hunter2"), 4, "quote"),
        (format!("{table}refresh = 'often'"), 4, "refresh"),
        (format!("{table}read_only = 'yes'"), 4, "read_only"),
        (format!("{table}{table}"), 5, "duplicate"),
    ] {
        fs::write(dir.path().join("deck.toml"), &text).unwrap();
        let failed = run(dir.path(), "serve --config deck.toml", &[]).await;
        let named = failed.err.contains(&format!("deck.toml, line {line}: ")) && failed.err.contains(words);
        assert!(failed.code == Some(1) && named && !failed.err.contains("hunter2"), "{text}\n{failed:?}");
    }
}

#[tokio::test]
async fn what_cannot_be_served_is_refused_with_its_cause() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("quarterdeck.toml"), "").unwrap();
    fs::write(dir.path().join("utf16.toml"), b"\xff\xfel\0").unwrap();
    fs::write(dir.path().join("down.toml"), "database = 'postgres://me:hunter2@127.0.0.1:1/deck'").unwrap();
    for (line, words) in [
        ("serve --config absent.toml", "absent.toml"),
        ("serve --config utf16.toml", "UTF-8"),
        ("serve --listen 0.0.0.0:0", "public_url"),
        ("serve --listen 127.0.0.1:0 --config down.toml", "PostgreSQL at 127.0.0.1/deck"),
    ] {
        let failed = run(dir.path(), line, &[]).await;
        assert!(
            failed.code == Some(1) && failed.err.contains(words) && !failed.err.contains("hunter2"),
            "{failed:?}"
        );
    }
}

#[tokio::test]
async fn a_file_saved_on_windows_reads_the_same_and_its_paths_are_its_own() {
    let (dir, sandbox) = (tempfile::tempdir().unwrap(), Sandbox::start(Options::default()).await.unwrap());
    let clean = sandbox.write_files(&dir.path().join("etc")).unwrap();
    let mut results = Vec::new();
    for text in [clean.clone(), format!("\u{feff}\r\n{}", clean.replace('\n', "\r\n"))] {
        fs::write(dir.path().join("etc/deck.toml"), text).unwrap();
        let checked = run(dir.path(), "check --config etc/deck.toml", &[]).await;
        assert!(checked.code == Some(0) && checked.out.contains("etc/quarterdeck.db"), "{checked:?}");
        results.push(checked.out);
    }
    assert_eq!(results[0], results[1]);
}

#[tokio::test]
async fn a_secret_that_cannot_be_used_stops_the_server_but_not_the_other_commands() {
    let dir = tempfile::tempdir().unwrap();
    let sso = "[sso]\nissuer = 'http://127.0.0.1:1'\nclient_id = 'a'\ngroups = { a = 'admin' }\n";
    for (text, words) in [
        (format!("{sso}client_secret = {{ env = 'UNSET' }}"), "UNSET, which is not set"),
        ("[webhooks.a]\nurl = 'http://127.0.0.1:1'\nsecret = 'hunter2'".to_owned(), "openssl rand"),
        ("[webhooks.a]\nurl = 'http://chat.invalid/hunter2'\nformat = 'slack'".to_owned(), "allow_http"),
    ] {
        fs::write(dir.path().join("quarterdeck.toml"), &text).unwrap();
        for line in ["serve --listen 127.0.0.1:0", "check"] {
            let failed = run(dir.path(), line, &[]).await;
            let said = failed.out + &failed.err;
            assert!(failed.code == Some(1) && said.contains(words) && !said.contains("hunter2"), "{said}");
        }
        assert_eq!(run(dir.path(), "token create --name a --role viewer", &[]).await.code, Some(0));
    }
}

#[tokio::test]
async fn check_names_the_redirect_uri_and_the_config_moves_an_end_of_life() {
    let (dir, issuer) = (tempfile::tempdir().unwrap(), Issuer::start().await);
    let sandbox = Sandbox::start(Options::default()).await.unwrap();
    sandbox.magnum().add_cluster("web");
    let text = format!(
        "{}\n[end_of_life]\n'1.31' = 2099-01-31\n'v1.32' = '2099-02-28'\n\
         [sso]\nissuer = '{}'\nclient_id = 'deck'\nclient_secret = 'hunter2'\ngroups = {{ a = 'admin' }}",
        sandbox.write_files(dir.path()).unwrap(),
        issuer.url
    );
    fs::write(dir.path().join("quarterdeck.toml"), text).unwrap();
    let checked = run(dir.path(), "check", &[]).await;
    assert!(
        checked.out.contains("openid groups, and returns to http://127.0.0.1:8080/sso/callback"),
        "{checked:?}"
    );

    let server = Running::start(dir.path(), "serve --listen 127.0.0.1:0", &[]);
    let admin = server.admin("a long enough password").await;
    let versions = admin.get_until("/versions", |page| page["total"] == 1).await;
    assert_eq!(versions["items"][0]["ends_at"], "2099-01-31T00:00:00.000Z");
}
