//! Makes changes as the engine does: read, plan, send, and judge later reads.

use quarterdeck_core::facts::Facts;
use quarterdeck_core::form::Submission;
use quarterdeck_core::plan::{Goal, Planned, Progress, Refusal, Sighting, Step, Verdict, Watched, plan};
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::{Kind, Reading};
use quarterdeck_providers::{Connection, Known, SendError, TypedSecrets};
use serde_json::{Value, json};

use super::{REGION, eventually};

/// A connection, and optionally a cluster and one of its groups.
#[derive(Clone)]
pub struct Target<'a> {
    pub connection: &'a Connection,
    pub cluster: Option<String>,
    fleet: Option<String>,
}

impl<'a> Target<'a> {
    pub fn new(connection: &'a Connection, cluster: Option<&str>) -> Self {
        Self { connection, cluster: cluster.map(str::to_owned), fleet: None }
    }

    /// Creates a cluster of two workers, and waits for the outcome.
    pub async fn create(connection: &'a Connection, name: &str) -> (Self, Verdict) {
        let (cluster, step, progress) = Self::begin_creating(connection, name).await;
        let verdict = follow(&cluster, &step, progress).await;
        (cluster, verdict)
    }

    pub async fn ready(connection: &'a Connection, name: &str) -> Self {
        let (cluster, verdict) = Self::create(connection, name).await;
        assert_eq!(verdict, Verdict::Succeeded);
        cluster
    }

    pub async fn begin_creating(connection: &'a Connection, name: &str) -> (Self, Step, Progress) {
        let input = json!({"name": name, "cluster_template_id": "k8s-v1.31.4", "node_count": 2});
        let (step, progress) = Self::new(connection, None).begin("cluster.create", input, Value::Null).await;
        (Self::new(connection, progress.created_id.as_deref()), step, progress)
    }

    pub fn id(&self) -> &str {
        self.cluster.as_deref().unwrap()
    }

    pub async fn group(&self, name: &str) -> Self {
        let cluster = self.look().await.unwrap();
        let group = cluster.children.iter().find(|group| group.summary.name == name).unwrap();
        Self { fleet: Some(group.provider_id.clone()), ..self.clone() }
    }

    /// A deep read of the cluster.
    pub async fn look(&self) -> Option<Reading> {
        self.connection
            .read_cluster(REGION, self.cluster.as_ref()?, &Known::fleets(self.fleet.as_slice()))
            .await
            .unwrap()
    }

    /// The group, or else the cluster.
    pub async fn read(&self) -> Reading {
        let cluster = self.look().await.unwrap();
        self.fleet.as_ref().map_or(&cluster, |id| cluster.child(Kind::Fleet, id).unwrap()).clone()
    }

    pub async fn plan(
        &self,
        action: &str,
        input: Value,
        options: Value,
    ) -> (Result<Planned, Refusal>, Facts) {
        let action = provider("magnum").unwrap().action(action).unwrap();
        let mut facts = Facts {
            traits: self.connection.standing(REGION).await.unwrap().traits,
            cluster: self.look().await,
            fleet_id: self.fleet.clone(),
            ..Facts::default()
        };
        for name in action.catalogs {
            let choices = self.connection.catalog(REGION, name, &facts).await.unwrap();
            facts.catalogs.extend(choices.map(|choices| ((*name).to_owned(), choices)));
        }
        (plan(action, &Submission { input, options }, None, &facts), facts)
    }

    /// Plans once no passing state is in the way, and sends.
    pub async fn begin(&self, action: &str, input: Value, options: Value) -> (Step, Progress) {
        let (mut planned, facts) = eventually(async || {
            let (planned, facts) = self.plan(action, input.clone(), options.clone()).await;
            Some((planned.unwrap(), facts)).filter(|(planned, _)| planned.waits_for.is_none())
        })
        .await;
        let step = planned.draft.steps.remove(0);
        let mut progress = step.evidence.begin(facts.cluster.as_ref(), &[]);
        let receipt =
            self.connection.send(REGION, self.cluster.as_deref(), &step, &TypedSecrets::default()).await;
        let receipt = receipt.unwrap();
        assert!(receipt.request_id.unwrap().starts_with("req-"));
        assert_eq!(receipt.created_id.is_some(), action.ends_with(".create"));
        progress.created_id = receipt.created_id;
        (step, progress)
    }

    /// Makes a change that must succeed.
    pub async fn change(&self, action: &str, input: Value) {
        let (step, progress) = self.begin(action, input, Value::Null).await;
        assert_eq!(follow(self, &step, progress).await, Verdict::Succeeded, "{action}");
    }

    /// Sends a step that no plan made.
    pub async fn force(&self, operation: &str, mut body: Value) -> Result<(), SendError> {
        if body.get("node_count").is_some() && self.fleet.is_some() {
            body["nodegroup"] = json!(self.fleet);
        }
        let step = step(operation, self.fleet.clone(), body);
        self.connection.send(REGION, self.cluster.as_deref(), &step, &TypedSecrets::default()).await.map(drop)
    }
}

pub async fn follow(target: &Target<'_>, step: &Step, mut progress: Progress) -> Verdict {
    eventually(async || {
        let cluster = target.look().await;
        let is_new = matches!(step.evidence.watched, Watched::NewCluster { .. });
        let missing = if is_new { Sighting::Absent } else { Sighting::Deleted };
        let sighting = step.evidence.locate(&progress, cluster.as_ref().map_or(missing, Sighting::Present));
        Some(step.evidence.judge(&mut progress, sighting, None))
            .filter(|one| !matches!(one, Verdict::Working | Verdict::NoSign))
    })
    .await
}

pub fn step(operation: &str, fleet_id: Option<String>, body: Value) -> Step {
    Step::new("", operation, &Facts { fleet_id, ..Facts::default() }, body, Goal::Gone)
}
