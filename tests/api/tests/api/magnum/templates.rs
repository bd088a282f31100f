use super::*;

/// With a template `own`, which the cluster `web` uses.
async fn with_used_template() -> World {
    let world = World::new().await;
    let own = world.sandbox.magnum().add_template("own");
    world.sandbox.magnum().set_cluster("web", "cluster_template_id", own).unwrap();
    world
}

#[tokio::test]
async fn a_template_is_made_used_at_once_and_deleted() {
    let world = World::new().await;
    let api = world.serve().await;
    let (lab, stock) = (api.connection().await, item(&api, "template", "k8s-v1.31.4").await);
    assert!(says(unavailable(&stock, "template.edit"), "another project"));
    assert_eq!(cells(&stock), ["v1.31.4", "ubuntu-kube", "public", "1"]);
    let form = format!("/forms/cluster.create?target={}", id(&lab));
    api.get(&form).await;

    let input =
        json!({"name": "next", "image_id": "ubuntu-kube", "labels": {"kube_tag": "v1.34.0", "x": true}});
    api.change("template.create", &lab, input).await;
    let labels = json!({"kube_tag": "v1.34.0", "x": "true"});
    assert_eq!(
        bodies(&world),
        [json!({"name": "next", "image_id": "ubuntu-kube", "coe": "kubernetes", "labels": labels})]
    );
    assert!(says(&api.get(&form).await["fields"], "v1.34.0"));

    let plan = api.plan("template.delete", &item(&api, "template", "next").await, json!({})).await;
    assert_eq!(plan["confirm"], "next");
    api.outcome(&api.apply(&plan).await, "succeeded").await;
    assert_eq!(world.sandbox.magnum().template("next"), None);
    assert!(!column(&api.get(&shelf("template")).await, "name").contains(&"next"));
}

#[tokio::test]
async fn secrets_unknown_fields_and_others_changes_survive_an_edit() {
    let world = World::new().await;
    let magnum = world.sandbox.magnum();
    let proxy = "http://me:marker-proxy@proxy.invalid:3128";
    magnum.add_template("own");
    magnum.set_template("own", "http_proxy", proxy).unwrap();
    magnum.set_template("own", "unheard_of", 7).unwrap();
    magnum.set_template("own", "labels", json!({"admin_passwd": "marker-label", "old": "1"})).unwrap();
    let api = world.serve().await;
    let own = item(&api, "template", "own").await;

    // A script that sends back the whole document, marks and all.
    let mut input = own["document"].clone();
    (input["labels"]["a.b/c"], input["labels"]["old"]) = (json!("é \"d\""), Value::Null);
    input["flavor_id"] = json!("m1.large");
    let plan = api.plan("template.edit", &own, input).await;
    magnum
        .set_template("own", "labels", json!({"admin_passwd": "marker-label", "old": "1", "theirs": "2"}))
        .unwrap();
    api.outcome(&api.apply(&plan).await, "succeeded").await;

    let labels = json!({"a.b/c": "é \"d\"", "admin_passwd": "marker-label", "theirs": "2"});
    assert_eq!(
        bodies(&world),
        [json!([replace("/flavor_id", "m1.large"), replace("/labels", labels.to_string())])]
    );
    let after = magnum.template("own").unwrap();
    assert_eq!(json!([after["labels"], after["http_proxy"], after["unheard_of"]]), json!([labels, proxy, 7]));
    assert!(!api.transcript.lock().unwrap().contains("marker-"));
}

#[tokio::test]
async fn one_secret_in_place_of_another_succeeds_only_if_magnum_wrote_it() {
    let world = World::new().await;
    world.sandbox.magnum().add_template("own");
    world.sandbox.magnum().set_template("own", "https_proxy", "http://me:old@proxy.invalid").unwrap();
    let api = world.serve().await;
    let (own, new) = (item(&api, "template", "own").await, "http://me:marker-new@proxy.invalid");
    world.sandbox.inject(Fault::once("PATCH", "/clustertemplates", Effect::Ignore));
    for outcome in ["unknown", "succeeded"] {
        let plan = api.plan("template.edit", &own, json!({"https_proxy": new})).await;
        api.outcome(&apply_with(&api, &plan, json!({"/https_proxy": new})).await, outcome).await;
    }
    assert_eq!(world.sandbox.magnum().template("own").unwrap()["https_proxy"], new);
    assert!(!api.transcript.lock().unwrap().contains("marker-"));
}

#[tokio::test]
async fn a_template_in_use_takes_one_field_a_request_and_refuses_the_rest_up_front() {
    let world = with_used_template().await;
    world.sandbox.magnum().set_template("own", "tags", "old").unwrap();
    let api = world.serve().await;
    let own = item(&api, "template", "own").await;
    assert!(says(unavailable(&own, "template.delete"), "in use, as this is by 1 cluster"));
    api.try_plan("template.delete", &own, json!({})).await.expect(409);
    let refusal = api.try_plan("template.edit", &own, json!({"name": "x", "flavor_id": "m1.large"})).await;
    assert_eq!(refusal.expect(422)["errors"][0]["path"], "/flavor_id");

    let task = api.change("template.edit", &own, json!({"name": "retired", "tags": null})).await;
    assert_eq!(column(&json!({"items": task["stages"]}), "state"), ["succeeded"; 2]);
    assert_eq!(bodies(&world), [json!([replace("/name", "retired")]), json!([replace("/tags", "")])]);
}

#[tokio::test]
async fn a_refused_second_step_stops_the_rest_and_the_first_stays() {
    let world = as_admin().await;
    let api = world.serve().await;
    let used = item(&api, "template", "k8s-v1.31.4").await;
    let refusal = json!({"errors": [{"status": 400, "detail": "Tags are frozen."}]});
    world.sandbox.inject(Fault::once("PATCH", "/clustertemplates", Effect::Delay(Duration::ZERO)));
    world.sandbox.inject(Fault::once("PATCH", "/clustertemplates", Effect::fail(400, refusal)));
    let task =
        api.start("template.edit", &used, json!({"name": "retired", "tags": "old", "hidden": true})).await;
    let task = api.outcome(&task, "failed").await;
    assert!(says(&task["error"], "Tags are frozen."));
    let stages = json!({"items": task["stages"]});
    assert_eq!(column(&stages, "state"), ["succeeded", "failed", "cancelled"]);
    let after = world.sandbox.magnum().template("retired").unwrap();
    assert_eq!((json!([after["tags"], after["hidden"]]), bodies(&world).len()), (json!([null, false]), 2));
}

#[tokio::test]
async fn a_later_step_does_not_overwrite_what_someone_changed_after_the_first() {
    let world = with_used_template().await;
    let api = world.serve().await;
    let own = item(&api, "template", "own").await;
    world.sandbox.inject(Fault::once("PATCH", "/clustertemplates", Effect::ActThenHang));
    let task = api.start("template.edit", &own, json!({"name": "retired", "tags": "mine"})).await;
    until(async || world.sandbox.magnum().template("retired"), Option::is_some).await;
    world.sandbox.magnum().set_template("retired", "tags", "theirs").unwrap();
    world.sandbox.clear_faults();
    api.outcome(&task, "failed").await;
    assert_eq!(world.sandbox.magnum().template("retired").unwrap()["tags"], "theirs");
}

#[tokio::test]
async fn a_change_given_up_between_steps_sends_no_more_when_its_connection_returns() {
    let mut world = with_used_template().await;
    let api = world.serve().await;
    let own = item(&api, "template", "own").await;
    world.sandbox.inject(Fault::once("PATCH", "/clustertemplates", Effect::Delay(Duration::ZERO)));
    let throttle = Fault::once("PATCH", "/clustertemplates", Effect::fail(429, "Slow down."));
    world.sandbox.inject(Fault { times: None, ..throttle });
    let task = api.start("template.edit", &own, json!({"name": "retired", "tags": "mine"})).await;
    api.task_until(&task, |task| says(&task["note"], "Waiting for the provider")).await;
    api.shut_down().await;
    world.sandbox.clear_faults();

    let lab = std::mem::replace(&mut world.connections, connection("staging", "staging", ""));
    world.timing.queue_limit = Duration::from_secs(1);
    let api = world.serve().await;
    api.outcome(&task, "unknown").await;
    api.shut_down().await;

    let writes = world.writes();
    world.connections = lab;
    let api = world.serve().await;
    api.refreshes(4).await;
    api.outcome(&task, "unknown").await;
    assert_eq!(world.writes(), writes);
}

#[tokio::test]
async fn a_create_whose_reply_is_lost_finds_its_template_and_not_an_older_namesake() {
    let world = World::new().await;
    world.sandbox.magnum().add_template("twin");
    let api = world.serve().await;
    let lab = api.connection().await;
    item(&api, "template", "twin").await;
    for (effect, name, outcome) in
        [(Effect::fail(503, "busy"), "twin", "unknown"), (Effect::DropReply, "single", "succeeded")]
    {
        world.sandbox.inject(Fault::once("POST", "/clustertemplates", effect));
        let input = json!({"name": name, "image_id": "ubuntu-kube"});
        api.outcome(&api.start("template.create", &lab, input).await, outcome).await;
    }
    assert_eq!(world.writes(), ["POST clustertemplates"; 2]);
}

#[tokio::test]
async fn a_shelf_whose_read_fails_stays_and_is_stale_while_the_rest_is_fresh() {
    let world = World::new().await;
    let api = world.serve().await;
    item(&api, "template", "k8s-v1.31.4").await;
    world.sandbox.inject(Fault::new("/clustertemplates", Effect::fail(403, "no")));
    let page = api.get_until(&shelf("template"), |page| page["stale_reason"].is_string()).await;
    assert!(says(&page["stale_reason"], "403"));
    assert_eq!(page["total"], 5);
    assert!(items(&page).iter().all(|template| template["stale"] == true));
    api.get_until(&shelf("quota"), |page| page["items"][0]["stale"] == false).await;

    world.sandbox.clear_faults();
    api.get_until(&shelf("template"), |page| {
        page["stale_reason"].is_null() && page["items"][0]["stale"] == false
    })
    .await;
}

#[tokio::test]
async fn an_error_that_quotes_the_patch_does_not_show_a_carried_secret() {
    let world = World::new().await;
    world.sandbox.magnum().add_template("own");
    world.sandbox.magnum().set_template("own", "labels", json!({"admin_passwd": "marker-label"})).unwrap();
    let api = world.serve().await;
    let quote = json!({"errors": [{"detail": "Couldn't apply patch {'admin_passwd': 'marker-label'}"}]});
    world.sandbox.inject(Fault::once("PATCH", "/clustertemplates", Effect::fail(400, quote)));
    let task =
        api.start("template.edit", &item(&api, "template", "own").await, json!({"labels": {"a": "b"}})).await;
    assert!(says(&api.outcome(&task, "failed").await["error"], "{'admin_passwd': '[redacted]'}"));
}

#[tokio::test]
async fn a_template_is_free_as_soon_as_its_last_cluster_is_deleted() {
    let mut world = with_used_template().await;
    world.connections = connection("lab", "lab-password", "refresh = '1h'");
    let api = world.serve().await;
    let own = item(&api, "template", "own").await;
    assert!(says(unavailable(&own, "template.delete"), "in use"));
    api.change("cluster.delete", &api.cluster("web").await, Value::Null).await;
    api.get_until(&format!("/items/{}", id(&own)), |own| unavailable(own, "template.delete").is_null()).await;
}
