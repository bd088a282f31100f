//! A team's daily work, through real plans. Every case runs against the sandbox and the lab.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use quarterdeck_core::facts::Facts;
use quarterdeck_core::magnum::operation::DELETE_CLUSTER;
use quarterdeck_core::magnum::{FLAVORS, TEMPLATES};
use quarterdeck_core::plan::{Refusal, Verdict};
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_providers::{Connection, Known, SendError};
use quarterdeck_sandbox::{Effect, Fault};
use rcgen::{KeyPair, PublicKeyData};
use serde_json::{Value, json};
use x509_parser::pem::parse_x509_pem;

use crate::support::{Backend, REGION, Target, connect, eventually, follow, pass};

on_both!(
    logs_in_by_password_and_by_application_credential,
    a_wrong_credential_is_refused_with_a_remedy,
    takes_up_a_changed_file_before_the_token_ends,
    logs_in_again_when_the_token_is_revoked,
    lists_every_page_of_clusters_and_groups,
    lists_every_page_of_templates,
    creates_upgrades_and_deletes_a_cluster,
    manages_node_groups,
    failure_and_ill_health_keep_the_providers_words,
    a_kubeconfig_has_a_new_key_that_the_clusters_ca_signed,
    a_cluster_without_tls_gets_a_kubeconfig_without_keys,
    an_admin_sees_other_projects_only_when_told_to,
    a_reader_reads_and_changes_nothing,
);

async fn logs_in_by_password_and_by_application_credential(backend: &Backend) {
    let (password, credential) = (backend.member(), backend.connect("lab-appcred", ""));
    let login = password.log_in().await.unwrap();
    assert_eq!(login.regions, [REGION]);
    assert_eq!(login.account_name, backend.auth("lab-password")["project_name"]);
    assert_eq!(credential.log_in().await.unwrap(), login);

    let (one, other) = (password.standing(REGION).await.unwrap(), credential.standing(REGION).await.unwrap());
    assert_eq!(one.scope, other.scope);
    assert_eq!((&one.traits["restricted"], &other.traits["restricted"]), (&json!(false), &json!(true)));
    assert_eq!(one.traits["roles"], json!(["member", "reader"]));
    assert_eq!(one.traits["project_id"], login.account);

    let mut auth = backend.auth("lab-password");
    let root = auth["auth_url"].as_str().unwrap().trim_end_matches("/v3").to_owned();
    for ending in ["", "/", "/v3/"] {
        auth["auth_url"] = format!("{root}{ending}").into();
        assert_eq!(connect(backend.dir(), backend.own_cloud(&auth)).log_in().await.unwrap(), login);
    }
}

async fn a_wrong_credential_is_refused_with_a_remedy(backend: &Backend) {
    let cases = [
        ("lab-password", "password = 'wrong'", "the password"),
        ("lab-password", "project_name = 'nobodys'", "has a role"),
        ("lab-appcred", "application_credential_secret = 'wrong'", "not expired"),
        ("lab-appcred", "application_credential_id = 'unknown'", "not expired"),
    ];
    for (cloud, key, words) in cases {
        assert_error!(backend.connect(cloud, key).log_in().await.unwrap_err(), Credential, words);
    }
}

async fn user_of(connection: &Connection) -> Value {
    connection.standing(REGION).await.unwrap().traits["user_id"].take()
}

async fn takes_up_a_changed_file_before_the_token_ends(backend: &Backend) {
    let connection = connect(backend.dir(), backend.own_cloud(&backend.auth("lab-password")));
    let first = user_of(&connection).await;
    backend.own_cloud(&backend.auth("lab-colleague"));
    pass(3).await;
    let second = user_of(&connection).await;
    assert!(second != first && second == user_of(&backend.connect("lab-colleague", "")).await);
    pass(3500).await;
    assert_eq!(user_of(&connection).await, second);
    connection.list_clusters(REGION).await.unwrap();
}

async fn logs_in_again_when_the_token_is_revoked(backend: &Backend) {
    let (mut auth, mut path) =
        (backend.auth("lab-appcred"), "/users/{user}/application_credentials".to_owned());
    // In the lab, only a credential of the test's own can be revoked without troubling other tests.
    if backend.sandbox.is_none() {
        let wish = json!({"application_credential": {"name": backend.name("revoked")}});
        let made = backend.directly("lab-password", "POST", "identity", &path, wish).await.1;
        auth["application_credential_id"] = made["application_credential"]["id"].clone();
        auth["application_credential_secret"] = made["application_credential"]["secret"].clone();
        path = format!("{path}/{}", auth["application_credential_id"].as_str().unwrap());
    }
    let connection = connect(backend.dir(), backend.own_cloud(&auth));
    connection.list_clusters(REGION).await.unwrap();

    backend.own_cloud(&backend.auth("lab-password"));
    match &backend.sandbox {
        Some(sandbox) => sandbox.magnum().revoke_tokens(),
        None => assert_eq!(
            backend.directly("lab-password", "DELETE", "identity", &path, Value::Null).await.0,
            204
        ),
    }
    connection.list_clusters(REGION).await.unwrap();
    assert_eq!(connection.standing(REGION).await.unwrap().traits["restricted"], false);
}

/// Pages hold five items.
async fn lists_every_page_of_clusters_and_groups(backend: &Backend) {
    let connection = backend.member();
    let cluster = Target::ready(&connection, &backend.name("paged")).await;
    let mut ids = vec![cluster.id().to_owned()];
    for _ in 0..5 {
        ids.extend(Target::begin_creating(&connection, &backend.name("stuck")).await.0.cluster);
    }
    for name in ["a", "b", "c", "d"] {
        cluster.change("fleet.create", json!({"name": name})).await;
    }
    assert_eq!(cluster.read().await.children.len(), 6);

    let listed = connection.list_clusters(REGION).await.unwrap();
    let ours = listed.iter().filter(|cluster| cluster.summary.name.starts_with(&backend.name("")));
    assert_eq!(ours.map(|cluster| cluster.provider_id.clone()).collect::<Vec<_>>(), ids);
    assert!(listed.iter().all(|cluster| cluster.children.is_empty()));
}

async fn lists_every_page_of_templates(backend: &Backend) {
    let names: Vec<String> = (0..4).map(|n| backend.name(&format!("template-{n}"))).collect();
    for name in &names {
        add_template(backend, name, false).await;
    }
    let templates = backend.member().catalog(REGION, TEMPLATES, &Facts::default()).await.unwrap().unwrap();
    for name in &names {
        remove_template(backend, name).await;
    }
    for name in names.iter().map(String::as_str).chain(["k8s-v1.31.4", "k8s-v1.32.1"]) {
        assert_eq!(templates.iter().filter(|choice| choice.label == name).count(), 1);
    }
    assert!(backend.sandbox.is_none() || backend.calls("clustertemplates?marker=") > 0);
}

async fn add_template(backend: &Backend, name: &str, tls_disabled: bool) {
    let template = json!({
        "name": name, "coe": "kubernetes", "image_id": "ubuntu-kube", "tls_disabled": tls_disabled,
        "flavor_id": "m1.small", "master_flavor_id": "m1.small", "external_network_id": "public",
    });
    let made =
        backend.directly("lab-password", "POST", "container-infra", "/clustertemplates", template).await;
    assert_eq!(made.0, 201, "{}", made.1);
}

async fn remove_template(backend: &Backend, name: &str) {
    let path = format!("/clustertemplates/{name}");
    assert_eq!(
        backend.directly("lab-password", "DELETE", "container-infra", &path, Value::Null).await.0,
        204
    );
}

async fn creates_upgrades_and_deletes_a_cluster(backend: &Backend) {
    let (connection, name) = (backend.member(), backend.name("web"));
    let cluster = Target::ready(&connection, &name).await;
    let read = cluster.read().await;
    let summary = &read.summary;
    assert_eq!(
        (&summary.name, summary.phase, summary.size, &summary.reason),
        (&name, Phase::Ready, Some(2), &None)
    );
    assert_eq!((read.status(), summary.version.as_deref()), ("CREATE_COMPLETE", Some("v1.31.4")));
    assert_eq!(read.account, connection.log_in().await.unwrap().account);
    let groups =
        read.children.iter().map(|group| (group.summary.role.as_deref().unwrap(), group.children.len()));
    assert_eq!(groups.collect::<Vec<_>>(), [("master", 1), ("worker", 2)]);
    let listed = connection.list_clusters(REGION).await.unwrap();
    let listed = listed.iter().find(|listed| listed.provider_id == read.provider_id).unwrap();
    assert_eq!((&listed.summary, &listed.document), (summary, &read.document));

    cluster.change("cluster.upgrade", json!({"cluster_template": "k8s-v1.32.1"})).await;
    assert_eq!(cluster.read().await.summary.version.as_deref(), Some("v1.32.1"));

    cluster.change("cluster.delete", Value::Null).await;
    assert_eq!(cluster.look().await, None);
    let Err(SendError::Refused(error)) = cluster.force(DELETE_CLUSTER, Value::Null).await else { panic!() };
    assert_error!(error, NotFound, "could not be found");
}

async fn manages_node_groups(backend: &Backend) {
    let connection = backend.member();
    let cluster = Target::ready(&connection, &backend.name("groups")).await;
    cluster.change("fleet.create", json!({"name": "gpu", "node_count": 2, "flavor_id": "m1.large"})).await;
    let group = cluster.group("gpu").await;
    let read = group.read().await;
    assert_eq!((read.kind, read.summary.machine.as_deref()), (Kind::Fleet, Some("m1.large")));
    assert_eq!(read.summary.version.as_deref(), Some("v1.31.4"));

    for (patch, bounds) in [
        (json!({"min_node_count": 1, "max_node_count": 4}), (Some(1), Some(4))),
        (json!({"min_node_count": 0, "max_node_count": null}), (Some(0), None)),
    ] {
        group.change("fleet.edit", patch).await;
        let summary = group.read().await.summary;
        assert_eq!((summary.min, summary.max), bounds);
    }
    for size in [3, 0] {
        group.change("fleet.scale", json!({"size": size})).await;
        let read = group.read().await;
        assert_eq!((read.summary.size, read.children.len()), (Some(size as i64), size));
    }
    group.change("fleet.delete", Value::Null).await;
    assert_eq!(group.look().await.unwrap().children.len(), 2);
}

async fn failure_and_ill_health_keep_the_providers_words(backend: &Backend) {
    let connection = backend.member();
    let (failed, verdict) = Target::create(&connection, &backend.name("fail")).await;
    assert!(matches!(&verdict, Verdict::Failed(why) if why.contains("Quota exceeded")), "{verdict:?}");
    let read = failed.read().await;
    assert_eq!((read.summary.phase, read.status()), (Phase::Failed, "CREATE_FAILED"));
    assert!(read.at("/faults/default-worker").is_string());
    assert_error!(connection.kubeconfig(REGION, &read).await.err().unwrap(), Invalid, "no API address");

    // Its nodes' names hold a word that marks other keys as secret.
    let sick = Target::ready(&connection, &backend.name("sick-token")).await.read().await;
    let reason = sick.summary.reason.as_deref().unwrap();
    assert_eq!(sick.summary.phase, Phase::Degraded);
    assert!(reason.ends_with(".Ready: False") && !reason.contains("api"), "{reason}");
    assert!(!sick.document.to_string().contains("redacted"));
}

async fn a_kubeconfig_has_a_new_key_that_the_clusters_ca_signed(backend: &Backend) {
    let (connection, name) = (backend.member(), backend.name("Twin.1"));
    let (one, twin) = tokio::join!(Target::ready(&connection, &name), Target::ready(&connection, &name));
    let (mut names, mut keys) = (vec![], vec![]);
    for cluster in [one.read().await, one.read().await, twin.read().await] {
        let download = connection.kubeconfig(REGION, &cluster).await.unwrap();
        assert_eq!(
            download.file_name,
            format!("{}-{:.8}.kubeconfig", backend.name("twin-1"), cluster.provider_id)
        );
        let file: Value = serde_saphyr::from_str(&download.text).unwrap();
        let pem = |path| BASE64_STANDARD.decode(file.pointer(path).unwrap().as_str().unwrap()).unwrap();
        let authority = parse_x509_pem(&pem("/clusters/0/cluster/certificate-authority-data")).unwrap().1;
        let certificate = parse_x509_pem(&pem("/users/0/user/client-certificate-data")).unwrap().1;
        let (authority, certificate) = (authority.parse_x509().unwrap(), certificate.parse_x509().unwrap());
        let key =
            KeyPair::from_pem(&String::from_utf8(pem("/users/0/user/client-key-data")).unwrap()).unwrap();

        certificate.verify_signature(Some(authority.public_key())).unwrap();
        assert_eq!(certificate.issuer(), authority.subject());
        assert_eq!(certificate.public_key().raw, key.subject_public_key_info());
        assert_eq!(certificate.subject().to_string(), "CN=admin, O=system:masters");
        assert_eq!(file["clusters"][0]["cluster"]["server"], *cluster.at("/api_address"));
        let context = json!({"cluster": file["clusters"][0]["name"], "user": file["users"][0]["name"]});
        assert_eq!(file["contexts"], json!([{"name": file["current-context"], "context": context}]));

        let own = ["clusters", "users", "contexts"].map(|list| file[list][0]["name"].clone());
        assert!(own.iter().all(|name| !names.contains(name)) && !keys.contains(&key.serialize_der()));
        names.extend(own);
        keys.push(key.serialize_der());
    }
}

async fn a_cluster_without_tls_gets_a_kubeconfig_without_keys(backend: &Backend) {
    let (connection, name) = (backend.member(), backend.name("open"));
    let template = if backend.sandbox.is_some() { "k8s-v1.31.4" } else { &name };
    if backend.sandbox.is_none() {
        add_template(backend, template, true).await;
    }
    let input = json!({"name": name, "cluster_template_id": template});
    let (step, progress) = Target::new(&connection, None).begin("cluster.create", input, Value::Null).await;
    let cluster = Target::new(&connection, progress.created_id.as_deref());
    assert_eq!(follow(&cluster, &step, progress).await, Verdict::Succeeded);
    if let Some(sandbox) = &backend.sandbox {
        let open = json!({"uuid": step.body["cluster_template_id"], "tls_disabled": true});
        sandbox.inject(Fault::new("/clustertemplates/", Effect::fail(200, open)));
    }

    let text = connection.kubeconfig(REGION, &cluster.read().await).await.unwrap().text;
    if backend.sandbox.is_none() {
        cluster.change("cluster.delete", Value::Null).await;
        remove_template(backend, template).await;
    }
    assert!(text.contains("server: ") && !text.contains("-data"), "{text}");
}

async fn an_admin_sees_other_projects_only_when_told_to(backend: &Backend) {
    let member = backend.member();
    let cluster = Target::ready(&member, &backend.name("theirs")).await.read().await;
    let (own, all) = (backend.connect("lab-admin", ""), backend.connect("lab-admin", "all_projects = true"));
    let lists = async |connection: &Connection| {
        connection
            .list_clusters(REGION)
            .await
            .unwrap()
            .iter()
            .any(|one| one.provider_id == cluster.provider_id)
    };
    assert_eq!((lists(&own).await, lists(&all).await), (false, true));
    assert_ne!(own.standing(REGION).await.unwrap().scope, all.standing(REGION).await.unwrap().scope);

    assert_eq!(
        all.read_cluster(REGION, &cluster.provider_id, &Known::default()).await.unwrap(),
        Some(cluster.clone())
    );
    assert_error!(
        own.read_cluster(REGION, &cluster.provider_id, &Known::default()).await.unwrap_err(),
        Forbidden,
        "all_projects"
    );
}

async fn a_reader_reads_and_changes_nothing(backend: &Backend) {
    let (member, reader) = (backend.member(), backend.connect("lab-reader", ""));
    let made = Target::ready(&member, &backend.name("watched")).await;
    let cluster = Target::new(&reader, Some(made.id()));
    assert_eq!(eventually(async || cluster.look().await).await, made.read().await);
    assert_ne!(reader.standing(REGION).await.unwrap().scope, member.standing(REGION).await.unwrap().scope);
    // Only the sandbox has a Nova.
    assert_eq!(
        reader.catalog(REGION, FLAVORS, &Facts::default()).await.unwrap().is_some(),
        backend.sandbox.is_some()
    );

    let planned = cluster.plan("cluster.delete", Value::Null, Value::Null).await.0;
    assert!(matches!(planned, Err(Refusal::Unavailable(why)) if why.contains("reader")));
    let Err(SendError::Refused(error)) = cluster.force(DELETE_CLUSTER, Value::Null).await else { panic!() };
    assert!(error.fault().request_id.is_some());
    assert_error!(error, Forbidden, "403");
}
