//! Records what is inside a cluster or on a shelf, and what has gone from it.

use std::collections::{HashMap, HashSet};

use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_store::Record;
use serde_json::Value;

use super::Recorder;
use crate::Result;
use crate::sync::observe::{Transition, observe};

/// Whether a deep read looks for `record` directly when a list lacks it.
pub(crate) fn is_sought(root: &Record, record: &Record) -> bool {
    record.kind == Kind::Fleet || root.kind == Kind::Shelf
}

impl Recorder<'_> {
    /// Brings what the cluster or shelf holds into line with `reading`. Returns whether any differed.
    pub(super) async fn contents(
        &mut self,
        cluster: &Record,
        reading: &Reading,
        known_fleets: &[String],
        tell: bool,
    ) -> Result<bool> {
        let stored = self.writer.contents(&cluster.id).await?;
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
            let mut record = match &before {
                Some((record, _)) => record.clone(),
                None => self.mint(child, identity, Some((cluster, parent_id))),
            };
            if before
                .as_ref()
                .is_none_or(|(old, document)| old.summary != child.summary || *document != child.document)
            {
                changed = true;
                self.take_summary(&mut record, &child.summary);
                self.writer.put_resource(&record).await?;
                self.writer.put_document(&record.id, &child.document).await?;
                let before = before.as_ref().map(|(old, document)| (old, document));
                let transition =
                    Transition { quiet: !tell, ..Transition::new(before, &record, &child.document) };
                observe(&mut self.writer, self.link, cluster, &transition).await?;
            }
            pending.extend(child.children.iter().map(|inner| (record.id.clone(), inner)));
        }

        // A fleet that another read stored while this one was under way was not looked for directly.
        let unsure = |record: &Record| {
            reading.gaps.contains_key(&record.kind)
                || (is_sought(cluster, record) && !known_fleets.contains(&record.provider_id))
        };
        let kept: Vec<&str> = unseen
            .values()
            .filter(|(record, _)| unsure(record))
            .map(|(record, _)| record.id.as_str())
            .collect();
        for (record, _) in unseen.values() {
            if !unsure(record) && !record.parent_id.as_deref().is_some_and(|parent| kept.contains(&parent)) {
                changed = true;
                self.bury(cluster, record, tell).await?;
            }
        }
        Ok(changed)
    }

    pub(super) async fn bury(&mut self, cluster: &Record, before: &Record, tell: bool) -> Result<()> {
        let record = Record { deleted_at: Some(self.began), read_error: None, ..before.clone() };
        self.writer.put_resource(&record).await?;
        let transition = Transition {
            quiet: !tell,
            ..Transition::new(Some((before, &Value::Null)), &record, &Value::Null)
        };
        observe(&mut self.writer, self.link, cluster, &transition).await
    }
}
