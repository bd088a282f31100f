//! Reads one of clouds.yaml, secure.yaml and clouds-public.yaml.
//!
//! Every value is asked for as a string, so that an unquoted `012345` or `1e3` keeps its spelling.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::path::Path;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::cloud::{Cloud, known_key};
use crate::{Environment, Error};

#[derive(Default, Deserialize)]
pub struct Document {
    pub clouds: Option<BTreeMap<String, Option<Cloud>>>,
    #[serde(rename = "public-clouds", alias = "public_clouds")]
    pub profiles: Option<BTreeMap<String, Option<Cloud>>>,
}

pub fn read(path: &Path, environment: &Environment) -> Result<Document, Error> {
    let unreadable = |cause: &dyn fmt::Display| {
        Error::config(
            format!("{} cannot be read: {cause}.", path.display()),
            "Check the path, that Quarterdeck's user can read the file, and that it is saved as UTF-8.",
        )
    };
    let file = File::open(path).map_err(|cause| unreadable(&cause))?;
    let options = serde_saphyr::options! {
        with_snippet: false,
        // Otherwise an unquoted password that starts with `!` would be read as a tag, and lost.
        reject_unsupported_tags: true,
        // For region names, which are read without saying that they are strings.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
    };
    let document: Option<Document> =
        serde_saphyr::from_reader_with_options(file, options).map_err(|error| match &error {
            serde_saphyr::Error::IOError { cause, .. } => unreadable(cause),
            _ => malformed(path, &error),
        })?;

    let mut document = document.unwrap_or_default();
    // The official client looks only in its working directory, which means little to a server.
    let resolve = |named: &str| {
        let beside = environment.resolve(path.parent().unwrap_or(path), named);
        let official = environment.resolve(&environment.working_dir, named);
        if !beside.exists() && official.exists() { official } else { beside }
    };
    let tables = [&mut document.clouds, &mut document.profiles].into_iter().flatten();
    tables.flat_map(BTreeMap::values_mut).flatten().for_each(|cloud| cloud.resolve_paths(&resolve));
    Ok(document)
}

/// The parser's own words may quote a password, so only its line is kept.
fn malformed(path: &Path, error: &serde_saphyr::Error) -> Error {
    let line = error.location().map(|location| format!(", line {}", location.line())).unwrap_or_default();
    let (problem, remedy) = match error {
        serde_saphyr::Error::DuplicateMappingKey { .. } => {
            ("this key was given before", "Remove or rename one of the two.")
        }
        serde_saphyr::Error::MultipleDocuments { .. } => {
            ("a second YAML document begins", "Put all clouds under one `clouds:`.")
        }
        _ => (
            "this is not valid YAML, or not what such a file holds here",
            "Check that line and the one before it. Indent with spaces, and put a value that has punctuation, \
             such as a password, in quotes.",
        ),
    };
    Error::config(format!("{}{line}: {problem}.", path.display()), remedy)
}

impl<'de> Deserialize<'de> for Cloud {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(CloudVisitor)
    }
}

struct CloudVisitor;

impl<'de> Visitor<'de> for CloudVisitor {
    type Value = Cloud;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a cloud's keys")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Cloud, A::Error> {
        let (mut auth, mut cloud, mut named) = (None, Cloud::default(), Regions::default());
        while let Some(spelling) = map.next_key::<String>()? {
            match (spelling.as_str(), known_key(&spelling)) {
                ("auth", _) => auth = map.next_value::<Option<Cloud>>()?,
                ("regions", _) => cloud.regions = map.next_value::<Option<Regions>>()?.unwrap_or_default().0,
                (_, Some("region_name")) => named = map.next_value::<Option<Regions>>()?.unwrap_or_default(),
                (_, Some(_)) => cloud.set(&spelling, map.next_value::<Option<String>>()?.unwrap_or_default()),
                (_, None) => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        // As in the official client, a key outside `auth` wins, and `regions` wins over `region_name`.
        Ok(auth.unwrap_or_default().under(Cloud { regions: named.0, ..Cloud::default() }).under(cloud))
    }
}

/// A name, names with commas between them, `{name, values}`, or a list of these.
#[derive(Default)]
struct Regions(Vec<(String, Cloud)>);

impl<'de> Deserialize<'de> for Regions {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RegionsVisitor)
    }
}

struct RegionsVisitor;

impl<'de> Visitor<'de> for RegionsVisitor {
    type Value = Regions;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("regions")
    }

    fn visit_str<E>(self, names: &str) -> Result<Regions, E> {
        let mut cloud = Cloud::default();
        cloud.choose_regions(names.split(','));
        Ok(Regions(cloud.regions))
    }

    fn visit_u64<E: serde::de::Error>(self, name: u64) -> Result<Regions, E> {
        self.visit_str(&name.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Regions, A::Error> {
        let mut all = Vec::new();
        while let Some(Regions(some)) = list.next_element()? {
            all.extend(some);
        }
        Ok(Regions(all))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Regions, A::Error> {
        #[derive(Deserialize)]
        struct Region {
            name: String,
            values: Option<Cloud>,
        }
        let Region { name, values } = Region::deserialize(serde::de::value::MapAccessDeserializer::new(map))?;
        Ok(Regions(vec![(name, values.unwrap_or_default())]))
    }
}
