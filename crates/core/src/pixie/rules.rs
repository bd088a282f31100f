//! The checks that the API server leaves out: it takes a memory limit of "banana", and a patch that is not JSON.
//!
//! An edit is checked only in what it changes, so that a value which is wrong already stands in nobody's way.

use serde_json::Value;

use super::{
    ANNOTATIONS, CLOUD, DEPLOY_KEY, DEV_CLOUD, FLAGS, KEY_SECRET, LABELS, LIMITS, MEMORY_LIMIT,
    MEMORY_REQUEST, NAME, NAMESPACE, OPERATORS_KEY, PATCHES, REQUESTS, SELECTOR, TOLERATIONS, VERSION,
};
use crate::document::{at, is_empty, list, patched};
use crate::facts::Facts;
use crate::form::{FieldError, Submission};
use crate::kubernetes::{is_dns_label, is_dns_name, key_problem, value_problem};
use crate::quantity::{ONE, quantity};
use crate::secret;
use crate::text::{plain, pointer};

pub const GIBIBYTE: u128 = ONE << 30;
const NOT_A_QUANTITY: &str = "Must be a quantity such as 2Gi, 1500Mi or 500m, and not negative.";
const ASTRAY: &str = "This looks like a deploy key, which has its own field.";
const NOT_A_LABEL: &str = "Use lower-case letters, digits and hyphens, with no hyphen at either end.";
/// The operator pastes these values into YAML as they are.
const NOT_PLAIN: &str = "Must not hold quotes, backslashes or line breaks.";

type TextRule = (&'static str, fn(&str) -> bool, &'static str);

const TEXTS: &[TextRule] = &[
    (NAME, is_dns_label, NOT_A_LABEL),
    (NAMESPACE, is_dns_label, NOT_A_LABEL),
    (DEV_CLOUD, is_dns_label, NOT_A_LABEL),
    (KEY_SECRET, is_dns_name, "Must be the name of a Secret: lower-case letters, digits, hyphens and dots."),
    (DEPLOY_KEY, |key| !key.contains(char::is_whitespace), "Must not hold spaces."),
    (DEPLOY_KEY, is_plain, NOT_PLAIN),
    (DEPLOY_KEY, |key| !key.starts_with("px-api-"), "This is an API key. A Vizier needs a deploy key."),
    (CLOUD, is_host_and_port, "Must be a host and a port, such as getcosmic.ai:443."),
    (VERSION, is_release, "Must be a version such as 0.14.15, with no v before it."),
    ("/spec/clusterName", is_plain, NOT_PLAIN),
    ("/spec/registry", is_registry, "Must be a host and perhaps a path, with no https:// before it."),
    (MEMORY_LIMIT, is_bytes, NOT_A_QUANTITY),
    (MEMORY_REQUEST, is_bytes, NOT_A_QUANTITY),
];

type EntryRule = fn(&str, &Value) -> Option<String>;

const MAPS: &[(&str, EntryRule)] = &[
    (LABELS, label_problem),
    (SELECTOR, label_problem),
    (ANNOTATIONS, |key, value| key_problem(key).or_else(|| unless(value.is_string(), "Must be text."))),
    (LIMITS, resource_problem),
    (REQUESTS, resource_problem),
    (FLAGS, flag_problem),
    (PATCHES, patch_problem),
];

pub fn check(Submission { input, .. }: &Submission, facts: &Facts) -> Vec<FieldError> {
    let mut errors = Vec::new();
    let mut refuse =
        |path: &str, problem: Option<String>| errors.extend(problem.map(|it| FieldError::new(path, it)));
    for (path, holds, message) in TEXTS {
        let Some(text) = at(input, path).as_str() else { continue };
        let is_astray = *path != DEPLOY_KEY && text.contains(secret::DEPLOY_KEY);
        refuse(path, unless(!is_astray, ASTRAY).or(unless(holds(text), message)));
    }
    for (path, problem) in MAPS {
        for (key, value) in at(input, path).as_object().into_iter().flatten() {
            if key.contains(secret::DEPLOY_KEY) && !value.is_null() {
                refuse(path, Some(ASTRAY.to_owned()));
                continue;
            }
            let is_operators = key == OPERATORS_KEY && [LABELS, ANNOTATIONS].contains(path);
            let own = || if value.is_null() { None } else { problem(key, value) };
            refuse(&pointer(path, key), unless(!is_operators, "The operator sets this one.").or_else(own));
        }
    }
    let kept = list(facts.current(TOLERATIONS));
    for (index, row) in list(at(input, TOLERATIONS)).iter().enumerate().filter(|(_, row)| !kept.contains(row))
    {
        if let Some((key, problem)) = toleration_problem(row) {
            refuse(&format!("{TOLERATIONS}/{index}/{key}"), Some(problem));
        }
    }
    for path in [MEMORY_LIMIT, MEMORY_REQUEST] {
        let is_enough = amount(input, path).is_none_or(|amount| amount >= GIBIBYTE);
        refuse(
            path,
            unless(is_enough, "Pixie needs at least 1Gi. Megabytes are Mi; m is thousandths of a byte."),
        );
    }

    let after = after(input, facts);
    let names = at(&after, REQUESTS).as_object().into_iter().flatten().map(|(name, _)| name);
    let pairs = names.map(|name| [pointer(REQUESTS, name), pointer(LIMITS, name)]);
    for [request, limit] in pairs.chain([[MEMORY_REQUEST, MEMORY_LIMIT].map(str::to_owned)]) {
        let edited = [&request, &limit].into_iter().find(|path| !at(input, path).is_null());
        if let (Some(path), Some(asked), Some(most)) =
            (edited, amount(&after, &request), amount(&after, &limit))
        {
            let [request, limit] = [&request, &limit].map(|path| plain(at(&after, path)));
            refuse(
                path,
                unless(
                    asked <= most,
                    &format!("The request, {request}, must not be above the limit, {limit}."),
                ),
            );
        }
    }

    let has = |document, path| !is_empty(at(document, path));
    if facts.item.is_none() {
        let [key, named] = [DEPLOY_KEY, KEY_SECRET].map(|path| has(input, path));
        refuse(DEPLOY_KEY, unless(key || named, "Give a deploy key, or name a Secret that has one."));
        refuse(KEY_SECRET, unless(!(key && named), "Give a deploy key or a Secret, and not both."));
    } else {
        let stays = |path| has(&after, path) || !has(facts.current(""), path);
        refuse(
            VERSION,
            unless(
                stays(VERSION),
                "The operator picks a version only for a new Vizier, so it cannot be cleared.",
            ),
        );
        refuse(
            KEY_SECRET,
            unless(stays(KEY_SECRET) || has(&after, DEPLOY_KEY), "Without it the Vizier has no deploy key."),
        );
    }
    errors
}

pub fn cautions(Submission { input, .. }: &Submission, _: &Facts) -> Vec<FieldError> {
    let is_tight = amount(input, MEMORY_LIMIT).is_some_and(|limit| (GIBIBYTE..2 * GIBIBYTE).contains(&limit));
    let tight = || {
        FieldError::new(MEMORY_LIMIT, "Pixie advises 2Gi. With less, busy nodes' collectors may be killed.")
    };
    Vec::from_iter(is_tight.then(tight))
}

/// The Vizier as it will be.
pub fn after(input: &Value, facts: &Facts) -> Value {
    patched(if facts.item.is_some() { facts.current("") } else { &Value::Null }, input)
}

pub fn amount(document: &Value, path: &str) -> Option<u128> {
    quantity(&plain(at(document, path)))
}

fn unless(holds: bool, message: &str) -> Option<String> {
    (!holds).then(|| message.to_owned())
}

fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || "\"'\\".contains(c))
}

/// Kubernetes counts them in 63 bits.
fn is_bytes(text: &str) -> bool {
    quantity(text).is_some_and(|amount| amount < ONE << 63)
}

fn is_host_and_port(text: &str) -> bool {
    let (host, port) = text.rsplit_once(':').unwrap_or_default();
    is_dns_name(&host.to_ascii_lowercase()) && port.parse::<u16>().is_ok_and(|port| port > 0)
}

fn is_registry(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !text.contains("://")
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:/".contains(c))
}

/// A pre-release has a suffix.
fn is_release(text: &str) -> bool {
    let (release, suffix) = text.split_once('-').unwrap_or((text, ""));
    let is_number = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_digit());
    release.split('.').map(is_number).eq([true; 3])
        && !text.ends_with('-')
        && suffix.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
}

fn label_problem(key: &str, value: &Value) -> Option<String> {
    key_problem(key).or_else(|| value_problem(key, value))
}

fn resource_problem(key: &str, value: &Value) -> Option<String> {
    let Some(amount) = quantity(&plain(value)).filter(|_| value.is_string() || value.is_u64()) else {
        return Some(NOT_A_QUANTITY.to_owned());
    };
    let is_milli = key == "memory" && amount > 0 && plain(value).ends_with('m');
    key_problem(key).or(unless(!is_milli, "Megabytes are Mi; m is thousandths of a byte."))
}

fn flag_problem(key: &str, value: &Value) -> Option<String> {
    let is_name = !key.starts_with(|c: char| c.is_ascii_digit())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    unless(is_name, "A variable's name has letters, digits and underscores, and no digit first.")
        .or(unless(value.is_string(), "Must be text."))
        .or(unless(value.as_str().is_none_or(is_plain), NOT_PLAIN))
}

/// The operator skips a patch that does not parse, and says nothing.
fn patch_problem(key: &str, value: &Value) -> Option<String> {
    match value.as_str().map(str::parse::<Value>) {
        Some(Ok(patch)) if patch.is_object() => {
            unless(is_plain(key) && !key.contains(' '), "Must be named after a resource, such as vizier-pem.")
        }
        Some(Err(error)) => Some(format!("The patch for `{key}` is not JSON: {error}.")),
        _ => Some(format!("The patch for `{key}` must be text that holds a JSON object.")),
    }
}

fn toleration_problem(row: &Value) -> Option<(&'static str, String)> {
    let (key, exists) = (row["key"].as_str().unwrap_or_default(), row["operator"] == "Exists");
    let problems = [
        (
            "key",
            if key.is_empty() {
                unless(exists, "Give a key, or choose Exists to tolerate every taint.")
            } else {
                key_problem(key)
            },
        ),
        (
            "value",
            unless(!exists || is_empty(&row["value"]), "Exists takes no value.")
                .or(value_problem(key, &row["value"])),
        ),
        (
            "tolerationSeconds",
            unless(
                row["tolerationSeconds"].is_null() || row["effect"] == "NoExecute",
                "Seconds count only with NoExecute.",
            ),
        ),
    ];
    problems.into_iter().find_map(|(field, problem)| Some((field, problem?)))
}
