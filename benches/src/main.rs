//! Every benchmark, in one binary because each links DataFusion. `cargo bench -- decoder` runs one group.

mod catalog;
mod decoder;
mod files;
mod formats;
mod functions;
mod operators;
mod parser;
mod query;
mod row_set;
mod sales;
mod warehouse;

use std::time::Duration;

use criterion::Criterion;

/// The allocator of the `skep` program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let brief = Criterion::default()
        .sample_size(20)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    let mut criterion = brief.configure_from_args();
    let groups = [
        parser::bench,
        catalog::bench,
        decoder::bench,
        formats::bench,
        row_set::bench,
        query::bench,
        operators::bench,
        functions::bench,
    ];
    for group in groups {
        group(&mut criterion);
    }
    criterion.final_summary();
}
