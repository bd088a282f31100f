//! The faults that walls pin, as alerts see them. An alert must also know what it cannot tell: a fault that has gone
//! out of sight has not recovered.

use std::collections::{BTreeMap, HashMap, HashSet};

use quarterdeck_core::access::Access;
use quarterdeck_core::api::{Alert, AlertKind, Condition, Connection, Trouble};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::task::Task;
use quarterdeck_core::text::count;
use quarterdeck_core::time::Time;
use quarterdeck_store::digest;

use super::Survey;
use super::failures::DAY;
use super::finding::{Finding, clip};

/// In rounds: how long a state must last to be worth a message.
const BRIEFLY: u32 = 6;
/// After an outage every cluster is unread for a while.
const LONG: u32 = 30;

/// Something to tell people of.
#[derive(Clone, Debug)]
pub(crate) struct Concern {
    pub kind: AlertKind,
    /// Tells it from others of its kind.
    pub subject: String,
    pub title: String,
    pub detail: String,
    pub connection: Option<String>,
    pub cluster: Option<String>,
    /// Of its page in the console.
    pub path: String,
    pub since: Option<Time>,
    /// For how many rounds it must have been there before it is told, and gone before its recovery is.
    pub patience: u32,
    /// It is told again when this rises: when a cluster goes on to fail, or another try fails too.
    pub level: i64,
}

#[derive(Default)]
pub(crate) struct Alarms {
    pub concerns: Vec<Concern>,
    /// Failed tasks, each with the key of the fault that it led to, which may stand for it.
    pub covered: Vec<(Concern, String)>,
    /// The keys of those that are neither to be raised nor to be called recovered.
    held: HashSet<String>,
    /// By id: whether each cluster is stale, and its phase.
    clusters: HashMap<String, (bool, Phase)>,
    now: Time,
}

impl Concern {
    pub fn new(kind: AlertKind, subject: &str, title: &str, detail: &str, path: String) -> Self {
        let (subject, title, detail) = (subject.to_owned(), clip(title), clip(detail));
        Self {
            kind,
            subject,
            title,
            detail,
            connection: None,
            cluster: None,
            path,
            since: None,
            patience: BRIEFLY,
            level: 0,
        }
    }

    pub fn key(&self) -> String {
        format!("{}:{}", self.kind, self.subject)
    }

    /// One for all of a connection's clusters that cannot be read.
    fn of_unread(Connection { id, name, .. }: &Connection, clusters: &[&Finding]) -> Self {
        let title = format!("{} of {name} cannot be read", count(clusters.len() as i64, "cluster"));
        let pins = clusters.iter().take(5).map(|it| &it.trouble.pin);
        let detail = Vec::from_iter(pins.map(|pin| format!("{}: {}", pin.name, pin.detail))).join(" ");
        let subject = format!("{id}:clusters");
        let concern =
            Self::new(AlertKind::ConnectionFailing, &subject, &title, &detail, "/faults".to_owned());
        Self { connection: Some(name.clone()), patience: LONG, ..concern }
    }

    /// `failure` is its task, if it is one that went wrong.
    fn of(found: &Finding, failure: Option<&Task>) -> Self {
        let Trouble { id, kind, pin, .. } = &found.trouble;
        let path = match (kind, &found.cluster) {
            (Kind::Task, _) => format!("/tasks/{id}"),
            (_, Some(cluster)) => format!("/clusters/{cluster}"),
            _ => "/connections".to_owned(),
        };
        let (kind, how) = match (kind, pin.condition) {
            (Kind::Connection, _) => (AlertKind::ConnectionFailing, "cannot be read".to_owned()),
            (_, Condition::Stalled) => (AlertKind::TaskStalled, "has stalled".to_owned()),
            (Kind::Task, Condition::Failed) => (AlertKind::TaskFailed, "failed".to_owned()),
            (Kind::Task, Condition::Unknown) => (AlertKind::TaskFailed, "could not be confirmed".to_owned()),
            (Kind::Task, _) => (AlertKind::TaskFailed, "failed in part".to_owned()),
            (_, Condition::Unknown) => (AlertKind::ClusterUnhealthy, "is in an unknown state".to_owned()),
            (_, condition) => (AlertKind::ClusterUnhealthy, format!("is {condition}")),
        };
        let (subject, level) = match failure {
            // Every try at one thing is one fault. Only their titles tell creations apart.
            Some(Task { target, kind, title, ended_at, .. }) => {
                let what = if kind.ends_with(".create") { title } else { kind };
                (
                    digest(&format!("{target} {what}")).chars().take(20).collect(),
                    ended_at.unwrap_or_default().millis(),
                )
            }
            None => (id.clone(), i64::from(pin.condition == Condition::Failed)),
        };
        let is_event = kind == AlertKind::TaskFailed || !found.causes.is_empty();
        Self {
            connection: Some(found.connection.clone()),
            cluster: found.cluster.clone(),
            since: pin.since,
            patience: if is_event { 1 } else { BRIEFLY },
            level,
            ..Self::new(kind, &subject, &format!("{} {how}", pin.name), &pin.detail, path)
        }
    }
}

impl Survey<'_> {
    pub(crate) fn alarms(&self, access: &Access) -> Alarms {
        let scene = self.scene(access, &Selector::default());
        let viewpoint = self.engine.viewpoint_on(self.connections.clone(), access, self.now);
        let connections = viewpoint.connections();
        let states = scene
            .clusters
            .iter()
            .map(|it| (it.cluster.id.clone(), (it.stale_reason.is_some(), it.cluster.summary.phase)));
        let mut alarms = Alarms { clusters: states.collect(), now: self.now, ..Alarms::default() };

        let failures: HashMap<&String, &Task> =
            self.failures.iter().map(|it| &it.record.detail.task).map(|it| (&it.id, it)).collect();
        let concern_of = |found: &Finding| Concern::of(found, failures.get(&found.trouble.id).copied());
        let mut unread = BTreeMap::<&str, Vec<&Finding>>::new();
        for found in scene.faults.iter().filter(|found| !found.trouble.id.is_empty()) {
            let concern = concern_of(found);
            alarms.covered.extend(found.causes.iter().map(|cause| (concern_of(cause), concern.key())));
            let is_stale =
                found.cluster.as_ref().and_then(|id| alarms.clusters.get(id)).is_some_and(|it| it.0);
            let is_connecting = connections.iter().any(|it| it.id == found.trouble.id && it.error.is_none());
            if found.trouble.kind == Kind::Cluster && is_stale {
                unread.entry(&found.connection).or_default().push(found);
            } else if found.trouble.pin.acknowledgement.is_some()
                || is_connecting
                || (is_stale && concern.kind != AlertKind::TaskFailed)
            {
                alarms.held.insert(concern.key());
            } else {
                alarms.concerns.push(concern);
            }
        }

        for connection in &connections {
            let clusters = unread.remove(connection.name.as_str()).unwrap_or_default();
            let concern = Concern::of_unread(connection, &clusters);
            if connection.error.is_none()
                && clusters.iter().any(|it| it.trouble.pin.acknowledgement.is_none())
            {
                alarms.concerns.push(concern);
            } else if connection.error.is_some() || !clusters.is_empty() {
                alarms.held.insert(concern.key());
            }
        }
        alarms
    }
}

impl Alarms {
    /// Whether it is too early to say that a fault which is not among the concerns has recovered.
    pub fn holds(&self, alert: &Alert) -> bool {
        let cluster = alert.cluster.as_ref().and_then(|id| self.clusters.get(id));
        let by_cluster = cluster.is_some_and(|&(is_stale, phase)| match alert.kind {
            // Work on it may yet fail, and a cluster's own fault hides its fleets'.
            AlertKind::ClusterUnhealthy => is_stale || !matches!(phase, Phase::Ready | Phase::Disabled),
            AlertKind::TaskStalled => is_stale,
            _ => false,
        });
        by_cluster
            || self.held.contains(&alert.key)
            || self.covered.iter().any(|(it, _)| it.key() == alert.key)
    }

    /// The key of its cluster's own fault, while work on the cluster hides that and bares the faults of its parts.
    pub fn hidden_fault_behind(&self, concern: &Concern) -> Option<String> {
        let cluster = concern.cluster.as_ref().filter(|id| **id != concern.subject)?;
        let is_busy = self.clusters.get(cluster)?.1.is_busy();
        (is_busy && concern.kind == AlertKind::ClusterUnhealthy)
            .then(|| format!("{}:{cluster}", concern.kind))
    }

    /// What to say of a fault that has gone. A failed task that has only grown old was never made good, so nothing is said.
    pub fn recovery(&self, alert: &Alert) -> Option<&'static str> {
        let is_gone = alert.cluster.as_ref().is_some_and(|id| !self.clusters.contains_key(id));
        Some(match alert.kind {
            AlertKind::TaskFailed if alert.since.is_some_and(|at| self.now.since(at) >= DAY) => return None,
            _ if is_gone => "The cluster has been deleted, or is no longer listed.",
            AlertKind::TaskFailed => "A later try has succeeded, or what it was about is gone.",
            AlertKind::TaskStalled => "It is no longer running. Its page says how it ended.",
            AlertKind::ClusterUnhealthy => "It no longer has this fault.",
            AlertKind::ConnectionFailing => "Reading works again, or is no longer tried.",
            AlertKind::ScreenSilent => "It has been heard from, or was revoked.",
            AlertKind::ApprovalWaiting => "It is no longer waiting.",
            AlertKind::VersionEnding => "No cluster on it is near its end any more.",
            AlertKind::RolloutStopped => "It is no longer waiting for anyone.",
            AlertKind::Test => return None,
        })
    }
}
