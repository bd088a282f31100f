//! Reads a cluster's Viziers, and takes their secrets out.

use quarterdeck_core::document::{self, at, take, text};
use quarterdeck_core::pixie::{self, DEPLOY_KEY, Ground, KEY_SECRET, NAMESPACE};
use quarterdeck_core::resource::{Kind, Reading, Summary};
use quarterdeck_core::secret::{REDACTED, is_secret_key};
use serde_json::Value;

use super::fault::nonsense;
use super::nodes::{age, time};
use super::{Api, Look, ground};
use crate::{Error, ErrorKind};

pub const GROUP: [&str; 3] = ["apis", "px.dev", "v1alpha1"];
/// The last repeats the spec as it was applied, with a key that the spec may have lost since.
const SECRETS: [&str; 3] = [
    DEPLOY_KEY,
    "/status/sentryDSN",
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration",
];

pub async fn list(api: &Api, look: Look) -> Result<Vec<Reading>, Error> {
    let viziers = match api.list(&[&GROUP[..], &["viziers"]].concat(), &[], |vizier| vizier).await {
        Ok(viziers) => Some(viziers),
        // A wrong path gives a 404 too, and a 403 hides a missing CRD. The list of API groups tells.
        Err(error) if matches!(error.kind, ErrorKind::NotFound | ErrorKind::Forbidden) => {
            if has_group(api).await? && error.kind == ErrorKind::Forbidden {
                return Err(error);
            }
            None
        }
        Err(error) => return Err(error),
    };
    let (crd, viziers) = (viziers.is_some(), viziers.unwrap_or_default());
    let home = viziers.first().and_then(|vizier| text(at(vizier, NAMESPACE)));
    let still_holds = |last: &Ground| {
        look == Look::Brief
            && last.crd == crd
            && home.as_ref().is_none_or(|home| *home == last.namespace.name)
    };
    let last = api.last_ground().clone().filter(still_holds);
    let ground = match last {
        Some(last) => last,
        None => ground::survey(api, crd, home).await?,
    };
    *api.last_ground() = Some(ground.clone());
    Ok(viziers.into_iter().map(|vizier| translate(api, vizier, &ground)).chain([ground.reading()]).collect())
}

/// What only names a Secret, as patches often do, is no secret.
pub fn is_public(path: &str, _: &Value) -> bool {
    let is_reference = ["/secretName", "/secretKeyRef/", "/secretRef/", "/imagePullSecrets/"]
        .iter()
        .any(|part| path.contains(part));
    path == KEY_SECRET
        || is_reference
        || path.starts_with("/metadata/labels/")
        || path.starts_with("/spec/pod/nodeSelector/")
}

/// Whether a patch names a secret and is not JSON, so that the secret's value cannot be picked out.
fn is_opaque(patch: &Value) -> bool {
    let text = patch.as_str().unwrap_or_default();
    !text.parse().is_ok_and(|patch: Value| patch.is_object())
        && text.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).any(is_secret_key)
}

async fn has_group(api: &Api) -> Result<bool, Error> {
    let listed = api.get(&["apis"]).await?;
    if listed["kind"] != "APIGroupList" {
        return Err(nonsense("list of API groups"));
    }
    Ok(document::list(&listed["groups"]).iter().any(|group| group["name"] == GROUP[1]))
}

fn translate(api: &Api, mut vizier: Value, ground: &Ground) -> Reading {
    take(&mut vizier, "/metadata/managedFields");
    pixie::drop_zeros(&mut vizier);
    let applied: Value =
        at(&vizier, SECRETS[2]).as_str().and_then(|text| text.parse().ok()).unwrap_or_default();
    let dsn_key =
        text(at(&vizier, SECRETS[1])).and_then(|dsn| Some(url::Url::parse(&dsn).ok()?.username().to_owned()));
    // A status message or an error may quote any of them.
    let known = [at(&applied, DEPLOY_KEY), at(&vizier, DEPLOY_KEY), at(&vizier, SECRETS[1])].map(text);
    known
        .into_iter()
        .chain([dsn_key])
        .flatten()
        .for_each(|secret| api.redactor().remember_credential(&secret));
    for path in SECRETS {
        vizier
            .pointer_mut(path)
            .filter(|it| *it != "")
            .into_iter()
            .for_each(|secret| *secret = REDACTED.into());
    }
    let patches = vizier.pointer_mut("/spec/patches").and_then(Value::as_object_mut);
    for patch in patches.into_iter().flat_map(|all| all.values_mut()).filter(|patch| is_opaque(patch)) {
        *patch = REDACTED.into();
    }
    if let Some(Value::String(message)) = vizier.pointer_mut("/status/message") {
        *message = api.redactor().scrubber().message(message);
    }
    let created_at = time(&vizier["metadata"]["creationTimestamp"]);
    let summary = Summary { created_at, ..pixie::summary(&vizier, ground.operator, age(&vizier)) };
    Reading::new(Kind::Vizier, text(&vizier["metadata"]["uid"]).unwrap_or_default(), summary, vizier)
}
