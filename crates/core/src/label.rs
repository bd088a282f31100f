//! Our own labels on connections and clusters. No provider ever hears of them.

use std::collections::{BTreeMap, BTreeSet};

pub type Labels = BTreeMap<String, String>;

/// The most labels on one cluster, and in one selector.
pub const MAX_LABELS: usize = 32;
const MAX_LENGTH: usize = 63;

/// Commas separate labels, and the first `=` ends the name.
pub fn check_label(name: &str, value: &str) -> Result<(), String> {
    let fits = |text: &str| {
        (1..=MAX_LENGTH).contains(&text.chars().count())
            && text.trim() == text
            && !text.chars().any(|c| c == ',' || c.is_control())
    };
    if fits(name) && fits(value) && !name.contains('=') {
        return Ok(());
    }
    Err(format!(
        "A label's name and value each have 1 to {MAX_LENGTH} characters, with no comma and no space at either end. \
         The name has no `=`."
    ))
}

/// Reads `name=value`.
pub fn parse_label(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("Write each label as name=value, such as env=prod.")?;
    let (name, value) = (name.trim(), value.trim());
    check_label(name, value).map(|()| (name.to_owned(), value.to_owned()))
}

pub fn write_label(name: &str, value: &str) -> String {
    format!("{name}={value}")
}

/// Chooses the clusters that have, for each name, one of its values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(pub BTreeMap<String, BTreeSet<String>>);

impl Selector {
    /// Blank entries are passed over.
    pub fn parse<'a>(labels: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut selector = Self::default();
        for (index, label) in labels.into_iter().filter(|label| !label.trim().is_empty()).enumerate() {
            if index == MAX_LABELS {
                return Err(format!("Give at most {MAX_LABELS} labels."));
            }
            let (name, value) = parse_label(label)?;
            selector.0.entry(name).or_default().insert(value);
        }
        Ok(selector)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.matches_by(|name| labels.get(name))
    }

    pub fn matches_by<'a>(&self, value_of: impl Fn(&str) -> Option<&'a String>) -> bool {
        self.0.iter().all(|(name, values)| value_of(name).is_some_and(|value| values.contains(value)))
    }

    /// Each label once, in order.
    pub fn written(&self) -> Vec<String> {
        self.0.iter().flat_map(|(name, values)| values.iter().map(|value| write_label(name, value))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_of_a_name_will_do_but_every_name_is_needed() {
        let selector = Selector::parse(" env = prod,env=staging,,team=a=b".split(',')).unwrap();
        assert_eq!(selector.written(), ["env=prod", "env=staging", "team=a=b"]);
        for (labels, matches) in
            [("env=staging,team=a=b,x=y", true), ("env=prod", false), ("env=dev,team=a=b", false)]
        {
            let labels = labels.split(',').map(|label| parse_label(label).unwrap()).collect();
            assert_eq!(selector.matches(&labels), matches, "{labels:?}");
        }
    }

    #[test]
    fn what_could_not_be_selected_again_is_refused() {
        for label in ["env", "=prod", "env=", "env=a,b", "env=a\nb", &format!("env={}", "x".repeat(64))] {
            assert!(parse_label(label).is_err(), "{label}");
        }
        assert!(check_label("a=b", "c").is_err() && check_label("env", " prod").is_err());
        assert!(parse_label("команда=平台").is_ok());
        assert!(Selector::parse(["a=b"; MAX_LABELS + 1]).is_err());
    }
}
