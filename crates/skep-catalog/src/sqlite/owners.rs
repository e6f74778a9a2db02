//! Telling whether a write's owner lives.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Error, Lease, Result, WriteId};

type Held = Arc<Mutex<HashSet<WriteId>>>;

#[derive(Debug)]
pub(super) enum Owners {
    /// The owner locks a file in this directory, and the operating system unlocks it when the owner dies.
    LockFiles(PathBuf),
    InMemory(Held),
}

impl Owners {
    /// The write's lease, unless someone holds it.
    pub(super) fn try_lease(&self, id: WriteId) -> Result<Option<Lease>> {
        match self {
            Self::LockFiles(directory) => {
                let path = directory.join(id.0.to_string());
                let file = open_lock_file(directory, &path).map_err(Error::io(&path))?;
                match file.try_lock() {
                    Ok(()) => Ok(Some(Lease::new(id, file))),
                    Err(TryLockError::WouldBlock) => Ok(None),
                    Err(TryLockError::Error(source)) => Err(Error::Io { path, source }),
                }
            }
            Self::InMemory(held) => {
                let free = held.lock().unwrap_or_else(PoisonError::into_inner).insert(id);
                Ok(free.then(|| Lease::new(id, Holder { id, held: Arc::clone(held) })))
            }
        }
    }

    /// Tidies up after a write that has ended. Before that, a second file of the same name could get a second owner.
    pub(super) fn forget(&self, id: WriteId) {
        if let Self::LockFiles(directory) = self {
            // An empty file that stays behind does no harm.
            let _ = fs::remove_file(directory.join(id.0.to_string()));
        }
    }
}

/// Reading is enough to lock a file, which matters when it is another user's.
fn open_lock_file(directory: &Path, path: &Path) -> std::io::Result<File> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(directory)?;
            File::create(path)
        }
        other => other,
    }
}

#[derive(Debug)]
struct Holder {
    id: WriteId,
    held: Held,
}

impl Drop for Holder {
    fn drop(&mut self) {
        self.held.lock().unwrap_or_else(PoisonError::into_inner).remove(&self.id);
    }
}
