//! What can go wrong in binding.

use datafusion::error::DataFusionError;
use skep_hql::Span;

/// An error of the caller's own, which binding passes on.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query cannot be bound, and where.
#[derive(Debug)]
pub struct Error {
    /// What is wrong.
    pub kind: ErrorKind,
    /// The place in the statement's text. For a fault inside a view or a macro, this is the place of its name.
    pub span: Option<Span>,
}

/// The reasons why a query cannot be bound.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A name that nothing in scope has.
    #[error("unknown {what} `{name}`{}", did_you_mean(suggestion.as_deref()))]
    UnknownName {
        /// What was looked for: a column, a table alias or a window.
        what: &'static str,
        /// The name as written.
        name: String,
        /// The nearest name in scope.
        suggestion: Option<String>,
    },
    /// A column name that several columns in scope have.
    #[error("column `{0}` is ambiguous")]
    AmbiguousColumn(String),
    /// A column of an aggregating query that has no single value in a group.
    #[error("column `{0}` must be in GROUP BY or inside an aggregate function")]
    NotGrouped(String),
    /// Two lists of columns that must be equally long.
    #[error("{what}: expected {expected} {}, found {found}", if *expected == 1 { "column" } else { "columns" })]
    ColumnCount {
        /// The construct that has the wrong number.
        what: String,
        /// How many it must have.
        expected: usize,
        /// How many it has.
        found: usize,
    },
    /// Any other breach of HiveQL's rules.
    #[error("{0}")]
    Invalid(String),
    /// HiveQL that Skep does not run.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A query that one of Hive's strict checks forbids.
    #[error("{what} is forbidden by {setting}=true or hive.mapred.mode=strict")]
    Strict {
        /// What the query does.
        what: String,
        /// The setting that forbids it.
        setting: &'static str,
    },
    /// A query past one of the [`limits`](crate::limits).
    #[error("the query is too large: it has more than {limit} {what}")]
    TooLarge {
        /// What there are too many of.
        what: &'static str,
        /// How many are allowed.
        limit: usize,
    },
    /// A fault in the text of a view or a macro.
    #[error("in {name}: {cause}")]
    InDefinition {
        /// The view or macro, such as `view sales.open_orders`.
        name: String,
        /// The fault.
        cause: Box<ErrorKind>,
    },
    /// A view whose text does not parse.
    #[error(transparent)]
    Parse(Box<skep_hql::Error>),
    /// A name that no table can have.
    #[error(transparent)]
    Name(Box<skep_types::Error>),
    /// A function, operator or cast that does not take these arguments.
    #[error(transparent)]
    Function(Box<skep_functions::Error>),
    /// An error from the [`Resolver`](crate::Resolver).
    #[error(transparent)]
    Resolver(BoxError),
    /// A plan that DataFusion refuses.
    #[error(transparent)]
    DataFusion(Box<DataFusionError>),
}

fn did_you_mean(suggestion: Option<&str>) -> String {
    suggestion.map_or(String::new(), |name| format!("; did you mean `{name}`?"))
}

impl ErrorKind {
    pub(crate) fn at(self, span: Span) -> Error {
        Error { kind: self, span: Some(span) }
    }
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>, span: Span) -> Self {
        ErrorKind::Invalid(message.into()).at(span)
    }

    pub(crate) fn unsupported(what: impl Into<String>, span: Span) -> Self {
        ErrorKind::Unsupported(what.into()).at(span)
    }

    pub(crate) fn unknown<'a>(
        what: &'static str,
        name: &skep_hql::ast::Ident,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let suggestion = skep_types::nearest(&name.value, known).map(str::to_owned);
        ErrorKind::UnknownName { what, name: name.value.clone(), suggestion }.at(name.span)
    }

    /// Moves an error from a stored text to the name that stands for that text. The innermost definition is named.
    pub(crate) fn within(self, name: String, span: Span) -> Self {
        match self.kind {
            kind @ (ErrorKind::InDefinition { .. } | ErrorKind::TooLarge { .. }) => kind.at(span),
            kind => ErrorKind::InDefinition { name, cause: Box::new(kind) }.at(span),
        }
    }
}

pub(crate) fn expect_columns(what: impl std::fmt::Display, expected: usize, found: usize, span: Span) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(ErrorKind::ColumnCount { what: what.to_string(), expected, found }.at(span))
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind.fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.kind.source()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, span: None }
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        ErrorKind::DataFusion(Box::new(error)).into()
    }
}

impl From<skep_functions::Error> for Error {
    fn from(error: skep_functions::Error) -> Self {
        ErrorKind::Function(Box::new(error)).into()
    }
}

impl From<skep_types::Error> for Error {
    fn from(error: skep_types::Error) -> Self {
        ErrorKind::Name(Box::new(error)).into()
    }
}

/// Gives an error a place, unless it has a more exact one.
pub(crate) trait At<T> {
    fn at(self, span: Span) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, span: Span) -> Result<T> {
        self.map_err(|error| {
            let Error { kind, span: exact } = error.into();
            kind.at(exact.unwrap_or(span))
        })
    }
}
