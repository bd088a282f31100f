//! Node labels and taints, as Kubernetes takes them at any provider.
//!
//! See <https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/>.

use serde_json::Value;

use crate::api::Detail;
use crate::document::{at, list};
use crate::form::{Control, Field, FieldError};
use crate::text::{plain, pointer};

const NAME_RULE: &str =
    "up to 63 letters, digits, dots, hyphens and underscores, with a letter or digit at each end";

pub fn taints_field(path: &str) -> Field {
    let row = vec![
        Field::new("/key", "Key", Control::Text { max_len: 317 }).required(),
        Field::new("/value", "Value", Control::Text { max_len: 63 }),
        Field::new("/effect", "Effect", Control::one_of(&["NoSchedule", "PreferNoSchedule", "NoExecute"]))
            .initial("NoSchedule")
            .required(),
    ];
    Field::new(path, "Taints", Control::Rows { noun: "taint".to_owned(), fields: row })
        .help("Keep pods that do not tolerate them off the nodes.")
}

/// What is wrong with the labels at `path` in `input`. One that a patch removes is not looked at.
pub fn label_errors(input: &Value, path: &str) -> Vec<FieldError> {
    let labels = at(input, path).as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let wrong = labels.filter_map(|(key, value)| {
        Some(FieldError::new(pointer(path, key), key_problem(key).or_else(|| value_problem(key, value))?))
    });
    wrong.collect()
}

/// What is wrong with the taints at `path` in `input`.
pub fn taint_errors(input: &Value, path: &str) -> Vec<FieldError> {
    let taints = list(at(input, path));
    let wrong = taints.iter().enumerate().filter_map(|(index, taint)| {
        let key = plain(&taint["key"]);
        let twin = |other: &Value| other["key"] == taint["key"] && other["effect"] == taint["effect"];
        let repeated =
            || taints.iter().take(index).any(twin).then(|| format!("`{key}` has this effect twice."));
        let error = |field, message| FieldError::new(format!("{path}/{index}/{field}"), message);
        let in_key = key_problem(&key).or_else(repeated).map(|message| error("key", message));
        in_key.or_else(|| Some(error("value", value_problem(&key, &taint["value"])?)))
    });
    wrong.collect()
}

/// A row for each taint.
pub fn describe_taints(taints: &Value) -> Vec<Detail> {
    let row = |taint: &Value| {
        let value = taint["value"].as_str().filter(|value| !value.is_empty());
        let label = plain(&taint["key"]) + &value.map(|value| format!("={value}")).unwrap_or_default();
        Detail::new(&label, &taint["effect"])
    };
    list(taints).iter().map(row).collect()
}

/// The warning that is due if `after` has a `NoExecute` taint that `before` has not.
pub fn eviction_warning(before: &Value, after: &Value) -> Option<String> {
    let same = |one: &Value, other: &Value| {
        ["key", "value", "effect"].iter().all(|key| crate::document::same(&one[key], &other[key]))
    };
    let is_new = |taint: &&Value| !list(before).iter().any(|old| same(old, taint));
    let new = after.as_array()?.iter().filter(|taint| taint["effect"] == "NoExecute").filter(is_new);
    let keys: Vec<String> = new.map(|taint| plain(&taint["key"])).collect();
    (!keys.is_empty())
        .then(|| format!("NoExecute evicts every running pod that does not tolerate {}.", keys.join(", ")))
}

/// Whether `name` is lower-case letters, digits and hyphens, with no hyphen at either end.
pub fn is_dns_label(name: &str) -> bool {
    is_name(name) && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
}

/// Whether `name` is such labels, with dots between them.
pub fn is_dns_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_dns_label)
}

/// Of a label, a taint or an annotation.
pub fn key_problem(key: &str) -> Option<String> {
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    let right = is_name(name) && prefix.is_none_or(is_dns_name);
    (!right).then(|| format!("`{key}` must be {NAME_RULE}, after an optional domain and slash."))
}

pub fn value_problem(key: &str, value: &Value) -> Option<String> {
    let right = value.is_null() || value.as_str().is_some_and(|text| text.is_empty() || is_name(text));
    (!right).then(|| format!("The value of `{key}` must be text: empty, or {NAME_RULE}."))
}

fn is_name(name: &str) -> bool {
    let at_end = |c: char| c.is_ascii_alphanumeric();
    name.len() <= 63
        && name.starts_with(at_end)
        && name.ends_with(at_end)
        && name.chars().all(|c| at_end(c) || "-_.".contains(c))
}
