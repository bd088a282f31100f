//! Draws edits at random from a form's own field table, makes them, and compares the provider's record.

use std::collections::BTreeSet;

use fastrand::Rng;
use quarterdeck_core::document::{at, is_below, merge, put, same};
use quarterdeck_core::form::{Control, Field};
use quarterdeck_core::text::pointer;

use crate::prelude::*;

const SEED: u64 = 3;
/// Valid edits to each resource. It goes on beyond this until every field has been edited.
const EDITS: usize = 12;
const MOST_TRIES: usize = 300;

/// What a provider moves by itself when it works on an edit.
const BOOKKEEPING: &[&str] = &[
    "/updated_at",
    "/updated",
    "/nodepool_info/updated",
    "/status",
    "/status_reason",
    "/ready",
    "/status_message",
];

pub struct Trial<'a> {
    pub api: &'a Client,
    pub action: &'a str,
    /// Where our API shows the resource.
    pub path: String,
    /// The provider's own record, with any secret in clear.
    pub truth: &'a dyn Fn() -> Value,
    /// Values to try where the control alone does not say what is valid, by the end of the field's path.
    pub samples: Value,
    /// An edit to a path that ends in the first may move the second, because the provider derives it.
    pub derived: &'a [(&'a str, &'a str)],
}

impl Trial<'_> {
    pub async fn run(&self) {
        let seed = std::env::var("QUARTERDECK_TEST_SEED").map_or(SEED, |seed| seed.parse().unwrap());
        let mut random = Rng::with_seed(seed);
        let (mut edited, mut made) = (BTreeSet::new(), 0);
        let target = self.api.get(&self.path).await;
        let mut untried: Vec<Field> = vec![];
        for _ in 0..MOST_TRIES {
            let form = self.api.get(&format!("/forms/{}?target={}", self.action, id(&target))).await;
            let mut fields: Vec<Field> = serde_json::from_value(form["fields"].clone()).unwrap();
            fields.retain(|field| field.fixed.is_none() && !field.is_option && !field.api_only);
            fields.retain(|field| !matches!(&field.control, Control::One { choices, .. } if field.required && choices.len() == 1));
            assert!(!fields.is_empty(), "{form:#}");
            untried = fields.iter().filter(|field| !edited.contains(&field.path)).cloned().collect();
            if made >= EDITS && untried.is_empty() {
                return;
            }

            let mut patch = json!({});
            let others = (0..random.usize(0..4)).filter_map(|_| random.choice(&fields)).collect::<Vec<_>>();
            for field in others.into_iter().chain(random.choice(&untried).or(random.choice(&fields))) {
                put(&mut patch, &field.path, self.value(field, &mut random));
            }
            if let Some(paths) = self.edit(&target, &fields, &patch, random.bool()).await {
                let touched = |field: &&Field| paths.iter().any(|path| is_within(path, &field.path));
                edited.extend(fields.iter().filter(touched).map(|field| field.path.clone()));
                made += 1;
            }
        }
        panic!(
            "{made} valid edits, and none to {:?}",
            untried.iter().map(|field| &field.path).collect::<Vec<_>>()
        );
    }

    /// The paths that the patch changed, or `None` if it was not valid or changed nothing. `whole` sends
    /// the rest of the document along, as a careless script would.
    async fn edit(
        &self,
        target: &Value,
        fields: &[Field],
        patch: &Value,
        whole: bool,
    ) -> Option<Vec<String>> {
        let base = self.api.get(&self.path).await["document"].clone();
        let mut input = if whole { base.clone() } else { json!({}) };
        for (path, value) in leaves(patch, "") {
            put(&mut input, &path, value);
        }
        let request = json!({"action": self.action, "target": id(target), "input": input, "base": base});
        let reply = self.api.post("/plans", request).await;
        if reply.status == 422 {
            return None;
        }
        let plan = reply.expect(201);
        let before = with_default_switches((self.truth)(), fields);
        let mut wanted = before.clone();
        merge(&mut wanted, patch);
        let wanted = with_default_switches(wanted, fields);
        let asked = differences(&before, &wanted);
        if asked.is_empty() {
            // A default may be pinned.
            let is_pinned = |change: &&Value| {
                fields.iter().any(|it| {
                    it.path == change["path"] && it.fallback.is_boolean() && it.fallback == change["to"]
                })
            };
            assert_eq!(
                plan["changes"].as_array().unwrap().iter().find(|change| !is_pinned(change)),
                None,
                "{patch}"
            );
            return None;
        }

        let secrets = plan["secrets"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
        let secrets: Value = secrets.map(|path| (path, at(patch, path).clone())).collect();
        let apply = json!({"confirm": plan["confirm"], "secrets": secrets});
        let task = self.api.post(&format!("/plans/{}/apply", id(&plan)), apply).await.expect(202);
        self.api.outcome(&task, "succeeded").await;

        let after = with_default_switches((self.truth)(), fields);
        for path in differences(&wanted, &after) {
            let follows = |(cause, effect): &(&str, &str)| {
                is_within(&path, effect) && asked.iter().any(|edited| edited.ends_with(cause))
            };
            // The provider may fill in a default for what was cleared.
            let cleared = asked.contains(&path)
                && at(&wanted, &path).is_null()
                && at(&after, &path) != at(&before, &path);
            assert!(
                BOOKKEEPING.contains(&path.as_str()) || cleared || self.derived.iter().any(follows),
                "{patch} took {path} from {} to {}",
                at(&before, &path),
                at(&after, &path),
            );
        }
        Some(asked)
    }

    fn value(&self, field: &Field, random: &mut Rng) -> Value {
        let word = |random: &mut Rng| format!("w{}", random.u16(..));
        let samples = self.samples.as_object().unwrap().iter().find(|(end, _)| field.path.ends_with(*end));
        match (&field.control, samples) {
            (_, Some((_, values))) => random.choice(values.as_array().unwrap()).unwrap().clone(),
            _ if !field.required && random.u8(..6) == 0 => Value::Null,
            (Control::Boolean, _) => random.bool().into(),
            (Control::Integer { min, max }, _) => random.i64(*min..=(*max).min(min + 12)).into(),
            (Control::TimeOfDay, _) => format!("{:02}:30:00", random.u8(..24)).into(),
            (Control::One { choices, .. }, _) if !choices.is_empty() => {
                random.choice(choices).unwrap().value.clone().into()
            }
            (Control::Many { choices, .. }, _) => {
                choices.iter().take(6).filter(|_| random.bool()).map(|choice| choice.value.clone()).collect()
            }
            (Control::Map, _) => {
                let existing = field.initial.as_object().into_iter().flat_map(|map| map.keys().cloned());
                let keys: Vec<String> = existing.chain([format!("example.com/{}", word(random))]).collect();
                let key = random.choice(keys).unwrap();
                json!({key: if random.u8(..4) == 0 { Value::Null } else { word(random).into() }})
            }

            (Control::Rows { fields, .. }, _) => {
                let mut rows = field.initial.as_array().cloned().unwrap_or_default();
                rows.retain(|_| random.bool());
                let mut row = json!({});
                for cell in fields {
                    let value = self.value(&Field { required: true, ..cell.clone() }, random);
                    put(&mut row, &cell.path, value);
                }
                rows.into_iter().chain([row]).collect()
            }
            _ => word(random).into(),
        }
    }
}

/// A switch that is absent is off, unless the provider has it on by default.
fn with_default_switches(mut record: Value, fields: &[Field]) -> Value {
    for field in fields.iter().filter(|field| field.fallback == true) {
        if at(&record, &field.path).is_null() {
            put(&mut record, &field.path, true.into());
        }
    }
    record
}

fn is_within(path: &str, ancestor: &str) -> bool {
    path == ancestor || is_below(path, ancestor)
}

/// Every value that is not an object, by path.
fn leaves(value: &Value, path: &str) -> Vec<(String, Value)> {
    match value.as_object() {
        Some(map) => map.iter().flat_map(|(key, inner)| leaves(inner, &pointer(path, key))).collect(),
        None => vec![(path.to_owned(), value.clone())],
    }
}

fn differences(one: &Value, other: &Value) -> Vec<String> {
    let paths: BTreeSet<String> =
        [one, other].iter().flat_map(|side| leaves(side, "")).map(|(path, _)| path).collect();
    let differs = |path: &String| {
        let (one, other) = (at(one, path), at(other, path));
        // A switch that is absent is off.
        let off = |value: &Value| value.is_null() || *value == false;
        !(same(one, other) || (off(one) && off(other)) || one.is_object() || other.is_object())
    };
    paths.into_iter().filter(differs).collect()
}
