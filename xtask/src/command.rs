//! Running another program to its end.

use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

/// A failure carries all that the program printed, since Maven and dbt tell theirs on standard output.
pub(crate) fn finish(command: &mut Command) -> Result<()> {
    let Output { status, stdout, stderr } = output(command)?;
    let said = [stdout, stderr].concat();
    ensure!(status.success(), "{} failed:\n{}", command.get_program().display(), String::from_utf8_lossy(&said));
    Ok(())
}

/// Gives the program's standard output. A failure carries the whole command and its standard error.
pub(crate) fn printed(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = output(command)?;
    ensure!(status.success(), "{command:?}\n{}", String::from_utf8_lossy(&stderr));
    Ok(String::from_utf8(stdout)?)
}

fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("starting {}, which must be on the PATH", command.get_program().display()))
}
