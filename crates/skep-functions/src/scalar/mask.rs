//! Masking: letters, digits and dates replaced by stand-ins.

use std::ops::Range;
use std::sync::LazyLock;

use regex::RegexSet;
use skep_formats::value::{civil_from_days, days_from_civil};

use super::arguments::{failed, require};
use super::hash::hex_digest;
use super::text::utf16;
use crate::kit::*;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["mask"],
        "mask(value[, upper, lower, digit, other, number, day, month, year])",
        "Turns capitals into X, small letters into x and digits into n, an integer's digits into 1, and a date into \
         0000-01-01. Each further argument replaces one of these stand-ins, or keeps the original if it is -1.",
        1..=9,
        |call| mask(&call, 1, |length| 0..length),
    ),
    Definition::scalar(
        &["mask_first_n"],
        "mask_first_n(value[, n, ...])",
        "Masks the first n characters, by default 4.",
        1..=10,
        |call| mask_part(&call, |count, length| 0..count.min(length)),
    ),
    Definition::scalar(
        &["mask_last_n"],
        "mask_last_n(value[, n, ...])",
        "Masks the last n characters, by default 4.",
        1..=10,
        |call| mask_part(&call, |count, length| length.saturating_sub(count)..length),
    ),
    Definition::scalar(
        &["mask_show_first_n"],
        "mask_show_first_n(value[, n, ...])",
        "Masks all but the first n characters, by default 4.",
        1..=10,
        |call| mask_part(&call, |count, length| count..length),
    ),
    Definition::scalar(
        &["mask_show_last_n"],
        "mask_show_last_n(value[, n, ...])",
        "Masks all but the last n characters, by default 4.",
        1..=10,
        |call| mask_part(&call, |count, length| 0..length.saturating_sub(count)),
    ),
    Definition::scalar(
        &["mask_hash"],
        "mask_hash(str)",
        "The SHA-256 digest of a string, or SHA-512 if hive.masking.algo is sha512. NULL for other types.",
        1..=1,
        mask_hash,
    ),
];

fn mask_hash(mut call: Call) -> Result<TypedExpr> {
    let result = result_type(&call)?;
    if let HiveType::Char(length) = *call.hive_type(0) {
        let args = vec![call.arg(0).clone(), TypedExpr::int(length.into()), TypedExpr::string(" ")];
        call =
            Call::new(call.name(), vec![crate::Functions::new().scalar("rpad", args, call.context())?], call.context());
    }
    match call.context().setting("hive.masking.algo") {
        _ if !result.is_text() => Ok(TypedExpr::null_of(&result)),
        Some(name) if name.trim().eq_ignore_ascii_case("sha512") => hex_digest::<sha2::Sha512>(&call, result),
        _ => hex_digest::<sha2::Sha256>(&call, result),
    }
}

/// The argument that keeps the original.
const KEEP: i64 = -1;

/// Hive keeps the kind of the value's type and forgets its parameters.
fn result_type(call: &Call) -> Result<HiveType> {
    require(call, 0, "a primitive value", HiveType::is_primitive)?;
    Ok(match call.hive_type(0) {
        HiveType::Char(_) => HiveType::Char(u8::MAX),
        HiveType::Varchar(_) => HiveType::Varchar(u16::MAX),
        HiveType::Decimal { .. } => HiveType::Decimal { precision: 38, scale: 18 },
        other => other.clone(),
    })
}

/// Hive ignores an option that is not a constant.
fn option<'a>(call: &'a Call, index: usize) -> Option<&'a TypedExpr> {
    call.args().get(index).filter(|arg| arg.constant().is_some())
}

fn number_option(call: &Call, index: usize, default: i64) -> Result<i64> {
    Ok(option(call, index).map(|_| call.constant_integer(index)).transpose()?.flatten().unwrap_or(default))
}

fn char_option(call: &Call, index: usize, default: Option<char>) -> Option<char> {
    let Some(option) = option(call, index) else { return default };
    match option.constant_integer() {
        Some(code) => code.try_into().ok().and_then(char::from_u32),
        None => option.constant_str().and_then(|text| text.chars().next()).or(default),
    }
}

fn mask_part(call: &Call, part: impl Fn(usize, usize) -> Range<usize> + Send + Sync + 'static) -> Result<TypedExpr> {
    let count = number_option(call, 1, 4)?.max(0) as usize;
    mask(call, 2, move |length| part(count, length))
}

/// `part` picks the positions to mask out of so many characters or digits. The options start at `first`.
fn mask(call: &Call, first: usize, part: impl Fn(usize) -> Range<usize> + Send + Sync + 'static) -> Result<TypedExpr> {
    let result = result_type(call)?;
    if result.is_text() {
        let defaults = [Some('X'), Some('x'), Some('n'), None];
        let stand_ins: [_; 4] = std::array::from_fn(|kind| char_option(call, first + kind, defaults[kind]));
        let width = if let HiveType::Char(length) = *call.hive_type(0) { length.into() } else { 0 };
        return call.map_text(Str, result, move |text, out| {
            // The padding of a `CHAR` counts.
            let count = if width > 0 { text.chars().count() } else { 0 };
            let padding = (count..width).map(|_| ' ');
            let (part, mut position) = (part(utf16::count(text) + padding.len()), 0);
            for own in text.chars().chain(padding) {
                // Hive looks at the halves of a pair one by one, and takes neither for a letter or a digit.
                let (units, at) = (utf16::width(own), position);
                let stand_in =
                    |unit| stand_ins[if units == 1 { kind(own) } else { OTHER }].filter(|_| part.contains(&unit));
                match (stand_in(at), (units == 2).then(|| stand_in(at + 1))) {
                    (None, None | Some(None)) => out.push(own),
                    (Some(masked), None) => out.push(masked),
                    (first, Some(second)) => out.extend([first, second].map(|half| half.unwrap_or(utf16::HALF))),
                }
                position += units;
            }
            out.truncate(if width > 0 { out.trim_end_matches(' ').len() } else { out.len() });
            Some(())
        });
    }
    let digit = Some(number_option(call, first + 4, 1)?).filter(|digit| (0..=9).contains(digit)).unwrap_or(1);
    let masked = move |value| mask_digits(value, digit, &part);
    match result {
        HiveType::TinyInt => call.map(BigInt, result, move |value| Some(masked(value) as i8)),
        HiveType::SmallInt => call.map(BigInt, result, move |value| Some(masked(value) as i16)),
        HiveType::Int => call.map(BigInt, result, move |value| Some(masked(value) as i32)),
        HiveType::BigInt => call.map(BigInt, result, move |value| Some(masked(value))),
        HiveType::Date => mask_date(call, first + 5),
        _ => Ok(TypedExpr::null_of(&result)),
    }
}

const OTHER: usize = 3;

/// 0 for a capital, 1 for a small letter, 2 for a digit, or `OTHER`.
fn kind(own: char) -> usize {
    static CATEGORIES: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new([r"\p{Lu}", r"\p{Ll}", r"\p{Nd}"]).expect("the patterns are valid"));
    match own {
        'A'..='Z' => 0,
        'a'..='z' => 1,
        '0'..='9' => 2,
        _ if own.is_ascii() => OTHER,
        _ => CATEGORIES.matches(own.encode_utf8(&mut [0; 4])).iter().next().unwrap_or(OTHER),
    }
}

fn mask_digits(value: i64, stand_in: i64, part: impl Fn(usize) -> Range<usize>) -> i64 {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value.unsigned_abs());
    let part = part(digits.len());
    let size = digits.bytes().enumerate().fold(0_i64, |size, (position, digit)| {
        size.wrapping_mul(10).wrapping_add(if part.contains(&position) { stand_in } else { (digit - b'0').into() })
    });
    if value < 0 { size.wrapping_neg() } else { size }
}

fn mask_date(call: &Call, first: usize) -> Result<TypedExpr> {
    let stand_in = |index, allowed: Range<i64>, default| {
        let given = number_option(call, first + index, default)?;
        Ok::<_, Error>((given != KEEP).then_some(if allowed.contains(&given) { given } else { default } as i32))
    };
    // Months count from 0 here.
    let (day, month, year) = (stand_in(0, 1..32, 1)?, stand_in(1, 0..12, 0)?, stand_in(2, 0..10_000, 0)?);
    call.kernel(HiveType::Date, vec![call.input(0, Date)?], move |batch| {
        batch.try_map(Date, |days| {
            let own = civil_from_days(days);
            let (month, day) = (month.map_or(own.1, |month| month as u32 + 1), day.map_or(own.2, |day| day as u32));
            let masked = days_from_civil(year.unwrap_or(own.0), month, day);
            masked.map(Some).ok_or_else(|| failed("mask", format_args!("month {month} has no day {day} in that year")))
        })
    })
}
