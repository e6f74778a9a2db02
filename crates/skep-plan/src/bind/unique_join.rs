//! `UNIQUEJOIN`: a full join of all tables on one key, which keeps a row if every table or a `PRESERVE`d one has a part
//! in it.

use std::collections::HashSet;

use datafusion::logical_expr::utils::disjunction;
use datafusion::logical_expr::{Expr, JoinType, lit};
use skep_functions::TypedExpr;
use skep_hql::ast::{BinaryOp, UniqueJoinTable};

use super::from::claim_alias;
use super::names::{Env, Names};
use super::{Bind, Rows};
use crate::algebra::{self, define, value};
use crate::error::{Error, Result};

impl Bind<'_> {
    pub(super) fn unique_join(&self, tables: &[UniqueJoinTable], env: Env<'_>) -> Result<Rows> {
        let (mut plan, mut keys, mut columns) = (None, Vec::new(), Vec::new());
        let (mut present, mut aliases) = (Vec::new(), HashSet::new());
        for table in tables {
            claim_alias(&mut aliases, &table.relation)?;
            let rows = self.relation(&table.relation, env)?;
            let own_keys = self.exprs(&table.keys, &Names::new(env, &rows.scope, "UNIQUEJOIN"))?;
            // As columns, the marker and the keys are NULL wherever the table has no part.
            let marker = self.ids.column("present");
            let mut definitions = vec![define(&marker, lit(true))];
            let own_keys = self.as_columns(own_keys, &mut definitions);
            let own = algebra::extend(rows.plan, definitions)?;
            present.push(value(&marker).is_not_null());
            columns.extend(rows.scope.into_columns());
            let Some(earlier) = plan.take() else {
                (plan, keys) = (Some(own), own_keys);
                continue;
            };
            if own_keys.len() != keys.len() {
                return Err(Error::invalid("each table of a UNIQUEJOIN needs as many keys", table.relation.span));
            }
            let (mut conditions, mut merged) = (Vec::new(), Vec::new());
            for (key, own_key) in keys.into_iter().zip(own_keys) {
                conditions.push(self.binary(key.clone(), BinaryOp::Eq, own_key.clone())?.expr);
                merged.push(self.scalar("coalesce", vec![key, own_key])?);
            }
            let mut definitions = Vec::new();
            keys = self.as_columns(merged, &mut definitions);
            let joined = algebra::extend(algebra::join(earlier, own, JoinType::Full, conditions)?, definitions)?;
            algebra::check_size(&joined)?;
            plan = Some(joined);
        }
        let preserved = tables.iter().zip(&present).filter(|(table, _)| table.preserve).map(|(_, test)| test.clone());
        let wanted = disjunction(preserved).or_else(|| algebra::conjunction(present));
        Ok(Rows::new(algebra::filter(plan.unwrap_or_else(algebra::one_row), Vec::from_iter(wanted))?, columns))
    }

    fn as_columns(&self, keys: Vec<TypedExpr>, definitions: &mut Vec<Expr>) -> Vec<TypedExpr> {
        let as_column = |key: TypedExpr| {
            let column = self.ids.column("key");
            definitions.push(define(&column, key.expr));
            TypedExpr::new(value(&column), key.hive_type)
        };
        keys.into_iter().map(as_column).collect()
    }
}
