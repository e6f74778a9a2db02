//! The Java class names by which Hive's catalog says how a table is stored.

/// The SerDe of `ROW FORMAT DELIMITED`.
pub const LAZY_SIMPLE_SERDE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
/// The SerDe that makes a column of each group in a regular expression.
pub const REGEX_SERDE: &str = "org.apache.hadoop.hive.serde2.RegexSerDe";
/// The input format of `STORED AS TEXTFILE`.
pub const TEXT_INPUT_FORMAT: &str = "org.apache.hadoop.mapred.TextInputFormat";
/// The output format of `STORED AS TEXTFILE`.
pub const TEXT_OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat";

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

    /// What `STORED AS name` stands for, in any letter case. A `ROW FORMAT` clause replaces the SerDe.
    pub fn stored_as(name: &str) -> Option<Self> {
        Some(match name.to_ascii_uppercase().as_str() {
            "TEXTFILE" => Self::TEXTFILE,
            "JSONFILE" => Self { serde: "org.apache.hadoop.hive.serde2.JsonSerDe", ..Self::TEXTFILE },
            "SEQUENCEFILE" => Self {
                serde: LAZY_SIMPLE_SERDE,
                input_format: "org.apache.hadoop.mapred.SequenceFileInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
            },
            "RCFILE" => Self {
                serde: "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
                input_format: "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
            },
            "ORC" | "ORCFILE" => Self {
                serde: "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
                input_format: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
            },
            "PARQUET" | "PARQUETFILE" => Self {
                serde: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
                input_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
            },
            "AVRO" | "AVROFILE" => Self {
                serde: "org.apache.hadoop.hive.serde2.avro.AvroSerDe",
                input_format: "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat",
                output_format: "org.apache.hadoop.hive.ql.io.avro.AvroContainerOutputFormat",
            },
            _ => return None,
        })
    }
}
