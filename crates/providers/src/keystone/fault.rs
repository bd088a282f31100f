//! OpenStack's error replies, in words that say what to do.

use serde_json::Value;

use super::Credential;
use crate::transport::Reply;
use crate::{Error, ErrorKind};

pub(crate) fn request_id(reply: &Reply) -> Option<String> {
    reply.header("x-openstack-request-id").map(str::to_owned)
}

/// A failed reply from any OpenStack service. A body in no known format is not quoted.
pub(crate) fn error_of(reply: &Reply) -> Error {
    Error { request_id: request_id(reply), ..reply.error(words(&reply.json())) }
}

fn words(body: &Value) -> Option<&str> {
    // Magnum's `title` is cut at the first dot, so it comes last.
    let magnum = ["detail", "description", "title"].map(|key| &body["errors"][0][key]);
    // Keystone calls the envelope `error`; Nova names it after the fault.
    let others = body.as_object().into_iter().flatten().map(|(_, envelope)| &envelope["message"]);
    magnum.into_iter().chain(others).filter_map(Value::as_str).find(|words| !words.is_empty())
}

/// The error, if Keystone turned the credential down, so that asking again could lock the account.
pub(super) fn refusal(reply: &Reply, credential: &Credential) -> Option<Error> {
    // An unknown application credential is a 404, but so is a wrong address, which is HTML.
    let from_keystone = reply.json()["error"]["message"].is_string();
    let status = reply.status.as_u16();
    if status != 401 && !(from_keystone && matches!(status, 400 | 403 | 404)) {
        return None;
    }
    let check = match credential {
        _ if reply.header("openstack-auth-receipt").is_some() => {
            "This user needs a second factor. Make an application credential, and use that."
        }
        Credential::Password { .. } => {
            "Check the user, the password, the project and their domains (the default domain has the name \
             `Default` and the id `default`), and that the user has a role in the project."
        }
        Credential::Application { .. } => {
            "Check the application credential's id and secret, and that it has not expired or been deleted."
        }
    };
    let error = error_of(reply);
    Some(Error {
        kind: ErrorKind::Credential,
        message: format!("The login was refused. {}", error.message),
        remedy: Some(format!(
            "{check} So as not to lock the account, the next try is after 15 minutes, or when the credential \
             changes, or when an admin asks."
        )),
        ..error
    })
}

/// Why a reply that is no refusal holds no token.
pub(super) fn no_token(reply: &Reply) -> Error {
    const CHECK: &str = "Check that `auth_url` is Keystone's own address, not the dashboard's or a redirect.";
    match reply.status.as_u16() {
        200..300 => Error::config("The reply to the login holds no token.", CHECK),
        429 | 500.. => error_of(reply),
        _ => Error { kind: ErrorKind::Config, ..error_of(reply).with_remedy(CHECK) },
    }
}
