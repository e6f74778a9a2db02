//! Delimited text, and the MultiDelimit and Regex SerDes.
#![no_main]

use skep_fuzz::Table;
use skep_fuzz::classes::{MULTI_DELIMIT_SERDE, REGEX_SERDE};

fn text() -> Table {
    Table::stored_as("TEXTFILE")
}

skep_fuzz::decoder!([
    text(),
    text().with("field.delim", ",").with("escape.delim", "\\").with("serialization.escape.crlf", "true"),
    text().narrow().with("skip.header.line.count", "1").with("skip.footer.line.count", "2"),
    text().narrow().with("serialization.last.column.takes.rest", "true").with("serialization.null.format", ""),
    text().with("serialization.encoding", "ISO-8859-1").with("timestamp.formats", "yyyy-MM-dd'T'HH:mm:ss,millis"),
    text().narrow().with("serialization.encoding", "GBK"),
    text().serde(MULTI_DELIMIT_SERDE).with("field.delim", "||"),
    text().narrow().serde(REGEX_SERDE).with("input.regex", r"(\d+) (\w*)(?: (-?\d+))?").sample(b"1 a -2\n3 b\n"),
]);
