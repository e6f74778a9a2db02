use std::fmt;

use serde::{Deserialize, Serialize};

/// A sign that a table describes its files wrongly. The rows are read as Hive reads them all the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Hint {
    /// A header was read as a row.
    Header {
        /// How many lines there are up to the header's end.
        lines: usize,
    },
    /// The header that is skipped has a column's name in another place than the table has.
    Order {
        /// The name's position in the header.
        field: usize,
        /// The column's position in the table.
        column: usize,
    },
    /// The fields seem to have another separator than the table's.
    Separator {
        /// The likely one.
        found: char,
        /// Whether the table uses OpenCSVSerde.
        is_csv: bool,
    },
    /// Fields are in quotes, which the table takes as text.
    Quotes,
    /// The lines are JSON objects, which the table cuts at a delimiter.
    Json,
    /// Text is not in UTF-8, which the table takes it for.
    Encoding,
    /// A line has several JSON objects, and is read as one row.
    SeveralObjects,
    /// This many lines did not parse at all, and were read as rows of NULLs.
    UnparsedLines(u64),
}

impl Hint {
    /// Takes in another hint if it is of the same kind, and says whether it was.
    pub fn absorb(&mut self, other: Self) -> bool {
        if let (Self::UnparsedLines(count), Self::UnparsedLines(more)) = (&mut *self, other) {
            *count += more;
        }
        std::mem::discriminant(self) == std::mem::discriminant(&other)
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Header { lines } => write!(
                f,
                "a header seems to be read as a row; skip it with TBLPROPERTIES ('skip.header.line.count'='{lines}')"
            ),
            Self::Order { field, column } => write!(
                f,
                "the header has the name of column {} as field {}, but columns are read by position; \
                 declare them in the file's order",
                column + 1,
                field + 1
            ),
            Self::Separator { found, is_csv } => {
                let literal = if found == '\u{1}' { r"\001".into() } else { found.escape_default().to_string() };
                write!(f, "columns are NULL because the separator seems to be '{literal}'; declare ")?;
                if is_csv {
                    write!(f, "WITH SERDEPROPERTIES ('separatorChar'='{literal}')")
                } else {
                    write!(f, "ROW FORMAT DELIMITED FIELDS TERMINATED BY '{literal}'")
                }
            }
            Self::Quotes => write!(
                f,
                "fields seem to be quoted, and the quotes are read as text; declare ROW FORMAT SERDE '{}'",
                crate::classes::OPEN_CSV_SERDE
            ),
            Self::Json => f.write_str("the lines seem to be JSON; declare the table STORED AS JSONFILE"),
            Self::Encoding => f.write_str(
                "text is not UTF-8; name its charset, as in TBLPROPERTIES ('serialization.encoding'='windows-1252')",
            ),
            Self::SeveralObjects => {
                f.write_str("a line with several JSON objects is read as one row; put each on a line of its own")
            }
            Self::UnparsedLines(1) => {
                f.write_str("read 1 line that does not parse as a row of NULLs (see UNPARSED__VALUES)")
            }
            Self::UnparsedLines(count) => {
                write!(f, "read {count} lines that do not parse as rows of NULLs (see UNPARSED__VALUES)")
            }
        }
    }
}
