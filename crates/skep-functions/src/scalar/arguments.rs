//! Inputs for the functions that refuse what a cast would take. Each also takes a bare `NULL`.

use datafusion::arrow::array::Array;
use datafusion::logical_expr::Expr;

use crate::kit::*;

macro_rules! narrowed_inputs {
    ($($(#[$doc:meta])* $marker:ident: $base:ident, $wanted:literal, $accepts:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(super) struct $marker;

        impl Input for $marker {
            type Value<'a> = <$base as Input>::Value<'a>;
            type Values<'a> = <$base as Input>::Values<'a>;

            fn convert(call: &Call, index: usize) -> Result<Expr> {
                require(call, index, $wanted, $accepts)?;
                $base::convert(call, index)
            }

            fn values(array: &dyn Array) -> Self::Values<'_> {
                $base::values(array)
            }

            #[inline]
            fn value<'a>(values: Self::Values<'a>, row: usize) -> Self::Value<'a> {
                $base::value(values, row)
            }
        }
    )*};
}

narrowed_inputs! {
    /// A `STRING`, `VARCHAR` or `CHAR`.
    Text: Str, "a string", HiveType::is_text;
    /// Text or a `BINARY`.
    TextOrBinary: Bytes, "a string or binary", |given| given.is_text() || *given == HiveType::Binary;
    /// An integer type up to `INT`.
    Count: Int, "an int", |given| given.is_integer() && *given != HiveType::BigInt;
    /// Any integer type.
    Integer: BigInt, "an integer", HiveType::is_integer;
}

/// Refuses an argument that is neither a bare `NULL` nor of an accepted type.
pub(super) fn require(call: &Call, index: usize, wanted: &str, accepts: impl Fn(&HiveType) -> bool) -> Result<()> {
    let given = call.hive_type(index);
    if accepts(given) || *given == HiveType::Void { Ok(()) } else { Err(call.wrong_type(index, wanted)) }
}

/// A `BINARY` as it is, or any other primitive as the bytes of its text.
pub(super) fn bytes_of(call: &Call, index: usize) -> Result<Expr> {
    if *call.hive_type(index) == HiveType::Binary { call.input(index, Bytes) } else { printed_bytes(call, index) }
}

/// Every argument, converted for one input.
pub(super) fn each(call: &Call, input: impl Input) -> Result<Vec<Expr>> {
    (0..call.len()).map(|index| call.input(index, input)).collect()
}

/// A failure while rows are computed.
pub(super) fn failed(function: &str, reason: impl std::fmt::Display) -> Error {
    Error::Evaluation(format!("{function}: {reason}"))
}
