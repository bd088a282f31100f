//! For any field table and any document, however ill they fit, an edit sends only what was changed.

use fastrand::Rng;
use quarterdeck_core::form::Field;
use quarterdeck_core::secret::REDACTED;
use serde_json::json;

use super::tests::{Filling, LIST, NUMBER, TEXT};
use super::*;

const PATHS: [&str; 6] = ["/a", "/b", "/in/c", "/in/d", "/in/deep/e", "/x~1y"];

fn pick<T: Clone>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())].clone()
}

fn table(rng: &mut Rng, depth: u8) -> Vec<Field> {
    let field = |path: &str| {
        let (lines, encoded) = (Control::Lines { max_len: 99 }, Control::Base64 { max_len: 99 });
        let flat = [
            TEXT,
            NUMBER,
            LIST,
            lines,
            encoded,
            Control::TimeOfDay,
            Control::Boolean,
            Control::Map,
            Control::Flags,
            Control::Number,
        ];
        let control = match rng.u8(..8) {
            0 | 1 if depth > 0 => Control::Rows { noun: "row".into(), fields: table(rng, depth - 1) },
            2 => Control::one_of(&["a", "b"]),
            _ => pick(rng, &flat),
        };
        let can_be_secret = matches!(control, Control::Text { .. } | Control::Base64 { .. });
        let field = Field::new(path, path, control).initial(scalar(rng)).fallback(scalar(rng));
        match rng.u8(..8) {
            0 if can_be_secret => field.secret(),
            1 => field.when(pick(rng, &PATHS), [json!(true), Value::Null]),
            2 => field.required(),
            _ => field,
        }
    };
    PATHS.map(field).into()
}

fn scalar(rng: &mut Rng) -> Value {
    // Among the texts are base64 of a CRLF, and of bytes that are not UTF-8.
    let texts = ["", " a ", "a\r\nb", "3:00", "007", "True", "YQ0KYg==", "//4=", REDACTED].map(Value::from);
    pick(rng, &[&texts[..], &[Value::Null, json!(true), json!(false), json!(0), json!(1.5)]].concat())
}

fn document(rng: &mut Rng, fields: &[Field]) -> Value {
    let mut whole = json!({"unknown": scalar(rng)});
    for field in fields {
        let value = match (&field.control, rng.u8(..6)) {
            (_, 0) => continue,
            (Control::Rows { fields, .. }, 2..) => (0..rng.u8(..3)).map(|_| document(rng, fields)).collect(),
            (Control::Map | Control::Flags, 2..) => json!({" k": scalar(rng), "a/b": scalar(rng)}),
            (Control::Many { .. }, 2..) => json!([scalar(rng), scalar(rng)]),
            _ => scalar(rng),
        };
        put(&mut whole, &field.path, value);
    }
    whole
}

/// Changes one field, in a row if it comes to rows. Returns the pointer to all that may then differ.
fn change_one(rng: &mut Rng, draft: &mut Draft, group: &Group) -> Option<String> {
    let place = &group.places[rng.usize(..group.places.len())];
    let (path, rows) = (place.field.path.clone(), draft.entry(place).rows);
    match &place.field.control {
        _ if !draft.shows(group, place) => return None,
        Control::Rows { .. } if rows.is_empty() => draft.add_row(place),
        Control::Rows { .. } => {
            let index = rng.usize(..rows.len());
            return Some(format!(
                "{path}/{index}{}",
                change_one(rng, draft, &group.row(place, &rows[index]))?
            ));
        }
        Control::Map | Control::Flags => {
            draft.edit(place, &|entry| entry.pairs.push(("new".into(), "false".into())));
            return Some(if place.start.is_object() { path + "/new" } else { path });
        }
        Control::Boolean => draft.edit(place, &|entry| entry.text = (entry.text != "true").to_string()),
        _ => draft.edit(place, &|entry| entry.text = "11".into()),
    }
    // A field whose condition names itself has just been hidden.
    draft.shows(group, place).then_some(path)
}

#[test]
fn an_edit_sends_nothing_but_what_was_changed() {
    let mut changed = 0;
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let fields = table(rng, 2);
        let before = document(rng, &fields);
        let mut form = Filling::edit(&fields, before.clone());
        assert_eq!(form.input(), json!({}), "seed {seed}");

        let Some(path) = change_one(rng, &mut form.draft, &form.group) else { continue };
        let (mut after, mut expected) = (before.clone(), before.clone());
        merge(&mut after, &form.input());
        assert_ne!(after.pointer(&path), before.pointer(&path), "seed {seed}");
        // `put` does not go through lists, so it starts from the deepest thing that is there.
        let split = (0..=path.len()).rev().find(|end| {
            let (outer, inner) = path.split_at(*end);
            (inner.is_empty() || inner.starts_with('/')) && before.pointer(outer).is_some()
        });
        let (outer, inner) = path.split_at(split.unwrap());
        put(expected.pointer_mut(outer).unwrap(), inner, at(&after, &path).clone());
        assert_eq!(after, expected, "seed {seed}");
        changed += 1;
    }
    assert!(changed > 400, "only {changed} forms were changed");
}
