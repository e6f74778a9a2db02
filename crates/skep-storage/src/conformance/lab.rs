//! What the checks share.

use std::fmt::Debug;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::GetOptions;

use crate::objects::CONCURRENT_REQUESTS;
use crate::{Content, EntryKind, Location, StorageAdapter};

pub(super) type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// An adapter, and a directory that does not exist at first.
pub(super) struct Lab<'a> {
    pub(super) adapter: &'a dyn StorageAdapter,
    pub(super) root: Location,
}

pub(super) fn expect<A: PartialEq<B> + Debug, B: Debug>(what: &str, found: A, wanted: B) -> Outcome {
    if found == wanted { Ok(()) } else { Err(format!("{what}: expected {wanted:?}, found {found:?}").into()) }
}

impl Lab<'_> {
    pub(super) fn at(&self, path: &str) -> Location {
        self.root.join(path)
    }

    /// Writes files that each hold their own path.
    pub(super) async fn put(&self, paths: &[impl AsRef<str>]) -> Outcome {
        let mut directories: Vec<_> = paths.iter().map(|path| self.at(path.as_ref()).join("..")).collect();
        directories.dedup();
        for directory in &directories {
            self.adapter.create_directory(directory).await?;
        }
        let writes = paths.iter().map(|path| self.write(path.as_ref(), vec![path.as_ref().to_owned().into()]));
        stream::iter(writes).buffer_unordered(CONCURRENT_REQUESTS).try_collect().await
    }

    pub(super) async fn write(&self, path: &str, pieces: Vec<Bytes>) -> Outcome {
        let mut file = self.adapter.create_file(&self.at(path)).await?;
        for piece in pieces {
            file.write(piece).await?;
        }
        Ok(file.finish().await?)
    }

    /// A range of a file, or all of it.
    pub(super) async fn read(&self, path: &str, range: Option<Range<u64>>) -> Outcome<Bytes> {
        let (info, content) = self.adapter.open(&self.at(path)).await?.ok_or(format!("{path} is missing"))?;
        match content {
            Content::File(mut file) => {
                let (Range { start, end }, mut bytes) = (range.unwrap_or(0..info.size), Vec::new());
                file.seek(SeekFrom::Start(start))?;
                file.take(end - start).read_to_end(&mut bytes)?;
                Ok(bytes.into())
            }
            Content::Object { store, meta } => {
                let options = GetOptions::new().with_range(range).with_if_match(meta.e_tag);
                Ok(store.get_opts(&meta.location, options).await?.bytes().await?)
            }
        }
    }

    pub(super) async fn expect_text(&self, path: &str, text: &str) -> Outcome {
        expect(&format!("the bytes of {path}"), self.read(path, None).await?, text)
    }

    pub(super) async fn kind(&self, path: &str) -> Outcome<Option<EntryKind>> {
        Ok(self.adapter.stat(&self.at(path)).await?.map(|entry| entry.kind))
    }

    /// Checks a directory's entries, in order, with a slash after each directory.
    pub(super) async fn expect_entries(&self, path: &str, wanted: &[&str]) -> Outcome {
        let entries = self.adapter.list(&self.at(path)).await?.into_iter();
        let mut names: Vec<_> =
            entries.map(|entry| entry.name + if entry.kind == EntryKind::Directory { "/" } else { "" }).collect();
        names.sort();
        expect(&format!("the entries of '{path}'"), names, wanted)
    }

    /// The paths of each directory's data files, in order.
    pub(super) async fn data_files(&self, directories: &[impl AsRef<str>]) -> Outcome<Vec<Vec<String>>> {
        let directories: Vec<_> = directories.iter().map(|path| self.at(path.as_ref())).collect();
        let path = |location: &Location| location.relative_to(&self.root).unwrap_or(location.as_str()).to_owned();
        let listings = self.adapter.list_data_files(&directories).await?;
        let mut paths: Vec<Vec<_>> =
            listings.iter().map(|files| files.iter().map(|file| path(&file.location)).collect()).collect();
        paths.iter_mut().for_each(|paths| paths.sort());
        Ok(paths)
    }

    /// Checks all the data files that there are.
    pub(super) async fn expect_files(&self, wanted: &[&str]) -> Outcome {
        expect("the files", self.data_files(&[""]).await?.concat(), wanted)
    }

    pub(super) async fn rename(&self, from: &str, to: &str) -> crate::Result<()> {
        self.adapter.rename(&self.at(from), &self.at(to)).await
    }
}
