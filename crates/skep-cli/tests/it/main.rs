//! Drives the real program in scratch directories.

mod beeline;
mod cases;
mod check;
#[cfg(feature = "cluster")]
mod cluster;
#[cfg(all(feature = "cluster", feature = "metastore", feature = "s3", feature = "server"))]
mod combined;
mod command_line;
mod ddl;
mod errors;
mod manual;
#[cfg(feature = "metastore")]
mod metastore;
mod output;
mod packaging;
mod processes;
mod program;
mod query_log;
#[cfg(any(feature = "azure", feature = "s3", feature = "webhdfs"))]
mod remote;
mod safety;
#[cfg(feature = "server")]
mod serve;
mod statements;
mod stores;
mod terminal;
