use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream, try_join};
use object_store::ObjectStore;
use skep_storage::{
    Configuration, Content, Entry, EntryKind, Error, FileInfo, FileWriter, Location, Result, StorageAdapter, is_hidden,
};

use crate::client::Client;
use crate::cluster;
use crate::error::Error::Unsuitable;
use crate::namespace::{InTheWay, Status, if_present};
use crate::settings::Settings;
use crate::store::Store;
use crate::write::Upload;

/// The schemes that [`WebHdfsAdapter`] serves.
pub const SCHEMES: &[&str] = &["hdfs", "swebhdfs", "webhdfs"];

pub(crate) const CONCURRENT_CALLS: usize = 32;
/// HDFS's default limit on a name, in bytes.
const LONGEST_NAME: usize = 255;

/// The adapter for HDFS. It keeps one pool of connections for each cluster that it is asked about.
#[derive(Debug)]
pub struct WebHdfsAdapter {
    configuration: Configuration,
    /// By each spelling of a root that has been used.
    clients: Mutex<HashMap<Location, Arc<Client>>>,
}

impl WebHdfsAdapter {
    /// An adapter that reads the keys in `docs/hdfs.md` when it first meets each cluster.
    pub fn new(configuration: &Configuration) -> Result<Self> {
        Ok(Self { configuration: configuration.clone(), clients: Mutex::default() })
    }

    fn client(&self, location: &Location) -> Result<Arc<Client>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&location.root()) {
            return Ok(client.clone());
        }
        let cluster = cluster::resolve(&self.configuration, location)?;
        let client = match clients.get(&cluster.root) {
            Some(client) => client.clone(),
            None => {
                let settings = Settings::new(&self.configuration, &cluster)?;
                Arc::new(Client::new(cluster, settings).map_err(Error::failed("connect to", location))?)
            }
        };
        clients.extend([(client.root.clone(), client.clone()), (location.root(), client.clone())]);
        Ok(client)
    }

    async fn status(&self, location: &Location) -> Result<Option<Status>> {
        self.client(location)?.status(location.path()).await.map_err(Error::failed("look at", location))
    }

    async fn entries(&self, directory: &Location) -> Result<Vec<Status>> {
        self.client(directory)?.entries(directory.path()).await.map_err(Error::failed("list", directory))
    }

    /// The missing directories from this one up, and the first that is there.
    async fn missing(&self, directory: &Location) -> Result<(Vec<Location>, Location)> {
        let mut missing = Vec::new();
        for above in directory.ancestors() {
            match self.status(&above).await? {
                None => missing.push(above),
                Some(status) if status.is_directory() => return Ok((missing, above)),
                Some(_) => return Err(Error::failed("write to", &above)(Unsuitable("it is not a directory"))),
            }
        }
        Err(Error::failed("look at", &directory.root())(crate::Error::Missing))
    }

    async fn zone(&self, location: &Location) -> Result<Option<String>> {
        self.client(location)?.zone(location.path()).await.map_err(Error::failed("look at", location))
    }

    /// Lists directories level by level, and gives `visit` each entry with the index of the top that it is under.
    /// It goes on into the directories for which `visit` gives true.
    async fn walk(&self, tops: &[Location], mut visit: impl FnMut(usize, &Location, &Status) -> bool) -> Result<()> {
        let mut level: Vec<_> = tops.iter().cloned().enumerate().collect();
        while !level.is_empty() {
            let listings = stream::iter(std::mem::take(&mut level)).map(|(top, directory)| async move {
                Ok::<_, Error>((top, self.entries(&directory).await?, directory))
            });
            let mut listings = listings.buffer_unordered(CONCURRENT_CALLS);
            while let Some((top, entries, directory)) = listings.try_next().await? {
                for status in entries {
                    let location = directory.join(&status.name);
                    if visit(top, &location, &status) && status.is_directory() {
                        level.push((top, location));
                    }
                }
            }
        }
        Ok(())
    }

    async fn merge(&self, from: &Location, to: &Location) -> Result<()> {
        let moves = self.list(from).await?.into_iter().map(|entry| (from.child(&entry.name), to.child(&entry.name)));
        let moves = stream::iter(moves).map(|(from, to)| async move { self.rename(&from, &to).await });
        moves.buffer_unordered(CONCURRENT_CALLS).try_collect::<()>().await?;
        self.client(from)?.delete(from.path(), false).await.map_err(Error::failed("move", from))
    }
}

#[async_trait]
impl StorageAdapter for WebHdfsAdapter {
    fn object_store(&self, location: &Location) -> Result<Arc<dyn ObjectStore>> {
        Ok(Arc::new(Store(self.client(location)?)))
    }

    fn canonical(&self, location: &Location) -> Result<Location> {
        Ok(self.client(location)?.root.join(location.path()))
    }

    fn has_directories(&self) -> bool {
        true
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        Ok(self.status(location).await?.map(|status| Entry { name: location.name().into(), ..entry(status) }))
    }

    async fn list(&self, directory: &Location) -> Result<Vec<Entry>> {
        match self.entries(directory).await? {
            own if own.iter().any(|status| status.name.is_empty()) => {
                Err(Error::failed("list", directory)(Unsuitable("it is not a directory")))
            }
            entries => Ok(entries.into_iter().map(entry).collect()),
        }
    }

    /// As in Hive, a location that names a file gives that file.
    async fn list_data_files(&self, directories: &[Location]) -> Result<Vec<Vec<FileInfo>>> {
        let mut files = vec![Vec::new(); directories.len()];
        let visit = |top: usize, location: &Location, status: &Status| {
            let is_read = !is_hidden(&status.name);
            if is_read && !status.is_directory() {
                files[top].push(file_info(location, status));
            }
            is_read
        };
        self.walk(directories, visit).await?;
        Ok(files)
    }

    async fn open(&self, location: &Location) -> Result<Option<(FileInfo, Content)>> {
        let Some(status) = self.status(location).await?.filter(|status| !status.is_directory()) else {
            return Ok(None);
        };
        let content = Content::Object { store: self.object_store(location)?, meta: status.meta(location.key()?) };
        Ok(Some((file_info(location, &status), content)))
    }

    async fn create_file(&self, location: &Location) -> Result<Box<dyn FileWriter>> {
        let upload = Upload::new(self.client(location)?, location.path().into());
        Ok(Box::new(Writer { upload, location: location.clone() }))
    }

    async fn create_directory(&self, directory: &Location) -> Result<Vec<Location>> {
        let (missing, _) = self.missing(directory).await?;
        if !missing.is_empty() {
            let created = self.client(directory)?.make_directories(directory.path(), 0o777).await;
            created.map_err(Error::failed("create the directory", directory))?;
        }
        Ok(missing)
    }

    async fn check_writable(&self, directory: &Location) -> Result<()> {
        let failed = Error::failed("write to", directory);
        if directory.path().contains(':') {
            return Err(failed(Unsuitable("HDFS takes no name with a colon")));
        }
        let (missing, existing) = self.missing(directory).await?;
        if missing.iter().any(|new| new.name().len() > LONGEST_NAME) {
            return Err(failed(Unsuitable("HDFS takes no name of more than 255 bytes")));
        }
        self.client(directory)?.check_access(existing.path(), "-wx").await.map_err(failed)
    }

    /// HDFS asks for all rights to each directory that is not empty.
    async fn check_deletable(&self, directory: &Location) -> Result<()> {
        if !self.status(directory).await?.is_some_and(|status| status.has_children()) {
            return Ok(());
        }
        let mut holders = vec![directory.clone()];
        let visit = |_, location: &Location, status: &Status| {
            holders.extend(status.has_children().then(|| location.clone()));
            status.has_children()
        };
        self.walk(std::slice::from_ref(directory), visit).await?;
        let checks = stream::iter(holders).map(|holder| async move {
            let allowed = self.client(&holder)?.check_access(holder.path(), "rwx").await;
            if_present(allowed).map(drop).map_err(Error::failed("delete", &holder))
        });
        checks.buffer_unordered(CONCURRENT_CALLS).try_collect().await
    }

    async fn rename(&self, from: &Location, to: &Location) -> Result<()> {
        let (client, failed) = (self.client(from)?, Error::failed("move", from));
        if !Arc::ptr_eq(&client, &self.client(to)?) {
            return Err(failed(Unsuitable("the target is on another cluster")));
        }
        let outcome = match self.status(to).await? {
            None => match client.rename(from.path(), to.path(), InTheWay::Keep).await {
                Ok(()) => return Ok(()),
                Err(error) => Err(failed(error)),
            },
            Some(target) => Ok(target),
        };
        match (self.status(from).await?, outcome) {
            (None, _) => Ok(()),
            (Some(source), Ok(target))
                if source.is_directory() && target.is_directory() && from.path() != to.path() =>
            {
                self.merge(from, to).await
            }
            (Some(_), outcome) => Err(outcome.err().unwrap_or(Error::AlreadyExists(to.clone()))),
        }
    }

    async fn can_rename(&self, from: &Location, to: &Location) -> Result<bool> {
        let (source, target) = try_join!(self.zone(from), self.zone(to))?;
        Ok(source == target && Arc::ptr_eq(&self.client(from)?, &self.client(to)?))
    }

    async fn delete(&self, location: &Location) -> Result<()> {
        self.client(location)?.delete(location.path(), true).await.map_err(Error::failed("delete", location))
    }

    async fn remove_if_empty(&self, directory: &Location) -> Result<()> {
        if !self.status(directory).await?.is_some_and(|status| status.is_directory() && !status.has_children()) {
            return Ok(());
        }
        match self.client(directory)?.delete(directory.path(), false).await {
            Err(error) if error.is("PathIsNotEmptyDirectoryException") => Ok(()),
            other => other.map_err(Error::failed("remove", directory)),
        }
    }

    /// The preferred trash if files can move there. Otherwise one that only this user can read, in the highest
    /// directory above the location, and in its encryption zone, that allows it.
    async fn trash_root(&self, location: &Location, preferred: &Location) -> Result<Location> {
        // Hadoop counts a zone's own root as outside it, but what leaves from there is inside.
        let inside = location.child("any");
        if location.is_on_store_of(preferred) && self.can_rename(&inside, preferred).await? {
            return Ok(preferred.clone());
        }
        let (client, failed) = (self.client(location)?, Error::failed("find a trash for", location));
        let user = client.settings.proxied_user.as_ref().unwrap_or(&client.settings.user);
        let (name, zone) = (format!(".skep-trash-{}", user.replace(['/', ':'], "_")), self.zone(&inside).await?);
        for above in Vec::from_iter(location.ancestors().skip(1)).into_iter().rev() {
            let root = above.child(&name);
            if self.zone(&root).await? == zone {
                let usable = async {
                    client.make_directories(root.path(), 0o700).await?;
                    client.check_access(root.path(), "rwx").await
                };
                match usable.await {
                    Err(error) if error.is("AccessControlException") => {}
                    other => return other.map(|()| root).map_err(failed),
                }
            }
        }
        Err(failed(Unsuitable("no directory above it in its encryption zone can be written to; PURGE needs none")))
    }
}

fn entry(status: Status) -> Entry {
    if status.is_directory() {
        return Entry::directory(status.name);
    }
    Entry { kind: EntryKind::File, size: status.length, modified: status.modified(), name: status.name }
}

fn file_info(location: &Location, status: &Status) -> FileInfo {
    FileInfo { tag: Some(status.e_tag()), ..FileInfo::new(location.clone(), status.length, status.modified()) }
}

struct Writer {
    upload: Upload,
    location: Location,
}

#[async_trait]
impl FileWriter for Writer {
    async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.upload.write(bytes).await.map_err(Error::failed("write", &self.location))
    }

    async fn finish(self: Box<Self>) -> Result<()> {
        self.upload.finish().await.map_err(Error::failed("write", &self.location))
    }
}
