//! A scene as a wall gets it: one line that says whether anything is wrong, and a bounded share of the rest.

use quarterdeck_core::api::{Condition, Count, Picture, Pin, Verdict, WallScope};
use quarterdeck_core::text::count;

use super::Scene;
use super::finding::{Finding, clip, joined};
use super::tiles::{tally, tiles};

const MOST_PINS: usize = 40;
const MOST_RUNS: usize = 20;

pub(super) fn draw(scene: Scene, scope: &WallScope) -> Picture {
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

fn judge(Scene { clusters, faults, .. }: &Scene) -> (Verdict, String, String) {
    let pins = faults.iter().map(|found| &found.trouble.pin);
    let (known, new): (Vec<&Pin>, Vec<&Pin>) = pins.partition(|pin| pin.acknowledgement.is_some());
    let counts = tally(new.iter().map(|pin| pin.condition));
    let unknown = clusters.iter().filter(|spot| spot.condition == Condition::Unknown).count() as i64;

    let mut parts: Vec<String> =
        counts.iter().map(|Count { condition, count }| format!("{count} {condition}")).collect();
    parts.extend((!known.is_empty()).then(|| format!("{} acknowledged", known.len())));
    let attention = format!(
        "{} need{} attention",
        count(new.len() as i64, "fault"),
        if new.len() == 1 { "s" } else { "" }
    );
    let (verdict, headline) = match counts.first().map(|worst| worst.condition) {
        Some(Condition::Failed) => (Verdict::Failed, attention),
        Some(Condition::Stalled | Condition::Degraded) => (Verdict::Degraded, attention),
        Some(_) if unknown > 0 => {
            let reasons = count(new.len() as i64, "fault");
            parts[0] = format!("{reasons} to look into");
            (Verdict::Unknown, format!("State of {} unknown", count(unknown, "cluster")))
        }
        Some(_) => (Verdict::Unknown, attention),
        None if !known.is_empty() => (Verdict::Acknowledged, "No new faults".to_owned()),
        None if clusters.is_empty() => {
            parts.push("No cluster is in this wall's scope".to_owned());
            (Verdict::Empty, "Nothing to show".to_owned())
        }
        None => (Verdict::Well, "Nothing is wrong".to_owned()),
    };
    (verdict, headline, parts.join(" · "))
}
