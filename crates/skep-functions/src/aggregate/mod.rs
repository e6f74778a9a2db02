//! Aggregate functions.

use std::ops::Deref;
use std::sync::Arc;

use datafusion::functions_aggregate::count::count_udaf;
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction};
use datafusion::logical_expr::{AggregateUDF, Expr};

use crate::Context;
use crate::kit::*;

pub(crate) static TABLES: &[&[Definition]] =
    &[&[Definition::aggregate(&["count"], "count(*)", "Counts.", 1..=1, |call| {
        let args = vec![if call.star { TypedExpr::bigint(1).expr } else { call.arg(0).expr.clone() }];
        Ok(call.native(count_udaf(), args, HiveType::BigInt))
    })]];

/// What stands between the parentheses of an aggregate or window function, and just after them.
#[derive(Debug, Clone, Default)]
pub struct AggregateCall {
    /// The arguments.
    pub args: Vec<TypedExpr>,
    /// Whether `DISTINCT` comes before them.
    pub distinct: bool,
    /// Whether there is a `*` in their place.
    pub star: bool,
    /// The keys of `WITHIN GROUP (ORDER BY ...)`.
    pub within_group: Vec<SortKey>,
    /// Whether `IGNORE NULLS` was written.
    pub ignore_nulls: bool,
}

/// One key of an `ORDER BY`.
#[derive(Debug, Clone)]
pub struct SortKey {
    /// What is sorted.
    pub value: TypedExpr,
    /// Whether small values come first.
    pub ascending: bool,
    /// Whether NULL comes first.
    pub nulls_first: bool,
}

/// A call of an aggregate or window function that is being bound.
pub(crate) struct Aggregation<'a> {
    call: Call<'a>,
    pub(crate) distinct: bool,
    pub(crate) star: bool,
    pub(crate) within_group: Vec<SortKey>,
    pub(crate) ignore_nulls: bool,
}

impl<'a> Aggregation<'a> {
    pub(crate) fn new(name: &'a str, call: AggregateCall, context: &'a Context) -> Result<Self> {
        let AggregateCall { args, distinct, star, within_group, ignore_nulls } = call;
        let refused = if star && (name != "count" || distinct) {
            "*"
        } else if !within_group.is_empty()
            && !is_hypothetical(name)
            && !matches!(name, "percentile_cont" | "percentile_disc")
        {
            "WITHIN GROUP"
        } else if ignore_nulls && !matches!(name, "first_value" | "last_value" | "lead" | "lag") {
            "IGNORE NULLS"
        } else {
            return Ok(Self { call: Call::new(name, args, context), distinct, star, within_group, ignore_nulls });
        };
        Err(Error::arguments(name, format!("does not take {refused} here")))
    }

    /// The call of one of DataFusion's aggregates, or a user's.
    pub(crate) fn native(&self, function: Arc<AggregateUDF>, args: Vec<Expr>, result: HiveType) -> Aggregate {
        Aggregate { function, args, distinct: self.distinct, result }
    }
}

impl<'a> Deref for Aggregation<'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        &self.call
    }
}

/// A bound aggregate, which can run over groups or over a window.
pub(crate) struct Aggregate {
    function: Arc<AggregateUDF>,
    args: Vec<Expr>,
    distinct: bool,
    result: HiveType,
}

impl Aggregate {
    pub(crate) fn into_expr(self) -> TypedExpr {
        let call = AggregateFunction::new_udf(self.function, self.args, self.distinct, None, Vec::new(), None);
        TypedExpr::new(Expr::AggregateFunction(call), self.result)
    }

    pub(crate) fn into_window(self) -> TypedExpr {
        let mut call = WindowFunction::new(self.function, self.args);
        call.params.distinct = self.distinct;
        TypedExpr::new(call.into(), self.result)
    }
}

pub(crate) fn is_hypothetical(name: &str) -> bool {
    matches!(name, "rank" | "dense_rank" | "percent_rank" | "cume_dist")
}

pub(crate) fn hypothetical(call: Aggregation) -> Result<Aggregate> {
    Err(call.invalid("WITHIN GROUP is not supported"))
}
