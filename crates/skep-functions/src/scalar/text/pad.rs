//! Text whose length an argument chooses.

use super::utf16;
use crate::kit::*;
use crate::scalar::arguments::{Count, failed};

/// The longest text that an argument can ask for.
pub(in crate::scalar) const MAX_VALUE_BYTES: usize = 256 << 20;
/// The most that one call writes for a batch of rows.
const MAX_BATCH_BYTES: usize = 2 << 30;

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["lpad"],
        "lpad(str, length, pad)",
        "Fills str on the left with pad, or cuts it, to this length. NULL if pad is empty.",
        3..=3,
        |call| pad(&call, "lpad", true),
    ),
    Definition::scalar(
        &["rpad"],
        "rpad(str, length, pad)",
        "Fills str on the right with pad, or cuts it, to this length. NULL if pad is empty.",
        3..=3,
        |call| pad(&call, "rpad", false),
    ),
    Definition::scalar(&["repeat"], "repeat(str, n)", "str, n times over.", 2..=2, |call| {
        repeat(&call, "repeat", call.input(0, Str)?, 1)
    }),
    Definition::scalar(&["space"], "space(n)", "A string of n spaces.", 1..=1, |call| {
        repeat(&call, "space", TypedExpr::string(" ").expr, 0)
    }),
];

/// Counts the bytes that a batch's arguments ask for, before they are written.
pub(super) struct Allowance {
    function: &'static str,
    spent: usize,
}

impl Allowance {
    pub(super) fn new(function: &'static str) -> Self {
        Self { function, spent: 0 }
    }

    #[inline]
    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        if bytes <= MAX_VALUE_BYTES && self.spent <= MAX_BATCH_BYTES {
            return Ok(());
        }
        let (value, batch) = (MAX_VALUE_BYTES >> 20, MAX_BATCH_BYTES >> 20);
        Err(failed(self.function, format_args!("a result may take {value} MiB, and a batch of rows {batch} MiB")))
    }
}

fn repeat(call: &Call, name: &'static str, text: datafusion::logical_expr::Expr, count_at: usize) -> Result<TypedExpr> {
    call.kernel(HiveType::String, vec![text, call.input(count_at, Count)?], move |batch| {
        let mut allowance = Allowance::new(name);
        batch.try_map_text((Str, Int), |(text, count), out| {
            let bytes = text.len().saturating_mul(count.max(0) as usize);
            allowance.spend(bytes)?;
            write_cycle(text, bytes, out);
            Ok(Some(()))
        })
    })
}

fn pad(call: &Call, name: &'static str, on_left: bool) -> Result<TypedExpr> {
    call.kernel(HiveType::String, <(Str, Count, Str)>::convert_from(call, 0)?, move |batch| {
        let mut allowance = Allowance::new(name);
        batch.try_map_text((Str, Int, Str), |(text, length, fill), out| {
            if fill.is_empty() {
                return Ok(None);
            }
            let length =
                usize::try_from(length).map_err(|_| failed(name, format_args!("the length {length} is negative")))?;
            let Some(missing @ 1..) = length.checked_sub(utf16::count(text)) else {
                utf16::write(text, 0..length, out);
                return Ok(Some(()));
            };
            let (bytes, last_units) = match utf16::count(fill) {
                units if units == fill.len() => (missing, 0),
                units => ((missing / units).saturating_mul(fill.len()), missing % units),
            };
            allowance.spend(bytes)?;
            out.push_str(if on_left { "" } else { text });
            write_cycle(fill, bytes, out);
            if last_units > 0 {
                utf16::write(fill, 0..last_units, out);
            }
            out.push_str(if on_left { text } else { "" });
            Ok(Some(()))
        })
    })
}

/// Appends the first `bytes` bytes of the text repeated for ever, which must end on a character.
#[inline]
fn write_cycle(text: &str, bytes: usize, out: &mut String) {
    if let (&[byte], ..=16) = (text.as_bytes(), bytes) {
        return (0..bytes).for_each(|_| out.push(char::from(byte & 0x7F)));
    }
    let start = out.len();
    out.push_str(&text[..text.len().min(bytes)]);
    while let missing @ 1.. = start + bytes - out.len() {
        out.extend_from_within(start..out.len().min(start + missing));
    }
}
