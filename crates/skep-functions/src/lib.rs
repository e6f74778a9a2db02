#![doc = include_str!("../README.md")]
//!
//! Arrow's types do not tell Hive's apart: a `VARCHAR(3)` and a `STRING` are both `Utf8View`. So a call is resolved
//! while binding, from [`TypedExpr`]s, which pair a DataFusion expression with its Hive type. What comes back has every
//! conversion spelt out and runs in any `SessionContext`, with nothing to register there.
//!
//! [`Functions`] binds whatever is called by name or symbol, and takes functions of your own. The rest of HiveQL's
//! expressions have a function each, such as [`cast()`], [`case`], [`in_list`] and [`subscript`].

mod aggregate;
mod cast;
mod complex;
mod context;
mod error;
mod hybrid_calendar;
mod java_random;
mod kit;
mod literal;
mod operator;
mod partitioned;
mod reference;
mod registry;
mod scalar;
mod session;
mod table;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod typed;
mod types;
mod unsupported;
mod user;
mod window;

pub use aggregate::{AggregateCall, SortKey};
pub use cast::{assign, cast};
pub use complex::{field, subscript};
pub use context::{Context, Ties};
pub use error::{Error, Result};
pub use operator::{IntervalUnit, and, between, case, comparable, condition, in_list, interval, key, like, not, or};
pub use partitioned::{PartitionedCall, PathPart, PathSearch};
pub use registry::{Description, FunctionKind, Functions};
pub use scalar::json::SharedJson;
pub use scalar::{BucketingVersion, bucket_hash, cast_format};
pub use session::HIVE_VERSION;
pub use skep_formats::value::Zone;
pub use table::TableCall;
pub use typed::TypedExpr;
pub use types::{common_type, comparison_type, union_type};
pub use user::Signature;
pub use window::evaluate_windows;
