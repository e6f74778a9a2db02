//! `SELECT` and `EXPLAIN`.

use std::sync::Arc;

use datafusion::physical_plan::{displayable, execute_stream};
use futures::{StreamExt, TryStreamExt};
use skep_hql::ast::{Explain, Query, Statement};

use crate::query::{Consumer, PlannedQuery, plan_one};
use crate::scope::Scope;
use crate::{Error, Result, Rows};

pub(super) async fn select(scope: &Arc<Scope>, query: &Query) -> Result<Rows> {
    let PlannedQuery { bound, plan, task } =
        plan_one(scope, Consumer::Reader, |binder| Ok(binder.query(query)?)).await?;
    let qualified = scope.settings.flag("hive.resultset.use.unique.column.names");
    let labels = bound.columns.iter().zip(&bound.qualifiers).map(|(column, qualifier)| match qualifier {
        Some(table) if qualified => format!("{table}.{}", column.name),
        _ => column.name.clone(),
    });
    let labels = labels.collect();
    let batches =
        execute_stream(plan, task)?.map_err(Error::from).try_filter(|batch| std::future::ready(batch.num_rows() > 0));
    Ok(Rows::new(bound.columns, labels, scope.context.time_zone(), batches.boxed()))
}

/// Shows the operators that would run, with the partitions and files that each scan reads.
pub(super) async fn explain(scope: &Arc<Scope>, explain: &Explain) -> Result<Rows> {
    let Statement::Query(query) = &explain.statement else {
        return Err(Error::unsupported(format!("EXPLAIN of {}", explain.statement.name())));
    };
    if let Some(option) = explain.options.iter().find(|option| **option != "EXTENDED") {
        return Err(Error::unsupported(format!("EXPLAIN {option}")));
    }
    let planned = plan_one(scope, Consumer::Reader, |binder| Ok(binder.query(query)?)).await?;
    crate::scan::count_totals(&planned.plan).await;
    let operators = displayable(planned.plan.as_ref()).indent(true).to_string();
    Ok(Rows::list("Explain", operators.lines().map(str::to_owned)))
}
