//! Clusters and fleets. Documents are kept as JSON objects, so that any field can be set.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::cluster_input::{Networking, Settings};
use crate::agenda::Ticket;
use crate::kubernetes::Interior;

pub const REGIONS: [&str; 2] = ["europe-central-1a", "northamerica-central-1a"];
/// The channel that follows every upgrade.
pub const LATEST: &str = "1.x.x-cfke.x";
/// Each channel, and the version that it gives. The pins are oldest first.
pub const CHANNELS: [(&str, &str); 4] = [
    (LATEST, "1.36.1-cfke.2"),
    ("1.34.x-cfke.x", "1.34.8-cfke.5"),
    ("1.35.x-cfke.x", "1.35.5-cfke.3"),
    ("1.36.x-cfke.x", "1.36.1-cfke.2"),
];
/// What a Hetzner key reads as.
pub const MASK: &str = "****************************************************************";

pub struct Cluster {
    pub id: String,
    pub record: Record,
    pub fleets: BTreeMap<String, Fleet>,
    pub interior: Interior,
}

pub struct Fleet {
    pub record: Record,
    pub hetzner_key: Option<String>,
}

/// The document of a cluster or fleet.
pub struct Record {
    pub fields: Value,
    /// Fields that are newer than any client, and that a PUT may hold.
    pub novelties: BTreeSet<String>,
    /// The work whose end may change the status.
    pub work: Option<Ticket>,
}

pub fn stamp(time: Timestamp) -> String {
    format!("{time:.0}")
}

impl Record {
    fn new(mut fields: Value, now: Timestamp) -> Self {
        for field in ["created_at", "updated_at"] {
            fields[field] = stamp(now).into();
        }
        Self { fields, novelties: BTreeSet::new(), work: None }
    }

    pub fn text(&self, field: &str) -> &str {
        self.fields[field].as_str().unwrap_or_default()
    }

    /// Sets each field of the object `values`, and removes those that are null in it.
    pub fn overwrite(&mut self, values: Value) {
        let (Value::Object(fields), Value::Object(values)) = (&mut self.fields, values) else { return };
        for (field, value) in values {
            match value {
                Value::Null => fields.remove(&field),
                value => fields.insert(field, value),
            };
        }
    }

    /// Takes the novelties out of the body of a PUT. One that it omits is null, and so is reset.
    pub fn take_novelties(&self, body: &mut Value) -> Value {
        let mut take =
            |field: &String| body.as_object_mut().and_then(|body| body.remove(field)).unwrap_or_default();
        Value::Object(Map::from_iter(self.novelties.iter().map(|field| (field.clone(), take(field)))))
    }
}

impl Cluster {
    /// A cluster with the default settings, which is being created.
    pub fn new(id: String, name: &str, region: &str, now: Timestamp) -> Self {
        let fields = json!({
            "id": id, "region": region, "networking": Networking::default().document(),
            "status": "creating", "ready": false, "endpoint": "", "endpoint_public": "",
        });
        let mut record = Record::new(fields, now);
        record.overwrite(json!(Settings::named(name)));
        Self { id, record, fleets: BTreeMap::new(), interior: Interior::seeded(name, 2) }
    }

    /// `apis` is the address below which every cluster's Kubernetes API is.
    pub fn deploy(&mut self, apis: &str) {
        let endpoint = format!("{apis}/{}", self.id);
        let channel =
            CHANNELS.into_iter().find(|(channel, _)| *channel == self.record.text("version_channel"));
        self.record.overwrite(json!({
            "status": "deployed", "ready": true, "endpoint": endpoint, "endpoint_public": endpoint,
            "version_current": channel.unwrap_or(CHANNELS[0]).1,
        }));
    }
}

impl Fleet {
    /// A fleet with no settings yet.
    pub fn new(id: &str, now: Timestamp) -> Self {
        Self { record: Record::new(json!({"id": id}), now), hetzner_key: None }
    }

    /// This is not a failure, and only the words tell it from one.
    pub fn await_reconciliation(&mut self) {
        self.record.overwrite(json!({"ready": false, "status_message": "object is awaiting reconciliation"}));
    }

    pub fn reconcile(&mut self) {
        let lacks_key = self.record.fields["hetzner"]["enabled"] == true && self.hetzner_key.is_none();
        let fault =
            (lacks_key || self.record.text("id").contains("fail")).then_some("Invalid provider permissions.");
        self.record.overwrite(json!({"ready": fault.is_none(), "status_message": fault}));
    }
}
