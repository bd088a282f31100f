//! From a Vizier's status to the common phase, and to words. No field of the status has a closed list of values.

use std::time::Duration;

use super::reasons::REASONS;
use super::{HEALTH, NAME, NAMESPACE, Operator, RECONCILIATION};
use crate::document::{at, text};
use crate::resource::{Phase, Reading, Summary};

/// The operator gives a deploy 10 minutes, and checks health every 20 seconds after it.
const FIRST_WORD: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, Default, PartialEq)]
pub struct Trouble {
    /// Pixie's.
    pub code: Option<String>,
    pub explanation: Option<String>,
    pub remedy: Option<String>,
}

/// `age` is since it was created.
pub fn summary(vizier: &serde_json::Value, operator: Operator, age: Duration) -> Summary {
    let word = |path| text(at(vizier, path));
    let (health, reconciliation) = (word(HEALTH), word(RECONCILIATION));
    let is_expected = age < FIRST_WORD && (reconciliation.is_some() || operator != Operator::Absent);
    let phase = match (reconciliation.as_deref(), health.as_deref()) {
        _ if word("/metadata/deletionTimestamp").is_some() => Phase::Deleting,
        (Some("Failed"), _) => Phase::Failed,
        (_, None) if is_expected => Phase::Creating,
        (Some("Updating"), Some("Healthy" | "Updating")) | (_, Some("Updating")) => Phase::Updating,
        // With the operator away the deploy never ends, and must not hide that it is ill.
        (Some("Updating"), Some(_)) if !operator.is_away() => Phase::Updating,
        (_, Some("Healthy")) => Phase::Ready,
        (_, Some("Degraded")) => Phase::Degraded,
        (_, Some("Unhealthy" | "Disconnected")) => Phase::Failed,
        _ => Phase::Unknown,
    };
    let Trouble { code, explanation, .. } = explain(vizier, phase);
    let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
    Summary {
        name: word(NAME).unwrap_or_default(),
        phase,
        unwell: phase == Phase::Failed && reconciliation.as_deref() != Some("Failed"),
        provider_status: health,
        reason: explanation.map(|words| words + &code),
        version: word("/status/version"),
        ..Summary::default()
    }
}

pub fn trouble(vizier: &Reading) -> Trouble {
    explain(&vizier.document, vizier.summary.phase)
}

fn explain(vizier: &serde_json::Value, phase: Phase) -> Trouble {
    const GAVE_UP: &str = "The operator gave up deploying it after 10 minutes.";
    const LOG: &str = "Read the operator's log: kubectl -n px-operator logs deployment/vizier-operator";
    let word = |path| text(at(vizier, path));
    let (code, message) = (word("/status/vizierReason"), word("/status/message"));
    let known = REASONS.iter().find(|[known, ..]| code.as_deref() == Some(known));
    let gave_up = at(vizier, RECONCILIATION) == "Failed";
    let (explanation, remedy) = match (known, word(HEALTH)) {
        (Some([_, meaning, remedy]), _) if gave_up => (format!("{GAVE_UP} {meaning}"), *remedy),
        _ if gave_up => (
            GAVE_UP.to_owned(),
            "Check the version, and the cluster's route to the Pixie cloud. A first install that failed early has to be \
             deleted and made again.",
        ),
        (_, Some(health)) if health == "Healthy" && code.is_none() => return Trouble::default(),
        (Some([_, meaning, remedy]), _) => ((*meaning).to_owned(), *remedy),
        _ if phase.is_busy() && code.is_none() => return Trouble::default(),
        (None, None) if code.is_none() && word(RECONCILIATION).is_none() => (
            "It is only stored: no operator has acted on it, so Pixie is not installed.".to_owned(),
            "Install or mend Pixie's operator, which then deploys it.",
        ),
        (None, health) => {
            let unexplained = || {
                format!("The operator reports {}, and no cause.", health.as_deref().unwrap_or("no health"))
            };
            (message.unwrap_or_else(unexplained), LOG)
        }
    };
    let remedy = remedy.replace("{ns}", &word(NAMESPACE).unwrap_or_default());
    Trouble { code, explanation: Some(explanation), remedy: Some(remedy) }
}
