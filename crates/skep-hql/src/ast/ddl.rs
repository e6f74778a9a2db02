//! Statements that create and drop things.

use skep_types::HiveType;

use super::{Expr, Ident, NullOrder, ObjectName, PartitionFilter, Query, ResourceKind};
use crate::Span;

/// `'key'='value'`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Property {
    /// The key.
    pub key: String,
    /// The value, empty if none is written.
    pub value: String,
}

/// `CREATE DATABASE` or `CREATE SCHEMA`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CreateDatabase {
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// The database.
    pub name: Ident,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `LOCATION`.
    pub location: Option<String>,
    /// `MANAGEDLOCATION`.
    pub managed_location: Option<String>,
    /// `WITH DBPROPERTIES`.
    pub properties: Vec<Property>,
}

/// `DROP DATABASE` or `DROP SCHEMA`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DropDatabase {
    /// `IF EXISTS`.
    pub if_exists: bool,
    /// The database.
    pub name: Ident,
    /// `CASCADE` rather than `RESTRICT`.
    pub cascade: bool,
}

/// `CREATE TABLE`, with columns, `LIKE` or `AS SELECT`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CreateTable {
    /// `TEMPORARY`.
    pub temporary: bool,
    /// `TRANSACTIONAL`.
    pub transactional: bool,
    /// `EXTERNAL`.
    pub external: bool,
    /// `MANAGED`.
    pub managed: bool,
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// The table.
    pub name: ObjectName,
    /// `LIKE`.
    pub like: Option<CreateLike>,
    /// The columns, without partition keys.
    pub columns: Vec<ColumnDef>,
    /// The constraints that stand among the columns as items of their own.
    pub constraints: Vec<Constraint>,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `PARTITIONED BY`.
    pub partitioned_by: Option<PartitionedBy>,
    /// `CLUSTERED BY`.
    pub buckets: Option<Buckets>,
    /// `SKEWED BY`.
    pub skew: Option<Skew>,
    /// Iceberg's `WRITE LOCALLY ORDERED BY`.
    pub write_order: Vec<SortColumn>,
    /// `ROW FORMAT`.
    pub row_format: Option<RowFormat>,
    /// `STORED BY`.
    pub stored_by: Option<StoredBy>,
    /// `STORED AS`.
    pub stored_as: Option<StoredAs>,
    /// `LOCATION`.
    pub location: Option<String>,
    /// `TBLPROPERTIES`.
    pub properties: Vec<Property>,
    /// `AS SELECT`.
    pub query: Option<Box<Query>>,
}

/// Where a new table's definition comes from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum CreateLike {
    /// `LIKE table`.
    Table(ObjectName),
    /// `LIKE FILE format 'path'`.
    File {
        /// The file's format.
        format: Ident,
        /// The file.
        path: String,
    },
}

/// `name type [constraints] [COMMENT 'text']`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ColumnDef {
    /// The column.
    pub name: Ident,
    /// Its type.
    pub hive_type: HiveType,
    /// Its constraints and default, whose own `columns` are empty.
    pub constraints: Vec<Constraint>,
    /// `COMMENT`.
    pub comment: Option<String>,
}

/// A constraint or a default value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// `CONSTRAINT name`.
    pub name: Option<Ident>,
    /// What it demands.
    pub kind: ConstraintKind,
    /// The columns of a table's key. Empty on a column and for a check.
    pub columns: Vec<Ident>,
    /// `ENABLE` or `ENFORCED`, against `DISABLE` or `NOT ENFORCED`.
    pub enable: Option<bool>,
    /// `VALIDATE` against `NOVALIDATE`.
    pub validate: Option<bool>,
    /// `RELY` against `NORELY`.
    pub rely: Option<bool>,
    /// Where it stands.
    pub span: Span,
}

/// What a [`Constraint`] demands.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ConstraintKind {
    /// `NOT NULL`.
    NotNull,
    /// `DEFAULT value`.
    Default(Expr),
    /// `CHECK (condition)`.
    Check(Expr),
    /// `PRIMARY KEY`.
    PrimaryKey,
    /// `UNIQUE`.
    Unique,
    /// `[FOREIGN KEY (...)] REFERENCES table (columns)`.
    ForeignKey {
        /// The parent table.
        table: ObjectName,
        /// Its columns.
        columns: Vec<Ident>,
    },
}

/// `PARTITIONED BY`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PartitionedBy {
    /// Keys with their types.
    Columns(Vec<ColumnDef>),
    /// Columns of the query in `CREATE TABLE ... AS SELECT`.
    Names(Vec<Ident>),
    /// Iceberg's `SPEC (year(ts), ...)`.
    Spec(Vec<Expr>),
}

/// `CLUSTERED BY (columns) [SORTED BY (...)] INTO count BUCKETS`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Buckets {
    /// What is hashed.
    pub columns: Vec<Ident>,
    /// The order within a bucket.
    pub sorted_by: Vec<SortColumn>,
    /// The number of buckets.
    pub count: u32,
}

/// One column of `SORTED BY`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SortColumn {
    /// The column.
    pub name: Ident,
    /// `DESC`.
    pub descending: bool,
    /// `NULLS FIRST` or `NULLS LAST`.
    pub nulls: Option<NullOrder>,
}

/// `SKEWED BY (columns) ON (values) [STORED AS DIRECTORIES]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Skew {
    /// The skewed columns.
    pub columns: Vec<Ident>,
    /// The frequent values, a row of constants each.
    pub values: Vec<Vec<Expr>>,
    /// `STORED AS DIRECTORIES`.
    pub stored_as_directories: bool,
}

/// `ROW FORMAT`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RowFormat {
    /// `DELIMITED ...`.
    Delimited(Box<Delimited>),
    /// `SERDE 'class' [WITH SERDEPROPERTIES (...)]`.
    Serde {
        /// The Java class.
        class: String,
        /// Its settings.
        properties: Vec<Property>,
    },
}

/// The parts of `ROW FORMAT DELIMITED`, unescaped.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Delimited {
    /// `FIELDS TERMINATED BY`.
    pub fields: Option<String>,
    /// `ESCAPED BY`.
    pub escape: Option<String>,
    /// `COLLECTION ITEMS TERMINATED BY`.
    pub collection_items: Option<String>,
    /// `MAP KEYS TERMINATED BY`.
    pub map_keys: Option<String>,
    /// `LINES TERMINATED BY`.
    pub lines: Option<String>,
    /// `NULL DEFINED AS`.
    pub null: Option<String>,
}

/// `STORED AS`, or the format of `SET FILEFORMAT`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum StoredAs {
    /// `ORC`, `PARQUET` or any other word.
    Named(Ident),
    /// `INPUTFORMAT 'class' OUTPUTFORMAT 'class' [SERDE 'class']`.
    Classes {
        /// The input format.
        input: String,
        /// The output format.
        output: String,
        /// The SerDe, in `SET FILEFORMAT`.
        serde: Option<String>,
    },
}

/// `STORED BY handler [WITH SERDEPROPERTIES (...)]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StoredBy {
    /// A Java class, or a word such as `ICEBERG`.
    pub handler: String,
    /// Its settings.
    pub properties: Vec<Property>,
}

/// `DROP TABLE`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DropTable {
    /// `IF EXISTS`.
    pub if_exists: bool,
    /// The table.
    pub name: ObjectName,
    /// `PURGE`.
    pub purge: bool,
}

/// `DROP [MATERIALIZED] VIEW`, `DROP FUNCTION` or `DROP TEMPORARY MACRO`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DropObject {
    /// `TEMPORARY`.
    pub temporary: bool,
    /// `IF EXISTS`.
    pub if_exists: bool,
    /// What is dropped.
    pub name: ObjectName,
}

/// `CREATE VIEW`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CreateView {
    /// `OR REPLACE`.
    pub or_replace: bool,
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// The view.
    pub name: ObjectName,
    /// New names for the query's columns.
    pub columns: Vec<ViewColumn>,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `PARTITIONED ON`.
    pub partitioned_on: Vec<Ident>,
    /// `TBLPROPERTIES`.
    pub properties: Vec<Property>,
    /// The query. Its span gives the text as written.
    pub query: Box<Query>,
}

/// `name [COMMENT 'text']`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ViewColumn {
    /// The column.
    pub name: Ident,
    /// `COMMENT`.
    pub comment: Option<String>,
}

/// `CREATE TEMPORARY MACRO name (parameters) body`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CreateMacro {
    /// The macro.
    pub name: Ident,
    /// Its parameters.
    pub parameters: Vec<ColumnDef>,
    /// What a call stands for.
    pub body: Expr,
}

/// `CREATE [TEMPORARY] FUNCTION name AS 'class' [USING JAR 'uri', ...]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CreateFunction {
    /// `TEMPORARY`.
    pub temporary: bool,
    /// The function.
    pub name: ObjectName,
    /// The Java class.
    pub class: String,
    /// `USING`.
    pub resources: Vec<(ResourceKind, String)>,
}

/// `MSCK [REPAIR] TABLE table [ADD|DROP|SYNC PARTITIONS]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Msck {
    /// `REPAIR`.
    pub repair: bool,
    /// The table.
    pub table: ObjectName,
    /// Which differences count.
    pub mode: MsckMode,
    /// The partitions looked at, if not all.
    pub filter: Option<PartitionFilter>,
}

/// Which differences `MSCK` mends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MsckMode {
    /// Directories without a partition. The default.
    Add,
    /// Partitions without a directory.
    Drop,
    /// Both.
    Sync,
}
