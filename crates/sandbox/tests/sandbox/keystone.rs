//! Logging in, and losing the login.

use std::time::Duration;

use quarterdeck_sandbox::Options;
use serde_json::json;

use crate::client::{Rig, http};

#[tokio::test]
async fn bad_logins_are_refused_as_keystone_refuses_them() {
    let (rig, _) = Rig::with_web().await;
    for (cloud, pointer, value, status) in [
        ("lab-password", "/auth/identity/password/user/password", json!("wrong"), 401),
        ("lab-password", "/auth/identity/password/user/domain", json!({"id": "Default"}), 401),
        ("lab-password", "/auth/scope/project", json!({"name": "science"}), 400),
        ("lab-password", "/auth/scope/project/name", json!("admin"), 401),
        ("lab-password", "/auth", json!([7]), 400),
        ("lab-appcred", "/auth/identity/application_credential/id", json!("unknown"), 404),
        ("lab-appcred", "/auth/identity/application_credential/secret", json!("wrong"), 401),
    ] {
        let mut body = rig.login_body(cloud);
        *body.pointer_mut(pointer).unwrap() = value;
        assert_eq!(rig.log_in(&body).await.status(), status, "{pointer}");
    }
    assert_eq!(http().get(rig.auth_url().trim_end_matches("/v3")).send().await.unwrap().status(), 300);
}

#[tokio::test]
async fn tokens_expire() {
    let rig = Rig::start(Options { token_lifetime: Duration::ZERO, ..Options::default() }).await;
    assert_eq!(rig.session("science").await.get("/clusters").await.0, 401);
}

#[tokio::test]
async fn roles_passwords_and_tokens_change_behind_our_back() {
    let (rig, api) = Rig::with_web().await;
    let magnum = rig.sandbox.magnum();
    magnum.set_roles("demo", &["reader"]).unwrap();
    assert_eq!((api.get("/clusters").await.0, api.create("new").await), (200, 403));
    magnum.revoke_tokens();
    assert_eq!(api.get("/clusters").await.0, 401);

    magnum.set_password("demo", "changed").unwrap();
    assert_eq!(rig.log_in(&rig.login_body("lab-password")).await.status(), 401);
    let old_password = &rig.login_body("lab-password")["auth"]["identity"]["password"]["user"]["password"];
    for secret in [&api.token, "changed", old_password.as_str().unwrap()] {
        assert!(rig.sandbox.secrets().iter().any(|known| known == secret));
    }
}
