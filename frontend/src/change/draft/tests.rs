use quarterdeck_core::form::Field;
use quarterdeck_core::kubernetes::taints_field;
use quarterdeck_core::secret::REDACTED;
use serde_json::json;

use super::*;

pub const NUMBER: Control = Control::Integer { min: 0, max: 9 };
pub const TEXT: Control = Control::Text { max_len: 99 };
pub const LIST: Control = Control::Many { choices: vec![], open: true };

/// A form as a person uses it. Fields are named by their keys, such as `/taints/0/key`.
pub struct Filling {
    pub group: Group,
    pub draft: Draft,
}

impl Filling {
    pub fn create(fields: &[Field]) -> Self {
        Self { group: Group::new(fields, None), draft: Draft::default() }
    }

    pub fn edit(fields: &[Field], document: Value) -> Self {
        let current = |field: &Field| field.clone().initial(at(&document, &field.path).clone());
        let fields: Vec<Field> = fields.iter().map(current).collect();
        Self { group: Group::new(&fields, Some(document)), draft: Draft::default() }
    }

    pub fn at(&mut self, key: &str, act: &dyn Fn(&mut Draft, &Place)) -> &mut Self {
        fn find(draft: &mut Draft, group: &Group, key: &str, act: &dyn Fn(&mut Draft, &Place)) -> bool {
            group.places.iter().any(|place| {
                if place.key == key {
                    act(draft, place);
                    return true;
                }
                draft.entry(place).rows.iter().any(|row| find(draft, &group.row(place, row), key, act))
            })
        }
        assert!(find(&mut self.draft, &self.group, key, act), "no field {key}");
        self
    }

    pub fn set(&mut self, key: &str, text: &str) -> &mut Self {
        self.at(key, &|draft, place| draft.edit(place, &|entry| entry.text = text.to_owned()))
    }

    fn set_pairs(&mut self, key: &str, pairs: &[(&str, &str)]) -> &mut Self {
        let pairs: Vec<_> = pairs.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect();
        self.at(key, &|draft, place| draft.edit(place, &|entry| entry.pairs.clone_from(&pairs)))
    }

    fn add(&mut self, key: &str) -> &mut Self {
        self.at(key, &|draft, place| draft.add_row(place))
    }

    fn remove(&mut self, key: &str, row: usize) -> &mut Self {
        self.at(key, &|draft, place| draft.remove_row(place, row))
    }

    pub fn input(&self) -> Value {
        self.draft.submission(&self.group).input
    }
}

fn fields() -> Vec<Field> {
    vec![
        Field::new("/name", "Name", TEXT),
        Field::new("/pool/size", "Size", NUMBER).initial(1),
        Field::new("/public", "Public", Control::Boolean),
        Field::new("/repair", "Repair", Control::Boolean).initial(true),
        Field::new("/labels", "Labels", Control::Map),
        Field::new("/region", "Region", TEXT).initial("a").api_only(),
        Field::new("/remove", "Remove", LIST).option(),
    ]
}

fn groups() -> Vec<Field> {
    let fields = vec![
        Field::new("/count", "Nodes", NUMBER).initial(1),
        Field::new("/scales", "Scales", Control::Boolean).initial(false),
        Field::new("/max", "Most", NUMBER).initial(3).when("/scales", [true]),
        Field::new("/labels", "Labels", Control::Map),
        Field::new("/script", "Script", Control::Base64 { max_len: 99 }).secret(),
        taints_field("/taints"),
    ];
    vec![Field::new("/groups", "Groups", Control::Rows { noun: "group".into(), fields }).initial(json!([{}]))]
}

#[test]
fn a_create_sends_what_is_filled_in_and_nothing_else() {
    let mut form = Filling::create(&fields());
    form.set("/name", " web ").set("/options/remove", "a\n\n b \n").set_pairs("/labels", &[("", "")]);
    let Submission { input, options } = form.draft.submission(&form.group);
    assert_eq!(input, json!({"name": "web", "pool": {"size": 1}, "repair": true}));
    assert_eq!(options, json!({"remove": ["a", "b"]}));
}

#[test]
fn what_is_typed_becomes_the_providers_value_or_stays_for_the_checks_to_refuse() {
    for (control, text, value) in [
        (NUMBER, "1.5", json!("1.5")),
        (NUMBER, "99999999999999999999", json!("99999999999999999999")),
        (Control::Number, " 1.5", json!(1.5)),
        (Control::Number, ".5", json!(0.5)),
        (Control::Number, "2", json!(2)),
        (Control::Number, "true", json!("true")),
        (Control::Number, "1e999", json!("1e999")),
        (Control::TimeOfDay, " 3:00", json!("03:00:00")),
        (Control::TimeOfDay, "23:59:30", json!("23:59:30")),
        (Control::TimeOfDay, "24:00", json!("24:00")),
        (Control::TimeOfDay, "3:5", json!("3:5")),
        (Control::TimeOfDay, ":30", json!(":30")),
        (Control::TimeOfDay, "1:00:00:00", json!("1:00:00:00")),
        (Control::Lines { max_len: 9 }, " a\nb\n", json!(" a\nb\n")),
        (Control::Base64 { max_len: 9 }, "é\n", json!("w6kK")),
        (Control::Json, r#"{"a": [1]}"#, json!({"a": [1]})),
    ] {
        let mut form = Filling::create(&[Field::new("/a~1b", "A", control)]);
        assert_eq!(form.set("/a~1b", text).input(), json!({"a/b": value}));
    }
}

#[test]
fn an_edit_sends_only_what_changed() {
    let labels = json!({"keep": 7, "token": REDACTED, "drop": "x", "move": "a"});
    let mut form = Filling::edit(&fields(), json!({"pool": {"size": 1}, "labels": labels}));
    assert_eq!(form.set("/pool/size", "01").input(), json!({}));

    form.set("/pool/size", "").set("/public", "false");
    form.set_pairs("/labels", &[("keep", "7"), ("token", REDACTED), ("move", "b"), ("new", "")]);
    assert_eq!(
        form.input(),
        json!({"pool": {"size": null}, "public": false, "labels": {"drop": null, "move": "b", "new": ""}})
    );
    let emptied = json!({"keep": null, "token": null, "drop": null, "move": null});
    assert_eq!(form.set_pairs("/labels", &[]).input()["labels"], emptied);
}

#[test]
fn flags_are_booleans_and_are_patched_by_entry() {
    let fields = [Field::new("/gates", "Gates", Control::Flags)];
    let mut form = Filling::edit(&fields, json!({"gates": {"Keep": true, "Flip": true, "Drop": false}}));
    form.set_pairs("/gates", &[("Keep", "true"), ("Flip", "false"), (" New ", "false"), ("", "true")]);
    assert_eq!(form.input(), json!({"gates": {"Flip": false, "New": false, "Drop": null}}));

    let mut form = Filling::create(&fields);
    assert_eq!(form.set_pairs("/gates", &[("", "true")]).input(), json!({}));
    assert_eq!(form.set_pairs("/gates", &[("A", "true")]).input(), json!({"gates": {"A": true}}));
}

#[test]
fn a_fallback_is_never_sent_and_going_back_to_it_clears() {
    let fields = [
        Field::new("/on", "On", Control::Boolean).fallback(true),
        Field::new("/qps", "QPS", NUMBER).fallback(5),
    ];
    assert_eq!(Filling::create(&fields).input(), json!({}));
    let mut unset = Filling::edit(&fields, json!({}));
    assert_eq!(unset.input(), json!({}));
    assert_eq!(unset.set("/on", "true").set("/qps", "5").input(), json!({"on": true, "qps": 5}));
    let mut set = Filling::edit(&fields, json!({"on": false, "qps": 0}));
    assert_eq!(set.set("/on", "").set("/qps", "").input(), json!({"on": null, "qps": null}));
}

#[test]
fn putting_the_old_value_back_is_no_edit() {
    let fields =
        [Field::new("/script", "Script", Control::Base64 { max_len: 99 }), Field::new("/on", "On", LIST)];
    let mut form = Filling::edit(&fields, json!({"script": "YQ0KYg==", "on": ["c", "a", "b"]}));
    assert!(form.set("/script", "a\nbc").draft.is_edited());
    form.set("/script", "a\nb");
    for (item, on) in [("c", false), ("a", false), ("z", true), ("a", true), ("c", true), ("z", false)] {
        form.at("/on", &|draft, place| {
            draft.edit(place, &|entry| entry.tick(item, on, &place.first_entry()))
        });
    }
    assert!(!form.draft.is_edited());
}

#[test]
fn a_secret_starts_empty_and_empty_keeps_it() {
    let mut form = Filling::edit(&[Field::new("/key", "Key", TEXT).secret()], json!({"key": REDACTED}));
    assert_eq!(form.draft.entry(&form.group.places[0]), Entry::default());
    assert_eq!(form.set("/key", " new").input(), json!({"key": " new"}));
    assert_eq!(form.set("/key", "").input(), json!({}));
}

#[test]
fn a_hidden_field_is_neither_sent_nor_cleared() {
    let fields = [
        Field::new("/on", "On", Control::Boolean).initial(true),
        Field::new("/url", "URL", TEXT).when("/on", [true]),
    ];
    let mut form = Filling::create(&fields);
    assert_eq!(form.set("/url", "a").set("/on", "").input(), json!({"url": "a"}), "the default counts");
    assert_eq!(form.set("/on", "false").input(), json!({"on": false}));

    let mut form = Filling::edit(&fields, json!({"on": true, "url": "a"}));
    assert_eq!(form.set("/url", "").set("/on", "false").input(), json!({"on": false}));
}

#[test]
fn conditions_that_name_each_other_are_still_decided() {
    let field = |path, other| Field::new(path, "", TEXT).initial("x").when(other, ["x"]);
    let form = Filling::create(&[field("/a", "/b"), field("/b", "/a"), field("/c", "/c")]);
    assert_eq!(form.input(), json!({"a": "x", "b": "x", "c": "x"}));
}

#[test]
fn rows_hold_defaults_conditions_maps_and_rows() {
    let mut form = Filling::create(&groups());
    form.add("/groups").add("/groups").set("/groups/1/count", "5").remove("/groups", 1);
    form.set("/groups/2/scales", "true").set_pairs("/groups/2/labels", &[("a", "b")]);
    form.add("/groups/2/taints").set("/groups/2/taints/0/key", "gpu");
    let second = json!({
        "count": 1, "scales": true, "max": 3, "labels": {"a": "b"},
        "taints": [{"key": "gpu", "effect": "NoSchedule"}],
    });
    assert_eq!(form.input(), json!({"groups": [{"count": 1, "scales": false}, second]}));

    form.remove("/groups", 2).add("/groups");
    assert_eq!(
        form.input()["groups"][1],
        form.input()["groups"][0],
        "a new row has nothing of a removed one"
    );
}

#[test]
fn an_edited_row_keeps_what_was_not_touched() {
    let rows =
        json!([{"count": 2}, {"count": 3, "max": 8, "script": REDACTED, "labels": {"n": 1}, "new": [1]}]);
    let mut form = Filling::edit(&groups(), json!({"groups": rows}));
    assert_eq!(form.add("/groups").remove("/groups", 2).input(), json!({}));

    form.remove("/groups", 0)
        .set("/groups/1/count", "")
        .set_pairs("/groups/1/labels", &[("n", "1"), ("a", "")]);
    let row = json!({"max": 8, "script": REDACTED, "labels": {"n": 1, "a": ""}, "new": [1]});
    assert_eq!(form.input(), json!({"groups": [row]}));
    assert_eq!(form.remove("/groups", 1).input(), json!({"groups": null}));
}

#[test]
fn what_cannot_be_sent_is_an_error_at_the_rows_index() {
    let mut form = Filling::create(&[groups(), vec![Field::new("/more", "More", Control::Json)]].concat());
    form.add("/groups").remove("/groups", 0).set("/more", "{");
    form.set_pairs("/groups/1/labels", &[("a", "1"), ("", ""), ("", ""), ("a ", "2")]);
    assert_eq!(
        form.draft.unsendable(&form.group, ""),
        [
            FieldError::new("/groups/0/labels", "`a` is listed twice."),
            FieldError::new("/more", "This is not JSON: EOF while parsing an object at line 1 column 1."),
        ]
    );
}

#[test]
fn a_copy_leaves_out_the_name_secrets_and_what_the_form_lacks() {
    let mut form = Filling::create(&[fields(), groups()].concat());
    let document = json!({
        "name": "web", "public": false, "repair": false, "remove": ["a"],
        "labels": {"zone": "b", "admin_password": REDACTED},
        "groups": [{"id": "g1", "count": 4, "script": REDACTED}],
    });
    assert_eq!(form.group.start_like(Some("web"), &document), ["admin_password", "script"]);
    let Submission { input, options } = form.draft.submission(&form.group);
    let copy = json!({
        "pool": {"size": 1}, "public": false, "repair": false, "labels": {"zone": "b"},
        "groups": [{"count": 4}], });
    assert_eq!((input, options), (copy, json!({})));
}

#[test]
fn an_edit_made_again_leaves_others_changes_alone() {
    let fields = [fields(), vec![taints_field("/taints"), Field::new("/key", "Key", TEXT).secret()]].concat();
    let fresh =
        json!({"name": "theirs", "public": true, "labels": {"theirs": "1", "old": "1"}, "key": REDACTED});
    let mut form = Filling::edit(&fields, fresh);
    let mut patch = json!({"labels": {"mine": "1", "old": null}, "taints": [{"key": "a", "since": 1}]});
    let expected = patch.clone();
    merge(&mut patch, &json!({"public": true, "key": REDACTED, "labels": {"token": REDACTED}}));
    assert_eq!(form.draft.redo(&form.group, patch), ["token", "Key"]);
    assert_eq!(form.input(), expected);
}

#[test]
fn a_create_made_again_does_not_bring_back_defaults_that_were_removed() {
    let disk = Field::new("/disk", "Disk", NUMBER).initial(3);
    let cpus = Field::new("/cpus", "CPUs", NUMBER).initial(2).when("/flavor", [Value::Null]);
    let row = vec![Field::new("/flavor", "Flavor", TEXT), cpus, disk];
    let rows = Field::new("/groups", "Groups", Control::Rows { noun: "group".into(), fields: row.clone() });
    let fields = [row, vec![rows.initial(json!([{}]))]].concat();
    for input in [json!({"flavor": "big"}), json!({"cpus": 4, "groups": [{"flavor": "big"}]})] {
        let mut form = Filling::create(&fields);
        form.group.start_like(None, &input);
        assert_eq!(form.input(), input);
    }
}

#[test]
fn a_list_that_has_changed_since_a_failed_edit_is_not_filled_in() {
    let fields = [Field::new("/gates", "Gates", LIST), Field::new("/zones", "Zones", LIST)];
    let form = Filling::edit(&fields, json!({"gates": ["theirs"], "zones": ["a"]}));
    let mut input = json!({"gates": ["old", "mine"], "zones": ["a", "b"]});
    let changes = json!([{"path": "/gates", "from": ["old"]}, {"path": "/zones", "from": ["a"]}]);
    assert_eq!(form.group.drop_outdated(&mut input, &changes), ["Gates"]);
    assert_eq!(input, json!({"zones": ["a", "b"]}));
}

#[test]
fn a_pasted_byte_order_mark_is_not_sent() {
    let script = Field::new("/script", "Script", Control::Base64 { max_len: 99 });
    let mut form = Filling::create(&[script, Field::new("/pem", "PEM", Control::Lines { max_len: 99 })]);
    form.set("/script", "\u{feff}hi").set("/pem", "\u{feff}a\n");
    assert_eq!(form.input(), json!({"script": "aGk=", "pem": "a\n"}));
}

#[test]
fn what_is_deleted_from_json_is_removed_and_nothing_else() {
    let document = json!({"more": {"a": 1, "b": {"c": 2, "d": 3}}});
    let mut form = Filling::edit(&[Field::new("/more", "More", Control::Json)], document);
    form.set("/more", r#"{"b": {"c": 2}}"#);
    assert_eq!(form.draft.submission(&form.group).input, json!({"more": {"a": null, "b": {"d": null}}}));
    form.set("/more", "[1]");
    assert_eq!(form.draft.submission(&form.group).input, json!({"more": [1]}));
}
