//! The OpenAPI document.

use std::sync::LazyLock;

use axum::Json;
use quarterdeck_core::api::{Changed, Problem};
use serde_json::{Value, json};
use utoipa::OpenApi;

#[derive(OpenApi)]
#[openapi(components(schemas(Problem, Changed)))]
struct Shared;

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let mut document = json!(super::described().into_openapi().merge_from(Shared::openapi()));
    document["info"] = json!({"title": "Quarterdeck", "version": env!("CARGO_PKG_VERSION")});
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    document["security"] = json!([{"token": []}]);
    let problem = json!({
        "description": "What went wrong",
        "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}},
    });
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        operation["responses"]["default"] = problem.clone();
    }
    document
});

/// This document
#[utoipa::path(get, path = "/openapi.json", responses((status = OK, description = "OpenAPI 3.1", body = Object)))]
pub async fn get_openapi() -> Json<&'static Value> {
    Json(&DOCUMENT)
}
