use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::ObjectStore;

use crate::bucket::{Bucket, Paging, Plain};
use crate::objects::{CONCURRENT_REQUESTS, Objects, Upload, data_files};
use crate::{Content, Entry, EntryKind, FileInfo, Location, Result, is_hidden};

/// With its last piece such a file stays below the 5 GB that S3 copies in one request.
const LARGEST_OBJECT: u64 = 4_000_000_000;

/// The way to the stores of one URL scheme.
///
/// Only [`object_store`](Self::object_store) is required. The defaults suit a store of flat keys whose writes are
/// durable once acknowledged. A store that is down or forbids a call is an error, never an empty answer.
#[async_trait]
pub trait StorageAdapter: Debug + Send + Sync {
    /// The store that holds a location, under the key [`Location::key`].
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>>;

    /// The same store, for the defaults that list, move and delete.
    fn bucket(&self, location: &Location) -> Result<Arc<dyn Bucket>> {
        Ok(Arc::new(Plain(self.object_store(location)?)))
    }

    /// The one spelling that all names of a place share, whether or not it exists. Locks and guards compare these.
    fn canonical(&self, location: &Location) -> Result<Location> {
        Ok(location.clone())
    }

    /// Whether directories exist apart from their files, and a move keeps a file's time.
    fn has_directories(&self) -> bool {
        false
    }

    /// What is at a location, if anything.
    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        Objects(self.bucket(location)?).stat(location).await
    }

    /// The entries of a directory, hidden ones too, in any order. A missing directory has none.
    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        Objects(self.bucket(directory)?).list(directory).await
    }

    /// For each directory, the files at any depth that Hive would read, in any order. It skips all that
    /// [is hidden](is_hidden) below the directory. A location that names a file gives that file.
    async fn list_data_files(&self, directories: &[Location]) -> Result<Vec<Vec<FileInfo>>> {
        let bucket = directories.first().filter(|_| !self.has_directories()).map(|first| self.bucket(first));
        if bucket.transpose()?.is_some_and(|bucket| bucket.paging() != Paging::None) {
            return data_files(directories, &|directory| self.bucket(directory)).await;
        }
        let walks = (0..directories.len()).map(|index| walk(self, &directories[index]));
        stream::iter(walks).buffered(CONCURRENT_REQUESTS).try_collect().await
    }

    /// Opens a file and tells which version it is, or gives `None` if it is missing.
    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        Objects(self.bucket(location)?).open(location).await
    }

    /// Starts a new file in an existing directory, under a name that is not in use.
    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        Ok(Box::new(Upload::new(self.object_store(location)?, location)?))
    }

    /// The size from which a write goes on in another file.
    fn full_file_size(&self) -> u64 {
        if self.has_directories() { u64::MAX } else { LARGEST_OBJECT }
    }

    /// Discards what the store holds of files in a directory that were never finished, and that no listing shows.
    async fn abort_uploads(&self, directory: &Location) -> Result<()> {
        Objects(self.bucket(directory)?).abort_uploads(directory).await
    }

    /// Creates a directory and those above it, and gives the ones that were missing.
    async fn create_directory(&self, _directory: &Location) -> Result<Vec<Location>> {
        Ok(Vec::new())
    }

    /// Makes a directory exist while it is empty, on a store that [has no directories](Self::has_directories).
    async fn mark_directory(&self, directory: &Location) -> Result<()> {
        Objects(self.bucket(directory)?).mark(directory).await
    }

    /// Fails if it is plain that the directory cannot be created, or that entries cannot be added to it and removed.
    /// A write asks before it commits, since afterwards it cannot turn back.
    async fn check_writable(&self, _directory: &Location) -> Result<()> {
        Ok(())
    }

    /// Fails if it is plain that [`delete`](Self::delete) would stop at something inside a directory.
    async fn check_deletable(&self, _directory: &Location) -> Result<()> {
        Ok(())
    }

    /// Moves a file or directory within a store, into an existing directory.
    ///
    /// It never replaces: directories are merged, and another file in the way is
    /// [`AlreadyExists`](crate::Error::AlreadyExists). It can be repeated after being cut short at any point, so a
    /// missing source is a success.
    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        Objects(self.bucket(from)?).rename(from, to).await
    }

    /// Whether [`rename`](Self::rename) between two places on one store is as safe and cheap as the store can make it.
    async fn can_rename(&self, _from: &Location, _to: &Location) -> Result<bool> {
        Ok(true)
    }

    /// Deletes a file, or a directory with all that it holds. A missing one is a success.
    async fn delete(&self, location: &Location) -> Result<()> {
        Objects(self.bucket(location)?).delete(location).await
    }

    /// Removes a directory if it exists and is empty.
    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        Objects(self.bucket(directory)?).remove_if_empty(directory).await
    }

    /// Makes the bytes of these finished files, and the entries of these directories, survive a loss of power.
    /// Those that are missing are skipped.
    async fn sync(&self, _locations: &[Location]) -> Result<()> {
        Ok(())
    }

    /// A hidden directory on the same store to which files from a location can be moved. `preferred` is the warehouse's
    /// own trash, which may be on any store.
    async fn trash_root(&self, location: &Location, preferred: &Location) -> Result<Location> {
        Ok(if location.is_on_store_of(preferred) { preferred.clone() } else { location.root().child(".skep-trash") })
    }
}

/// A file that is being written. It is durable after [`finish`](Self::finish) and [`StorageAdapter::sync`].
#[async_trait]
pub trait FileWriter: Send {
    /// Appends bytes. Large pieces are cheaper than small ones.
    async fn write(&mut self, bytes: Bytes) -> Result<()>;

    /// Completes the file.
    async fn finish(self: Box<Self>) -> Result<()>;
}

async fn walk(adapter: &(impl StorageAdapter + ?Sized), top: &Location) -> Result<Vec<FileInfo>> {
    let (mut files, mut directories) = (Vec::new(), vec![top.clone()]);
    while let Some(directory) = directories.pop() {
        let entries = adapter.list(&directory).await?;
        if entries.is_empty()
            && directory == *top
            && let Some(Entry { kind: EntryKind::File, size: size @ 1.., modified, .. }) = adapter.stat(top).await?
        {
            return Ok(vec![FileInfo::new(directory, size, modified)]);
        }
        for entry in entries.into_iter().filter(|entry| !is_hidden(&entry.name)) {
            let location = directory.child(&entry.name);
            match entry.kind {
                EntryKind::File => files.push(FileInfo::new(location, entry.size, entry.modified)),
                EntryKind::Directory => directories.push(location),
            }
        }
    }
    Ok(files)
}
