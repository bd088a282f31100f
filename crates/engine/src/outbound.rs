//! The HTTP client for all but providers: webhooks and the identity provider.

use std::time::Duration;

/// It follows no redirect, and shows a proxy nothing that `is_plain` http.
pub fn http_client(is_plain: bool, patience: Duration) -> reqwest::Result<reqwest::Client> {
    let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(patience);
    let http = if is_plain { http.no_proxy() } else { http };
    http.user_agent("Quarterdeck").build()
}
