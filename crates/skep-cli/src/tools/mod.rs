//! The subcommands, each in a file of its own.

mod check;
#[cfg(feature = "cluster")]
mod cluster;
#[cfg(feature = "metastore")]
mod copy;
mod ddl;
#[cfg(feature = "server")]
mod passwd;
mod reference;
#[cfg(feature = "server")]
mod serve;
#[cfg(any(feature = "cluster", feature = "server"))]
mod signals;

use std::process::ExitCode;

use crate::args::Args;
use crate::failure::Failure;

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Tool {
    /// Report what Skep would refuse in scripts, and where Hive 2 would answer otherwise, without running them
    Check(check::Check),
    /// Copy a Hive Metastore's tables into the local catalog, as read-only external tables
    #[cfg(feature = "metastore")]
    CopyDefinitions(copy::CopyDefinitions),
    /// Print the CREATE EXTERNAL TABLE for a directory, to check and then run
    Ddl(ddl::Ddl),
    /// Print the script that completes skep's flags in a shell
    Completions(reference::Completions),
    /// Make the manual pages
    Manual(reference::Manual),
    /// Serve the warehouse to JDBC, Beeline and other clients of HiveServer2
    #[cfg(feature = "server")]
    Serve(serve::Serve),
    /// Add a user of the server, or change their password
    #[cfg(feature = "server")]
    Passwd(passwd::Passwd),
    /// Hand the queries of clients with --cluster to executors
    #[cfg(feature = "cluster")]
    Scheduler(cluster::Scheduler),
    /// Run queries for the scheduler that --cluster names [default: the one on this machine]
    #[cfg(feature = "cluster")]
    Executor(cluster::Executor),
}

impl Tool {
    pub(crate) fn run(&self, args: &Args) -> Result<ExitCode, Failure> {
        match self {
            Self::Check(tool) => tool.run(args),
            #[cfg(feature = "metastore")]
            Self::CopyDefinitions(tool) => tool.run(args),
            Self::Ddl(tool) => tool.run(args),
            Self::Completions(tool) => tool.run(),
            Self::Manual(tool) => tool.run(),
            #[cfg(feature = "server")]
            Self::Serve(tool) => tool.run(args),
            #[cfg(feature = "server")]
            Self::Passwd(tool) => tool.run(),
            #[cfg(feature = "cluster")]
            Self::Scheduler(tool) => tool.run(),
            #[cfg(feature = "cluster")]
            Self::Executor(tool) => tool.run(args),
        }
    }
}
