use std::error::Error as _;
use std::iter::successors;
use std::time::Duration;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to HDFS failed. It is the cause inside a [`skep_storage::Error`] or an [`object_store::Error`], and never
/// holds a credential.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Hadoop answered with an exception.
    #[error("{server} answered {exception}: {message}")]
    Remote {
        /// The server's scheme, host and port.
        server: String,
        /// The Java class's simple name, such as `AccessControlException`.
        exception: String,
        /// The first line of its message.
        message: String,
    },
    /// A server, which may be a gateway, answered with an unexpected status and no exception.
    #[error("{server} answered with HTTP status {status}")]
    Status {
        /// The server's scheme, host and port.
        server: String,
        /// The status.
        status: u16,
        /// How long the server asks to be left alone.
        retry_after: Option<Duration>,
    },
    /// A connection could not be made, or broke.
    #[error("the connection to {server} failed: {}", root_cause(source))]
    Connection {
        /// The server's scheme, host and port.
        server: String,
        /// The cause.
        source: reqwest::Error,
    },
    /// A server fell silent.
    #[error("{server} timed out")]
    TimedOut {
        /// The server's scheme, host and port.
        server: String,
    },
    /// An answer is not what WebHDFS specifies, or cannot safely be followed.
    #[error("the server's answer is invalid: {0}")]
    InvalidAnswer(String),
    /// The name node answered `false` to this operation, which is how it refuses some.
    #[error("the name node declined {0}")]
    Declined(&'static str),
    /// The server asks for Kerberos, and no ticket can be had.
    #[error("Kerberos authentication failed: {0}")]
    Kerberos(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// Nothing is at the path.
    #[error("it does not exist")]
    Missing,
    /// Something else is at the path.
    #[error("it already exists")]
    Exists,
    /// The path cannot be used in this way.
    #[error("{0}")]
    Unsuitable(&'static str),
}

impl Error {
    pub(crate) fn connection(server: &url::Url, source: reqwest::Error) -> Self {
        // The URL may hold a token.
        Self::Connection { server: origin(server), source: source.without_url() }
    }

    /// Whether it is this exception. Some wrap another, and name it in their message.
    pub(crate) fn is(&self, name: &str) -> bool {
        let Self::Remote { exception, message, .. } = self else { return false };
        let wraps = matches!(exception.as_str(), "SecurityException" | "InvalidToken" | "RemoteException");
        exception == name || (wraps && message.contains(name))
    }

    /// A bare 404 does not count: it comes from something that is not WebHDFS.
    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Self::Missing)
            || matches!(self, Self::Remote { exception, .. } if exception == "FileNotFoundException")
    }

    pub(crate) fn is_taken(&self) -> bool {
        matches!(self, Self::Exists) || self.is("FileAlreadyExistsException") || self.is("AlreadyBeingCreatedException")
    }

    /// Whether the server does not know the operation. Name nodes and HttpFS each have their way of saying so.
    pub(crate) fn is_unsupported(&self) -> bool {
        let about_op = |message: &str| message.contains("parameter \"op\"") || message.contains("No enum constant");
        self.is("UnsupportedOperationException") || matches!(self, Self::Remote { message, .. } if about_op(message))
    }

    /// A function for `map_err` that gives the object store's matching error.
    pub(crate) fn at(path: &str) -> impl Fn(Self) -> object_store::Error {
        move |error| {
            let path = path.trim_start_matches('/').to_owned();
            if error.is_missing() {
                object_store::Error::NotFound { path, source: error.into() }
            } else if error.is_taken() {
                object_store::Error::AlreadyExists { path, source: error.into() }
            } else if error.is("AccessControlException") {
                object_store::Error::PermissionDenied { path, source: error.into() }
            } else if error.is("InvalidToken") || matches!(error, Self::Kerberos(_) | Self::Status { status: 401, .. })
            {
                object_store::Error::Unauthenticated { path, source: error.into() }
            } else {
                object_store::Error::Generic { store: "WebHDFS", source: error.into() }
            }
        }
    }
}

pub(crate) fn origin(url: &url::Url) -> String {
    url.origin().ascii_serialization()
}

fn root_cause(error: &reqwest::Error) -> String {
    successors(error.source(), |&cause| cause.source()).last().unwrap_or(error).to_string()
}
