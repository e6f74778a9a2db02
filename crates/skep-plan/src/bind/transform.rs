//! `TRANSFORM`, `MAP` and `REDUCE`.

use std::sync::Arc;

use datafusion::arrow::compute::SortOptions;
use datafusion::common::DFSchema;
use skep_formats::carrier::arrow_field;
use skep_hql::ast::Transform;
use skep_types::{Column, HiveType};

use super::scope::Named;
use super::{Bind, Rows};
use crate::Script;
use crate::algebra::{self, define, value};
use crate::error::{ErrorKind, Result};
use crate::nodes::InOrder;

impl Bind<'_> {
    /// Sends `arguments` through the script.
    pub(super) fn transform(&self, arguments: Rows, clause: &Transform) -> Result<Rows> {
        let keys = arguments.order.clustered_keys();
        let values = arguments.scope.columns().iter().map(|named| value(&named.column));
        let exprs =
            values.chain(keys.iter().map(|key| key.expr.clone())).map(|expr| define(&self.ids.column("in"), expr));
        let mut input = algebra::project(arguments.plan, exprs.collect())?;
        if !keys.is_empty() {
            input = InOrder::over(input, keys.iter().map(|key| SortOptions::new(!key.asc, key.nulls_first)).collect())?;
        }
        let output_columns = match &clause.columns[..] {
            [] => vec![Column::new("key", HiveType::String), Column::new("value", HiveType::String)],
            listed => listed.iter().map(|column| Column::new(&column.name.value, column.hive_type.clone())).collect(),
        };
        let named = |column: &Column| Named::new(&column.name, self.ids.column(&column.name), column.hive_type.clone());
        let columns: Vec<_> = output_columns.iter().map(named).collect();
        let fields = columns.iter().map(|named| arrow_field(&named.column.name, &named.hive_type));
        let script = Script {
            input,
            input_columns: arguments.scope.columns().iter().map(Named::to_column).collect(),
            output_columns,
            output_schema: Arc::new(DFSchema::from_unqualified_fields(fields.collect(), Default::default())?),
            clause,
            ordered: !keys.is_empty(),
        };
        let plan =
            self.binder.resolver.transform(script).map_err(|cause| ErrorKind::Resolver(cause).at(clause.span))?;
        Ok(Rows::new(plan, columns))
    }
}
