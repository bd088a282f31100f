//! What ACK or kubelet itself refuses. A kubelet that refuses its settings does not start again.

use std::net::IpAddr;

use serde_json::Value;

use super::super::{list, word};
use super::{Settings, about};
use crate::form::FieldError;
use crate::quantity::{ONE, duration, percentage, quantity};
use crate::text::{plain, pointer};

/// Each rate, with its burst.
pub const RATES: [(&str, &str); 3] = [
    ("/registryPullQPS", "/registryBurst"),
    ("/eventRecordQPS", "/eventBurst"),
    ("/kubeAPIQPS", "/kubeAPIBurst"),
];
const HARD_MEMORY: &str = "/evictionHard/memory.available";
/// What `reservedMemory` must add up to.
const KEPT_BACK: [&str; 3] = ["/kubeReserved/memory", "/systemReserved/memory", HARD_MEMORY];

/// See <https://kubernetes.io/docs/concepts/scheduling-eviction/node-pressure-eviction/>.
const SIGNALS: &[&str] = &[
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "containerfs.available",
    "containerfs.inodesFree",
    "pid.available",
    "allocatableMemory.available",
];
const RESOURCES: &[&str] = &["cpu", "memory", "ephemeral-storage", "pid"];
const SYSCTLS: &[&str] = &["kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.", "net."];

/// Whether a text is well formed, and what to say if it is not.
type Format = (fn(&str) -> bool, &'static str);

const QUANTITY: Format = (|text| quantity(text).is_some(), "Must be a quantity, such as 500m, 100Mi or 2Gi.");
const DURATION: Format =
    (|text| duration(text).is_some(), "Must be a duration, such as 100ms, 30s or 1m30s.");
const THRESHOLD: Format = (
    |text| quantity(text).or(percentage(text)).is_some(),
    "Must be a quantity such as 300Mi, or a percentage such as 10%.",
);

pub fn errors(settings: &Settings<'_>) -> Vec<FieldError> {
    let errors = [formats(settings), lists(settings)].concat();
    if !errors.is_empty() {
        return errors;
    }
    [pairs(settings), grace_periods(settings), gates(settings), Vec::from_iter(reserved_memory(settings))]
        .concat()
}

fn formats(settings: &Settings<'_>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let mut check = |path: &str, names: Option<(&str, &[&str])>, (fits, message): Format| {
        let Some(value) = settings.at(path).as_str().or(settings.new_value(path).map(|_| "")) else { return };
        match names {
            _ if !settings.changes(&[path]) => {}
            Some((name, known)) if !known.contains(&name) => {
                errors.push(about(path, format!("`{name}` is none of {}.", known.join(", "))));
            }
            _ if !settings.at(path).is_string() => {
                errors.push(about(path, format!("{message} Give it as text.")))
            }
            _ if !fits(value) => errors.push(about(path, message)),
            _ => {}
        }
    };
    check("/containerLogMaxSize", None, QUANTITY);
    check("/containerLogMonitorInterval", None, DURATION);
    check("/cpuCFSQuotaPeriod", None, DURATION);
    for (map, known, format) in [
        ("/kubeReserved", RESOURCES, QUANTITY),
        ("/systemReserved", RESOURCES, QUANTITY),
        ("/evictionHard", SIGNALS, THRESHOLD),
        ("/evictionSoft", SIGNALS, THRESHOLD),
        ("/evictionSoftGracePeriod", SIGNALS, DURATION),
    ] {
        names(settings.at(map)).for_each(|name| check(&pointer(map, name), Some((name, known)), format));
    }
    for (index, row) in list(settings.at("/reservedMemory")).iter().enumerate() {
        let limits = format!("/reservedMemory/{index}/limits");
        names(&row["limits"]).for_each(|name| check(&pointer(&limits, name), None, QUANTITY));
    }
    errors
}

fn lists(settings: &Settings<'_>) -> Vec<FieldError> {
    let added = |path: &'static str| {
        let old = list(crate::document::at(settings.before, path));
        list(settings.at(path)).iter().filter(|one| !old.contains(one)).map(word)
    };
    let is_sysctl = |name: &&str| {
        let stem = name.strip_suffix('*').unwrap_or(name);
        SYSCTLS.iter().any(|prefix| stem.starts_with(prefix))
            && stem.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '_' | '-' | '/'))
    };
    let sysctls = added("/allowedUnsafeSysctls").filter(|name| !is_sysctl(name)).map(|name| {
        let message = format!("`{name}` must start with one of {}, and may end in *.", SYSCTLS.join(" "));
        about("/allowedUnsafeSysctls", message)
    });
    let servers = added("/clusterDNS").filter(|text| text.parse::<IpAddr>().is_err());
    let gates =
        names(settings.at("/featureGates")).filter(|name| !name.chars().all(|c| c.is_ascii_alphanumeric()));
    let gates = gates.map(|name| pointer("/featureGates", name)).filter(|path| settings.changes(&[path]));
    sysctls
        .chain(servers.map(|text| about("/clusterDNS", format!("`{text}` is not an IP address."))))
        .chain(gates.map(|path| about(&path, "A feature gate's name has only letters and digits.")))
        .collect()
}

fn pairs(settings: &Settings<'_>) -> Vec<FieldError> {
    let mut errors = Vec::new();
    for (rate, burst) in RATES.into_iter().filter(|(rate, burst)| settings.changes(&[rate, burst])) {
        let both = settings.at(rate).as_i64().zip(settings.at(burst).as_i64());
        let under = both.filter(|(rate, burst)| burst < rate);
        errors.extend(
            under.map(|(rate, _)| about(burst, format!("Must not be under the rate, which is {rate}."))),
        );
    }
    let (high, low) = ("/imageGCHighThresholdPercent", "/imageGCLowThresholdPercent");
    let (above, down_to) =
        (settings.at(high).as_i64().unwrap_or(85), settings.at(low).as_i64().unwrap_or(80));
    if above <= down_to && settings.changes(&[high]) {
        errors.push(about(high, format!("Must be above the lower threshold, which is {down_to}.")));
    } else if above <= down_to && settings.changes(&[low]) {
        errors.push(about(low, format!("Must be below the upper threshold, which is {above}.")));
    }
    errors
}

fn grace_periods(settings: &Settings<'_>) -> Vec<FieldError> {
    let (soft, grace) = ("/evictionSoft", "/evictionSoftGracePeriod");
    let lone = |own: &'static str, other: &'static str, missing: &'static str| {
        let signals = names(settings.at(own)).filter(move |name| settings.at(other)[name].is_null());
        let edited =
            signals.filter(move |name| settings.changes(&[&pointer(own, name), &pointer(other, name)]));
        edited.map(move |name| about(&pointer(own, name), format!("`{name}` needs {missing} too.")))
    };
    lone(soft, grace, "a grace period").chain(lone(grace, soft, "a soft threshold")).collect()
}

fn gates(settings: &Settings<'_>) -> Vec<FieldError> {
    let period = duration(word(settings.at("/cpuCFSQuotaPeriod")));
    let gated = [
        ("/cpuCFSQuotaPeriod", period.is_some_and(|period| period != ONE / 10), "CustomCPUCFSQuotaPeriod"),
        ("/memoryManagerPolicy", settings.at("/memoryManagerPolicy") == "Static", "MemoryManager"),
        ("/serverTLSBootstrap", settings.at("/serverTLSBootstrap") == true, "RotateKubeletServerCertificate"),
    ];
    let shut = gated.into_iter().filter(|(path, in_use, gate)| {
        let gate = pointer("/featureGates", gate);
        *in_use && settings.at(&gate) != true && settings.changes(&[path, &gate])
    });
    shut.map(|(path, _, gate)| about(path, format!("This needs the feature gate {gate} switched on.")))
        .collect()
}

/// For an edit that bears on a static memory policy: what is reserved, what the known parts of the sum come
/// to, and whether all of them are known.
pub fn memory_sums(settings: &Settings<'_>) -> Option<(u128, u128, bool)> {
    let edited =
        settings.changes(&KEPT_BACK) || settings.changes(&["/memoryManagerPolicy", "/reservedMemory"]);
    let bytes = |value: &Value| quantity(&plain(value));
    let reserved =
        list(settings.at("/reservedMemory")).iter().filter_map(|row| bytes(&row["limits"]["memory"]));
    let parts = KEPT_BACK.map(|path| match settings.at(path) {
        Value::Null if path == HARD_MEMORY => quantity("300Mi"),
        value => bytes(value),
    });
    let kept_back = parts.iter().flatten().fold(0, |sum: u128, part| sum.saturating_add(*part));
    (edited && settings.at("/memoryManagerPolicy") == "Static")
        .then(|| (reserved.fold(0, u128::saturating_add), kept_back, !parts.contains(&None)))
}

fn reserved_memory(settings: &Settings<'_>) -> Option<FieldError> {
    let (reserved, kept_back, exact) = memory_sums(settings)?;
    let spelt = |sum: u128| match sum / ONE {
        bytes if bytes % (1 << 20) == 0 => format!("{}Mi", bytes >> 20),
        bytes => format!("{bytes} bytes"),
    };
    let message = format!(
        "With a static memory policy this must add up to both reservations plus the hard threshold: {}{}. It is {}.",
        if exact { "" } else { "at least " },
        spelt(kept_back),
        spelt(reserved),
    );
    (reserved == 0 || reserved < kept_back || (exact && reserved != kept_back))
        .then(|| about("/reservedMemory", message))
}

fn names(map: &Value) -> impl Iterator<Item = &str> {
    map.as_object().into_iter().flat_map(|map| map.keys()).map(String::as_str)
}
