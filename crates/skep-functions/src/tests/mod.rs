//! The expected types and values are those that Hive 4.1 gives, unless a test says that it differs.

mod aggregates;
mod arithmetic;
mod casts;
mod comparisons;
mod complex;
mod conditionals;
mod registry;
mod windows;

use datafusion::arrow::compute::concat_batches;
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};

use crate::testing::{Arg, bind, show};
use crate::{Context, Result, cast};

/// A value cast to a type.
fn typed(value: Arg, hive_type: &str) -> Arg {
    bind([value], |mut args| cast(args.remove(0), &hive_type.parse().unwrap(), &Context::default())).unwrap()
}

/// Runs a whole plan over the argument's columns, dealt out in batches of `batch_rows`, and prints its last column.
fn run(bound: &Arg, batch_rows: usize, plan: impl FnOnce(DataFrame) -> Result<DataFrame>) -> Result<String> {
    let session = SessionContext::new_with_config(SessionConfig::new().with_target_partitions(2));
    let rows = bound.batch();
    let starts = (0..rows.num_rows().max(1)).step_by(batch_rows);
    let batches = starts.map(|start| rows.slice(start, batch_rows.min(rows.num_rows() - start)));
    let frame = plan(session.read_batches(batches)?)?;
    let batches = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(frame.collect())?;
    let result = concat_batches(&batches[0].schema(), &batches)?;
    Ok(show(result.columns().last().unwrap(), &bound.value.hive_type, &Context::default()))
}

/// The values of an expression after DataFusion has optimized it.
fn selected(bound: &Arg) -> String {
    run(bound, 1000, |rows| Ok(rows.select([bound.value.expr.clone()])?)).unwrap()
}
