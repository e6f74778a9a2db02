//! The commands that reach past the warehouse: `dfs` and `!`.

mod dfs;

use std::process::Command;

pub(crate) use dfs::dfs;
use futures::TryStreamExt;

use crate::program::{Program, lines_of, split_command};
use crate::scope::Scope;
use crate::{Error, Result, Rows};

/// Runs a program to its end, with no shell and no input. Its errors go to those of this process.
pub(crate) async fn shell(scope: &Scope, text: &str) -> Result<Rows> {
    scope.require_writable("!, which runs a program,")?;
    let words = split_command(text);
    let (program, arguments) = words.split_first().ok_or_else(|| Error::invalid("! needs a command"))?;
    let output = Program::start(Command::new(program).args(arguments), text)?.output()?.try_concat().await?;
    Ok(Rows::message(lines_of(&output)))
}
