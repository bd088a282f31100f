//! What Keystone says about a token: whose it is, how long it lasts, and where the services are.

use std::time::Duration;

use jiff::Timestamp;
use quarterdeck_core::document::list;
use serde_json::Value;

use crate::Error;

/// For a reply that does not say. A token that ends sooner costs one 401.
const USUAL_LIFETIME: Duration = Duration::from_secs(600);
/// The files, roles and catalog are read again at least this often.
const LONGEST_LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub(crate) struct Token {
    pub project_id: String,
    pub project_name: String,
    pub user_id: String,
    /// In lower case, and sorted.
    pub roles: Vec<String>,
    /// Whether it comes from a restricted application credential.
    pub restricted: bool,
    /// By Keystone's clock alone, since ours may differ from it.
    pub lifetime: Duration,
    endpoints: Vec<Endpoint>,
}

struct Endpoint {
    service_type: String,
    interface: String,
    region: String,
    url: String,
}

impl Token {
    pub(super) fn parse(body: &Value) -> Result<Self, Error> {
        let token = &body["token"];
        let project_id = text(&token["project"]["id"]);
        if project_id.is_empty() {
            return Err(Error::provider("Keystone's reply names no project for the token."));
        }
        let mut roles: Vec<String> =
            list(&token["roles"]).iter().map(|role| text(&role["name"]).to_lowercase()).collect();
        roles.sort();
        roles.dedup();
        let time = |key: &str| token[key].as_str()?.parse::<Timestamp>().ok();
        let span = time("expires_at").zip(time("issued_at")).map(|(end, start)| end.duration_since(start));
        let lifetime = span.and_then(|span| Duration::try_from(span).ok()).unwrap_or(USUAL_LIFETIME);
        let endpoints = list(&token["catalog"]).iter().flat_map(|service| {
            list(&service["endpoints"]).iter().map(|endpoint| Endpoint {
                service_type: text(&service["type"]),
                interface: text(&endpoint["interface"]),
                region: text(
                    &endpoint[if endpoint["region_id"].is_string() { "region_id" } else { "region" }],
                ),
                url: text(&endpoint["url"]),
            })
        });
        Ok(Self {
            project_name: token["project"]["name"].as_str().unwrap_or(&project_id).to_owned(),
            project_id,
            user_id: text(&token["user"]["id"]),
            roles,
            restricted: token["application_credential"]["restricted"] == true,
            lifetime: lifetime.min(LONGEST_LIFETIME),
            endpoints: endpoints.collect(),
        })
    }

    /// The address of a service that goes by any of `types`.
    pub fn endpoint(&self, types: &[&str], interface: &str, region: &str) -> Option<&str> {
        self.offering(types, interface)
            .find(|endpoint| endpoint.region == region)
            .map(|found| found.url.as_str())
    }

    /// The regions that have such a service, sorted.
    pub fn regions(&self, types: &[&str], interface: &str) -> Vec<String> {
        let mut regions: Vec<String> =
            self.offering(types, interface).map(|one| one.region.clone()).collect();
        regions.sort();
        regions.dedup();
        regions
    }

    fn offering(&self, types: &[&str], interface: &str) -> impl Iterator<Item = &Endpoint> {
        self.endpoints
            .iter()
            .filter(move |one| types.contains(&one.service_type.as_str()) && one.interface == interface)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
