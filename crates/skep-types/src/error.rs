/// A type or a name that Hive does not allow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A type is misspelt or its parameters are out of range.
    #[error("invalid type {text}: {reason}")]
    InvalidType {
        /// The type as it was given.
        text: String,
        /// The rule that it breaks.
        reason: String,
    },
    /// A database or table cannot have this name.
    #[error("invalid name `{name}`: {reason}")]
    InvalidName {
        /// The name as it was given.
        name: String,
        /// The rule that it breaks.
        reason: &'static str,
    },
}
