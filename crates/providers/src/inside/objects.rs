//! Reads the namespaces and Secrets that a change is about.

use quarterdeck_core::document::{at, put, text};
use quarterdeck_core::resource::{Kind, Phase, Reading, Summary};
use serde_json::json;

use super::Api;
use super::fault::{error_of, nonsense};
use crate::Error;

/// Other annotations may repeat a Secret's data.
const KEPT: [&str; 4] =
    ["/metadata/uid", "/metadata/resourceVersion", "/metadata/labels", quarterdeck_core::pixie::REVISION];

pub async fn read(api: &Api, ids: &[String]) -> Result<Vec<Reading>, Error> {
    let mut found = Vec::new();
    for id in ids {
        let reply = api.read(&Vec::from_iter(["api", "v1"].into_iter().chain(id.split('/'))), &[]).await?;
        let object = reply.json();
        let phase = match reply.status.as_u16() {
            404 if object["kind"] == "Status" => continue,
            403 => Phase::Unknown,
            200 if text(&object["metadata"]["uid"]).is_none() => return Err(nonsense("object")),
            200 if object["metadata"]["deletionTimestamp"].is_null() => Phase::Ready,
            200 => Phase::Deleting,
            _ => return Err(error_of(&reply)),
        };
        let mut document = json!({"keys": Vec::from_iter(object["data"].as_object().into_iter().flat_map(|data| data.keys()))});
        for path in KEPT {
            put(&mut document, path, at(&object, path).clone());
        }
        found.push(Reading::new(
            Kind::Object,
            id.clone(),
            Summary { name: id.clone(), phase, ..Summary::default() },
            document,
        ));
    }
    Ok(found)
}
