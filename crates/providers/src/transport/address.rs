//! Which addresses may be called, and how an id becomes part of one.

use url::{Host, Url};

use crate::{Error, ErrorKind};

/// A provider's base address. `what` names it in errors, which do not quote what may hold a password.
pub(crate) fn parse_address(text: &str, what: &str) -> Result<Url, Error> {
    let refuse = |problem: &str| {
        Error::config(format!("{what} {problem}."), "It should look like https://cloud.example.org:5000/v3.")
    };
    let url = Url::parse(text).map_err(|cause| refuse(&format!("is not an address: {cause}")))?;
    if !matches!(url.scheme(), "http" | "https") {
        Err(refuse("does not start with https://"))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(refuse("holds a user name or a password"))
    } else if url.query().is_some() || url.fragment().is_some() {
        Err(refuse("holds a `?` or a `#`"))
    } else {
        Ok(url)
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub(crate) fn check_scheme(url: &Url, allow_http: bool) -> Result<(), Error> {
    if url.scheme() == "https" || is_loopback(url) || allow_http {
        return Ok(());
    }
    Err(Error::config(
        format!("{} is plain http, which would expose the credential.", url.origin().ascii_serialization()),
        "Use an https address, or set `allow_http = true` on the connection if you trust the network.",
    ))
}

/// `base` followed by `segments`, each percent-encoded.
pub(crate) fn join(base: &Url, segments: &[&str]) -> Result<Url, Error> {
    let unusable = || Error::new(ErrorKind::Invalid, "An id cannot be part of an address.", "Check the id.");
    // These have no encoding: they would vanish, and the call would reach the resource's parent.
    if segments.iter().any(|part| matches!(*part, "" | "." | "..") || part.contains(char::is_control)) {
        return Err(unusable());
    }
    let mut url = base.clone();
    url.path_segments_mut().map_err(|()| unusable())?.pop_if_empty().extend(segments);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_for_loopback_unless_allowed() {
        let cases = [
            ("https://cloud.example", true),
            ("http://127.0.0.2:5000", true),
            ("http://[::1]:5000", true),
            ("http://LOCALHOST", true),
            ("http://localhost.example", false),
            ("http://127.0.0.1.example", false),
            ("http://192.0.2.1", false),
        ];
        for (address, accepted) in cases {
            let url = parse_address(address, "It").unwrap();
            assert_eq!(check_scheme(&url, false).is_ok(), accepted, "{address}");
            assert!(check_scheme(&url, true).is_ok());
        }
    }

    #[test]
    fn an_id_stays_one_segment() {
        let base = Url::parse("https://cloud.example/magnum/v1/").unwrap();
        let url = join(&base, &["clusters", "a/../b?c#d%2e e"]).unwrap();
        assert_eq!(url.as_str(), "https://cloud.example/magnum/v1/clusters/a%2F..%2Fb%3Fc%23d%252e%20e");
        for id in ["", ".", "..", ".\t."] {
            assert!(join(&base, &["clusters", id]).is_err(), "{id:?}");
        }
    }
}
