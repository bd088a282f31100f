//! A rollout before it runs: its clusters are reviewed, and then a person confirms some of them, in waves.

use std::collections::HashSet;
use std::time::Duration;

use futures_util::future::join_all;
use quarterdeck_core::access::{Actor, Role};
use quarterdeck_core::api::{
    Cluster, MAX_AT_ONCE, MAX_ROLLOUT_CLUSTERS, MAX_WAIT_SECONDS, NewRollout, Rollout, RolloutCluster,
    RolloutDetail, RolloutState, RolloutStep, StartRollout, Turn,
};
use quarterdeck_core::ladder::UPGRADE;
use quarterdeck_core::version::Minor;
use quarterdeck_store::{Reader, now, ordered_id};

use super::step::{Outlook, reason};
use super::{Course, Member, Run, is_started};
use crate::change::Remarks;
use crate::{Caller, Engine, Error, Result};

pub(super) const DEED: &str = "run rollouts";
pub(super) const LIFETIME: Duration = Duration::from_secs(60 * 60);
const DEFAULT_WAIT_SECONDS: u32 = 600;
/// Clusters that are read together.
const BATCH: usize = 6;
const TAKEN: &str = "It is in another rollout that has not ended.";

impl Engine {
    /// Nothing is changed. The clusters are read in the background.
    pub async fn draft_rollout(&self, caller: &Caller, new: NewRollout) -> Result<RolloutDetail> {
        caller.require(Role::Operator, DEED)?;
        let target: Minor =
            new.version.parse().map_err(|why| Error::invalid("/version", format!("It {why}.")))?;
        let mut ids: Vec<&str> = new.clusters.iter().map(String::as_str).collect();
        ids.sort_unstable();
        ids.dedup();
        if !(1..=MAX_ROLLOUT_CLUSTERS).contains(&ids.len()) {
            return Err(Error::invalid(
                "/clusters",
                format!("Name from 1 to {MAX_ROLLOUT_CLUSTERS} clusters."),
            ));
        }
        let clusters = self.viewpoint(&caller.actor.access).await?.these_clusters(&ids).await?;
        let mut members = Vec::from_iter(clusters.into_iter().map(Member::unread));
        members.sort_by_cached_key(|member| (member.shown.connection.clone(), member.shown.name.clone()));
        let head = Rollout {
            id: ordered_id("w", now()),
            version: target.to_string(),
            state: RolloutState::Reviewing,
            note: None,
            actor: caller.actor.name.clone(),
            reason: None,
            ticket: None,
            at_once: 1,
            wait_seconds: DEFAULT_WAIT_SECONDS,
            wave: 0,
            waves: 0,
            next_wave_at: None,
            done: 0,
            total: 0,
            started_at: now(),
            ended_at: None,
        };
        let mut run = Run {
            head,
            course: Course { actor_id: caller.actor.id.clone(), target, members, left_out: vec![] },
        };
        let mut writer = self.store.write().await?;
        writer.forget_drafts(now() - LIFETIME).await?;
        run.save_connections(&mut writer).await?;
        run.save(&mut writer).await?;
        writer.commit().await?;
        self.rollouts_changed.notify_one();
        self.rollout(&caller.actor, &run.head.id).await
    }

    pub(super) async fn review_some(&self, run: &Run) -> Result<()> {
        let actor = self.store.read().await?.actor(&run.course.actor_id, now()).await?;
        let taken = taken_clusters(&mut self.store.read().await?).await?;
        let unread =
            run.course.members.iter().filter(|member| member.shown.state == Turn::Reading).take(BATCH);
        let reviews = unread
            .cloned()
            .map(|member| self.review_member(actor.as_ref(), member, run.course.target, &taken));
        let reviewed: Vec<Member> =
            join_all(reviews.collect::<Vec<_>>()).await.into_iter().collect::<Result<_>>()?;

        let mut writer = self.store.write().await?;
        let mut run = Run::find(&mut writer, &run.head.id, None).await?;
        if run.head.state == RolloutState::Reviewing {
            for member in reviewed {
                if let Some(place) = run.member(&member.shown.id).filter(|it| it.shown.state == Turn::Reading)
                {
                    *place = member;
                }
            }
            if run.count(&[Turn::Reading]) == 0 {
                run.head.state = RolloutState::Draft;
            }
            run.save(&mut writer).await?;
        }
        Ok(writer.commit().await?)
    }

    async fn review_member(
        &self,
        actor: Option<&Actor>,
        mut member: Member,
        target: Minor,
        taken: &HashSet<String>,
    ) -> Result<Member> {
        let (Some(actor), false) = (actor, taken.contains(&member.shown.id)) else {
            member.set(
                Turn::Blocked,
                Some(if actor.is_some() { TAKEN } else { "You no longer have access." }.to_owned()),
            );
            return Ok(member);
        };
        match self.outlook(actor, &member.shown.id, target).await {
            Err(error @ Error::Store(_)) => return Err(error),
            Err(error) => member.set(Turn::Blocked, Some(reason(error))),
            Ok(Outlook { version, next: None, .. }) => {
                let note = format!("It runs {}.", version.as_deref().unwrap_or_default());
                member.shown.version = version;
                member.set(Turn::UpToDate, Some(note));
            }
            Ok(Outlook { version, guards, next: Some((rungs, intent)) }) => {
                let shown = &mut member.shown;
                shown.version = version;
                shown.steps =
                    rungs.iter().map(|rung| RolloutStep { to: rung.to.clone(), task: None }).collect();
                shown.warnings =
                    guards.marks().map(|mark| mark.for_the_record()).chain(intent.draft.warnings).collect();
                if !guards.approvers(UPGRADE).is_empty() {
                    shown.warnings.push("Each of its steps waits for a second person's approval.".to_owned());
                }
                (shown.connection, shown.consequences) =
                    (intent.subject.connection, intent.draft.consequences);
                (member.rungs, member.changes, member.marks) = (rungs, intent.draft.changes, intent.marks);
                member.connection_id = intent.connection_id;
                member.set(Turn::Waiting, None);
            }
        }
        Ok(member)
    }

    /// The same request again changes nothing, and gives the rollout as it stands.
    pub async fn start_rollout(
        &self,
        caller: &Caller,
        id: &str,
        start: StartRollout,
    ) -> Result<RolloutDetail> {
        caller.require(Role::Operator, DEED)?;
        let scope = self.scope(&caller.actor.access).await?;
        let mut writer = self.store.write().await?;
        let mut run = Run::find(&mut writer, id, scope.as_deref()).await?;
        if run.course.actor_id != caller.actor.id {
            return Err(Error::NotFound("draft"));
        }
        if is_started(&run.head) {
            drop(writer);
            let asked = in_waves(&start);
            if !asked.eq(run.course.members.iter().map(|member| (member.shown.wave, &member.shown.id))) {
                return Err(Error::Unavailable("It has been started already, with other waves.".to_owned()));
            }
            return self.rollout(&caller.actor, id).await;
        }
        if now().since(run.head.started_at) > LIFETIME {
            return Err(Error::PlanExpired);
        }
        if run.head.state == RolloutState::Reviewing {
            return Err(Error::Unavailable("Its clusters are still being read.".to_owned()));
        }
        run.arrange(start, &taken_clusters(&mut writer).await?)?;
        run.save_connections(&mut writer).await?;
        run.save(&mut writer).await?;
        run.audit(&mut writer, caller, "rollout.create", "Started").await?;
        writer.commit().await?;
        self.rollouts_changed.notify_one();
        self.rollout(&caller.actor, id).await
    }
}

impl Member {
    fn unread((cluster, connection_id): (Cluster, String)) -> Self {
        let shown = RolloutCluster {
            id: cluster.resource.id,
            name: cluster.resource.name,
            connection: cluster.resource.connection,
            provider: cluster.resource.provider,
            labels: cluster.labels,
            version: cluster.resource.version,
            wave: 0,
            state: Turn::Reading,
            note: None,
            steps: vec![],
            warnings: vec![],
            consequences: vec![],
        };
        let (rungs, changes, marks) = Default::default();
        Self { shown, connection_id, rungs, changes, marks, made: 0, checked_at: None, held_since: None }
    }
}

impl Run {
    /// Only the clusters that are named stay members.
    fn arrange(&mut self, start: StartRollout, taken: &HashSet<String>) -> Result<()> {
        let head = &mut self.head;
        head.at_once = start.at_once.unwrap_or(head.at_once);
        head.wait_seconds = start.wait_seconds.unwrap_or(head.wait_seconds);
        if !(1..=MAX_AT_ONCE).contains(&head.at_once) {
            return Err(Error::invalid("/at_once", format!("Must be from 1 to {MAX_AT_ONCE}.")));
        }
        if head.wait_seconds > MAX_WAIT_SECONDS {
            return Err(Error::invalid("/wait_seconds", "Must be at most 30 days."));
        }
        if start.waves.is_empty() || start.waves.iter().any(Vec::is_empty) {
            return Err(Error::invalid("/waves", "There must be a wave, and a cluster in each."));
        }
        let mut reviewed = std::mem::take(&mut self.course.members);
        for (wave, id) in in_waves(&start) {
            let refuse = |message| Err(Error::invalid("/waves", message));
            let Some(mut member) = reviewed.extract_if(.., |member| member.shown.id == *id).next() else {
                return refuse(format!("{id} is named twice, or is not in this draft."));
            };
            let why = taken.contains(id).then_some(TAKEN).or(member.shown.note.as_deref());
            if let Some(why) = why {
                return refuse(format!("{} cannot go. {why}", member.shown.name));
            }
            member.shown.wave = wave;
            self.course.members.push(member);
        }
        for member in reviewed.iter_mut().filter(|member| member.is_open()) {
            member.set(Turn::Cancelled, Some("It was put in no wave.".to_owned()));
        }
        self.course.left_out = reviewed;
        Remarks { reason: head.reason, ticket: head.ticket, .. } =
            Remarks::checked(start.reason.as_deref(), start.ticket.as_deref())?;
        (head.state, head.started_at) = (RolloutState::Running, now());
        (head.wave, head.waves) = (1, start.waves.len() as u32);
        Ok(())
    }
}

/// Each cluster's id, after the number of its wave.
fn in_waves(start: &StartRollout) -> impl Iterator<Item = (u32, &String)> {
    (1..).zip(&start.waves).flat_map(|(wave, ids)| ids.iter().map(move |id| (wave, id)))
}

/// The ids of those that a started rollout has yet to finish with.
async fn taken_clusters(reader: &mut Reader) -> Result<HashSet<String>> {
    let mut taken = HashSet::new();
    for head in reader.open_rollouts(RolloutState::ALL, None).await?.into_iter().filter(is_started) {
        let members = Run::find(reader, &head.id, None).await?.course.members;
        taken.extend(members.into_iter().filter(Member::is_open).map(|member| member.shown.id));
    }
    Ok(taken)
}
