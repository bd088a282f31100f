//! A real kube-apiserver of a test's own, with kubectl as the witness and as Pixie's operator.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};

pub struct KubeLab {
    state: tempfile::TempDir,
    cache: PathBuf,
    port: String,
    pub url: String,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

impl KubeLab {
    /// With our stand-in for Pixie's CRD. `None` if the lab's programs are not at hand.
    pub fn start() -> Option<Self> {
        let lab = Self::without_crd()?;
        lab.install_crd(&Self::file("vizier-crd.yaml"));
        Some(lab)
    }

    pub fn without_crd() -> Option<Self> {
        let cache = crate::given("QUARTERDECK_TEST_KUBE")?;
        let ports = Command::new("python3").arg(root().join("scripts/free_ports.py")).arg("4").output();
        let port = printed(ports.unwrap()).trim().to_owned();
        let lab = Self {
            state: tempfile::tempdir().unwrap(),
            cache,
            url: format!("https://127.0.0.1:{port}"),
            port,
        };
        lab.up();
        Some(lab)
    }

    /// One of the lab's own files.
    pub fn file(name: &str) -> PathBuf {
        root().join("tests/labs/kube").join(name)
    }

    /// Starts it, with the data that it had.
    pub fn up(&self) {
        printed(
            self.script("up").args(["--keep", "--crd", "none", "--cache"]).arg(&self.cache).output().unwrap(),
        );
    }

    pub fn down(&self) {
        self.script("down").output().unwrap();
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new(Self::file(name));
        command.args(["--port", &self.port, "--state"]).arg(self.state.path());
        command
    }

    /// Such as `admin.kubeconfig` or `pki/ca.crt`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.state.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// A table for the config file. `user` is `admin`, `token` or `readonly`.
    pub fn connection(&self, name: &str, user: &str) -> String {
        let file = self.path(&format!("{user}.kubeconfig"));
        format!(
            "[{name}]\nprovider = 'kubernetes'\nkubeconfig = {file:?}\nrefresh = '1s'\nrequests_per_second = 500\n"
        )
    }

    /// `line` is split at spaces, and `more` is not.
    #[track_caller]
    pub fn kubectl_with(&self, line: &str, more: &[&str]) -> String {
        let mut command = Command::new(self.cache.join("k8s-1.34/bin/kubectl"));
        command.env_clear().env("HOME", self.state.path()).env("KUBECONFIG", self.path("admin.kubeconfig"));
        printed(command.args(line.split(' ')).args(more).output().unwrap())
    }

    #[track_caller]
    pub fn kubectl(&self, line: &str) -> String {
        self.kubectl_with(line, &[])
    }

    /// Null if it is not there.
    pub fn get(&self, what: &str) -> Value {
        self.kubectl(&format!("get {what} --ignore-not-found -o json")).parse().unwrap_or_default()
    }

    /// As kubectl's client-side apply does, with its annotation.
    pub fn apply(&self, object: &Value) {
        std::fs::write(self.path("object.json"), object.to_string()).unwrap();
        self.kubectl_with("apply -f", &[self.path("object.json").to_str().unwrap()]);
    }

    pub fn install_crd(&self, file: &Path) {
        self.kubectl_with("apply --server-side --force-conflicts -f", &[file.to_str().unwrap()]);
        self.kubectl("wait --for condition=Established crd/viziers.px.dev");
    }

    pub fn start_operator(&self) {
        self.kubectl_with("create -f", &[Self::file("operator.yaml").to_str().unwrap()]);
        let status = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}]}});
        self.kubectl_with("patch pod vizier-operator --subresource status -p", &[&status.to_string()]);
    }

    /// The Vizier `pixie` in `pl`.
    pub fn vizier(&self) -> Value {
        self.get("-n pl vizier pixie")
    }

    pub fn set_spec(&self, spec: Value) {
        self.kubectl_with("-n pl patch vizier pixie --type merge -p", &[&json!({"spec": spec}).to_string()]);
    }

    pub fn set_status(&self, status: Value) {
        let patch = json!({"status": status}).to_string();
        self.kubectl_with("-n pl patch vizier pixie --type merge --subresource status -p", &[&patch]);
    }

    /// What the operator does with a new or edited Vizier. `checksum` is base64.
    pub fn deploy(&self, checksum: &str) {
        let own = json!({"vizier-name": "pixie"});
        self.set_spec(json!({"version": "0.14.15", "pod": {"labels": own, "annotations": own}}));
        self.set_status(json!({"version": "0.14.15", "reconciliationPhase": "Ready", "vizierPhase": "Healthy", "checksum": checksum}));
    }
}

impl Drop for KubeLab {
    fn drop(&mut self) {
        self.down();
    }
}
