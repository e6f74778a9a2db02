//! Compares answers, and writes the differences as a case file.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use super::TABLES;
use super::answers::{Answer, statement};
use super::generator::{Case, Form};

/// How a run's cases came out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Both engines gave the same values and types.
    pub agreed: usize,
    /// Skep gave what Hive gives with its cost-based optimizer off, but not with it on.
    pub contested: usize,
    /// Both refused.
    pub both_refused: usize,
    /// Hive refused or failed, and Skep answered.
    pub only_hive_refused: usize,
    /// Skep gave other values or types, refused what Hive answered, ended or hung.
    pub differed: usize,
    /// The case differed, and so did one of its operands alone.
    pub followed: usize,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { agreed, contested, both_refused, only_hive_refused, differed, followed } = self;
        write!(
            f,
            "{agreed} agree, and {contested} more with Hive's optimizer off; \
             {both_refused} are refused by both, {only_hive_refused} by Hive alone; \
             {differed} differ, and {followed} more have an operand that differs"
        )
    }
}

/// The differences of a run. It prints as a case file whose expected answers are Hive's.
#[derive(Debug, Default)]
pub struct Findings {
    counts: Counts,
    list_refusals: bool,
    /// Cases that differ or have a part that does. Nothing made of them is a minimal difference.
    tainted: HashSet<String>,
    records: BTreeMap<String, Vec<String>>,
}

impl Findings {
    pub(super) fn new(list_refusals: bool) -> Self {
        Self { list_refusals, ..Self::default() }
    }

    /// How the cases came out.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// Takes a case on which Hive's two planners disagree, and Skep sides with the plain one.
    pub(super) fn add_contested(&mut self, case: &Case) {
        self.counts.contested += 1;
        self.tainted.insert(case.text.clone());
    }

    /// Takes the two answers to a case. Its operands have been added before.
    pub(super) fn add(&mut self, case: &Case, hive: &Answer, skep: &Answer) {
        let inherits = case.operands.iter().any(|operand| self.tainted.contains(operand));
        let (count, differs, listed) = match (hive, skep) {
            (Answer::Rows(_), _) if hive == skep => (&mut self.counts.agreed, false, false),
            (Answer::Rows(_), _) | (_, Answer::Ended(_)) if inherits => (&mut self.counts.followed, true, false),
            (Answer::Rows(_), _) | (_, Answer::Ended(_)) => (&mut self.counts.differed, true, true),
            (_, Answer::Refused(_)) => (&mut self.counts.both_refused, false, false),
            (_, Answer::Rows(_)) => (&mut self.counts.only_hive_refused, false, self.list_refusals),
        };
        *count += 1;
        if differs || inherits {
            self.tainted.insert(case.text.clone());
        }
        if listed {
            self.records.entry(case.group.clone()).or_default().push(record(case, hive, skep));
        }
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.records.is_empty() {
            f.write_str(TABLES)?;
        }
        for (group, records) in &self.records {
            writeln!(f, "\n# {group} ({})", records.len())?;
            let mut simplest_first: Vec<&String> = records.iter().collect();
            simplest_first.sort_by_key(|record| record.lines().nth(2).map(str::len));
            simplest_first.iter().try_for_each(|record| writeln!(f, "\n{record}"))?;
        }
        Ok(())
    }
}

/// A record that Hive passes and Skep fails. It starts with one line of comment, and its statement is the third line.
fn record(case: &Case, hive: &Answer, skep: &Answer) -> String {
    let whole = statement(&[case]);
    let said = match skep {
        Answer::Rows(rows) => rows.join(" / "),
        Answer::Refused(message) | Answer::Ended(message) => message.clone(),
    };
    let expected = match hive {
        Answer::Rows(rows) => rows,
        Answer::Refused(why) | Answer::Ended(why) => {
            return format!("# Hive: {why} Skep: {said}\nstatement error\n{whole}");
        }
    };
    if let (Form::Expression, Answer::Rows(got)) = (case.form, skep)
        && let Some((wanted, got)) = expected.iter().zip(got).find(|(wanted, got)| wanted != got)
        && let Some((id, _)) = wanted.split_once('\t').filter(|(id, _)| id.parse::<u8>().is_ok())
    {
        return format!("# Skep: {got}\nquery T\n{whole} WHERE id = {id}\n----\n{wanted}");
    }
    let rows: String = expected.iter().map(|row| format!("\n{row}")).collect();
    format!("# Skep: {said}\nquery T rowsort\n{whole}\n----{rows}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(text: &str, operands: &[&str]) -> Case {
        let operands = operands.iter().map(|&operand| operand.into()).collect();
        Case { form: Form::Expression, text: text.into(), group: text[..3].into(), operands }
    }

    fn rows(second: &str) -> Answer {
        Answer::Rows(vec!["0\tNULL\tint".into(), format!("1\t{second}\tint")])
    }

    #[test]
    fn only_the_innermost_difference_is_listed_with_its_first_differing_row() {
        let mut findings = Findings::new(false);
        findings.add(&case("abs(i)", &["i"]), &rows("1"), &rows("-1"));
        findings.add(&case("exp(abs(i))", &["abs(i)"]), &rows("2"), &rows("2"));
        findings.add(&case("sin(exp(abs(i)))", &["exp(abs(i))"]), &rows("3"), &rows("4"));
        assert_eq!(findings.counts(), Counts { agreed: 1, differed: 1, followed: 1, ..Counts::default() });
        assert_eq!(
            findings.to_string().strip_prefix(TABLES).unwrap(),
            "\n# abs (1)\n\n# Skep: 1\t-1\tint\nquery T\n\
             SELECT id, abs(i), typeof(abs(i)) FROM edge WHERE id = 1\n----\n1\t1\tint\n"
        );
    }

    #[test]
    fn accepting_what_hive_refuses_is_counted_apart_but_a_crash_is_a_difference() {
        let refused = Answer::Refused("no".into());
        let mut findings = Findings::new(false);
        findings.add(&case("abs(b)", &[]), &refused, &rows("1"));
        findings.add(&case("abs(m)", &[]), &refused, &refused);
        assert_eq!(findings.to_string(), "");
        findings.add(&case("abs(s)", &[]), &refused, &Answer::Ended("panic".into()));
        findings.add(&case("abs(c)", &[]), &rows("1"), &refused);
        assert_eq!(
            findings.counts(),
            Counts { both_refused: 1, only_hive_refused: 1, differed: 2, ..Counts::default() }
        );
    }
}
