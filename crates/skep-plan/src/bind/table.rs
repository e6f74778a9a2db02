//! Names in `FROM`: CTEs, views and tables.

use std::sync::Arc;

use datafusion::common::TableReference;
use datafusion::logical_expr::{LogicalPlan, TableScanBuilder, TableSource};
use skep_hql::Span;
use skep_hql::ast::{Ident, TableRef};
use skep_types::TableName;

use super::names::{Definition, Env};
use super::scope::{Named, Reach};
use super::strict::PartitionedScan;
use super::{Bind, Rows};
use crate::algebra::{define, project, value};
use crate::error::{Error, ErrorKind, Result, expect_columns};
use crate::nodes::Fence;
use crate::{Reached, Relation, Table, View, virtual_columns};

impl Bind<'_> {
    pub(super) fn table(&self, table: &TableRef, alias: Option<&Ident>, env: Env<'_>) -> Result<Rows> {
        let span = table.name.span();
        refuse_unsupported(table)?;
        let cte = table.name.database.is_none().then(|| env.find_cte(&table.name.name)).flatten();
        let (mut rows, stored) = match cte {
            Some((definition, env)) => (self.cte(definition, env, span)?, None),
            None => {
                let database = table.name.database.as_ref().map_or(env.database.as_str(), |database| &database.value);
                let name = TableName::new(database, &table.name.name.value)?;
                self.spell(span, [vec![name.database().as_str(), name.table()]].into_iter());
                match self.resolve(&name)? {
                    (Relation::View(view), again) => {
                        (self.expand(again, span, || self.view(&name, &view, span))?, None)
                    }
                    (Relation::Table(stored), _) => (self.stored(&name, &stored, span)?, Some(stored)),
                }
            }
        };
        let Some(sample) = &table.sample else { return Ok(rows) };
        let stored = stored.ok_or_else(|| Error::invalid("TABLESAMPLE needs a table, not a view or a CTE", span))?;
        rows.scope = rows.scope.aliased(alias);
        self.sample(rows, sample, &stored, env, span)
    }

    /// A scan whose columns are qualified by a name of their own.
    pub(super) fn scan(&self, hint: &str, source: Arc<dyn TableSource>) -> Result<LogicalPlan> {
        Ok(LogicalPlan::TableScan(TableScanBuilder::new(TableReference::bare(self.ids.name(hint)), source).build()?))
    }

    /// Also tells whether the statement has named it before.
    fn resolve(&self, name: &TableName) -> Result<(Relation, bool)> {
        let (resolver, view) = self.isolated_view().unzip();
        let mut relations = self.relations.borrow_mut();
        let (again, known) = (relations.contains_key(name), relations.entry(name.clone()).or_default());
        let reached = match (known.get(&view), resolver.zip(view.as_ref())) {
            (Some(known), _) => Ok(known.clone()),
            (None, Some((resolver, view))) => resolver.relation_in(view, name),
            (None, None) => self.binder.resolver.relation(name).map(|relation| Reached { relation, is_hidden: false }),
        };
        let reached = known.entry(view).or_insert(reached.map_err(ErrorKind::Resolver)?);
        self.has_read_hidden.set(self.has_read_hidden.get() || reached.is_hidden);
        Ok((reached.relation.clone(), again))
    }

    pub(super) fn stored(&self, name: &TableName, table: &Table, span: Span) -> Result<Rows> {
        let plan = self.scan(name.table(), Arc::clone(&table.source))?;
        let (fields, virtual_columns) =
            (plan.schema().columns(), [&virtual_columns()[..], &table.further_columns].concat());
        let real = table.columns.len() + table.partition_keys.len();
        if fields.len() != real + virtual_columns.len() {
            expect_columns(format_args!("the scan of {name}"), real, fields.len(), span)?;
        }
        if self.expanding.get() > 0 {
            self.count_expanded_terms(real / 8)?;
        }
        if !table.partition_keys.is_empty() {
            let keys = fields[table.columns.len()..real].to_vec();
            let span = self.open_views.borrow().is_empty().then_some(span);
            self.partitioned_scans.borrow_mut().push(PartitionedScan { table: name.clone(), keys, span });
        }
        let plan = self.rename_namesakes(plan)?;
        let fields = plan.schema().columns();
        let columns = table.columns.iter().chain(&table.partition_keys).chain(&virtual_columns).zip(fields).enumerate();
        let columns = columns.map(|(index, (column, field))| Named {
            reach: if index < real { Reach::Any } else { Reach::ByName },
            ..Named::new(&column.name, field, column.hive_type.clone())
        });
        let mut rows = Rows::new(plan, columns);
        rows.scope.names_casts = self.names_casts.get();
        Ok(rows)
    }

    /// Renames the columns whose bare name an earlier scan has. A physical plan has no qualifiers, and DataFusion
    /// moves a filter through it by name, so it could end up on the wrong column.
    fn rename_namesakes(&self, scan: LogicalPlan) -> Result<LogicalPlan> {
        let mut taken = self.scanned_names.borrow_mut();
        let exprs: Vec<_> = scan
            .schema()
            .columns()
            .iter()
            .map(|column| {
                if taken.insert(column.name.clone()) {
                    value(column)
                } else {
                    define(&self.ids.column(&column.name), value(column))
                }
            })
            .collect();
        if exprs.iter().all(|expr| expr.try_as_col().is_some()) { Ok(scan) } else { project(scan, exprs) }
    }

    fn cte(&self, definition: &Definition<'_>, env: Env<'_>, span: Span) -> Result<Rows> {
        definition.is_open.set(true);
        let rows = self.expand(definition.is_used.replace(true), span, || self.query(&definition.cte.query, env));
        definition.is_open.set(false);
        let rows = rows?;
        Ok(Rows { scope: rows.scope.renamed(&definition.cte.columns, definition.cte.name.span)?, ..rows })
    }

    fn view(&self, name: &TableName, view: &View, span: Span) -> Result<Rows> {
        if self.open_views.borrow().contains(name) {
            return Err(Error::invalid(format!("the view {name} is defined by itself"), span));
        }
        self.open_views.borrow_mut().push(name.clone());
        let outer = self.has_read_hidden.take();
        let rows = self.view_rows(view, span);
        let hides = self.has_read_hidden.replace(outer);
        self.open_views.borrow_mut().pop();
        let rows = rows.map_err(|error| error.within(format!("view {name}"), span))?;
        Ok(if hides { Rows { plan: Fence::hiding(rows.plan)?, ..rows } } else { rows })
    }

    fn view_rows(&self, view: &View, span: Span) -> Result<Rows> {
        let query = skep_hql::parse_query(&view.text).map_err(|error| ErrorKind::Parse(Box::new(error)))?;
        let bind = |names_casts: bool| {
            let outer = self.names_casts.replace(names_casts);
            let rows = self.query(&query, Env::new(&view.database));
            self.names_casts.set(outer);
            rows
        };
        // In a view that release 0.1.0 stored, each cast without an alias goes by its position, as `_c0`.
        let rows = bind(true).or_else(|error| match error.kind {
            ErrorKind::InDefinition { .. } | ErrorKind::TooLarge { .. } => Err(error),
            _ => bind(false).map_err(|_| error),
        })?;
        let names: Vec<_> = view.columns.iter().map(|column| Ident::new(&column.name)).collect();
        if rows.scope.columns().len() <= names.len() {
            return Ok(Rows { scope: rows.scope.renamed(&names, span)?, ..rows });
        }
        let pick = |name| rows.scope.find(None, name)?.cloned().ok_or_else(|| Error::unknown("column", name, []));
        Ok(Rows { scope: names.iter().map(pick).collect::<Result<_>>()?, ..rows })
    }
}

pub(super) fn refuse_unsupported(table: &TableRef) -> Result<()> {
    let unsupported = [
        (table.metadata_table.is_some(), "a metadata table"),
        (table.as_of.is_some(), "FOR SYSTEM_TIME or SYSTEM_VERSION AS OF"),
        // Hive reads no other property here.
        (table.properties.iter().any(|property| asks_for_acid_rows(&property.key)), "reading ACID metadata"),
    ];
    if let Some((_, what)) = unsupported.into_iter().find(|(present, _)| *present) {
        return Err(Error::unsupported(what, table.name.span()));
    }
    Ok(())
}

fn asks_for_acid_rows(key: &str) -> bool {
    key.starts_with("acid.") || key.starts_with("insertonly.")
}
