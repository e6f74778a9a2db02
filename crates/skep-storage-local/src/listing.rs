//! Reading directories.

use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::time::SystemTime;

use skep_storage::{Entry, EntryKind, Error, FileInfo, Location, Result, is_hidden};

use crate::paths::{if_present, path};

/// The entries with wanted names. Others cost no system call.
pub(crate) fn entries(directory: &Location, wanted: impl Fn(&str) -> bool) -> Result<Vec<Entry>> {
    let failed = Error::failed("list", directory);
    let reader = match fs::read_dir(path(directory)?) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(&failed)?,
    };
    let mut entries = Vec::new();
    for item in reader {
        let item = item.map_err(&failed)?;
        match item.file_name().into_string() {
            // An entry that is removed during the listing is left out.
            Ok(name) if wanted(&name) => entries.extend(if_present(describe(name, &item)).map_err(&failed)?.flatten()),
            Err(name) if !is_hidden(&name.to_string_lossy()) => {
                return Err(failed(io::Error::other(format!("the name {name:?} is not UTF-8"))));
            }
            _ => {}
        }
    }
    Ok(entries)
}

fn describe(name: String, item: &DirEntry) -> io::Result<Option<Entry>> {
    let kind = item.file_type()?;
    if kind.is_dir() {
        return Ok(Some(Entry::directory(name)));
    }
    let metadata = if kind.is_symlink() { fs::metadata(item.path()) } else { item.metadata() };
    Ok(entry(name, &metadata?))
}

/// Gives `None` for pipes, sockets and devices, which hold no rows.
pub(crate) fn entry(name: String, metadata: &Metadata) -> Option<Entry> {
    if metadata.is_dir() {
        return Some(Entry::directory(name));
    }
    let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    metadata.is_file().then_some(Entry { name, kind: EntryKind::File, size: metadata.len(), modified })
}

/// Goes depth first, so that a cycle of links soon meets the system's limit on them and is an error.
pub(crate) fn data_files(top: &Location) -> Result<Vec<FileInfo>> {
    let (mut files, mut below) = (Vec::new(), Vec::new());
    if let Err(error) = add_children(top, &mut files, &mut below) {
        // As in Hive, a location that names a file gives that file.
        let metadata = fs::metadata(path(top)?).ok().filter(Metadata::is_file);
        let Entry { size, modified, .. } = metadata.and_then(|file| entry(String::new(), &file)).ok_or(error)?;
        return Ok(vec![FileInfo::new(top.clone(), size, modified)]);
    }
    while let Some(directory) = below.pop() {
        add_children(&directory, &mut files, &mut below)?;
    }
    Ok(files)
}

fn add_children(directory: &Location, files: &mut Vec<FileInfo>, directories: &mut Vec<Location>) -> Result<()> {
    for Entry { name, kind, size, modified } in entries(directory, |name| !is_hidden(name))? {
        match kind {
            EntryKind::File => files.push(FileInfo::new(directory.child(&name), size, modified)),
            EntryKind::Directory => directories.push(directory.child(&name)),
        }
    }
    Ok(())
}
