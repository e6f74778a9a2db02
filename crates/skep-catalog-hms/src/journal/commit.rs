//! Committing a write whose changes take many calls.
//!
//! The steps and the plan are stored first, and one update of the state commits them. Whoever holds the write then
//! takes the steps, as often as need be. If the Metastore refuses one, the others are undone and the commit is void.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use skep_catalog::{Change, Commit, Plan, WriteId};
use skep_types::TableName;

use super::lease::{Held, unique_tag};
use super::persistently;
use super::prepare::steps_for;
use super::records::Kind;
use super::state::{Past, Progress, Seen};
use super::step::{Step, take_all};
use crate::Error;
use crate::catalog::Shared;
use crate::client::locked;
use crate::error::Result;

/// A query fetches the state just before its look-ups, which need not fetch it again.
pub(super) const FRESH: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(50);

impl Shared {
    pub(super) fn commit(&self, held: &Held, changes: &[Change], plan: &Plan) -> Result<()> {
        self.announce_files(held, changes)?;
        let steps = steps_for(self, changes, plan.only_adds)?;
        let transaction = {
            let hive = locked(&held.hive);
            hive.heartbeat(&self.client)?;
            hive.transaction
        };
        self.commit_steps(held, &steps, plan, transaction, None)
    }

    /// `revoked` is the number of the write's earlier commit, whose place this one takes.
    pub(super) fn commit_steps(
        &self,
        held: &Held,
        steps: &[Step],
        plan: &Plan,
        transaction: Option<i64>,
        revoked: Option<u64>,
    ) -> Result<()> {
        let tables = steps.iter().flat_map(Step::tables).cloned().collect();
        let past =
            Past { number: 0, write: held.id.0, tag: unique_tag(), tables, only_adds: plan.only_adds, is_void: false };
        let mut records = vec![past.key(Kind::Plan).holding(plan)];
        records.extend((!steps.is_empty()).then(|| past.key(Kind::Steps).holding(&steps)));
        persistently(|| self.client.put_records(records.clone()))?;
        self.log.update(&self.client, |state, _| {
            if state.commits.iter().any(|other| other.tag == past.tag) {
                return Ok(());
            }
            let (number, is_applied, is_undecided) =
                (state.add_commit(past.clone()), steps.is_empty(), transaction.is_some());
            let progress = Progress { number, is_applied, stages_done: 0, transaction, is_undecided };
            if held.entry(state)?.progress.replace(progress).map(|earlier| earlier.number) != revoked {
                return Err(skep_catalog::Error::WriteNotOpen(held.id).into());
            }
            held.may_have_committed.store(true, Ordering::SeqCst);
            Ok(())
        })?;
        if steps.is_empty() { Ok(()) } else { self.apply_steps(held, steps)?.map_or(Ok(()), Err) }
    }

    /// What Hive must know before files move: that its statistics are stale, and which partitions a transaction writes.
    /// Neither does harm if the write then fails.
    fn announce_files(&self, held: &Held, changes: &[Change]) -> Result<()> {
        for change in changes {
            let Change::FilesChanged { table: id, partitions } = change else { continue };
            let created = changes.iter().find_map(|change| match change {
                Change::CreateTable(table) if table.id == *id => Some(table.clone()),
                _ => None,
            });
            let (table, raw) = match created {
                Some(table) => (table, None),
                None => self
                    .locate(*id)?
                    .map(|(table, raw)| (table, Some(raw)))
                    .ok_or(skep_catalog::Error::TableChanged(*id))?,
            };
            let names = Vec::from_iter(partitions.iter().map(|values| table.partition_name(values)));
            locked(&held.hive).note_partitions(&self.client, &table.name, &names)?;
            if let Some(raw) = raw {
                self.client.forget_table_statistics(&table.name, raw)?;
                persistently(|| self.client.forget_partition_statistics(&table.name, &names))?;
            }
        }
        Ok(())
    }

    /// Gives the refusal that made the commit void, if there was one.
    fn apply_steps(&self, held: &Held, steps: &[Step]) -> Result<Option<Error>> {
        let refusal = take_all(&self.client, steps)?;
        if refusal.is_none() {
            steps.iter().for_each(|step| self.learn_from(step));
        }
        self.log.update(&self.client, |state, _| {
            let progress = &mut held.entry(state)?.progress;
            if refusal.is_none() {
                progress.iter_mut().for_each(|progress| progress.is_applied = true);
            } else if let Some(Progress { number, .. }) = progress.take() {
                state.commits.iter_mut().filter(|past| past.number == number).for_each(|past| past.is_void = true);
            }
            Ok(())
        })?;
        Ok(refusal)
    }

    fn learn_from(&self, step: &Step) {
        if let Step::Table(pair) = step {
            pair[1].iter().for_each(|table| self.remember(table));
        }
    }

    /// Settles whether a write has committed, and if so makes the rest of its changes.
    pub(super) fn resolve(&self, held: &Held) -> Result<Option<Commit>> {
        if !held.may_have_committed.load(Ordering::SeqCst) {
            return Ok(None);
        }
        held.renew(self)?;
        let seen = self.log.current(&self.client)?;
        let entry = seen.state.entry(held.id).ok_or(Error::LeaseLost(held.id))?;
        let Some((past, progress)) = seen.state.commit_of(entry) else { return Ok(None) };
        if !progress.is_applied {
            let key = past.key(Kind::Steps);
            let (steps, _) = self.client.record::<Vec<Step>>(&key)?.ok_or_else(|| key.missing())?;
            if let Some(error) = self.apply_steps(held, &steps)? {
                tracing::warn!(operation = entry.intent.operation, %error, "an interrupted write is undone");
                return Ok(None);
            }
        }
        self.commit_from(&seen, past)?.ok_or_else(|| past.key(Kind::Plan).missing()).map(Some)
    }

    /// Gives `None` if the plan has been swept away since.
    pub(super) fn commit_from(&self, seen: &Seen, past: &Past) -> Result<Option<Commit>> {
        let write = WriteId(past.write);
        let plan = if past.is_void { Some((Plan::default(), 0)) } else { self.client.record(&past.key(Kind::Plan))? };
        let progress = seen.state.entry(write).map(|entry| entry.progress.as_ref().map_or(0, |each| each.stages_done));
        Ok(plan.map(|(plan, _): (Plan, _)| {
            let stages_done = progress.unwrap_or(plan.stages.len());
            Commit { number: past.number, write, plan, stages_done }
        }))
    }

    /// Waits until no commit has made only some of its changes to these tables, and makes the rest for an owner that is
    /// gone. Gives the number of the last commit.
    pub(crate) fn settle(self: &Arc<Self>, concerns: impl Fn(&TableName) -> bool) -> Result<u64> {
        let mut seen = self.log.recent(&self.client, FRESH)?;
        loop {
            let mut commits = seen.state.writes.iter().filter_map(|entry| seen.state.commit_of(entry));
            let busy = commits.find(|(past, progress)| !progress.is_applied && past.tables.iter().any(&concerns));
            let Some((past, _)) = busy else { return Ok(seen.state.last_commit()) };
            match self.claim(WriteId(past.write))? {
                Some(lease) => drop(self.resolve(&*self.held(&lease)?)?),
                None => thread::sleep(PAUSE),
            }
            seen = self.log.current(&self.client)?;
        }
    }

    /// Reads a table's partitions in many calls, and again if a commit changed or removed some in between.
    pub(crate) fn undisturbed<T>(self: &Arc<Self>, table: &TableName, read: impl Fn() -> Result<T>) -> Result<T> {
        loop {
            let (point, value) = (self.settle(|name| name == table)?, read()?);
            let seen = self.log.current(&self.client)?;
            let mut later = seen.state.commits.iter().filter(|past| past.number > point);
            if !later.any(|past| !past.only_adds && past.tables.contains(table)) {
                return Ok(value);
            }
        }
    }
}
