//! The conversion of an `INSERT`'s rows to the columns of its table.

use std::collections::HashMap;

use skep_functions::{TypedExpr, assign};
use skep_hql::Span;
use skep_hql::ast::{ExprKind, Ident, Query, QueryBody, Values};

use super::items::{Item, Items};
use super::values::{Cells, row_span};
use super::{Bind, Rows};
use crate::error::{At, Error, Result, expect_columns};
use crate::{InsertSource, Target};

impl Bind<'_> {
    pub(crate) fn insert(&self, source: InsertSource<'_>, targets: &[Target], listed: &[Ident]) -> Result<Rows> {
        let (filled, span) = (filled(targets, listed)?, source.body.span);
        let filled_targets: Vec<_> = filled.iter().map(|&index| &targets[index]).collect();
        let rows = match source.body {
            Query { body: QueryBody::Values(values), limit: None, .. } => {
                self.insert_values(values, &filled_targets)?
            }
            _ => self.source(source)?,
        };
        expect_columns("the rows to insert", filled.len(), rows.scope.columns().len(), span)?;
        let given: HashMap<_, _> = filled.into_iter().zip(rows.scope.columns()).collect();
        let items = targets.iter().enumerate().map(|(index, target)| {
            let value = given.get(&index).map_or_else(|| self.default(target, span), |named| Ok(named.value()))?;
            Ok(Item::new(&target.column.name, self.assigned(value, target, span)?))
        });
        self.project(rows.plan, Items::new(items.collect::<Result<_>>()?), rows.order).at(span)
    }

    fn insert_values(&self, values: &Values, targets: &[&Target]) -> Result<Rows> {
        let mut columns: Vec<_> = targets.iter().map(|target| (target.column.clone(), Cells::default())).collect();
        for row in &values.rows {
            expect_columns("the row to insert", targets.len(), row.len(), row_span(row, values))?;
            for ((_, cells), (cell, target)) in columns.iter_mut().zip(row.iter().zip(targets)) {
                let value =
                    if cell.kind == ExprKind::Default { self.default(target, cell.span) } else { self.lone(cell, &[]) };
                cells.push(value?, cell.span)?;
            }
        }
        self.batch(columns).at(values.span)
    }

    pub(super) fn assigned(&self, value: TypedExpr, target: &Target, span: Span) -> Result<TypedExpr> {
        assign(value, &target.column.hive_type, self.cx)
            .map_err(|error| Error::from(error).within(format!("column {}", target.column.name), span))
    }

    pub(super) fn default(&self, target: &Target, span: Span) -> Result<TypedExpr> {
        let Some(default) = &target.default else { return Ok(TypedExpr::null()) };
        self.lone(default, &[])
            .map_err(|error| error.within(format!("the default of column {}", target.column.name), span))
    }
}

/// The index of the target that each of the source's columns fills.
pub(super) fn filled(targets: &[Target], listed: &[Ident]) -> Result<Vec<usize>> {
    if listed.is_empty() {
        return Ok((0..targets.len()).collect());
    }
    let names = || targets.iter().map(|target| target.column.name.as_str());
    let mut unfilled: HashMap<_, _> = names().zip(0..).collect();
    let fill = |name: &Ident| match unfilled.remove(&*name.to_lowercase()) {
        Some(index) => Ok(index),
        None if names().any(|known| known == name.to_lowercase()) => {
            Err(Error::invalid(format!("column `{}` is listed twice", name.value), name.span))
        }
        None => Err(Error::unknown("column", name, names())),
    };
    listed.iter().map(fill).collect()
}
