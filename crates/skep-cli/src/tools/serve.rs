//! `skep serve`.

use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use skep::Policy;
use skep_server::{Builder, DEFAULT_PORT, Limits, Server, UsersFile};
use tokio::runtime::Runtime;

use super::signals::StopSignals;
use crate::args::Args;
use crate::failure::{Failure, INTERRUPTED_STATUS, tell};

#[derive(Debug, clap::Args)]
pub(crate) struct Serve {
    /// The port, for binary and HTTP clients alike; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PORT)]
    port: u16,
    /// The address to listen on; any but loopback needs --users
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    /// Make clients log in with the passwords in this file, which `skep passwd` writes
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,
    /// Make clients use TLS, with this chain of certificates in PEM form
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key in PEM form
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let this user SET ROLE ADMIN; may be repeated
    #[arg(long, value_name = "NAME")]
    admin: Vec<String>,
    /// Let every user read and change every table
    #[arg(long)]
    no_grants: bool,
    /// The most open connections [default: 512]
    #[arg(long, value_name = "N")]
    max_connections: Option<NonZeroUsize>,
    /// The most open sessions, of which one user may have a quarter [default: 4096]
    #[arg(long, value_name = "N")]
    max_sessions: Option<NonZeroUsize>,
    /// End a connection, a session or a result that is unused for this long [default: 14400]
    #[arg(long, value_name = "SECONDS")]
    idle_timeout: Option<NonZeroU64>,
    /// Stop a statement that has worked for this long
    #[arg(long, value_name = "SECONDS")]
    query_timeout: Option<NonZeroU64>,
    /// How long open statements get to end after SIGTERM or Ctrl-C [default: 30]
    #[arg(long, value_name = "SECONDS")]
    drain_timeout: Option<u32>,
}

impl Serve {
    pub(crate) fn run(&self, args: &Args) -> Result<ExitCode, Failure> {
        // Statements can keep their threads for long, so connections have threads of their own.
        let (statements, connections) = (statement_runtime()?, Runtime::new().map_err(Failure::Start)?);
        let builder = self.builder(args)?.statements_on(statements.handle().clone());
        connections.block_on(async {
            let mut signals = StopSignals::listen()?;
            let server = builder.bind().await?;
            self.announce(server.address())?;
            let stop = async {
                signals.next().await;
                tell("Stopping once the open statements have ended. Another signal stops at once.");
                tokio::spawn(async move {
                    signals.next().await;
                    std::process::exit(INTERRUPTED_STATUS.into());
                });
            };
            server.run(stop).await;
            crate::clean_up().await;
            Ok(ExitCode::SUCCESS)
        })
    }

    fn builder(&self, args: &Args) -> Result<Builder, Failure> {
        let policy = Policy::default().with_admins(&self.admin).with_grants(!self.no_grants);
        let mut builder = Server::builder(args.warehouse.builder()?.open()?)
            .address((self.bind, self.port).into())
            .policy(policy)
            .limits(self.limits())
            .log(|line| tell(&format!("NOTICE: {line}")));
        if let Some((certificates, key)) = self.tls_cert.as_ref().zip(self.tls_key.as_ref()) {
            builder = builder.tls(certificates, key);
        }
        if let Some(file) = &self.users {
            builder = builder.users(UsersFile::new(file));
        }
        Ok(args.warehouse.settings().fold(builder, |builder, (name, value)| builder.setting(name, value)))
    }

    fn limits(&self) -> Limits {
        let time = |seconds: NonZeroU64| Duration::from_secs(seconds.get());
        let mut limits = Limits::default();
        limits.connections = self.max_connections.map_or(limits.connections, usize::from);
        if let Some(sessions) = self.max_sessions.map(usize::from) {
            (limits.sessions, limits.sessions_of_a_user) = (sessions, sessions.div_ceil(4));
        }
        limits.idle = self.idle_timeout.map_or(limits.idle, time);
        limits.statement = self.query_timeout.map(time);
        limits.drain = self.drain_timeout.map_or(limits.drain, |seconds| Duration::from_secs(seconds.into()));
        limits
    }

    /// The URL is all that goes to standard output, so that a script can read it.
    fn announce(&self, address: SocketAddr) -> Result<(), Failure> {
        if self.users.is_none() {
            tell("NOTICE: without --users, any program on this machine can connect under any name");
        } else if self.tls_cert.is_none() && !address.ip().is_loopback() {
            tell("NOTICE: without --tls-cert, passwords and rows cross the network unencrypted");
        }
        let options = if self.tls_cert.is_some() { ";ssl=true" } else { "" };
        Ok(writeln!(std::io::stdout(), "jdbc:hive2://{address}/default{options}")?)
    }
}

/// A heavy query yields every 20 ms. By default a thread would take dozens of such turns before it looked for a new
/// statement, a timer or a store's reply.
fn statement_runtime() -> Result<Runtime, Failure> {
    crate::runtime_builder().global_queue_interval(2).event_interval(2).build().map_err(Failure::Start)
}
