//! A node that tells DataFusion's choice of a join's build side how many rows to expect.

use std::fmt;
use std::sync::Arc;

use datafusion::common::{DFSchemaRef, Result};
use datafusion::logical_expr::{Expr, LogicalPlan, UserDefinedLogicalNodeCore};
use datafusion::physical_plan::ExecutionPlan;

use super::{PassExec, extension, only, unordered};

/// Passes rows on unchanged. It is added after the logical rules, and taken out once the sides are chosen.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Expected {
    input: LogicalPlan,
    rows: usize,
}

unordered!(Expected);

impl Expected {
    pub(crate) fn over(input: LogicalPlan, rows: f64) -> LogicalPlan {
        extension(Self { input, rows: rows.min(1e15) as usize })
    }

    pub(super) fn plan(&self, input: Arc<dyn ExecutionPlan>) -> Result<Arc<dyn ExecutionPlan>> {
        PassExec::expecting(input, self.rows)
    }
}

impl UserDefinedLogicalNodeCore for Expected {
    fn name(&self) -> &str {
        "Expected"
    }

    fn inputs(&self) -> Vec<&LogicalPlan> {
        vec![&self.input]
    }

    fn schema(&self) -> &DFSchemaRef {
        self.input.schema()
    }

    fn expressions(&self) -> Vec<Expr> {
        Vec::new()
    }

    fn fmt_for_explain(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "About {} rows", self.rows)
    }

    fn with_exprs_and_inputs(&self, _: Vec<Expr>, inputs: Vec<LogicalPlan>) -> Result<Self> {
        Ok(Self { input: only(inputs)?, rows: self.rows })
    }
}
