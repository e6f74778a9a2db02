//! Table functions. Each is an expression that gives an array of structs, which the planner unnests.

mod tuple;

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int32Array, ListArray, StructArray, UInt32Array};
use datafusion::arrow::buffer::{NullBuffer, OffsetBuffer};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::Expr;
use skep_types::StructField;

use crate::common_type;
use crate::complex::{interleave_rows, with_nulls};
use crate::kit::*;
use crate::types::fold_types;

/// A bound call of a table function.
#[derive(Debug, Clone, PartialEq)]
pub struct TableCall {
    /// The rows that the call gives for one input row, as an array of structs with no NULL element. A NULL array means
    /// no rows.
    pub rows: Expr,
    /// The fields of those structs, under the names that they have unless `AS` gives others.
    pub columns: Vec<StructField>,
}

pub(crate) static DEFINITIONS: &[Definition] = &[
    Definition::table(
        &["explode"],
        "explode(a)",
        "A row for each element of an array or entry of a map.",
        1..=1,
        |call| explode(call, false),
    ),
    Definition::table(
        &["posexplode"],
        "posexplode(a)",
        "A row for each element of an array or entry of a map, with its position counted from 0.",
        1..=1,
        |call| explode(call, true),
    ),
    Definition::table(
        &["inline"],
        "inline(a)",
        "A row for each struct of an array, with its fields as columns.",
        1..=1,
        inline,
    ),
    Definition::table(
        &["stack"],
        "stack(n, a, ...)",
        "Deals the values out over n rows, a row at a time.",
        2..=MANY,
        stack,
    ),
    Definition::table(
        &["replicate_rows"],
        "replicate_rows(n, a, ...)",
        "The row of all the arguments, n times.",
        2..=MANY,
        replicate,
    ),
    Definition::table(
        &["json_tuple"],
        "json_tuple(json, key, ...)",
        "One row with the value of each key of a JSON object.",
        2..=MANY,
        tuple::json_tuple,
    ),
    Definition::table(
        &["parse_url_tuple"],
        "parse_url_tuple(url, part, ...)",
        "One row with each part of a URL, named as for parse_url or as QUERY:key.",
        2..=MANY,
        tuple::parse_url_tuple,
    ),
    Definition::table(
        &["get_sql_schema"],
        "get_sql_schema(query)",
        "A row with the name and the type of each column of a query, which does not run.",
        1..=1,
        // Whoever binds queries answers a constant, and does not come here.
        |call| Err(call.invalid("needs a query as a constant string")),
    ),
];

/// The most rows that `stack` or `replicate_rows` gives for one batch, which is what an Arrow list can hold.
const MOST_ROWS: usize = i32::MAX as usize;

/// Ranges of rows, and the columns that they lie in.
struct Rows {
    offsets: OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
    columns: Vec<ArrayRef>,
}

fn bind(
    call: Call,
    columns: Vec<StructField>,
    generate: impl Fn(&Batch) -> Result<Rows> + Send + Sync + 'static,
) -> Result<TableCall> {
    let rows = call.into_kernel(HiveType::array(HiveType::Struct(columns.clone())), move |batch| {
        let DataType::List(element) = batch.result_type() else { unreachable!("the result is an array") };
        let DataType::Struct(fields) = element.data_type() else { unreachable!("its elements are structs") };
        let Rows { offsets, nulls, columns } = generate(batch)?;
        let structs = Arc::new(StructArray::try_new(fields.clone(), columns, None)?);
        Ok(Arc::new(ListArray::try_new(Arc::clone(element), offsets, structs, nulls)?))
    })?;
    Ok(TableCall { rows: rows.expr, columns })
}

fn explode(call: Call, positions: bool) -> Result<TableCall> {
    let mut columns = match call.hive_type(0).clone() {
        HiveType::Array(element) => vec![StructField::new(if positions { "val" } else { "col" }, *element)],
        HiveType::Map(key, value) => {
            vec![StructField::new("key", *key), StructField::new(if positions { "val" } else { "value" }, *value)]
        }
        _ => return Err(call.wrong_type(0, "an array or a map")),
    };
    if positions {
        columns.insert(0, StructField::new("pos", HiveType::Int));
    }
    bind(call, columns, move |batch| {
        let collections = batch.stored(0);
        let (offsets, mut columns) = match collections.as_map_opt() {
            Some(map) => (map.offsets().clone(), map.entries().columns().to_vec()),
            None => (collections.as_list().offsets().clone(), vec![Arc::clone(collections.as_list::<i32>().values())]),
        };
        if positions {
            let mut numbers = vec![0; columns[0].len()];
            for bounds in offsets.windows(2) {
                numbers[bounds[0] as usize..bounds[1] as usize].iter_mut().zip(0..).for_each(|(slot, at)| *slot = at);
            }
            columns.insert(0, Arc::new(Int32Array::from(numbers)));
        }
        Ok(Rows { offsets, nulls: collections.nulls().cloned(), columns })
    })
}

pub(crate) fn inline(call: Call) -> Result<TableCall> {
    let columns = match call.hive_type(0) {
        HiveType::Array(element) if let HiveType::Struct(fields) = &**element => fields.clone(),
        _ => return Err(call.wrong_type(0, "an array of structs")),
    };
    bind(call, columns, |batch| {
        let list = batch.stored(0).as_list::<i32>();
        let structs = list.values().as_struct();
        let columns = structs.columns().iter().map(|column| with_nulls(column, structs.nulls()));
        Ok(Rows {
            offsets: list.offsets().clone(),
            nulls: list.nulls().cloned(),
            columns: columns.collect::<Result<_>>()?,
        })
    })
}

fn numbered(prefix: &str, types: impl IntoIterator<Item = HiveType>) -> Vec<StructField> {
    types
        .into_iter()
        .enumerate()
        .map(|(index, hive_type)| StructField::new(format!("{prefix}{index}"), hive_type))
        .collect()
}

fn stack(call: Call) -> Result<TableCall> {
    let height = call.arg(0).constant_integer().and_then(|height| usize::try_from(height).ok());
    let height = height.filter(|height| (1..=MOST_STACKED).contains(height));
    let height =
        height.ok_or_else(|| call.invalid(format!("argument 1 must be a constant from 1 to {MOST_STACKED}")))?;
    let (name, context) = (format!("stack<{height}>"), call.context());
    let mut values = call.into_args().split_off(1);
    let (given, width) = (values.len(), values.len().div_ceil(height));
    let column_type = |column| fold_types(values[column..].iter().step_by(width).map(|it| &it.hive_type), common_type);
    let types = (0..width).map(column_type).collect::<Result<Vec<_>>>()?;
    // One NULL for each column follows the values, to fill the places that they leave empty.
    values.extend(types.iter().map(TypedExpr::null_of));
    let convert =
        |(index, value)| if index < given { crate::cast(value, &types[index % width], context) } else { Ok(value) };
    let values = values.into_iter().enumerate().map(convert).collect::<Result<_>>()?;
    bind(Call::new(&name, values, context), numbered("col", types), move |batch| {
        let offsets = offsets_of(std::iter::repeat_n(height, batch.rows()))?;
        let column = |column| {
            let places =
                (0..height).map(|row| Some(row * width + column).filter(|at| *at < given).unwrap_or(given + column));
            interleave_rows(batch, &places.collect::<Vec<_>>())
        };
        Ok(Rows { offsets, nulls: None, columns: (0..width).map(column).collect::<Result<_>>()? })
    })
}

/// The most rows that `stack` deals its values over.
const MOST_STACKED: usize = 1_000_000;

fn replicate(call: Call) -> Result<TableCall> {
    if !call.hive_type(0).is_integer() {
        return Err(call.wrong_type(0, "an integer"));
    }
    let (name, context) = (call.name(), call.context());
    let mut args = call.into_args();
    args[0] = crate::cast(args[0].clone(), &HiveType::BigInt, context)?;
    let columns = numbered("col", args.iter().map(|arg| arg.hive_type.clone()));
    bind(Call::new(name, args, context), columns, |batch| {
        let counts = batch.column(0, BigInt);
        let counts = (0..batch.rows()).map(|row| counts.get(row).map_or(0, |count| count.try_into().unwrap_or(0)));
        let offsets = offsets_of(counts.clone())?;
        let sources =
            UInt32Array::from_iter_values(counts.zip(0..).flat_map(|(count, row)| std::iter::repeat_n(row, count)));
        let columns = batch.arrays()?.into_iter().map(|column| Ok(take(&column, &sources, None)?));
        Ok(Rows { offsets, nulls: None, columns: columns.collect::<Result<_>>()? })
    })
}

fn offsets_of(lengths: impl Iterator<Item = usize> + Clone) -> Result<OffsetBuffer<i32>> {
    if lengths.clone().fold(0, usize::saturating_add) > MOST_ROWS {
        return Err(Error::Evaluation(format!("a table function gave more than {MOST_ROWS} rows for one batch")));
    }
    Ok(OffsetBuffer::from_lengths(lengths))
}
