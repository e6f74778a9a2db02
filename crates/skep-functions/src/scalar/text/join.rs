//! Joining texts, and choosing among them.

use std::sync::Arc;

use datafusion::arrow::array::BinaryViewBuilder;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::Expr;

use crate::kit::*;
use crate::scalar::arguments::{Text, each, require};
use crate::scalar::columns::{Lists, build_text};

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["concat"],
        "concat(a, b, ...)",
        "Joins strings or binary values. NULL if any of them is.",
        0..=MANY,
        concat,
    ),
    Definition::scalar(
        &["concat_ws"],
        "concat_ws(separator, str | array, ...)",
        "Joins strings, and the elements of arrays of strings, with a separator. NULL arguments are skipped.",
        2..=MANY,
        concat_ws,
    ),
    Definition::scalar(
        &["array_join"],
        "array_join(array, separator[, null_text])",
        "Joins an array's elements. NULL elements become null_text or are skipped; an empty array gives NULL.",
        2..=3,
        array_join,
    ),
    Definition::scalar(&["elt"], "elt(n, str1, str2, ...)", "The nth string, or NULL if there is none.", 2..=MANY, elt),
];

fn concat(call: Call) -> Result<TypedExpr> {
    if call.len() > 0 && call.args().iter().all(|arg| arg.hive_type == HiveType::Binary) {
        return concat_bytes(&call);
    }
    call.kernel(concat_type(&call), each(&call, Str)?, |batch| {
        let parts: Vec<_> = (0..batch.len()).map(|index| batch.column(index, Str)).collect();
        let nulls = batch.nulls();
        build_text(batch.rows(), |row, out| {
            let is_valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            Ok(is_valid.then(|| parts.iter().for_each(|part| out.push_str(part.value(row)))))
        })
    })
}

/// `CHAR`s and `VARCHAR`s add their lengths up, for as long as the sum fits.
fn concat_type(call: &Call) -> HiveType {
    let length = |hive_type: &HiveType| match *hive_type {
        HiveType::Char(length) => Some(u64::from(length)),
        HiveType::Varchar(length) => Some(u64::from(length)),
        _ => None,
    };
    let add = |so_far: HiveType, next: &HiveType| {
        let sum = length(&so_far)? + length(next)?;
        let both_char = matches!((so_far, next), (HiveType::Char(_), HiveType::Char(_)));
        if both_char { HiveType::char(sum) } else { HiveType::varchar(sum) }.ok()
    };
    let mut types = call.args().iter().map(|arg| &arg.hive_type);
    let first = types.next().filter(|first| first.is_text());
    first.and_then(|first| types.try_fold(first.clone(), add)).unwrap_or(HiveType::String)
}

fn concat_bytes(call: &Call) -> Result<TypedExpr> {
    call.kernel(HiveType::Binary, each(call, Bytes)?, |batch| {
        let parts: Vec<_> = (0..batch.len()).map(|index| batch.column(index, Bytes)).collect();
        let (mut builder, mut bytes) = (BinaryViewBuilder::with_capacity(batch.rows()), Vec::new());
        for row in 0..batch.rows() {
            bytes.clear();
            match parts.iter().try_for_each(|part| part.get(row).map(|part| bytes.extend_from_slice(part))) {
                Some(()) => builder.try_append_value(&bytes)?,
                None => builder.append_null(),
            }
        }
        Ok(Arc::new(builder.finish()))
    })
}

enum Joined<'a> {
    One(Reader<'a, Str>),
    Many(Lists<'a>),
}

fn concat_ws(call: Call) -> Result<TypedExpr> {
    let mut args = vec![call.input(0, Text)?];
    for index in 1..call.len() {
        args.push(match call.hive_type(index) {
            HiveType::Array(element) if element.is_text() || **element == HiveType::Void => texts(&call, index)?,
            given if given.is_text() || *given == HiveType::Void => call.input(index, Str)?,
            _ => return Err(call.wrong_type(index, "a string or an array of strings")),
        });
    }
    let widths: Vec<_> = call.args()[1..].iter().map(|arg| padded_width(&arg.hive_type)).collect();
    call.kernel(HiveType::String, args, move |batch| {
        let joined = |index| match batch.stored(index).data_type() {
            DataType::List(_) => Joined::Many(Lists::new(batch, index)),
            _ => Joined::One(batch.column(index, Str)),
        };
        let (separators, parts): (_, Vec<_>) = (batch.column(0, Str), (1..batch.len()).map(joined).collect());
        build_text(batch.rows(), |row, out| {
            let Some(separator) = separators.get(row) else { return Ok(None) };
            let mut before = "";
            for (part, &width) in parts.iter().zip(&widths) {
                match part {
                    Joined::One(texts) => {
                        let Some(text) = texts.get(row) else { continue };
                        out.push_str(before);
                        out.push_str(text);
                    }
                    Joined::Many(lists) => {
                        let Some(texts) = lists.texts(row) else { continue };
                        out.push_str(before);
                        // Hive appends a NULL element as Java prints it.
                        join(texts, separator, Some("null"), width, out);
                    }
                }
                before = separator;
            }
            Ok(Some(()))
        })
    })
}

fn array_join(call: Call) -> Result<TypedExpr> {
    let call = call.with_default(2, TypedExpr::null());
    let is_flat = |given: &HiveType| matches!(given, HiveType::Array(element) if element.is_primitive());
    require(&call, 0, "an array of primitive values", is_flat)?;
    // Elements are printed as Java prints them, which differs from a cast for these.
    let (width, element) = (padded_width(call.hive_type(0)), call.hive_type(0).children().pop());
    let are_truths = element == Some(&HiveType::Boolean);
    let have_fractions = matches!(element, Some(HiveType::Decimal { scale: 1.., .. }));
    call.kernel(HiveType::String, vec![texts(&call, 0)?, call.input(1, Str)?, call.input(2, Str)?], move |batch| {
        let (lists, separators, null_texts) = (Lists::new(batch, 0), batch.column(1, Str), batch.column(2, Str));
        let printed = |text| match text {
            Some("TRUE") if are_truths => Some("true"),
            Some("FALSE") if are_truths => Some("false"),
            Some(digits) if have_fractions => Some(str::trim_end_matches(digits, '0').trim_end_matches('.')),
            other => other,
        };
        build_text(batch.rows(), |row, out| {
            let given = lists.texts(row).filter(|texts| texts.len() > 0).zip(separators.get(row));
            Ok(given.map(|(texts, separator)| join(texts.map(printed), separator, null_texts.get(row), width, out)))
        })
    })
}

fn texts(call: &Call, index: usize) -> Result<Expr> {
    call.convert(index, &HiveType::array(HiveType::String))
}

/// The length of a `CHAR`, or of an array's `CHAR`s, which keep their padding in these functions. Otherwise zero.
pub(super) fn padded_width(hive_type: &HiveType) -> usize {
    match hive_type {
        HiveType::Char(length) => usize::from(*length),
        HiveType::Array(element) => padded_width(element),
        _ => 0,
    }
}

#[inline]
pub(super) fn write_padded(text: &str, width: usize, out: &mut String) {
    out.push_str(text);
    if width > 0 {
        out.extend((super::char_count(text)..width).map(|_| ' '));
    }
}

fn join<'a>(
    texts: impl Iterator<Item = Option<&'a str>>,
    separator: &str,
    null_text: Option<&'a str>,
    width: usize,
    out: &mut String,
) {
    let padded = texts.filter_map(|text| text.map(|text| (text, width)).or(null_text.map(|text| (text, 0))));
    for (position, (text, width)) in padded.enumerate() {
        out.push_str(if position > 0 { separator } else { "" });
        write_padded(text, width, out);
    }
}

fn elt(call: Call) -> Result<TypedExpr> {
    let mut args = each(&call, Str)?;
    args[0] = call.convert(0, &HiveType::Int)?;
    call.kernel(HiveType::String, args, |batch| {
        let numbers = batch.column(0, Int);
        let choices: Vec<_> = (1..batch.len()).map(|index| batch.column(index, Str)).collect();
        let chosen = |row| choices.get(usize::try_from(numbers.get(row)?).ok()?.checked_sub(1)?)?.get(row);
        build_text(batch.rows(), |row, out| Ok(chosen(row).map(|text| out.push_str(text))))
    })
}
