//! Pairing by code. A screen is given a secret and a code, and an admin who enters the code makes the secret
//! its credential.

use std::time::Duration;

use quarterdeck_core::api::pairing_code;
use quarterdeck_store::{Entry, Store, Waiting, Writer, new_secret, now};

use crate::ApiError;
use crate::problem::Result;

/// A code is shown for half of this, so that one that has just been read off the screen still works.
const CODE_LIFETIME: Duration = Duration::from_secs(10 * 60);
/// Valid codes. Anyone may ask for one, so their number is bounded.
const CODES_PER_ADDRESS: i64 = 200;
const CODES: i64 = 5000;
/// Wrong codes that one admin may enter in one window.
const GUESSES: i64 = 10;
const WINDOW: Duration = Duration::from_secs(15 * 60);

/// The screen's secret, which is the one that it presented only if we gave it that, and its code unless it is
/// paired.
pub(crate) async fn offer(
    store: &Store,
    presented: Option<String>,
    address: &str,
) -> Result<(String, Option<String>)> {
    let (secret, mut reader) = (presented.unwrap_or_default(), store.read().await?);
    // In this order, since pairing ends the one and begins the other.
    let waiting = reader.pairing(&secret, now()).await?;
    if reader.screen_by_secret(&secret, now()).await?.is_some() {
        return Ok((secret, None));
    }
    let secret = match waiting {
        Some((code, expires_at)) if expires_at > now() + CODE_LIFETIME / 2 => {
            return Ok((secret, Some(code)));
        }
        Some(_) => secret,
        None => new_secret(),
    };
    let is_full = |(own, all)| own >= CODES_PER_ADDRESS || all >= CODES;
    let too_many = || ApiError::throttled("Too many screens are waiting to be paired.", "Wait 10 minutes.");
    // Also checked here, so that a flood of requests never takes the turn to write.
    if is_full(reader.count_pairings(address, now()).await?) {
        return Err(too_many());
    }
    drop(reader);

    let mut writer = store.write().await?;
    if writer.screen_by_secret(&secret, now()).await?.is_some() {
        return Ok((secret, None));
    }
    if is_full(writer.count_pairings(address, now()).await?) {
        return Err(too_many());
    }
    let code = writer.open_pairing(&secret, address, now(), now() + CODE_LIFETIME).await?;
    writer.commit().await?;
    Ok((secret, Some(code)))
}

/// The screen that shows this code, and the writer, in which the code is used up.
pub(crate) async fn claim(mut writer: Writer, by: &Entry, typed: &str) -> Result<(Writer, Waiting)> {
    let code = pairing_code(typed).map_err(|message| ApiError::invalid("/code", message))?;
    // Counted beside wrong passwords, under a name that no person and an address that no visitor can have.
    let (name, address) = (format!("pairing:{}", by.actor_id.as_deref().unwrap_or_default()), "pairing");
    if writer.attempts(&name, address, now() - WINDOW).await?.by_name_and_address >= GUESSES {
        return Err(ApiError::throttled("There have been too many wrong codes.", "Wait 15 minutes."));
    }
    if let Some(waiting) = writer.take_pairing(&code, now()).await? {
        return Ok((writer, waiting));
    }
    writer.count_attempt(&name, address, now() - WINDOW, now()).await?;
    writer.audit(Entry { refused: true, ..by.about("screen.create", "", "Wrong pairing code") }).await?;
    writer.commit().await?;
    Err(ApiError::invalid(
        "/code",
        "No screen is showing this code. It may have expired: look at the screen again.",
    ))
}
