//! Files of a write that other processes stage, with neither the catalog nor the locks.
//!
//! The write's owner hands out a [`Delegation`]. Each [`Attempt`] at a share of the rows stages files under names of
//! its own, and reports them. Only the files that the owner [adopts](Write::adopt) are published. All others are in the
//! write's staging directory, which is deleted when it ends, and an attempt that outlives the write deletes its own.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use skep_catalog::{PartitionFilter, StorageDescriptor, Table};
use skep_storage::{Location, Storage, background};
use skep_types::Properties;

use super::file::Owner;
use crate::acid::{MOST_BUCKETS, Transactional, WriteDirectory};
use crate::commit::unique_tag;
use crate::lifecycle::checked_values;
use crate::{Error, Result, StagedFile, Write, WriteMode};

/// All that another process needs to stage files for one destination of a [`Write`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delegation {
    staging: Location,
    /// A file in the staging directory, which is there for as long as files are wanted.
    marker: String,
    table: Option<Table>,
    directory: Option<WriteDirectory>,
    /// The partitions whose new files are not in the table's format, by their values.
    other_formats: BTreeMap<Vec<String>, Arc<StorageDescriptor>>,
}

/// A finished file of an [`Attempt`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DelegatedFile {
    /// The values of its partition.
    pub values: Vec<String>,
    /// The bucket that its name must claim, if any.
    pub bucket: Option<u32>,
    extension: String,
    /// Its name in the staging directory.
    name: String,
    /// Known once it is finished.
    size: Option<u64>,
}

impl Write {
    /// Lets other processes stage files for a destination, until [`Write::recall`] or the write's end.
    pub async fn delegate(&self, destination: usize) -> Result<Delegation> {
        let target = self.target(destination)?;
        let directory = match target.fixed_values() {
            Some(values) => self.claim_slot(destination, values)?,
            None => target.likely_root().clone(),
        };
        let (staging, marker) = (self.staging(&directory).await?, format!("open-{}", unique_tag()));
        self.storage().adapter(&staging)?.create_file(&staging.child(&marker)).await?.finish().await?;
        let (table, other_formats) = (target.table.clone(), self.other_formats(destination)?);
        Ok(Delegation { staging, marker, table, directory: self.directory(destination), other_formats })
    }

    fn other_formats(&self, destination: usize) -> Result<BTreeMap<Vec<String>, Arc<StorageDescriptor>>> {
        let target = self.target(destination)?;
        let table = target.table.as_ref().filter(|table| table.is_partitioned() && target.mode != WriteMode::Overwrite);
        let Some(table) = table else { return Ok(BTreeMap::new()) };
        let partitions = match target.fixed_values() {
            Some(values) => Vec::from_iter(self.warehouse().partition(table, values)?),
            None => self.warehouse().partitions(table, &PartitionFilter::All)?,
        };
        let others = partitions.into_iter().filter(|partition| target.registers && partition.storage != table.storage);
        Ok(others.map(|partition| (partition.values, partition.storage)).collect())
    }

    /// Ends a delegation: an attempt that is still running fails, and deletes its files.
    pub async fn recall(&self, Delegation { staging, marker, .. }: &Delegation) -> Result<()> {
        let adapter = self.storage().adapter(staging)?;
        adapter.delete(&staging.child(marker)).await?;
        if let Err(error) = adapter.abort_uploads(staging).await {
            tracing::debug!(%error, "the uploads of any attempt that was cut short are left to the store");
        }
        Ok(())
    }

    /// Makes these files part of the write, as if it had created them in this order. Gives the names of those that
    /// claim a bucket, and an empty name for the others.
    pub async fn adopt(&self, destination: usize, from: &Delegation, files: &[DelegatedFile]) -> Result<Vec<String>> {
        let entries = self.storage().adapter(&from.staging)?.list(&from.staging).await?;
        let sizes: HashMap<_, _> = entries.into_iter().map(|entry| (entry.name, entry.size)).collect();
        let mut names = Vec::new();
        for DelegatedFile { values, bucket, extension, name, size } in files {
            // A commit takes a missing file for one that it has moved already.
            if sizes.get(name).is_none_or(|found| Some(*found) != *size) {
                return Err(Error::NotShared(from.staging.clone()));
            }
            let (file, given) = match *bucket {
                None => (self.create_file(destination, values, extension).await?, String::new()),
                Some(_) if from.directory.is_some() => {
                    let (file, _, name) =
                        self.create_transactional_file(destination, values, *bucket, extension).await?;
                    (file, name)
                }
                Some(bucket) => self.create_bucket_file(destination, values, bucket, extension).await?,
            };
            file.finish_as(from.staging.child(name)).await?;
            names.push(given);
        }
        Ok(names)
    }
}

impl Delegation {
    /// All the properties that it holds, from which a caller may take what must not travel.
    pub fn properties_mut(&mut self) -> impl Iterator<Item = &mut Properties> {
        let own = self.table.iter_mut().map(|table| (&mut table.properties, &mut table.storage));
        let (properties, storages): (Vec<_>, Vec<_>) = own.unzip();
        let storages = storages.into_iter().chain(self.other_formats.values_mut());
        properties.into_iter().chain(storages.map(|storage| &mut Arc::make_mut(storage).serde_properties))
    }

    /// Starts an attempt at one of so many shares of the rows. It fails unless this process sees the owner's files.
    pub async fn attempt(self: &Arc<Self>, storage: &Storage, share: u32, shares: u32) -> Result<Attempt> {
        let (delegation, storage) = (Arc::clone(self), storage.clone());
        let attempt = Attempt(Arc::new(Staging {
            delegation,
            storage,
            share,
            shares,
            tag: unique_tag(),
            files: Mutex::default(),
        }));
        attempt.require_wanted().await?;
        Ok(attempt)
    }
}

/// One try at staging a share of a [`Delegation`]'s rows. Unless it is finished, dropping it deletes its files.
#[derive(Debug, Clone)]
pub struct Attempt(Arc<Staging>);

#[derive(Debug)]
struct Staging {
    delegation: Arc<Delegation>,
    storage: Storage,
    share: u32,
    shares: u32,
    tag: String,
    files: Mutex<Vec<DelegatedFile>>,
}

impl Attempt {
    /// See [`Write::table`].
    pub fn table(&self) -> Option<&Table> {
        self.0.delegation.table.as_ref()
    }

    /// See [`Write::directory`].
    pub fn directory(&self) -> Option<WriteDirectory> {
        self.0.delegation.directory
    }

    /// See [`Write::storage_for`].
    pub fn storage_for(&self, values: &[String]) -> Result<Option<Arc<StorageDescriptor>>> {
        let Some(table) = self.table() else { return Ok(None) };
        let own = self.0.delegation.other_formats.get(&checked_values(table, values)?);
        Ok(Some(Arc::clone(own.unwrap_or(&table.storage))))
    }

    /// Starts a file for a partition, and gives the number of its bucket. Events hold that number, so a file of events
    /// always gets one, which no other share uses.
    pub async fn create_file(
        &self,
        values: &[String],
        bucket: Option<u32>,
        extension: &str,
    ) -> Result<(StagedFile, u32)> {
        let Staging { delegation, storage, share, shares, tag, .. } = &*self.0;
        let holds_events = self.table().and_then(Transactional::of) == Some(Transactional::Full);
        let (position, name, bucket) = {
            let mut files = self.files();
            let free = || share + shares * files.iter().filter(|file| file.values == values).count() as u32;
            let (bucket, name) = (bucket.or_else(|| holds_events.then(free)), format!("{tag}-{}", files.len()));
            if holds_events && bucket >= Some(MOST_BUCKETS) {
                return Err(Error::InvalidWrite("a partition of a transactional table would get too many files"));
            }
            let (values, extension) = (values.to_vec(), extension.into());
            files.push(DelegatedFile { values, bucket, extension, name: name.clone(), size: None });
            (files.len() - 1, name, bucket)
        };
        let (place, owner) = (delegation.staging.child(&name), Owner::Attempt(self.clone(), position));
        let adapter = storage.adapter(&place)?;
        let file = StagedFile::new(adapter.create_file(&place).await?, adapter.full_file_size(), owner);
        Ok((file, bucket.unwrap_or(0)))
    }

    /// Makes the files durable, and gives them up for [`Write::adopt`].
    pub async fn finish(self) -> Result<Vec<DelegatedFile>> {
        let staging = &self.0.delegation.staging;
        let places = Vec::from_iter(self.files().iter().map(|file| staging.child(&file.name)));
        self.0.storage.adapter(staging)?.sync(&places).await?;
        // While the marker is there the write has not ended, so its end will find these files.
        self.require_wanted().await?;
        Ok(std::mem::take(&mut self.files()))
    }

    pub(super) fn note_finished(&self, position: usize, size: u64) {
        self.files().get_mut(position).into_iter().for_each(|file| file.size = Some(size));
    }

    async fn require_wanted(&self) -> Result<()> {
        let Delegation { staging, marker, .. } = &*self.0.delegation;
        let found = self.0.storage.adapter(staging)?.stat(&staging.child(marker)).await?;
        found.map(drop).ok_or_else(|| Error::NotShared(staging.clone()))
    }

    fn files(&self) -> MutexGuard<'_, Vec<DelegatedFile>> {
        self.0.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let files = std::mem::take(self.files.get_mut().unwrap_or_else(PoisonError::into_inner));
        let (storage, staging) = (self.storage.clone(), self.delegation.staging.clone());
        let delete = async move {
            let adapter = storage.adapter(&staging)?;
            for file in &files {
                adapter.delete(&staging.child(&file.name)).await?;
            }
            // Some stores bring the directory back for a late file. While the write is open, the marker keeps it.
            if files.is_empty() { Ok(()) } else { adapter.remove_if_empty(&staging).await }
        };
        background::spawn(async move {
            if let Err(error) = delete.await {
                tracing::warn!(%error, "the files of an attempt are left to the end of its write");
            }
        });
    }
}
