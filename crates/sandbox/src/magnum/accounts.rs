//! The projects and users, and the files that lead to them. The `lab-*` clouds mirror `tests/labs/magnum`.

use serde_json::json;

use crate::keystone::{self, Credential, Keystone};

pub const REGION: &str = "RegionOne";
pub const SCIENCE: &str = "science";
pub const STAGING: &str = "staging";
pub const OWNER: &str = "demo";
pub const COLLEAGUE: &str = "colleague";

pub struct Accounts {
    lab: Credential,
    staging: Credential,
}

impl Accounts {
    pub fn enrol(keystone: &Keystone) -> Self {
        keystone.add_user(OWNER, &[SCIENCE, STAGING], "member");
        keystone.add_user(COLLEAGUE, &[SCIENCE, STAGING], "member");
        keystone.add_user("reader", &[SCIENCE], "reader");
        keystone.add_user("admin", &["admin"], "admin");
        Self {
            lab: keystone.add_credential("lab", OWNER, SCIENCE, true),
            staging: keystone.add_credential("console", OWNER, STAGING, false),
        }
    }

    pub fn clouds_yaml(&self, keystone: &Keystone) -> String {
        let password = |user: &str, project: &str| {
            let auth = vec![
                ("username", user.to_owned()),
                ("password", keystone.password(user).unwrap_or_default()),
                ("project_name", project.to_owned()),
                ("user_domain_name", "Default".to_owned()),
                ("project_domain_name", "Default".to_owned()),
            ];
            ("password", auth)
        };
        let credential = |credential: &Credential| {
            let auth = vec![
                ("application_credential_id", credential.id.clone()),
                ("application_credential_secret", credential.secret.clone()),
            ];
            ("v3applicationcredential", auth)
        };
        let clouds = [
            (SCIENCE, password(OWNER, SCIENCE)),
            (STAGING, credential(&self.staging)),
            ("lab-password", password(OWNER, SCIENCE)),
            ("lab-appcred", credential(&self.lab)),
            ("lab-admin", password("admin", "admin")),
            ("lab-colleague", password(COLLEAGUE, SCIENCE)),
            ("lab-reader", password("reader", SCIENCE)),
        ];
        let mut text = "clouds:\n".to_owned();
        for (name, (auth_type, auth)) in clouds {
            text += &format!("  {name}:\n    auth_type: {auth_type}\n    auth:\n");
            for (key, value) in [("auth_url", format!("{}/v3", keystone.url))].into_iter().chain(auth) {
                // A JSON string is a quoted YAML string.
                text += &format!("      {key}: {}\n", json!(value));
            }
            text +=
                &format!("    region_name: {REGION}\n    interface: public\n    identity_api_version: 3\n");
        }
        text
    }
}

/// Each project of the estate has a cloud and a connection of the same name.
pub fn connections() -> Vec<String> {
    let table = |(name, env)| {
        format!(
            "[connections.{name}]\nprovider = \"magnum\"\nclouds_yaml = \"clouds.yaml\"\ncloud = \"{name}\"\n\
             labels = {{ env = \"{env}\" }}\n"
        )
    };
    [(SCIENCE, "prod"), (STAGING, "staging")].map(table).into()
}

pub fn connection_of(project_id: &str) -> Option<&'static str> {
    [SCIENCE, STAGING].into_iter().find(|name| keystone::project_id(name) == project_id)
}
