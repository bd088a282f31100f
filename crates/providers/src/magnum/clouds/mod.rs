//! Where a connection's cloud is described: OpenStack's files, `OS_*` variables, or the config file.
//!
//! The rules are those of <https://docs.openstack.org/openstacksdk/latest/user/config/configuration.html>.

mod cloud;
mod discover;
mod files;
mod yaml;

use std::path::PathBuf;

pub use cloud::Cloud;
use cloud::{APPLICATION_SECRET, INLINE, PASSWORD, PATHS};
pub use discover::discover;
use files::Files;
use secrecy::ExposeSecret;

use crate::config::Table;
use crate::keystone::Access;
use crate::{ConfigError, Environment, Error, Secret};

pub struct Source {
    environment: Environment,
    clouds_yaml: Option<PathBuf>,
    secure_yaml: Option<PathBuf>,
    cloud: Option<String>,
    /// Keys that win over the files'.
    inline: Cloud,
    secrets: Vec<(&'static str, Secret)>,
    regions: Option<Vec<String>>,
    /// What errors call the inline keys.
    origin: &'static str,
}

impl Source {
    pub fn from_config(table: &mut Table<'_>, environment: &Environment) -> Result<Self, ConfigError> {
        let mut source = Self {
            environment: environment.clone(),
            clouds_yaml: table.path("clouds_yaml")?,
            secure_yaml: table.path("secure_yaml")?,
            cloud: table.text("cloud")?,
            inline: Cloud::default(),
            secrets: Vec::new(),
            regions: table.names("regions")?,
            origin: "the connection's keys",
        };
        for key in [PASSWORD, APPLICATION_SECRET] {
            source.secrets.extend(table.secret(key)?.map(|secret| (key, secret)));
        }
        for key in INLINE {
            source.inline.set(key, table.text(key)?.unwrap_or_default());
        }
        for key in PATHS {
            source.inline.set(key, table.path(key)?.unwrap_or_default().to_string_lossy().into_owned());
        }
        source
            .inline
            .set("insecure", table.flag("insecure")?.map(|flag| flag.to_string()).unwrap_or_default());
        Ok(source)
    }

    /// As in the official client, a variable wins over the same key of the cloud in `OS_CLOUD`.
    pub fn from_variables(environment: &Environment) -> Self {
        let mut inline = Cloud::default();
        for (name, value) in environment.vars.iter().filter(|(name, _)| *name != "OS_CLOUD") {
            if let Some(key) = name.strip_prefix("OS_") {
                inline.set(&key.to_lowercase(), value.clone());
            }
        }
        inline.resolve_paths(&|path| environment.resolve(&environment.working_dir, path));
        Self {
            environment: environment.clone(),
            clouds_yaml: None,
            secure_yaml: None,
            cloud: environment.var("OS_CLOUD").map(str::to_owned),
            regions: inline
                .keys
                .remove("region_name")
                .map(|names| names.split(',').map(str::to_owned).collect()),
            inline,
            secrets: Vec::new(),
            origin: "the OS_* variables",
        }
    }

    /// Reads the files and secrets as they are now. `region` is the one to log in to, if not the first.
    pub fn load(&self, region: Option<&str>) -> Result<(Access, Cloud), Error> {
        let complete =
            self.inline.get("auth_url").is_some() && self.clouds_yaml.is_none() && self.cloud.is_none();
        let (from_files, origin) = if complete {
            (Cloud::default(), self.origin.to_owned())
        } else {
            let files =
                Files::read(self.clouds_yaml.as_deref(), self.secure_yaml.as_deref(), &self.environment)?
                    .ok_or_else(|| files::not_found(&self.environment))?;
            let name = files.choose(self.cloud.as_deref())?;
            let origin = files.describe(name);
            (files.cloud(name).map_err(|error| about(&origin, error))?, origin)
        };
        let mut over = self.inline.clone();
        for (key, secret) in &self.secrets {
            over.set(key, secret.reveal(key)?.expose_secret().to_owned());
        }
        let mut cloud = from_files.under(over);
        if let Some(regions) = &self.regions {
            cloud.choose_regions(regions);
        }
        Ok((cloud.in_region(region).access().map_err(|error| about(&origin, error))?, cloud))
    }
}

pub fn named_by_variables(environment: &Environment) -> Option<&str> {
    environment.var("OS_CLOUD").or(environment.var("OS_AUTH_URL").map(|_| "openstack"))
}

fn about(origin: &str, error: Error) -> Error {
    Error { message: format!("Cannot use {origin}. {}", error.message), ..error }
}
