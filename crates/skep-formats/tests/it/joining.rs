use std::io::Cursor;
use std::sync::Arc;

use skep_formats::classes::{COLUMNAR_SERDE, LAZY_BINARY_SERDE, OPEN_CSV_SERDE};
use skep_formats::{
    Classes, Codec, CompressionType, FileWriter, Fit, Format, Joining, Result, ScanRequest, Scanner, Split, WholeFile,
};

use crate::table::{Table, message};

const COLUMNS: &str = "id int; name string; tags array<string>";

fn whole(name: &str, bytes: impl Into<Vec<u8>>) -> WholeFile {
    WholeFile { name: name.into(), bytes: bytes.into().into() }
}

fn joining(table: &Table) -> Joining {
    Joining::new(table.format().unwrap(), table.columns.len())
}

fn join(joining: &Joining, files: &[WholeFile]) -> Vec<u8> {
    let (mut joiner, mut joined) = (joining.joiner(), Vec::new());
    for file in files {
        assert!(matches!(joining.inspect(file).unwrap(), Fit::Like(_)));
        assert_eq!(joining.inspect(file).unwrap(), joining.inspect(&files[0]).unwrap());
        let mut out = Vec::new();
        joiner.append(file, &mut out).unwrap();
        joined.extend(out);
    }
    joiner.finish(&mut joined).unwrap();
    joined
}

fn stored_as(format: &str) -> Table {
    Table { classes: Classes::stored_as(format).unwrap(), ..Table::new(COLUMNS) }
}

fn rows(ids: std::ops::Range<u32>) -> String {
    ids.map(|id| format!("{id}\x01name {id}\x01a\x02b\n")).collect()
}

#[test]
fn joined_files_of_every_format_have_the_same_rows_in_any_splits() {
    let mut blocks = stored_as("SEQUENCEFILE");
    blocks.options.compression_type = CompressionType::Block;
    let others =
        [blocks, stored_as("SEQUENCEFILE").serde(LAZY_BINARY_SERDE), stored_as("RCFILE").serde(COLUMNAR_SERDE)];
    let plain = ["TEXTFILE", "JSONFILE", "SEQUENCEFILE", "RCFILE", "ORC", "PARQUET", "AVRO"].map(stored_as);
    for table in plain.into_iter().chain(others) {
        for codec in [None, Some(Codec::Snappy)] {
            let name = format!("data{}", codec.map_or("", Codec::extension));
            let files = [0..1, 1..3000, 3000..3003].map(|ids| whole(&name, table.write(&rows(ids), codec).unwrap()));
            let joined = join(&joining(&table), &files);
            let expected: String = files.iter().map(|file| table.read_file(&name, &file.bytes).unwrap()).collect();
            assert!(table.read_file(&name, &joined).unwrap() == expected, "{:?} {codec:?}", table.classes);

            let (mut scanner, mut count) = (table.format().unwrap().scanner(&ScanRequest::new([0])).unwrap(), 0);
            let (length, step) = (joined.len() as u64, joined.len() / 7);
            for start in (0..length).step_by(step) {
                let range = start..length.min(start + step as u64);
                scanner.open(Split { range, ..Split::whole(&name, length, Cursor::new(joined.clone())) }).unwrap();
                count +=
                    std::iter::from_fn(|| scanner.next_batch().unwrap()).map(|rows| rows.num_rows()).sum::<usize>();
            }
            assert_eq!(count, 3003, "{:?} {codec:?}", table.classes);
        }
    }
}

#[test]
fn text_keeps_its_bytes_but_for_marks_and_margins() {
    let files = ["\u{feff}1,a,extra", "\u{feff}x,b\r", "\n3,c\r\n"].map(|text| whole("data", text));
    assert_eq!(join(&joining(&Table::csv("id int")), &files), b"1,a,extra\nx,b\r\n\n3,c\r\n");

    let table = Table::csv("id int").with("skip.header.line.count", "1").with("skip.footer.line.count", "1");
    let files = ["\u{feff}id\r1\r2\rend", "other\n\n3\ntotal\n"].map(|text| whole("data", text));
    let joined = join(&joining(&table), &files);
    assert_eq!(joined, b"id\n1\r2\r\n\n3\n\n");
    assert_eq!(table.read(joined), "1\n2\nNULL\n3\n");
    assert_eq!(joining(&table).inspect(&whole("data", "id\nend\n")).unwrap(), Fit::Empty);
}

#[test]
fn a_file_that_would_swallow_the_next_is_an_error() {
    let csv = Table::new("a string").serde(OPEN_CSV_SERDE);
    assert!(message(joining(&csv).inspect(&whole("data", "1\n\"open\n"))).contains("not closed"));
    for table in ["SEQUENCEFILE", "RCFILE", "AVRO", "ORC", "PARQUET"].map(stored_as) {
        let file = table.write(&rows(0..50), None).unwrap();
        assert!(joining(&table).inspect(&whole("data", &file[..file.len() - 3])).is_err());
    }
}

#[test]
fn files_of_other_columns_are_unlike() {
    for table in ["RCFILE", "AVRO", "ORC", "PARQUET"].map(stored_as) {
        let older = Table { classes: table.classes, ..Table::new("id int") };
        let fit = |writer: &Table| joining(&table).inspect(&whole("data", writer.write("1\n", None).unwrap())).unwrap();
        assert_ne!(fit(&older), fit(&table));
    }
}

/// A format of someone else's, with no joiner.
#[derive(Debug)]
struct Custom(Arc<dyn Format>);

impl Format for Custom {
    fn is_splittable(&self, _: &str) -> bool {
        false
    }

    fn scanner(&self, request: &ScanRequest) -> Result<Box<dyn Scanner>> {
        self.0.scanner(request)
    }

    fn writer(&self, codec: Option<Codec>) -> Result<Box<dyn FileWriter>> {
        self.0.writer(codec)
    }
}

#[test]
fn a_format_without_a_joiner_is_rewritten_unless_a_value_would_be_lost() {
    let joining = Joining::new(Arc::new(Custom(Table::csv("id int; name string").format().unwrap())), 2);
    assert_eq!(join(&joining, &[whole("a", "01,a"), whole("b", "2,b\r\n")]), b"1,a\n2,b\n");
    assert_eq!(joining.inspect(&whole("c", "three,c\n")).unwrap(), Fit::Apart);
}
