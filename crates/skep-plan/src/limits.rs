//! The sizes past which a query is refused with [`ErrorKind::TooLarge`].

use skep_types::{HiveType, MAX_TYPE_DEPTH};

use crate::ErrorKind;
use crate::error::Result;

/// How deep queries may nest, counting each subquery, CTE and view on the way.
pub const MAX_QUERY_DEPTH: usize = 250;

/// How deep an expression may nest once its macros are expanded.
pub const MAX_EXPRESSION_DEPTH: usize = 2_000;

/// The longest chain of operators in a plan. A join adds one and a `SELECT` adds one for each clause.
pub const MAX_PLAN_DEPTH: usize = 1_000;

/// The most operators in a plan.
pub const MAX_PLAN_OPERATORS: usize = 100_000;

/// How many times a statement may expand a view or CTE that it has expanded before.
pub const MAX_EXPANSIONS: usize = 5_000;

/// How many expression terms macros, aliases, repeated views and CTEs, or operators that repeat an operand may add to
/// a statement, beyond [`EXPANDED_PER_WRITTEN_TERM`].
pub const MAX_EXPANDED_TERMS: usize = 500_000;

/// How many more they may add for each term that is written out, so that a long text may be used several times.
pub const EXPANDED_PER_WRITTEN_TERM: usize = 10;

/// The most grouping sets in one `GROUP BY`, which is a `CUBE` of twelve keys.
pub const MAX_GROUPING_SETS: usize = 4_096;

/// The most keys in a `GROUP BY` with grouping sets. Each takes one bit of `GROUPING__ID`.
pub const MAX_GROUPING_KEYS: usize = 63;

/// The most types inside one type, at any depth. Each `struct(x, x)` doubles them.
pub const MAX_TYPE_PARTS: usize = 100_000;

pub(crate) fn check(count: usize, limit: usize, what: &'static str) -> Result<()> {
    if count > limit { Err(ErrorKind::TooLarge { what, limit }.into()) } else { Ok(()) }
}

/// Refuses a type that is too large, or too deep for a catalog to read back.
pub(crate) fn check_type(hive_type: &HiveType) -> Result<()> {
    let (mut level, mut depth, mut parts) = (hive_type.children(), 0, 0);
    while !level.is_empty() {
        (depth, parts) = (depth + 1, parts + level.len());
        check(depth, MAX_TYPE_DEPTH, "levels in one type")?;
        check(parts, MAX_TYPE_PARTS, "parts in one type")?;
        level = level.into_iter().flat_map(HiveType::children).collect();
    }
    Ok(())
}
