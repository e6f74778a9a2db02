//! DataFusion's rules, with guards where they would give wrong rows.

mod logical;
mod physical;

pub use logical::{analyzer_rules, optimizer_rules};
pub use physical::physical_rules;
