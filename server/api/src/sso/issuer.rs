//! What is asked of the identity provider: to sign someone in, and which groups they are in.

use openidconnect::core::{CoreAuthPrompt, CoreAuthenticationFlow, CoreErrorResponseType, CoreGenderClaim};
use openidconnect::{
    AuthorizationCode, CsrfToken, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RefreshToken, RequestTokenError, Scope, SubjectIdentifier, TokenResponse, UserInfoClaims,
};
use quarterdeck_core::time::Time;
use quarterdeck_store::now;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::Sso;
use super::client::{Client, Failure, Others, Tokens, failure, require_private};

const USUAL_SCOPES: [&str; 3] = ["profile", "groups", "offline_access"];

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

impl Sso {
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
        let tokens = exchange.set_pkce_verifier(attempt.verifier).request_async(&self.http).await;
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
        match exchange.request_async(&self.http).await {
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
        request.request_async(&self.http).await.map(Some).map_err(failure("reading the user's info"))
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
}
