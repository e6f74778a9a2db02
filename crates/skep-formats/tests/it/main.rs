//! The crate as its users meet it.

mod containers;
mod evolution;
mod orc;
mod print;
mod read;
mod registry;
mod table;
mod values;
mod write;
