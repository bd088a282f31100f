//! What is allowed but unwise. ACK gives its ranges as recommendations, and may or may not enforce them.

use std::fmt::Display;

use super::rules::{RATES, memory_sums};
use super::{Settings, about};
use crate::form::FieldError;
use crate::quantity::duration;

const NUMBERS: [(&str, i64, i64); 11] = [
    ("/registryPullQPS", 1, 50),
    ("/eventRecordQPS", 1, 50),
    ("/kubeAPIQPS", 1, 50),
    ("/registryBurst", 1, 100),
    ("/eventBurst", 1, 100),
    ("/kubeAPIBurst", 1, 100),
    ("/containerLogMaxFiles", 2, 10),
    ("/containerLogMaxWorkers", 1, 20),
    ("/imageGCHighThresholdPercent", 60, 95),
    ("/imageGCLowThresholdPercent", 30, 90),
    ("/tracing/samplingRatePerMillion", 0, 1_000_000),
];
const DURATIONS: [(&str, &str, &str); 2] =
    [("/containerLogMonitorInterval", "3s", "60s"), ("/cpuCFSQuotaPeriod", "1ms", "1s")];
const DEFAULT_SIGNALS: [&str; 4] =
    ["memory.available", "imagefs.available", "nodefs.available", "nodefs.inodesFree"];

pub fn warnings(settings: &Settings<'_>) -> Vec<FieldError> {
    let mut warnings = Vec::new();
    let mut warn =
        |applies: bool, path: &str, message: &str| warnings.extend(applies.then(|| about(path, message)));
    let number = |path| settings.new_value(path).and_then(|value| value.as_i64());
    for (path, low, high) in NUMBERS {
        let outside = number(path).is_some_and(|value| value < low || value > high);
        let fatal =
            path.starts_with("/containerLog") && number(path) < Some(low) || path.starts_with("/tracing");
        warn(outside, path, &unusual(&low, &high, fatal));
    }
    for (path, low, high) in DURATIONS {
        let span = settings.new_value(path).and_then(|value| duration(value.as_str()?));
        let outside = span.is_some() && (span < duration(low) || span > duration(high));
        warn(outside, path, &unusual(&low, &high, path == "/cpuCFSQuotaPeriod" || span < duration(low)));
    }
    // Where both are set, a rule has compared them.
    for (rate, burst) in RATES.into_iter().filter(|(rate, burst)| settings.changes(&[rate, burst])) {
        let (per_second, at_once) = (settings.at(rate).as_i64(), settings.at(burst).as_i64());
        warn(
            at_once.is_none() && per_second > Some(10),
            rate,
            "Above the default burst of 10. Raise the burst too.",
        );
        warn(per_second.is_none() && at_once.is_some_and(|n| n < 5), burst, "Under the default rate of 5.");
    }
    let open = "Anyone who can reach a node can read its pods' details at this port, without signing in.";
    warn(number("/readOnlyPort").is_some_and(|port| port != 0), "/readOnlyPort", open);

    let hard = settings.new_value("/evictionHard");
    let left_out: Vec<&str> =
        DEFAULT_SIGNALS.into_iter().filter(|name| hard.is_some_and(|set| set[name].is_null())).collect();
    let message =
        format!("Once one is set, kubelet has no default for the others. Not set: {}.", left_out.join(", "));
    warn(!left_out.is_empty(), "/evictionHard", &message);
    let unsure = "Its sum cannot be checked unless both reservations and the hard threshold give memory as a quantity. If it is wrong, kubelet does not start.";
    warn(memory_sums(settings).is_some_and(|(_, _, exact)| !exact), "/reservedMemory", unsure);
    warnings
}

/// `fatal` is for the limits that kubelet's own validation has too.
fn unusual(low: &dyn Display, high: &dyn Display, fatal: bool) -> String {
    let risk = if fatal { " Kubelet may refuse to start with it." } else { "" };
    format!("Outside the range that ACK recommends, {low} to {high}.{risk}")
}
