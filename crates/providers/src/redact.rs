//! Takes secrets out of whatever a provider says, since it may echo what it was sent.

mod finding;
mod scrubber;

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use finding::Finder;
use quarterdeck_core::resource::{Kind, Reading};
use scrubber::Scrubber;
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
            let found: Vec<String> =
                cluster.children.iter().flat_map(|fleet| finder.take(&mut fleet.document.clone())).collect();
            if !found.is_empty() {
                inside.insert(cluster.provider_id.clone(), found);
            }
            // A task that was read by itself names its cluster.
            let named = cluster.tasks.iter().flatten().find_map(|task| task.document["cluster_id"].as_str());
            let secrets = inside.get(&cluster.provider_id).or_else(|| inside.get(named?));
            let wider = secrets.map(|secrets| scrubber.with(secrets.clone()));
            let scrubber = wider.as_ref().unwrap_or(&scrubber);
            let widest = scrubber.reading(cluster, &finder);
            self.history(cluster, widest.as_ref().unwrap_or(scrubber), is_public);
        }
    }

    fn history(&self, cluster: &mut Reading, scrubber: &Scrubber, is_public: IsPublic<'_>) {
        // A listing has none.
        if cluster.tasks.is_none() && cluster.children.is_empty() {
            return;
        }
        let (finder, scrubber) =
            (Finder { is_public, is_history: true }, scrubber.with(copy(&self.in_tasks)));
        for task in cluster.tasks.iter_mut().flatten() {
            let own = finder.take(&mut task.document.clone());
            own.iter().for_each(|secret| remember(&self.in_tasks, secret));
            scrubber.task(task, &finder);
        }
        for event in cluster.children.iter_mut().filter(|child| child.kind == Kind::Event) {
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
