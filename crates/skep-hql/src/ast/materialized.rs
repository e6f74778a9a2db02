//! Materialized views.

use super::{Expr, Ident, ObjectName, Property, Query, RowFormat, StoredAs, StoredBy};

/// `CREATE MATERIALIZED VIEW`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct CreateMaterializedView {
    /// `IF NOT EXISTS`.
    pub if_not_exists: bool,
    /// The view.
    pub name: ObjectName,
    /// `DISABLE REWRITE`.
    pub disable_rewrite: bool,
    /// `COMMENT`.
    pub comment: Option<String>,
    /// `PARTITIONED ON`.
    pub partitioned_on: Vec<Ident>,
    /// Iceberg's `PARTITIONED ON SPEC`.
    pub partition_transforms: Vec<Expr>,
    /// `DISTRIBUTED ON`. `CLUSTERED ON` fills this and the next.
    pub distributed_on: Vec<Ident>,
    /// `SORTED ON`.
    pub sorted_on: Vec<Ident>,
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
    /// The query.
    pub query: Box<Query>,
}

/// What `ALTER MATERIALIZED VIEW` asks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MaterializedViewAction {
    /// `REBUILD`.
    Rebuild,
    /// `ENABLE REWRITE`.
    EnableRewrite,
    /// `DISABLE REWRITE`.
    DisableRewrite,
}
