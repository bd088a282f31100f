//! Templates, quotas, certificates and the rest, through real plans, against the sandbox and the lab.

use quarterdeck_core::facts::Facts;
use quarterdeck_core::magnum::operation::{DELETE_TEMPLATE, PATCH_TEMPLATE};
use quarterdeck_core::magnum::{EXTERNAL_NETWORKS, IMAGES, QUOTA};
use quarterdeck_core::plan::{Sighting, Step, Verdict};
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_providers::{SendError, TypedSecrets};
use rcgen::{CertificateParams, DnType, KeyPair, PublicKeyData};
use serde_json::{Value, json};
use x509_parser::pem::parse_x509_pem;

use crate::support::{Backend, Mock, REGION, Shelf, Target, answer, eventually, follow, step};

on_both!(
    a_template_takes_every_field_and_keeps_what_is_not_edited,
    a_template_in_use_takes_only_what_the_plan_says,
    quotas_are_set_edited_and_deleted,
    usage_and_services_are_read_and_a_federation_is_never_made,
    each_ca_signs_and_a_rotation_replaces_it,
    a_groups_labels_and_taints_are_set_edited_and_cleared,
);

fn template(name: &str) -> Value {
    json!({"name": name, "image_id": "ubuntu-kube", "flavor_id": "m1.small", "master_flavor_id": "m1.small"})
}

async fn a_template_takes_every_field_and_keeps_what_is_not_edited(backend: &Backend) {
    let connection = backend.member();
    let shelf = Shelf(&connection, Kind::Template);
    let mut wanted = json!({
        "coe": "kubernetes", "labels": {"kube_tag": "v1.31.4", "old": "1"}, "tags": "a,b", "public": false, "hidden": false,
        "keypair_id": "lab-key", "external_network_id": "public", "fixed_network": "private",
        "fixed_subnet": "private-subnet", "network_driver": "calico", "dns_nameserver": "192.0.2.1,192.0.2.2",
        "master_lb_enabled": true, "floating_ip_enabled": false, "http_proxy": "http://me:pw@proxy.invalid",
        "https_proxy": "http://proxy.invalid", "no_proxy": "localhost", "apiserver_port": 7443, "tls_disabled": true,
        "volume_driver": "cinder", "docker_volume_size": 9, "docker_storage_driver": "overlay2",
        "registry_enabled": true, "insecure_registry": "registry.invalid", "server_type": "vm", "cluster_distro": "ubuntu",
    });
    quarterdeck_core::document::merge(&mut wanted, &template(&backend.name("all")));
    let id = shelf.change("create", None, wanted.clone()).await.unwrap();
    assert_eq!(shelf.item(&id).await.unwrap().at("/http_proxy"), "http://[redacted]@proxy.invalid");

    let patch = json!({
        "labels": {"old": null, "a.b/c": "é😀 '\"\\\n"}, "no_proxy": null, "apiserver_port": 8443, "tls_disabled": false,
    });
    shelf.change("edit", Some(&id), patch.clone()).await;
    shelf.change("edit", Some(&id), json!({"no_proxy": "localhost"})).await;
    quarterdeck_core::document::merge(&mut wanted, &patch);
    wanted["no_proxy"] = json!("localhost");
    let path = format!("/clustertemplates/{id}");
    let (_, stored) = backend.directly("lab-password", "GET", "container-infra", &path, Value::Null).await;
    for (field, value) in wanted.as_object().unwrap() {
        assert_eq!(stored[field], *value, "{field}");
    }
    shelf.change("delete", Some(&id), Value::Null).await;
    assert_eq!(shelf.item(&id).await, None);
}

async fn a_template_in_use_takes_only_what_the_plan_says(backend: &Backend) {
    let connection = backend.member();
    let (shelf, root) = (Shelf(&connection, Kind::Template), Target::new(&connection, None));
    let id = shelf.change("create", None, template(&backend.name("used"))).await.unwrap();
    let input = json!({"name": backend.name("user"), "cluster_template_id": id, "discovery_url": "http://127.0.0.1:1/"});
    let (creation, progress) = root.begin("cluster.create", input, Value::Null).await;
    let cluster = Target::new(&connection, progress.created_id.as_deref());
    assert_eq!(follow(&cluster, &creation, progress).await, Verdict::Succeeded);
    assert_eq!(cluster.read().await.at("/discovery_url"), "http://127.0.0.1:1/");
    assert_eq!(shelf.item(&id).await.unwrap().at("/cluster_count"), 1);

    shelf.change("edit", Some(&id), json!({"name": backend.name("renamed"), "tags": "a"})).await;
    shelf.change("edit", Some(&id), json!({"tags": null})).await;
    let refused = [
        (PATCH_TEMPLATE, json!({"name": backend.name("both"), "tags": "b"})),
        (PATCH_TEMPLATE, json!({"tags": null})),
        (PATCH_TEMPLATE, json!({"flavor_id": "m1.large"})),
        (DELETE_TEMPLATE, Value::Null),
    ];
    for (operation, body) in refused {
        let unplanned = Step { item_id: Some(id.clone()), ..step(operation, None, body) };
        let sent = connection.send(REGION, None, &unplanned, &TypedSecrets::default()).await;
        let Err(SendError::Refused(error)) = sent else { panic!("{unplanned:?}: {sent:?}") };
        assert_error!(error, Invalid, "is referenced by");
    }
}

async fn quotas_are_set_edited_and_deleted(backend: &Backend) {
    let (inside, outside) = (backend.admin_of_new_project().await, backend.connect("lab-admin", ""));
    let project = inside.log_in().await.unwrap().account;
    let (own, id) = (Shelf(&inside, Kind::Quota), Some(project.as_str()));
    own.change("edit", id, json!({"hard_limit": 3})).await;
    let quota = inside.catalog(REGION, QUOTA, &Facts::default()).await.unwrap().unwrap().remove(0).document;
    assert_eq!([&quota["hard_limit"], &quota["cluster_count"]], [3, 0]);
    own.change("edit", id, json!({"hard_limit": 0})).await;
    let input = json!({"name": backend.name("over"), "cluster_template_id": "k8s-v1.31.4"});
    let root = Target::new(&inside, None);
    let draft = root.plan("cluster.create", input, Value::Null).await.0.unwrap().draft;
    assert_eq!(draft.warnings.len(), 1);
    let sent = inside.send(REGION, None, &draft.steps[0], &TypedSecrets::default()).await;
    assert_error!(sent.unwrap_err().into_error(), Forbidden, "maximum clusters per project, 0");
    own.change("delete", id, Value::Null).await;
    assert_eq!(own.item(&project).await.unwrap().at("/hard_limit"), 20);

    let other = match backend.sandbox {
        Some(_) => backend.member().log_in().await.unwrap().account,
        None => project,
    };
    let shelf = Shelf(&outside, Kind::Quota);
    shelf.change("create", None, json!({"project_id": other, "hard_limit": 20})).await;
    shelf.change("delete", Some(&other), Value::Null).await;
    assert_eq!(shelf.item(&other).await, None);
}

async fn usage_and_services_are_read_and_a_federation_is_never_made(backend: &Backend) {
    let (member, admin) = (backend.member(), backend.connect("lab-admin", ""));
    let host = Target::ready(&member, &backend.name("host")).await;
    let reader = backend.connect("lab-reader", "");
    let usage = Shelf(&reader, Kind::Usage).read(None).await.children;
    assert!(usage.len() == 1 && usage[0].at("/nodes").as_u64() >= Some(3), "{usage:?}");
    assert!(
        Shelf(&reader, Kind::Quota).read(None).await.children[0].at("/cluster_count").as_u64() >= Some(1)
    );
    assert!(Shelf(&admin, Kind::Usage).item("all").await.unwrap().at("/clusters").as_u64() >= Some(1));

    let services = Shelf(&admin, Kind::Service).read(None).await.children;
    assert!(services[0].summary.name.starts_with("magnum-conductor on "));
    assert_eq!(services[0].summary.phase, Phase::Ready);
    assert_error!(member.list_items(REGION, Kind::Service, &[]).await.unwrap_err(), Forbidden, "Policy");

    let federations = Shelf(&member, Kind::Federation);
    let input = json!({"name": "f", "hostcluster_id": host.id(), "properties": {"dns-zone": "f.invalid."}});
    let (verdict, id) = federations.attempt("create", None, input).await;
    assert_eq!((verdict, federations.item(&id.unwrap()).await), (Verdict::NoSign, None));
}

async fn each_ca_signs_and_a_rotation_replaces_it(backend: &Backend) {
    let (creator, colleague) = (backend.member(), backend.connect("lab-colleague", ""));
    let cluster = Target::ready(&creator, &backend.name("ca")).await;
    let file = async |action, input| {
        let steps = cluster.plan(action, input, Value::Null).await.0.unwrap().draft.steps;
        let download = creator.download(REGION, Some(cluster.id()), &steps[0]).await.unwrap();
        parse_x509_pem(download.text.as_bytes()).unwrap().1
    };
    let (key, mut params, mut seen) = (KeyPair::generate().unwrap(), CertificateParams::default(), vec![]);
    params.distinguished_name.push(DnType::CommonName, "ada");
    let csr = params.serialize_request(&key).unwrap().pem().unwrap();
    for kind in ["kubernetes", "etcd", "front-proxy"] {
        let authority = file("certificate.show", json!({"ca_cert_type": kind})).await;
        let signed = file("certificate.sign", json!({"ca_cert_type": kind, "csr": csr})).await;
        let certificate = signed.parse_x509().unwrap();
        certificate.verify_signature(Some(authority.parse_x509().unwrap().public_key())).unwrap();
        assert_eq!(certificate.subject().to_string(), "CN=ada");
        assert_eq!(certificate.public_key().raw, key.subject_public_key_info());
        assert!(!seen.contains(&authority.contents));
        seen.push(authority.contents);
    }

    // On a busy machine the update may be over before the first read, and then there is no evidence.
    let (rotation, mut progress) = cluster.begin("certificate.rotate", Value::Null, Value::Null).await;
    let mut updating = false;
    let verdict = eventually(async || {
        let reading = cluster.read().await;
        let verdict = rotation.evidence.judge(&mut progress, Sighting::Present(&reading), None);
        updating |= reading.summary.phase == Phase::Updating;
        (reading.summary.phase != Phase::Updating).then_some(verdict)
    })
    .await;
    assert_eq!(verdict, if updating { Verdict::Succeeded } else { Verdict::NoSign });
    assert!(!seen.contains(&file("certificate.show", json!({})).await.contents));

    Target::new(&colleague, Some(cluster.id())).change("credential.rotate", Value::Null).await;
    assert_eq!(
        *cluster.read().await.at("/user_id"),
        colleague.standing(REGION).await.unwrap().traits["user_id"]
    );
}

async fn a_groups_labels_and_taints_are_set_edited_and_cleared(backend: &Backend) {
    let connection = backend.member();
    let cluster = Target::ready(&connection, &backend.name("taints")).await;
    let taints = json!([{"key": "example.org/gpu", "value": "a", "effect": "NoSchedule"}, {"key": "b", "value": null, "effect": "NoExecute"}]);
    let input = json!({"name": "gpu", "node_labels": {"example.org/a": "1"}, "node_taints": taints});
    cluster.change("fleet.create", input).await;
    let group = cluster.group("gpu").await;
    let stored = group.read().await.at("/node_taints").clone();
    assert_eq!(stored, json!([taints[0], {"key": "b", "effect": "NoExecute"}]));

    group.change("fleet.edit", json!({"node_labels": {"b": ""}, "node_taints": [taints[1]]})).await;
    assert_eq!(*group.read().await.at("/node_labels"), json!({"example.org/a": "1", "b": ""}));
    group.change("fleet.edit", json!({"node_labels": null, "node_taints": null})).await;
    let after = group.read().await;
    assert_eq!(json!([after.at("/node_labels"), after.at("/node_taints")]), json!([{}, []]));
}

#[tokio::test]
async fn overrides_lead_to_glance_and_neutron_and_a_shared_name_gives_way_to_the_id() {
    let image = |id: &str, name: &str, status: &str| json!({"id": id, "name": name, "status": status, "os_distro": "ubuntu"});
    let mock = Mock::start(move |seen| match seen.uri.path() {
        "/glance/v2/images" => {
            let images =
                [image("1", "twin", "active"), image("2", "twin", "queued"), image("3", "one", "active")];
            Some(answer(200, json!({"images": images})))
        }
        "/neutron/v2.0/networks" => Some(answer(200, json!({"networks": [{"id": "4", "name": ""}]}))),
        _ => None,
    })
    .await;
    assert_eq!(mock.connect("").catalog(REGION, IMAGES, &Facts::default()).await.unwrap(), None);

    let url = &mock.url;
    let connection = mock.connect(&format!(
        "image_endpoint_override = '{url}/glance'\nnetwork_endpoint_override = '{url}/neutron/v2.0/'"
    ));
    for (catalog, values) in [(IMAGES, &["one", "1"][..]), (EXTERNAL_NETWORKS, &["4"])] {
        let choices = connection.catalog(REGION, catalog, &Facts::default()).await.unwrap().unwrap();
        assert_eq!(choices.iter().map(|choice| &choice.value).collect::<Vec<_>>(), values);
    }
}
