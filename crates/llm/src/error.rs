//! What can go wrong. No variant holds a provider's words, which may quote a prompt or a key.

use vera_runtime::files::FileError;

/// The client could not be set up.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Settings(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("could not start the model client: {0}")]
    Client(#[from] reqwest::Error),
}

/// Why a question got no usable answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the model did not answer in time")]
    Timeout,
    #[error("no time was left to ask the model")]
    NoTime,
    #[error("the model has been failing and is left alone for now")]
    BreakerOpen,
    #[error("the provider could not be reached")]
    Unreachable,
    #[error("the provider answered HTTP {0}{hint}", hint = hint(*.0))]
    Status(u16),
    #[error("the model refused")]
    Refused,
    #[error("the answer was cut off")]
    CutOff,
    #[error("the answer was empty or not in the shape asked for")]
    Unreadable,
    #[error("no such model is configured")]
    NoModel,
}

impl Failure {
    /// For metric labels and the `error.type` of spans.
    pub fn label(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::NoTime => "no_time",
            Self::BreakerOpen => "breaker_open",
            Self::Unreachable => "unreachable",
            Self::Status(429) => "rate_limited",
            Self::Status(500..) => "provider_error",
            Self::Status(_) => "rejected",
            Self::Refused => "refused",
            Self::CutOff => "cut_off",
            Self::Unreadable => "unreadable",
            Self::NoModel => "no_model",
        }
    }
}

fn hint(status: u16) -> &'static str {
    match status {
        401 | 403 => "; check the key",
        300..=399 | 404 => "; check the URL and the model's name",
        _ => "",
    }
}
