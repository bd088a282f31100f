//! Refresh tokens as the database has them: encrypted with a key made from the client's secret.

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openidconnect::RefreshToken;
use secrecy::ExposeSecret;

use super::Sso;

impl Sso {
    fn key(&self) -> Option<RandomizedNonceKey> {
        let secret = hmac::Key::new(hmac::HMAC_SHA256, self.secret.expose_secret().as_bytes());
        RandomizedNonceKey::new(&AES_256_GCM, hmac::sign(&secret, b"refresh tokens").as_ref()).ok()
    }

    pub(super) fn seal(&self, subject: &str, token: &RefreshToken) -> Option<String> {
        let mut bytes = token.secret().clone().into_bytes();
        let nonce = self.key()?.seal_in_place_append_tag(Aad::from(subject), &mut bytes).ok()?;
        Some(STANDARD.encode([nonce.as_ref().as_slice(), &bytes].concat()))
    }

    /// `None` once the client's secret has changed.
    pub(super) fn unseal(&self, subject: &str, sealed: &str) -> Option<RefreshToken> {
        let mut bytes = STANDARD.decode(sealed).ok()?;
        let (nonce, rest) = bytes.split_first_chunk_mut::<NONCE_LEN>()?;
        let plain = self.key()?.open_in_place(Nonce::from(&*nonce), Aad::from(subject), rest).ok()?;
        Some(RefreshToken::new(String::from_utf8(plain.to_vec()).ok()?))
    }
}
