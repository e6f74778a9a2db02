//! A seeded table with a column of each type. Its first rows hold each type's extremes, and the rest random values.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub(super) const ROWS: usize = 500;

/// How the text of [`text`] is read.
pub(super) const ROW_FORMAT: &str = r"ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
    WITH SERDEPROPERTIES ('escape.delim'='\\', 'serialization.escape.crlf'='true')";

pub(super) struct Column {
    pub(super) name: &'static str,
    pub(super) hive_type: &'static str,
    /// Values, with `|` between them. Inside one, `,`, `=` and `;` are the separators of the next three levels.
    extremes: &'static str,
    random: fn(&mut StdRng) -> String,
}

const fn column(
    name: &'static str,
    hive_type: &'static str,
    extremes: &'static str,
    random: fn(&mut StdRng) -> String,
) -> Column {
    Column { name, hive_type, extremes, random }
}

/// The columns after `id`.
pub(super) const COLUMNS: &[Column] = &[
    column("flag", "boolean", "true|false", |random| random.random::<bool>().to_string()),
    column("tiny", "tinyint", "-128|127|0", |random| integer(random, 8)),
    column("small", "smallint", "-32768|32767|0", |random| integer(random, 16)),
    column("medium", "int", "-2147483648|2147483647|-112|-113|127|128", |random| integer(random, 32)),
    column("big", "bigint", "-9223372036854775808|9223372036854775807|0", |random| integer(random, 64)),
    column("single", "float", "-3.4028235E38|3.4028235E38|1.4E-45|NaN|Infinity|-Infinity|-0.0", eighths),
    column("wide", "double", "-1.7976931348623157E308|1.7976931348623157E308|4.9E-324|NaN|Infinity|-0.0", eighths),
    column("price", "decimal(9,2)", "-9999999.99|9999999.99|0|1.28|-1.29", |random| {
        format!("{}E-2", integer(random, 30))
    }),
    column("count18", "decimal(18,0)", "-999999999999999999|999999999999999999|1000", |random| integer(random, 60)),
    column(
        "exact",
        "decimal(38,10)",
        "-9999999999999999999999999999.9999999999|9999999999999999999999999999.9999999999|0.0000000001|0",
        |random| format!("{}.{}", integer(random, 64), random.random_range(0..10_000_000_000_u64)),
    ),
    column("note", "string", "|NULL| padded |\"quoted\" 'twice'|Ærø 灯台 🌊", words),
    column("slashes", "string", r"back\\slash|\\|\\n", words),
    column("controls", "string", "two\\nlines|return\\r|\\\u{1}\\\u{2}\t\0", words),
    // Longer than a block of a SequenceFile, and than a chunk of Snappy or LZ4.
    column("page", "string", "LONG", words),
    column("label", "varchar(12)", "|twelve chars|🌊🌊🌊🌊🌊🌊🌊🌊🌊🌊🌊🌊", words),
    column("code", "char(4)", "|a|é b|full", words),
    column("bytes", "binary", "AA|/w|AP8QCg0B", |random| format!("{:08x}", random.random::<u32>())),
    column("no_bytes", "binary", "|AA", |_| String::new()),
    column("born", "date", "1970-01-01|1969-12-31|2000-02-29|1900-01-01", date),
    column("far_day", "date", "0001-01-01|9999-12-31|1582-10-04|1582-10-15|1000-03-01", date),
    column(
        "seen",
        "timestamp",
        "1970-01-01 00:00:00|1969-12-31 23:59:58.999999999|2038-01-19 03:14:08.000000001|2014-12-31 23:59:59.5",
        timestamp,
    ),
    column(
        "far_time",
        "timestamp",
        "0001-01-01 00:00:00|9999-12-31 23:59:59.999999999|1500-06-07 08:09:10.11",
        timestamp,
    ),
    column(
        "instant",
        "timestamp with local time zone",
        "1969-12-31 23:59:58.25 UTC|2040-01-01 00:00:00 Asia/Tokyo",
        |random| timestamp(random) + " UTC",
    ),
    column("tags", "array<string>", "|a,\\N,é,d,e,f,g,h,i|a,,b", |random| list(random, ",", words)),
    column("gauges", "map<string,int>", "|a=\\N|a=1,b=2,c=3,d=4,e=5", |random| format!("k={}", integer(random, 32))),
    column("keyed", "map<int,decimal(5,2)>", "-1=999.99,2=\\N", |random| format!("{}=1.5", integer(random, 32))),
    column("site", "struct<name:string,lat:double,since:date>", "\\N,\\N,\\N", |random| {
        [words(random), eighths(random), date(random)].join(",")
    }),
    column("visits", "array<struct<crew:string,hours:array<int>>>", "a=1;\\N;3,\\N,\\N=\\N,b=", |random| {
        list(random, ",", |random| format!("{}={}", words(random), list(random, ";", |random| integer(random, 32))))
    }),
    column("either", "uniontype<int,string>", "0,-1|1,text", |random| {
        format!("{},{}", random.random_range(0..2), integer(random, 32))
    }),
];

/// The table's file.
pub(super) fn text() -> String {
    let mut random = StdRng::seed_from_u64(1);
    let mut row = |id: usize| {
        let value = |column: &Column| match column.extremes.split('|').nth(id) {
            Some("LONG") => (0..80_000).map(|_| words(&mut random)).collect(),
            Some(extreme) => extreme.to_owned(),
            None if id == ROWS - 1 || random.random_ratio(1, 8) => "\\N".into(),
            None => (column.random)(&mut random),
        };
        let line = std::iter::once(id.to_string()).chain(COLUMNS.iter().map(value)).collect::<Vec<_>>().join("\x01");
        line.replace(',', "\x02").replace('=', "\x03").replace(';', "\x04") + "\n"
    };
    (0..ROWS).map(&mut row).collect()
}

/// Of any size up to this many bits.
fn integer(random: &mut StdRng, bits: u32) -> String {
    (random.random::<i64>() >> random.random_range(64 - bits..64)).to_string()
}

/// Numbers that every version of Java prints alike.
fn eighths(random: &mut StdRng) -> String {
    (f64::from(random.random_range(-8000..8000)) / 8.0).to_string()
}

fn words(random: &mut StdRng) -> String {
    let words = ["clover", "heather", "lime", "café", "蜂蜜", "borage", "of", "phacelia"];
    let count = random.random_range(1..5);
    words.choose_multiple(random, count).copied().collect::<Vec<_>>().join("-")
}

fn date(random: &mut StdRng) -> String {
    let [year, month, day] = [1901..2200, 1..13, 1..29].map(|range| random.random_range(range));
    format!("{year}-{month:02}-{day:02}")
}

fn timestamp(random: &mut StdRng) -> String {
    let [hour, minute, second, nanos] = [24, 60, 60, 1_000_000_000].map(|limit| random.random_range(0..limit));
    let fraction = &format!("{nanos:09}")[..random.random_range(1..=9)];
    format!("{} {hour:02}:{minute:02}:{second:02}.{fraction}", date(random))
}

fn list(random: &mut StdRng, separator: &str, item: fn(&mut StdRng) -> String) -> String {
    (0..random.random_range(0..5)).map(|_| item(random)).collect::<Vec<_>>().join(separator)
}
