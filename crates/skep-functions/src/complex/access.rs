//! `value[index]` and `value.field`.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, ListArray, UInt32Array, make_comparator, new_null_array};
use datafusion::arrow::compute::kernels::cmp::eq;
use datafusion::arrow::compute::{SortOptions, take};
use datafusion::logical_expr::Expr;
use skep_formats::carrier::list_field;
use skep_types::nearest;

use super::with_nulls;
use crate::kit::*;
use crate::types::is_implicit;
use crate::{Context, cast};

pub(super) static DEFINITIONS: &[Definition] = &[Definition::scalar(
    &["index"],
    "a[n]",
    "The element of an array at a position counted from 0, or the value of a map at a key; NULL if there is none.",
    2..=2,
    |call| {
        let context = call.context();
        let [base, index] = call.into_array();
        subscript(base, index, context)
    },
)];

/// `base[index]`, on an array or a map. An index out of range or a missing key gives NULL.
pub fn subscript(base: TypedExpr, index: TypedExpr, context: &Context) -> Result<TypedExpr> {
    let (wanted, result, look_up): (_, _, fn(&Batch) -> Result<ArrayRef>) = match &base.hive_type {
        HiveType::Array(element) => (HiveType::BigInt, (**element).clone(), element_at),
        HiveType::Map(key, value) => ((**key).clone(), (**value).clone(), value_at),
        other => return Err(Error::arguments("[]", format!("applies to an array or a map, not {other}"))),
    };
    if !is_implicit(&index.hive_type, &wanted) {
        let reason = format!("{} cannot be indexed by {}", base.hive_type, index.hive_type);
        return Err(Error::arguments("[]", reason));
    }
    Call::new("index", vec![base, cast(index, &wanted, context)?], context).into_kernel(result, look_up)
}

fn element_at(batch: &Batch) -> Result<ArrayRef> {
    let (list, indexes) = (batch.stored(0).as_list::<i32>(), batch.column(1, BigInt));
    pick(batch, list.values(), list.value_offsets(), |row, mut range| range.nth(indexes.value(row).try_into().ok()?))
}

fn value_at(batch: &Batch) -> Result<ArrayRef> {
    let map = batch.stored(0).as_map();
    if batch.is_constant(1) && !map.key_type().is_nested() {
        let matches = eq(map.keys(), &*batch.datum(1))?;
        return pick(batch, map.values(), map.value_offsets(), |_, mut range| range.find(|at| matches.value(*at)));
    }
    let compare = make_comparator(map.keys(), batch.stored(1), SortOptions::default())?;
    pick(batch, map.values(), map.value_offsets(), |row, mut range| {
        range.find(|at| compare(*at, batch.position(1, row)).is_eq())
    })
}

/// One of `values` for each row, chosen from the range that the first argument's offsets give it.
fn pick(
    batch: &Batch,
    values: &ArrayRef,
    offsets: &[i32],
    choose: impl Fn(usize, std::ops::Range<usize>) -> Option<usize>,
) -> Result<ArrayRef> {
    let (positions, nulls) = batch.fill(|row| {
        let at = batch.position(0, row);
        Ok(choose(row, offsets[at] as usize..offsets[at + 1] as usize).map(|position| position as u32))
    })?;
    if values.is_empty() {
        return Ok(new_null_array(values.data_type(), batch.rows()));
    }
    Ok(take(values, &UInt32Array::new(positions.into(), nulls), None)?)
}

/// `base.name`, in any letter case. On an array of structs it gives the array of that field.
pub fn field(base: TypedExpr, name: &str) -> Result<TypedExpr> {
    let fields = struct_fields(&base.hive_type)?;
    let Some(index) = fields.iter().position(|field| field.name.to_lowercase() == name.to_lowercase()) else {
        let near = nearest(name, fields.iter().map(|field| field.name.as_str()));
        let hint = near.map(|near| format!("; did you mean {near}?")).unwrap_or_default();
        return Err(Error::arguments(&format!(".{name}"), format!("{} has no such field{hint}", base.hive_type)));
    };
    field_at(base, index)
}

fn struct_fields(hive_type: &HiveType) -> Result<&[skep_types::StructField]> {
    match hive_type {
        HiveType::Struct(fields) => Ok(fields),
        HiveType::Array(element) if matches!(**element, HiveType::Struct(_)) => struct_fields(element),
        other => Err(Error::arguments(".", format!("applies to a struct or an array of structs, not {other}"))),
    }
}

pub(crate) fn field_at(base: TypedExpr, index: usize) -> Result<TypedExpr> {
    let field = struct_fields(&base.hive_type)?[index].clone();
    if let Expr::ScalarFunction(call) = &base.expr
        && is_built_in(call, "struct")
    {
        return Ok(TypedExpr::new(call.args[index].clone(), field.hive_type));
    }
    let child = move |structs: &ArrayRef| with_nulls(structs.as_struct().column(index), structs.nulls());
    let (name, context) = (format!("field<{}>", field.name), Context::default());
    let call = Call::new(&name, vec![base], &context);
    if matches!(call.hive_type(0), HiveType::Struct(_)) {
        return call.into_kernel(field.hive_type, move |batch| child(batch.stored(0)));
    }
    call.into_kernel(HiveType::array(field.hive_type), move |batch| {
        let list = batch.stored(0).as_list::<i32>();
        let elements = child(list.values())?;
        let field = list_field(elements.data_type().clone());
        Ok(Arc::new(ListArray::try_new(field, list.offsets().clone(), elements, list.nulls().cloned())?))
    })
}
