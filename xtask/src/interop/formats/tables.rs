//! The formats and codecs that are compared.

use super::rows::{COLUMNS, ROW_FORMAT};

/// Each Hadoop codec's class, and its extension.
const CODECS: [(&str, &str); 6] = [
    ("GzipCodec", ".gz"),
    ("BZip2Codec", ".bz2"),
    ("DefaultCodec", ".deflate"),
    ("ZStandardCodec", ".zst"),
    ("SnappyCodec", ".snappy"),
    ("Lz4Codec", ".lz4"),
];

const NESTED: [&str; 6] = ["tags", "gauges", "keyed", "site", "visits", "either"];

/// One way to store the rows.
#[derive(Clone, Default)]
pub(super) struct Table {
    pub(super) name: String,
    /// What comes before `LOCATION`, and what after.
    pub(super) format: String,
    pub(super) properties: String,
    pub(super) settings: Vec<String>,
    /// The columns that Hive cannot store this way and read back.
    lacks: Vec<&'static str>,
    /// What each file's name or header must hold, to show that the codec was used.
    pub(super) mark: String,
    /// Set if Hive finds no rows in such files, even in its own: a table that holds the same values.
    pub(super) stand_in: Option<Box<Table>>,
    /// The format, if pyarrow reads it.
    pub(super) pyarrow: Option<&'static str>,
}

impl Table {
    fn new(name: &str, format: &str, lacks: &[&'static str]) -> Self {
        Self { name: name.into(), format: format.into(), lacks: lacks.into(), ..Self::default() }
    }

    fn serde(name: &str, class: &str, rest: &str, lacks: &[&'static str]) -> Self {
        Self::new(name, &format!("ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.{class}' {rest}"), lacks)
    }

    fn compressed(&self, codec: &str, kind: &str, mark: &str) -> Self {
        let prefix = "mapreduce.output.fileoutputformat.compress";
        let settings = vec![
            "hive.exec.compress.output=true".into(),
            format!("{prefix}.codec=org.apache.hadoop.io.compress.{codec}"),
            format!("{prefix}.type={kind}"),
        ];
        Self {
            name: format!("{}_{codec}_{kind}", self.name).to_lowercase(),
            settings,
            mark: mark.into(),
            ..self.clone()
        }
    }

    fn with(&self, property: &str, value: &str) -> Self {
        let properties = format!("TBLPROPERTIES ('{property}'='{value}')");
        Self { name: format!("{}_{value}", self.name).to_lowercase(), properties, ..self.clone() }
    }

    /// The name and type of each of its columns.
    pub(super) fn columns(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let kept = COLUMNS.iter().filter(|column| !self.lacks.contains(&column.name));
        std::iter::once(("id", "int")).chain(kept.map(|column| (column.name, column.hive_type)))
    }
}

/// The table of the generated text.
pub(super) fn source() -> Table {
    Table::new("text", ROW_FORMAT, &[])
}

pub(super) fn all() -> Vec<Table> {
    let text = source();
    let sequence = Table::new(
        "sequence",
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' ESCAPED BY '\\' STORED AS SEQUENCEFILE",
        &[],
    );
    let binary = Table::serde("sequence_binary", "lazybinary.LazyBinarySerDe", "STORED AS SEQUENCEFILE", &[]);
    let rcfile = Table::new("rcfile", "STORED AS RCFILE", &["no_bytes"]);
    let escaped = r"WITH SERDEPROPERTIES ('escape.delim'='\\') STORED AS RCFILE";
    let columnar = Table::serde("rcfile_text", "columnar.ColumnarSerDe", escaped, &[]);
    let mut tables = vec![binary.compressed("SnappyCodec", "BLOCK", "SnappyCodec"), binary, columnar];
    for (codec, extension) in CODECS {
        tables.push(text.compressed(codec, "RECORD", extension));
        tables.extend(["RECORD", "BLOCK"].map(|kind| sequence.compressed(codec, kind, codec)));
        let stand_in =
            (codec == "BZip2Codec").then(|| Table { name: "rcfile_stand_in".into(), ..rcfile.clone() }.into());
        tables.push(Table { stand_in, ..rcfile.compressed(codec, "RECORD", codec) });
    }
    tables.extend([text, sequence, rcfile]);

    let flat = [&NESTED[..], &["controls", "slashes", "bytes"]].concat();
    tables.extend([
        Table::new("json", "STORED AS JSONFILE", &["instant", "either"]),
        Table::serde("json_sequence", "JsonSerDe", "STORED AS SEQUENCEFILE", &["instant", "either"]),
        Table::serde("csv", "OpenCSVSerde", "", &flat),
        Table::serde(
            "multi",
            "MultiDelimitSerDe",
            "WITH SERDEPROPERTIES ('field.delim'='#~')",
            &["controls", "bytes", "no_bytes", "either"],
        ),
    ]);

    let orc = Table { pyarrow: Some("orc"), ..Table::new("orc", "STORED AS ORC", &["instant"]) };
    tables.extend(["NONE", "ZLIB", "SNAPPY", "ZSTD", "LZ4"].map(|codec| orc.with("orc.compress", codec)));
    let parquet =
        Table { pyarrow: Some("parquet"), ..Table::new("parquet", "STORED AS PARQUET", &["instant", "either"]) };
    tables.extend(
        ["UNCOMPRESSED", "GZIP", "SNAPPY", "ZSTD", "LZ4_RAW"].map(|codec| parquet.with("parquet.compression", codec)),
    );
    let avro = Table::new("avro", "STORED AS AVRO", &["instant", "keyed"]);
    tables.extend(["deflate", "snappy", "bzip2", "zstandard"].map(|codec| {
        let settings = vec!["hive.exec.compress.output=true".into(), format!("avro.output.codec={codec}")];
        Table { name: format!("avro_{codec}"), settings, mark: codec.into(), ..avro.clone() }
    }));
    tables.push(avro);
    tables
}
