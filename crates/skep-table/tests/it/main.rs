//! Tests through the public API, on real directories and on an object store in memory.

mod concurrency;
mod faults;
mod faulty;
mod guards;
mod import;
mod lab;
mod lifecycle;
mod load;
mod partitions;
mod paths;
mod trash;
mod writes;
