//! Schemas of operators over very many columns, in linear time.
//!
//! DataFusion finds a column by a linear search, so its own constructors take quadratic time.

use std::collections::HashMap;
use std::sync::Arc;

use datafusion::arrow::datatypes::{FieldRef, Fields};
use datafusion::common::{Column, DFSchema, DFSchemaRef, ExprSchema, Result};
use datafusion::logical_expr::{Expr, ExprSchemable};

/// Above this many columns, the searches outweigh the rest of planning.
const MOST_SEARCHED_COLUMNS: usize = 128;

pub(crate) fn is_wide(fields: &Fields) -> bool {
    fields.len() > MOST_SEARCHED_COLUMNS
}

/// The columns that `exprs` give over `input`. What follows from unique keys is not carried over.
pub(super) fn schema_of<'a>(exprs: impl IntoIterator<Item = &'a Expr>, input: &DFSchema) -> Result<DFSchemaRef> {
    let indexed = Indexed { schema: input, fields: input.columns().into_iter().zip(input.fields()).collect() };
    let fields = exprs.into_iter().map(|expr| expr.to_field(&indexed)).collect::<Result<_>>()?;
    Ok(Arc::new(DFSchema::new_with_metadata(fields, input.metadata().clone())?))
}

#[derive(Debug)]
struct Indexed<'a> {
    schema: &'a DFSchema,
    fields: HashMap<Column, &'a FieldRef>,
}

impl ExprSchema for Indexed<'_> {
    fn field_from_column(&self, column: &Column) -> Result<&FieldRef> {
        self.fields.get(column).map_or_else(|| self.schema.field_from_column(column), |field| Ok(field))
    }
}
