//! `CASE` and the functions that choose between values.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, new_null_array};
use datafusion::arrow::compute::kernels::zip::zip;
use datafusion::arrow::compute::{is_not_null, nullif};
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::TreeNode;
use datafusion::logical_expr::{Case, ColumnarValue, Expr, Operator, lit};
use datafusion::physical_expr_common::datum::apply_cmp;

use super::choice::choose;
use super::compare::{adapt_constant, compare};
use super::logic::test;
use crate::kit::*;
use crate::types::{fold_types, is_float};
use crate::{Context, cast, common_type, condition, union_type};

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["if"],
        "if(test, a, b)",
        "Gives a if the test is true, and b if it is false or NULL.",
        3..=3,
        when,
    ),
    Definition::scalar(
        &["when"],
        "CASE WHEN test THEN a [WHEN ...] [ELSE b] END",
        "The value that follows the first true test, or else the last value.",
        2..=MANY,
        when,
    ),
    Definition::scalar(
        &["coalesce", "nvl"],
        "coalesce(a, ...)",
        "The first value that is not NULL.",
        1..=MANY,
        coalesce,
    ),
    Definition::scalar(&["nullif"], "nullif(a, b)", "NULL if a equals b, and otherwise a.", 2..=2, null_if),
    Definition::scalar(
        &["assert_true"],
        "assert_true(test)",
        "Fails the statement unless the test is true.",
        1..=1,
        |call| {
            call.kernel(HiveType::Void, vec![call.input(0, Bool)?], |batch| {
                let tests = batch.column(0, Bool);
                if (0..batch.rows()).any(|row| tests.get(row) != Some(true)) {
                    return Err(Error::Evaluation("assert_true: the assertion failed".into()));
                }
                Ok(new_null_array(batch.result_type(), batch.rows()))
            })
        },
    ),
];

/// `CASE [operand] WHEN a THEN b ... [ELSE otherwise] END`. A branch can fail only on the rows that take it.
pub fn case(
    operand: Option<TypedExpr>,
    branches: Vec<(TypedExpr, TypedExpr)>,
    otherwise: Option<TypedExpr>,
    context: &Context,
) -> Result<TypedExpr> {
    let (tests, results): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    let result = fold_types(results.iter().chain(&otherwise).map(|result| &result.hive_type), common_type)?;
    let (operand, tests) = match operand {
        Some(operand) => match_operand(operand, tests, context)?,
        None => (None, tests.into_iter().map(|test| truth_value(test, context)).collect::<Result<_>>()?),
    };
    let mut otherwise = otherwise.map(|otherwise| cast(otherwise, &result, context)).transpose()?;
    let mut live = Vec::new();
    for (test, value) in tests.into_iter().zip(results) {
        let value = cast(value, &result, context)?;
        match test.as_literal().filter(|_| operand.is_none()) {
            Some(ScalarValue::Boolean(Some(true))) => {
                otherwise = Some(value);
                break;
            }
            Some(_) => {}
            None => live.push((Box::new(test), Box::new(value.expr))),
        }
    }
    if live.is_empty() {
        return Ok(otherwise.unwrap_or_else(|| TypedExpr::null_of(&result)));
    }
    if operand.is_none() && is_plain_choice(&live, otherwise.as_ref(), &result) {
        let typed = |(test, value): (Box<Expr>, Box<Expr>)| {
            [TypedExpr::new(*test, HiveType::Boolean), TypedExpr::new(*value, result.clone())]
        };
        let args = live
            .into_iter()
            .flat_map(typed)
            .chain([otherwise.unwrap_or_else(|| TypedExpr::null_of(&result))])
            .collect();
        return Call::new("when", args, context).into_kernel(result, choose);
    }
    let otherwise = otherwise.map(|otherwise| Box::new(otherwise.expr));
    // DataFusion turns a boolean CASE without an operand into ANDs and ORs, which evaluate every branch.
    let parts = || live.iter().flat_map(|(test, value)| [test, value]).skip(1).chain(&otherwise);
    let keep_lazy = result == HiveType::Boolean && parts().any(|part| calls_a_function(part));
    let operand = operand.or_else(|| keep_lazy.then(|| lit(true)));
    let case = Case::new(operand.map(Box::new), live, otherwise);
    Ok(TypedExpr::new(Expr::Case(case), result))
}

/// Whether a `CASE` only picks among a few columns and constants, by tests that cannot fail. Nothing is then gained by
/// evaluating it lazily. A boolean one stays open to the optimizer.
fn is_plain_choice(branches: &[(Box<Expr>, Box<Expr>)], otherwise: Option<&TypedExpr>, result: &HiveType) -> bool {
    const MOST_BRANCHES: usize = 8;
    let mut values = branches.iter().map(|(_, value)| &**value).chain(otherwise.map(|otherwise| &otherwise.expr));
    branches.len() <= MOST_BRANCHES
        && result.is_primitive()
        && !matches!(result, HiveType::Boolean | HiveType::Void)
        && values.all(|value| matches!(value, Expr::Column(_) | Expr::Literal(..)))
        && !branches[1..].iter().any(|(test, _)| calls_a_function(test))
}

fn truth_value(test: TypedExpr, context: &Context) -> Result<Expr> {
    match test.hive_type {
        HiveType::Boolean | HiveType::Void => condition(test, context),
        other => Err(Error::arguments("CASE or IF", format!("a test must be boolean, not {other}"))),
    }
}

/// Keeps the operand, to be evaluated once, if the candidates have its type. Otherwise turns them into comparisons.
fn match_operand(
    operand: TypedExpr,
    candidates: Vec<TypedExpr>,
    context: &Context,
) -> Result<(Option<Expr>, Vec<Expr>)> {
    let candidates: Vec<_> = candidates.into_iter().map(|value| adapt_constant(value, &operand, context)).collect();
    if operand.constant().is_none()
        && !is_float(&operand.hive_type)
        && candidates.iter().all(|candidate| is_directly_comparable(&operand, candidate))
    {
        return Ok((Some(operand.expr), candidates.into_iter().map(|candidate| candidate.expr).collect()));
    }
    let equal = |candidate| Ok(compare(operand.clone(), Operator::Eq, candidate, context)?.expr);
    Ok((None, candidates.into_iter().map(equal).collect::<Result<_>>()?))
}

fn is_directly_comparable(left: &TypedExpr, right: &TypedExpr) -> bool {
    let (left, right) = (&left.hive_type, &right.hive_type);
    (left == right && left.is_primitive() && *left != HiveType::Void) || (left.is_text() && right.is_text())
}

fn when(call: Call) -> Result<TypedExpr> {
    let context = call.context();
    let mut args = call.into_args();
    let otherwise = if args.len() % 2 == 1 { args.pop() } else { None };
    let mut args = args.into_iter();
    case(None, std::iter::from_fn(|| args.next().zip(args.next())).collect(), otherwise, context)
}

fn coalesce(call: Call) -> Result<TypedExpr> {
    let (name, context) = (call.name(), call.context());
    let result = fold_types(call.args().iter().map(|arg| &arg.hive_type), common_type)?;
    let mut values = call.cast_all(&result)?.into_args();
    values.retain(|value| !value.is_null());
    if let Some(constant) = values.iter().position(|value| value.constant().is_some()) {
        values.truncate(constant + 1);
    }
    let Some(last) = values.pop() else { return Ok(TypedExpr::null_of(&result)) };
    if values.is_empty() {
        return Ok(last);
    }
    // A later call may fail on rows that never reach it. Only CASE spares it those, by repeating each value.
    if values[1..].iter().chain([&last]).any(|value| calls_a_function(&value.expr)) && values.iter().all(is_repeatable)
    {
        let branches = values.into_iter().map(|value| (test(value.expr.clone(), Expr::IsNotNull), value));
        return case(None, branches.collect(), Some(last), context);
    }
    values.push(last);
    Call::new(name, values, context).into_kernel(result, first_values)
}

fn calls_a_function(expr: &Expr) -> bool {
    expr.exists(|part| Ok(matches!(part, Expr::ScalarFunction(_)))).unwrap_or(true)
}

/// Whether an expression may be written twice. The bound on its size keeps nested calls from doubling without end.
fn is_repeatable(value: &TypedExpr) -> bool {
    const MOST_NODES: usize = 200;
    let mut nodes = 0;
    let too_much = value.expr.exists(|part| {
        nodes += 1;
        Ok(nodes > MOST_NODES || part.is_volatile_node())
    });
    matches!(too_much, Ok(false))
}

fn first_values(batch: &Batch) -> Result<ArrayRef> {
    let mut values = batch.array(0)?;
    for index in 1..batch.len() {
        if values.null_count() > 0 {
            values = zip(&is_not_null(&values)?, &values, &*batch.datum(index))?;
        }
    }
    Ok(values)
}

fn null_if(call: Call) -> Result<TypedExpr> {
    let (name, context) = (call.name(), call.context());
    let [value, other] = call.into_array();
    let result = value.hive_type.clone();
    // Within a family Hive converts the second value to the type of the first, even if that rounds or cuts it.
    let other = match union_type(&result, &other.hive_type) {
        Ok(_) if result != HiveType::Void => cast(other, &result, context)?,
        _ => other,
    };
    if !is_directly_comparable(&value, &other) {
        let equal = compare(value.clone(), Operator::Eq, other, context)?;
        return case(None, vec![(equal, TypedExpr::null())], Some(value), context);
    }
    Call::new(name, vec![value, other], context).into_kernel(result, |batch| {
        let values = batch.array(0)?;
        let equal = apply_cmp(Operator::Eq, &ColumnarValue::Array(values.clone()), &batch.array(1)?.into())?;
        Ok(nullif(&values, equal.into_array(batch.rows())?.as_boolean())?)
    })
}
