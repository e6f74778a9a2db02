//! `IN` with a list of values.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::Operator;

use super::compare::{Ground, adapt_constant, compare};
use crate::complex::field_at;
use crate::kit::*;
use crate::types::is_float;
use crate::{Context, and, cast, not, or};

pub(super) static DEFINITIONS: &[Definition] =
    &[Definition::scalar(&["in"], "a IN (b, ...)", "Whether a equals one of the listed values.", 2..=MANY, |call| {
        let context = call.context();
        let mut items = call.into_args();
        in_list(items.remove(0), items, false, context)
    })];

/// Up to this many tuples are compared field by field, as under Hive's `hive.optimize.transform.in.maxnodes`. That can
/// prune partitions; a longer list is looked up in a hash table.
const MOST_EXPANDED_TUPLES: usize = 15;

/// `value [NOT] IN (items)`. For tuples, the value and the items are structs.
pub fn in_list(value: TypedExpr, items: Vec<TypedExpr>, negated: bool, context: &Context) -> Result<TypedExpr> {
    let tests = match &value.hive_type {
        HiveType::Struct(fields) if items.len() <= MOST_EXPANDED_TUPLES => {
            items.iter().map(|item| equal_fields(&value, item, fields.len(), context)).collect::<Result<_>>()?
        }
        _ => look_ups(&value, items, context)?,
    };
    let found = or(tests, context)?;
    if negated { not(found, context) } else { Ok(found) }
}

fn equal_fields(value: &TypedExpr, item: &TypedExpr, count: usize, context: &Context) -> Result<TypedExpr> {
    if !matches!(&item.hive_type, HiveType::Struct(fields) if fields.len() == count) {
        return compare(value.clone(), Operator::Eq, item.clone(), context);
    }
    let equal = |index| compare(field_at(value.clone(), index)?, Operator::Eq, field_at(item.clone(), index)?, context);
    and((0..count).map(equal).collect::<Result<_>>()?, context)
}

/// Each item is compared as `=` would compare it, so there is one look-up for each type in which that happens.
fn look_ups(value: &TypedExpr, items: Vec<TypedExpr>, context: &Context) -> Result<Vec<TypedExpr>> {
    let mut lists: Vec<(Ground, Vec<Expr>)> = Vec::new();
    for item in items {
        if is_never_a_number(&item, value, context) {
            continue;
        }
        let item = adapt_constant(item, value, context);
        let ground = Ground::between(&value.hive_type, &item.hive_type)?;
        let item = ground.bring(item, context)?.expr;
        let position = lists.iter().position(|(known, _)| *known == ground).unwrap_or_else(|| {
            lists.push((ground, Vec::new()));
            lists.len() - 1
        });
        lists[position].1.extend(other_zero(&item));
        lists[position].1.push(item);
    }
    let look_up = |(ground, list): (Ground, Vec<Expr>)| {
        let value = ground.bring(value.clone(), context)?;
        let (value, list) = if is_float(&value.hive_type) && list.iter().any(|item| item.as_literal().is_none()) {
            let unify = |operand| with_one_zero(TypedExpr::new(operand, value.hive_type.clone()), context);
            let list = list.into_iter().map(&unify).collect::<Result<_>>()?;
            (unify(value.expr)?, list)
        } else {
            (value.expr, list)
        };
        let constant = list.iter().chain([&value]).all(|operand| operand.as_literal().is_some());
        Ok(TypedExpr::native(value.in_list(list, false), HiveType::Boolean, constant))
    };
    lists.into_iter().map(look_up).collect()
}

/// Hive drops from the list a string that a numeric column cannot equal, where `=` would give NULL.
fn is_never_a_number(item: &TypedExpr, value: &TypedExpr, context: &Context) -> bool {
    matches!(value.expr, Expr::Column(_))
        && value.hive_type.is_numeric()
        && item.constant_str().is_some()
        && cast(item.clone(), &HiveType::Double, context).is_ok_and(|number| number.is_null())
}

/// DataFusion looks floats up by their bits, which differ between the two zeros.
fn other_zero(item: &Expr) -> Option<Expr> {
    let other = match *item.as_literal()? {
        ScalarValue::Float32(Some(zero @ 0.0)) => ScalarValue::from(-zero),
        ScalarValue::Float64(Some(zero @ 0.0)) => ScalarValue::from(-zero),
        _ => return None,
    };
    Some(Expr::Literal(other, None))
}

/// A float as a `DOUBLE` whose zero has no sign, for a list whose zeros are not known beforehand.
fn with_one_zero(float: TypedExpr, context: &Context) -> Result<Expr> {
    Ok(Call::new("one_zero", vec![float], context).map(Double, HiveType::Double, |value| Some(value + 0.0))?.expr)
}
