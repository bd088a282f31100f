use serde_json::{Value, json};

use super::*;
use crate::action::{Action, Style};
use crate::facts::{Choice, Facts};
use crate::kubernetes::{label_errors, taint_errors, taints_field};
use crate::plan::{Edit, creation, keep_edited};
use crate::resource::{Kind, Reading, Summary};
use crate::secret::REDACTED;

const TEXT: Control = Control::Text { max_len: 20 };
const CREATE: Action =
    Action::new("cluster.create", Kind::Connection, "", Style::Create).fields(|_| fields());
const EDIT: Action =
    Action::new("cluster.edit", Kind::Cluster, "", Style::Edit).fields(|facts| with_current(fields(), facts));

fn fields() -> Vec<Field> {
    let gate =
        |name: &str, version: &str| Choice { offered_for: vec![version.into()], ..Choice::new(name, name) };
    let gates = Control::Many { choices: vec![gate("Old", "1"), gate("New", "2")], open: false };
    let group = vec![
        Field::new("/script", "Script", Control::Base64 { max_len: 99 }).secret(),
        taints_field("/taints"),
    ];
    vec![
        Field::new("/version", "Version", Control::one_of(&["1", "2"])).initial("2"),
        Field::new("/gates", "Gates", gates).offered_by("/version").disruptive("Restarts."),
        Field::new("/login/on", "Login", Control::Boolean),
        Field::new("/login/issuer", "Issuer", TEXT).required().when("/login/on", [true]),
        Field::new("/login/secret_name", "Secret's name", TEXT),
        Field::new("/login/word", "Word", TEXT).secret(),
        Field::new("/a~1b", "Window", Control::TimeOfDay),
        Field::new("/labels", "Labels", Control::Map),
        taints_field("/taints"),
        Field::new("/groups", "Groups", Control::Rows { noun: "group".into(), fields: group }),
    ]
}

fn facts() -> Facts {
    let document = json!({
        "version": "1", "gates": ["Retired"], "size": 3, "labels": {"a": "1", "token": REDACTED},
        "login": {"on": false, "word": REDACTED, "novel": 1},
        "taints": [{"key": "k", "value": "", "effect": "Novel", "added": "then"}],
    });
    Facts {
        cluster: Some(Reading::new(Kind::Cluster, "c".into(), Summary::default(), document)),
        ..Facts::default()
    }
}

fn submit(input: Value) -> Submission {
    Submission { input, options: Value::Null }
}

fn wrong(action: &Action, input: Value) -> Vec<String> {
    check(action, &submit(input), &facts()).into_iter().map(|error| error.path).collect()
}

#[test]
fn each_error_is_at_its_own_path() {
    let taint = json!({"key": "k", "effect": "NoExecute", "value": ""});
    for (input, paths) in [
        (
            json!({"gates": ["New"], "a/b": "23:59:00", "groups": [{"script": "aGk=", "taints": [taint]}]}),
            &[][..],
        ),
        (json!({"gates": ["Old"]}), &["/gates"]),
        (json!({"gates": ["Old"], "version": "1"}), &[]),
        (json!({"login": {"on": true}}), &["/login/issuer"]),
        (json!({"a/b": "24:00:00"}), &["/a~1b"]),
        (json!({"a/b": "03:00:60"}), &["/a~1b"]),
        (json!({"a/b": "3:00"}), &["/a~1b"]),
        (json!({"labels": {"a": null}}), &["/labels/a"]),
        (json!({"groups": [{}, {"script": "#!/bin/sh"}, 7]}), &["/groups/1/script", "/groups/2"]),
        (
            json!({"groups": [{"taints": [{"key": "k", "x": 1}]}]}),
            &["/groups/0/taints/0/effect", "/groups/0/taints/0/x"],
        ),
        (json!({"groups": {}, "login": 1}), &["/groups", "/login"]),
    ] {
        assert_eq!(wrong(&CREATE, input.clone()), paths, "{input}");
    }
}

#[test]
fn an_edit_may_keep_what_a_create_could_not_say() {
    let kept = facts().current("/taints/0").clone();
    for (input, paths) in [
        (facts().current("").clone(), &[][..]),
        (json!({"gates": ["Retired", "Old"], "labels": {"a": null}}), &[]),
        (json!({"taints": [kept, {"key": "n", "effect": "NoSchedule"}]}), &[]),
        (json!({"taints": [{"key": "k", "effect": "NoSchedule", "added": "then"}]}), &[]),
        (json!({"taints": [{"key": "k", "effect": "NoSchedule", "added": "now"}]}), &["/taints/0/added"]),
        (json!({"gates": ["New"], "size": 4}), &["/gates", "/size"]),
        (json!({"login": {"on": true}}), &["/login/issuer"]),
        (json!({"labels": {"b": REDACTED}}), &["/labels/b"]),
    ] {
        assert_eq!(wrong(&EDIT, input.clone()), paths, "{input}");
    }
}

#[test]
fn a_patch_holds_only_fields_that_change() {
    let (facts, fields) = (facts(), (EDIT.fields)(&facts()));
    let mut whole = facts.current("").clone();
    whole["labels"]["b"] = "2".into();
    for (input, patch, consequences) in [
        (whole, json!({"labels": {"b": "2"}}), 0),
        (json!({"groups": [], "a/b": null}), json!({}), 0),
        (json!({"gates": null}), json!({"gates": null}), 1),
        (json!({"labels": null}), json!({"labels": {"a": null, "token": null}}), 0),
        // Clearing an object clears the fields in it, and not what we do not know.
        (json!({"login": null}), json!({"login": {"on": null, "word": null}}), 0),
        (json!({"login": {"word": REDACTED}}), json!({}), 0),
        (json!({"login": {"word": "new"}}), json!({"login": {"word": REDACTED}}), 0),
    ] {
        let mut submission = submit(input.clone());
        keep_edited(&EDIT, &mut submission, None, &facts);
        take_secrets(&fields, &mut submission.input);
        let edit = Edit::new(&fields, &submission, &facts);
        assert_eq!((edit.patch(), edit.consequences.len()), (patch, consequences), "{input}");
    }
}

#[test]
fn a_field_says_whether_it_is_secret_and_a_name_in_a_map_does() {
    let mut input = json!({
        "login": {"word": "a", "secret_name": "audit", "issuer": "https://me:pw@id"},
        "labels": {"db_password": "b", "team": "c"},
        "groups": [{}, {"script": "aGk="}],
    });
    let taken: Vec<String> = take_secrets(&fields(), &mut input).into_iter().map(|(path, _)| path).collect();
    assert_eq!(taken, ["/login/issuer", "/login/word", "/labels/db_password", "/groups/1/script"]);
    let shown = json!({
        "login": {"word": REDACTED, "secret_name": "audit", "issuer": "https://[redacted]@id"},
        "labels": {"db_password": REDACTED, "team": "c"},
        "groups": [{}, {"script": REDACTED}],
    });
    assert_eq!(creation(&fields(), &submit(input)).0, shown);
}

#[test]
fn labels_and_taints_follow_kubernetes() {
    let input = json!({
        "labels": {"example.com/a_b": "", "gone": null, "Example.com/a": "x", "a": "x y", "n": 1, "/a": "x"},
        "taints": [{"key": "a", "effect": "E"}, {"key": "a", "effect": "E"}, {"key": "b", "value": "-"}],
    });
    let errors = label_errors(&input, "/labels").into_iter().chain(taint_errors(&input, "/taints"));
    let paths: Vec<String> = errors.map(|error| error.path).collect();
    assert_eq!(
        paths,
        [
            "/labels/~1a",
            "/labels/Example.com~1a",
            "/labels/a",
            "/labels/n",
            "/taints/1/key",
            "/taints/2/value"
        ]
    );
}
