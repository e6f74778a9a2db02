//! One module for each family of statements that read rows or change the warehouse.

mod alter;
mod analyze;
mod archive;
mod columns;
mod concatenate;
mod constraints;
mod create;
mod database;
mod definition;
mod effects;
mod evolution;
mod explain;
pub(crate) mod function;
pub(crate) mod grant;
mod insert;
mod load;
mod partitions;
mod recovery;
mod remove;
mod repair;
mod select;
mod touched;
mod transactional;
mod transfer;
mod view;

use std::sync::Arc;

pub(crate) use create::keys_last;
pub(crate) use definition::{set_format, text_storage};
pub(crate) use insert::{TableTarget, bind_branch};
pub(crate) use partitions::location as partition_location;
pub(crate) use remove::{disposal, may_be_absent};
use skep_hql::ast::{AlterAction, Recovery, Statement};
pub(crate) use touched::{inserted_into, subject};

use crate::scope::Scope;
use crate::{Error, Result, Rows, report};

/// Runs a statement that leaves the session itself as it is. `text` is what the tree's spans point into.
pub(crate) async fn run(scope: &Arc<Scope>, statement: &Statement, text: &str) -> Result<Rows> {
    let may_store_text = !matches!(statement, Statement::Query(_) | Statement::Explain(_) | Statement::Insert(_));
    if may_store_text && crate::secrets::find(text, &scope.settings.secrets()).iter().any(|secret| secret.is_of_store) {
        return Err(Error::invalid(
            "a store's password, key or signature cannot be part of a location or a definition; give it with SET, \
             --hiveconf or the environment",
        ));
    }
    if !gives_rows(statement) {
        scope.monitor.expect_no_rows();
    }
    match statement {
        Statement::Query(query) => return select::select(scope, query).await,
        Statement::Explain(explain) => return explain::explain(scope, explain).await,
        Statement::Show(show) => return report::show(scope, show).await,
        Statement::Describe(describe) => return report::describe(scope, describe).await,
        Statement::Msck(msck) => return repair::msck(scope, msck).await,
        Statement::Access(access) => return grant::run(scope, access),
        Statement::Insert(insert) => insert::insert(scope, insert).await?,
        Statement::Load(load) => load::load(scope, load).await?,
        Statement::Export(export) => transfer::export(scope, export).await?,
        Statement::Import(import) => transfer::import(scope, import).await?,
        Statement::Analyze(analyze) => analyze::analyze(scope, analyze).await?,
        Statement::Truncate(truncate) => remove::truncate(scope, truncate).await?,
        Statement::CreateDatabase(create) => database::create(scope, create).await?,
        Statement::AlterDatabase(alter) => database::alter(scope, alter).await?,
        Statement::DropDatabase(drop) => database::drop(scope, drop).await?,
        Statement::CreateTable(create) => create::create_table(scope, create).await?,
        Statement::AlterTable(alter) => alter::alter_table(scope, alter).await?,
        Statement::DropTable(drop) => remove::drop_table(scope, drop).await?,
        Statement::UndropTable(name) => {
            recovery::restore(scope, scope.warehouse.last_dropped(&scope.table_name(name)?)?).await?
        }
        Statement::Recovery(statement) => recovery::run(scope, statement).await?,
        Statement::CreateView(create) => view::create(scope, create, text).await?,
        Statement::AlterView(alter) => view::alter(scope, alter, text).await?,
        Statement::DropView(drop) => remove::drop_view(scope, drop).await?,
        // dbt drops a name as each kind of relation in turn. The look-up refuses a materialized view of a Metastore.
        Statement::DropMaterializedView(drop) if drop.if_exists => {
            scope.warehouse.find_table(&scope.table_name(&drop.name)?)?;
        }
        Statement::CreateFunction(create) => function::create(scope, create).await?,
        Statement::DropFunction(drop) => function::drop(scope, drop).await?,
        // Each statement reads the functions from the catalog.
        Statement::ReloadFunctions => {}
        other if let Some(change) = skep_plan::Change::of(other) => crate::change::change(scope, change).await?,
        other => return Err(Error::unsupported(other.name())),
    }
    if purges(statement) {
        crate::cache::clear(scope);
    }
    Ok(Rows::none())
}

fn gives_rows(statement: &Statement) -> bool {
    use Statement::{Describe, Explain, Msck, Query, Show};
    matches!(statement, Query(_) | Explain(_) | Show(_) | Describe(_) | Msck(_))
        || matches!(statement, Statement::Access(access) if access.name().starts_with("SHOW"))
}

fn purges(statement: &Statement) -> bool {
    match statement {
        Statement::DropTable(drop) => drop.purge,
        Statement::AlterTable(alter) => matches!(alter.action, AlterAction::DropPartitions { purge: true, .. }),
        Statement::Recovery(recovery) => matches!(recovery, Recovery::PurgeTrash(_) | Recovery::PurgeTrashEntry(_)),
        _ => false,
    }
}

/// Lets `IF NOT EXISTS` pass over a name that is taken.
fn unless_it_exists(
    scope: &Scope,
    if_not_exists: bool,
    done: skep_table::Result<Vec<skep_table::Notice>>,
) -> Result<()> {
    match done {
        Err(error) if if_not_exists && error.is_already_exists() => {}
        done => scope.report(done?),
    }
    Ok(())
}
