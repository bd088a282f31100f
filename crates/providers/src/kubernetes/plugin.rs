//! Runs a kubeconfig's credential plugin. kube would run it three times for one client, on a thread that nothing can stop.
//!
//! See <https://kubernetes.io/docs/reference/config-api/client-authentication.v1/>.

use std::process::Stdio;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use quarterdeck_core::document::{list, text};
use quarterdeck_core::text::plain;
use serde_json::{Value, json};
use tokio::process::Command;

use crate::inside::Entry;
use crate::{Error, ErrorKind, without_secrets};

const PATIENCE: Duration = Duration::from_secs(20);
/// How much of a failed plugin's last words is kept.
const LAST_WORDS: usize = 400;

/// The entry with its plugin's credential in the plugin's place. As in kubectl, one in the file comes first.
pub async fn resolve(mut entry: Entry) -> Result<Entry, Error> {
    let Some(plugin) = entry.user.as_object_mut().and_then(|user| user.remove("exec")) else {
        return Ok(entry);
    };
    if ["token", "client-key-data"].iter().any(|key| !entry.user[key].is_null()) {
        return Ok(entry);
    }
    let status = run(&plugin, &entry.cluster).await?;
    let pem = |key: &str| text(&status[key]).map(|pem| BASE64_STANDARD.encode(pem));
    let credential = json!({
        "token": status["token"], "client-certificate-data": pem("clientCertificateData"), "client-key-data": pem("clientKeyData"),
    });
    quarterdeck_core::document::merge(&mut entry.user, &credential);
    entry.expires = status["expirationTimestamp"]
        .as_str()
        .and_then(|end| end.parse::<jiff::Timestamp>().ok())
        .map(SystemTime::from);
    Ok(entry)
}

/// Its output holds the credential, so no error quotes that.
async fn run(plugin: &Value, cluster: &Value) -> Result<Value, Error> {
    let program = text(&plugin["command"]).ok_or_else(|| failure("", "names no `command`"))?;
    let mut about =
        json!({"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": {"interactive": false}});
    if plugin["provideClusterInfo"] == true {
        about["spec"]["cluster"] = cluster.clone();
    }
    let mut command = Command::new(&program);
    command
        .args(list(&plugin["args"]).iter().map(plain))
        .envs(
            list(&plugin["env"]).iter().map(|variable| (plain(&variable["name"]), plain(&variable["value"]))),
        )
        .env("KUBERNETES_EXEC_INFO", about.to_string())
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output())
        .await
        .map_err(|_| {
            failure(&program, &format!("did not finish in {} seconds, and was stopped", PATIENCE.as_secs()))
        })?
        .map_err(|cause| failure(&program, &format!("could not be started: {cause}")))?;
    if !output.status.success() {
        let said = without_secrets(&String::from_utf8_lossy(&output.stderr));
        let said =
            Vec::from_iter(Vec::from_iter(said.split_whitespace()).join(" ").trim_end_matches('.').chars());
        let last = String::from_iter(&said[said.len().saturating_sub(LAST_WORDS)..]);
        return Err(failure(
            &program,
            &format!(
                "failed ({}), and said: {}",
                output.status,
                if last.is_empty() { "nothing" } else { &last }
            ),
        ));
    }
    let credential: Value = serde_saphyr::from_slice(&output.stdout).unwrap_or_default();
    let is_usable =
        |status: &&Value| ["token", "clientKeyData"].iter().any(|key| text(&status[key]).is_some());
    credential
        .get("status")
        .filter(is_usable)
        .cloned()
        .ok_or_else(|| failure(&program, "printed no credential"))
}

fn failure(program: &str, problem: &str) -> Error {
    let program = if program.is_empty() { String::new() } else { format!(" `{program}`") };
    let remedy = "Check that kubectl works with this context, as Quarterdeck's user and with no terminal.";
    Error::new(
        ErrorKind::Credential,
        format!("The kubeconfig's credential plugin{program} {problem}."),
        remedy,
    )
}
