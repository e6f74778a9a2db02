//! The plainest reader that could be right: a byte at a time, with only the exact parsers. It gives cells as JSON.

use std::collections::HashSet;

use skep_types::HiveType;

use super::generate::Table;
use crate::value::*;

/// Each row's offset and cells, and how many values of each column did not parse.
pub(super) fn read(table: &Table, file: &[u8]) -> (Vec<Vec<String>>, Vec<u64>) {
    let mut lines = lines(file);
    lines.truncate(lines.len().saturating_sub(table.footer));
    let mut readers: Vec<_> = table.types.iter().map(|_| Reader { table, unparsed: 0 }).collect();
    let row = |(offset, line): &(usize, &[u8])| {
        let latin1: String = line.iter().map(|byte| char::from(*byte)).collect();
        let line = if table.latin1 { latin1.as_bytes() } else { line };
        let most = if table.takes_rest { table.types.len() } else { usize::MAX };
        let fields = readers[0].split(line, 0, most);
        let cell =
            |(column, reader): (usize, &mut Reader)| reader.value(fields.get(column).copied(), &table.types[column], 1);
        readers
            .iter_mut()
            .enumerate()
            .map(cell)
            .map(|cell| show_strays(&cell).into())
            .chain([offset.to_string()])
            .collect()
    };
    let rows = lines.iter().skip(table.header).map(row).collect();
    (rows, readers.iter().map(|reader| reader.unparsed).collect())
}

fn lines(file: &[u8]) -> Vec<(usize, &[u8])> {
    let mut lines = Vec::new();
    let mut start = if file.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    while start < file.len() {
        let end = (start..file.len()).find(|at| b"\r\n".contains(&file[*at])).unwrap_or(file.len());
        lines.push((start, &file[start..end]));
        start = end + if file[end..].starts_with(b"\r\n") { 2 } else { 1 };
    }
    lines
}

struct Reader<'a> {
    table: &'a Table,
    unparsed: u64,
}

impl Reader<'_> {
    fn split<'t>(&self, text: &'t [u8], level: usize, most: usize) -> Vec<&'t [u8]> {
        let (mut pieces, mut start, mut at) = (Vec::new(), 0, 0);
        while at < text.len() && pieces.len() + 1 < most {
            if text[at] == self.table.separators[level] {
                pieces.push(&text[start..at]);
                start = at + 1;
            } else if self.table.escaped && text[at] == b'\\' {
                at += 1;
            }
            at += 1;
        }
        pieces.push(&text[start..]);
        pieces
    }

    fn value(&mut self, field: Option<&[u8]>, hive_type: &HiveType, level: usize) -> String {
        let Some(field) = field.filter(|field| *field != self.table.null.as_bytes()) else { return "null".into() };
        let pieces = self.split(field, level, usize::MAX);
        let items = if field.is_empty() { &[] } else { pieces.as_slice() };
        let value = match hive_type {
            HiveType::Array(element) => {
                let elements: Vec<_> = items.iter().map(|item| self.value(Some(item), element, level + 1)).collect();
                Some(format!("[{}]", elements.join(",")))
            }
            HiveType::Map(key_type, value_type) => {
                let (mut entries, mut seen) = (Vec::new(), HashSet::new());
                for item in items {
                    let pair = self.split(item, level + 1, 2);
                    let key = self.value(Some(pair[0]), key_type, level + 2);
                    if key != "null" && seen.insert(key.clone()) {
                        let key = if key.starts_with('"') { key } else { format!("\"{key}\"") };
                        entries.push(format!("{key}:{}", self.value(pair.get(1).copied(), value_type, level + 2)));
                    }
                }
                Some(format!("{{{}}}", entries.join(",")))
            }
            HiveType::Struct(fields) => {
                let mut entries = Vec::new();
                for (position, field) in fields.iter().enumerate() {
                    let value = self.value(pieces.get(position).copied(), &field.hive_type, level + 1);
                    entries.push(format!("\"{}\":{value}", field.name));
                }
                Some(format!("{{{}}}", entries.join(",")))
            }
            HiveType::Union(members) => self.union(field, members, level),
            _ => self.primitive(field, hive_type),
        };
        self.unparsed += u64::from(value.is_none() && !field.is_empty());
        value.unwrap_or("null".into())
    }

    fn union(&mut self, field: &[u8], members: &[HiveType], level: usize) -> Option<String> {
        let [tag, value] = self.split(field, level, 2)[..] else { return None };
        let tag: usize = parse_integer(tag)?;
        Some(format!("{{\"{tag}\":{}}}", self.value(Some(value), members.get(tag)?, level + 1)))
    }

    fn primitive(&self, field: &[u8], hive_type: &HiveType) -> Option<String> {
        let text = &mut Vec::new();
        match *hive_type {
            HiveType::Boolean => write_boolean(text, parse_boolean(field)?),
            HiveType::TinyInt => write_integer(text, parse_integer::<i8>(field)?.into()),
            HiveType::SmallInt => write_integer(text, parse_integer::<i16>(field)?.into()),
            HiveType::Int => write_integer(text, parse_integer::<i32>(field)?.into()),
            HiveType::BigInt => write_integer(text, parse_integer(field)?),
            HiveType::Float => write_float(text, parse_float(field)?),
            HiveType::Double => write_double(text, parse_double(field)?),
            HiveType::Decimal { precision, scale } => {
                write_decimal(text, parse_decimal(field, precision, scale)?, scale)
            }
            HiveType::Date => write_date(text, parse_date(field).filter(|_| field.len() >= 8)?),
            HiveType::Timestamp => write_timestamp(text, parse_timestamp(field)?),
            HiveType::String => text.extend(self.string(field).bytes()),
            HiveType::Varchar(length) => text.extend(truncate_chars(&self.string(field), length.into()).bytes()),
            HiveType::Char(length) => write_char(text, char_value(&self.string(field), length.into()), length.into()),
            _ => panic!("the generator makes no {hive_type}"),
        }
        let text = str::from_utf8(text).unwrap();
        let bare = (hive_type.is_numeric() && !text.ends_with(['N', 'y'])) || *hive_type == HiveType::Boolean;
        Some(if bare { text.into() } else { serde_json::to_string(text).unwrap() })
    }

    fn string(&self, mut field: &[u8]) -> String {
        let mut bytes = Vec::new();
        while !field.is_empty() {
            let (byte, length) = match (self.table.escaped, field) {
                (true, [b'\\', b'n', ..]) => (b'\n', 2),
                (true, [b'\\', b'r', ..]) => (b'\r', 2),
                (true, [b'\\', next, ..]) => (*next, 2),
                _ => (field[0], 1),
            };
            bytes.push(byte);
            field = &field[length..];
        }
        keep_strays(&bytes).into()
    }
}
