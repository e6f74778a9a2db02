//! Project automation: the tasks of `cargo xtask`, which `docs/testing.md` describes, and what other crates' tests use.
//!
//! - [`cases`] runs `.slt` files on an [`Engine`], which is a real Apache Hive or a `skep` program.
//! - [`dist`] packs the program for a release.
//! - [`interop`] holds Skep against Hive, its clients and real servers.
//! - [`scripted`] plays a server with faults, for the tests of adapters.
//! - [`tpch`] gives the tables, rows and queries of TPC-H.
//!
//! A test in another crate runs a folder of cases with one call:
//!
//! ```no_run
//! xtask::cases::assert_pass("target/debug/skep", "crates/skep-cli/tests/cases/text");
//! ```

mod cache;
pub mod cases;
mod checkout;
mod command;
mod compare;
mod differ;
pub mod dist;
mod downstream;
mod hive;
pub mod interop;
pub mod scripted;
mod shell;
mod task;
pub mod tpch;

pub use shell::Engine;
pub use task::{check_arguments, run};
