//! Reading a statement in spite of the variables that nobody has set.

use std::collections::BTreeMap;

use skep_hql::Span;
use skep_hql::ast::Statement;
use skep_types::TableName;

use crate::Error;

/// What a variable may stand for.
#[derive(Clone, Copy)]
enum Filler {
    Name,
    Number,
    Text,
    Nothing,
}

impl Filler {
    /// As long as the reference, so that every place in the statement stays where it is.
    fn text(self, variable: &str) -> String {
        let name: String =
            variable.bytes().map(|byte| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' }).collect();
        let width = name.len() + "${}".len();
        match self {
            // Tables keep their names in lower case, and messages show them so.
            Self::Name => format!("v_{}_", name.to_lowercase()),
            Self::Number => format!("{:width$}", "1"),
            Self::Text => format!("'{name}_'"),
            Self::Nothing => " ".repeat(width),
        }
    }
}

/// A message with a reference in the place of each name that was made up for one of these variables.
pub(super) fn with_references<'a>(message: String, variables: impl IntoIterator<Item = &'a String>) -> String {
    let restore = |text: String, name: &String| text.replace(&Filler::Name.text(name), &format!("${{{name}}}"));
    variables.into_iter().fold(message, restore)
}

/// The references that substitution has left in a statement.
pub(super) struct Unset<'a> {
    text: &'a str,
    /// With the name of each, in the order of the text.
    pub(super) references: Vec<(Span, String)>,
}

impl<'a> Unset<'a> {
    pub(super) fn of(text: &'a str) -> Self {
        let (mut references, mut end) = (Vec::new(), 0);
        let note = |name: &str| {
            let reference = format!("${{{name}}}");
            let start = end + text[end..].find(&reference)?;
            end = start + reference.len();
            references.push((Span::new(start.try_into().ok()?, end.try_into().ok()?), name.to_owned()));
            None
        };
        // With no values there is nothing that could fail.
        skep_hql::substitute(text, note).ok();
        Self { text, references }
    }

    /// Whether an error is about a reference or what fills it. One that is in the name of one of these tables, or
    /// after the scheme of a location, is only mentioned.
    pub(super) fn may_cause(&self, error: &Error, tables: &[TableName]) -> bool {
        let message = error.unknown_scheme().map_or_else(|| error.kind().to_string(), str::to_owned).to_lowercase();
        let message = tables.iter().fold(message, |rest, table| rest.replace(&table.to_string(), ""));
        let is_filler = |(_, name): &(Span, String)| message.contains(&Filler::Name.text(name));
        self.references.iter().any(|reference| message.contains("${") || is_filler(reference))
    }

    /// The text with something in each variable's place that lets it parse. A variable starts as a name, and the one
    /// before a syntax error becomes whatever takes the parser further.
    pub(super) fn filled(&self) -> Result<(String, Statement), skep_hql::Error> {
        let mut fillers = BTreeMap::new();
        let mut best = self.parse(&fillers);
        while let Err(error) = &best {
            let reached = error.span().start;
            let Some((_, name)) = self.references.iter().rfind(|(span, _)| span.start <= reached) else { break };
            let further = [Filler::Number, Filler::Text, Filler::Nothing].into_iter().find_map(|filler| {
                fillers.insert(name.as_str(), filler);
                Some(self.parse(&fillers)).filter(|tried| tried.as_ref().err().is_none_or(|e| e.span().start > reached))
            });
            let Some(further) = further else { break };
            best = further;
        }
        best
    }

    fn parse(&self, fillers: &BTreeMap<&str, Filler>) -> Result<(String, Statement), skep_hql::Error> {
        let text = skep_hql::substitute(self.text, |name| Some(fillers.get(name).unwrap_or(&Filler::Name).text(name)))?;
        skep_hql::parse_statement(&text).map(|statement| (text.into_owned(), statement))
    }
}
