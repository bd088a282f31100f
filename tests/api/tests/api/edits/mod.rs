//! Any valid edit changes only the edited paths. The judge is the simulated provider's unredacted record,
//! which also holds secrets and, where the provider allows them, fields that we do not know.

mod ack;
mod trial;

use base64::prelude::{BASE64_STANDARD, Engine};
use trial::Trial;

use crate::prelude::*;

async fn world_on(keys: impl Fn(&World) -> String) -> World {
    let mut world = World::new().await;
    world.connections = format!("[own]\n{}requests_per_second = 500\nrefresh = '1s'\n", keys(&world));
    world
}

async fn cluster_path(api: &Client) -> String {
    format!("/clusters/{}", id(&api.cluster("web").await))
}

async fn fleet_path(api: &Client) -> String {
    let fleets = api.get(&format!("{}/fleets", cluster_path(api).await)).await;
    format!("/fleets/{}", id(&fleets["items"][0]))
}

#[tokio::test]
async fn on_a_cloudfleet_cluster() {
    let world = world_on(|world| world.sandbox.cloudfleet().connection_keys()).await;
    let cloud = world.sandbox.cloudfleet();
    cloud.add_cluster("web");
    let own = cloud.cluster("web").unwrap()["id"].as_str().unwrap().to_owned();
    cloud.add_field("web", "backups", json!({"daily": true, "token": "marker"}), true).unwrap();
    let api = world.serve().await;
    let (path, truth) = (cluster_path(&api).await, &|| cloud.cluster(&own).unwrap());
    let derived = &[("/version_channel", "/version_current")];
    Trial { api: &api, action: "cluster.edit", path, truth, samples: json!({}), derived }.run().await;
}

#[tokio::test]
async fn on_a_cloudfleet_fleet() {
    let world = world_on(|world| world.sandbox.cloudfleet().connection_keys()).await;
    let cloud = world.sandbox.cloudfleet();
    cloud.add_cluster("web");
    cloud.add_fleet("web", "main").unwrap();
    cloud
        .add_fleet_field("web", "main", "upcloud", json!({"enabled": false, "password": "marker"}), true)
        .unwrap();
    let truth = &|| {
        let mut fleet = cloud.fleet("web", "main").unwrap();
        if let Some(key) = fleet.pointer_mut("/hetzner/apiKey") {
            *key = cloud.hetzner_key("web", "main").into();
        }
        fleet
    };
    let samples = json!({
        "apiKey": [null, "a".repeat(64), "b".repeat(64)],
        "Arn": ["arn:aws:iam::123456789012:role/one", "arn:aws:iam::123456789012:role/two"],
        "project": ["project-one", "project-two"],
        "family": [null, ["cpx"], ["m5", "t3"]],
        "region": [null, ["fsn1"], ["hel1", "nbg1"]],
    });
    let api = world.serve().await;
    Trial { api: &api, action: "fleet.edit", path: fleet_path(&api).await, truth, samples, derived: &[] }
        .run()
        .await;
}

#[tokio::test]
async fn on_a_selectel_cluster() {
    let world = world_on(|world| world.sandbox.selectel().connection_keys()).await;
    let cloud = world.sandbox.selectel();
    cloud.add_cluster("web");
    let pems =
        ["one", "two"].map(|name| rcgen::generate_simple_self_signed([name.into()]).unwrap().cert.pem());
    let samples = json!({
        "issuer_url": ["https://one.invalid", "https://two.invalid/realm"],
        "/ca_certs": [null, pems[0], pems[1]],
        "ca_certificates": [null, BASE64_STANDARD.encode(&pems[0]), BASE64_STANDARD.encode(&pems[1])],
    });
    let derived = &[
        ("/maintenance_window_start", "/maintenance_window_end"),
        ("/audit_logs/enabled", "/kubernetes_options/audit_logs/secret_name"),
        ("/ca_certs", "/kubernetes_options/oidc/ca_certs_expiration"),
    ];
    let api = world.serve().await;
    let (path, truth) = (cluster_path(&api).await, &|| cloud.cluster("web").unwrap());
    Trial { api: &api, action: "cluster.edit", path, truth, samples, derived }.run().await;
    conforms(&world.sandbox);
}

#[tokio::test]
async fn on_a_selectel_group() {
    let world = world_on(|world| world.sandbox.selectel().connection_keys()).await;
    let cloud = world.sandbox.selectel();
    cloud.add_cluster("web");
    let group = cloud.add_group("web", 3).unwrap();
    cloud.set_group("web", &group, "labels", json!({"team": "a", "api-token": "marker"})).unwrap();
    // With autoscaling off, the bounds read 0.
    let derived =
        &[("/enable_autoscale", "/autoscale_min_nodes"), ("/enable_autoscale", "/autoscale_max_nodes")];
    let api = world.serve().await;
    let (path, truth) = (fleet_path(&api).await, &|| cloud.group("web", &group).unwrap());
    Trial { api: &api, action: "fleet.edit", path, truth, samples: json!({}), derived }.run().await;
    conforms(&world.sandbox);
}

#[tokio::test]
async fn on_a_magnum_group() {
    let world = World::new().await;
    let api = world.serve().await;
    let path = format!("/fleets/{}", id(&api.fleet("web", "gpu").await));
    let truth = &|| world.sandbox.magnum().group("web", "gpu").unwrap();
    Trial { api: &api, action: "fleet.edit", path, truth, samples: json!({}), derived: &[] }.run().await;
}

#[tokio::test]
async fn on_a_magnum_template() {
    let world = World::new().await;
    let cloud = world.sandbox.magnum();
    let own = cloud.add_template("own");
    cloud.set_template("own", "https_proxy", "http://me:marker@proxy.invalid:3128").unwrap();
    cloud.set_template("own", "labels", json!({"kube_tag": "v1.31.4", "admin_passwd": "marker"})).unwrap();
    let api = world.serve().await;
    let listed = api.get_until("/items?kind=template&parent=lab&q=own", |page| page["total"] == 1).await;
    let (path, truth) = (format!("/items/{}", id(&listed["items"][0])), &|| cloud.template(&own).unwrap());
    // Magnum refuses any edit that leaves a flavor empty.
    let samples = json!({"dns_nameserver": [null, "192.0.2.1", "192.0.2.1,192.0.2.2"], "flavor_id": ["m1.small", "m1.large"]});
    Trial { api: &api, action: "template.edit", path, truth, samples, derived: &[] }.run().await;
}
