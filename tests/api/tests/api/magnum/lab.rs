//! The real Magnum, with the official client as a witness and as someone else at work.

use std::path::PathBuf;
use std::process::{Command, Output};

use super::*;

/// Held while a test adds a template or relies on which is the newest: the lab's project is shared.
static TEMPLATES: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// The official client. It removes what a failed journey leaves in the lab, which other tests share.
struct Witness {
    lab: PathBuf,
    home: PathBuf,
    name: String,
}

impl Witness {
    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(self.lab.join("openstack"));
        command
            .args(["--os-cloud", "lab-password", "coe"])
            .args(arguments.split(' '))
            .current_dir(&self.home);
        command
            .env_clear()
            .env("HOME", &self.home)
            .env("OS_CLIENT_CONFIG_FILE", self.lab.join("clouds.yaml"));
        command.output().unwrap()
    }

    fn says(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn shows(&self, what: &str) -> Value {
        serde_json::from_str(&self.says(&format!("{what} -f json"))).unwrap()
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let name = &self.name;
            // Deleting it again fails only once it is gone, and until then its template must stay.
            (0..20).find(|_| !self.run(&format!("cluster delete {name}")).stdout.starts_with(b"Request"));
            self.run(&format!("cluster template delete {name}-next {name}-current"));
        }
    }
}

/// A world on the lab, and a witness that cleans up the cluster `name`.
async fn on_the_lab(name: &str, refresh: &str) -> Option<(World, Witness)> {
    let lab = given("QUARTERDECK_TEST_LAB")?;
    let mut world = World::new().await;
    std::fs::copy(lab.join("clouds.yaml"), world.dir.path().join("clouds.yaml")).unwrap();
    world.connections = connection("lab", "lab-password", &format!("refresh = '{refresh}'"));
    world.is_shared = true;
    // The lab is one process, which every test shares.
    (world.timing.poll, world.timing.quiet) = (Duration::from_millis(400), Duration::from_secs(40));
    let witness = Witness { lab, home: world.dir.path().into(), name: name.to_owned() };
    Some((world, witness))
}

#[tokio::test]
async fn what_the_official_client_changes_is_observed_with_before_and_after() {
    let name = format!("outside-{}", std::process::id());
    let Some((world, witness)) = on_the_lab(&name, "2s").await else { return };
    let api = world.serve().await;
    api.connection().await;
    witness.says(&format!("cluster create {name} --cluster-template k8s-v1.31.4"));
    let tasks = format!("/tasks?cluster={}", id(&api.cluster(&name).await));
    let row = async |total: i64| {
        let is_over = |page: &Value| page["total"] == total && page["items"][0]["state"] == "succeeded";
        api.task_until(&api.get_until(&tasks, is_over).await["items"][0], |_| true).await
    };
    let first_change = |task: Value| ["path", "from", "to"].map(|key| task["changes"][0][key].clone());
    row(1).await;

    witness.says(&format!("cluster resize {name} 3"));
    assert_eq!(first_change(row(2).await), [json!("/node_count"), json!(1), json!(3)]);
    witness.says(&format!("nodegroup update {name} default-worker --min-nodes 2"));
    assert_eq!(first_change(row(3).await), [json!("/min_node_count"), json!(0), json!(2)]);
    witness.says(&format!("cluster delete {name}"));
    row(4).await;

    let page = api.get(&tasks).await;
    assert_eq!(column(&page, "kind"), ["cluster.delete", "fleet.edit", "fleet.scale", "cluster.create"]);
    assert_eq!([column(&page, "origin"), column(&page, "actor")], [["observed"; 4], ["null"; 4]]);
}

#[tokio::test]
async fn a_copied_template_carries_a_cluster_and_its_group_to_the_next_version() {
    let _alone = TEMPLATES.lock().await;
    let name = format!("journey-{}", std::process::id());
    let Some((world, witness)) = on_the_lab(&name, "10s").await else { return };
    let (next, current) = (format!("{name}-next"), format!("{name}-current"));
    let api = world.serve().await;
    let connection = api.connection().await;

    let stock = item(&api, "template", "k8s-v1.31.4").await["document"].take();
    let form = api.get(&format!("/forms/template.create?target={}", id(&connection))).await;
    let drawn = form["fields"].as_array().unwrap().iter().filter(|field| field["api_only"] == false);
    let keys = drawn.map(|field| field["path"].as_str().unwrap().trim_start_matches('/'));
    let mut copy: Value = keys.map(|key| (key, stock[key].clone())).collect();
    (copy["name"], copy["labels"]) =
        (json!(next), json!({"kube_tag": "v1.32.9", "admin_passwd": "marker-kept"}));
    let plan = api.plan("template.create", &connection, copy).await;
    api.outcome(&apply_with(&api, &plan, json!({"/labels/admin_passwd": "marker-kept"})).await, "succeeded")
        .await;
    let template = item(&api, "template", &next).await;
    api.change("template.edit", &template, json!({"labels": {"a.b/c": "é"}, "flavor_id": "m1.large"})).await;

    api.change("cluster.create", &connection, new_cluster(&name)).await;
    let (cluster, taints) = (api.cluster(&name).await, json!([{"key": "gpu", "effect": "NoSchedule"}]));
    api.change("fleet.create", &cluster, json!({"name": "gpu", "node_taints": taints})).await;
    api.change("cluster.upgrade", &cluster, json!({"cluster_template": next})).await;
    api.change("fleet.upgrade", &api.fleet(&name, "gpu").await, json!({})).await;
    assert_eq!(witness.shows(&format!("nodegroup show {name} gpu"))["labels"]["kube_tag"], "v1.32.9");

    api.try_plan("template.edit", &template, json!({"flavor_id": "m1.small"})).await.expect(422);
    api.change("template.edit", &template, json!({"name": current, "tags": "live"})).await;
    let seen = witness.shows(&format!("cluster template show {current}"));
    let labels = json!({"kube_tag": "v1.32.9", "admin_passwd": "marker-kept", "a.b/c": "é"});
    assert_eq!(
        json!([seen["labels"], seen["tags"], seen["flavor_id"], seen["network_driver"], seen["public"]]),
        json!([labels, "live", "m1.large", "calico", false])
    );

    let authority = download(&api, &api.plan("certificate.show", &cluster, json!({})).await).await.text;
    assert_eq!(witness.says(&format!("ca show {name}")).trim(), authority.trim());

    api.change("cluster.delete", &cluster, json!({})).await;
    api.change("template.delete", &template, json!({})).await;
    assert!(!says(&witness.shows("cluster template list"), &name));
    assert!(!api.transcript.lock().unwrap().contains("marker-kept"));
}

#[tokio::test]
async fn a_rollout_takes_two_clusters_up_in_two_waves() {
    let _alone = TEMPLATES.lock().await;
    let names = ["first", "second"].map(|wave| format!("{wave}-wave-{}", std::process::id()));
    let Some((world, witness)) = on_the_lab(&names[0], "2s").await else { return };
    let _also = Witness { name: names[1].clone(), lab: witness.lab.clone(), home: witness.home.clone() };
    let api = world.serve().await;
    let lab = api.connection().await;
    let create = async |name| api.change("cluster.create", &lab, new_cluster(name)).await;
    tokio::join!(create(&names[0]), create(&names[1]));
    let (first, second) = (api.cluster(&names[0]).await, api.cluster(&names[1]).await);

    let rollout = crate::rollouts::start(&api, &[&[&first], &[&second]], "1.32", 1, 1).await;
    crate::rollouts::outcome(&api, &rollout, "succeeded").await;
    for name in &names {
        let shown = witness.shows(&format!("cluster show {name}"));
        assert_eq!([&shown["coe_version"], &shown["status"]], ["v1.32.1", "UPDATE_COMPLETE"]);
    }
    let delete = async |cluster| api.change("cluster.delete", cluster, json!({})).await;
    tokio::join!(delete(&first), delete(&second));
}
