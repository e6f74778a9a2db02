//! Listening, and stopping.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use skep::{Policy, Skep};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use crate::auth::Passwords;
use crate::service::{Service, Warehouse};
use crate::{Error, Limits, Result, UsersFile, tls, transport};

/// The port of HiveServer2.
pub const DEFAULT_PORT: u16 = 10_000;

/// How long to wait after the system has refused a connection, as it does when it is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A server that has its port, and takes connections once it [runs](Server::run).
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
    service: Arc<Service>,
}

/// The choices for a [`Server`].
#[must_use]
pub struct Builder {
    skep: Skep,
    policy: Policy,
    settings: Vec<(String, String)>,
    address: SocketAddr,
    users: Option<UsersFile>,
    tls: Option<(PathBuf, PathBuf)>,
    limits: Limits,
    statements: Option<Handle>,
    log: Log,
}

pub(crate) type Log = Box<dyn Fn(&str) + Send + Sync>;

impl Server {
    /// Starts from a server on loopback at [`DEFAULT_PORT`], with grants, and with no passwords, admins or TLS.
    pub fn builder(skep: Skep) -> Builder {
        Builder {
            skep,
            policy: Policy::default(),
            settings: Vec::new(),
            address: (Ipv4Addr::LOCALHOST, DEFAULT_PORT).into(),
            users: None,
            tls: None,
            limits: Limits::default(),
            statements: None,
            log: Box::new(|_| ()),
        }
    }

    /// Where it listens, with the port that the system chose if it was given 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` is ready. It then refuses new sessions and statements, gives those that are open
    /// [some time](Limits::drain) to end and be fetched, and cancels the rest.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let mut drained = pin!(async {
            stop.await;
            self.service.drain().await;
        });
        let mut sweeps = tokio::time::interval(self.service.limits.sweep_period());
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                () = &mut drained => break,
                _ = sweeps.tick() => self.service.end_idle(),
                accepted = self.listener.accept() => {
                    let Ok((socket, peer)) = accepted else {
                        tokio::time::sleep(ACCEPT_PAUSE).await;
                        continue;
                    };
                    // However a connection ended, its client has been told all that it can be.
                    while connections.try_join_next().is_some() {}
                    if connections.len() < self.service.limits.connections {
                        connections.spawn(transport::serve(Arc::clone(&self.service), self.tls.clone(), socket, peer));
                    }
                }
            }
        }
        connections.shutdown().await;
        self.service.close().await;
    }
}

impl Builder {
    /// Where to listen. An address that is not on loopback needs [`Builder::users`].
    pub fn address(self, address: SocketAddr) -> Self {
        Self { address, ..self }
    }

    /// Makes every client log in with a password from this file. Without one, a client is whoever it says it is.
    pub fn users(self, users: UsersFile) -> Self {
        Self { users: Some(users), ..self }
    }

    /// Makes every connection use TLS, with a chain of certificates and a private key in PEM files.
    pub fn tls(self, certificates: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Self {
        Self { tls: Some((certificates.into(), key.into())), ..self }
    }

    /// Who the admins are, and whether grants are checked.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    /// Starts each session with this setting, which may be one that clients cannot set themselves.
    pub fn setting(mut self, name: &str, value: &str) -> Self {
        self.settings.push((name.into(), value.into()));
        self
    }

    /// Replaces the default limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: limits.within_the_clock(), ..self }
    }

    /// Runs statements on another runtime than the connections, which then answer at once however busy that one is.
    pub fn statements_on(self, runtime: Handle) -> Self {
        Self { statements: Some(runtime), ..self }
    }

    /// Gets a line for the operator when the users file goes bad, and when it is good again.
    pub fn log(self, log: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { log: Box::new(log), ..self }
    }

    /// Checks the choices, and takes the port.
    pub async fn bind(self) -> Result<Server> {
        let Self { skep, policy, settings, address, users, tls, limits, statements, log } = self;
        if users.is_none() && !address.ip().to_canonical().is_loopback() {
            return Err(Error::Unprotected(address.ip()));
        }
        let passwords = users.map(|users| Passwords::open(users, log)).transpose()?;
        let tls = tls.map(|(certificates, key)| tls::acceptor(&certificates, &key)).transpose()?;
        let warehouse = Warehouse::new(skep, policy, settings)?;
        let service = Service::new(warehouse, passwords, limits, statements.unwrap_or_else(Handle::current));
        let refused = |source| Error::Address { action: format!("listen on {address}"), source };
        let listener = TcpListener::bind(address).await.map_err(refused)?;
        Ok(Server { address: listener.local_addr().map_err(refused)?, listener, tls, service: Arc::new(service) })
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

/// The settings are left out, since they can hold secrets.
impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("address", &self.address).field("limits", &self.limits).finish_non_exhaustive()
    }
}
