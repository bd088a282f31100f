//! The lab or the sandbox, behind the same clouds.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use futures_util::FutureExt;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::magnum::TEMPLATES;
use quarterdeck_core::magnum::operation::DELETE_CLUSTER;
use quarterdeck_providers::{Connection, TypedSecrets};
use quarterdeck_sandbox::{Options, Sandbox};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{connect, directory_in, eventually, step, write};

pub const REGION: &str = "RegionOne";

pub struct Backend {
    pub sandbox: Option<Sandbox>,
    /// Holds this test's own copy of clouds.yaml.
    dir: TempDir,
    /// Starts the names of what this test makes, since other tests share the lab.
    prefix: String,
    /// The id of a project that this test made in the lab.
    project: OnceLock<String>,
}

impl Backend {
    pub async fn sandbox() -> Self {
        Self::sandbox_with(Options { delay: Duration::from_millis(400), page_limit: 5, ..Options::default() })
            .await
    }

    pub async fn sandbox_with(options: Options) -> Self {
        let backend = Self::new(Some(Sandbox::start(options).await.unwrap()));
        backend.sim().write_files(backend.dir()).unwrap();
        backend
    }

    pub async fn lab() -> Option<Self> {
        let state = directory_in("QUARTERDECK_TEST_LAB")?;
        let backend = Self::new(None);
        write(backend.dir().join("clouds.yaml"), std::fs::read(state.join("clouds.yaml")).unwrap());
        // Tests side by side need more than 20 clusters. All but the first are told that it is set.
        let project = backend.member().log_in().await.unwrap().account;
        let quota = json!({"project_id": project, "resource": "Cluster", "hard_limit": 200});
        backend.directly("lab-admin", "POST", "container-infra", "/quotas", quota).await;
        Some(backend)
    }

    fn new(sandbox: Option<Sandbox>) -> Self {
        Self {
            sandbox,
            dir: TempDir::new().unwrap(),
            prefix: format!("adapter-{:08x}", fastrand::u32(..)),
            project: OnceLock::new(),
        }
    }

    /// Runs a case, then deletes its clusters, templates and projects, whether it passed or not.
    pub async fn run(self, case: impl AsyncFnOnce(&Self)) {
        let member = self.member();
        member.log_in().await.unwrap();
        let outcome = AssertUnwindSafe(case(&self)).catch_unwind().await;
        for cluster in member.list_clusters(REGION).await.unwrap_or_default() {
            if cluster.summary.name.starts_with(&self.prefix) {
                let delete = step(DELETE_CLUSTER, None, Value::Null);
                member.send(REGION, Some(&cluster.provider_id), &delete, &TypedSecrets::default()).await.ok();
            }
        }
        self.remove_leftovers(&member).await;
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }

    async fn remove_leftovers(&self, member: &Connection) {
        if self.sandbox.is_some() {
            return;
        }
        let admin = async |method, service, path: String| {
            self.directly("lab-admin", method, service, &path, Value::Null).await
        };
        let templates =
            member.catalog(REGION, TEMPLATES, &Facts::default()).await.ok().flatten().unwrap_or_default();
        for template in templates.iter().filter(|template| template.label.starts_with(&self.prefix)) {
            // It is in use until its cluster has gone.
            let path = format!("/clustertemplates/{}", template.value);
            eventually(async || {
                (admin("DELETE", "container-infra", path.clone()).await.0 != 400).then_some(())
            })
            .await;
        }
        if let Some(project) = self.project.get() {
            admin("DELETE", "container-infra", format!("/quotas/{project}/Cluster")).await;
            admin("DELETE", "identity", format!("/projects/{project}")).await;
        }
    }

    /// An admin in a project that no other test uses.
    pub async fn admin_of_new_project(&self) -> Connection {
        if self.sandbox.is_some() {
            return self.connect("lab-admin", "");
        }
        let keystone = async |method, path: &str, body| {
            self.directly("lab-admin", method, "identity", path, body).await.1
        };
        let made =
            keystone("POST", "/projects", json!({"project": {"name": self.prefix, "domain_id": "default"}}))
                .await;
        let project = self.project.get_or_init(|| made["project"]["id"].as_str().unwrap().to_owned());
        let roles = keystone("GET", "/roles?name=admin", Value::Null).await;
        let role = roles["roles"][0]["id"].as_str().unwrap();
        keystone("PUT", &format!("/projects/{project}/users/{{user}}/roles/{role}"), Value::Null).await;
        self.connect("lab-admin", &format!("project_id = '{project}'"))
    }

    pub fn sim(&self) -> &Sandbox {
        self.sandbox.as_ref().unwrap()
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn name(&self, ending: &str) -> String {
        format!("{}-{ending}", self.prefix)
    }

    pub fn connect(&self, cloud: &str, keys: &str) -> Connection {
        connect(self.dir(), &format!("clouds_yaml = 'clouds.yaml'\ncloud = '{cloud}'\n{keys}"))
    }

    pub fn member(&self) -> Connection {
        self.connect("lab-password", "")
    }

    /// A cloud's `auth` in clouds.yaml.
    pub fn auth(&self, cloud: &str) -> Value {
        let text = std::fs::read_to_string(self.dir().join("clouds.yaml")).unwrap();
        serde_saphyr::from_str::<Value>(&text).unwrap()["clouds"][cloud]["auth"].take()
    }

    /// Writes a file with one cloud, and returns the key that names it.
    pub fn own_cloud(&self, auth: &Value) -> &'static str {
        write(self.dir().join("own.json"), json!({"clouds": {"own": {"auth": auth}}}).to_string());
        "clouds_yaml = 'own.json'"
    }

    /// How many requests to the sandbox had this in their path.
    pub fn calls(&self, path: &str) -> usize {
        self.sim().requests().iter().filter(|request| request.path.contains(path)).count()
    }

    /// Calls a service without the adapter, as another client would. `{user}` stands for the caller's id.
    pub async fn directly(
        &self,
        cloud: &str,
        method: &str,
        service: &str,
        path: &str,
        body: Value,
    ) -> (u16, Value) {
        let (auth, domain) = (self.auth(cloud), json!({"id": "default"}));
        let user = json!({"name": auth["username"], "password": auth["password"], "domain": domain});
        let login = json!({"auth": {
            "identity": {"methods": ["password"], "password": {"user": user}},
            "scope": {"project": {"name": auth["project_name"], "domain": domain}},
        }});
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let url = format!("{}/auth/tokens", auth["auth_url"].as_str().unwrap());
        let reply = client.post(url).json(&login).send().await.unwrap();
        let issued = reply.headers()["x-subject-token"].clone();
        let token = reply.json::<Value>().await.unwrap()["token"].take();

        let entry =
            token["catalog"].as_array().unwrap().iter().find(|entry| entry["type"] == service).unwrap();
        let path = path.replace("{user}", token["user"]["id"].as_str().unwrap());
        let url = format!("{}{path}", entry["endpoints"][0]["url"].as_str().unwrap());
        let mut request = client
            .request(method.parse().unwrap(), url)
            .header("x-auth-token", issued)
            .header("openstack-api-version", "container-infra 1.12");
        if !body.is_null() {
            request = request.json(&body);
        }
        let reply = request.send().await.unwrap();
        (reply.status().as_u16(), reply.json().await.unwrap_or_default())
    }
}
