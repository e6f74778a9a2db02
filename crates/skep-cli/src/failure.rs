//! The ways in which a statement or the program fails, and how each is told.

use std::io::{self, Write};
use std::process::ExitCode;

use skep::hql::Place;

/// What a shell reports for a process that a signal ended: 128 and the signal's number.
pub(crate) const INTERRUPTED_STATUS: u8 = 130;
const BROKEN_PIPE_STATUS: u8 = 141;
const USAGE_STATUS: u8 = 2;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Usage(String),
    /// Beeline has another exit status for it.
    #[error("{0}")]
    BeelineUsage(String),
    /// Going on, even under `--force`, would run in one place what was meant for another.
    #[error("a script cannot !connect to a server; give its URL with -u")]
    Connect,
    #[error("cannot start: {0}")]
    Start(io::Error),
    #[error(transparent)]
    Statement(#[from] skep::Error),
    #[error(transparent)]
    Server(#[from] skep_server::Error),
    #[error("{place}{}", words_of(source))]
    Remote { place: String, source: skep_server::Error },
    #[cfg(feature = "cluster")]
    #[error(transparent)]
    Cluster(#[from] skep_cluster::Error),
    #[error("cannot read line {line} of standard input: {source}")]
    Input { line: usize, source: io::Error },
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] rustyline::error::ReadlineError),
    #[error("cannot write the results: {0}")]
    Output(#[from] io::Error),
    #[error("cancelled")]
    Cancelled,
    #[error("cancelled after the statement had taken effect; do not run it again")]
    CancelledTooLate,
    /// The panic hook has told of it.
    #[error("a fault in Skep itself")]
    Panic,
}

impl Failure {
    /// The same failure, in a run as Beeline.
    pub(crate) fn of_beeline(self) -> Self {
        if let Self::Usage(message) = self { Self::BeelineUsage(message) } else { self }
    }

    /// Whether `--force` may go on to the next statement.
    pub(crate) fn is_of_one_statement(&self) -> bool {
        matches!(
            self,
            Self::Statement(_) | Self::Panic | Self::Remote { source: skep_server::Error::Refused { .. }, .. }
        )
    }

    /// Writes the failure to standard error, and gives the exit status that goes with it.
    pub(crate) fn report(&self) -> ExitCode {
        let status = match self {
            // Whoever closed the pipe has seen enough.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return BROKEN_PIPE_STATUS.into(),
            Self::Panic => return ExitCode::FAILURE,
            Self::Usage(_) => USAGE_STATUS.into(),
            Self::Cancelled | Self::CancelledTooLate => INTERRUPTED_STATUS.into(),
            _ => ExitCode::FAILURE,
        };
        match self {
            Self::Statement(error) if let Some(place) = error.place() => {
                tell(&format!("FAILED: {self}\n{}", excerpt(place)));
            }
            _ => tell(&format!("FAILED: {self}")),
        }
        status
    }
}

/// A line of a script, over a line of carets.
pub(crate) fn excerpt(place: &Place) -> String {
    format!("  {}\n  {}", place.source_line, place.caret_line)
}

/// A server's message starts as Hive's do, with words that the program has said itself.
fn words_of(error: &skep_server::Error) -> String {
    let message = error.to_string();
    skep::without_secrets(message.split_once("FAILED: ").map_or(&message, |(_, words)| words)).into_owned()
}

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub(crate) fn tell(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}
