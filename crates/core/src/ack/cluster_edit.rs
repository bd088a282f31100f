//! Editing a cluster: its name, deletion protection, maintenance window and tags.

use serde_json::Value;

use super::controls::{NAME, TEXT, refused, rows};
use super::tags::{self, TAGS};
use super::{broken, editing, list, name_errors, said, states, word};
use crate::IN_BROWSER;
use crate::action::{Action, Style};
use crate::document::{at, put, text};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, FieldError, Submission, with_current};
use crate::plan::{Draft, Goal, Step, Wanted};
use crate::resource::Kind;
use crate::task::Change;
use crate::time::second_of_day;

const PROTECTION: &str = "/deletion_protection";
const WINDOW: &str = "/maintenance_window";
const WINDOW_ON: &str = "/maintenance_window/enable";
const START: &str = "/maintenance_window/maintenance_time";
const DAYS: &str = "/maintenance_window/weekly_period";

pub const EDIT: Action = Action::new("cluster.edit", Kind::Cluster, "Edit", Style::Edit)
    .fields(fields)
    .rules(|submission, facts| errors(&submission.input, facts.current(TAGS)))
    .availability(states::edit_cluster)
    .plan(plan);

pub fn name() -> Field {
    Field::new("/name", "Name", NAME).help("Letters, digits, Chinese characters and hyphens.").required()
}

pub fn protection() -> Field {
    Field::new(PROTECTION, "Deletion protection", Control::Boolean)
        .help("While it is on, the cluster cannot be deleted, here or anywhere else.")
}

pub fn window() -> [Field; 6] {
    let setting = |key: &str, label, control| {
        Field::new(&format!("{WINDOW}/{key}"), label, control).when(WINDOW_ON, [true])
    };
    let hours = (1..=24).map(|hours| format!("{hours}h")).map(|span| Choice::new(&span, &span)).collect();
    let scopes = Control::one_of(&["NoOperations", "NoUpgrades", "NoMinorUpgrades", "NoCVEPatch"]);
    let exclusion = vec![
        Field::new("/scope", "Holds back", scopes),
        Field::new("/start_time", "From", TEXT).help("RFC 3339, in the zone of the window's start."),
        Field::new("/end_time", "Until", TEXT),
        Field::new("/name", "Name", NAME),
        Field::new("/description", "Description", Control::Text { max_len: 128 }),
    ];
    [
        Field::new(WINDOW_ON, "Maintenance window", Control::Boolean)
            .help("When ACK does its automatic upgrades and fixes.")
            .heading("Maintenance"),
        setting("weekly_period", "Days", TEXT).help("Such as Monday,Thursday.").fallback("Thursday"),
        setting("maintenance_time", "Starts", TEXT)
            .help("RFC 3339, with its zone, such as 2026-01-01T03:00:00+08:00.")
            .required(),
        setting("duration", "Lasts", Control::One { choices: hours, open: false }).fallback("3h"),
        setting("recurrence", "Recurrence rule", TEXT)
            .help("RFC 5545, weekly only, such as FREQ=WEEKLY;INTERVAL=4;BYDAY=MO.")
            .advanced(),
        setting("exclusions", "Exclusions", rows("exclusion", exclusion)).advanced(),
    ]
}

/// What is wrong with the name, window and tags of `input`, for a cluster that has `current_tags`.
pub fn errors(input: &Value, current_tags: &Value) -> Vec<FieldError> {
    const WEEK: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    let no_day = at(input, DAYS).as_str().is_some_and(|days| !days.split(',').all(|day| WEEK.contains(&day)));
    let mut errors = name_errors(input, "/name");
    errors.extend(broken(&[(
        no_day,
        DAYS,
        "Must be days with only commas between, such as Monday,Thursday.",
    )]));
    errors.extend(tags::errors(input, current_tags));
    if !IN_BROWSER && text(at(input, START)).is_some_and(|start| !is_zoned_time(&start)) {
        errors
            .push(FieldError::new(START, "Must be a time with its zone, such as 2026-01-01T03:00:00+08:00."));
    }
    errors
}

/// RFC 3339. ACK's own example leaves out the date.
fn is_zoned_time(text: &str) -> bool {
    let parts = text.strip_suffix('Z').map(|time| (time, "00:00")).or_else(|| text.rsplit_once(['+', '-']));
    parts.is_some_and(|(time, offset)| {
        !time.contains(['Z', '+'])
            && second_of_day(&format!("{offset}:00")).is_some()
            && (second_of_day(time).is_some() || humantime::parse_rfc3339(&format!("{time}Z")).is_ok())
    })
}

fn fields(facts: &Facts) -> Vec<Field> {
    let mut fields = vec![name(), protection(), tags::field()];
    fields.extend(window());
    fields.extend(refused("/current_version", "Upgrade the cluster to change its version."));
    fields.extend(refused("/cluster_name", "In an edit this is called `name`, as in a read."));
    let for_life = "/cluster_type /profile /region_id /vpc_id /service_cidr /container_cidr";
    fields.extend(refused(for_life, "This is fixed when the cluster is created."));
    let mut fields = with_current(fields, facts);
    for field in fields.iter_mut().filter(|field| field.path == TAGS) {
        field.initial = list(&field.initial).iter().filter(|tag| !tags::is_acks(tag)).cloned().collect();
        field.help.push_str(" ACK's own are not shown, and stay.");
    }
    fields
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let mut submission = submission.clone();
    if let Some(given) = submission.input.get("tags") {
        let all = tags::with_acks(given, facts.current(TAGS));
        put(&mut submission.input, TAGS, all);
    }
    let mut edit = editing::edit(&fields(facts), &submission, facts);
    let after = edit.applied(facts);
    let mut steps = edit.change(TAGS).map(|change| tags::steps(change, facts)).unwrap_or_default();
    let settings: Vec<&Change> = edit.changes.iter().filter(|change| change.path != TAGS).collect();
    if !settings.is_empty() {
        let window_moves = edit.change(WINDOW_ON).is_some();
        let telling =
            settings.iter().filter(|change| !(window_moves && editing::is_dormant(change, WINDOW, &after)));
        let goal = Goal::Settled(telling.map(|change| wanted(change)).collect());
        let step = Step::new("Update the cluster", "ModifyCluster", facts, editing::patch(&settings), goal);
        steps.push(step.causing(&["cluster_modify"]));
    }

    let becomes = |path: &str, on: bool| edit.change(path).is_some_and(|change| change.to == on);
    edit.consequences = said(&[
        (becomes(PROTECTION, false), "Anyone who is allowed to can then delete the cluster."),
        (
            edit.change(WINDOW).is_some() && at(&after, WINDOW_ON) == true,
            "ACK does its automatic upgrades and fixes in this window, which may restart nodes.",
        ),
        (becomes(WINDOW_ON, false), "ACK's automatic upgrades and fixes no longer have a window."),
        (
            edit.change(TAGS).is_some(),
            "Only the tags that differ are written. RAM policies and cost reports that select by them follow.",
        ),
    ]);
    let title = format!("Edit {}", word(facts.current("/name")));
    Draft { unguarded: vec![TAGS.to_owned()], ..edit.draft(title, steps) }
}

fn wanted(Change { path, to, .. }: &Change) -> Wanted {
    match to {
        _ if to.is_boolean() || path == "/name" => Wanted::value(path, to.clone()),
        _ => editing::respelt(path, to),
    }
}
