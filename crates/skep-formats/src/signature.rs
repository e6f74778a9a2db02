//! Tells a file's format by its bytes. `ORC` or `Obj^A` may well start a row, so the first letters are not enough.

use std::io::{self, SeekFrom};

use memchr::memmem;

use crate::{Error, Result, Source};

/// How much of a file's start is looked at.
pub(crate) const LONGEST: usize = 128;

const FROM_UTF_16: &str = "convert it to UTF-8, as with iconv -f UTF-16 -t UTF-8; 'serialization.encoding' takes \
                           only charsets that agree with ASCII";
const AS_CSV: &str = "save it as CSV, and declare ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'";
/// The names that the archives of Excel and OpenDocument start with.
const SPREADSHEET_PARTS: [&[u8]; 5] =
    [b"[Content_Types]", b"_rels/", b"docProps/", b"xl/", b"opendocument.spreadsheet"];

/// Fails if a file that starts with `head` is of another format. A plain file comes with its length, and is left at
/// the position it had.
pub(crate) fn check(head: &[u8], file: Option<(&mut dyn Source, u64)>) -> Result<()> {
    let head = &head[..head.len().min(LONGEST)];
    let holds = |text: &[u8]| memmem::find(head, text).is_some();
    let (found, remedy) = match head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            ("UTF-32", "convert it to UTF-8, as with iconv -f UTF-32 -t UTF-8")
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => ("UTF-16", FROM_UTF_16),
        [b'P', b'K', 3, 4, _, 0, ..] if SPREADSHEET_PARTS.iter().any(|name| holds(name)) => ("a spreadsheet", AS_CSV),
        [0xd0, 0xcf, 0x11, 0xe0, 0xa1, 0xb1, 0x1a, 0xe1, ..] => ("a spreadsheet or another Office document", AS_CSV),
        [b'P', b'K', 3, 4, _, 0, ..] => ("a zip archive", "unpack it, or save a spreadsheet as CSV"),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("compressed with xz", "unpack it, or compress it with gzip or zstd"),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("compressed with zstd", "give its name the extension .zst"),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', b'&', b'S', b'Y', ..] => {
            ("compressed with bzip2", "give its name the extension .bz2")
        }
        [0x1f, 0x8b, 0x08, ..] => ("compressed with gzip", "give its name the extension .gz"),
        [b'S', b'E', b'Q', 4..=6, ..] if holds(b"org.apache.hadoop.") => {
            ("a SequenceFile", "declare the table STORED AS SEQUENCEFILE")
        }
        [b'R', b'C', b'F', 1, 0 | 1, ..] if holds(b"\0\0\0") => ("an RCFile", "declare the table STORED AS RCFILE"),
        [b'O', b'b', b'j', 1, ..] if holds(b"\x16avro.schema") || holds(b"\x14avro.codec") => {
            ("Avro", "declare the table STORED AS AVRO")
        }
        [b'P', b'A', b'R', b'1', ..] => match last_bytes(file)? {
            [_, _, _, 0, b'P', b'A', b'R', b'1'] => ("Parquet", "declare the table STORED AS PARQUET"),
            _ => return Ok(()),
        },
        [b'O', b'R', b'C', ..] => match last_bytes(file)? {
            [_, 0xf4, 3, 3, b'O', b'R', b'C', _] => ("ORC", "declare the table STORED AS ORC"),
            _ => return Ok(()),
        },
        _ => return Ok(()),
    };
    Err(Error::WrongFormat { found, remedy })
}

/// The error for a file that lacks the signature of its table's binary format, with the clause that would read it.
pub(crate) fn not_the_format(expected: &'static str, source: &mut dyn Source, length: u64) -> Error {
    let mut head = vec![0; length.min(LONGEST as u64) as usize];
    let read = source.rewind().and_then(|()| source.read_exact(&mut head));
    let remedy = match read.map_err(Error::from).and_then(|()| check(&head, Some((source, length)))) {
        Err(Error::WrongFormat { remedy, .. }) if remedy.contains("STORED AS") => remedy,
        Ok(()) | Err(Error::WrongFormat { .. }) => "if it is text, declare the table STORED AS TEXTFILE",
        Err(error) => return error,
    };
    Error::NotTheFormat { expected, remedy }
}

fn last_bytes(file: Option<(&mut dyn Source, u64)>) -> io::Result<[u8; 8]> {
    let mut bytes = [0; 8];
    if let Some((source, length @ 8..)) = file {
        let position = source.stream_position()?;
        source.seek(SeekFrom::Start(length - 8))?;
        source.read_exact(&mut bytes)?;
        source.seek(SeekFrom::Start(position))?;
    }
    Ok(bytes)
}
