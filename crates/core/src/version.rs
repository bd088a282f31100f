//! Kubernetes versions, compared as numbers.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A line of releases, such as 1.35. Upgrades and ends of life go by these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Minor(pub u32, pub u32);

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl FromStr for Minor {
    type Err = &'static str;

    /// A patch number is refused, since it would be ignored.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_bare = text.split(['.', '-', '+']).count() == 2;
        Version::parse(text)
            .filter(|_| is_bare)
            .map(Version::line)
            .ok_or("must be a minor version, such as 1.35")
    }
}

impl TryFrom<String> for Minor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Minor> for String {
    fn from(minor: Minor) -> Self {
        minor.to_string()
    }
}

/// The numbers of a version such as `1.9`, `v1.35.10` or `1.35.7-aliyun.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
    /// The number that ends a vendor's suffix, or 0.
    pub build: u32,
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches(['v', 'V']);
        let (release, suffix) = text.split_once(['-', '+']).unwrap_or((text, ""));
        let mut parts = release.split('.').map(str::parse::<u32>);
        let (major, minor) = (parts.next()?.ok()?, parts.next()?.ok()?);
        let patch = parts.next().unwrap_or(Ok(0)).ok()?;
        let build = suffix.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|n| n.parse().ok());
        parts.next().is_none().then_some(Self { major, minor, patch, build: build.unwrap_or(0) })
    }

    pub fn line(self) -> Minor {
        Minor(self.major, self.minor)
    }

    /// Whether both are the same upstream release, whatever their vendors add.
    pub fn same_release(self, other: Self) -> bool {
        Self { build: other.build, ..self } == other
    }

    /// Whether it is an earlier upstream release than `other`.
    pub fn precedes(self, other: Self) -> bool {
        self < other && !self.same_release(other)
    }

    /// Text that sorts as the numbers do.
    pub fn sort_key(self) -> String {
        format!("{:010}.{:010}.{:010}.{:010}", self.major, self.minor, self.patch, self.build)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_as_numbers() {
        let rising =
            ["1.9", "1.10", "v1.35.2", "1.35.7-aliyun.1", "1.35.7-aliyun.2", "1.35.7-aliyun.10", "v1.35.10"];
        for pair in rising.windows(2) {
            let (low, high) = (Version::parse(pair[0]).unwrap(), Version::parse(pair[1]).unwrap());
            assert!(low < high && low.sort_key() < high.sort_key(), "{pair:?}");
        }
    }

    #[test]
    fn what_is_not_a_version_is_none() {
        for text in ["", "v", "1", "latest", "1.x.x-cfke.x", "1.2.3.4", "1.99999999999", "1..2"] {
            assert_eq!(Version::parse(text), None, "{text}");
        }
    }
}
