//! Checks one value against its control. Messages never quote what might be a secret.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{Control, Field, MAX_TEXT};
use crate::facts::{Choice, find_choice};
use crate::secret::{REDACTED, holds_mark};
use crate::text::plain;

/// The most entries in one list or map.
pub const MAX_ENTRIES: usize = 500;

/// `chooser` is the value of the field that decides which choices are on offer, if one does. Rows and
/// maps come here only when they have the wrong shape.
pub fn check_value(field: &Field, value: &Value, chooser: Option<&Value>) -> Result<(), String> {
    let choose = |value: &Value, choices: &[Choice], open: bool| {
        // A current value that has left the list is kept.
        let current =
            field.initial == *value || field.initial.as_array().is_some_and(|all| all.contains(value));
        check_choice(value, choices, open || current, chooser)
    };
    match &field.control {
        Control::Text { max_len } => check_text(value, *max_len, "").map(drop),
        Control::Lines { max_len } => check_text(value, *max_len, "\r\n\t").map(drop),
        Control::Base64 { max_len } => STANDARD
            .decode(check_text(value, *max_len, "")?)
            .map(drop)
            .map_err(|_| "Must be base64.".to_owned()),
        Control::TimeOfDay => {
            let second = value.as_str().and_then(crate::time::second_of_day);
            second.map(drop).ok_or_else(|| "Must be a time in UTC, such as 03:00:00.".to_owned())
        }
        Control::Integer { min, max } => match value.as_i64() {
            Some(n) if n < *min => Err(format!("Must be at least {min}.")),
            Some(n) if n > *max => Err(format!("Must be at most {max}.")),
            Some(_) => Ok(()),
            None => Err("Must be a whole number.".to_owned()),
        },
        Control::Number => value
            .as_f64()
            .filter(|n| *n >= 0.0)
            .map(drop)
            .ok_or_else(|| "Must be a number, and not negative.".to_owned()),
        Control::Boolean => value.as_bool().map(drop).ok_or_else(|| "Must be true or false.".to_owned()),
        Control::One { choices, open } => choose(value, choices, *open),
        Control::Many { choices, open } => {
            let items = value.as_array().filter(|items| items.len() <= MAX_ENTRIES).ok_or_else(not_a_list)?;
            for (index, item) in items.iter().enumerate() {
                choose(item, choices, *open)?;
                if items.iter().take(index).any(|earlier| earlier == item) {
                    return Err(format!("{item} is listed twice."));
                }
            }
            Ok(())
        }
        Control::Json if value.is_object() => refuse_mark(value),
        Control::Json => Err("Must be a JSON object.".to_owned()),
        Control::Map | Control::Flags => {
            Err(format!("Must be an object of at most {MAX_ENTRIES} names and values."))
        }
        Control::Rows { .. } => Err(not_a_list()),
    }
}

pub fn check_entry(control: &Control, key: &str, value: &Value) -> Result<(), String> {
    check_text(&key.into(), 317, "")
        .map_err(|problem| format!("The name of an entry is wrong. {problem}"))?;
    match value {
        _ if *control == Control::Flags && !value.is_boolean() => {
            Err(format!("`{key}` must be true or false."))
        }
        Value::String(text) if text.chars().count() > MAX_TEXT => {
            Err(format!("`{key}` must be at most {MAX_TEXT} characters."))
        }
        Value::String(_) | Value::Number(_) | Value::Bool(_) => refuse_mark(value),
        _ => Err(format!("`{key}` must be text.")),
    }
}

fn not_a_list() -> String {
    format!("Must be a list of at most {MAX_ENTRIES} entries.")
}

fn check_text<'a>(value: &'a Value, max_len: usize, controls: &str) -> Result<&'a str, String> {
    let text = value.as_str().ok_or("Must be text.")?;
    if text.trim().is_empty() {
        Err("Must not be blank.".to_owned())
    } else if text.chars().count() > max_len {
        Err(format!("Must be at most {max_len} characters."))
    } else if text.chars().any(|c| c.is_control() && !controls.contains(c)) {
        Err(format!(
            "Must not hold {}control characters.",
            if controls.is_empty() { "line breaks or " } else { "" }
        ))
    } else {
        refuse_mark(value).map(|()| text)
    }
}

fn check_choice(
    value: &Value,
    choices: &[Choice],
    open: bool,
    chooser: Option<&Value>,
) -> Result<(), String> {
    let text = check_text(value, 255, "")?;
    match (find_choice(choices, text), chooser) {
        _ if open => return Ok(()),
        (Some(choice), Some(chooser)) if !choice.is_offered_for(chooser) => {
            return Err(format!("`{text}` is not on offer with {}.", plain(chooser)));
        }
        (Some(_), _) => return Ok(()),
        (None, _) => {}
    }
    if choices.iter().any(|choice| choice.label == text) {
        return Err(format!("More than one is named `{text}`: give its id."));
    }
    let offered: Vec<&str> = choices.iter().take(8).map(|choice| choice.label.as_str()).collect();
    let more = if choices.len() > offered.len() { " and more" } else { "" };
    Err(match offered.as_slice() {
        [] => format!("`{text}` is not on offer, and neither is anything else."),
        _ => format!("`{text}` is not on offer. Choose from {}{more}.", offered.join(", ")),
    })
}

fn refuse_mark(value: &Value) -> Result<(), String> {
    if holds_mark(value) {
        return Err(format!("{REDACTED} stands for a secret that is never shown. Enter the real value."));
    }
    Ok(())
}
