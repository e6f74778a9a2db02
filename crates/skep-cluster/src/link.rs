//! Connections to the scheduler, and what all parties agree on.

use std::time::Duration;

use ballista_core::config::{BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS};
use ballista_core::extension::SessionConfigExt;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{GetJobStatusParams, JobStatus};
use datafusion::prelude::SessionConfig;
use http::uri::Authority;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use crate::error::Cause;
use crate::{Error, Result};

/// The port of a scheduler whose address names none.
pub const DEFAULT_PORT: u16 = 50050;

/// The user agent of clients and executors. The scheduler serves only its own version.
pub(crate) const AGENT: &str = concat!("skep/", env!("CARGO_PKG_VERSION"));
/// The header in which each answer of the scheduler tells how many partitions its executors can run at a time.
pub(crate) const SLOTS_HEADER: &str = "skep-slots";
/// The header in which a client says that it still waits for a job.
pub(crate) const JOB_HEADER: &str = "skep-job";
pub(crate) const MOST_MESSAGE_BYTES: usize = 1 << 30;
/// How long anyone waits for a sign of life.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

/// Ballista's settings for every job. Its scheduler must take each stage as it is.
pub(crate) fn job_config() -> SessionConfig {
    SessionConfig::new_with_ballista()
        .with_target_partitions(1)
        .with_round_robin_repartition(false)
        .with_repartition_file_scans(false)
        .set_usize(BALLISTA_CLIENT_GRPC_MAX_MESSAGE_SIZE, MOST_MESSAGE_BYTES)
        .set_usize(BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, 200)
}

/// A connection that fails soon if its peer stops answering.
pub(crate) fn watchful(endpoint: Endpoint) -> Endpoint {
    endpoint.connect_timeout(PATIENCE).http2_keep_alive_interval(PATIENCE / 2).keep_alive_timeout(PATIENCE)
}

/// Where a scheduler is.
#[derive(Debug, Clone)]
pub(crate) struct Address {
    /// As `HOST:PORT`.
    pub(crate) name: String,
    pub(crate) endpoint: Endpoint,
}

impl Address {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let parse = || {
            let given: Authority = text.parse().ok().filter(|_| !text.contains('@'))?;
            let port = if given.host() == text { DEFAULT_PORT } else { given.port_u16()? };
            let name = format!("{}:{port}", Some(given.host()).filter(|host| !host.is_empty())?);
            let endpoint = Endpoint::from_shared(format!("http://{name}")).ok()?.user_agent(AGENT).ok()?;
            Some(Self { name, endpoint: watchful(endpoint) })
        };
        parse().ok_or_else(|| Error::Address(skep::without_secrets(text).into()))
    }

    pub(crate) async fn connect(&self) -> Result<Link> {
        let channel = self.endpoint.connect().await.map_err(|error| self.unreachable(error))?;
        let calls = SchedulerGrpcClient::new(channel)
            .max_encoding_message_size(MOST_MESSAGE_BYTES)
            .max_decoding_message_size(MOST_MESSAGE_BYTES);
        Ok(Link { address: self.clone(), calls })
    }

    pub(crate) fn unreachable(&self, source: impl Into<Cause>) -> Error {
        Error::Unreachable { address: self.name.clone(), source: source.into() }
    }

    pub(crate) fn refused(&self, reason: impl Into<String>) -> Error {
        Error::Refused { address: self.name.clone(), reason: reason.into() }
    }

    pub(crate) fn failure(&self, status: Status) -> Error {
        let is_transport = std::error::Error::source(&status).is_some() || status.code() == Code::Unavailable;
        if is_transport { self.unreachable(status) } else { self.refused(status.message()) }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Link {
    pub(crate) address: Address,
    pub(crate) calls: SchedulerGrpcClient<Channel>,
}

impl Link {
    /// The slots of all executors.
    pub(crate) async fn slots(&mut self) -> Result<usize> {
        Ok(self.status("").await?.1)
    }

    /// How a job stands if the scheduler knows it, and the slots of all executors.
    pub(crate) async fn status(&mut self, job: &str) -> Result<(Option<JobStatus>, usize)> {
        let mut request = Request::new(GetJobStatusParams { job_id: job.into() });
        request.metadata_mut().insert(JOB_HEADER, job.parse().map_err(Error::ballista)?);
        let answer = tokio::time::timeout(PATIENCE, self.calls.get_job_status(request)).await;
        let answer = answer.map_err(|_| self.address.unreachable("it does not answer"))?;
        let answer = answer.map_err(|status| self.address.failure(status))?;
        let slots = answer.metadata().get(SLOTS_HEADER).and_then(|slots| slots.to_str().ok()?.parse().ok());
        let slots = slots.ok_or_else(|| self.address.refused("it is Ballista's own, and not `skep scheduler`"))?;
        Ok((answer.into_inner().status, slots))
    }
}
