//! The `skep` program: Hive's command line over a Skep warehouse.

mod args;
mod failure;
mod hiverc;
mod interrupt;
mod output;
mod progress;
mod remote;
mod runner;
mod shell;
mod tools;
mod warehouse;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use tokio::runtime::Runtime;

use crate::args::Args;
use crate::failure::Failure;
use crate::runner::Runner;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Plans are walked recursively. Only the part of a stack that is used costs memory.
const STACK_BYTES: usize = 256 << 20;

const CLEAN_UP_TIME: Duration = Duration::from_secs(10);

/// What Beeline ends with when a statement of a file or a pipe fails. For one of `-e` it is 1.
const BEELINE_SCRIPT_STATUS: u8 = 2;

/// Some editors put it first in a file, where it is no part of a password.
const BYTE_ORDER_MARK: char = '\u{feff}';

fn main() -> ExitCode {
    // A panic fails its statement like any error, and the session goes on.
    std::panic::set_hook(Box::new(|panic| eprintln!("FAILED: a fault in Skep itself: {panic}")));
    let program = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| Args::read().and_then(run));
    match program.map(|program| program.join()) {
        Ok(Ok(Ok(status))) => status,
        Ok(Ok(Err(failure))) => failure.report(),
        Ok(Err(_)) => Failure::Panic.report(),
        Err(error) => Failure::Start(error).report(),
    }
}

/// A runtime with a thread for each core, whose stacks hold any plan.
fn runtime() -> Result<Runtime, Failure> {
    runtime_builder().build().map_err(Failure::Start)
}

fn runtime_builder() -> tokio::runtime::Builder {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.thread_stack_size(STACK_BYTES).enable_all();
    builder
}

/// Gives remote stores some time to drop temporary tables and unfinished uploads. The next write drops what is left.
async fn clean_up() {
    tokio::time::timeout(CLEAN_UP_TIME, skep::storage::background::finished()).await.ok();
}

/// An empty variable of the environment counts as unset.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

fn run(args: Args) -> Result<ExitCode, Failure> {
    if let Some(tool) = &args.tool {
        return tool.run(&args);
    }
    let mut runner =
        Runner::new(&args).map_err(|failure| if args.is_beeline() { failure.of_beeline() } else { failure })?;
    let status = run_scripts(&mut runner, &args).unwrap_or_else(|failure| failure.report());
    runner.close();
    let is_beelines_script = args.is_beeline() && args.execute.is_empty();
    Ok(if status == ExitCode::FAILURE && is_beelines_script { BEELINE_SCRIPT_STATUS.into() } else { status })
}

fn run_scripts(runner: &mut Runner, args: &Args) -> Result<ExitCode, Failure> {
    // A server's sessions start as its operator says.
    if args.init.is_empty() && args.server.is_none() {
        hiverc::files().iter().try_for_each(|file| runner.run_silently(file))?;
    }
    args.init.iter().chain(&args.file).try_for_each(|file| runner.run_file(file))?;
    args.execute.iter().try_for_each(|hql| runner.run_text(hql))?;
    if args.execute.is_empty() && args.file.is_empty() && !runner.has_quit() {
        if std::io::stdin().is_terminal() {
            return shell::run(runner).map(|()| ExitCode::SUCCESS);
        }
        runner.run_lines(std::io::stdin().lock())?;
    }
    Ok(if runner.has_failed() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
