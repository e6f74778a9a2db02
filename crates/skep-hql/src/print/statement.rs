//! Whole statements and commands.

use std::fmt::{self, Display, Formatter};

use super::word::quoted;
use super::{clause, flag, spaced};
use crate::ast::{AlterTable, Command, DropObject, Recovery, Statement};

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Query(query) => query.fmt(f),
            Self::Insert(insert) => insert.fmt(f),
            Self::Update(update) => update.fmt(f),
            Self::Delete(delete) => delete.fmt(f),
            Self::Merge(merge) => merge.fmt(f),
            Self::Load(load) => load.fmt(f),
            Self::Export(export) => export.fmt(f),
            Self::Import(import) => import.fmt(f),
            Self::Truncate(truncate) => truncate.fmt(f),
            Self::Analyze(analyze) => analyze.fmt(f),
            Self::CreateDatabase(create) => create.fmt(f),
            Self::AlterDatabase(alter) => alter.fmt(f),
            Self::DropDatabase(drop) => drop.fmt(f),
            Self::Use(database) => write!(f, "USE {database}"),
            Self::CreateTable(create) => create.fmt(f),
            Self::AlterTable(alter) => write_alter(f, "TABLE", alter),
            Self::DropTable(drop) => drop.fmt(f),
            Self::UndropTable(table) => write!(f, "UNDROP TABLE {table}"),
            Self::Recovery(recovery) => recovery.fmt(f),
            Self::Msck(msck) => msck.fmt(f),
            Self::CreateView(create) => create.fmt(f),
            Self::AlterView(alter) => write_alter(f, "VIEW", alter),
            Self::DropView(drop) => write_drop(f, "VIEW", drop),
            Self::CreateMaterializedView(create) => create.fmt(f),
            Self::AlterMaterializedView(view, action) => write!(f, "{} {view} {action}", self.name()),
            Self::DropMaterializedView(drop) => write_drop(f, "MATERIALIZED VIEW", drop),
            Self::CreateMacro(create) => create.fmt(f),
            Self::DropMacro(drop) => write_drop(f, "MACRO", drop),
            Self::CreateFunction(create) => create.fmt(f),
            Self::DropFunction(drop) => write_drop(f, "FUNCTION", drop),
            Self::ReloadFunctions => f.write_str(&self.name()),
            Self::Show(show) => show.fmt(f),
            Self::Describe(describe) => describe.fmt(f),
            Self::Explain(explain) => write!(f, "EXPLAIN{} {}", spaced(&explain.options), explain.statement),
            Self::Command(command) => command.fmt(f),
            Self::Access(access) => access.fmt(f),
            Self::Transaction(transaction) => transaction.fmt(f),
            Self::Administrative(opaque) => opaque.fmt(f),
        }
    }
}

fn write_alter(f: &mut Formatter<'_>, kind: &str, alter: &AlterTable) -> fmt::Result {
    write!(f, "ALTER {kind} {}{} {}", alter.name, clause(" ", alter.partition.as_ref()), alter.action)
}

fn write_drop(f: &mut Formatter<'_>, kind: &str, drop: &DropObject) -> fmt::Result {
    write!(f, "DROP{} {kind}{} {}", flag(drop.temporary, " TEMPORARY"), flag(drop.if_exists, " IF EXISTS"), drop.name)
}

impl Display for Recovery {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match self {
            Self::RestoreTrash(id) | Self::PurgeTrashEntry(id) => write!(f, " {id}"),
            Self::PurgeTrash(days) => days.iter().try_for_each(|days| write!(f, " OLDER THAN {days} DAYS")),
            Self::BackUpCatalog(file) => write!(f, " TO {}", quoted(file)),
            Self::RestoreCatalog(file) => write!(f, " FROM {}", quoted(file)),
        }
    }
}

impl Display for Command {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let arguments = match self {
            Self::ListSettings { all } => flag(*all, " -v").to_owned(),
            Self::Set { name, value } => format!(" {name}={value}"),
            Self::ShowSetting(text) | Self::Source(text) | Self::Dfs(text) => format!(" {text}"),
            Self::Shell(command) => command.clone(),
            Self::Reset(words)
            | Self::AddResources(_, words)
            | Self::ListResources(_, words)
            | Self::DeleteResources(_, words) => spaced(words).to_string(),
            Self::Quit => String::new(),
        };
        write!(f, "{}{}", self.name(), arguments.replace(';', "\\;"))
    }
}
