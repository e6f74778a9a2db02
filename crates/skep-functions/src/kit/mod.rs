//! What the built-in functions are written with.
//!
//! A [`Definition`] names a function and binds its calls. Binding looks at a [`Call`], converts the arguments and picks
//! the result's type; it ends in a kernel, which turns each [`Batch`] of arguments into an array.

mod batch;
mod call;
mod definition;
mod input;
mod kernel;

pub(crate) use batch::{Batch, Output, view_of_part};
pub(crate) use call::Call;
pub(crate) use definition::{Binding, Definition, MANY};
pub(crate) use input::{
    BigInt, Bool, Bytes, Date, Decimal, Double, Float, Input, Inputs, Int, Reader, SmallInt, Str, Timestamp, TinyInt,
    printed_bytes,
};
pub(crate) use skep_types::HiveType;

pub(crate) use crate::{Error, Result, TypedExpr};
pub(crate) use kernel::is_built_in;
