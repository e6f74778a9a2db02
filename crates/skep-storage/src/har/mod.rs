//! Hadoop archives: many files end to end in a few parts, with an index, in a directory whose name ends in `.har`.
//!
//! Every [`Storage`] serves `har://` locations for reading, on whatever store holds the archive.

mod adapter;
mod index;
mod window;

use std::collections::HashMap;
use std::io::Read;

use object_store::ObjectStoreExt;

pub(crate) use self::adapter::ArchiveAdapter;
pub use self::index::{Extent, Index, IndexFiles, Item};
pub use self::window::window;
use crate::{Content, EntryKind, Error, FileInfo, Location, Result, Storage};

/// The scheme of what is inside an archive.
pub const SCHEME: &str = "har";
/// What the name of an archive ends with.
pub const EXTENSION: &str = ".har";
/// The file that lists an archive's contents.
pub const INDEX: &str = "_index";
/// The file with the version, and with ranges of the index.
pub const MASTER_INDEX: &str = "_masterindex";

/// A path in an archive.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Address {
    /// The archive's directory, on the store that holds it.
    pub archive: Location,
    /// The path below the archive's root, with no slash at either end.
    pub path: String,
}

impl Address {
    /// Reads `har://SCHEME-HOST/DIRECTORY/NAME.har/PATH`. With no authority, the archive is on `fs.defaultFS`.
    pub fn parse(storage: &Storage, location: &Location) -> Result<Self> {
        let invalid = |reason| Error::InvalidLocation { text: location.to_string(), reason };
        let store = match location.authority().split_once('-') {
            Some((scheme, host)) => format!("{scheme}://{}/", host.trim_end_matches(':')),
            None if location.authority().is_empty() => {
                storage.configuration().get("fs.defaultFS")?.unwrap_or("file:/".into())
            }
            None => return Err(invalid("it must start with har://SCHEME-HOST, such as har://hdfs-prod:8020")),
        };
        let root = location.ancestors().find(|above| above.name().ends_with(EXTENSION));
        let root = root.ok_or_else(|| invalid("no part of its path ends in .har"))?;
        let path = location.relative_to(&root).unwrap_or_default().into();
        Ok(Self { archive: Location::parse(&store)?.root().join(root.path()), path })
    }

    /// The `har://` location, as Hive spells it.
    pub fn location(&self) -> Result<Location> {
        let host = Some(self.archive.authority()).filter(|host| !host.is_empty()).unwrap_or("localhost");
        let root = Location::parse(&format!("{SCHEME}://{}-{host}/", self.archive.scheme()))?;
        Ok(root.join(self.archive.path()).join(&self.path))
    }
}

/// An archive whose index has been read.
#[derive(Debug)]
pub struct Archive {
    location: Location,
    index: Index,
    parts: HashMap<String, FileInfo>,
}

impl Archive {
    /// Reads the archive in a directory, unless that has no index.
    pub async fn open(storage: &Storage, location: &Location) -> Result<Option<Self>> {
        let Some(index) = read(storage, &location.child(INDEX)).await? else { return Ok(None) };
        let master = read(storage, &location.child(MASTER_INDEX)).await?.unwrap_or_default();
        let index = Index::parse(&IndexFiles { master, index }).map_err(Error::failed("read the archive", location))?;
        let entries = storage.adapter(location)?.list(location).await?.into_iter();
        let parts = entries.filter(|entry| entry.kind == EntryKind::File).map(|entry| {
            let part = FileInfo::new(location.child(&entry.name), entry.size, entry.modified);
            (entry.name, part)
        });
        Ok(Some(Self { location: location.clone(), index, parts: parts.collect() }))
    }

    /// What it holds.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The part that holds a file. It is an error if that is missing or too short.
    pub fn part(&self, extent: &Extent) -> Result<&FileInfo> {
        let part = self.parts.get(&extent.part).filter(|part| part.size >= extent.bytes.end);
        let problem = || format!("{} is missing or cut short", extent.part);
        part.ok_or_else(|| Error::failed("read the archive", &self.location)(problem()))
    }
}

async fn read(storage: &Storage, file: &Location) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match storage.adapter(file)?.open(file).await? {
        None => return Ok(None),
        Some((_, Content::File(mut local))) => {
            local.read_to_end(&mut bytes).map_err(Error::failed("read", file))?;
        }
        Some((_, Content::Object { store, meta })) => {
            let whole = async { store.get(&meta.location).await?.bytes().await };
            bytes = whole.await.map_err(Error::failed("read", file))?.into();
        }
    }
    Ok(Some(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_names_the_store_that_holds_the_archive() {
        let parse = |text| Address::parse(&Storage::default(), &Location::parse(text).unwrap());
        for (text, archive, path) in [
            ("har://file-localhost/t/data.har", "file:/t/data.har", ""),
            ("har://hdfs-name-node:8020/a.har/data.har/h=1%3A/f", "hdfs://name-node:8020/a.har/data.har", "h=1%3A/f"),
            ("har://abfs-box@account/t.har/f", "abfs://box@account/t.har", "f"),
        ] {
            let address = parse(text).unwrap();
            assert_eq!((address.archive.as_str(), address.path.as_str()), (archive, path));
            assert_eq!(address.location().unwrap().as_str(), text);
        }
        assert_eq!(parse("har:///t.har/f").unwrap().archive.as_str(), "file:/t.har");
        assert!(parse("har://host/t.har").is_err() && parse("har://file-localhost/t").is_err());
    }
}
