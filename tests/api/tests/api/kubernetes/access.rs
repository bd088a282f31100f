//! Reaching a provider's cluster with the access that it issues. The sandbox's invented addresses are never called:
//! each test points its cluster at the lab, or at a port of its own.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const ON: &str = "kubernetes_access = true\n";

/// How often access has been asked for, by the audit log.
async fn asked(api: &Client) -> usize {
    let log = api.get("/audit?q=cluster.access&limit=500").await;
    assert!(column(&log, "actor").iter().all(|actor| *actor == "system"));
    items(&log).len()
}

fn issued(world: &World, path: &str) -> usize {
    world.sandbox.requests().iter().filter(|request| request.path.contains(path)).count()
}

async fn nodes_until(api: &Client, cluster: &Value, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    items(&api.get_until(&format!("/clusters/{}/nodes", id(cluster)), |page| holds(items(page))).await)
        .to_vec()
}

fn kubeconfig(lab: &KubeLab, server: &str, user: Value) -> String {
    let cluster = json!({"server": server, "certificate-authority-data": BASE64_STANDARD.encode(lab.read("pki/ca.crt"))});
    let context = json!({"cluster": "c", "user": "u"});
    let file = json!({"clusters": [{"name": "c", "cluster": cluster}], "users": [{"name": "u", "user": user}], "contexts": [{"name": "x", "context": context}]});
    serde_saphyr::to_string(&file).unwrap()
}

/// An administrator of the lab, for some seconds.
fn brief_admin(lab: &KubeLab, seconds: u64) -> Value {
    let issuer = rcgen::Issuer::from_ca_cert_pem(
        &lab.read("pki/ca.crt"),
        rcgen::KeyPair::from_pem(&lab.read("pki/ca.key")).unwrap(),
    )
    .unwrap();
    let (key, mut params) = (rcgen::KeyPair::generate().unwrap(), rcgen::CertificateParams::default());
    params.distinguished_name.push(rcgen::DnType::OrganizationName, "system:masters");
    params.not_after = (std::time::SystemTime::now() + Duration::from_secs(seconds)).into();
    let [certificate, key] = [params.signed_by(&key, &issuer).unwrap().pem(), key.serialize_pem()]
        .map(|pem| BASE64_STANDARD.encode(pem));
    json!({"client-certificate-data": certificate, "client-key-data": key})
}

#[tokio::test]
async fn it_is_off_by_default_and_says_how_to_turn_it_on() {
    let world = World::new().await;
    let api = world.serve().await;
    let cluster = api.cluster("web").await;
    api.refreshes(2).await;
    let page = pixie_until(&api, &cluster, |_| true).await;
    let detail = api.get(&format!("/clusters/{}", id(&cluster))).await;
    let refusal = try_install(&api, &cluster, json!({"deployKey": KEY})).await.expect(409);
    for told in [&page["error"], &detail["nodes_error"], &refusal] {
        assert!(says(told, "`kubernetes_access = true` to [connections.lab]"), "{told}");
    }
    assert_eq!((asked(&api).await, issued(&world, "certificates")), (0, 0));
}

#[tokio::test]
async fn at_magnum_selectel_and_ack() {
    let Some(lab) = KubeLab::start() else { return };

    // Magnum signs a key of ours with the cluster's CA. Its nodes are known by their addresses alone.
    let mut world = World::new().await;
    world.connections += &format!("{ON}read_only = true\n");
    let magnum = world.sandbox.magnum();
    magnum.set_cluster("web", "api_address", lab.url.as_str()).unwrap();
    magnum.set_authority("web", &lab.read("pki/ca.crt"), &lab.read("pki/ca.key")).unwrap();
    let address = magnum.group("web", "gpu").unwrap()["node_addresses"][0].clone();
    let patch = json!({"status": {"addresses": [{"type": "InternalIP", "address": address}]}}).to_string();
    lab.kubectl_with("patch node small-3 --type merge --subresource status -p", &[&patch]);
    lab.kubectl("label node general-4 magnum.openstack.org/nodegroup=gpu");
    let api = world.serve().await;
    let (cluster, gpu) = (api.cluster("web").await, api.fleet("web", "gpu").await);
    let nodes =
        nodes_until(&api, &cluster, |nodes| nodes.iter().filter(|it| !it["kubelet"].is_null()).count() == 4)
            .await;
    let paired = nodes.iter().find(|it| it["name"] == address).unwrap();
    assert!(paired["kubelet"]["architecture"] == "arm64" && nodes.iter().all(|it| it["name"] != "small-3"));
    assert!(says(&api.get(&format!("/items/{}", id(paired))).await["sections"], "6.8.0-85-generic"));
    // Either word finds it once, though the provider knows only the address.
    for word in ["small-3", address.as_str().unwrap()] {
        let named = api.get(&format!("/search?q={word}")).await["named"].take();
        let found = Vec::from_iter(named.as_array().unwrap().iter().map(|it| [&it["kind"], &it["address"]]));
        assert_eq!(json!(found), json!([["node", address]]), "{word}");
    }
    let both = api.get(&format!("/search?q=general-4+{}", address.as_str().unwrap())).await;
    assert_eq!(both["named"].as_array().unwrap().len(), 2, "another machine is no repeat");
    let in_gpu = api.get(&format!("/fleets/{}/nodes", id(&gpu))).await;
    assert_eq!(
        json!([in_gpu["total"], in_gpu["items"][3]["name"], in_gpu["items"][3]["kubelet"]["ready"]]),
        json!([4, "general-4", false])
    );
    api.refreshes(5).await;
    assert_eq!((asked(&api).await, world.writes()), (1, vec!["POST certificates".to_owned()]));
    assert!(!world.store.dump().await.unwrap().contains("LS0tLS1CRUdJTi"), "no PEM is stored");

    // Turned off again, what was read is no longer listed.
    api.shut_down().await;
    world.connections = world.connections.replace(ON, "");
    let api = world.serve().await;
    nodes_until(&api, &cluster, |nodes| nodes.iter().all(|it| it["kubelet"].is_null())).await;
    assert_eq!(api.get("/search?q=general-4").await["named"], json!([]));
    drop((api, world));

    // A certificate is renewed before it ends, and each renewal is on record.
    let crate::ack::Shop { mut world, .. } = crate::ack::Shop::new().await;
    world.connections += ON;
    let reply = |seconds| {
        Effect::fail(200, json!({"config": kubeconfig(&lab, &lab.url, brief_admin(&lab, seconds))}))
    };
    world.sandbox.inject(Fault::once("GET", "user_config", reply(12)));
    world.sandbox.inject(Fault::new("user_config", reply(3600)));
    let api = world.serve().await;
    let cluster = api.cluster("shop").await;
    until(async || asked(&api).await, |times| *times == 2).await;
    api.refreshes(5).await;
    assert!(pixie_until(&api, &cluster, |_| true).await["error"].is_null());
    assert_eq!((asked(&api).await, issued(&world, "user_config")), (2, 2));
    drop((api, world));

    // One that is refused is asked for again.
    let crate::selectel::Shop { mut world, .. } = crate::selectel::Shop::new().await;
    world.connections += ON;
    world.sandbox.inject(Fault::once(
        "GET",
        "kubeconfig",
        Effect::fail(200, kubeconfig(&lab, &lab.url, json!({"token": "revoked"}))),
    ));
    world.sandbox.inject(Fault::new("kubeconfig", Effect::fail(200, lab.read("admin.kubeconfig"))));
    let api = world.serve().await;
    let cluster = api.cluster("shop").await;
    pixie_until(&api, &cluster, |page| !page["synced_at"].is_null()).await;
    assert_eq!(asked(&api).await, 2);

    // That it cannot be reached is no fault of the cluster, mints nothing, and holds up no change at the provider.
    lab.down();
    // Stopping the lab blocks this thread, and with it the sandbox.
    api.refreshes(2).await;
    let detail = api
        .get_until(&format!("/clusters/{}", id(&cluster)), |it| it["nodes_error"]["code"] == "unreachable")
        .await;
    assert_eq!(json!([detail["phase"], detail["stale"]]), json!(["ready", false]));
    nodes_until(&api, &cluster, |nodes| nodes.iter().any(|it| it["kubelet"]["stale"] == true)).await;
    let fleet = api.get("/fleets").await["items"][0].clone();
    api.change("fleet.scale", &fleet, size(4)).await;
    assert_eq!((api.get("/faults").await["total"].clone(), asked(&api).await), (json!(0), 2));
}

#[tokio::test]
async fn a_providers_kubeconfig_may_not_run_a_program_or_name_a_file() {
    let dir = tempfile::tempdir().unwrap();
    let ran = dir.path().join("ran");
    let touch = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [ran]});
    let gcp = json!({"name": "gcp", "config": {"cmd-path": "touch", "cmd-args": ran}});
    for (key, value) in
        [("exec", touch), ("auth-provider", gcp), ("tokenFile", json!(ran)), ("client-key", json!(ran))]
    {
        let crate::ack::Shop { mut world, .. } = crate::ack::Shop::new().await;
        world.connections += ON;
        let file = json!({
            "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:9"}}],
            "users": [{"name": "u", "user": {"token": "t", key: value}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        });
        world
            .sandbox
            .inject(Fault::new("user_config", Effect::fail(200, json!({"config": file.to_string()}))));
        let api = world.serve().await;
        let page = pixie_until(&api, &api.cluster("shop").await, |page| !page["error"].is_null()).await;
        assert!(
            says(&page["error"], &format!("a program or a local file, in `{key}`")) && !ran.exists(),
            "{page:#}"
        );
    }
}

#[tokio::test]
async fn cloudfleets_nodes_come_from_kubernetes_with_a_token_that_is_renewed() {
    let mut world = crate::cloudfleet::world().await;
    world.connections += &format!("{ON}cacert = 'cloudfleet-ca.pem'\n");
    let api = world.serve().await;
    let (cluster, fleet) = (api.cluster("edge").await, api.fleet("edge", "main").await);
    let nodes = nodes_until(&api, &cluster, |nodes| nodes.len() == 2).await;
    assert!(nodes.iter().all(|it| it["fleet"] == fleet["id"] && it["kubelet"]["ready"] == true));
    assert_eq!(api.get(&format!("/fleets/{}/nodes?limit=1", id(&fleet))).await["total"], 2);

    world.sandbox.cloudfleet().revoke_tokens();
    world.sandbox.cloudfleet().add_fleet("edge", "more").unwrap();
    nodes_until(&api, &cluster, |nodes| nodes.len() == 4 && nodes.iter().all(|it| it["stale"] == false))
        .await;
    assert!(asked(&api).await == 1 && world.sandbox.writes().is_empty());
    let told = world.store.dump().await.unwrap() + &api.transcript.lock().unwrap();
    assert!(world.sandbox.secrets().iter().all(|secret| !told.contains(secret)));
}
