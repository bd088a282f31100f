//! Which labels a cluster has: its own, and under those its connections'.

use std::collections::BTreeSet;

use quarterdeck_core::label::{Labels, Selector, write_label};
use quarterdeck_store::Inherited;

use super::Viewpoint;
use super::resources::Context;
use crate::Result;

impl Viewpoint<'_> {
    /// Every `name=value` that a visible connection or cluster has, in order.
    pub async fn labels(&self) -> Result<Vec<String>> {
        let ids = self.store_view(false).connection_ids;
        let own = self.engine.store.read().await?.labels_in_use(&ids).await?;
        let all = self.inherited().into_iter().flat_map(|(_, labels)| labels).chain(own);
        Ok(Vec::from_iter(all.map(|(name, value)| write_label(&name, &value)).collect::<BTreeSet<_>>()))
    }

    /// In the order of the connections' names.
    pub(super) fn inherited(&self) -> Inherited {
        let links = self.connections.iter().filter_map(|seen| seen.link());
        links.map(|link| (link.id.clone(), link.settings().labels.clone())).collect()
    }

    pub(super) fn labels_of(&self, cluster_id: &str, context: &Context) -> Labels {
        self.layers(cluster_id, context).rev().flat_map(Labels::clone).collect()
    }

    pub(super) fn is_labelled(&self, cluster_id: &str, context: &Context, selector: &Selector) -> bool {
        selector.matches_by(|name| self.layers(cluster_id, context).find_map(|labels| labels.get(name)))
    }

    /// The first that has a name decides. The store filters lists by the same rule.
    fn layers<'s>(
        &'s self,
        cluster_id: &str,
        context: &'s Context,
    ) -> impl DoubleEndedIterator<Item = &'s Labels> {
        let sightings = context.sightings.get(cluster_id);
        let links = self.connections.iter().filter_map(|seen| seen.link());
        let seers = links.filter(move |link| sightings.is_some_and(|all| all.contains_key(&link.id)));
        context.labels.get(cluster_id).into_iter().chain(seers.map(|link| &link.settings().labels))
    }
}
