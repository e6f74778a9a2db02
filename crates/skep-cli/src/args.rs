//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Parser;
use skep::storage::Location;
use skep::{Builder, WAREHOUSE_SETTING};

use crate::failure::Failure;
use crate::output::Format;

/// Runs HiveQL over managed and external tables, without a JVM.
///
/// With neither -e nor -f, statements come from standard input: a shell on a terminal, a script from a pipe.
#[derive(Debug, Parser)]
#[command(name = "skep", version, args_override_self = true)]
pub(crate) struct Args {
    /// The warehouse, made on first use [default: $SKEP_WAREHOUSE, else ./skep-warehouse]
    #[arg(long, value_name = "DIR|URL")]
    warehouse: Option<PathBuf>,
    /// The catalog's SQLite file [default: hidden in the warehouse]
    #[arg(long, value_name = "FILE")]
    pub(crate) catalog: Option<PathBuf>,
    /// Send the locations under a URL to a directory or another URL; may be repeated
    #[arg(long, value_name = "URL=DIR|URL")]
    mount: Vec<String>,
    /// Run these statements; may be repeated
    #[arg(short = 'e', value_name = "HQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub(crate) execute: Vec<String>,
    /// Run the statements in this file; may be repeated
    #[arg(short = 'f', value_name = "FILE")]
    pub(crate) file: Vec<PathBuf>,
    /// Run this file first; may be repeated
    #[arg(short = 'i', value_name = "FILE")]
    pub(crate) init: Vec<PathBuf>,
    /// Print no timings, progress or notices
    #[arg(short = 'S', long)]
    pub(crate) silent: bool,
    /// Echo each statement to standard error
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// Go on after a statement fails; the exit status still tells
    #[arg(long)]
    pub(crate) force: bool,
    /// Refuse every change to the catalog or to files
    #[arg(long)]
    pub(crate) read_only: bool,
    /// Spill to disk, or else fail, rather than take more memory, as in 4GB [default: 75% of the machine's]
    #[arg(long, value_name = "SIZE", env = "SKEP_MEMORY_LIMIT")]
    pub(crate) memory_limit: Option<ByteSize>,
    /// Start in this database
    #[arg(long, value_name = "DB")]
    pub(crate) database: Option<String>,
    /// Set a variable for ${K} and ${hivevar:K}
    #[arg(long, short = 'd', visible_alias = "define", value_name = "K=V", value_parser = key_and_value)]
    hivevar: Vec<(String, String)>,
    /// Set a setting, as SET does
    #[arg(long, global = true, value_name = "K=V", value_parser = key_and_value)]
    hiveconf: Vec<(String, String)>,
    /// How to print results [default: table on a terminal, else tsv]
    #[arg(long)]
    pub(crate) format: Option<Format>,
    #[command(subcommand)]
    pub(crate) tool: Option<Tool>,
}

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Tool {
    /// Print the CREATE EXTERNAL TABLE for a directory, to check and then run
    Ddl(crate::ddl::Ddl),
}

impl Args {
    pub(crate) fn read() -> Result<Self, Failure> {
        Self::try_parse_from(std::env::args_os().map(with_two_dashes)).map_err(|error| {
            if !error.use_stderr() {
                error.exit();
            }
            Failure::Usage(
                skep::without_secrets(&error.to_string()).trim_start_matches("error: ").trim_end().to_owned(),
            )
        })
    }

    pub(crate) fn warehouse(&self) -> Result<PathBuf, Failure> {
        let configured =
            self.hiveconf.iter().rfind(|(name, _)| name == WAREHOUSE_SETTING).map(|(_, path)| PathBuf::from(path));
        if self.warehouse.as_ref().zip(configured.as_ref()).is_some_and(|(flag, setting)| flag != setting) {
            return Err(Failure::Usage(format!("--warehouse and {WAREHOUSE_SETTING} name different places")));
        }
        let from_environment = || std::env::var_os("SKEP_WAREHOUSE").filter(|path| !path.is_empty()).map(PathBuf::from);
        Ok(self.warehouse.clone().or(configured).or_else(from_environment).unwrap_or_else(|| "skep-warehouse".into()))
    }

    /// Gives a builder the mounts, and the settings that may be needed to reach the warehouse itself.
    pub(crate) fn with_stores(&self, builder: Builder) -> Result<Builder, Failure> {
        let builder = self.hiveconf.iter().fold(builder, |builder, (name, value)| builder.store_setting(name, value));
        self.mount.iter().try_fold(builder, |builder, text| {
            let (prefix, target) = mount(text).map_err(|reason| Failure::Usage(format!("--mount: {reason}")))?;
            Ok(builder.mount(prefix, target))
        })
    }

    /// The settings and variables to start a session with, under the names that `SET` takes.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (String, &str)> {
        let settings = self
            .hiveconf
            .iter()
            .filter(|(name, _)| name != WAREHOUSE_SETTING)
            .map(|(name, value)| (name.clone(), &value[..]));
        settings.chain(self.hivevar.iter().map(|(name, value)| (format!("hivevar:{name}"), &value[..])))
    }
}

/// Hive takes its long flags with one dash too, and spells `-h` as `-H`.
fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(flag @ ("-hiveconf" | "-hivevar" | "-define" | "-database" | "-silent" | "-verbose" | "-help")) => {
            format!("-{flag}").into()
        }
        Some("-H") => "--help".into(),
        _ => argument,
    }
}

/// A partition's name holds an `=` too, so the sides meet at the first one that a path or URL plainly follows.
fn mount(text: &str) -> Result<(Location, Location), Box<dyn std::error::Error>> {
    let splits = || text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
    let is_plain = |target: &str| {
        target.starts_with(['/', '.']) || target.split('=').next().is_some_and(|start| start.contains(":/"))
    };
    let found = splits().find(|(_, target)| is_plain(target)).or_else(|| splits().next());
    let (prefix, target) = found.ok_or("expected URL=DIR or URL=URL")?;
    Ok((Location::parse(prefix)?, Location::resolve(target, &Location::from_path(".")?)?))
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected K=V")?;
    Ok((key.to_owned(), value.to_owned()))
}
