//! Runs one record and compares what it printed with what it expects.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use regex::RegexBuilder;

use super::record::{Kind, Record};
use crate::shell::{Reply, Shell};

const WILDCARD: &str = "<slt:ignore>";
const SCRATCH_FOLDER: &str = "__DIR__";
const CASE_FOLDER: &str = "__HERE__";
const ROWS_SHOWN: usize = 40;

/// How a record fared.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Passed,
    /// It ran, and printed these rows instead of the expected ones.
    OtherRows(Vec<String>),
    /// It failed where it should work, or the reverse.
    Wrong(String),
}

/// Runs `record` of a file in the folder `here`. An error means that the engine is of no more use.
pub(crate) fn check(record: &Record, shell: &mut Shell, here: &Path) -> Result<Verdict> {
    let scratch = shell.folder().display().to_string();
    let text = record.body.replace(SCRATCH_FOLDER, &scratch).replace(CASE_FOLDER, &here.display().to_string());
    let reply = match record.kind {
        Kind::System => shell.with_files(|folder| bash(&text, folder))?,
        _ => shell.run(&text)?,
    };
    let rows = match (&record.kind, reply) {
        (Kind::Error(pattern), Err(error)) if pattern.is_match(&error) => return Ok(Verdict::Passed),
        (Kind::Error(pattern), reply) => {
            let got = reply.err().unwrap_or_else(|| "none".into());
            return Ok(Verdict::Wrong(format!("expected an error /{pattern}/, got: {got}")));
        }
        (_, Err(error)) => return Ok(Verdict::Wrong(error)),
        (_, Ok(rows)) => rows,
    };
    let mut rows: Vec<String> = rows.iter().map(|row| visible(&row.replace(&scratch, SCRATCH_FOLDER))).collect();
    if matches!(record.kind, Kind::Query { sorted: true }) {
        rows.sort();
    }
    let passed = match &record.expected {
        Some(expected) => matches(expected, &rows)?,
        None => !matches!(record.kind, Kind::Query { .. }),
    };
    Ok(if passed { Verdict::Passed } else { Verdict::OtherRows(rows) })
}

/// A row as a case file writes it, where a blank line would end the record and editors trim spaces.
pub(crate) fn visible(row: &str) -> String {
    let cells: Vec<&str> = row.split('\t').map(|cell| if cell.is_empty() { "(empty)" } else { cell }).collect();
    match cells.join("\t").replace('\r', "\\r").trim_end_matches(' ') {
        "" => "(blank)".into(),
        row => row.into(),
    }
}

/// Whether recording over these rows would lose a wildcard.
pub(crate) fn has_wildcard(expected: &[String]) -> bool {
    expected.iter().any(|row| row.contains(WILDCARD))
}

/// Both sets of rows, from a little before the first place where they differ.
pub(crate) fn contrast(expected: &[String], got: &[String]) -> String {
    let skipped = expected.iter().zip(got).take_while(|(a, b)| a == b).count().saturating_sub(ROWS_SHOWN / 2);
    let list = |title: &str, rows: &[String]| {
        let shown: String = rows.iter().skip(skipped).take(ROWS_SHOWN).map(|row| format!("\n  {row}")).collect();
        let part = if rows.len() > ROWS_SHOWN { format!(", from row {}", skipped + 1) } else { String::new() };
        format!("{title} {} rows{part}:{shown}", rows.len())
    };
    format!("{}\n{}", list("expected", expected), list("got", got))
}

fn matches(expected: &[String], rows: &[String]) -> Result<bool> {
    let expected = expected.iter().map(|row| row.trim_end_matches(' ')).collect::<Vec<_>>().join("\n");
    let pattern = expected.split(WILDCARD).map(regex::escape).collect::<Vec<_>>().join(".*");
    Ok(RegexBuilder::new(&format!("^{pattern}$")).dot_matches_new_line(true).build()?.is_match(&rows.join("\n")))
}

fn bash(script: &str, folder: &Path) -> Result<Reply> {
    let mut command = Command::new("bash");
    command.args(["-eo", "pipefail", "-c", script]).current_dir(folder).env("LC_ALL", "C.UTF-8");
    let output = command.output().context("starting bash")?;
    Ok(if output.status.success() {
        let printed = String::from_utf8_lossy(&output.stdout).replace("\r\n", "\n");
        Ok(printed.split_terminator(['\n', '\r']).map(str::to_owned).collect())
    } else {
        Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(expected: &[&str], rows: &[&str]) -> bool {
        let owned = |rows: &[&str]| rows.iter().map(|&row| row.to_owned()).collect::<Vec<_>>();
        matches(&owned(expected), &owned(rows)).unwrap()
    }

    #[test]
    fn a_wildcard_spans_rows_and_nothing_else_is_a_pattern() {
        assert!(fits(&["a<slt:ignore>d"], &["ab", "cd"]));
        assert!(!fits(&["a<slt:ignore>c"], &["ab", "cd"]));
        assert!(!fits(&["a.c"], &["abc"]));
        assert!(!fits(&["a"], &["a", "a"]));
        assert!(!fits(&[], &["a"]));
    }

    #[test]
    fn what_cannot_be_seen_is_spelled_out() {
        assert_eq!(visible("\ta\r\t"), "(empty)\ta\\r\t(empty)");
        assert_eq!(visible("   "), "(blank)");
        assert_eq!(visible(" a  "), " a");
    }
}
