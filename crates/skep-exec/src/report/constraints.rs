//! A table's constraints in `DESCRIBE EXTENDED` and `DESCRIBE FORMATTED`.

use skep_catalog::{Constraint, ConstraintKind, Table};

use super::sheet::Sheet;

/// The heading of each kind, in the order in which Hive prints them.
const HEADINGS: [&str; 6] = [
    "Primary Key",
    "Foreign Keys",
    "Unique Constraints",
    "Not Null Constraints",
    "Default Constraints",
    "Check Constraints",
];

fn heading(constraint: &Constraint) -> &'static str {
    HEADINGS[match constraint.kind {
        ConstraintKind::PrimaryKey => 0,
        ConstraintKind::ForeignKey { .. } => 1,
        ConstraintKind::Unique => 2,
        ConstraintKind::NotNull => 3,
        ConstraintKind::Default(_) => 4,
        ConstraintKind::Check(_) => 5,
    }]
}

fn by_kind(table: &Table) -> impl Iterator<Item = (&'static str, Vec<&Constraint>)> {
    let of_kind =
        |title| (title, table.constraints.iter().filter(|constraint| heading(constraint) == title).collect::<Vec<_>>());
    HEADINGS.into_iter().map(of_kind).filter(|(_, constraints)| !constraints.is_empty())
}

/// The labelled facts of a constraint, a row for each of its columns.
fn facts(constraint: &Constraint, check_label: &'static str) -> Vec<Vec<(&'static str, String)>> {
    let column = |at: usize| ("Column Name:", constraint.columns.get(at).map_or("null", String::as_str).to_owned());
    let row = |at: usize| {
        let sequence = ("Key Sequence:", (at + 1).to_string());
        match &constraint.kind {
            ConstraintKind::PrimaryKey | ConstraintKind::NotNull => vec![column(at)],
            ConstraintKind::Unique => vec![column(at), sequence],
            ConstraintKind::ForeignKey { table, columns } => {
                let parent = columns.get(at).map_or("null", String::as_str);
                vec![("Parent Column Name:", format!("{table}.{parent}")), column(at), sequence]
            }
            ConstraintKind::Default(value) => vec![column(at), ("Default Value:", value.clone())],
            ConstraintKind::Check(condition) => vec![column(at), (check_label, condition.clone())],
        }
    };
    (0..constraint.columns.len().max(1)).map(row).collect()
}

fn name(constraint: &Constraint) -> &str {
    constraint.name.as_deref().unwrap_or("null")
}

pub(super) fn formatted(sheet: &mut Sheet, table: &Table) {
    if !table.constraints.is_empty() {
        sheet.section("# Constraints");
    }
    for (title, constraints) in by_kind(table) {
        sheet.section(&format!("# {title}"));
        sheet.field("Table:", &table.name.to_string());
        for constraint in constraints {
            sheet.field("Constraint Name:", name(constraint));
            for row in facts(constraint, "Check Value:") {
                if let [(label, value)] = &row[..] {
                    sheet.field(label, value);
                } else {
                    let cells: Vec<String> = row.iter().map(|(label, value)| format!("{label}{value}")).collect();
                    sheet.padded_row(&cells.iter().map(String::as_str).collect::<Vec<_>>());
                }
            }
            if constraint.kind != ConstraintKind::PrimaryKey {
                sheet.blank();
            }
        }
    }
}

pub(super) fn extended(sheet: &mut Sheet, table: &Table) {
    for (at, (title, constraints)) in by_kind(table).enumerate() {
        let body = match constraints[..] {
            [key] if key.kind == ConstraintKind::PrimaryKey => {
                format!("[{}], Constraint Name: {}", key.columns.join(", "), name(key))
            }
            _ => format!("[{}]", constraints.into_iter().map(in_braces).collect::<Vec<_>>().join(",")),
        };
        let line = format!("{title} for {}:{body}", table.name);
        sheet.row(&["Constraints", &line][usize::from(at > 0)..]);
    }
}

fn in_braces(constraint: &Constraint) -> String {
    let group = |row: Vec<(&str, String)>| {
        let text = row.iter().map(|(label, value)| format!("{label} {value}")).collect::<Vec<_>>().join(", ");
        if row.len() == 1 { text } else { format!("({text})") }
    };
    let groups: Vec<String> = facts(constraint, "Check Expression :").into_iter().map(group).collect();
    format!(" {{Constraint Name: {}, {}}}", name(constraint), groups.join(","))
}
