//! Tables and views.

use skep_catalog::{StorageDescriptor, Table, TableId, TableKind};
use skep_thrift::{Map, Struct};
use skep_types::{DatabaseName, TableName};

use crate::Error;
use crate::access::owners_privileges;
use crate::client::{BATCH, Client, only};
use crate::convert::storage::LOCATION;
use crate::convert::table::{self, PARAMETERS, STORAGE, TRANSLATED};
use crate::convert::{keeping_statistics, location, properties, structs, text, without_statistics};
use crate::databases::CAPABILITIES;
use crate::error::{Result, unless};

const KIND: &str = "transactional_properties";

/// `ClientCapabilities` with `INSERT_ONLY_TABLES`, without which the Metastore hides those.
fn client_capabilities() -> Struct {
    Struct::new().with(1, vec![2])
}

impl Client {
    /// The request names no processor's capabilities, so a Metastore 4 gives the table as it is stored.
    pub(crate) fn raw_table(&self, name: &TableName) -> Result<Option<Struct>> {
        let answer = self.find("get_table_req", only(self.request_for(name, 4).with(3, client_capabilities())), 2)?;
        answer.map(|answer| Ok(answer.need::<&Struct>(0)?.need::<&Struct>(1)?.clone())).transpose()
    }

    /// The table of this name, unless it is another one.
    pub(crate) fn same_table(&self, name: &TableName, id: TableId) -> Result<Option<Struct>> {
        let Some(raw) = self.raw_table(name)? else { return Ok(None) };
        Ok((table::id(&raw)? == id).then_some(raw))
    }

    pub(crate) fn table_names(&self, database: &DatabaseName) -> Result<Vec<(TableName, TableKind)>> {
        // The call takes a regular expression for the database.
        let pattern = database.as_str().replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "*");
        let arguments = Struct::new().with(1, format!("@{}#{pattern}", self.options.catalog)).with(2, "*");
        let answer = self.read("get_table_meta", arguments.with(3, Vec::<&str>::new()))?;
        let own = answer.need::<&[Struct]>(0)?.iter().filter(|meta| meta.get(1) == Some(database.as_str()));
        let named = own.map(|meta| Ok((database.table(meta.need(2)?)?, table::kind_of(&text(meta, 3)))));
        let mut names = named.collect::<Result<Vec<_>>>()?;
        names.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(names)
    }

    /// Shows each table of a database to `visit`, or none if it has more than `most`.
    pub(crate) fn each_table(
        &self,
        database: &DatabaseName,
        most: usize,
        mut visit: impl FnMut(&Struct) -> Result<()>,
    ) -> Result<()> {
        let listed = self.read("get_all_tables", Struct::new().with(1, self.qualified(database)))?;
        let names: Vec<&str> = listed.need(0)?;
        for batch in names.chunks(BATCH).filter(|_| names.len() <= most) {
            let request =
                Struct::new().with(1, database.as_str()).with(2, batch.to_vec()).with(3, client_capabilities());
            let arguments = only(request.with(4, &self.options.catalog));
            if let Some(answer) = self.find("get_table_objects_by_name_req", arguments, 3)? {
                structs(answer.need(0)?, 1).iter().try_for_each(&mut visit)?;
            }
        }
        Ok(())
    }

    /// Creates a table without its constraints. This can be repeated.
    pub(crate) fn create_table(&self, new: &Table) -> Result<()> {
        let Some(committed) = &new.committed else { return self.add_table(new) };
        // It is back from the trash. If it became transactional outside the managed root, it has to do so again.
        let mut plain = new.clone();
        plain.properties.retain(|key, _| !key.starts_with("transactional"));
        self.add_table(new)
            .or_else(|error| if is_outside_managed_root(&error) { self.add_table(&plain) } else { Err(error) })?;
        let stored = properties(&self.raw_table(&new.name)?.unwrap_or_default(), PARAMETERS);
        if stored.get(KIND) != new.properties.get(KIND) {
            // In one step the Metastore would start the write ids anew, and fail on those that it has kept.
            let mut insert_only = new.clone();
            insert_only.properties.insert(KIND.into(), "insert_only".into());
            self.alter_table(&plain, &insert_only)?;
            self.alter_table(&insert_only, new)?;
        }
        self.restore_write_ids(&new.name, &committed.writes)
    }

    fn add_table(&self, new: &Table) -> Result<()> {
        match self.raw_table(&new.name)? {
            Some(raw) if table::id(&raw)? == new.id => {}
            Some(_) => return Err(skep_catalog::Error::TableExists(new.name.clone()).into()),
            None => {
                let mut plain = new.clone();
                if new.kind == TableKind::Managed && self.options.catalog == "hive" {
                    // A Metastore can be set to make each table of that catalog transactional that does not say.
                    plain.properties.entry("transactional".into()).or_insert_with(|| "false".into());
                }
                let raw = table::write(Struct::new(), None, &plain).with(17, &self.options.catalog);
                let request =
                    Struct::new().with(1, raw.with(13, owners_privileges(&new.owner))).with(2, keeping_statistics());
                if self.is_hive4()? {
                    self.change("create_table_req", only(request.with(9, CAPABILITIES.to_vec())))?;
                } else {
                    self.change("create_table_with_environment_context", request)?;
                }
            }
        }
        Ok(())
    }

    /// Makes a table what it is after a change, but for its constraints. This can be repeated.
    pub(crate) fn alter_table(&self, before: &Table, after: &Table) -> Result<()> {
        if before.name != after.name
            && let Some(raw) = self.same_table(&before.name, before.id)?
        {
            let renamed = table::write(raw, Some(before), after);
            match self.send_table(&before.name, kept_from_moving(renamed.clone(), before)) {
                // A Metastore 4 lets no managed table outside its root change its location, and moves none either.
                Err(error) if is_outside_managed_root(&error) => {
                    self.send_table(&before.name, renamed)?;
                }
                outcome => outcome?,
            }
        }
        let raw = self.same_table(&after.name, after.id)?.ok_or(skep_catalog::Error::TableChanged(after.id))?;
        self.send_table(&after.name, table::write(raw, Some(before), after))
    }

    /// Drops a table if it exists, and none of its files.
    pub(crate) fn drop_table(&self, old: &Table) -> Result<()> {
        if self.same_table(&old.name, old.id)?.is_some() {
            unless(self.change("drop_table", self.naming(&old.name).with(3, false)), 1)?;
        }
        if old.has_flag("transactional") && self.is_hive4()? {
            match self.forget_write_ids(old) {
                Err(error) if error.is_refusal() => tracing::debug!(%error, "a dropped table's write ids are kept"),
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// A Metastore 4 keeps the write ids of a table that is dropped without its files, and then lets no table be
    /// renamed or converted into its place. So an empty one in a new directory takes the name, and goes with its files.
    fn forget_write_ids(&self, dropped: &Table) -> Result<()> {
        let Some(database) = self.database(dropped.name.database())? else { return Ok(()) };
        let id = TableId(dropped.id.0 ^ 1);
        let location = format!("{}/_skep_{:x}", self.default_root(database, dropped)?, id.0);
        let properties = [("transactional", "true"), (KIND, "insert_only"), ("auto.purge", "true")];
        let properties = properties.map(|(key, value)| (key.into(), value.into())).into();
        let plain = Table::new(dropped.name.clone(), TableKind::Managed, StorageDescriptor::clone(&dropped.storage));
        self.add_table(&Table { id, location: location.clone(), properties, owner: dropped.owner.clone(), ..plain })?;
        if let Some(raw) = self.same_table(&dropped.name, id)? {
            // A Metastore can be set to choose locations itself.
            let is_in_new_directory = table::read(&raw)?.location.rsplit('/').next() == location.rsplit('/').next();
            self.change("drop_table", self.naming(&dropped.name).with(3, is_in_new_directory))?;
        }
        Ok(())
    }

    pub(crate) fn forget_table_statistics(&self, name: &TableName, raw: Struct) -> Result<()> {
        without_statistics(raw, PARAMETERS).map_or(Ok(()), |raw| self.send_table(name, raw))
    }

    fn send_table(&self, name: &TableName, raw: Struct) -> Result<()> {
        let arguments = self.naming(name).with(3, raw).with(4, keeping_statistics());
        self.change("alter_table_with_environment_context", arguments).map(drop)
    }
}

/// Whether a Metastore 4 has refused a location for a managed table.
fn is_outside_managed_root(error: &Error) -> bool {
    matches!(error, Error::Refused { message, .. } if message.contains("location") && message.contains("managed"))
}

/// A renamed table in a form for which the Metastore moves no directory, since that is the journal's work. It would for
/// one that it has made external, and for a managed one that stays in a directory of its old name.
fn kept_from_moving(mut raw: Struct, before: &Table) -> Struct {
    let mut parameters = properties(&raw, PARAMETERS);
    let storage = raw.get::<&Struct>(STORAGE).cloned().unwrap_or_default();
    let is_in_own_directory = before.location.to_lowercase().ends_with(&format!("/{}", before.name.table()));
    if let Some(flag) = parameters.get_mut(TRANSLATED).filter(|flag| flag.eq_ignore_ascii_case("true")) {
        *flag = "RENAMING".into();
        raw.set(PARAMETERS, Map::of_strings(parameters));
    } else if before.kind == TableKind::Managed
        && is_in_own_directory
        && location(&storage, LOCATION) == before.location
    {
        raw.set(STORAGE, storage.with(LOCATION, format!("{}/_renaming", before.location)));
    }
    raw
}
