//! Reads a whole list, or fails.

use std::collections::BTreeSet;

use reqwest::StatusCode;
use serde_json::Value;
use url::form_urlencoded;

use super::api::{Api, nonsense, object_in};
use crate::Error;
use crate::transport::{Request, Weight};

const MAX_RESTARTS: usize = 3;
/// Far more than any cloud holds.
const MAX_ITEMS: usize = 100_000;
const MAX_PAGES: usize = 5_000;

/// The items under `key` in every page, each once. Each has a text under `id_key`.
pub async fn list(api: &Api, first: &Request, key: &str, id_key: &str) -> Result<Vec<Value>, Error> {
    list_as(api, first, key, id_key, |item| item).await
}

/// The same, each through `keep` as its page arrives.
pub async fn list_as<T>(
    api: &Api,
    first: &Request,
    key: &str,
    id_key: &str,
    keep: impl Fn(Value) -> T + Copy,
) -> Result<Vec<T>, Error> {
    for _ in 0..=MAX_RESTARTS {
        if let Some(items) = walk(api, first, key, id_key, keep).await? {
            return Ok(items);
        }
    }
    Err(Error::provider(format!("{}'s list of {key} kept changing while it was read.", first.service)))
}

/// `None` if the item that marks our place was deleted between two pages.
async fn walk<T>(
    api: &Api,
    first: &Request,
    key: &str,
    id_key: &str,
    keep: impl Fn(Value) -> T,
) -> Result<Option<Vec<T>>, Error> {
    let (mut items, mut seen, mut request) = (Vec::new(), BTreeSet::new(), first.clone());
    let (list, mut weight) = (format!("{}'s list of {key}", first.service), Weight::default());
    for _ in 0..MAX_PAGES {
        let reply = api.read(&request).await?;
        if reply.status == StatusCode::NOT_FOUND && request.url != first.url {
            return Ok(None);
        }
        let mut body = object_in(&reply)?;
        let Value::Array(page) = body[key].take() else { return Err(nonsense(&reply)) };
        weight.add(&list, &page)?;
        let before = items.len();
        for item in page {
            let id = item[id_key].as_str().filter(|id| !id.is_empty()).ok_or_else(|| nonsense(&reply))?;
            if seen.insert(id.to_owned()) {
                items.push(keep(item));
            }
        }

        let Some(next) = next_link(&body, key) else { return Ok(Some(items)) };
        if items.len() == before || items.len() > MAX_ITEMS {
            break;
        }
        // The link's host and path may be wrong, or someone else's. Only its marker is used.
        let query = next.as_str().and_then(|link| link.split_once('?')).map_or("", |(_, query)| query);
        let marker = form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "marker");
        let (_, marker) = marker.ok_or_else(|| nonsense(&reply))?;
        request.url = first.url.clone();
        request.url.query_pairs_mut().append_pair("marker", &marker);
    }
    Err(Error::provider(format!("{list} does not end.")))
}

/// Magnum's and Glance's `next`, or Nova's and Neutron's link of that name.
fn next_link<'a>(body: &'a Value, key: &str) -> Option<&'a Value> {
    let mut links = body[format!("{key}_links")].as_array().into_iter().flatten();
    let link = links.find(|link| link["rel"] == "next").map_or(&body["next"], |link| &link["href"]);
    (!link.is_null() && link != "").then_some(link)
}
