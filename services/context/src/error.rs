use std::sync::Arc;

use tonic::Status;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotFound(&'static str),
    #[error("{0}")]
    Refused(&'static str),
    #[error("too many writers are changing one record")]
    Contended,
    #[error("{0}")]
    Open(String),
    #[error("the store has stopped")]
    Stopped,
    #[error("the disk failed or is full; free some space and restart: {0}")]
    Disk(Arc<fjall::Error>),
    #[error("Redis failed: {0}")]
    Redis(#[from] redis::RedisError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("a record has format {0}, which a newer Vera wrote")]
    Format(u8),
    #[error("a record is damaged: {0}")]
    Damaged(#[from] prost::DecodeError),
}

impl From<fjall::Error> for Error {
    fn from(error: fjall::Error) -> Self {
        Self::Disk(Arc::new(error))
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        match error {
            Error::Invalid(_) => Self::invalid_argument(message),
            Error::NotFound(_) => Self::not_found(message),
            Error::Refused(_) => Self::failed_precondition(message),
            Error::Contended => Self::aborted(message),
            Error::Format(_) | Error::Damaged(_) => Self::data_loss(message),
            Error::Open(_) | Error::Stopped | Error::Disk(_) | Error::Redis(_) | Error::Io(_) => {
                Self::unavailable(message)
            }
        }
    }
}
