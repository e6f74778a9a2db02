use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use skep_types::HiveType;

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table's files could not be read or written. The caller knows the file and adds its name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The table names a class that no registered format stands for.
    #[error("the {role} {class} is not supported")]
    UnsupportedClass {
        /// `SerDe`, `input format` or `output format`.
        role: &'static str,
        /// The Java class.
        class: String,
    },
    /// A file's extension, or a setting, names a codec that Skep lacks.
    #[error("the compression codec {0} is not supported; gzip, bzip2, deflate, zstd, Snappy and LZ4 are")]
    UnsupportedCodec(String),
    /// The SerDe of this name has no writer.
    #[error("{0} can only read: a table that uses it cannot be written")]
    ReadOnly(&'static str),
    /// A table or SerDe property is missing or cannot be honoured.
    #[error("property '{name}': {reason}")]
    Property {
        /// The property's key.
        name: &'static str,
        /// What is wrong with it.
        reason: String,
    },
    /// The format cannot hold a column of this type.
    #[error("column {column}: {reason}")]
    UnsupportedColumn {
        /// The column's name.
        column: String,
        /// What is wrong with its type.
        reason: String,
    },
    /// A value was not written, because it would read back as something else.
    #[error("a value of column {column} {problem}; {remedy}")]
    UnwritableValue {
        /// The column's name.
        column: String,
        /// What the value holds.
        problem: String,
        /// The clause that lets the table hold it.
        remedy: &'static str,
    },
    /// The file opens with another format's signature.
    #[error("the file is {found}, but the table reads it as text; {remedy}")]
    WrongFormat {
        /// What the file seems to be.
        found: &'static str,
        /// How to read it.
        remedy: &'static str,
    },
    /// A value of a file cannot be read by the table's schema.
    #[error("the {format} file does not fit the table: {reason}")]
    Unresolved {
        /// The file's format.
        format: &'static str,
        /// Where the two differ.
        reason: String,
    },
    /// A file's column has a type that does not convert to the table's.
    #[error("column {column} is {found} in the file, which cannot be read as {expected}")]
    Inconvertible {
        /// The column's name in the table.
        column: String,
        /// Its type in the file.
        found: String,
        /// Its type in the table.
        expected: HiveType,
    },
    /// A line is not what its SerDe needs, and Hive fails on it too.
    #[error("the line at byte {offset}: {reason}")]
    BadLine {
        /// Where the line starts, after any decompression.
        offset: u64,
        /// What is wrong, and what would mend it.
        reason: String,
    },
    /// A line, with the footer lines after it, is longer than [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error("the line at byte {offset} is longer than the limit of {} MiB", crate::MAX_LINE_BYTES >> 20)]
    LineTooLong {
        /// Where the line starts, after any decompression.
        offset: u64,
    },
    /// An array is not the [carrier](crate::carrier) of its column's type.
    #[error("an array of {found} does not carry {expected}")]
    WrongCarrier {
        /// The column's type.
        expected: HiveType,
        /// The array's type.
        found: DataType,
    },
    /// RegexSerDe's pattern could not be run on a line.
    #[error(transparent)]
    Pattern(#[from] crate::java::PatternError),
    /// A compressed file does not decompress to its end.
    #[error("the compressed file is cut or corrupt: {0}")]
    Corrupt(#[source] std::io::Error),
    /// The file does not open as its table's binary format does.
    #[error("the file is not {expected}, as its table says; {remedy}")]
    NotTheFormat {
        /// The table's format.
        expected: &'static str,
        /// How to read it.
        remedy: &'static str,
    },
    /// A binary file breaks the rules of its format.
    #[error("the {format} file is cut or corrupt: {problem}")]
    Malformed {
        /// The format's name.
        format: &'static str,
        /// The rule that it breaks.
        problem: String,
    },
    /// A file uses a part of its format that Skep lacks, or goes past a limit.
    #[error("{format}: {feature} is not supported")]
    UnsupportedFeature {
        /// The format's name.
        format: &'static str,
        /// What the file uses.
        feature: String,
    },
    /// A record, block or row group holds more than [`MAX_BLOCK_BYTES`](crate::MAX_BLOCK_BYTES).
    #[error("the block near byte {offset} is larger than the limit of {} MiB", crate::MAX_BLOCK_BYTES >> 20)]
    BlockTooLarge {
        /// How far the file was read.
        offset: u64,
    },
    /// A row to be written takes more than [`MAX_LINE_BYTES`](crate::MAX_LINE_BYTES).
    #[error("a row is larger than the limit of {} MiB", crate::MAX_LINE_BYTES >> 20)]
    RowTooLarge,
    /// A compressed file expands further than [`MAX_EXPANSION`](crate::MAX_EXPANSION) allows.
    #[error("the file expands past the limit of 1 GiB or {} times its size, whichever is more", crate::MAX_EXPANSION)]
    Expansion,
    /// The bytes could not be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A row filter failed, or a request or batch does not fit the table's columns.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
    /// A failure of a format from outside this crate.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}
