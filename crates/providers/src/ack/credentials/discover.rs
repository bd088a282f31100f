//! Turns the aliyun CLI's profiles, and a key pair in variables, into connections for the config file.

use toml::{Table, Value};

use super::account::{ADDRESSES, Account, KEY_PAIR, has_key_pair, parse_host, variable};
use super::profile::{Profile, default_file};
use crate::{Environment, Error, Found};

pub fn discover(environment: &Environment) -> Vec<Result<Found, Error>> {
    let mut found =
        match default_file(environment).filter(|file| file.exists()).map(|file| Profile::all(&file)) {
            Some(Ok(profiles)) => profiles.iter().map(|profile| from_profile(profile, environment)).collect(),
            Some(Err(error)) => vec![Err(error)],
            None => vec![],
        };
    found.extend(has_key_pair(environment).then(|| from_variables(environment)));
    found
}

fn from_profile(profile: &Profile, environment: &Environment) -> Result<Found, Error> {
    profile.credential()?;
    let mut table = addresses(environment)?;
    table.insert("profile".to_owned(), profile.name.as_str().into());
    // Written out, so that a change of the CLI's default region does not hide clusters.
    let note = match profile.region() {
        Ok(region) => {
            table.insert("regions".to_owned(), vec![region].into());
            "Add any other region that has clusters to `regions`."
        }
        Err(_) => "Give it `regions`, such as [\"cn-hangzhou\"].",
    };
    let name = format!("ack-{}", profile.name);
    Ok(Found { name, table, source: profile.describe(), note: Some(note.to_owned()) })
}

fn from_variables(environment: &Environment) -> Result<Found, Error> {
    let mut table = addresses(environment)?;
    table.insert("regions".to_owned(), Account::from_variables(environment)?.regions.into());
    let mut names = Vec::new();
    for key in KEY_PAIR {
        let Some((name, _)) = variable(environment, key) else { continue };
        table.insert(key.to_owned(), Table::from_iter([("env".to_owned(), name.as_str().into())]).into());
        names.push(name);
    }
    let note = Some(format!("Set {} wherever Quarterdeck runs.", names.join(" and ")));
    Ok(Found { name: "ack".to_owned(), table, source: "the ALIBABA_CLOUD_* variables".to_owned(), note })
}

fn addresses(environment: &Environment) -> Result<Table, Error> {
    let named = ADDRESSES.into_iter().filter_map(|key| Some((key, variable(environment, key)?)));
    named
        .map(|(key, (name, host))| Ok((key.to_owned(), Value::from(parse_host(host, &name)?.as_str()))))
        .collect()
}
