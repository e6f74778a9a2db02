//! The crate through its public interface.

mod errors;
mod expressions;
mod limits;
mod round_trip;
mod scripts;
mod statements;
