//! The crate as its users meet it.

mod avro;
mod containers;
mod described;
mod evolution;
mod orc;
mod parquet;
mod print;
mod read;
mod registry;
mod table;
mod values;
mod write;
