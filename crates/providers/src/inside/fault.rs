//! Kubernetes' failures, in words that are safe to keep. An error may quote a whole object, deploy key and all.

use std::error::Error as _;

use quarterdeck_core::document::list;
use quarterdeck_core::form::FieldError;
use url::Url;

use crate::transport::Reply;
use crate::{Error, ErrorKind, SendError};

/// An object is quoted as JSON, or as Go prints a map.
pub fn unquoted(message: &str) -> String {
    let start = ["{", "map["].iter().filter_map(|opening| message.find(opening)).min();
    start.map_or_else(|| message.to_owned(), |start| format!("{}…", &message[..start]))
}

pub fn error_of(reply: &Reply) -> Error {
    let error = reply.error(reply.json()["message"].as_str().map(unquoted).as_deref());
    match error.kind {
        ErrorKind::Credential => Error {
            message: "Kubernetes refused the credential (401).".to_owned(),
            ..error.with_remedy("Check that it has not expired, and that it is for this cluster.")
        },
        ErrorKind::Forbidden => error.with_remedy(
            "Give the credential that permission. docs/kubernetes.md has a role with all that is used.",
        ),
        ErrorKind::Provider => error.with_remedy("Check the API server's address and its health."),
        _ => error,
    }
}

/// The fields that a 422 objects to.
pub fn causes(reply: &Reply) -> Vec<FieldError> {
    let cause = |cause: &serde_json::Value| {
        let field = cause["field"]
            .as_str()
            .filter(|field| field.starts_with("spec.") || field.starts_with("metadata."))?;
        let path = format!("/{}", field.replace(['.', '['], "/").replace(']', ""));
        Some(FieldError::new(
            path,
            format!("Kubernetes refuses it: {}", unquoted(cause["message"].as_str()?)),
        ))
    };
    list(&reply.json()["details"]["causes"]).iter().filter_map(cause).collect()
}

pub fn nonsense(what: &str) -> Error {
    Error::provider(format!("The reply is not Kubernetes' {what}."))
        .with_remedy("Check the API server's address. A proxy or a login page may be in the way.")
}

/// Says whether the request may have arrived.
pub fn no_reply(server: &Url, cause: &kube::Error) -> SendError {
    let chain = || std::iter::successors(cause.source(), |&cause| cause.source());
    let why = chain().last().map_or_else(|| cause.to_string(), ToString::to_string);
    let mut error = unreachable(server, if why.contains("deadline") { "it timed out" } else { &why });
    if why.to_lowercase().contains("certificate") || why.contains("UnknownCA") {
        error = Error::new(
            ErrorKind::Credential,
            error.message,
            "Check the certificates: the cluster's CA may have changed.",
        );
    }
    let mut causes = chain().filter_map(|cause| cause.downcast_ref::<hyper_util::client::legacy::Error>());
    if causes.any(|cause| cause.is_connect()) { SendError::NotNow(error) } else { SendError::Unknown(error) }
}

pub fn unreachable(server: &Url, why: &str) -> Error {
    Error::new(
        ErrorKind::Unreachable,
        format!("The Kubernetes API at {} cannot be reached: {why}.", server.origin().ascii_serialization()),
        "The cluster may be well. If its endpoint is private, Quarterdeck needs a route to that network.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quoted_object_is_cut_off() {
        for (said, kept) in [
            (
                r#"patch: Invalid value: "{\"spec\":{\"deployKey\":\"k\"}}": strict"#,
                r#"patch: Invalid value: "…"#,
            ),
            (r#"Invalid value: "map[spec:map[deployKey:k]]""#, r#"Invalid value: "…"#),
            ("viziers.px.dev is forbidden", "viziers.px.dev is forbidden"),
        ] {
            assert_eq!(unquoted(said), kept);
        }
    }
}
