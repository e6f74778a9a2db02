//! The [`Journal`] and the trash, in records of Skep's own inside the Metastore.

mod commit;
mod lease;
mod precedence;
mod prepare;
mod records;
mod state;
mod step;
mod verdict;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use skep_catalog::{Change, Commit, Intent, Journal, Lease, NameLock, Plan, TrashEntry, TrashId, WriteId, WriteRecord};
use skep_types::TableName;

pub(crate) use self::lease::Held;
use self::lease::unique_tag;
pub use self::records::JOURNAL_DATABASE;
pub(crate) use self::records::{Key, Kind};
pub(crate) use self::state::Log;
use self::state::{Entry, Past, Seen, State};
use self::step::Kept;
use crate::catalog::Shared;
use crate::client::locked;
use crate::error::Result;
use crate::{Error, Metastore};

/// Does something that looks before it changes, and so can be repeated, once more if it fails: on another server, or
/// after the client that did the same thing first.
fn persistently<T>(action: impl Fn() -> Result<T>) -> Result<T> {
    action().or_else(|error| {
        if matches!(error, Error::Connection { .. } | Error::Refused { .. }) { action() } else { Err(error) }
    })
}

impl Shared {
    pub(crate) fn begin(self: &Arc<Self>, intent: &Intent) -> Result<Lease> {
        let tag = unique_tag();
        let holder = self.new_holder(&tag, intent);
        let entry = self.log.update(&self.client, |state, _| {
            if let Some(entry) = state.writes.iter().find(|entry| entry.tag == tag) {
                return Ok(entry.clone());
            }
            state.last_write += 1;
            let (id, tag, intent, holder) = (state.last_write, tag.clone(), intent.clone(), Some(holder.clone()));
            let entry = Entry { id, tag, intent, scratch: Default::default(), holder, progress: None };
            state.writes.push(entry.clone());
            Ok(entry)
        })?;
        Ok(self.lease(&entry, holder).0)
    }

    fn claim(self: &Arc<Self>, id: WriteId) -> Result<Option<Lease>> {
        // A thread of this process may be slow, but it is not gone.
        if locked(&self.held).contains_key(&id) {
            return Ok(None);
        }
        // Those who wait ask this all the time, and must not keep the heartbeats from their turn to update.
        let seen = self.log.current(&self.client)?;
        if !seen.state.entry(id).is_some_and(|entry| seen.is_abandoned(entry)) {
            return Ok(None);
        }
        let token = unique_tag();
        let claimed = self.log.update(&self.client, |state, seen| {
            let Some(entry) = state.writes.iter_mut().find(|entry| entry.id == id.0) else { return Ok(None) };
            let holder = self.new_holder(&token, &entry.intent);
            if entry.holder.as_ref().is_none_or(|present| present.token != token) {
                if !seen.is_abandoned(entry) {
                    return Ok(None);
                }
                entry.holder = Some(holder.clone());
            }
            Ok(Some((entry.clone(), holder)))
        })?;
        let Some((entry, holder)) = claimed else { return Ok(None) };
        let (lease, held) = self.lease(&entry, holder);
        if !entry.intent.locks.is_empty() {
            locked(&held.hive).inherit(&self.client)?;
        }
        Ok(Some(lease))
    }

    fn edit_entry(&self, lease: &Lease, edit: impl Fn(&mut Entry)) -> Result<()> {
        let held = self.held(lease)?;
        self.log.update(&self.client, |state, _| held.entry(state).map(&edit))
    }

    /// The entry of a write that this process holds. Only the holder changes it, so the last state seen will do.
    fn own_entry(&self, lease: &Lease) -> Result<Option<Entry>> {
        Ok(self.log.recent(&self.client, self.client.options.lease)?.state.entry(lease.id()).cloned())
    }

    fn end(&self, held: &Held) -> Result<()> {
        persistently(|| locked(&held.hive).release(&self.client))?;
        self.log.update(&self.client, |state: &mut State, _| {
            let Ok(entry) = held.entry(state).cloned() else { return Ok(()) };
            // A query may have looked up the write ids between the commit and that of the transaction. When it meets
            // the commit once more, it starts again.
            let again = state.commit_of(&entry).filter(|(_, progress)| progress.transaction.is_some());
            if let Some(past) = again.map(|(past, _)| past.clone()) {
                state.add_commit(past);
            }
            state.writes.retain(|entry| entry.id != held.id.0);
            Ok(())
        })?;
        held.has_ended.store(true, Ordering::SeqCst);
        Ok(())
    }

    fn commits(&self, is_wanted: impl Fn(&Seen, &Past) -> bool) -> Result<Vec<Commit>> {
        let seen = self.log.current(&self.client)?;
        let wanted = seen.state.commits.iter().filter(|past| is_wanted(&seen, past));
        wanted.filter_map(|past| self.commit_from(&seen, past).transpose()).collect()
    }

    /// A number may be skipped, and none is given twice.
    fn new_trash_id(&self) -> Result<TrashId> {
        self.log.update(&self.client, |state, _| {
            state.last_trash += 1;
            Ok(TrashId(state.last_trash))
        })
    }

    /// The entries of the trash with these keys, oldest first.
    pub(crate) fn trash(&self, is_wanted: impl Fn(&Key) -> bool) -> Result<Vec<TrashEntry>> {
        let keys = Vec::from_iter(self.client.keys(Kind::Trash)?.into_iter().filter(is_wanted));
        let mut entries: Vec<TrashEntry> = self.client.records(&keys)?;
        entries.sort_by_key(|entry| entry.id);
        Ok(entries)
    }

    pub(crate) fn kept(&self, id: TrashId) -> Result<Option<Kept>> {
        Ok(self.client.record(&Key::numbered(Kind::Kept, id.0))?.map(|(kept, _)| kept))
    }
}

impl Journal for Metastore {
    fn begin_write(&self, intent: &Intent) -> skep_catalog::Result<Lease> {
        Ok(self.0.begin(intent)?)
    }

    fn writes(&self) -> skep_catalog::Result<Vec<WriteRecord>> {
        let record = |entry: &Entry| WriteRecord { id: WriteId(entry.id), intent: entry.intent.clone() };
        Ok(self.0.log.current(&self.0.client)?.state.writes.iter().map(record).collect())
    }

    fn claim_write(&self, id: WriteId) -> skep_catalog::Result<Option<Lease>> {
        Ok(self.0.claim(id)?)
    }

    fn lock_names(&self, lease: &Lease, names: &[NameLock]) -> skep_catalog::Result<bool> {
        Ok(locked(&self.0.held(lease)?.hive).acquire(&self.0.client, names)?)
    }

    fn table_write_id(&self, lease: &Lease, table: &TableName) -> Option<i64> {
        locked(&self.0.held(lease).ok()?.hive).write_id(table)
    }

    fn add_scratch(&self, lease: &Lease, location: &str) -> skep_catalog::Result<()> {
        Ok(self.0.edit_entry(lease, |entry| entry.scratch.extend([location.into()]))?)
    }

    fn scratch(&self, lease: &Lease) -> skep_catalog::Result<Vec<String>> {
        Ok(self.0.own_entry(lease)?.into_iter().flat_map(|entry| entry.scratch).collect())
    }

    fn commit_write(&self, lease: &Lease, changes: &[Change], plan: &Plan) -> skep_catalog::Result<()> {
        self.0.commit(&*self.0.held(lease)?, changes, plan)?;
        Ok(self.0.change_access(changes)?)
    }

    fn abort_write(&self, lease: &Lease) -> skep_catalog::Result<Option<Commit>> {
        Ok(self.0.resolve(&*self.0.held(lease)?)?)
    }

    fn mark_stages_done(&self, lease: &Lease, stages: usize) -> skep_catalog::Result<()> {
        Ok(self.0.edit_entry(lease, |entry| entry.progress.iter_mut().for_each(|each| each.stages_done = stages))?)
    }

    fn mark_published(&self, lease: &Lease) -> skep_catalog::Result<()> {
        Ok(self.0.decide(lease)?)
    }

    fn undecided_writes(&self) -> skep_catalog::Result<Vec<WriteId>> {
        Ok(self.0.undecided_writes()?)
    }

    fn created_locations(&self, lease: &Lease) -> skep_catalog::Result<Vec<String>> {
        Ok(self.0.created_locations(lease)?)
    }

    fn revoke_write(&self, lease: &Lease, plan: &Plan, spared: &[String]) -> skep_catalog::Result<()> {
        Ok(self.0.revoke(lease, plan, spared)?)
    }

    fn end_write(&self, lease: &Lease) -> skep_catalog::Result<()> {
        Ok(self.0.end(&*self.0.held(lease)?)?)
    }

    fn last_commit(&self) -> skep_catalog::Result<u64> {
        Ok(self.0.log.current(&self.0.client)?.state.last_commit())
    }

    fn commits_after(&self, number: u64) -> skep_catalog::Result<Vec<Commit>> {
        Ok(self.0.commits(|_, past| past.number > number)?)
    }

    fn unfinished_commits(&self) -> skep_catalog::Result<Vec<Commit>> {
        Ok(self.0.commits(|seen, past| !past.is_void && seen.state.entry(WriteId(past.write)).is_some())?)
    }
}
