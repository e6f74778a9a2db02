//! HiveQL's operators and conditionals.
//!
//! DataFusion's own operator is used wherever it agrees with Hive, since it can prune and join only on those.

mod arithmetic;
mod bits;
mod choice;
mod compare;
mod conditional;
pub(crate) mod decimal;
mod extreme;
mod in_list;
mod like;
mod logic;
mod pairwise;
mod substrings;
mod temporal;

pub use compare::{between, comparable, key};
pub use conditional::case;
pub use in_list::in_list;
pub use like::like;
pub use logic::{and, condition, not, or};
pub use temporal::{IntervalUnit, interval};

use crate::kit::Definition;

pub(crate) static TABLES: &[&[Definition]] = &[
    arithmetic::DEFINITIONS,
    bits::DEFINITIONS,
    compare::DEFINITIONS,
    conditional::DEFINITIONS,
    extreme::DEFINITIONS,
    in_list::DEFINITIONS,
    like::DEFINITIONS,
    logic::DEFINITIONS,
];
