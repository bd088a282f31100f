//! Creating a cluster. The input is the body of CreateCluster.

use std::cmp::Reverse;

use ipnet::IpNet;
use serde_json::{Value, json};

use super::controls::{COUNT, TEXT, WORDS, hinted, refused, rows, scripted, scripted_rows};
use super::{VERSIONS, broken, cluster_edit, list, pool_create, said, tags, word};
use crate::action::{Action, Style};
use crate::document::{at, is_empty, put};
use crate::facts::Facts;
use crate::form::{Control, Field, FieldError, MAX_LINES, Submission};
use crate::plan::{Draft, Goal, Step, Wanted, Watched, creation};
use crate::resource::Kind;
use crate::version::Version;

const MANAGED: &str = "ManagedKubernetes";
const PODS: &str = "/container_cidr";
const SERVICES: &str = "/service_cidr";

pub const CREATE: Action = Action::new("cluster.create", Kind::Connection, "Create cluster", Style::Create)
    .catalogs(&[VERSIONS])
    .fields(fields)
    .rules(rules)
    .plan(plan);

fn fields(facts: &Facts) -> Vec<Field> {
    let mut versions = facts.catalog(VERSIONS).to_vec();
    versions.sort_by_key(|choice| Reverse(Version::parse(&choice.value)));
    let newest = versions.first().map(|choice| choice.value.clone());
    let editions = [
        ("ack.standard", "Basic"),
        ("ack.pro.small", "Pro"),
        ("ack.pro.xlarge", "Pro XL"),
        ("ack.pro.2xlarge", "Pro 2XL"),
        ("ack.pro.4xlarge", "Pro 4XL"),
    ];
    let profiles = [
        ("Default", "nodes on ECS"),
        ("Serverless", "no nodes"),
        ("Edge", "nodes outside the cloud"),
        ("Lingjun", "AI computing"),
        ("LingJun", "the same, as ACK also spells it"),
    ];
    let mut fields = vec![
        cluster_edit::name(),
        Field::new(
            "/kubernetes_version",
            "Kubernetes version",
            Control::One { choices: versions, open: false },
        )
        .initial(newest),
        Field::new("/cluster_spec", "Edition", hinted(&editions, false))
            .help("Pro has an SLA and an hourly fee.")
            .initial("ack.pro.small"),
        Field::new("/profile", "Kind", hinted(&profiles, false)).initial("Default"),
        cluster_edit::protection().initial(true),
        tags::field(),
    ];
    fields.extend(network());
    fields.push(
        Field::new("/nodepools", "Node pools", rows("node pool", pool_create::first_pool_fields(facts)))
            .help("A pool that is added later has more settings, such as autoscaling and labels.")
            .when("/profile", with_nodes())
            .initial(json!([{}]))
            .heading("Worker nodes"),
    );
    fields.extend(cluster_edit::window());
    fields.extend(for_scripts());
    fields
}

/// The kinds of cluster that have nodes, and so a pod network.
fn with_nodes() -> [Value; 5] {
    [json!("Default"), json!("Edge"), json!("Lingjun"), json!("LingJun"), Value::Null]
}

fn network() -> Vec<Field> {
    let usual = [
        ("flannel", "pod network"),
        ("terway-eniip", "pod network in the VPC"),
        ("csi-plugin", "storage"),
        ("csi-provisioner", "storage"),
        ("loongcollector", "logs"),
        ("nginx-ingress-controller", "ingress"),
    ];
    let add_on = vec![
        Field::new("/name", "Name", hinted(&usual, true)).required(),
        Field::new("/config", "Settings", Control::Lines { max_len: MAX_LINES }).help("JSON.").advanced(),
        Field::new("/version", "Version", TEXT).advanced(),
        Field::new("/disabled", "Leave it out", Control::Boolean)
            .help("For one that ACK adds unasked.")
            .advanced(),
    ];
    vec![
        // Given zones instead, ACK makes the VPC.
        Field::new("/vpcid", "VPC", TEXT)
            .help("Its id, which starts with vpc-. It cannot be changed later.")
            .when("/zone_ids", [Value::Null])
            .required()
            .heading("Network"),
        Field::new("/vswitch_ids", "vSwitches", WORDS)
            .help("Ids of vSwitches in that VPC, best in several zones."),
        Field::new(SERVICES, "Service range", TEXT)
            .help("Must not overlap the VPC or its other clusters. It cannot be changed later.")
            .initial("172.21.0.0/20"),
        Field::new(PODS, "Pod range", TEXT)
            .help("For Flannel: empty it for Terway. Must not overlap the VPC or its other clusters.")
            .when("/profile", with_nodes())
            .initial("172.20.0.0/16"),
        Field::new("/addons", "Add-ons", rows("add-on", add_on))
            .help(
                "One is the pod network: flannel, or terway-eniip with settings such as \
                 {\"PodVswitchId\": {\"cn-hangzhou-i\": [\"vsw-...\"]}}.",
            )
            .when("/profile", with_nodes())
            .initial(json!([{"name": "flannel"}, {"name": "csi-plugin"}, {"name": "csi-provisioner"}])),
        Field::new("/endpoint_public_access", "Public API server", Control::Boolean)
            .help("Without this, the Kubernetes API is reachable only from the VPC.")
            .initial(false),
        Field::new("/snat_entry", "NAT gateway", Control::Boolean)
            .help("Lets nodes and pods reach the internet. It is billed.")
            .initial(false),
        Field::new("/proxy_mode", "kube-proxy mode", Control::one_of(&["ipvs", "iptables", "nftables"]))
            .advanced(),
        Field::new("/security_group_id", "Security group", TEXT)
            .help("ACK makes one if this is empty.")
            .advanced(),
        Field::new("/resource_group_id", "Resource group", TEXT).advanced(),
    ]
}

fn for_scripts() -> Vec<Field> {
    let top = [
        (
            TEXT,
            "region_id cluster_type api_audiences audit_log_config/sls_project_name client_token cluster_domain \
             controlplane_log_project controlplane_log_ttl encryption_provider_key ip_stack load_balancer_id \
             node_cidr_mask operation_policy/cluster_auto_upgrade/channel service_account_issuer timezone",
        ),
        (
            Control::Boolean,
            "audit_log_config/enabled auto_mode/enable is_enterprise_security_group rrsa_config/enabled ssh_flags \
             operation_policy/cluster_auto_upgrade/enabled",
        ),
        (
            WORDS,
            "controlplane_log_components extra_sans zone_ids \
             control_plane_endpoints_config/internal_dns_config/bind_vpcs",
        ),
        (
            scripted_rows(&[(TEXT, "endpoint_type load_balancer_id")]),
            "control_plane_endpoints_config/load_balancers_config",
        ),
    ];
    let control_plane = [
        (
            TEXT,
            "charge_type cpu_policy deploymentset_id image_id image_type instance_metadata_options/http_tokens \
             key_pair period_unit system_disk_category system_disk_performance_level system_disk_snapshot_policy_id",
        ),
        (
            Control::Boolean,
            "auto_renew cloud_monitor_flags security_hardening_os soc_enabled system_disk_bursting_enabled",
        ),
        (COUNT, "auto_renew_period period size system_disk_provisioned_iops system_disk_size"),
        (WORDS, "instance_types"),
    ];
    let secrets =
        [(TEXT, "control_plane_config/login_password"), (Control::Lines { max_len: MAX_LINES }, "user_ca")];
    let of_nodes = "/num_of_nodes /worker_instance_types /worker_vswitch_ids /worker_system_disk_category \
        /worker_system_disk_size /key_pair /login_password /user_data /runtime /image_type /taints";
    [
        scripted("", &top),
        scripted("/control_plane_config", &control_plane),
        scripted("", &secrets).into_iter().map(Field::secret).collect(),
        refused(of_nodes, "ACK has deprecated this. Set it in `nodepools`."),
        refused(
            "/pod_vswitch_ids",
            "ACK has deprecated this. Set PodVswitchId in the `config` of terway-eniip.",
        ),
        refused("/vpc_id", "In a new cluster this is called `vpcid`."),
    ]
    .concat()
}

fn rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let input = &submission.input;
    let has = |key: &str| !is_empty(&input[key]);
    // A dual-stack cluster has two ranges of each, with a comma between.
    let [pods, services] = [PODS, SERVICES].map(|path| {
        let ranges = word(at(input, path)).split_terminator(',');
        ranges.map(|range| range.parse::<IpNet>().ok()).collect::<Vec<_>>()
    });
    let overlap =
        |one: &IpNet| services.iter().flatten().any(|other| one.contains(other) || other.contains(one));
    let no_range = "Must be an address range, such as 172.20.0.0/16.";
    let (flannel, terway) = (installs(input, "flannel"), installs(input, "terway-eniip"));
    let mut errors = broken(&[
        (
            has("region_id") && input["region_id"] != facts.traits["region"],
            "/region_id",
            "Must be the region where the cluster is to be made, or left out.",
        ),
        (input["cluster_type"] == "Kubernetes", "/cluster_type", "ACK no longer makes dedicated clusters."),
        (
            !(has("vswitch_ids") || has("nodepools") || has("zone_ids")),
            "/vswitch_ids",
            "A cluster without node pools needs at least one.",
        ),
        (services.contains(&None), SERVICES, no_range),
        (pods.contains(&None), PODS, no_range),
        (pods.iter().flatten().any(overlap), PODS, "Must not overlap the service range."),
        (flannel && !terway && pods.is_empty(), PODS, "Flannel needs a pod range."),
        (flannel && terway, "/addons", "Choose flannel or terway-eniip, not both."),
        (
            input["profile"] == "Serverless" && has("nodepools"),
            "/nodepools",
            "A serverless cluster has none.",
        ),
    ]);
    errors.extend(cluster_edit::errors(input, &Value::Null));
    for (index, add_on) in list(&input["addons"]).iter().enumerate() {
        if !is_empty(&add_on["config"]) && word(&add_on["config"]).parse::<Value>().is_err() {
            errors.push(FieldError::new(format!("/addons/{index}/config"), "Must be JSON."));
        }
    }
    for (index, pool) in list(&input["nodepools"]).iter().enumerate() {
        for FieldError { path, message } in pool_create::errors(pool) {
            errors.push(FieldError::new(format!("/nodepools/{index}{path}"), message));
        }
    }
    errors
}

fn installs(cluster: &Value, add_on: &str) -> bool {
    list(&cluster["addons"]).iter().any(|one| one["name"] == add_on && one["disabled"] != true)
}

fn plan(submission: &Submission, facts: &Facts) -> Draft {
    let mut submission = submission.clone();
    // ACK states no default, and its first kind of cluster can no longer be made.
    if is_empty(&submission.input["cluster_type"]) {
        put(&mut submission.input, "/cluster_type", MANAGED.into());
    }
    let (body, changes) = creation(&fields(facts), &submission);
    let (name, pools) = (word(&body["name"]).to_owned(), list(&body["nodepools"]));
    let managed = body["cluster_type"] == MANAGED;
    let needs_pools = managed && body["profile"] != "Serverless" && body["auto_mode"]["enable"] != true;
    let has_network = installs(&body, "flannel") || installs(&body, "terway-eniip");

    let region = word(&facts.traits["region"]);
    let mut consequences = vec![format!(
        "Creates a cluster in {region}, with a load balancer for its API server, which is billed."
    )];
    consequences.extend(pools.iter().flat_map(pool_create::consequences));
    consequences.extend(said(&[
        (word(&body["cluster_spec"]).starts_with("ack.pro"), "The Pro edition has an hourly fee."),
        (needs_pools && pools.is_empty(), "It has no worker nodes until a node pool is added."),
        (
            needs_pools && !has_network && ["", "Default"].contains(&word(&body["profile"])),
            "No add-on is a pod network, so ACK may refuse this. Add flannel or terway-eniip.",
        ),
        (
            body["endpoint_public_access"] == true,
            "Its Kubernetes API is on the internet, at a billed address.",
        ),
        (body["endpoint_public_access"] != true, "Its Kubernetes API is reachable only from its VPC."),
        (body["snat_entry"] == true, "ACK makes a NAT gateway if the VPC needs one, which is billed."),
        (
            at(&body, "/operation_policy/cluster_auto_upgrade/enabled") == true,
            "ACK will upgrade the cluster by itself.",
        ),
    ]));
    if facts.cluster_names.contains(&name) {
        consequences.push(format!("A cluster named {name} already exists here. This asks for another."));
    }

    let goal = Goal::Settled(vec![Wanted::Parts { kind: Kind::Fleet, at_least: pools.len() }]);
    let new = Watched::NewCluster { name: name.clone() };
    let mut step =
        Step::creating("Create the cluster", "CreateCluster", facts, body, new).causing(&["cluster_create"]);
    step.evidence.goal = goal;
    Draft::new(format!("Create cluster {name}"), changes, consequences, step)
}
