//! Exact percentiles.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;

use super::fold::{Fold, Groups, numbers};
use super::{Aggregate, Aggregation};
use crate::complex::build_list;
use crate::kit::*;

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::aggregate(
        &["percentile"],
        "percentile(n, p)",
        "The exact percentile p, from 0 to 1, of integers, interpolated between neighbours; p may be an array.",
        2..=2,
        |call| match call.hive_type(0) {
            given if given.is_integer() || *given == HiveType::Void => percentile(call, true),
            _ => Err(call.wrong_type(0, "an integer (percentile_cont and percentile_approx take any number)")),
        },
    ),
    Definition::aggregate(
        &["percentile_cont"],
        "percentile_cont(p) WITHIN GROUP (ORDER BY x)",
        "The exact percentile p, interpolated between neighbours; also written percentile_cont(x, p).",
        1..=2,
        |call| percentile(call, true),
    ),
    Definition::aggregate(
        &["percentile_disc"],
        "percentile_disc(p) WITHIN GROUP (ORDER BY x)",
        "The value at or just after percentile p; also written percentile_disc(x, p).",
        1..=2,
        |call| percentile(call, false),
    ),
];

fn percentile(mut call: Aggregation, interpolate: bool) -> Result<Aggregate> {
    let mut descending = false;
    match (call.len(), &call.within_group[..]) {
        (2, []) => {}
        (1, [sort]) => {
            descending = !sort.ascending;
            call.call = Call::new(call.name(), vec![sort.value.clone(), call.arg(0).clone()], call.context());
        }
        _ => return Err(call.invalid("takes (x, p), or (p) WITHIN GROUP (ORDER BY x)")),
    }
    let fractions = Fractions::of(&call, 1)?;
    let (result, name) = (
        fractions.result_type(),
        format!("{}{:?}{}", call.name(), fractions.values, if descending { "desc" } else { "" }),
    );
    Ok(call.named_fold(name, Percentile { fractions, interpolate, descending }, vec![call.double(0)?], result))
}

/// The percentiles that a call asks for, as fractions from 0 to 1.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Fractions {
    values: Arc<[f64]>,
    as_array: bool,
}

// No fraction is NaN.
impl Eq for Fractions {}

impl Hash for Fractions {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.values.len().hash(state);
    }
}

impl Fractions {
    pub(super) fn of(call: &Call, index: usize) -> Result<Self> {
        let as_array = matches!(call.hive_type(index), HiveType::Array(_));
        let wanted = if as_array { HiveType::array(HiveType::Double) } else { HiveType::Double };
        let values = match call.convert(index, &wanted)? {
            Expr::Literal(ScalarValue::Float64(value), _) => value.map(|value| Arc::from([value])),
            Expr::Literal(list, _) if !list.is_null() => {
                list.to_array()?.as_list::<i32>().value(0).as_primitive::<Float64Type>().iter().collect()
            }
            _ => None,
        };
        let values = values.filter(|values: &Arc<[f64]>| values.iter().all(|value| (0.0..=1.0).contains(value)));
        let values =
            values.ok_or_else(|| call.invalid("the percentile must be a constant from 0 to 1, or an array of them"))?;
        Ok(Self { values, as_array })
    }

    pub(super) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(super) fn result_type(&self) -> HiveType {
        if self.as_array { HiveType::array(HiveType::Double) } else { HiveType::Double }
    }

    /// The results for some groups, each given as its function from a fraction to a value, or `None` if it is empty.
    pub(super) fn results(&self, groups: impl Iterator<Item = Option<impl FnMut(f64) -> f64>>) -> Result<ArrayRef> {
        if !self.as_array {
            let values: Vec<Option<f64>> = groups.map(|group| group.map(|mut at| at(self.values[0]))).collect();
            return numbers(&values, &DataType::Float64, |value| *value);
        }
        let (mut values, mut present) = (Vec::new(), Vec::new());
        for group in groups {
            present.push(group.is_some());
            group.into_iter().for_each(|at| values.extend(self.values.iter().copied().map(at)));
        }
        let lengths = present.iter().map(|present| if *present { self.values.len() } else { 0 });
        build_list(lengths, f64::array(values, None, &DataType::Float64)?, Some(NullBuffer::from(&present[..])))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Percentile {
    fractions: Fractions,
    interpolate: bool,
    descending: bool,
}

impl Percentile {
    fn select(&self, values: &mut [f64], fraction: f64) -> f64 {
        let order =
            |left: &f64, right: &f64| if self.descending { right.total_cmp(left) } else { left.total_cmp(right) };
        let position = (values.len() - 1) as f64 * fraction;
        let (before, &mut higher, _) = values.select_nth_unstable_by(position.ceil() as usize, order);
        match before.iter().copied().max_by(order) {
            Some(lower) if self.interpolate && position.fract() != 0.0 && lower != higher => {
                (position.ceil() - position) * lower + position.fract() * higher
            }
            _ => higher,
        }
    }
}

impl Fold for Percentile {
    type State = Vec<f64>;
    const BOUNDED: bool = false;

    fn update(&self, groups: Groups<'_, Vec<f64>>, args: &[ArrayRef]) -> Result<()> {
        let values = args[0].as_primitive::<Float64Type>();
        groups.for_each(|kept, row| kept.push(values.value(row)));
        Ok(())
    }

    fn merge(&self, kept: &mut Vec<f64>, later: &Vec<f64>) {
        kept.extend_from_slice(later);
    }

    fn finish(&self, states: &[Vec<f64>], _: &DataType) -> Result<ArrayRef> {
        self.fractions.results(states.iter().map(|kept| {
            let mut values = kept.clone();
            (!kept.is_empty()).then_some(move |fraction| self.select(&mut values, fraction))
        }))
    }
}
