//! Questions about paths that may not exist.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;
use skep_storage::{Error, Location, Result};

pub(crate) fn path(location: &Location) -> Result<&Path> {
    if location.authority().is_empty() {
        return Ok(Path::new(location.path()));
    }
    let reason = "a local location has no host: write file:/path or file:///path";
    Err(Error::InvalidLocation { text: location.to_string(), reason })
}

/// Turns "there is no such file" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// The path itself or the closest directory above it that exists. A link counts even if its target is missing.
pub(crate) fn nearest_existing(path: &Path) -> io::Result<(&Path, Metadata)> {
    for above in path.ancestors() {
        if let Some(metadata) = if_present(fs::symlink_metadata(above))? {
            return Ok((above, metadata));
        }
    }
    Err(Errno::NOENT.into())
}

/// Follows all symbolic links, also one whose target is missing, and keeps the part that does not exist.
pub(crate) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let (existing, _) = nearest_existing(path)?;
    let mut real = match if_present(existing.canonicalize())? {
        Some(real) => real,
        // The system reports a cycle of links as an error above, so this recursion ends.
        None => resolve(&existing.with_file_name("").join(fs::read_link(existing)?))?,
    };
    real.extend(path.components().skip(existing.components().count()));
    Ok(real)
}

/// The file system that holds a path, or would.
pub(crate) fn device(path: &Path) -> io::Result<u64> {
    Ok(nearest_existing(path)?.1.dev())
}

pub(crate) fn sync(path: &Path) -> io::Result<()> {
    match if_present(File::open(path).and_then(|file| file.sync_all())) {
        // Some file systems cannot sync a directory, and one that may not be read cannot be opened for it.
        Err(error)
            if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::InvalidInput) && path.is_dir() =>
        {
            Ok(())
        }
        other => other.map(drop),
    }
}
