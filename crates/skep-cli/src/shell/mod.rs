//! The shell on a terminal: history, editing over several lines, and completion.

mod completion;

use std::io::ErrorKind;
use std::path::PathBuf;

use rustyline::completion::Completer;
use rustyline::config::Behavior;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context, Editor, Helper};
use skep::hql::script::Splitter;

use self::completion::Names;
use crate::failure::{Failure, tell};
use crate::runner::Runner;

const HISTORY_ENTRIES: usize = 10_000;

/// Reads and runs statements until `quit` or Ctrl-D. A failure ends only what was entered with it.
pub(crate) fn run(runner: &mut Runner) -> Result<(), Failure> {
    // The prompt goes to the terminal itself, so that redirected output holds only results.
    let config = Config::builder().behavior(Behavior::PreferTerm).completion_type(CompletionType::List);
    let mut editor: Editor<Editing, FileHistory> =
        Editor::with_config(config.max_history_size(HISTORY_ENTRIES)?.build())?;
    let mut history = history_file();
    if let Some(file) = &history {
        // There is none on the first run.
        let _ = editor.load_history(file);
    }
    while !runner.has_quit() {
        editor.set_helper(Some(Editing { names: Names::of(runner.session()), is_beeline: runner.is_beeline() }));
        let entry = match editor.readline(&prompt(runner)) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
                tell("FAILED: the terminal sent bytes that are not UTF-8, so the entry is dropped");
                continue;
            }
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(skep::without_secrets(&entry))?;
        if let Some(Err(error)) = history.as_ref().map(|file| editor.append_history(file)) {
            tell(&format!("NOTICE: the history is not being saved: {error}"));
            history = None;
        }
        match runner.run_text(&entry) {
            Ok(()) => {}
            // No later result could be seen either.
            Err(failure @ Failure::Output(_)) => return Err(failure),
            Err(failure) => _ = failure.report(),
        }
    }
    Ok(())
}

fn history_file() -> Option<PathBuf> {
    crate::variable("SKEP_HISTORY").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".skep_history")))
}

fn prompt(runner: &Runner) -> String {
    let name = runner.session().setting("hive.cli.prompt").unwrap_or_default();
    if runner.is_set("hive.cli.print.current.db") {
        format!("{name} ({})> ", runner.session().database())
    } else {
        format!("{name}> ")
    }
}

/// What the line editor asks of us.
struct Editing {
    names: Names,
    is_beeline: bool,
}

impl Validator for Editing {
    /// Enter starts a new line until the statement has its `;`. The whole of it stays open to editing.
    fn validate(&self, entry: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let mut splitter = if self.is_beeline { Splitter::for_beeline() } else { Splitter::new() };
        splitter.push(entry.input());
        splitter.push("\n");
        let is_leaving = ["quit", "exit"].iter().any(|word| word.eq_ignore_ascii_case(entry.input().trim()));
        Ok(if splitter.is_pending() && !is_leaving {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl Completer for Editing {
    type Candidate = String;

    fn complete(&self, entry: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.names.complete(entry, cursor))
    }
}

impl Hinter for Editing {
    type Hint = String;
}

impl Highlighter for Editing {}

impl Helper for Editing {}
