use http::StatusCode;
use object_store::client::HttpError;
use skep_storage::bucket::Cause;

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no credentials to sign it with.
    #[error("no credentials: {0}")]
    Credentials(#[source] Cause),
    /// It could not be put together.
    #[error("invalid request: {0}")]
    Request(#[from] http::Error),
    /// No whole answer came.
    #[error("no answer from {host}: {}", innermost(source))]
    Unanswered {
        /// The server.
        host: String,
        /// What the last attempt met.
        source: HttpError,
    },
    /// The server refused it.
    #[error("{status}{}", if reason.is_empty() { String::new() } else { format!(": {reason}") })]
    Refused {
        /// The answer's status.
        status: StatusCode,
        /// The server's code and message.
        reason: String,
    },
    /// The answer is not one that such a store gives.
    #[error("unexpected answer: {0}")]
    Malformed(String),
}

impl Error {
    /// The status of a refusal.
    pub fn status(&self) -> Option<u16> {
        if let Self::Refused { status, .. } = self { Some(status.as_u16()) } else { None }
    }
}

fn innermost(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), innermost)
}
