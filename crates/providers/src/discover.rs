//! Finds the credentials that a person already has, for `quarterdeck init`.

use std::collections::BTreeSet;

use crate::redact::Redactor;
use crate::{Environment, Error, PROVIDERS};

/// A connection that could be written to the config file.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// Lower-case letters, digits, `-` and `_`; unlike any other that was found.
    pub name: String,
    /// Its keys. Secrets are referred to, never copied.
    pub table: toml::Table,
    /// Where it was found.
    pub source: String,
    /// What the person must still do.
    pub note: Option<String>,
}

pub fn discover(environment: &Environment) -> Vec<Result<Found, Error>> {
    let mut names = Names::default();
    let mut all = Vec::new();
    for provider in PROVIDERS {
        all.extend((provider.discover)(environment).into_iter().map(|found| {
            let mut found = found.map_err(|error| Redactor::default().scrubber().error(error))?;
            found.name = names.claim(&found.name, provider.name);
            found.table.insert("provider".to_owned(), provider.name.into());
            Ok(found)
        }));
    }
    all
}

/// Hands out connection names that are safe and distinct.
#[derive(Default)]
pub(crate) struct Names(BTreeSet<String>);

impl Names {
    pub fn claim(&mut self, wish: &str, fallback: &str) -> String {
        let stem = slug(wish, fallback);
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        name
    }
}

/// `text` as a short name that is safe in a URL, a header and a file name.
pub(crate) fn slug(text: &str, fallback: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    let short: String = words.collect::<Vec<_>>().join("-").to_ascii_lowercase().chars().take(48).collect();
    match short.trim_matches(['-', '_']) {
        "" => fallback.to_owned(),
        slug => slug.to_owned(),
    }
}
