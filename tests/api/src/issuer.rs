//! An identity provider that can be made to misbehave. The browser tests use a real one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use quarterdeck_core::document::merge;
use quarterdeck_store::{new_secret, now};
use serde_json::{Value, json};

use crate::{Client, Reply};

#[derive(Clone)]
pub struct Issuer {
    pub url: String,
    key: Arc<EcdsaKeyPair>,
    ledger: Arc<Mutex<Ledger>>,
}

#[derive(Default)]
pub struct Ledger {
    /// Each subject's claims. One that is taken out has been disabled.
    pub people: HashMap<String, Value>,
    /// Merged into every ID token.
    pub spoil: Option<Value>,
    pub signs_with_another_key: bool,
    pub is_down: bool,
    pub refreshes: usize,
    /// Each is good for one use: its subject.
    pub refresh_tokens: HashMap<String, String>,
    /// The subject, and the parameters of the request for it.
    codes: HashMap<String, (String, HashMap<String, String>)>,
}

impl Issuer {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let issuer = Self { url: url.clone(), key: Arc::new(new_key()), ledger: Arc::default() };
        let (x, y) = issuer.key.public_key().as_ref()[1..].split_at(32);
        let keys = json!({"keys": [{"kty": "EC", "crv": "P-256", "x": encode(x), "y": encode(y)}]});
        let metadata = json!({
            "issuer": url, "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
            "jwks_uri": format!("{url}/keys"), "response_types_supported": ["code"], "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["ES256"], "scopes_supported": ["openid", "email", "groups"],
        });
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(Json(metadata)))
            .route("/keys", get(Json(keys)))
            .route("/token", post(token));
        tokio::spawn(axum::serve(listener, router.with_state(issuer.clone())).into_future());
        issuer
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    pub fn set_groups(&self, subject: &str, groups: &[&str]) {
        let mut ledger = self.ledger();
        ledger.people.entry(subject.to_owned()).or_insert(json!({"preferred_username": subject}))["groups"] =
            json!(groups);
    }

    /// A browser that has been to the issuer, and the path that it is sent back to.
    pub async fn authorize(&self, api: &Client, subject: &str, next: &str) -> (Client, String) {
        let next: String = url::form_urlencoded::byte_serialize(next.as_bytes()).collect();
        let sent = api.with_headers(vec![]).try_get(&format!("//sso/start?next={next}")).await;
        let asked: url::Url = sent.headers["location"].to_str().unwrap().parse().unwrap();
        let params: HashMap<String, String> = asked.query_pairs().into_owned().collect();
        assert_eq!((&*params["scope"], &*params["code_challenge_method"]), ("openid groups", "S256"));
        let (code, state) = (new_secret(), params["state"].clone());
        self.ledger().codes.insert(code.clone(), (subject.to_owned(), params));
        (api.with_cookie(&sent), format!("//sso/callback?code={code}&state={state}&session_state=x"))
    }

    /// Where the browser ends up, and the browser if it is signed in.
    pub async fn sign_in(&self, api: &Client, subject: &str, next: &str) -> (String, Option<Client>) {
        let (browser, callback) = self.authorize(api, subject, next).await;
        Self::outcome(api, browser.try_get(&callback).await)
    }

    pub fn outcome(api: &Client, reply: Reply) -> (String, Option<Client>) {
        let mut cookies = reply
            .headers
            .get_all("set-cookie")
            .iter()
            .map(|it| it.to_str().unwrap().split(';').next().unwrap());
        let session = cookies.find(|cookie| !cookie.contains("_sso_"));
        let browser = session
            .map(|it| api.with_headers(vec![("cookie", it.to_owned()), ("origin", api.origin.clone())]));
        (reply.headers["location"].to_str().unwrap().to_owned(), browser)
    }
}

async fn token(
    State(issuer): State<Issuer>,
    Form(form): Form<HashMap<String, String>>,
) -> (StatusCode, Json<Value>) {
    let mut ledger = issuer.ledger();
    if ledger.is_down {
        return (StatusCode::SERVICE_UNAVAILABLE, Json(json!({})));
    }
    let granted = match form.get("refresh_token") {
        Some(token) => {
            ledger.refreshes += 1;
            ledger.refresh_tokens.remove(token).map(|subject| (subject, None))
        }
        None => (ledger.codes.remove(&form["code"]))
            .filter(|(_, asked)| {
                asked["code_challenge"] == encode(digest(&SHA256, form["code_verifier"].as_bytes()))
            })
            .map(|(subject, asked)| (subject, Some(asked["nonce"].clone()))),
    };
    let Some((subject, nonce)) = granted.filter(|(subject, _)| ledger.people.contains_key(subject)) else {
        return (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"})));
    };
    let seconds = now().millis() / 1000;
    let mut claims = ledger.people[&subject].clone();
    merge(
        &mut claims,
        &json!({"iss": issuer.url, "sub": subject, "aud": "deck", "iat": seconds, "exp": seconds + 300, "nonce": nonce}),
    );
    ledger.spoil.iter().for_each(|patch| merge(&mut claims, patch));
    let signed = format!("{}.{}", encode(r#"{"alg":"ES256"}"#), encode(claims.to_string()));
    let key = if ledger.signs_with_another_key { Arc::new(new_key()) } else { issuer.key.clone() };
    let id_token = format!("{signed}.{}", encode(key.sign(&SystemRandom::new(), signed.as_bytes()).unwrap()));
    let refresh_token = new_secret();
    ledger.refresh_tokens.insert(refresh_token.clone(), subject);
    let reply = json!({"access_token": new_secret(), "token_type": "Bearer", "id_token": id_token, "refresh_token": refresh_token});
    (StatusCode::OK, Json(reply))
}

fn new_key() -> EcdsaKeyPair {
    EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap()
}

fn encode(bytes: impl AsRef<[u8]>) -> String {
    URL_SAFE_NO_PAD.encode(bytes)
}
