use quarterdeck_core::secret::REDACTED;
use serde_json::json;

use super::*;

const NUMBER: Control = Control::Integer { min: 0, max: 9 };

fn fields() -> Vec<Field> {
    vec![
        Field::new("/name", "Name", Control::Text { max_len: 9 }),
        Field::new("/pool/size", "Size", NUMBER).initial(1),
        Field::new("/public", "Public", Control::Boolean),
        Field::new("/merge", "Merge", Control::Boolean).initial(true),
        Field::new("/labels", "Labels", Control::Map),
        Field::new("/remove", "Remove", Control::Many { choices: vec![], open: true }).option(),
    ]
}

fn typed(fields: &[Field], texts: &[(usize, &str)]) -> Draft {
    let mut draft = Draft::default();
    for (index, text) in texts {
        draft.edit(&fields[*index], &|entry| entry.text = (*text).to_owned());
    }
    draft
}

fn set_pairs(draft: &mut Draft, field: &Field, pairs: &[(&str, &str)]) {
    draft.edit(field, &|entry| entry.pairs = pairs.iter().map(|(k, v)| ((*k).into(), (*v).into())).collect());
}

#[test]
fn a_create_sends_what_is_filled_in_and_nothing_else() {
    let fields = fields();
    let mut draft = typed(&fields, &[(0, " web "), (5, "a\n\n b \n")]);
    set_pairs(&mut draft, &fields[4], &[("", "")]);
    let Submission { input, options } = draft.submission(Style::Create, &fields);
    assert_eq!(input, json!({"name": "web", "pool": {"size": 1}, "merge": true}));
    assert_eq!(options, json!({"remove": ["a", "b"]}));
}

#[test]
fn a_bad_number_is_kept_for_the_checks_to_refuse() {
    let fields = fields();
    for text in ["1.5", "two", "99999999999999999999"] {
        assert_eq!(
            typed(&fields, &[(1, text)]).submission(Style::Create, &fields).input["pool"]["size"],
            text
        );
    }
}

#[test]
fn an_edit_sends_only_what_changed() {
    let mut fields = fields();
    fields[4].initial = json!({"keep": 7, "token": REDACTED, "drop": "x", "move": "a"});
    assert_eq!(typed(&fields, &[(1, "01")]).submission(Style::Edit, &fields).input, json!({}));

    let mut draft = typed(&fields, &[(1, ""), (2, "false")]);
    set_pairs(&mut draft, &fields[4], &[("keep", "7"), ("token", REDACTED), ("move", "b"), ("new", "")]);
    assert_eq!(
        draft.submission(Style::Edit, &fields).input,
        json!({"pool": {"size": null}, "public": false, "labels": {"drop": null, "move": "b", "new": ""}})
    );
}

#[test]
fn typing_the_old_value_back_is_no_edit() {
    let fields = fields();
    assert!(typed(&fields, &[(1, "2")]).is_edited());
    assert!(!typed(&fields, &[(1, "2"), (1, "1")]).is_edited());
}

#[test]
fn a_repeated_name_is_an_error() {
    let (fields, mut draft) = (fields(), Draft::default());
    set_pairs(&mut draft, &fields[4], &[("a", "1"), ("", ""), ("", ""), ("a ", "2")]);
    assert_eq!(draft.repeated_names(&fields), [FieldError::new("/labels", "`a` is listed twice.")]);
}

#[test]
fn a_copy_leaves_out_the_name_secrets_and_instructions() {
    let mut fields = fields();
    let document = json!({
        "name": "web", "pool": {"size": 4}, "public": false, "merge": false, "remove": ["a"],
        "labels": {"zone": "b", "admin_password": REDACTED},
    });
    assert_eq!(start_like(&mut fields, Some("web"), &document), ["admin_password"]);
    let Submission { input, options } = Draft::default().submission(Style::Create, &fields);
    assert_eq!(input, json!({"pool": {"size": 4}, "public": false, "merge": true, "labels": {"zone": "b"}}));
    assert_eq!(options, json!({}));
}
