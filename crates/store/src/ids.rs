//! Ids, secrets and the time.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::SystemTime;

use quarterdeck_core::api::{CODE_LENGTH, CODE_LETTERS, pairing_code};
use quarterdeck_core::time::Time;
use sha2::{Digest, Sha256};

pub fn now() -> Time {
    SystemTime::now().into()
}

fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

fn random<const N: usize>() -> String {
    hex::encode(random_bytes::<N>())
}

/// A code for a screen to show.
pub fn new_code() -> String {
    let letter = |_| CODE_LETTERS[usize::from(u16::from_le_bytes(random_bytes())) % CODE_LETTERS.len()];
    pairing_code(&(0..CODE_LENGTH).map(letter).map(char::from).collect::<String>()).unwrap_or_default()
}

/// An opaque id. The prefix only helps a person who reads a log.
pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", random::<10>())
}

/// An id that sorts by `at`, and then by the order in which this process made them.
pub fn ordered_id(prefix: &str, at: Time) -> String {
    static MADE: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}_{:012x}{:08x}{}", at.millis(), MADE.fetch_add(1, Ordering::Relaxed), random::<4>())
}

/// 256 random bits, for a session, a link or a token.
pub fn new_secret() -> String {
    random::<32>()
}

/// What is stored in place of a secret from [`new_secret`], which is too long to guess.
pub fn digest(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}
