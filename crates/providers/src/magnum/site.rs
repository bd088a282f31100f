//! A cloud's regions and the addresses in each, from its keys and from Keystone's catalog.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use url::Url;

use super::clouds::Cloud;
use crate::Error;
use crate::keystone::Token;
use crate::transport::{join, parse_address};

const MAGNUM: &[&str] =
    &["container-infra", "container-infrastructure", "container-infrastructure-management"];
const OVERRIDE: &str = "container_infra_endpoint_override";

/// It lasts as long as one token, so an upgraded cloud is noticed at the next login.
pub struct Site {
    cloud: Cloud,
    max_microversions: Mutex<BTreeMap<Url, u32>>,
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        self.cloud == other.cloud
    }
}

impl Site {
    pub fn new(cloud: Cloud) -> Self {
        Self { cloud, max_microversions: Mutex::default() }
    }

    pub fn max_microversions(&self) -> MutexGuard<'_, BTreeMap<Url, u32>> {
        self.max_microversions.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the region has another Keystone or credential than the first.
    pub fn has_own_login(&self, region: &str) -> Result<bool, Error> {
        let (first, this) =
            (self.cloud.in_region(None).access()?, self.cloud.in_region(Some(region)).access()?);
        Ok(first.fingerprint() != this.fingerprint() || first.tls != this.tls)
    }

    pub fn regions(&self, token: &Token) -> Result<Vec<String>, Error> {
        let mut regions: Vec<String> = self.cloud.regions.iter().map(|(name, _)| name.clone()).collect();
        if regions.is_empty() {
            regions = token.regions(MAGNUM, self.cloud.interface());
        }
        if regions.is_empty() && self.cloud.get(OVERRIDE).is_some() {
            regions.push("default".to_owned());
        }
        // Regions that are overridden to one address would each show the same clusters.
        let mut seen = BTreeSet::new();
        regions.retain(|name| {
            seen.insert(self.cloud.in_region(Some(name)).get(OVERRIDE).unwrap_or(name).to_owned())
        });
        if regions.is_empty() {
            return Err(no_magnum(token, self.cloud.interface(), "any region"));
        }
        Ok(regions)
    }

    /// Ends in `/v1`, once.
    pub fn magnum(&self, token: &Token, region: &str) -> Result<Url, Error> {
        let cloud = self.cloud.in_region(Some(region));
        let address = cloud.get(OVERRIDE).or(token.endpoint(MAGNUM, cloud.interface(), region));
        let address =
            address.ok_or_else(|| no_magnum(token, cloud.interface(), &format!("the region {region}")))?;
        versioned(parse_address(address.trim_end_matches('/'), "Magnum's address")?, "v1")
    }

    /// The address of a service that only helps to fill in forms. `version` is what its paths start with,
    /// where catalogs leave that out.
    pub fn neighbour(&self, token: &Token, region: &str, kind: &str, version: Option<&str>) -> Option<Url> {
        let cloud = self.cloud.in_region(Some(region));
        let listed = token.endpoint(&[kind], cloud.interface(), region);
        let address = cloud.get(&format!("{kind}_endpoint_override")).or(listed)?;
        let url = parse_address(address.trim_end_matches('/'), kind).ok()?;
        match version {
            Some(version) => versioned(url, version).ok(),
            None => Some(url),
        }
    }
}

fn versioned(url: Url, version: &str) -> Result<Url, Error> {
    if url.path().rsplit('/').next() == Some(version) { Ok(url) } else { join(&url, &[version]) }
}

fn no_magnum(token: &Token, interface: &str, place: &str) -> Error {
    let offered = token.regions(MAGNUM, interface);
    let remedy = if offered.is_empty() {
        format!("Ask the operator whether the cloud offers Magnum. Check `interface`, or set `{OVERRIDE}`.")
    } else {
        format!(
            "Set the connection's `regions` to those that have it: {}. Letter case matters.",
            offered.join(", ")
        )
    };
    Error::config(format!("The cloud's catalog has no {interface} endpoint for Magnum in {place}."), remedy)
}
