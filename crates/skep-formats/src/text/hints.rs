//! Looks at a file's first lines for signs that its table describes it wrongly.

use std::sync::Arc;

use skep_types::{Column, HiveType};

use super::Block;
use crate::Hint;

const LINES: usize = 4;
/// Longer lines are not looked at, so that the cost for each file stays small.
pub(super) const LONGEST_LINE: usize = 8 << 10;
/// Only so many names of a header are looked for among all the columns.
const MOST_MISNAMED: usize = 16;
const USUAL_SEPARATORS: [u8; 5] = *b",\t;|\x01";

/// How a table's lines are cut into its columns.
pub(super) struct Separator {
    bytes: Vec<u8>,
    reads_quotes: bool,
    columns: Arc<[Column]>,
}

impl Separator {
    pub(super) fn plain(bytes: &[u8], columns: &Arc<[Column]>) -> Self {
        Self { bytes: bytes.into(), reads_quotes: false, columns: columns.clone() }
    }

    pub(super) fn quoted(bytes: &[u8], columns: &Arc<[Column]>) -> Self {
        Self { reads_quotes: true, ..Self::plain(bytes, columns) }
    }

    pub(super) fn is_ascii(&self) -> bool {
        self.bytes.is_ascii()
    }

    /// What a file's first block suggests, when `skipped` lines came before it, of which `header` was the last.
    pub(super) fn hints(&self, block: &Block, skipped: usize, header: &[u8]) -> Vec<Hint> {
        let mut hints = Vec::new();
        let lines = block.lines().take(LINES).take_while(|line| line.len() <= LONGEST_LINE);
        let lines: Vec<_> = lines.map(|line| &block.bytes[line]).collect();
        let cut = |separator: &[u8]| lines.iter().map(|line| fields(line, separator)).collect::<Vec<_>>();
        let mut rows = cut(&self.bytes);
        let width = self.columns.len();
        if width > 1 && lines.first().is_some_and(|line| line.starts_with(b"{\"") && line.ends_with(b"}")) {
            if !self.bytes.iter().all(|byte| byte.is_ascii_control() && lines[0].contains(byte)) {
                hints.push(Hint::Json);
            }
            return hints;
        }
        if rows.iter().all(|row| row.len() < width) {
            let is_whole = rows.iter().all(|row| row.len() == 1);
            let fits = |rows: &[Vec<&[u8]>]| match rows {
                [.., before, last] if is_whole && last.len() > 1 && before.len() == last.len() => true,
                _ => rows.iter().filter(|row| row.len() == width).count() * 2 >= rows.len().max(1),
            };
            let others = USUAL_SEPARATORS.iter().map(|byte| (*byte, cut(&[*byte])));
            let others = others.filter(|(byte, rows)| self.bytes != [*byte] && fits(rows));
            let misfit = |rows: &[Vec<&[u8]>]| rows.last().map(|row| row.len().abs_diff(width));
            if let Some((found, other)) = others.min_by_key(|(_, rows)| misfit(rows)) {
                hints.push(Hint::Separator { found: found.into(), is_csv: self.reads_quotes });
                rows = other;
            }
        }
        hints.extend(self.misplaced_name(&fields(header, &self.bytes)));
        let names = rows.iter().position(|row| self.names_columns(row));
        if let Some(line) = names.or_else(|| self.starts_with_words(&rows).then_some(0)) {
            hints.push(Hint::Header { lines: skipped + line + 1 });
        }
        let is_quoted = |field: &&[u8]| matches!(field, [b'"', .., b'"']);
        if !self.reads_quotes && self.bytes != [1] && rows.iter().filter(|row| row.len() > 1).flatten().any(is_quoted) {
            hints.push(Hint::Quotes);
        }
        hints
    }

    /// The first field of a header that names another column than its own.
    fn misplaced_name(&self, header: &[&[u8]]) -> Option<Hint> {
        let columns = || self.columns.iter().map(|column| letters(column.name.as_bytes()));
        let misnamed =
            header.iter().zip(columns()).enumerate().filter(|(_, (field, own))| !letters(field).eq(own.clone()));
        misnamed.take(MOST_MISNAMED).find_map(|(field, (name, _))| {
            Some(Hint::Order { field, column: columns().position(|column| column.eq(letters(name)))? })
        })
    }

    /// Whether most fields are their columns' names. One letter, as in `\N`, may well be chance.
    fn names_columns(&self, row: &[&[u8]]) -> bool {
        let same = |(field, column): &(&&[u8], &Column)| letters(field).eq(letters(column.name.as_bytes()));
        let named = row.iter().zip(self.columns.iter()).filter(same);
        named.clone().count() * 2 > self.columns.len() && named.flat_map(|(field, _)| letters(field)).count() > 1
    }

    /// Whether the first row is all words, though the second has digits where the table has numbers or dates.
    fn starts_with_words(&self, rows: &[Vec<&[u8]>]) -> bool {
        let [first, second, ..] = rows else { return false };
        let initial = |field: &[u8]| field.iter().copied().find(|byte| !b"\" -".contains(byte)).unwrap_or(0);
        let is_word = |field: &&[u8]| initial(field).is_ascii_alphabetic() || !initial(field).is_ascii();
        let stands_for_value = |field: &&[u8]| {
            ["null", "na", "n/a", "nan", "infinity"].iter().any(|word| field.eq_ignore_ascii_case(word.as_bytes()))
        };
        let has_digits = |hive_type: &HiveType| {
            hive_type.is_primitive()
                && !hive_type.is_text()
                && !matches!(hive_type, HiveType::Boolean | HiveType::Binary)
        };
        let mut typed = second.iter().zip(self.columns.iter()).filter(|(_, column)| has_digits(&column.hive_type));
        first.len() == second.len()
            && first.iter().all(|field| is_word(field) && !stands_for_value(field))
            && typed.any(|(field, _)| initial(field).is_ascii_digit())
    }
}

/// Cuts a line at each separator that is outside double quotes.
fn fields<'a>(line: &'a [u8], separator: &[u8]) -> Vec<&'a [u8]> {
    let (mut fields, mut start, mut quoted) = (Vec::new(), 0, false);
    for (at, byte) in line.iter().enumerate() {
        if *byte == b'"' && line.get(start) == Some(&b'"') {
            quoted = !quoted;
        } else if separator.first() == Some(byte) && !quoted && at >= start && line[at..].starts_with(separator) {
            fields.push(&line[start..at]);
            start = at + separator.len();
        }
    }
    fields.push(&line[start..]);
    fields
}

/// A name without its letter case and punctuation.
fn letters(name: &[u8]) -> impl Iterator<Item = u8> + Clone {
    name.iter().filter(|byte| !byte.is_ascii() || byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}
