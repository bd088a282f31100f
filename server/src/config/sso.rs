//! The `[sso]` table.

use std::collections::BTreeMap;
use std::time::Duration;

use quarterdeck_api::is_private;
use quarterdeck_api::sso::{Roles, Settings, Sso};
use quarterdeck_core::access::{Holding, Role};
use quarterdeck_providers::{ConfigError, Spelling};
use serde::Deserialize;
use toml::Spanned;

use super::{Place, refuse};

const DEFAULT_RECHECK: Duration = Duration::from_secs(15 * 60);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    issuer: Spanned<String>,
    client_id: String,
    client_secret: Spelling,
    label: Option<String>,
    scopes: Option<Vec<String>>,
    #[serde(default)]
    ask_consent: bool,
    groups_claim: Option<String>,
    recheck: Option<Spanned<String>>,
    groups: Spanned<BTreeMap<String, Spanned<Given>>>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "must be a role, or roles by connection such as { shop = \"operator\" }; the roles are viewer, support, operator and admin"
)]
enum Given {
    Everywhere(Role),
    On(BTreeMap<String, Role>),
}

impl Keys {
    /// The inner error is for the commands that need the secret.
    pub fn read(self, place: &Place<'_>) -> Result<Result<Sso, String>, ConfigError> {
        if !self.issuer.get_ref().parse().is_ok_and(|url| is_private(&url)) {
            return Err(refuse(&self.issuer, "`sso.issuer` must be an https address"));
        }
        let sensible = Duration::from_secs(1)..=DEFAULT_RECHECK * 2;
        let recheck = self.recheck.map(|text| {
            let span = humantime::parse_duration(text.get_ref()).ok().filter(|span| sensible.contains(span));
            span.ok_or_else(|| refuse(&text, "`sso.recheck` must be a time from \"1s\" to \"30m\""))
        });
        if self.groups.get_ref().is_empty() {
            return Err(refuse(
                &self.groups,
                "`sso.groups` must give some group a role, or nobody could sign in",
            ));
        }
        let mut groups = BTreeMap::new();
        for (group, given) in self.groups.into_inner() {
            let roles = match given.get_ref() {
                Given::Everywhere(role) => Roles::Everywhere(*role),
                Given::On(roles) => {
                    place.require_connections(&given, &format!("sso.groups.{group}"), roles.keys())?;
                    Roles::On(
                        roles
                            .iter()
                            .map(|(name, role)| Holding { connection: name.clone(), role: *role })
                            .collect(),
                    )
                }
            };
            groups.insert(group, roles);
        }
        let settings = Settings {
            issuer: self.issuer.into_inner(),
            client_id: self.client_id,
            label: self.label.unwrap_or_else(|| "single sign-on".to_owned()),
            scopes: self.scopes,
            ask_consent: self.ask_consent,
            groups_claim: self.groups_claim.unwrap_or_else(|| "groups".to_owned()),
            recheck: recheck.transpose()?.unwrap_or(DEFAULT_RECHECK),
            groups,
        };
        let secret = place.secret("sso.client_secret", self.client_secret);
        Ok(secret.and_then(|secret| Sso::new(settings, secret).map_err(|error| error.to_string())))
    }
}
