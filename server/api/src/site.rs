//! Where the console is served, as browsers see it.

use std::sync::Arc;
use std::time::Duration;

use axum_extra::extract::cookie::{Cookie, SameSite};
use url::{Host, Position, Url};

use crate::Asset;
use crate::sso::Sso;

/// It has to fit in a cookie.
const LONGEST_PAGE: usize = 2000;

pub struct Site {
    pub public_url: Url,
    /// Whether a proxy in front adds the caller's address to `X-Forwarded-For`.
    pub behind_proxy: bool,
    pub simulated: bool,
    pub notice: Option<String>,
    pub sso: Option<Arc<Sso>>,
    pub assets: &'static [Asset],
}

impl Site {
    pub fn at(public_url: Url) -> Self {
        Self { public_url, behind_proxy: false, simulated: false, notice: None, sso: None, assets: &[] }
    }

    /// The secret is in the fragment, which browsers send to no server and no log.
    pub fn link(&self, secret: &str) -> String {
        format!("{}/welcome#{secret}", self.public_url.origin().ascii_serialization())
    }

    /// What the identity provider must know as this client's redirect URI.
    pub fn sso_callback(&self) -> String {
        format!("{}/sso/callback", self.public_url.origin().ascii_serialization())
    }

    /// The path and query of `asked`, if it is a page of ours; otherwise the overview's.
    pub(crate) fn own_page(&self, asked: &str) -> String {
        let url = self.public_url.join(asked).ok().filter(|url| url.origin() == self.public_url.origin());
        let page = url.map(|url| url[Position::BeforePath..Position::AfterQuery].to_owned());
        // A browser would take a second slash for the start of a host's name.
        let is_page = |page: &String| !["//", "/api/", "/sso/"].iter().any(|start| page.starts_with(start));
        page.filter(|page| page.starts_with('/') && is_page(page) && page.len() <= LONGEST_PAGE)
            .unwrap_or_else(|| "/".to_owned())
    }

    pub(crate) fn task_link(&self, id: &str) -> String {
        format!("{}/tasks/{id}", self.public_url.origin().ascii_serialization())
    }

    pub(crate) fn wall_link(&self, secret: &str) -> String {
        format!("{}/wall#{secret}", self.public_url.origin().ascii_serialization())
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.public_url.scheme() == "https"
    }

    /// Cookies ignore ports, so the name keeps two servers on one host from signing each other out.
    pub(crate) fn cookie_name(&self) -> String {
        let port = self.public_url.port().map(|port| format!("_{port}")).unwrap_or_default();
        format!("{}quarterdeck{port}", if self.is_secure() { "__Host-" } else { "" })
    }

    /// It is apart from the session's, so that signing in and out on a screen leaves it paired.
    pub(crate) fn screen_cookie_name(&self) -> String {
        self.cookie_name() + "_screen"
    }

    /// For the secret of a screen that is showing a code. Its old credential stays until the new one is paired, since
    /// it may only be that the server is on the wrong database for a while.
    pub(crate) fn pairing_cookie_name(&self) -> String {
        self.cookie_name() + "_pairing"
    }

    /// Strict costs nothing here: pages need no cookie, and their own requests are same-site.
    pub(crate) fn cookie(&self, name: String, secret: String, lifetime: Duration) -> Cookie<'static> {
        let cookie = Cookie::build((name, secret)).path("/").max_age(lifetime.try_into().unwrap_or_default());
        cookie.http_only(true).same_site(SameSite::Strict).secure(self.is_secure()).build()
    }

    pub(crate) fn asset(&self, path: &str) -> Option<&'static Asset> {
        self.assets.iter().find(|asset| asset.path == path)
    }

    /// Whether an `Origin` header is ours. The loopback names count as one.
    pub(crate) fn is_origin(&self, origin: &str) -> bool {
        let (Ok(theirs), ours) = (origin.parse::<Url>(), &self.public_url) else { return false };
        let same_host = theirs.host() == ours.host() || (is_loopback(&theirs) && is_loopback(ours));
        same_host && theirs.scheme() == ours.scheme() && theirs.port() == ours.port()
    }
}

/// Whether a secret may be sent there: over TLS, or to this machine.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_returns_to_a_page_of_ours_only() {
        let site = Site::at("https://deck.example.com".parse().unwrap());
        assert_eq!(site.own_page("/tasks?q=a%20b&state=failed"), "/tasks?q=a%20b&state=failed");
        assert_eq!(site.own_page("https://deck.example.com/clusters#x"), "/clusters");
        for elsewhere in [
            "https://example.org/a",
            "//example.org/a",
            "/\\example.org/a",
            "/\t/example.org",
            "/.//example.org",
            "https://deck.example.com//example.org",
            "https://deck.example.com@example.org/a",
            "http://deck.example.com/a",
            "blob:https://deck.example.com/a",
            "javascript:alert(1)",
            "/api/v1/tasks.csv",
            "/sso/start",
        ] {
            assert_eq!(site.own_page(elsewhere), "/", "{elsewhere}");
        }
    }

    #[test]
    fn only_the_exact_origin_is_ours() {
        for (ours, theirs, same) in [
            ("https://deck.example.com", "https://deck.example.com", true),
            ("https://deck.example.com", "http://deck.example.com", false),
            ("https://deck.example.com", "https://deck.example.com.example.org", false),
            ("https://deck.example.com", "https://localhost", false),
            ("http://127.0.0.1:8080", "http://localhost:8080", true),
            ("http://127.0.0.1:8080", "http://[::1]:8080", true),
            ("http://127.0.0.1:8080", "http://127.0.0.1:8081", false),
            ("http://127.0.0.1:8080", "null", false),
        ] {
            assert_eq!(Site::at(ours.parse().unwrap()).is_origin(theirs), same, "{ours} {theirs}");
        }
    }
}
