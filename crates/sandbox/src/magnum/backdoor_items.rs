//! Changes behind the console's back to what is not a cluster.

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Magnum;
use super::accounts::SCIENCE;
use super::catalog::DEFAULT_VERSION;
use super::model::Time;
use crate::keystone;
use crate::provider::NotFound;

impl Magnum {
    /// Adds a private template like `k8s-v1.31.4` to `science`, and returns its uuid.
    pub fn add_template(&self, name: &str) -> String {
        self.meddle().add_template(name, DEFAULT_VERSION).uuid().to_owned()
    }

    /// Sets a top-level field of a template, known to Magnum or not.
    pub fn set_template(&self, template: &str, field: &str, value: impl Into<Value>) -> Result<(), NotFound> {
        let mut cloud = self.meddle();
        let row = cloud.templates.iter_mut().find(|row| row.answers_to(template));
        row.ok_or_else(|| no_template(template))?.0.insert(field.to_owned(), value.into());
        Ok(())
    }

    /// A template's document.
    pub fn template(&self, template: &str) -> Option<Value> {
        let cloud = self.cloud();
        Some(cloud.template(template)?.document(&cloud.url))
    }

    /// Limits the clusters of `science`, `staging` or `admin`, and returns the project's id.
    pub fn set_quota(&self, project: &str, limit: u32) -> String {
        let id = keystone::project_id(project);
        self.meddle().set_quota(&id, limit);
        id
    }

    /// Adds a federation with this host to the host's project, and returns its uuid.
    pub fn add_federation(&self, name: &str, host: &str) -> Result<String, NotFound> {
        let host = self.cluster(host).ok_or_else(|| NotFound(format!("cluster {host}")))?;
        let uuid = Uuid::new_v4().to_string();
        let federation = json!({
            "uuid": uuid, "name": name, "hostcluster_id": host["uuid"], "member_ids": [], "status": "CREATE_COMPLETE",
            "status_reason": null, "properties": {"dns-zone": "sandbox.invalid."},
            "created_at": Time(Timestamp::now()), "updated_at": null,
        });
        let project =
            host["project_id"].as_str().map_or_else(|| keystone::project_id(SCIENCE), str::to_owned);
        self.meddle().federations.push((project, federation));
        Ok(uuid)
    }

    /// Makes the list of services show the conductor as down, or as up again. Its work goes on.
    pub fn set_service_down(&self, down: bool) {
        self.cloud().service_down_since = down.then(Timestamp::now);
    }
}

pub fn no_template(name: &str) -> NotFound {
    NotFound(format!("template {name}"))
}
