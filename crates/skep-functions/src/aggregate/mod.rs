//! Aggregate functions.

mod accumulator;
mod bit_vector;
mod collect;
mod count;
mod extreme;
mod fold;
mod frames;
mod histogram;
mod moments;
mod ngrams;
mod percentile;
mod state;
mod sum;

use std::ops::Deref;
use std::sync::Arc;

use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction};
use datafusion::logical_expr::{AggregateUDF, Expr};
use skep_formats::carrier::arrow_type;

use self::accumulator::FoldFunction;
use self::collect::Distinct;
pub(crate) use self::count::{hypothetical, is_hypothetical};
use self::fold::Fold;
pub(crate) use self::frames::over_frames;
use crate::Context;
use crate::cast::seconds_as_double;
use crate::kit::*;

pub(crate) static TABLES: &[&[Definition]] = &[
    bit_vector::DEFINITIONS,
    collect::DEFINITIONS,
    count::DEFINITIONS,
    extreme::DEFINITIONS,
    histogram::DEFINITIONS,
    moments::DEFINITIONS,
    ngrams::DEFINITIONS,
    percentile::DEFINITIONS,
    sum::DEFINITIONS,
];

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
    distinct: bool,
    within_group: Vec<SortKey>,
    over_window: bool,
    pub(crate) ignore_nulls: bool,
}

impl<'a> Aggregation<'a> {
    pub(crate) fn new(name: &'a str, call: AggregateCall, over_window: bool, context: &'a Context) -> Result<Self> {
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
            return Ok(Self {
                call: Call::new(name, args, context),
                distinct,
                over_window,
                within_group,
                ignore_nulls,
            });
        };
        Err(Error::arguments(name, format!("does not take {refused} here")))
    }

    /// An argument as a `DOUBLE`. Hive takes a timestamp as its seconds in UTC, whatever its strict check says.
    fn double(&self, index: usize) -> Result<Expr> {
        match self.hive_type(index) {
            HiveType::Timestamp => {
                let call = Call::new("seconds", vec![self.arg(index).clone()], self.context());
                Ok(call.map(Timestamp, HiveType::Double, |nanos| Some(seconds_as_double(nanos)))?.expr)
            }
            _ => self.input(index, Double),
        }
    }

    fn fold(&self, fold: impl Fold, args: Vec<Expr>, result: HiveType) -> Aggregate {
        self.named_fold(self.name().into(), fold, args, result)
    }

    /// DataFusion names a column after its expression, so constants that the fold absorbs must show in `name`.
    fn named_fold(&self, name: String, fold: impl Fold, args: Vec<Expr>, result: HiveType) -> Aggregate {
        let function = FoldFunction::new(name, args.len(), fold, arrow_type(&result));
        self.native(Arc::new(function.into()), args, result)
    }

    /// A fold that removes duplicates itself if the call is `DISTINCT`. DataFusion's own way loses the order in which
    /// they came, and fails on two equal arguments.
    fn self_distinct_fold(&self, fold: impl Fold, args: Vec<TypedExpr>, result: HiveType) -> Aggregate {
        let (args, types): (Vec<_>, _) = args.into_iter().map(|arg| (arg.expr, arrow_type(&arg.hive_type))).unzip();
        if !self.distinct {
            return self.fold(fold, args, result);
        }
        let name = format!("{}<distinct>", self.name());
        Aggregate { distinct: false, ..self.named_fold(name, Distinct::new(fold, types), args, result) }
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
