//! A task as Markdown, to paste into a ticket. Documents, parameters and input stay out of it.

mod markdown;

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use markdown::{block, code, name, text};
use quarterdeck_core::api::TaskContext;
use quarterdeck_core::task::{Change, Fault, Origin, Task, TaskDetail, TaskState};
use quarterdeck_core::text::{count, plain};
use quarterdeck_core::time::Time;
use quarterdeck_store::Record;
use serde_json::Value;

use super::Viewpoint;
use crate::Result;

/// The most lines in one of the report's lists.
const LINES: usize = 30;
/// The most characters of one value.
const VALUE: usize = 300;

/// Gives the permanent address of a task.
type Link<'a> = &'a (dyn Fn(&str) -> String + Sync);

struct Report<'a> {
    detail: TaskDetail,
    cause: Option<TaskDetail>,
    context: TaskContext,
    cluster: Option<Record>,
    zone: TimeZone,
    link: Link<'a>,
}

impl Viewpoint<'_> {
    pub async fn report(&self, id: &str, zone: TimeZone, link: Link<'_>) -> Result<String> {
        let (detail, context) = (self.task(id).await?, self.task_context(id).await?);
        let cluster = self.cluster_of(&detail.task).await?;
        let cause = self.cause_of(&detail.task).await?;
        Ok(Report { detail, cause, context, cluster, zone, link }.write())
    }
}

impl Report<'_> {
    fn write(&self) -> String {
        let (detail, task) = (&self.detail, &self.detail.task);
        let stalled = if task.stalled { ", stalled" } else { "" };
        let failed = detail.results.iter().filter(|result| result.state == TaskState::Failed);
        let parts = [
            Some(format!("## {}: {}{stalled}", text(&task.title), task.state)),
            Some(format!("<{}>", (self.link)(&task.id))),
            Some(self.facts()),
            task.error.as_ref().map(error),
            list("Changes", self.request().changes.iter().map(change)),
            list("Items that failed", failed.map(|result| code(&result.item))),
            list("Stages", self.stages()),
            list("At the provider", task.children.iter().map(|child| self.other(child))),
            list("Events, newest first", self.events()),
            list("Failed the same way", self.similar()),
            self.notes(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n") + "\n"
    }

    /// The task that says who asked for what, and why. A cause that is only inferred lends nobody's name.
    fn request(&self) -> &TaskDetail {
        self.cause.as_ref().filter(|_| !self.detail.task.parent_inferred).unwrap_or(&self.detail)
    }

    fn facts(&self) -> String {
        let (detail, task, request) = (&self.detail, &self.detail.task, &self.request().task);
        let cause = self.cause.as_ref().map(|TaskDetail { task: cause, .. }| {
            let by = cause.actor.as_deref().map(|actor| format!(", by {}", name(actor))).unwrap_or_default();
            format!("{}{by}, <{}>", text(&cause.title), (self.link)(&cause.id))
        });
        let removed = if self.context.connection_removed { " (no longer configured)" } else { "" };
        let by = match (task.origin, &request.actor) {
            (_, Some(actor)) => format!("{}, in Quarterdeck", name(actor)),
            (Origin::Provider, _) => "not known; from the provider's own task list".to_owned(),
            _ => "not known; seen as a difference between two reads".to_owned(),
        };
        let facts = [
            ("Cluster", self.place()),
            ("Connection", Some(format!("{}{removed}", text(&task.connection)))),
            ("Action", Some(code(&task.kind))),
            ("By", Some(by)),
            (if task.parent_inferred { "Likely caused by" } else { "Caused by" }, cause),
            ("Ticket", request.ticket.as_deref().map(text)),
            ("Reason", request.reason.as_deref().map(text)),
            ("Not before", detail.not_before.map(|at| self.time(at))),
            (
                if task.origin == Origin::Observed { "Seen" } else { "Started" },
                Some(self.time(task.started_at)),
            ),
            ("Ended", task.ended_at.map(|at| self.time(at))),
            ("Duration", self.duration()),
            ("Remark", task.note.as_deref().map(text)),
            ("Provider's status", task.provider_status.as_deref().map(code)),
            ("Provider's task id", task.provider_id.as_deref().map(code)),
        ];
        let lines = facts.into_iter().filter_map(|(label, value)| Some(format!("- {label}: {}", value?)));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn place(&self) -> Option<String> {
        let name = Some(text(&self.detail.task.cluster_name)).filter(|name| !name.is_empty())?;
        let Some(cluster) = &self.cluster else { return Some(name) };
        let deleted =
            cluster.deleted_at.map(|at| format!("; deleted by {}", self.time(at))).unwrap_or_default();
        Some(format!("{name} ({}, {}){deleted}", code(&cluster.provider_id), text(cluster.location())))
    }

    fn duration(&self) -> Option<String> {
        let span = |seconds| humantime::format_duration(Duration::from_secs(seconds));
        let usual = self.context.usual_seconds.map(|usual| format!(" (usually {})", span(usual)));
        Some(format!("{}{}", span(self.context.seconds?), usual.unwrap_or_default()))
    }

    fn stages(&self) -> impl Iterator<Item = String> {
        self.detail.stages.iter().map(|stage| {
            let request = stage.request_id.as_deref().map(|id| format!(", request {}", code(id)));
            let message = stage.message.as_deref().map(|message| format!(" ({})", text(message)));
            let (request, message) = (request.unwrap_or_default(), message.unwrap_or_default());
            let never_ran = stage.state == TaskState::Queued && !self.detail.task.state.is_open();
            let state = if never_ran { "not reached" } else { stage.state.as_str() };
            format!("{state}: {}{request}{message}", text(&stage.name))
        })
    }

    fn events(&self) -> impl Iterator<Item = String> {
        self.detail.events.iter().rev().map(|event| {
            let at = event.at.map_or("No time given".to_owned(), |at| self.time(at));
            format!("{at}: {}", text(&event.message))
        })
    }

    fn other(&self, task: &Task) -> String {
        let id = task.provider_id.as_deref().map(|id| format!(", {}", code(id))).unwrap_or_default();
        let inferred = if task.parent_inferred { " (inferred to belong here)" } else { "" };
        let error =
            task.error.as_ref().map(|fault| format!(": {}", code(&fault.message))).unwrap_or_default();
        format!("{}: {}{id}{inferred}, {}{error}", self.time(task.started_at), text(&task.title), task.state)
    }

    /// Without their names: the ticket may go to one customer, and they may be another's.
    fn similar(&self) -> impl Iterator<Item = String> {
        let TaskContext { similar_total, similar_clusters, .. } = self.context;
        let (tasks, clusters) =
            (count(similar_total.into(), "other task"), count(similar_clusters.into(), "cluster"));
        (similar_total > 0)
            .then(|| format!("{tasks}, on {clusters}, within half a day of this one"))
            .into_iter()
    }

    fn notes(&self) -> Option<String> {
        let notes = self.context.notes.iter();
        let notes: Vec<String> = notes
            .map(|note| {
                format!("{}, by {}:\n\n{}", self.time(note.at), name(&note.author), block(&note.text))
            })
            .collect();
        (!notes.is_empty()).then(|| format!("### Notes\n\n{}", notes.join("\n\n")))
    }

    /// With the offset, since whoever reads the ticket may be in another zone.
    fn time(&self, time: Time) -> String {
        let zoned = Timestamp::from_millisecond(time.millis()).map(|at| at.to_zoned(self.zone.clone()));
        zoned.map_or_else(|_| time.to_string(), |at| at.strftime("%F %T %:z").to_string())
    }
}

fn error(fault: &Fault) -> String {
    let facts = [
        ("Class", fault.class.map(|class| class.title().to_owned())),
        ("Code", Some(code(&fault.code))),
        ("Request id", fault.request_id.as_deref().map(code)),
        ("Next step", fault.remedy.as_deref().map(text)),
    ];
    let lines = facts.into_iter().filter_map(|(label, value)| Some(format!("\n- {label}: {}", value?)));
    format!("### Error\n\n{}\n{}", block(&fault.message), lines.collect::<String>())
}

fn change(change: &Change) -> String {
    let value = |value: &Value| match value {
        Value::Null => "nothing".to_owned(),
        _ if plain(value).chars().count() > VALUE => "a long value".to_owned(),
        _ => code(&plain(value)),
    };
    format!("{}: from {} to {}", code(&change.label), value(&change.from), value(&change.to))
}

/// No line starts with other people's text, which could make it a heading or another list.
fn list(title: &str, lines: impl Iterator<Item = String>) -> Option<String> {
    let mut lines: Vec<String> = lines.collect();
    let more = lines.len().saturating_sub(LINES);
    lines.truncate(LINES);
    lines.extend((more > 0).then(|| format!("and {more} more, on the task's page")));
    (!lines.is_empty()).then(|| format!("### {title}\n\n- {}", lines.join("\n- ")))
}
