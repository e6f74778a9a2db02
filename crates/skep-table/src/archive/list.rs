//! Listing directories with the files in archives in place of the archives themselves.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use serde::{Deserialize, Serialize};
use skep_storage::har::{self, Address, Archive, Extent};
use skep_storage::{FileInfo, Location, Storage, is_hidden};

use super::Archived;
use crate::{DataFile, Error, ReadPoint, Result, Selection};

/// Where the bytes of a file in an archive are.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    /// The file that holds them.
    pub part: DataFile,
    /// Where in it they start.
    pub offset: u64,
    /// Where the file would be if its archive were unpacked.
    pub unpacked: Location,
}

impl crate::Warehouse {
    /// The data files of each of a selection's directories, in any order.
    ///
    /// Files that lie loose in an archived partition's directory count too, so that no row is ever out of sight.
    pub(crate) async fn list_through_archives(
        &self,
        selection: &Selection<'_>,
        directories: &[Location],
        point: ReadPoint,
    ) -> Result<Vec<Vec<DataFile>>> {
        let is_inside = |directory: &Location| directory.scheme() == har::SCHEME;
        let plain: Vec<_> = directories.iter().filter(|directory| !is_inside(directory)).cloned().collect();
        let mut listings = self.list_directories(selection.table, &plain).await?.into_iter();
        let (mut archives, mut all) = (Archives { storage: self.storage(), point, opened: HashMap::new() }, Vec::new());
        for (at, directory) in directories.iter().enumerate() {
            let mut files = Vec::new();
            if is_inside(directory) {
                archives.add_named(&Address::parse(self.storage(), directory)?, &mut files).await?;
            } else {
                let own =
                    selection.partitions.get(at).and_then(Archived::of).map(|archived| archived.address(directory));
                let mut loose = listings.next().unwrap_or_default();
                if let Some(own) = &own {
                    archives.add_named(own, &mut files).await?;
                    loose.retain(|file| !own.archive.contains(&file.location));
                }
                archives.add_found(loose, &mut files).await?;
            }
            all.push(files);
        }
        Ok(all)
    }
}

/// Reads each archive's index once.
struct Archives<'a> {
    storage: &'a Storage,
    point: ReadPoint,
    opened: HashMap<Location, Option<Archive>>,
}

impl Archives<'_> {
    async fn add_named(&mut self, address: &Address, files: &mut Vec<DataFile>) -> Result<()> {
        if self.add(address, files).await? { Ok(()) } else { require_gone(self.storage, &address.archive).await }
    }

    /// An archive that a listing comes upon stands for its files. A directory with no index is no archive.
    async fn add_found(&mut self, found: Vec<FileInfo>, files: &mut Vec<DataFile>) -> Result<()> {
        let mut are_archives = HashMap::new();
        files.reserve(found.len());
        for file in found {
            let above = file.location.as_str().rsplit_once('/').map_or("", |(above, _)| above);
            if above.ends_with(har::EXTENSION) && file.location.name().starts_with("part-") {
                let address = Address { archive: file.location.join(".."), path: String::new() };
                let is_archive = match are_archives.entry(address.archive.clone()) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => *new.insert(self.add(&address, files).await?),
                };
                if is_archive {
                    continue;
                }
            }
            files.push(DataFile::listed(file, self.point));
        }
        Ok(())
    }

    /// Adds the visible files at or below an address, and says whether the archive exists.
    async fn add(&mut self, address: &Address, files: &mut Vec<DataFile>) -> Result<bool> {
        let opened = match self.opened.entry(address.archive.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Archive::open(self.storage, &address.archive).await?),
        };
        let Some(archive) = opened else { return Ok(false) };
        let itself = archive.index().get(&address.path).map(|item| ("", item));
        for (path, item) in itself.into_iter().chain(archive.index().below(&address.path)) {
            if let Some(extent) = item.extent.as_ref().filter(|_| !path.split('/').any(is_hidden)) {
                files.push(member(archive, address, path, extent, self.point)?);
            }
        }
        Ok(true)
    }
}

/// The file at a path below an address. It has its part's time, which changes whenever its bytes can have.
pub(super) fn member(
    archive: &Archive,
    address: &Address,
    path: &str,
    extent: &Extent,
    listed_at: ReadPoint,
) -> Result<DataFile> {
    let part = DataFile::listed(archive.part(extent)?.clone(), listed_at);
    let (location, size) = (address.location()?.join(path), extent.bytes.end - extent.bytes.start);
    let file = DataFile::listed(FileInfo::new(location, size, part.modified), listed_at);
    let unpacked = address.archive.join("..").join(&address.path).join(path);
    Ok(DataFile { member: Some(Box::new(Member { part, offset: extent.bytes.start, unpacked })), ..file })
}

/// An archive that is missing is empty, as a directory is. One that has parts and no index is damaged.
pub(super) async fn require_gone(storage: &Storage, archive: &Location) -> Result<()> {
    let is_gone = storage.adapter(archive)?.list(archive).await?.is_empty();
    if is_gone { Ok(()) } else { Err(Error::FileGone(archive.child(har::INDEX))) }
}
