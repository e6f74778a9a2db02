//! Scripts in which Hive and Skep take turns on one Metastore.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::hive;
use crate::shell::Shell;

const STATEMENT_LIMIT: Duration = Duration::from_secs(300);

/// Runs a script on the Metastore at `uri`. A line `skep> STATEMENT`, `hive> ...` or `both> ...` is followed by the
/// rows that it gives, with ` | ` between columns, or by `FAILED: ` and part of its message. `#` starts a comment.
///
/// # Panics
/// With every line whose outcome is another.
#[track_caller]
pub fn assert_script(program: impl AsRef<Path>, uri: &str, script: &str) {
    let mut engines = Engines { program: program.as_ref(), uri, skep: None, hive: None };
    let lines = Vec::from_iter(script.lines().filter(|line| !line.is_empty() && !line.starts_with('#')));
    let is_statement = |line: &str| ["skep> ", "hive> ", "both> "].iter().any(|prompt| line.starts_with(prompt));
    let mut faults = Vec::new();
    for step in lines.chunk_by(|_, next| !is_statement(next)) {
        let (who, statement) = step[0].split_once("> ").expect("a script starts with a statement");
        for engine in ["skep", "hive"].into_iter().filter(|engine| who == "both" || who == *engine) {
            let outcome = engines.check(engine, statement, &step[1..]);
            faults.extend(outcome.err().map(|fault| format!("{engine}> {statement}\n    {fault:#}")));
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// Each is started when it is first needed.
struct Engines<'a> {
    program: &'a Path,
    uri: &'a str,
    skep: Option<Shell>,
    hive: Option<Shell>,
}

impl Engines<'_> {
    fn check(&mut self, engine: &str, statement: &str, expected: &[&str]) -> Result<()> {
        let command = |warehouse: PathBuf| {
            if engine == "hive" {
                return hive::command(&hive::Flags::with_metastore(warehouse, self.uri));
            }
            let mut command = Command::new(std::path::absolute(self.program)?);
            command.args(["--catalog", self.uri, "-S", "--force", "-i", "/dev/null"]);
            command.env_remove("HADOOP_CONF_DIR").env("XDG_CACHE_HOME", warehouse);
            Ok(command)
        };
        let shell = match if engine == "hive" { &mut self.hive } else { &mut self.skep } {
            Some(shell) => shell,
            unstarted => unstarted.insert(Shell::start_with(command, STATEMENT_LIMIT).context("starting")?),
        };
        match (shell.run(statement)?, expected.first().and_then(|line| line.strip_prefix("FAILED: "))) {
            (Err(said), Some(part)) => ensure!(said.contains(part), "{said}"),
            (Err(said), None) => bail!("{said}"),
            (Ok(rows), _) => {
                let rows = Vec::from_iter(rows.iter().map(|row| row.trim_end().replace('\t', " | ")));
                ensure!(rows == expected, "expected {expected:?} and found {rows:?}");
            }
        }
        Ok(())
    }
}
