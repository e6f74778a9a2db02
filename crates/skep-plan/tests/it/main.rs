//! Binds queries over small tables in memory, runs the plans on DataFusion and compares the printed rows.

mod clauses;
mod errors;
mod grouping;
mod harness;
mod inserts;
mod joins;
mod ordering;
mod scale;
mod subqueries;
mod windows;
