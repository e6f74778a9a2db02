//! The crate through its public interface.

mod errors;
mod expressions;
mod limits;
mod round_trip;
mod scripts;
mod statements;

/// The same cases on every run, and no files left behind.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(41);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
