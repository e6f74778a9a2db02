//! Evaluating one bound expression outside a plan.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::common::{Column, DFSchema};
use datafusion::execution::context::ExecutionProps;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use skep_functions::TypedExpr;

use crate::Result;

/// An expression over batches of this schema, whose fields it names with or without a table.
pub(crate) fn compile(expr: &Expr, schema: &SchemaRef) -> Result<Arc<dyn PhysicalExpr>> {
    let schema = DFSchema::try_from(Arc::clone(schema))?;
    Ok(create_physical_expr(&unnormalize_col(expr.clone()), &schema, &ExecutionProps::new(), &Default::default())?)
}

pub(crate) fn evaluate(expr: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<ArrayRef> {
    Ok(expr.evaluate(batch)?.into_array(batch.num_rows())?)
}

/// The values of an expression that is used for one batch only.
pub(crate) fn evaluate_once(expr: &Expr, batch: &RecordBatch) -> Result<ArrayRef> {
    evaluate(&compile(expr, batch.schema_ref())?, batch)
}

/// A reference to a column by its exact name.
pub(crate) fn column(column: &skep_types::Column) -> TypedExpr {
    TypedExpr::new(Expr::Column(Column::new_unqualified(&column.name)), column.hive_type.clone())
}
