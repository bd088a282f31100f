//! A connection whose clusters are the contexts of a kubeconfig.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn token_of(lab: &KubeLab) -> String {
    lab.read("token.kubeconfig").split("token: ").nth(1).unwrap().trim().to_owned()
}

fn named(kind: &str, entries: &[(&str, Value)]) -> Value {
    entries.iter().map(|(name, entry)| json!({"name": name, kind: entry})).collect()
}

#[tokio::test]
async fn each_context_stands_alone() {
    let Some(lab) = KubeLab::without_crd() else { return };
    lab.kubectl("label node general-1 general-2 general-4 cloud.google.com/gke-nodepool=general");
    let mut world = world_on(&lab).await;
    let (dir, token) = (world.dir.path().to_owned(), token_of(&lab));
    for name in ["ca.crt", "admin.crt", "admin.key"] {
        std::fs::copy(lab.path(&format!("pki/{name}")), dir.join(name)).unwrap();
    }
    std::fs::write(dir.join("token"), format!("{token}\r\n")).unwrap();
    let credential = json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}});
    for (name, script) in [
        ("works", format!("echo '{credential}'")),
        ("fails", format!("echo {token}; echo 'not signed in' >&2; exit 3")),
    ] {
        std::fs::write(dir.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        std::fs::set_permissions(dir.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    // It takes connections, and never answers.
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let plugin =
        |command| json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": command}});
    let site = |server: String| json!({"server": server, "certificate-authority": "ca.crt"});
    let cases = [
        ("files", "lab", json!({"client-certificate": "admin.crt", "client-key": "admin.key"}), ""),
        ("token-file", "lab", json!({"tokenFile": "token", "client-key": ""}), ""),
        ("plugin", "lab", plugin("./works"), ""),
        ("plugin-fails", "lab", plugin("./fails"), "not signed in"),
        ("plugin-missing", "lab", plugin("./absent"), "could not be started"),
        ("refused", "lab", json!({"token": "wrong"}), "refused the credential"),
        ("two-lines", "lab", json!({"token": "a\nb"}), "line break"),
        ("odd", "lab", json!({"exec": token}), "names no `command`"),
        ("typed", "lab", json!({"as-groups": token}), "wrong type"),
        ("no-file", "lab", json!({"tokenFile": "absent"}), "cannot be read"),
        ("no-cluster", "absent", json!({}), "has no cluster `absent`"),
        ("stranger", "untrusted", json!({"token": token}), "certificate"),
        ("mute", "mute", json!({"token": token}), "cannot be reached"),
    ];
    let clusters = [
        ("lab", site(lab.url.clone())),
        ("untrusted", json!({"server": lab.url})),
        ("mute", site(format!("https://{}", mute.local_addr().unwrap()))),
    ];
    let file = json!({
        "clusters": named("cluster", &clusters),
        "users": named("user", &cases.each_ref().map(|(name, _, user, _)| (*name, user.clone()))),
        "contexts": named("context", &cases.each_ref().map(|(name, cluster, ..)| (*name, json!({"cluster": cluster, "user": name})))),
    });
    std::fs::write(dir.join("config"), file.to_string()).unwrap();
    world.connections =
        "[onprem]\nprovider = 'kubernetes'\nkubeconfig = 'config'\nrefresh = '1s'\n".to_owned();
    let api = world.serve().await;

    for (name, .., problem) in &cases {
        let is_told = |it: &Value| {
            it["name"] == *name
                && if problem.is_empty() {
                    it["phase"] == "ready" && it["nodes"] == 4
                } else {
                    it["phase"] == "unknown" && says(&it["reason"], problem)
                }
        };
        api.get_until("/clusters", |page| items(page).iter().any(is_told)).await;
    }
    let (connection, cluster) = (api.connection().await, api.cluster("files").await);
    assert!(
        connection["clusters"] == cases.len()
            && cluster["stale"] == false
            && says(&cluster["version"], "v1.34.")
    );

    let fleets = api.get(&format!("/clusters/{}/fleets", id(&cluster))).await;
    let pools = Value::from_iter(
        items(&fleets).iter().map(|it| json!([it["name"], it["size"], it["phase"], it["actions"]])),
    );
    assert_eq!(pools, json!([["general", 3, "degraded", []], ["ungrouped", 1, "ready", []]]));
    let nodes = api.get(&format!("/clusters/{}/nodes", id(&cluster))).await;
    assert_eq!(column(&nodes, "phase"), ["ready", "ready", "degraded", "ready"]);
    let small = json!({"ready": true, "status": "Ready", "version": "v1.34.3", "capacity": "2 CPU, 3.8 GiB", "architecture": "arm64", "stale": false});
    assert_eq!(nodes["items"][3]["kubelet"], small);

    lab.kubectl("delete node general-4");
    let tasks = api
        .get_until(&format!("/tasks?cluster={}&kind=fleet.scale", id(&cluster)), |page| page["total"] == 1)
        .await;
    assert_eq!(tasks["items"][0]["title"], "Scale general from 3 to 2");
    let told = world.store.dump().await.unwrap() + &api.transcript.lock().unwrap();
    assert!(!told.contains(&token));
}

#[tokio::test]
async fn a_context_that_leaves_the_file_or_is_pointed_elsewhere_is_not_deleted() {
    let world = simulated().await;
    let api = world.serve().await;
    let (old, workshop) = (api.cluster("rack-prod").await, api.cluster("workshop").await);
    let vizier = vizier_until(&api, &old, "ready").await;
    let plan = api.plan("vizier.delete", &vizier, json!({})).await;
    let path = world.dir.path().join("kubeconfig");
    let mut file: Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
    let contexts = [
        ("rack-prod", json!({"cluster": "rack-staging", "user": "deck"})),
        ("factory", json!({"cluster": "factory", "user": "deck"})),
    ];
    file["contexts"] = named("context", &contexts);
    std::fs::write(&path, file.to_string()).unwrap();

    let page = api.get_until("/clusters?stale=true", |page| page["total"] == 3).await;
    assert!(
        items(&page)
            .iter()
            .all(|it| it["deleted_at"].is_null() && says(&it["stale_reason"], "no longer visible"))
    );
    assert!([&old, &workshop].iter().all(|it| column(&page, "id").contains(&id(it))));
    assert_eq!(column(&api.get("/clusters?stale=false").await, "name"), ["factory", "rack-prod"]);
    let task = api.apply(&plan).await;
    api.task_until(&task, |task| says(&task["note"], "leads to another cluster")).await;
    assert!(world.sandbox.writes().is_empty());

    std::fs::write(&path, "").unwrap();
    api.refreshes(2).await;
    assert_eq!(column(&api.get("/clusters?stale=false").await, "name"), ["factory", "rack-prod"]);
    api.shut_down().await;
    let api = world.serve().await;
    api.get_until("/connections", |page| says(&page["items"][0]["error"], "has no contexts")).await;
    assert_eq!(api.get("/clusters").await["total"], 5);
}

#[tokio::test]
async fn a_kubeconfig_as_people_save_it() {
    let mut world = simulated().await;
    let file: Value = std::fs::read_to_string(world.dir.path().join("kubeconfig")).unwrap().parse().unwrap();
    let (cluster, token) =
        (&file["clusters"][0]["cluster"], file["users"][0]["user"]["token"].as_str().unwrap());
    let yaml = |name: &str| {
        format!(
            "---\n# mine\nclusters:\n\n- name: 2024\n  cluster: {cluster}\ncontexts:\n- name: {name}\n  context: {{cluster: 2024, user: no}}\n\
             - name: other\nusers:\n- name: no\n  user:\n    token: |\n      {token}\n"
        )
    };
    let utf16 =
        |text: String| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let files = [
        ("plain", yaml("plain").into_bytes()),
        ("notepad", format!("\u{feff}{}", yaml("notepad").replace('\n', "\r\n")).into_bytes()),
        ("powershell", utf16(yaml("powershell").replace('\n', "\r\n"))),
        ("tabs", yaml("tabs").replace("  user:", "\tuser:").into_bytes()),
    ];
    world.connections.clear();
    for (name, bytes) in files {
        std::fs::write(world.dir.path().join(name), bytes).unwrap();
        world.connections += &format!(
            "[{name}]\nprovider = 'kubernetes'\nkubeconfig = '{name}'\ncontexts = ['{name}']\nrefresh = '1s'\n"
        );
    }
    let api = world.serve().await;
    let page = api.get_until("/clusters?phase=ready", |page| page["total"] == 3).await;
    assert_eq!(column(&page, "name"), ["notepad", "plain", "powershell"]);
    assert_eq!(api.get("/clusters").await["total"], 3);
    api.get_until("/connections", |page| says(page, "tabs, line 1")).await;
    assert!(!api.transcript.lock().unwrap().contains(token));
}

fn edit_kubeconfig(world: &World, from: &str, to: &str, edit: impl FnOnce(&mut Value)) {
    let mut file = std::fs::read_to_string(world.dir.path().join(from)).unwrap().parse().unwrap();
    edit(&mut file);
    std::fs::write(world.dir.path().join("next"), file.to_string()).unwrap();
    std::fs::rename(world.dir.path().join("next"), world.dir.path().join(to)).unwrap();
}

#[tokio::test]
async fn a_slip_in_a_context_leaves_no_second_cluster_behind() {
    let world = simulated().await;
    let point = |index: usize, cluster: &str| {
        edit_kubeconfig(&world, "kubeconfig", "kubeconfig", |file| {
            file["contexts"][index]["context"]["cluster"] = cluster.into()
        });
    };
    point(0, "typo");
    let api = world.serve().await;
    let known = api.cluster("rack-prod").await;
    point(1, "typo");
    let page = api.get_until("/clusters?stale=true", |page| page["total"] == 2).await;
    assert_eq!(
        json!([page["items"][1]["id"], page["items"][1]["version"]]),
        json!([known["id"], known["version"]])
    );
    assert!(says(&page["items"][1]["stale_reason"], "has no cluster `typo`"));

    point(0, "factory");
    point(1, "rack-prod");
    let page = api
        .get_until("/clusters", |page| {
            page["total"] == 4 && items(page).iter().all(|it| it["phase"] == "ready" && it["stale"] == false)
        })
        .await;
    assert_eq!(page["items"][1]["id"], known["id"]);
}

#[tokio::test]
async fn a_kubeconfig_that_loses_its_users_leaves_working_contexts_alone() {
    let world = simulated().await;
    let api = world.serve().await;
    let path = format!("/clusters/{}", id(&api.cluster("rack-prod").await));
    api.get_until(&path, |it| it["phase"] == "ready").await;
    edit_kubeconfig(&world, "kubeconfig", "kubeconfig", |file| file["users"] = json!([]));
    api.refreshes(3).await;
    let cluster = api.get(&path).await;
    assert!(cluster["phase"] == "ready" && cluster["stale"] == false, "{cluster}");
}

#[tokio::test]
async fn a_connection_that_is_refused_does_not_spoil_anothers_view() {
    let mut world = simulated().await;
    edit_kubeconfig(&world, "kubeconfig", "expired", |file| {
        file["users"][0]["user"]["token"] = "expired".into()
    });
    world.connections +=
        &world.connections.replace("onprem", "a-refused").replace("'kubeconfig'", "'expired'");
    let api = world.serve().await;
    let cluster = api.cluster("rack-prod").await;
    let is_well = |it: &Value| it["phase"] == "ready" && it["stale"] == false && it["connection"] == "onprem";
    pixie_until(&api, &cluster, |page| is_well(&page["items"][0])).await;
    for _ in 0..5 {
        api.refreshes(1).await;
        assert!(is_well(&api.get(&format!("/clusters/{}", id(&cluster))).await));
        assert!(is_well(&pixie_until(&api, &cluster, |_| true).await["items"][0]));
    }
    let refused = api.as_role("viewer", json!(["a-refused"])).await;
    assert!(says(
        &refused.get(&format!("/clusters/{}", id(&cluster))).await["stale_reason"],
        "refused the credential"
    ));
}

#[tokio::test]
async fn contexts_whose_nodes_hang_hold_up_no_other() {
    let world = simulated().await;
    for name in ["factory", "rack-prod", "rack-staging"] {
        world.sandbox.inject(Fault::new(format!("{name}/api/v1/nodes"), Effect::Hang));
    }
    let api = world.serve().await;
    let first = api.cluster("workshop").await;
    api.get_until(&format!("/clusters/{}", id(&first)), |it| {
        it["fleets_synced_at"] != first["fleets_synced_at"]
    })
    .await;
    // It has been read twice, and no other has had the time to fail.
    assert_eq!(api.get("/clusters?stale=true").await["total"], 0);
}

#[tokio::test]
async fn a_plugin_is_run_once_for_each_token_and_one_that_hangs_is_stopped() {
    let mut world = simulated().await;
    let dir = world.dir.path().to_owned();
    edit_kubeconfig(&world, "kubeconfig", "kubeconfig", |file| {
        let soon = quarterdeck_store::now() + Duration::from_secs(4);
        let credential =
            |end| json!({"status": {"token": file["users"][0]["user"]["token"], "expirationTimestamp": end}});
        let script = format!(
            "echo $$ >>{dir:?}/runs; case $(wc -l <{dir:?}/runs) in *1) echo '{}';; *2) exec sleep 600;; *) echo '{}';; esac",
            credential(json!(soon)),
            credential(Value::Null)
        );
        file["users"][0]["user"] = json!({"exec": {"command": "sh", "args": ["-c", script]}});
    });
    world.connections += "contexts = ['workshop']\n";
    let api = world.serve().await;
    api.get_until("/clusters", |page| {
        page["items"][0]["phase"] == "unknown" && says(page, "has not answered for a while")
    })
    .await;
    api.get_until("/clusters", |page| {
        page["items"][0]["phase"] == "ready" && page["items"][0]["stale"] == false
    })
    .await;
    api.refreshes(2).await;
    let runs = std::fs::read_to_string(dir.join("runs")).unwrap();
    let [_, hung, _] = Vec::from_iter(runs.lines()).try_into().unwrap();
    assert!(!std::process::Command::new("ps").args(["-p", hung]).output().unwrap().status.success());
}
