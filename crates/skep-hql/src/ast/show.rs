//! `SHOW` and `DESCRIBE`.

use super::{Expr, Ident, Limit, ObjectName, OrderItem, PartitionSpec, ShowCompactions, TablePartition};

/// A `SHOW` statement. A pattern is what follows `LIKE`, which may itself be left out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Show {
    /// `SHOW DATABASES` or `SHOW SCHEMAS`.
    Databases {
        /// The names wanted.
        pattern: Option<String>,
    },
    /// `SHOW [EXTENDED] TABLES [IN database]`.
    Tables {
        /// Whether each table's type is shown.
        extended: bool,
        /// `IN` or `FROM`.
        database: Option<Ident>,
        /// The names wanted.
        pattern: Option<String>,
        /// `WHERE table_type = 'type'`.
        table_type: Option<String>,
    },
    /// `SHOW VIEWS [IN database]`.
    Views {
        /// `IN` or `FROM`.
        database: Option<Ident>,
        /// The names wanted.
        pattern: Option<String>,
    },
    /// `SHOW MATERIALIZED VIEWS [IN database]`.
    MaterializedViews {
        /// `IN` or `FROM`.
        database: Option<Ident>,
        /// The names wanted.
        pattern: Option<String>,
    },
    /// `SHOW [SORTED] COLUMNS IN table [IN database]`.
    Columns {
        /// `SORTED`.
        sorted: bool,
        /// The table, with the database from either place.
        table: ObjectName,
        /// The names wanted.
        pattern: Option<String>,
    },
    /// `SHOW FUNCTIONS`.
    Functions {
        /// The names wanted.
        pattern: Option<String>,
    },
    /// `SHOW PARTITIONS`.
    Partitions(Box<ShowPartitions>),
    /// `SHOW CREATE TABLE`.
    CreateTable(ObjectName),
    /// `SHOW CREATE DATABASE`.
    CreateDatabase(Ident),
    /// `SHOW TABLE EXTENDED [IN database] LIKE pattern [PARTITION (...)]`.
    TableExtended {
        /// `IN` or `FROM`.
        database: Option<Ident>,
        /// The names wanted.
        pattern: String,
        /// One partition.
        partition: Option<PartitionSpec>,
    },
    /// `SHOW TBLPROPERTIES table [('key')]`.
    Properties {
        /// The table.
        table: ObjectName,
        /// One property.
        key: Option<String>,
    },
    /// `SHOW LOCKS [table [PARTITION (...)] | DATABASE name] [EXTENDED]`.
    Locks {
        /// One database.
        database: Option<Ident>,
        /// One table or partition.
        target: Option<TablePartition>,
        /// `EXTENDED`.
        extended: bool,
    },
    /// `SHOW COMPACTIONS`.
    Compactions(Box<ShowCompactions>),
    /// `SHOW TRANSACTIONS`.
    Transactions,
    /// `SHOW CONF 'name'`.
    Conf(String),
    /// `SHOW TRASH`, which Hive lacks.
    Trash,
}

impl Show {
    /// The statement's name, such as `SHOW LOCKS`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Databases { .. } => "SHOW DATABASES",
            Self::Tables { .. } => "SHOW TABLES",
            Self::Views { .. } => "SHOW VIEWS",
            Self::MaterializedViews { .. } => "SHOW MATERIALIZED VIEWS",
            Self::Columns { .. } => "SHOW COLUMNS",
            Self::Functions { .. } => "SHOW FUNCTIONS",
            Self::Partitions(_) => "SHOW PARTITIONS",
            Self::CreateTable(_) => "SHOW CREATE TABLE",
            Self::CreateDatabase(_) => "SHOW CREATE DATABASE",
            Self::TableExtended { .. } => "SHOW TABLE EXTENDED",
            Self::Properties { .. } => "SHOW TBLPROPERTIES",
            Self::Locks { .. } => "SHOW LOCKS",
            Self::Compactions(_) => "SHOW COMPACTIONS",
            Self::Transactions => "SHOW TRANSACTIONS",
            Self::Conf(_) => "SHOW CONF",
            Self::Trash => "SHOW TRASH",
        }
    }
}

/// `SHOW PARTITIONS table [PARTITION (...)] [WHERE ...] [ORDER BY ...] [LIMIT n]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ShowPartitions {
    /// The table and a partial spec.
    pub target: TablePartition,
    /// `WHERE`.
    pub filter: Option<Expr>,
    /// `ORDER BY`.
    pub order_by: Vec<OrderItem>,
    /// `LIMIT`.
    pub limit: Option<Limit>,
}

/// A `DESCRIBE` or `DESC` statement.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Describe {
    /// `DESCRIBE DATABASE [EXTENDED] name`.
    Database {
        /// `EXTENDED`.
        extended: bool,
        /// The database.
        name: Ident,
    },
    /// `DESCRIBE FUNCTION [EXTENDED] name`.
    Function {
        /// `EXTENDED`.
        extended: bool,
        /// The function's name, `db.name`, or an operator such as `+`.
        name: String,
    },
    /// `DESCRIBE [EXTENDED|FORMATTED] table [PARTITION (...)] [column]`.
    Table {
        /// How much is shown.
        detail: DescribeDetail,
        /// The table or partition.
        target: TablePartition,
        /// A column and a path into it, whose steps may be `$elem$`, `$key$` or `$value$`.
        column: Vec<Ident>,
    },
}

impl Describe {
    /// The statement's name, such as `DESCRIBE FUNCTION`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Database { .. } => "DESCRIBE DATABASE",
            Self::Function { .. } => "DESCRIBE FUNCTION",
            Self::Table { .. } => "DESCRIBE",
        }
    }
}

/// How much `DESCRIBE` shows of a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DescribeDetail {
    /// Only its columns.
    Columns,
    /// `EXTENDED`.
    Extended,
    /// `FORMATTED`.
    Formatted,
}
