//! What an edit does differently on a store of flat keys, and between two stores.

use std::collections::BTreeSet;

use skep_catalog::PRIVATE_DIRECTORY;
use skep_storage::{EntryKind, Location, StorageAdapter};

use super::{Edit, each};
use crate::places::LocationSet;
use crate::{Error, Origin, Result};

/// Fails on a name that the store would refuse. That must happen before a statement commits.
pub(crate) async fn check_name(adapter: &dyn StorageAdapter, place: &Location) -> Result<()> {
    Ok(if adapter.has_directories() { adapter.check_writable(place).await } else { place.key().map(drop) }?)
}

impl Edit<'_> {
    /// Plans a folder marker for each directory that must exist and that no arriving file would show.
    pub(super) async fn keep_empty_directories(&mut self) -> Result<()> {
        let storage = self.warehouse.storage();
        let mut emptied = BTreeSet::new();
        for source in self.leaving.keys().chain(self.arriving.iter().map(|(from, _)| from)) {
            if !source.path().split('/').any(|name| name.starts_with(PRIVATE_DIRECTORY))
                && !storage.adapter(source)?.has_directories()
            {
                emptied.extend(source.parent());
            }
        }
        if emptied.is_empty() && self.implied.is_empty() {
            return Ok(());
        }
        let filled: LocationSet = self.arriving.iter().map(|(_, to)| to.clone()).collect();
        let gone: LocationSet =
            self.leaving.keys().chain(self.arriving.iter().map(|(from, _)| from)).cloned().collect();
        emptied
            .retain(|directory| !filled.overlaps(directory) && !gone.covers(directory) && directory.parent().is_some());
        let wanted =
            self.implied.iter().filter(|directory| !filled.overlaps(directory) && !emptied.contains(directory));
        let missing = async |directory: &Location| match storage.adapter(directory)?.stat(directory).await? {
            Some(entry) if entry.kind == EntryKind::File => Err(Error::NotADirectory(directory.clone())),
            found => Ok((found.is_none() || gone.covers(directory)).then(|| directory.clone())),
        };
        let missing = each(wanted.map(missing).collect()).await?;
        self.create.extend(missing.into_iter().flatten().chain(emptied));
        Ok(())
    }

    /// Moves a directory to another store: its files are copied first, and deleted by the commit.
    pub(super) async fn carry_directory(&mut self, from: &Location, to: &Location) -> Result<()> {
        let warehouse = self.warehouse;
        let adapter = warehouse.storage().adapter(from)?;
        let (mut waiting, mut files) = (vec![(from.clone(), to.clone())], Vec::new());
        while let Some((source, target)) = waiting.pop() {
            for entry in adapter.list(&source).await? {
                let (old, new) = (source.child(&entry.name), target.child(&entry.name));
                if entry.name.starts_with(PRIVATE_DIRECTORY) {
                    continue;
                }
                if entry.kind == EntryKind::File {
                    self.delete(old.clone());
                    files.push((new, Origin::File(old)));
                } else if warehouse.storage().canonical(&old)? == old {
                    waiting.push((old, new));
                } else {
                    return Err(Error::CannotMove { from: old, to: new, reason: "it is a symbolic link" });
                }
            }
            self.create_directory(&target).await?;
            self.prune(source);
        }
        warehouse.stage_files(self, files).await
    }
}
