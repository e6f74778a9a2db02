//! Compares answers, and writes the differences as a case file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use anyhow::Result;

use super::answers::{Answer, statement};
use super::generator::{Case, Form};
use super::{TABLES, explained};

/// How a run's cases came out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// Both engines gave the same values and types.
    pub(crate) agreed: usize,
    /// Skep gave what Hive gives with its cost-based optimizer off, but not with it on.
    pub(crate) contested: usize,
    /// Both refused.
    pub(crate) both_refused: usize,
    /// Hive refused or failed, and Skep answered.
    pub(crate) only_hive_refused: usize,
    /// Skep differed only in ways that `docs/compatibility.md` explains.
    pub(crate) explained: usize,
    /// Skep gave other values or types, refused what Hive answered, ended or hung.
    pub(crate) differed: usize,
    /// The case differed only in rows in which one of its operands does.
    pub(crate) followed: usize,
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { agreed, contested, both_refused, only_hive_refused, explained, differed, followed } = self;
        write!(
            f,
            "{agreed} agree, and {contested} more with Hive's optimizer off; \
             {both_refused} are refused by both, {only_hive_refused} by Hive alone; \
             {explained} differ as documented, {followed} through an operand, and {differed} otherwise"
        )
    }
}

/// The differences of a run. It prints as a case file whose expected answers are Hive's.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    counts: Counts,
    list_refusals: bool,
    /// The rows in which a case or a part of it differs. Nothing made of it is a minimal difference there.
    tainted: HashMap<String, BTreeSet<usize>>,
    topics: BTreeMap<&'static str, usize>,
    records: BTreeMap<String, Vec<String>>,
}

impl Findings {
    pub(super) fn new(list_refusals: bool) -> Self {
        Self { list_refusals, ..Self::default() }
    }

    /// How the cases came out.
    pub(crate) fn counts(&self) -> Counts {
        self.counts
    }

    /// How many cases each topic of `docs/compatibility.md` explains.
    pub(crate) fn topics(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.topics.iter().map(|(topic, count)| (*topic, *count))
    }

    /// Takes the two answers to a case. Its operands have been added before. `plain` asks Hive with its optimizer off.
    pub(super) fn add(
        &mut self,
        case: &Case,
        hive: &Answer,
        skep: &Answer,
        plain: impl FnOnce() -> Result<Answer>,
    ) -> Result<()> {
        let inherited: BTreeSet<usize> =
            case.operands.iter().filter_map(|operand| self.tainted.get(operand)).flatten().copied().collect();
        let differing = match (hive, skep) {
            (Answer::Rows(_), _) | (_, Answer::Ended(_)) => differing_rows(hive, skep),
            (_, Answer::Refused(_)) => {
                self.counts.both_refused += 1;
                return Ok(());
            }
            (_, Answer::Rows(_)) => {
                self.counts.only_hive_refused += 1;
                if self.list_refusals {
                    self.list(case, hive, skep, 0);
                }
                return Ok(());
            }
        };
        let own = &differing - &inherited;
        if differing.is_empty() {
            self.counts.agreed += 1;
        } else if let Answer::Ended(_) = skep {
            self.counts.differed += 1;
            self.list(case, hive, skep, 0);
        } else if own.is_empty() {
            self.counts.followed += 1;
        } else {
            self.judge(case, hive, skep, &own & &differing_rows(&plain()?, skep));
        }
        self.tainted.insert(case.text.clone(), &differing | &inherited);
        Ok(())
    }

    /// Counts a case by the rows in which Skep agrees with neither of Hive's planners.
    fn judge(&mut self, case: &Case, hive: &Answer, skep: &Answer, rows: BTreeSet<usize>) {
        let topic_of = |at: usize| explained::topic(&case.text, row(hive, at), row(skep, at)).ok_or(at);
        match rows.into_iter().map(topic_of).collect::<Result<BTreeSet<_>, _>>() {
            Ok(topics) if topics.is_empty() => self.counts.contested += 1,
            Ok(topics) => {
                self.counts.explained += 1;
                topics.into_iter().for_each(|topic| *self.topics.entry(topic).or_default() += 1);
            }
            Err(unexplained) => {
                self.counts.differed += 1;
                self.list(case, hive, skep, unexplained);
            }
        }
    }

    fn list(&mut self, case: &Case, hive: &Answer, skep: &Answer, at: usize) {
        self.records.entry(case.group.clone()).or_default().push(record(case, hive, skep, at));
    }
}

/// An error stands for every row.
fn row(answer: &Answer, at: usize) -> &str {
    match answer {
        Answer::Rows(rows) => rows.get(at).map_or("", String::as_str),
        Answer::Refused(message) | Answer::Ended(message) => message,
    }
}

fn differing_rows(hive: &Answer, skep: &Answer) -> BTreeSet<usize> {
    let length = |answer: &Answer| if let Answer::Rows(rows) = answer { rows.len() } else { 1 };
    match (hive, skep) {
        (Answer::Refused(_), Answer::Refused(_)) => BTreeSet::new(),
        (Answer::Rows(_), Answer::Rows(_)) => {
            (0..length(hive).max(length(skep))).filter(|&at| row(hive, at) != row(skep, at)).collect()
        }
        _ => (0..length(hive).max(length(skep))).collect(),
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
fn record(case: &Case, hive: &Answer, skep: &Answer, at: usize) -> String {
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
        && let Some((wanted, got)) = expected.get(at).zip(got.get(at))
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

    fn add(findings: &mut Findings, case: &Case, hive: &Answer, skep: &Answer) {
        findings.add(case, hive, skep, || Ok(hive.clone())).unwrap();
    }

    #[test]
    fn neither_an_operand_nor_the_page_excuses_another_row() {
        let answer =
            |first: &str, second: &str| Answer::Rows(vec![format!("0\t{first}\tint"), format!("1\t{second}\tint")]);
        let mut findings = Findings::new(false);
        add(&mut findings, &case("m[s]", &[]), &answer("NULL", "5"), &answer("1", "5"));
        add(&mut findings, &case("abs(m[s])", &["m[s]"]), &answer("NULL", "5"), &answer("1", "5"));
        assert_eq!(findings.counts(), Counts { explained: 1, followed: 1, ..Counts::default() });
        add(&mut findings, &case("-(m[s])", &["m[s]"]), &answer("NULL", "-5"), &answer("-1", "5"));
        add(&mut findings, &case("m[digits]", &[]), &answer("NULL", "5"), &answer("1", "6"));
        assert_eq!(findings.counts().differed, 2);
    }

    #[test]
    fn only_the_innermost_difference_is_listed_with_its_first_differing_row() {
        let mut findings = Findings::new(false);
        add(&mut findings, &case("abs(i)", &["i"]), &rows("1"), &rows("-1"));
        add(&mut findings, &case("exp(abs(i))", &["abs(i)"]), &rows("2"), &rows("2"));
        add(&mut findings, &case("sin(exp(abs(i)))", &["exp(abs(i))"]), &rows("3"), &rows("4"));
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
        add(&mut findings, &case("abs(b)", &[]), &refused, &rows("1"));
        add(&mut findings, &case("abs(m)", &[]), &refused, &refused);
        assert_eq!(findings.to_string(), "");
        add(&mut findings, &case("abs(s)", &[]), &refused, &Answer::Ended("panic".into()));
        add(&mut findings, &case("abs(c)", &[]), &rows("1"), &refused);
        assert_eq!(
            findings.counts(),
            Counts { both_refused: 1, only_hive_refused: 1, differed: 2, ..Counts::default() }
        );
    }
}
