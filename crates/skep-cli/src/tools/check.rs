//! `skep check`: what Skep would refuse in scripts, and where Hive 2 would answer otherwise.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use skep::{Finding, FindingKind, Script};

use crate::args::{Args, key_and_value};
use crate::failure::{Failure, excerpt, tell};
use crate::output::Format;

const REFUSALS_STATUS: u8 = 1;
const WARNINGS_STATUS: u8 = 3;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Exit status: 0 for no finding, 1 for a refusal, 3 for warnings alone, 2 if a file or a flag is wrong."
)]
pub(crate) struct Check {
    /// The scripts, each of which is taken as a session of its own
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Read this file before each script, for its tables, macros and settings; may be repeated [default: .hiverc]
    #[arg(short = 'i', value_name = "FILE")]
    init: Vec<PathBuf>,
    /// Set a variable for ${K} and ${hivevar:K}
    #[arg(long, short = 'd', visible_alias = "define", value_name = "K=V", value_parser = key_and_value)]
    hivevar: Vec<(String, String)>,
    /// The scripts are Beeline's, with lines that start with # or !
    #[arg(long)]
    beeline: bool,
    /// Print no count of the findings
    #[arg(short = 'S', long)]
    silent: bool,
    /// How to print the findings [default: text]
    #[arg(long)]
    format: Option<Layout>,
}

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
enum Layout {
    /// FILE:LINE:COLUMN and a message, over an excerpt
    Text,
    /// An object on each line
    Json,
}

impl Check {
    pub(crate) fn run(&self, args: &Args) -> Result<ExitCode, Failure> {
        let runtime = crate::runtime()?;
        let init = if self.init.is_empty() { crate::hiverc::files() } else { self.init.clone() };
        let as_json = self.format.map_or(args.format == Some(Format::Json), |layout| layout == Layout::Json);
        let (mut seen, mut refusals, mut unreadable) = (HashSet::new(), 0, None);
        for file in &self.files {
            let findings = match runtime.block_on(self.findings(args, &init, file)) {
                Ok(findings) => findings,
                Err(failure) => {
                    unreadable = Some(Failure::Usage(failure.to_string()).report());
                    continue;
                }
            };
            // Scripts share the files that they source.
            for finding in findings.iter().filter(|finding| seen.insert(finding.to_string())) {
                refusals += usize::from(finding.kind == FindingKind::Refused);
                writeln!(std::io::stdout(), "{}", if as_json { json_line(finding) } else { text(finding) })?;
            }
        }
        let warnings = seen.len() - refusals;
        if !(self.silent || args.silent) {
            tell(&format!("Checked {} file(s): {refusals} refusal(s), {warnings} warning(s)", self.files.len()));
        }
        Ok(unreadable.unwrap_or(match (refusals, warnings) {
            (0, 0) => ExitCode::SUCCESS,
            (0, _) => WARNINGS_STATUS.into(),
            _ => REFUSALS_STATUS.into(),
        }))
    }

    async fn findings(&self, args: &Args, init: &[PathBuf], file: &Path) -> Result<Vec<Finding>, Failure> {
        let mut checker = args.warehouse.builder()?.checker()?;
        args.settings().try_for_each(|(name, value)| checker.configure(&name, value))?;
        self.hivevar.iter().try_for_each(|(name, value)| checker.configure(&format!("hivevar:{name}"), value))?;
        let mut script = if self.beeline { Script::for_beeline() } else { Script::default() };
        init.iter().map(PathBuf::as_path).chain([file]).try_for_each(|file| script.push_file(file))?;
        Ok(checker.check(script).await)
    }
}

fn text(finding: &Finding) -> String {
    format!("{finding}\n{}", excerpt(&finding.place))
}

fn json_line(finding: &Finding) -> String {
    let line = json!({
        "file": finding.file.as_deref().map(Path::to_string_lossy),
        "line": finding.place.position.line,
        "column": finding.place.position.column,
        "severity": if finding.kind == FindingKind::Refused { "refusal" } else { "warning" },
        "kind": finding.kind.name(),
        "message": finding.message,
    });
    line.to_string()
}
