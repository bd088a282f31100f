//! What has changed between two reads of a resource, leaving out all that only looks like a change.

mod alike;
mod habits;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use alike::alike;
use alike::{is_blank, is_restless};
pub use habits::{Effect, Habits, Shape, covers};
use serde_json::Value;

use crate::action::Style;
use crate::document::{at, is_below, is_empty, last_key};
use crate::facts::Facts;
use crate::form::{Control, Field};
use crate::provider::Provider;
use crate::resource::{Kind, Reading};
use crate::task::Change;
use crate::text::{pointer, singular};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nature {
    Size,
    Version,
    Health,
    Setting,
    /// A field that no table has took another value.
    Unknown,
    /// A field that no table has came or went, which may be the provider's doing alone.
    Novelty,
}

/// How far the two reads can be held against each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Footing {
    Equal,
    /// They were made under other roles, which may hide a field.
    OtherRoles,
    /// The earlier one was a listing, which may leave out anything.
    Listing,
}

/// How `after` differs from the document `before`.
pub fn differences(
    provider: &Provider,
    before: &Value,
    after: &Reading,
    footing: Footing,
) -> Vec<(Nature, Change)> {
    if *before == after.document {
        return vec![];
    }
    let shape = provider.habits.shape(after.kind);
    let mut walk = Walk { shape, fields: fields(provider, after), footing, before, found: vec![] };
    walk.compare("", before, &after.document);
    walk.found
}

/// Those of the forms that edit or create its kind, the ones that people see first.
fn fields(provider: &Provider, reading: &Reading) -> Vec<Field> {
    let mut facts = Facts::default();
    let mut root = Reading::new(Kind::Cluster, String::new(), Default::default(), Value::Null);
    match reading.kind {
        Kind::Cluster => root = reading.clone(),
        Kind::Fleet => facts.fleet_id = Some(reading.provider_id.clone()),
        kind => facts.item = Some((kind, reading.provider_id.clone())),
    }
    root.children.push(reading.clone());
    facts.set_root(root);
    let of =
        |style| provider.all_actions().filter(move |it| it.style == style && it.kind() == Some(reading.kind));
    let all = of(Style::Edit).chain(of(Style::Create)).flat_map(|action| (action.fields)(&facts));
    let mut fields = Vec::from_iter(all.filter(|field| !field.is_option));
    fields.sort_by_key(|field| field.api_only);
    fields
}

struct Walk<'a> {
    shape: &'a Shape,
    fields: Vec<Field>,
    footing: Footing,
    before: &'a Value,
    found: Vec<(Nature, Change)>,
}

impl Walk<'_> {
    fn compare(&mut self, path: &str, from: &Value, to: &Value) {
        let is_top = path.rfind('/') == Some(0);
        let unsaid = self.footing == Footing::Listing
            || (self.footing == Footing::OtherRoles && is_top)
            || self.shape.patchy.split_whitespace().any(|patchy| patchy == path);
        if from == to || (unsaid && (from.is_null() || to.is_null())) {
            return;
        }
        let is_map = |value: &Value| value.is_object() || is_empty(value);
        if (from.is_object() || to.is_object()) && is_map(from) && is_map(to) {
            let keys = [from, to].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
            for key in BTreeSet::from_iter(keys) {
                self.compare(&pointer(path, key), &from[key], &to[key]);
            }
        } else if let Some((nature, label)) = self.judge(path, from, to) {
            self.found.push((nature, Change::new(path, &label, from.clone(), to.clone())));
        }
    }

    fn judge(&self, path: &str, from: &Value, to: &Value) -> Option<(Nature, String)> {
        let shape = self.shape;
        let natures =
            [(shape.size, Nature::Size), (shape.version, Nature::Version), (shape.health, Nature::Health)];
        let special = natures.into_iter().find(|(paths, _)| covers(paths, path)).map(|(_, nature)| nature);
        if (special.is_none() && covers(shape.churn, path)) || (is_empty(from) && covers(shape.late, path)) {
            return None;
        }
        let known = self.label(path);
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        // A label with no value is still a label, and a setting that is off may not be the default.
        let was_set = known.is_some()
            && from.is_null() != to.is_null()
            && (self.map_above(path).is_some()
                || (!parent.is_empty() && at(self.before, parent).is_object() && !is_empty(to)));
        if alike(from, to) && !was_set {
            return None;
        }
        let nature = match special {
            Some(nature) => nature,
            None if known.is_some() => Nature::Setting,
            None if path.split('/').skip(1).any(|key| is_restless(key, from, to)) => return None,
            None if self.before.pointer(path).is_none() || (to.is_null() && !is_blank(from)) => {
                Nature::Novelty
            }
            None => Nature::Unknown,
        };
        Some((nature, known.unwrap_or_else(|| dotted(path))))
    }

    fn label(&self, path: &str) -> Option<String> {
        let tabled =
            self.shape.labels.iter().find(|(at, _)| *at == path).map(|(_, label)| (*label).to_owned());
        let own = || self.fields.iter().find(|field| field.path == path).map(|field| field.label.clone());
        let entry = || Some(format!("{} {}", singular(&self.map_above(path)?), last_key(path)));
        let part = || {
            let is_whole = |field: &&Field| field.control == Control::Json && is_below(path, &field.path);
            let field = self.fields.iter().find(is_whole)?;
            Some(format!("{}: {}", field.label, dotted(path.strip_prefix(&field.path)?)))
        };
        tabled.or_else(own).or_else(entry).or_else(part)
    }

    /// The label of the map that `path` is an entry of, if people choose its keys.
    fn map_above(&self, path: &str) -> Option<String> {
        let (parent, _) = path.rsplit_once('/')?;
        let field = self.fields.iter().find(|field| field.path == parent && field.control.is_map());
        let is_one = ["labels", "tags", "annotations"].iter().any(|word| parent.ends_with(word));
        field.map(|field| field.label.clone()).or_else(|| is_one.then(|| dotted(parent)))
    }
}

/// A path in the provider's own names, as its documentation would write it.
fn dotted(path: &str) -> String {
    Vec::from_iter(path.split('/').skip(1).map(last_key)).join(".")
}
