//! A cluster's tags. They are set and removed key by key, so that no write touches one that it does not name.

use serde_json::{Value, json};

use super::controls::rows;
use super::editing::{has_row, listed};
use super::{list, word};
use crate::document::is_empty;
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError};
use crate::plan::{Goal, Step, Wanted};
use crate::task::Change;

pub const TAGS: &str = "/tags";
const MOST: usize = 20;
const FORBIDDEN: &str = "Must not start with aliyun or acs:, or hold http:// or https://.";

pub fn field() -> Field {
    let text = Control::Text { max_len: 128 };
    let row = vec![Field::new("/key", "Key", text.clone()).required(), Field::new("/value", "Value", text)];
    Field::new(TAGS, "Tags", rows("tag", row)).help("Alibaba Cloud tags, for billing and access rules.")
}

/// Whether Alibaba Cloud put the tag there. Those are never changed or removed.
pub fn is_acks(tag: &Value) -> bool {
    ["ack.aliyun.com", "ack.alibabacloud.com", "acs:", "aliyun"].iter().any(|own| key(tag).starts_with(own))
}

/// What is wrong with the tags of `input` that are not among `current`.
pub fn errors(input: &Value, current: &Value) -> Vec<FieldError> {
    let (tags, mut errors) = (list(&input["tags"]), vec![]);
    let is_forbidden = |text: &str| {
        text.starts_with("aliyun")
            || text.starts_with("acs:")
            || text.contains("http://")
            || text.contains("https://")
    };
    let mut new = 0;
    for (index, tag) in tags.iter().enumerate() {
        let is_new = !has_row(list(current), tag);
        new += usize::from(is_new);
        let forbidden = |cell: &str| is_new && is_forbidden(word(&tag[cell]));
        let rules = [
            (tags.iter().take(index).any(|other| key(other) == key(tag)), "key", "This is listed twice."),
            (is_new && is_acks(tag), "key", "Tags with this key are Alibaba Cloud's own."),
            (is_new && new > MOST, "key", "ACK takes at most 20 tags at a time."),
            (forbidden("key"), "key", FORBIDDEN),
            (forbidden("value"), "value", FORBIDDEN),
        ];
        let first = rules.into_iter().find(|rule| rule.0);
        errors.extend(
            first.map(|(_, cell, message)| FieldError::new(format!("{TAGS}/{index}/{cell}"), message)),
        );
    }
    errors
}

/// The tags that the cluster has after being `given` these: ACK's own stay.
pub fn with_acks(given: &Value, current: &Value) -> Value {
    let left_out = list(current).iter().filter(|tag| is_acks(tag) && !has_key(given, tag));
    left_out.chain(list(given)).cloned().collect()
}

/// Removing comes first, which makes room under ACK's limit.
pub fn steps(Change { from, to, .. }: &Change, facts: &Facts) -> Vec<Step> {
    let removed: Vec<&str> = list(from).iter().filter(|tag| !has_key(to, tag)).map(key).collect();
    let gone = |key| Wanted::Entry { path: TAGS.to_owned(), entry: json!({"key": key}), present: false };
    let goal = Goal::Settled(removed.iter().map(gone).collect());
    let untag =
        Step::new("Remove tags", "UntagResources", facts, json!({"tag_keys": removed}), goal).on_record();

    // ACK refuses an empty value, but takes none.
    let spelt = |tag: &Value| if is_empty(&tag["value"]) { json!({"key": key(tag)}) } else { tag.clone() };
    let set: Vec<Value> = list(to).iter().filter(|tag| !has_row(list(from), tag)).map(spelt).collect();
    let goal = Goal::Settled(set.iter().map(|tag| listed(TAGS, tag)).collect());
    let tag = Step::new("Set tags", "TagResources", facts, json!({"tags": set}), goal).on_record();

    [(!removed.is_empty()).then_some(untag), (!set.is_empty()).then_some(tag)].into_iter().flatten().collect()
}

fn key(tag: &Value) -> &str {
    word(&tag["key"])
}

fn has_key(tags: &Value, tag: &Value) -> bool {
    list(tags).iter().any(|other| key(other) == key(tag))
}
