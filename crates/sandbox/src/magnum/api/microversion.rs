//! Microversions, at their most awkward: only the short service name is accepted, as up to Magnum 21,
//! and replies use the long one, as from Magnum 22.

use serde_json::{Value, json};

use super::Refusal;
use crate::wire::{Call, Reply};

const ACCEPTED_NAME: &str = "container-infra";
const REPLY_NAME: &str = "container-infrastructure-management";

pub fn versions(url: &str, newest: u32) -> Value {
    json!({
        "name": "OpenStack Magnum API",
        "description": "Magnum is an OpenStack project which aims to provide container cluster management.",
        "versions": [{
            "id": "v1",
            "links": [{"href": format!("{url}/v1/"), "rel": "self"}],
            "status": "CURRENT",
            "max_version": format!("1.{newest}"),
            "min_version": "1.1",
        }],
    })
}

/// Calls `answer` with the minor version that the caller asks for, if it is served.
pub fn negotiate(call: &Call, newest: u32, answer: impl FnOnce(u32) -> Reply) -> Reply {
    let (major, minor) = match requested(call, newest) {
        Ok(version) => version,
        Err(refusal) => return refusal.reply(),
    };
    let reply = if major == 1 && (1..=newest).contains(&minor) {
        answer(minor)
    } else {
        unsupported(major, minor, newest)
    };
    reply
        .with("openstack-api-minimum-version", format!("{REPLY_NAME} 1.1"))
        .with("openstack-api-maximum-version", format!("{REPLY_NAME} 1.{newest}"))
        .with("openstack-api-version", format!("{REPLY_NAME} {major}.{minor}"))
        .with("vary", "OpenStack-API-Version")
}

fn requested(call: &Call, newest: u32) -> Result<(u32, u32), Refusal> {
    let Some(header) = call.header("openstack-api-version") else { return Ok((1, 1)) };
    match header.split_whitespace().collect::<Vec<_>>().as_slice() {
        [ACCEPTED_NAME, "latest"] => Ok((1, newest)),
        [ACCEPTED_NAME, number] => number
            .split_once('.')
            .and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?)))
            .ok_or_else(|| Refusal::bare(406, "Invalid value for OpenStack-API-Version header")),
        _ => Err(Refusal::bare(406, "Invalid service type for OpenStack-API-Version header")),
    }
}

fn unsupported(major: u32, minor: u32, newest: u32) -> Reply {
    let error = json!({
        "code": "magnum.microversion-unsupported",
        "title": "Requested microversion is unsupported",
        "description": format!(
            "Version {major}.{minor} was requested but the minor version is not supported by this service. \
             The supported version range is: [{REPLY_NAME} 1.1, {REPLY_NAME} 1.{newest}]."
        ),
        "max_version": format!("1.{newest}"),
        "min_version": "1.1",
        "links": [{"rel": "help", "href": "http://docs.openstack.org/api-guide/compute/microversions.html"}],
    });
    Reply::json(406, &json!({"errors": [error]}))
}
