#![doc = include_str!("../README.md")]
//!
//! A [`Scheduler`] hands tasks to any number of [`Executor`]s. A warehouse that is opened with a [`Client`] lists the
//! files and plans each query, has the executors scan, compute and write, and commits what they have written.
//!
//! Ballista schedules, retries and carries rows between stages. To it a stage is one opaque operator, which
//! [`skep::cluster`] plans and runs. Nothing is authenticated or encrypted.

mod client;
mod codec;
mod error;
mod executor;
mod link;
mod member;
mod scheduler;
mod stage;
mod work;

pub use client::Client;
pub use error::{Error, Result};
pub use executor::{Executor, ExecutorOptions};
pub use link::DEFAULT_PORT;
pub use scheduler::Scheduler;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/cluster.md")]
struct Manual;
