//! The lists that forms choose from.

use std::collections::BTreeMap;

use quarterdeck_core::document::{self, text};
use quarterdeck_core::facts::Choice;
use quarterdeck_core::selectel::{ADMISSION_CONTROLLERS, FEATURE_GATES, VERSIONS};
use serde_json::Value;

use super::api::{Api, entries};
use crate::Error;

pub async fn read(api: &Api<'_>, name: &str) -> Result<Option<Vec<Choice>>, Error> {
    Ok(match name {
        VERSIONS => Some(versions(list(api, "kubeversions", "kube_versions").await?)),
        FEATURE_GATES => Some(switches(list(api, "feature-gates", "feature_gates").await?)),
        ADMISSION_CONTROLLERS => {
            Some(switches(list(api, "admission-controllers", "admission_controllers").await?))
        }
        _ => None,
    })
}

async fn list(api: &Api<'_>, path: &str, envelope: &str) -> Result<Vec<Value>, Error> {
    entries(&api.get(&[path], &[]).await?, envelope)
}

fn versions(listed: Vec<Value>) -> Vec<Choice> {
    let choice = |document: Value| {
        let version = text(&document["version"])?;
        let hint = (document["is_default"] == true).then(|| "Selectel's default".to_owned());
        Some(Choice { hint, document, ..Choice::new(&version, &version) })
    };
    listed.into_iter().filter_map(choice).collect()
}

/// Turns names by minor version into minor versions by name.
fn switches(listed: Vec<Value>) -> Vec<Choice> {
    let mut minors: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for entry in &listed {
        for name in document::list(&entry["Names"]).iter().filter_map(text) {
            minors.entry(name).or_default().extend(text(&entry["KubeVersionMinor"]));
        }
    }
    minors
        .into_iter()
        .map(|(name, offered_for)| Choice { offered_for, ..Choice::new(&name, &name) })
        .collect()
}
