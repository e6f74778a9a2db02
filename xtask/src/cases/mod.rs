//! Runs `.slt` files, each in a new warehouse. The `README.md` beside the project's cases gives their syntax.

pub(crate) mod check;
pub(crate) mod foresight;
pub(crate) mod record;
pub mod store;

use std::fmt;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use self::check::{Verdict, check, contrast, has_wildcard};
use self::record::Record;
use self::store::Store;
use crate::shell::{Engine, Shell};

/// The seconds that one statement may take, unless the caller chooses otherwise.
pub(crate) const STATEMENT_SECONDS: u64 = 180;

/// Runs the cases in `path`, a file or a folder, on the `skep` program at `program`.
///
/// # Panics
/// With each difference, if a record fails or there is none.
#[track_caller]
pub fn assert_pass(program: impl AsRef<Path>, path: impl AsRef<Path>) {
    assert_runs(&Runner::new(Engine::Skep(program.as_ref().into())), &[path.as_ref().into()]);
}

/// Like [`assert_pass`], and `skep check` must foresee what each file's statements do.
///
/// # Panics
/// With each difference, if a record fails or there is none.
#[track_caller]
pub fn assert_pass_as_checked(program: impl AsRef<Path>, path: impl AsRef<Path>) {
    let runner = Runner { check: true, ..Runner::new(Engine::Skep(program.as_ref().into())) };
    assert_runs(&runner, &[path.as_ref().into()]);
}

/// Like [`assert_pass`], with the warehouse on a remote store. Records marked `skipif remote` are left out.
///
/// # Panics
/// With each difference, if a record fails or there is none.
#[track_caller]
pub fn assert_pass_on(store: Arc<dyn Store>, program: impl AsRef<Path>, paths: &[&str]) {
    let runner = Runner::new(Engine::Remote(program.as_ref().into(), store));
    assert_runs(&runner, &Vec::from_iter(paths.iter().map(PathBuf::from)));
}

#[track_caller]
fn assert_runs(runner: &Runner, paths: &[PathBuf]) {
    let mut differences = Vec::new();
    match runner.run(paths, &mut differences) {
        Ok(tally) => assert!(tally.is_success(), "\n{}records: {tally}", String::from_utf8_lossy(&differences)),
        Err(error) => panic!("{error:#}"),
    }
}

/// How many records passed and failed. Those after an engine's end count as failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Records that gave what they expect.
    pub passed: usize,
    /// All others.
    pub failed: usize,
}

impl Tally {
    /// Whether records ran and none failed.
    pub fn is_success(self) -> bool {
        self.passed > 0 && self.failed == 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}

/// Runs case files on one engine.
#[derive(Clone, Debug)]
pub struct Runner {
    /// What runs the statements.
    pub engine: Engine,
    /// Whether rows that differ are written into the file instead of failing. Only Hive's answers are recorded.
    pub record: bool,
    /// Whether `skep check` must report the statements that Skep lacks something for, and none that ran.
    pub check: bool,
    /// The time that one statement may take.
    pub limit: Duration,
}

impl Runner {
    fn new(engine: Engine) -> Self {
        Self { engine, record: false, check: false, limit: Duration::from_secs(STATEMENT_SECONDS) }
    }

    /// Runs the files in `paths` and the `.slt` files under its folders, and writes each failure to `report`.
    pub fn run(&self, paths: &[PathBuf], report: &mut dyn Write) -> Result<Tally> {
        ensure!(!self.record || matches!(self.engine, Engine::Hive), "only Hive's answers are recorded");
        let mut files = Vec::new();
        for path in paths {
            collect_files(path, &mut files).with_context(|| format!("listing {}", path.display()))?;
        }
        // Its cases are about links, permissions and a catalog inside the warehouse.
        files.retain(|file| !(matches!(self.engine, Engine::Remote(..)) && file.ends_with("safety.slt")));
        let mut tally = Tally::default();
        for file in files {
            self.run_file(&file, &mut tally, report).with_context(|| file.display().to_string())?;
        }
        Ok(tally)
    }

    fn run_file(&self, path: &Path, tally: &mut Tally, report: &mut dyn Write) -> Result<()> {
        let text = fs::read_to_string(path)?;
        let mut records = record::parse(&text)?;
        let mut here = path.canonicalize()?;
        here.pop();
        let mut shell = if matches!(self.engine, Engine::Hive) && text.contains("DbTxnManager") {
            Shell::start_transactional_hive(self.limit)?
        } else {
            Shell::start(&self.engine, self.limit)?
        };
        let mut wanted = records.iter_mut().filter(|record| record.applies_to(self.engine.labels()));
        while let Some(record) = wanted.next() {
            let fault = check(record, &mut shell, &here).map(|verdict| self.settle(record, verdict));
            let fault = fault.unwrap_or_else(|end| {
                tally.failed += wanted.by_ref().count();
                Some(format!("{end:#}"))
            });
            let Some(fault) = fault else {
                tally.passed += 1;
                continue;
            };
            tally.failed += 1;
            writeln!(report, "{}:{}", path.display(), record.line)?;
            record.body.lines().chain(fault.lines()).try_for_each(|line| writeln!(report, "  {line}"))?;
            writeln!(report)?;
        }
        if let (true, Engine::Skep(program)) = (self.check, &self.engine) {
            for mistake in foresight::mistakes(program, shell.folder(), &shell.history)? {
                tally.failed += 1;
                writeln!(report, "{}\n  {}\n", path.display(), mistake.replace('\n', "\n  "))?;
            }
        }
        if self.record {
            fs::write(path, record::print(&records))?;
        }
        Ok(())
    }

    /// What is wrong with the record, after recording what may be recorded.
    fn settle(&self, record: &mut Record, verdict: Verdict) -> Option<String> {
        let expected = record.expected.as_deref().unwrap_or_default();
        match verdict {
            Verdict::Passed => None,
            Verdict::OtherRows(rows) if self.record && !has_wildcard(expected) => {
                record.expected = Some(rows);
                None
            }
            Verdict::OtherRows(rows) => Some(contrast(expected, &rows)),
            Verdict::Wrong(fault) => Some(fault),
        }
    }
}

fn collect_files(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let mut children = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    children.retain(|child| child.is_dir() || child.extension().is_some_and(|extension| extension == "slt"));
    children.sort();
    children.iter().try_for_each(|child| collect_files(child, files))
}
