//! Policy instances. They change at once, with no task.

use serde_json::{Map, Value, json};

use super::input::{one_of, optional, required};
use super::{Answer, Scope};
use crate::ack::document::merge;
use crate::ack::refusal::Refusal;

pub fn list_all(scope: &mut Scope) -> Answer {
    let call = scope.call;
    let is_wanted = |policy: &&Value| {
        ["policy_name", "instance_name"]
            .iter()
            .all(|key| call.parameter(key).is_none_or(|name| policy[key] == name))
    };
    Ok(instances(scope)?.iter().filter(is_wanted).cloned().collect())
}

/// What the body leaves out is reset: to every namespace, and to no parameters.
pub fn modify(scope: &mut Scope) -> Answer {
    let (body, policy_name) = (scope.body()?, scope.second);
    let name: String = required(&body, "/instance_name")?;
    let namespaces: Vec<String> = optional(&body, "/namespaces")?.unwrap_or_default();
    let parameters: Option<Map<_, _>> = optional(&body, "/parameters")?;
    let patch = json!({
        "policy_action": one_of(&body, "/action", &["deny", "warn"])?,
        "policy_scope": if namespaces.is_empty() { "*".to_owned() } else { namespaces.join(",") },
        "policy_parameters": parameters.map(|parameters| Value::Object(parameters).to_string()).unwrap_or_default(),
    });
    let is_meant =
        |policy: &&mut Value| policy["policy_name"] == policy_name && policy["instance_name"] == name;
    let missing =
        || Refusal::new(404, "ErrorPolicyInstanceNotFound", format!("policy instance {name} not found"));
    merge(instances(scope)?.iter_mut().find(is_meant).ok_or_else(missing)?, &patch);
    Ok(json!({"instances": [name]}))
}

fn instances<'a>(scope: &'a mut Scope) -> Result<&'a mut Vec<Value>, Refusal> {
    let message = "the policy-template-controller add-on is not installed in this cluster";
    scope.cluster()?.policies.as_mut().ok_or_else(|| Refusal::new(400, "ErrorAddonNotInstalled", message))
}
