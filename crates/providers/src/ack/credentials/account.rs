//! A connection's keys, from the config file or from Alibaba Cloud's usual variables.

use std::path::PathBuf;

use secrecy::ExposeSecret;
use serde::de::IgnoredAny;
use url::Url;

use super::keys::Keys;
use super::profile::{Profile, default_file};
use super::{Access, Credential, check_region, is_region};
use crate::adapter::Context;
use crate::config::Table;
use crate::transport::parse_address;
use crate::{ConfigError, Environment, Error, Secret};

/// The aliyun CLI takes all three.
const PREFIXES: [&str; 3] = ["ALIBABA_CLOUD_", "ALIBABACLOUD_", "ALICLOUD_"];
/// A variable's name is a prefix and one of these in capitals.
pub const KEY_PAIR: [&str; 3] = ["access_key_id", "access_key_secret", "security_token"];
pub const ADDRESSES: [&str; 2] = ["endpoint", "sts_endpoint"];
const REGIONS: &str = "a list of region ids, such as [\"cn-hangzhou\"]";

#[derive(Clone)]
pub struct Account {
    source: Source,
    /// Empty for the profile's own.
    pub(super) regions: Vec<String>,
    /// In the order of [`ADDRESSES`].
    pub(super) addresses: [Option<Url>; 2],
    pub(super) cacert: Option<PathBuf>,
}

#[derive(Clone)]
enum Source {
    Keys {
        id: Secret,
        secret: Secret,
        token: Option<Secret>,
    },
    /// There is no file if none is named and there is no home directory.
    Profile {
        name: String,
        file: Option<PathBuf>,
    },
}

impl Account {
    pub fn from_config(table: &mut Table<'_>, context: &Context<'_>) -> Result<Self, ConfigError> {
        let regions = table.parse("regions", REGIONS, |names: Vec<String>| {
            (!names.is_empty() && names.iter().all(|name| is_region(name))).then_some(names)
        })?;
        let source = if let Some(name) = table.text("profile")? {
            for key in KEY_PAIR {
                table.parse(key, "left out where `profile` is given", |_: IgnoredAny| None::<()>)?;
            }
            let file = table.path("config_file")?.or_else(|| default_file(context.environment));
            Source::Profile { name, file }
        } else {
            table.parse("config_file", "given together with `profile`", |_: IgnoredAny| None::<()>)?;
            let [id, secret, token] = KEY_PAIR.map(|key| table.secret(key));
            let id =
                id?.ok_or_else(|| table.missing("access_key_id", "a key's id, unless `profile` is given"))?;
            let secret = secret?.ok_or_else(|| table.missing("access_key_secret", "that key's secret"))?;
            if regions.is_none() {
                return Err(table.missing("regions", REGIONS));
            }
            Source::Keys { id, secret, token: token? }
        };
        let [endpoint, sts_endpoint] = ADDRESSES.map(|key| {
            table.parse(key, "an address that starts with https://", |text: String| {
                parse_address(&text, key).ok()
            })
        });
        let (addresses, cacert) = ([endpoint?, sts_endpoint?], table.path("cacert")?);
        Ok(Self { source, regions: regions.unwrap_or_default(), addresses, cacert })
    }

    /// A key pair comes before a profile, as in Alibaba's SDKs.
    pub fn from_variables(environment: &Environment) -> Result<Self, Error> {
        let get = |key| variable(environment, key);
        let required = |key: &'static str| {
            get(key).ok_or_else(|| {
                let name = format!("{}{}", PREFIXES[0], key.to_uppercase());
                Error::config(
                    format!("{name} is not set."),
                    "Set it too, or put the connection in a config file.",
                )
            })
        };
        let secret = |(name, _): (String, &str)| Secret::in_variable(&name, environment);
        let (source, region) = match get("profile").filter(|_| !has_key_pair(environment)) {
            Some((_, name)) => {
                (Source::Profile { name: name.to_owned(), file: default_file(environment) }, get("region_id"))
            }
            None => {
                let (id, key) = (required("access_key_id")?, required("access_key_secret")?);
                let token = get("security_token").map(secret);
                (Source::Keys { id: secret(id), secret: secret(key), token }, Some(required("region_id")?))
            }
        };
        let region = region.map(|(name, value)| check_region(value, &name)).transpose()?;
        let [endpoint, sts_endpoint] =
            ADDRESSES.map(|key| get(key).map(|(name, value)| parse_host(value, &name)).transpose());
        Ok(Self {
            source,
            regions: Vec::from_iter(region),
            addresses: [endpoint?, sts_endpoint?],
            cacert: None,
        })
    }

    /// Reads the files anew, so that a rotated key or token needs no restart.
    pub fn access(&self) -> Result<Access, Error> {
        let mut regions = self.regions.clone();
        let credential = match &self.source {
            Source::Keys { id, secret, token } => {
                let (id, secret) = (id.reveal("access_key_id")?, secret.reveal("access_key_secret")?);
                let token = token.as_ref().map(|token| token.reveal("security_token")).transpose()?;
                let token = token.as_ref().map(ExposeSecret::expose_secret);
                Credential { keys: Keys::new(id.expose_secret(), secret.expose_secret(), token)?, role: None }
            }
            Source::Profile { name, file } => {
                let file = file.as_deref().ok_or_else(|| {
                    Error::config(
                        "HOME is not set, so the aliyun CLI's file cannot be found.",
                        "Name it as `config_file`.",
                    )
                })?;
                let profile = Profile::find(file, name)?;
                let credential = profile.credential()?;
                if regions.is_empty() {
                    regions.push(profile.region()?);
                }
                credential
            }
        };
        regions.sort();
        regions.dedup();
        let [endpoint, sts_endpoint] = self.addresses.clone();
        Ok(Access { credential, regions, endpoint, sts_endpoint })
    }
}

pub fn named_by_variables(environment: &Environment) -> Option<&str> {
    (has_key_pair(environment) || variable(environment, "profile").is_some()).then_some("ack")
}

pub fn has_key_pair(environment: &Environment) -> bool {
    ["access_key_id", "access_key_secret"].iter().any(|key| variable(environment, key).is_some())
}

/// The name and the value of the variable that gives `key`.
pub fn variable<'a>(environment: &'a Environment, key: &str) -> Option<(String, &'a str)> {
    let names = PREFIXES.iter().map(|prefix| format!("{prefix}{}", key.to_uppercase()));
    names.filter_map(|name| environment.var(&name).map(|value| (name, value))).next()
}

/// Alibaba's tools take a bare host name for an address.
pub fn parse_host(text: &str, what: &str) -> Result<Url, Error> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    parse_address(&format!("{scheme}{text}"), what).map_err(|error| {
        error.with_remedy("It should be a host name, or an address that starts with https://.")
    })
}
