//! `count`, and the ranks that a row would have in a group.

use std::cmp::Ordering;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BinaryViewArray, BooleanArray};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, Rows, SortField};
use datafusion::functions_aggregate::count::count_udaf;
use datafusion::functions_aggregate::min_max::max_udaf;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::utils::COUNT_STAR_EXPANSION;

use super::collect::Distinct;
use super::fold::{Fold, Groups, numbers};
use super::state::state;
use super::{Aggregate, Aggregation};
use crate::kit::*;
use crate::{cast, comparison_type, key};

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::aggregate(
        &["count"],
        "count(* | [DISTINCT] x, ...)",
        "The number of rows, of values that are not NULL, or of different rows of such values.",
        1..=MANY,
        count,
    ),
    Definition::aggregate(
        &["approx_distinct"],
        "approx_distinct(x)",
        "The number of different values, which Hive estimates and Skep counts.",
        1..=1,
        |call| count(Aggregation { distinct: true, ..call }),
    ),
    Definition::aggregate(
        &["exception_in_vertex_udaf"],
        "exception_in_vertex_udaf(vertex[, task[, attempt]])",
        "NULL, as outside the Tez vertex that it names.",
        1..=3,
        |call| {
            call.constant_string(0)?;
            Ok(call.native(max_udaf(), vec![TypedExpr::null_of(&HiveType::BigInt).expr], HiveType::BigInt))
        },
    ),
];

fn count(call: Aggregation) -> Result<Aggregate> {
    let counted = match call.args() {
        [] => Expr::Literal(COUNT_STAR_EXPANSION, None),
        [_, _, ..] if !call.distinct => return Err(call.invalid("takes several arguments only after DISTINCT")),
        [_] if *call.hive_type(0) == HiveType::Void => call.input(0, Bool)?,
        [value] if !call.distinct => value.expr.clone(),
        [value] if value.hive_type.is_primitive() => key(value.clone()).expr,
        values => {
            let keys = values.iter().map(|value| key(value.clone()).expr).collect();
            let encode = |batch: &Batch| {
                let (rows, nulls) =
                    (encode(&batch.arrays()?, &vec![SortOptions::default(); batch.len()])?, batch.nulls());
                Ok(bytes_where(&rows, |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))))
            };
            call.kernel(HiveType::Binary, keys, encode)?.expr
        }
    };
    Ok(call.native(count_udaf(), vec![counted], HiveType::BigInt))
}

/// Rows as bytes that compare as the rows do.
fn encode(columns: &[ArrayRef], order: &[SortOptions]) -> Result<Rows> {
    let fields = columns
        .iter()
        .zip(order)
        .map(|(column, order)| SortField::new_with_options(column.data_type().clone(), *order));
    Ok(RowConverter::new(fields.collect())?.convert_columns(columns)?)
}

fn bytes_where(rows: &Rows, keep: impl Fn(usize) -> bool) -> ArrayRef {
    Arc::new(rows.iter().enumerate().map(|(row, bytes)| keep(row).then(|| bytes.data())).collect::<BinaryViewArray>())
}

pub(crate) fn is_hypothetical(name: &str) -> bool {
    matches!(name, "rank" | "dense_rank" | "percent_rank" | "cume_dist")
}

/// `rank(a, ...) WITHIN GROUP (ORDER BY x, ...)` and its kin: where the row of the arguments would stand.
pub(crate) fn hypothetical(call: Aggregation) -> Result<Aggregate> {
    if call.len() != call.within_group.len() || call.distinct {
        return Err(call.invalid("takes one argument for each key of WITHIN GROUP, and no DISTINCT"));
    }
    let (mut keys, mut rivals, mut order) = (Vec::new(), Vec::new(), Vec::new());
    if call.within_group.is_empty() {
        // Without keys, all rows tie.
        (keys, rivals, order) = (vec![TypedExpr::int(0)], vec![TypedExpr::int(0)], vec![SortOptions::default()]);
    }
    for (rival, sort) in call.args().iter().zip(&call.within_group) {
        let common = comparison_type(&sort.value.hive_type, &rival.hive_type)?;
        keys.push(key(cast(sort.value.clone(), &common, call.context())?));
        rivals.push(key(cast(rival.clone(), &common, call.context())?));
        // Here Hive places NULL and then reverses the whole order, so DESC moves it to the other end.
        order.push(SortOptions { descending: !sort.ascending, nulls_first: sort.nulls_first == sort.ascending });
    }
    let (dense, ties_count) = (call.name() == "dense_rank", call.name() == "cume_dist");
    let name = format!("{}<{}>", call.name(), order.iter().map(SortOptions::to_string).collect::<Vec<_>>().join(","));
    // For each row, whether it comes first; or, for a dense rank, its keys if it does.
    let ahead = Call::new(&name, [keys, rivals].concat(), call.context()).into_kernel(
        if dense { HiveType::Binary } else { HiveType::Boolean },
        move |batch| {
            let columns = batch.arrays()?;
            let (keys, rivals) = (encode(&columns[..order.len()], &order)?, encode(&columns[order.len()..], &order)?);
            let ahead = |row| match keys.row(row).data().cmp(rivals.row(row).data()) {
                Ordering::Equal => ties_count,
                unequal => unequal.is_lt(),
            };
            Ok(if dense {
                bytes_where(&keys, ahead)
            } else {
                Arc::new(BooleanArray::from_iter((0..batch.rows()).map(ahead)))
            })
        },
    )?;
    let args = vec![ahead.expr];
    Ok(match call.name() {
        "dense_rank" => call.fold(Distinct::new(Place::Rank, vec![DataType::BinaryView]), args, HiveType::BigInt),
        "rank" => call.fold(Place::Rank, args, HiveType::BigInt),
        "percent_rank" => call.fold(Place::PercentRank, args, HiveType::Double),
        _ => call.fold(Place::CumulativeDistribution, args, HiveType::Double),
    })
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Place {
    Rank,
    PercentRank,
    CumulativeDistribution,
}

state! {
    struct Tally {
        ahead: i64,
        rows: i64,
    }
}

impl Fold for Place {
    type State = Tally;

    fn update(&self, groups: Groups<'_, Tally>, args: &[ArrayRef]) -> Result<()> {
        let ahead = args[0].as_boolean_opt();
        groups.for_each(|tally, row| {
            tally.ahead += i64::from(ahead.is_none_or(|ahead| ahead.value(row)));
            tally.rows += 1;
        });
        Ok(())
    }

    fn merge(&self, tally: &mut Tally, later: &Tally) {
        tally.ahead += later.ahead;
        tally.rows += later.rows;
    }

    fn finish(&self, tallies: &[Tally], result: &DataType) -> Result<ArrayRef> {
        let share = |extra| numbers(tallies, result, |it| Some((it.ahead + extra) as f64 / (it.rows + extra) as f64));
        match self {
            Self::Rank => numbers(tallies, result, |tally| Some(tally.ahead + 1)),
            Self::PercentRank => share(0),
            Self::CumulativeDistribution => share(1),
        }
    }
}
