//! Table functions and `LATERAL VIEW`.

use std::sync::Arc;

use datafusion::common::{NullHandling, UnnestOptions};
use datafusion::logical_expr::{LogicalPlan, Unnest};
use skep_functions::TypedExpr;
use skep_hql::ast::{FunctionCall, LateralView};
use skep_types::HiveType;

use super::call::expect_plain;
use super::names::{Env, Names};
use super::scope::{Named, Scope};
use super::{Bind, Rows};
use crate::algebra::{self, Stage, define, value};
use crate::error::{At, ErrorKind, Result};
use crate::nodes::Fence;

impl Bind<'_> {
    pub(super) fn lateral_view(&self, mut rows: Rows, view: &LateralView, env: Env<'_>) -> Result<Rows> {
        let stage = Stage::default();
        let call = self.table_call(&view.function, &Names::new(env, &rows.scope, "LATERAL VIEW").staged(&stage))?;
        let (plan, columns) = self.unnest(stage.finish(rows.plan, &rows.order, &self.ids)?, call, view.outer)?;
        algebra::check_size(&plan).at(view.span)?;
        rows.scope.extend(columns.renamed(&view.columns, view.span)?.aliased(Some(&view.alias)).into_columns());
        Ok(Rows { plan, ..rows })
    }

    /// The rows that a table function gives, as an array of structs.
    pub(super) fn table_call(&self, call: &FunctionCall, names: &Names<'_>) -> Result<TypedExpr> {
        expect_plain(call)?;
        let (args, name, span) = (self.arguments(&call.args, names)?, self.callee(call, names.env)?, call.name.span());
        if let ("get_sql_schema", [query]) = (&*name, &args[..])
            && let Some(text) = query.constant_str()
        {
            return self.expand(true, span, || self.sql_schema(text)).map_err(|error| error.within(name, span));
        }
        let bound = self.binder.functions.table(&name, args, self.cx).at(span)?;
        Ok(TypedExpr::new(bound.rows, HiveType::array(HiveType::Struct(bound.columns))))
    }

    fn sql_schema(&self, text: &str) -> Result<TypedExpr> {
        let query = skep_hql::parse_query(text).map_err(|error| ErrorKind::Parse(Box::new(error)))?;
        let rows = self.query(&query, Env::new(self.binder.database))?;
        let describe = |named: &Named| {
            let label = named.table.iter().chain([&named.name]).map(String::as_str).collect::<Vec<_>>().join(".");
            let fields = ["col_name", &label, "col_type", &named.hive_type.to_string()].map(TypedExpr::string);
            self.scalar("named_struct", fields.into())
        };
        self.scalar("array", rows.scope.columns().iter().map(describe).collect::<Result<_>>()?)
    }

    /// Repeats each row for each struct in `array`, and adds the struct's fields as columns.
    pub(super) fn unnest(&self, plan: LogicalPlan, array: TypedExpr, outer: bool) -> Result<(LogicalPlan, Scope)> {
        let (row, mut exprs) = (self.ids.column("row"), plan.schema().iter().map(Into::into).collect::<Vec<_>>());
        let input = Fence::over(algebra::extend(plan, vec![define(&row, array.expr)])?)?;
        let empty = if outer { NullHandling::PreserveAndExpandEmpty } else { NullHandling::Drop };
        let unnest =
            Unnest::try_new(Arc::new(input), vec![row.clone()], UnnestOptions::new().with_null_handling(empty))?;
        let mut columns = Scope::default();
        if let [row_type @ HiveType::Struct(fields)] = array.hive_type.children()[..] {
            for field in fields {
                let column = self.ids.column(&field.name);
                let field_value = skep_functions::field(TypedExpr::new(value(&row), row_type.clone()), &field.name)?;
                exprs.push(define(&column, field_value.expr));
                columns.extend([Named::new(&field.name, column, field_value.hive_type)]);
            }
        }
        Ok((algebra::project(LogicalPlan::Unnest(unnest), exprs)?, columns))
    }
}
