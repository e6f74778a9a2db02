//! `skep scheduler` and `skep executor`: the processes of a cluster.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use skep_cluster::{DEFAULT_PORT, ExecutorOptions};

use super::signals::StopSignals;
use crate::args::Args;
use crate::failure::{Failure, tell};

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
/// An executor waits this long for its scheduler to start.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub(crate) struct Scheduler {
    /// The address to listen on; anyone who can connect can use the executors' access to the stores
    #[arg(long, value_name = "IP", default_value_t = LOOPBACK)]
    host: IpAddr,
    /// The port to listen on; 0 is any that is free
    #[arg(long, default_value_t = DEFAULT_PORT)]
    port: u16,
    /// Give an executor's tasks to others once it has been silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u64).range(3..=86_400))]
    timeout: u64,
}

impl Scheduler {
    pub(crate) fn run(&self) -> Result<ExitCode, Failure> {
        warn_unless_loopback(self.host);
        crate::runtime()?.block_on(async {
            let mut signals = StopSignals::listen()?;
            let scheduler = skep_cluster::Scheduler::bind(SocketAddr::new(self.host, self.port)).await?;
            tell(&format!("listening on {}", scheduler.address()));
            tokio::select! {
                ended = scheduler.with_timeout(Duration::from_secs(self.timeout)).serve() => ended?,
                () = signals.next() => {}
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct Executor {
    /// The address to listen on; anyone who can connect can use this process's access to the stores
    #[arg(long, value_name = "IP", default_value_t = LOOPBACK)]
    host: IpAddr,
    /// Listen on this port and the next [default: any two that are free]
    #[arg(long)]
    port: Option<u16>,
    /// The name by which the others reach this machine [default: its address on the way to the scheduler]
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// How many partitions to run at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroUsize>,
    /// Keep the rows that pass between stages below this directory [default: the temporary directory]
    #[arg(long, value_name = "DIR")]
    work_dir: Option<PathBuf>,
}

impl Executor {
    /// Opens no warehouse of the user's.
    pub(crate) fn run(&self, args: &Args) -> Result<ExitCode, Failure> {
        if args.warehouse.read_only {
            return Err(Failure::Usage("an executor writes for its clients, so give --read-only to those".into()));
        }
        warn_unless_loopback(self.host);
        let (skep, _scratch) = args.warehouse.open_scratch()?;
        let mut options = ExecutorOptions::new(args.warehouse.cluster.as_deref().unwrap_or(&LOOPBACK.to_string()));
        options.listen = SocketAddr::new(self.host, self.port.unwrap_or(0));
        (options.host, options.work_directory) = (self.advertise.clone(), self.work_dir.clone());
        (options.slots, options.log) = (self.slots, Arc::new(tell));
        crate::runtime()?.block_on(async {
            let mut signals = StopSignals::listen()?;
            tokio::select! {
                executor = join(&skep, options) => executor?.serve_until(signals.next()).await?,
                () = signals.next() => {}
            }
            crate::clean_up().await;
            Ok(ExitCode::SUCCESS)
        })
    }
}

async fn join(skep: &skep::Skep, options: ExecutorOptions) -> skep_cluster::Result<skep_cluster::Executor> {
    let start = std::time::Instant::now();
    loop {
        match skep_cluster::Executor::join(skep, options.clone()).await {
            Err(skep_cluster::Error::Unreachable { .. }) if start.elapsed() < PATIENCE => {
                tokio::time::sleep(PATIENCE / 50).await
            }
            outcome => return outcome,
        }
    }
}

fn warn_unless_loopback(host: IpAddr) {
    if !host.is_loopback() {
        tell("WARNING: a cluster has no authentication or encryption; let only trusted machines reach its ports");
    }
}
