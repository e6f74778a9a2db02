//! Data types.

use nom::Parser;
use nom::sequence::{delimited, separated_pair};
use skep_types::{HiveType, StructField};

use super::combinator::{clause, list, optional_tuple_of, parenthesized};
use super::input::{Input, Parsed};
use super::literal::{integer, string};
use super::name::name;
use crate::Error;

/// Types that are one fixed phrase, longer phrases before their beginnings.
const PLAIN_TYPES: [(&str, HiveType); 19] = [
    ("STRING", HiveType::String),
    ("INT", HiveType::Int),
    ("BIGINT", HiveType::BigInt),
    ("DOUBLE PRECISION", HiveType::Double),
    ("DOUBLE", HiveType::Double),
    ("DATE", HiveType::Date),
    ("TIMESTAMP WITH LOCAL TIME ZONE", HiveType::TimestampLocalTz),
    ("TIMESTAMP", HiveType::Timestamp),
    ("BOOLEAN", HiveType::Boolean),
    ("FLOAT", HiveType::Float),
    ("TINYINT", HiveType::TinyInt),
    ("SMALLINT", HiveType::SmallInt),
    ("BINARY", HiveType::Binary),
    ("INTEGER", HiveType::Int),
    ("REAL", HiveType::Float),
    ("TIMESTAMPLOCALTZ", HiveType::TimestampLocalTz),
    ("INTERVAL_YEAR_MONTH", HiveType::IntervalYearMonth),
    ("INTERVAL_DAY_TIME", HiveType::IntervalDayTime),
    ("VOID", HiveType::Void),
];

pub(super) const A_TYPE: &str = "a type";

pub(super) fn data_type(input: Input<'_>) -> Parsed<'_, HiveType> {
    input.nested(primitive_or_complex_type)
}

fn primitive_or_complex_type(input: Input<'_>) -> Parsed<'_, HiveType> {
    if let Some(plain) = PLAIN_TYPES.iter().find_map(|(words, plain)| Some((input.expect(words).ok()?, plain.clone())))
    {
        return Ok(plain);
    }
    let (rest, checked) =
        if let Some(rest) = ["DECIMAL", "DEC", "NUMERIC"].iter().find_map(|word| input.expect(word).ok()) {
            let (rest, parameters) = optional_tuple_of(integer).parse(rest)?;
            match parameters[..] {
                [] => (rest, Ok(HiveType::DEFAULT_DECIMAL)),
                [precision] => (rest, HiveType::decimal(precision, 0)),
                [precision, scale] => (rest, HiveType::decimal(precision, scale)),
                _ => return rest.invalid(input, "DECIMAL takes only a precision and a scale"),
            }
        } else if let Ok(rest) = input.expect("VARCHAR") {
            parenthesized(integer).map(HiveType::varchar).parse(rest)?
        } else if let Ok(rest) = input.expect("CHAR") {
            parenthesized(integer).map(HiveType::char).parse(rest)?
        } else {
            return complex_type(input);
        };
    match checked {
        Ok(hive_type) => Ok((rest, hive_type)),
        Err(cause) => rest.refuse(Error::Type { cause: Box::new(cause), span: rest.span_since(input) }),
    }
}

fn complex_type(input: Input<'_>) -> Parsed<'_, HiveType> {
    if let Ok(rest) = input.expect("ARRAY <") {
        let (rest, element) = data_type(rest)?;
        Ok((rest.expect(">")?, HiveType::array(element)))
    } else if let Ok(rest) = input.expect("MAP") {
        let (rest, (key, value)) = delimited("<", separated_pair(data_type, ",", data_type), ">").parse(rest)?;
        Ok((rest, HiveType::map(key, value)))
    } else if let Ok(rest) = input.expect("STRUCT <") {
        let (rest, fields) = list(struct_field).parse(rest)?;
        Ok((rest.expect(">")?, HiveType::Struct(fields)))
    } else if let Ok(rest) = input.expect("UNIONTYPE <") {
        let (rest, members) = list(data_type).parse(rest)?;
        Ok((rest.expect(">")?, HiveType::Union(members)))
    } else {
        input.miss(A_TYPE)
    }
}

/// Hive accepts a comment on a field and stores none.
fn struct_field(input: Input<'_>) -> Parsed<'_, StructField> {
    let (input, name) = name(input)?;
    let (input, hive_type) = data_type(input.expect(":")?)?;
    let (input, _) = clause("COMMENT", string).parse(input)?;
    Ok((input, StructField::new(name.value, hive_type)))
}
