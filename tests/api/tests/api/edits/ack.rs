//! The same trial for ACK's forms.

use super::Trial;
use crate::ack::Shop;
use crate::prelude::*;

const KUBELET: &str = "/node_config/kubelet_configuration";

#[tokio::test]
async fn on_a_cluster() {
    let shop = Shop::new().await;
    let (api, cluster, _) = shop.serve().await;
    let truth = &|| {
        let mut cluster = shop.cloud.cluster(cluster["provider_id"].as_str().unwrap()).unwrap();
        // ACK's own tag is no part of the form, but must stay.
        let tags = cluster["tags"].as_array_mut().unwrap();
        let own = tags.iter().position(|tag| tag["key"] == "ack.aliyun.com").unwrap();
        cluster["own_tag"] = tags.remove(own);
        cluster
    };
    let samples = json!({
        "weekly_period": ["Monday", "Friday,Sunday"],
        "maintenance_time": ["2026-01-01T03:00:00+08:00", "2026-01-01T21:30:00Z"],
        "recurrence": ["FREQ=WEEKLY;INTERVAL=4;BYDAY=MO", "FREQ=WEEKLY;INTERVAL=2;BYDAY=FR"],
        "start_time": ["2027-02-01T00:00:00+08:00"],
        "end_time": ["2027-02-09T00:00:00+08:00"],
    });
    let path = format!("/clusters/{}", id(&cluster));
    Trial { api: &api, action: "cluster.edit", path, truth, samples, derived: &[] }.run().await;
}

async fn on_the_pool(shop: &Shop, action: &str, samples: Value, derived: &[(&str, &str)]) {
    let (api, _, pool) = shop.serve().await;
    let truth = &|| shop.cloud.pool("shop", pool["provider_id"].as_str().unwrap()).unwrap();
    Trial { api: &api, action, path: format!("/fleets/{}", id(&pool)), truth, samples, derived }.run().await;
}

#[tokio::test]
async fn on_a_pool() {
    let shop = Shop::new().await;
    let samples = json!({
        "vul_level": ["asap", "asap,later"],
        "min_instances": [0, 1, 2, 3],
        "max_instances": [3, 4, 9],
        "desired_size": [3],
    });
    // An autoscaling pool has no desired size, and another has no bounds.
    let derived =
        ["/scaling_group/desired_size", "/auto_scaling/min_instances", "/auto_scaling/max_instances"]
            .map(|path| ("/auto_scaling/enable", path));
    on_the_pool(&shop, "fleet.edit", samples, &derived).await;
}

#[tokio::test]
async fn on_kubelet_settings() {
    let shop = Shop::new().await;
    // An ACK that replaces loses whatever is not sent.
    shop.cloud.set_kubelet_replaces(true);
    shop.cloud.resize_pool("shop", "web", 1).unwrap();
    let gates = json!({"CustomCPUCFSQuotaPeriod": true, "RotateKubeletServerCertificate": true});
    let start = json!({
        "featureGates": gates,
        "evictionSoft": {"memory.available": "1Gi"},
        "evictionSoftGracePeriod": {"memory.available": "1m"},
    });
    shop.cloud.set_pool("shop", "web", KUBELET, start).unwrap();
    let reserved = json!([null, {"cpu": "100m"}, {"cpu": null, "memory": "1Gi"}, {"pid": "1k"}]);
    let samples = json!({
        "Reserved": reserved,
        "evictionHard": [null, {"memory.available": "500Mi"}, {"nodefs.available": "12%"}],
        "evictionSoft": [{"memory.available": "2Gi"}, {"memory.available": "20%"}],
        "GracePeriod": [{"memory.available": "30s"}, {"memory.available": "2m"}],
        "featureGates": [{"SidecarContainers": true}, {"SidecarContainers": false}, {"SidecarContainers": null}],
        "HighThresholdPercent": [null, 90, 99],
        "Burst": [null, 20, 200],
        "LogMaxSize": [null, "10Mi", "1Gi"],
        "MonitorInterval": [null, "5s", "2m"],
        "QuotaPeriod": [null, "10ms", "1s"],
        "memoryManagerPolicy": ["None"],
        "limits/memory": ["1Gi", "512Mi"],
        "hugepages-2Mi": ["2Mi"],
        "hugepages-1Gi": ["1Gi"],
        "Sysctls": [null, ["net.core.somaxconn"], ["kernel.msg*", "net.*"]],
        "clusterDNS": [null, ["192.0.2.1"], ["2001:db8::1", "192.0.2.2"]],
    });
    on_the_pool(&shop, "fleet.configure_kubelet", samples, &[]).await;
}

#[tokio::test]
async fn on_a_policy() {
    let shop = Shop::new().await;
    shop.cloud.add_policy("shop", "ACKAllowedRepos", "repos:\n- one/\nlimit: 3\n").unwrap();
    let (api, cluster, _) = shop.serve().await;
    let listed = api.get(&format!("/items?kind=policy&parent={}", id(&cluster))).await;
    let truth = &|| {
        let mut policy = shop.cloud.policies("shop").remove(0);
        let written = policy["policy_parameters"].take();
        policy["parameters"] = serde_saphyr::from_str(written.as_str().unwrap()).unwrap();
        policy
    };
    let samples = json!({
        "policy_scope": ["*", "web", "jobs,web"],
        "parameters": [{"repos": ["two/"]}, {"repos": ["three/", "four/"]}, {"limit": 4}],
    });
    let path = format!("/items/{}", id(&listed["items"][0]));
    Trial { api: &api, action: "policy.edit", path, truth, samples, derived: &[] }.run().await;
}
