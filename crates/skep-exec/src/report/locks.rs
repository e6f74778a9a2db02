//! `SHOW LOCKS`: what the writes in progress hold or wait for. Readers take no lock.

use skep_catalog::{LockMode, WriteRecord};
use skep_hql::ast::{Ident, TablePartition};
use skep_storage::Location;
use skep_types::DatabaseName;

use super::formatted::java_date;
use crate::partition::Spec;
use crate::scope::Scope;
use crate::{Result, Rows};

pub(super) async fn show(scope: &Scope, database: Option<&Ident>, target: Option<&TablePartition>) -> Result<Rows> {
    let places = places(scope, database, target).await?;
    let is_wanted = |prefix: &str| {
        places.is_empty() || Location::parse(prefix).is_ok_and(|held| places.iter().any(|place| place.overlaps(&held)))
    };
    let writes = scope.warehouse.catalog().writes()?;
    let mut rows = Vec::new();
    for (at, WriteRecord { id, intent }) in writes.iter().enumerate() {
        let waits = writes[..at].iter().any(|earlier| earlier.intent.conflicts_with(intent));
        rows.extend(intent.locks.iter().filter(|lock| is_wanted(&lock.prefix)).map(|lock| {
            [
                lock.prefix.clone(),
                if lock.mode == LockMode::Shared { "SHARED" } else { "EXCLUSIVE" }.into(),
                if waits { "WAITING" } else { "ACQUIRED" }.into(),
                id.0.to_string(),
                intent.process.to_string(),
                java_date(intent.started, scope.context.time_zone()).unwrap_or_default(),
                intent.operation.clone(),
            ]
        }));
    }
    Ok(Rows::text(["object", "mode", "state", "write_id", "process", "started", "operation"], rows))
}

/// The directory and the name in the catalog of what the statement asks about. None stands for everything.
async fn places(scope: &Scope, database: Option<&Ident>, target: Option<&TablePartition>) -> Result<Vec<Location>> {
    let in_catalog = |database: &DatabaseName| Location::parse(&format!("catalog:/{}", database.directory_name()));
    let mut places = Vec::new();
    if let Some(name) = database {
        places.push(in_catalog(&scope.named_database(name)?.name)?);
    }
    if let Some(target) = target {
        let table = scope.table(&target.table)?;
        places.push(in_catalog(table.name.database())?.child(&table.name.directory_name()));
        let directory = match &target.partition {
            Some(spec) => Spec::bind(scope, &table, spec)?.existing(scope).await?.location,
            None => table.location,
        };
        if !directory.is_empty() {
            places.push(scope.warehouse.storage().canonical(&Location::parse(&directory)?)?);
        }
    }
    Ok(places)
}
