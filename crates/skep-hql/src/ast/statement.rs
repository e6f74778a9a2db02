//! Whole statements.

use std::borrow::Cow;

use super::{
    Access, AlterDatabase, AlterTable, Analyze, Command, CreateDatabase, CreateFunction, CreateMacro,
    CreateMaterializedView, CreateTable, CreateView, Delete, Describe, DropDatabase, DropObject, DropTable, Export,
    Ident, Import, Insert, Load, MaterializedViewAction, Merge, Msck, ObjectName, Query, Recovery, Show, Transaction,
    Truncate, Update,
};

/// One statement or command.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Statement {
    /// A query.
    Query(Box<Query>),
    /// `INSERT`.
    Insert(Box<Insert>),
    /// `UPDATE`.
    Update(Box<Update>),
    /// `DELETE`.
    Delete(Box<Delete>),
    /// `MERGE`.
    Merge(Box<Merge>),
    /// `LOAD DATA`.
    Load(Box<Load>),
    /// `EXPORT TABLE`.
    Export(Box<Export>),
    /// `IMPORT`.
    Import(Box<Import>),
    /// `TRUNCATE TABLE`.
    Truncate(Box<Truncate>),
    /// `ANALYZE TABLE`.
    Analyze(Box<Analyze>),
    /// `CREATE DATABASE`.
    CreateDatabase(Box<CreateDatabase>),
    /// `ALTER DATABASE`.
    AlterDatabase(Box<AlterDatabase>),
    /// `DROP DATABASE`.
    DropDatabase(DropDatabase),
    /// `USE database`.
    Use(Ident),
    /// `CREATE TABLE`.
    CreateTable(Box<CreateTable>),
    /// `ALTER TABLE`.
    AlterTable(Box<AlterTable>),
    /// `DROP TABLE`.
    DropTable(DropTable),
    /// `UNDROP TABLE`, which Hive lacks.
    UndropTable(ObjectName),
    /// `RESTORE TRASH`, `BACKUP CATALOG` and the like, which Hive lacks.
    Recovery(Recovery),
    /// `MSCK`.
    Msck(Box<Msck>),
    /// `CREATE VIEW`.
    CreateView(Box<CreateView>),
    /// `ALTER VIEW`.
    AlterView(Box<AlterTable>),
    /// `DROP VIEW`.
    DropView(DropObject),
    /// `CREATE MATERIALIZED VIEW`.
    CreateMaterializedView(Box<CreateMaterializedView>),
    /// `ALTER MATERIALIZED VIEW`.
    AlterMaterializedView(ObjectName, MaterializedViewAction),
    /// `DROP MATERIALIZED VIEW`.
    DropMaterializedView(DropObject),
    /// `CREATE TEMPORARY MACRO`.
    CreateMacro(Box<CreateMacro>),
    /// `DROP TEMPORARY MACRO`.
    DropMacro(DropObject),
    /// `CREATE FUNCTION`.
    CreateFunction(Box<CreateFunction>),
    /// `DROP FUNCTION`.
    DropFunction(DropObject),
    /// `RELOAD [FUNCTIONS]`.
    ReloadFunctions,
    /// `SHOW`.
    Show(Box<Show>),
    /// `DESCRIBE`.
    Describe(Box<Describe>),
    /// `EXPLAIN`.
    Explain(Box<Explain>),
    /// `SET`, `ADD FILE`, `dfs` and the like.
    Command(Command),
    /// `GRANT`, `REVOKE` and the statements about roles.
    Access(Box<Access>),
    /// `START TRANSACTION`, `COMMIT`, `ABORT`, `LOCK` and the like.
    Transaction(Box<Transaction>),
    /// Replication, connectors, scheduled queries, workload management and the like.
    Administrative(Opaque),
}

impl Statement {
    /// The statement's name for a message, such as `ALTER TABLE ... CONCATENATE`.
    pub fn name(&self) -> Cow<'static, str> {
        Cow::Borrowed(match self {
            Self::AlterTable(alter) => return format!("ALTER TABLE ... {}", alter.action.name()).into(),
            Self::AlterView(alter) => return format!("ALTER VIEW ... {}", alter.action.name()).into(),
            Self::AlterDatabase(alter) => return format!("ALTER DATABASE ... {}", alter.action.name()).into(),
            Self::Query(_) => "SELECT",
            Self::Insert(_) => "INSERT",
            Self::Update(_) => "UPDATE",
            Self::Delete(_) => "DELETE",
            Self::Merge(_) => "MERGE",
            Self::Load(_) => "LOAD DATA",
            Self::Export(_) => "EXPORT TABLE",
            Self::Import(_) => "IMPORT",
            Self::Truncate(_) => "TRUNCATE TABLE",
            Self::Analyze(_) => "ANALYZE TABLE",
            Self::CreateDatabase(_) => "CREATE DATABASE",
            Self::DropDatabase(_) => "DROP DATABASE",
            Self::Use(_) => "USE",
            Self::CreateTable(_) => "CREATE TABLE",
            Self::DropTable(_) => "DROP TABLE",
            Self::UndropTable(_) => "UNDROP TABLE",
            Self::Recovery(recovery) => recovery.name(),
            Self::Msck(_) => "MSCK",
            Self::CreateView(_) => "CREATE VIEW",
            Self::DropView(_) => "DROP VIEW",
            Self::CreateMaterializedView(_) => "CREATE MATERIALIZED VIEW",
            Self::AlterMaterializedView(..) => "ALTER MATERIALIZED VIEW",
            Self::DropMaterializedView(_) => "DROP MATERIALIZED VIEW",
            Self::CreateMacro(_) => "CREATE TEMPORARY MACRO",
            Self::DropMacro(_) => "DROP TEMPORARY MACRO",
            Self::CreateFunction(_) => "CREATE FUNCTION",
            Self::DropFunction(_) => "DROP FUNCTION",
            Self::ReloadFunctions => "RELOAD FUNCTIONS",
            Self::Show(show) => show.name(),
            Self::Describe(describe) => describe.name(),
            Self::Explain(_) => "EXPLAIN",
            Self::Command(command) => command.name(),
            Self::Access(access) => access.name(),
            Self::Transaction(transaction) => transaction.name(),
            Self::Administrative(opaque) => opaque.name,
        })
    }
}

/// `EXPLAIN [options] statement`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Explain {
    /// The words after `EXPLAIN` in capitals, such as `EXTENDED` and `ANALYZE`.
    pub options: Vec<&'static str>,
    /// What is explained.
    pub statement: Statement,
}

/// A construct that is known by its first words, and whose tokens are kept but not given a structure.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// What it is, such as `REPL DUMP`.
    pub name: &'static str,
    /// The text of all its tokens, from the first word on.
    pub tokens: Vec<String>,
}
