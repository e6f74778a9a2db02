use std::path::Path;

use skep_types::{DatabaseName, TableName};

use crate::{
    Change, Database, Error, Grant, Journal, LocationGrant, Membership, Partition, PartitionFilter, Principal,
    QueuedCompaction, Result, Table, TableId, TableKind, TrashContents, TrashEntry, TrashId,
};

/// A store of databases, tables and partitions, with the journal of the writes to them.
///
/// Each call sees one consistent state. A table that is gone has no partitions, or makes a search for them fail.
pub trait Catalog: Journal {
    /// All databases, by name.
    fn databases(&self) -> Result<Vec<Database>>;

    /// The database of this name.
    fn database(&self, name: &DatabaseName) -> Result<Option<Database>>;

    /// The names of a database's tables and views, in order, with their kinds.
    fn table_names(&self, database: &DatabaseName) -> Result<Vec<(TableName, TableKind)>>;

    /// The same names alone, without their database's. A catalog may have them in an index.
    fn bare_table_names(&self, database: &DatabaseName) -> Result<Vec<String>> {
        Ok(self.table_names(database)?.into_iter().map(|(name, _)| name.table().into()).collect())
    }

    /// The table or view of this name.
    fn table(&self, name: &TableName) -> Result<Option<Table>>;

    /// The same for a query, which can do without the constraints if they are dear to look up.
    fn table_to_read(&self, name: &TableName) -> Result<Option<Table>> {
        self.table(name)
    }

    /// The table or view with this identity.
    fn table_by_id(&self, id: TableId) -> Result<Option<Table>>;

    /// The partitions that match, and perhaps more, ordered by their values as text.
    fn partitions(&self, table: TableId, filter: &PartitionFilter) -> Result<Vec<Partition>>;

    /// The partition whose values have exactly this text.
    fn partition(&self, table: TableId, values: &[String]) -> Result<Option<Partition>>;

    /// The partitions that are not at their default place below the table's location.
    fn displaced_partitions(&self, table: TableId) -> Result<Vec<Partition>>;

    /// The tables and displaced partitions that are at, above or inside a canonical location. A partition at its
    /// default place is covered by its table. A catalog with no index of locations may miss unlikely partitions.
    fn users_of(&self, location: &str) -> Result<Vec<LocationUser>>;

    /// The users of any of these locations with none missing, or `None` if finding them all would cost too much.
    fn all_users_of(&self, locations: &[&str]) -> Result<Option<Vec<LocationUser>>> {
        let users = locations.iter().map(|location| self.users_of(location));
        Ok(Some(users.collect::<Result<Vec<_>>>()?.concat()))
    }

    /// Those users of a location that are cheap to find. That is enough where missing one loses no data.
    fn nearby_users_of(&self, location: &str) -> Result<Vec<LocationUser>> {
        self.users_of(location)
    }

    /// The entries of the trash that were removed at or before a time, oldest first.
    fn trash(&self, until: u64) -> Result<Vec<TrashEntry>>;

    /// What an entry of the trash holds.
    fn trash_contents(&self, id: TrashId) -> Result<Option<TrashContents>>;

    /// Applies the changes in one durable step, outside any write. It takes no lock and touches no data file.
    fn apply(&self, changes: &[Change]) -> Result<()>;

    /// The names of the roles, in order. `admin` and `public` exist whether or not they are among them.
    fn roles(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The roles that were given to a user or role itself, and not by way of another role.
    fn memberships(&self, _member: &Principal) -> Result<Vec<Membership>> {
        Ok(Vec::new())
    }

    /// The users and roles to which a role was given.
    fn members(&self, _role: &str) -> Result<Vec<Membership>> {
        Ok(Vec::new())
    }

    /// The privileges that were granted on a table or view. They go by its identity: they last through a rename, and
    /// for as long as the trash could bring the table back.
    fn table_grants(&self, _table: &Table) -> Result<Vec<Grant>> {
        Ok(Vec::new())
    }

    /// Every right to a prefix.
    fn location_grants(&self) -> Result<Vec<LocationGrant>> {
        Ok(Vec::new())
    }

    /// The directory that holds a table of this database unless the table has a location of its own.
    fn default_root(&self, database: Database, table: &Table) -> Result<String> {
        Ok(database.managed_location.filter(|_| table.kind == TableKind::Managed).unwrap_or(database.location))
    }

    /// Whether Hive uses this catalog too. It then gives out the write ids, and Hive's compactor does the compacting.
    fn is_shared(&self) -> bool {
        false
    }

    /// Asks Hive's compactor for the partition with these values, or with none for an unpartitioned table. Gives the
    /// number of the entry in its queue, if there is such a queue.
    fn queue_compaction(&self, _table: &Table, _partition: &[String], _is_major: bool) -> Result<Option<i64>> {
        Ok(None)
    }

    /// The entries that Hive's compactor has queued or remembers.
    fn queued_compactions(&self) -> Result<Vec<QueuedCompaction>> {
        Ok(Vec::new())
    }

    /// The canonical location of the catalog's own file, if it has one, so that no statement removes it.
    fn own_location(&self) -> Option<&str> {
        None
    }

    /// Copies one state of the definitions and the trash's records into a new file, durably, while others go on.
    fn back_up(&self, _file: &Path) -> Result<()> {
        Err(Error::NoBackups)
    }

    /// Opens what [`Catalog::back_up`] wrote, for reading. What lay inside its warehouse lies inside this one's.
    fn open_backup(&self, _file: &Path) -> Result<Box<dyn Catalog>> {
        Err(Error::NoBackups)
    }
}

/// A table or partition found by [`Catalog::users_of`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LocationUser {
    /// The table's identity.
    pub id: TableId,
    /// The table's name.
    pub table: TableName,
    /// The partition's values, or none for the table itself.
    pub partition: Vec<String>,
    /// Its canonical location.
    pub location: String,
}
