//! Reading queries and bodies. As at ACK, a key that a call does not know is ignored without a word.

use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Answer, Scope};
use crate::ack::refusal::{Refusal, require};

impl Scope<'_> {
    pub fn body(&self) -> Answer {
        self.any_body()
            .ok()
            .filter(Value::is_object)
            .ok_or_else(|| Refusal::invalid("the body must be a JSON object"))
    }

    pub fn any_body(&self) -> Answer {
        let is_json =
            self.call.header("content-type").is_some_and(|kind| kind.starts_with("application/json"));
        self.call
            .json()
            .filter(|_| is_json)
            .ok_or_else(|| Refusal::invalid("the body must be application/json"))
    }

    pub fn required(&self, name: &str) -> Result<&str, Refusal> {
        self.call.parameter(name).filter(|value| !value.is_empty()).ok_or_else(|| missing(name))
    }

    pub fn flag(&self, name: &str) -> Result<bool, Refusal> {
        match self.call.parameter(name) {
            Some("true" | "True") => Ok(true),
            Some("false" | "False") | None => Ok(false),
            Some(_) => Err(Refusal::invalid(format!("{name} must be true or false"))),
        }
    }

    /// A number, or an array, which a query holds as one JSON text.
    pub fn json_parameter<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Refusal> {
        let parsed = self.call.parameter(name).map(serde_json::from_str).transpose();
        parsed.map_err(|error| Refusal::invalid(format!("{name}: {error}")))
    }
}

/// What a pointer names in a body, if it is there and not null.
pub fn optional<T: DeserializeOwned>(body: &Value, pointer: &str) -> Result<Option<T>, Refusal> {
    let value = body.pointer(pointer).cloned().unwrap_or_default();
    serde_json::from_value(value).map_err(|error| Refusal::invalid(format!("{}: {error}", dotted(pointer))))
}

pub fn required<T: DeserializeOwned>(body: &Value, pointer: &str) -> Result<T, Refusal> {
    optional(body, pointer)?.ok_or_else(|| missing(&dotted(pointer)))
}

pub fn within(body: &Value, pointer: &str, range: RangeInclusive<usize>) -> Result<Option<usize>, Refusal> {
    let number = optional(body, pointer)?;
    let message = format!("{} must be from {} to {}", dotted(pointer), range.start(), range.end());
    require(number.is_none_or(|number| range.contains(&number)), message)?;
    Ok(number)
}

pub fn one_of(body: &Value, pointer: &str, allowed: &[&str]) -> Result<Option<String>, Refusal> {
    let word: Option<String> = optional(body, pointer)?;
    let message = format!("{} must be one of {}", dotted(pointer), allowed.join(", "));
    require(word.as_deref().is_none_or(|word| allowed.contains(&word)), message)?;
    Ok(word)
}

/// The rule for the names of clusters and of pools.
pub fn check_name(name: &str) -> Result<(), Refusal> {
    let is_allowed =
        |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '\u{4e00}'..='\u{9fff}');
    let is_valid =
        (1..=63).contains(&name.chars().count()) && !name.starts_with('-') && name.chars().all(is_allowed);
    require(
        is_valid,
        "a name is 1 to 63 letters, digits, Chinese characters or hyphens, and starts with no hyphen",
    )
}

/// Adds the passwords and boot scripts anywhere in `value`.
pub fn collect_secrets(value: &Value, secrets: &mut Vec<String>) {
    let found = ["login_password", "user_data", "pre_user_data"].map(|key| value[key].as_str());
    secrets.extend(found.into_iter().flatten().filter(|secret| !secret.is_empty()).map(str::to_owned));
    let fields = value.as_object().into_iter().flat_map(|fields| fields.values());
    fields.chain(value.as_array().into_iter().flatten()).for_each(|inner| collect_secrets(inner, secrets));
}

fn missing(name: &str) -> Refusal {
    Refusal::new(400, "MissingParameter", format!("{name} is mandatory for this action"))
}

fn dotted(pointer: &str) -> String {
    pointer.trim_start_matches('/').replace('/', ".")
}
