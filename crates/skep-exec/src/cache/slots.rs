//! A fixed number of files, among which a key has just two places. So the size is bounded with no index and no lock.
//!
//! A file holds a checksum, the key and the result. One that is torn by a crash or by two writers is a miss.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

/// Half the space is for results of up to this size, which most are.
const SMALL_BYTES: u64 = 64 << 10;
const HEADER_BYTES: usize = 4 + 32;

pub(super) struct Slots {
    directory: PathBuf,
    most_bytes: u64,
    largest: u64,
}

impl Slots {
    pub(super) fn new(directory: &Path, most_bytes: u64, largest: u64) -> Self {
        Self { directory: of_this_user(directory), most_bytes, largest: largest.min(most_bytes / 2) }
    }

    pub(super) fn largest(&self) -> u64 {
        self.largest
    }

    /// The key's file among those for results of up to this size.
    fn path(&self, key: &[u8; 32], room: u64) -> Option<PathBuf> {
        let slots = (self.most_bytes / 2).checked_div(room)?;
        let slot = u64::from_le_bytes(*key.first_chunk()?).checked_rem(slots)?;
        Some(self.directory.join(format!("{}-{slot}", if room <= SMALL_BYTES { "small" } else { "large" })))
    }

    fn rooms(&self) -> [u64; 2] {
        [SMALL_BYTES.min(self.largest), self.largest]
    }

    pub(super) fn read(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        self.rooms().into_iter().find_map(|room| {
            let (mut file, mut header, mut result) =
                (File::open(self.path(key, room)?).ok()?, [0; HEADER_BYTES], Vec::new());
            file.read_exact(&mut header).ok()?;
            (header[4..] == *key && file.metadata().ok()?.uid() == geteuid().as_raw()).then_some(())?;
            file.take(room).read_to_end(&mut result).ok()?;
            (header == Self::header(key, &result)).then_some(result)
        })
    }

    /// A result that cannot be kept is only computed again.
    pub(super) fn write(&self, key: &[u8; 32], result: &[u8]) {
        let room = self.rooms().into_iter().find(|room| (HEADER_BYTES + result.len()) as u64 <= *room);
        if let Some(path) = room.and_then(|room| self.path(key, room)) {
            drop(self.write_file(&path, &[&Self::header(key, result), result].concat()));
        }
    }

    fn write_file(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        DirBuilder::new().mode(0o700).recursive(true).create(&self.directory)?;
        if fs::symlink_metadata(&self.directory)?.uid() != geteuid().as_raw() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        OpenOptions::new().write(true).create(true).truncate(true).open(path)?.write_all(bytes)
    }

    fn header(key: &[u8; 32], result: &[u8]) -> [u8; HEADER_BYTES] {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(key);
        checksum.update(result);
        let mut header = [0; HEADER_BYTES];
        header[..4].copy_from_slice(&checksum.finalize().to_le_bytes());
        header[4..].copy_from_slice(key);
        header
    }

    pub(super) fn clear(directory: &Path) {
        drop(fs::remove_dir_all(of_this_user(directory)));
    }
}

/// Users of the machine do not share results, as they may not be allowed to read the same files.
fn of_this_user(directory: &Path) -> PathBuf {
    let mut name = directory.as_os_str().to_owned();
    name.push(format!("-{}", geteuid().as_raw()));
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_stay_within_the_size_and_a_torn_one_is_a_miss() {
        let scratch = tempfile::tempdir().unwrap();
        let slots = Slots::new(&scratch.path().join("cache"), 1 << 20, 200_000);
        for n in 0..100 {
            slots.write(&[n; 32], &vec![n; usize::from(n) * 3000]);
            assert_eq!(slots.read(&[n; 32]).is_some(), n <= 66, "{n}");
        }
        let files = Vec::from_iter(fs::read_dir(&slots.directory).unwrap().map(|entry| entry.unwrap().path()));
        assert!(files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() <= 1 << 20);
        files.iter().for_each(|file| File::options().write(true).open(file).unwrap().set_len(100).unwrap());
        assert_eq!((1..100).filter_map(|n| slots.read(&[n; 32])).count(), 0);
    }
}
