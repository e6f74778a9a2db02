//! Functions on dates, timestamps and intervals.

mod arithmetic;
mod days;
mod epoch;
mod fields;
mod sql_format;

pub(super) use arithmetic::DEFINITIONS as ARITHMETIC;
pub(super) use epoch::DEFINITIONS as EPOCH;
pub(super) use fields::DEFINITIONS as FIELDS;
pub use sql_format::cast_format;
