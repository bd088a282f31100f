//! A scene as a wall gets it: one line that says whether anything is wrong, and a bounded share of the rest.

use std::collections::BTreeMap;

use quarterdeck_core::api::{Condition, Picture, Pin, Trouble, Verdict, WallScope};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::text::{count, joined};

use super::Scene;
use super::finding::{Finding, clip};
use super::tiles::{tally, tiles};

const MOST_PINS: usize = 40;
const MOST_RUNS: usize = 20;

pub(super) fn draw(scene: Scene<'_>, scope: &WallScope) -> Picture {
    let (verdict, headline, summary) = judge(&scene);
    let Scene { clusters, faults, runs } = scene;
    let first = |all: Vec<Finding>, most| -> Vec<Pin> {
        all.into_iter().take(most).map(|found| found.pin(scope.hide_names)).collect()
    };
    let shown = [scope.connections.as_deref().unwrap_or_default().join(", "), scope.labels.join(", ")];
    Picture {
        verdict,
        headline,
        summary,
        scope: if scope.hide_names { String::new() } else { clip(&joined(&[&shown[0], &shown[1]])) },
        counts: tally(clusters.iter().map(|spot| spot.condition)),
        faults: faults.len() as u32,
        pins: first(faults, MOST_PINS),
        running: runs.len() as u32,
        runs: first(runs, MOST_RUNS),
        tiles: tiles(&clusters, scope.hide_names),
    }
}

fn judge(Scene { clusters, faults, .. }: &Scene<'_>) -> (Verdict, String, String) {
    let troubles = faults.iter().map(|found| &found.trouble);
    let (known, new): (Vec<&Trouble>, Vec<&Trouble>) =
        troubles.partition(|it| it.pin.acknowledgement.is_some());
    let unknown = clusters.iter().filter(|spot| spot.condition == Condition::Unknown).count() as i64;
    let is_about_clusters = new.iter().any(|it| it.kind != Kind::Task);

    let verb = if new.len() == 1 { "needs" } else { "need" };
    let attention = format!("{} {verb} attention", count(new.len() as i64, "fault"));
    let (verdict, headline) = match new.iter().map(|it| it.pin.condition).min() {
        Some(Condition::Failed) => (Verdict::Failed, attention),
        Some(Condition::Stalled | Condition::Degraded) => (Verdict::Degraded, attention),
        Some(_) if unknown > 0 && is_about_clusters => {
            (Verdict::Unknown, format!("State of {} unknown", count(unknown, "cluster")))
        }
        Some(_) => (Verdict::Unknown, attention),
        None if !known.is_empty() => (Verdict::Acknowledged, "No new faults".to_owned()),
        None if clusters.is_empty() => {
            return (Verdict::Empty, "Nothing to show".into(), "No cluster is in this wall's scope".into());
        }
        None => (Verdict::Well, "Nothing is wrong".to_owned()),
    };
    let acknowledged = if known.is_empty() { String::new() } else { format!("{} acknowledged", known.len()) };
    (verdict, headline, joined(&[&whose(&new), &acknowledged]))
}

/// "In 3 clusters, 1 task".
fn whose(troubles: &[&Trouble]) -> String {
    let mut kinds = BTreeMap::<Kind, i64>::new();
    troubles.iter().for_each(|trouble| *kinds.entry(trouble.kind).or_default() += 1);
    let parts: Vec<String> = kinds.into_iter().map(|(kind, some)| count(some, kind.as_str())).collect();
    if parts.is_empty() { String::new() } else { format!("In {}", parts.join(", ")) }
}
