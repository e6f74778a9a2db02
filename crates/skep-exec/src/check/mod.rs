//! Finding what Skep would refuse in a script, by a dry run.
//!
//! Each statement runs through the code that would really run it, but on a scratch catalog, on stores that are always
//! empty, and with queries that are planned and then give no rows. So there is no list of refusals to keep in step.
//! What is left to decide here is which errors only come of the missing tables, files and variables.

mod finding;
mod hive2;
mod nowhere;
mod stand_ins;
mod tables;
mod unset;
mod verdict;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use skep_catalog::Catalog;
use skep_hql::ast::{Command, ExprKind, Literal, Statement};
use skep_storage::{Location, Storage};
use skep_table::{Options, Warehouse};

use self::FindingKind::{Hive2, Refused, Unchecked, Unusable};
pub use self::finding::{Finding, FindingKind};
use self::nowhere::Nowhere;
use self::stand_ins::{StandIns, forget};
use self::tables::{changed_by, named_by};
use self::unset::{Unset, with_references};
use crate::stack::roomy;
use crate::{Engine, Error, ErrorKind, Pending, Result, Script, Session};

/// Reads scripts as one session would run them, and reports [`Finding`]s. It reads no data and makes no file.
///
/// It remembers variables, settings, macros, functions and tables from one script to the next. Its futures need a Tokio
/// runtime.
#[derive(Debug)]
pub struct Checker {
    session: Session,
    store: Arc<Nowhere>,
    /// The unset variables that have been reported.
    unset: BTreeSet<String>,
}

/// The findings of one statement, not yet placed in their script.
type Faults = Vec<(FindingKind, Error)>;

impl Checker {
    /// A checker that keeps its tables in the `scratch` catalog, which must be empty and of no other use. Of `storage`
    /// it takes only the schemes, mounts and settings. `engine` supplies the functions and formats.
    pub fn new(
        scratch: Arc<dyn Catalog>,
        storage: &Storage,
        root: &Location,
        engine: impl FnOnce(Warehouse) -> Engine,
    ) -> Result<Self> {
        let store = Arc::new(Nowhere::default());
        let emptied = storage.schemes().fold(storage.clone(), |all, scheme| all.with(scheme, Arc::clone(&store) as _));
        let engine = engine(Warehouse::open(scratch, emptied, root, Options::default())?);
        let engine = Engine { is_dry_run: true, cluster: None, cache_directory: None, query_log: None, ..engine };
        Ok(Self { session: Session::new(Arc::new(engine)), store, unset: BTreeSet::new() })
    }

    /// Sets a setting or a variable, as [`Session::configure`] does.
    pub fn configure(&mut self, name: &str, value: &str) -> Result<()> {
        self.session.configure(name, value)
    }

    /// The findings of a script and of the files that it sources, in the order in which they would be met.
    pub async fn check(&mut self, mut script: Script) -> Vec<Finding> {
        let (mut findings, mut seen) = (Vec::new(), HashSet::new());
        while let Some(mut pending) = script.pop() {
            let mut faults = Faults::new();
            if let Err(error) = roomy(self.statement(&mut pending, &mut script, &mut faults)).await {
                faults.push((Refused, error));
            }
            self.session.monitor().take_notices();
            let secrets = self.session.secrets();
            let mut own = Vec::from_iter(faults.into_iter().filter_map(|(kind, error)| {
                let error = error.within(&pending, &secrets);
                let (file, place) = (error.file().map(Into::into), error.place()?.clone());
                // Of two made-up names, one may start with the other, which then sorts first.
                let message = with_references(error.kind().to_string(), self.unset.iter().rev());
                Some(Finding { kind, message, file, place })
            }));
            own.sort_by_key(|finding| finding.place.position);
            findings.extend(own.into_iter().filter(|finding| seen.insert(finding.to_string())));
        }
        findings
    }

    async fn statement(&mut self, pending: &mut Pending, script: &mut Script, faults: &mut Faults) -> Result<()> {
        self.session.substitute(pending)?;
        let unset = Unset::of(&pending.text);
        let (text, statement) = match pending.parse() {
            Err(error) if matches!(error.kind(), ErrorKind::Syntax(skep_hql::Error::UnsetVariable { .. })) => {
                let Some(filled) = self.fill(&unset, faults)? else { return Ok(()) };
                filled
            }
            parsed => (pending.text.clone(), parsed?),
        };
        let scope = self.session.scope()?;
        let is_built_in = |name: &str| !scope.macros.contains_key(name) && !scope.classes.contains_key(name);
        let differences = hive2::differences(&statement, &scope.settings, is_built_in);
        faults.extend(differences.into_iter().map(|(span, message)| (Hive2, Error::invalid(message).at(span))));

        let is_filled = text != pending.text;
        let mut trial = Trial { statement: &statement, pending: pending.with_text(text), script, unset, is_filled };
        self.try_out(&mut trial, faults).await
    }

    /// The statement with its variables filled in, unless nothing fits them.
    fn fill(&mut self, unset: &Unset<'_>, faults: &mut Faults) -> Result<Option<(String, Statement)>> {
        for (span, name) in unset.references.iter().filter(|(_, name)| self.unset.insert(name.clone())) {
            let message =
                format!("the variable {name} is not set, so the statements that use it are checked only in part");
            faults.push((Unchecked, Error::invalid(message).at(*span)));
        }
        match unset.filled() {
            Ok(filled) => Ok(Some(filled)),
            Err(error) if unset.references.iter().any(|(span, _)| span.start <= error.span().start) => {
                let message = "from here on the statement cannot be read without its variables";
                faults.push((Unchecked, Error::invalid(message).at(error.span())));
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    async fn try_out(&mut self, trial: &mut Trial<'_>, faults: &mut Faults) -> Result<()> {
        let (statement, scope, mut stand_ins) = (trial.statement, self.session.scope()?, StandIns::default());
        let outcome = match verdict::reaches_outside(statement) {
            true => None,
            false => Some(self.run(statement, &trial.pending, trial.script, &mut stand_ins).await),
        };
        let lacks_nothing = !self.store.take_missed_file() && stand_ins.0.is_empty();
        let mut is_known = lacks_nothing && !trial.is_filled;
        let mut found = Faults::new();
        match outcome {
            Some(Ok(())) => {
                found.extend(verdict::try_definition(&self.session.scope()?, statement).err().map(unusable))
            }
            unfinished => {
                let is_exact = lacks_nothing && trial.unset.references.is_empty();
                found.extend(unfinished.and_then(Result::err).and_then(|error| judge(statement, error, is_exact)));
                if !found.iter().any(|(kind, _)| *kind == Refused) {
                    is_known = false;
                    found.extend(self.try_storing(trial, &mut stand_ins).await.map(|error| (Refused, error)));
                }
                found.extend(verdict::refused_parts(&scope, statement).into_iter().map(|error| (Refused, error)));
                self.keep_macro(trial).await;
            }
        }
        // These have a better place than the same error of the run.
        let of_tables = verdict::refused_tables(&scope, statement);
        found.retain(|(_, error)| of_tables.iter().all(|other| other.kind().to_string() != error.kind().to_string()));
        found.extend(of_tables.into_iter().map(|error| (Refused, error)));
        let tables = named_by(&scope, statement);
        found.retain(|(kind, error)| *kind == Unchecked || !trial.unset.may_cause(error, &tables));
        faults.extend(found);

        let doubtful = if is_known { Vec::new() } else { changed_by(&scope, statement) };
        for name in doubtful.into_iter().chain(stand_ins.0) {
            forget(&scope.warehouse, &name).await;
        }
        Ok(())
    }

    async fn run(
        &mut self,
        statement: &Statement,
        pending: &Pending,
        script: &mut Script,
        stand_ins: &mut StandIns,
    ) -> Result<()> {
        loop {
            match Box::pin(self.session.run(pending, script)).await {
                Err(error) if stand_ins.supply(&self.session.scope()?, statement, &error).await => {}
                outcome => return outcome.map(drop),
            }
        }
    }

    /// A write looks at its format only once its query is bound, which may have failed for want of a table.
    async fn try_storing(&mut self, trial: &mut Trial<'_>, stand_ins: &mut StandIns) -> Option<Error> {
        let plain = verdict::with_plain_query(trial.statement)?;
        let outcome = self.run(&plain, &trial.pending.with_text(plain.to_string()), trial.script, stand_ins).await;
        self.store.take_missed_file();
        outcome.err().filter(verdict::is_of_format).map(Error::unplaced)
    }

    /// Defines a macro whose body has failed as one that gives NULL, so that its fault is not reported at each call.
    async fn keep_macro(&mut self, trial: &mut Trial<'_>) {
        if let Statement::CreateMacro(mut create) = trial.statement.clone() {
            create.body = ExprKind::Literal(Literal::Null).into();
            let text = Statement::CreateMacro(create).to_string();
            Box::pin(self.session.run(&trial.pending.with_text(text), trial.script)).await.ok();
        }
    }
}

/// A statement that is being tried.
struct Trial<'a> {
    statement: &'a Statement,
    /// Its text as it parses.
    pending: Pending,
    script: &'a mut Script,
    unset: Unset<'a>,
    /// Whether that text has something made up in the place of a variable.
    is_filled: bool,
}

/// What to report of a dry run's error. It `is_exact` if no table, file or variable was missing.
fn judge(statement: &Statement, error: Error, is_exact: bool) -> Option<(FindingKind, Error)> {
    let is_strict = matches!(error.function_error(), Some(skep_functions::Error::Strict { .. }));
    match statement {
        Statement::Command(Command::Source(_)) if matches!(error.kind(), ErrorKind::Io { .. }) => {
            Some((Unchecked, error))
        }
        _ if error.is_unsupported() || (is_exact && verdict::holds_with_data(statement, &error)) => {
            Some((Refused, error))
        }
        // The types that meet here were guessed.
        _ if is_strict => Some((Hive2, error.reworded(|message| format!("{message}, and Hive 2 allows it")))),
        _ => None,
    }
}

fn unusable(error: Error) -> (FindingKind, Error) {
    (Unusable, error.reworded(|message| format!("this can be defined, but not used: {message}")))
}
