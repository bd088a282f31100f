//! Errors, in the gateway's shape and in ACK's own.

use serde_json::json;

use crate::wire::Reply;

#[derive(Debug)]
pub struct Refusal {
    status: u16,
    pub code: &'static str,
    message: String,
    is_gateways: bool,
    retry_after_ms: Option<u64>,
}

impl Refusal {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), is_gateways: false, retry_after_ms: None }
    }

    pub fn gateway(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { is_gateways: true, ..Self::new(status, code, message) }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidParameter", message)
    }

    pub fn throttled(retry_after_ms: u64) -> Self {
        let refusal = Self::gateway(400, "Throttling.User", "Request was denied due to user flow control.");
        Self { retry_after_ms: Some(retry_after_ms), ..refusal }
    }

    pub fn reply(self, request_id: &str) -> Reply {
        let Self { status, code, message, .. } = self;
        let body = match self.is_gateways {
            true => json!({
                "RequestId": request_id, "HostId": "cs.aliyuncs.com", "Code": code, "Message": message,
                "Recommend": format!("https://api.aliyun.com/troubleshoot?q={code}&product=CS"),
            }),
            false => json!({"code": code, "message": message, "requestId": request_id, "status": status}),
        };
        let mut reply = Reply::json(status, &body);
        reply.headers.extend(self.retry_after_ms.map(|wait| ("x-acs-retry-after", wait.to_string())));
        reply
    }
}

/// An `InvalidParameter` with `message`, unless the condition holds.
pub fn require(holds: bool, message: impl Into<String>) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::invalid(message)) }
}
