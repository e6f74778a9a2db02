//! `ALTER TABLE ... ARCHIVE PARTITION` and `UNARCHIVE PARTITION`.

use skep_catalog::Table;
use skep_hql::ast::{AlterAction, PartitionSpec};

use crate::error::At;
use crate::partition::{Spec, require_registered};
use crate::scope::Scope;
use crate::write::require_managed;
use crate::{Error, Result};

pub(super) async fn run(scope: &Scope, table: &Table, action: &AlterAction, specs: &[PartitionSpec]) -> Result<()> {
    let name = action.name();
    require_managed(table, &format!("ALTER TABLE ... {name}"))?;
    require_registered(scope, table, name)?;
    let [spec] = specs else { return Err(Error::invalid(format!("{name} takes one PARTITION clause"))) };
    let leading = Spec::bind(scope, table, spec)?.leading_values();
    if leading.len() < spec.keys.len() {
        let message = format!("{name} needs values for the first partition keys of {}, with none left out", table.name);
        return Err(Error::invalid(message).at(spec.span));
    }
    let notices = match action {
        AlterAction::Archive(_) => scope.warehouse.archive_partitions(&table.name, &leading).await,
        _ => scope.warehouse.unarchive_partitions(&table.name, &leading).await,
    };
    scope.report(notices.at(spec.span)?);
    Ok(())
}
