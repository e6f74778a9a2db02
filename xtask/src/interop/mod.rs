//! Runs the tests that need a real server or another program. See `docs/testing.md`.

pub mod archives;
pub mod clients;
pub mod formats;
pub mod metastore;
mod process;
mod servers;
pub mod transactions;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;

use servers::Server::{self, Azurite, Hdfs, KerberizedHdfs, Metastore3, Metastore4, Minio};

use crate::checkout::own_cargo;

/// Suites run one after another, in this order.
const SUITES: &[Suite] = &[
    Suite { name: "formats", tests: "on_formats", servers: &[], features: &[] },
    Suite { name: "transactions", tests: "on_transactions", servers: &[], features: &[] },
    Suite { name: "archives", tests: "on_archives", servers: &[], features: &[] },
    Suite { name: "clients", tests: "on_clients", servers: &[], features: &[] },
    Suite { name: "metastore", tests: "on_metastore", servers: &[Metastore3, Metastore4], features: &[] },
    // Apart from the last, whose programs have no keys for the store, and would come upon its tables and its trash.
    Suite { name: "lake", tests: "on_lake", servers: &[Minio, Metastore4], features: &[] },
    Suite { name: "s3", tests: "on_s3", servers: &[Minio], features: &[] },
    Suite { name: "azure", tests: "on_azure", servers: &[Azurite], features: &[] },
    Suite { name: "cluster", tests: "on_cluster", servers: &[Minio], features: &[] },
    Suite { name: "hdfs", tests: "on_hdfs", servers: &[Hdfs], features: &[] },
    Suite { name: "failover", tests: "on_failover", servers: &[Hdfs], features: &[] },
    Suite {
        name: "kerberos",
        tests: "on_kerberos",
        servers: &[KerberizedHdfs],
        features: &["skep-storage-webhdfs/kerberos"],
    },
];

struct Suite {
    name: &'static str,
    /// The suite is each `#[ignore]`d test with this in its path.
    tests: &'static str,
    servers: &'static [Server],
    /// Cargo features beyond the default ones.
    features: &'static [&'static str],
}

/// What to run.
#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The suites to run [default: all]
    #[arg(value_name = "SUITE", value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name)))]
    suites: Vec<String>,
    /// Run no test: start the suites' servers, print their environment, and wait to be interrupted
    #[arg(long)]
    serve: bool,
    /// Build and run only this crate's tests
    #[arg(long, short, value_name = "CRATE", conflicts_with = "serve")]
    package: Vec<String>,
}

/// Runs the chosen suites, and tells whether all of them passed.
pub(crate) fn run(options: &Options) -> Result<bool> {
    let is_chosen = |suite: &&Suite| options.suites.is_empty() || options.suites.iter().any(|name| name == suite.name);
    let suites: Vec<_> = SUITES.iter().filter(is_chosen).collect();
    if options.serve {
        return serve(&suites);
    }
    let mut verdicts = Vec::new();
    for suite in suites {
        let verdict = suite.run(&options.package).with_context(|| format!("running the suite {}", suite.name))?;
        verdicts.push((suite.name, verdict));
    }
    for (name, verdict) in &verdicts {
        match verdict {
            None => println!("{name}: FAILED"),
            Some(0) => println!("{name}: FAILED, since it has no test"),
            Some(passed) => println!("{name}: {passed} passed"),
        }
    }
    Ok(verdicts.iter().all(|(_, verdict)| verdict.is_some_and(|passed| passed > 0)))
}

fn serve(suites: &[&Suite]) -> Result<bool> {
    let mut servers: Vec<_> = suites.iter().flat_map(|suite| suite.servers).copied().collect();
    servers.sort();
    servers.dedup();
    let mut running = Vec::new();
    for server in servers {
        let started = server.start(&running)?;
        println!("# {server:?}, process {}", started.id());
        for (name, value) in &started.environment {
            println!("export {name}='{}'", value.replace('\'', r"'\''"));
        }
        running.push(started);
    }
    eprintln!("The servers are ready. Ctrl-C stops them.");
    loop {
        thread::park();
    }
}

impl Suite {
    /// Gives the number of tests that passed, unless one failed.
    fn run(&self, packages: &[String]) -> Result<Option<u64>> {
        let mut servers = Vec::new();
        for server in self.servers {
            servers.push(server.start(&servers)?);
        }
        let mut cargo = self.cargo_test(packages);
        cargo.envs(servers.iter().flat_map(|server| server.environment.clone()));
        let mut tests = cargo.stdout(Stdio::piped()).spawn().context("starting cargo")?;
        let mut passed = 0;
        for line in BufReader::new(tests.stdout.take().expect("standard output is piped")).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            passed += passed_in(&line).unwrap_or(0);
            println!("{line}");
        }
        Ok(tests.wait()?.success().then_some(passed))
    }

    /// Selects what `cargo test --workspace` does, so that it finds everything built.
    fn cargo_test(&self, packages: &[String]) -> Command {
        let mut cargo = own_cargo();
        cargo.args(["test", "--tests", "--no-fail-fast"]);
        if packages.is_empty() {
            cargo.arg("--workspace");
        }
        cargo.args(packages.iter().flat_map(|package| ["--package", package]));
        cargo.args(self.features.iter().flat_map(|feature| ["--features", feature]));
        cargo.args(["--", "--ignored", self.tests]);
        cargo
    }
}

/// The count in a test binary's last line.
fn passed_in(line: &str) -> Option<u64> {
    line.strip_prefix("test result: ")?.split_once(" passed")?.0.rsplit(' ').next()?.parse().ok()
}
