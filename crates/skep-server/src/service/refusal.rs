//! Errors as a client gets them.

use skep::{ErrorKind, catalog, table};
use skep_thrift::Struct;

use crate::protocol::state;

pub(super) type Answer<T> = Result<T, Refusal>;

/// Why a call was refused, or a statement ended badly.
#[derive(Debug, Clone)]
pub(super) struct Refusal {
    message: String,
    sql_state: &'static str,
    /// Hive's number for the error.
    code: i32,
    /// The state in which it leaves an operation.
    pub(super) state: i32,
}

impl Refusal {
    pub(super) fn new(sql_state: &'static str, message: impl Into<String>) -> Self {
        Self { message: message.into(), sql_state, code: 0, state: state::ERROR }
    }

    pub(super) fn general(message: impl Into<String>) -> Self {
        Self::new("HY000", message)
    }

    pub(super) fn unsupported(what: &str) -> Self {
        Self::new("0A000", format!("{what} is not supported"))
    }

    pub(super) fn cancelled() -> Self {
        Self { state: state::CANCELED, ..Self::new("HY008", "the statement was cancelled") }
    }

    pub(super) fn timed_out(seconds: f64) -> Self {
        Self {
            state: state::TIMED_OUT,
            ..Self::new("HYT00", format!("the statement timed out after {seconds} seconds"))
        }
    }

    pub(super) fn panic() -> Self {
        Self::general("a fault in Skep itself; the server's standard error has the details")
    }

    /// Tools look for Hive's own words, as SQLAlchemy does to learn that a table is missing.
    pub(super) fn of_statement(error: &skep::Error, hql: &str) -> Self {
        let semantic = |sql_state, code| (sql_state, code, format!("SemanticException [Error {code}]: "));
        let (sql_state, code, class) = match error.innermost().kind() {
            ErrorKind::Syntax(_) => ("42000", 40_000, "ParseException ".into()),
            ErrorKind::Denied(_) => ("42000", 40_000, "HiveAccessControlException ".into()),
            ErrorKind::UnknownTable { name, .. }
            | ErrorKind::Table(table::Error::Catalog(catalog::Error::NoSuchTable(name))) => {
                let (sql_state, code, class) = semantic("42S02", 10_001);
                let whole = name.to_string();
                let written = if hql.to_lowercase().contains(&whole) { &whole } else { name.table() };
                (sql_state, code, format!("{class}Table not found {written}: "))
            }
            ErrorKind::Table(table::Error::Catalog(catalog::Error::NoSuchDatabase(_))) => semantic("42000", 10_072),
            kind if error.is_refusal() || is_wrong_statement(kind) => ("42000", 40_000, "SemanticException ".into()),
            _ => {
                return Self {
                    code: 1,
                    ..Self::new("08S01", format!("Error while processing statement: FAILED: {error}"))
                };
            }
        };
        Self { code, ..Self::new(sql_state, format!("Error while compiling statement: FAILED: {class}{error}")) }
    }

    /// Adds itself to a `TStatus` or a `TGetOperationStatusResp`, which number its parts alike.
    pub(super) fn fill(&self, outcome: Struct) -> Struct {
        outcome.with(3, self.sql_state).with(4, self.code).with(5, &self.message)
    }

    /// Where Hive sends a stack trace. Its driver reads the first line to tell a handle that has expired.
    pub(super) fn trace(&self) -> String {
        format!("*org.apache.hive.service.cli.HiveSQLException:{}:0:-1", self.message)
    }
}

/// Whether Hive would find the fault in compiling. It finds a name that is taken only in running.
fn is_wrong_statement(kind: &ErrorKind) -> bool {
    use table::Error::{InvalidDefinition, IsView, NoFiles, NotManaged, SchemaMismatch};
    match kind {
        ErrorKind::Bind(_) | ErrorKind::Invalid(_) | ErrorKind::Name(_) => true,
        ErrorKind::Table(error) => {
            matches!(error, InvalidDefinition { .. } | IsView(_) | NoFiles(_) | NotManaged { .. } | SchemaMismatch(..))
        }
        _ => false,
    }
}

impl From<skep::Error> for Refusal {
    fn from(error: skep::Error) -> Self {
        Self::of_statement(&error, "")
    }
}

impl From<table::Error> for Refusal {
    fn from(error: table::Error) -> Self {
        skep::Error::from(error).into()
    }
}

impl From<skep_thrift::Error> for Refusal {
    fn from(error: skep_thrift::Error) -> Self {
        Self::general(format!("the request is malformed: {error}"))
    }
}
