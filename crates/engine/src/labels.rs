//! Setting and removing clusters' own labels.

use std::collections::BTreeSet;

use quarterdeck_core::access::Role;
use quarterdeck_core::api::{Labelled, Labelling, MAX_LABELLED};
use quarterdeck_core::label::{Labels, MAX_LABELS, check_label, write_label};
use quarterdeck_store::Entry;

use crate::{Caller, Engine, Error, Result};

impl Engine {
    /// Changes all of the clusters, or none.
    pub async fn label(&self, caller: &Caller, request: Labelling) -> Result<Labelled> {
        caller.require(Role::Operator, "change labels")?;
        check(&request)?;
        let ids = Vec::from_iter(request.clusters.iter().map(String::as_str).collect::<BTreeSet<_>>());
        let wanted = &ids;
        let find = |access| async move { self.viewpoint(&access).await?.these_clusters(wanted).await };
        let clusters = caller.find_as(Role::Operator, "change labels", find).await?;

        let mut writer = self.store.write().await?;
        let mut changed = 0;
        let mut stored = writer.labels(Some(&ids)).await?;
        for (id, (cluster, connection_id)) in ids.into_iter().zip(clusters) {
            let name = cluster.resource.name;
            let before = stored.remove(id).unwrap_or_default();
            let mut after = before.clone();
            after.retain(|name, _| !request.remove.contains(name));
            after.extend(request.set.clone());
            if after.len() > MAX_LABELS {
                return Err(Error::invalid("/set", format!("{name} would have over {MAX_LABELS} labels.")));
            }
            if after != before {
                changed += 1;
                let guards = self.guards_on_cluster(&mut writer, id).await?;
                writer.put_labels(id, &after).await?;
                if let Some(freeze) = guards.lost_in(&self.guards_on_cluster(&mut writer, id).await?) {
                    let summary = freeze.summary(&caller.actor.access);
                    return Err(Error::Guarded(format!("That would take {name} out of a freeze. {summary}")));
                }
                let summary = format!("Changed its own labels from {} to {}", list(&before), list(&after));
                let entry = caller.entry("cluster.label", &name, summary);
                writer.audit(Entry { connection_id: Some(connection_id), ..entry }).await?;
            }
        }
        writer.commit().await?;
        Ok(Labelled { changed })
    }
}

fn check(Labelling { clusters, set, remove }: &Labelling) -> Result<()> {
    if !(1..=MAX_LABELLED).contains(&clusters.len()) {
        return Err(Error::invalid("/clusters", format!("Name from 1 to {MAX_LABELLED} clusters.")));
    }
    for (name, value) in set {
        check_label(name, value).map_err(|message| Error::invalid("/set", message))?;
    }
    match remove.iter().find(|name| set.contains_key(*name)) {
        Some(name) => Err(Error::invalid("/remove", format!("`{name}` cannot be both set and removed."))),
        None => Ok(()),
    }
}

fn list(labels: &Labels) -> String {
    let written: Vec<String> = labels.iter().map(|(name, value)| write_label(name, value)).collect();
    if written.is_empty() { "none".to_owned() } else { written.join(", ") }
}
