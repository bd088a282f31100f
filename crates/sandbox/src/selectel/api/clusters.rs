//! Creating, changing and deleting clusters.

use jiff::Timestamp;
use jiff::civil::Time;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::group_input::NewGroup;
use super::options::KubernetesOptions;
use super::{Answer, Scope, found, unwrap_body};
use crate::certificates;
use crate::input::{Refusal, require};
use crate::invent::{DAY, shifted};
use crate::selectel::conductor::{Operation, Outcome};
use crate::selectel::model::{Cluster, stamp};
use crate::selectel::{Cloud, catalog};
use crate::wire::{Call, Reply};

const BASIC_IS_MANUAL: &str = "enable_patch_version_auto_upgrade cannot be set for a basic cluster";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewCluster {
    name: String,
    kube_version: String,
    region: String,
    cluster_type: Option<ClusterType>,
    zonal: Option<bool>,
    cni_type: Option<Cni>,
    cni_cilium_settings: Option<Cilium>,
    network_id: Option<String>,
    subnet_id: Option<String>,
    private_kube_api: Option<bool>,
    enable_autorepair: Option<bool>,
    enable_patch_version_auto_upgrade: Option<bool>,
    maintenance_window_start: Option<String>,
    kubernetes_options: Option<KubernetesOptions>,
    additional_software: Option<Map<String, Value>>,
    nodegroups: Option<Vec<NewGroup>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClusterChange {
    enable_autorepair: Option<bool>,
    enable_patch_version_auto_upgrade: Option<bool>,
    maintenance_window_start: Option<String>,
    kubernetes_options: Option<KubernetesOptions>,
}

#[derive(Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum ClusterType {
    Basic,
    HighAvailability,
    HighAvailabilityMultiAz,
}

#[derive(Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Cni {
    Calico,
    Cilium,
}

#[derive(Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct Cilium {
    envoy_daemonset: bool,
    hubble_relay: bool,
}

impl Default for Cilium {
    fn default() -> Self {
        Self { envoy_daemonset: true, hubble_relay: true }
    }
}

pub fn create(cloud: &mut Cloud, region: &'static str, call: &Call) -> Answer {
    let new: NewCluster = unwrap_body(call, "cluster")?;
    new.check(region)?;
    let by_zonal = if new.zonal == Some(true) { ClusterType::Basic } else { ClusterType::HighAvailability };
    let kind = new.cluster_type.unwrap_or(by_zonal);
    let is_basic = kind == ClusterType::Basic;
    let upgrades_itself = new.enable_patch_version_auto_upgrade.unwrap_or(!is_basic);
    require(!(is_basic && upgrades_itself), BASIC_IS_MANUAL)?;

    let conductor = &mut cloud.conductor;
    let mut cluster =
        Cluster::new(&mut conductor.rng, region, &new.name, &new.kube_version, Timestamp::now());
    let cilium = (new.cni_type == Some(Cni::Cilium)).then(|| new.cni_cilium_settings.unwrap_or_default());
    cluster.record.set_all(json!({
        "cluster_type": kind, "zonal": is_basic, "cni_type": new.cni_type, "cni_cilium_settings": cilium,
        "network_id": new.network_id, "subnet_id": new.subnet_id, "private_kube_api": new.private_kube_api,
        "enable_autorepair": new.enable_autorepair, "enable_patch_version_auto_upgrade": upgrades_itself,
        "kubernetes_options": new.kubernetes_options.unwrap_or_default().accept(&new.kube_version, &Value::Null)?,
        "additional_software": new.additional_software,
    }));
    if let Some(start) = new.maintenance_window_start {
        cluster.set_window(window(&start)?);
    }
    for group in new.nodegroups.into_iter().flatten() {
        cluster.groups.push(group.accept(&cluster, conductor)?);
    }
    conductor.begin(&mut cluster, Operation::new("PENDING_CREATE", &["CREATE_CLUSTER"], Outcome::ClusterUp));
    let reply = Reply::json(201, &json!({"cluster": cluster.record.fields}));
    cloud.clusters.insert(cluster.id.clone(), cluster);
    Ok(reply)
}

impl NewCluster {
    fn check(&self, region: &str) -> Result<(), Refusal> {
        let is_name = (1..=32).contains(&self.name.len())
            && !self.name.starts_with('-')
            && self.name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
        require(
            is_name,
            "name must be up to 32 latin letters, digits and hyphens, and not begin with a hyphen",
        )?;
        require(self.region == region, format!("region {} is not served at this address", self.region))?;
        require(
            catalog::is_listed(&self.kube_version),
            format!("kube_version {} is not supported", self.kube_version),
        )?;
        for (field, id) in [("network_id", &self.network_id), ("subnet_id", &self.subnet_id)] {
            require(
                id.as_ref().is_none_or(|id| uuid::Uuid::try_parse(id).is_ok()),
                format!("{field} must be a UUID"),
            )?;
        }
        Ok(())
    }
}

impl Scope<'_> {
    pub fn show_cluster(&self) -> Answer {
        found("cluster", self.cluster.record.fields.clone())
    }

    /// Only a change of `kubernetes_options` is an operation. The rest takes effect at once, with no task.
    pub fn update_cluster(&mut self) -> Answer {
        let change: ClusterChange = unwrap_body(self.call, "cluster")?;
        self.require_status(&["ACTIVE"])?;
        let record = &mut self.cluster.record;
        let upgrades_itself = change.enable_patch_version_auto_upgrade;
        require(!(record.fields["zonal"] == true && upgrades_itself == Some(true)), BASIC_IS_MANUAL)?;
        let start = change.maintenance_window_start.as_deref().map(window).transpose()?;
        let (version, present) = (record.text("kube_version"), &record.fields["kubernetes_options"]);
        let options =
            change.kubernetes_options.map(|options| options.accept(version, present)).transpose()?;

        record.set_all(json!({
            "enable_autorepair": change.enable_autorepair, "enable_patch_version_auto_upgrade": upgrades_itself,
            "kubernetes_options": options, "updated_at": stamp(Timestamp::now()),
        }));
        if let Some(start) = start {
            self.cluster.set_window(start);
        }
        if options.is_some() {
            let tasks = ["UPGRADE_CLUSTER_CONFIGURATION"];
            self.begin(Operation::new("PENDING_UPGRADE_CLUSTER_CONFIGURATION", &tasks, Outcome::Nothing))?;
        }
        self.show_cluster()
    }

    pub fn delete_cluster(&mut self) -> Answer {
        self.require_status(&["ACTIVE", "MAINTENANCE", "ERROR"])?;
        self.begin(Operation::new("PENDING_DELETE", &["DELETE_CLUSTER"], Outcome::Gone))
    }

    pub fn rotate_certificates(&mut self) -> Answer {
        self.require_no_body()?;
        self.require_status(&["ACTIVE"])?;
        self.begin(Operation::new("PENDING_ROTATE_CERTS", &["ROTATE_CERTS"], Outcome::NewCertificates))
    }

    pub fn upgrade_patch(&mut self) -> Answer {
        self.upgrade(catalog::newest_patch, "PENDING_UPGRADE_PATCH_VERSION", "UPGRADE_PATCH_VERSION")
    }

    pub fn upgrade_minor(&mut self) -> Answer {
        self.upgrade(catalog::next_minor, "PENDING_UPGRADE_MINOR_VERSION", "UPGRADE_MINOR_VERSION")
    }

    fn upgrade(
        &mut self,
        next: fn(&str) -> Option<String>,
        status: &'static str,
        task: &'static str,
    ) -> Answer {
        self.require_no_body()?;
        self.require_status(&["ACTIVE"])?;
        let version = self.cluster.record.text("kube_version");
        let next =
            next(version).ok_or_else(|| Refusal::bad(format!("there is no such upgrade from {version}")))?;
        self.begin(Operation::new(status, &[task], Outcome::Field("kube_version", next.into())))?;
        self.show_cluster()
    }

    pub fn kubeconfig(&mut self) -> Answer {
        let Cluster { record, authority, .. } = &mut *self.cluster;
        let address = record.text("kube_api_ip");
        if address.is_empty() {
            return Err(Refusal::new(409, "the cluster has no Kubernetes API yet"));
        }
        let broken = |error: rcgen::Error| Refusal::new(500, error.to_string());
        let authority = match authority {
            Some(authority) => authority,
            None => authority.insert(Box::new(certificates::cluster_authority().map_err(broken)?)),
        };
        let (server, expires) = (format!("https://{address}:6443"), shifted(Timestamp::now(), 365 * DAY));
        let (text, key) = certificates::kubeconfig(authority, &server, expires).map_err(broken)?;
        self.conductor.secrets.push(key);
        Ok(Reply::text(200, "application/yaml", &text))
    }
}

fn window(start: &str) -> Result<Time, Refusal> {
    let time = Time::strptime("%H:%M:%S", start).ok().filter(|time| time.to_string() == start);
    time.ok_or_else(|| Refusal::bad("maintenance_window_start must be in hh:mm:ss format"))
}
