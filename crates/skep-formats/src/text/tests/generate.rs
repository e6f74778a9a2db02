//! Random tables, and files that are mostly right for them.

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use skep_types::{Column, HiveType, Properties, StructField};

use crate::text::{TextFormat, lazy_simple};
use crate::{Classes, Descriptor};

pub(super) const PRIMITIVES: [&str; 17] = [
    "tinyint",
    "smallint",
    "int",
    "bigint",
    "float",
    "double",
    "decimal(15,2)",
    "decimal(2,2)",
    "decimal(10,0)",
    "decimal(38,18)",
    "decimal(38,38)",
    "date",
    "timestamp",
    "boolean",
    "string",
    "varchar(5)",
    "char(14)",
];

#[derive(Debug, Clone)]
pub(super) struct Table {
    pub(super) types: Vec<HiveType>,
    pub(super) separators: [u8; 8],
    pub(super) null: &'static str,
    pub(super) escaped: bool,
    pub(super) takes_rest: bool,
    pub(super) latin1: bool,
    pub(super) header: usize,
    pub(super) footer: usize,
}

fn pick<T: Copy>(rng: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

impl Table {
    pub(super) fn plain(types: Vec<HiveType>) -> Self {
        let separators = [1, 2, 3, 4, 5, 6, 7, 8];
        Self { types, separators, null: "\\N", escaped: false, takes_rest: false, latin1: false, header: 0, footer: 0 }
    }

    pub(super) fn random(rng: &mut StdRng) -> Self {
        let depth = pick(rng, &[0, 0, 2]);
        Self {
            types: (0..rng.random_range(1..6)).map(|_| random_type(rng, depth)).collect(),
            separators: [
                pick(rng, b"\x01\x01,\t \xfe\xa9\0"),
                pick(rng, b"\x02|"),
                pick(rng, b"\x03=:"),
                4,
                5,
                6,
                7,
                8,
            ],
            null: pick(rng, &["\\N", "\\N", "", "0", "a long null marker"]),
            escaped: rng.random_bool(0.3),
            takes_rest: rng.random_bool(0.2),
            latin1: rng.random_bool(0.1),
            header: pick(rng, &[0, 0, 0, 1, 3]),
            footer: pick(rng, &[0, 0, 0, 1, 3]),
        }
    }

    pub(super) fn format(&self) -> TextFormat {
        let separator = |level: usize| self.separators[level].cast_signed().to_string();
        let mut properties = vec![
            ("field.delim", separator(0)),
            ("collection.delim", separator(1)),
            ("mapkey.delim", separator(2)),
            ("serialization.null.format", self.null.into()),
            ("serialization.escape.crlf", "true".into()),
            ("serialization.last.column.takes.rest", self.takes_rest.to_string()),
            ("serialization.encoding", if self.latin1 { "ISO-8859-1" } else { "UTF-8" }.into()),
            ("skip.header.line.count", self.header.to_string()),
            ("skip.footer.line.count", self.footer.to_string()),
        ];
        properties.extend(self.escaped.then(|| ("escape.delim", "\\".into())));
        let properties: Properties = properties.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let columns: Vec<_> = self.types.iter().map(|hive_type| Column::new("c", hive_type.clone())).collect();
        let options = Default::default();
        lazy_simple::open(&Descriptor {
            classes: Classes::TEXTFILE,
            properties: &properties,
            columns: &columns,
            options,
        })
        .unwrap()
    }

    /// Lines of values, with about `noise` of them damaged.
    pub(super) fn file(&self, rng: &mut StdRng, lines: usize, noise: f64) -> Vec<u8> {
        let mut file = if rng.random_bool(0.2) { "\u{feff}".into() } else { Vec::new() };
        let endings = pick::<&[&str]>(rng, &[&["\n"], &["\n"], &["\r\n"], &["\n", "\r", "\r\n"]]);
        for line in 0..lines {
            let fields = if rng.random_bool(noise) { rng.random_range(0..8) } else { self.types.len() };
            self.list(rng, self.types.iter().cycle().take(fields), 0, noise, &mut file);
            if line + 1 < lines || rng.random_bool(0.7) {
                file.extend(pick(rng, endings).bytes());
            }
        }
        // These two bytes would mark the file as UTF-16.
        if matches!(file[..], [0xfe, 0xff, ..] | [0xff, 0xfe, ..]) {
            file[0] = b'x';
        }
        file
    }

    fn list<'a>(
        &self,
        rng: &mut StdRng,
        types: impl Iterator<Item = &'a HiveType>,
        level: usize,
        noise: f64,
        out: &mut Vec<u8>,
    ) {
        for (position, hive_type) in types.enumerate() {
            out.extend((position > 0).then_some(self.separators[level]));
            self.value(rng, hive_type, level + 1, noise, out);
        }
    }

    fn value(&self, rng: &mut StdRng, hive_type: &HiveType, level: usize, noise: f64, out: &mut Vec<u8>) {
        let start = out.len();
        let count = pick(rng, &[0, 1, 2, 2, 3, 3, 3, if level == 1 { 20 } else { 1 }]);
        match hive_type {
            _ if rng.random_bool(noise / 2.0) => out.extend(pick(rng, &[self.null, ""]).bytes()),
            HiveType::Array(element) => self.list(rng, std::iter::repeat_n(&**element, count), level, noise, out),
            HiveType::Struct(_) => self.list(rng, hive_type.children().into_iter(), level, noise, out),
            HiveType::Map(..) => (0..count).for_each(|entry| {
                out.extend((entry > 0).then_some(self.separators[level]));
                self.list(rng, hive_type.children().into_iter(), level + 1, noise, out);
            }),
            HiveType::Union(members) => {
                let tag = rng.random_range(0..members.len());
                out.extend([b'0' + tag as u8, self.separators[level]]);
                self.value(rng, &members[tag], level + 1, noise, out);
            }
            _ => out.extend(primitive(rng, hive_type).bytes()),
        }
        while rng.random_bool(noise) {
            let at = rng.random_range(start..=out.len());
            let byte = pick(rng, b"\\\\\\09/:.--+eTn ,|\x01\x02\x03\xc3\xff");
            let end = out.len().min(at + rng.random_range(0..2));
            out.splice(at..end, rng.random_bool(0.8).then_some(byte));
        }
    }
}

fn random_type(rng: &mut StdRng, depth: usize) -> HiveType {
    let child = |rng: &mut StdRng| random_type(rng, depth - 1);
    match if depth == 0 { 4 } else { rng.random_range(0..7) } {
        0 => HiveType::array(child(rng)),
        1 => HiveType::map(pick(rng, &["string", "tinyint", "varchar(1)"]).parse().unwrap(), child(rng)),
        2 => HiveType::Struct(["a", "b"].map(|name| StructField::new(name, child(rng))).into()),
        3 => HiveType::Union(vec![child(rng), child(rng)]),
        4 => pick(rng, &PRIMITIVES).parse().unwrap(),
        _ => child(rng),
    }
}

fn digits(rng: &mut StdRng, most: usize) -> String {
    (0..rng.random_range(0..=most)).map(|_| char::from(pick(rng, b"000123456789999"))).collect()
}

fn primitive(rng: &mut StdRng, hive_type: &HiveType) -> String {
    const EDGES: [&str; 12] = [
        "127",
        "128",
        "32768",
        "2147483647",
        "2147483648",
        "9223372036854775807",
        "9223372036854775808",
        "18446744073709551616",
        "9007199254740993",
        "16777217",
        "1.000000059604644776",
        "0",
    ];
    let sign = pick(rng, &["", "", "-"]);
    let longest = pick(rng, &[2, 4, 9, 21]);
    let year = pick(rng, &[0, 1, 1900, 1970, 2000, 2024, 9999]).max(rng.random_range(-9999..9999));
    let date = format!("{year:04}-{:02}-{:02}", rng.random_range(0..14), rng.random_range(0..33));
    match hive_type {
        HiveType::Boolean => pick(rng, &["true", "FALSE", "t"]).into(),
        HiveType::Date => date,
        HiveType::Timestamp => {
            let [hour, minute, second] = [25, 61, 61].map(|limit| rng.random_range(0..limit));
            let fraction = if rng.random() { format!(".{}", digits(rng, 10)) } else { String::new() };
            format!("{date}{}{hour:02}:{minute:02}:{second:02}{fraction}", pick(rng, &[' ', ' ', 'T']))
        }
        _ if hive_type.is_text() => {
            let letters: Vec<char> = pick(rng, &["abc N", "abc N", "aé©語🐝 "]).chars().collect();
            (0..rng.random_range(0..=longest * 4)).map(|_| pick(rng, &letters)).collect()
        }
        _ if rng.random_bool(0.1) => format!("{sign}{}", pick(rng, &EDGES)),
        _ if hive_type.is_integer() => format!("{sign}{}", digits(rng, longest)),
        _ => {
            let scale = pick(rng, &[2, 3, 19]);
            format!("{sign}{}{}{}", digits(rng, longest), pick(rng, &[".", ".", ".", ""]), digits(rng, scale))
        }
    }
}
