//! The field tables and the manual, against what ACK takes and what the adapter calls.

use std::collections::BTreeSet;

use quarterdeck_core::facts::Facts;
use quarterdeck_core::form::{Control, Field};

use super::*;

/// Each path in `schema` that is not deprecated, with its type. `/*` stands for any entry of a list.
fn published(path: &str, schema: &Value, opaque: &[String], found: &mut BTreeSet<String>) {
    match (schema["type"].as_str().unwrap(), schema["items"]["type"].as_str()) {
        _ if schema["deprecated"] == true => {}
        ("object" | "map", _) if opaque.contains(&format!("{path}: json")) => {
            found.insert(format!("{path}: json"));
        }
        ("object", _) => {
            for (key, inner) in schema["fields"].as_object().unwrap() {
                published(&format!("{path}/{key}"), inner, opaque, found);
            }
        }
        ("array", Some("object")) => published(&format!("{path}/*"), &schema["items"], opaque, found),
        (kind, _) => _ = found.insert(format!("{path}: {kind}")),
    }
}

fn accepted(parent: &str, fields: &[Field]) -> Vec<String> {
    let one = |field: &Field| {
        let path = format!("{parent}{}", field.path);
        let is_secret = ["password", "user_data", "user_ca"].iter().any(|end| path.ends_with(end));
        assert_eq!(field.secret, is_secret, "{path}");
        let kind = match &field.control {
            Control::Rows { fields, .. } => return accepted(&format!("{path}/*"), fields),
            Control::Integer { .. } => "integer",
            Control::Number => "number",
            Control::Boolean => "boolean",
            Control::Many { .. } => "array",
            Control::Json => "json",
            _ => "string",
        };
        vec![format!("{path}: {kind}")]
    };
    fields.iter().filter(|field| field.fixed.is_none()).flat_map(one).collect()
}

#[test]
fn a_create_takes_each_key_of_acks_body_and_no_other() {
    let Some(spec) = AckSpec::load() else { return };
    let ack = quarterdeck_core::provider::provider("ack").unwrap();
    for (action, call) in [("cluster.create", "CreateCluster"), ("fleet.create", "CreateClusterNodePool")] {
        let ours = accepted("", &(ack.action(action).unwrap().fields)(&Facts::default()));
        let mut theirs = BTreeSet::new();
        published("", &spec.operation(call)["body"], &ours, &mut theirs);
        let ours = BTreeSet::from_iter(ours);
        assert_eq!(Vec::from_iter(ours.symmetric_difference(&theirs)), [""; 0], "{action}");
    }
}

#[test]
fn the_manuals_ram_policies_allow_just_the_calls_that_are_made() {
    let blocks = include_str!("../../../../../../docs/ack.md").split("```json").skip(1);
    let documents = blocks.map(|block| block.split("```").next().unwrap().parse::<Value>().unwrap());
    let allowed = |policy: Value| {
        let statements = policy["Statement"].as_array().unwrap().iter();
        let actions = statements.flat_map(|statement| statement["Action"].as_array().unwrap());
        BTreeSet::from_iter(actions.map(|action| action.as_str().unwrap().to_owned()))
    };
    let policies = Vec::from_iter(documents.filter(|one| one["Statement"].is_array()).map(allowed));

    let calls = quarterdeck_providers::ack_actions().map(|action| format!("cs:{action}"));
    let (reading, changing): (BTreeSet<String>, BTreeSet<String>) =
        calls.partition(|call| call.starts_with("cs:Describe") && !call.ends_with("Kubeconfig"));
    assert_eq!(policies, [reading, changing]);
}
