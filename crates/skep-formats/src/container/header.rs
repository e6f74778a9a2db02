//! The header that SequenceFile and RCFile nearly share.

use std::io::{self, Write};

use super::input::Input;
use super::writable::{int, write_text};
use crate::{Codec, Error, Result};

/// What stands in place of a record's length before a sync marker.
pub(super) const SYNC_ESCAPE: [u8; 4] = [0xff; 4];

pub(super) const TEXT: &str = "org.apache.hadoop.io.Text";
pub(super) const BYTES: &str = "org.apache.hadoop.io.BytesWritable";

const SEQUENCE_MAGIC: &[u8] = b"SEQ\x06";
const RCFILE_MAGIC: &[u8] = b"RCF\x01";
/// An old RCFile has a SequenceFile's header, with this class of values.
const RCFILE_VALUES: &str = "org.apache.hadoop.hive.ql.io.RCFile$ValueBuffer";
const COLUMN_COUNT: &str = "hive.io.rcfile.column.number";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Sequence,
    Columns,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Sequence { "a SequenceFile" } else { "an RCFile" }
    }

    pub(super) fn damaged(self, offset: u64, reason: &str) -> Error {
        let format = if self == Self::Sequence { "SequenceFile" } else { "RCFile" };
        Error::Malformed { format, problem: format!("near byte {offset}, {reason}") }
    }
}

#[derive(Default)]
pub(super) struct Header {
    /// The Java class of a SequenceFile's values.
    pub(super) values: String,
    pub(super) codec: Option<Codec>,
    /// A SequenceFile's records are compressed in blocks.
    pub(super) has_blocks: bool,
    /// How many columns an RCFile has.
    pub(super) columns: Option<usize>,
    pub(super) sync: [u8; 16],
}

impl Header {
    pub(super) fn read(input: &mut Input, expected: Kind) -> Result<Self> {
        let mut header = Self::default();
        let has_classes = match input.take(input.left().min(4) as usize)? {
            SEQUENCE_MAGIC => true,
            RCFILE_MAGIC if expected == Kind::Columns => false,
            _ => return Err(input.foreign()),
        };
        if has_classes {
            let _keys = text(input)?;
            header.values = text(input)?;
            if (header.values == RCFILE_VALUES) != (expected == Kind::Columns) {
                let remedy = match expected {
                    Kind::Sequence => "declare the table STORED AS RCFILE",
                    Kind::Columns => "declare the table STORED AS SEQUENCEFILE",
                };
                return Err(Error::NotTheFormat { expected: expected.name(), remedy });
            }
        }
        let is_compressed = input.take(1)? != [0];
        header.has_blocks = has_classes && input.take(1)? != [0];
        if is_compressed {
            header.codec = Some(Codec::of_class(&text(input)?)?);
        }
        for _ in 0..input.int()? {
            if let (COLUMN_COUNT, count) = (text(input)?.as_str(), text(input)?) {
                header.columns = count.parse().ok();
            }
        }
        header.sync.copy_from_slice(input.take(16)?);
        Ok(header)
    }

    /// The header of an RCFile if it has `columns`, and otherwise of a SequenceFile.
    fn bytes(&self) -> Vec<u8> {
        let mut out = Vec::from(if self.columns.is_some() { RCFILE_MAGIC } else { SEQUENCE_MAGIC });
        if self.columns.is_none() {
            [BYTES, &self.values].iter().for_each(|class| write_text(&mut out, class.as_bytes()));
        }
        out.push(self.codec.is_some().into());
        out.extend(self.columns.is_none().then_some(u8::from(self.has_blocks)));
        if let Some(codec) = self.codec {
            write_text(&mut out, codec.class().as_bytes());
        }
        out.extend(int(self.columns.iter().len()));
        if let Some(columns) = self.columns {
            [COLUMN_COUNT, &columns.to_string()].iter().for_each(|text| write_text(&mut out, text.as_bytes()));
        }
        out.extend(self.sync);
        out
    }
}

fn text(input: &mut Input) -> Result<String> {
    let length = input.length()?;
    Ok(String::from_utf8_lossy(input.take(length)?).into_owned())
}

/// The bytes of a file being written that its caller has not been given.
pub(super) struct Output {
    pub(super) bytes: Vec<u8>,
    sync: [u8; 16],
}

impl Output {
    /// Starts with the header, under a random marker so that no value can hold it.
    pub(super) fn new(header: Header) -> Self {
        let sync = uuid::Uuid::new_v4().into_bytes();
        Self { bytes: Header { sync, ..header }.bytes(), sync }
    }

    pub(super) fn write_sync(&mut self) {
        self.bytes.extend(SYNC_ESCAPE.into_iter().chain(self.sync));
    }

    pub(super) fn drain(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(&self.bytes)?;
        self.bytes.clear();
        Ok(())
    }
}
