//! The command line.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;

use crate::{Engine, cases, compare, differ, dist, downstream, hive, interop};

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/skep-cli/tests/cases");

/// Project automation
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run Apache Hive 4.1 with skep's command line (needs Java 17, and Maven on first use)
    Hive(hive::Flags),
    /// Run .slt case files, each in a new warehouse
    Cases {
        /// Run them on the skep program at this path
        #[arg(long, value_name = "PATH", required_unless_present = "hive", conflicts_with_all = ["hive", "record"])]
        program: Option<PathBuf>,
        /// Run them on Apache Hive
        #[arg(long)]
        hive: bool,
        /// Write Hive's answers into the files
        #[arg(long)]
        record: bool,
        /// Also compare what `skep check` says of each file with what happens
        #[arg(long, conflicts_with = "hive")]
        check: bool,
        /// The time limit for one statement
        #[arg(long, default_value_t = cases::STATEMENT_SECONDS)]
        seconds: u64,
        /// Files, or folders of them [default: all the project's cases]
        #[arg(default_value = CASES, hide_default_value = true)]
        paths: Vec<PathBuf>,
    },
    /// Time skep beside DuckDB, Polars, DataFusion, ClickHouse and Hive (needs Python 3.11 with venv)
    #[command(disable_help_flag = true)]
    Compare {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Compare skep with Hive on generated expressions and queries, and print the differences as a case file
    Differ(differ::Options),
    /// Make an archive with the program, its completions and its manual pages
    Dist(dist::Options),
    /// Check the dependency graph and the packages, and build projects on them outside the checkout
    Downstream(downstream::Options),
    /// Start real servers on loopback, run the tests that need them, and stop them
    Interop(interop::Options),
}

/// Fails unless `cargo xtask` takes these arguments. It runs no task.
pub fn check_arguments(arguments: &[&str]) -> Result<()> {
    match Task::try_parse_from(["xtask"].iter().chain(arguments))? {
        Task::Compare { arguments } => compare::check_arguments(&arguments),
        _ => Ok(()),
    }
}

/// Runs the task that this process's arguments name.
pub fn run() -> Result<ExitCode> {
    let success = match Task::parse() {
        Task::Hive(flags) => return Err(hive::command(&flags)?.exec()).context("starting java"),
        Task::Cases { program, record, check, seconds, paths, .. } => {
            let engine = program.map_or(Engine::Hive, Engine::Skep);
            let runner = cases::Runner { engine, record, check, limit: Duration::from_secs(seconds) };
            let tally = runner.run(&paths, &mut io::stdout())?;
            println!("{tally}");
            tally.is_success()
        }
        Task::Compare { arguments } => return Err(compare::command(&arguments)?.exec()).context("starting python"),
        Task::Differ(options) => {
            let findings = differ::run(&options, |counts| eprintln!("{counts}"))?;
            findings.topics().for_each(|(topic, count)| eprintln!("{count:5}  {topic}"));
            write!(io::stdout(), "{findings}")?;
            findings.counts().differed == 0
        }
        Task::Dist(options) => {
            println!("{}", dist::run(&options)?.display());
            true
        }
        Task::Downstream(options) => downstream::run(&options)?,
        Task::Interop(options) => interop::run(&options)?,
    };
    Ok(if success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
