//! The lab or the sandbox, behind the same clouds.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::time::Duration;

use futures_util::FutureExt;
use quarterdeck_core::magnum::operation::DELETE_CLUSTER;
use quarterdeck_providers::{Connection, TypedSecrets};
use quarterdeck_sandbox::{Options, Sandbox};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{connect, directory_in, step, write};

pub const REGION: &str = "RegionOne";

pub struct Backend {
    pub sandbox: Option<Sandbox>,
    /// Holds this test's own copy of clouds.yaml.
    dir: TempDir,
    /// Starts the names of what this test makes, since other tests share the lab.
    prefix: String,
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
        Self { sandbox, dir: TempDir::new().unwrap(), prefix: format!("adapter-{:08x}", fastrand::u32(..)) }
    }

    /// Runs a case, then deletes its clusters, whether it passed or not.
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
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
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
