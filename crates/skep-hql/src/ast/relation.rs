//! What `FROM` reads.

use super::{Expr, FunctionCall, Ident, ObjectName, OrderItem, Property, Query};
use crate::Span;

/// A chain of joins, applied from left to right. A comma binds as tightly as `JOIN`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FromClause {
    /// The leftmost relation.
    pub first: Relation,
    /// Each further one.
    pub joins: Vec<Join>,
}

/// One link of a [`FromClause`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Join {
    /// The kind of join.
    pub kind: JoinKind,
    /// The right side.
    pub relation: Relation,
    /// `ON` or `USING`.
    pub condition: Option<JoinCondition>,
    /// Where it stands.
    pub span: Span,
}

/// A kind of join.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum JoinKind {
    /// `[INNER] JOIN`.
    Inner,
    /// `CROSS JOIN` or a comma. Hive lets it have a condition.
    Cross,
    /// `LEFT [OUTER] JOIN`.
    Left,
    /// `RIGHT [OUTER] JOIN`.
    Right,
    /// `FULL [OUTER] JOIN`.
    Full,
    /// `LEFT SEMI JOIN`.
    LeftSemi,
    /// `LEFT ANTI JOIN`.
    LeftAnti,
}

/// What pairs a join's rows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum JoinCondition {
    /// `ON condition`.
    On(Expr),
    /// `USING (columns)`.
    Using(Vec<Ident>),
}

/// One source of rows with its alias and lateral views.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Relation {
    /// Where the rows come from.
    pub source: RelationSource,
    /// The name it goes by.
    pub alias: Option<Ident>,
    /// New names for its columns: `alias (a, b)`.
    pub columns: Vec<Ident>,
    /// The views that follow it.
    pub lateral_views: Vec<LateralView>,
    /// Where it stands.
    pub span: Span,
}

/// Where a relation's rows come from.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RelationSource {
    /// A table, view or CTE.
    Table(Box<TableRef>),
    /// `(query)`, `(VALUES ...)` or `TABLE(VALUES ...)`.
    Subquery(Box<Query>),
    /// Joins in parentheses.
    Joins(Box<FromClause>),
    /// A call such as `noop(ON t ...)`.
    Partitioned(Box<PartitionedFunction>),
    /// `UNIQUEJOIN`, which matches all its tables on one key.
    UniqueJoin(Vec<UniqueJoinTable>),
}

/// `[PRESERVE] table [alias] (keys)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct UniqueJoinTable {
    /// Whether its rows stay even if another table has no match.
    pub preserve: bool,
    /// The table, which has neither properties, a column list nor lateral views.
    pub relation: Relation,
    /// What is matched.
    pub keys: Vec<Expr>,
}

/// A call of a partitioned table function: `name(ON input PARTITION BY ... ORDER BY ... arg1(...), arg2(...))`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PartitionedFunction {
    /// The function.
    pub name: Ident,
    /// What it reads, which has neither a column list nor lateral views.
    pub input: Relation,
    /// `PARTITION BY`, `DISTRIBUTE BY` or `CLUSTER BY`.
    pub partition_by: Vec<Expr>,
    /// `ORDER BY` or `SORT BY`.
    pub order_by: Vec<OrderItem>,
    /// The arguments. The names that they are written with mean nothing.
    pub args: Vec<Expr>,
}

/// A table as `FROM` names it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TableRef {
    /// The table.
    pub name: ObjectName,
    /// The third part of `db.table.history`.
    pub metadata_table: Option<Ident>,
    /// `t ('key'='value')`.
    pub properties: Vec<Property>,
    /// `TABLESAMPLE (...)`.
    pub sample: Option<TableSample>,
    /// `FOR SYSTEM_TIME AS OF` or `FOR SYSTEM_VERSION AS OF`.
    pub as_of: Option<AsOf>,
}

/// An earlier state of a table.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum AsOf {
    /// `FOR SYSTEM_TIME AS OF time`.
    Time(Expr),
    /// `FOR SYSTEM_VERSION AS OF version`.
    Version(Expr),
}

/// `TABLESAMPLE (...)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TableSample {
    /// `BUCKET bucket OUT OF out_of [ON keys]`.
    Bucket {
        /// The bucket wanted, from 1.
        bucket: u32,
        /// The number of buckets.
        out_of: u32,
        /// What is hashed. Empty stands for the table's bucket columns.
        on: Vec<Expr>,
    },
    /// `n PERCENT`, with the number as written.
    Percent(String),
    /// `n ROWS`.
    Rows(u64),
    /// `100M` and the like, multiplied out.
    Bytes(u64),
}

/// `LATERAL VIEW [OUTER] function alias [AS columns]`.
/// `LATERAL TABLE(VALUES ...)` is a view of `inline(array(struct(...), ...))`, as in Hive.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct LateralView {
    /// Whether a row for which the function gives nothing is kept.
    pub outer: bool,
    /// The table function.
    pub function: FunctionCall,
    /// The name of its result.
    pub alias: Ident,
    /// The names of its columns.
    pub columns: Vec<Ident>,
    /// Where it stands.
    pub span: Span,
}
