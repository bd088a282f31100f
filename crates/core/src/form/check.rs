//! Checks a submission against its action's field table and rules.

use serde_json::Value;

use super::{Control, Field, FieldError, MAX_TEXT, Submission};
use crate::facts::{Choice, Facts, find_choice};
use crate::provider::{Action, Style};
use crate::secret::{REDACTED, holds_mark};
use crate::text::pointer;

/// The most entries in one list or map.
const MAX_ENTRIES: usize = 500;

/// Everything that is wrong with `submission`. Messages never quote what might be a secret.
pub fn check(action: &Action, submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let fields = (action.fields)(facts);
    let editing = action.style == Style::Edit;
    let mut errors = Vec::new();
    for field in &fields {
        let value = submission.get(field);
        let in_patch = editing && !field.is_option;
        if in_patch && value.is_none_or(|value| value == facts.current(field.path)) {
            continue;
        }
        check_field(field, value.unwrap_or(&Value::Null), &mut errors);
    }

    let known: Vec<String> = fields.iter().map(Field::error_path).collect();
    let unchanged = |path: &str, value: &Value| editing && value == facts.current(path);
    find_strangers(&submission.input, "", &known, &unchanged, &mut errors);
    find_strangers(&submission.options, "/options", &known, &|_, _| false, &mut errors);
    // Options have their own object: one hidden in the input would pass as known, and be ignored.
    if fields.iter().any(|field| field.is_option) && submission.input.get("options").is_some() {
        errors.push(FieldError::new("/options", "Options go beside `input`, not inside it."));
    }

    if errors.is_empty() { (action.rules)(submission, facts) } else { errors }
}

fn check_field(field: &Field, value: &Value, errors: &mut Vec<FieldError>) {
    let path = field.error_path();
    let problem = if let Some(reason) = field.fixed {
        Err(reason.to_owned())
    } else if value.is_null() || (value == "" && field.required) {
        if field.required { Err(format!("{} is required.", field.label)) } else { Ok(()) }
    } else if let (Control::Map, Some(map)) = (&field.control, value.as_object())
        && map.len() <= MAX_ENTRIES
    {
        for (key, entry) in map {
            if let Err(message) = check_entry(key, entry) {
                errors.push(FieldError::new(pointer(&path, key), message));
            }
        }
        Ok(())
    } else {
        check_value(&field.control, value)
    };
    errors.extend(problem.err().map(|message| FieldError::new(path, message)));
}

fn check_value(control: &Control, value: &Value) -> Result<(), String> {
    match control {
        Control::Text { max_len } => check_text(value, *max_len).map(drop),
        Control::Integer { min, max } => match value.as_i64() {
            Some(n) if n < *min => Err(format!("Must be at least {min}.")),
            Some(n) if n > *max => Err(format!("Must be at most {max}.")),
            Some(_) => Ok(()),
            None => Err("Must be a whole number.".to_owned()),
        },
        Control::Boolean => value.as_bool().map(drop).ok_or_else(|| "Must be true or false.".to_owned()),
        Control::One { choices, open } => check_choice(value, choices, *open),
        Control::Many { choices, open } => {
            let items = value.as_array().filter(|items| items.len() <= MAX_ENTRIES);
            let items = items.ok_or_else(|| format!("Must be a list of at most {MAX_ENTRIES} entries."))?;
            for (index, item) in items.iter().enumerate() {
                check_choice(item, choices, *open)?;
                if items.iter().take(index).any(|earlier| earlier == item) {
                    return Err(format!("{item} is listed twice."));
                }
            }
            Ok(())
        }
        Control::Map => Err(format!("Must be an object of at most {MAX_ENTRIES} names and values.")),
    }
}

fn check_text(value: &Value, max_len: usize) -> Result<&str, String> {
    let text = value.as_str().ok_or("Must be text.")?;
    if text.trim().is_empty() {
        Err("Must not be blank.".to_owned())
    } else if text.chars().count() > max_len {
        Err(format!("Must be at most {max_len} characters."))
    } else if text.chars().any(char::is_control) {
        Err("Must not hold line breaks or control characters.".to_owned())
    } else {
        refuse_mark(value).map(|()| text)
    }
}

fn check_choice(value: &Value, choices: &[Choice], open: bool) -> Result<(), String> {
    let text = check_text(value, 255)?;
    if open || find_choice(choices, text).is_some() {
        return Ok(());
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

fn check_entry(key: &str, value: &Value) -> Result<(), String> {
    check_text(&key.into(), 255).map_err(|problem| format!("The name of an entry is wrong. {problem}"))?;
    match value {
        Value::String(text) if text.chars().count() > MAX_TEXT => {
            Err(format!("`{key}` must be at most {MAX_TEXT} characters."))
        }
        Value::String(_) | Value::Number(_) | Value::Bool(_) => refuse_mark(value),
        _ => Err(format!("`{key}` must be text.")),
    }
}

fn refuse_mark(value: &Value) -> Result<(), String> {
    if holds_mark(value) {
        return Err(format!("{REDACTED} stands for a secret that is never shown. Enter the real value."));
    }
    Ok(())
}

/// Reports what is neither a field nor an object on the way to one.
fn find_strangers(
    value: &Value,
    path: &str,
    known: &[String],
    unchanged: &dyn Fn(&str, &Value) -> bool,
    errors: &mut Vec<FieldError>,
) {
    let Some(map) = value.as_object() else {
        if !value.is_null() {
            errors.push(FieldError::new(path, "Must be an object."));
        }
        return;
    };
    for (key, inner) in map {
        let here = pointer(path, key);
        if known.contains(&here) || unchanged(&here, inner) {
            continue;
        }
        if known.iter().any(|field| field.strip_prefix(&here).is_some_and(|rest| rest.starts_with('/'))) {
            find_strangers(inner, &here, known, unchanged, errors);
        } else {
            errors.push(FieldError::new(here, format!("`{key}` cannot be set by this action.")));
        }
    }
}
