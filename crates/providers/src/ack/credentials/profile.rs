//! The profiles in the aliyun CLI's `config.json`.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use quarterdeck_core::document::text;
use serde_json::Value;

use super::account::parse_host;
use super::keys::Keys;
use super::role::Role;
use super::{Credential, check_region};
use crate::{Environment, Error};

const MODES: &str = "Use a profile in mode AK, StsToken or RamRoleArn, or give `access_key_id` and \
    `access_key_secret`. Quarterdeck runs no program and asks no other address for a credential.";
/// How long STS lets a role be assumed for, in seconds. A role's own limit may be lower.
const SESSION: RangeInclusive<u64> = 900..=43_200;

pub fn default_file(environment: &Environment) -> Option<PathBuf> {
    environment.home().map(|home| home.join(".aliyun/config.json"))
}

/// It holds secrets, so it has no `Debug`.
pub struct Profile {
    pub name: String,
    file: PathBuf,
    fields: Value,
}

impl Profile {
    pub fn all(file: &Path) -> Result<Vec<Self>, Error> {
        let unusable = |problem: String| {
            let remedy = "Write it with `aliyun configure`, or name the right file as `config_file`.";
            Error::config(format!("{} {problem}.", file.display()), remedy)
        };
        let bytes = std::fs::read(file).map_err(|cause| unusable(format!("cannot be read: {cause}")))?;
        let json = std::str::from_utf8(&bytes).ok().filter(|json| !json.contains('\0'));
        let json = json.ok_or_else(|| unusable("is not UTF-8 text; save it as that".to_owned()))?;
        // Read as a `Value`, since an error about a type would quote what it found.
        let mut whole: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|cause| unusable(format!("is not JSON: {cause}")))?;
        let Some(Value::Array(profiles)) = whole.get_mut("profiles").map(Value::take) else {
            return Err(unusable("has no list of `profiles`".to_owned()));
        };
        let profile =
            |fields: Value| Some(Self { name: text(&fields["name"])?, file: file.to_owned(), fields });
        Ok(profiles.into_iter().filter_map(profile).collect())
    }

    pub fn find(file: &Path, name: &str) -> Result<Self, Error> {
        let all = Self::all(file)?;
        let remedy = match Vec::from_iter(all.iter().map(|one| one.name.as_str())).join(", ").as_str() {
            "" => "Add it with `aliyun configure`.".to_owned(),
            names => format!("Name one of these: {names}."),
        };
        let found = all.into_iter().find(|one| one.name == name);
        found.ok_or_else(|| Error::config(format!("{} has no profile `{name}`.", file.display()), remedy))
    }

    pub fn describe(&self) -> String {
        format!("profile `{}` in {}", self.name, self.file.display())
    }

    pub fn region(&self) -> Result<String, Error> {
        let remedy = "Give the connection `regions`, such as [\"cn-hangzhou\"].";
        let region = self.get("region_id").ok_or_else(|| self.problem("has no `region_id`", remedy))?;
        check_region(region, &format!("`region_id` of the {}", self.describe()))
    }

    pub fn credential(&self) -> Result<Credential, Error> {
        let mode = self.get("mode").unwrap_or_default();
        let (token, role) = match mode.to_ascii_lowercase().as_str() {
            "ak" => (None, None),
            "ststoken" => (Some(self.require("sts_token")?), None),
            "ramrolearn" => (None, Some(self.role()?)),
            "" => return Err(self.problem("has no `mode`", MODES)),
            _ => return Err(self.problem(&format!("is in mode {mode:.40}, which is not supported"), MODES)),
        };
        let keys = Keys::new(self.require("access_key_id")?, self.require("access_key_secret")?, token)?;
        Ok(Credential { keys, role })
    }

    fn role(&self) -> Result<Role, Error> {
        let about = |key| format!("`{key}` of the {}", self.describe());
        let endpoint = self.get("sts_endpoint").map(|host| parse_host(host, &about("sts_endpoint")));
        let seconds = self.fields["expired_seconds"].as_u64().unwrap_or_default();
        Ok(Role {
            arn: self.require("ram_role_arn")?.to_owned(),
            session_name: self.get("ram_session_name").unwrap_or("quarterdeck").to_owned(),
            seconds: seconds.clamp(*SESSION.start(), *SESSION.end()),
            external_id: self.get("external_id").map(str::to_owned),
            endpoint: endpoint.transpose()?,
            region: self
                .get("sts_region")
                .map(|name| check_region(name, &about("sts_region")))
                .transpose()?,
        })
    }

    /// The CLI writes a key that does not apply as an empty string.
    fn get(&self, key: &str) -> Option<&str> {
        self.fields[key].as_str().map(str::trim).filter(|value| !value.is_empty())
    }

    fn require(&self, key: &str) -> Result<&str, Error> {
        self.get(key)
            .ok_or_else(|| self.problem(&format!("has no `{key}`"), "Complete it with `aliyun configure`."))
    }

    fn problem(&self, problem: &str, remedy: &str) -> Error {
        Error::config(format!("The {} {problem}.", self.describe()), remedy)
    }
}
