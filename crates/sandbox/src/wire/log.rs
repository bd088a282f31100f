//! The log of requests to providers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;

use super::Call;

const CAPACITY: usize = 10_000;

/// A request as a provider received it, credentials included.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// By name in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null if there was none; a string if it was not JSON.
    pub body: Value,
    /// None while the request hangs, and if its reply was dropped.
    pub status: Option<u16>,
}

/// Writes have a list of their own, so that polling cannot push one out.
#[derive(Default)]
pub(crate) struct Log {
    requests: Mutex<VecDeque<Entry>>,
    writes: Mutex<VecDeque<Entry>>,
}

#[derive(Clone)]
pub(crate) struct Entry(Arc<Mutex<Request>>);

impl Log {
    pub fn enter(&self, call: &Call, is_login: bool) -> Entry {
        let text = || (!call.body.is_empty()).then(|| String::from_utf8_lossy(&call.body)).into();
        let entry = Entry(Arc::new(Mutex::new(Request {
            method: call.method.clone(),
            path: call.target.clone(),
            headers: call.headers.clone(),
            body: call.json().unwrap_or_else(text),
            status: None,
        })));
        entry.append_to(&self.requests);
        if call.method != "GET" && !is_login {
            entry.append_to(&self.writes);
        }
        entry
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().iter().map(Entry::read).collect()
    }

    pub fn writes(&self) -> Vec<Request> {
        self.writes.lock().iter().map(Entry::read).collect()
    }

    pub fn clear(&self) {
        self.requests.lock().clear();
        self.writes.lock().clear();
    }
}

impl Entry {
    pub fn answered(&self, status: u16) {
        self.0.lock().status = Some(status);
    }

    fn read(&self) -> Request {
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
