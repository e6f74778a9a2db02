//! `LOAD DATA`.

use skep_hql::ast::Load;

use super::insert::{check_new_values, write_mode};
use crate::error::At;
use crate::partition::Spec;
use crate::scope::Scope;
use crate::write::check_writable;
use crate::{Error, Result};

pub(super) async fn load(scope: &Scope, load: &Load) -> Result<()> {
    let table = scope.stored_table(&load.target.table)?;
    check_writable(&table, &table.storage).at(load.target.table.span())?;
    if load.input_format.is_some() {
        return Err(Error::unsupported("LOAD DATA ... INPUTFORMAT"));
    }
    if scope.projected_partitions(&table)?.is_some() {
        return Err(Error::unsupported("LOAD DATA into a table whose partitions come from paths"));
    }
    let partition = match &load.target.partition {
        Some(spec) => Spec::bind(scope, &table, spec)?.full_values()?,
        None if table.is_partitioned() => {
            return Err(Error::unsupported("LOAD DATA into a partitioned table without a PARTITION clause"));
        }
        None => Vec::new(),
    };
    check_new_values(&partition)?;
    let source = scope.location(&load.path)?;
    if load.local && source.scheme() != "file" {
        return Err(Error::invalid(format!("LOAD DATA LOCAL needs a local path, not {source}")));
    }
    let request = skep_table::Load {
        source,
        keep_source: load.local,
        table: table.name,
        partition,
        mode: write_mode(load.overwrite),
    };
    let monitor = &scope.monitor;
    scope.report(scope.warehouse.load(request, &|done, total| monitor.set_bytes(done, total)).await?);
    Ok(())
}
