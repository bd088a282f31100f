//! The four values that log a service user in, from the config file or from variables.

use std::path::PathBuf;

use crate::config::Table;
use crate::keystone::{Access, Credential, Reference};
use crate::transport::{Tls, parse_address};
use crate::{ConfigError, Environment, Error, Found, Secret};

const KEYSTONE: &str = "https://cloud.api.selcloud.ru/identity/v3";
const PASSWORD_VARIABLE: &str = "SELECTEL_PASSWORD";

pub const AFTER_REFUSAL: &str = "Check `account_id`, `username`, `password` and `project_id`. The user must be \
    a service user with a role in the project; a control panel login or an API key does not work. A refused \
    login is tried again after 15 minutes, or when the credential changes, or when an admin asks.";

#[derive(Clone)]
pub struct Account {
    /// The account's number, which Keystone knows as the name of a domain.
    id: String,
    username: String,
    password: Secret,
    project_id: String,
    auth_url: Option<String>,
    cacert: Option<PathBuf>,
}

impl Account {
    pub fn from_config(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let mut required = |key, expected| table.text(key)?.ok_or_else(|| table.missing(key, expected));
        Ok(Self {
            id: required("account_id", "the account's number, in quotes")?,
            username: required("username", "the name of a service user")?,
            project_id: required("project_id", "the project's id")?,
            password: (table.secret("password")?)
                .ok_or_else(|| table.missing("password", "the service user's password"))?,
            auth_url: table.text("auth_url")?,
            cacert: table.path("cacert")?,
        })
    }

    pub fn from_variables(environment: &Environment) -> Result<Self, Error> {
        let required = |name: &str| {
            environment.var(name).map(str::to_owned).ok_or_else(|| {
                let remedy = format!("Set {name} too, or put the connection in a config file.");
                Error::config(format!("SELECTEL_ACCOUNT_ID is set, but {name} is not."), remedy)
            })
        };
        Ok(Self {
            id: required("SELECTEL_ACCOUNT_ID")?,
            username: required("SELECTEL_USERNAME")?,
            project_id: required("SELECTEL_PROJECT_ID")?,
            password: Secret::in_variable(PASSWORD_VARIABLE, environment),
            auth_url: environment.var("SELECTEL_AUTH_URL").map(str::to_owned),
            cacert: None,
        })
    }

    pub fn access(self) -> Result<Access, Error> {
        let credential = Credential::Password {
            user: Reference::InDomain(self.username, Box::new(Reference::Name(self.id))),
            password: self.password.reveal("password")?,
            // Selectel prints the id with dashes in places, and its Keystone refuses that form.
            project: Reference::Id(self.project_id.replace('-', "")),
        };
        let auth_url = parse_address(self.auth_url.as_deref().unwrap_or(KEYSTONE), "`auth_url`")?;
        Ok(Access { auth_url, credential, tls: Tls { cacert: self.cacert, ..Tls::default() } })
    }
}

pub fn named_by_variables(environment: &Environment) -> Option<&str> {
    environment.var("SELECTEL_ACCOUNT_ID").and(Some("selectel"))
}

pub fn discover(environment: &Environment) -> Vec<Result<Found, Error>> {
    let found = |name: &str| {
        let Account { id, username, project_id, auth_url, .. } = Account::from_variables(environment)?;
        let mut table = toml::toml! {
            account_id = id
            username = username
            password = { env = PASSWORD_VARIABLE }
            project_id = project_id
        };
        if let Some(address) = auth_url {
            parse_address(&address, "SELECTEL_AUTH_URL")?;
            table.insert("auth_url".to_owned(), address.into());
        }
        let note = Some(format!("Set {PASSWORD_VARIABLE} wherever Quarterdeck runs."));
        Ok(Found { name: name.to_owned(), table, source: "the SELECTEL_* variables".to_owned(), note })
    };
    Vec::from_iter(named_by_variables(environment).map(found))
}
