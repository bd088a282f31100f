//! Forms and plans. Neither changes anything at a provider.

use std::time::Duration;

use futures_util::future::try_join_all;
use quarterdeck_core::access::Access;
use quarterdeck_core::action::{Action, Availability};
use quarterdeck_core::api::{FormContext, Offer, Plan, PlanRequest, Subject};
use quarterdeck_core::facts::Facts;
use quarterdeck_core::form::{Submission, take_secrets};
use quarterdeck_core::plan::{Planned, drop_blanks, keep_edited, plan};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::task::{Fault, TaskState};
use quarterdeck_store::{PlanRecord, new_id, now};
use serde_json::Value;

use super::Caller;
use super::fresh::{Fresh, read_catalogs};
use super::inside::{read_objects, rehearse};
use super::target::{Target, choose_region};
use super::work::{Intent, Job, SETTLE_WINDOW};
use crate::link::Link;
use crate::{Engine, Error, Result};

/// How long a person is kept waiting for a provider.
const PATIENCE: Duration = Duration::from_secs(25);

pub(crate) async fn in_time<T>(reading: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(PATIENCE, reading).await.unwrap_or_else(|_| {
        let fault = Fault::new("unreachable", "The provider did not answer in time. Nothing was changed.");
        Err(Error::Provider(fault.with_remedy("Try again in a moment.")))
    })
}

impl Engine {
    pub async fn form(
        &self,
        access: &Access,
        action: &str,
        target: &str,
        region: Option<&str>,
    ) -> Result<FormContext> {
        let Target { route, action, subject, regions } = self.target(access, action, target, region).await?;
        let unavailable = match (action.availability)(&route.facts) {
            Availability::Never(reason) => Some(reason),
            _ => route.pass_guards(action, access).err().map(|error| error.to_string()),
        };
        let mut facts = route.facts;
        if unavailable.is_some() {
            return Ok(FormContext { subject, regions, unavailable, notes: vec![], fields: vec![], facts });
        }
        let names = [action.catalogs, action.suggestions].concat();
        let reads: Vec<_> =
            names.iter().map(|name| route.link.cached_catalog(&subject.region, name, &facts)).collect();
        for (name, catalog) in names.iter().zip(in_time(try_join_all(reads)).await?) {
            facts.catalogs.extend(catalog.map(|choices| ((*name).to_owned(), choices)));
        }
        let (notes, fields) = ((action.notes)(&facts), (action.fields)(&facts));
        // No rule of the console's reads them, and there may be thousands.
        facts.cluster.iter_mut().for_each(|cluster| cluster.children.retain(|it| it.kind != Kind::Kubelet));
        Ok(FormContext { subject, regions, unavailable: None, notes, fields, facts })
    }

    pub async fn plan(&self, caller: &Caller, request: PlanRequest) -> Result<Plan> {
        let PlanRequest { action, target, input, mut options, base } = request;
        if base.as_ref().is_some_and(|base| !base.is_object()) {
            return Err(Error::invalid("/base", "Must be the target's `document`."));
        }
        let Target { route, action, subject, .. } =
            self.plan_target(&caller.actor.access, &action, &target, &input, &mut options).await?;
        route.pass_guards(action, &caller.actor.access)?;
        let (link, is_change) = (&route.link, !action.style.gives_file());
        let mut submission = Submission { input, options };
        let (facts, planned) =
            self.plan_afresh(link, action, &subject, &mut submission, base.as_ref()).await?;
        let secrets = take_secrets(&(action.fields)(&facts), &mut submission.input);
        let secret_paths = Vec::from_iter(secrets.into_iter().map(|(path, _)| path));

        let subject = Subject { nodes: facts.target().and_then(|target| target.summary.size), ..subject };
        let draft = planned.draft;
        let unfinished =
            self.unfinished_on(&subject).await?.filter(|_| is_change && action.target != Kind::Task);
        let instead = draft.instead.as_deref().and_then(|name| link.provider.action(name));
        let waits = planned
            .waits_for
            .filter(|_| !draft.steps.is_empty())
            .map(|state| format!("This will wait, because {state}."));
        let marks = || route.guards.marks().filter(|_| is_change);
        let managed: Vec<String> = marks().map(|mark| mark.summary(&caller.actor.access)).collect();
        let needs_approval = is_change && !route.guards.approvers(action.name).is_empty();
        let approval =
            needs_approval.then(|| "Nothing is sent until a second person approves this plan.".to_owned());
        let foreseen = [&managed[..], &draft.consequences, &draft.warnings].concat();
        let shown = Plan {
            id: new_id("p"),
            action: action.name.to_owned(),
            title: draft.title.clone(),
            subject: subject.clone(),
            changes: draft.changes.clone(),
            consequences: foreseen.into_iter().chain(unfinished).chain(waits).chain(approval).collect(),
            managed,
            needs_approval,
            instead: instead.map(|other| Offer {
                action: other.name.to_owned(),
                label: other.label.to_owned(),
                unavailable: None,
            }),
            confirm: draft.confirm.clone(),
            secrets: secret_paths.clone(),
            download: action.style.gives_file(),
            expires_at: now() + self.timing.plan_lifetime,
        };
        let body = Intent {
            actor_id: caller.actor.id.clone(),
            connection_id: link.id.clone(),
            action: shown.action.clone(),
            subject,
            submission,
            secret_paths,
            draft,
            marks: marks().map(|mark| mark.record.id.clone()).collect(),
        };

        let record = PlanRecord { id: shown.id.clone(), expires_at: shown.expires_at, task_id: None, body };
        let mut writer = self.store.write().await?;
        writer.forget_plans(now() - SETTLE_WINDOW).await?;
        writer.put_plan(&record).await?;
        writer.commit().await?;
        Ok(shown)
    }

    /// For a connection, takes the region out of `options`.
    async fn plan_target(
        &self,
        access: &Access,
        action: &str,
        id: &str,
        input: &Value,
        options: &mut Value,
    ) -> Result<Target> {
        let region = match options.get("region") {
            Some(given) => Some(given.as_str().unwrap_or_default().to_owned()),
            // A provider's own request body may say where it goes.
            None => self.region_called(id, input["region"].as_str().or(input["region_id"].as_str())).await?,
        };
        let target = self.target(access, action, id, region.as_deref()).await?;
        if target.regions.len() > 1 && region.is_none() {
            return Err(choose_region(&target.regions));
        }
        if let Some(options) = options.as_object_mut().filter(|_| !target.regions.is_empty()) {
            options.remove("region");
        }
        Ok(target)
    }

    /// Plans from a fresh read, and leaves in `submission` only what the person changed.
    async fn plan_afresh(
        &self,
        link: &Link,
        action: &Action,
        subject: &Subject,
        submission: &mut Submission,
        base: Option<&Value>,
    ) -> Result<(Facts, Planned)> {
        let (facts, interior) = in_time(async {
            let _first = link.go_first().await;
            let Fresh { mut facts, interior, .. } = self.read_subject(link, subject, Some(action)).await?;
            read_catalogs(link, &subject.region, action.catalogs, &mut facts).await?;
            keep_edited(action, submission, base, &facts);
            drop_blanks(action, submission, &facts);
            // What forbids it says more than a missing namespace would.
            if let (Some(_), Availability::Never(reason)) = (&interior, (action.availability)(&facts)) {
                return Err(Error::Unavailable(reason));
            }
            read_objects(interior.as_ref(), action, submission, None, &mut facts).await?;
            Ok((facts, interior))
        })
        .await?;
        let mut planned = plan(action, submission, base, &facts)?;
        if let Some((interior, cluster)) = interior.as_ref().zip(facts.cluster.as_ref()) {
            in_time(rehearse(interior, cluster, &mut planned.draft)).await?;
        }
        Ok((facts, planned))
    }

    /// The provider's values do not yet show what is waiting here, so a plan has to say it.
    async fn unfinished_on(&self, subject: &Subject) -> Result<Option<String>> {
        let Some(cluster_id) = &subject.cluster else { return Ok(None) };
        let open = [TaskState::Queued, TaskState::Running, TaskState::Paused];
        let jobs = Job::all(&mut self.store.read().await?, Some(cluster_id), &open).await?;
        let titles: Vec<String> = jobs
            .iter()
            .map(|job| format!("“{}” ({})", job.detail.task.title, job.detail.task.state))
            .collect();
        Ok((!jobs.is_empty()).then(|| {
            format!(
                "Other changes to this cluster have not finished, and this does not withdraw them: {}.",
                titles.join(", ")
            )
        }))
    }
}
