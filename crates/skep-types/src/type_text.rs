//! The Metastore's spelling of types, written and read.

use std::fmt;
use std::str::FromStr;

use crate::{Error, HiveType, MAX_TYPE_DEPTH, StructField};

/// Types that are one fixed phrase. The first spelling of a type is the one that is printed.
const PLAIN_TYPES: [(&str, HiveType); 16] = [
    ("void", HiveType::Void),
    ("boolean", HiveType::Boolean),
    ("tinyint", HiveType::TinyInt),
    ("smallint", HiveType::SmallInt),
    ("int", HiveType::Int),
    ("integer", HiveType::Int),
    ("bigint", HiveType::BigInt),
    ("float", HiveType::Float),
    ("double", HiveType::Double),
    ("string", HiveType::String),
    ("binary", HiveType::Binary),
    ("date", HiveType::Date),
    ("timestamp", HiveType::Timestamp),
    ("timestamp with local time zone", HiveType::TimestampLocalTz),
    ("interval_year_month", HiveType::IntervalYearMonth),
    ("interval_day_time", HiveType::IntervalDayTime),
];

const PUNCTUATION: [char; 7] = ['<', '>', '(', ')', ',', ':', '`'];

impl fmt::Display for HiveType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            Self::Varchar(length) => write!(f, "varchar({length})"),
            Self::Char(length) => write!(f, "char({length})"),
            Self::Array(element) => write!(f, "array<{element}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => write_members(f, "struct", fields),
            Self::Union(members) => write_members(f, "uniontype", members),
            plain => f.write_str(PLAIN_TYPES.iter().find(|(_, known)| known == plain).ok_or(fmt::Error)?.0),
        }
    }
}

impl fmt::Display for StructField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, hive_type } = self;
        if name.is_empty() || name.contains(PUNCTUATION) || name.trim() != name {
            write!(f, "`{}`:{hive_type}", name.replace('`', "``"))
        } else {
            write!(f, "{name}:{hive_type}")
        }
    }
}

fn write_members(f: &mut fmt::Formatter<'_>, name: &str, members: &[impl fmt::Display]) -> fmt::Result {
    write!(f, "{name}<")?;
    for (at, member) in members.iter().enumerate() {
        write!(f, "{}{member}", if at == 0 { "" } else { "," })?;
    }
    f.write_str(">")
}

impl FromStr for HiveType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut reader = TypeReader { text, rest: text };
        let hive_type = reader.hive_type(0)?;
        if reader.rest.trim().is_empty() { Ok(hive_type) } else { Err(reader.expected("the end")) }
    }
}

impl TryFrom<String> for HiveType {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<HiveType> for String {
    fn from(hive_type: HiveType) -> Self {
        hive_type.to_string()
    }
}

struct TypeReader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> TypeReader<'a> {
    fn hive_type(&mut self, depth: usize) -> Result<HiveType, Error> {
        if depth > MAX_TYPE_DEPTH {
            return Err(self.invalid(format!("it is nested more than {MAX_TYPE_DEPTH} deep")));
        }
        let name = self.phrase().to_ascii_lowercase();
        let inner = |reader: &mut Self| reader.hive_type(depth + 1);
        match name.as_str() {
            "decimal" | "varchar" | "char" => match (name.as_str(), &self.parameters()?[..]) {
                ("decimal", []) => Ok(HiveType::DEFAULT_DECIMAL),
                ("decimal", &[precision]) => HiveType::decimal(precision, 0),
                ("decimal", &[precision, scale]) => HiveType::decimal(precision, scale),
                ("varchar", &[length]) => HiveType::varchar(length),
                ("char", &[length]) => HiveType::char(length),
                _ => Err(self.invalid(format!("{name} has the wrong number of parameters"))),
            },
            "array" => self.exactly(inner).map(|[element]| HiveType::array(element)),
            "map" => self.exactly(inner).map(|[key, value]| HiveType::map(key, value)),
            "uniontype" => self.list('<', '>', inner).map(HiveType::Union),
            "struct" => {
                let field = |reader: &mut Self| Ok(StructField::new(reader.field_name()?, inner(reader)?));
                self.list('<', '>', field).map(HiveType::Struct)
            }
            _ => match PLAIN_TYPES.iter().find(|(spelling, _)| *spelling == name) {
                Some((_, plain)) => Ok(plain.clone()),
                None => Err(self.invalid(format!("`{name}` is not a type"))),
            },
        }
    }

    fn parameters(&mut self) -> Result<Vec<u64>, Error> {
        if !self.rest.starts_with('(') {
            return Ok(Vec::new());
        }
        self.list('(', ')', |reader| reader.phrase().parse().map_err(|_| reader.expected("a number")))
    }

    fn field_name(&mut self) -> Result<String, Error> {
        let mut quoted_runs = Vec::new();
        while self.take('`') {
            let (run, rest) = self.rest.split_once('`').ok_or_else(|| self.expected("a closing backquote"))?;
            quoted_runs.push(run);
            self.rest = rest;
        }
        let name = if quoted_runs.is_empty() { self.phrase().to_owned() } else { quoted_runs.join("`") };
        if self.take(':') { Ok(name) } else { Err(self.expected("`:`")) }
    }

    fn exactly<const N: usize>(
        &mut self,
        member: impl Fn(&mut Self) -> Result<HiveType, Error>,
    ) -> Result<[HiveType; N], Error> {
        self.list('<', '>', member)?.try_into().map_err(|_| self.invalid(format!("expected {N} between < and >")))
    }

    fn list<T>(
        &mut self,
        open: char,
        close: char,
        item: impl Fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        if !self.take(open) {
            return Err(self.expected(&format!("`{open}`")));
        }
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() && !self.take(',') {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The text up to the next punctuation.
    fn phrase(&mut self) -> &'a str {
        let (phrase, rest) = self.rest.split_at(self.rest.find(PUNCTUATION).unwrap_or(self.rest.len()));
        self.rest = rest;
        phrase.trim()
    }

    fn take(&mut self, mark: char) -> bool {
        self.rest.trim_start().strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        self.invalid(format!("expected {what} at position {}", self.text.len() - self.rest.len()))
    }

    fn invalid(&self, reason: String) -> Error {
        Error::InvalidType { text: self.text.chars().take(200).collect(), reason }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printed_types_read_back() {
        for text in [
            "timestamp with local time zone",
            "array<struct<Side:char(1),queen name:varchar(20)>>",
            "map<string,uniontype<int,decimal(38,38)>>",
            "struct<`a:b`:int,`c``d`:void,``:date>",
            "struct<>",
        ] {
            assert_eq!(text.parse::<HiveType>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn other_spellings_print_in_the_metastore_form() {
        let hive_type: HiveType = " MAP< Integer , DECIMAL > ".parse().unwrap();
        assert_eq!(hive_type.to_string(), "map<int,decimal(10,0)>");
    }

    #[test]
    fn bad_types_are_refused_with_the_rule() {
        let too_deep = "array<".repeat(100_000);
        for (text, reason) in [
            ("decimal(39,0)", "from 1 to 38"),
            ("decimal(2,3)", "scale no larger"),
            ("char(256)", "from 1 to 255"),
            ("varchar(0)", "from 1 to 65535"),
            ("varchar", "number of parameters"),
            ("map<int>", "expected 2"),
            ("array<int", "expected `,` or `>`"),
            ("text", "not a type"),
            ("int>", "expected the end"),
            (&too_deep, "more than 200 deep"),
        ] {
            let message = text.parse::<HiveType>().unwrap_err().to_string();
            assert!(message.contains(reason), "{message}");
        }
    }
}
