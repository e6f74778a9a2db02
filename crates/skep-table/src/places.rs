//! Canonical locations of tables and partitions, and sets of them.

use std::collections::BTreeSet;

use skep_catalog::{Partition, Table};
use skep_storage::{Location, Storage};

use crate::Result;

/// A table's directory.
#[derive(Debug, Clone)]
pub(crate) struct TablePlace {
    pub(crate) declared: Location,
    pub(crate) real: Location,
}

impl TablePlace {
    pub(crate) fn of(storage: &Storage, table: &Table) -> Result<Self> {
        let declared = Location::parse(&table.location)?;
        Ok(Self { real: storage.canonical(&declared)?, declared })
    }

    /// The canonical location of a partition. Most lie below the table's and need no call to the store.
    pub(crate) fn partition(&self, storage: &Storage, partition: &Partition) -> Result<Location> {
        let declared = Location::parse(&partition.location)?;
        let is_plain = partition.real_location.is_none() && storage.mounts_inside(&self.declared).next().is_none();
        match self.below(&declared).filter(|_| is_plain) {
            Some(real) => Ok(real),
            None => Ok(storage.canonical(&declared)?),
        }
    }

    pub(crate) fn partitions(&self, storage: &Storage, partitions: &[Partition]) -> Result<LocationSet> {
        partitions.iter().map(|partition| self.partition(storage, partition)).collect()
    }

    pub(crate) fn below(&self, declared: &Location) -> Option<Location> {
        declared.rebase(&self.declared, &self.real)
    }
}

/// Normalises a location that a caller gave, and returns its canonical form if that differs.
pub(crate) fn declare(storage: &Storage, location: &mut String) -> Result<Option<String>> {
    let declared = Location::parse(location)?;
    let real = storage.canonical(&declared)?;
    *location = declared.to_string();
    Ok((real != declared).then(|| real.into()))
}

/// The canonical form of a location in which a last symbolic link stands for itself.
pub(crate) fn canonical_entry(storage: &Storage, location: &Location) -> Result<Location> {
    Ok(storage.canonical(&location.join(".."))?.join(location.name()))
}

/// Hive's name for another file called `name`: `a.txt.gz` becomes `a.txt_copy_1.gz`.
pub(crate) fn copy_name(name: &str, number: usize) -> String {
    let (stem, extension) = name.split_at(name.rfind('.').filter(|&dot| dot > 0).unwrap_or(name.len()));
    format!("{stem}_copy_{number}{extension}")
}

#[derive(Debug, Clone, Default)]
pub(crate) struct LocationSet(pub(crate) BTreeSet<Location>);

impl LocationSet {
    /// The members that contain a location, from the inside out.
    pub(crate) fn around(&self, location: &Location) -> impl Iterator<Item = &Location> + use<'_> {
        location.ancestors().filter_map(|above| self.0.get(&above))
    }

    pub(crate) fn covers(&self, location: &Location) -> bool {
        self.around(location).next().is_some()
    }

    pub(crate) fn overlaps(&self, location: &Location) -> bool {
        self.covers(location) || self.0.range(location.child("")..).next().is_some_and(|next| location.contains(next))
    }

    /// The members that are not inside another.
    pub(crate) fn outermost(&self) -> Self {
        self.0.iter().filter(|member| self.around(member).nth(1).is_none()).cloned().collect()
    }
}

impl FromIterator<Location> for LocationSet {
    fn from_iter<I: IntoIterator<Item = Location>>(locations: I) -> Self {
        Self(locations.into_iter().collect())
    }
}
