//! Statements that change or move rows.

use super::{BinaryOp, Cte, Expr, FromClause, Ident, ObjectName, Query, Relation, RowFormat, StoredAs};
use crate::Span;

/// `PARTITION (key = value, ...)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PartitionSpec {
    /// The keys in the order written.
    pub keys: Vec<PartitionKey>,
    /// Where it stands.
    pub span: Span,
}

/// One key of a [`PartitionSpec`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PartitionKey {
    /// The partition column.
    pub name: Ident,
    /// A literal, perhaps signed, or `CURRENT_DATE` or the like. A dynamic key has none.
    pub value: Option<Expr>,
}

/// `PARTITION (key < value, ...)`: the partitions for which every comparison holds.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PartitionFilter {
    /// The comparisons.
    pub comparisons: Vec<PartitionComparison>,
    /// Where it stands.
    pub span: Span,
}

/// One comparison of a [`PartitionFilter`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PartitionComparison {
    /// The partition column.
    pub name: Ident,
    /// How it is compared.
    pub op: PartitionOp,
    /// As in [`PartitionKey::value`].
    pub value: Expr,
}

/// The operator of a [`PartitionComparison`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PartitionOp {
    /// `=`, `<>`, `<`, `<=`, `>` or `>=`.
    Compare(BinaryOp),
    /// `LIKE`.
    Like,
}

/// `table [PARTITION (...)]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TablePartition {
    /// The table.
    pub table: ObjectName,
    /// Some of its partitions.
    pub partition: Option<PartitionSpec>,
}

/// `INSERT` in all its forms.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Insert {
    /// A `WITH` that every branch sees.
    pub with: Vec<Cte>,
    /// A leading `FROM`. With it, each branch is one select without a `FROM` of its own.
    pub from: Option<FromClause>,
    /// One for each `INSERT`.
    pub branches: Vec<InsertBranch>,
}

/// One destination and its rows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct InsertBranch {
    /// Where the rows go.
    pub destination: Destination,
    /// The rows.
    pub query: Query,
    /// Where it stands.
    pub span: Span,
}

/// Where an insert writes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Destination {
    /// `INTO [TABLE] t` or `OVERWRITE TABLE t`.
    Table(TableDestination),
    /// `OVERWRITE [LOCAL] DIRECTORY 'path'`.
    Directory(DirectoryDestination),
}

/// A table that an insert writes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TableDestination {
    /// `OVERWRITE` rather than `INTO`.
    pub overwrite: bool,
    /// The table.
    pub table: ObjectName,
    /// Static and dynamic keys.
    pub partition: Option<PartitionSpec>,
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// The columns given, if not all.
    pub columns: Vec<Ident>,
}

/// A directory that an insert replaces.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct DirectoryDestination {
    /// `LOCAL`.
    pub local: bool,
    /// The directory.
    pub path: String,
    /// `ROW FORMAT`.
    pub row_format: Option<RowFormat>,
    /// `STORED AS`.
    pub stored_as: Option<StoredAs>,
}

/// `column = value`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Assignment {
    /// The column.
    pub column: Ident,
    /// Its new value.
    pub value: Expr,
}

/// `UPDATE table SET ... [WHERE ...]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Update {
    /// The table.
    pub table: ObjectName,
    /// `SET`.
    pub assignments: Vec<Assignment>,
    /// `WHERE`.
    pub filter: Option<Expr>,
}

/// `DELETE FROM table [WHERE ...]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Delete {
    /// The table.
    pub table: ObjectName,
    /// `WHERE`.
    pub filter: Option<Expr>,
}

/// `MERGE INTO target USING source ON condition WHEN ...`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Merge {
    /// The table that changes.
    pub target: ObjectName,
    /// The name it goes by.
    pub alias: Option<Ident>,
    /// `USING`.
    pub source: Relation,
    /// What pairs rows.
    pub on: Expr,
    /// The `WHEN` clauses in order.
    pub clauses: Vec<MergeClause>,
}

/// `WHEN [NOT] MATCHED [AND condition] THEN action`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct MergeClause {
    /// `AND condition`.
    pub condition: Option<Expr>,
    /// What is done. Only an insert is for rows `NOT MATCHED`.
    pub action: MergeAction,
    /// Where it stands.
    pub span: Span,
}

/// What a [`MergeClause`] does.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum MergeAction {
    /// `UPDATE SET ...`.
    Update(Vec<Assignment>),
    /// `DELETE`.
    Delete,
    /// `INSERT [(columns)] VALUES (values)`.
    Insert {
        /// The columns given, if not all.
        columns: Vec<Ident>,
        /// The row.
        values: Vec<Expr>,
    },
}

/// `LOAD DATA [LOCAL] INPATH 'path' [OVERWRITE] INTO TABLE ...`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Load {
    /// `LOCAL`.
    pub local: bool,
    /// A file, a directory or a glob.
    pub path: String,
    /// `OVERWRITE`.
    pub overwrite: bool,
    /// Where the files go.
    pub target: TablePartition,
    /// The two classes of `INPUTFORMAT 'class' SERDE 'class'`.
    pub input_format: Option<(String, String)>,
}

/// `EXPORT TABLE ... TO 'path'`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Export {
    /// What is exported.
    pub source: TablePartition,
    /// The directory written.
    pub path: String,
}

/// `IMPORT [[EXTERNAL] TABLE ...] FROM 'path' [LOCATION 'path']`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Import {
    /// `EXTERNAL`.
    pub external: bool,
    /// The table, if not the one named in the export.
    pub target: Option<TablePartition>,
    /// The directory read.
    pub path: String,
    /// `LOCATION`.
    pub location: Option<String>,
}

/// `TRUNCATE [TABLE] ... [COLUMNS (...)] [FORCE]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Truncate {
    /// What is emptied.
    pub target: TablePartition,
    /// `COLUMNS (...)`.
    pub columns: Vec<Ident>,
    /// `FORCE`.
    pub force: bool,
}

/// `ANALYZE TABLE ...`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Analyze {
    /// What is analysed.
    pub target: TablePartition,
    /// What is gathered.
    pub mode: AnalyzeMode,
}

/// What `ANALYZE` gathers.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum AnalyzeMode {
    /// `COMPUTE STATISTICS`.
    Statistics,
    /// `COMPUTE STATISTICS NOSCAN`.
    NoScan,
    /// `COMPUTE STATISTICS FOR COLUMNS [names]`. Empty stands for all.
    Columns(Vec<Ident>),
    /// `CACHE METADATA`.
    CacheMetadata,
}
