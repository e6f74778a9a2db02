//! Functions on numbers.

mod basic;
pub(super) mod digits;
mod radix;
mod random;
mod real;
mod round;
mod strict;

pub(super) use basic::DEFINITIONS as BASIC;
pub(super) use radix::DEFINITIONS as RADIX;
pub(super) use random::DEFINITIONS as RANDOM;
pub(super) use real::DEFINITIONS as REAL;
pub(super) use round::{DEFINITIONS as ROUND, round_double, truncate_number};
