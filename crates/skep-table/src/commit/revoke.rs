//! Taking back a published write whose transaction a Metastore has aborted.
//!
//! Hive's compactor and queries go by that transaction, so it can commit only once the files are in place. Until then
//! such a write deletes nothing, and all that it has done can be reversed.

use std::collections::{BTreeSet, HashSet};

use skep_catalog::{Lease, Move, PRIVATE_DIRECTORY, Plan, Stage};
use skep_storage::Location;

use super::Edit;
use crate::acid::WriteDirectory;
use crate::places::LocationSet;
use crate::warehouse::Core;
use crate::{Result, Warehouse};

impl Warehouse {
    /// Finishes or revokes the interrupted writes that wait for a Metastore's word. Until then the tables and
    /// partitions that they create can be looked up, so call this before a statement. A failure is only logged.
    pub async fn decide_interrupted_writes(&self) {
        if self.is_read_only() {
            return;
        }
        for id in self.catalog().undecided_writes().unwrap_or_default() {
            if let Err(error) = self.core.recover_in_passing(id).await {
                tracing::warn!(%error, "an interrupted write stays unfinished");
            }
        }
    }
}

impl Edit<'_> {
    /// Has what is to be deleted moved among the staged files instead, which go when the write ends.
    pub(super) async fn defer_deletions(&mut self) -> Result<()> {
        for (number, (from, to)) in self.leaving.iter_mut().enumerate().filter(|(_, (_, to))| to.is_none()) {
            *to = Some(self.transaction.staging(&from.join("..")).await?.child(&format!("old-{number}")));
        }
        Ok(())
    }
}

impl Core {
    /// Lets the write ids of a published write count. If they never will, it revokes the write and gives the reason.
    pub(super) async fn decide(&self, lease: &Lease, plan: &Plan) -> Result<Option<skep_catalog::Error>> {
        let aborted = match self.catalog.mark_published(lease) {
            Err(aborted @ skep_catalog::Error::TransactionAborted(_)) => aborted,
            other => return Ok(other.map(|()| None)?),
        };
        // A stored plan need not have deferred its deletions, and then the new files are all that is left.
        if plan.stages.iter().all(|stage| stage.delete.is_empty()) {
            self.revoke(lease, plan).await?;
        }
        Ok(Some(aborted))
    }

    /// A table or partition that the write has created stays if others have put files in it.
    async fn revoke(&self, lease: &Lease, plan: &Plan) -> Result<()> {
        let own: HashSet<_> = plan.stages.iter().flat_map(|stage| &stage.moves).map(|step| step.to.as_str()).collect();
        let (mut spared, mut dropped) = (Vec::new(), LocationSet::default());
        for location in self.catalog.created_locations(lease)? {
            let directory = self.storage.canonical(&Location::parse(&location)?)?;
            let files = self.storage.list_data_files(std::slice::from_ref(&directory)).await?.concat();
            if files.iter().all(|file| own.contains(file.location.as_str())) {
                dropped.0.insert(directory);
            } else {
                spared.push(location);
            }
        }
        let reverse = reversed(plan, &dropped)?;
        self.catalog.revoke_write(lease, &reverse, &spared)?;
        self.publish(lease, &reverse, None).await
    }
}

/// The plan that undoes the moves of another, when the tables and partitions in some directories are dropped.
fn reversed(plan: &Plan, dropped: &LocationSet) -> Result<Plan> {
    let (mut stages, mut prune) = (Vec::new(), BTreeSet::new());
    for stage in plan.stages.iter().rev() {
        let mut moves = Vec::new();
        for step in &stage.moves {
            let (from, to) = (Location::parse(&step.from)?, Location::parse(&step.to)?);
            let made_for_it = to.ancestors().skip(1).take_while(|above| !above.contains(&from));
            if to.path().split('/').any(|name| name.starts_with(PRIVATE_DIRECTORY)) {
                // The entry of the trash, and its directory for one partition.
                prune.extend(made_for_it.take(2));
            } else if dropped.covers(&to) {
                prune.extend(made_for_it);
            } else if WriteDirectory::parse(to.join("..").name()).is_some() {
                // No query reads it, and Hive's cleaner deletes it. Hive may have given its name to another table's.
                continue;
            }
            moves.push(Move { from: step.to.clone(), to: step.from.clone() });
        }
        stages.push(Stage { moves, ..Stage::default() });
    }
    stages.push(Stage { prune: prune.into_iter().rev().map(String::from).collect(), ..Stage::default() });
    Ok(Plan { stages, only_adds: false })
}
