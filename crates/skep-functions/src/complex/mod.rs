//! Building arrays, maps, structs and unions, and reaching into them.

mod access;
mod arrays;
mod construct;

pub(crate) use access::field_at;
pub use access::{field, subscript};
pub(crate) use arrays::{
    build_list, build_map, interleave_rows, map_of, sort_map_entries, with_nulls, without_unused_elements,
};

use crate::kit::Definition;

pub(crate) static TABLES: &[&[Definition]] = &[access::DEFINITIONS, construct::DEFINITIONS];
