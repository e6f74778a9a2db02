//! Runs generated expressions and queries on Skep and on Hive, and compares their printed values and types.

mod answers;
mod explained;
mod findings;
mod generator;
mod grammar;

use std::path::PathBuf;

use anyhow::Result;

use self::answers::{Answer, Judge, Planner, Witness};
use self::findings::{Counts, Findings};
use self::generator::{Case, Form, Generator};
use crate::shell::Engine;

/// The records that make the tables which cases read.
const TABLES: &str = include_str!("tables.slt");
/// A round's cases are made of those of earlier rounds.
const CASES_PER_ROUND: usize = 250;

/// What to compare.
#[derive(Clone, Debug, clap::Args)]
pub(crate) struct Options {
    /// The skep program
    #[arg(long, value_name = "PATH")]
    program: PathBuf,
    /// Decides the cases
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many cases to run; a longer run starts with the cases of a shorter one
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    cases: usize,
    /// Also print what Hive refuses and Skep answers
    #[arg(long)]
    refusals: bool,
}

/// Compares the two engines. `progress` gets the counts so far after each round of cases.
pub(crate) fn run(options: &Options, mut progress: impl FnMut(Counts)) -> Result<Findings> {
    let mut generator = Generator::new(options.seed);
    let mut hive = Judge::open(options.seed, Planner::CostBased)?;
    let mut plain_hive = Judge::open(options.seed, Planner::Plain)?;
    let mut skep = Witness::new(Engine::Skep(options.program.clone()));
    let mut findings = Findings::new(options.refusals);

    let mut round = Generator::leaves();
    let mut left = options.cases;
    while left > 0 {
        round.truncate(left);
        left -= round.len();
        let cases: Vec<&Case> = round.iter().collect();
        let (skep_answers, hive_answers) = (skep.answer(&cases)?, hive.answer(&cases)?);
        for ((case, expected), got) in cases.into_iter().zip(&hive_answers).zip(&skep_answers) {
            findings.add(case, expected, got, || Ok(plain_hive.answer(&[case])?.remove(0)))?;
            if let (Form::Expression, Answer::Rows(rows)) = (case.form, expected)
                && let Some((_, type_name)) = rows.first().and_then(|row| row.rsplit_once('\t'))
            {
                generator.learn(case, type_name);
            }
        }
        progress(findings.counts());
        round = (0..CASES_PER_ROUND).map(|_| generator.next_case()).collect();
    }
    Ok(findings)
}
