//! `LOAD DATA`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use skep_catalog::LockMode;
use skep_storage::{Location, is_hidden};
use skep_types::TableName;

use super::copy::{copy, open};
use super::glob;
use super::target::Target;
use crate::acid::{MOST_BUCKETS, Transactional, bucket_of};
use crate::lifecycle::checked_values;
use crate::places::{LocationSet, canonical_entry, copy_name};
use crate::{Destination, Error, Notice, PartitionSource, Result, Warehouse, Write, WriteMode};

const LONGEST_NAME: usize = 255;

/// A request to put existing files into a table, byte for byte.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Load {
    /// A file, a directory or a glob. Hidden names are skipped.
    pub source: Location,
    /// Whether the files are copied, as `LOCAL` asks, and not moved. A source with subdirectories is always copied.
    pub keep_source: bool,
    /// The table.
    pub table: TableName,
    /// One value for each of its partition keys.
    pub partition: Vec<String>,
    /// Whether its old files stay.
    pub mode: WriteMode,
}

impl Warehouse {
    /// Loads files under their own names, with `_copy_N` added to a name that is taken.
    /// `progress` gets the number of bytes that are done and their total.
    pub async fn load(&self, load: Load, progress: &(dyn Fn(u64, u64) + Send + Sync)) -> Result<Vec<Notice>> {
        self.load_through(None, load, progress).await
    }

    /// Like [`Warehouse::load`], into a partition that `partitions` places. With none, the catalog does.
    pub async fn load_through(
        &self,
        partitions: Option<Arc<dyn PartitionSource>>,
        load: Load,
        progress: &(dyn Fn(u64, u64) + Send + Sync),
    ) -> Result<Vec<Notice>> {
        let write = self.begin_load(&load, partitions).await?;
        let directory = write.claim_slot(0, &load.partition)?;
        let adapter = self.storage().adapter(&load.source)?;
        let sources = glob::find(&**adapter, &load.source).await?;
        let mut names = Names::default();
        let inside = write.directory(0).map(|name| directory.child(&name.to_string()));
        let is_full = write.table(0).and_then(Transactional::of) == Some(Transactional::Full);
        if load.mode != WriteMode::Overwrite && inside.is_none() {
            names.taken.extend(self.storage().adapter(&directory)?.list(&directory).await?.into_iter().map(|e| e.name));
        }
        let (total, mut done) = (sources.files.iter().map(|file| file.size).sum(), 0);
        let mut advance = |bytes: u64| {
            done += bytes;
            progress(done.min(total), total);
        };
        // Hive's cleaner deletes what a transaction has written once it aborts, so that must not be the only copy.
        let may_move = !write.target(0)?.has_given_id;
        let (mut edit, mut moved) = (write.edit(), LocationSet::default());
        for file in &sources.files {
            let source = canonical_entry(self.storage(), &file.location)?;
            let mut keeps = load.keep_source || sources.nested;
            match (source.relative_to(&directory), load.mode) {
                // It is part of the table already.
                (Some(path), WriteMode::Append | WriteMode::Rewrite)
                    if !load.keep_source && !path.split('/').any(is_hidden) =>
                {
                    advance(file.size);
                    continue;
                }
                // It goes to the trash with the other old files, so it is copied first.
                (Some(path), WriteMode::Overwrite) if !is_hidden(path) => keeps = true,
                _ => {}
            }
            let name = if is_full { names.take_numbered(source.name()) } else { names.take_free(source.name()) };
            let place = inside.as_ref().unwrap_or(&directory).child(&name);
            write.progress()?.chosen.0.extend(inside.as_ref().map(|_| place.clone()));
            if name.len() > LONGEST_NAME {
                return Err(Error::CannotMove { from: source, to: place, reason: "the name is too long" });
            }
            if !keeps {
                edit.refuse_if_protected(&source)?;
                moved.0.insert(source.clone());
            }
            if !keeps && may_move && source.is_on_store_of(&place) && adapter.can_rename(&source, &directory).await? {
                edit.bring_unsynced(source, place);
                advance(file.size);
            } else {
                let mut staged = write.stage(0, &directory, place).await?;
                let content = open(self.storage(), &file.location).await?;
                copy(&file.location, content, &mut *staged.writer, &mut advance).await?;
                staged.finish().await?;
                if !keeps {
                    edit.delete(source);
                }
            }
        }
        edit.warn_of_move(&load.source, &moved, None)?;
        write.commit_with(edit).await
    }

    /// Choosing names needs the destination alone, even to append.
    async fn begin_load(&self, load: &Load, source: Option<Arc<dyn PartitionSource>>) -> Result<Write> {
        let (name, static_values) = (load.table.clone(), load.partition.clone());
        let destination = Destination::Table { name, mode: load.mode, static_values, source };
        self.begin_with(&format!("LOAD DATA into {}", load.table), |locks| {
            let target = Target::lock(self, locks, &destination)?;
            target.table.iter().try_for_each(|table| checked_values(table, &load.partition).map(drop))?;
            locks.locations(&target.roots, LockMode::Exclusive);
            if !load.keep_source {
                locks.location(&self.storage().canonical(&glob::fixed_part(&load.source))?, LockMode::Exclusive);
            }
            Ok(vec![target])
        })
        .await
    }
}

/// The names in the destination.
#[derive(Debug, Default)]
pub(super) struct Names {
    pub(super) taken: HashSet<String>,
    /// The last number tried for each name.
    copies: HashMap<String, usize>,
}

impl Names {
    /// A name by which Hive numbers the rows of a file in a transactional table. One that claims a bucket keeps it.
    fn take_numbered(&mut self, given: &str) -> String {
        let bucket = bucket_of(given).unwrap_or(self.taken.len() as u32);
        self.take_free(&format!("{:06}_0", bucket % MOST_BUCKETS))
    }

    pub(super) fn take_free(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.clone()) {
            let number = self.copies.entry(wanted.into()).or_default();
            *number += 1;
            name = copy_name(wanted, *number);
        }
        name
    }
}
