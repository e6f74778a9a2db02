//! SequenceFile: pairs of a key and a value. Hive keeps a row in each value, and ignores the keys.

mod reader;
mod writer;

pub(crate) use reader::SequenceReader;
pub(crate) use writer::{RowEncoder, SequenceWriter};

use crate::classes::{SEQUENCE_INPUT_FORMAT, SEQUENCE_OUTPUT_FORMAT};

pub(crate) const INPUT_FORMATS: [&str; 2] =
    [SEQUENCE_INPUT_FORMAT, "org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat"];
pub(crate) const OUTPUT_FORMATS: [&str; 2] =
    [SEQUENCE_OUTPUT_FORMAT, "org.apache.hadoop.mapred.SequenceFileOutputFormat"];
