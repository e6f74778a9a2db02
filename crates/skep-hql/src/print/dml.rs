//! Statements that change or move rows.

use super::query::with_clause;
use super::word::{quoted, text_clause};
use super::{clause, display, enclosed, flag, list, spaced, tuple};
use crate::ast::{
    Analyze, AnalyzeMode, Assignment, Delete, Destination, Export, Import, Insert, InsertBranch, Load, Merge,
    MergeAction, MergeClause, PartitionComparison, PartitionFilter, PartitionKey, PartitionOp, PartitionSpec,
    TablePartition, Truncate, Update,
};

display! {
    PartitionSpec => |spec, f| tuple("PARTITION (", &spec.keys).fmt(f);
    PartitionKey => |key, f| write!(f, "{}{}", key.name, clause(" = ", key.value.as_ref()));
    PartitionFilter => |filter, f| tuple("(", &filter.comparisons).fmt(f);
    PartitionComparison => |comparison, f| match comparison.op {
        PartitionOp::Compare(op) => write!(f, "{} {op} {}", comparison.name, comparison.value),
        PartitionOp::Like => write!(f, "{} LIKE {}", comparison.name, comparison.value),
    };
    TablePartition => |target, f| write!(f, "{}{}", target.table, clause(" ", target.partition.as_ref()));
    Insert => |insert, f| {
        write!(f, "{}{}", with_clause(&insert.with), enclosed("FROM ", &insert.from, "", " "))?;
        enclosed("", &insert.branches, " ", "").fmt(f)
    };
    InsertBranch => |branch, f| write!(f, "INSERT {} {}", branch.destination, branch.query);
    Destination => |destination, f| match destination {
        Destination::Table(to) => {
            let verb = if to.overwrite { "OVERWRITE" } else { "INTO" };
            write!(f, "{verb} TABLE {}{}", to.table, clause(" ", to.partition.as_ref()))?;
            write!(f, "{}{}", flag(to.if_not_exists, " IF NOT EXISTS"), tuple(" (", &to.columns))
        }
        Destination::Directory(to) => {
            write!(f, "OVERWRITE{} DIRECTORY {}", flag(to.local, " LOCAL"), quoted(&to.path))?;
            write!(f, "{}{}", clause(" ", to.row_format.as_ref()), clause(" STORED AS ", to.stored_as.as_ref()))
        }
    };
    Assignment => |assignment, f| write!(f, "{} = {}", assignment.column, assignment.value);
    Update => |update, f| {
        write!(f, "UPDATE {}{}", update.table, list(" SET ", &update.assignments))?;
        clause(" WHERE ", update.filter.as_ref()).fmt(f)
    };
    Delete => |delete, f| write!(f, "DELETE FROM {}{}", delete.table, clause(" WHERE ", delete.filter.as_ref()));
    Merge => |merge, f| {
        write!(f, "MERGE INTO {}{}", merge.target, clause(" AS ", merge.alias.as_ref()))?;
        write!(f, " USING {} ON {}{}", merge.source, merge.on, spaced(&merge.clauses))
    };
    MergeClause => |when, f| {
        let not = flag(matches!(when.action, MergeAction::Insert { .. }), " NOT");
        write!(f, "WHEN{not} MATCHED{} THEN {}", clause(" AND ", when.condition.as_ref()), when.action)
    };
    MergeAction => |action, f| match action {
        MergeAction::Update(assignments) => list("UPDATE SET ", assignments).fmt(f),
        MergeAction::Delete => f.write_str("DELETE"),
        MergeAction::Insert { columns, values } => {
            write!(f, "INSERT{}{}", tuple(" (", columns), tuple(" VALUES (", values))
        }
    };
    Load => |load, f| {
        write!(f, "LOAD DATA{} INPATH {}", flag(load.local, " LOCAL"), quoted(&load.path))?;
        write!(f, "{} INTO TABLE {}", flag(load.overwrite, " OVERWRITE"), load.target)?;
        let Some((format, serde)) = &load.input_format else { return Ok(()) };
        write!(f, " INPUTFORMAT {} SERDE {}", quoted(format), quoted(serde))
    };
    Export => |export, f| write!(f, "EXPORT TABLE {} TO {}", export.source, quoted(&export.path));
    Import => |import, f| {
        write!(f, "IMPORT{}{}", flag(import.external, " EXTERNAL"), clause(" TABLE ", import.target.as_ref()))?;
        write!(f, " FROM {}{}", quoted(&import.path), text_clause(" LOCATION ", &import.location))
    };
    Truncate => |truncate, f| {
        write!(f, "TRUNCATE TABLE {}", truncate.target)?;
        write!(f, "{}{}", tuple(" COLUMNS (", &truncate.columns), flag(truncate.force, " FORCE"))
    };
    Analyze => |analyze, f| write!(f, "ANALYZE TABLE {} {}", analyze.target, analyze.mode);
    AnalyzeMode => |mode, f| match mode {
        AnalyzeMode::Statistics => f.write_str("COMPUTE STATISTICS"),
        AnalyzeMode::NoScan => f.write_str("COMPUTE STATISTICS NOSCAN"),
        AnalyzeMode::Columns(columns) => write!(f, "COMPUTE STATISTICS FOR COLUMNS{}", list(" ", columns)),
        AnalyzeMode::CacheMetadata => f.write_str("CACHE METADATA"),
    };
}
