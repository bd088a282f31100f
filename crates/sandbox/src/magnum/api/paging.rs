//! Sorting and paging, the same for every list.

use serde_json::{Value, json};
use uuid::Uuid;

use super::{Answer, Cloud, Refusal};
use crate::wire::{Call, Reply};

const SORT_KEYS: [&str; 5] = ["uuid", "name", "status", "created_at", "updated_at"];

pub struct Listing<'a, T> {
    /// The key of the list in the reply.
    pub name: &'a str,
    /// What an error calls one item.
    pub kind: &'a str,
    /// Parameters that this list takes besides those for paging.
    pub filters: &'a [&'a str],
    /// In the order of their creation. An item that is not listed can still be a marker.
    pub items: Vec<T>,
    pub has_uuid: &'a dyn Fn(&T, &str) -> bool,
    pub is_listed: &'a dyn Fn(&T) -> bool,
    pub document: &'a dyn Fn(&T) -> Value,
    /// Cuts a document down to what the list shows.
    pub abridge: fn(Value) -> Value,
}

impl<T> Listing<'_, T> {
    pub fn page(mut self, cloud: &Cloud, call: &Call) -> Answer {
        let known = |name: &str| {
            ["limit", "marker", "sort_key", "sort_dir"].contains(&name) || self.filters.contains(&name)
        };
        if let Some(name) = call.query.keys().find(|name| !known(name)) {
            return Err(Refusal::bad(format!("Unknown argument: \"{name}\"")));
        }
        let limit = limit(call)?.min(cloud.options.page_limit.max(1));
        let (key, direction) =
            (call.parameter("sort_key").unwrap_or("id"), call.parameter("sort_dir").unwrap_or("asc"));
        self.sort(key, direction)?;

        let mut rest = self.items.iter();
        if let Some(marker) = call.parameter("marker") {
            Uuid::try_parse(marker).map_err(|_| bad_marker(marker))?;
            rest.find(|item| (self.has_uuid)(item, marker))
                .ok_or_else(|| Refusal::not_found(self.kind, marker))?;
        }
        let page = rest.filter(|item| (self.is_listed)(item)).take(limit);
        let page: Vec<Value> = page.map(self.document).map(self.abridge).collect();

        let mut body = json!({});
        // A full page has a `next` even if nothing follows, and the link forgets the filters.
        if let Some(marker) =
            page.last().filter(|_| page.len() == limit).and_then(|last| last["uuid"].as_str())
        {
            let (url, path) = (&cloud.url, call.segments().join("/"));
            body["next"] = json!(format!(
                "{url}/{path}?sort_key={key}&sort_dir={direction}&limit={limit}&marker={marker}"
            ));
        }
        body[self.name] = Value::Array(page);
        Ok(Reply::json(200, &body))
    }

    fn sort(&mut self, key: &str, direction: &str) -> Result<(), Refusal> {
        if SORT_KEYS.contains(&key) {
            self.items.sort_by_cached_key(|item| (self.document)(item)[key].as_str().map(str::to_owned));
        } else if key != "id" {
            return Err(Refusal::bad(format!(
                "The sort_key value \"{key}\" is an invalid field for sorting"
            )));
        }
        match direction {
            "asc" => {}
            "desc" => self.items.reverse(),
            _ => {
                let detail =
                    format!("Invalid sort direction: {direction}. Acceptable values are 'asc' or 'desc'");
                return Err(Refusal::bad(detail));
            }
        }
        Ok(())
    }
}

pub fn bad_marker(marker: &str) -> Refusal {
    Refusal::invalid(
        "marker",
        marker,
        format!("unable to convert to uuid. Error: Expected a uuid but received {marker}."),
    )
}

fn limit(call: &Call) -> Result<usize, Refusal> {
    let Some(text) = call.parameter("limit") else { return Ok(usize::MAX) };
    let why = format!("unable to convert to int. Error: invalid literal for int() with base 10: '{text}'");
    let limit: i64 = text.parse().map_err(|_| Refusal::invalid("limit", text, why))?;
    usize::try_from(limit)
        .ok()
        .filter(|limit| *limit > 0)
        .ok_or_else(|| Refusal::bad("Limit must be positive"))
}
