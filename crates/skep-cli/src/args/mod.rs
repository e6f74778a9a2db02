//! The command line.

mod connection;
mod spelling;
mod usage;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args as _, CommandFactory, FromArgMatches, Parser};
use skep::Session;
use skep_server::client::JdbcUrl;

use self::connection::ConnectionFlags;
use self::usage::usage;
use crate::failure::Failure;
use crate::output::{BeelineFlags, Format};
use crate::tools::Tool;
use crate::warehouse::WarehouseFlags;

const WITHOUT_WAREHOUSE_FLAGS: [&str; 2] = ["completions", "manual"];

/// Runs HiveQL over managed and external tables, without a JVM.
///
/// With neither -e nor -f, statements come from standard input: a shell on a terminal, a script from a pipe.
#[derive(Parser)]
#[command(name = "skep", version, args_override_self = true)]
pub(crate) struct Args {
    /// Run these statements; may be repeated
    #[arg(short = 'e', value_name = "HQL", allow_hyphen_values = true, conflicts_with = "file")]
    pub(crate) execute: Vec<String>,
    /// Run the statements in this file; may be repeated
    #[arg(short = 'f', value_name = "FILE")]
    pub(crate) file: Vec<PathBuf>,
    /// Run this file first; may be repeated [default: .hiverc]
    #[arg(short = 'i', value_name = "FILE")]
    pub(crate) init: Vec<PathBuf>,
    /// Print no timings, progress or notices
    #[arg(short = 'S', long, switch = false)]
    pub(crate) silent: bool,
    /// Echo each statement to standard error
    #[arg(short, long, switch = false)]
    pub(crate) verbose: bool,
    /// Go on after a statement fails; the exit status still tells
    #[arg(long, switch = false)]
    pub(crate) force: bool,
    /// Start in this database
    #[arg(long, value_name = "DB")]
    pub(crate) database: Option<String>,
    /// Set a variable for ${K} and ${hivevar:K}; Beeline's -d with Hive's JDBC driver is accepted too
    #[arg(long, short = 'd', visible_alias = "define", value_name = "K=V", value_parser = variable_or_driver)]
    hivevar: Vec<Definition>,
    /// How to print results [default: table on a terminal, else tsv]
    #[arg(long, conflicts_with = "outputformat")]
    pub(crate) format: Option<Format>,
    #[command(flatten)]
    pub(crate) warehouse: WarehouseFlags,
    #[command(flatten)]
    connection: ConnectionFlags,
    #[command(flatten)]
    pub(crate) beeline: BeelineFlags,
    /// Where the statements run, if not here.
    #[arg(skip)]
    pub(crate) server: Option<JdbcUrl>,
    #[command(subcommand)]
    pub(crate) tool: Option<Tool>,
}

/// A variable, unless `-d` named a driver.
type Definition = Option<(String, String)>;

impl Args {
    pub(crate) fn read() -> Result<Self, Failure> {
        let arguments = Vec::from_iter(std::env::args_os());
        let is_named_beeline = arguments.first().is_some_and(|program| Path::new(program).ends_with("beeline"));
        let is_beeline = is_named_beeline || arguments.iter().any(|argument| argument == "-u");
        let args = Self::parse_all(arguments.into_iter());
        match args.map_err(|failure| if is_beeline { failure.of_beeline() } else { failure })? {
            // Beeline would go to the server that its own files name.
            args if is_named_beeline && !args.is_beeline() => {
                Err(Failure::BeelineUsage("-u is needed, since beeline-site.xml is not read".into()))
            }
            args => Ok(args),
        }
    }

    /// The program's whole grammar. Clap's global flags would drop each `--hiveconf` before a subcommand's name if
    /// another came after it, so the subcommands get flags of their own.
    pub(crate) fn grammar() -> clap::Command {
        Self::command().mut_subcommands(|tool| match tool.get_name() {
            name if WITHOUT_WAREHOUSE_FLAGS.contains(&name) => tool,
            "passwd" | "scheduler" => WarehouseFlags::added_to(tool, &[]),
            "ddl" => WarehouseFlags::added_to(tool, &["mount", "hiveconf"]),
            "check" => WarehouseFlags::added_to(tool, &["warehouse", "mount", "hiveconf"]),
            "executor" => WarehouseFlags::added_to(tool, &["mount", "hiveconf", "memory_limit", "cluster"]),
            _ => WarehouseFlags::augment_args(tool),
        })
    }

    fn parse_all(arguments: impl Iterator<Item = OsString>) -> Result<Self, Failure> {
        let grammar = Self::grammar();
        let arguments = spelling::respelt(arguments, &grammar);
        let matches = grammar.try_get_matches_from(arguments).map_err(usage)?;
        let mut args = Self::from_arg_matches(&matches).map_err(usage)?;
        if let Some((tool, later)) = matches.subcommand() {
            if args.is_beeline() || !(args.execute.is_empty() && args.file.is_empty() && args.init.is_empty()) {
                return Err(Failure::Usage("-e, -f, -i and -u cannot come before a subcommand".into()));
            }
            if !WITHOUT_WAREHOUSE_FLAGS.contains(&tool) {
                args.warehouse = args.warehouse.followed_by(WarehouseFlags::from_arg_matches(later).map_err(usage)?);
            }
        }
        match args.connection.url()? {
            Some(url) if url.hosts.is_empty() => args.embed(url),
            Some(url) => args.aim_at(url, &matches)?,
            None => {}
        }
        Ok(args)
    }

    /// Takes in what a URL with no host says. The flags win over it.
    fn embed(&mut self, url: JdbcUrl) {
        self.database = self.database.take().or(url.database);
        self.warehouse.hiveconf.splice(..0, url.settings);
        self.hivevar.splice(..0, url.variables.into_iter().map(Some));
    }

    /// Hands a server what the flags say, and refuses those that it would not honour.
    fn aim_at(&mut self, mut url: JdbcUrl, matches: &ArgMatches) -> Result<(), Failure> {
        let local = WarehouseFlags::augment_args(clap::Command::new(""));
        let is_given = |flag: &&Arg| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
        if let Some(flag) =
            local.get_arguments().filter(is_given).filter_map(Arg::get_long).find(|&it| it != "hiveconf")
        {
            return Err(Failure::Usage(format!("--{flag} is for a local warehouse, and -u names a server")));
        }
        if self.format == Some(Format::Json) {
            return Err(Failure::Usage("a server sends text, so use --outputformat=jsonfile for --format json".into()));
        }
        url.database = self.database.take().or(url.database);
        url.settings.append(&mut self.warehouse.hiveconf);
        self.hivevar.splice(..0, url.variables.drain(..).map(Some));
        url.variables.extend(self.hivevar.iter().flatten().cloned());
        self.server = Some(url);
        Ok(())
    }

    /// Whether scripts, results and exit statuses are Beeline's.
    pub(crate) fn is_beeline(&self) -> bool {
        self.connection.url.is_some()
    }

    /// The settings and variables to start a session with, under the names that `SET` takes.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (String, &str)> {
        let variables = self.hivevar.iter().flatten().map(|(name, value)| (format!("hivevar:{name}"), &value[..]));
        self.warehouse.settings().map(|(name, value)| (name.into(), value)).chain(variables)
    }

    /// Gives them to a session.
    pub(crate) fn configure(&self, session: &mut Session) -> skep::Result<()> {
        self.settings().try_for_each(|(name, value)| session.configure(&name, value))
    }
}

/// A flag as Beeline takes it: bare, or with `=true` or `=false`.
pub(crate) trait Switch {
    fn switch(self, default: impl Into<Option<bool>>) -> Self;
}

impl Switch for Arg {
    fn switch(self, default: impl Into<Option<bool>>) -> Self {
        let flag = self.action(ArgAction::Set).required(false).num_args(0..=1).require_equals(true);
        let flag = flag.value_name("BOOL").value_parser(BoolishValueParser::new()).hide_possible_values(true);
        let default = default.into().map(|default| if default { "true" } else { "false" });
        flag.default_missing_value("true").default_values(default).hide_default_value(true)
    }
}

pub(crate) fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected K=V")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn variable_or_driver(text: &str) -> Result<Definition, &'static str> {
    let is_driver = !text.contains('=') && text.contains(".hive.") && text.ends_with("Driver");
    if is_driver { Ok(None) } else { key_and_value(text).map(Some) }
}

/// Control characters are hard to type, so HiveQL's spellings of them work too.
pub(crate) fn delimiter(text: &str) -> Result<char, &'static str> {
    let character = match text.strip_prefix('\\') {
        Some("t") => Some('\t'),
        Some(octal) if !octal.is_empty() => u8::from_str_radix(octal, 8).ok().map(char::from),
        _ => text.parse().ok(),
    };
    character.ok_or("expected one character, \\t or an octal code such as \\001")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Args {
        Args::parse_all(line.split(' ').map(OsString::from)).unwrap()
    }

    #[test]
    fn the_grammar_is_consistent() {
        Args::grammar().debug_assert();
    }

    #[test]
    fn the_flags_of_a_warehouse_count_on_both_sides_of_a_subcommand() {
        let flags = parsed("skep --hiveconf a=1 --read-only --catalog x ddl d --hiveconf b=2 --catalog y").warehouse;
        assert_eq!(flags.settings().collect::<Vec<_>>(), [("a", "1"), ("b", "2")]);
        assert_eq!((flags.read_only, flags.catalog), (true, Some("y".into())));
    }

    #[test]
    fn a_switch_is_bare_or_has_a_value_in_any_letter_case() {
        let args = parsed("skep -Sv --Force=TRUE --verbose=false --color=true");
        assert_eq!([args.silent, args.force, args.verbose], [true, true, false]);
    }

    #[test]
    fn a_password_may_look_like_a_flag() {
        for password in ["-Sx", "--x=y", "=z"] {
            let args = parsed(&format!("skep -u jdbc:hive2://h/;password=other -p {password} -e 1"));
            assert_eq!((args.server.unwrap().password.unwrap(), args.silent), (password.into(), false));
        }
    }
}
