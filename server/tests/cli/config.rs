use std::fs;

use quarterdeck_sandbox::{Options, Sandbox};

use crate::process::run;

#[tokio::test]
async fn a_mistake_names_the_file_the_line_and_the_key_but_no_secret() {
    let dir = tempfile::tempdir().unwrap();
    let table = "\n[connections.a]\nprovider = 'magnum'\n";
    for (text, line, words) in [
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
