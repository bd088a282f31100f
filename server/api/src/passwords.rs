//! Hashing and checking passwords, with a limit on guesses.

use std::time::Duration;

use argon2::password_hash::phc::PasswordHash;
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use quarterdeck_core::api::{Person, check_password};
use quarterdeck_store::{Entry, Store, Writer, now};
use tokio::sync::Semaphore;

use crate::ApiError;
use crate::problem::Result;
use crate::request::Visitor;

const WINDOW: Duration = Duration::from_secs(15 * 60);
/// Wrong guesses in one window. One address cannot use up an account's allowance and lock its owner out.
const PER_NAME_AND_ADDRESS: i64 = 5;
const PER_NAME: i64 = 50;
const PER_ADDRESS: i64 = 100;

/// Each hash takes 19 MiB and a core.
static HASHERS: Semaphore = Semaphore::const_new(2);

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let permit = HASHERS.acquire().await.map_err(ApiError::internal)?;
    tokio::task::spawn_blocking(move || (work(), permit).0).await.map_err(ApiError::internal)
}

pub(crate) async fn hash_new(password: String) -> Result<String> {
    check_password(&password).map_err(|message| ApiError::invalid("/password", message))?;
    let hash = off_thread(move || Argon2::default().hash_password(password.as_bytes())).await?;
    Ok(hash.map_err(ApiError::internal)?.to_string())
}

/// The person, if this is their password, and a writer in which that is still so.
pub(crate) async fn verify(
    store: &Store,
    visitor: &Visitor,
    name: &str,
    password: String,
) -> Result<Option<(Person, Writer)>> {
    // Counted before the slow part, so that guesses made at the same time cannot slip past the limit.
    let mut writer = store.write().await?;
    let attempts = writer.attempts(name, &visitor.address, now() - WINDOW).await?;
    if attempts.by_name_and_address >= PER_NAME_AND_ADDRESS
        || attempts.by_name >= PER_NAME
        || attempts.by_address >= PER_ADDRESS
    {
        let remedy = "Wait 15 minutes, or ask an admin for a reset link.";
        return Err(ApiError::throttled("There have been too many wrong passwords.", remedy));
    }
    writer.count_attempt(name, &visitor.address, now() - WINDOW, now()).await?;
    let id = writer.person_named(name).await?.map(|person| person.id).unwrap_or_default();
    let hash = writer.password_hash(&id).await?;
    writer.commit().await?;

    let stored = hash.as_deref().and_then(|hash| PasswordHash::new(hash).ok());
    let right = off_thread(move || match stored {
        Some(stored) => Argon2::default().verify_password(password.as_bytes(), &stored).is_ok(),
        // Takes as long, so that the time does not tell which names exist.
        None => (Argon2::default().hash_password(password.as_bytes()), false).1,
    })
    .await?;

    let mut writer = store.write().await?;
    let Some(person) = writer.person(&id).await? else { return Ok(None) };
    if right && writer.password_hash(&id).await? == hash {
        writer.forget_attempts(name).await?;
        return Ok(Some((person, writer)));
    }
    let entry = visitor.entry(&person.name).about("session.create", &person.name, "Wrong password");
    writer.audit(Entry { refused: true, ..entry }).await?;
    writer.commit().await?;
    Ok(None)
}
