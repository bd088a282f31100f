//! The fields and rules for creating and editing a cluster template.

use std::net::IpAddr;

use super::{
    EXTERNAL_NETWORKS, FLAVORS, IMAGES, KEYPAIRS, NETWORKS, SUBNETS, TEXT, clusters_using, is_admin,
};
use crate::document::is_empty;
use crate::facts::{Choice, Facts};
use crate::form::{Control, Field, FieldError, Submission, with_current};
use crate::text::count;

/// All that Magnum changes in a template that a cluster uses, and then only one in a request.
pub const ALWAYS_EDITABLE: [&str; 4] = ["/name", "/tags", "/hidden", "/public"];
const FOR_ADMINS: [&str; 2] = ["/public", "/hidden"];
const ADMINS_ONLY: &str = "Only an OpenStack admin can publish or hide a template.";
/// Magnum refuses to remove these. It resets a removed switch, so those are kept too.
const KEPT: [&str; 5] =
    ["/coe", "/server_type", "/cluster_distro", "/network_driver", "/external_network_id"];

fn table(facts: &Facts) -> Vec<Field> {
    let listed = |path, label, catalog| Field::new(path, label, Control::suggesting(facts, catalog));
    let known = |path, label, names: &[&str]| {
        let choices = names.iter().map(|name| Choice::new(name, name)).collect();
        Field::new(path, label, Control::One { choices, open: true })
    };
    let switch = |path, label, on: bool| Field::new(path, label, Control::Boolean).initial(on);
    let proxy = "A user and password in it are sent to Magnum, and never shown or stored here.";
    vec![
        Field::new("/name", "Name", TEXT).required(),
        listed("/image_id", "Image", IMAGES).help("It needs an os_distro property.").required(),
        Field::new("/labels", "Labels", Control::Map)
            .help("Settings for the driver. For most drivers, kube_tag is the Kubernetes version."),
        Field::new("/tags", "Tags", TEXT).help("Separated by commas."),
        switch("/public", "Public", false).help("Every project of the cloud can read and use it."),
        switch("/hidden", "Hidden", false).help("Other projects do not see it, even if it is public."),
        listed("/flavor_id", "Worker flavor", FLAVORS).heading("Machines"),
        listed("/master_flavor_id", "Control plane flavor", FLAVORS),
        listed("/keypair_id", "SSH key pair", KEYPAIRS),
        listed("/external_network_id", "External network", EXTERNAL_NETWORKS).heading("Network"),
        listed("/fixed_network", "Private network", NETWORKS).help("If empty, each cluster gets its own."),
        listed("/fixed_subnet", "Subnet", SUBNETS),
        known("/network_driver", "Network driver", &["calico", "cilium", "flannel"]),
        Field::new("/dns_nameserver", "DNS servers", TEXT).help("IP addresses, separated by commas."),
        switch("/master_lb_enabled", "Load balancer for the API", false)
            .help("Needed for more than one control plane node."),
        switch("/floating_ip_enabled", "Floating IPs", true),
        Field::new("/http_proxy", "HTTP proxy", TEXT).help(proxy).advanced(),
        Field::new("/https_proxy", "HTTPS proxy", TEXT).help(proxy).advanced(),
        Field::new("/no_proxy", "Not through the proxy", TEXT).help("Hosts, separated by commas.").advanced(),
        Field::new("/apiserver_port", "API port", Control::Integer { min: 1024, max: 65535 }).advanced(),
        switch("/tls_disabled", "Disable TLS", false).advanced(),
        known("/volume_driver", "Volume driver", &["cinder"]).advanced(),
        Field::new("/docker_volume_size", "Container volume (GB)", Control::at_least(1)).advanced(),
        known("/docker_storage_driver", "Container storage driver", &["overlay2"]).advanced(),
        switch("/registry_enabled", "Local image registry", false).advanced(),
        Field::new("/insecure_registry", "Insecure registry", TEXT).advanced(),
        Field::new("/server_type", "Server type", Control::one_of(&["vm", "bm"]))
            .help("Virtual machines, or bare metal.")
            .initial("vm")
            .advanced(),
        Field::new("/driver", "Cluster driver", TEXT).help("If empty, the image decides.").advanced(),
        Field::new("/coe", "Orchestrator", TEXT).api_only(),
        Field::new("/cluster_distro", "Distribution", TEXT).api_only(),
    ]
}

pub fn create(facts: &Facts) -> Vec<Field> {
    let mut fields = table(facts);
    // They stay fields, since a script may well say `"public": false`.
    for field in fields.iter_mut().filter(|field| is_out_of_reach(field, facts)) {
        field.api_only = true;
    }
    fields.push(Field::new("/uuid", "Id", TEXT).api_only());
    fields
}

pub fn edit(facts: &Facts) -> Vec<Field> {
    let in_use = clusters_using(facts) > 0;
    let restrict = |mut field: Field| {
        let path = field.path.as_str();
        field.required |=
            field.control == Control::Boolean || (KEPT.contains(&path) && !is_empty(&field.initial));
        if is_out_of_reach(&field, facts) {
            field.fixed(ADMINS_ONLY)
        } else if in_use && !ALWAYS_EDITABLE.contains(&path) {
            field
                .fixed("Magnum does not change this while a cluster uses the template. Make a copy.")
                .api_only()
        } else if in_use && path == "/public" && field.initial == true {
            field.fixed("Magnum keeps a template public while a cluster uses it. Hide it instead.")
        } else {
            field
        }
    };
    with_current(table(facts), facts).into_iter().map(restrict).collect()
}

pub fn edit_notes(facts: &Facts) -> Vec<String> {
    let clusters = clusters_using(facts);
    let in_use = (clusters > 0).then(|| {
        format!(
            "This template is in use by {}, so Magnum changes only its name, tags and visibility. For anything \
             else, create a template like this one and upgrade to it.",
            count(clusters, "cluster")
        )
    });
    // `validate_flavor_root_volume_size` looks the flavors up even when there are none.
    let flavorless = ["/flavor_id", "/master_flavor_id"].iter().any(|path| facts.current(path).is_null());
    let flavorless = flavorless.then(|| "Some clouds refuse any edit that leaves a flavor empty.".to_owned());
    in_use.into_iter().chain(flavorless).collect()
}

pub fn create_rules(submission: &Submission, facts: &Facts) -> Vec<FieldError> {
    let switched_on =
        |path: &&str| !is_admin(facts) && submission.input.pointer(path).is_some_and(|on| on == true);
    let refused = FOR_ADMINS.into_iter().filter(switched_on).map(|path| FieldError::new(path, ADMINS_ONLY));
    refused.chain(edit_rules(submission, facts)).collect()
}

pub fn edit_rules(submission: &Submission, _: &Facts) -> Vec<FieldError> {
    let mut servers =
        submission.input["dns_nameserver"].as_str().into_iter().flat_map(|list| list.split(','));
    let wrong = servers.find(|server| server.trim().parse::<IpAddr>().is_err());
    let error = |server: &str| {
        FieldError::new("/dns_nameserver", format!("`{}` is not an IP address.", server.trim()))
    };
    wrong.map(error).into_iter().collect()
}

fn is_out_of_reach(field: &Field, facts: &Facts) -> bool {
    FOR_ADMINS.contains(&field.path.as_str()) && !is_admin(facts)
}
