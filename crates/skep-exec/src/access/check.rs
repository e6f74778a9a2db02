//! What each statement needs. The matches that decide have no wildcard, so a new statement has to be decided.

use skep_catalog::Privilege::{self, Delete, Insert, Select, Update};
use skep_catalog::{Table, TableKind};
use skep_hql::ast::AlterDatabaseAction::{SetLocation, SetManagedLocation, SetOwner, SetProperties};
use skep_hql::ast::{
    self, CreateLike, CreateTable, Describe, Destination, DropDatabase, MergeAction, ObjectName, Recovery, Show,
    Statement,
};
use skep_table::TRASH_DAYS;
use skep_types::DatabaseName;

use super::{alter, commands};
use crate::Result;
use crate::error::At;
use crate::scope::Scope;
use crate::statement::{inserted_into, subject};

/// What to do with a statement that is allowed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Run,
    /// `IF NOT EXISTS` has found its name taken.
    Skip,
}

/// Refuses a statement unless the session may do all that it names. The tables that its queries read are left to
/// [`super::reads`].
pub(crate) async fn check(scope: &Scope, statement: &Statement) -> Result<Verdict> {
    let rights = &scope.rights;
    if !rights.is_served() {
        return Ok(Verdict::Run);
    }
    match statement {
        Statement::Query(_) | Statement::Use(_) | Statement::ReloadFunctions => {}
        Statement::CreateMacro(_) | Statement::DropMacro(_) => {}
        Statement::Insert(insert) => insert.branches.iter().try_for_each(|each| write(scope, &each.destination))?,
        Statement::Update(update) => scope.need(&update.table, &[Update, Select])?,
        Statement::Delete(delete) if delete.filter.is_none() => scope.need(&delete.table, &[Delete])?,
        Statement::Delete(delete) => scope.need(&delete.table, &[Delete, Select])?,
        Statement::Merge(merge) => {
            let needed = merge.clauses.iter().map(|clause| match clause.action {
                MergeAction::Update(_) => Update,
                MergeAction::Delete => Delete,
                MergeAction::Insert { .. } => Insert,
            });
            scope.need(&merge.target, &Vec::from_iter(needed.chain([Select])))?
        }
        Statement::Load(load) => {
            scope.need(&load.target.table, &[Insert, Delete])?;
            scope.need_pattern(&load.path, load.local)?
        }
        Statement::Export(export) => {
            scope.need_to_pass_on(&export.source.table)?;
            scope.need_path(&export.path)?
        }
        // The rest is in the export's own metadata, and left to `check_import`.
        Statement::Import(import) => {
            import.location.iter().chain([&import.path]).try_for_each(|at| scope.need_path(at))?
        }
        Statement::Analyze(analyze) => scope.need(&analyze.target.table, &[Select, Insert])?,
        Statement::Truncate(truncate) => scope.need_ownership(&truncate.target.table)?,
        Statement::Msck(msck) => {
            let drops = msck.repair && msck.mode != ast::MsckMode::Add;
            scope.need(&msck.table, if drops { &[Select, Insert, Delete] } else { &[Select, Insert] })?
        }
        Statement::CreateDatabase(create) => return create_database(scope, create).await,
        Statement::AlterDatabase(alter) => match &alter.action {
            SetProperties(given) if given.iter().any(|it| it.key == TRASH_DAYS) => rights.require_admin(TRASH_DAYS)?,
            SetProperties(_) | SetOwner(_) => rights.require_exemption(&statement.name())?,
            SetLocation(_) | SetManagedLocation(_) => rights.require_admin(&statement.name())?,
        },
        Statement::DropDatabase(drop) => drop_database(scope, drop).at(drop.name.span)?,
        Statement::CreateTable(create) => return create_table(scope, create).await.at(create.name.span()),
        Statement::CreateView(create) => {
            scope.need_database(scope.table_name(&create.name)?.database()).at(create.name.span())?;
            rights.reads.will_pass_on();
            if create.or_replace {
                scope.need_ownership(&create.name)?;
            }
        }
        Statement::AlterTable(alter) | Statement::AlterView(alter) => alter::check(scope, alter).await?,
        Statement::DropTable(drop) => scope.need_ownership(&drop.name)?,
        Statement::DropView(drop) => scope.need_ownership(&drop.name)?,
        Statement::CreateFunction(create) if create.temporary => {}
        Statement::DropFunction(drop) if drop.temporary => {}
        Statement::CreateFunction(_) | Statement::DropFunction(_) => rights.require_exemption(&statement.name())?,
        // Each of these is checked where it has found its entry of the trash.
        Statement::UndropTable(_) | Statement::Recovery(Recovery::RestoreTrash(_) | Recovery::PurgeTrashEntry(_)) => {}
        Statement::Recovery(Recovery::PurgeTrash(_) | Recovery::BackUpCatalog(_) | Recovery::RestoreCatalog(_)) => {
            rights.require_admin(&statement.name())?
        }
        Statement::Show(show) => self::show(scope, show)?,
        Statement::Describe(describe) => match &**describe {
            Describe::Database { .. } | Describe::Function { .. } => {}
            Describe::Table { target, .. } => scope.need(&target.table, &[Select])?,
        },
        Statement::Explain(explain) => {
            rights.reads.will_show_plan();
            if explain.options.contains(&"DDL") {
                rights.reads.will_pass_on();
            }
            Box::pin(check(scope, &explain.statement)).await?;
            // What it would replace is shown, down to the partitions.
            let mut changed = inserted_into(&explain.statement).into_iter().chain(subject(&explain.statement));
            changed.try_for_each(|name| scope.need(name, &[Select]))?
        }
        Statement::Command(command) => commands::check(scope, command)?,
        // Who may grant or list what depends on the grants themselves.
        Statement::Access(_) => {}
        // It finds nothing to drop.
        Statement::DropMaterializedView(drop) if drop.if_exists => {}
        Statement::CreateMaterializedView(_)
        | Statement::AlterMaterializedView(..)
        | Statement::DropMaterializedView(_)
        | Statement::Transaction(_)
        | Statement::Administrative(_) => return Err(crate::Error::unsupported(statement.name())),
    }
    Ok(Verdict::Run)
}

fn write(scope: &Scope, destination: &Destination) -> Result<()> {
    match destination {
        Destination::Table(into) => scope.need(&into.table, if into.overwrite { &[Insert, Delete] } else { &[Insert] }),
        Destination::Directory(directory) => {
            scope.need_location(&directory.path, &scope.location_or_local(&directory.path, directory.local)?)?;
            scope.need_row_format(directory.row_format.as_ref())
        }
    }
}

fn show(scope: &Scope, show: &Show) -> Result<()> {
    match show {
        // Names are open to all, as in Hive.
        Show::Databases { .. } | Show::Tables { .. } | Show::Views { .. } | Show::MaterializedViews { .. } => Ok(()),
        Show::Functions { .. } | Show::CreateDatabase(_) | Show::Conf(_) | Show::Transactions => Ok(()),
        // These leave out what the user may not see.
        Show::TableExtended { .. } | Show::Trash => Ok(()),
        Show::Compactions(show) => show.target.iter().try_for_each(|target| scope.need(&target.table, &[Select])),
        Show::Columns { table, .. } | Show::Properties { table, .. } => scope.need(table, &[Select]),
        Show::Partitions(show) => scope.need(&show.target.table, &[Select]),
        Show::CreateTable(name) => scope.need_to_pass_on(name),
        Show::Locks { database: None, target: Some(target), .. } => scope.need(&target.table, &[Select]),
        // The locks name the partitions of any table.
        Show::Locks { .. } => scope.rights.require_exemption("SHOW LOCKS without a table"),
    }
}

async fn create_database(scope: &Scope, create: &ast::CreateDatabase) -> Result<Verdict> {
    create.location.iter().chain(&create.managed_location).try_for_each(|path| scope.need_path(path))?;
    let name = DatabaseName::new(&create.name.value).at(create.name.span)?;
    let place = scope.warehouse.declared_root().child(&name.directory_name());
    let vacancy = if create.location.is_none() { scope.need_vacant(&place).await } else { Ok(()) };
    match scope.warehouse.find_database(&name)? {
        Some(_) if create.if_not_exists => Ok(Verdict::Skip),
        Some(_) => Err(skep_catalog::Error::DatabaseExists(name)).at(create.name.span),
        None => vacancy.map(|()| Verdict::Run).at(create.name.span),
    }
}

fn drop_database(scope: &Scope, drop: &DropDatabase) -> Result<()> {
    let name = DatabaseName::new(&drop.name.value)?;
    if scope.warehouse.pin_database(&name)?.is_none() {
        return Ok(());
    }
    scope.need_database(&name)?;
    for (table, _) in scope.warehouse.catalog().table_names(&name)?.into_iter().filter(|_| drop.cascade) {
        scope.warehouse.catalog().table(&table)?.iter().try_for_each(|table| scope.rights.require_owner(table))?;
    }
    Ok(())
}

async fn create_table(scope: &Scope, create: &CreateTable) -> Result<Verdict> {
    let name = scope.table_name(&create.name)?;
    let mut is_external = create.external || create.properties.iter().any(alter::makes_external);
    match &create.like {
        Some(CreateLike::Table(model)) => {
            scope.need(model, &[Select])?;
            is_external |= !create.managed && scope.pinned(model)?.is_some_and(|it| it.kind == TableKind::External);
        }
        Some(CreateLike::File { path, .. }) => scope.need_path(path)?,
        None => {}
    }
    create.location.iter().try_for_each(|path| scope.need_path(path))?;
    scope.need_row_format(create.row_format.as_ref())?;
    scope.need_properties(create.properties.iter().chain(create.stored_by.iter().flat_map(|by| &by.properties)))?;
    if create.stored_by.is_some() {
        scope.rights.require_admin("STORED BY")?;
    }
    if create.temporary {
        return Ok(Verdict::Run);
    }
    scope.need_database(name.database())?;
    let kind = if is_external { TableKind::External } else { TableKind::Managed };
    let vacancy = match create.location {
        Some(_) => Ok(()),
        None => scope.need_default_place(&Table::new(name.clone(), kind, Default::default())).await,
    };
    // Looking at the name last, and never running if it is taken, lets no table be dropped from over the files unseen.
    match scope.warehouse.catalog().table(&name)? {
        Some(_) if create.if_not_exists => Ok(Verdict::Skip),
        Some(_) => Err(skep_catalog::Error::TableExists(name).into()),
        None => vacancy.map(|()| Verdict::Run),
    }
}

/// A table that does not exist passes each of these. Its name is pinned, so the statement will not find one either.
impl Scope {
    pub(super) fn pinned(&self, name: &ObjectName) -> Result<Option<Table>> {
        self.warehouse.pin_table(&self.table_name(name)?).at(name.span())
    }

    pub(crate) fn need(&self, name: &ObjectName, privileges: &[Privilege]) -> Result<()> {
        let Some(table) = self.pinned(name)? else { return Ok(()) };
        privileges.iter().try_for_each(|&privilege| self.rights.require(&table, privilege)).at(name.span())
    }

    pub(super) fn need_ownership(&self, name: &ObjectName) -> Result<()> {
        self.pinned(name)?.iter().try_for_each(|table| self.rights.require_owner(table)).at(name.span())
    }

    fn need_to_pass_on(&self, name: &ObjectName) -> Result<()> {
        let checked = if self.rights.is_exempt()? { None } else { self.pinned(name)? };
        checked.iter().try_for_each(|table| self.rights.require_option(table, Select)).at(name.span())
    }

    /// The right to make tables in a database and to drop it, which is its owner's.
    pub(super) fn need_database(&self, name: &DatabaseName) -> Result<()> {
        let Some(database) = self.warehouse.pin_database(name)? else { return Ok(()) };
        let is_allowed = self.rights.is_exempt()? || self.rights.is_owner(&database.owner)?;
        self.rights.unless(is_allowed, || format!("does not own the database {name}"))
    }
}
