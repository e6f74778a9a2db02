//! Variance, covariance, correlation and linear regression.
//!
//! Each step is taken in the order in which Hive takes it, so that even the last digit agrees.

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::functions_aggregate::count::count_udaf;

use super::fold::{Fold, Groups, numbers};
use super::state::state;
use super::sum::average;
use super::{Aggregate, Aggregation};
use crate::case;
use crate::kit::*;

macro_rules! definitions {
    ($($names:expr, $signature:literal, $description:literal, $arity:literal, $bind:expr;)*) => {
        &[$(Definition::aggregate(&$names, $signature, $description, $arity..=$arity, $bind)),*]
    };
}

pub(super) static DEFINITIONS: &[Definition] = definitions! {
    ["variance", "var_pop"], "variance(x)", "The variance of the values as a whole population.",
        1, |call| spread(call, Measure::Variance { sample: false });
    ["var_samp"], "var_samp(x)", "The variance of the values as a sample; NULL for just one.",
        1, |call| spread(call, Measure::Variance { sample: true });
    ["stddev", "std", "stddev_pop"], "stddev(x)", "The standard deviation of the values as a whole population.",
        1, |call| spread(call, Measure::Deviation { sample: false });
    ["stddev_samp"], "stddev_samp(x)", "The standard deviation of the values as a sample; NULL for just one.",
        1, |call| spread(call, Measure::Deviation { sample: true });
    ["covar_pop"], "covar_pop(x, y)", "The covariance of the pairs as a whole population.",
        2, |call| relation(call, Relation::Covariance { sample: false });
    ["covar_samp"], "covar_samp(x, y)", "The covariance of the pairs as a sample; NULL for just one.",
        2, |call| relation(call, Relation::Covariance { sample: true });
    ["corr"], "corr(y, x)", "Pearson's correlation of the pairs; NULL if either side never varies.",
        2, |call| relation(call, Relation::Correlation);
    ["regr_slope"], "regr_slope(y, x)", "The slope of the least-squares line through the pairs.",
        2, |call| relation(call, Relation::Slope);
    ["regr_intercept"], "regr_intercept(y, x)", "Where the least-squares line through the pairs meets x = 0.",
        2, |call| relation(call, Relation::Intercept);
    ["regr_r2"], "regr_r2(y, x)", "The share of the variance of y that the least-squares line explains.",
        2, |call| relation(call, Relation::Determination);
    ["regr_sxy"], "regr_sxy(y, x)", "The sum of the products of how far x and y lie from their means.",
        2, |call| relation(call, Relation::Products);
    ["regr_sxx"], "regr_sxx(y, x)", "The sum of the squares of how far x lies from its mean, over complete pairs.",
        2, |call| spread(paired(call, 1)?, Measure::Squares);
    ["regr_syy"], "regr_syy(y, x)", "The sum of the squares of how far y lies from its mean, over complete pairs.",
        2, |call| spread(paired(call, 0)?, Measure::Squares);
    ["regr_avgx"], "regr_avgx(y, x)", "The mean of x over complete pairs.", 2, |call| average(paired(call, 1)?);
    ["regr_avgy"], "regr_avgy(y, x)", "The mean of y over complete pairs.", 2, |call| average(paired(call, 0)?);
    ["regr_count"], "regr_count(y, x)", "The number of pairs in which neither is NULL.", 2, |call| {
        let call = paired(call, 0)?;
        Ok(call.native(count_udaf(), vec![call.double(0)?], HiveType::BigInt))
    };
};

/// The call on just one of its two arguments, which is NULL wherever the other is.
fn paired(call: Aggregation, kept: usize) -> Result<Aggregation> {
    let complete = TypedExpr::new(call.double(1 - kept)?.is_not_null(), HiveType::Boolean);
    let value = case(None, vec![(complete, call.arg(kept).clone())], None, call.context())?;
    Ok(Aggregation { call: Call::new(call.name(), vec![value], call.context()), ..call })
}

fn doubles(array: &ArrayRef) -> &[f64] {
    array.as_primitive::<Float64Type>().values()
}

/// The number of values that a measure is divided by.
fn degrees_of_freedom(count: f64, sample: bool) -> Option<f64> {
    Some(count - f64::from(sample)).filter(|degrees| *degrees > 0.0)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Measure {
    Variance { sample: bool },
    Deviation { sample: bool },
    Squares,
}

fn spread(call: Aggregation, measure: Measure) -> Result<Aggregate> {
    let from_sums = !call.over_window && measure != Measure::Squares;
    Ok(call.fold(Spread { measure, from_sums }, vec![call.double(0)?], HiveType::Double))
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Spread {
    measure: Measure,
    /// Hive's optimizer rewrites a group's variance in terms of `sum(x)` and `sum(x * x)`.
    from_sums: bool,
}

state! {
    struct Deviations {
        count: f64,
        sum: f64,
        sum_of_squares: f64,
        /// The sum of the squared distances from the mean (Chan, Golub and LeVeque).
        squared_distances: f64,
    }
}

impl Spread {
    fn value(&self, state: &Deviations) -> Option<f64> {
        // The difference of sums cancels when the mean dwarfs the spread. It is used only while it stays accurate.
        let from_sums = state.sum_of_squares - state.sum * state.sum / state.count;
        let accurate = (from_sums - state.squared_distances).abs() <= 1e-9 * state.squared_distances;
        let squares = if self.from_sums && accurate { from_sums } else { state.squared_distances };
        match self.measure {
            Measure::Variance { sample } => Some(squares / degrees_of_freedom(state.count, sample)?),
            Measure::Deviation { sample } => Some((squares / degrees_of_freedom(state.count, sample)?).sqrt()),
            Measure::Squares => (state.count > 0.0).then_some(squares),
        }
    }
}

impl Fold for Spread {
    type State = Deviations;

    fn update(&self, groups: Groups<'_, Deviations>, args: &[ArrayRef]) -> Result<()> {
        let values = doubles(&args[0]);
        groups.for_each(|state, row| {
            let value = values[row];
            state.count += 1.0;
            state.sum += value;
            state.sum_of_squares += value * value;
            let distance = state.count * value - state.sum;
            state.squared_distances += distance * distance / (state.count * (state.count - 1.0)).max(1.0);
        });
        Ok(())
    }

    fn merge(&self, state: &mut Deviations, later: &Deviations) {
        let (own, other) = (state.count, later.count);
        let distance = other / own * state.sum - later.sum;
        let between = if own > 0.0 && other > 0.0 { own / other / (own + other) * distance * distance } else { 0.0 };
        state.squared_distances += later.squared_distances + between;
        state.count += later.count;
        state.sum += later.sum;
        state.sum_of_squares += later.sum_of_squares;
    }

    fn finish(&self, states: &[Deviations], result: &DataType) -> Result<ArrayRef> {
        numbers(states, result, |state| self.value(state))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Relation {
    Covariance { sample: bool },
    Correlation,
    Slope,
    Intercept,
    Determination,
    Products,
}

fn relation(call: Aggregation, relation: Relation) -> Result<Aggregate> {
    let (x, y) = if matches!(relation, Relation::Covariance { .. }) { (0, 1) } else { (1, 0) };
    let args = [call.double(x)?, call.double(y)?].map(|arg| TypedExpr::new(arg, HiveType::Double));
    Ok(call.self_distinct_fold(relation, args.into(), HiveType::Double))
}

state! {
    /// Means, and sums of the products of distances from them.
    struct Pairs {
        count: f64,
        mean_x: f64,
        mean_y: f64,
        xx: f64,
        yy: f64,
        xy: f64,
    }
}

impl Relation {
    fn value(self, pairs: &Pairs) -> Option<f64> {
        let slope = (pairs.xx != 0.0).then(|| pairs.xy / pairs.xx);
        match self {
            Self::Covariance { sample } => Some(pairs.xy / degrees_of_freedom(pairs.count, sample)?),
            Self::Correlation => {
                slope.filter(|_| pairs.yy != 0.0).map(|_| pairs.xy / pairs.yy.sqrt() / pairs.xx.sqrt())
            }
            Self::Slope => slope,
            Self::Intercept => Some(pairs.mean_y - slope? * pairs.mean_x),
            Self::Determination if pairs.yy == 0.0 => slope.map(|_| 1.0),
            Self::Determination => slope.map(|_| pairs.xy * pairs.xy / pairs.xx / pairs.yy),
            Self::Products => (pairs.count > 0.0).then_some(pairs.xy),
        }
    }
}

impl Fold for Relation {
    type State = Pairs;

    fn update(&self, groups: Groups<'_, Pairs>, args: &[ArrayRef]) -> Result<()> {
        let (xs, ys) = (doubles(&args[0]), doubles(&args[1]));
        groups.for_each(|pairs, row| {
            let (x, y) = (xs[row], ys[row]);
            let (dx, dy) = (x - pairs.mean_x, y - pairs.mean_y);
            pairs.count += 1.0;
            pairs.mean_x += dx / pairs.count;
            pairs.mean_y += dy / pairs.count;
            pairs.xx += dx * (x - pairs.mean_x);
            pairs.yy += dy * (y - pairs.mean_y);
            pairs.xy += dx * (y - pairs.mean_y);
        });
        Ok(())
    }

    fn merge(&self, pairs: &mut Pairs, later: &Pairs) {
        let (own, other, count) = (pairs.count, later.count, pairs.count + later.count);
        if own == 0.0 {
            pairs.clone_from(later);
        } else if other > 0.0 {
            // Moving a mean by a difference leaves it exact when the means are equal, so a constant never varies.
            let (dx, dy) = (later.mean_x - pairs.mean_x, later.mean_y - pairs.mean_y);
            pairs.count = count;
            pairs.mean_x += dx * other / count;
            pairs.mean_y += dy * other / count;
            pairs.xx += later.xx + dx * dx * own * other / count;
            pairs.yy += later.yy + dy * dy * own * other / count;
            pairs.xy += later.xy + dx * dy * (own * other / count);
        }
    }

    fn finish(&self, states: &[Pairs], result: &DataType) -> Result<ArrayRef> {
        numbers(states, result, |pairs| self.value(pairs))
    }
}
