//! A file system that may forget whatever was not synced.
//!
//! A file's bytes last once the file is synced. A change to a directory lasts once that directory is synced, and a move
//! once both are. Any other change may be kept or lost, each on its own. A move is kept or lost as a whole, and is lost
//! if the directory that it leads into is.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use rand::Rng;
use skep_storage::object_store::memory::InMemory;
use skep_storage::object_store::{ObjectStore, ObjectStoreExt};
use skep_storage::{Content, Entry, EntryKind, Error, FileInfo, FileWriter, Location, Result, StorageAdapter};

type Inode = usize;
type Link = (Inode, String);
type Links = BTreeMap<Link, Inode>;

const ROOT: Inode = 0;

#[derive(Debug, Default)]
pub(crate) struct Disk(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    last_inode: Inode,
    files: BTreeMap<Inode, Vec<u8>>,
    unsynced_files: HashSet<Inode>,
    links: Links,
    /// The links as they were at the last loss of power, and the steps since.
    base: Links,
    log: Vec<Step>,
    syncs: usize,
}

/// An inode is linked, unlinked or moved.
#[derive(Debug)]
struct Step {
    inode: Inode,
    from: Option<Link>,
    to: Option<Link>,
    /// The directories that have to be synced for it to last.
    unsynced: Vec<Inode>,
}

impl Step {
    fn apply(&self, links: &mut Links) {
        if self.to.as_ref().is_some_and(|to| links.contains_key(to) || !is_reachable(links, to.0)) {
            return;
        }
        if self.from.is_some() {
            links.retain(|_, inode| *inode != self.inode);
        }
        links.extend(self.to.clone().map(|to| (to, self.inode)));
    }
}

fn is_reachable(links: &Links, inode: Inode) -> bool {
    inode == ROOT || links.iter().any(|((parent, _), child)| *child == inode && is_reachable(links, *parent))
}

impl Disk {
    /// How many files and directories were synced since this was last asked.
    pub(crate) fn take_syncs(&self) -> usize {
        std::mem::take(&mut self.0.lock().unwrap().syncs)
    }

    /// Each unsynced change is kept with this probability.
    pub(crate) fn lose_power(&self, kept: f64, random: &mut impl Rng) {
        let state = &mut *self.0.lock().unwrap();
        for step in std::mem::take(&mut state.log) {
            if step.unsynced.is_empty() || random.random_bool(kept) {
                step.apply(&mut state.base);
            }
        }
        state.links = state.base.clone();
        state.files.extend(state.unsynced_files.drain().map(|inode| (inode, b"garbage\n".into())));
    }
}

impl State {
    fn find(&self, location: &Location) -> Option<Inode> {
        let mut names = location.path().split('/').filter(|name| !name.is_empty());
        names.try_fold(ROOT, |directory, name| self.links.get(&(directory, name.into())).copied())
    }

    fn link(&self, location: &Location) -> Result<Link> {
        let directory = self.find(&location.join("..")).ok_or("its directory is missing");
        Ok((directory.map_err(Error::failed("create", location))?, location.name().into()))
    }

    fn entry(&self, name: &str, inode: Inode) -> Entry {
        let Some(bytes) = self.files.get(&inode) else { return Entry::directory(name.into()) };
        let modified = SystemTime::UNIX_EPOCH + Duration::from_secs(inode as u64);
        Entry { name: name.into(), kind: EntryKind::File, size: bytes.len() as u64, modified }
    }

    fn entries(&self, directory: Inode) -> Vec<Entry> {
        let links = self.links.range((directory, String::new())..(directory + 1, String::new()));
        links.map(|((_, name), inode)| self.entry(name, *inode)).collect()
    }

    fn take_step(&mut self, inode: Inode, from: Option<Link>, to: Option<Link>) {
        let step = Step { inode, unsynced: from.iter().chain(&to).map(|link| link.0).collect(), from, to };
        step.apply(&mut self.links);
        self.log.push(step);
    }

    fn create(&mut self, location: &Location) -> Result<Inode> {
        self.last_inode += 1;
        self.take_step(self.last_inode, None, Some(self.link(location)?));
        Ok(self.last_inode)
    }

    fn delete(&mut self, location: &Location) -> Result<()> {
        if let Some(inode) = self.find(location) {
            self.take_step(inode, Some(self.link(location)?), None);
        }
        Ok(())
    }

    /// A merge of two directories is durable before the source is removed.
    fn rename(&mut self, from: &Location, to: &Location) -> Result<()> {
        let Some(source) = self.find(from) else { return Ok(()) };
        let Some(target) = self.find(to) else {
            self.take_step(source, Some(self.link(from)?), Some(self.link(to)?));
            return Ok(());
        };
        if self.files.contains_key(&source) || self.files.contains_key(&target) {
            return Err(Error::AlreadyExists(to.clone()));
        }
        for entry in self.entries(source) {
            self.rename(&from.child(&entry.name), &to.child(&entry.name))?;
        }
        [source, target].into_iter().for_each(|directory| self.sync(directory));
        self.delete(from)
    }

    fn sync(&mut self, inode: Inode) {
        self.syncs += 1;
        self.unsynced_files.remove(&inode);
        self.log.iter_mut().for_each(|step| step.unsynced.retain(|directory| *directory != inode));
    }
}

#[async_trait]
impl StorageAdapter for Disk {
    fn object_store(&self, _: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(InMemory::new()))
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        let state = self.0.lock().unwrap();
        Ok(state.find(location).map(|inode| state.entry(location.name(), inode)))
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        let state = self.0.lock().unwrap();
        Ok(state.find(directory).map(|inode| state.entries(inode)).unwrap_or_default())
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        let Some(Entry { size, modified, .. }) = self.stat(location).await? else { return Ok(None) };
        let bytes = self.0.lock().map(|state| state.files[&state.find(location).unwrap()].clone()).unwrap();
        let (store, key) = (self.object_store(location)?, location.key()?);
        store.put(&key, bytes.into()).await.unwrap();
        let meta = store.head(&key).await.unwrap();
        Ok(Some((FileInfo::new(location.clone(), size, modified), Content::Object { store, meta })))
    }

    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        let mut state = self.0.lock().unwrap();
        let inode = state.create(location)?;
        state.files.insert(inode, Vec::new());
        Ok(Box::new(Writer(self.0.clone(), inode)))
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        let mut state = self.0.lock().unwrap();
        let missing: Vec<_> = directory.ancestors().take_while(|above| state.find(above).is_none()).collect();
        missing.iter().rev().try_for_each(|directory| state.create(directory).map(drop))?;
        Ok(missing)
    }

    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        self.0.lock().unwrap().rename(from, to)
    }

    async fn delete(&self, location: &Location) -> Result<()> {
        self.0.lock().unwrap().delete(location)
    }

    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        if self.list(directory).await?.is_empty() { self.delete(directory).await } else { Ok(()) }
    }

    async fn sync(&self, locations: &[Location]) -> Result<()> {
        let mut state = self.0.lock().unwrap();
        for location in locations {
            if let Some(inode) = state.find(location) {
                state.sync(inode);
            }
        }
        Ok(())
    }
}

struct Writer(Arc<Mutex<State>>, Inode);

#[async_trait]
impl FileWriter for Writer {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        let mut state = self.0.lock().unwrap();
        state.unsynced_files.insert(self.1);
        state.files.entry(self.1).or_default().extend(bytes);
        Ok(())
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
