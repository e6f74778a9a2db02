//! Showing a person where a span lies.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::Span;

/// How many characters of a long line are shown on either side of the place.
const WINDOW: usize = 60;

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl Position {
    /// Where any text starts.
    pub const START: Self = Self { line: 1, column: 1 };

    /// Where `text` ends if it starts here.
    #[must_use]
    pub fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            Some((_, last)) => Self { line: self.line + text.matches('\n').count(), column: 1 + last.chars().count() },
            None => Self { line: self.line, column: self.column + text.chars().count() },
        }
    }
}

impl Default for Position {
    fn default() -> Self {
        Self::START
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// A span as a person needs it. It prints as the source line with the caret line under it.
///
/// ```
/// use skep_hql::{Place, Position, Span};
///
/// let place = Place::new("SELECT a,\n  oops FROM t", Span::new(12, 16), Position { line: 7, column: 1 });
/// assert_eq!(place.position.to_string(), "line 8, column 3");
/// assert_eq!(place.to_string(), "  oops FROM t\n  ^^^^");
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// Where the span starts in the script.
    pub position: Position,
    /// The line that it starts on. A long one is cut to a window, with `...` for what is left out.
    pub source_line: String,
    /// Carets that stand under the span.
    pub caret_line: String,
}

impl Place {
    /// The place of `span` in `text`, which starts at `origin` in its script. A span past the end points at the end.
    pub fn new(text: &str, span: Span, origin: Position) -> Self {
        let (before, after) = text.split_at(text.floor_char_boundary(span.range().start));
        let head = before.rsplit('\n').next().unwrap_or(before);
        let tail = after.split(['\r', '\n']).next().unwrap_or(after);
        let left = match head.char_indices().nth_back(WINDOW) {
            Some((at, cut)) => format!("...{}", printable(&head[at + cut.len_utf8()..])),
            None => printable(head),
        };
        let (right, ellipsis) = tail.char_indices().nth(WINDOW).map_or((tail, ""), |(at, _)| (&tail[..at], "..."));
        let marked = printable(&right[..right.floor_char_boundary(span.range().len())]);
        Self {
            position: origin.after(before),
            caret_line: " ".repeat(left.width()) + &"^".repeat(marked.width().max(1)),
            source_line: left + &printable(right) + ellipsis,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.source_line, self.caret_line)
    }
}

/// A tab would move the carets, and other control characters would drive the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
