//! `VALUES`, which is evaluated while binding into one batch.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::interleave;
use datafusion::arrow::datatypes::Schema;
use datafusion::common::{Column as PlanColumn, DataFusionError, ScalarValue};
use datafusion::datasource::{MemTable, provider_as_source};
use skep_formats::carrier::arrow_field;
use skep_functions::{TypedExpr, assign, common_type};
use skep_hql::Span;
use skep_hql::ast::{Expr, Ident, Values};
use skep_types::{Column, HiveType};

use super::names::{Env, Names};
use super::scope::{Named, Scope};
use super::{Bind, Rows};
use crate::algebra::value;
use crate::error::{At, Result, expect_columns};
use crate::evaluate;

/// The cells of one column. Those of a type are kept together and converted at once.
#[derive(Default)]
pub(super) struct Cells {
    /// The type, the place of the first cell that has it, and the values.
    runs: Vec<(HiveType, Span, Vec<ScalarValue>)>,
    run_of_type: HashMap<HiveType, usize>,
    /// Each row's run and its index there.
    rows: Vec<(usize, usize)>,
}

impl Cells {
    pub(super) fn push(&mut self, cell: TypedExpr, span: Span) -> Result<()> {
        let run = *self.run_of_type.entry(cell.hive_type).or_insert_with_key(|hive_type| {
            self.runs.push((hive_type.clone(), span, Vec::new()));
            self.runs.len() - 1
        });
        let values = &mut self.runs[run].2;
        self.rows.push((run, values.len()));
        values.push(evaluate::constant(cell.expr).at(span)?);
        Ok(())
    }
}

impl Bind<'_> {
    pub(super) fn values(&self, values: &Values, env: Env<'_>) -> Result<Rows> {
        let no_columns = Scope::default();
        let names = Names::new(Env::new(env.database), &no_columns, "VALUES");
        let mut cells: Vec<Cells> = values.rows.first().into_iter().flatten().map(|_| Cells::default()).collect();
        for row in &values.rows {
            expect_columns("this row of VALUES", cells.len(), row.len(), row_span(row, values))?;
            for (column, cell) in cells.iter_mut().zip(row) {
                column.push(self.expr(cell, &names)?, cell.span)?;
            }
        }
        let columns = cells.into_iter().enumerate().map(|(index, cells)| {
            let name = values
                .names
                .get(index)
                .and_then(Option::as_ref)
                .map_or(format!("col{}", index + 1), Ident::to_lowercase);
            let widen = |common, (next, span, _): &(_, Span, _)| common_type(&common, next).at(*span);
            Ok((Column::new(&name, cells.runs.iter().try_fold(HiveType::Void, widen)?), cells))
        });
        self.batch(columns.collect::<Result<_>>()?)
    }

    /// A scan of the cells, each converted straight to its column's type.
    pub(super) fn batch(&self, columns: Vec<(Column, Cells)>) -> Result<Rows> {
        let fields = columns.iter().map(|(column, _)| arrow_field(&self.ids.name(&column.name), &column.hive_type));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let (columns, cells): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let arrays = columns.iter().zip(cells).map(|(column, cells)| self.array(cells, &column.hive_type));
        let batch =
            RecordBatch::try_new(Arc::clone(&schema), arrays.collect::<Result<_>>()?).map_err(DataFusionError::from)?;
        let plan = self.scan("values", provider_as_source(Arc::new(MemTable::try_new(schema, vec![vec![batch]])?)))?;
        let named = columns.into_iter().zip(plan.schema().columns());
        Ok(Rows::new(plan, named.map(|(column, field)| Named::new(&column.name, field, column.hive_type))))
    }

    fn array(&self, cells: Cells, to: &HiveType) -> Result<ArrayRef> {
        let convert = |from: HiveType, values| {
            let run = RecordBatch::try_from_iter([("cell", ScalarValue::iter_to_array(values)?)])
                .map_err(DataFusionError::from)?;
            let cell = TypedExpr::new(value(&PlanColumn::new_unqualified("cell")), from);
            evaluate::over_batch(assign(cell, to, self.cx)?.expr, &run)
        };
        let runs = cells.runs.into_iter().map(|(from, span, values)| convert(from, values).at(span));
        let runs: Vec<ArrayRef> = runs.collect::<Result<_>>()?;
        Ok(interleave(&runs.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &cells.rows)
            .map_err(DataFusionError::from)?)
    }
}

pub(super) fn row_span(row: &[Expr], values: &Values) -> Span {
    row.first().zip(row.last()).map_or(values.span, |(first, last)| first.span.to(last.span))
}
