//! What other statements may do with archived partitions.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use skep_catalog::{Partition, PartitionFilter, Table, TrashCause};
use skep_storage::Location;
use skep_storage::har::{self, Archive};

use super::{Archived, NAME};
use crate::commit::each;
use crate::places::{LocationSet, TablePlace};
use crate::{Disposal, Error, Result, Warehouse};

/// The archives of some partitions, each with the leading values that its partitions share.
pub(crate) type Archives = BTreeMap<Location, Vec<String>>;

pub(crate) fn refuse_if_archived(action: &'static str, table: &Table, partition: &Partition) -> Result<()> {
    Archived::of(partition).map_or(Ok(()), |archived| Err(refusal(action, table, &partition.values[..archived.level])))
}

fn refusal(action: &'static str, table: &Table, leading: &[String]) -> Error {
    Error::Archived { action, table: table.name.clone(), archive: table.partition_name(leading) }
}

impl Warehouse {
    pub(crate) fn archives_of(&self, table: &Table, partitions: &[Partition]) -> Result<Archives> {
        let (mut place, mut archives) = (None, Archives::new());
        for partition in partitions {
            let Some(archived) = Archived::of(partition) else { continue };
            let place = match &mut place {
                Some(place) => place,
                none => none.insert(TablePlace::of(self.storage(), table)?),
            };
            let directory = place.partition(self.storage(), partition)?;
            archives.insert(archived.address(&directory).archive, partition.values[..archived.level].to_vec());
        }
        Ok(archives)
    }

    pub(super) fn partitions_under(&self, table: &Table, leading: &[String]) -> Result<Vec<Partition>> {
        let mut found = self.partitions(table, &PartitionFilter::leading(&table.partition_keys, leading))?;
        found.retain(|partition| partition.values.starts_with(leading));
        Ok(found)
    }

    /// Of the archives that these partitions share, those that hold no other partition, and those that do.
    fn whole_and_partial(&self, table: &Table, chosen: &[Partition]) -> Result<(LocationSet, Archives)> {
        let values: HashSet<_> = chosen.iter().map(|partition| &partition.values).collect();
        let (mut whole, mut partial) = (LocationSet::default(), Archives::new());
        let shared = self.archives_of(table, chosen)?.into_iter();
        for (archive, leading) in shared.filter(|(_, leading)| leading.len() < table.partition_keys.len()) {
            let is_left = |other: &Partition| {
                Archived::of(other).is_some_and(|its| its.level == leading.len()) && !values.contains(&other.values)
            };
            if self.partitions_under(table, &leading)?.iter().any(is_left) {
                partial.insert(archive, leading);
            } else {
                whole.0.insert(archive);
            }
        }
        Ok((whole, partial))
    }

    /// The archives that go with these partitions. In any other their bytes stay until that goes, so they can be
    /// neither purged nor kept for good.
    pub(crate) fn dropped_archives(
        &self,
        table: &Table,
        dropped: &[Partition],
        disposal: Disposal,
    ) -> Result<LocationSet> {
        let (whole, partial) = self.whole_and_partial(table, dropped)?;
        match partial.values().next() {
            Some(leading) if !table.owns_data() => Err(refusal("drop only some", table, leading)),
            Some(leading) if disposal == Disposal::Purge => Err(refusal("purge only some", table, leading)),
            _ => Ok(whole),
        }
    }

    /// As in Hive, a write makes no partition among those of an archive.
    pub(crate) async fn refuse_new_among_archived(&self, table: &Table, written: &[Partition]) -> Result<()> {
        let (keys, mut prefixes) = (table.partition_keys.len(), BTreeSet::new());
        for partition in written.iter().filter(|_| keys > 1) {
            if self.partition(table, &partition.values)?.is_none() {
                prefixes.extend((1..keys).map(|level| &partition.values[..level]));
            }
        }
        let check = async |leading: &[String]| {
            let index =
                Location::parse(&table.location)?.join(&table.partition_name(leading)).child(NAME).child(har::INDEX);
            let found = self.storage().adapter(&index)?.open(&index).await?;
            found.map_or(Ok(()), |_| Err(refusal("write to", table, leading)))
        };
        each(prefixes.into_iter().map(check).collect()).await.map(drop)
    }

    /// Whether a partition's directory, or else its archive, exists.
    pub async fn is_on_store(&self, partition: &Partition) -> Result<bool> {
        let directory = Location::parse(&partition.location)?;
        let archive = Archived::of(partition).map(|archived| archived.address(&directory).archive);
        for place in [directory].iter().chain(&archive) {
            if self.storage().adapter(place)?.stat(place).await?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Partitions can come back over archived ones only if whole archives are among what is `leaving`.
    pub(crate) fn check_restoring_over(
        &self,
        table: &Table,
        returning: &[Partition],
        leaving: &LocationSet,
    ) -> Result<()> {
        let present = returning.iter().filter_map(|partition| self.partition(table, &partition.values).transpose());
        let present = present.collect::<Result<Vec<_>>>()?;
        let (all, (_, partial)) = (self.archives_of(table, &present)?, self.whole_and_partial(table, &present)?);
        let staying = all.iter().find(|(archive, _)| !leaving.covers(archive) || partial.contains_key(archive));
        staying.map_or(Ok(()), |(_, leading)| Err(refusal("restore over", table, leading)))
    }

    /// An archive that is in what is `arriving` cannot be merged with another. A partition that was dropped out of an
    /// archive needs that archive.
    pub(crate) async fn check_returning_archives(
        &self,
        table: &Table,
        returning: &[Partition],
        arriving: &LocationSet,
        cause: TrashCause,
    ) -> Result<()> {
        for (location, leading) in self.archives_of(table, returning)? {
            if arriving.covers(&location) {
                if !self.storage().adapter(&location)?.list(&location).await?.is_empty() {
                    return Err(Error::Occupied(location));
                }
            } else if cause == TrashCause::DropPartition {
                let archive = Archive::open(self.storage(), &location).await?;
                for partition in returning.iter().filter(|partition| partition.values.starts_with(&leading)) {
                    let Some(archived) = Archived::of(partition) else { continue };
                    let path = archived.address(&Location::parse(&partition.location)?).path;
                    if archive.as_ref().is_none_or(|archive| archive.index().get(&path).is_none()) {
                        let reason = format!("their rows were in {location}, so restore the later entries first");
                        return Err(Error::CannotArchive { action: "restore", table: table.name.clone(), reason });
                    }
                }
            }
        }
        Ok(())
    }
}
