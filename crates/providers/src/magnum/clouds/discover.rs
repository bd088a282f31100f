//! Turns the clouds that OpenStack's client would find into connections for the config file.

use std::path::Path;

use toml::{Table, Value};

use super::cloud::{Cloud, INLINE, PASSWORD, PATHS, variable_for};
use super::files::{Files, beside};
use super::{Source, about};
use crate::transport::check_scheme;
use crate::{Environment, Error, Found};

pub fn discover(environment: &Environment) -> Vec<Result<Found, Error>> {
    let mut found = match Files::read(None, None, environment) {
        Ok(Some(files)) => {
            let one = |name| from_file(&files, name).map_err(|error| about(&files.describe(name), error));
            files.names().into_iter().map(one).collect()
        }
        Ok(None) => vec![],
        Err(error) => vec![Err(error)],
    };
    if environment.var("OS_AUTH_URL").is_some() && environment.var("OS_CLOUD").is_none() {
        let source = Source::from_variables(environment);
        found.push(from_openrc(&source).map_err(|error| about(source.origin, error)));
    }
    found
}

fn from_file(files: &Files<'_>, name: &str) -> Result<Found, Error> {
    let path = |path: &Path| Value::from(path.to_string_lossy().into_owned());
    let mut table = Table::new();
    table.insert("clouds_yaml".to_owned(), path(&files.clouds_yaml));
    table.insert("cloud".to_owned(), name.into());
    if let Some(secure) = &files.secure_yaml
        && files.secure_yaml != beside(&files.clouds_yaml, "secure")
    {
        table.insert("secure_yaml".to_owned(), path(secure));
    }
    let cloud = files.cloud(name)?.in_region(None);
    let note = complete(&mut table, cloud.secret_key()?, cloud)?;
    Ok(Found { name: name.to_owned(), table, source: files.describe(name), note })
}

fn from_openrc(source: &Source) -> Result<Found, Error> {
    let mut cloud = source.inline.clone();
    let secret_key = cloud.secret_key()?;
    let mut table = Table::new();
    for key in INLINE.into_iter().chain(PATHS) {
        // The config file has no `auth_type`: these keys would choose the kind of login.
        let unused = secret_key == PASSWORD && key.starts_with("application_credential");
        if let Some(value) = cloud.get(key).filter(|_| !unused) {
            table.insert(key.to_owned(), value.into());
        }
    }
    if cloud.tls()?.insecure {
        table.insert("insecure".to_owned(), true.into());
    }
    if let Some(regions) = &source.regions {
        table.insert("regions".to_owned(), regions.clone().into());
        cloud.choose_regions(regions);
    }
    cloud.keys.remove(secret_key);
    let note = complete(&mut table, secret_key, cloud.in_region(None))?;
    let name = cloud.get("project_name").unwrap_or("openstack").to_owned();
    Ok(Found { name, table, source: source.origin.to_owned(), note })
}

/// Refers to a variable if `cloud` has no secret, checks the rest, and says what is left to do.
fn complete(table: &mut Table, key: &str, mut cloud: Cloud) -> Result<Option<String>, Error> {
    let mut notes = Vec::new();
    if cloud.get(key).is_none() {
        let variable = variable_for(key);
        notes.push(format!("Set {variable} where Quarterdeck runs."));
        table.insert(key.to_owned(), Table::from_iter([("env".to_owned(), variable.clone().into())]).into());
        cloud.set(key, variable);
    }
    if let Err(error) = check_scheme(&cloud.access()?.auth_url, false) {
        notes.push(error.message);
        notes.extend(error.remedy);
    }
    Ok((!notes.is_empty()).then(|| notes.join(" ")))
}
