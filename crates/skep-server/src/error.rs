use std::io;
use std::net::IpAddr;
use std::path::PathBuf;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a server could not start, or a client's call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server refused a call, or a statement failed. The connection is still good.
    #[error("{message}")]
    Refused {
        /// The server's words.
        message: String,
        /// The five characters of SQL's standard, such as `42000`.
        sql_state: String,
        /// Hive's number for the error.
        code: i32,
    },
    /// The server did not accept the user.
    #[error("cannot log in: {0}")]
    LogIn(String),
    /// A JDBC URL is malformed, or asks for what the client lacks.
    #[error("cannot use the JDBC URL: {0}")]
    Url(String),
    /// Other machines could reach the address, and nobody would have to log in.
    #[error("{0} is not a loopback address, so the server needs a users file to listen there")]
    Unprotected(IpAddr),
    /// A user's name or password is not allowed.
    #[error("{0}")]
    User(String),
    /// A users file, a certificate or a key could not be read or written.
    #[error("cannot use {path}: {source}")]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: Cause,
    },
    /// An address could not be listened on or reached.
    #[error("cannot {action}: {source}")]
    Address {
        /// What was tried, such as `connect to localhost:10000`.
        action: String,
        /// The system's answer.
        source: io::Error,
    },
    /// The connection broke, or the peer's HTTP was not what the protocol needs.
    #[error("the connection failed: {0}")]
    Connection(#[from] io::Error),
    /// The peer's bytes were not what the protocol needs.
    #[error(transparent)]
    Thrift(#[from] skep_thrift::Error),
    /// The server's settings do not fit its warehouse.
    #[error(transparent)]
    Warehouse(#[from] skep::Error),
}

impl Error {
    pub(crate) fn file<E: Into<Cause>>(path: impl Into<PathBuf>) -> impl FnOnce(E) -> Self {
        move |source| Self::File { path: path.into(), source: source.into() }
    }

    /// What a client is told of a failed log-in. It says itself that it could not log in.
    pub(crate) fn into_reason(self) -> String {
        if let Self::LogIn(reason) = self { reason } else { self.to_string() }
    }
}

impl From<hyper::Error> for Error {
    fn from(error: hyper::Error) -> Self {
        io::Error::other(error).into()
    }
}

impl From<tokio::time::error::Elapsed> for Error {
    fn from(elapsed: tokio::time::error::Elapsed) -> Self {
        io::Error::from(elapsed).into()
    }
}
