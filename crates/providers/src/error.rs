//! What can go wrong, sorted by what a caller does about it.

use quarterdeck_core::task::Fault;

/// The remedy for whatever is not found.
pub(crate) const LOOK_AGAIN: &str = "It may have been deleted. Look again.";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// What is wrong. It keeps the provider's words.
    pub message: String,
    /// How to mend it.
    pub remedy: Option<String>,
    /// The provider's id for the request that failed.
    pub request_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The connection's settings, or the files and variables that they name.
    Config,
    Credential,
    Forbidden,
    NotFound,
    /// The request itself was not acceptable.
    Invalid,
    Throttled,
    Unreachable,
    /// The provider failed, or answered in a way that makes no sense.
    Provider,
    ReadOnly,
    /// The connection has no `kubernetes_access`.
    Off,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { kind, message: message.into(), remedy: Some(remedy.into()), request_id: None }
    }

    pub(crate) fn config(message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message, remedy)
    }

    pub(crate) fn gone(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message, LOOK_AGAIN)
    }

    pub(crate) fn provider(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Provider, message, "If this lasts, tell the cloud's operator.")
    }

    /// A plan asks for a call that the adapter does not have, or lacks an id that the call needs.
    pub(crate) fn unknown_step(operation: &str) -> Self {
        let message = format!("The adapter does not know `{operation}`, or was not told what it is about.");
        Self::new(ErrorKind::Invalid, message, "Plan the change again.")
    }

    /// A write holds the mark that stands in for a secret.
    pub(crate) fn needs_secret() -> Self {
        let message = "The change needs a secret that was not given, so it was not sent.";
        Self::new(ErrorKind::Invalid, message, "Make the change again, and type the secret.")
    }

    pub(crate) fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub fn fault(&self) -> Fault {
        let code = match self.kind {
            ErrorKind::Config => "config",
            ErrorKind::Credential => "credential",
            ErrorKind::Forbidden => "forbidden",
            ErrorKind::NotFound => "not_found",
            ErrorKind::Invalid => "invalid",
            ErrorKind::Throttled => "throttled",
            ErrorKind::Unreachable => "unreachable",
            ErrorKind::Provider => "provider",
            ErrorKind::ReadOnly => "read_only",
            ErrorKind::Off => "off",
        };
        let Self { message, remedy, request_id, .. } = self.clone();
        Fault { code: code.to_owned(), message, remedy, request_id, class: None }
    }
}

/// Why a write has no receipt.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SendError {
    /// Definitely not done, and trying again is no use.
    #[error(transparent)]
    Refused(Error),
    /// Definitely not done; it may be tried later.
    #[error(transparent)]
    NotNow(Error),
    /// It may have been done, so it must never be sent again.
    #[error(transparent)]
    Unknown(Error),
}

impl SendError {
    pub fn into_error(self) -> Error {
        let (Self::Refused(error) | Self::NotNow(error) | Self::Unknown(error)) = self;
        error
    }

    pub(crate) fn map(self, change: impl FnOnce(Error) -> Error) -> Self {
        match self {
            Self::Refused(error) => Self::Refused(change(error)),
            Self::NotNow(error) => Self::NotNow(change(error)),
            Self::Unknown(error) => Self::Unknown(change(error)),
        }
    }
}
