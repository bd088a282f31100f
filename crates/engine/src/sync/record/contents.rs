//! Records what is inside a cluster or on a shelf, and what has gone from it.

use std::collections::{HashMap, HashSet};

use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::time::Time;
use quarterdeck_store::Record;
use serde_json::Value;

use super::{Recorder, SKEW};
use crate::Result;
use crate::sync::observe::Transition;

/// Whether a deep read looks for `record` directly when a list lacks it.
pub(crate) fn is_sought(root: &Record, record: &Record) -> bool {
    record.kind == Kind::Fleet || root.kind == Kind::Shelf
}

/// What one read found in a cluster or on a shelf.
pub(super) struct Contents<'r, 'a> {
    pub reading: &'r Reading,
    /// Those that it looked for directly.
    pub known_fleets: &'a [String],
    /// The kinds that it looked for at all.
    pub covers: &'a [Kind],
}

impl Recorder<'_> {
    /// Brings what the cluster or shelf holds into line with `reading`, and adds to `transitions` every fleet and
    /// all else that differed. `since` is when each kind was last read. Returns whether any differed.
    pub(super) async fn contents<'r>(
        &mut self,
        cluster: &Record,
        Contents { reading, known_fleets, covers }: Contents<'r, '_>,
        since: impl Fn(Kind) -> Option<Time>,
        transitions: &mut Vec<Transition<'r>>,
    ) -> Result<bool> {
        let stored = self.writer.some_contents(&cluster.id, covers).await?;
        let mut unseen: HashMap<String, (Record, Value)> =
            stored.into_iter().map(|pair| (pair.0.identity.clone(), pair)).collect();
        let mut changed = false;
        let mut pending: Vec<(String, &Reading)> =
            reading.children.iter().map(|child| (cluster.id.clone(), child)).collect();
        let mut seen = HashSet::new();
        while let Some((parent_id, child)) = pending.pop() {
            let identity = self.identity(child, &cluster.account, Some(&parent_id));
            if !seen.insert(identity.clone()) {
                continue;
            }
            let before = unseen.remove(&identity);
            // An event does not change. Read again after a restart, it may quote a secret that is no longer known.
            if before.is_some() && child.kind == Kind::Event {
                continue;
            }
            let (mut record, before) = match before {
                Some((record, document)) => (record.clone(), Some(record.snapshot(document))),
                None => (self.mint(child, identity, Some((cluster, parent_id))), None),
            };
            let differs = before
                .as_ref()
                .is_none_or(|old| old.summary != child.summary || old.document != child.document);
            if differs {
                changed = true;
                self.take_summary(&mut record, &child.summary);
                self.writer.put_resource(&record).await?;
                self.writer.put_document(&record.id, &child.document).await?;
            }
            pending.extend(child.children.iter().map(|inner| (record.id.clone(), inner)));
            if differs || child.kind == Kind::Fleet {
                // An old item that someone has shared is new only to us.
                let is_old = |since: &Time| child.summary.created_at.is_some_and(|born| born + SKEW < *since);
                let since = since(child.kind)
                    .filter(|since| before.is_some() || cluster.kind != Kind::Shelf || !is_old(since));
                let footing = self.footing;
                transitions.push(Transition {
                    before,
                    after: record,
                    document: &child.document,
                    since,
                    footing,
                });
            }
        }

        // A fleet that another read stored while this one was under way was not looked for directly.
        let unsure = |record: &Record| {
            reading.gaps.contains_key(&record.kind)
                || (is_sought(cluster, record) && !known_fleets.contains(&record.provider_id))
        };
        let kept: Vec<String> = unseen
            .values()
            .filter(|(record, _)| unsure(record))
            .map(|(record, _)| record.id.clone())
            .collect();
        for (record, _) in unseen.into_values() {
            if !unsure(&record) && !record.parent_id.as_ref().is_some_and(|parent| kept.contains(parent)) {
                changed = true;
                transitions.push(self.bury(&record, since(record.kind)).await?);
            }
        }
        Ok(changed)
    }

    pub(super) async fn bury(&mut self, before: &Record, since: Option<Time>) -> Result<Transition<'static>> {
        let last_read = Default::default();
        let after = Record { deleted_at: Some(self.began), read_error: None, last_read, ..before.clone() };
        self.writer.put_resource(&after).await?;
        let before = Some(before.snapshot(Value::Null));
        Ok(Transition { before, after, document: &Value::Null, since, footing: self.footing })
    }
}
