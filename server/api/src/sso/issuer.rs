//! All that is said to the identity provider.

use std::error::Error;
use std::pin::Pin;
use std::time::{Duration, Instant};

use openidconnect::core::{
    CoreAuthDisplay, CoreAuthPrompt, CoreAuthenticationFlow, CoreClientAuthMethod, CoreErrorResponseType,
    CoreGenderClaim, CoreJsonWebKey, CoreJweContentEncryptionAlgorithm, CoreJwsSigningAlgorithm,
    CoreProviderMetadata, CoreRevocableToken, CoreRevocationErrorResponse, CoreTokenIntrospectionResponse,
    CoreTokenType,
};
use openidconnect::{
    AdditionalClaims, AsyncHttpClient, AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken,
    EmptyExtraTokenFields, EndpointMaybeSet, EndpointNotSet, EndpointSet, HttpRequest, HttpResponse,
    IdTokenFields, IssuerUrl, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl,
    RefreshToken, RequestTokenError, Scope, StandardErrorResponse, StandardTokenResponse, SubjectIdentifier,
    TokenResponse, UserInfoClaims,
};
use quarterdeck_core::time::Time;
use quarterdeck_store::now;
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
const USUAL_SCOPES: [&str; 3] = ["profile", "groups", "offline_access"];

/// Whatever claims there are beyond the standard's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Others(Map<String, Value>);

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

type Client = openidconnect::Client<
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
pub struct Failure(String);

/// The secrets of one sign-in.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attempt {
    pub state: String,
    nonce: Nonce,
    verifier: PkceCodeVerifier,
}

/// Someone whom the issuer has just vouched for.
pub(crate) struct Arrival {
    pub(super) subject: String,
    /// Only for showing.
    pub(super) name: Option<String>,
    pub(super) groups: Vec<String>,
    pub(super) refresh_token: Option<RefreshToken>,
    pub(super) at: Time,
}

fn failure<E: Error>(step: &'static str) -> impl Fn(E) -> Failure {
    move |error| {
        let causes = std::iter::successors(error.source(), |cause| (*cause).source());
        Failure(causes.fold(format!("{step}: {error}"), |text, cause| format!("{text}: {cause}")))
    }
}

impl Sso {
    pub fn new(settings: Settings, secret: SecretString) -> Result<Self, Failure> {
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(PATIENCE);
        let http = if settings.issuer.starts_with("http:") { http.no_proxy() } else { http };
        let http = http.user_agent("Quarterdeck").build().map_err(failure("setting up TLS"))?;
        Ok(Self { settings, secret, http, discovered: Discovered::default() })
    }

    /// The scopes that a sign-in would ask for, if the issuer can be reached.
    pub async fn scopes(&self) -> Result<Vec<String>, Failure> {
        let metadata = self.discover().await?;
        let is_offered = |scope: &&str| match metadata.scopes_supported() {
            Some(listed) => listed.iter().any(|one| one.as_str() == *scope),
            None => *scope == "profile",
        };
        let usual = || USUAL_SCOPES.into_iter().filter(is_offered).map(str::to_owned).collect();
        Ok(self.settings.scopes.clone().unwrap_or_else(usual))
    }

    pub(crate) async fn begin(&self, callback: &str) -> Result<(Url, Attempt), Failure> {
        let (client, scopes) = (self.client(Some(callback)).await?, self.scopes().await?);
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let mut request = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(scopes.into_iter().filter(|scope| scope != "openid").map(Scope::new))
            .set_pkce_challenge(challenge);
        if self.settings.ask_consent {
            request = request.add_prompt(CoreAuthPrompt::Consent);
        }
        let (url, state, nonce) = request.url();
        require_private(&url)?;
        Ok((url, Attempt { state: state.into_secret(), nonce, verifier }))
    }

    pub(crate) async fn finish(
        &self,
        callback: &str,
        code: String,
        attempt: Attempt,
    ) -> Result<Arrival, Failure> {
        let (client, at) = (self.client(Some(callback)).await?, now());
        let exchange = client.exchange_code(AuthorizationCode::new(code)).map_err(failure("discovery"))?;
        let tokens = exchange.set_pkce_verifier(attempt.verifier).request_async(&self.caller()).await;
        let tokens = tokens.map_err(failure("redeeming the code"))?;
        let id_token = tokens.id_token().ok_or_else(|| Failure("the issuer gave no ID token".to_owned()))?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &attempt.nonce)
            .map_err(failure("checking the ID token"))?;

        let mut name = claims.preferred_username().map(|name| name.to_string());
        let mut groups = self.groups_in(claims.additional_claims());
        // By the standard, what a scope gives is in the user's info, and need not be in the ID token.
        if groups.is_none()
            && let Some(info) = self.user_info(&client, &tokens, claims.subject()).await?
        {
            groups = self.groups_in(info.additional_claims());
            name = name.or(info.preferred_username().map(|name| name.to_string()));
            name = name.or(info.name().and_then(|name| name.get(None)).map(|name| name.to_string()));
        }
        let name = name.or(claims.name().and_then(|name| name.get(None)).map(|name| name.to_string()));
        let (subject, refresh_token) = (claims.subject().to_string(), tokens.refresh_token().cloned());
        Ok(Arrival { subject, name, groups: groups.unwrap_or_default(), refresh_token, at })
    }

    /// `None` if the issuer will have no more of this token.
    pub(super) async fn refresh(&self, token: &RefreshToken) -> Result<Option<Tokens>, Failure> {
        let client = self.client(None).await?;
        let exchange = client.exchange_refresh_token(token).map_err(failure("discovery"))?;
        match exchange.request_async(&self.caller()).await {
            // Dex calls a dead token an invalid request.
            Err(RequestTokenError::ServerResponse(reply))
                if matches!(
                    reply.error(),
                    CoreErrorResponseType::InvalidGrant | CoreErrorResponseType::InvalidRequest
                ) =>
            {
                Ok(None)
            }
            other => other.map(Some).map_err(failure("refreshing")),
        }
    }

    pub(super) async fn groups_after_refresh(
        &self,
        tokens: &Tokens,
        subject: &str,
    ) -> Result<Vec<String>, Failure> {
        let (client, subject) = (self.client(None).await?, SubjectIdentifier::new(subject.to_owned()));
        if let Some(id_token) = tokens.id_token() {
            // No browser is between us and the issuer, so there is no nonce to match.
            let claims = id_token.claims(&client.id_token_verifier(), |_: Option<&Nonce>| Ok(()));
            let claims = claims.map_err(failure("checking the ID token"))?;
            if *claims.subject() != subject {
                return Err(Failure("the refreshed ID token is another person's".to_owned()));
            }
            if let Some(groups) = self.groups_in(claims.additional_claims()) {
                return Ok(groups);
            }
        }
        let info = self.user_info(&client, tokens, &subject).await?;
        let groups = info.and_then(|info| self.groups_in(info.additional_claims()));
        // Issuers leave the claim out for someone in no group. Without an ID token, that cannot be told from silence.
        let none = tokens.id_token().map(|_| vec![]);
        groups
            .or(none)
            .ok_or_else(|| Failure("a refresh gives no ID token, and the user's info no groups".to_owned()))
    }

    async fn user_info(
        &self,
        client: &Client,
        tokens: &Tokens,
        subject: &SubjectIdentifier,
    ) -> Result<Option<UserInfoClaims<Others, CoreGenderClaim>>, Failure> {
        let Ok(request) = client.user_info(tokens.access_token().clone(), Some(subject.clone())) else {
            return Ok(None);
        };
        request.request_async(&self.caller()).await.map(Some).map_err(failure("reading the user's info"))
    }

    /// Some issuers write a list of one as that one.
    fn groups_in(&self, Others(claims): &Others) -> Option<Vec<String>> {
        let (claims, path) = (Value::Object(claims.clone()), &self.settings.groups_claim);
        Some(match claims.get(path).or(claims.pointer(path))? {
            Value::Array(groups) => groups.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            Value::String(group) => vec![group.clone()],
            _ => return None,
        })
    }

    async fn client(&self, callback: Option<&str>) -> Result<Client, Failure> {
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

    async fn discover(&self) -> Result<CoreProviderMetadata, Failure> {
        let known = self.discovered.lock().await.clone();
        if let Some((_, metadata)) = known.filter(|(at, _)| at.elapsed() < DISCOVERY_LIFETIME) {
            return Ok(metadata);
        }
        let issuer = IssuerUrl::new(self.settings.issuer.clone()).map_err(failure("`issuer`"))?;
        let metadata = CoreProviderMetadata::discover_async(issuer, &self.caller())
            .await
            .map_err(failure("discovery"))?;
        *self.discovered.lock().await = Some((Instant::now(), metadata.clone()));
        Ok(metadata)
    }

    fn caller(&self) -> Caller {
        Caller(self.http.clone())
    }
}

/// The library's requests, through our client and within our limits.
struct Caller(reqwest::Client);

impl<'c> AsyncHttpClient<'c> for Caller {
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

fn require_private(url: &Url) -> Result<(), Failure> {
    let plain = || Failure(format!("{} is not an https address", url.origin().ascii_serialization()));
    is_private(url).then_some(()).ok_or_else(plain)
}
