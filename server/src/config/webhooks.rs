//! One `[webhooks.NAME]` table.

use quarterdeck_api::is_private;
use quarterdeck_core::api::{AlertKind, WebhookFormat};
use quarterdeck_engine::Hook;
use quarterdeck_providers::{ConfigError, Spelling};
use secrecy::ExposeSecret;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::{Place, refuse};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    url: Spanned<Spelling>,
    #[serde(default)]
    format: WebhookFormat,
    secret: Option<Spelling>,
    #[serde(default)]
    allow_http: bool,
    connections: Option<Spanned<Vec<String>>>,
    kinds: Option<Spanned<Vec<AlertKind>>>,
}

impl Keys {
    /// The inner error is for the commands that need the secrets.
    pub fn read(self, name: &str, place: &Place<'_>) -> Result<Result<Hook, String>, ConfigError> {
        let key = |key: &str| format!("webhooks.{name}.{key}");
        if self.format == WebhookFormat::Json && self.secret.is_none() {
            let message = format!(
                "`{}` is missing: JSON is always signed. For Slack, set format = \"slack\"",
                key("secret")
            );
            return Err(refuse(&self.url, &message));
        }
        if let Some(names) = &self.connections {
            place.require_connections(names, &key("connections"), names.get_ref().iter())?;
        }
        if let Some(kinds) = self.kinds.as_ref().filter(|kinds| kinds.get_ref().is_empty()) {
            return Err(refuse(kinds, &format!("`{}` must name a kind; leave it out for all", key("kinds"))));
        }
        let build = || {
            let url = place.secret(&key("url"), self.url.into_inner())?.expose_secret().parse().ok();
            let url = url.filter(|url: &Url| is_private(url) || (self.allow_http && url.scheme() == "http"));
            let url = url.ok_or_else(|| {
                format!("`{}` must be an https address, unless `allow_http` is set", key("url"))
            })?;
            let secret = self.secret.map(|secret| place.secret(&key("secret"), secret)).transpose()?;
            let hook = Hook::new(name, url, self.format, secret.as_ref().map(ExposeSecret::expose_secret));
            let mut hook = hook.map_err(|problem| format!("[webhooks.{name}]: {problem}"))?;
            (hook.connections, hook.kinds) =
                (self.connections.map(Spanned::into_inner), self.kinds.map(Spanned::into_inner));
            Ok(hook)
        };
        Ok(build())
    }
}
