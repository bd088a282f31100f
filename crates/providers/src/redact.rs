//! Takes secrets out of whatever a provider says, since it may echo what it was sent.

mod finding;
mod prose;
mod scrubber;

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use finding::Finder;
pub use prose::without_secrets;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_core::task::ProviderTask;
pub(crate) use scrubber::Scrubber;
use serde_json::Value;

/// How many secrets of each kind are remembered.
const MEMORY: usize = 128;

/// The secrets that one connection has handled lately.
#[derive(Default)]
pub(crate) struct Redactor {
    credentials: Mutex<VecDeque<String>>,
    /// Kept apart, so that a large form cannot push the credentials out.
    typed: Mutex<VecDeque<String>>,
    /// Those in each cluster's fleets, by the cluster's id. A listing has no fleets, yet may quote them.
    inside: Mutex<HashMap<String, Vec<String>>>,
    /// Those in tasks. The list of tasks and the events may quote them, and come without them.
    in_tasks: Mutex<VecDeque<String>>,
}

impl Redactor {
    pub fn remember_credential(&self, secret: &str) {
        remember(&self.credentials, secret);
    }

    pub fn remember_typed(&self, secret: &str) {
        remember(&self.typed, secret);
    }

    /// Takes the secrets out of clusters, listed or read in depth.
    pub fn clusters(&self, clusters: &mut [Reading], is_public: IsPublic<'_>) {
        let scrubber = self.scrubber();
        let mut inside = self.inside.lock().unwrap_or_else(PoisonError::into_inner);
        let finder = Finder { is_public, is_history: false };
        for cluster in clusters {
            let mut found: Vec<String> =
                cluster.children.iter().flat_map(|fleet| finder.take(&mut fleet.document.clone())).collect();
            // A fleet that could not be read still has its secrets.
            if cluster.gaps.contains_key(&Kind::Fleet) {
                found.extend(inside.remove(&cluster.provider_id).unwrap_or_default());
                found.sort();
                found.dedup();
            }
            if !found.is_empty() {
                inside.insert(cluster.provider_id.clone(), found);
            }
            let wider = inside.get(&cluster.provider_id).map(|secrets| scrubber.with(secrets.clone()));
            let scrubber = wider.as_ref().unwrap_or(&scrubber);
            let widest = scrubber.reading(cluster, &finder);
            // A listing has no history.
            if cluster.tasks.is_some() || !cluster.children.is_empty() {
                let tasks = cluster.tasks.as_deref_mut().unwrap_or_default();
                self.history(tasks, &mut cluster.children, widest.as_ref().unwrap_or(scrubber), is_public);
            }
        }
    }

    /// The cluster is gone. Its last tasks may yet be read, so its secrets join theirs, which make way in time.
    pub fn forget_cluster(&self, id: &str) {
        let secrets = self.inside.lock().unwrap_or_else(PoisonError::into_inner).remove(id);
        secrets.iter().flatten().for_each(|secret| remember(&self.in_tasks, secret));
    }

    /// Takes them out of a task that was read by itself. It may quote the fleets of the cluster that it names.
    pub fn task(&self, task: &mut ProviderTask, is_public: IsPublic<'_>) {
        let inside = self.inside.lock().unwrap_or_else(PoisonError::into_inner);
        let of_fleets = task.document["cluster_id"].as_str().and_then(|id| inside.get(id));
        let scrubber = self.scrubber().with(of_fleets.cloned().unwrap_or_default());
        self.history(std::slice::from_mut(task), &mut [], &scrubber, is_public);
    }

    /// The tasks, and the events among `items`.
    fn history(
        &self,
        tasks: &mut [ProviderTask],
        items: &mut [Reading],
        scrubber: &Scrubber,
        is_public: IsPublic<'_>,
    ) {
        let finder = Finder { is_public, is_history: true };
        let scrubber = scrubber.with(copy(&self.in_tasks));
        for task in tasks {
            let own = finder.take(&mut task.document.clone());
            own.iter().for_each(|secret| remember(&self.in_tasks, secret));
            scrubber.task(task, &finder);
        }
        for event in items.iter_mut().filter(|item| item.kind == Kind::Event) {
            scrubber.reading(event, &finder);
        }
    }

    pub fn scrubber(&self) -> Scrubber {
        Scrubber::default().with(copy(&self.credentials).into_iter().chain(copy(&self.typed)))
    }
}

fn copy(list: &Mutex<VecDeque<String>>) -> VecDeque<String> {
    list.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

fn remember(list: &Mutex<VecDeque<String>>, secret: &str) {
    let mut list = list.lock().unwrap_or_else(PoisonError::into_inner);
    list.retain(|known| known != secret);
    list.push_front(secret.to_owned());
    list.truncate(MEMORY);
}

/// Says which values under secret-looking keys are to be kept, by JSON Pointer.
pub(crate) type IsPublic<'a> = &'a dyn Fn(&str, &Value) -> bool;

#[cfg(test)]
mod tests {
    use quarterdeck_core::resource::Summary;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_clusters_secrets_outlast_a_gap_and_not_the_cluster() {
        let redactor = Redactor::default();
        let reading = |kind, document| Reading::new(kind, "c1".to_owned(), Summary::default(), document);
        for secret in ["one", "two"] {
            let mut cluster = reading(Kind::Cluster, json!({}));
            cluster.children.push(reading(Kind::Fleet, json!({"user_data": secret})));
            cluster.gaps.insert(Kind::Fleet, String::new());
            redactor.clusters(&mut [cluster], &|_, _| false);
        }
        redactor.forget_cluster("c1");
        assert!(redactor.inside.lock().unwrap().is_empty());
        assert_eq!(copy(&redactor.in_tasks), ["two", "one"]);
    }
}
