//! Selectel's OpenAPI file, corrected where the service is known to differ, and closed to unknown keys.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

/// Null as well as their type: times that have not come, and what Go writes for an unset map or an empty list.
const NULLABLE: [&str; 11] = [
    "updated_at",
    "pki_tree_updated_at",
    "maintenance_last_start",
    "additional_software",
    "labels",
    "taints",
    "feature_gates",
    "admission_controllers",
    "clusters",
    "nodegroups",
    "tasks",
];

/// One of the providers' own descriptions. None, after saying so, if it is not to be had.
pub fn read(name: &str) -> Option<Value> {
    let Some(shared) = std::env::var_os("QUARTERDECK_TEST_SHARED") else {
        assert!(std::env::var_os("CI").is_none(), "QUARTERDECK_TEST_SHARED must be set in CI");
        // Written directly, because the harness hides what a passing test prints.
        let note = format!("skipping the check against {name}: QUARTERDECK_TEST_SHARED is not set\n");
        std::io::stderr().write_all(note.as_bytes()).unwrap();
        return None;
    };
    let text = std::fs::read(PathBuf::from(shared).join("specs").join(name)).unwrap();
    Some(serde_json::from_slice(&text).unwrap())
}

pub fn load() -> Option<Value> {
    let mut spec = read("selectel-mks.openapi.json")?;
    correct(&mut spec);
    close(&mut spec);
    Some(spec)
}

/// With `NULLABLE`, these are all of the corrections. They follow Selectel's own Go client and Terraform provider.
fn correct(spec: &mut Value) {
    // A kubeconfig is a 200 with text, not a 204.
    let responses = &mut spec["paths"]["/clusters/{cluster_id}/kubeconfig"]["get"]["responses"];
    responses.as_object_mut().unwrap().remove("204").unwrap();
    responses["200"] = json!({"content": {"*/*": {"schema": {"type": "string", "pattern": "kind: Config"}}}});
    // The registries of a cluster that does not exist are a 404 like any other.
    spec["paths"]["/clusters/{cluster_id}/registries"]["get"]["responses"]["404"] =
        json!({"$ref": "#/components/responses/genericNotFoundError"});

    let schemas = &mut spec["components"]["schemas"];
    // A cluster may start with no groups.
    schemas["SwaggerClusterCreateStruct"]["required"]
        .as_array_mut()
        .unwrap()
        .retain(|key| key != "nodegroups");
    for view in ["Cluster", "ClusterDetailed"] {
        // The only required key, `cni_type`, may be missing.
        assert_eq!(schemas[view].as_object_mut().unwrap().remove("required"), Some(json!(["cni_type"])));
        // These are empty while the cluster is being created.
        for field in ["network_id", "subnet_id"] {
            schemas[view]["properties"][field] =
                json!({"anyOf": [{"type": "string", "format": "uuid4"}, {"enum": [""]}]});
        }
    }
}

fn close(node: &mut Value) {
    let Some(object) = node.as_object_mut() else { return };
    object.values_mut().for_each(close);
    let Some(properties) = object.get_mut("properties") else { return };
    for name in NULLABLE {
        if let Some(kind) = properties.get_mut(name).and_then(|schema| schema.get_mut("type")) {
            *kind = json!([kind, "null"]);
        }
    }
    object.entry("additionalProperties").or_insert(false.into());
}
