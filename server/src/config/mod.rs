//! `quarterdeck.toml`. An error names the file and the line, but never quotes it: it may hold a secret.

mod addresses;
mod lifecycle;
#[cfg(test)]
mod properties;
mod retention;
mod sso;
mod tls;
mod webhooks;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use addresses::{Listen, PublicUrl};
use anyhow::{Result, anyhow, bail};
use quarterdeck_api::sso::Sso;
use quarterdeck_core::lifecycle::Ends;
use quarterdeck_engine::Hook;
use quarterdeck_providers::{ConfigError, Connection, Environment, Spelling};
use quarterdeck_store::{Location, Store, digest};
use retention::Retention;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::{IgnoredAny, IntoDeserializer};
pub use tls::TlsFiles;
use toml::Spanned;
use toml::de::DeTable;

pub const DEFAULT_FILE: &str = "quarterdeck.toml";
const DEFAULT_DATABASE: &str = "quarterdeck.db";

pub struct Config {
    /// None when there is no file, and the connections come from the providers' usual variables.
    pub file: Option<PathBuf>,
    pub listen: Listen,
    pub public_url: Option<PublicUrl>,
    pub tls: Option<TlsFiles>,
    pub behind_proxy: bool,
    pub simulated: bool,
    pub database: Location,
    pub retention: Option<Retention>,
    pub connections: Vec<Connection>,
    pub ends_of_life: Ends,
    /// An error in these two is about a secret, which the commands that only open the store can do without.
    pub sso: Option<Result<Sso, String>>,
    pub webhooks: Vec<(String, Result<Hook, String>)>,
    /// For each key that only a restart applies, a digest of its value.
    pub fixed: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    #[serde(default)]
    listen: Listen,
    public_url: Option<PublicUrl>,
    tls: Option<TlsFiles>,
    #[serde(default)]
    behind_proxy: bool,
    #[serde(default)]
    simulated: bool,
    database: Option<Spanned<String>>,
    retention: Option<Retention>,
    sso: Option<sso::Keys>,
    #[serde(default)]
    webhooks: BTreeMap<String, webhooks::Keys>,
    #[serde(default)]
    end_of_life: BTreeMap<String, Spanned<toml::Value>>,
    /// Each provider reads its own table.
    #[serde(default)]
    connections: BTreeMap<String, IgnoredAny>,
}

/// What a table may refer to.
struct Place<'a> {
    dir: &'a Path,
    environment: &'a Environment,
    connections: Vec<String>,
}

impl Place<'_> {
    fn secret(&self, key: &str, spelling: Spelling) -> Result<SecretString, String> {
        let read = spelling.read(key, self.dir, self.environment);
        read.map_err(|error| format!("{} {}", error.message, error.remedy.unwrap_or_default()))
    }

    fn require_connections<'n, T>(
        &self,
        value: &Spanned<T>,
        key: &str,
        mut names: impl ExactSizeIterator<Item = &'n String>,
    ) -> Result<(), ConfigError> {
        if names.len() == 0 {
            return Err(refuse(value, &format!("`{key}` must name a connection")));
        }
        let stranger = names.find(|name| !self.connections.contains(name));
        stranger.map_or(Ok(()), |name| {
            Err(refuse(value, &format!("`{key}` names `{name}`, which is no connection in this file")))
        })
    }
}

fn refuse<T>(value: &Spanned<T>, message: &str) -> ConfigError {
    ConfigError { offset: value.span().start, message: message.to_owned() }
}

fn lines_before(offset: usize, text: &str) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}

/// For the slips that cannot be seen in a line that TOML refuses.
fn with_hint(error: ConfigError, text: &str) -> ConfigError {
    let hint = match text.lines().nth(lines_before(error.offset, text)).unwrap_or_default() {
        line if line.contains('\\') => {
            "; in double quotes a backslash starts an escape, so put such a value in single quotes"
        }
        line if line.chars().any(|it| it.is_whitespace() && !it.is_ascii()) => {
            "; the line has a no-break space, so type its spaces again"
        }
        _ => "",
    };
    ConfigError { message: error.message + hint, ..error }
}

impl Config {
    /// Reads the named file, which must exist, or else the default one if it does.
    pub fn load(named: Option<&Path>, environment: &Environment) -> Result<Self> {
        let path = named.unwrap_or(Path::new(DEFAULT_FILE));
        match std::fs::read_to_string(path) {
            Ok(text) => Self::parse(&text, path, environment),
            Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => Ok(Self {
                file: None,
                connections: Connection::from_environment(environment),
                ..Self::parse("", path, environment)?
            }),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                bail!("{} is not UTF-8 text; save it as UTF-8", path.display())
            }
            Err(error) => bail!("cannot read {}: {error}", path.display()),
        }
    }

    /// `path` is where the text is, or will be, saved.
    pub fn parse(text: &str, path: &Path, environment: &Environment) -> Result<Self> {
        Self::read(text, &std::path::absolute(path)?, environment).map_err(|error| {
            anyhow!("{}, line {}: {error}", path.display(), 1 + lines_before(error.offset, text))
        })
    }

    fn read(text: &str, path: &Path, environment: &Environment) -> Result<Self, ConfigError> {
        let dir = path.parent().unwrap_or(path);
        let located = |error: toml::de::Error, key: String| ConfigError {
            offset: error.span().unwrap_or_default().start,
            message: format!("{key}{}", error.message()),
        };
        let table = DeTable::parse(text).map_err(|error| with_hint(located(error, String::new()), text))?;
        let keys: Keys =
            serde_path_to_error::deserialize(table.clone().into_deserializer()).map_err(|error| {
                let key = format!("`{}`: ", error.path());
                located(error.into_inner(), key)
            })?;

        let tables = table.get_ref().get("connections").and_then(|tables| tables.get_ref().as_table());
        let connections = tables.into_iter().flatten();
        let connections = connections
            .map(|(name, table)| Connection::from_config(name.get_ref(), table.clone(), dir, environment));
        let fixed = text.parse::<toml::Table>().into_iter().flatten().filter(|(key, _)| key != "connections");
        let database = match &keys.database {
            Some(given) => database(given.get_ref(), dir).map_err(|message| refuse(given, message))?,
            None => Location::Sqlite(dir.join(DEFAULT_DATABASE)),
        };
        let Keys { listen, public_url, behind_proxy, simulated, retention, .. } = keys;
        let connections = connections.collect::<Result<_, _>>()?;
        let place = Place { dir, environment, connections: keys.connections.into_keys().collect() };
        let webhooks =
            keys.webhooks.into_iter().map(|(name, keys)| Ok((name.clone(), keys.read(&name, &place)?)));
        Ok(Self {
            file: Some(path.to_owned()),
            listen,
            public_url,
            tls: keys
                .tls
                .map(|files| TlsFiles { certificate: dir.join(files.certificate), key: dir.join(files.key) }),
            fixed: fixed.map(|(key, value)| (key, digest(&value.to_string()))).collect(),
            behind_proxy,
            simulated,
            database,
            retention,
            connections,
            ends_of_life: lifecycle::read(keys.end_of_life)?,
            sso: keys.sso.map(|keys| keys.read(&place)).transpose()?,
            webhooks: webhooks.collect::<Result<_, _>>()?,
        })
    }

    pub async fn open_store(&self) -> Result<Store> {
        open_store(&self.database).await
    }

    /// The address that browsers use, given the port that was bound.
    pub fn site_url(&self, port: u16) -> Result<url::Url> {
        let mut address = self.listen.0;
        address.set_port(port);
        match &self.public_url {
            _ if !address.ip().is_loopback() && self.file.is_none() && !self.connections.is_empty() => bail!(
                "without a config file, credentials from the environment are served only on loopback; \
                 `quarterdeck init` writes one"
            ),
            Some(PublicUrl(url)) if self.tls.is_some() && url.scheme() == "http" => {
                bail!("with [tls], `public_url` must begin with https://")
            }
            Some(PublicUrl(url)) => Ok(url.clone()),
            None if address.ip().is_loopback() => {
                Ok(format!("{}://{address}", if self.tls.is_some() { "https" } else { "http" }).parse()?)
            }
            None => bail!(
                "to listen on {}, set `public_url` (or --public-url) to the address that browsers use",
                self.listen.0
            ),
        }
    }
}

pub async fn open_store(location: &Location) -> Result<Store> {
    Store::open(location).await.map_err(|error| anyhow!("{location}: {error}"))
}

pub fn database(given: &str, dir: &Path) -> Result<Location, &'static str> {
    match given.split_once("://") {
        Some(("postgres" | "postgresql", _)) => Ok(Location::Postgres(given.to_owned())),
        None if !given.trim().is_empty() => Ok(Location::Sqlite(dir.join(given))),
        _ => Err("`database`: must be the path of a SQLite file, or a postgres:// URL"),
    }
}
