//! The Java class names by which Hive's catalog says how a table is stored.

use crate::{Error, Result};

/// The SerDe of `ROW FORMAT DELIMITED`.
pub const LAZY_SIMPLE_SERDE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
/// The SerDe that makes a column of each group in a regular expression.
pub const REGEX_SERDE: &str = "org.apache.hadoop.hive.serde2.RegexSerDe";
/// The SerDe of `STORED AS PARQUET`.
pub const PARQUET_SERDE: &str = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
/// The SerDe of `STORED AS AVRO`.
pub const AVRO_SERDE: &str = "org.apache.hadoop.hive.serde2.avro.AvroSerDe";
/// The SerDe of quoted fields.
pub const OPEN_CSV_SERDE: &str = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
/// The SerDe of `STORED AS JSONFILE`.
pub const JSON_SERDE: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
/// The JSON SerDe of the OpenX project.
pub const OPENX_JSON_SERDE: &str = "org.openx.data.jsonserde.JsonSerDe";
/// The SerDe whose field delimiter has any length.
pub const MULTI_DELIMIT_SERDE: &str = "org.apache.hadoop.hive.serde2.MultiDelimitSerDe";
/// The input format of `STORED AS TEXTFILE`.
pub const TEXT_INPUT_FORMAT: &str = "org.apache.hadoop.mapred.TextInputFormat";
/// The output format of `STORED AS TEXTFILE`.
pub const TEXT_OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";
/// The input format of `STORED AS SEQUENCEFILE`.
pub const SEQUENCE_INPUT_FORMAT: &str = "org.apache.hadoop.mapred.SequenceFileInputFormat";
/// The output format of `STORED AS SEQUENCEFILE`.
pub const SEQUENCE_OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat";
/// The SerDe of binary rows in a SequenceFile.
pub const LAZY_BINARY_SERDE: &str = "org.apache.hadoop.hive.serde2.lazybinary.LazyBinarySerDe";
/// The input format of `STORED AS RCFILE`.
pub const RCFILE_INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.RCFileInputFormat";
/// The output format of `STORED AS RCFILE`.
pub const RCFILE_OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.RCFileOutputFormat";
/// The SerDe of `STORED AS RCFILE`.
pub const LAZY_BINARY_COLUMNAR_SERDE: &str = "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe";
/// The SerDe that keeps the values of an RCFile as text.
pub const COLUMNAR_SERDE: &str = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe";

/// The three classes of a table or partition.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Classes<'a> {
    /// Turns a record into a row, and back.
    pub serde: &'a str,
    /// Finds the records in a file.
    pub input_format: &'a str,
    /// Puts records into a file.
    pub output_format: &'a str,
}

impl Classes<'static> {
    /// The classes of a table that says nothing of its format.
    pub const TEXTFILE: Self =
        Self { serde: LAZY_SIMPLE_SERDE, input_format: TEXT_INPUT_FORMAT, output_format: TEXT_OUTPUT_FORMAT };

    /// The classes of `STORED AS ORC`.
    pub const ORC: Self = Self {
        serde: "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
        input_format: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
        output_format: "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
    };

    /// What `STORED AS name` stands for, in any letter case. A `ROW FORMAT` clause replaces the SerDe.
    pub fn stored_as(name: &str) -> Option<Self> {
        Some(match name.to_ascii_uppercase().as_str() {
            "TEXTFILE" => Self::TEXTFILE,
            "JSONFILE" => Self { serde: JSON_SERDE, ..Self::TEXTFILE },
            "SEQUENCEFILE" => Self {
                serde: LAZY_SIMPLE_SERDE,
                input_format: SEQUENCE_INPUT_FORMAT,
                output_format: SEQUENCE_OUTPUT_FORMAT,
            },
            "RCFILE" => Self {
                serde: LAZY_BINARY_COLUMNAR_SERDE,
                input_format: RCFILE_INPUT_FORMAT,
                output_format: RCFILE_OUTPUT_FORMAT,
            },
            "ORC" | "ORCFILE" => Self::ORC,
            "PARQUET" | "PARQUETFILE" => Self {
                serde: PARQUET_SERDE,
                input_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
            },
            "AVRO" | "AVROFILE" => Self {
                serde: AVRO_SERDE,
                input_format: "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
            },
            _ => return None,
        })
    }
}

/// Fails unless the class in this role is one that the table's SerDe works with.
pub(crate) fn require(role: &'static str, class: &str, supported: &[&str]) -> Result<()> {
    if supported.contains(&class) { Ok(()) } else { Err(Error::UnsupportedClass { role, class: class.into() }) }
}
