//! The bytes of a table's file for a format to read, from whatever store holds it.

mod download;
mod object;
mod version;

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use skep_formats::Source;
use skep_storage::{Content, FileInfo};
use skep_table::{DataFile, Warehouse};

use self::download::Download;
use self::object::Object;
pub(crate) use self::version::Version;
use crate::{Error, Result, stack};

/// An object of up to this size is fetched whole, since a second request would take longer than the rest of its bytes.
const SMALL_OBJECT_BYTES: u64 = 1 << 20;

/// Where the bytes of an open file come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Supply {
    /// This machine's disk.
    Disk,
    /// A distant store, which has sent them all.
    Fetched,
    /// A distant store, for which a read may have to wait.
    Network,
}

/// An open file of a snapshot.
pub(crate) struct Input {
    pub(crate) source: Box<dyn Source>,
    pub(crate) supply: Supply,
}

impl Input {
    /// `ahead` is a range that will be read from its start to its end.
    pub(crate) async fn open(warehouse: &Warehouse, file: &DataFile, ahead: Option<Range<u64>>) -> Result<Self> {
        let DataFile { location, size, modified, tag, .. } = file.clone();
        let content = match warehouse.storage().listed_content(&FileInfo { location, size, modified, tag })? {
            Some(content) => content,
            None => warehouse.open_file(file).await?,
        };
        let object = match content {
            Content::File(local) => return Ok(Self { source: Box::new(local), supply: Supply::Disk }),
            Content::Object { store, meta } => Object::new(warehouse.clone(), file.clone(), store, meta),
        };
        if file.size <= SMALL_OBJECT_BYTES {
            let mut bytes = Vec::with_capacity(file.size as usize);
            object.fetch(0..file.size, |piece| bytes.extend_from_slice(&piece)).await?;
            return Ok(Self { source: Box::new(Cursor::new(bytes)), supply: Supply::Fetched });
        }
        Ok(Self { source: Box::new(Download::new(Arc::new(object), ahead)), supply: Supply::Network })
    }
}

impl Supply {
    /// Runs work that reads the file. Work that may wait gets a thread of its own, as the runtime's do the fetching.
    pub(crate) async fn run<T: Send + 'static>(self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        if self != Self::Network {
            return Ok(work());
        }
        let done = SpawnedTask::spawn_blocking(|| stack::with_ample_room(work)).join_unwind().await;
        done.map_err(|stopped| Error::io("read a file")(stopped.into()))
    }
}
