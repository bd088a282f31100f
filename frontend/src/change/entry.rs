//! One control's content as it was typed, and the value that it stands for.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use quarterdeck_core::form::Control;
use quarterdeck_core::text::plain;
use quarterdeck_core::time::typed_second_of_day;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// A list has one item to a line; a Boolean is `true`, `false` or empty.
    pub text: String,
    /// An item that has been typed for a list, but not yet added. It counts all the same.
    pub pending: String,
    /// A map's names and values. A flag's value is `true` or `false`.
    pub pairs: Vec<(String, String)>,
    /// What is typed in a row has entries of its own.
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Stays the same when rows above it go.
    pub key: usize,
    /// What it held at first, unless it was added in this form.
    pub origin: Option<Value>,
}

impl Entry {
    pub fn of(control: &Control, value: &Value) -> Self {
        let mut entry = Self::default();
        match (control, value) {
            (_, Value::Null) => {}
            (Control::Json, _) => entry.text = format!("{value:#}"),
            (Control::Rows { .. }, Value::Array(rows)) => {
                let origins = rows.iter().cloned().map(Some);
                entry.rows = origins.enumerate().map(|(key, origin)| Row { key, origin }).collect();
            }
            (Control::Map | Control::Flags, Value::Object(map)) => {
                entry.pairs = map.iter().map(|(key, value)| (key.clone(), plain(value))).collect();
            }
            (_, Value::Array(items)) => entry.text = items.iter().map(plain).collect::<Vec<_>>().join("\n"),
            (Control::Base64 { .. }, _) => entry.text = decoded(value).unwrap_or_default(),
            _ => entry.text = plain(value),
        }
        // A text area does the same, and a line break that it has changed is not an edit.
        entry.text = entry.text.replace("\r\n", "\n").replace('\r', "\n");
        entry
    }

    pub fn items(&self) -> impl Iterator<Item = &str> {
        self.text.lines().map(str::trim).filter(|item| !item.is_empty())
    }

    /// An item of `start` goes back to its old place, so that unticking and ticking it is no edit.
    pub fn tick(&mut self, item: &str, on: bool, start: &Self) {
        let mut items: Vec<&str> = self.items().filter(|other| *other != item).collect();
        let earlier = |other: &&&str| start.items().take_while(|old| *old != item).any(|old| old == **other);
        let was_there = start.items().any(|old| old == item);
        if on {
            items
                .insert(if was_there { items.iter().take_while(earlier).count() } else { items.len() }, item);
        }
        self.text = items.join("\n");
    }

    /// Names and values, with those that `start` has kept exactly as they were.
    pub fn filled_pairs<'a>(
        &'a self,
        control: &Control,
        start: &'a Value,
    ) -> impl Iterator<Item = (&'a str, Value)> {
        // A flag always has a value, so only its name tells whether it has been filled in.
        let flags = *control == Control::Flags;
        let filled = self.pairs.iter().filter(move |(key, text)| {
            !key.trim().is_empty() || if flags { start.get(key).is_some() } else { !text.is_empty() }
        });
        let typed = move |text: &str| match text {
            "true" | "false" if flags => (text == "true").into(),
            _ => text.into(),
        };
        filled.map(move |(key, text)| match start.get(key) {
            Some(old) if plain(old) == *text => (key.as_str(), old.clone()),
            Some(_) => (key.as_str(), typed(text)),
            None => (key.trim(), typed(text)),
        })
    }

    /// What does not parse stays text, for the checks to name. Not for rows.
    pub fn value(&self, control: &Control, start: &Value) -> Value {
        // A file that is pasted may begin with a byte order mark, which cannot be seen.
        let lines = self.text.trim_start_matches('\u{feff}');
        let text = lines.trim();
        match control {
            _ if self.filled_pairs(control, start).next().is_some() => {
                self.filled_pairs(control, start).collect()
            }
            Control::Lines { .. } | Control::Base64 { .. } if *self == Self::of(control, start) => {
                start.clone()
            }
            Control::Many { .. } => {
                let pending = Some(self.pending.trim())
                    .filter(|new| !new.is_empty() && self.items().all(|old| old != *new));
                self.items().chain(pending).collect()
            }
            _ if text.is_empty() => Value::Null,
            Control::Lines { .. } => lines.into(),
            Control::Base64 { .. } => STANDARD.encode(lines).into(),
            Control::TimeOfDay => match typed_second_of_day(text) {
                Some(at) => format!("{:02}:{:02}:{:02}", at / 3600, at / 60 % 60, at % 60).into(),
                None => text.into(),
            },
            Control::Json => text.parse().unwrap_or_else(|_| text.into()),
            Control::Integer { .. } => text.parse::<i64>().map_or_else(|_| text.into(), Value::from),
            Control::Number => {
                let whole = if text.starts_with('.') { "0" } else { "" };
                format!("{whole}{text}").parse().ok().filter(Value::is_number).unwrap_or_else(|| text.into())
            }
            Control::Boolean => (text == "true").into(),
            _ => text.into(),
        }
    }
}

/// The text in a base64 value, if that is what it holds.
pub fn decoded(value: &Value) -> Option<String> {
    String::from_utf8(STANDARD.decode(value.as_str()?).ok()?).ok()
}
