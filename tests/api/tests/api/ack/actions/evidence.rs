//! A change ends by what reads show, not by ACK's reply.

use super::*;

/// An input for each action, and for each kind of step that one can have.
fn cases() -> Vec<(&'static str, Value)> {
    let window = json!({"enable": true, "maintenance_time": "2027-01-01T03:00:00+08:00"});
    vec![
        ("cluster.create", new_ack_cluster()),
        ("cluster.edit", json!({"name": "renamed"})),
        ("cluster.edit", json!({"maintenance_window": window})),
        ("cluster.edit", json!({"tags": [{"key": "old", "value": "x"}, {"key": "bare"}]})),
        ("cluster.edit", json!({"tags": []})),
        ("cluster.upgrade", json!({"next_version": NEXT})),
        ("cluster.delete", Value::Null),
        ("fleet.create", new_pool()),
        ("fleet.edit", labels(&[("old", "x"), ("bare", "")])),
        ("fleet.edit", labels(&[("old", "")])),
        ("fleet.edit", labels(&[])),
        ("fleet.edit", json!({"kubernetes_config": {"taints": [{"key": "a", "effect": "NoSchedule"}]}})),
        ("fleet.edit", json!({"auto_scaling": autoscaling(0, 3)})),
        ("fleet.edit", json!({"management": {"enable": true}})),
        ("fleet.scale", size(0)),
        ("fleet.upgrade", Value::Null),
        ("fleet.repair", Value::Null),
        ("fleet.remove_nodes", Value::Null),
        ("fleet.delete", Value::Null),
        ("node.repair", json!({"operations": restart()})),
        ("node.remove", Value::Null),
        ("policy.edit", json!({"policy_action": "deny"})),
        ("policy.edit", json!({"policy_scope": "web"})),
        ("policy.edit", json!({"parameters": {"repos": ["b/"]}})),
    ]
}

/// Makes each change to a cluster of its own, so that none waits for another, while every write meets `effect`.
async fn all_end_as(state: &str, effect: Effect) -> Shop {
    let (shop, cases) = (Shop::new().await, cases());
    for name in (0..cases.len()).map(|index| format!("c{index}")) {
        shop.cloud.add_cluster(&name);
        shop.cloud.add_pool(&name, "web", 1).unwrap();
        shop.cloud.add_policy(&name, "ACKAllowedRepos", r#""repos": ["a/"]"#).unwrap();
        shop.cloud.set_cluster(&name, "tags", pairs(&[("old", "x")])).unwrap();
        shop.cloud.set_cluster(&name, "current_version", "1.32.7-aliyun.1").unwrap();
        shop.cloud.set_pool(&name, "web", "/kubernetes_config/labels", pairs(&[("old", "x")])).unwrap();
    }
    for method in ["POST", "PUT", "DELETE"] {
        shop.inject(Fault::new("/", effect.clone()).service("ack").method(method));
    }
    let api = shop.world.serve().await;
    let mut plans = Vec::new();
    for (index, (action, input)) in cases.into_iter().enumerate() {
        let name = format!("c{index}");
        let cluster = api.cluster(&name).await;
        let node = nodes(&api, &cluster).await.remove(0);
        let input = match action {
            "fleet.repair" => json!({"nodes": [node["name"]], "operations": restart()}),
            "fleet.remove_nodes" => json!({"instance_ids": [node["provider_id"]]}),
            _ => input,
        };
        let target = match action.split_once('.').unwrap() {
            ("cluster", "create") => api.connection().await,
            ("cluster", _) | (_, "create") => cluster,
            ("fleet", _) => api.fleet(&name, "web").await,
            ("node", _) => node,
            _ => shelf(&api, &cluster, "policy").await["items"][0].take(),
        };
        plans.push(api.plan(action, &target, input).await);
    }
    let mut tasks = Vec::new();
    for plan in &plans {
        tasks.push(api.apply(plan).await);
    }
    for task in &tasks {
        api.outcome(task, state).await;
    }
    shop
}

#[tokio::test]
async fn no_action_succeeds_on_acks_word_alone() {
    // Kubelet settings and the steering of tasks have such tests of their own.
    let actions = quarterdeck_core::provider::provider("ack").unwrap().actions.iter();
    let mut writing = actions.filter(|action| !action.style.gives_file()).map(|action| action.name);
    let is_elsewhere = |name: &str| name.starts_with("task.") || name == "fleet.configure_kubelet";
    assert_eq!(writing.find(|name| !is_elsewhere(name) && cases().iter().all(|case| case.0 != *name)), None);

    let shop = all_end_as("unknown", Effect::Ignore).await;
    assert_eq!(inputs(&shop).len(), cases().len());
}

#[tokio::test]
async fn every_action_is_seen_to_succeed_without_its_reply() {
    let shop = all_end_as("succeeded", Effect::DropReply).await;
    // The cluster's upgrade has a second step, and nothing is sent twice.
    assert_eq!(inputs(&shop).len(), cases().len() + 1);
}
