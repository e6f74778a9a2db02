//! DataFusion's rules, with guards where they would give wrong rows.

mod apart;
mod join_keys;
mod json;
mod logical;
mod outer_joins;
mod physical;
mod simplify;
mod wide;

use datafusion::prelude::SessionConfig;

pub use apart::physical_rules_apart;
pub use join_keys::with_keys_projected;
pub use logical::{analyzer_rules, optimizer_rules};
pub use physical::physical_rules;

/// The configuration for bound plans, to which a caller may add.
pub fn session_config() -> SessionConfig {
    let mut config = SessionConfig::new();
    // For some CASEs only the logical plan can prove that they are never NULL, and this check fails such a query.
    config.options_mut().execution.skip_physical_aggregate_schema_check = true;
    // The second pass finds what the first has uncovered. A third changes no plan of TPC-DS.
    config.options_mut().optimizer.max_passes = 2;
    config
}
