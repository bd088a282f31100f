//! One `[connections.NAME]` table. Errors name the key and never quote a value, which may be secret.

use std::path::{Path, PathBuf};
use std::time::Duration;

use quarterdeck_core::access::Role;
use quarterdeck_core::label::{Labels, check_label};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use sha2::{Digest, Sha256};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Environment, Error, ErrorKind, Secret};

/// What every connection has, whatever its provider.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub name: String,
    pub provider: &'static str,
    pub refresh: Duration,
    pub requests_per_second: f64,
    pub read_only: bool,
    /// Whether a second person must approve each change.
    pub require_approval: bool,
    pub allow_http: bool,
    pub labels: Labels,
    /// The least role that may download a kubeconfig.
    pub kubeconfig_role: Role,
    /// Whether to read its clusters' own Kubernetes APIs, and to obtain the credentials for that.
    pub kubernetes_access: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ConfigError {
    /// In bytes, from the start of the file.
    pub offset: usize,
    pub message: String,
}

impl Settings {
    pub(crate) fn defaults(name: &str, provider: &'static str) -> Self {
        Self {
            name: name.to_owned(),
            provider,
            refresh: Duration::from_secs(30),
            requests_per_second: 10.0,
            read_only: false,
            require_approval: false,
            allow_http: false,
            labels: Labels::new(),
            kubeconfig_role: Role::Admin,
            kubernetes_access: provider == crate::kubernetes::REGISTRATION.name,
        }
    }

    /// Why its clusters' Kubernetes APIs are left alone, and how to change that.
    pub fn access_is_off(&self) -> Option<Error> {
        let message = format!("The connection {} does not reach into its clusters.", self.name);
        let remedy = format!(
            "Add `kubernetes_access = true` to [connections.{}] in the config file, and reload it. Quarterdeck then obtains \
             an administrator's credential for each cluster, and keeps it in memory.",
            self.name
        );
        (!self.kubernetes_access).then(|| Error::new(ErrorKind::Off, message, remedy))
    }

    pub(crate) fn read(table: &mut Table<'_>, provider: &'static str) -> Result<Self, ConfigError> {
        let defaults = Self::defaults(table.name, provider);
        let sensible = Duration::from_secs(1)..=Duration::from_secs(7 * 24 * 3600);
        let refresh =
            table.parse("refresh", "a time from \"1s\" to \"7d\", such as \"30s\"", |text: String| {
                humantime::parse_duration(&text).ok().filter(|span| sensible.contains(span))
            })?;
        let rate = table.parse("requests_per_second", "a number from 0.001 to 1000000", |rate: f64| {
            (0.001..=1e6).contains(&rate).then_some(rate)
        })?;
        let role = table.parse("kubeconfig_role", "\"admin\" or \"operator\"", |role: Role| {
            (role >= Role::Operator).then_some(role)
        })?;
        let short = "a table of strings, such as { env = \"prod\" }. Names and values have 1 to 63 characters, \
                     no comma and no space at either end, and names have no `=`";
        let labels = table.parse("labels", short, |labels: Labels| {
            labels.iter().all(|(name, value)| check_label(name, value).is_ok()).then_some(labels)
        })?;
        Ok(Self {
            refresh: refresh.unwrap_or(defaults.refresh),
            requests_per_second: rate.unwrap_or(defaults.requests_per_second),
            read_only: table.flag("read_only")?.unwrap_or(defaults.read_only),
            require_approval: table.flag("require_approval")?.unwrap_or(defaults.require_approval),
            allow_http: table.flag("allow_http")?.unwrap_or(defaults.allow_http),
            labels: labels.unwrap_or_default(),
            kubeconfig_role: role.unwrap_or(defaults.kubeconfig_role),
            kubernetes_access: table.flag("kubernetes_access")?.unwrap_or(defaults.kubernetes_access),
            ..defaults
        })
    }
}

/// The same for tables that differ only in comments, layout and order.
pub(crate) fn digest(table: Spanned<DeValue<'_>>) -> String {
    let value = toml::Value::deserialize(table.into_deserializer());
    hex::encode(Sha256::digest(value.map(|value| value.to_string()).unwrap_or_default()))
}

/// Keys are taken out one by one; any that is left at the end is unknown.
pub(crate) struct Table<'a> {
    name: &'a str,
    offset: usize,
    entries: DeTable<'a>,
    asked_for: Vec<&'static str>,
    dir: &'a Path,
    environment: &'a Environment,
}

impl<'a> Table<'a> {
    pub fn new(
        name: &'a str,
        table: Spanned<DeValue<'a>>,
        dir: &'a Path,
        environment: &'a Environment,
    ) -> Result<Self, ConfigError> {
        let offset = table.span().start;
        let DeValue::Table(entries) = table.into_inner() else {
            return Err(ConfigError { offset, message: format!("`connections.{name}` must be a table") });
        };
        Ok(Self { name, offset, entries, asked_for: Vec::new(), dir, environment })
    }

    /// `expected` ends the sentence "The key must be".
    pub fn parse<T: DeserializeOwned, U>(
        &mut self,
        key: &'static str,
        expected: &str,
        check: impl FnOnce(T) -> Option<U>,
    ) -> Result<Option<U>, ConfigError> {
        self.asked_for.push(key);
        let Some(value) = self.entries.remove(key) else { return Ok(None) };
        let offset = value.span().start;
        match T::deserialize(value.into_deserializer()).ok().and_then(check) {
            Some(parsed) => Ok(Some(parsed)),
            None => Err(self.error(offset, key, &format!("must be {expected}"))),
        }
    }

    pub fn text(&mut self, key: &'static str) -> Result<Option<String>, ConfigError> {
        self.parse(key, "a string that is not empty", |text: String| (!text.is_empty()).then_some(text))
    }

    pub fn flag(&mut self, key: &'static str) -> Result<Option<bool>, ConfigError> {
        self.parse(key, "true or false", Some)
    }

    pub fn names(&mut self, key: &'static str) -> Result<Option<Vec<String>>, ConfigError> {
        self.parse(key, "a list of one or more names", |names: Vec<String>| {
            (!names.is_empty() && !names.contains(&String::new())).then_some(names)
        })
    }

    pub fn path(&mut self, key: &'static str) -> Result<Option<PathBuf>, ConfigError> {
        Ok(self.text(key)?.map(|path| self.environment.resolve(self.dir, &path)))
    }

    pub fn secret(&mut self, key: &'static str) -> Result<Option<Secret>, ConfigError> {
        let spelling = self.parse(key, "a string, { env = \"NAME\" } or { file = \"PATH\" }", Some)?;
        Ok(spelling.map(|spelling| Secret::new(spelling, self.dir, self.environment)))
    }

    pub fn missing(&self, key: &str, expected: &str) -> ConfigError {
        self.error(self.offset, key, &format!("is missing; it must be {expected}"))
    }

    pub fn finish(self) -> Result<(), ConfigError> {
        let Some(key) = self.entries.keys().min_by_key(|key| key.span().start) else { return Ok(()) };
        let problem = format!("is an unknown key; the known ones are {}", self.asked_for.join(", "));
        Err(self.error(key.span().start, key.get_ref(), &problem))
    }

    fn error(&self, offset: usize, key: &str, problem: &str) -> ConfigError {
        ConfigError { offset, message: format!("`{key}` in [connections.{}] {problem}", self.name) }
    }
}
