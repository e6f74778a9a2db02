//! Checks the crates as someone who takes them sees them: their graph, their packages, and projects built on them.

mod graph;
mod projects;
mod rules;
mod source;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use self::graph::Graph;
use self::source::Outside;
use crate::cache;
use crate::checkout::own_cargo;
use crate::command::printed;

/// The crate whose features turn on those of all others.
const PROGRAM: &str = "skep-cli";

/// The feature that needs libraries of the system. `.ci/run` checks it apart.
const KERBEROS: &str = "kerberos";

/// The command line of `cargo xtask downstream`.
#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// Where to build, outside the checkout [default: downstream in the cache folder]
    #[arg(long, value_name = "PATH")]
    folder: Option<PathBuf>,
    /// What to check [default: all]
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Step {
    /// What each crate never uses, one Arrow, no unused dependency, licences and the oldest Rust
    Graph,
    /// Each crate packs, with its metadata, README and licence
    Packages,
    /// All compiles with no feature, and with each alone
    Features,
    /// The API documentation builds without a warning
    Docs,
    /// Each package that needs no DataFusion compiles with no other beside it
    Alone,
    /// A linter, a catalog tool, a converter and an adapter build and run
    Projects,
    /// The installed program runs the tour
    Install,
    /// Hive tables answer in a project's own SessionContext
    Context,
}

/// Runs each step, and tells whether they all passed.
pub(crate) fn run(options: &Options) -> Result<bool> {
    let graph = Graph::read()?;
    let folder = options.folder.clone().map_or_else(|| Ok(cache::folder()?.join("downstream")), anyhow::Ok)?;
    fs::create_dir_all(&folder)?;
    let outside = Outside::new(&graph, folder.canonicalize()?)?;
    let mut all_passed = true;
    for step in if options.steps.is_empty() { Step::value_variants() } else { &options.steps } {
        let started = Instant::now();
        let outcome = match step {
            Step::Graph => rules::check(&graph),
            Step::Packages => outside.check_packages(),
            Step::Features => check_features(&graph),
            Step::Docs => finish(in_checkout("doc").arg("--no-deps").env("RUSTDOCFLAGS", "-D warnings")),
            Step::Alone => projects::check_alone(&outside),
            Step::Projects => projects::run_light(&outside),
            Step::Install => projects::install(&outside),
            Step::Context => projects::run_context(&outside),
        };
        all_passed &= outcome.is_ok();
        let verdict = outcome.map_or_else(|error| format!("FAILED: {error:#}"), |()| "ok".into());
        println!("{step:?} ({} s): {verdict}", started.elapsed().as_secs());
    }
    Ok(all_passed)
}

fn check_features(graph: &Graph) -> Result<()> {
    let named = graph.named(PROGRAM)?.features.keys().filter(|name| !["default", KERBEROS].contains(&name.as_str()));
    for features in std::iter::once(String::new()).chain(named.map(|name| format!("{PROGRAM}/{name}"))) {
        let mut clippy = in_checkout("clippy");
        finish(clippy.args(["--bins", "--no-default-features", "--features", &features, "--", "-D", "warnings"]))?;
    }
    Ok(())
}

/// A command on all libraries. Asking for examples turns on the features of the tests' dependencies, so it finds
/// DataFusion as `cargo clippy --workspace --all-targets` left it.
fn in_checkout(verb: &str) -> Command {
    let mut command = own_cargo();
    command.args([verb, "--workspace", "--lib", "--examples"]);
    command
}

fn finish(command: &mut Command) -> Result<()> {
    printed(command).map(drop)
}

fn emptied(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(fs::create_dir_all(folder)?)
}
