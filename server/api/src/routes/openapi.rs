//! The OpenAPI document, and holding requests to it.

use std::sync::LazyLock;

use axum::Json;
use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use quarterdeck_core::api::{Changed, Problem};
use serde_json::{Value, json};
use utoipa::OpenApi;

use crate::ApiError;
use crate::problem::Result;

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

/// A misspelt filter would otherwise match everything, and a script would act on all of it.
pub async fn refuse_unknown_parameters(route: MatchedPath, request: Request, next: Next) -> Result<Response> {
    let operation = &DOCUMENT["paths"][route.as_str()][request.method().as_str().to_lowercase()];
    let in_query =
        operation["parameters"].as_array().into_iter().flatten().filter(|one| one["in"] == "query");
    let known: Vec<&str> = in_query.filter_map(|one| one["name"].as_str()).collect();
    let mut given = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    if let Some((name, _)) = given.find(|(name, _)| !known.is_empty() && !known.contains(&name.as_ref())) {
        return Err(ApiError::bad_request(format!(
            "`{name}` is not one of this call's parameters: {}.",
            known.join(", ")
        )));
    }
    Ok(next.run(request).await)
}
