//! Queries and their clauses.

use super::{ColumnDef, Expr, FromClause, Ident, LateralView, RowFormat, WindowSpec};
use crate::Span;

/// A query with the clauses that order and cut its result.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Query {
    /// `WITH`.
    pub with: Vec<Cte>,
    /// What gives the rows.
    pub body: QueryBody,
    /// `ORDER BY`.
    pub order_by: Vec<OrderItem>,
    /// `CLUSTER BY`.
    pub cluster_by: Vec<Expr>,
    /// `DISTRIBUTE BY`.
    pub distribute_by: Vec<Expr>,
    /// `SORT BY`.
    pub sort_by: Vec<OrderItem>,
    /// `LIMIT`.
    pub limit: Option<Limit>,
    /// Where it stands.
    pub span: Span,
}

impl From<QueryBody> for Query {
    fn from(body: QueryBody) -> Self {
        Self {
            with: Vec::new(),
            body,
            order_by: Vec::new(),
            cluster_by: Vec::new(),
            distribute_by: Vec::new(),
            sort_by: Vec::new(),
            limit: None,
            span: Span::default(),
        }
    }
}

/// `name [(columns)] AS (query)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cte {
    /// The name that the query goes by.
    pub name: Ident,
    /// New names for its columns.
    pub columns: Vec<Ident>,
    /// The query.
    pub query: Query,
}

/// What gives a query its rows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum QueryBody {
    /// `SELECT ...`, also when written with `FROM` first.
    Select(Box<Select>),
    /// `VALUES (...), (...)`.
    Values(Values),
    /// A query in parentheses.
    Nested(Box<Query>),
    /// A chain of `UNION`, `INTERSECT` and `EXCEPT`.
    SetOperations(Box<SetOperations>),
}

/// A chain of set operations. In Hive all bind alike, from left to right.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SetOperations {
    /// The leftmost operand.
    pub first: QueryBody,
    /// Each further operand, applied to the result so far.
    pub rest: Vec<SetOperation>,
}

/// One link of a [`SetOperations`] chain.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SetOperation {
    /// The operation.
    pub op: SetOperator,
    /// Whether `ALL` keeps duplicates.
    pub all: bool,
    /// The right operand.
    pub operand: QueryBody,
    /// Where the operator stands.
    pub span: Span,
}

/// A set operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SetOperator {
    /// `UNION`.
    Union,
    /// `INTERSECT`.
    Intersect,
    /// `EXCEPT` or `MINUS`.
    Except,
}

/// Rows written out.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Values {
    /// The rows, which may differ in length.
    pub rows: Vec<Vec<Expr>>,
    /// The first row's aliases, as in `VALUES (1 a, 2 b)`. Empty if it has none.
    pub names: Vec<Option<Ident>>,
    /// Where it stands.
    pub span: Span,
}

/// One `SELECT`, up to but without `ORDER BY`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Select {
    /// `/*+ ... */`.
    pub hints: Vec<Hint>,
    /// `DISTINCT`.
    pub distinct: bool,
    /// What is selected.
    pub projection: Projection,
    /// `FROM`. A branch of an insert with a shared `FROM` has none.
    pub from: Option<FromClause>,
    /// Views over the whole `FROM`, which follow the select list when `FROM` comes first.
    pub lateral_views: Vec<LateralView>,
    /// `WHERE`.
    pub filter: Option<Expr>,
    /// `GROUP BY`.
    pub group_by: Option<GroupBy>,
    /// `HAVING`.
    pub having: Option<Expr>,
    /// `WINDOW`.
    pub windows: Vec<NamedWindow>,
    /// `QUALIFY`.
    pub qualify: Option<Expr>,
    /// Where it stands.
    pub span: Span,
}

/// One hint, such as `MAPJOIN(a, b)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Hint {
    /// Its name.
    pub name: String,
    /// The words in its parentheses.
    pub args: Vec<String>,
}

/// What a `SELECT` makes of each row.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Projection {
    /// A list of expressions.
    Items(Vec<SelectItem>),
    /// `SELECT TRANSFORM`, `MAP` or `REDUCE`.
    Transform(Box<Transform>),
}

/// One item of a select list.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SelectItem {
    /// The value, a table function or a star.
    pub expr: Expr,
    /// None, one, or several from a table function's `AS (a, b)`.
    pub aliases: Vec<Ident>,
}

/// Rows sent through a user's script.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Transform {
    /// What the script is sent.
    pub args: Vec<Expr>,
    /// How it is written to the script.
    pub input_format: Option<RowFormat>,
    /// `RECORDWRITER 'class'`.
    pub record_writer: Option<String>,
    /// `USING 'command'`.
    pub command: String,
    /// `AS ...`, strings unless typed. Empty stands for `key` and `value`.
    pub columns: Vec<ColumnDef>,
    /// How the script's output is read.
    pub output_format: Option<RowFormat>,
    /// `RECORDREADER 'class'`.
    pub record_reader: Option<String>,
    /// Where it stands.
    pub span: Span,
}

/// `GROUP BY`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct GroupBy {
    /// The keys listed. Empty for `GROUP BY ()` and for `GROUP BY GROUPING SETS (...)`.
    pub keys: Vec<Expr>,
    /// Which subsets of them make groups.
    pub grouping: Grouping,
    /// Where it stands.
    pub span: Span,
}

/// The subsets of keys that make groups.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Grouping {
    /// All keys together.
    Plain,
    /// `ROLLUP (keys)` or `keys WITH ROLLUP`.
    Rollup,
    /// `CUBE (keys)` or `keys WITH CUBE`.
    Cube,
    /// `GROUPING SETS (...)`.
    Sets(Vec<Vec<Expr>>),
}

/// `WINDOW name AS (spec)`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NamedWindow {
    /// The name.
    pub name: Ident,
    /// The window.
    pub spec: WindowSpec,
}

/// One sort key.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OrderItem {
    /// The key.
    pub expr: Expr,
    /// `DESC`.
    pub descending: bool,
    /// `NULLS FIRST` or `NULLS LAST`.
    pub nulls: Option<NullOrder>,
}

/// Where NULLs sort.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NullOrder {
    /// `NULLS FIRST`.
    First,
    /// `NULLS LAST`.
    Last,
}

/// `LIMIT count [OFFSET offset]` or `LIMIT offset, count`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Limit {
    /// The most rows to give.
    pub count: u64,
    /// The rows to skip first.
    pub offset: u64,
    /// Where it stands.
    pub span: Span,
}
