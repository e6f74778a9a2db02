//! Numbers that describe a text.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Int32Array};

use super::utf16;
use crate::kit::*;
use crate::scalar::arguments::{Text, TextOrBinary, failed};
use crate::scalar::columns::all_ascii;

/// The largest product of the two lengths for which `levenshtein` fills its table: a few seconds' work.
const MAX_EDIT_CELLS: usize = 1 << 32;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["length"],
        "length(str | binary)",
        "The characters in str, or the bytes in binary.",
        1..=1,
        |call| {
            if *call.hive_type(0) == HiveType::Binary { byte_length(call) } else { char_length(call) }
        },
    ),
    Definition::scalar(
        &["character_length", "char_length"],
        "character_length(str | binary)",
        "The UTF-8 characters in str or binary.",
        1..=1,
        char_length,
    ),
    Definition::scalar(
        &["octet_length"],
        "octet_length(str | binary)",
        "The bytes in str or binary.",
        1..=1,
        byte_length,
    ),
    Definition::scalar(
        &["ascii"],
        "ascii(str)",
        "The first byte of str as a signed number, or 0 if it is empty.",
        1..=1,
        |call| {
            call.map(Str, HiveType::Int, |text| {
                Some(text.bytes().next().map_or(0, |byte| i32::from(byte.cast_signed())))
            })
        },
    ),
    Definition::scalar(
        &["levenshtein"],
        "levenshtein(a, b)",
        "The fewest insertions, deletions and substitutions that turn a into b.",
        2..=2,
        |call| {
            call.kernel(HiveType::Int, <(Text, Text)>::convert_from(&call, 0)?, |batch| {
                let mut table = EditTable::default();
                batch.try_map((Str, Str), |(from, to)| table.distance(from, to).map(Some))
            })
        },
    ),
];

fn byte_length(call: Call) -> Result<TypedExpr> {
    call.kernel(HiveType::Int, vec![call.input(0, TextOrBinary)?], |batch| {
        Ok(lengths(batch.stored(0).as_binary_view().views(), batch))
    })
}

fn char_length(call: Call) -> Result<TypedExpr> {
    if *call.hive_type(0) == HiveType::Binary {
        let starts_char = |byte: &&u8| **byte & 0xC0 != 0x80;
        return call.map(Bytes, HiveType::Int, move |bytes| Some(bytes.iter().filter(starts_char).count() as i32));
    }
    call.kernel(HiveType::Int, vec![call.input(0, Text)?], |batch| match batch.stored(0).as_string_view() {
        texts if all_ascii(texts) => Ok(lengths(texts.views(), batch)),
        _ => batch.map(Str, |text| Some(super::char_count(text) as i32)),
    })
}

/// A view starts with its value's length in bytes.
fn lengths(views: &[u128], batch: &Batch) -> ArrayRef {
    Arc::new(Int32Array::new(views.iter().map(|&view| view as i32).collect(), batch.stored(0).nulls().cloned()))
}

#[derive(Default)]
struct EditTable {
    target: Vec<u32>,
    costs: Vec<i32>,
}

impl EditTable {
    fn distance(&mut self, from: &str, to: &str) -> Result<i32> {
        if from.len().saturating_mul(to.len()) > MAX_EDIT_CELLS {
            return Err(failed("levenshtein", format_args!("the product of the lengths exceeds {MAX_EDIT_CELLS}")));
        }
        self.target.clear();
        self.target.extend(utf16::units(to));
        self.costs.clear();
        self.costs.extend(1..=self.target.len() as i32);
        let mut left = self.target.len() as i32;
        for (mut diagonal, source) in (0..).zip(utf16::units(from)) {
            left = diagonal + 1;
            for (above, &target) in self.costs.iter_mut().zip(&self.target) {
                left = (left + 1).min((*above + 1).min(diagonal + i32::from(source != target)));
                diagonal = std::mem::replace(above, left);
            }
        }
        Ok(left)
    }
}
