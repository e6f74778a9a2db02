//! The conversions in which ORC's reader differs from Hive's others.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryViewArray};
use arrow::datatypes::Float64Type;
use skep_types::HiveType::{self, *};

use super::primitive;
use crate::Result;
use crate::value::Zone;

/// The type that ORC takes a value through on its way, if it does.
pub(super) fn middle(from: &HiveType, to: &HiveType) -> Option<HiveType> {
    match (from, to) {
        (Binary, _) if to.is_text() => Some(Binary),
        (Float | Double, _) if to.is_text() => Some(Double),
        (Float | Double, Boolean) => Some(BigInt),
        _ => None,
    }
}

/// Converts to a [`middle`] type. There bytes are their hexadecimal digits, and NaN is NULL.
pub(super) fn convert(array: &ArrayRef, from: &HiveType, middle: &HiveType, zone: Zone) -> Result<ArrayRef> {
    let array = primitive::convert(array, from, middle, zone)?;
    Ok(match middle {
        Binary => Arc::new(BinaryViewArray::from_iter(array.as_binary_view().iter().map(|bytes| bytes.map(digits)))),
        Double => {
            let number = |double: f64| (!double.is_nan()).then_some(double);
            Arc::new(array.as_primitive::<Float64Type>().unary_opt::<_, Float64Type>(number))
        }
        _ => array,
    })
}

/// Two digits for each byte, with blanks between the pairs.
fn digits(bytes: &[u8]) -> Vec<u8> {
    let digit = |half: u8| b"0123456789abcdef"[usize::from(half)];
    bytes.iter().flat_map(|byte| [b' ', digit(byte >> 4), digit(byte & 15)]).skip(1).collect()
}
