//! Hive's own clients, PyHive, impyla and dbt use `skep serve`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::process::Running;
use crate::cache::{Package, fetch_jars, files, install_python, jvm};
use crate::command::{finish, printed};
use crate::hive;

const JDBC: Package =
    Package { name: "jdbc", files: files!["clients/jdbc": "pom.xml", "JdbcCheck.java"], install: install_jdbc };
const BEELINE: Package =
    Package { name: "beeline", files: files!["clients/beeline": "pom.xml"], install: |home| fetch_jars(home, &[]) };
const PYTHON: Package =
    Package { name: "clients", files: files!["clients": "requirements.txt"], install: install_python };

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients");

/// What Beeline prints for its script, in this order.
const BEELINE_LINES: [&str; 7] = [
    ",shop,every,TABLE,every type,",
    ",shop,parent,id,1,parent_key",
    "every.c_boolean,every.c_tinyint,",
    "true,-8,300,70000,9007199254740993,0.1,2.5,12345678901234567.500,café,short,ab  ,",
    r#",2024-02-29,2024-02-29 12:34:56.123456,[1,null],{"k":1},{"a":1,"b":"x"},{1:"u"}"#,
    "NULL,NULL,NULL,",
    "unknown column `nothing` (state=42000,code=40000)",
];

/// Hive's JDBC driver, over each transport, with and without TLS.
pub fn jdbc(program: &Path) -> Result<()> {
    let (home, lab) = (JDBC.installed()?, Lab::start(program)?);
    finish(java(&home, "JdbcCheck")?.args(lab.arguments()).current_dir(&lab.folder))
}

/// Beeline, which gets Ctrl-C during an endless query.
pub fn beeline(program: &Path) -> Result<()> {
    let (home, lab) = (BEELINE.installed()?, Lab::start(program)?);
    let (output, input) = std::io::pipe()?;
    let java = java(&home, "org.apache.hive.beeline.BeeLine")?;
    // A shell's background job ignores SIGINT, and so would a JVM that it starts.
    let mut beeline = Command::new("env")
        .args(["--default-signal=INT", "timeout", "--foreground", "--signal=KILL", "300"])
        .arg(java.get_program())
        .args(java.get_args())
        .envs(java.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .args(["-u", &format!("jdbc:hive2://localhost:{}/shop", lab.open.port), "-n", "ada", "--force=true"])
        .args(["--outputformat=csv2", "-f", &format!("{FOLDER}/beeline/script.hql")])
        .stdin(Stdio::null())
        .stdout(input.try_clone()?)
        .stderr(input)
        .spawn()?;
    let mut said = String::new();
    for line in BufReader::new(output).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        // Beeline prints this only once it holds the statement's handle.
        if line.contains("Still running") {
            kill_process(Pid::from_child(&beeline), Signal::INT)?;
        }
        said.extend([&line, "\n"]);
    }
    beeline.wait()?;
    let mut rest = said.as_str();
    for expected in BEELINE_LINES.into_iter().chain(["Query was cancelled", "\nafterwards\n"]) {
        rest = rest.split_once(expected).with_context(|| format!("Beeline did not say {expected:?}:\n{said}"))?.1;
    }
    Ok(())
}

/// The program prints the bytes that Beeline prints, from the same server and from the warehouse itself. This Beeline
/// has no JSON formats.
pub fn beelines_formats(program: &Path) -> Result<()> {
    const FORMATS: [&str; 9] = ["table", "vertical", "csv", "tsv", "csv2", "tsv2", "dsv", "xmlattr", "xmlelements"];
    const QUERIES: [&str; 5] = [
        "SELECT * FROM every",
        "SELECT 'a,\"<&|é😀' AS s, CAST(0 AS DECIMAL(12, 8)), CAST(-0.00000012 AS DECIMAL(12, 8)), 1e10, \
         repeat('x', 60)",
        "SELECT TIMESTAMP '2024-05-01 10:00:00' AS t, n * n * n \
         FROM (SELECT posexplode(split(space(1100), ' ')) AS (n, s)) t",
        "SELECT 1 WHERE false",
        "DESCRIBE parent",
    ];
    let (home, lab) = (BEELINE.installed()?, Lab::start(program)?);
    let url = format!("jdbc:hive2://localhost:{}/shop", lab.open.port);
    let print = |command: &mut Command, url: &str, statements: &[&str]| {
        command.args(["-u", url, "-n", "ada", "--silent=true"]).args(statements.iter().flat_map(|hql| ["-e", hql]));
        printed(command)
    };
    let choices = FORMATS.map(|format| format!("!outputformat {format}"));
    let script = Vec::from_iter(choices.iter().flat_map(|choice| [&choice[..]].into_iter().chain(QUERIES)));
    let theirs = print(&mut java(&home, "org.apache.hive.beeline.BeeLine")?, &url, &script)?;
    for (url, is_local) in [(&url[..], false), ("jdbc:hive2:///shop", true)] {
        let run = |format| {
            let mut command = if is_local { skep(program, &lab.folder) } else { Command::new(program) };
            print(command.args(["-i", "/dev/null", "--outputformat", format]), url, &QUERIES)
        };
        let ours = FORMATS.into_iter().map(run).collect::<Result<String>>()?;
        let difference = ours.lines().zip(theirs.lines()).find(|(our, their)| our != their);
        ensure!(ours == theirs, "on {url}, our line and Beeline's: {difference:#?}");
    }
    Ok(())
}

/// PyHive and impyla.
pub fn python(program: &Path) -> Result<()> {
    let (home, lab) = (PYTHON.installed()?, Lab::start(program)?);
    finish(tool(&home, "python").arg(format!("{FOLDER}/check.py")).args(lab.arguments()))
}

/// A seed, a view, a table, an incremental model and its tests. The second build finds the relations of the first.
pub fn dbt(program: &Path) -> Result<()> {
    let (home, folder) = (PYTHON.installed()?, TempDir::new()?);
    let server = Served::start(skep(program, &folder).arg("serve"))?;
    for last_year in [2023, 2024] {
        let mut dbt = tool(&home, "dbt");
        dbt.args(["build", "--vars", &format!("last_year: {last_year}")]).current_dir(format!("{FOLDER}/dbt"));
        dbt.env("DBT_TARGET_PATH", folder.path().join("target")).env("DBT_LOG_PATH", folder.path().join("logs"));
        finish(dbt.env("DO_NOT_TRACK", "1").env("SKEP_TEST_PORT", &server.port))?;
    }
    let hql = "SELECT * FROM apiary.totals ORDER BY hive; SELECT * FROM apiary.history ORDER BY id";
    let rows = printed(skep(program, &folder).args(["-i", "/dev/null", "-S", "-e", hql]))?;
    ensure!(rows == "elm\t9.0\noak\t39.5\n1\t2023\n2\t2024\n3\t2024\n", "dbt built other rows:\n{rows}");
    Ok(())
}

/// Writes a self-signed certificate for `localhost`, and its key.
pub fn write_certificate(certificate: &Path, key: &Path) -> Result<()> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
    fs::write(certificate, made.cert.pem())?;
    Ok(fs::write(key, made.signing_key.serialize_pem())?)
}

/// Two servers of one warehouse: one that is open to all, and one with TLS and the user `ada`.
struct Lab {
    open: Served,
    secured: Served,
    certificate: PathBuf,
    folder: TempDir,
}

impl Lab {
    fn start(program: &Path) -> Result<Self> {
        let folder = TempDir::new()?;
        let [certificate, key, users] = ["certificate.pem", "key.pem", "users"].map(|name| folder.path().join(name));
        write_certificate(&certificate, &key)?;
        finish(skep(program, &folder).args(["-i", "/dev/null", "-f", &format!("{FOLDER}/tables.hql")]))?;

        let (password, mut typed) = std::io::pipe()?;
        writeln!(typed, "hush")?;
        finish(Command::new(program).args(["passwd", "ada", "--users"]).arg(&users).stdin(password))?;
        let mut secured = skep(program, &folder);
        secured.args(["serve", "--users"]).arg(users).arg("--tls-cert").arg(&certificate).arg("--tls-key").arg(key);
        let (open, secured) = (Served::start(skep(program, &folder).arg("serve"))?, Served::start(&mut secured)?);
        Ok(Self { open, secured, certificate, folder })
    }

    fn arguments(&self) -> [&std::ffi::OsStr; 3] {
        [self.open.port.as_ref(), self.secured.port.as_ref(), self.certificate.as_ref()]
    }
}

struct Served {
    _process: Running,
    port: String,
}

impl Served {
    fn start(command: &mut Command) -> Result<Self> {
        let mut process = Running::start(command.args(["--port", "0"]))?;
        let port = process.wait_for(|folder| {
            let log = fs::read_to_string(folder.join(super::process::LOG)).ok()?;
            Some(log.split_once("jdbc:hive2://127.0.0.1:")?.1.split_once('/')?.0.to_owned())
        })?;
        Ok(Self { _process: process, port })
    }
}

fn skep(program: &Path, folder: &TempDir) -> Command {
    let mut command = Command::new(program);
    command.env("TZ", "UTC").arg("--warehouse").arg(folder.path().join("warehouse"));
    command
}

/// A program of the Python environment. It talks to loopback alone, so it needs no proxy.
fn tool(home: &Path, name: &str) -> Command {
    let mut command = Command::new(home.join("venv/bin").join(name));
    command.env("no_proxy", "*");
    command
}

fn java(home: &Path, class: &str) -> Result<Command> {
    let mut command = jvm();
    command.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC"]);
    // Beeline keeps its history and reads its settings there.
    command.arg(format!("-Duser.home={}", home.display()));
    command.arg("-cp").arg(class_path(home)?).arg(class);
    Ok(command)
}

fn class_path(home: &Path) -> Result<std::ffi::OsString> {
    let judges = hive::class_path(&hive::PACKAGE.installed()?)?;
    // The first is the judge's own shell, with its settings.
    Ok(env::join_paths([home.into(), home.join("lib/*")].iter().chain(&judges[1..]))?)
}

fn install_jdbc(home: &Path) -> Result<()> {
    fetch_jars(home, &[])?;
    let mut compile = Command::new("javac");
    compile.args(["-proc:none", "-encoding", "UTF-8", "-cp"]).arg(class_path(home)?);
    finish(compile.arg("JdbcCheck.java").current_dir(home))
}
