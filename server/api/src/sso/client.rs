//! The OpenID Connect library, set up for the issuer and kept within our limits.

use std::error::Error;
use std::pin::Pin;
use std::time::{Duration, Instant};

use openidconnect::core::{
    CoreAuthDisplay, CoreAuthPrompt, CoreClientAuthMethod, CoreErrorResponseType, CoreGenderClaim,
    CoreJsonWebKey, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm, CoreProviderMetadata,
    CoreRevocableToken, CoreRevocationErrorResponse, CoreTokenIntrospectionResponse, CoreTokenType,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, ClientId, ClientSecret, EmptyExtraTokenFields,
    EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse, IdTokenFields, IssuerUrl,
    RedirectUrl, StandardErrorResponse, StandardTokenResponse,
};
use quarterdeck_engine::http_client;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use url::Url;

use super::{Settings, Sso};
use crate::is_private;

const PATIENCE: Duration = Duration::from_secs(10);
const LARGEST_REPLY: usize = 1024 * 1024;
/// Issuers publish a key well before they sign with it.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(60);

/// Whatever claims there are beyond the standard's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Others(pub Map<String, Value>);

impl AdditionalClaims for Others {}

pub(super) type Tokens = StandardTokenResponse<
    IdTokenFields<
        Others,
        EmptyExtraTokenFields,
        CoreGenderClaim,
        CoreJweContentEncryptionAlgorithm,
        CoreJwsSigningAlgorithm,
    >,
    CoreTokenType,
>;

pub(super) type Client = openidconnect::Client<
    Others,
    CoreAuthDisplay,
    CoreGenderClaim,
    CoreJweContentEncryptionAlgorithm,
    CoreJsonWebKey,
    CoreAuthPrompt,
    StandardErrorResponse<CoreErrorResponseType>,
    Tokens,
    CoreTokenIntrospectionResponse,
    CoreRevocableToken,
    CoreRevocationErrorResponse,
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub(super) type Discovered = Mutex<Option<(Instant, CoreProviderMetadata)>>;

/// For the log. It quotes no reply's body, which may hold a token.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(pub(super) String);

pub(super) fn failure<E: Error>(step: &'static str) -> impl Fn(E) -> Failure {
    move |error| {
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        Failure(causes.fold(format!("{step}: {error}"), |text, cause| format!("{text}: {cause}")))
    }
}

impl Sso {
    pub fn new(settings: Settings, secret: SecretString) -> Result<Self, Failure> {
        let http = http_client(settings.issuer.starts_with("http:"), PATIENCE);
        let http = Http(http.map_err(failure("setting up TLS"))?);
        Ok(Self { settings, secret, http, discovered: Discovered::default() })
    }

    pub(super) async fn client(&self, callback: Option<&str>) -> Result<Client, Failure> {
        let metadata = self.discover().await?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let takes_basic =
            methods.is_none_or(|methods| methods.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let (id, secret) = (self.settings.client_id.clone(), self.secret.expose_secret().to_owned());
        let client =
            Client::from_provider_metadata(metadata, ClientId::new(id), Some(ClientSecret::new(secret)))
                .set_auth_type(if takes_basic { AuthType::BasicAuth } else { AuthType::RequestBody });
        Ok(match callback {
            Some(url) => {
                client.set_redirect_uri(RedirectUrl::new(url.to_owned()).map_err(failure("`public_url`"))?)
            }
            None => client,
        })
    }

    pub(super) async fn discover(&self) -> Result<CoreProviderMetadata, Failure> {
        let known = self.discovered.lock().await.clone();
        if let Some((_, metadata)) = known.filter(|(at, _)| at.elapsed() < DISCOVERY_LIFETIME) {
            return Ok(metadata);
        }
        let issuer = IssuerUrl::new(self.settings.issuer.clone()).map_err(failure("`issuer`"))?;
        let metadata =
            CoreProviderMetadata::discover_async(issuer, &self.http).await.map_err(failure("discovery"))?;
        *self.discovered.lock().await = Some((Instant::now(), metadata.clone()));
        Ok(metadata)
    }
}

/// The library's requests, through our client and within our limits.
pub(super) struct Http(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Http {
    type Error = Failure;
    type Future = Pin<Box<dyn Future<Output = Result<HttpResponse, Failure>> + Send + Sync + 'c>>;

    fn call(&'c self, request: HttpRequest) -> Self::Future {
        Box::pin(async move {
            let request = reqwest::Request::try_from(request).map_err(failure("its address"))?;
            require_private(request.url())?;
            let mut reply = self.0.execute(request).await.map_err(failure("calling it"))?;
            let mut response = HttpResponse::default();
            (*response.status_mut(), *response.headers_mut()) = (reply.status(), reply.headers().clone());
            while let Some(chunk) = reply.chunk().await.map_err(failure("reading its reply"))? {
                response.body_mut().extend_from_slice(&chunk);
                if response.body().len() > LARGEST_REPLY {
                    return Err(Failure(format!("its reply is over {} KiB", LARGEST_REPLY / 1024)));
                }
            }
            Ok(response)
        })
    }
}

pub(super) fn require_private(url: &Url) -> Result<(), Failure> {
    let plain = || Failure(format!("{} is not an https address", url.origin().ascii_serialization()));
    is_private(url).then_some(()).ok_or_else(plain)
}
