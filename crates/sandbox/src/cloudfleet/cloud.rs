//! The organization's clusters, its quota, and the work in progress.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::model::{CHANNELS, Cluster, LATEST, REGIONS};
use crate::agenda::{Agenda, Ticket};
use crate::invent;

pub struct Cloud {
    /// By id.
    pub clusters: BTreeMap<String, Cluster>,
    /// An object.
    pub quota: Value,
    pub agenda: Agenda<Work>,
    pub delay: Duration,
    /// The address of the clusters' Kubernetes APIs.
    pub apis: String,
    /// Every one that a fleet has had.
    pub hetzner_keys: Vec<String>,
    /// How many changes have been made behind the console's back.
    pub meddlings: usize,
}

/// What happens to a cluster, or to a cluster's fleet, when its time comes.
pub enum Work {
    Deploy(String),
    Remove(String),
    Reconcile(String, String),
    RemoveFleet(String, String),
}

impl Cloud {
    pub fn new(delay: Duration, apis: String) -> Self {
        let versions = CHANNELS.map(|(id, _)| {
            let label =
                if id == LATEST { "Always the latest version" } else { id.trim_end_matches(".x-cfke.x") };
            json!({"id": id, "label": label})
        });
        let quota = json!({"regions": REGIONS, "cluster_tiers": ["basic", "pro", "enterprise"], "versions": versions});
        Self {
            clusters: BTreeMap::new(),
            meddlings: 0,
            quota,
            agenda: Agenda::new(),
            delay,
            apis,
            hetzner_keys: Vec::new(),
        }
    }

    pub fn begin(&mut self, work: Work) {
        self.schedule(work, invent::after(Timestamp::now(), self.delay));
    }

    /// Nothing shows that a removal is under way.
    pub fn schedule(&mut self, work: Work, due: Timestamp) {
        let record = match &work {
            Work::Deploy(id) => self.clusters.get_mut(id).map(|cluster| &mut cluster.record),
            Work::Reconcile(id, fleet) => {
                self.clusters.get_mut(id).and_then(|cluster| cluster.fleets.get_mut(fleet)).map(|fleet| {
                    fleet.await_reconciliation();
                    &mut fleet.record
                })
            }
            Work::Remove(_) | Work::RemoveFleet(..) => None,
        };
        let ticket = self.agenda.add(due, work);
        if let Some(record) = record {
            record.work = Some(ticket);
        }
    }

    pub fn catch_up(&mut self, now: Timestamp) {
        while let Some((ticket, work)) = self.agenda.take_due(now) {
            self.end(ticket, work);
        }
    }

    /// None if what the work was for is gone, or has been changed since.
    fn end(&mut self, ticket: Ticket, work: Work) -> Option<()> {
        let ticket = Some(ticket);
        match work {
            Work::Deploy(id) => {
                self.clusters.get_mut(&id).filter(|cluster| cluster.record.work == ticket)?.deploy(&self.apis)
            }
            Work::Remove(id) => drop(self.clusters.remove(&id)?),
            Work::Reconcile(id, fleet) => {
                let fleet = self.clusters.get_mut(&id)?.fleets.get_mut(&fleet);
                fleet.filter(|fleet| fleet.record.work == ticket)?.reconcile();
            }
            Work::RemoveFleet(id, fleet) => drop(self.clusters.get_mut(&id)?.fleets.remove(&fleet)?),
        }
        Some(())
    }
}
