//! Functions on arrays and maps. Most choose positions among the elements, and copy those in one step.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BooleanArray, Int32Array, Scalar, UInt32Array, make_comparator,
};
use datafusion::arrow::buffer::{BooleanBuffer, NullBuffer};
use datafusion::arrow::compute::kernels::cmp::not_distinct;
use datafusion::arrow::compute::{SortOptions, concat, take};
use datafusion::arrow::datatypes::{DataType, Float32Type, Float64Type};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::logical_expr::Expr;

use super::arguments::{Integer, failed, require};
use super::columns::{Groups, Lists};
use crate::kit::*;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(&["size"], "size(array | map)", "The number of elements, or -1 for NULL.", 1..=1, size),
    Definition::scalar(&["map_keys"], "map_keys(map)", "The keys of a map. Empty for NULL.", 1..=1, map_side::<0>),
    Definition::scalar(
        &["map_values"],
        "map_values(map)",
        "The values of a map. Empty for NULL.",
        1..=1,
        map_side::<1>,
    ),
    Definition::scalar(
        &["array_contains"],
        "array_contains(array, value)",
        "Whether an element equals value. Never NULL.",
        2..=2,
        |call| {
            call.kernel(HiveType::Boolean, with_value(&call)?.1, |batch| {
                let search = Search::new(batch)?;
                let found =
                    BooleanBuffer::collect_bool(batch.rows(), |row| matches!(search.position(row), Some(Some(_))));
                Ok(Arc::new(BooleanArray::from(found)))
            })
        },
    ),
    Definition::scalar(
        &["array_position"],
        "array_position(array, value)",
        "Where value first occurs, counting from 1, or 0.",
        2..=2,
        |call| {
            call.kernel(HiveType::Int, with_value(&call)?.1, |batch| {
                let search = Search::new(batch)?;
                let position = |row| Some(search.position(row)?.map_or(0, |position| position as i32 + 1));
                Ok(Arc::new((0..batch.rows()).map(position).collect::<Int32Array>()))
            })
        },
    ),
    Definition::scalar(
        &["array_remove"],
        "array_remove(array, value)",
        "The elements that differ from value.",
        2..=2,
        array_remove,
    ),
    Definition::scalar(
        &["array_append"],
        "array_append(array, value)",
        "The array with value at its end. As in Hive, an empty array stays empty.",
        2..=2,
        array_append,
    ),
    Definition::scalar(&["array_compact"], "array_compact(array)", "The elements that are not NULL.", 1..=1, |call| {
        rearrange(&call, |batch, lists| {
            let is_valid = validity(&lists.elements);
            choose(batch, &lists.elements, |row, chosen| {
                lists.get(row).map(|list| chosen.extend(list.filter(|&at| is_valid(at))))
            })
        })
    }),
    Definition::scalar(
        &["array_slice"],
        "array_slice(array, from, length)",
        "This many elements from a position, counting from 0. Empty if the array ends sooner.",
        3..=3,
        array_slice,
    ),
    Definition::scalar(
        &["array_distinct"],
        "array_distinct(array)",
        "The first of each set of equal elements.",
        1..=1,
        |call| combine(&call, Combination::Union),
    ),
    Definition::scalar(&["array_union"], "array_union(a, b)", "The distinct elements of both arrays.", 2..=2, |call| {
        combine(&call, Combination::Union)
    }),
    Definition::scalar(
        &["array_intersect"],
        "array_intersect(a, b)",
        "The distinct elements of a that b has too.",
        2..=2,
        |call| combine(&call, Combination::Intersect),
    ),
    Definition::scalar(
        &["array_except"],
        "array_except(a, b)",
        "The distinct elements of a that b lacks.",
        2..=2,
        |call| combine(&call, Combination::Except),
    ),
    Definition::scalar(&["array_min"], "array_min(array)", "The smallest element that is not NULL.", 1..=1, |call| {
        extreme(&call, Ordering::Less)
    }),
    Definition::scalar(&["array_max"], "array_max(array)", "The largest element that is not NULL.", 1..=1, |call| {
        extreme(&call, Ordering::Greater)
    }),
    Definition::scalar(
        &["sort_array"],
        "sort_array(array)",
        "The elements in ascending order, NULL first.",
        1..=1,
        |call| rearrange(&call, |batch, lists| sort(batch, lists, &[&lists.elements], false)),
    ),
    Definition::scalar(
        &["sort_array_by"],
        "sort_array_by(array, field, ...[, 'ASC' | 'DESC'])",
        "Sorts an array of structs by the named fields.",
        2..=MANY,
        sort_array_by,
    ),
];

fn element_type<'a>(call: &'a Call, index: usize) -> Result<&'a HiveType> {
    match call.hive_type(index) {
        HiveType::Array(element) => Ok(element),
        HiveType::Void => Ok(&HiveType::Void),
        _ => Err(call.wrong_type(index, "an array")),
    }
}

/// Hive wants the very same types. Numbers of any type meet here too, as does text of any type.
fn shared_type(call: &Call, one: &HiveType, other: &HiveType) -> Result<HiveType> {
    let mixes_text = one.is_text() != other.is_text() && ![one, other].contains(&&HiveType::Void);
    let shared = crate::common_type(one, other).ok().filter(|_| !mixes_text);
    shared.ok_or_else(|| call.invalid(format!("elements of type {one} cannot be compared with {other}")))
}

/// The array's type, and the array and the value in the type that they share.
fn with_value(call: &Call) -> Result<(HiveType, Vec<Expr>)> {
    let element = shared_type(call, element_type(call, 0)?, call.hive_type(1))?;
    let array = HiveType::array(element.clone());
    let args = vec![call.convert(0, &array)?, call.convert(1, &element)?];
    Ok((array, args))
}

fn validity(array: &ArrayRef) -> impl Fn(usize) -> bool + use<> {
    let nulls = array.logical_nulls();
    move |position| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(position))
}

/// Builds each row's array from the positions in `elements` that `choose` appends, or NULL if it gives `None`.
fn choose(
    batch: &Batch,
    elements: &ArrayRef,
    mut choose: impl FnMut(usize, &mut Vec<usize>) -> Option<()>,
) -> Result<ArrayRef> {
    let (mut groups, mut chosen) = (Groups::new(), Vec::new());
    for row in 0..batch.rows() {
        let is_valid = choose(row, &mut chosen).is_some();
        groups.close(chosen.len(), is_valid)?;
    }
    groups.lists(take(
        elements,
        &UInt32Array::from_iter_values(chosen.into_iter().map(|position| position as u32)),
        None,
    )?)
}

/// A kernel from one array to another of its type.
fn rearrange(
    call: &Call,
    compute: impl Fn(&Batch, &Lists) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Result<TypedExpr> {
    let array = HiveType::array(element_type(call, 0)?.clone());
    call.kernel(array.clone(), vec![call.convert(0, &array)?], move |batch| compute(batch, &Lists::new(batch, 0)))
}

fn size(call: Call) -> Result<TypedExpr> {
    require(&call, 0, "an array or a map", |given| matches!(given, HiveType::Array(_) | HiveType::Map(..)))?;
    if *call.hive_type(0) == HiveType::Void {
        return Ok(TypedExpr::int(-1));
    }
    call.into_kernel(HiveType::Int, |batch| {
        let lists = Lists::new(batch, 0);
        let sizes = (0..batch.rows()).map(|row| lists.get(row).map_or(-1, |list| list.len() as i32));
        Ok(Arc::new(Int32Array::from_iter_values(sizes)))
    })
}

fn map_side<const SIDE: usize>(call: Call) -> Result<TypedExpr> {
    let HiveType::Map(key, value) = call.hive_type(0) else { return Err(call.wrong_type(0, "a map")) };
    let result = HiveType::Array([key, value][SIDE].clone());
    call.into_kernel(result, |batch| {
        let maps = Lists::new(batch, 0);
        choose(batch, maps.elements.as_struct().column(SIDE), |row, chosen| {
            chosen.extend(maps.get(row).unwrap_or_default());
            Some(())
        })
    })
}

/// Compares the elements of the first argument with the second.
struct Search<'a> {
    batch: &'a Batch,
    lists: Lists<'a>,
    values: Option<NullBuffer>,
    equality: Equality,
}

enum Equality {
    /// A bit for each element, where the value is a constant.
    Known(BooleanBuffer),
    Compared(Box<dyn Fn(usize, usize) -> Ordering>),
}

impl<'a> Search<'a> {
    fn new(batch: &'a Batch) -> Result<Self> {
        let lists = Lists::new(batch, 0);
        let [elements, values] = [&lists.elements, batch.stored(1)].map(with_one_zero);
        let equality = if batch.is_constant(1) && !values.data_type().is_nested() {
            Equality::Known(not_distinct(&elements, &Scalar::new(&values))?.into_parts().0)
        } else {
            Equality::Compared(make_comparator(&elements, &values, SortOptions::default())?)
        };
        Ok(Self { batch, lists, values: values.logical_nulls(), equality })
    }

    /// The row's elements, unless its array or its value is NULL.
    #[inline]
    fn candidates(&self, row: usize) -> Option<Range<usize>> {
        self.lists
            .get(row)
            .filter(|_| self.values.as_ref().is_none_or(|nulls| nulls.is_valid(self.batch.position(1, row))))
    }

    #[inline]
    fn is_equal(&self, element: usize, row: usize) -> bool {
        match &self.equality {
            Equality::Known(equal) => equal.value(element),
            Equality::Compared(compare) => compare(element, self.batch.position(1, row)).is_eq(),
        }
    }

    #[inline]
    fn position(&self, row: usize) -> Option<Option<usize>> {
        let mut list = self.candidates(row)?;
        // A short list's bits are one word, which spares a loop whose length cannot be predicted.
        if let (Equality::Known(equal), ..=56) = (&self.equality, list.len())
            && let start = equal.offset() + list.start
            && let Some(&word) = equal.values()[start / 8..].first_chunk()
        {
            let first = (u64::from_le_bytes(word) >> (start % 8)).trailing_zeros() as usize;
            return Some((first < list.len()).then_some(first));
        }
        Some(list.position(|element| self.is_equal(element, row)))
    }
}

/// Arrow tells -0.0 from 0.0, and Hive does not.
fn with_one_zero(values: &ArrayRef) -> ArrayRef {
    match values.data_type() {
        DataType::Float32 => Arc::new(values.as_primitive::<Float32Type>().unary::<_, Float32Type>(|x| x + 0.0)),
        DataType::Float64 => Arc::new(values.as_primitive::<Float64Type>().unary::<_, Float64Type>(|x| x + 0.0)),
        _ => Arc::clone(values),
    }
}

fn array_remove(call: Call) -> Result<TypedExpr> {
    let (array, args) = with_value(&call)?;
    call.kernel(array, args, |batch| {
        let search = Search::new(batch)?;
        choose(batch, &search.lists.elements, |row, chosen| {
            let list = search.lists.get(row).filter(Range::is_empty).or_else(|| search.candidates(row))?;
            chosen.extend(list.filter(|&element| !search.is_equal(element, row)));
            Some(())
        })
    })
}

fn array_append(call: Call) -> Result<TypedExpr> {
    let (array, args) = with_value(&call)?;
    call.kernel(array, args, |batch| {
        let lists = Lists::new(batch, 0);
        choose(batch, &concat(&[&lists.elements, batch.stored(1)])?, |row, chosen| {
            let list = lists.get(row)?;
            let value = (!list.is_empty()).then(|| lists.elements.len() + batch.position(1, row));
            chosen.extend(list.chain(value));
            Some(())
        })
    })
}

fn array_slice(call: Call) -> Result<TypedExpr> {
    let array = HiveType::array(element_type(&call, 0)?.clone());
    let args = vec![call.convert(0, &array)?, call.input(1, Integer)?, call.input(2, Integer)?];
    call.kernel(array, args, |batch| {
        let (lists, starts, lengths) = (Lists::new(batch, 0), batch.column(1, BigInt), batch.column(2, BigInt));
        let mut is_negative = false;
        let slices = choose(batch, &lists.elements, |row, chosen| {
            let (list, from, length) = (lists.get(row)?, starts.get(row)?, lengths.get(row)?);
            if !list.is_empty() && from.saturating_add(length) <= list.len() as i64 {
                is_negative |= from < 0 || length < 0;
                chosen.extend(list.skip(from as usize).take(length as usize));
            }
            Some(())
        });
        if is_negative {
            Err(failed("array_slice", "the position and the length must not be negative"))
        } else {
            slices
        }
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Combination {
    Union,
    Intersect,
    Except,
}

fn combine(call: &Call, combination: Combination) -> Result<TypedExpr> {
    let array = HiveType::array(shared_type(call, element_type(call, 0)?, element_type(call, call.len() - 1)?)?);
    let args = (0..call.len()).map(|index| call.convert(index, &array)).collect::<Result<_>>()?;
    call.kernel(array, args, move |batch| {
        let (left, right) = (Lists::new(batch, 0), (batch.len() == 2).then(|| Lists::new(batch, 1)));
        let elements = concat(
            &right.iter().fold(vec![left.elements.as_ref()], |all, right| [all, vec![&right.elements]].concat()),
        )?;
        let ids = identify(&elements)?;
        // For each distinct value, the last row that has it on the right, and the last that has taken it.
        let (mut on_right, mut taken) = (vec![usize::MAX; ids.len()], vec![usize::MAX; ids.len()]);
        choose(batch, &elements, |row, chosen| {
            let (own, others) = (left.get(row)?, right.as_ref().map_or(Some(0..0), |right| right.get(row))?);
            let others = others.map(|position| left.elements.len() + position);
            others.clone().for_each(|position| on_right[ids[position]] = row);
            let candidates = own.chain(others.filter(|_| combination == Combination::Union));
            chosen.extend(candidates.filter(|&position| {
                let is_wanted = combination == Combination::Union
                    || (on_right[ids[position]] == row) == (combination == Combination::Intersect);
                is_wanted && std::mem::replace(&mut taken[ids[position]], row) != row
            }));
            Some(())
        })
    })
}

/// For each value, the position of the first that equals it.
fn identify(values: &ArrayRef) -> Result<Vec<usize>> {
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
    let (rows, mut firsts) = (converter.convert_columns(std::slice::from_ref(values))?, HashMap::new());
    Ok(rows.iter().enumerate().map(|(position, row)| *firsts.entry(row).or_insert(position)).collect())
}

fn extreme(call: &Call, wanted: Ordering) -> Result<TypedExpr> {
    let element = element_type(call, 0)?.clone();
    call.kernel(element.clone(), vec![call.convert(0, &HiveType::array(element))?], move |batch| {
        let lists = Lists::new(batch, 0);
        let (compare, is_valid) =
            (make_comparator(&lists.elements, &lists.elements, SortOptions::default())?, validity(&lists.elements));
        let better = |best, next| if compare(next, best) == wanted { next } else { best };
        let best = |row| Some(lists.get(row)?.filter(|&position| is_valid(position)).reduce(better)? as u32);
        Ok(take(&lists.elements, &(0..batch.rows()).map(best).collect::<UInt32Array>(), None)?)
    })
}

fn sort(batch: &Batch, lists: &Lists, keys: &[&ArrayRef], descending: bool) -> Result<ArrayRef> {
    let options = SortOptions { descending, nulls_first: !descending };
    let comparators = keys.iter().map(|key| Ok(make_comparator(key, key, options)?)).collect::<Result<Vec<_>>>()?;
    choose(batch, &lists.elements, |row, chosen| {
        let start = chosen.len();
        chosen.extend(lists.get(row)?);
        chosen[start..].sort_by(|&one, &other| {
            comparators.iter().map(|compare| compare(one, other)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        Some(())
    })
}

fn sort_array_by(call: Call) -> Result<TypedExpr> {
    let HiveType::Struct(fields) = element_type(&call, 0)? else {
        return Err(call.wrong_type(0, "an array of structs"));
    };
    let name = |index| call.constant_string(index)?.ok_or_else(|| call.invalid("a field's name is NULL"));
    let mut names = (1..call.len()).map(name).collect::<Result<Vec<_>>>()?;
    let last_is = |word: &str| names.len() > 1 && names[names.len() - 1].trim().eq_ignore_ascii_case(word);
    let descending = last_is("DESC");
    if descending || last_is("ASC") {
        names.pop();
    }
    let position = |name: &String| {
        let found = fields.iter().position(|field| field.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| call.invalid(format!("the elements have no field {name}")))
    };
    let positions = names.iter().map(position).collect::<Result<Vec<_>>>()?;
    rearrange(&call, move |batch, lists| {
        let keys: Vec<_> = positions.iter().map(|&position| lists.elements.as_struct().column(position)).collect();
        sort(batch, lists, &keys, descending)
    })
}
