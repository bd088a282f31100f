//! The rules across a cluster's fields, for creating and editing alike.

use serde_json::Value;

use super::{name_problem, networking};
use crate::document::{at, patched};
use crate::facts::Facts;
use crate::form::{FieldError, Submission};

pub const NAME: &str = "/name";
pub const TIER: &str = "/tier";
pub const VERSION_CHANNEL: &str = "/version_channel";
pub const RELEASE_CHANNEL: &str = "/release_channel";
pub const GPU_SHARING: &str = "/features/gpu_sharing_strategy";
pub const GPU_CLIENTS: &str = "/features/gpu_max_shared_clients_per_gpu";

/// The version channel that follows every upgrade.
pub const LATEST: &str = "1.x.x-cfke.x";
/// Lowest first.
const TIERS: [&str; 3] = ["basic", "pro", "enterprise"];

/// Only what the submission changes is judged: whatever Cloudfleet has accepted may stay.
pub fn check(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let before = facts.current("");
    let after = patched(before, &submission.input);
    let edited = |path: &str| at(&after, path) != at(before, path);

    let mut errors = Vec::new();
    if let Some(problem) = name_problem(at(&after, NAME)).filter(|_| edited(NAME)) {
        errors.push(FieldError::new(NAME, problem));
    }
    if edited(VERSION_CHANNEL) && !at(&after, VERSION_CHANNEL).as_str().is_none_or(is_channel) {
        errors.push(FieldError::new(VERSION_CHANNEL, "Must look like 1.x.x-cfke.x or 1.36.x-cfke.x."));
    }
    // Cloudfleet keeps a number even while nothing is shared, and would put its default in this one's place.
    if edited(GPU_CLIENTS) && at(&after, GPU_CLIENTS).is_null() {
        errors.push(FieldError::new(GPU_CLIENTS, "It cannot be cleared."));
    }
    if before.is_null() {
        errors.extend(networking::errors(&after));
    }
    if !errors.is_empty() {
        return errors;
    }

    let tier = at(&after, TIER).as_str().unwrap_or(TIERS[0]);
    // A tier that we do not know is Cloudfleet's to judge.
    let is_below =
        |needed| TIERS.iter().skip_while(|one| **one != tier).skip(1).any(|higher| *higher == needed);
    for (path, what, needed) in gates(&after).filter(|(.., needed)| is_below(*needed)) {
        if edited(path) {
            errors.push(FieldError::new(path, format!("{what} needs the {needed} tier.")));
        } else if edited(TIER) {
            let fixed = path.starts_with("/networking");
            let remedy = if fixed { "It cannot be changed." } else { "Change that too, or keep the tier." };
            errors.push(FieldError::new(TIER, format!("{what} needs the {needed} tier. {remedy}")));
        }
    }
    errors
}

/// Each setting of `cluster` that the basic tier lacks: its path, its name, and the lowest tier that has it.
fn gates(cluster: &Value) -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let differs = |path, default| at(cluster, path).as_str().is_some_and(|value| value != default);
    let channel = at(cluster, RELEASE_CHANNEL);
    [
        (channel == "stable").then_some((RELEASE_CHANNEL, "The stable release channel", "pro")),
        (channel == "extended").then_some((RELEASE_CHANNEL, "The extended release channel", "enterprise")),
        differs(VERSION_CHANNEL, LATEST).then_some((VERSION_CHANNEL, "A pinned version", "pro")),
        differs(GPU_SHARING, "none").then_some((GPU_SHARING, "GPU sharing", "pro")),
        networking::first_custom(cluster).map(|path| (path, "Custom networking", "pro")),
    ]
    .into_iter()
    .flatten()
}

/// A semantic version in which any of the three numbers may be `x`. No `regex`: the console runs this.
fn is_channel(text: &str) -> bool {
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    let (release, pre) = text.split_once('-').unwrap_or((text, "0"));
    let is_word =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let is_digits = |part: &str| part.chars().all(|c| c.is_ascii_digit());
    let is_number = |part: &str| is_word(part) && is_digits(part) && (part == "0" || !part.starts_with('0'));
    release.split('.').count() == 3
        && release.split('.').all(|part| part.eq_ignore_ascii_case("x") || is_number(part))
        && pre.split('.').all(|part| is_number(part) || (is_word(part) && !is_digits(part)))
        && build.split('.').all(is_word)
}
