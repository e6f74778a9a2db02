//! `CREATE`, `ALTER` and `DROP DATABASE`.

use skep_catalog::Database;
use skep_hql::ast::{AlterDatabase, AlterDatabaseAction, CreateDatabase, DropDatabase};
use skep_types::DatabaseName;

use super::definition::{owner, principal, properties};
use super::unless_it_exists;
use crate::error::At;
use crate::scope::Scope;
use crate::{Error, Result};

pub(super) async fn create(scope: &Scope, create: &CreateDatabase) -> Result<()> {
    let location = |text: &Option<String>| {
        text.as_deref().map(|text| Ok::<_, Error>(scope.location(text)?.to_string())).transpose()
    };
    let database = Database {
        location: location(&create.location)?.unwrap_or_default(),
        managed_location: location(&create.managed_location)?,
        comment: create.comment.clone(),
        owner: owner(scope),
        properties: properties(&create.properties).collect(),
        ..Database::new(DatabaseName::new(&create.name.value).at(create.name.span)?)
    };
    unless_it_exists(scope, create.if_not_exists, scope.warehouse.create_database(database).await).at(create.name.span)
}

pub(super) async fn alter(scope: &Scope, alter: &AlterDatabase) -> Result<()> {
    let edit = |database: &mut Database| {
        match &alter.action {
            AlterDatabaseAction::SetProperties(given) => database.properties.extend(properties(given)),
            AlterDatabaseAction::SetOwner(owner) => database.owner = principal(owner),
            AlterDatabaseAction::SetLocation(text) => database.location = scope.location(text)?.to_string(),
            AlterDatabaseAction::SetManagedLocation(text) => {
                database.managed_location = Some(scope.location(text)?.to_string())
            }
        }
        Ok::<_, Error>(())
    };
    let name = DatabaseName::new(&alter.name.value).at(alter.name.span)?;
    scope.report(scope.warehouse.alter_database(&name, edit).await.at(alter.name.span)?);
    Ok(())
}

pub(super) async fn drop(scope: &Scope, drop: &DropDatabase) -> Result<()> {
    let name = DatabaseName::new(&drop.name.value).at(drop.name.span)?;
    match scope.warehouse.drop_database(&name, drop.cascade).await {
        Err(error) if drop.if_exists && error.is_not_found() => {}
        done => scope.report(done.at(drop.name.span)?),
    }
    Ok(())
}
