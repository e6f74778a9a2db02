//! The partitions of a view, which are names in the catalog and have no directories.

use skep_catalog::{IfExists, LockMode, Table, TableKind};
use skep_types::TableName;

use crate::commit::{Edit, Transaction};
use crate::{Error, NewPartition, Notice, Result, Warehouse};

impl Warehouse {
    /// Lists partitions for a view. One that it has fails them all, unless `if_not_exists` has it skipped.
    pub async fn add_view_partitions(
        &self,
        name: &TableName,
        partitions: Vec<Vec<String>>,
        if_not_exists: bool,
    ) -> Result<Vec<Notice>> {
        let (transaction, view) = self.lock_view(name, "ADD").await?;
        let wanted: Vec<_> = partitions.into_iter().map(|values| NewPartition { values, location: None }).collect();
        let mut edit = Edit::new(self, &transaction);
        edit.put_partitions(&view, self.new_partitions(&view, &wanted, if_not_exists)?, IfExists::Fail);
        edit.commit().await
    }

    /// Drops those of these partitions that a view has.
    pub async fn drop_view_partitions(&self, name: &TableName, partitions: &[Vec<String>]) -> Result<Vec<Notice>> {
        let (transaction, view) = self.lock_view(name, "DROP").await?;
        let mut edit = Edit::new(self, &transaction);
        edit.drop_partitions(&view, &self.found_partitions(&view, partitions)?);
        edit.commit().await
    }

    async fn lock_view(&self, name: &TableName, verb: &str) -> Result<(Transaction, Table)> {
        self.lock(&format!("ALTER VIEW {name} {verb} PARTITION"), |locks| {
            let view = self.table(name)?;
            if view.kind != TableKind::View {
                return Err(Error::InvalidDefinition { table: name.clone(), reason: "it is not a view".into() });
            }
            locks.table(&view, LockMode::Exclusive);
            Ok(view)
        })
        .await
    }
}
