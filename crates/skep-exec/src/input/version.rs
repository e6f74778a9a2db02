//! Telling any two versions of a file apart, even if a program gave both the same name, size and time.

use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use skep_storage::Content;
use skep_table::{DataFile, Warehouse};

#[derive(Debug)]
pub(crate) enum Version {
    /// An object's entity tag.
    Tag(String),
    /// A local file's inode, and when that last changed, since 1970.
    Inode(u64, Duration),
}

impl Version {
    /// `None` if the store cannot tell, or the file is gone.
    pub(crate) async fn of(warehouse: &Warehouse, file: &DataFile) -> Option<Self> {
        if let Some(tag) = &file.tag {
            return Some(Self::Tag(tag.clone()));
        }
        match warehouse.open_file(file).await.ok()? {
            Content::Object { meta, .. } => meta.e_tag.map(Self::Tag),
            Content::File(local) => {
                let found = local.metadata().ok()?;
                let changed = Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
                Some(Self::Inode(found.ino(), changed))
            }
        }
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tag(tag) => f.write_str(tag),
            Self::Inode(inode, changed) => write!(f, "{inode}@{}", changed.as_nanos()),
        }
    }
}
