//! What happens after a 202: the conductor picks the work up a little later, and the driver ends it.

use std::collections::{BTreeSet, VecDeque};

use jiff::Timestamp;

use super::cloud::{Cloud, Key, Mint, SERVER_LIMIT};
use super::model::{Cluster, DEFAULT_WORKER, Group, GroupRow, Time};
use super::template::Template;
use crate::invent;

const NO_CORES: &str = "Quota exceeded for cores: requested 8, but already used 20 of 20 cores";

#[derive(Default)]
pub struct Conductor {
    /// While set, operations begin but do not end.
    pub held: bool,
    inbox: VecDeque<(Timestamp, Key, Job)>,
    running: BTreeSet<(Timestamp, Key)>,
}

/// Groups are named by uuid or name.
pub enum Job {
    Create(Box<Cluster>),
    Delete,
    Resize {
        group: String,
        count: u32,
        remove: Vec<String>,
    },
    /// A patch of the cluster's count, which leaves the status of the default workers alone.
    SetWorkers(u32),
    Upgrade {
        group: String,
        template: Template,
    },
    CreateGroup(Box<Group>),
    EditGroup(Box<GroupRow>),
    DeleteGroup(String),
    /// Of the CAs or of the credential. Only the status shows it.
    Rotate,
}

impl Cloud {
    /// Queues a job. For a quarter of the delay, reads show nothing of it.
    pub fn accept(&mut self, key: Key, job: Job) {
        let start = invent::after(Timestamp::now(), self.options.delay / 4);
        self.conductor.inbox.push_back((start, key, job));
    }

    /// Begins and ends, in order, the operations whose time has come.
    pub fn catch_up(&mut self, now: Timestamp) {
        loop {
            let Conductor { held, inbox, running } = &mut self.conductor;
            let start = inbox.front().map(|(at, ..)| *at).filter(|at| *at <= now);
            let end = running.first().copied().filter(|(at, _)| !*held && *at <= start.unwrap_or(now));
            if let Some((at, key)) = end {
                running.pop_first();
                self.end(key, at);
            } else if let Some((at, key, job)) = start.and_then(|_| inbox.pop_front()) {
                self.begin(key, job, at);
            } else {
                return;
            }
        }
    }

    pub fn begin(&mut self, key: Key, job: Job, now: Timestamp) {
        let running = match job {
            Job::Create(cluster) => {
                let running = cluster.will_be_created();
                self.insert(key, *cluster);
                running
            }
            job => self.clusters.get_mut(&key).and_then(|cluster| cluster.begin(job, now)).is_some(),
        };
        if running {
            self.end_at(key, invent::after(now, self.options.delay));
        }
    }

    /// Sets when the cluster's operation ends, in place of any earlier time.
    pub fn end_at(&mut self, key: Key, due: Timestamp) {
        if let Some(cluster) = self.clusters.get_mut(&key) {
            cluster.due = Some(due);
            self.conductor.running.insert((due, key));
        }
    }

    pub fn end(&mut self, key: Key, now: Timestamp) {
        match self.clusters.get_mut(&key).filter(|cluster| cluster.due == Some(now)) {
            Some(cluster) if cluster.row.status == "DELETE_IN_PROGRESS" => self.remove(key),
            Some(cluster) => cluster.settle(&mut self.mint, now),
            None => {}
        }
    }
}

impl Cluster {
    pub fn will_be_created(&self) -> bool {
        self.row.status == "CREATE_IN_PROGRESS" && !self.row.name.contains("stuck")
    }

    /// None if the job has lost its target.
    fn begin(&mut self, job: Job, now: Timestamp) -> Option<()> {
        if self.row.status == "DELETE_IN_PROGRESS" {
            return None;
        }
        let status = if matches!(job, Job::Delete) { "DELETE_IN_PROGRESS" } else { "UPDATE_IN_PROGRESS" };
        match job {
            Job::Create(_) | Job::Delete | Job::Rotate => {}
            Job::SetWorkers(count) => self.group_mut(DEFAULT_WORKER)?.row.node_count = count,
            Job::Resize { group, count, remove } => {
                let group = self.occupy(&group, "UPDATE_IN_PROGRESS", now)?;
                (group.row.node_count, group.condemned) = (count, remove);
            }
            Job::Upgrade { group, template } => {
                let upgraded = self.occupy(&group, "UPDATE_IN_PROGRESS", now)?;
                upgraded.row.labels.extend(template.labels());
                if upgraded.row.is_default {
                    self.row.cluster_template_id = template.uuid().to_owned();
                    self.row.labels.extend(template.labels());
                    for group in self.groups.iter_mut().filter(|group| group.row.is_default) {
                        group.row.labels.extend(template.labels());
                    }
                }
            }
            Job::CreateGroup(group) if self.group(&group.row.name).is_some() => return None,
            Job::CreateGroup(group) => self.groups.push(*group),
            Job::EditGroup(wish) => {
                let row = &mut self.occupy(&wish.uuid, "UPDATE_IN_PROGRESS", now)?.row;
                (row.min_node_count, row.max_node_count) = (wish.min_node_count, wish.max_node_count);
                (row.node_labels, row.node_taints) = (wish.node_labels, wish.node_taints);
            }
            Job::DeleteGroup(group) => {
                self.occupy(&group, "DELETE_IN_PROGRESS", now)?;
            }
        }
        (self.row.status, self.row.status_reason) = (status.into(), None);
        self.row.updated_at = Some(Time(now));
        Some(())
    }

    fn occupy(&mut self, group: &str, status: &str, now: Timestamp) -> Option<&mut Group> {
        let group = self.group_mut(group)?;
        (group.row.status, group.row.updated_at) = (status.into(), Some(Time(now)));
        Some(group)
    }

    /// Ends the running operation as the lab's driver does: names decide what fails.
    pub fn settle(&mut self, mint: &mut Mint, now: Timestamp) {
        let doomed = self.row.name.contains("fail");
        self.groups.retain(|group| group.row.status != "DELETE_IN_PROGRESS");
        for group in &mut self.groups {
            let row = &mut group.row;
            if row.status.ends_with("_IN_PROGRESS") {
                let failed = doomed || row.name.contains("fail") || row.node_count > SERVER_LIMIT;
                row.status = outcome(&row.status, failed);
                (row.status_reason, row.updated_at) = (failed.then(|| NO_CORES.into()), Some(Time(now)));
            }
            if !row.status.ends_with("_FAILED") {
                mint.provision(group, now);
            }
        }
        let broken = self.groups.iter().find(|group| group.row.status.ends_with("_FAILED"));
        let row = &mut self.row;
        row.status = outcome(&row.status, doomed || broken.is_some());
        row.status_reason = broken.and_then(|group| group.row.status_reason.clone());
        (row.updated_at, self.due) = (Some(Time(now)), None);
        if doomed {
            row.status_reason = Some(NO_CORES.into());
            return;
        }
        // Nothing resolves under .invalid, so a kubeconfig from here can reach no one's server.
        row.api_address
            .get_or_insert_with(|| format!("https://{}.sandbox.invalid:6443", row.name.to_lowercase()));
        row.coe_version = row.labels.get("kube_tag").cloned();
        if row.health_status.is_none() {
            let (health, ready) =
                if row.name.contains("sick") { ("UNHEALTHY", "False") } else { ("HEALTHY", "True") };
            row.health_status = Some(health.into());
            row.health_status_reason =
                [("api".into(), "ok".into()), (format!("{}-node-0.Ready", row.name), ready.into())].into();
        }
    }
}

fn outcome(status: &str, failed: bool) -> String {
    let action = status.split('_').next().unwrap_or(status);
    format!("{action}_{}", if failed { "FAILED" } else { "COMPLETE" })
}
