//! The `[end_of_life]` table: `"1.35" = 2027-06-30`.

use std::collections::BTreeMap;

use quarterdeck_core::lifecycle::{Ends, day};
use quarterdeck_providers::ConfigError;
use toml::{Spanned, Value};

use super::refuse;

pub fn read(table: BTreeMap<String, Spanned<Value>>) -> Result<Ends, ConfigError> {
    let entry = |(minor, date): (String, Spanned<Value>)| {
        let text = match date.get_ref() {
            Value::Datetime(date) => date.to_string(),
            other => other.as_str().unwrap_or_default().to_owned(),
        };
        let message =
            "`end_of_life` must give quoted minor versions a day each, such as \"1.35\" = 2027-06-30";
        minor.parse().ok().zip(day(&text)).ok_or_else(|| refuse(&date, message))
    };
    table.into_iter().map(entry).collect()
}
