//! Pages. One that is asked to be larger than the limit is cut to it, and says so in its `page_size`.

use std::ops::Range;

use serde_json::{Value, json};

use super::Scope;
use crate::ack::refusal::{Refusal, require};

pub struct Paging {
    number: &'static str,
    size: &'static str,
    usual: usize,
    most: usize,
}

pub const CLUSTERS: Paging = Paging { number: "page_number", size: "page_size", usual: 10, most: 50 };
pub const TASKS: Paging = CLUSTERS;
pub const EVENTS: Paging = Paging { usual: 50, most: 100, ..CLUSTERS };
pub const NODES: Paging = Paging { number: "pageNumber", size: "pageSize", usual: 10, most: 100 };

impl Scope<'_> {
    /// The places on the page that is asked for, and its `page_info`.
    pub fn page(&self, paging: &Paging, total: usize) -> Result<(Range<usize>, Value), Refusal> {
        let number: usize = self.json_parameter(paging.number)?.unwrap_or(1);
        let size = self
            .json_parameter(paging.size)?
            .unwrap_or(paging.usual)
            .min(paging.most)
            .min(self.cloud.page_limit);
        require(number > 0 && size > 0, format!("{} and {} start at 1", paging.number, paging.size))?;
        let places = span((number - 1).saturating_mul(size), size, total);
        Ok((places, json!({"page_number": number, "page_size": size, "total_count": total})))
    }

    /// The same for a feed, which also takes `max_results` and `next_token`. The reply lacks only its items.
    pub fn feed_page(&self, paging: &Paging, total: usize) -> Result<(Range<usize>, Value), Refusal> {
        let (mut places, info) = self.page(paging, total)?;
        if self.call.parameter("max_results").or(self.call.parameter("next_token")).is_some() {
            let size = self.json_parameter("max_results")?.unwrap_or(paging.usual);
            places = self.token_page(size.clamp(1, paging.most), total)?;
        }
        let reply = json!({"page_info": info, "next_token": next_token(&places, total)});
        Ok((places, reply))
    }

    pub fn token_page(&self, size: usize, total: usize) -> Result<Range<usize>, Refusal> {
        let start = match self.call.parameter("next_token") {
            None | Some("") => Some(0),
            Some(token) => {
                token.strip_prefix("after+").and_then(|place| place.strip_suffix('=')?.parse().ok())
            }
        };
        let start = start.ok_or_else(|| Refusal::invalid("next_token is not valid"))?;
        Ok(span(start, size.min(self.cloud.page_limit), total))
    }
}

/// Empty after the last page. It has characters that a query must escape.
pub fn next_token(places: &Range<usize>, total: usize) -> String {
    if places.end < total { format!("after+{}=", places.end) } else { String::new() }
}

fn span(start: usize, size: usize, total: usize) -> Range<usize> {
    start.min(total)..start.saturating_add(size).min(total)
}
