//! Statements that create and drop things.

use std::fmt::{self, Display, Formatter, from_fn};

use super::expr::tighter_than;
use super::query::direction;
use super::word::{Type, quoted, text_clause};
use super::{clause, display, flag, list, spaced, spell, tuple};
use crate::ast::{
    Buckets, ColumnDef, Constraint, ConstraintKind, CreateDatabase, CreateFunction, CreateLike, CreateMacro,
    CreateTable, CreateView, Delimited, DropDatabase, DropTable, Expr, Msck, MsckMode, PartitionedBy, Property,
    RowFormat, Skew, SortColumn, StoredAs, StoredBy, ViewColumn,
};
use crate::precedence::Precedence;

impl Display for CreateTable {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "CREATE{}{}", flag(self.temporary, " TEMPORARY"), flag(self.transactional, " TRANSACTIONAL"))?;
        write!(f, "{}{} TABLE", flag(self.external, " EXTERNAL"), flag(self.managed, " MANAGED"))?;
        write!(f, "{} {}{}", flag(self.if_not_exists, " IF NOT EXISTS"), self.name, clause(" ", self.like.as_ref()))?;
        let columns = self.columns.iter().map(|column| column as &dyn Display);
        tuple(" (", columns.chain(self.constraints.iter().map(|constraint| constraint as &dyn Display))).fmt(f)?;
        write!(f, "{}{}", text_clause(" COMMENT ", &self.comment), clause(" ", self.partitioned_by.as_ref()))?;
        write!(f, "{}{}", clause(" ", self.buckets.as_ref()), clause(" ", self.skew.as_ref()))?;
        write!(
            f,
            "{}{}",
            list(" WRITE LOCALLY ORDERED BY ", &self.write_order),
            clause(" ", self.row_format.as_ref())
        )?;
        write!(f, "{}{}", clause(" ", self.stored_by.as_ref()), clause(" STORED AS ", self.stored_as.as_ref()))?;
        write!(f, "{}{}", text_clause(" LOCATION ", &self.location), tuple(" TBLPROPERTIES (", &self.properties))?;
        clause(" AS ", self.query.as_ref()).fmt(f)
    }
}

impl Display for Constraint {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "CONSTRAINT {name} ")?;
        }
        let columns = tuple(" (", &self.columns);
        match &self.kind {
            ConstraintKind::NotNull => f.write_str("NOT NULL"),
            ConstraintKind::Default(value) => write!(f, "DEFAULT {}", tighter_than(Precedence::Comparison, value)),
            ConstraintKind::Check(condition) => write!(f, "CHECK ({condition})"),
            ConstraintKind::PrimaryKey => write!(f, "PRIMARY KEY{columns}"),
            ConstraintKind::Unique => write!(f, "UNIQUE{columns}"),
            ConstraintKind::ForeignKey { table, columns: parent_columns } => {
                if !self.columns.is_empty() {
                    write!(f, "FOREIGN KEY{columns} ")?;
                }
                write!(f, "REFERENCES {table}{}", tuple(" (", parent_columns))
            }
        }?;
        [
            (self.enable, " ENABLE", " DISABLE"),
            (self.validate, " VALIDATE", " NOVALIDATE"),
            (self.rely, " RELY", " NORELY"),
        ]
        .into_iter()
        .try_for_each(|(option, on, off)| f.write_str(option.map_or("", |is_on| if is_on { on } else { off })))
    }
}

impl Display for Delimited {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("DELIMITED")?;
        [
            (" FIELDS TERMINATED BY ", &self.fields),
            (" ESCAPED BY ", &self.escape),
            (" COLLECTION ITEMS TERMINATED BY ", &self.collection_items),
            (" MAP KEYS TERMINATED BY ", &self.map_keys),
            (" LINES TERMINATED BY ", &self.lines),
            (" NULL DEFINED AS ", &self.null),
        ]
        .into_iter()
        .try_for_each(|(words, text)| text_clause(words, text).fmt(f))
    }
}

/// A class and its settings.
pub(super) fn serde(class: &str, properties: &[Property]) -> impl Display {
    from_fn(move |f| write!(f, "{}{}", quoted(class), tuple(" WITH SERDEPROPERTIES (", properties)))
}

pub(super) fn skewed_value(constants: &[Expr]) -> impl Display {
    from_fn(move |f| if let [only] = constants { only.fmt(f) } else { tuple("(", constants).fmt(f) })
}

display! {
    CreateDatabase => |database, f| {
        write!(f, "CREATE DATABASE{} {}", flag(database.if_not_exists, " IF NOT EXISTS"), database.name)?;
        write!(f, "{}{}", text_clause(" COMMENT ", &database.comment), text_clause(" LOCATION ", &database.location))?;
        text_clause(" MANAGEDLOCATION ", &database.managed_location).fmt(f)?;
        tuple(" WITH DBPROPERTIES (", &database.properties).fmt(f)
    };
    DropDatabase => |drop, f| {
        write!(f, "DROP DATABASE{} {}{}", flag(drop.if_exists, " IF EXISTS"), drop.name, flag(drop.cascade, " CASCADE"))
    };
    DropTable => |drop, f| {
        write!(f, "DROP TABLE{} {}{}", flag(drop.if_exists, " IF EXISTS"), drop.name, flag(drop.purge, " PURGE"))
    };
    CreateLike => |like, f| match like {
        CreateLike::Table(table) => write!(f, "LIKE {table}"),
        CreateLike::File { format, path } => write!(f, "LIKE FILE {format} {}", quoted(path)),
    };
    ColumnDef => |column, f| {
        write!(f, "{} {}{}", column.name, Type(&column.hive_type), spaced(&column.constraints))?;
        text_clause(" COMMENT ", &column.comment).fmt(f)
    };
    PartitionedBy => |keys, f| match keys {
        PartitionedBy::Columns(columns) => tuple("PARTITIONED BY (", columns).fmt(f),
        PartitionedBy::Names(names) => tuple("PARTITIONED BY (", names).fmt(f),
        PartitionedBy::Spec(transforms) => tuple("PARTITIONED BY SPEC (", transforms).fmt(f),
    };
    Buckets => |buckets, f| {
        write!(f, "{}{}", tuple("CLUSTERED BY (", &buckets.columns), tuple(" SORTED BY (", &buckets.sorted_by))?;
        write!(f, " INTO {} BUCKETS", buckets.count)
    };
    SortColumn => |column, f| write!(f, "{}{}", column.name, direction(column.descending, column.nulls));
    Skew => |skew, f| {
        let values = skew.values.iter().map(|value| skewed_value(value));
        write!(f, "{}{}", tuple("SKEWED BY (", &skew.columns), tuple(" ON (", values))?;
        f.write_str(flag(skew.stored_as_directories, " STORED AS DIRECTORIES"))
    };
    RowFormat => |format, f| match format {
        RowFormat::Delimited(delimited) => write!(f, "ROW FORMAT {delimited}"),
        RowFormat::Serde { class, properties } => write!(f, "ROW FORMAT SERDE {}", serde(class, properties)),
    };
    StoredAs => |format, f| match format {
        StoredAs::Named(name) => name.fmt(f),
        StoredAs::Classes { input, output, serde } => {
            write!(f, "INPUTFORMAT {} OUTPUTFORMAT {}{}", quoted(input), quoted(output), text_clause(" SERDE ", serde))
        }
    };
    StoredBy => |stored, f| write!(f, "STORED BY {}", serde(&stored.handler, &stored.properties));
    CreateView => |view, f| {
        write!(f, "CREATE{} VIEW{}", flag(view.or_replace, " OR REPLACE"), flag(view.if_not_exists, " IF NOT EXISTS"))?;
        write!(f, " {}{}{}", view.name, tuple(" (", &view.columns), text_clause(" COMMENT ", &view.comment))?;
        tuple(" PARTITIONED ON (", &view.partitioned_on).fmt(f)?;
        write!(f, "{} AS {}", tuple(" TBLPROPERTIES (", &view.properties), view.query)
    };
    ViewColumn => |column, f| write!(f, "{}{}", column.name, text_clause(" COMMENT ", &column.comment));
    CreateMacro => |create, f| {
        write!(f, "CREATE TEMPORARY MACRO {}({}) {}", create.name, list("", &create.parameters), create.body)
    };
    CreateFunction => |create, f| {
        let resources = create.resources.iter().map(|(kind, uri)| format!("{} {}", kind.keyword(), quoted(uri)));
        write!(f, "CREATE{} FUNCTION {}", flag(create.temporary, " TEMPORARY"), create.name)?;
        write!(f, " AS {}{}", quoted(&create.class), list(" USING ", resources))
    };
    Msck => |msck, f| {
        write!(f, "MSCK{} TABLE {} {}", flag(msck.repair, " REPAIR"), msck.table, msck.mode)?;
        clause(" ", msck.filter.as_ref()).fmt(f)
    };
}

spell! {
    MsckMode { Add "ADD PARTITIONS", Drop "DROP PARTITIONS", Sync "SYNC PARTITIONS" }
}
