//! What listing and opening give.

use std::sync::Arc;
use std::time::SystemTime;

use object_store::{ObjectMeta, ObjectStore};

use crate::Location;

/// Whether Hive skips a file or directory of this name.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

/// A file or directory in a directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// Its name, which is one segment.
    pub name: String,
    /// What it is, after following any symbolic link.
    pub kind: EntryKind,
    /// A file's length in bytes, and 0 for a directory.
    pub size: u64,
    /// When a file was last written, and the epoch for a directory.
    pub modified: SystemTime,
}

impl Entry {
    /// The entry of a directory.
    pub fn directory(name: String) -> Self {
        Self { name, kind: EntryKind::Directory, size: 0, modified: SystemTime::UNIX_EPOCH }
    }
}

/// What an [`Entry`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    /// A file or object.
    File,
    /// A directory, or a prefix that has objects.
    Directory,
}

/// A file, with what tells one version of it from another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileInfo {
    /// Where it is.
    pub location: Location,
    /// Its length in bytes.
    pub size: u64,
    /// When it was last written.
    pub modified: SystemTime,
    /// Its entity tag, if the store's listings have them. Such a file is read with no request to open it.
    pub tag: Option<String>,
}

impl FileInfo {
    /// A file with no entity tag.
    pub fn new(location: Location, size: u64, modified: SystemTime) -> Self {
        Self { location, size, modified, tag: None }
    }
}

/// The way to a file's bytes.
#[derive(Debug)]
pub enum Content {
    /// An open file on this machine.
    File(std::fs::File),
    /// An object to read by ranges. Pass the entity tag in `meta` with each request to be sure of one version.
    Object {
        /// Its store.
        store: Arc<dyn ObjectStore>,
        /// Its key, size and version.
        meta: ObjectMeta,
    },
}
