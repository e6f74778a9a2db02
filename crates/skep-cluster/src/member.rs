//! Ballista's executor, set up for one stay in a cluster.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::BALLISTA_PROTOCOL_VERSION;
use ballista_core::error::BallistaError;
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_core::serde::protobuf::{ExecutorRegistration, ExecutorStoppedParams};
use ballista_core::serde::scheduler::{ExecutorOperatingSystemSpecification, ExecutorSpecification};
use ballista_core::utils::{GrpcServerConfig, create_grpc_server};
use ballista_executor::executor_process::ExecutorProcessConfig;
use ballista_executor::executor_server::startup;
use ballista_executor::flight_service::BallistaFlightService;
use ballista_executor::health::ExecutorHealth;
use ballista_executor::metrics::{ExecutorMetricCollectionPolicy, LoggingMetricsCollector};
use ballista_executor::shutdown::ShutdownNotifier;
use datafusion::common::runtime::SpawnedTask;
use skep::Engine;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tonic::transport::server::TcpIncoming;

use crate::codec::codec;
use crate::link::{Address, Link, MOST_MESSAGE_BYTES, job_config};
use crate::work::Workshop;
use crate::{Error, ExecutorOptions, Result};

/// How long the scheduler gets to hear that an executor leaves.
const FAREWELL: Duration = Duration::from_secs(1);

/// Each stay has an id and a directory of its own, since the scheduler forgets all of the last.
pub(crate) struct Member {
    id: String,
    link: Link,
    /// Ends when the scheduler has not answered for some seconds.
    server: JoinHandle<Result<(), BallistaError>>,
    /// The scheduler sends one if it has taken the executor for dead.
    dismissals: mpsc::Receiver<bool>,
    shutdown: ShutdownNotifier,
    _tasks: DropGuard,
    _rows: SpawnedTask<()>,
    _directory: TempDir,
}

impl Member {
    pub(crate) async fn join(engine: &Arc<Engine>, scheduler: &Address, options: &ExecutorOptions) -> Result<Self> {
        let mut link = scheduler.connect().await?;
        link.slots().await?;
        let parent = options.work_directory.clone().unwrap_or_else(std::env::temp_dir);
        let directory = tempfile::Builder::new().prefix("skep-executor-").permissions(private()).tempdir_in(parent);
        let directory = directory.map_err(Error::WorkDirectory)?;
        let failed = |source: std::io::Error| Error::Listen { address: options.listen, source: source.into() };
        let (listener, [port, task_port]) = listen(options.listen).await.map_err(failed)?;
        let (id, host) = (uuid::Uuid::new_v4().to_string(), host(scheduler, options).await?);
        let (path, slots) = (directory.path().display().to_string(), options.slots.unwrap_or(engine.threads).get());
        let (name, closing) = (format!("{host}:{port}"), CancellationToken::new());
        let rows = serve_rows(listener, path.clone(), closing.clone());
        let registration = ExecutorRegistration {
            id: id.clone(),
            host: Some(host),
            port: port.into(),
            grpc_port: task_port.into(),
            specification: Some(ExecutorSpecification::default().with_vcores(slots as u32).into()),
            os_info: Some(ExecutorOperatingSystemSpecification::default().into()),
            ballista_protocol_version: BALLISTA_PROTOCOL_VERSION,
        };
        let shop = Workshop {
            engine: Arc::clone(engine),
            name: name.clone(),
            log: Arc::clone(&options.log),
            closing: closing.clone(),
        };
        let (shutdown, (dismiss, dismissals)) = (ShutdownNotifier::new(), mpsc::channel(1));
        let config = Arc::new(process_config(scheduler, options.listen.ip()));
        let runner = runner(registration, &path, slots, shop);
        let server = startup(link.calls.clone(), config, runner, codec(), dismiss, &shutdown, ExecutorHealth::new());
        let server = server.await.map_err(|error| match error {
            BallistaError::GrpcError(status) => scheduler.failure(*status),
            other => Error::Listen { address: SocketAddr::new(options.listen.ip(), task_port), source: other.into() },
        })?;
        (options.log)(&format!("joined the scheduler at {} as {name}, with {slots} slots", scheduler.name));
        Ok(Self {
            id,
            link,
            server,
            dismissals,
            shutdown,
            _tasks: closing.drop_guard(),
            _rows: rows,
            _directory: directory,
        })
    }

    /// Waits until it has lost the scheduler, or the scheduler has lost it.
    pub(crate) async fn dropped_out(&mut self) {
        tokio::select! {
            _ = self.dismissals.recv() => {}
            _ = &mut self.server => {}
        }
    }

    /// Lets the scheduler give the tasks to others at once.
    pub(crate) async fn leave(self) {
        let (mut calls, executor_id) = (self.link.calls.clone(), self.id.clone());
        drop(self);
        let told = calls.executor_stopped(ExecutorStoppedParams { executor_id, reason: "it was stopped".into() });
        tokio::time::timeout(FAREWELL, told).await.ok();
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        self.shutdown.notify_shutdown.send(()).ok();
    }
}

fn private() -> std::fs::Permissions {
    std::os::unix::fs::PermissionsExt::from_mode(0o700)
}

/// A listener for rows, its port, and a port for tasks, on which Ballista listens itself.
async fn listen(address: SocketAddr) -> std::io::Result<(TcpListener, [u16; 2])> {
    let listener = TcpListener::bind(address).await?;
    let next = if address.port() == 0 { Some(0) } else { address.port().checked_add(1) };
    let next = SocketAddr::new(address.ip(), next.ok_or_else(|| std::io::Error::other("there is no next port"))?);
    let ports = [listener.local_addr()?.port(), TcpListener::bind(next).await?.local_addr()?.port()];
    Ok((listener, ports))
}

async fn host(scheduler: &Address, options: &ExecutorOptions) -> Result<String> {
    Ok(match &options.host {
        Some(host) => host.clone(),
        None if !options.listen.ip().is_unspecified() => as_host(options.listen.ip()),
        None => {
            let own = TcpStream::connect(&scheduler.name).await.and_then(|stream| stream.local_addr());
            as_host(own.map_err(|error| scheduler.unreachable(error))?.ip())
        }
    })
}

fn as_host(address: IpAddr) -> String {
    if address.is_ipv6() { format!("[{address}]") } else { address.to_string() }
}

/// Hands the rows of finished tasks to their readers.
fn serve_rows(listener: TcpListener, directory: String, closing: CancellationToken) -> SpawnedTask<()> {
    let rows =
        FlightServiceServer::new(BallistaFlightService::new(directory)).max_encoding_message_size(MOST_MESSAGE_BYTES);
    let server = create_grpc_server(&GrpcServerConfig::default()).add_service(rows);
    let serving = server
        .serve_with_incoming_shutdown(TcpIncoming::from(listener).with_nodelay(Some(true)), closing.cancelled_owned());
    // If it fails, so do its readers, and they tell.
    SpawnedTask::spawn(async move { drop(serving.await) })
}

fn runner(
    registration: ExecutorRegistration,
    directory: &str,
    slots: usize,
    shop: Workshop,
) -> Arc<ballista_executor::executor::Executor> {
    let runtime = Arc::clone(&shop.engine.runtime);
    let no_functions = BallistaFunctionRegistry {
        scalar_functions: Default::default(),
        aggregate_functions: Default::default(),
        window_functions: Default::default(),
        higher_order_functions: Default::default(),
    };
    Arc::new(ballista_executor::executor::Executor::new(
        registration,
        directory,
        Arc::new(move |_| Ok(Arc::clone(&runtime))),
        Arc::new(job_config),
        Arc::new(no_functions),
        Arc::new(LoggingMetricsCollector::default()),
        slots,
        Arc::new(shop),
    ))
}

fn process_config(scheduler: &Address, listen: IpAddr) -> ExecutorProcessConfig {
    let endpoint = scheduler.endpoint.clone();
    ExecutorProcessConfig {
        bind_host: as_host(listen),
        grpc_max_decoding_message_size: MOST_MESSAGE_BYTES as u32,
        grpc_max_encoding_message_size: MOST_MESSAGE_BYTES as u32,
        executor_heartbeat_interval_seconds: 1,
        metric_collection_policy: ExecutorMetricCollectionPolicy::Off,
        // A scheduler need not know the name by which it is reached.
        override_create_grpc_client_endpoint: Some(Arc::new(move |_| Ok(endpoint.clone()))),
        ..ExecutorProcessConfig::default()
    }
}
