//! The script splitter, variables, the parser and the printer.
#![no_main]

use skep_fuzz::{hiveql, sow};

libfuzzer_sys::fuzz_target!(init: sow("hiveql", hiveql::seeds()), |text: &str| hiveql::run(text));
