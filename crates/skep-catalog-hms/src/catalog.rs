//! The [`Catalog`], and how it knows a table by its identity.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use skep_catalog::{
    Catalog, Change, Database, Grant, Intent, Journal, LocationGrant, LocationUser, Lock, LockMode, Membership,
    Partition, PartitionFilter, Plan, Principal, QueuedCompaction, Table, TableId, TableKind, TrashContents,
    TrashEntry, TrashId, WriteId,
};
use skep_thrift::Struct;
use skep_types::{DatabaseName, TableName};

use crate::client::{Client, locked};
use crate::convert::table;
use crate::error::Result;
use crate::journal::{Held, Log};
use crate::users::Search;
use crate::{JOURNAL_DATABASE, Options};

/// A [`Catalog`] in a Hive Metastore, which any number of processes and Hive itself may use at once.
#[derive(Debug)]
pub struct Metastore(pub(crate) Arc<Shared>);

/// What the heartbeats share with the catalog.
#[derive(Debug)]
pub(crate) struct Shared {
    pub(crate) client: Client,
    pub(crate) log: Log,
    pub(crate) held: Mutex<HashMap<WriteId, Arc<Held>>>,
    /// The name under which each table was last seen, since a Metastore finds tables by no other key.
    names: Mutex<HashMap<TableId, TableName>>,
}

impl Metastore {
    /// Connects to the first server that answers among those of `thrift://HOST:PORT,thrift://HOST:PORT`.
    pub fn connect(uris: &str, options: Options) -> skep_catalog::Result<Self> {
        let (log, held, names) = Default::default();
        Ok(Self(Arc::new(Shared { client: Client::new(uris, options)?, log, held, names })))
    }
}

fn is_hidden(database: &DatabaseName) -> bool {
    database.as_str() == JOURNAL_DATABASE
}

impl Shared {
    pub(crate) fn database(&self, name: &DatabaseName) -> Result<Option<Database>> {
        if is_hidden(name) { Ok(None) } else { self.client.database(name) }
    }

    pub(crate) fn remember(&self, table: &Table) {
        locked(&self.names).insert(table.id, table.name.clone());
    }

    /// The table with its write ids, and without its constraints.
    fn table_to_read(self: &Arc<Self>, name: &TableName) -> Result<Option<Table>> {
        if is_hidden(name.database()) {
            return Ok(None);
        }
        self.settle(|other| other == name)?;
        self.client.raw_table(name)?.map(|raw| self.with_write_ids(table::read(&raw)?)).transpose()
    }

    fn with_write_ids(&self, mut table: Table) -> Result<Table> {
        self.remember(&table);
        if table.has_flag("transactional") {
            table.committed = Some(Arc::new(self.client.committed(&table.name)?));
        }
        Ok(table)
    }

    fn with_constraints(&self, mut table: Table) -> Result<Table> {
        if table.kind != TableKind::View {
            table.constraints = self.client.constraints(&table.name)?;
        }
        Ok(table)
    }

    /// The bare definition of a table, and the structure that it was read from.
    pub(crate) fn locate(&self, id: TableId) -> Result<Option<(Table, Struct)>> {
        let last_name = locked(&self.names).get(&id).cloned();
        let raw = last_name.map(|name| self.client.same_table(&name, id)).transpose()?.flatten();
        raw.map(|raw| Ok((table::read(&raw)?, raw))).transpose()
    }

    pub(crate) fn table_by_id(&self, id: TableId) -> Result<Option<Table>> {
        self.locate(id)?.map(|(table, _)| self.with_constraints(self.with_write_ids(table)?)).transpose()
    }

    /// Looks through all tables for one that may have been renamed.
    fn search_for(&self, id: TableId) -> Result<()> {
        for database in self.client.database_names()? {
            self.client.each_table(&database, usize::MAX, |raw| {
                if table::id(raw)? == id {
                    locked(&self.names).insert(id, table::name(raw)?);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Whether the trash holds a table as dropped, which saves searching for it.
    fn is_in_trash(&self, id: TableId) -> Result<bool> {
        let Some(name) = locked(&self.names).get(&id).map(TableName::to_string) else { return Ok(false) };
        for entry in self.trash(|_| true)? {
            if entry.cause == skep_catalog::TrashCause::DropTable
                && entry.subject == name
                && self.kept(entry.id)?.and_then(|kept| kept.contents.table).is_some_and(|table| table.id == id)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_partitions<T: Default>(self: &Arc<Self>, id: TableId, read: impl Fn(&Table) -> Result<T>) -> Result<T> {
        let Some(name) = locked(&self.names).get(&id).cloned() else { return Ok(T::default()) };
        self.undisturbed(&name, || match self.locate(id)? {
            Some((table, _)) if table.is_partitioned() => read(&table),
            Some(_) => Ok(T::default()),
            // Hive may have renamed it, and the journal would not tell a query that it saw no rows for that reason.
            None => Err(skep_catalog::Error::TableChanged(id).into()),
        })
    }

    fn search<'a>(&'a self, places: &'a [&'a str]) -> Search<'a> {
        Search::new(&self.client, places, locked(&self.names).values().map(|name| name.database().clone()).collect())
    }

    fn remember_users(&self, users: Vec<LocationUser>) -> Vec<LocationUser> {
        locked(&self.names).extend(users.iter().map(|user| (user.id, user.table.clone())));
        users
    }

    /// A table's grants, without those by which Hive lets its owner use it.
    pub(crate) fn granted_to_others(&self, table: &Table) -> Result<Vec<Grant>> {
        let mut grants = self.client.table_grants(&table.name)?;
        grants.retain(|grant| grant.holder != table.owner || grant.grantor != table.owner.name);
        Ok(grants)
    }

    /// Each takes effect at once, as in Hive.
    pub(crate) fn change_access(&self, changes: &[Change]) -> Result<()> {
        let name_of = |id| Ok(self.locate(id)?.ok_or(skep_catalog::Error::TableChanged(id))?.0.name);
        changes.iter().try_for_each(|change| match change {
            Change::Access(change) => self.client.change_access(change, name_of),
            _ => Ok(()),
        })
    }
}

impl Catalog for Metastore {
    fn databases(&self) -> skep_catalog::Result<Vec<Database>> {
        Ok(self.0.client.databases()?)
    }

    fn database(&self, name: &DatabaseName) -> skep_catalog::Result<Option<Database>> {
        Ok(self.0.database(name)?)
    }

    /// The kinds are the Metastore's own, for which a table that it has made external is external.
    fn table_names(&self, database: &DatabaseName) -> skep_catalog::Result<Vec<(TableName, TableKind)>> {
        if is_hidden(database) {
            return Ok(Vec::new());
        }
        self.0.settle(|table| table.database() == database)?;
        Ok(self.0.client.table_names(database)?)
    }

    fn table(&self, name: &TableName) -> skep_catalog::Result<Option<Table>> {
        Ok(self.0.table_to_read(name)?.map(|table| self.0.with_constraints(table)).transpose()?)
    }

    fn table_to_read(&self, name: &TableName) -> skep_catalog::Result<Option<Table>> {
        Ok(self.0.table_to_read(name)?)
    }

    fn table_by_id(&self, id: TableId) -> skep_catalog::Result<Option<Table>> {
        let found = self.0.table_by_id(id)?;
        if found.is_some() || self.0.is_in_trash(id)? {
            return Ok(found);
        }
        self.0.search_for(id)?;
        Ok(self.0.table_by_id(id)?)
    }

    fn partitions(&self, table: TableId, filter: &PartitionFilter) -> skep_catalog::Result<Vec<Partition>> {
        Ok(self.0.read_partitions(table, |table| self.0.client.partitions(table, filter))?)
    }

    fn partition(&self, table: TableId, values: &[String]) -> skep_catalog::Result<Option<Partition>> {
        let Some((table, _)) = self.0.locate(table)?.filter(|(table, _)| table.is_partitioned()) else {
            return Ok(None);
        };
        let found = self.0.client.named_partitions(&table, &[table.partition_name(values)])?;
        Ok(found.into_iter().find(|partition| partition.values == values))
    }

    fn displaced_partitions(&self, table: TableId) -> skep_catalog::Result<Vec<Partition>> {
        Ok(self.0.read_partitions(table, |table| self.0.client.displaced_partitions(table))?)
    }

    fn users_of(&self, location: &str) -> skep_catalog::Result<Vec<LocationUser>> {
        Ok(self.0.remember_users(self.0.search(&[location]).likely()?))
    }

    fn all_users_of(&self, locations: &[&str]) -> skep_catalog::Result<Option<Vec<LocationUser>>> {
        Ok(self.0.search(locations).all()?.map(|users| self.0.remember_users(users)))
    }

    fn nearby_users_of(&self, location: &str) -> skep_catalog::Result<Vec<LocationUser>> {
        Ok(self.0.remember_users(self.0.search(&[location]).nearby()?))
    }

    fn trash(&self, until: u64) -> skep_catalog::Result<Vec<TrashEntry>> {
        Ok(self.0.trash(|key| key.tag.parse().is_ok_and(|removed: u64| removed <= until))?)
    }

    fn trash_contents(&self, id: TrashId) -> skep_catalog::Result<Option<TrashContents>> {
        let contents = self.0.kept(id)?.map(|kept| kept.contents);
        if let Some(table) = contents.as_ref().and_then(|contents| contents.table.as_ref()) {
            locked(&self.0.names).entry(table.id).or_insert_with(|| table.name.clone());
        }
        Ok(contents)
    }

    fn apply(&self, changes: &[Change]) -> skep_catalog::Result<()> {
        if changes.iter().all(|change| matches!(change, Change::Access(_))) {
            return Ok(self.0.change_access(changes)?);
        }
        // The lock conflicts with none. It gives the write the short lease of those that others may have to wait for.
        let lock = Lock { prefix: "changes:/".into(), mode: LockMode::Shared };
        let lease = self.begin_write(&Intent::new("change definitions", vec![lock]))?;
        let outcome = self.commit_write(&lease, changes, &Plan::default());
        let is_committed = outcome.is_ok() || self.abort_write(&lease)?.is_some();
        self.end_write(&lease)?;
        outcome
            .or_else(|error| if is_committed { self.0.change_access(changes).map_err(Into::into) } else { Err(error) })
    }

    fn default_root(&self, database: Database, table: &Table) -> skep_catalog::Result<String> {
        Ok(self.0.client.default_root(database, table)?)
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn queue_compaction(
        &self,
        table: &Table,
        partition: &[String],
        is_major: bool,
    ) -> skep_catalog::Result<Option<i64>> {
        Ok(Some(self.0.client.queue_compaction(table, partition, is_major)?))
    }

    fn queued_compactions(&self) -> skep_catalog::Result<Vec<QueuedCompaction>> {
        Ok(self.0.client.queued_compactions()?)
    }

    fn roles(&self) -> skep_catalog::Result<Vec<String>> {
        Ok(self.0.client.roles()?)
    }

    fn memberships(&self, member: &Principal) -> skep_catalog::Result<Vec<Membership>> {
        Ok(self.0.client.memberships(member)?)
    }

    fn members(&self, role: &str) -> skep_catalog::Result<Vec<Membership>> {
        Ok(self.0.client.members(role)?)
    }

    fn table_grants(&self, table: &Table) -> skep_catalog::Result<Vec<Grant>> {
        Ok(self.0.granted_to_others(table)?)
    }

    fn location_grants(&self) -> skep_catalog::Result<Vec<LocationGrant>> {
        Ok(self.0.client.location_grants()?)
    }
}
