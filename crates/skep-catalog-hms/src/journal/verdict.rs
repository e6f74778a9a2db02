//! The last word on a write to transactional tables, which is the Metastore's.
//!
//! The write's transaction commits once all its steps are taken and all its files are in place. If the Metastore has
//! aborted it by then, a second commit of the same write undoes the first, and is finished like any other.

use skep_catalog::{Lease, Plan, WriteId};

use super::commit::FRESH;
use super::persistently;
use super::records::Kind;
use super::state::Entry;
use super::step::Step;
use crate::Error;
use crate::catalog::Shared;
use crate::client::locked;
use crate::error::Result;

impl Shared {
    pub(super) fn decide(&self, lease: &Lease) -> Result<()> {
        let Some(progress) = self.own_entry(lease)?.and_then(|entry| entry.progress) else { return Ok(()) };
        let Some(transaction) = progress.transaction else { return Ok(()) };
        // In time the Metastore forgets a transaction that has ended. Only this mark then tells how it did.
        if progress.is_undecided {
            self.client.require_open(transaction)?;
            self.edit_entry(lease, |entry| entry.progress.iter_mut().for_each(|each| each.is_undecided = false))?;
        }
        let held = self.held(lease)?;
        persistently(|| locked(&held.hive).commit(&self.client, transaction))
    }

    pub(super) fn undecided_writes(&self) -> Result<Vec<WriteId>> {
        let seen = self.log.recent(&self.client, FRESH)?;
        let has_transaction = |entry: &Entry| entry.progress.as_ref().is_some_and(|each| each.transaction.is_some());
        let undecided = seen.state.writes.iter().filter(|entry| has_transaction(entry) && seen.is_abandoned(entry));
        Ok(undecided.map(|entry| WriteId(entry.id)).collect())
    }

    pub(super) fn created_locations(&self, lease: &Lease) -> Result<Vec<String>> {
        let mut locations = Vec::new();
        for step in self.committed_steps(lease)?.1 {
            // Hive may have put another table in its place since the write's locks expired.
            if let Some((table, created)) = step.creations()
                && self.client.same_table(&table.name, table.id)?.is_some()
            {
                locations.extend(created);
            }
        }
        Ok(locations)
    }

    pub(super) fn revoke(&self, lease: &Lease, plan: &Plan, spared: &[String]) -> Result<()> {
        let (number, steps) = self.committed_steps(lease)?;
        self.commit_steps(&*self.held(lease)?, &Step::undoing(steps, spared), plan, None, Some(number))
    }

    /// The number of a write's commit, and its steps.
    fn committed_steps(&self, lease: &Lease) -> Result<(u64, Vec<Step>)> {
        let seen = self.log.current(&self.client)?;
        let commit = seen.state.entry(lease.id()).and_then(|entry| seen.state.commit_of(entry));
        let (past, _) = commit.ok_or(Error::LeaseLost(lease.id()))?;
        let steps = self.client.record(&past.key(Kind::Steps))?;
        Ok((past.number, steps.map(|(steps, _)| steps).unwrap_or_default()))
    }
}
