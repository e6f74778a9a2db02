//! Whether, where and when a failed call is made again.

use std::error::Error as _;
use std::io::{self, ErrorKind};
use std::iter::successors;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use url::Url;

use super::Client;
use crate::error::{Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// With no other name node to take over, one that is down or on standby is not worth a long wait.
const PATIENCE_WITH_A_LONE_SERVER: Duration = Duration::from_secs(1);

/// The attempts at one call.
pub(crate) struct Tries<'a> {
    client: &'a Client,
    name_node: usize,
    failures: usize,
    first_failure: Option<Instant>,
    /// The hosts of the data nodes that have failed it.
    excluded: Vec<String>,
}

#[derive(PartialEq)]
enum Outlook {
    Lasting,
    /// The server is down, or on standby.
    Absent,
    Passing,
}

impl<'a> Tries<'a> {
    pub(crate) fn new(client: &'a Client) -> Self {
        Self { client, name_node: client.active.load(Relaxed), failures: 0, first_failure: None, excluded: Vec::new() }
    }

    pub(super) fn name_node(&self) -> usize {
        self.name_node
    }

    pub(super) fn excluded(&self) -> Option<String> {
        (!self.excluded.is_empty()).then(|| self.excluded.join(","))
    }

    /// Gives back a name node's error, or prepares another attempt.
    pub(crate) async fn after(&mut self, error: Error) -> Result<()> {
        let (servers, outlook) = (self.client.name_nodes.len(), outlook(&error));
        if outlook == Outlook::Lasting {
            // The name node may only have run out of data nodes to offer.
            return if std::mem::take(&mut self.excluded).is_empty() { Err(error) } else { Ok(()) };
        }
        let next = (self.name_node + 1) % servers;
        // Of several calls that fail together, one moves on for all.
        self.client.active.compare_exchange(self.name_node, next, Relaxed, Relaxed).ok();
        self.name_node = next;
        let mut patience = self.client.settings.patience;
        if outlook == Outlook::Absent && servers == 1 {
            patience = patience.min(PATIENCE_WITH_A_LONE_SERVER);
        }
        self.pause(error, patience).await
    }

    /// The same for the server that a redirect led to.
    pub(crate) async fn after_data_node(&mut self, data_node: &Url, error: Error) -> Result<()> {
        if outlook(&error) == Outlook::Lasting {
            return Err(error);
        }
        let host = data_node.host_str().unwrap_or_default().to_owned();
        if !self.excluded.contains(&host) {
            self.excluded.push(host);
        }
        self.pause(error, self.client.settings.patience).await
    }

    async fn pause(&mut self, error: Error, patience: Duration) -> Result<()> {
        self.failures += 1;
        let left = patience.saturating_sub(self.first_failure.get_or_insert_with(Instant::now).elapsed());
        // Every name node is asked before the first pause, and before giving up.
        let rounds = self.failures / self.client.name_nodes.len();
        let pause = match error {
            _ if rounds == 0 => return Ok(()),
            _ if left.is_zero() => return Err(error),
            Error::Status { retry_after: Some(asked), .. } => asked.max(FIRST_PAUSE),
            _ => LONGEST_PAUSE.min(FIRST_PAUSE * (1 << rounds.min(16))).mul_f64(rand::random_range(0.5..1.0)),
        };
        tokio::time::sleep(pause.min(left)).await;
        Ok(())
    }
}

/// The status of an exception says little: name nodes give most of them 403, and HttpFS gives 500.
fn outlook(error: &Error) -> Outlook {
    let is_any = |names: &[&str]| names.iter().any(|name| error.is(name));
    match error {
        Error::Connection { source, .. } if source.is_builder() || is_refusal_of_tls(source) => Outlook::Lasting,
        Error::Connection { source, .. } if source.is_connect() => Outlook::Absent,
        Error::Connection { .. } | Error::TimedOut { .. } => Outlook::Passing,
        Error::Status { status: 408 | 429 | 500 | 502..=504, .. } => Outlook::Passing,
        _ if is_any(&["StandbyException", "ObserverRetryOnActiveException"]) => Outlook::Absent,
        _ if is_any(&["RetriableException", "SafeModeException", "ConnectException"]) => Outlook::Passing,
        _ => Outlook::Lasting,
    }
}

/// A certificate that is not trusted, or a server that does not speak TLS.
fn is_refusal_of_tls(error: &reqwest::Error) -> bool {
    let outermost = successors(error.source(), |&cause| cause.source()).find_map(|cause| cause.downcast_ref());
    let mut nested = successors(outermost, |&outer: &&io::Error| outer.get_ref()?.downcast_ref());
    error.is_connect() && nested.any(|cause| cause.kind() == ErrorKind::InvalidData)
}
