//! `SELECT`.

use std::sync::Arc;

use datafusion::physical_plan::execute_stream;
use futures::{StreamExt, TryStreamExt};
use skep_hql::ast::Query;
use skep_types::distinct_names;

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
    let labels = distinct_names(labels.collect::<Vec<_>>().iter().map(String::as_str));
    let batches =
        execute_stream(plan, task)?.map_err(Error::from).try_filter(|batch| std::future::ready(batch.num_rows() > 0));
    Ok(Rows::new(bound.columns, labels, scope.context.time_zone(), batches.boxed()))
}
