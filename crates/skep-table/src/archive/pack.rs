//! `ARCHIVE PARTITION` and `UNARCHIVE PARTITION`.

use std::time::{SystemTime, UNIX_EPOCH};

use skep_catalog::{IfExists, LockMode, Partition, Table, TableKind, TrashCause};
use skep_storage::har::{self, Address, Archive, Extent, Index, IndexFiles, Item};
use skep_storage::{FileWriter, Location};
use skep_types::TableName;

use super::list::{member, require_gone};
use super::{Archived, IS_ARCHIVED, LEVEL, NAME, refuse_if_archived};
use crate::commit::{Edit, Removal, Swap, Transaction};
use crate::lifecycle::lock_table_and;
use crate::places::{LocationSet, TablePlace};
use crate::write::copy;
use crate::{DataFile, Disposal, Error, Notice, Result, Warehouse};

/// A part ends before the file that would take it past this, which is Hadoop's default.
const PART_BYTES: u64 = 2 << 30;

/// The partitions that a statement is about, under its locks.
struct Chosen {
    transaction: Transaction,
    table: Table,
    partitions: Vec<Partition>,
    /// That of each partition.
    directories: Vec<Location>,
    /// The directory that holds them all, and the archive.
    root: Location,
}

impl Warehouse {
    /// Packs the data files of the partitions with these leading values into `data.har`, in the directory that they
    /// share. The files go to the trash. Until they are unarchived the partitions can be read, but not written.
    pub async fn archive_partitions(&self, name: &TableName, leading: &[String]) -> Result<Vec<Notice>> {
        let chosen =
            self.choose("archive", name, leading, |table, found| check_archiving(table, found, leading)).await?;
        let (mut edit, archive) = (Edit::new(self, &chosen.transaction), chosen.root.child(NAME));
        edit.refuse_if_protected(&chosen.root)?;
        let places = chosen.directories.iter().chain([&archive]).cloned().collect();
        let subject = Some((&chosen.table, Some(&chosen.partitions[..])));
        let users = edit.all_users(&places, subject)?.map_or_else(|| edit.nearby_users(&places, subject), Ok)?;
        if let Some(user) = users.first() {
            return Err(cannot("archive", name, format!("{user} reads the same files")));
        }
        let swap = Swap {
            removed: self.pack(&mut edit, &chosen).await?,
            added: [archive].into_iter().collect(),
            ..Swap::default()
        };
        edit.require_free(&swap.added).await?;
        let mark = |partition: &mut Partition| {
            partition
                .properties
                .extend([(IS_ARCHIVED.into(), "true".into()), (LEVEL.into(), leading.len().to_string())]);
        };
        chosen.commit(edit, swap, mark).await
    }

    /// Puts back the files of the archive that was made with these leading values. The archive goes to the trash,
    /// with the files of any partition that was dropped out of it.
    pub async fn unarchive_partitions(&self, name: &TableName, leading: &[String]) -> Result<Vec<Notice>> {
        let chosen =
            self.choose("unarchive", name, leading, |table, found| keep_archived(table, found, leading)).await?;
        let (mut edit, mut swap) = (Edit::new(self, &chosen.transaction), Swap::default());
        let address = Address { archive: chosen.root.child(NAME), path: String::new() };
        if let Some(archive) = Archive::open(self.storage(), &address.archive).await? {
            let (point, wanted) = (self.read_point()?, LocationSet::from_iter(chosen.directories.iter().cloned()));
            for (path, item) in archive.index().below("").filter(|(path, _)| wanted.covers(&chosen.root.join(path))) {
                let Some(extent) = &item.extent else { continue };
                let (file, place) = (member(&archive, &address, path, extent, point)?, chosen.root.join(path));
                let mut writer = edit.create_file(&chosen.root, place.clone()).await?;
                self.copy_whole(&file, &mut *writer).await?;
                writer.finish().await?;
                swap.added.0.insert(place);
            }
            swap.removed.0.insert(address.archive);
        } else {
            require_gone(self.storage(), &address.archive).await?;
        }
        edit.require_free(&swap.added).await?;
        for directory in &chosen.directories {
            edit.create_directory(directory).await?;
        }
        chosen.commit(edit, swap, |partition| Archived::clear(&mut partition.properties)).await
    }

    /// `narrow` refuses the partitions that have these values, or leaves at least one.
    async fn choose(
        &self,
        action: &'static str,
        name: &TableName,
        leading: &[String],
        narrow: impl Fn(&Table, &mut Vec<Partition>) -> Result<()> + Sync,
    ) -> Result<Chosen> {
        let (transaction, (table, partitions, directories, root)) = self
            .lock(&format!("ALTER TABLE {name} {} PARTITION", action.to_uppercase()), |locks| {
                let table = self.stored_table(name)?;
                if table.kind != TableKind::Managed {
                    return Err(Error::NotManaged { action, table: name.clone() });
                }
                let depth = table.partition_keys.len().checked_sub(leading.len()).filter(|_| !leading.is_empty());
                let depth = depth.ok_or_else(|| cannot(action, name, "give the values of its first partition keys"))?;
                let mut partitions = self.partitions_under(&table, leading)?;
                if partitions.is_empty() {
                    return Err(
                        skep_catalog::Error::NoSuchPartition(name.clone(), table.partition_name(leading)).into()
                    );
                }
                narrow(&table, &mut partitions)?;
                let place = TablePlace::of(self.storage(), &table)?;
                let directories = partitions.iter().map(|partition| place.partition(self.storage(), partition));
                let directories = directories.collect::<Result<Vec<_>>>()?;
                let root = directories[0].join(&"../".repeat(depth));
                if let Some(stray) = directories.iter().find(|directory| !root.contains(directory)) {
                    return Err(cannot(action, name, format!("the partition at {stray} is not in {root}")));
                }
                lock_table_and(locks, &table, &place, &[root.clone()].into_iter().collect(), LockMode::Exclusive);
                Ok((table, partitions, directories, root))
            })
            .await?;
        Ok(Chosen { transaction, table, partitions, directories, root })
    }

    /// Stages the archive, and gives the files that are in it.
    async fn pack(&self, edit: &mut Edit<'_>, chosen: &Chosen) -> Result<LocationSet> {
        let (archive, point) = (chosen.root.child(NAME), self.read_point()?);
        let mut files = self.storage().list_data_files(&chosen.directories).await?.concat();
        files.sort_unstable_by(|a, b| a.location.cmp(&b.location));
        let mut index = Index::default();
        for directory in &chosen.directories {
            index.insert(chosen.path(directory)?, Item { extent: None, modified: milliseconds(SystemTime::now()) });
        }
        let (mut number, mut offset) = (0, 0);
        let mut part = edit.create_file(&chosen.root, archive.child("part-0")).await?;
        for file in &files {
            if offset > 0 && offset + file.size > PART_BYTES {
                part.finish().await?;
                (number, offset) = (number + 1, 0);
                part = edit.create_file(&chosen.root, archive.child(&format!("part-{number}"))).await?;
            }
            let extent = Some(Extent { part: format!("part-{number}"), bytes: offset..offset + file.size });
            index.insert(chosen.path(&file.location)?, Item { extent, modified: milliseconds(file.modified) });
            self.copy_whole(&DataFile::listed(file.clone(), point), &mut *part).await?;
            offset += file.size;
        }
        part.finish().await?;
        let IndexFiles { master, index } = index.to_files(&chosen.table.owner.name);
        for (name, bytes) in [(har::MASTER_INDEX, master), (har::INDEX, index)] {
            let mut writer = edit.create_file(&chosen.root, archive.child(name)).await?;
            writer.write(bytes.into()).await?;
            writer.finish().await?;
        }
        Ok(files.into_iter().map(|file| file.location).collect())
    }

    async fn copy_whole(&self, file: &DataFile, writer: &mut dyn FileWriter) -> Result<()> {
        let mut copied = 0;
        copy(&file.location, self.open_file(file).await?, writer, &mut |bytes| copied += bytes).await?;
        if copied == file.size { Ok(()) } else { Err(Error::FileChanged(file.location.clone())) }
    }
}

impl Chosen {
    /// The path in the archive. Hadoop would take a name like an archive's for the archive itself.
    fn path<'a>(&self, place: &'a Location) -> Result<&'a str> {
        let is_clear = |path: &&str| !path.split('/').any(|name| name.ends_with(har::EXTENSION));
        let reason = || format!("the name of {place}, or of a directory above it, ends in {}", har::EXTENSION);
        place.relative_to(&self.root).filter(is_clear).ok_or_else(|| cannot("archive", &self.table.name, reason()))
    }

    async fn commit(&self, mut edit: Edit<'_>, swap: Swap, change: impl Fn(&mut Partition)) -> Result<Vec<Notice>> {
        let mut changed = self.partitions.clone();
        changed.iter_mut().for_each(change);
        edit.put_partitions(&self.table, changed, IfExists::Replace);
        let removal = Removal {
            cause: TrashCause::Overwrite,
            disposal: Disposal::Trash,
            table: Some(self.table.clone()),
            partitions: self.partitions.clone(),
            directories: [self.root.clone()].into_iter().collect(),
        };
        edit.swap(removal, swap).await?;
        edit.commit().await
    }
}

fn check_archiving(table: &Table, partitions: &[Partition], leading: &[String]) -> Result<()> {
    if table.has_flag("transactional") {
        return Err(cannot("archive", &table.name, "the table is transactional"));
    }
    for partition in partitions {
        refuse_if_archived("archive", table, partition)?;
        let is_displaced = partition.location != table.new_partition(partition.values.clone()).location;
        if is_displaced && leading.len() < partition.values.len() {
            let name = table.partition_name(&partition.values);
            return Err(cannot(
                "archive",
                &table.name,
                format!("{name} has a location of its own, so archive it alone"),
            ));
        }
    }
    Ok(())
}

fn keep_archived(table: &Table, partitions: &mut Vec<Partition>, leading: &[String]) -> Result<()> {
    let other =
        partitions.iter().find_map(|partition| Some(partition.values[..Archived::of(partition)?.level].to_vec()));
    partitions.retain(|partition| Archived::of(partition).is_some_and(|archived| archived.level == leading.len()));
    match other {
        _ if !partitions.is_empty() => Ok(()),
        Some(other) => {
            let reason = format!("the archive is that of {}, so name exactly that", table.partition_name(&other));
            Err(cannot("unarchive", &table.name, reason))
        }
        None => Err(cannot("unarchive", &table.name, format!("{} is not archived", table.partition_name(leading)))),
    }
}

fn cannot(action: &'static str, table: &TableName, reason: impl Into<String>) -> Error {
    Error::CannotArchive { action, table: table.clone(), reason: reason.into() }
}

fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
