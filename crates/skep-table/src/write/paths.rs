//! Putting, removing and moving plain files and directories, under the same locks and guards as a table's.

use skep_catalog::{LockMode, TrashCause};
use skep_storage::{Entry, EntryKind, Location};

use super::copy::{copy, open};
use crate::commit::{Edit, Removal, Transaction};
use crate::places::{LocationSet, canonical_entry};
use crate::{DataFile, Disposal, Error, Notice, Result, Warehouse};

/// What [`Warehouse::put_paths`] puts at a location.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// A copy of this file.
    File(Location),
    /// A copy of this file as it was in its snapshot, wherever commits have moved it since.
    Listed(DataFile),
    /// A file with these bytes.
    Bytes(Vec<u8>),
    /// A directory, which may exist already.
    Directory,
}

impl Warehouse {
    /// Creates files and directories, and the directories above them, in one commit.
    ///
    /// A file in the way of a new one goes to the trash with `replace`, and is otherwise [`Error::Occupied`].
    pub async fn put_paths(&self, items: Vec<(Location, Origin)>, replace: bool) -> Result<Vec<Notice>> {
        let (places, origins): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let (transaction, places) = self.lock_paths("putting files", &places).await?;
        let (files, directories): (Vec<_>, Vec<_>) =
            places.into_iter().zip(origins).partition(|(_, origin)| *origin != Origin::Directory);
        let apart = require_apart(files.iter().map(|(place, _)| place))?;
        let mut edit = Edit::new(self, &transaction);
        for (directory, _) in directories {
            if apart.covers(&directory) {
                return Err(Error::Occupied(directory));
            }
            if self.stat(&directory).await?.is_none() {
                edit.refuse_if_protected(&directory)?;
            }
            edit.create_directory(&directory).await?;
        }
        for (place, _) in &files {
            edit.refuse_if_protected(place)?;
            match self.stat(place).await? {
                Some(entry) if replace && entry.kind == EntryKind::File => {
                    remove(&mut edit, place, Disposal::Trash).await?
                }
                Some(_) => return Err(Error::Occupied(place.clone())),
                None => {}
            }
        }
        self.stage_files(&mut edit, files).await?;
        edit.commit().await
    }

    /// Removes files and whole directories in one commit. A symbolic link is removed, not its target.
    pub async fn remove_paths(&self, paths: &[Location], disposal: Disposal) -> Result<Vec<Notice>> {
        let (transaction, paths) = self.lock_paths("removing files", paths).await?;
        let mut edit = Edit::new(self, &transaction);
        for path in &LocationSet::from_iter(paths).outermost().0 {
            edit.refuse_if_protected(path)?;
            self.stat(path).await?.ok_or_else(|| Error::NoFiles(path.clone()))?;
            remove(&mut edit, path, disposal).await?;
        }
        edit.commit().await
    }

    /// Moves files and directories to free places on their own file systems, in one commit.
    pub async fn move_paths(&self, moves: &[(Location, Location)]) -> Result<Vec<Notice>> {
        let ends: Vec<_> = moves.iter().flat_map(|(from, to)| [from.clone(), to.clone()]).collect();
        let (transaction, ends) = self.lock_paths("moving files", &ends).await?;
        let mut edit = Edit::new(self, &transaction);
        for [from, to] in ends.as_chunks().0 {
            let source = self.stat(from).await?.ok_or_else(|| Error::NoFiles(from.clone()))?;
            edit.refuse_if_unmovable(from, to).await?;
            edit.refuse_if_protected(to)?;
            if self.stat(to).await?.is_some() {
                return Err(Error::Occupied(to.clone()));
            }
            if source.kind == EntryKind::Directory {
                self.storage().adapter(from)?.check_writable(from).await?;
            }
            edit.warn_of_move(from, &[from.clone()].into_iter().collect(), None)?;
            edit.bring(from.clone(), to.clone());
        }
        require_apart(&ends)?;
        edit.commit().await
    }

    async fn lock_paths(&self, operation: &str, paths: &[Location]) -> Result<(Transaction, Vec<Location>)> {
        self.lock(operation, |locks| {
            let paths = paths.iter().map(|path| canonical_entry(self.storage(), path)).collect::<Result<Vec<_>>>()?;
            locks.locations(&paths.iter().cloned().collect(), LockMode::Exclusive);
            Ok(paths)
        })
        .await
    }

    /// Stages each file near its place, and plans its move there.
    pub(crate) async fn stage_files(&self, edit: &mut Edit<'_>, files: Vec<(Location, Origin)>) -> Result<()> {
        for (place, origin) in files {
            let adapter = self.storage().adapter(&place)?;
            // A name that the store refuses must fail the statement before its commit.
            if self.stat(&place).await?.is_none() {
                crate::commit::check_name(&**adapter, &place).await?;
            }
            let mut writer = edit.create_file(&place.join(".."), place).await?;
            match origin {
                Origin::File(source) => {
                    copy(&source, open(self.storage(), &source).await?, &mut *writer, &mut |_| {}).await?
                }
                Origin::Listed(file) => {
                    copy(&file.location, self.open_file(&file).await?, &mut *writer, &mut |_| {}).await?
                }
                Origin::Bytes(bytes) => writer.write(bytes.into()).await?,
                Origin::Directory => {}
            }
            writer.finish().await?;
        }
        Ok(())
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        Ok(self.storage().adapter(location)?.stat(location).await?)
    }
}

async fn remove(edit: &mut Edit<'_>, path: &Location, disposal: Disposal) -> Result<()> {
    let directories = [path.clone()].into_iter().collect();
    edit.remove(Removal { cause: TrashCause::Remove, disposal, table: None, partitions: Vec::new(), directories }).await
}

/// Fails if one of the places is at or inside another.
pub(super) fn require_apart<'a>(places: impl IntoIterator<Item = &'a Location>) -> Result<LocationSet> {
    let mut apart = LocationSet::default();
    for place in places {
        if apart.overlaps(place) {
            return Err(Error::Occupied(place.clone()));
        }
        apart.0.insert(place.clone());
    }
    Ok(apart)
}
