//! The OpenCSV SerDe.
#![no_main]

use skep_fuzz::Table;
use skep_fuzz::classes::OPEN_CSV_SERDE;

fn csv() -> Table {
    Table::stored_as("TEXTFILE").serde(OPEN_CSV_SERDE).narrow()
}

skep_fuzz::decoder!([
    csv().sample(b"1,\"a \"\"b\"\"\",3\r\n\"two\nlines\",\\\"x, \"y\" \n,,\n"),
    csv().with("separatorChar", ";").with("quoteChar", "'").with("escapeChar", "/").sample(b"1;'a/'b';'c''d'\n2;e\n"),
    csv().with("skip.header.line.count", "1").with("skip.footer.line.count", "1").sample(b"a,b\n1,\"2\n3\"\n4\nend"),
    csv().with("skep.multiline.field.limit", "8").sample(b"1,\"a\nb\",2\n3,\"never closed\n4,5\n"),
]);
