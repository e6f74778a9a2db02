//! Identifiers and the names of tables.

use crate::Span;

/// One name, without its backquotes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Ident {
    /// The name in the letter case it was written in.
    pub value: String,
    /// Where it stands.
    pub span: Span,
}

impl Ident {
    /// A name that stands nowhere in the source.
    pub fn new(value: impl Into<String>) -> Self {
        Self { value: value.into(), span: Span::default() }
    }

    /// The name as Hive stores and looks it up.
    pub fn to_lowercase(&self) -> String {
        self.value.to_lowercase()
    }
}

/// The name of a table, view or function, with or without its database.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ObjectName {
    /// The part before the dot.
    pub database: Option<Ident>,
    /// The object's own name.
    pub name: Ident,
}

impl ObjectName {
    /// Where the whole name stands.
    pub fn span(&self) -> Span {
        self.database.as_ref().map_or(self.name.span, |database| database.span.to(self.name.span))
    }
}
