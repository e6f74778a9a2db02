//! HiveQL text to a typed tree and back.

pub mod ast;
mod span;

pub use span::Span;
