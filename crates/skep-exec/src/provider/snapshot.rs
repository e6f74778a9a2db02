//! One moment for all the scans of a query, which DataFusion asks for one by one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use chrono::{DateTime, Utc};
use datafusion::catalog::Session;
use datafusion::error::DataFusionError;
use skep_table::ReadPoint;

use super::request::Request;
use crate::access::discreet;
use crate::query::{Consumer, ListedQueries, PlannedQuery, choose_operators, list_files};
use crate::scan::{ListedTable, scans_in};
use crate::scope::Scope;
use crate::{Error, Result};

/// DataFusion gives a query no id. It does plan all its scans with one state, so this is that state's address, and the
/// time at which it was made. Two queries that are taken for one merely share a moment.
type QueryId = (usize, Option<DateTime<Utc>>);

/// The snapshots of the queries that are being planned.
#[derive(Debug, Default)]
pub(super) struct Snapshots(Mutex<HashMap<QueryId, Weak<Snapshot>>>);

impl Snapshots {
    pub(super) fn of(&self, state: &dyn Session, scope: impl FnOnce() -> Result<Arc<Scope>>) -> Result<Arc<Snapshot>> {
        let query = (std::ptr::from_ref(state).addr(), state.execution_props().query_execution_start_time);
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|_, snapshot| snapshot.upgrade().is_some_and(|snapshot| !snapshot.is_read.load(Ordering::SeqCst)));
        if let Some(snapshot) = open.get(&query).and_then(Weak::upgrade) {
            return Ok(snapshot);
        }
        let snapshot = Arc::new(Snapshot { scope: scope()?, is_read: false.into(), scans: Default::default() });
        open.insert(query, Arc::downgrade(&snapshot));
        Ok(snapshot)
    }
}

/// The files of a query's scans.
pub(super) struct Snapshot {
    scope: Arc<Scope>,
    /// Once the query runs, its files stay as they are.
    is_read: AtomicBool,
    scans: tokio::sync::Mutex<Scans>,
}

#[derive(Default)]
struct Scans {
    /// A point from before any of them was listed.
    since: Option<ReadPoint>,
    requests: Vec<Request>,
    listed: Vec<ListedQueries>,
}

impl Snapshot {
    /// Lists the files of one more scan, and gives its position. If a write has committed since the earlier scans were
    /// listed, they are all listed again, together.
    pub(super) async fn add(&self, request: Request) -> Result<usize> {
        let (mut scans, warehouse) = (self.scans.lock().await, &self.scope.warehouse);
        let since = scans.since.map_or_else(|| warehouse.read_point(), Ok)?;
        let own = self.list(std::slice::from_ref(&request)).await?;
        let now = warehouse.read_point()?;
        if now == since || scans.requests.is_empty() || self.is_read.load(Ordering::SeqCst) {
            scans.listed.extend(own);
            scans.since = Some(since);
        } else {
            scans.listed = self.list(&[&scans.requests[..], std::slice::from_ref(&request)].concat()).await?;
            scans.since = Some(now);
        }
        scans.requests.push(request);
        Ok(scans.requests.len() - 1)
    }

    /// The operators that a scan would run at present.
    pub(super) async fn plan(&self, position: usize) -> Result<PlannedQuery> {
        let listed = self.scans.lock().await.listed[position].clone();
        Ok(choose_operators(&self.scope, Consumer::Writers, listed).await?.remove(0))
    }

    /// The size of a scan's files.
    pub(super) async fn bytes(&self, position: usize) -> u64 {
        self.scans.lock().await.listed[position].listed.iter().map(ListedTable::bytes).sum()
    }

    /// Whether the query reads a view over tables that its user may not see.
    pub(super) fn hides_files(&self) -> bool {
        self.scope.monitor.hides_files()
    }

    pub(super) fn discreet(&self, error: Error) -> DataFusionError {
        discreet(error, &self.scope.monitor).into()
    }

    pub(super) fn begin_reading(&self) {
        self.is_read.store(true, Ordering::SeqCst);
    }

    async fn list(&self, requests: &[Request]) -> Result<Vec<ListedQueries>> {
        let mut all = loop {
            let all = list_files(&self.scope, |binder| requests.iter().map(|each| each.bind(binder)).collect()).await;
            if all.is_ok() || !self.scope.fetch_schema_file().await {
                break all?;
            }
        };
        let (queries, mut tables) = (std::mem::take(&mut all.queries), std::mem::take(&mut all.listed).into_iter());
        let alone = queries.into_iter().map(|query| {
            let mut one = all.clone();
            one.listed.extend(tables.by_ref().take(scans_in(&query.plan).len()));
            one.queries.push(query);
            one
        });
        Ok(alone.collect())
    }
}
