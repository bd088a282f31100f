//! One cloud's keys, wherever they came from, and what they mean.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Error;
use crate::keystone::{Access, Credential, Reference};
use crate::transport::{Tls, parse_address};

pub const PASSWORD: &str = "password";
pub const APPLICATION_SECRET: &str = "application_credential_secret";
pub const PATHS: [&str; 3] = ["cacert", "cert", "key"];
/// The cloud's keys that a connection may hold itself, besides paths and secrets: enough for an openrc.
pub const INLINE: [&str; 19] = [
    "auth_url",
    "username",
    "user_id",
    "user_domain_name",
    "user_domain_id",
    "project_name",
    "project_id",
    "project_domain_name",
    "project_domain_id",
    "domain_name",
    "domain_id",
    "default_domain",
    "application_credential_id",
    "application_credential_name",
    "interface",
    "container_infra_endpoint_override",
    "compute_endpoint_override",
    "image_endpoint_override",
    "network_endpoint_override",
];
/// The other keys that we use, by today's names.
const OTHERS: [&str; 7] =
    ["auth_type", "verify", "insecure", "profile", "region_name", PASSWORD, APPLICATION_SECRET];

/// It holds secrets, so it has no `Debug`.
#[derive(Clone, Default, PartialEq)]
pub struct Cloud {
    /// Those inside `auth` and those outside it alike. None is empty.
    pub keys: BTreeMap<&'static str, String>,
    /// Each with the keys that differ there.
    pub regions: Vec<(String, Cloud)>,
}

/// Today's name for a key, if it is one that we use.
pub fn known_key(spelling: &str) -> Option<&'static str> {
    let key = spelling.replace('-', "_");
    let key = match key.as_str() {
        "tenant_id" => "project_id",
        "tenant_name" => "project_name",
        "user_name" => "username",
        "endpoint_type" => "interface",
        "auth_plugin" => "auth_type",
        "cloud" => "profile",
        "default_domain_id" => "default_domain",
        "container_infrastructure_endpoint_override"
        | "container_infrastructure_management_endpoint_override" => "container_infra_endpoint_override",
        other => other,
    };
    INLINE.into_iter().chain(OTHERS).chain(PATHS).find(|known| *known == key)
}

impl Cloud {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.keys.get(key).map(String::as_str)
    }

    /// Sets a key under the spelling that it was found in. An old spelling gives way to today's.
    pub fn set(&mut self, spelling: &str, value: String) {
        if let Some(key) = known_key(spelling).filter(|_| !value.is_empty())
            && (key == spelling || !self.keys.contains_key(key))
        {
            self.keys.insert(key, value);
        }
    }

    /// This cloud with the keys of `over` in place of its own.
    pub fn under(mut self, over: Self) -> Self {
        self.keys.extend(over.keys);
        if !over.regions.is_empty() {
            self.regions = over.regions;
        }
        self
    }

    /// Narrows or widens the regions to `names`, keeping what is known of each.
    pub fn choose_regions(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        let names =
            names.into_iter().map(|name| name.as_ref().trim().to_owned()).filter(|name| !name.is_empty());
        let chosen = names.map(|name| (name.clone(), self.region_keys(&name)));
        self.regions = chosen.collect();
    }

    pub fn resolve_paths(&mut self, resolve: &impl Fn(&str) -> PathBuf) {
        for (_, path) in self.keys.iter_mut().filter(|(key, _)| PATHS.contains(key)) {
            *path = resolve(path).to_string_lossy().into_owned();
        }
        self.regions.iter_mut().for_each(|(_, keys)| keys.resolve_paths(resolve));
    }

    /// The keys as they stand in one region; with `None`, in the first.
    pub fn in_region(&self, region: Option<&str>) -> Self {
        let mut cloud = Self { keys: self.keys.clone(), regions: vec![] };
        let Some(region) = region.or(self.regions.first().map(|(name, _)| name.as_str())) else {
            return cloud;
        };
        cloud.keys.extend(self.region_keys(region).keys);
        for (_, address) in
            cloud.keys.iter_mut().filter(|(key, _)| **key == "auth_url" || key.ends_with("_override"))
        {
            *address = address.replace("{region_name}", region);
        }
        cloud
    }

    pub fn interface(&self) -> &str {
        self.get("interface").map_or("public", |interface| interface.trim_end_matches("URL"))
    }

    /// The key that holds this cloud's kind of secret.
    pub fn secret_key(&self) -> Result<&'static str, Error> {
        let names_application = self.keys.keys().any(|key| key.starts_with("application_credential"));
        match self.get("auth_type") {
            Some("v3applicationcredential") => Ok(APPLICATION_SECRET),
            None if names_application && self.get(PASSWORD).is_none() => Ok(APPLICATION_SECRET),
            None | Some("password" | "v3password") => Ok(PASSWORD),
            Some(other) => Err(Error::config(
                format!(
                    "The `auth_type` {other} is not supported, only a password or an application credential."
                ),
                "Make an application credential (in Horizon: Identity, Application Credentials), and use the \
                 clouds.yaml that comes with it.",
            )),
        }
    }

    pub fn access(&self) -> Result<Access, Error> {
        let secret_key = self.secret_key()?;
        let address = self.get("auth_url").ok_or_else(|| missing("`auth_url`"))?;
        if address.contains("{region_name}") {
            return Err(missing("`region_name`, which its `auth_url` needs"));
        }
        let auth_url = parse_address(address, "`auth_url`")?;
        if auth_url.path().trim_end_matches('/').ends_with("/v2.0") {
            return Err(Error::config(
                "`auth_url` names Keystone v2, which is not supported.",
                "End it in /v3.",
            ));
        }
        let secret = || self.get(secret_key).map(Into::into).ok_or_else(|| missing_secret(secret_key));
        let credential = if secret_key == PASSWORD {
            let project = self.reference("project", "project_name")?;
            Credential::Password { user: self.reference("user", "username")?, project, password: secret()? }
        } else {
            Credential::Application { which: self.application_credential()?, secret: secret()? }
        };
        Ok(Access { auth_url, credential, tls: self.tls()? })
    }

    pub fn tls(&self) -> Result<Tls, Error> {
        let path = |key| self.get(key).map(PathBuf::from);
        let insecure = self.flag("insecure")?.or(self.flag("verify")?.map(|verify| !verify));
        Ok(Tls {
            cacert: path("cacert"),
            insecure: insecure.unwrap_or(false),
            cert: path("cert"),
            key: path("key"),
        })
    }

    fn region_keys(&self, region: &str) -> Self {
        self.regions.iter().find(|(name, _)| name == region).map(|(_, keys)| keys.clone()).unwrap_or_default()
    }

    /// The id is preferred: Horizon's download has a project's id and name, but not its domain.
    fn reference(&self, kind: &str, name_key: &str) -> Result<Reference, Error> {
        if let Some(id) = self.get(&format!("{kind}_id")) {
            return Ok(Reference::Id(id.to_owned()));
        }
        let name = self.get(name_key).ok_or_else(|| missing(&format!("`{name_key}` or `{kind}_id`")))?;
        let domain = |prefix: &str| {
            let value = |suffix| self.get(&format!("{prefix}domain_{suffix}")).map(str::to_owned);
            value("id").map(Reference::Id).or_else(|| value("name").map(Reference::Name))
        };
        let default = || Reference::Id(self.get("default_domain").unwrap_or("default").to_owned());
        let domain = domain(&format!("{kind}_")).or_else(|| domain("")).unwrap_or_else(default);
        Ok(Reference::InDomain(name.to_owned(), Box::new(domain)))
    }

    fn application_credential(&self) -> Result<Reference, Error> {
        match (self.get("application_credential_id"), self.get("application_credential_name")) {
            (Some(id), _) => Ok(Reference::Id(id.to_owned())),
            (None, Some(name)) => {
                Ok(Reference::OfUser(name.to_owned(), Box::new(self.reference("user", "username")?)))
            }
            (None, None) => Err(missing("`application_credential_id`")),
        }
    }

    fn flag(&self, key: &str) -> Result<Option<bool>, Error> {
        match self.get(key).map(str::to_lowercase).as_deref() {
            None => Ok(None),
            Some("true" | "yes" | "on" | "1") => Ok(Some(true)),
            Some("false" | "no" | "off" | "0") => Ok(Some(false)),
            Some(_) => Err(Error::config(
                format!("`{key}` is neither true nor false."),
                "Make it one of them. A CA's file goes in `cacert`.",
            )),
        }
    }
}

fn missing(what: &str) -> Error {
    Error::config(
        format!("There is no {what}."),
        "Add it, or download the project's clouds.yaml again (in Horizon: Project, API Access).",
    )
}

fn missing_secret(key: &str) -> Error {
    let variable = variable_for(key);
    Error::config(
        format!("There is no `{key}`."),
        format!(
            "Put it in secure.yaml, in quotes, or give the connection `{key} = {{ env = \"{variable}\" }}`. \
             With no config file, set {variable}."
        ),
    )
}

pub fn variable_for(key: &str) -> String {
    format!("OS_{}", key.to_uppercase())
}
