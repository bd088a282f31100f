//! Magnum's error bodies.

use std::fmt::Display;

use serde_json::json;

use crate::wire::Reply;

pub struct Refusal {
    pub status: u16,
    code: &'static str,
    detail: String,
}

impl Refusal {
    pub fn new(status: u16, detail: impl Into<String>) -> Self {
        Self { status, code: if status < 500 { "client" } else { "server" }, detail: detail.into() }
    }

    /// From the web framework, which gives no code and often no words.
    pub fn bare(status: u16, detail: impl Into<String>) -> Self {
        Self { code: "", ..Self::new(status, detail) }
    }

    pub fn bad(detail: impl Into<String>) -> Self {
        Self::new(400, detail)
    }

    pub fn invalid(field: &str, value: impl Display, why: impl Display) -> Self {
        Self::bad(format!("Invalid input for field/attribute {field}. Value: '{value}'. {why}"))
    }

    pub fn not_found(kind: &str, name: &str) -> Self {
        Self::new(404, format!("{kind} {name} could not be found."))
    }

    pub fn policy(rule: &str) -> Self {
        Self::new(403, format!("Policy doesn't allow {rule} to be performed."))
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn reply(self) -> Reply {
        let Self { status, code, detail } = self;
        let title = detail.split('.').next();
        let error = json!({"request_id": "", "code": code, "status": status, "title": title, "detail": detail, "links": []});
        Reply::json(status, &json!({"errors": [error]}))
    }
}
