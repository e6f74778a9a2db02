//! Statements that wait to be run.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use skep_hql::Position;
use skep_hql::script::{Splitter, StatementText};

use crate::{Error, Result};

/// How deep `SOURCE` may nest, which also stops a file that sources itself.
pub const MAX_SOURCE_DEPTH: usize = 64;

/// HiveQL that a [`Session`](crate::Session) runs a statement at a time. Text may be added while it runs.
#[derive(Default)]
pub struct Script {
    splitter: Splitter,
    waiting: VecDeque<Pending>,
    has_quit: bool,
}

/// A statement and where it came from.
pub(crate) struct Pending {
    pub(crate) text: String,
    pub(crate) start: Position,
    pub(crate) file: Option<Arc<Path>>,
    /// How many `SOURCE` commands led here.
    depth: usize,
}

/// The text is left out, since it can hold secrets.
impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Script").field("waiting", &self.waiting.len()).finish_non_exhaustive()
    }
}

impl Pending {
    fn new(statement: StatementText, file: Option<Arc<Path>>, depth: usize) -> Self {
        Self { text: statement.text, start: statement.start, file, depth }
    }
}

impl Script {
    /// A whole script. Its last statement needs no `;`.
    pub fn new(text: &str) -> Self {
        let mut script = Self::default();
        script.push(text);
        script.finish();
        script
    }

    /// The script in a UTF-8 file. Its errors name the file.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { waiting: read(path.as_ref(), 0)?.into(), ..Self::default() })
    }

    /// Adds text, such as a line from a pipe. A statement can run as soon as its `;` is here.
    pub fn push(&mut self, text: &str) {
        self.waiting.extend(self.splitter.push(text).into_iter().map(|statement| Pending::new(statement, None, 0)));
    }

    /// Says that no more text will come, so that a last statement without `;` can run.
    pub fn finish(&mut self) {
        self.waiting.extend(self.splitter.finish().map(|statement| Pending::new(statement, None, 0)));
    }

    /// The text of the statement that runs next.
    pub fn peek(&self) -> Option<&str> {
        self.waiting.front().map(|statement| statement.text.as_str())
    }

    /// Whether `QUIT` or `EXIT` has run. No statement runs after it.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    pub(crate) fn pop(&mut self) -> Option<Pending> {
        self.waiting.pop_front().filter(|_| !self.has_quit)
    }

    pub(crate) fn quit(&mut self) {
        self.has_quit = true;
        self.waiting.clear();
    }

    /// Puts a file's statements next, for the `SOURCE` command `from`.
    pub(crate) fn source(&mut self, path: &Path, from: &Pending) -> Result<()> {
        if from.depth >= MAX_SOURCE_DEPTH {
            // A run that goes on after errors must not try every other way down.
            self.waiting.retain(|statement| statement.depth == 0);
            return Err(Error::invalid(format!("SOURCE is nested more than {MAX_SOURCE_DEPTH} deep")));
        }
        for statement in read(path, from.depth + 1)?.into_iter().rev() {
            self.waiting.push_front(statement);
        }
        Ok(())
    }
}

fn read(path: &Path, depth: usize) -> Result<Vec<Pending>> {
    let text = std::fs::read_to_string(path).map_err(Error::io(format!("read {}", path.display())))?;
    let file: Arc<Path> = path.into();
    Ok(skep_hql::script::split(&text)
        .into_iter()
        .map(|statement| Pending::new(statement, Some(Arc::clone(&file)), depth))
        .collect())
}
