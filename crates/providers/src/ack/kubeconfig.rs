//! ACK's kubeconfig. Unless it is asked for a temporary one, it gives one that lasts three years.

use std::ops::RangeInclusive;

use quarterdeck_core::document::text;
use quarterdeck_core::resource::Reading;
use serde_json::{Value, json};

use super::api::Api;
use super::calls::{Ids, KUBECONFIG};
use super::fault::nonsense;
use crate::kubeconfig::{file_stem, rewrite};
use crate::{Download, Error, ErrorKind};

const MINUTES: RangeInclusive<i64> = 15..=4320;
const USUAL_MINUTES: i64 = 60;

/// `wishes` are the call's query, any of which may be left out.
pub async fn obtain(api: &Api<'_>, cluster: &Reading, wishes: &Value) -> Result<Download, Error> {
    let minutes = match &wishes["TemporaryDurationMinutes"] {
        Value::Null => USUAL_MINUTES,
        given => given.as_i64().filter(|minutes| MINUTES.contains(minutes)).ok_or_else(|| {
            let message =
                format!("A kubeconfig lasts from {} to {} minutes.", MINUTES.start(), MINUTES.end());
            Error::new(ErrorKind::Invalid, message, "Ask for a time in that range.")
        })?,
    };
    let private = wishes["PrivateIpAddress"].as_bool().unwrap_or_else(|| is_private(cluster));
    let query = json!({"TemporaryDurationMinutes": minutes, "PrivateIpAddress": private});
    let reply = api.get(&KUBECONFIG, Ids::cluster(&cluster.provider_id), &query).await?;
    let yaml = reply["config"].as_str().ok_or_else(|| nonsense(&KUBECONFIG))?;
    rewrite("ACK", &file_stem(&cluster.summary.name, &cluster.provider_id), yaml.as_bytes())
}

/// `master_url` is a string that holds JSON.
fn is_private(cluster: &Reading) -> bool {
    let written = cluster.at("/master_url").as_str().unwrap_or_default();
    serde_json::from_str::<Value>(written).is_ok_and(|urls| text(&urls["api_server_endpoint"]).is_none())
}
