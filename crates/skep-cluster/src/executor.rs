//! The process that runs tasks.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use skep::{Engine, Skep};

use crate::link::Address;
use crate::member::Member;
use crate::work::Log;
use crate::{Error, Result};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// How an [`Executor`] runs.
#[derive(Clone)]
#[non_exhaustive]
pub struct ExecutorOptions {
    /// The scheduler, as `HOST` or `HOST:PORT`.
    pub scheduler: String,
    /// Where it listens: on this port for rows, and on the next for tasks. Port 0 is any two that are free, and the
    /// default is such on the loopback address.
    pub listen: SocketAddr,
    /// The name by which the others reach it. The default is its address on the way to the scheduler.
    pub host: Option<String>,
    /// How many partitions it runs at a time. The default is the warehouse's number of threads.
    pub slots: Option<NonZeroUsize>,
    /// Where it makes a directory for the rows that pass between stages. The default is the temporary directory.
    pub work_directory: Option<PathBuf>,
    /// Gets a line when a task starts or ends, and when the scheduler is lost or found.
    /// None holds a query's text or rows.
    pub log: Arc<dyn Fn(&str) + Send + Sync>,
}

impl ExecutorOptions {
    /// The defaults, for a scheduler at `HOST` or `HOST:PORT`.
    pub fn new(scheduler: &str) -> Self {
        let (listen, log) = ((Ipv4Addr::LOCALHOST, 0).into(), Arc::new(|_: &str| ()) as Log);
        Self { scheduler: scheduler.into(), listen, host: None, slots: None, work_directory: None, log }
    }
}

impl fmt::Debug for ExecutorOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExecutorOptions").field("scheduler", &self.scheduler).finish_non_exhaustive()
    }
}

/// Scans, computes and writes for anyone who can connect to it or to its scheduler.
///
/// Dropping it stops its tasks and deletes their rows, and the scheduler finds that out after its timeout.
pub struct Executor {
    engine: Arc<Engine>,
    scheduler: Address,
    options: ExecutorOptions,
    member: Member,
}

impl Executor {
    /// Joins a scheduler. Tasks use the stores, formats, functions and memory limit of `skep`, and none of its tables.
    pub async fn join(skep: &Skep, options: ExecutorOptions) -> Result<Self> {
        let (engine, scheduler) = (Arc::new(skep.session().engine().clone()), Address::parse(&options.scheduler)?);
        let member = Member::join(&engine, &scheduler, &options).await?;
        Ok(Self { engine, scheduler, options, member })
    }

    /// Runs tasks until `stop` comes, and then hands those that are running back. If it loses its scheduler it waits
    /// for that to return, and fails only if it is then refused.
    pub async fn serve_until(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { engine, scheduler, options, mut member } = self;
        let mut stop = std::pin::pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => {
                    member.leave().await;
                    return Ok(());
                }
                () = member.dropped_out() => {}
            }
            drop(member);
            (options.log)(&format!("lost the scheduler at {}", scheduler.name));
            member = loop {
                let joining = async {
                    tokio::time::sleep(RETRY_PAUSE).await;
                    Member::join(&engine, &scheduler, &options).await
                };
                tokio::select! {
                    () = &mut stop => return Ok(()),
                    joined = joining => if !matches!(joined, Err(Error::Unreachable { .. })) { break joined? },
                }
            };
        }
    }
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Executor").field(&self.options).finish()
    }
}
