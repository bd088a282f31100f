//! The log of requests to providers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use super::{Call, Reply};

const CAPACITY: usize = 10_000;
/// Replies can be large, so only the latest are kept, up to this many bytes in all.
const REPLY_BYTES: usize = 32 << 20;

/// A request as a provider received it, credentials included.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Request {
    /// Such as `magnum` or `selectel/ru-3`.
    pub service: String,
    pub method: String,
    /// With the query.
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null if there was none; a string if it was not JSON.
    pub body: Value,
    /// None while the request hangs, and if its reply was dropped.
    pub status: Option<u16>,
    /// The body of the reply. None if there is no status, or once later replies have taken its room.
    pub reply: Option<String>,
}

/// A request, and what became of it at the provider whatever its caller heard.
#[derive(Clone, Serialize)]
pub(crate) struct Record {
    #[serde(flatten)]
    pub request: Request,
    arrived_at: Timestamp,
    /// The effect of the fault that it met.
    fault: Option<&'static str>,
    /// The provider's own status. None unless the request got as far as the provider.
    handled: Option<u16>,
}

/// Writes have a list of their own, so that polling cannot push one out.
#[derive(Default)]
pub(crate) struct Log {
    requests: Mutex<VecDeque<Entry>>,
    writes: Mutex<VecDeque<Entry>>,
    replies: Mutex<Replies>,
}

/// The entries that hold a reply, oldest first, with the size of each.
#[derive(Default)]
struct Replies {
    entries: VecDeque<(Entry, usize)>,
    bytes: usize,
}

#[derive(Clone)]
pub(crate) struct Entry(Arc<Mutex<Record>>);

impl Log {
    pub fn enter(&self, service: &str, call: &Call, is_login: bool) -> Entry {
        let text = || (!call.body.is_empty()).then(|| String::from_utf8_lossy(&call.body)).into();
        let request = Request {
            service: service.to_owned(),
            method: call.method.clone(),
            path: call.target.clone(),
            headers: call.headers.clone(),
            body: call.json().unwrap_or_else(text),
            status: None,
            reply: None,
        };
        let record = Record { request, arrived_at: Timestamp::now(), fault: None, handled: None };
        let entry = Entry(Arc::new(Mutex::new(record)));
        entry.append_to(&self.requests);
        if call.method != "GET" && !is_login {
            entry.append_to(&self.writes);
        }
        entry
    }

    pub fn answered(&self, entry: Entry, reply: &Reply) {
        {
            let request = &mut entry.0.lock().request;
            (request.status, request.reply) = (Some(reply.status), Some(reply.body.clone()));
        }
        let mut replies = self.replies.lock();
        replies.entries.push_back((entry, reply.body.len()));
        replies.bytes += reply.body.len();
        while (replies.bytes > REPLY_BYTES || replies.entries.len() > CAPACITY)
            && let Some((oldest, size)) = replies.entries.pop_front()
        {
            oldest.0.lock().request.reply = None;
            replies.bytes -= size;
        }
    }

    pub fn requests(&self) -> Vec<Record> {
        self.requests.lock().iter().map(Entry::read).collect()
    }

    pub fn writes(&self) -> Vec<Record> {
        self.writes.lock().iter().map(Entry::read).collect()
    }

    pub fn clear(&self) {
        self.requests.lock().clear();
        self.writes.lock().clear();
    }
}

impl Entry {
    pub fn met(&self, fault: &'static str) {
        self.0.lock().fault = Some(fault);
    }

    pub fn handled(&self, reply: Reply) -> Reply {
        self.0.lock().handled = Some(reply.status);
        reply
    }

    fn read(&self) -> Record {
        self.0.lock().clone()
    }

    fn append_to(&self, list: &Mutex<VecDeque<Self>>) {
        let mut list = list.lock();
        if list.len() == CAPACITY {
            list.pop_front();
        }
        list.push_back(self.clone());
    }
}
