//! A move that never replaces and can be repeated, within a file system or across two.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, CWD, RenameFlags, access, renameat_with};
use rustix::io::Errno;

use crate::paths::{device, if_present, sync};

pub(crate) enum Failure {
    InTheWay(PathBuf),
    Io(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub(crate) fn rename(from: &Path, to: &Path) -> Result<(), Failure> {
    let Err(error) = rename_if_free(from, to) else { return Ok(()) };
    let Some(source) = if_present(fs::symlink_metadata(from))? else { return Ok(()) };
    match if_present(fs::symlink_metadata(to))? {
        Some(_) if source.is_dir() && to.is_dir() => merge(from, to),
        // Across file systems, an equal file is the copy that an earlier attempt made.
        Some(target) if error == Errno::XDEV && are_equal((from, &source), (to, &target))? => {
            Ok(remove_copied(from, to)?)
        }
        Some(_) => Err(Failure::InTheWay(to.into())),
        None if !matches!(error, Errno::XDEV | Errno::BUSY) => Err(Failure::Io(error.into())),
        None if source.is_dir() => {
            fs::create_dir(to)?;
            sync(&to.with_file_name(""))?;
            merge(from, to)
        }
        None => {
            copy(from, &source, to)?;
            Ok(remove_copied(from, to)?)
        }
    }
}

fn rename_if_free(from: &Path, to: &Path) -> Result<(), Errno> {
    match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // Some network file systems lack the flag. Skep's own writers are kept apart by their locks.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) if to.symlink_metadata().is_ok() => Err(Errno::EXIST),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => rustix::fs::rename(from, to),
        other => other,
    }
}

fn merge(from: &Path, to: &Path) -> Result<(), Failure> {
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        rename(&entry.path(), &to.join(entry.file_name()))?;
    }
    sync(to)?;
    Ok(spare_mount_point(fs::remove_dir(from))?)
}

/// A mount point cannot be removed, so it stays, empty.
pub(crate) fn spare_mount_point(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == ErrorKind::ResourceBusy { Ok(()) } else { Err(error) })
}

/// Copies under a hidden name first, so that `to` is whole as soon as it exists.
fn copy(from: &Path, source: &Metadata, to: &Path) -> io::Result<()> {
    if source.is_symlink() {
        return symlink(fs::read_link(from)?, to);
    }
    let partial = to.with_file_name(format!(".skep-copy-{}", source.ino()));
    if_present(fs::remove_file(&partial))?;
    fs::copy(from, &partial)?;
    let file = File::open(&partial)?;
    file.set_modified(source.modified()?)?;
    file.sync_all()?;
    Ok(rename_if_free(&partial, to)?)
}

fn remove_copied(from: &Path, to: &Path) -> io::Result<()> {
    sync(&to.with_file_name(""))?;
    fs::remove_file(from)
}

fn are_equal((a, a_info): (&Path, &Metadata), (b, b_info): (&Path, &Metadata)) -> io::Result<bool> {
    if a_info.is_symlink() && b_info.is_symlink() {
        return Ok(fs::read_link(a)? == fs::read_link(b)?);
    }
    if !(a_info.is_file() && b_info.is_file() && a_info.len() == b_info.len()) {
        return Ok(false);
    }
    let (mut a, mut b, mut other) = (BufReader::with_capacity(1 << 20, File::open(a)?), File::open(b)?, Vec::new());
    loop {
        let piece = a.fill_buf()?;
        other.resize(piece.len(), 0);
        b.read_exact(&mut other)?;
        if piece.is_empty() || piece != other {
            return Ok(piece.is_empty());
        }
        a.consume(other.len());
    }
}

/// The preferred trash if it is on the file system of `path`. Otherwise one that only this user can read, in the
/// highest directory above `path` on that file system that allows it. Failing that, files are copied to the preferred.
pub(crate) fn trash_root(path: &Path, preferred: Option<&Path>) -> io::Result<PathBuf> {
    let own_device = device(path)?;
    let is_near = |other: &Path| device(other).is_ok_and(|device| device == own_device);
    if let Some(preferred) = preferred.filter(|preferred| is_near(preferred)) {
        return Ok(preferred.into());
    }
    let above = path.ancestors().skip(1).take_while(|above| is_near(above));
    let Some(top) = above.filter(|above| access(*above, Access::WRITE_OK).is_ok()).last() else {
        return preferred.map(Path::to_owned).ok_or(Errno::ACCESS.into());
    };
    let root = top.join(format!(".skep-trash-{}", rustix::process::getuid().as_raw()));
    DirBuilder::new().recursive(true).mode(0o700).create(&root)?;
    Ok(root)
}
