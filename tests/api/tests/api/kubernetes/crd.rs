//! Pixie's own CRDs, which are read where they lie.

use std::collections::BTreeSet;
use std::path::Path;

use super::*;

/// Its schema, without the prose. Ours spells the pattern of a quantity in its own way.
fn schema(file: &Path) -> Value {
    fn strip(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|key, inner| {
                !(["description", "pattern"].contains(&key.as_str()) && inner.is_string())
            });
            fields.values_mut().for_each(strip);
        }
    }
    let mut crd: Value = serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap();
    let mut schema = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take();
    strip(&mut schema);
    schema
}

fn leaves(schema: &Value, path: String) -> Vec<String> {
    match schema["properties"].as_object() {
        Some(inner) => inner.iter().flat_map(|(key, inner)| leaves(inner, format!("{path}/{key}"))).collect(),
        None => vec![path],
    }
}

/// Something in every field.
fn full_spec() -> Value {
    json!({
        "version": "0.14.15", "deployKey": KEY, "cloudAddr": "pixie.example.com:443", "devCloudNamespace": "plc",
        "clusterName": "Lab one", "disableAutoUpdate": true, "useEtcdOperator": true, "pemMemoryLimit": "3Gi",
        "pemMemoryRequest": "1500Mi", "dataAccess": "Restricted", "clockConverter": "grpc", "registry": "images.example.com/px",
        "autopilot": true, "patches": {"vizier-pem": r#"{"spec": {"minReadySeconds": 3}}"#},
        "dataCollectorParams": {"datastreamBufferSize": 1, "datastreamBufferSpikeSize": 2_147_483_647, "customPEMFlags": {"PL_X": "1"}},
        "leadershipElectionParams": {"electionPeriodMs": 9000},
        "pod": {
            "labels": {"team": "sre"}, "annotations": {"example.com/note": "any text"}, "nodeSelector": {"disk": "ssd"},
            "tolerations": [{"key": "token", "operator": "Equal", "value": "x", "effect": "NoExecute", "tolerationSeconds": 0}],
            "resources": {"limits": {"cpu": 2, "memory": "1Gi"}, "requests": {"cpu": "500m"}, "claims": [{"name": "gpu"}]},
            "securityContext": {"enabled": true, "fsGroup": 1, "runAsUser": 2, "runAsGroup": 3},
        },
    })
}

#[test]
fn the_form_has_every_field_of_the_labs_crd() {
    let spec = &schema(&KubeLab::file("vizier-crd.yaml"))["properties"]["spec"];
    let ours = BTreeSet::from_iter(quarterdeck_core::pixie::spec_paths().map(str::to_owned));
    assert_eq!(BTreeSet::from_iter(leaves(spec, "/spec".to_owned())), ours);
}

#[test]
fn the_labs_crd_is_as_pixies_and_each_of_the_operators_codes_has_a_remedy() {
    let Some(shared) = given("QUARTERDECK_TEST_SHARED") else { return };
    assert_eq!(
        schema(&KubeLab::file("vizier-crd.yaml")),
        schema(&shared.join("specs/pixie-viziers-crd.yaml"))
    );

    let sheet = std::fs::read_to_string(shared.join("providers/pixie.md")).unwrap();
    let rows = sheet
        .lines()
        .skip_while(|line| !line.starts_with("| `vizierReason`"))
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let codes =
        Vec::from_iter(rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)));
    assert_eq!(codes.len(), 29);
    let mut explanations = BTreeSet::new();
    for code in &codes {
        let document = json!({"status": {"vizierPhase": "Unhealthy", "vizierReason": code}});
        let vizier = quarterdeck_core::resource::Reading::new(
            quarterdeck_core::resource::Kind::Vizier,
            String::new(),
            Default::default(),
            document,
        );
        let trouble = quarterdeck_core::pixie::trouble(&vizier);
        assert!(trouble.remedy.is_some() && explanations.insert(trouble.explanation.unwrap()), "{code}");
    }
    assert!(explanations.iter().all(|words| !words.contains("no cause")), "{explanations:?}");
}

#[tokio::test]
async fn both_of_pixies_crds_work() {
    let Some((shared, lab)) =
        given("QUARTERDECK_TEST_SHARED").and_then(|shared| Some((shared, KubeLab::without_crd()?)))
    else {
        return;
    };
    lab.install_crd(&shared.join("specs/pixie-viziers-crd-2022.yaml"));
    lab.start_operator();
    // This user may do all that it takes, but cannot read the CRD.
    lab.kubectl("delete clusterrolebinding lab-readonly");
    lab.kubectl("create clusterrole pixie --verb=* --resource=viziers.px.dev,secrets,namespaces,pods,nodes");
    lab.kubectl(
        "create clusterrolebinding pixie --clusterrole=pixie --serviceaccount=kube-system:lab-readonly",
    );
    let mut world = world_on(&lab).await;
    world.connections += &lab.connection("narrow", "readonly");
    let api = world.serve().await;
    let (cluster, narrow) = (api.cluster("admin@lab").await, api.cluster("readonly@lab").await);

    let newer = ["/spec/autopilot", "/spec/pod/tolerations", "/spec/pod/resources/claims"];
    for cluster in [&cluster, &narrow] {
        let refused = try_install(&api, cluster, full_spec()).await.expect(422);
        assert_eq!(column(&json!({"items": refused["errors"]}), "path"), newer, "{refused:#}");
        assert!(says(&refused["errors"][0], "too old"));
    }
    let mut older = json!({"spec": full_spec()});
    newer.iter().for_each(|path| _ = quarterdeck_core::document::take(&mut older, path));
    let task =
        apply_with(&api, &try_install(&api, &cluster, older["spec"].clone()).await.expect(201), KEY).await;
    sent(&api, &task).await;
    lab.deploy("MQ==");
    api.outcome(&task, "succeeded").await;

    lab.install_crd(&shared.join("specs/pixie-viziers-crd.yaml"));
    let (vizier, mut whole) = (vizier_until(&api, &cluster, "ready").await, full_spec());
    quarterdeck_core::document::take(&mut whole, "/deployKey");
    // The API server takes a moment to use the new schema.
    let plan = until(
        async || api.try_plan("vizier.edit", &vizier, json!({"spec": whole})).await,
        |reply| reply.status == 201,
    )
    .await
    .json;
    assert_eq!(plan["changes"].as_array().unwrap().len(), 3);
    let task = api.apply(&plan).await;
    sent(&api, &task).await;
    lab.deploy("Mg==");
    api.outcome(&task, "succeeded").await;
    let own = json!({"vizier-name": "pixie"});
    quarterdeck_core::document::merge(
        &mut whole,
        &json!({"customDeployKeySecret": "pixie-deploy-key", "pod": {"labels": own, "annotations": own}}),
    );
    assert_eq!(lab.vizier()["spec"], whole);
    assert_eq!(
        vizier_until(&api, &cluster, "ready").await["document"]["spec"],
        whole,
        "nothing is taken for a secret"
    );
}
