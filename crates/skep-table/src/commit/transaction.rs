//! One write in the journal, from its locks to its end.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures::FutureExt;
use futures::lock::Mutex;
use skep_catalog::{Change, Intent, Lease, NameLock, Plan, WriteId};
use skep_storage::{FileWriter, Location, background};
use skep_types::TableName;

use super::locks::{Wanted, is_temporary};
use super::publish::Staged;
use crate::warehouse::Core;
use crate::{Error, Result};

const ENDED: Error = Error::InvalidWrite("it is already committed or aborted");

/// Sixteen random hexadecimal digits.
pub(crate) fn unique_tag() -> String {
    let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:016x}", high ^ low)
}

#[derive(Debug)]
pub(crate) struct Transaction {
    core: Arc<Core>,
    intent: Intent,
    names: Vec<NameLock>,
    pub(crate) id: WriteId,
    /// Part of each name that this write makes up.
    pub(crate) tag: String,
    /// Gone once the write has ended, or has been left for others to end.
    open: Mutex<Option<Open>>,
    _clean_up: background::Pending,
}

#[derive(Debug)]
struct Open {
    lease: Lease,
    /// The staging directory for each root.
    staging: HashMap<Location, Location>,
    /// How many files have been started.
    files: usize,
}

impl Transaction {
    pub(crate) async fn begin(core: &Arc<Core>, operation: &str, wanted: Wanted) -> Result<Self> {
        let Wanted { locks, names } = wanted;
        let intent = Intent::new(operation, locks);
        let lease = core.catalog.begin_write(&intent)?;
        let id = lease.id();
        let open = Mutex::new(Some(Open { lease, staging: HashMap::new(), files: 0 }));
        let transaction =
            Self { core: Arc::clone(core), intent, names, id, tag: unique_tag(), open, _clean_up: Default::default() };
        let open = transaction.open.lock().await;
        core.wait_for_turn(&open.as_ref().ok_or(ENDED)?.lease, &transaction.intent, &transaction.names).await?;
        drop(open);
        Ok(transaction)
    }

    pub(crate) fn holds(&self, needed: &Wanted) -> bool {
        self.intent.covers(&needed.locks) && self.names == needed.names
    }

    /// Whether it has a transaction in a Metastore, which may abort after the commit.
    pub(crate) fn is_revocable(&self) -> bool {
        self.core.catalog.is_shared() && self.names.iter().any(|name| matches!(name, NameLock::Transaction { .. }))
    }

    /// The write id that the catalog has given out for a table, if it does that.
    pub(crate) async fn table_write_id(&self, table: &TableName) -> Option<i64> {
        self.core.catalog.table_write_id(&self.open.lock().await.as_ref()?.lease, table)
    }

    /// Has a directory deleted when the write ends.
    pub(crate) async fn add_scratch(&self, directory: &Location) -> Result<()> {
        let open = self.open.lock().await;
        Ok(self.core.catalog.add_scratch(&open.as_ref().ok_or(ENDED)?.lease, directory.as_str())?)
    }

    /// Starts a hidden file that is bound for a place at or below `root`.
    ///
    /// The first one on a local disk gets no staging directory, which would cost a small write two more syncs.
    pub(crate) async fn create_file(&self, root: &Location) -> Result<(Location, Box<dyn FileWriter>)> {
        let (adapter, mut guard) = (self.core.storage.adapter(root)?, self.open.lock().await);
        let open = guard.as_mut().ok_or(ENDED)?;
        let number = open.files;
        open.files += 1;
        if number == 0 && open.staging.is_empty() && root.scheme() == "file" {
            let file = self.host(root).await?.child(&self.lone_name());
            self.core.catalog.add_scratch(&open.lease, file.as_str())?;
            let mut writer = adapter.create_file(&file).await?;
            // An adapter may create it with its first bytes, which could come after an abort has deleted the scratch.
            writer.write(Default::default()).await?;
            return Ok((file, writer));
        }
        drop(guard);
        let file = self.staging(root).await?.child(&number.to_string());
        let writer = adapter.create_file(&file).await?;
        Ok((file, writer))
    }

    /// A hidden directory for files that are bound for places at or below `root`.
    pub(crate) async fn staging(&self, root: &Location) -> Result<Location> {
        let mut open = self.open.lock().await;
        let open = open.as_mut().ok_or(ENDED)?;
        if let Some(directory) = open.staging.get(root) {
            return Ok(directory.clone());
        }
        let directory = self.host(root).await?.child(&self.staging_name());
        self.core.catalog.add_scratch(&open.lease, directory.as_str())?;
        self.core.storage.adapter(root)?.create_directory(&directory).await?;
        open.staging.insert(root.clone(), directory.clone());
        Ok(directory)
    }

    /// `root`, or the closest directory above it that exists. What is staged there is on the same file system and
    /// inherits the same permissions, and an aborted write leaves no visible directory behind.
    async fn host(&self, root: &Location) -> Result<Location> {
        let (adapter, mut host) = (self.core.storage.adapter(root)?, root.clone());
        while adapter.has_directories()
            && adapter.stat(&host).await?.is_none()
            && let Some(parent) = host.parent()
        {
            host = parent;
        }
        Ok(host)
    }

    pub(super) fn staging_name(&self) -> String {
        format!(".skep-{}", self.tag)
    }

    /// The name of the file that is in no staging directory.
    pub(super) fn lone_name(&self) -> String {
        self.staging_name() + "-0"
    }

    /// Commits, calls `committed`, and publishes. If the future is dropped half way, the next user ends the write.
    pub(super) async fn commit(
        &self,
        changes: &[Change],
        plan: &Plan,
        committed: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Open { lease, .. } = self.open.lock().await.take().ok_or(ENDED)?;
        self.core.commits.fetch_add(u64::from(!is_temporary(&self.intent)), Ordering::SeqCst);
        if let Err(error) = self.core.catalog.commit_write(&lease, changes, plan) {
            // The catalog may have failed after the commit took effect.
            let Ok(commit) = self.core.catalog.abort_write(&lease) else {
                return Err(Error::InDoubt(Box::new(error.into())));
            };
            if commit.is_none() {
                self.core.end_or_leave(&lease, Staged::Abandoned).await;
                return Err(error.into());
            }
        }
        committed()?;
        let unfinished = if self.is_revocable() { Error::InDoubt } else { Error::Unpublished };
        self.core.publish(&lease, plan, None).await.map_err(|error| unfinished(error.into()))?;
        let aborted = self.core.decide(&lease, plan).await.map_err(|error| unfinished(error.into()))?;
        self.core.end_or_leave(&lease, Staged::Published).await;
        aborted.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Deletes what was staged and frees the locks, unless the write has ended.
    pub(crate) async fn abort(&self) {
        let open = self.open.lock().await.take();
        if let Some(open) = open {
            self.core.end_or_leave(&open.lease, Staged::Abandoned).await;
        }
    }
}

impl Drop for Transaction {
    /// Local files can be deleted without waiting. Others are left to a background task or the next writer.
    fn drop(&mut self) {
        let Some(Open { lease, .. }) = self.open.get_mut().take() else { return };
        let Ok(scratch) = self.core.catalog.scratch(&lease) else { return };
        if scratch.iter().all(|place| place.starts_with("file:")) {
            self.core.end_or_leave(&lease, Staged::Abandoned).now_or_never();
        } else {
            let (core, id) = (Arc::clone(&self.core), lease.id());
            drop(lease);
            background::spawn(async move { drop(core.recover(id).await) });
        }
    }
}
