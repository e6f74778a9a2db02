use std::fs::File;
use std::io::Write;

use async_trait::async_trait;
use bytes::Bytes;
use skep_storage::{Error, FileWriter, Location, Result};

use crate::paths::path;

/// Opens its file for each piece, so that a write to thousands of partitions needs no descriptor for each.
pub(crate) struct LocalWriter {
    location: Location,
    created: bool,
}

impl LocalWriter {
    pub(crate) fn new(location: &Location) -> Self {
        Self { location: location.clone(), created: false }
    }
}

#[async_trait]
impl FileWriter for LocalWriter {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let failed = Error::failed("write", &self.location);
        let file = File::options().append(true).create_new(!self.created).open(path(&self.location)?);
        let mut file = file.map_err(&failed)?;
        self.created = true;
        file.write_all(&bytes).map_err(failed)
    }

    async fn finish(mut self: Box<Self>) -> Result<()> {
        if self.created { Ok(()) } else { self.write(Bytes::new()).await }
    }
}
