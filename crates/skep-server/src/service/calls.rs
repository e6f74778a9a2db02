//! What each method does. The responses here lack their status, which is field 1.

use std::sync::Arc;
use std::time::Duration;

use skep::functions::HIVE_VERSION;
use skep_thrift::{Map, Struct};
use tokio::time::timeout;

use super::listing::Listing;
use super::operation::Operation;
use super::refusal::{Answer, Refusal};
use super::registry::Key;
use super::work::{self, Job};
use super::{Caller, Service};
use crate::locked;
use crate::protocol::{FETCH_ROWS, NEWEST_VERSION, OLDEST_VERSION, fetch};

/// How long an asynchronous statement is waited for at once. Most end in that time, and the others have been parsed.
const FIRST_WAIT: Duration = Duration::from_millis(100);
/// How long a cancel waits for the work to stop. One that has committed goes on until it has published its files.
const STOP_WAIT: Duration = Duration::from_secs(5);

impl Service {
    /// Gives `None` for a method that `TCLIService` lacks.
    pub(super) async fn dispatch(&self, method: &str, request: &Struct, caller: &Caller) -> Answer<Option<Struct>> {
        let operation = || locked(&self.registry).operation(Key::of(request)?, caller);
        let user = || Ok::<_, Refusal>(locked(&self.registry).session(Key::of(request)?, caller)?.user.clone());
        Ok(Some(match method {
            "OpenSession" => self.open_session(request, caller).await?,
            "CloseSession" => {
                let key = user().and_then(|_| Key::of(request))?;
                self.end(|registry| registry.take_sessions(|open, _| *open == key));
                Struct::new()
            }
            "GetInfo" => Struct::new().with(2, self.info(request.need(2)?, &user()?)?),
            "SetClientInfo" => user().map(|_| Struct::new())?,
            "ExecuteStatement" => self.execute(request, caller).await?,
            "GetOperationStatus" => operation()?.status().await,
            "GetResultSetMetadata" => Struct::new().with(2, operation()?.shape().await?.schema()),
            "FetchResults" => fetch_results(&*operation()?, request).await?,
            "GetQueryId" => Struct::new().with(1, format!("skep_{}", operation().and(Key::of(request))?.public_part())),
            "CancelOperation" => {
                let operation = operation()?;
                operation.stop();
                timeout(STOP_WAIT, operation.at_rest()).await.ok();
                Struct::new()
            }
            "CloseOperation" => {
                let key = operation().and(Key::of(request))?;
                locked(&self.registry).close_operation(key);
                Struct::new()
            }
            "GetDelegationToken" | "CancelDelegationToken" | "RenewDelegationToken" | "UploadData" | "DownloadData" => {
                return Err(Refusal::unsupported(method));
            }
            _ => {
                let Some(listing) = Listing::named(method) else { return Ok(None) };
                let job = Job::Listing(listing, request.clone());
                self.start(Key::of(request)?, caller, job, None, Duration::MAX).await?
            }
        }))
    }

    async fn open_session(&self, request: &Struct, caller: &Caller) -> Answer<Struct> {
        self.require_open()?;
        let version = request.need::<i32>(1)?.min(NEWEST_VERSION);
        if version < OLDEST_VERSION {
            return Err(Refusal::unsupported("a protocol older than that of Hive 0.13"));
        }
        let user = match &caller.user {
            Some(user) => user.clone(),
            None => (self.log_in(request.get(2).unwrap_or_default(), &[], caller.peer).await)
                .map_err(|error| Refusal::new("28000", error.to_string()))?,
        };
        let (warehouse, peer, wishes) = (Arc::clone(&self.warehouse), caller.peer, pairs(request, 4)?);
        let opening = self.tasks.spawn_on(async move { warehouse.session(&user, peer, &wishes) }, &self.runtime);
        let session = opening.await.map_err(|_| Refusal::panic())??;
        let advice = Map::of_strings([
            ("hive.server2.thrift.resultset.default.fetch.size", FETCH_ROWS.to_string()),
            ("hive.default.nulls.last", session.setting("hive.default.nulls.last").unwrap_or_default()),
        ]);
        let key = locked(&self.registry).open_session(session, caller, &self.limits)?;
        Ok(Struct::new().with(2, version).with(3, key.handle()).with(4, advice))
    }

    async fn execute(&self, request: &Struct, caller: &Caller) -> Answer<Struct> {
        let job = Job::Statement { hql: request.need::<&str>(2)?.into(), overlay: pairs(request, 3)? };
        let wait = if request.get(4) == Some(true) { FIRST_WAIT } else { Duration::MAX };
        let seconds = request.get::<i64>(5).filter(|seconds| *seconds > 0).map(i64::cast_unsigned);
        self.start(Key::of(request)?, caller, job, seconds.map(Duration::from_secs), wait).await
    }

    /// Starts a job, and gives its handle once it has finished or `wait` has passed. A failure by then is the call's.
    async fn start(
        &self,
        session_key: Key,
        caller: &Caller,
        job: Job,
        time_limit: Option<Duration>,
        wait: Duration,
    ) -> Answer<Struct> {
        self.require_open()?;
        let (operation, kind) = (Operation::new(), job.kind());
        let (session, key) = {
            let mut registry = locked(&self.registry);
            let session = Arc::clone(&registry.session(session_key, caller)?.session);
            (session, registry.open_operation(session_key, Arc::clone(&operation), &self.limits)?)
        };
        // Nobody could cancel or close an operation whose handle was never sent.
        let mut unsent = Unsent { service: self, key: Some(key) };
        let time_limit = time_limit.into_iter().chain(self.limits.statement).min();
        self.tasks.spawn_on(work::run(job, session, Arc::clone(&operation), time_limit), &self.runtime);
        if let Ok(outcome) = timeout(wait, operation.outcome()).await {
            outcome?;
        }
        unsent.key = None;
        Ok(Struct::new().with(2, key.handle().with(2, kind).with(3, operation.has_rows())))
    }

    /// A `TGetInfoValue`, by its number in ODBC.
    fn info(&self, wanted: i32, user: &str) -> Answer<Struct> {
        let text = |text: &str| Ok(Struct::new().with(1, text));
        let length = |length: usize| Ok(Struct::new().with(6, length as i64));
        match wanted {
            0 => length(self.limits.connections),
            1 => length(self.limits.operations),
            13 => text("Hive"),
            14 => text("\\"),
            17 => text("Apache Hive"),
            18 => text(HIVE_VERSION),
            29 => text("`"),
            // The longest names of a column, a database and a table.
            30 | 32 | 35 => length(128),
            47 => text(user),
            105 => length(self.limits.request_bytes),
            10_006 => text(&Vec::from_iter(skep::hql::keywords()).join(",")),
            _ => Err(Refusal::new("HY096", format!("Unrecognized GetInfoType value: {wanted}"))),
        }
    }
}

/// Closes its operation when dropped.
struct Unsent<'a> {
    service: &'a Service,
    key: Option<Key>,
}

impl Drop for Unsent<'_> {
    fn drop(&mut self) {
        if let Some(key) = self.key {
            locked(&self.service.registry).close_operation(key);
        }
    }
}

async fn fetch_results(operation: &Operation, request: &Struct) -> Answer<Struct> {
    let from_start = match request.need(2)? {
        fetch::NEXT => false,
        fetch::FIRST => true,
        _ => return Err(Refusal::new("HY106", "a fetch goes to the next rows or to the first")),
    };
    let most_rows = usize::try_from(request.need::<i64>(3)?).ok().filter(|rows| *rows > 0).unwrap_or(FETCH_ROWS);
    match request.get(4) {
        Some(fetch::LOG) => Ok(operation.fetch_log(most_rows, from_start)),
        _ => operation.fetch(most_rows, from_start).await,
    }
}

/// A map of texts that a request may leave out.
fn pairs(request: &Struct, field: i16) -> Answer<Vec<(String, String)>> {
    if request.get::<&Map>(field).is_none() {
        return Ok(Vec::new());
    }
    Ok(request.need::<Vec<(&str, &str)>>(field)?.into_iter().map(|(key, value)| (key.into(), value.into())).collect())
}
