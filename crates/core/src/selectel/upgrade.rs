//! Upgrading a cluster. The calls take no version: a patch upgrade goes to the newest patch, and a minor
//! upgrade up exactly one minor, to a patch that Selectel picks.

use serde_json::{Value, json};

use super::options::OPTIONS;
use super::{ADMISSION_CONTROLLERS, FEATURE_GATES, VERSIONS, is_basic, list, operation, task_type};
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, FieldError, Submission};
use crate::ladder::{Ladder, Rung};
use crate::plan::{Draft, Goal, HOUR, Step, Wanted};
use crate::task::Change;
use crate::text::plain;
use crate::version::{Minor, Version};

const VERSION: &str = "/kube_version";
/// The smaller step first.
const LEVELS: [&str; 2] = ["patch", "minor"];

pub const LADDER: Ladder = Ladder { catalogs: &[], rung };

/// Where an upgrade leads.
struct Destination {
    major: u32,
    minor: u32,
    /// The newest patch of that minor, unless Selectel no longer lists any.
    listed: Option<String>,
}

impl Destination {
    fn of(level: &str, facts: &Facts) -> Option<Self> {
        let running = Version::parse(facts.current(VERSION).as_str()?)?;
        let (major, minor) = (running.major, running.minor.checked_add((level == "minor").into())?);
        let listed =
            facts.catalog(VERSIONS).iter().filter_map(|one| Some((Version::parse(&one.value)?, &one.value)));
        let newer = || listed.clone().filter(|(version, _)| version.major == major && *version > running);
        let newest = newer().filter(|(version, _)| version.minor == minor).max();
        let on_the_way = level == "minor" && newer().any(|(version, _)| version.minor > minor);
        (newest.is_some() || on_the_way).then(|| Self {
            major,
            minor,
            listed: newest.map(|one| one.1.clone()),
        })
    }

    fn name(&self) -> String {
        self.listed.clone().unwrap_or_else(|| format!("{}.{}.x", self.major, self.minor))
    }
}

pub fn fields(facts: &Facts) -> Vec<Field> {
    let choices = LEVELS.map(|level| {
        let to = Destination::of(level, facts).map(|to| format!("to {}", to.name()));
        Choice::new(level, level).hint(to.as_deref().unwrap_or("nothing newer"))
    });
    let running = plain(facts.current(VERSION));
    vec![
        Field::new("/level", "Step", Control::One { choices: choices.into(), open: false })
            .help(&format!("The cluster runs {running}. Selectel goes up one minor version at a time."))
            .initial(smallest_step(facts)),
    ]
}

pub fn rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let level = level(submission, facts);
    if Destination::of(level, facts).is_some() {
        return vec![];
    }
    let running = plain(facts.current(VERSION));
    let what = if smallest_step(facts).is_some() { format!("{level} version") } else { "version".to_owned() };
    vec![FieldError::new("/level", format!("Selectel lists no {what} newer than {running}."))]
}

pub fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let (name, level) = (facts.target_name(), level(submission, facts));
    let Some(to) = Destination::of(level, facts) else { return Draft::nothing(format!("Upgrade {name}")) };
    let minor = format!("{}.{}", to.major, to.minor);
    let (operation, task, course) = match (level, &to.listed) {
        ("patch", _) => (
            operation::UPGRADE_PATCH,
            task_type::UPGRADE_PATCH,
            format!("Goes to the newest patch of {minor}, which is {}.", to.name()),
        ),
        (_, listed) => (
            operation::UPGRADE_MINOR,
            task_type::UPGRADE_MINOR,
            format!(
                "Goes up one minor version, to {minor}. Selectel picks the patch; {}. Check first that your \
                 workloads use no API that {minor} removes.",
                listed
                    .as_ref()
                    .map_or("it no longer lists any".to_owned(), |one| format!("its newest is {one}"))
            ),
        ),
    };
    let mut consequences = vec![
        course,
        "Upgrades the masters and then every worker node, whose pods are restarted. It cannot be undone."
            .to_owned(),
    ];
    if is_basic(facts.current("")) {
        consequences.push("With one master, the Kubernetes API is away while that is upgraded.".to_owned());
    }
    if level == "minor" {
        let lists = [(FEATURE_GATES, "feature gates"), (ADMISSION_CONTROLLERS, "admission controllers")];
        consequences
            .extend(lists.into_iter().filter_map(|(catalog, noun)| dropped(catalog, noun, &minor, facts)));
    }

    let wanted =
        vec![Wanted::Minor { major: to.major, minor: to.minor }, Wanted::Moved { path: VERSION.to_owned() }];
    let step = Step::new("Upgrade the cluster", operation, facts, Value::Null, Goal::Settled(wanted));
    // The starting version is what makes an upgrade that another has overtaken a conflict.
    let changes = vec![Change::new(VERSION, "Kubernetes version", facts.current(VERSION).clone(), to.name())];
    let title = format!("Upgrade {name} to {}", to.name());
    Draft::new(title, changes, consequences, step.causing(&[task]).deadline(24 * HOUR))
}

fn rung(minor: Minor, running: Version, facts: &Facts) -> Result<Option<Rung>, String> {
    let by = |level: &str, to: String| Rung { minor, to, input: json!({"level": level}) };
    if minor == running.line() {
        return Ok(Destination::of("patch", facts).map(|to| by("patch", to.name())));
    }
    let mut listed = facts.catalog(VERSIONS).iter().filter_map(|one| Version::parse(&one.value));
    if !listed.any(|version| version.line() >= minor) {
        return Err(format!("Selectel does not offer {minor} yet."));
    }
    Ok(Some(by("minor", format!("{minor} (Selectel picks the patch)"))))
}

fn level<'a>(submission: &'a Submission, facts: &Facts) -> &'a str {
    submission.input["level"].as_str().or_else(|| smallest_step(facts)).unwrap_or("patch")
}

fn smallest_step(facts: &Facts) -> Option<&'static str> {
    LEVELS.into_iter().find(|level| Destination::of(level, facts).is_some())
}

/// A warning of the switches that are on, and that Selectel's list for `minor` lacks.
fn dropped(catalog: &str, noun: &str, minor: &str, facts: &Facts) -> Option<String> {
    let offered: Vec<&Choice> =
        facts.catalog(catalog).iter().filter(|switch| switch.is_offered_for(&minor.into())).collect();
    let on = list(facts.current(&format!("{OPTIONS}/{catalog}"))).iter();
    let lost: Vec<String> =
        on.filter(|name| !offered.iter().any(|one| **name == one.value)).map(plain).collect();
    (!offered.is_empty() && !lost.is_empty()).then(|| {
        format!("These {noun} are on, but Selectel does not offer them in {minor}: {}.", lost.join(", "))
    })
}
