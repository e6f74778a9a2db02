//! `CREATE FUNCTION` and `DROP FUNCTION`, on the session's list or on a database's.

use skep_catalog::Database;
use skep_hql::ast::{CreateFunction, DropObject, ObjectName};

use super::remove::may_be_absent;
use crate::error::At;
use crate::scope::{FunctionClasses, Scope};
use crate::{Error, Result};

/// The class is not looked at until the function is called, so a script runs up to there.
pub(super) async fn create(scope: &Scope, create: &CreateFunction) -> Result<()> {
    edit(scope, &create.name, |classes| match classes.insert(create.name.name.to_lowercase(), create.class.clone()) {
        Some(_) => Err(Error::invalid(format!("the function {} already exists", create.name))),
        None => Ok(()),
    })
    .await
}

pub(super) async fn drop(scope: &Scope, drop: &DropObject) -> Result<()> {
    edit(scope, &drop.name, |classes| forget(scope, classes, drop)).await
}

pub(crate) fn create_temporary(classes: &mut FunctionClasses, create: &CreateFunction) -> Result<()> {
    if create.name.database.is_some() {
        return Err(Error::invalid("a temporary function is in no database").at(create.name.span()));
    }
    classes.insert(create.name.name.to_lowercase(), create.class.clone());
    Ok(())
}

pub(crate) fn forget(scope: &Scope, classes: &mut FunctionClasses, drop: &DropObject) -> Result<()> {
    let name = drop.name.name.to_lowercase();
    let refusal = match classes.remove(&name) {
        Some(_) => return Ok(()),
        None if drop.name.database.is_none() && scope.engine.functions.kind(&name).is_some() => "is built in",
        None if may_be_absent(scope, drop.if_exists) => return Ok(()),
        None => "does not exist",
    };
    Err(Error::invalid(format!("the function {name} {refusal}")).at(drop.name.span()))
}

async fn edit(
    scope: &Scope,
    name: &ObjectName,
    change: impl FnOnce(&mut FunctionClasses) -> Result<()> + Send,
) -> Result<()> {
    let edit = |database: &mut Database| change(&mut database.functions);
    scope.report(scope.warehouse.alter_database(&scope.database_of(name)?, edit).await.at(name.span())?);
    Ok(())
}
