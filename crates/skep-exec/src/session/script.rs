//! Statements that wait to be run.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::sync::Arc;

use skep_hql::Position;
use skep_hql::ast::{Command, Statement};
use skep_hql::script::{Splitter, StatementText};

use crate::{Error, Result};

/// How deep `SOURCE` may nest, which also stops a file that sources itself.
const MAX_SOURCE_DEPTH: usize = 64;

/// HiveQL that a [`Session`](crate::Session) runs a statement at a time. Text may be added while it runs.
#[derive(Default)]
pub struct Script {
    splitter: Splitter,
    waiting: VecDeque<Pending>,
    has_quit: bool,
    is_for_beeline: bool,
}

/// A statement and where it came from.
pub struct Pending {
    /// Its text, without the `;`.
    pub text: String,
    /// Where it starts in its script.
    pub start: Position,
    /// The script's file, if it has one.
    pub file: Option<Arc<Path>>,
    /// How many `SOURCE` commands led here.
    depth: usize,
    is_for_beeline: bool,
}

/// The text is left out, since it can hold secrets.
impl std::fmt::Debug for Script {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Script").field("waiting", &self.waiting.len()).finish_non_exhaustive()
    }
}

impl Pending {
    /// A statement of no script.
    pub(crate) fn alone(text: String) -> Self {
        Self { text, start: Position::START, file: None, depth: 0, is_for_beeline: false }
    }

    pub(crate) fn parse(&self) -> Result<Statement> {
        match skep_hql::parse_statement(&self.text)? {
            Statement::Command(Command::Shell(text)) if self.is_for_beeline => {
                beeline_command(&text).map(Statement::Command)
            }
            statement => Ok(statement),
        }
    }

    pub(crate) fn with_text(&self, text: String) -> Self {
        Self { text, file: self.file.clone(), ..*self }
    }
}

/// What follows a `!` is a program to Hive's own command line, and to Beeline one of its commands.
fn beeline_command(text: &str) -> Result<Command> {
    match text.split_once(char::is_whitespace).map_or((text, ""), |(verb, rest)| (verb, rest.trim())) {
        ("q" | "quit" | "exit" | "done" | "close" | "closeall", _) => Ok(Command::Quit),
        ("run", file) => Ok(Command::Source(file.into())),
        ("sh", program) => Ok(Command::Shell(program.into())),
        (verb, _) => Err(Error::unsupported(format!("Beeline's command !{verb}"))),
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

    /// An empty script in Beeline's dialect. A line that starts with `#` is a comment, and one that starts with `!` is
    /// `!quit`, `!run FILE` or `!sh PROGRAM`, and needs no `;`.
    pub fn for_beeline() -> Self {
        Self { splitter: Splitter::for_beeline(), is_for_beeline: true, ..Self::default() }
    }

    /// Adds the statements of a UTF-8 file. Their errors name it.
    pub fn push_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let statements = self.read(path.as_ref(), 0)?;
        self.waiting.extend(statements);
        Ok(())
    }

    /// Adds text, such as a line from a pipe. A statement can run as soon as its `;` is here.
    pub fn push(&mut self, text: &str) {
        let statements = self.splitter.push(text);
        self.waiting.extend(self.pending(statements, None, 0));
    }

    /// Says that no more text will come, so that a last statement without `;` can run.
    pub fn finish(&mut self) {
        let last = self.splitter.finish();
        self.waiting.extend(self.pending(last, None, 0));
    }

    /// The text of the statement that runs next.
    pub fn peek(&self) -> Option<&str> {
        self.waiting.front().map(|statement| statement.text.as_str())
    }

    /// Whether `QUIT` or `EXIT` has run. No statement runs after it.
    pub fn has_quit(&self) -> bool {
        self.has_quit
    }

    /// Takes the next statement, for a server to run. It leaves one that is the client's own affair: `SOURCE`, `QUIT`
    /// or a command with `!`.
    pub fn take_for_server(&mut self) -> Option<Pending> {
        let next = self.waiting.front()?;
        let is_of_script = |statement| matches!(statement, Statement::Command(Command::Source(_) | Command::Quit));
        if next.text.starts_with('!') || next.parse().is_ok_and(is_of_script) { None } else { self.pop() }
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
        for statement in self.read(path, from.depth + 1)?.into_iter().rev() {
            self.waiting.push_front(statement);
        }
        Ok(())
    }

    fn read(&self, path: &Path, depth: usize) -> Result<Vec<Pending>> {
        let text = read_text(path).map_err(Error::io(format!("read {}", path.display())))?;
        let mut splitter = if self.is_for_beeline { Splitter::for_beeline() } else { Splitter::new() };
        let statements = splitter.push(&text).into_iter().chain(splitter.finish());
        Ok(self.pending(statements, Some(path.into()), depth))
    }

    fn pending(
        &self,
        statements: impl IntoIterator<Item = StatementText>,
        file: Option<Arc<Path>>,
        depth: usize,
    ) -> Vec<Pending> {
        let is_for_beeline = self.is_for_beeline;
        let each =
            |StatementText { text, start, .. }| Pending { text, start, file: file.clone(), depth, is_for_beeline };
        statements.into_iter().map(each).collect()
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    String::from_utf8(std::fs::read(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        io::Error::new(io::ErrorKind::InvalidData, format!("line {line} is not UTF-8; save the file as UTF-8"))
    })
}
