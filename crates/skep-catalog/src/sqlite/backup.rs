//! Copies of a catalog that is in use.

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use rusqlite::Connection;

use super::SqliteCatalog;
use crate::{Error, Result};

/// Whoever opened a copy that knew of running writes would repeat their moves on the live files.
const FORGET_JOURNAL: &str = "DELETE FROM writes; DELETE FROM scratch; DELETE FROM commits; VACUUM";

impl SqliteCatalog {
    /// The copy is made under a hidden name, so that a file of the given name is always whole.
    pub(super) fn write_backup(&self, file: &Path) -> Result<()> {
        let failed = Error::io(file);
        let directory = std::path::absolute(file).map_err(&failed)?.with_file_name("");
        let draft = tempfile::Builder::new().prefix(".skep-").tempfile_in(&directory).map_err(&failed)?;
        let name = draft.path().to_str().ok_or_else(|| failed(ErrorKind::InvalidFilename.into()))?;
        self.connection().execute("VACUUM INTO ?", [name])?;
        let copy = Connection::open(draft.path())?;
        copy.pragma_update(None, "synchronous", "OFF")?;
        self.home.store(&copy)?;
        copy.execute_batch(FORGET_JOURNAL)?;
        copy.close().map_err(|(_, error)| error)?;
        draft.as_file().sync_all().map_err(&failed)?;
        draft.persist_noclobber(file).map_err(|refusal| failed(refusal.error))?;
        File::open(directory).and_then(|directory| directory.sync_all()).map_err(failed)
    }

    pub(super) fn read_backup(&self, file: &Path) -> Result<Self> {
        let backup = Self::open_existing(file, true)?;
        let verdict: String = backup.connection().pragma_query_value(None, "quick_check", |row| row.get(0))?;
        if verdict != "ok" {
            return Err(Error::io(file)(std::io::Error::new(ErrorKind::InvalidData, verdict)));
        }
        Ok(Self { home: self.home.or(backup.home), ..backup })
    }
}
