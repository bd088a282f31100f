//! The tasks in a scope: those under way, those that have stalled, and those that went wrong.

use std::collections::{HashMap, HashSet};

use quarterdeck_core::api::{Condition, Trouble};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::task::{Fault, Task, TaskDetail, TaskState};
use quarterdeck_core::text::{count, joined};
use quarterdeck_core::time::Time;
use quarterdeck_store::TaskRecord;

use super::estate::Spot;
use super::finding::{Draft, Finding, Wording, alias};
use super::{Scene, Survey};
use crate::view::Viewpoint;
use crate::view::overview::phase_limit;

pub(super) fn add_to(
    scene: &mut Scene<'_>,
    survey: &Survey<'_>,
    viewpoint: &Viewpoint<'_>,
    selector: &Selector,
) {
    let now = survey.now;
    let spots: HashMap<&str, &Spot<'_>> =
        scene.clusters.iter().map(|it| (it.cluster.id.as_str(), it)).collect();
    let spot_of = |task: &Task| spots.get(task.cluster.as_deref()?).copied();
    let connection_of = |record: &TaskRecord| match &record.detail.task.cluster {
        Some(id) => Some(spots.get(id.as_str())?.connection),
        None => {
            let link = viewpoint.seen(&record.connection_id)?.link()?;
            selector.matches(&link.settings().labels).then(|| link.name())
        }
    };

    let mut found = vec![];
    for failed in &survey.failures {
        let Some(connection) = connection_of(&failed.record) else { continue };
        let effect = scene.faults.iter_mut().find(|Finding { trouble: Trouble { id, pin, .. }, .. }| {
            pin.condition == Condition::Failed && pin.since.is_some_and(|since| failed.explains(id, since))
        });
        effect
            .map_or(&mut found, |effect| &mut effect.causes)
            .push(failure(&failed.record.detail, connection));
    }

    let open: HashSet<&String> = survey.open.iter().map(|record| &record.detail.task.id).collect();
    let children: HashMap<&String, &TaskDetail> =
        survey.open.iter().filter_map(|it| Some((it.detail.task.parent.as_ref()?, &it.detail))).collect();
    let (mut at_work, mut stalled) = (HashSet::new(), HashSet::new());
    for record in &survey.open {
        let (detail, task) = (&record.detail, &record.detail.task);
        let has_own_row = task.parent.as_ref().is_none_or(|parent| !open.contains(parent));
        let Some(connection) = connection_of(record).filter(|_| has_own_row) else { continue };
        let child = children.get(&task.id).copied();
        let condition = match task.state {
            _ if spot_of(task).is_some_and(|spot| spot.stale_reason.is_some()) => Condition::Unknown,
            _ if detail.is_stalled(now) || child.is_some_and(|child| child.is_stalled(now)) => {
                Condition::Stalled
            }
            TaskState::Paused => Condition::Paused,
            TaskState::Queued => Condition::Queued,
            _ => Condition::Busy,
        };
        at_work.extend(task.cluster.clone());
        stalled.extend(task.cluster.clone().filter(|_| condition == Condition::Stalled));
        let list = if condition == Condition::Stalled { &mut found } else { &mut scene.runs };
        list.push(run(detail, child, connection, condition, now));
    }

    for spot in &mut scene.clusters {
        let cluster = spot.cluster;
        if cluster.summary.phase.is_busy() && spot.stale_reason.is_none() && !at_work.contains(&cluster.id) {
            let work = taskless_work(spot, now);
            if work.trouble.pin.condition == Condition::Stalled {
                stalled.insert(cluster.id.clone());
                found.push(work);
            } else {
                scene.runs.push(work);
            }
        }
        if stalled.contains(&cluster.id) {
            spot.condition = spot.condition.min(Condition::Stalled);
        }
    }
    scene.faults.extend(found);
}

fn failure(detail: &TaskDetail, connection: &str) -> Finding {
    let task = &detail.task;
    let mut error = task.error.clone();
    error.iter_mut().for_each(Fault::diagnose);
    let (condition, plain) = match task.state {
        TaskState::Failed => {
            let class = error.as_ref().and_then(|fault| fault.class);
            (Condition::Failed, class.map(|class| format!("{} error", class.title())).unwrap_or_default())
        }
        TaskState::Unknown => (Condition::Unknown, "Its result could not be confirmed.".to_owned()),
        _ => (Condition::Degraded, format!("It failed for {}.", count(task.failed_items.into(), "item"))),
    };
    let words = error.map_or(plain.clone(), |fault| fault.message);
    about_task(task, connection, condition, task.ended_at, [words, plain])
}

fn run(
    detail: &TaskDetail,
    child: Option<&TaskDetail>,
    connection: &str,
    condition: Condition,
    now: Time,
) -> Finding {
    let task = &detail.task;
    let staged = child.filter(|child| !child.stages.is_empty()).unwrap_or(detail);
    let current = staged.stages.iter().enumerate().find(|(_, stage)| stage.state.is_open());
    let step = current.filter(|_| staged.stages.len() > 1);
    let step = step.map(|(at, _)| format!("Stage {} of {}", at + 1, staged.stages.len())).unwrap_or_default();
    // A change of one step names that step as it does itself.
    let stage = current.map(|(_, stage)| &stage.name).filter(|name| **name != task.title);
    let stage = staged.current_stage.as_ref().or(stage).or(task.provider_status.as_ref());
    let waiting = task.note.as_ref().filter(|_| task.state != TaskState::Running || stage.is_none());
    let words = joined(&[&step, waiting.or(stage).map_or("", String::as_str)]);
    let since = detail.ran_for(now).map_or(task.started_at, |span| now - span);
    about_task(task, connection, condition, Some(since.min(now)), [words, step])
}

/// The last two are its detail in full, and without names.
fn about_task(
    task: &Task,
    connection: &str,
    condition: Condition,
    since: Option<Time>,
    [detail, plain]: [String; 2],
) -> Finding {
    let verb = task.kind.split_once('.').map_or("", |(_, verb)| verb);
    let deeds =
        [("create", "Creation"), ("delete", "Deletion"), ("scale", "Scaling"), ("upgrade", "Upgrade")];
    let deed =
        deeds.into_iter().find(|(known, _)| verb.starts_with(known)).map_or("Change", |(_, deed)| deed);
    let place = task.cluster.as_ref().map(|id| alias("Cluster", id)).unwrap_or_default();
    // The cluster comes first, since a long line is cut at its end.
    let is_named =
        task.cluster_name.is_empty() || task.title.split(' ').any(|word| word == task.cluster_name);
    let name = if is_named { task.title.clone() } else { format!("{}: {}", task.cluster_name, task.title) };
    let draft = Draft {
        id: &task.id,
        kind: Kind::Task,
        connection,
        cluster: task.cluster.as_deref(),
        condition,
        since,
        essence: "",
        full: Wording { name, place: connection.to_owned(), detail },
        anonymous: Wording { name: deed.to_owned(), place, detail: plain },
    };
    draft.into()
}

/// Work that began before we first looked has no task.
fn taskless_work(spot: &Spot<'_>, now: Time) -> Finding {
    let (cluster, summary) = (spot.cluster, &spot.cluster.summary);
    let verb = match summary.phase {
        Phase::Creating => "Creating",
        Phase::Deleting => "Deleting",
        _ => "Updating",
    };
    let is_late = now.since(cluster.phase_since) > phase_limit(summary.phase);
    let draft = Draft {
        id: &cluster.id,
        kind: Kind::Cluster,
        connection: spot.connection,
        cluster: Some(&cluster.id),
        condition: if is_late { Condition::Stalled } else { Condition::Busy },
        since: Some(cluster.phase_since),
        essence: "",
        full: Wording {
            name: format!("{verb} {}", summary.name),
            place: spot.place(),
            detail: summary
                .provider_status
                .clone()
                .filter(|it| !it.eq_ignore_ascii_case(verb))
                .unwrap_or_default(),
        },
        anonymous: Wording {
            name: verb.to_owned(),
            place: alias("Cluster", &cluster.id),
            detail: String::new(),
        },
    };
    draft.into()
}
