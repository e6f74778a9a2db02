//! What a dry run says of a real one.

use skep_catalog::Table;
use skep_formats::ScanRequest;
use skep_hql::ast::{AlterAction, Command, Destination, Node, ObjectName, Statement};

use super::tables::{defined_by, read_by};
use crate::error::At;
use crate::scope::{Scope, check_servable};
use crate::statement::inserted_into;
use crate::write::check_writable;
use crate::{Error, ErrorKind, Result};

/// Whether running a statement would need what a dry run has no stand-in for: a program, a local file or the trash.
pub(super) fn reaches_outside(statement: &Statement) -> bool {
    let reads_a_file = |node| matches!(node, Node::Call(call) if call.name.name.to_lowercase() == "in_file");
    matches!(statement, Statement::Recovery(_) | Statement::UndropTable(_) | Statement::Command(Command::Shell(_)))
        || statement.nodes().into_iter().any(reads_a_file)
}

/// Whether the error would come too if the tables had their rows, files and partitions.
pub(super) fn holds_with_data(statement: &Statement, error: &Error) -> bool {
    let is_of_text = match error.innermost().kind() {
        ErrorKind::Table(error) => matches!(error, skep_table::Error::InvalidDefinition { .. }),
        ErrorKind::Io { .. } | ErrorKind::File { .. } | ErrorKind::UnknownTable { .. } => false,
        _ => true,
    };
    is_of_text && needs_no_data(statement)
}

fn needs_no_data(statement: &Statement) -> bool {
    use AlterAction::{Archive, Compact, Concatenate, ExchangePartition, Touch, Unarchive, UpdateStatistics};
    match statement {
        Statement::AlterTable(alter) | Statement::AlterView(alter) => {
            let is_of_files = matches!(alter.action, Archive(_) | Unarchive(_) | Compact(_) | Concatenate);
            let is_of_partitions =
                matches!(alter.action, ExchangePartition { .. } | Touch(_) | UpdateStatistics { .. });
            !(is_of_files || is_of_partitions || defined_by(statement).is_empty())
        }
        Statement::Explain(explain) => needs_no_data(&explain.statement),
        Statement::Command(command) => matches!(command, Command::Set { .. } | Command::Source(_)),
        Statement::Query(_)
        | Statement::Insert(_)
        | Statement::Update(_)
        | Statement::Delete(_)
        | Statement::Merge(_)
        | Statement::CreateDatabase(_)
        | Statement::CreateTable(_)
        | Statement::CreateView(_)
        | Statement::CreateMacro(_) => true,
        _ => false,
    }
}

/// A run stops at its first error. These are all that single parts of a statement earn, whatever its tables are.
pub(super) fn refused_parts(scope: &Scope, statement: &Statement) -> Vec<Error> {
    let binder = scope.binder();
    let parts = statement.nodes().into_iter().filter_map(|node| binder.check(node).err().map(Error::from));
    let writes = match statement {
        Statement::CreateTable(create) => create.query.is_some(),
        other => matches!(other, Statement::Insert(_)),
    };
    let try_store = |text| Ok::<_, Error>(scope.warehouse.storage().adapter(&scope.location(text)?).map(drop)?);
    let stores = late_locations(statement).into_iter().filter_map(|text| try_store(text).err());
    parts.chain(scope.settings.codec().err().filter(|_| writes)).chain(stores.filter(Error::is_unsupported)).collect()
}

/// The locations that a run looks at only once it has found the table's keys or the partition.
fn late_locations(statement: &Statement) -> Vec<&str> {
    let alter = match statement {
        Statement::AlterTable(alter) => alter,
        Statement::Load(load) if !load.local => return vec![&load.path],
        _ => return Vec::new(),
    };
    match &alter.action {
        AlterAction::AddPartitions { partitions, .. } => {
            partitions.iter().filter_map(|new| new.location.as_deref()).collect()
        }
        AlterAction::SetLocation(text) => vec![text],
        _ => Vec::new(),
    }
}

/// The statement with a query that cannot fail, if it says itself how its rows are to be stored.
pub(super) fn with_plain_query(statement: &Statement) -> Option<Statement> {
    let plain = skep_hql::parse_query("SELECT '' AS c").ok()?;
    let mut statement = statement.clone();
    match &mut statement {
        Statement::CreateTable(create) if create.query.is_some() => {
            (create.query, create.partitioned_by, create.buckets, create.skew) = (Some(plain.into()), None, None, None);
        }
        Statement::Insert(insert) => {
            (insert.with, insert.from) = (Vec::new(), None);
            insert.branches.retain(|branch| matches!(branch.destination, Destination::Directory(_)));
            insert.branches.truncate(1);
            insert.branches.first_mut()?.query = plain;
        }
        _ => return None,
    }
    Some(statement)
}

/// Fails as each use would of the function or the table that a statement has just defined.
pub(super) fn try_definition(scope: &Scope, statement: &Statement) -> Result<()> {
    let name = match statement {
        Statement::CreateFunction(create) => {
            return scope.stand_in(&create.class).map(drop).map_err(|e| e.at(create.name.span()));
        }
        Statement::CreateTable(create) => &create.name,
        Statement::AlterTable(alter)
            if matches!(alter.action, AlterAction::SetSerde { .. } | AlterAction::SetFileFormat(_)) =>
        {
            &alter.name
        }
        _ => return Ok(()),
    };
    let used = scope.table(name).and_then(|table| try_reading(scope, &table));
    used.err().filter(Error::is_unsupported).map_or(Ok(()), |error| Err(error.at(name.span())))
}

/// The refusals that a statement earns by the formats of its tables. A dry run has no file to meet them in, and may
/// stop before it comes to them.
pub(super) fn refused_tables(scope: &Scope, statement: &Statement) -> Vec<Error> {
    if matches!(statement, Statement::Explain(_) | Statement::CreateView(_) | Statement::AlterView(_)) {
        return Vec::new();
    }
    let refusal = |name: &ObjectName, try_using: fn(&Scope, &Table) -> Result<()>| {
        let table = scope.stored_table(name).ok()?;
        try_using(scope, &table).at(name.span()).err().filter(is_of_format)
    };
    let reads = read_by(statement).into_iter().filter_map(|name| refusal(name, try_reading));
    reads.chain(inserted_into(statement).into_iter().filter_map(|name| refusal(name, try_writing))).collect()
}

/// Whether a table's format gives this error whatever rows it gets.
pub(super) fn is_of_format(error: &Error) -> bool {
    use skep_formats::Error::{Property, ReadOnly};
    error.is_unsupported() || matches!(error.kind(), ErrorKind::Format(Property { .. } | ReadOnly(_)))
}

fn try_reading(scope: &Scope, table: &Table) -> Result<()> {
    check_servable(table)?;
    scope.format(&table.storage, &table.properties)?.scanner(&ScanRequest::new([]))?;
    Ok(())
}

fn try_writing(scope: &Scope, table: &Table) -> Result<()> {
    check_writable(table, &table.storage)?;
    scope.format(&table.storage, &table.properties)?.writer(scope.settings.codec()?)?;
    Ok(())
}
