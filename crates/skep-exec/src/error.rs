use std::fmt;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use skep_hql::{Place, Span};
use skep_storage::Location;
use skep_types::TableName;

use crate::{Pending, secrets};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a statement failed, and where it stands in its script.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    span: Option<Span>,
    place: Option<Place>,
    file: Option<Arc<Path>>,
}

/// The cause of an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not HiveQL.
    #[error(transparent)]
    Syntax(#[from] skep_hql::Error),
    /// A query's names or types do not fit the catalog.
    #[error(transparent)]
    Bind(#[from] skep_plan::Error),
    /// No table or view has this name.
    #[error("table `{name}` does not exist{}", did_you_mean(.suggestion.as_deref()))]
    UnknownTable {
        /// The name that was asked for.
        name: TableName,
        /// The nearest name in its database.
        suggestion: Option<String>,
    },
    /// The statement breaks one of Hive's rules.
    #[error("{0}")]
    Invalid(String),
    /// Hive has this and Skep does not. Holds its name.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The user of a [served session](crate::Session::served) may not do this. Holds the reason.
    #[error("permission denied: {0}")]
    Denied(String),
    /// A name or a type is not allowed.
    #[error(transparent)]
    Name(#[from] skep_types::Error),
    /// The catalog or a table's files could not be read or changed.
    #[error(transparent)]
    Table(#[from] skep_table::Error),
    /// A location is malformed or its store failed.
    #[error(transparent)]
    Storage(#[from] skep_storage::Error),
    /// A table's format cannot do what was asked.
    #[error(transparent)]
    Format(#[from] skep_formats::Error),
    /// A data file could not be decoded.
    #[error("cannot read {location}: {source}")]
    File {
        /// The file.
        location: Location,
        /// What is wrong with it.
        source: skep_formats::Error,
    },
    /// `LOAD DATA` met a file that is not of its table's format.
    #[error("cannot load {location}: {source} (SET hive.fileformat.check=false loads it all the same)")]
    NotLoaded {
        /// The file.
        location: Location,
        /// What is wrong with it.
        source: skep_formats::Error,
    },
    /// A function or a conversion failed.
    #[error(transparent)]
    Function(#[from] skep_functions::Error),
    /// A local file or program could not be used.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was tried, such as `read setup.hql`.
        action: String,
        /// The system's answer.
        source: std::io::Error,
    },
    /// The cluster could not be used, or a query failed on it.
    #[error(transparent)]
    Cluster(skep_plan::BoxError),
    /// DataFusion could not plan or run the query.
    #[error("{}", root_message(.0))]
    Execution(#[source] DataFusionError),
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where the fault stands in the script: its line, column and a caret.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// The file of the script, if the statement came from one.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// Whether the statement asks for something that Skep lacks, or that the session may not do.
    pub fn is_refusal(&self) -> bool {
        self.is_unsupported() || self.is_forbidden()
    }

    /// Whether Skep lacks what the statement asks for, whatever its tables hold.
    pub(crate) fn is_unsupported(&self) -> bool {
        use skep_catalog::Error as Catalog;
        use skep_formats::Error as Format;
        match self.innermost().kind() {
            ErrorKind::Unsupported(_) => true,
            _ if self.unknown_scheme().is_some() => true,
            ErrorKind::Table(skep_table::Error::Catalog(error)) => {
                matches!(error, Catalog::Unservable { .. } | Catalog::NoBackups | Catalog::NoGrants)
            }
            ErrorKind::Format(error) => matches!(
                error,
                Format::UnsupportedClass { .. } | Format::UnsupportedCodec(_) | Format::UnsupportedFeature { .. }
            ),
            ErrorKind::Bind(error) if matches!(cause_of(error), skep_plan::ErrorKind::Unsupported(_)) => true,
            _ => matches!(self.function_error(), Some(skep_functions::Error::Unsupported { .. })),
        }
    }

    /// The scheme that has no adapter, if that is the fault.
    pub(crate) fn unknown_scheme(&self) -> Option<&str> {
        use skep_storage::Error::UnknownScheme;
        match self.innermost().kind() {
            ErrorKind::Storage(UnknownScheme { location, .. })
            | ErrorKind::Table(skep_table::Error::Storage(UnknownScheme { location, .. })) => Some(location.scheme()),
            _ => None,
        }
    }

    pub(crate) fn function_error(&self) -> Option<&skep_functions::Error> {
        match self.innermost().kind() {
            ErrorKind::Function(error) => Some(error),
            ErrorKind::Bind(error) if let skep_plan::ErrorKind::Function(error) = cause_of(error) => Some(error),
            _ => None,
        }
    }

    /// Whether the session is not allowed to do what the statement asks for.
    fn is_forbidden(&self) -> bool {
        use skep_table::Error::{ReadOnly, ReadOnlyTable};
        matches!(self.innermost().kind(), ErrorKind::Denied(_) | ErrorKind::Table(ReadOnly(_) | ReadOnlyTable(_)))
    }

    /// The error that a query met in looking up a table or a view, or else this one. Only this one has the place.
    pub fn innermost(&self) -> &Self {
        match self.kind() {
            ErrorKind::Bind(error) if let skep_plan::ErrorKind::Resolver(cause) = cause_of(error) => {
                cause.downcast_ref().map_or(self, Self::innermost)
            }
            _ => self,
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        ErrorKind::Invalid(message.into()).into()
    }

    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        ErrorKind::Unsupported(what.into()).into()
    }

    pub(crate) fn denied(reason: String) -> Self {
        ErrorKind::Denied(reason).into()
    }

    pub(crate) fn not_served(what: &str) -> Self {
        Self::denied(format!("{what} is not allowed through a server"))
    }

    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| ErrorKind::Io { action: action.into(), source }.into()
    }

    /// Points at a part of the statement, unless the error points somewhere already.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Points nowhere, for an error in a text that the user did not write.
    pub(crate) fn unplaced(mut self) -> Self {
        self.0.span = None;
        self
    }

    /// Says more, at the same place.
    pub(crate) fn reworded(mut self, say: impl FnOnce(&ErrorKind) -> String) -> Self {
        self.0.kind = ErrorKind::Invalid(say(self.kind()));
        self
    }

    /// Turns the span into a place in the script. An error with no span is placed at its statement's start.
    ///
    /// The statement's secrets, and the `known` ones, are masked in the excerpt and in the message.
    pub(crate) fn within(mut self, statement: &Pending, known: &[String]) -> Self {
        // A refusal has its own kind, even if the binder met it.
        if let ErrorKind::Denied(reason) = self.innermost().kind() {
            self.0.kind = ErrorKind::Denied(reason.clone());
        }
        let found = secrets::find(&statement.text, known);
        if !found.is_empty() {
            let message = self.kind().to_string();
            let quoted = secrets::find(&message, &secrets::values(&statement.text, &found));
            if !quoted.is_empty() {
                self.0.kind = ErrorKind::Invalid(secrets::mask(&message, &quoted).into());
            }
        }
        let text = secrets::mask(&statement.text, &found);
        self.0.place = Some(Place::new(&text, self.0.span.unwrap_or_default(), statement.start));
        self.0.file.clone_from(&statement.file);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = self.file() {
            write!(f, "{}, ", file.display())?;
        }
        if let Some(place) = self.place() {
            write!(f, "{}: ", place.position)?;
        }
        self.kind().fmt(f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.kind().source()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        let span = match &kind {
            ErrorKind::Syntax(error) => Some(error.span()),
            ErrorKind::Bind(error) => error.span,
            _ => None,
        };
        Self(Box::new(Details { kind, span, place: None, file: None }))
    }
}

macro_rules! from_causes {
    ($($cause:ty),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                ErrorKind::from(cause).into()
            }
        }
    )*};
}

from_causes!(
    skep_hql::Error,
    skep_plan::Error,
    skep_types::Error,
    skep_table::Error,
    skep_storage::Error,
    skep_formats::Error,
    skep_functions::Error
);

impl From<skep_catalog::Error> for Error {
    fn from(cause: skep_catalog::Error) -> Self {
        skep_table::Error::from(cause).into()
    }
}

impl From<DataFusionError> for Error {
    /// Takes back an error of ours that travelled through a plan.
    fn from(error: DataFusionError) -> Self {
        match error {
            DataFusionError::External(cause) => match cause.downcast::<Self>() {
                Ok(ours) => *ours,
                Err(cause) => ErrorKind::Execution(DataFusionError::External(cause)).into(),
            },
            other => ErrorKind::Execution(other).into(),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        DataFusionError::from(error).into()
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        Self::External(Box::new(error))
    }
}

/// What is wrong, be it in the statement's own text or in that of a view or a macro.
fn cause_of(error: &skep_plan::Error) -> &skep_plan::ErrorKind {
    match &error.kind {
        skep_plan::ErrorKind::InDefinition { cause, .. } => cause,
        kind => kind,
    }
}

/// The innermost message, without the names of the operators and rules that it passed through.
fn root_message(error: &DataFusionError) -> String {
    match error.find_root() {
        DataFusionError::External(cause) => cause.to_string(),
        DataFusionError::Execution(message) => message.clone(),
        DataFusionError::ResourcesExhausted(message) => format!("out of memory: {message}"),
        root => root.strip_backtrace(),
    }
}

pub(crate) fn did_you_mean(suggestion: Option<&str>) -> String {
    suggestion.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default()
}

/// Points a failure at a part of the statement.
pub(crate) trait At<T> {
    fn at(self, span: Span) -> Result<T>;
}

impl<T, E: Into<Error>> At<T> for Result<T, E> {
    fn at(self, span: Span) -> Result<T> {
        self.map_err(|error| error.into().at(span))
    }
}
