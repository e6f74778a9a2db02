//! A real Apache Hive 4.1 on the local disk. It needs Java 17, and Maven on first use.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use anyhow::{Context, Result};

use crate::cache::{Package, compile_java, fetch_jars, files, jvm};
use crate::command::finish;

pub(crate) const PACKAGE: Package = Package { name: "hive", files: &SOURCES, install };

/// The files of `xtask/hive`, from which an installation is made.
const SOURCES: [(&str, &str); 8] = [
    ("HiveShell.java", include_str!("../hive/HiveShell.java")),
    ("Prepare.java", include_str!("../hive/Prepare.java")),
    ("columns.jdo", include_str!("../hive/columns.jdo")),
    ("java.options", include_str!("../hive/java.options")),
    ("pom.xml", include_str!("../hive/pom.xml")),
    ("warm-up.hql", include_str!("../hive/warm-up.hql")),
    ("classes/hive-site.xml", include_str!("../hive/hive-site.xml")),
    ("classes/log4j2.properties", include_str!("../hive/log4j2.properties")),
];

/// What Hive needs beyond that for transactional tables. Other sessions do not pay for it.
const TRANSACTIONS: Package = Package {
    name: "transactions",
    files: files!["transactions": "TransactionalShell.java", "pom.xml"],
    install: install_transactions,
};

/// What Hive tells a Metastore that it can do, without which that makes no transactional table for it.
const CAPABILITIES: &str = "EXTWRITE,EXTREAD,HIVEBUCKET2,HIVEFULLACIDREAD,HIVEFULLACIDWRITE,HIVECACHEINVALIDATE,\
    HIVEMANAGESTATS,HIVEMANAGEDINSERTWRITE,HIVEMANAGEDINSERTREAD,HIVESQL,HIVEMQT,HIVEONLYMQTWRITE";

/// The flags that Hive shares with the `skep` program.
#[derive(Debug, Default, clap::Args)]
pub(crate) struct Flags {
    /// The warehouse; its catalog and log are in `.hive` inside it
    #[arg(long, value_name = "DIR", default_value = "hive-warehouse")]
    warehouse: PathBuf,
    /// Statements to run, instead of those on standard input
    #[arg(short = 'e', value_name = "HQL", conflicts_with = "file", allow_hyphen_values = true)]
    statements: Option<String>,
    /// A script to run, instead of standard input
    #[arg(short = 'f')]
    file: Option<PathBuf>,
    /// A script to run first
    #[arg(short = 'i', value_name = "FILE")]
    init: Vec<PathBuf>,
    /// Changes nothing: this Hive prints only results and errors
    #[arg(short = 'S')]
    silent: bool,
    /// Go on after a statement fails
    #[arg(long)]
    force: bool,
    /// The database to start in
    #[arg(long, value_name = "DB")]
    database: Option<String>,
    /// A variable
    #[arg(long, short = 'd', value_name = "K=V")]
    hivevar: Vec<String>,
    /// A setting
    #[arg(long, value_name = "K=V")]
    hiveconf: Vec<String>,
    /// Run with Hive's transaction manager and a compaction worker
    #[arg(long)]
    transactions: bool,
    /// Use the Metastore at this address, and no catalog of its own
    #[arg(long, value_name = "thrift://HOST:PORT")]
    metastore: Option<String>,
    /// Jars and folders whose classes win over Hive's own.
    #[arg(skip)]
    first_classes: Vec<PathBuf>,
}

impl Flags {
    /// Reads standard input, and outlives a failed statement.
    pub(crate) fn piped(warehouse: PathBuf, first_classes: Vec<PathBuf>) -> Self {
        Self { warehouse, first_classes, force: true, ..Self::default() }
    }

    /// The same, as a client of the Metastore at this address, whose compactions it also runs.
    pub(crate) fn with_metastore(warehouse: PathBuf, uri: &str) -> Self {
        Self { metastore: Some(uri.into()), ..Self::transactional(warehouse) }
    }

    /// The same, with transactional tables.
    pub(crate) fn transactional(warehouse: PathBuf) -> Self {
        Self { transactions: true, ..Self::piped(warehouse, Vec::new()) }
    }
}

/// The command that runs Hive. The first call installs Hive in the user's cache folder.
pub(crate) fn command(flags: &Flags) -> Result<Command> {
    let home = PACKAGE.installed()?;
    java(&home, &format!("-XX:SharedArchiveFile={}", home.join("classes.jsa").display()), flags)
}

/// The command that runs one class of Hive's or Hadoop's jars, with the settings in a folder.
pub(crate) fn java_class(class: &str, settings: &Path) -> Result<Command> {
    let home = PACKAGE.installed()?;
    let mut command = jvm_for_hive(&home);
    command.arg("-cp").arg(env::join_paths([vec![settings.into()], class_path(&home)?].concat())?).arg(class);
    Ok(command)
}

/// A JVM with the options that the Hive installed in `home` needs.
pub(crate) fn jvm_for_hive(home: &Path) -> Command {
    let mut command = jvm();
    command.arg(format!("@{}", home.join("java.options").display()));
    command
}

fn install(home: &Path) -> Result<()> {
    let step = |program: &str, arguments: &[&str]| finish(Command::new(program).args(arguments).current_dir(home));

    // The excluded jars repeat classes that others have.
    fetch_jars(home, &["-DexcludeArtifactIds=slf4j-reload4j,hadoop-client-runtime"])?;
    fs::rename(home.join("lib/hive-standalone-metastore-server-4.0.1.jar"), home.join("metastore-4.0.jar"))?;
    fs::rename(home.join("lib/hive-exec-4.1.0.jar"), home.join("hive-exec.jar"))?;

    let compiling = "classes:hive-exec.jar:lib/*";
    compile_java(home, compiling, &["HiveShell.java", "Prepare.java"])?;
    let old_mapping = "jar:file:metastore-4.0.jar!/package.jdo";
    step("java", &["-cp", compiling, "Prepare", old_mapping, "columns.jdo", "classes/package.jdo"])?;
    step("jar", &["cf", "shell.jar", "-C", "classes", "."])?;

    // An archive of the classes that one session loads shortens every later start.
    let scratch = tempfile::tempdir()?;
    let warm_up = Flags { warehouse: scratch.path().into(), file: Some(home.join("warm-up.hql")), ..Flags::default() };
    let archive = format!("-XX:ArchiveClassesAtExit={}", home.join("classes.jsa").display());
    finish(java(home, &archive, &warm_up)?.stdout(Stdio::null()))
}

fn install_transactions(home: &Path) -> Result<()> {
    fetch_jars(home, &["-Dmdep.stripVersion"])?;
    compile_java(home, env::join_paths(class_path(&PACKAGE.installed()?)?)?, &["TransactionalShell.java"])?;
    let script = "apache-hive-metastore-4.0.1-bin/scripts/metastore/upgrade/derby/hive-schema-4.0.0.derby.sql";
    let archive = "lib/hive-standalone-metastore-server-bin.tar.gz";
    finish(
        Command::new("tar").args(["xf", archive, "-C", "classes", "--strip-components=5", script]).current_dir(home),
    )?;
    Ok(fs::remove_file(home.join(archive))?)
}

fn java(home: &Path, class_sharing: &str, flags: &Flags) -> Result<Command> {
    fs::create_dir_all(flags.warehouse.join(".hive/tmp"))
        .with_context(|| format!("creating the warehouse {}", flags.warehouse.display()))?;
    let warehouse = flags.warehouse.canonicalize()?;
    let state = warehouse.join(".hive");

    let mut command = jvm_for_hive(home);
    command.arg(class_sharing);
    let folders = [
        ("skep.warehouse", &warehouse),
        ("skep.state", &state),
        ("derby.system.home", &state),
        ("java.io.tmpdir", &state.join("tmp")),
    ];
    command.args(folders.map(|(property, folder)| format!("-D{property}={}", folder.display())));
    if let Some(uri) = &flags.metastore {
        command.arg(format!("-Dhive.metastore.uris={uri}"));
        command.arg(format!("-Dhive.metastore.client.capabilities={CAPABILITIES}"));
    }
    let mut classes = [flags.first_classes.clone(), class_path(home)?].concat();
    if flags.transactions {
        let more = TRANSACTIONS.installed()?;
        classes.extend([more.join("classes"), more.join("lib/cron-utils.jar")]);
    }
    command.arg("-cp").arg(env::join_paths(classes)?);
    command.arg(if flags.transactions { "TransactionalShell" } else { "HiveShell" });
    for (flag, value) in shell_arguments(flags) {
        command.arg(flag).arg(value);
    }
    Ok(command)
}

/// Many classes are in more than one jar. `hive-exec`'s must win, and the rest must not depend on the disk's order.
pub(crate) fn class_path(home: &Path) -> io::Result<Vec<PathBuf>> {
    let mut jars = fs::read_dir(home.join("lib"))?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    jars.retain(|file| file.extension() == Some(OsStr::new("jar")));
    jars.sort();
    Ok([vec![home.join("shell.jar"), home.join("hive-exec.jar")], jars].concat())
}

/// What `HiveShell.java` takes: scripts run in the order given.
fn shell_arguments(flags: &Flags) -> Vec<(&'static str, String)> {
    let file = |path: &PathBuf| ("--file", path.display().to_string());
    let mut arguments = vec![("--force", flags.force.to_string())];
    arguments.extend(flags.hiveconf.iter().map(|setting| ("--hiveconf", setting.clone())));
    arguments.extend(flags.hivevar.iter().map(|variable| ("--hivevar", variable.clone())));
    arguments.extend(flags.database.iter().map(|name| ("--text", format!("USE `{}`", name.replace('`', "``")))));
    arguments.extend(flags.init.iter().map(file));
    arguments.push(match (&flags.statements, &flags.file) {
        (Some(statements), _) => ("--text", statements.clone()),
        (None, Some(path)) => file(path),
        (None, None) => ("--file", "-".into()),
    });
    arguments
}
