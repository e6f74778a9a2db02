//! What must not be removed, and who else is affected by a removal.

use std::collections::{BTreeSet, HashSet};

use skep_catalog::{LocationUser, Partition, PartitionFilter, Table};
use skep_storage::{Location, har};

use super::Edit;
use crate::places::{LocationSet, TablePlace};
use crate::{Error, Notice, Result, Warehouse};

/// The table that a statement acts on, and the partitions that it is limited to, if any.
pub(crate) type Subject<'a> = Option<(&'a Table, Option<&'a [Partition]>)>;

impl Edit<'_> {
    /// What a location is or holds that no statement may remove.
    pub(crate) fn protection(&mut self, location: &Location) -> Result<Option<String>> {
        let warehouse = self.warehouse;
        let is_catalog = warehouse.catalog().own_location().is_some_and(|file| {
            location.as_str().strip_prefix(file).is_some_and(|rest| rest.starts_with('-')) // its log and its locks
        });
        if location.name().is_empty() {
            return Ok(Some("the root of its store".into()));
        }
        if location.scheme() == har::SCHEME {
            return Ok(Some("part of a Hadoop archive, which is read-only".into()));
        }
        let is_other_trash = location.path().contains("/.skep-trash");
        if is_catalog
            || is_other_trash
            || (warehouse.core.private.contains(location) && !warehouse.temporary.directory.contains(location))
        {
            return Ok(Some("part of the catalog or the trash".into()));
        }
        if self.landmarks.is_none() {
            self.landmarks = Some(warehouse.landmarks()?);
        }
        Ok(self.landmarks.iter().flatten().find(|(place, _)| location.contains(place)).map(|(_, what)| what.clone()))
    }

    pub(crate) fn refuse_if_protected(&mut self, location: &Location) -> Result<()> {
        self.protection(location)?.map_or(Ok(()), |what| Err(Error::Protected { location: location.clone(), what }))
    }

    /// Tells of the others who read files that are moved away from these places. `from` names them in brief.
    pub(crate) fn warn_of_move(&mut self, from: &Location, places: &LocationSet, subject: Subject<'_>) -> Result<()> {
        let users = self.nearby_users(places, subject)?;
        if !users.is_empty() {
            self.notices.push(Notice::SharedFilesMoved { from: from.clone(), users });
        }
        Ok(())
    }

    /// The other tables and partitions at these places that are cheap to find, which is enough for a notice.
    pub(crate) fn nearby_users(&self, places: &LocationSet, subject: Subject<'_>) -> Result<Vec<String>> {
        let found = search_roots(places).0.into_iter().map(|root| self.warehouse.nearby_users_of(&root));
        self.others_among(found.collect::<Result<Vec<_>>>()?.concat(), places, subject)
    }

    /// All the others at these places, unless the catalog is too large to be searched.
    pub(crate) fn all_users(&self, places: &LocationSet, subject: Subject<'_>) -> Result<Option<Vec<String>>> {
        let (roots, mut found) = (search_roots(places), Vec::new());
        let roots = Vec::from_iter(roots.0.iter().map(Location::as_str));
        for catalog in self.warehouse.catalogs().filter(|_| !roots.is_empty()) {
            let Some(users) = catalog.all_users_of(&roots)? else { return Ok(None) };
            found.extend(users);
        }
        self.others_among(found, places, subject).map(Some)
    }

    /// The names of those users, other than the subject, whose locations overlap these.
    fn others_among(
        &self,
        users: Vec<LocationUser>,
        places: &LocationSet,
        subject: Subject<'_>,
    ) -> Result<Vec<String>> {
        let (mut names, mut siblings) = (BTreeSet::new(), Vec::new());
        for user in users {
            if self.dropped_tables.contains(&user.id) || !places.overlaps(&Location::parse(&user.location)?) {
                continue;
            }
            if subject.is_some_and(|(table, _)| table.id == user.id) {
                siblings.push(user.partition);
            } else {
                names.insert(user.table.to_string());
            }
        }
        if let Some((table, Some(partitions))) = subject {
            siblings.extend(self.partitions_under_displaced(table, partitions, places)?);
            let own: HashSet<_> = partitions.iter().map(|partition| &partition.values).collect();
            let others = siblings.iter().filter(|values| !values.is_empty() && !own.contains(values));
            names.extend(others.map(|values| format!("{}@{}", table.name, table.partition_name(values))));
        }
        Ok(names.into_iter().collect())
    }

    /// The index of locations leaves out partitions at their default place. Only a partition that was put somewhere
    /// else in the table's directory, or above it, can overlap one of them.
    fn partitions_under_displaced(
        &self,
        table: &Table,
        partitions: &[Partition],
        places: &LocationSet,
    ) -> Result<Vec<Vec<String>>> {
        let storage = self.warehouse.storage();
        let place = TablePlace::of(storage, table)?;
        let defaults: HashSet<_> =
            partitions.iter().map(|p| place.real.join(&table.partition_name(&p.values))).collect();
        let mut overlapping = Vec::new();
        if places.0.iter().any(|directory| directory.overlaps(&place.real) && !defaults.contains(directory)) {
            for partition in self.warehouse.partitions(table, &PartitionFilter::All)? {
                if places.overlaps(&place.partition(storage, &partition)?) {
                    overlapping.push(partition.values);
                }
            }
        }
        Ok(overlapping)
    }
}

/// One look-up for a directory is cheaper than one for each of its children.
fn search_roots(places: &LocationSet) -> LocationSet {
    if places.0.len() == 1 {
        return places.clone();
    }
    LocationSet::from_iter(places.0.iter().map(|place| place.join(".."))).outermost()
}

impl Warehouse {
    pub(crate) fn nearby_users_of(&self, location: &Location) -> Result<Vec<LocationUser>> {
        let users = self.catalogs().map(|catalog| catalog.nearby_users_of(location.as_str()));
        Ok(users.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// The places that no removed directory may contain, each with its description.
    fn landmarks(&self) -> Result<Vec<(Location, String)>> {
        let mut landmarks = vec![
            (self.root().clone(), "the warehouse's root".into()),
            (self.core.private.clone(), "the catalog or the trash".into()),
        ];
        if let Some(file) = self.catalog().own_location() {
            landmarks.push((Location::parse(file)?, "the catalog".into()));
        }
        for database in self.databases()? {
            for root in database.managed_location.iter().chain([&database.location]) {
                // A store that cannot be reached must not stop statements that have nothing to do with it.
                let declared = Location::parse(root)?;
                let real = self.storage().canonical(&declared).ok();
                let what = format!("the root of database {}", database.name);
                landmarks.extend(real.into_iter().chain([declared]).map(|root| (root, what.clone())));
            }
        }
        Ok(landmarks)
    }
}
