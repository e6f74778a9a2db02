use skep_catalog::{Change, Database, LockMode};
use skep_storage::Location;
use skep_types::DatabaseName;

use super::trash::retention_of;
use crate::commit::Edit;
use crate::places::{LocationSet, declare};
use crate::{Disposal, Error, Notice, Result, Warehouse};

impl Warehouse {
    /// Creates a database and its directory, which is `<root>/<name>.db` if the location is empty.
    pub async fn create_database(&self, mut database: Database) -> Result<Vec<Notice>> {
        retention_of(&database)?;
        self.locate_database(&mut database)?;
        let (transaction, roots) = self
            .lock(&format!("CREATE DATABASE {}", database.name), |locks| {
                if self.catalog().database(&database.name)?.is_some() {
                    return Err(skep_catalog::Error::DatabaseExists(database.name.clone()).into());
                }
                let roots = self.database_roots(&database)?;
                locks.database(&database.name);
                locks.locations(&roots, LockMode::Shared);
                Ok(roots)
            })
            .await?;
        let mut edit = Edit::new(self, &transaction);
        for root in &roots.0 {
            edit.create_directory(root).await?;
        }
        edit.changes.push(Change::CreateDatabase(database));
        edit.commit().await
    }

    /// Changes a database, except for its name. A new location moves nothing, and applies to new tables.
    pub async fn alter_database<E: From<Error>>(
        &self,
        name: &DatabaseName,
        alter: impl FnOnce(&mut Database) -> Result<(), E> + Send,
    ) -> Result<Vec<Notice>, E> {
        let (transaction, mut database) = self
            .lock(&format!("ALTER DATABASE {name}"), |locks| {
                locks.database(name);
                self.database(name)
            })
            .await?;
        alter(&mut database)?;
        database.name = name.clone();
        retention_of(&database)?;
        self.locate_database(&mut database)?;
        let mut edit = Edit::new(self, &transaction);
        edit.changes.push(Change::AlterDatabase(database));
        Ok(edit.commit().await?)
    }

    /// Drops a database, and with `cascade` each of its tables as [`Warehouse::drop_table`] would. Its directory goes
    /// only if nothing else is left in it.
    pub async fn drop_database(&self, name: &DatabaseName, cascade: bool) -> Result<Vec<Notice>> {
        if name.is_default() {
            return Err(Error::DefaultDatabase);
        }
        let (transaction, (roots, tables)) = self
            .lock(&format!("DROP DATABASE {name}"), |locks| {
                let roots = self.database_roots(&self.database(name)?)?;
                locks.database(name);
                locks.locations(&roots, LockMode::Exclusive);
                let mut tables = Vec::new();
                for (table, _) in self.catalog().table_names(name)? {
                    if !cascade {
                        return Err(skep_catalog::Error::DatabaseNotEmpty(name.clone()).into());
                    }
                    if let Some(table) = self.catalog().table(&table)? {
                        tables.push((self.lock_owned_directories(locks, &table)?, table));
                    }
                }
                Ok((roots, tables))
            })
            .await?;
        let mut edit = Edit::new(self, &transaction);
        edit.dropped_tables.extend(tables.iter().map(|(_, table)| table.id));
        for (directories, table) in tables {
            self.plan_drop(&mut edit, table, directories, Disposal::Trash).await?;
        }
        let others = self.databases()?.into_iter().filter(|other| other.name != *name);
        let mut spared: LocationSet =
            others.flat_map(|other| self.database_roots(&other).unwrap_or_default().0).collect();
        spared.0.insert(self.root().clone());
        roots.0.difference(&spared.0).for_each(|root| edit.prune(root.clone()));
        edit.changes.push(Change::DropDatabase(name.clone()));
        edit.commit().await
    }

    fn locate_database(&self, database: &mut Database) -> Result<()> {
        if database.location.is_empty() {
            database.location = self.declared_root().child(&database.name.directory_name()).into();
        }
        let mut locations = database.managed_location.iter_mut().chain([&mut database.location]);
        locations.try_for_each(|location| declare(self.storage(), location).map(drop))
    }

    fn database_roots(&self, database: &Database) -> Result<LocationSet> {
        let locations = database.managed_location.iter().chain([&database.location]);
        locations.map(|location| Ok(self.storage().canonical(&Location::parse(location)?)?)).collect()
    }
}
