//! Finds OpenStack's files where its own client does, and puts one cloud together from them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::cloud::Cloud;
use super::yaml;
use crate::{Environment, Error};

pub struct Files<'a> {
    pub clouds_yaml: PathBuf,
    pub secure_yaml: Option<PathBuf>,
    clouds: BTreeMap<String, Option<Cloud>>,
    secrets: BTreeMap<String, Option<Cloud>>,
    environment: &'a Environment,
}

impl<'a> Files<'a> {
    /// `None` if no clouds.yaml is named and the search finds none.
    pub fn read(
        clouds_yaml: Option<&Path>,
        secure_yaml: Option<&Path>,
        environment: &'a Environment,
    ) -> Result<Option<Self>, Error> {
        let secure_yaml = secure_yaml.map(Path::to_owned).or_else(|| match clouds_yaml {
            Some(named) => beside(named, "secure"),
            None => search("secure", Some("OS_CLIENT_SECURE_FILE"), environment),
        });
        let found = || search("clouds", Some("OS_CLIENT_CONFIG_FILE"), environment);
        let Some(clouds_yaml) = clouds_yaml.map(Path::to_owned).or_else(found) else { return Ok(None) };
        let clouds_in =
            |path: &Path| yaml::read(path, environment).map(|file| file.clouds.unwrap_or_default());
        let clouds = clouds_in(&clouds_yaml)?;
        if clouds.is_empty() {
            return Err(Error::config(
                format!("{} has no clouds.", clouds_yaml.display()),
                "It should start with `clouds:`, and have each cloud's name indented below that.",
            ));
        }
        let secrets = secure_yaml.as_deref().map(clouds_in).transpose()?.unwrap_or_default();
        Ok(Some(Self { clouds_yaml, secure_yaml, clouds, secrets, environment }))
    }

    pub fn names(&self) -> Vec<&str> {
        self.clouds.keys().map(String::as_str).collect()
    }

    /// The cloud that is wished for, or else the only one.
    pub fn choose(&self, wish: Option<&'a str>) -> Result<&str, Error> {
        let (names, path) = (self.names(), self.clouds_yaml.display());
        let message = match (wish, names.as_slice()) {
            (Some(name), _) if names.contains(&name) || self.secrets.contains_key(name) => return Ok(name),
            (None, [only]) => return Ok(only),
            (Some(name), _) => format!("{path} has no cloud named {name}."),
            (None, _) => format!("{path} has several clouds, and the connection does not say which."),
        };
        Err(Error::config(
            message,
            format!("Set `cloud` (with no config file, OS_CLOUD) to one of: {}.", names.join(", ")),
        ))
    }

    /// A cloud's profile, under its keys in clouds.yaml, under those in secure.yaml.
    pub fn cloud(&self, name: &str) -> Result<Cloud, Error> {
        let entry =
            |table: &BTreeMap<String, Option<Cloud>>| table.get(name).cloned().flatten().unwrap_or_default();
        let own = entry(&self.clouds).under(entry(&self.secrets));
        let Some(profile) = own.get("profile") else { return Ok(own) };
        let public = beside(&self.clouds_yaml, "clouds-public")
            .or_else(|| search("clouds-public", None, self.environment));
        let public = public.map(|path| yaml::read(&path, self.environment)).transpose()?;
        match public.and_then(|file| file.profiles?.remove(profile)?) {
            Some(base) => Ok(base.under(own)),
            None if own.get("auth_url").is_some() => Ok(own),
            None => Err(Error::config(
                format!(
                    "The profile {profile} is in no clouds-public.yaml. Profiles that are built into OpenStack's \
                     client, or fetched from an address, are not supported."
                ),
                "Add the vendor's `auth_url` under `auth`; `openstack configuration show` prints it.",
            )),
        }
    }

    /// What errors and `init` call a cloud.
    pub fn describe(&self, name: &str) -> String {
        format!("cloud {name} in {}", self.clouds_yaml.display())
    }
}

pub fn not_found(environment: &Environment) -> Error {
    let named =
        environment.var("OS_CLIENT_CONFIG_FILE").map(|path| format!("at {path} or ")).unwrap_or_default();
    let places: Vec<String> = places(environment).map(|dir| dir.display().to_string()).collect();
    Error::config(
        format!("There is no clouds.yaml {named}in {}.", places.join(", ")),
        "Download it (in Horizon: Project, API Access) to one of those places, or name it as `clouds_yaml`.",
    )
}

pub fn beside(file: &Path, stem: &str) -> Option<PathBuf> {
    within(file.parent()?, stem)
}

fn search(stem: &str, variable: Option<&str>, environment: &Environment) -> Option<PathBuf> {
    let named = variable.and_then(|name| environment.var(name));
    let named = named.map(|path| environment.resolve(&environment.working_dir, path));
    named.filter(|path| path.exists()).or_else(|| places(environment).find_map(|dir| within(&dir, stem)))
}

fn places(environment: &Environment) -> impl Iterator<Item = PathBuf> {
    let home = environment.home().map(|home| home.join(".config/openstack"));
    let system = environment.system_dir.as_ref().map(|dir| dir.join("openstack"));
    [Some(environment.working_dir.clone()), home, system].into_iter().flatten()
}

fn within(dir: &Path, stem: &str) -> Option<PathBuf> {
    ["yaml", "yml", "json"]
        .iter()
        .map(|ending| dir.join(format!("{stem}.{ending}")))
        .find(|path| path.exists())
}
