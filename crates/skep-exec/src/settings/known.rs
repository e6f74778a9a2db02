//! The settings that change results, files or guards. Any other is tuning: it is kept and does nothing.

use skep_formats::value::Zone;
use skep_formats::{Classes, Codec};

/// Which values a setting takes.
#[derive(Clone, Copy)]
pub(super) enum Takes {
    Boolean,
    Count,
    /// One of these words, in any letter case.
    Words(&'static [&'static str]),
    /// What this function accepts. It is described by the text.
    Checked(fn(&str) -> bool, &'static str),
    Anything,
    /// Only the default: Skep does not do what another value asks for.
    Default,
}

use Takes::{Anything, Boolean, Checked, Count, Default, Words};

pub(crate) const CODEC: &str = "mapreduce.output.fileoutputformat.compress.codec";
pub(crate) const LARGEST_SPLIT: &str = "mapreduce.input.fileinputformat.split.maxsize";
/// The setting that names the warehouse's root.
pub const WAREHOUSE_SETTING: &str = "hive.metastore.warehouse.dir";

/// Each name with Hive 4.1's default.
pub(super) const KNOWN: &[(&str, &str, Takes)] = &[
    ("hive.cli.errors.ignore", "false", Boolean),
    ("hive.cli.print.current.db", "false", Boolean),
    ("hive.cli.print.escape.crlf", "false", Default),
    ("hive.cli.print.header", "false", Boolean),
    ("hive.cli.prompt", "skep", Anything),
    ("hive.compat", "0.12", Default),
    ("hive.create.as.acid", "false", Default),
    ("hive.create.as.external.legacy", "false", Default),
    ("hive.create.as.insert.only", "false", Default),
    ("hive.datetime.formatter", "DATETIME", Default),
    ("hive.datetime.formatter.resolver.style", "SMART", Default),
    ("hive.ddl.createtablelike.properties.whitelist", "", Anything),
    ("hive.ddl.output.format", "text", Default),
    ("hive.decode.partition.name", "false", Boolean),
    (
        "hive.default.fileformat",
        "TextFile",
        Checked(|name| Classes::stored_as(name).is_some(), "a format of STORED AS"),
    ),
    ("hive.default.fileformat.managed", "none", Default),
    ("hive.default.nulls.last", "true", Boolean),
    ("hive.default.serde", Classes::TEXTFILE.serde, Default),
    ("hive.display.partition.cols.separately", "true", Boolean),
    ("hive.error.on.empty.partition", "false", Boolean),
    ("hive.exec.compress.output", "false", Boolean),
    ("hive.exec.default.partition.name", skep_types::DEFAULT_PARTITION, Default),
    ("hive.exec.drop.ignorenonexistent", "true", Boolean),
    ("hive.exec.dynamic.partition", "true", Boolean),
    ("hive.exec.dynamic.partition.mode", "nonstrict", Words(&["strict", "nonstrict", "nostrict"])),
    ("hive.exec.max.created.files", "100000", Count),
    ("hive.exec.max.dynamic.partitions", "1000", Count),
    ("hive.exec.max.dynamic.partitions.pernode", "100", Count),
    ("hive.groupby.position.alias", "false", Boolean),
    ("hive.insert.into.external.tables", "true", Boolean),
    ("hive.lazysimple.extended_boolean_literal", "false", Boolean),
    ("hive.limit.query.max.table.partition", "-1", Default),
    ("hive.local.time.zone", "LOCAL", Checked(|name| name == "LOCAL" || Zone::parse(name).is_some(), "a time zone")),
    ("hive.metastore.disallow.incompatible.col.type.changes", "true", Boolean),
    ("hive.metastore.limit.partition.request", "-1", Default),
    ("hive.metastore.uris", "", Default),
    ("hive.msck.path.validation", "throw", Words(&["throw", "skip", "ignore"])),
    ("hive.orderby.position.alias", "true", Boolean),
    ("hive.output.file.extension", "", Default),
    ("hive.query.timeout.seconds", "0s", Words(&["0", "0s"])),
    ("hive.resultset.use.unique.column.names", "true", Boolean),
    ("hive.security.authorization.enabled", "false", Default),
    ("hive.serialization.decode.binary.as.base64", "true", Boolean),
    ("hive.strict.managed.tables", "false", Default),
    ("hive.strict.timestamp.conversion", "true", Boolean),
    ("hive.support.quoted.identifiers", "column", Words(&["none", "column"])),
    ("hive.table.parameters.default", "", Default),
    ("hive.typecheck.on.insert", "true", Default),
    ("hive.variable.substitute", "true", Boolean),
    ("mapreduce.input.fileinputformat.input.dir.recursive", "true", Default),
    (LARGEST_SPLIT, "256000000", Count),
    (
        CODEC,
        "org.apache.hadoop.io.compress.DefaultCodec",
        Checked(|class| Codec::of_class(class).is_ok(), "the gzip, bzip2 or default (deflate) codec"),
    ),
    ("textinputformat.record.delimiter", "", Default),
];

/// The present name of a setting that Hadoop has renamed.
pub(super) fn present_name(name: &str) -> &str {
    match name {
        "mapred.input.dir.recursive" => "mapreduce.input.fileinputformat.input.dir.recursive",
        "mapred.max.split.size" => LARGEST_SPLIT,
        "mapred.output.compression.codec" => CODEC,
        name => name,
    }
}

pub(super) fn find(name: &str) -> Option<(&'static str, Takes)> {
    KNOWN.iter().find(|(known, ..)| *known == name).map(|&(_, default, takes)| (default, takes))
}

impl Takes {
    /// Fails with a description of the values that would do.
    pub(super) fn check(self, value: &str, default: &str) -> Result<(), String> {
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(value));
        let (accepted, wanted) = match self {
            Boolean => (is_one_of(&["true", "false"]), "true or false".into()),
            Count => (value.parse::<u64>().is_ok(), "a whole number".into()),
            Words(words) => (is_one_of(words), words.join(" or ")),
            Checked(accepts, description) => (accepts(value), description.into()),
            Anything => (true, String::new()),
            Default => (is_one_of(&[default]), format!("only '{default}'")),
        };
        if accepted { Ok(()) } else { Err(wanted) }
    }
}
