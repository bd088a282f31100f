//! Where a connection's keys come from, and which of them sign now.

mod account;
mod discover;
mod keyring;
mod keys;
mod profile;
mod role;

pub use account::{Account, named_by_variables};
pub use discover::discover;
pub use keyring::Keyring;
pub use keys::Keys;
use role::Role;
use url::Url;

use super::acs3;
use crate::transport::parse_address;
use crate::{Error, Login};

/// Keys, and the role that they are to assume, if any.
#[derive(Clone)]
pub struct Credential {
    keys: Keys,
    role: Option<Role>,
}

/// A connection's settings, as its files stand now.
#[derive(Clone)]
pub struct Access {
    credential: Credential,
    pub regions: Vec<String>,
    /// In place of every region's address.
    endpoint: Option<Url>,
    sts_endpoint: Option<Url>,
}

impl Access {
    /// No call here says whose a key is. So a role stands for its account, and a key for itself: better to take
    /// a rotated key for another account than another account's key for this one.
    pub fn login(&self) -> Login {
        let Credential { keys, role } = &self.credential;
        let (account, account_name) = match role.as_ref().map(|role| role.parts().unwrap_or((&role.arn, "?")))
        {
            Some((account, role)) => (account.to_owned(), format!("Alibaba Cloud {account} (role {role})")),
            None => {
                let end = keys.id.get(keys.id.len().saturating_sub(4)..).unwrap_or_default();
                (format!("key-{:.16}", acs3::hash(keys.id.as_bytes())), format!("Alibaba Cloud (key …{end})"))
            }
        };
        Login { account, account_name, regions: self.regions.clone() }
    }

    /// Differs between credentials that may see different clusters.
    pub fn scope(&self) -> String {
        let who = self.credential.role.as_ref().map_or(&self.credential.keys.id, |role| &role.arn);
        acs3::hash(format!("{who} {}", self.endpoint.as_ref().map_or("", Url::as_str)).as_bytes())
    }

    pub fn address(&self, region: &str) -> Result<Url, Error> {
        let region = check_region(region, "The region")?;
        let usual = || parse_address(&format!("https://cs.{region}.aliyuncs.com"), "The region's address");
        self.endpoint.clone().map_or_else(usual, Ok)
    }

    /// Whoever sets `endpoint` has said where calls may go, so STS is then looked for there too, unless it is
    /// named.
    fn sts_address(&self, role: &Role) -> Result<Url, Error> {
        let host = role.region.as_ref().map_or("sts".to_owned(), |region| format!("sts.{region}"));
        let usual = || parse_address(&format!("https://{host}.aliyuncs.com"), "STS's address");
        let named = self.sts_endpoint.as_ref().or(role.endpoint.as_ref()).or(self.endpoint.as_ref());
        named.cloned().map_or_else(usual, Ok)
    }

    /// Differs whenever a call might be answered differently.
    fn fingerprint(&self) -> String {
        format!("{} {:?}", self.credential.keys.fingerprint(), self.credential.role)
    }
}

/// A region becomes part of a host name.
fn is_region(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

fn check_region(name: &str, what: &str) -> Result<String, Error> {
    if is_region(name) {
        return Ok(name.to_owned());
    }
    let remedy = "It should look like cn-hangzhou: lower-case letters, digits and hyphens.";
    Err(Error::config(format!("{what} is not a region's id."), remedy))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sts_is_where_it_is_named_and_else_beside_ack() {
        let url = |host: Option<&str>| host.map(|host| Url::parse(&format!("https://{host}")).unwrap());
        let cases = [
            (None, None, None, None, "sts.aliyuncs.com"),
            (None, None, None, Some("eu-west-1"), "sts.eu-west-1.aliyuncs.com"),
            (None, None, Some("ack.example"), Some("eu-west-1"), "ack.example"),
            (None, Some("profile.example"), Some("ack.example"), None, "profile.example"),
            (Some("sts.example"), Some("profile.example"), Some("ack.example"), None, "sts.example"),
        ];
        for (named, in_profile, endpoint, region, expected) in cases {
            let role = Role {
                arn: String::new(),
                session_name: String::new(),
                seconds: 900,
                external_id: None,
                endpoint: url(in_profile),
                region: region.map(str::to_owned),
            };
            let credential = Credential { keys: Keys::new("id", "secret", None).unwrap(), role: None };
            let access =
                Access { credential, regions: vec![], endpoint: url(endpoint), sts_endpoint: url(named) };
            assert_eq!(access.sts_address(&role).unwrap().host_str(), Some(expected));
            let ack = access.address("cn-beijing").unwrap();
            assert_eq!(ack.host_str(), endpoint.or(Some("cs.cn-beijing.aliyuncs.com")));
            assert!(access.address("example.org/").is_err());
        }
    }
}
