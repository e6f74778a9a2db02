//! `ALTER TABLE`, `ALTER VIEW` and `ALTER DATABASE`.

use super::{
    Buckets, ColumnDef, Constraint, Expr, Ident, ObjectName, Opaque, OrderItem, PartitionFilter, PartitionSpec,
    Property, Query, Skew, StoredAs,
};

/// `ALTER TABLE` or `ALTER VIEW`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AlterTable {
    /// The table or view.
    pub name: ObjectName,
    /// A `PARTITION (...)` before the action.
    pub partition: Option<PartitionSpec>,
    /// The change.
    pub action: AlterAction,
}

/// A change to a table, a view or a partition.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum AlterAction {
    /// `RENAME TO name`.
    Rename(ObjectName),
    /// `PARTITION (...) RENAME TO PARTITION (...)`.
    RenamePartition(PartitionSpec),
    /// `SET TBLPROPERTIES`.
    SetProperties(Vec<Property>),
    /// `UNSET TBLPROPERTIES`.
    UnsetProperties {
        /// `IF EXISTS`.
        if_exists: bool,
        /// The properties.
        keys: Vec<String>,
    },
    /// `SET SERDE 'class' [WITH SERDEPROPERTIES (...)]`.
    SetSerde {
        /// The Java class.
        class: String,
        /// Its settings.
        properties: Vec<Property>,
    },
    /// `SET SERDEPROPERTIES`.
    SetSerdeProperties(Vec<Property>),
    /// `UNSET SERDEPROPERTIES`.
    UnsetSerdeProperties(Vec<String>),
    /// `SET FILEFORMAT`.
    SetFileFormat(StoredAs),
    /// `SET LOCATION`.
    SetLocation(String),
    /// `SET OWNER`.
    SetOwner(Principal),
    /// `ADD COLUMNS`.
    AddColumns {
        /// The new columns.
        columns: Vec<ColumnDef>,
        /// Whether partitions change too.
        cascade: bool,
    },
    /// `REPLACE COLUMNS`.
    ReplaceColumns {
        /// All columns.
        columns: Vec<ColumnDef>,
        /// Whether partitions change too.
        cascade: bool,
    },
    /// `CHANGE [COLUMN] old new type ...`.
    ChangeColumn {
        /// The column's present name.
        old: Ident,
        /// What it becomes.
        column: Box<ColumnDef>,
        /// Where it moves.
        position: Option<ColumnPosition>,
        /// Whether partitions change too.
        cascade: bool,
    },
    /// `DROP COLUMN [IF EXISTS] name`.
    DropColumn {
        /// `IF EXISTS`.
        if_exists: bool,
        /// The column.
        name: Ident,
        /// Whether partitions change too.
        cascade: bool,
    },
    /// `UPDATE COLUMNS`: takes the columns from the SerDe.
    UpdateColumns {
        /// Whether partitions change too.
        cascade: bool,
    },
    /// `PARTITION COLUMN (name type)`.
    ChangePartitionColumn(Box<ColumnDef>),
    /// `ADD CONSTRAINT`.
    AddConstraint(Box<Constraint>),
    /// `DROP CONSTRAINT`.
    DropConstraint(Ident),
    /// `ADD [IF NOT EXISTS] PARTITION (...) [LOCATION 'path'] ...`.
    AddPartitions {
        /// `IF NOT EXISTS`.
        if_not_exists: bool,
        /// The partitions.
        partitions: Vec<NewPartition>,
    },
    /// `DROP [IF EXISTS] PARTITION (...), ... [PURGE]`.
    DropPartitions {
        /// `IF EXISTS`.
        if_exists: bool,
        /// A partition goes if it matches any of these.
        filters: Vec<PartitionFilter>,
        /// `PURGE`.
        purge: bool,
    },
    /// `EXCHANGE PARTITION (...) WITH TABLE source`.
    ExchangePartition {
        /// What moves.
        partition: PartitionSpec,
        /// The table it leaves.
        source: ObjectName,
    },
    /// `RECOVER PARTITIONS`.
    RecoverPartitions,
    /// `TOUCH [PARTITION (...)]`.
    Touch(Vec<PartitionSpec>),
    /// `ARCHIVE PARTITION (...)`.
    Archive(Vec<PartitionSpec>),
    /// `UNARCHIVE PARTITION (...)`.
    Unarchive(Vec<PartitionSpec>),
    /// `CLUSTERED BY ... INTO n BUCKETS`.
    ClusteredBy(Buckets),
    /// `INTO n BUCKETS`.
    IntoBuckets(u32),
    /// `NOT CLUSTERED`.
    NotClustered,
    /// `NOT SORTED`.
    NotSorted,
    /// `SKEWED BY`.
    SkewedBy(Skew),
    /// `NOT SKEWED`.
    NotSkewed,
    /// `NOT STORED AS DIRECTORIES`.
    NotStoredAsDirectories,
    /// `SET SKEWED LOCATION (value = 'path', ...)`.
    SetSkewedLocations(Vec<(Vec<Expr>, String)>),
    /// `CONCATENATE`.
    Concatenate,
    /// `COMPACT 'kind'`.
    Compact(Box<Compact>),
    /// `UPDATE STATISTICS [FOR COLUMN name] SET (...)`.
    UpdateStatistics {
        /// The column, if not the whole table.
        column: Option<Ident>,
        /// The figures.
        properties: Vec<Property>,
    },
    /// A view's `AS query`.
    AsQuery(Box<Query>),
    /// An action for Iceberg tables or of an older Hive, such as `CREATE BRANCH`.
    Unsupported(Opaque),
}

impl AlterAction {
    /// The action's name, such as `CONCATENATE`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Rename(_) => "RENAME TO",
            Self::RenamePartition(_) => "RENAME TO PARTITION",
            Self::SetProperties(_) => "SET TBLPROPERTIES",
            Self::UnsetProperties { .. } => "UNSET TBLPROPERTIES",
            Self::SetSerde { .. } => "SET SERDE",
            Self::SetSerdeProperties(_) => "SET SERDEPROPERTIES",
            Self::UnsetSerdeProperties(_) => "UNSET SERDEPROPERTIES",
            Self::SetFileFormat(_) => "SET FILEFORMAT",
            Self::SetLocation(_) => "SET LOCATION",
            Self::SetOwner(_) => "SET OWNER",
            Self::AddColumns { .. } => "ADD COLUMNS",
            Self::ReplaceColumns { .. } => "REPLACE COLUMNS",
            Self::ChangeColumn { .. } => "CHANGE COLUMN",
            Self::DropColumn { .. } => "DROP COLUMN",
            Self::UpdateColumns { .. } => "UPDATE COLUMNS",
            Self::ChangePartitionColumn(_) => "PARTITION COLUMN",
            Self::AddConstraint(_) => "ADD CONSTRAINT",
            Self::DropConstraint(_) => "DROP CONSTRAINT",
            Self::AddPartitions { .. } => "ADD PARTITION",
            Self::DropPartitions { .. } => "DROP PARTITION",
            Self::ExchangePartition { .. } => "EXCHANGE PARTITION",
            Self::RecoverPartitions => "RECOVER PARTITIONS",
            Self::Touch(_) => "TOUCH",
            Self::Archive(_) => "ARCHIVE",
            Self::Unarchive(_) => "UNARCHIVE",
            Self::ClusteredBy(_) => "CLUSTERED BY",
            Self::IntoBuckets(_) => "INTO BUCKETS",
            Self::NotClustered => "NOT CLUSTERED",
            Self::NotSorted => "NOT SORTED",
            Self::SkewedBy(_) => "SKEWED BY",
            Self::NotSkewed => "NOT SKEWED",
            Self::NotStoredAsDirectories => "NOT STORED AS DIRECTORIES",
            Self::SetSkewedLocations(_) => "SET SKEWED LOCATION",
            Self::Concatenate => "CONCATENATE",
            Self::Compact(_) => "COMPACT",
            Self::UpdateStatistics { .. } => "UPDATE STATISTICS",
            Self::AsQuery(_) => "AS",
            Self::Unsupported(opaque) => opaque.name,
        }
    }
}

/// Where a changed column moves.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ColumnPosition {
    /// `FIRST`.
    First,
    /// `AFTER column`.
    After(Ident),
}

/// One partition of `ADD PARTITION`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct NewPartition {
    /// Its values.
    pub spec: PartitionSpec,
    /// `LOCATION`.
    pub location: Option<String>,
}

/// `COMPACT 'kind' ...`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Compact {
    /// `minor`, `major` or `rebalance`, unchecked.
    pub kind: String,
    /// `CLUSTERED INTO n BUCKETS`.
    pub buckets: Option<u32>,
    /// `ORDER BY`.
    pub order_by: Vec<OrderItem>,
    /// `AND WAIT`.
    pub wait: bool,
    /// `WHERE`.
    pub filter: Option<Expr>,
    /// `POOL 'name'`.
    pub pool: Option<String>,
    /// `WITH OVERWRITE TBLPROPERTIES`.
    pub properties: Vec<Property>,
}

/// `USER name`, `GROUP name` or `ROLE name`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Principal {
    /// What sort of principal.
    pub kind: PrincipalKind,
    /// Its name.
    pub name: Ident,
}

/// A sort of [`Principal`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PrincipalKind {
    /// `USER`.
    User,
    /// `GROUP`.
    Group,
    /// `ROLE`.
    Role,
}

/// `ALTER DATABASE` or `ALTER SCHEMA`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AlterDatabase {
    /// The database.
    pub name: Ident,
    /// The change.
    pub action: AlterDatabaseAction,
}

/// A change to a database.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum AlterDatabaseAction {
    /// `SET DBPROPERTIES`.
    SetProperties(Vec<Property>),
    /// `SET OWNER`.
    SetOwner(Principal),
    /// `SET LOCATION`.
    SetLocation(String),
    /// `SET MANAGEDLOCATION`.
    SetManagedLocation(String),
}

impl AlterDatabaseAction {
    /// The action's name, such as `SET OWNER`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SetProperties(_) => "SET DBPROPERTIES",
            Self::SetOwner(_) => "SET OWNER",
            Self::SetLocation(_) => "SET LOCATION",
            Self::SetManagedLocation(_) => "SET MANAGEDLOCATION",
        }
    }
}
