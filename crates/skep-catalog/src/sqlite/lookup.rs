use std::path::Path;

use rusqlite::{Params, Row, params};
use skep_types::{DatabaseName, TableName};

use super::partitions::Partitions;
use super::{Db, Durability, SqliteCatalog, key, signed, text, unsigned};
use crate::prefix::self_and_ancestors;
use crate::{
    Catalog, Change, Database, Error, Grant, LocationGrant, LocationUser, Membership, Partition, PartitionFilter,
    Principal, Result, Table, TableId, TableKind, TrashContents, TrashEntry, TrashId,
};

impl SqliteCatalog {
    fn read_partitions<T: Default>(&self, table: TableId, work: impl FnOnce(Partitions<'_>) -> Result<T>) -> Result<T> {
        self.read(|db| Partitions::of(db, table)?.map_or_else(|| Ok(T::default()), work))
    }
}

impl Catalog for SqliteCatalog {
    fn databases(&self) -> Result<Vec<Database>> {
        self.read(|db| db.all("SELECT json FROM databases ORDER BY name", [], |row| db.home.parse(text(row, 0)?)))
    }

    fn database(&self, name: &DatabaseName) -> Result<Option<Database>> {
        let select = "SELECT json FROM databases WHERE name = ?";
        self.read(|db| db.first(select, [name.as_str()], |row| db.home.parse(text(row, 0)?)))
    }

    fn table_names(&self, database: &DatabaseName) -> Result<Vec<(TableName, TableKind)>> {
        let select = "SELECT database, name, kind FROM tables WHERE database = ? ORDER BY name";
        let read = |row: &Row<'_>| Ok((table_name(row)?, serde_json::from_str(text(row, 2)?)?));
        self.read(|db| db.all(select, [database.as_str()], read))
    }

    fn bare_table_names(&self, database: &DatabaseName) -> Result<Vec<String>> {
        let select = "SELECT name FROM tables WHERE database = ? ORDER BY name";
        self.read(|db| db.all(select, [database.as_str()], |row| Ok(row.get(0)?)))
    }

    fn table(&self, name: &TableName) -> Result<Option<Table>> {
        let select = "SELECT json FROM tables WHERE database = ? AND name = ?";
        self.read(|db| db.first(select, [name.database().as_str(), name.table()], |row| db.home.parse(text(row, 0)?)))
    }

    fn table_by_id(&self, id: TableId) -> Result<Option<Table>> {
        self.read(|db| db.table_by_id(id))
    }

    fn partitions(&self, table: TableId, filter: &PartitionFilter) -> Result<Vec<Partition>> {
        self.read_partitions(table, |mut partitions| partitions.find(filter))
    }

    fn partition(&self, table: TableId, values: &[String]) -> Result<Option<Partition>> {
        self.read_partitions(table, |mut partitions| partitions.get(values))
    }

    fn displaced_partitions(&self, table: TableId) -> Result<Vec<Partition>> {
        self.read_partitions(table, |mut partitions| partitions.displaced())
    }

    fn users_of(&self, location: &str) -> Result<Vec<LocationUser>> {
        self.read(|db| {
            let mut users = Vec::new();
            for above in self_and_ancestors(location).map(|above| db.home.pack(above)) {
                users.extend(db.users_between([&above, &format!("{above}\0")])?);
            }
            // `0` follows `/`, so this range is all that starts with the directory and a slash.
            let directory = location.trim_end_matches('/');
            let stored = db.home.pack(directory);
            users.extend(db.users_between([format!("{stored}/\0"), format!("{stored}0")])?);
            if db.home.starts_with(&format!("{directory}/")) {
                users.extend(db.users_between([".", "/"])?);
            }
            Ok(users)
        })
    }

    fn trash(&self, until: u64) -> Result<Vec<TrashEntry>> {
        let select = "SELECT id, removed_at, cause, subject FROM trash INDEXED BY trash_by_time
                      WHERE removed_at <= ? ORDER BY id";
        self.read(|db| {
            db.all(select, [signed(until)], |row| {
                Ok(TrashEntry {
                    id: TrashId(row.get(0)?),
                    removed_at: unsigned(row, 1)?,
                    cause: serde_json::from_str(text(row, 2)?)?,
                    subject: db.home.unpack(text(row, 3)?),
                })
            })
        })
    }

    fn trash_contents(&self, id: TrashId) -> Result<Option<TrashContents>> {
        self.read(|db| db.first("SELECT json FROM trash WHERE id = ?", [id.0], |row| db.home.parse(text(row, 0)?)))
    }

    fn apply(&self, changes: &[Change]) -> Result<()> {
        self.write(Durability::Synced, |db| db.apply(changes))
    }

    fn roles(&self) -> Result<Vec<String>> {
        self.read(|db| db.roles())
    }

    fn memberships(&self, member: &Principal) -> Result<Vec<Membership>> {
        let select = "SELECT json FROM memberships WHERE holder = ? AND is_role = ?";
        self.read(|db| db.access_records(select, params![member.name, member.is_role]))
    }

    fn members(&self, role: &str) -> Result<Vec<Membership>> {
        self.read(|db| db.access_records("SELECT json FROM memberships WHERE role = ?", [role]))
    }

    fn table_grants(&self, table: &Table) -> Result<Vec<Grant>> {
        self.read(|db| db.access_records("SELECT json FROM grants WHERE table_id = ?", [table.id.0]))
    }

    fn location_grants(&self) -> Result<Vec<LocationGrant>> {
        self.read(|db| db.location_grants())
    }

    fn own_location(&self) -> Option<&str> {
        self.own_location.as_deref()
    }

    fn back_up(&self, file: &Path) -> Result<()> {
        self.write_backup(file)
    }

    fn open_backup(&self, file: &Path) -> Result<Box<dyn Catalog>> {
        Ok(Box::new(self.read_backup(file)?))
    }
}

impl Db<'_> {
    pub(super) fn table_by_id(self, id: TableId) -> Result<Option<Table>> {
        self.first("SELECT json FROM tables WHERE id = ?", [id.0], |row| self.home.parse(text(row, 0)?))
    }

    fn users_between(self, bounds: impl Params) -> Result<Vec<LocationUser>> {
        let select = "SELECT database, name, id, key, place FROM places CROSS JOIN tables ON id = table_id
                      WHERE place >= ? AND place < ?";
        self.all(select, bounds, |row| {
            Ok(LocationUser {
                table: table_name(row)?,
                id: TableId(row.get(2)?),
                partition: key::decode(row.get_ref(3)?.as_blob()?, 0)?,
                location: self.home.unpack(text(row, 4)?),
            })
        })
    }
}

/// The name in a row's first two columns.
pub(super) fn table_name(row: &Row<'_>) -> Result<TableName> {
    TableName::new(text(row, 0)?, text(row, 1)?).map_err(|error| Error::Backend(error.into()))
}
