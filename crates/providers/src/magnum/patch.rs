//! From a merge patch to Magnum's dialect of JSON Patch.

use quarterdeck_core::document::merge;
use quarterdeck_core::secret::redact;
use quarterdeck_core::text::plain;
use reqwest::Method;
use serde_json::{Value, json};

use super::api::Api;
use crate::redact::Redactor;
use crate::transport::Reply;
use crate::{Error, SendError};

/// A path cannot name a key with a dot or a slash in it, so a map is replaced whole.
const MAPS: [&str; 2] = ["labels", "node_labels"];

/// Applies `patch` to the resource at `path`, and touches nothing else.
pub async fn send(api: &Api, path: &[&str], patch: &Value) -> Result<Reply, SendError> {
    let mut current = api.find(path).await.map_err(SendError::NotNow)?.ok_or_else(|| {
        let message = "Magnum no longer has it, so nothing was sent.";
        SendError::Refused(Error::gone(message))
    })?;
    let fields = patch.as_object().into_iter().flatten();
    let operations = fields.map(|(field, value)| operation(field, value, &current[field])).collect();
    let request = api.magnum.request(Method::PATCH, path, Some(operations)).map_err(SendError::Refused)?;

    // Magnum's errors quote the patch or the SQL, and with them the secrets that were carried through.
    let carried = Redactor::default();
    redact(&mut current).iter().for_each(|(_, secret)| carried.remember_typed(&plain(secret)));
    api.write(&request).await.map_err(|failure| failure.map(|error| carried.scrubber().error(error)))
}

/// Null is not a value. A map or a list goes as text, which Magnum parses as a Python literal; JSON
/// that holds only strings is one.
fn operation(field: &str, value: &Value, current: &Value) -> Value {
    let path = format!("/{field}");
    let value = match value {
        _ if MAPS.contains(&field) => {
            let mut merged = current.clone();
            merge(&mut merged, value);
            let entries = merged.as_object().into_iter().flatten();
            entries.map(|(key, value)| (key, plain(value))).collect::<Value>().to_string().into()
        }
        Value::Null if field == "node_taints" => "[]".into(),
        Value::Array(_) => value.to_string().into(),
        Value::Null => return json!({"op": "remove", "path": path}),
        // Magnum refuses this if someone has set the field meanwhile.
        other if current.is_null() => return json!({"op": "add", "path": path, "value": other}),
        other => other.clone(),
    };
    json!({"op": "replace", "path": path, "value": value})
}
