use std::fmt;
use std::net::SocketAddr;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a cluster could not be started or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// This text does not name a scheduler.
    #[error("`{0}` is not the address of a scheduler: expected HOST or HOST:PORT")]
    Address(String),
    /// A scheduler or an executor cannot take connections.
    #[error("cannot listen on {address}: {}", root(&**.source))]
    Listen {
        /// Where it tried.
        address: SocketAddr,
        /// The system's answer.
        source: Cause,
    },
    /// An executor has no place for the rows that pass between stages.
    #[error("cannot make a work directory: {0}")]
    WorkDirectory(#[source] std::io::Error),
    /// The scheduler does not answer.
    #[error("cannot reach the scheduler at {address}: {}", root(&**.source))]
    Unreachable {
        /// As `HOST:PORT`.
        address: String,
        /// What went wrong.
        source: Cause,
    },
    /// The scheduler answers, but not as asked. It may be of another version.
    #[error("the scheduler at {address} refused: {reason}")]
    Refused {
        /// As `HOST:PORT`.
        address: String,
        /// Its own words.
        reason: String,
    },
    /// The scheduler at this address has nobody to hand tasks to.
    #[error("the scheduler at {0} has no executors")]
    NoExecutors(String),
    /// A query failed, as it would on one machine or for a cause on that executor.
    #[error("{message} (on the executor {executor})")]
    Task {
        /// As `HOST:PORT`.
        executor: String,
        /// The executor's error.
        message: String,
    },
    /// An executor was lost with rows that were still needed, and the job could not start again.
    #[error("an executor was lost with rows of the query: {0}")]
    Lost(String),
    /// Ballista failed.
    #[error("the cluster failed: {0}")]
    Ballista(#[source] Cause),
}

impl Error {
    pub(crate) fn ballista(cause: impl Into<Cause>) -> Self {
        Self::Ballista(cause.into())
    }

    /// The error that a failed job's message tells of.
    pub(crate) fn of_job(message: &str) -> Self {
        let field = |text: &str| String::from_utf8(hex::decode(text).ok()?).ok();
        let ours = message.split_once(MARK).and_then(|(_, rest)| {
            let (executor, message) = rest.split_once('>')?.0.split_once(':')?;
            Some((field(executor)?, field(message)?))
        });
        match ours {
            Some((executor, message)) if executor.is_empty() => Self::Lost(message),
            Some((executor, message)) => Self::Task { executor, message },
            None => Self::ballista(message),
        }
    }
}

/// Transport errors say little but at the bottom.
pub(crate) fn root(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

const MARK: &str = "<skep-failure ";

/// Why a task failed. Ballista passes on only the `Debug` text of an error, quoted any number of times, so that text is
/// made of what no quoting changes.
#[derive(thiserror::Error)]
pub(crate) enum TaskFailure {
    #[error("{message}")]
    Query { executor: String, message: String },
    /// The rows of an earlier stage are gone.
    #[error("{0}")]
    Lost(String),
}

impl fmt::Debug for TaskFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let executor = if let Self::Query { executor, .. } = self { executor } else { "" };
        write!(f, "{MARK}{}:{}>", hex::encode(executor), hex::encode(self.to_string()))
    }
}

impl From<TaskFailure> for datafusion::error::DataFusionError {
    fn from(failure: TaskFailure) -> Self {
        Self::External(Box::new(failure))
    }
}
