//! The control API: the library's handles over JSON, for browser tests and people.

use std::io;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::provider::{ControlError, NotFound, Provider};
use crate::wire::{Call, Port, Reply, Wire};

/// Listens, out of reach of the faults and the request log, and returns the address.
pub(crate) async fn start(wire: &Arc<Wire>, providers: Vec<Arc<dyn Provider>>) -> io::Result<String> {
    let port = Port::open().await?;
    let (url, controlled) = (port.url.clone(), Arc::clone(wire));
    port.serve(wire.stop.clone(), move |call| {
        std::future::ready(Some(answer(&controlled, &providers, &call)))
    });
    Ok(url)
}

fn answer(wire: &Wire, providers: &[Arc<dyn Provider>], call: &Call) -> Reply {
    // Any page in the user's browser can post to loopback, but cannot hide where it comes from.
    if call.header("origin").is_some() {
        return Reply::json(403, &json!({"error": "web pages may not use the control API"}));
    }
    match run(wire, providers, call) {
        Ok(result) => Reply::json(200, &result),
        Err(error) => {
            let status = if matches!(error, ControlError::NotFound(_)) { 404 } else { 400 };
            Reply::json(status, &json!({"error": error.to_string()}))
        }
    }
}

fn run(wire: &Wire, providers: &[Arc<dyn Provider>], call: &Call) -> Result<Value, ControlError> {
    match (call.method.as_str(), call.segments().as_slice()) {
        ("GET", ["requests"]) => return Ok(json!(wire.log.requests())),
        ("GET", ["writes"]) => return Ok(json!(wire.log.writes())),
        ("DELETE", ["requests"]) => wire.log.clear(),
        ("POST", ["faults"]) => wire.faults.inject(serde_json::from_slice(&call.body)?),
        ("DELETE", ["faults"]) => wire.faults.clear(),
        (method, path) => {
            let provider = providers.iter().find(|provider| method == "POST" && path == [provider.name()]);
            let provider = provider.ok_or_else(|| NotFound(format!("control {method} {}", call.target)))?;
            return provider.control(serde_json::from_slice(&call.body)?);
        }
    }
    Ok(Value::Null)
}
