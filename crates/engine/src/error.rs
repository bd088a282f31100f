//! Why the engine did not do what it was asked.

use quarterdeck_core::form::FieldError;
use quarterdeck_core::plan::Refusal;
use quarterdeck_core::task::{Conflict, Fault};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Also for what the caller may not see.
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("Some of the input is not valid.")]
    Invalid(Vec<FieldError>),
    /// A lasting state forbids it.
    #[error("{0}")]
    Unavailable(String),
    /// A lock or a freeze forbids it.
    #[error("{0}")]
    Guarded(String),
    #[error("Someone else has changed the same fields.")]
    Conflict(Vec<Conflict>),
    #[error("The plan has expired. Make it again.")]
    PlanExpired,
    #[error("{}", .0.message)]
    Provider(Fault),
    #[error(transparent)]
    Store(#[from] quarterdeck_store::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn invalid(path: &str, message: impl Into<String>) -> Self {
        Self::Invalid(vec![FieldError::new(path, message)])
    }
}

impl From<quarterdeck_providers::Error> for Error {
    fn from(error: quarterdeck_providers::Error) -> Self {
        Self::Provider(error.fault())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.into())
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Invalid(errors) => Self::Invalid(errors),
            Refusal::Unavailable(reason) => Self::Unavailable(reason),
            Refusal::Conflict(conflicts) => Self::Conflict(conflicts),
        }
    }
}
