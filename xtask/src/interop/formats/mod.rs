//! Hive and Skep write the same rows in each format and codec, and read each other's files.
//!
//! What Hive reads from its own files is the measure, since some formats lose a part of a value by their own rules.

mod rows;
mod tables;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;

use self::tables::Table;
use crate::cache::{Package, compile_java, fetch_jars, files, install_python};
use crate::command::finish;
use crate::shell::Shell;
use crate::{Engine, hive};

const CODECS: Package =
    Package { name: "codecs", files: files!["formats": "pom.xml", "ZStandardCodec.java"], install: install_codecs };
const PYARROW: Package =
    Package { name: "pyarrow", files: files!["formats": "requirements.txt"], install: install_python };
const COMPARE: &str = include_str!("../../../formats/compare.py");

const STATEMENT_LIMIT: Duration = Duration::from_secs(180);

/// Compares each table whose name matches the pattern in `SKEP_TEST_FORMATS`, or else all of them.
///
/// # Panics
/// With the first difference in each table.
#[track_caller]
pub fn assert_agree(program: impl AsRef<Path>) {
    match differences(program.as_ref()) {
        Ok(differences) => assert!(differences.is_empty(), "\n{}", differences.join("\n")),
        Err(error) => panic!("{error:#}"),
    }
}

fn differences(program: &Path) -> Result<Vec<String>> {
    let chosen = Regex::new(&env::var("SKEP_TEST_FORMATS").unwrap_or_default())?;
    let tables: Vec<_> = tables::all().into_iter().filter(|table| chosen.is_match(&table.name)).collect();
    ensure!(!tables.is_empty(), "no table's name matches {chosen}");
    let mut both = Both::start(program)?;
    let mut differences = Vec::new();
    for table in tables {
        let outcome = both.compare(&table);
        println!("{}: {}", table.name, if outcome.is_ok() { "agreed" } else { "FAILED" });
        differences.extend(outcome.err().map(|error| format!("{}: {error:#}", table.name)));
    }
    Ok(differences)
}

fn install_codecs(home: &Path) -> Result<()> {
    fetch_jars(home, &["-Dmdep.stripVersion"])?;
    compile_java(home, hive::PACKAGE.installed()?.join("lib/*"), &["ZStandardCodec.java"])
}

struct Both {
    hive: Writer,
    skep: Writer,
}

impl Both {
    fn start(program: &Path) -> Result<Self> {
        let codecs = CODECS.installed()?;
        let classes = vec![codecs.join("classes"), codecs.join("lib/lz4-java.jar")];
        let hive =
            Shell::start_with(|warehouse| hive::command(&hive::Flags::piped(warehouse, classes)), STATEMENT_LIMIT)?;
        let skep = Shell::start(&Engine::Skep(program.into()), STATEMENT_LIMIT)?;
        Ok(Self { hive: Writer::new("Hive", hive)?, skep: Writer::new("Skep", skep)? })
    }

    fn compare(&mut self, table: &Table) -> Result<()> {
        let hives = self.hive.write(table)?;
        let mut expected = self.hive.read(table, &table.name)?;
        if let Some(stand_in) = &table.stand_in {
            ensure!(expected.is_empty(), "Hive can read it, so it needs no stand-in");
            self.hive.write(stand_in)?;
            expected = self.hive.read(stand_in, &stand_in.name)?;
        }
        ensure!(expected.len() == rows::ROWS, "Hive read {} of its own rows", expected.len());
        self.skep.check_files(table, &hives, &expected).context("Skep reading Hive's files")?;
        if table.stand_in.is_some() {
            // Skep refuses to write what Hive cannot read.
            return Ok(());
        }
        let skeps = self.skep.write(table)?;
        self.hive.check_files(table, &skeps, &expected).context("Hive reading Skep's files")?;
        check_rows(table, &expected, &self.skep.read(table, &table.name)?).context("Skep reading its own files")?;
        let Some(kind) = table.pyarrow else { return Ok(()) };
        finish(
            Command::new(PYARROW.installed()?.join("venv/bin/python")).args(["-c", COMPARE, kind]).args([hives, skeps]),
        )
    }
}

fn check_rows(table: &Table, expected: &[String], found: &[String]) -> Result<()> {
    ensure!(found.len() == expected.len(), "it read {} rows of {}", found.len(), expected.len());
    let Some((expected, found)) = expected.iter().zip(found).find(|(expected, found)| expected != found) else {
        return Ok(());
    };
    let cells = table.columns().zip(expected.split('\t').zip(found.split('\t')));
    let wrong = cells.filter(|(_, (expected, found))| expected != found);
    let wrong: Vec<_> =
        wrong.map(|((name, _), (expected, found))| format!("{name} is {found}, not {expected}")).collect();
    bail!("in the row with the id {}, {}", expected.split('\t').next().unwrap_or_default(), wrong.join("; "))
}

/// An engine that has the generated rows as the table `generated`.
struct Writer {
    name: &'static str,
    shell: Shell,
}

impl Writer {
    fn new(name: &'static str, shell: Shell) -> Result<Self> {
        let folder = shell.folder().join("generated");
        fs::create_dir(&folder)?;
        fs::write(folder.join("rows"), rows::text())?;
        let mut writer = Self { name, shell };
        writer.declare(&tables::source(), "generated", &folder)?;
        Ok(writer)
    }

    fn run(&mut self, statement: &str) -> Result<Vec<String>> {
        let verb = statement.split(' ').next().unwrap_or_default();
        self.shell.run(statement)?.map_err(|message| anyhow!("{}'s {verb} {message}", self.name))
    }

    fn declare(&mut self, table: &Table, name: &str, folder: &Path) -> Result<()> {
        let columns: Vec<_> = table.columns().map(|(name, hive_type)| format!("`{name}` {hive_type}")).collect();
        let (columns, Table { format, properties, .. }) = (columns.join(", "), table);
        let folder =
            folder.to_str().filter(|folder| !folder.contains(['\'', '\\'])).context("an odd scratch folder")?;
        self.run(&format!("CREATE EXTERNAL TABLE `{name}` ({columns}) {format} LOCATION '{folder}' {properties}"))
            .map(drop)
    }

    /// Makes the table under its own name, and gives its folder.
    fn write(&mut self, table: &Table) -> Result<PathBuf> {
        let folder = self.shell.folder().join(&table.name);
        self.declare(table, &table.name, &folder)?;
        // Hive's vectorized reader of text has faults of its own, and statistics only cost time.
        let plain = [
            "hive.vectorized.execution.enabled=false",
            "hive.stats.autogather=false",
            "hive.exec.compress.output=false",
        ];
        for setting in plain.into_iter().chain(table.settings.iter().map(String::as_str)) {
            self.run(&format!("SET {setting}"))?;
        }
        let names: Vec<_> = table.columns().map(|(name, _)| format!("`{name}`")).collect();
        self.run(&format!("INSERT INTO `{}` SELECT {} FROM generated", table.name, names.join(", ")))?;
        for file in fs::read_dir(&folder)? {
            let (file, name) = file.map(|file| (file.path(), file.file_name().display().to_string()))?;
            let holds_mark =
                |bytes: Vec<u8>| String::from_utf8_lossy(&bytes[..bytes.len().min(8192)]).contains(&table.mark);
            let is_marked = name.starts_with(['.', '_']) || name.ends_with(&table.mark) || holds_mark(fs::read(file)?);
            ensure!(is_marked, "{}'s file {name} shows no sign of {}", self.name, table.mark);
        }
        Ok(folder)
    }

    fn check_files(&mut self, table: &Table, folder: &Path, expected: &[String]) -> Result<()> {
        let name = format!("others_{}", table.name);
        self.declare(table, &name, folder)?;
        check_rows(table, expected, &self.read(table, &name)?)
    }

    /// Each row as one line, sorted.
    fn read(&mut self, table: &Table, name: &str) -> Result<Vec<String>> {
        let show = |(column, _)| match column {
            "page" => "md5(page)".into(),
            "controls" | "bytes" | "no_bytes" => format!("hex(`{column}`)"),
            _ => format!("`{column}`"),
        };
        let columns: Vec<_> = table.columns().map(show).collect();
        let mut rows = self.run(&format!("SELECT {} FROM `{name}`", columns.join(", ")))?;
        rows.sort();
        Ok(rows)
    }
}
