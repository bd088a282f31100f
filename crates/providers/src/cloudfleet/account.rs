//! A connection's keys, from the config file or from Cloudfleet's usual variables.

use std::path::PathBuf;

use secrecy::ExposeSecret;
use toml::{Table as Keys, Value};
use url::Url;

use super::login::Access;
use crate::config::Table;
use crate::transport::{Tls, check_scheme, parse_address};
use crate::{ConfigError, Environment, Error, Found, Secret};

/// The key, the variable, and what it is.
const CREDENTIAL: [(&str, &str, &str); 3] = [
    ("organization_id", "CLOUDFLEET_ORGANIZATION_ID", "the organization's UUID"),
    ("token_id", "CLOUDFLEET_ACCESS_TOKEN_ID", "the id of an API token"),
    ("token_secret", "CLOUDFLEET_ACCESS_TOKEN_SECRET", "the secret of that API token"),
];
/// The key, the variable, and the default.
const ADDRESSES: [(&str, &str, &str); 2] = [
    ("endpoint", "CLOUDFLEET_ENDPOINT", "https://api.cloudfleet.ai/v1"),
    ("auth_url", "CLOUDFLEET_AUTH_SERVER", "https://accounts.cloudfleet.ai"),
];

/// In the order of the tables above.
pub struct Account {
    credential: [Secret; 3],
    addresses: [String; 2],
    pub cacert: Option<PathBuf>,
}

impl Account {
    pub fn from_config(table: &mut Table<'_>) -> Result<Self, ConfigError> {
        let [organization, id, secret] =
            CREDENTIAL.map(|(key, _, what)| table.secret(key)?.ok_or_else(|| table.missing(key, what)));
        let [endpoint, auth_url] = ADDRESSES.map(|(key, _, default)| {
            let usable = |text: String| parse_address(&text, key).is_ok().then_some(text);
            let given = table.parse(key, &format!("an address such as \"{default}\""), usable)?;
            Ok(given.unwrap_or_else(|| default.to_owned()))
        });
        Ok(Self {
            credential: [organization?, id?, secret?],
            addresses: [endpoint?, auth_url?],
            cacert: table.path("cacert")?,
        })
    }

    pub fn from_variables(environment: &Environment) -> Self {
        Self {
            credential: CREDENTIAL.map(|(_, variable, _)| Secret::in_variable(variable, environment)),
            addresses: ADDRESSES
                .map(|(_, variable, default)| environment.var(variable).unwrap_or(default).to_owned()),
            cacert: None,
        }
    }

    /// The credential as its files hold it now, and the API's address.
    pub fn load(&self) -> Result<(Access, Url), Error> {
        let [organization, id, secret] =
            [0, 1, 2].map(|index| self.credential[index].reveal(CREDENTIAL[index].0));
        let [endpoint, auth_url] = self.urls();
        let access = Access {
            auth_url: auth_url?,
            organization: organization?.expose_secret().to_owned(),
            token_id: id?.expose_secret().to_owned(),
            token_secret: secret?,
            tls: Tls { cacert: self.cacert.clone(), ..Tls::default() },
        };
        Ok((access, endpoint?))
    }

    fn urls(&self) -> [Result<Url, Error>; 2] {
        [0, 1].map(|index| {
            let (_, variable, default) = ADDRESSES[index];
            // Only a variable can be wrong here: the config file's were checked as it was read.
            parse_address(&self.addresses[index], variable)
                .map_err(|error| error.with_remedy(format!("It should look like {default}.")))
        })
    }
}

pub fn named_by_variables(environment: &Environment) -> Option<&str> {
    CREDENTIAL.iter().any(|(_, variable, _)| environment.var(variable).is_some()).then_some("cloudfleet")
}

pub fn discover(environment: &Environment) -> Vec<Result<Found, Error>> {
    Vec::from_iter(named_by_variables(environment).map(|name| found(name, environment)))
}

fn found(name: &str, environment: &Environment) -> Result<Found, Error> {
    let (mut table, mut notes) = (Keys::new(), Vec::new());
    for (key, variable, _) in CREDENTIAL {
        let value = environment.var(variable);
        notes.extend(value.is_none().then(|| format!("Set {variable} where Quarterdeck runs.")));
        let reference = || Keys::from_iter([("env".to_owned(), variable.into())]).into();
        table.insert(
            key.to_owned(),
            value.filter(|_| key == "organization_id").map_or_else(reference, Value::from),
        );
    }
    for ((key, variable, _), url) in ADDRESSES.into_iter().zip(Account::from_variables(environment).urls()) {
        if let Err(error) = check_scheme(&url?, false) {
            notes.extend([error.message].into_iter().chain(error.remedy));
        }
        table.extend(environment.var(variable).map(|address| (key.to_owned(), address.into())));
    }
    let note = (!notes.is_empty()).then(|| notes.join(" "));
    Ok(Found { name: name.to_owned(), table, source: "the CLOUDFLEET_* variables".to_owned(), note })
}
