//! Checks the simulated Selectel's traffic, both ways, against Selectel's OpenAPI file.

pub mod ack;
mod spec;

use std::collections::{BTreeSet, HashMap};

use jsonschema::{Draft, Validator};
use quarterdeck_sandbox::{Request, Sandbox};
use serde_json::{Value, json};

/// Panics unless every logged request to a Selectel region, and its reply, is as the file says.
/// Returns the operations seen, such as `GET /clusters/{cluster_id}`, or None if the file is not to be had.
pub fn conforms(sandbox: &Sandbox) -> Option<BTreeSet<String>> {
    let spec = spec::load()?;
    let mut checker = Checker { spec: &spec, validators: HashMap::new() };
    let mut requests = sandbox.requests();
    requests
        .retain(|request| request.service.starts_with("selectel/") && request.service != "selectel/keystone");
    let (mut seen, mut mismatches) = (BTreeSet::new(), BTreeSet::new());
    for request in requests {
        match checker.check(&request) {
            Ok(operation) => seen.insert(operation),
            Err(why) => mismatches.insert(format!("{} {}: {why}", request.method, request.path)),
        };
    }
    assert!(
        mismatches.is_empty(),
        "not as in Selectel's OpenAPI file:\n{}",
        Vec::from_iter(mismatches).join("\n")
    );
    Some(seen)
}

/// Every operation in the file, or None if it is not to be had.
pub fn operations() -> Option<BTreeSet<String>> {
    Some(each_operation(&spec::load()?).map(|(method, path, _)| format!("{method} {path}")).collect())
}

fn each_operation(spec: &Value) -> impl Iterator<Item = (String, &str, &Value)> {
    spec["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        let methods = methods.as_object().unwrap().iter();
        methods.map(move |(method, operation)| (method.to_uppercase(), path.as_str(), operation))
    })
}

fn fits(template: &str, path: &str) -> bool {
    let (wanted, given) = (template.split('/'), path.split('/'));
    wanted.clone().count() == given.clone().count()
        && wanted
            .zip(given)
            .all(|(wanted, given)| wanted == given || (wanted.starts_with('{') && !given.is_empty()))
}

struct Checker<'a> {
    spec: &'a Value,
    /// By the text of their schema.
    validators: HashMap<String, Validator>,
}

impl Checker<'_> {
    fn check(&mut self, request: &Request) -> Result<String, String> {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let path = path.strip_prefix("/v1").ok_or("the path is not under /v1")?;
        let (method, template, operation) = each_operation(self.spec)
            .find(|(method, template, _)| *method == request.method && fits(template, path))
            .ok_or("there is no such operation")?;
        request.headers.get("x-auth-token").ok_or("there is no X-Auth-Token")?;
        self.check_query(operation, query)?;
        let schema = operation.pointer("/requestBody/content/application~1json/schema");
        self.validate("the request", schema, &request.body)?;
        if let Some(status) = request.status {
            let reply = request.reply.as_deref().ok_or("the log no longer has the reply")?;
            self.check_reply(operation, status, reply)?;
        }
        Ok(format!("{method} {template}"))
    }

    fn check_query(&mut self, operation: &Value, query: &str) -> Result<(), String> {
        for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
            let mut parameters = operation["parameters"].as_array().into_iter().flatten();
            let parameter =
                parameters.find(|parameter| parameter["in"] == "query" && parameter["name"] == *name);
            let parameter = parameter.ok_or(format!("there is no parameter {name}"))?;
            self.validate(&name, parameter.get("schema"), &json_or_text(&value))?;
        }
        Ok(())
    }

    fn check_reply(&mut self, operation: &Value, status: u16, text: &str) -> Result<(), String> {
        let body = json_or_text(text);
        // A proxy in front of the service words its own errors.
        if (status == 429 || status >= 500) && !body.is_object() {
            return Ok(());
        }
        let responses = &operation["responses"];
        let response =
            responses.get(status.to_string()).or(responses.get("default").filter(|_| status >= 400));
        let mut response = response.ok_or(format!("the reply may not be a {status}"))?;
        if let Some(target) = response["$ref"].as_str() {
            response = self.spec.pointer(target.trim_start_matches('#')).unwrap();
        }
        self.validate("the reply", response.pointer("/content/*~1*/schema"), &body)
    }

    /// With no schema, there must be no value.
    fn validate(&mut self, what: &str, schema: Option<&Value>, value: &Value) -> Result<(), String> {
        let Some(schema) = schema else {
            return if value.is_null() {
                Ok(())
            } else {
                Err(format!("{what} may have no body, but has {value}"))
            };
        };
        let validator = self.validators.entry(schema.to_string()).or_insert_with(|| {
            // OpenAPI 3.0's schemas are those of draft 4, in all that this file uses.
            jsonschema::options()
                .with_draft(Draft::Draft4)
                .should_validate_formats(true)
                .with_format("uuid4", |text: &str| uuid::Uuid::try_parse(text).is_ok())
                .build(&json!({"allOf": [schema], "components": self.spec["components"]}))
                .unwrap()
        });
        let errors = validator
            .iter_errors(value)
            .map(|error| format!("{what} at \"{}\": {error}", error.instance_path()));
        let errors: Vec<_> = errors.collect();
        if errors.is_empty() { Ok(()) } else { Err(errors.join("; ")) }
    }
}

fn json_or_text(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| Some(text).filter(|text| !text.is_empty()).into())
}
