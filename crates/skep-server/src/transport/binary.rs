//! The binary transport. A session that was opened on a connection ends with it.

use std::net::SocketAddr;
use std::time::Duration;

use skep_thrift::{Fault, Message, Struct};
use tokio::time::{Instant, timeout, timeout_at};

use super::frames::{Frames, sasl};
use crate::limits::LOG_IN_BYTES;
use crate::service::{Caller, Service};
use crate::{Error, Result};

/// How long a client gets to read why its connection ends.
const FAREWELL: Duration = Duration::from_secs(2);

/// Serves a client that logs in with SASL.
pub(super) async fn serve_sasl(service: &Service, mut frames: Frames, peer: SocketAddr, by: Instant) -> Result<()> {
    match timeout_at(by, log_in(service, &mut frames, peer)).await? {
        Ok(user) => {
            frames.write_sasl(sasl::COMPLETE, &[]).await?;
            Connection { service, frames, caller: Caller::connected(peer, Some(user)) }.serve(None).await
        }
        Err(error) => {
            let reason = error.into_reason();
            frames.write_sasl(sasl::BAD, format!("Error validating the login: {reason}").as_bytes()).await?;
            Ok(timeout(FAREWELL, frames.hang_up()).await??)
        }
    }
}

/// Serves a client without SASL, whose name and password come in its first `OpenSession`.
pub(super) async fn serve_bare(service: &Service, mut frames: Frames, peer: SocketAddr, by: Instant) -> Result<()> {
    if !service.needs_passwords() {
        let mut connection = Connection { service, frames, caller: Caller::connected(peer, None) };
        let first = timeout_at(by, connection.read()).await??;
        return connection.serve(Some(first)).await;
    }
    let first = timeout_at(by, frames.read(LOG_IN_BYTES)).await??;
    match timeout_at(by, service.log_in_with(&first, peer)).await? {
        Ok(user) => {
            Connection { service, frames, caller: Caller::connected(peer, Some(user)) }.serve(Some(first)).await
        }
        Err(refusal) => Ok(frames.write(refusal).await?),
    }
}

async fn log_in(service: &Service, frames: &mut Frames, peer: SocketAddr) -> Result<String> {
    let (_, mechanism) = frames.read_sasl().await?;
    if mechanism != sasl::PLAIN {
        return Err(Error::LogIn("the only SASL mechanism is PLAIN; Kerberos and tokens are not supported".into()));
    }
    let (_, response) = frames.read_sasl().await?;
    match *response.splitn(3, |&byte| byte == 0).collect::<Vec<_>>() {
        [_, user, password] => service.log_in(user, password, peer).await,
        _ => Err(Error::LogIn("the SASL PLAIN message is malformed".into())),
    }
}

struct Connection<'a> {
    service: &'a Service,
    frames: Frames,
    caller: Caller,
}

impl Connection<'_> {
    async fn serve(mut self, first: Option<Message>) -> Result<()> {
        if let Some(call) = first {
            self.answer(call).await?;
        }
        loop {
            match timeout(self.service.limits.idle, self.frames.readable()).await {
                Ok(readable) => readable?,
                Err(_) if self.service.is_working_for(&self.caller) => continue,
                Err(idle) => return Err(idle.into()),
            }
            let call = self.read().await?;
            self.answer(call).await?;
        }
    }

    /// After bytes that are no message, the place of the next one is unknown, so the connection ends.
    async fn read(&mut self) -> Result<Message> {
        let limits = &self.service.limits;
        let read = timeout(limits.transfer, self.frames.read(limits.request_bytes)).await?;
        if let Err(Error::Thrift(error)) = &read {
            let fault = Message::call("", 0, Struct::new()).fault(Fault::Protocol, &error.to_string());
            timeout(FAREWELL, self.frames.write(fault)).await??;
            timeout(FAREWELL, self.frames.hang_up()).await??;
        }
        read
    }

    async fn answer(&mut self, call: Message) -> Result<()> {
        let reply = tokio::select! {
            biased;
            reply = self.service.answer(&call, &self.caller) => reply,
            // A client that goes away while it waits must not leave its statement running.
            Err(gone) = self.frames.readable() => return Err(gone.into()),
        };
        Ok(timeout(self.service.limits.transfer, self.frames.write(reply)).await??)
    }
}

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        self.service.disconnect(&self.caller);
    }
}
