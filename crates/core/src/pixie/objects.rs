//! The namespace and the Secret that go with a Vizier. Their ids are their paths below `/api/v1`.

use serde_json::{Value, json};

use super::rules::after;
use super::{DEPLOY_KEY, Ground, KEY_SECRET, NAME, NAMESPACE, USUAL_NAME, USUAL_NAMESPACE};
use crate::document::{at, is_empty, list, text};
use crate::facts::Facts;
use crate::form::{FieldError, Submission};
use crate::kubernetes::{is_dns_label, is_dns_name};
use crate::resource::{Kind, Phase, Reading};

/// Where in its Secret the operator's manifests look for the key.
pub const KEY_NAME: &str = "deploy-key";
const MANAGER: &str = "app.kubernetes.io/managed-by";
/// Rises with each key that we put in the Secret, so that a read shows the write without showing the key.
pub const REVISION: &str = "/metadata/annotations/quarterdeck-revision";

/// Where a Vizier is, or is to be.
pub struct Place {
    pub name: String,
    pub namespace: String,
    /// The name of the Secret with its key, if it has one.
    pub secret: Option<String>,
}

impl Place {
    pub fn of(input: &Value, facts: &Facts) -> Self {
        let vizier = after(input, facts);
        let word = |path| text(at(&vizier, path));
        let name = word(NAME).unwrap_or_else(|| USUAL_NAME.to_owned());
        let home = || Ground::of(facts).map(|ground| ground.namespace.name);
        let own =
            (!is_empty(at(input, DEPLOY_KEY)) && facts.item.is_none()).then(|| format!("{name}-{KEY_NAME}"));
        let namespace = word(NAMESPACE).or_else(home).unwrap_or_else(|| USUAL_NAMESPACE.to_owned());
        Self { secret: word(KEY_SECRET).or(own), name, namespace }
    }

    pub fn secret_id(&self) -> Option<String> {
        self.secret.as_ref().map(|name| secret_id(&self.namespace, name))
    }

    /// One that our credential may not read is there all the same, with an unknown phase.
    pub fn find_namespace<'a>(&self, facts: &'a Facts) -> Option<&'a Reading> {
        facts.cluster.as_ref()?.child(Kind::Object, &namespace_id(&self.namespace))
    }

    pub fn find_secret<'a>(&self, facts: &'a Facts) -> Option<&'a Reading> {
        facts.cluster.as_ref()?.child(Kind::Object, &self.secret_id()?)
    }
}

pub fn namespace_id(name: &str) -> String {
    format!("namespaces/{name}")
}

pub fn secret_id(namespace: &str, name: &str) -> String {
    format!("namespaces/{namespace}/secrets/{name}")
}

/// Whether we made the Secret, and so may replace or delete it.
pub fn is_ours(secret: &Reading) -> bool {
    secret.document["metadata"]["labels"][MANAGER] == "quarterdeck"
}

/// Of a Secret of ours.
pub fn metadata(revision: &str) -> Value {
    let mut secret = json!({"metadata": {"labels": {MANAGER: "quarterdeck"}}});
    crate::document::put(&mut secret, REVISION, revision.into());
    secret["metadata"].take()
}

/// The input has not been checked yet.
pub fn sought(Submission { input, .. }: &Submission, facts: &Facts) -> Vec<String> {
    let place = Place::of(input, facts);
    let is_name = |name: &str| is_dns_name(name) && !name.contains(crate::secret::DEPLOY_KEY);
    let secret = place.secret_id().filter(|_| place.secret.as_deref().is_some_and(is_name));
    match is_dns_label(&place.namespace) && is_name(&place.namespace) {
        true => [namespace_id(&place.namespace)].into_iter().chain(secret).collect(),
        false => vec![],
    }
}

pub fn vet(Submission { input, options }: &Submission, facts: &Facts) -> Vec<FieldError> {
    let place = Place::of(input, facts);
    let (namespace, name) = (&place.namespace, place.secret.as_deref().unwrap_or_default());
    let of_namespace = match place.find_namespace(facts) {
        _ if facts.item.is_some() => None,
        None if options["create_namespace"] != true => Some(format!(
            "There is no namespace {namespace}. Create it, or choose to have it created (`create_namespace`)."
        )),
        Some(found) if found.summary.phase == Phase::Deleting => {
            Some(format!("The namespace {namespace} is being deleted."))
        }
        _ => None,
    };
    let [has_key, is_named] = [DEPLOY_KEY, KEY_SECRET].map(|path| !is_empty(at(input, path)));
    let of_secret = match place.find_secret(facts).map(|found| (found, found.summary.phase != Phase::Unknown))
    {
        Some((_, false)) if has_key => Some(format!(
            "This connection's credential may not read Secrets in {namespace}, so it cannot put the key in one. \
             Make the Secret yourself, and name it."
        )),
        Some((found, true)) if has_key && !is_ours(found) => Some(format!(
            "The key would go into the Secret {name}, which someone else made. Name that Secret to use it, or give \
             the Vizier another name."
        )),
        Some((found, true)) if is_named && !list(found.at("/keys")).contains(&KEY_NAME.into()) => {
            Some(format!("The Secret {name} has nothing under `{KEY_NAME}`."))
        }
        None if is_named => Some(format!("There is no Secret {name} in {namespace}.")),
        _ => None,
    };
    let problems = [(NAMESPACE, of_namespace), (if has_key { DEPLOY_KEY } else { KEY_SECRET }, of_secret)];
    problems.into_iter().filter_map(|(path, problem)| Some(FieldError::new(path, problem?))).collect()
}
