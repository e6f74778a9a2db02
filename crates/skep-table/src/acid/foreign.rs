//! Refusing the directories of writes whose ids a Metastore has not given out. It would give them out again, and old
//! and new rows would hide each other.

use skep_catalog::Table;
use skep_storage::{Entry, EntryKind, Location};

use super::{Transactional, WriteDirectory};
use crate::commit::each;
use crate::{Error, Result, Warehouse};

/// How many directories a write lists beyond those that it locks.
const MOST_OTHERS: usize = 300;

pub(crate) fn foreign_write(table: &Table, place: Location) -> Error {
    let reason = "it was written elsewhere, and the Metastore has not given out its write id; define the table in \
                  Hive, whose MSCK REPAIR TABLE takes such writes in";
    Error::Transactional { table: table.name.clone(), place, reason: reason.into() }
}

impl Warehouse {
    /// Looks at these locations of a table or its partitions, and at the partitions below them.
    pub(crate) async fn refuse_foreign_writes(&self, table: &Table, locations: Vec<&str>) -> Result<()> {
        if Transactional::of(table).is_some() && self.catalog_of(table)?.is_shared() {
            self.search_for_foreign(table, locations, usize::MAX).await?;
        }
        Ok(())
    }

    /// Looks at all of a table that has few partitions, since a write to one uses up an id of all.
    pub(crate) async fn refuse_foreign_before_write(&self, table: &Table, locked: Vec<&str>) -> Result<()> {
        if table.committed.is_none() {
            return Ok(());
        }
        let locks_all = locked.contains(&table.real_location.as_deref().unwrap_or(&table.location));
        self.search_for_foreign(table, locked, usize::MAX).await?;
        if !locks_all && self.search_for_foreign(table, vec![&table.location], MOST_OTHERS).await? {
            let displaced = self.catalog().displaced_partitions(table.id)?;
            let locations = displaced.iter().map(|partition| partition.location.as_str()).collect();
            self.search_for_foreign(table, locations, MOST_OTHERS).await?;
        }
        Ok(())
    }

    /// Gives false if it stops short, because it would have to list more than `most` directories.
    async fn search_for_foreign(&self, table: &Table, locations: Vec<&str>, mut most: usize) -> Result<bool> {
        let mut level = locations.into_iter().map(Location::parse).collect::<Result<Vec<_>, _>>()?;
        let mut suspects = Vec::new();
        while !level.is_empty() && level.len() <= most {
            most -= level.len();
            let list = async |directory| Ok(self.storage().adapter(directory)?.list(directory).await?);
            let listings = each(level.iter().map(list).collect()).await?;
            for (directory, entries) in std::mem::take(&mut level).into_iter().zip(listings) {
                for Entry { name, .. } in entries.into_iter().filter(|entry| entry.kind == EntryKind::Directory) {
                    match WriteDirectory::parse(&name) {
                        Some((write, _)) if is_beyond(table, write) => suspects.push((write, directory.child(&name))),
                        None if table.is_partitioned() && name.contains('=') => level.push(directory.child(&name)),
                        _ => {}
                    }
                }
            }
        }
        // Others may have taken ids and written since the table was looked up.
        if table.committed.is_some() && !suspects.is_empty() {
            let present = self.catalog().table_to_read(&table.name)?;
            suspects.retain(|(write, _)| present.as_ref().is_some_and(|present| is_beyond(present, *write)));
        }
        for (_, place) in suspects {
            if !self.storage().list_data_files(std::slice::from_ref(&place)).await?.concat().is_empty() {
                return Err(foreign_write(table, place));
            }
        }
        Ok(level.is_empty())
    }
}

/// A table that is new, or only becomes transactional, has no ids.
fn is_beyond(table: &Table, write: WriteDirectory) -> bool {
    table.committed.as_ref().is_none_or(|committed| write.writes().1 > committed.writes.highest)
}
