//! Asks an engine about many cases in few statements, and keeps Hive's answers.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::TABLES;
use super::generator::{Case, Form};
use crate::cases::check::{Verdict, check, visible};
use crate::cases::{STATEMENT_SECONDS, record};
use crate::hive;
use crate::shell::{Engine, Shell};

/// Larger packs fail too often: one refused expression fails the statement.
const EXPRESSIONS_PER_STATEMENT: usize = 12;

/// What an engine made of one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Answer {
    /// The rows of the case's [`statement`], sorted and as a case file writes them.
    Rows(Vec<String>),
    /// The first line of its error.
    Refused(String),
    /// The engine ended or hung.
    Ended(String),
}

/// The statement that prints the values and types of some expressions, or of one query.
pub(super) fn statement(cases: &[&Case]) -> String {
    if let [Case { form: Form::Query, text, .. }] = cases {
        return format!("SELECT x, y, z, typeof(x), typeof(y), typeof(z) FROM ({text}) q");
    }
    let columns: String = cases.iter().map(|Case { text, .. }| format!(", {text}, typeof({text})")).collect();
    format!("SELECT id{columns} FROM edge")
}

/// An engine that starts when it is first asked, and again after it ends.
pub(super) struct Witness {
    engine: Engine,
    shell: Option<Shell>,
    /// A SET statement that holds for all its answers.
    setting: Option<&'static str>,
}

impl Witness {
    pub(super) fn new(engine: Engine) -> Self {
        Self { engine, shell: None, setting: None }
    }

    /// One answer for each case, in order.
    pub(super) fn answer(&mut self, cases: &[&Case]) -> Result<Vec<Answer>> {
        let runs = cases.chunk_by(|a, b| a.form == Form::Expression && b.form == Form::Expression);
        let mut answers = Vec::new();
        for pack in runs.flat_map(|run| run.chunks(EXPRESSIONS_PER_STATEMENT)) {
            answers.extend(bisect(pack, &mut |statement| self.ask(statement))?);
        }
        Ok(answers)
    }

    fn ask(&mut self, statement: &str) -> Result<Answer> {
        let mut shell = self.shell.take().map_or_else(|| self.start(), Ok)?;
        let answer = match shell.run(statement) {
            Ok(Ok(rows)) => Answer::Rows(rows),
            Ok(Err(error)) => Answer::Refused(error.lines().next().unwrap_or_default().into()),
            Err(end) => return Ok(Answer::Ended(end.to_string().replace('\n', " "))),
        };
        self.shell = Some(shell);
        Ok(answer)
    }

    fn start(&self) -> Result<Shell> {
        let mut shell = Shell::start(&self.engine, Duration::from_secs(STATEMENT_SECONDS))?;
        let labels = self.engine.labels();
        for record in record::parse(TABLES)?.iter().filter(|record| record.applies_to(labels)) {
            let verdict = check(record, &mut shell, Path::new(""))?;
            ensure!(verdict == Verdict::Passed, "{labels:?} could not set up the tables: {verdict:?}");
        }
        if let Some(setting) = self.setting {
            shell.rows(setting)?;
        }
        Ok(shell)
    }
}

/// Asks for all of `pack` at once, and for each half if that fails or its rows cannot be taken apart.
fn bisect(pack: &[&Case], ask: &mut dyn FnMut(&str) -> Result<Answer>) -> Result<Vec<Answer>> {
    let width = 1 + 2 * pack.len();
    match ask(&statement(pack))? {
        Answer::Rows(rows) if pack.len() == 1 => Ok(vec![sorted(rows.into_iter())]),
        Answer::Rows(rows) if rows.iter().all(|row| row.split('\t').count() == width) => {
            let rows: Vec<Vec<&str>> = rows.iter().map(|row| row.split('\t').collect()).collect();
            let at = |column: usize| sorted(rows.iter().map(|row| [row[0], row[column], row[column + 1]].join("\t")));
            Ok((1..width).step_by(2).map(at).collect())
        }
        failure if pack.len() == 1 => Ok(vec![failure]),
        _ => {
            let (first, second) = pack.split_at(pack.len() / 2);
            Ok([bisect(first, ask)?, bisect(second, ask)?].concat())
        }
    }
}

fn sorted(rows: impl Iterator<Item = String>) -> Answer {
    let mut rows: Vec<String> = rows.map(|row| visible(&row)).collect();
    rows.sort();
    Answer::Rows(rows)
}

/// How Hive plans a query. Its optimizer's rewrites change some values and types.
#[derive(Clone, Copy, Debug)]
pub(super) enum Planner {
    CostBased,
    Plain,
}

/// Hive, behind a file of what it has answered for one seed.
pub(super) struct Judge {
    hive: Witness,
    known: HashMap<String, Answer>,
    file: File,
}

impl Judge {
    pub(super) fn open(seed: u64, planner: Planner) -> Result<Self> {
        let (name, setting) = match planner {
            Planner::CostBased => ("answers", None),
            Planner::Plain => ("plain-answers", Some("SET hive.cbo.enable=false")),
        };
        let path = crate::cache::folder()?.join(format!("{name}-{}-{seed}.jsonl", hive::PACKAGE.fingerprint(TABLES)));
        let mut file = File::options().read(true).append(true).create(true).open(&path)?;
        let mut text = String::new();
        file.read_to_string(&mut text)?;
        let known = text.lines().map(serde_json::from_str::<(String, Answer)>).collect::<Result<_, _>>();
        let known = known.with_context(|| format!("{} is damaged; remove it", path.display()))?;
        Ok(Self { hive: Witness { setting, ..Witness::new(Engine::Hive) }, known, file })
    }

    /// One answer for each case, in order.
    pub(super) fn answer(&mut self, cases: &[&Case]) -> Result<Vec<Answer>> {
        let new: Vec<&Case> = cases.iter().copied().filter(|case| !self.known.contains_key(&case.text)).collect();
        for (case, answer) in new.iter().zip(self.hive.answer(&new)?) {
            self.file.write_all((serde_json::to_string(&(&case.text, &answer))? + "\n").as_bytes())?;
            self.known.insert(case.text.clone(), answer);
        }
        Ok(cases.iter().map(|case| self.known[&case.text].clone()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_or_a_tab_in_a_value_stays_with_its_own_case() {
        let case = |text: &str| Case { form: Form::Expression, text: text.into(), group: "".into(), operands: vec![] };
        let cases = ["a", "b", "bad", "tab", "c"].map(case);
        let mut engine = |statement: &str| {
            let names = statement.split("typeof(").skip(1).filter_map(|rest| rest.split(')').next());
            let cells: String = names.map(|name| format!("\t{}\tstring", name.replace("tab", "x\ty"))).collect();
            Ok(if cells.contains("bad") {
                Answer::Refused("no".into())
            } else {
                Answer::Rows(vec![format!("0{cells}")])
            })
        };
        let value = |text: &str| Answer::Rows(vec![format!("0\t{text}\tstring")]);
        assert_eq!(
            bisect(&cases.each_ref(), &mut engine).unwrap(),
            [value("a"), value("b"), Answer::Refused("no".into()), value("x\ty"), value("c")]
        );
    }
}
