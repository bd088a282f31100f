//! Selectel's kubeconfig, which is the one reply that is not JSON.

use quarterdeck_core::resource::Reading;
use reqwest::Method;
use reqwest::header::{ACCEPT, HeaderValue};

use super::api::{Api, error_of, request_id};
use crate::kubeconfig::{file_stem, rewrite};
use crate::{Download, Error};

pub async fn obtain(api: &Api<'_>, cluster: &Reading) -> Result<Download, Error> {
    let mut request = api.request(Method::GET, &["clusters", &cluster.provider_id, "kubeconfig"], None)?;
    request.headers.insert(ACCEPT, HeaderValue::from_static("*/*"));
    let reply = api.read(&request).await?;
    if !reply.status.is_success() {
        return Err(error_of(&reply));
    }
    rewrite("Selectel", &file_stem(&cluster.summary.name, &cluster.provider_id), &reply.body)
        .map_err(|error| Error { request_id: request_id(&reply), ..error })
}
