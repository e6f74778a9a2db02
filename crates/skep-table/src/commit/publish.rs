//! Carrying out a committed plan, by its owner or after the owner has died.

use std::collections::BTreeSet;

use futures::{StreamExt, TryStreamExt, stream};
use skep_catalog::{Intent, Lease, Plan, Stage, WriteId};
use skep_storage::Location;

use crate::places::copy_name;
use crate::warehouse::Core;
use crate::{Error, Result};

const CONCURRENT_STEPS: usize = 16;

/// What has become of a write's staged files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Staged {
    Published,
    Abandoned,
}

/// Runs calls to a store side by side, since each may be a round trip, and gives their results in order.
pub(crate) async fn each<T, F: Future<Output = Result<T>>>(calls: Vec<F>) -> Result<Vec<T>> {
    stream::iter(calls).buffered(CONCURRENT_STEPS).try_collect().await
}

impl Core {
    /// Ends a write whose owner is gone: finishes it if it is committed, and aborts it if not. Gives false if someone
    /// else holds the write or has just ended it.
    pub(crate) async fn recover(&self, id: WriteId) -> Result<bool> {
        self.end_for_owner(id, true).await
    }

    /// The same for a write that is in nobody's way, which is left as it is if its store is out of reach.
    pub(super) async fn recover_in_passing(&self, id: WriteId) -> Result<bool> {
        self.end_for_owner(id, false).await
    }

    async fn end_for_owner(&self, id: WriteId, is_needed: bool) -> Result<bool> {
        let recover = async {
            let Some(lease) = self.catalog.claim_write(id)? else { return Ok(false) };
            if self.options.read_only {
                return Err(skep_catalog::Error::ReadOnly.into());
            }
            let (commit, scratch) = (self.catalog.abort_write(&lease)?, self.catalog.scratch(&lease)?);
            let stages = commit.iter().flat_map(|commit| &commit.plan.stages);
            let places = Vec::from_iter(stages.flat_map(places_of).chain(&scratch));
            if !is_needed && !self.can_reach(&places).await {
                return Ok(false);
            }
            match commit {
                Some(commit) => {
                    self.publish(&lease, &commit.plan, Some(commit.stages_done)).await?;
                    if let Some(error) = self.decide(&lease, &commit.plan).await? {
                        tracing::warn!(%error, "an interrupted write does not count");
                    }
                }
                None => self.abort_uploads(&parse_all(&scratch)?).await,
            }
            if let Err(error) = self.delete_scratch(&lease, Staged::Abandoned).await {
                tracing::warn!(%error, "staged files of an interrupted write are left to the next one");
                // A write with no locks and no owner inherits them, so that they hold nobody up.
                let heir = self.catalog.begin_write(&Intent::new("delete staged files", Vec::new()))?;
                scratch.iter().try_for_each(|place| self.catalog.add_scratch(&heir, place))?;
            }
            self.catalog.end_write(&lease)?;
            Ok(true)
        };
        recover.await.map_err(|error: Error| Error::Unrecovered(error.into()))
    }

    /// Listing uploads takes a right of its own, and they do no harm to a table. So a failure stops nothing.
    async fn abort_uploads(&self, directories: &[Location]) {
        let abort = async |directory| Ok(self.storage.adapter(directory)?.abort_uploads(directory).await?);
        if let Err(error) = each(directories.iter().map(abort).collect()).await {
            tracing::warn!(%error, "the uploads of an interrupted write are left to the store");
        }
    }

    /// Ends the caller's own write. Its outcome is settled, so after a failure it is simply left to be recovered.
    pub(super) async fn end_or_leave(&self, lease: &Lease, staged: Staged) {
        let ended = self.delete_scratch(lease, staged).await.and_then(|()| Ok(self.catalog.end_write(lease)?));
        if let Err(error) = ended {
            tracing::warn!(%error, "the clean-up of a write is left to the next one");
        }
    }

    async fn delete_scratch(&self, lease: &Lease, staged: Staged) -> Result<()> {
        let directories = parse_all(&self.catalog.scratch(lease)?)?;
        let delete = async |directory| Ok(self.storage.adapter(directory)?.delete(directory).await?);
        each(directories.iter().map(delete).collect()).await?;
        if staged == Staged::Abandoned {
            // Files that a loss of power brought back would be nobody's to delete.
            self.sync(directories.iter().filter_map(Location::parent).collect()).await?;
        }
        Ok(())
    }

    /// Runs the stages. `resume_at` is given if an earlier attempt was cut short.
    pub(super) async fn publish(&self, lease: &Lease, plan: &Plan, resume_at: Option<usize>) -> Result<()> {
        for (index, stage) in plan.stages.iter().enumerate().skip(resume_at.unwrap_or(0)) {
            let changed = self.run(stage, resume_at.is_some()).await?;
            self.sync(changed).await?;
            // The next stage or another program may reuse a name that this one freed, so it must never run again.
            if !(plan.only_adds || (stage.moves.is_empty() && stage.delete.is_empty())) {
                self.catalog.mark_stages_done(lease, index + 1)?;
            }
        }
        Ok(())
    }

    /// Gives the directories whose entries changed.
    async fn run(&self, stage: &Stage, repeated: bool) -> Result<BTreeSet<Location>> {
        let from = parse_all(stage.moves.iter().map(|step| &step.from))?;
        let to = parse_all(stage.moves.iter().map(|step| &step.to))?;
        let (delete, prune) = (parse_all(&stage.delete)?, parse_all(&stage.prune)?);
        let mut changed: BTreeSet<_> = to.iter().filter_map(Location::parent).collect();
        let marked = parse_all(&stage.create)?;
        let directories = BTreeSet::from_iter(changed.iter().chain(&marked).cloned());
        let create = async |directory| Ok(self.storage.adapter(directory)?.create_directory(directory).await?);
        for (directory, created) in directories.iter().zip(each(directories.iter().map(create).collect()).await?) {
            // An earlier attempt may have created any of them without syncing.
            changed.extend(directory.ancestors().skip(1).take(if repeated { usize::MAX } else { created.len() }));
        }
        let mark = async |directory| match self.storage.adapter(directory)? {
            adapter if adapter.has_directories() => Ok(()),
            adapter => Ok(adapter.mark_directory(directory).await?),
        };
        each(marked.iter().map(mark).collect()).await?;
        let moves = (0..from.len()).map(|index| self.move_into_place(&from[index], &to[index]));
        stream::iter(moves).buffer_unordered(CONCURRENT_STEPS).try_collect::<()>().await?;
        let remove = async |location| Ok(self.storage.adapter(location)?.delete(location).await?);
        each(delete.iter().map(remove).collect()).await?;
        changed.extend(from.iter().chain(&delete).filter_map(Location::parent));
        if !prune.is_empty() {
            // What left a directory must last, and so must the way to its new place, before the directory is gone.
            self.sync(std::mem::take(&mut changed)).await?;
        }
        for directory in &prune {
            self.storage.adapter(directory)?.remove_if_empty(directory).await?;
        }
        changed.extend(prune.iter().filter_map(Location::parent));
        Ok(changed)
    }

    /// A committed write cannot turn back, so a file that is in its way gets another name.
    async fn move_into_place(&self, from: &Location, to: &Location) -> Result<()> {
        let adapter = self.storage.adapter(from)?;
        loop {
            let obstacle = match adapter.rename(from, to).await {
                Err(skep_storage::Error::AlreadyExists(obstacle)) => obstacle,
                other => return Ok(other?),
            };
            for number in 1.. {
                let aside = obstacle.join("..").child(&copy_name(obstacle.name(), number));
                if adapter.stat(&aside).await?.is_none() {
                    adapter.rename(&obstacle, &aside).await?;
                    break;
                }
            }
        }
    }

    pub(super) async fn sync(&self, locations: BTreeSet<Location>) -> Result<()> {
        let locations = Vec::from_iter(locations.into_iter().rev());
        let by_adapter: Vec<_> = locations.chunk_by(|a, b| a.scheme() == b.scheme()).collect();
        for run in by_adapter {
            self.storage.adapter(&run[0])?.sync(run).await?;
        }
        Ok(())
    }
}

/// A place on each store that a stage needs. A move stays on its store.
fn places_of(stage: &Stage) -> impl Iterator<Item = &String> {
    stage.moves.iter().map(|step| &step.from).chain(&stage.delete).chain(&stage.create)
}

fn parse_all<'a>(locations: impl IntoIterator<Item = &'a String>) -> Result<Vec<Location>> {
    locations.into_iter().map(|text| Ok(Location::parse(text)?)).collect()
}
