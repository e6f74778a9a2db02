//! The syntax of case files.
//!
//! The `sqllogictest` crate's parser does not fit: it ends a command's output at two blank lines, not at one.

use std::fmt;

use anyhow::{Context, Result, bail};
use regex::{Regex, RegexBuilder};

/// What a record runs, and what it expects of it.
#[derive(Clone, Debug)]
pub(crate) enum Kind {
    /// Nothing: the record is only comments.
    Comment,
    /// `statement ok`
    Statement,
    /// `statement error [PATTERN]`
    Error(Regex),
    /// `query T [rowsort]`
    Query { sorted: bool },
    /// `system ok`
    System,
}

impl Kind {
    fn parse(head: &str) -> Result<Self> {
        if let Some(pattern) = head.strip_prefix("statement error") {
            return Ok(Self::Error(RegexBuilder::new(pattern.trim()).case_insensitive(true).build()?));
        }
        Ok(match head {
            "statement ok" => Self::Statement,
            "system ok" => Self::System,
            _ if head.starts_with("query ") => Self::Query { sorted: head.contains("rowsort") },
            _ => bail!("unknown record: {head}"),
        })
    }
}

/// The lines between two blank lines.
#[derive(Clone, Debug)]
pub(crate) struct Record {
    /// The number of its first line, from 1.
    pub(crate) line: usize,
    /// Comments, conditions and the line that names the kind.
    preamble: Vec<String>,
    pub(crate) kind: Kind,
    /// The statement or command.
    pub(crate) body: String,
    /// The lines after `----`.
    pub(crate) expected: Option<Vec<String>>,
}

/// Splits a file into records. An error starts with the number of the line.
pub(crate) fn parse(text: &str) -> Result<Vec<Record>> {
    let lines: Vec<&str> = text.lines().collect();
    let mut records = Vec::new();
    let mut line = 1;
    for block in lines.split(|line| line.is_empty()) {
        if !block.is_empty() {
            records.push(Record::parse(line, block).with_context(|| format!("line {line}"))?);
        }
        line += block.len() + 1;
    }
    Ok(records)
}

/// The text of a file that holds `records`.
pub(crate) fn print(records: &[Record]) -> String {
    records.iter().map(Record::to_string).collect::<Vec<_>>().join("\n")
}

impl Record {
    fn parse(line: usize, block: &[&str]) -> Result<Self> {
        let owned = |lines: &[&str]| lines.iter().map(|&line| line.to_owned()).collect();
        let is_head = |line: &&str| !["#", "onlyif ", "skipif "].iter().any(|start| line.starts_with(start));
        let (kind, (preamble, rest)) = match block.iter().position(is_head) {
            Some(at) => (Kind::parse(block[at])?, block.split_at(at + 1)),
            None => (Kind::Comment, (block, &[][..])),
        };
        let mut parts = rest.splitn(2, |&line| line == "----");
        let body = parts.next().unwrap_or_default().join("\n");
        Ok(Self { line, preamble: owned(preamble), kind, body, expected: parts.next().map(owned) })
    }

    /// Whether the engine with this label runs the record.
    pub(crate) fn applies_to(&self, labels: &[&str]) -> bool {
        let allows = |line: &String| match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["onlyif", name, ..] => labels.contains(&name),
            ["skipif", name, ..] => !labels.contains(&name),
            _ => true,
        };
        !matches!(self.kind, Kind::Comment) && self.preamble.iter().all(allows)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let answer = self.expected.iter().flat_map(|rows| ["----"].into_iter().chain(rows.iter().map(String::as_str)));
        let mut lines = self.preamble.iter().map(String::as_str).chain(self.body.lines()).chain(answer);
        lines.try_for_each(|line| writeln!(f, "{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "# About the file.\n\n# Why.\nonlyif hive\nstatement error no .* table\nDROP TABLE\nt\n\n\
        system ok\nls\n----\na\n\nskipif hive\nquery T rowsort\nSELECT 1\n----\n";

    #[test]
    fn printing_gives_back_the_file() {
        assert_eq!(print(&parse(FILE).unwrap()), FILE);
    }

    #[test]
    fn conditions_pick_the_records_of_an_engine() {
        let lines = |label| -> Vec<usize> {
            parse(FILE).unwrap().iter().filter(|record| record.applies_to(&[label])).map(|record| record.line).collect()
        };
        assert_eq!(lines("hive"), [3, 9]);
        assert_eq!(lines("skep"), [9, 14]);
    }

    #[test]
    fn an_unknown_record_is_refused_with_its_line() {
        let error = parse("# Fine.\n\n\nstatement okay\nSELECT 1\n").unwrap_err();
        assert_eq!(format!("{error:#}"), "line 4: unknown record: statement okay");
    }
}
