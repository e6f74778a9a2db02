//! Evaluation of expressions while binding.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::common::{DFSchema, DFSchemaRef, ScalarValue};
use datafusion::error::DataFusionError;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};

use crate::error::Result;

/// Simplifies first, since some of DataFusion's functions run only in their simplified form.
pub(crate) fn physical(expr: Expr, schema: &DFSchemaRef) -> Result<Arc<dyn PhysicalExpr>> {
    let expr =
        ExprSimplifier::new(SimplifyContext::builder().with_schema(Arc::clone(schema)).build()).simplify(expr)?;
    Ok(create_physical_expr(&expr, schema, &ExecutionProps::new(), &PhysicalPlanningContext::default())?)
}

pub(crate) fn over_batch(expr: Expr, batch: &RecordBatch) -> Result<ArrayRef> {
    let schema = Arc::new(DFSchema::try_from(batch.schema())?);
    Ok(physical(expr, &schema)?.evaluate(batch)?.into_array(batch.num_rows())?)
}

/// The value of an expression that reads no column.
pub(crate) fn constant(expr: Expr) -> Result<ScalarValue> {
    if let Expr::Literal(value, _) = expr {
        return Ok(value);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(1));
    let row = RecordBatch::try_new_with_options(Arc::clone(DFSchema::empty().inner()), Vec::new(), &options);
    Ok(ScalarValue::try_from_array(&over_batch(expr, &row.map_err(DataFusionError::from)?)?, 0)?)
}
