//! Hive and Skep run the same writes on transactional tables, and after each one read each other's directories.
//!
//! A reader must find the writer's rows under the writer's `ROW__ID`s, and both writers must arrive at the same rows.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::Engine;
use crate::command::finish;
use crate::shell::Shell;

const STATEMENT_LIMIT: Duration = Duration::from_secs(300);
const SOURCE: &str =
    "CREATE TABLE source AS SELECT pos AS id FROM (SELECT posexplode(split(space(2499), ' '))) numbers";

/// A step that starts with this is aborted once it has written its files.
const ABORTED: &str = "aborted: ";

struct Table {
    name: &'static str,
    /// What follows the columns.
    clauses: &'static str,
    /// How it is transactional, from the start or from the first step that says so.
    properties: &'static str,
    /// Whether it starts as a plain table.
    is_converted: bool,
    steps: &'static [&'static str],
}

/// Small stripes give the files several entries in their index of keys.
const FULL: &str = "'transactional'='true', 'orc.stripe.row.count'='1000'";

const TABLES: [Table; 4] = [
    Table {
        name: "flat",
        clauses: "STORED AS ORC",
        properties: FULL,
        is_converted: false,
        steps: &[
            "INSERT INTO flat SELECT id, concat('v', id) FROM source",
            "UPDATE flat SET v = 'updated' WHERE id % 7 = 0",
            "DELETE FROM flat WHERE id % 5 = 0",
            "aborted: UPDATE flat SET v = 'aborted' WHERE id % 2 = 0",
            "MERGE INTO flat USING (SELECT id * 2 AS id FROM source) s ON flat.id = s.id \
             WHEN MATCHED AND s.id % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = concat(v, '+') \
             WHEN NOT MATCHED THEN INSERT VALUES (s.id, 'merged')",
            "ALTER TABLE flat COMPACT 'major' AND WAIT",
            "DELETE FROM flat WHERE id % 11 = 0",
            "INSERT OVERWRITE TABLE flat SELECT * FROM flat WHERE id < 100",
            "TRUNCATE TABLE flat",
        ],
    },
    Table {
        name: "parts",
        clauses: "PARTITIONED BY (k INT) CLUSTERED BY (id) INTO 3 BUCKETS STORED AS ORC",
        properties: FULL,
        is_converted: false,
        steps: &[
            "INSERT INTO parts SELECT id, 'v', id % 2 FROM source",
            "UPDATE parts SET v = 'updated' WHERE id % 7 = 0",
            "ALTER TABLE parts PARTITION (k=1) COMPACT 'minor' AND WAIT",
            "DELETE FROM parts WHERE id % 5 = 0",
        ],
    },
    Table {
        name: "converted",
        clauses: "STORED AS ORC",
        properties: FULL,
        is_converted: true,
        steps: &["DELETE FROM converted WHERE id % 5 = 0", "ALTER TABLE converted COMPACT 'major' AND WAIT"],
    },
    Table {
        name: "log",
        clauses: "STORED AS TEXTFILE",
        properties: "'transactional'='true', 'transactional_properties'='insert_only'",
        is_converted: false,
        steps: &[
            "INSERT INTO log SELECT id, 'v' FROM source",
            "aborted: INSERT INTO log VALUES (-1, 'aborted')",
            "INSERT INTO log VALUES (-2, 'w')",
            "ALTER TABLE log COMPACT 'major' AND WAIT",
        ],
    },
];

/// Runs every step on both.
///
/// # Panics
/// With the first difference in each table.
#[track_caller]
pub fn assert_agree(program: impl AsRef<Path>) {
    let differences = Both::start(program.as_ref()).map(|mut both| {
        let outcomes = TABLES.iter().map(|table| both.compare(table).context(table.name));
        Vec::from_iter(outcomes.filter_map(Result::err).map(|error| format!("{error:#}")))
    });
    match differences {
        Ok(differences) => assert!(differences.is_empty(), "\n{}", differences.join("\n")),
        Err(error) => panic!("{error:#}"),
    }
}

struct Both {
    hive: Shell,
    skep: Shell,
    copies: usize,
}

impl Both {
    fn start(program: &Path) -> Result<Self> {
        let hive = Shell::start_transactional_hive(STATEMENT_LIMIT)?;
        let mut both = Self { hive, skep: Shell::start(&Engine::Skep(program.into()), STATEMENT_LIMIT)?, copies: 0 };
        both.run(SOURCE)?;
        Ok(both)
    }

    fn run(&mut self, statement: &str) -> Result<()> {
        self.hive.rows(statement).context("Hive")?;
        self.skep.rows(statement).context("Skep").map(drop)
    }

    fn compare(&mut self, table: &Table) -> Result<()> {
        let Table { name, properties, .. } = table;
        if table.is_converted {
            self.run(&table.create(name))?;
            self.run(&format!("INSERT INTO {name} SELECT id, 'first' FROM source"))?;
            self.run(&format!("INSERT INTO {name} SELECT -id, 'second' FROM source"))?;
            self.run(&format!("ALTER TABLE {name} SET TBLPROPERTIES ({properties})"))?;
        } else {
            self.run(&format!("{} TBLPROPERTIES ({properties})", table.create(name)))?;
        }
        for step in table.steps {
            match step.strip_prefix(ABORTED) {
                Some(statement) => self.abort(statement)?,
                None => self.run(step)?,
            }
            self.exchange(table).with_context(|| format!("after {step}"))?;
            println!("agreed after {step:.60}");
        }
        Ok(())
    }

    fn abort(&mut self, statement: &str) -> Result<()> {
        self.hive.rows("SET hive.exec.post.hooks=TransactionalShell$Abort")?;
        ensure!(
            self.hive.run(statement)?.is_err_and(|error| error.contains("aborted on purpose")),
            "Hive did not abort"
        );
        self.hive.rows("SET hive.exec.post.hooks=")?;
        let failing = statement.replace("'aborted'", "if(assert_true(rand() > 1) IS NULL, 'aborted', '')");
        ensure!(
            self.skep.run(&failing)?.is_err_and(|error| error.to_lowercase().contains("assert_true")),
            "Skep did not abort"
        );
        Ok(())
    }

    /// Each reads a copy of the other's directory, as a table of its own.
    fn exchange(&mut self, table: &Table) -> Result<()> {
        self.copies += 1;
        let (name, copy) = (table.name, format!("copy{}", self.copies));
        let ids =
            self.hive.rows(&format!("SELECT reflect('TransactionalShell', 'validWriteIds', 'default.{name}')"))?;
        let stated = format!(", 'skep.valid.write.ids'='{}'", ids.concat());
        let hives =
            table.read_copy(&mut self.hive, &mut self.skep, &copy, &stated).context("Skep reading Hive's files")?;
        let skeps = table.read_copy(&mut self.skep, &mut self.hive, &copy, "").context("Hive reading Skep's files")?;
        let without_id = |row: &String| row.split_once("\t{").map_or(&row[..], |(values, _)| values).to_owned();
        let [hives, skeps] = [hives, skeps].map(|rows| rows.iter().map(without_id).collect());
        same_rows(hives, skeps).context("Skep's own rows")
    }
}

impl Table {
    fn create(&self, name: &str) -> String {
        format!("CREATE TABLE {name} (id INT, v STRING) {}", self.clauses)
    }

    /// Gives the writer's rows, once the reader has found the same.
    fn read_copy(
        &self,
        writer: &mut Shell,
        reader: &mut Shell,
        copy: &str,
        more_properties: &str,
    ) -> Result<Vec<String>> {
        reader.rows(&format!("{} TBLPROPERTIES ({}{more_properties})", self.create(copy), self.properties))?;
        let [from, to] =
            [(&*writer, self.name), (reader, copy)].map(|(shell, name)| shell.folder().join("warehouse").join(name));
        finish(Command::new("cp").arg("-R").arg(from.join(".")).arg(to))?;
        // In Hive this also takes the write ids on disk for committed.
        reader.rows(&format!("MSCK REPAIR TABLE {copy}"))?;
        let columns = if self.properties == FULL { "*, ROW__ID" } else { "*" };
        let expected = writer.rows(&format!("SELECT {columns} FROM {}", self.name))?;
        same_rows(expected.clone(), reader.rows(&format!("SELECT {columns} FROM {copy}"))?)?;
        Ok(expected)
    }
}

fn same_rows(mut expected: Vec<String>, mut found: Vec<String>) -> Result<()> {
    expected.sort();
    found.sort();
    let difference = expected.iter().zip(&found).find(|(expected, found)| expected != found);
    ensure!(
        expected == found,
        "expected {} rows and found {}; the first to differ: {difference:?}",
        expected.len(),
        found.len()
    );
    Ok(())
}
