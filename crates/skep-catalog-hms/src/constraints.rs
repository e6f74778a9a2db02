//! Constraints, which a Metastore keeps apart from their table, with one row for each column.

use skep_catalog::{Constraint, ConstraintKind};
use skep_thrift::Struct;
use skep_types::TableName;

use crate::Error;
use crate::client::{Client, only};
use crate::convert::{structs, text};
use crate::error::Result;

/// The calls for one kind of constraint, and the fields of its rows.
struct Layout {
    get: &'static str,
    add: &'static str,
    catalog: i16,
    /// The table's name and the column's follow it.
    database: i16,
    position: Option<i16>,
    name: i16,
    /// `VALIDATE` and `RELY` follow it.
    enabled: i16,
}

const PRIMARY: usize = 0;
const FOREIGN: usize = 1;
const UNIQUE: usize = 2;
const NOT_NULL: usize = 3;
const DEFAULT: usize = 4;
const CHECK: usize = 5;

/// The field of a default's or a check's expression.
const EXPRESSION: i16 = 5;

/// In the order of the lists in `SQLAllTableConstraints`.
const LAYOUTS: [Layout; 6] = [
    Layout {
        get: "get_primary_keys",
        add: "add_primary_key",
        catalog: 9,
        database: 1,
        position: Some(4),
        name: 5,
        enabled: 6,
    },
    Layout {
        get: "get_foreign_keys",
        add: "add_foreign_key",
        catalog: 15,
        database: 4,
        position: Some(7),
        name: 10,
        enabled: 12,
    },
    Layout {
        get: "get_unique_constraints",
        add: "add_unique_constraint",
        catalog: 1,
        database: 2,
        position: Some(5),
        name: 6,
        enabled: 7,
    },
    Layout {
        get: "get_not_null_constraints",
        add: "add_not_null_constraint",
        catalog: 1,
        database: 2,
        position: None,
        name: 5,
        enabled: 6,
    },
    Layout {
        get: "get_default_constraints",
        add: "add_default_constraint",
        catalog: 1,
        database: 2,
        position: None,
        name: 6,
        enabled: 7,
    },
    Layout {
        get: "get_check_constraints",
        add: "add_check_constraint",
        catalog: 1,
        database: 2,
        position: None,
        name: 6,
        enabled: 7,
    },
];

impl Client {
    pub(crate) fn constraints(&self, table: &TableName) -> Result<Vec<Constraint>> {
        let mut constraints: Vec<Constraint> = Vec::new();
        for (kind, mut rows) in self.constraint_rows(table)?.into_iter().enumerate() {
            let layout = &LAYOUTS[kind];
            rows.sort_by_key(|row| (text(row, layout.name), layout.position.and_then(|field| row.get::<i32>(field))));
            for run in rows.chunk_by(|a, b| text(a, layout.name) == text(b, layout.name)) {
                constraints.push(read(kind, run)?);
            }
        }
        Ok(constraints)
    }

    /// One list for each layout.
    fn constraint_rows(&self, table: &TableName) -> Result<Vec<Vec<Struct>>> {
        let (database, name, catalog) = (table.database().as_str(), table.table(), &self.options.catalog);
        let ask = |method, request| -> Result<Struct> {
            let answer = self.find(method, only(request), 2)?.unwrap_or_default();
            Ok(answer.get::<&Struct>(0).cloned().unwrap_or_default())
        };
        if self.is_hive4()? {
            let answer = ask("get_all_table_constraints", self.request_for(table, 3))?;
            let all = answer.get::<&Struct>(1).cloned().unwrap_or_default();
            return Ok((1..=6).map(|field| structs(&all, field).to_vec()).collect());
        }
        let request = |kind| match kind {
            PRIMARY => self.request_for(table, 3),
            FOREIGN => Struct::new().with(3, database).with(4, name).with(5, catalog),
            _ => Struct::new().with(1, catalog).with(2, database).with(3, name),
        };
        LAYOUTS
            .iter()
            .enumerate()
            .map(|(kind, layout)| Ok(structs(&ask(layout.get, request(kind))?, 1).to_vec()))
            .collect()
    }

    /// Adds a constraint unless the table has it.
    pub(crate) fn add_constraint(&self, table: &TableName, new: &Constraint) -> Result<()> {
        if self.stored_constraint(table, new)?.is_some() {
            return Ok(());
        }
        let add = |name| {
            let (layout, rows) = self.write_constraint(table, new, name);
            self.change(layout.add, only(Struct::new().with(1, rows))).map(drop)
        };
        // A name that Skep made up is its table's own, but a Metastore 3 wants it to be the only one in all databases.
        let is_made_up = |name: &str| name.contains(&format!("_{}_", table.table()));
        match add(new.name.as_deref()) {
            Err(Error::Refused { .. }) if new.name.as_deref().is_some_and(is_made_up) => add(None),
            outcome => outcome,
        }
    }

    /// Drops a constraint if the table has it.
    pub(crate) fn drop_constraint(&self, table: &TableName, old: &Constraint) -> Result<()> {
        let Some(name) = self.stored_constraint(table, old)?.and_then(|stored| stored.name) else { return Ok(()) };
        self.change("drop_constraint", only(self.request_for(table, 4).with(3, name))).map(drop)
    }

    /// The constraint that says the same, under this name if there are several.
    fn stored_constraint(&self, table: &TableName, wanted: &Constraint) -> Result<Option<Constraint>> {
        let says = |each: &Constraint| Constraint { name: None, ..each.clone() };
        let alike = self.constraints(table)?.into_iter().filter(|stored| says(stored) == says(wanted));
        Ok(alike.max_by_key(|stored| stored.name == wanted.name))
    }

    fn write_constraint(&self, table: &TableName, new: &Constraint, name: Option<&str>) -> (&Layout, Vec<Struct>) {
        let (kind, own) = match &new.kind {
            ConstraintKind::PrimaryKey => (PRIMARY, Struct::new()),
            ConstraintKind::ForeignKey { table: parent, .. } => {
                (FOREIGN, Struct::new().with(1, parent.database().as_str()).with(2, parent.table()))
            }
            ConstraintKind::Unique => (UNIQUE, Struct::new()),
            ConstraintKind::NotNull => (NOT_NULL, Struct::new()),
            ConstraintKind::Default(value) => (DEFAULT, Struct::new().with(EXPRESSION, value)),
            ConstraintKind::Check(condition) => (CHECK, Struct::new().with(EXPRESSION, condition)),
        };
        let layout = &LAYOUTS[kind];
        let common = own
            .with(layout.catalog, &self.options.catalog)
            .with(layout.database, table.database().as_str())
            .with(layout.database + 1, table.table())
            .with_some(layout.name, name)
            .with(layout.enabled, new.enabled)
            .with(layout.enabled + 1, new.validated)
            .with(layout.enabled + 2, new.rely);
        let row = |at: usize| {
            let mut row = common.clone().with_some(layout.database + 2, new.columns.get(at));
            layout.position.into_iter().for_each(|field| row.set(field, at as i32 + 1));
            match &new.kind {
                ConstraintKind::ForeignKey { columns, .. } => row.with_some(3, columns.get(at)),
                _ => row,
            }
        };
        // A check of the whole table has one row, with no column.
        (layout, (0..new.columns.len().max(1)).map(row).collect())
    }
}

/// The constraint in some rows, of which there is at least one.
fn read(kind: usize, rows: &[Struct]) -> Result<Constraint> {
    let (layout, first) = (&LAYOUTS[kind], &rows[0]);
    let names = |field| rows.iter().filter_map(|row| row.get(field).map(str::to_lowercase)).collect();
    let flag = |offset| first.get(layout.enabled + offset) == Some(true);
    Ok(Constraint {
        name: first.get(layout.name).map(str::to_owned),
        columns: names(layout.database + 2),
        kind: match kind {
            PRIMARY => ConstraintKind::PrimaryKey,
            FOREIGN => {
                ConstraintKind::ForeignKey { table: TableName::new(first.need(1)?, first.need(2)?)?, columns: names(3) }
            }
            UNIQUE => ConstraintKind::Unique,
            NOT_NULL => ConstraintKind::NotNull,
            DEFAULT => ConstraintKind::Default(text(first, EXPRESSION)),
            _ => ConstraintKind::Check(text(first, EXPRESSION)),
        },
        enabled: flag(0),
        validated: flag(1),
        rely: flag(2),
    })
}
