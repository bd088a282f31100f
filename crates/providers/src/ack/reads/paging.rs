//! Lists that come in pages. ACK may give a smaller page than was asked for, and its totals are not exact.

use std::cmp::Ordering;
use std::collections::HashSet;

use quarterdeck_core::document::text;
use quarterdeck_core::text::plain;
use quarterdeck_core::time::Time;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::Error;
use crate::ack::api::{Api, entries};
use crate::ack::calls::{Call, Ids, LIST_CLUSTERS, LIST_EVENTS, LIST_NODES, LIST_TASKS};
use crate::ack::fault::nonsense;
use crate::ack::times::time;
use crate::transport::Weight;

const MAX_PAGES: usize = 1000;
/// How far back a history is read.
const MAX_HISTORY_PAGES: usize = 20;
/// How often a list that changes between its pages is read.
const ATTEMPTS: usize = 3;

pub struct List {
    call: Call,
    /// The reply's keys for the entries and for the counts.
    keys: [&'static str; 2],
    /// The query's names for the page's number and size.
    names: [&'static str; 2],
    size: usize,
    id: &'static str,
}

const USUAL: [&str; 2] = ["page_number", "page_size"];

pub const CLUSTERS: List =
    List { call: LIST_CLUSTERS, keys: ["clusters", "page_info"], names: USUAL, size: 50, id: "cluster_id" };
pub const NODES: List = List {
    call: LIST_NODES,
    keys: ["nodes", "page"],
    names: ["pageNumber", "pageSize"],
    size: 100,
    id: "instance_id",
};
pub const TASKS: List =
    List { call: LIST_TASKS, keys: ["tasks", "page_info"], names: USUAL, size: 50, id: "task_id" };
pub const EVENTS: List =
    List { call: LIST_EVENTS, keys: ["events", "page_info"], names: USUAL, size: 100, id: "event_id" };

struct Page {
    entries: Vec<Value>,
    total: Option<usize>,
    /// Whether it holds as many as a page can.
    full: bool,
}

/// Entries, each once.
#[derive(Default)]
struct Gathered {
    entries: Vec<Value>,
    ids: HashSet<String>,
    weight: Weight,
}

impl List {
    /// Every entry once, or an error.
    pub async fn all(&self, api: &Api<'_>, ids: Ids<'_>) -> Result<Vec<Value>, Error> {
        for _ in 0..ATTEMPTS {
            if let Some(whole) = self.walk(api, ids).await? {
                return Ok(whole);
            }
        }
        let message = format!("The pages of ACK's list of {} do not add up to the whole.", self.keys[0]);
        Err(Error::provider(message).with_remedy("It may be changing fast. The next refresh reads it again."))
    }

    /// `None` if an entry may have slipped between two pages.
    async fn walk(&self, api: &Api<'_>, ids: Ids<'_>) -> Result<Option<Vec<Value>>, Error> {
        let mut all = Gathered::default();
        let (mut total, mut overlapped, mut more_due) = (None, false, true);
        for number in 1..=MAX_PAGES {
            let page = self.page(api, ids, number).await?;
            let given = page.entries.len();
            // Past the end, the total may be left at 0.
            if given > 0 || page.total != Some(0) {
                // A deletion moves the entries after it to a page that has been read.
                if page.total.zip(total).is_some_and(|(now, before)| now < before) {
                    return Ok(None);
                }
                total = page.total.or(total);
            }
            let new = self.gather(&mut all, page.entries)?;
            let lacking = total.map(|total| all.entries.len() < total);
            if new == 0 {
                // After a short page, with nothing amiss, it is the total that is wrong.
                let stuck = given > 0 && page.full && lacking.is_none();
                let partial = stuck || lacking == Some(true) && (more_due || overlapped);
                return Ok((!partial).then_some(all.entries));
            }
            if lacking == Some(false) && !page.full {
                return Ok(Some(all.entries));
            }
            (overlapped, more_due) = (overlapped || new < given, page.full);
        }
        Err(Error::provider(format!("ACK's list of {} does not end.", self.keys[0])))
    }

    /// The latest entries by the time at `key`, oldest first, back to where they are `enough`. ACK does not say
    /// in which order it lists a history, so the pages have to show it. No page is begun after `deadline`.
    /// Times are in whole seconds, so entries that share one keep ACK's order, taken as newest first if in doubt.
    pub async fn latest(
        &self,
        api: &Api<'_>,
        ids: Ids<'_>,
        key: &str,
        enough: impl Fn(&[Value]) -> bool,
        deadline: Instant,
    ) -> Result<Vec<Value>, Error> {
        let first = self.page(api, ids, 1).await?;
        // `Less` if they rise and `Greater` if they fall. `None` if they do neither, or are all alike.
        let order = |entries: &[Value]| {
            let times: Vec<Time> = entries.iter().filter_map(|entry| time(&entry[key])).collect();
            let (rising, falling) = (times.is_sorted(), times.iter().rev().is_sorted());
            (rising != falling).then(|| times.first().cmp(&times.last()))
        };
        let oldest_first = order(&first.entries) == Some(Ordering::Less);
        let (size, total) = (first.entries.len(), first.total);
        let mut all = Gathered::default();

        let backwards = total.filter(|total| *total > size && oldest_first);
        if let Some(total) = backwards {
            let newest_first = |page: Page| page.entries.into_iter().rev().collect();
            let mut pages = (2..=total.div_ceil(size)).rev().take(MAX_HISTORY_PAGES);
            let mut reached = false;
            while let Some(number) = pages.next().filter(|_| !reached) {
                self.gather(&mut all, newest_first(self.page(api, ids, number).await?))?;
                reached = enough(&all.entries) || Instant::now() > deadline;
            }
            if !reached && total.div_ceil(size) <= MAX_HISTORY_PAGES + 1 {
                self.gather(&mut all, newest_first(first))?;
            }
        } else {
            let mut new = self.gather(&mut all, first.entries)?;
            for number in 2..=MAX_HISTORY_PAGES {
                let whole = new == 0 || total.is_some_and(|total| all.entries.len() >= total);
                let reached = order(&all.entries) == Some(Ordering::Greater) && enough(&all.entries);
                if whole || reached || Instant::now() > deadline {
                    break;
                }
                new = self.gather(&mut all, self.page(api, ids, number).await?.entries)?;
            }
        }
        if backwards.is_some() || order(&all.entries) != Some(Ordering::Less) {
            all.entries.reverse();
        }
        all.entries.sort_by_cached_key(|entry| time(&entry[key]));
        Ok(all.entries)
    }

    async fn page(&self, api: &Api<'_>, ids: Ids<'_>, number: usize) -> Result<Page, Error> {
        let ([list, counts], [number_name, size_name]) = (self.keys, self.names);
        let mut reply = api.get(&self.call, ids, &json!({number_name: number, size_name: self.size})).await?;
        let count = |name: &str| plain(&reply[counts][name]).parse::<usize>().ok();
        let (total, size) = (count("total_count"), count("page_size").filter(|size| *size > 0));
        // An empty list may be left out, but then the counts show that the reply is ACK's.
        let listed =
            reply.get_mut(list).map(Value::take).or(reply[counts].is_object().then_some(Value::Null));
        let entries = listed.and_then(entries).ok_or_else(|| nonsense(&self.call))?;
        Ok(Page { full: entries.len() >= size.unwrap_or(self.size).min(self.size), total, entries })
    }

    /// Returns how many were new.
    fn gather(&self, all: &mut Gathered, entries: Vec<Value>) -> Result<usize, Error> {
        all.weight.add(format!("ACK's list of {}", self.keys[0]), &entries)?;
        let before = all.entries.len();
        let id = |entry: &Value| text(&entry[self.id]).unwrap_or_else(|| entry.to_string());
        all.entries.extend(entries.into_iter().filter(|entry| all.ids.insert(id(entry))));
        Ok(all.entries.len() - before)
    }
}
