//! `ALTER TABLE`, `ALTER VIEW` and `ALTER DATABASE`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::{preceded, separated_pair, terminated};

use super::column::{column, table_constraint};
use super::combinator::{clause, flag, list, list_clause, one_of, parenthesized, repeat, tuple_of};
use super::ddl::cascade;
use super::expr::expression;
use super::input::{Input, Parsed};
use super::literal::{integer, properties, string};
use super::name::{name, object_name, unreserved_name};
use super::opaque::unsupported_alter_action;
use super::partition::{optional_partition, partition_filter, partition_spec};
use super::query::{order_item, query};
use super::table::{buckets, serde_properties, skew, skewed_value, stored_as};
use crate::ast::{
    AlterAction, AlterDatabase, AlterDatabaseAction, AlterTable, ColumnPosition, Compact, NewPartition, Principal,
    PrincipalKind, Statement,
};

pub(super) fn alter_table(input: Input<'_>) -> Parsed<'_, Statement> {
    let (input, name) = object_name(input)?;
    let (input, partition) = if input.sees("PARTITION COLUMN") { (input, None) } else { optional_partition(input)? };
    let (input, action) = match partition {
        Some(_) => alt((rename_partition, storage_action, column_action, unsupported_alter_action)).parse(input)?,
        None => {
            alt((unsupported_alter_action, table_action, shared_action, storage_action, column_action)).parse(input)?
        }
    };
    Ok((input, Statement::AlterTable(Box::new(AlterTable { name, partition, action }))))
}

pub(super) fn alter_view(input: Input<'_>) -> Parsed<'_, Statement> {
    let action = alt((shared_action, preceded(flag("AS"), query).map(AlterAction::AsQuery)));
    let (input, (name, action)) = (object_name, action).parse(input)?;
    Ok((input, Statement::AlterView(Box::new(AlterTable { name, partition: None, action }))))
}

/// What both a whole table and a view can be asked.
fn shared_action(input: Input<'_>) -> Parsed<'_, AlterAction> {
    alt((
        preceded("RENAME TO", object_name).map(AlterAction::Rename),
        preceded("SET TBLPROPERTIES", properties).map(AlterAction::SetProperties),
        preceded("UNSET TBLPROPERTIES", (flag("IF EXISTS"), property_keys))
            .map(|(if_exists, keys)| AlterAction::UnsetProperties { if_exists, keys }),
        preceded("SET OWNER", principal).map(AlterAction::SetOwner),
        add_partitions,
        drop_partitions,
    ))
    .parse(input)
}

/// What only a whole table can be asked.
fn table_action(input: Input<'_>) -> Parsed<'_, AlterAction> {
    alt((
        preceded("ADD", table_constraint).map(|constraint| AlterAction::AddConstraint(Box::new(constraint))),
        preceded("DROP CONSTRAINT", name).map(AlterAction::DropConstraint),
        preceded("PARTITION COLUMN", parenthesized(column))
            .map(|key| AlterAction::ChangePartitionColumn(Box::new(key))),
        preceded("EXCHANGE", separated_pair(partition_spec, "WITH TABLE", object_name))
            .map(|(partition, source)| AlterAction::ExchangePartition { partition, source }),
        "RECOVER PARTITIONS".map(|()| AlterAction::RecoverPartitions),
        preceded("TOUCH", repeat(partition_spec)).map(AlterAction::Touch),
        preceded("ARCHIVE", repeat(partition_spec)).map(AlterAction::Archive),
        preceded("UNARCHIVE", repeat(partition_spec)).map(AlterAction::Unarchive),
        preceded("SKEWED BY", skew).map(AlterAction::SkewedBy),
        "NOT SKEWED".map(|()| AlterAction::NotSkewed),
        "NOT STORED AS DIRECTORIES".map(|()| AlterAction::NotStoredAsDirectories),
    ))
    .parse(input)
}

/// Changes to how a table or a partition is stored.
fn storage_action(input: Input<'_>) -> Parsed<'_, AlterAction> {
    let statistics = (clause("FOR", preceded(flag("COLUMN"), name)), "SET", properties, clause("COMMENT", string));
    alt((
        preceded("CLUSTERED BY", buckets).map(AlterAction::ClusteredBy),
        ("INTO", integer, "BUCKETS").map(|((), count, ())| AlterAction::IntoBuckets(count)),
        "NOT CLUSTERED".map(|()| AlterAction::NotClustered),
        "NOT SORTED".map(|()| AlterAction::NotSorted),
        "CONCATENATE".map(|()| AlterAction::Concatenate),
        preceded("COMPACT", compact),
        preceded("UPDATE STATISTICS", statistics)
            .map(|(column, (), properties, _)| AlterAction::UpdateStatistics { column, properties }),
        preceded("UNSET SERDEPROPERTIES", property_keys).map(AlterAction::UnsetSerdeProperties),
        preceded("SET SKEWED LOCATION", tuple_of(separated_pair(skewed_value, "=", string)))
            .map(AlterAction::SetSkewedLocations),
        preceded("SET SERDE", (string, serde_properties))
            .map(|(class, properties)| AlterAction::SetSerde { class, properties }),
        preceded("SET SERDEPROPERTIES", properties).map(AlterAction::SetSerdeProperties),
        preceded("SET FILEFORMAT", stored_as).map(AlterAction::SetFileFormat),
        preceded("SET LOCATION", string).map(AlterAction::SetLocation),
    ))
    .parse(input)
}

/// Changes to the columns of a table or a partition.
fn column_action(input: Input<'_>) -> Parsed<'_, AlterAction> {
    let position = alt(("FIRST".map(|()| ColumnPosition::First), preceded("AFTER", name).map(ColumnPosition::After)));
    alt((
        preceded("UPDATE COLUMNS", cascade).map(|cascade| AlterAction::UpdateColumns { cascade }),
        preceded("REPLACE COLUMNS", (tuple_of(column), cascade))
            .map(|(columns, cascade)| AlterAction::ReplaceColumns { columns, cascade }),
        ("CHANGE", flag("COLUMN"), name, column.map(Box::new), opt(position), cascade).map(
            |((), _, old, column, position, cascade)| AlterAction::ChangeColumn { old, column, position, cascade },
        ),
        preceded("DROP COLUMN", (flag("IF EXISTS"), name, cascade))
            .map(|(if_exists, name, cascade)| AlterAction::DropColumn { if_exists, name, cascade }),
        preceded("ADD COLUMNS", (tuple_of(column), cascade))
            .map(|(columns, cascade)| AlterAction::AddColumns { columns, cascade }),
    ))
    .parse(input)
}

fn rename_partition(input: Input<'_>) -> Parsed<'_, AlterAction> {
    preceded("RENAME TO", partition_spec).map(AlterAction::RenamePartition).parse(input)
}

fn add_partitions(input: Input<'_>) -> Parsed<'_, AlterAction> {
    let partition =
        || (partition_spec, clause("LOCATION", string)).map(|(spec, location)| NewPartition { spec, location });
    let (input, ((), if_not_exists, first, mut partitions)) =
        ("ADD", flag("IF NOT EXISTS"), partition(), repeat(preceded(flag(","), partition()))).parse(input)?;
    partitions.insert(0, first);
    Ok((input, AlterAction::AddPartitions { if_not_exists, partitions }))
}

/// `IGNORE PROTECTION` is from Hive 1, whose protection is gone.
fn drop_partitions(input: Input<'_>) -> Parsed<'_, AlterAction> {
    let filters = terminated(list(preceded("PARTITION", partition_filter)), flag("IGNORE PROTECTION"));
    ("DROP", flag("IF EXISTS"), filters, flag("PURGE"))
        .map(|((), if_exists, filters, purge)| AlterAction::DropPartitions { if_exists, filters, purge })
        .parse(input)
}

fn compact(input: Input<'_>) -> Parsed<'_, AlterAction> {
    let (input, (kind, buckets, early_order, wait, filter, pool, properties, late_order)) = (
        string,
        clause("CLUSTERED INTO", terminated(integer, "BUCKETS")),
        clause("ORDER BY", list(order_item)),
        flag("AND WAIT"),
        clause("WHERE", expression),
        clause("POOL", string),
        list_clause("WITH OVERWRITE TBLPROPERTIES", properties),
        clause("ORDER BY", list(order_item)),
    )
        .parse(input)?;
    let order_by = early_order.into_iter().chain(late_order).flatten().collect();
    Ok((input, AlterAction::Compact(Box::new(Compact { kind, buckets, order_by, wait, filter, pool, properties }))))
}

fn property_keys(input: Input<'_>) -> Parsed<'_, Vec<String>> {
    properties.map(|properties| properties.into_iter().map(|property| property.key).collect()).parse(input)
}

pub(super) fn principal(input: Input<'_>) -> Parsed<'_, Principal> {
    let kind = one_of(&[("USER", PrincipalKind::User), ("GROUP", PrincipalKind::Group), ("ROLE", PrincipalKind::Role)]);
    (kind, name).map(|(kind, name)| Principal { kind, name }).parse(input)
}

pub(super) fn alter_database(input: Input<'_>) -> Parsed<'_, Statement> {
    let action = alt((
        preceded("DBPROPERTIES", properties).map(AlterDatabaseAction::SetProperties),
        preceded("OWNER", principal).map(AlterDatabaseAction::SetOwner),
        preceded("LOCATION", string).map(AlterDatabaseAction::SetLocation),
        preceded("MANAGEDLOCATION", string).map(AlterDatabaseAction::SetManagedLocation),
    ));
    let (input, (name, action)) = separated_pair(unreserved_name, "SET", action).parse(input)?;
    Ok((input, Statement::AlterDatabase(Box::new(AlterDatabase { name, action }))))
}
