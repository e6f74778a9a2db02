//! The statements about the trash and about backups of the catalog.

use std::path::PathBuf;
use std::time::Duration;

use skep_catalog::TrashId;
use skep_hql::ast::Recovery;

use crate::scope::Scope;
use crate::{Error, Result, access};

pub(super) async fn run(scope: &Scope, statement: &Recovery) -> Result<()> {
    let warehouse = &scope.warehouse;
    scope.require_writable(statement.name())?;
    match statement {
        Recovery::RestoreTrash(id) => restore(scope, TrashId(*id)).await?,
        Recovery::PurgeTrashEntry(id) => {
            access::check_entry(scope, TrashId(*id))?;
            warehouse.purge_from_trash(TrashId(*id)).await?
        }
        Recovery::PurgeTrash(days) => {
            warehouse.empty_trash(Duration::from_hours(24 * u64::from(days.unwrap_or(0)))).await?;
        }
        Recovery::BackUpCatalog(file) => warehouse.back_up_catalog(&local_file(file)?)?,
        Recovery::RestoreCatalog(file) => scope.report(warehouse.restore_catalog(&local_file(file)?).await?),
    }
    Ok(())
}

pub(super) async fn restore(scope: &Scope, id: TrashId) -> Result<()> {
    access::check_restore(scope, id).await?;
    scope.report(scope.warehouse.restore(id).await?);
    Ok(())
}

fn local_file(text: &str) -> Result<PathBuf> {
    let file = crate::scope::local(text)?;
    if file.scheme() != "file" || !file.authority().is_empty() {
        return Err(Error::invalid(format!("a backup of the catalog is a file on a local disk, and {file} is not")));
    }
    Ok(file.path().into())
}
