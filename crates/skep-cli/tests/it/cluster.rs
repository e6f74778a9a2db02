//! A scheduler and two executors, each a process of its own.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::program::{ENDLESS, SKEP, Scratch, finish, signal};

/// A process whose standard error goes to a file. Dropping it kills it.
struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    fn start(command: &mut Command, log: PathBuf) -> Self {
        let child = command.stdin(Stdio::null()).stderr(File::create(&log).unwrap()).spawn().unwrap();
        Self { child, log }
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn count(&self, text: &str) -> usize {
        self.log().matches(text).count()
    }

    /// The time limit only stops a hung test.
    fn until(&self, holds: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            assert!(start.elapsed() < Duration::from_secs(120), "{}", self.log());
            std::thread::sleep(Duration::from_millis(10));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

pub(crate) struct Cluster {
    executors: Vec<Process>,
    scheduler: Process,
    pub(crate) address: String,
    variables: Vec<(&'static str, String)>,
    scratch: Scratch,
}

impl Cluster {
    pub(crate) fn start(variables: Vec<(&'static str, String)>) -> Self {
        let scratch = Scratch::new();
        let scheduler = Process::start(
            scratch.command(SKEP).args(["scheduler", "--port", "0", "--timeout", "5"]),
            scratch.path("log"),
        );
        scheduler.until(|scheduler| scheduler.log().ends_with('\n'));
        let address = scheduler.log().trim().strip_prefix("listening on ").unwrap().to_owned();
        assert!(address.starts_with("127.0.0.1:"), "{address}");
        let mut cluster = Self { executors: Vec::new(), scheduler, address, variables, scratch };
        cluster.executors = vec![cluster.executor("first"), cluster.executor("second")];
        cluster
    }

    fn executor(&self, name: &str) -> Process {
        let work = self.scratch.path(name);
        fs::create_dir(&work).unwrap();
        let mut command = self.skep();
        command.args(["executor", "--cluster", &self.address, "--slots", "2"]).env("TMPDIR", &work);
        // The client's zone must hold.
        let executor = Process::start(command.env("TZ", "Asia/Tokyo"), work.with_extension("log"));
        executor.until(|executor| executor.count(" as 127.0.0.1:") == 1);
        executor
    }

    fn skep(&self) -> Command {
        let mut command = self.scratch.command(SKEP);
        command.envs(self.variables.clone()).env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    fn client(&self, flags: &[&str], hql: &str) -> Command {
        let mut command = self.skep();
        command.args(flags).args(["--cluster", &self.address, "-S", "-e", hql]);
        command
    }

    /// A program that is `skep` on this cluster, with these flags.
    fn program(&self, flags: &str) -> PathBuf {
        let path = self.scratch.path("client");
        fs::write(&path, format!("#!/bin/sh\nexec '{SKEP}' --cluster {} {flags} \"$@\"\n", self.address)).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    fn count(&self, text: &str) -> usize {
        self.executors.iter().map(|executor| executor.count(text)).sum()
    }

    /// Jobs of a single task may all go to the same executor.
    pub(crate) fn assert_has_done(&self, tasks: usize) {
        assert!(self.count(": done") >= tasks, "{}", self.count(": done"));
    }
}

fn rows(command: &mut Command) -> String {
    let ended = finish(command, b"");
    assert_eq!((ended.status, ended.err.as_str()), (0, ""), "{command:?}");
    ended.out
}

#[test]
fn a_job_ends_with_its_client_and_the_processes_end_cleanly() {
    let mut cluster = Cluster::start(Vec::new());
    let zoned = "CREATE TABLE t AS SELECT 0 AS i; SELECT from_unixtime(i) FROM t";
    assert_eq!(rows(&mut cluster.client(&[], zoned)), "1970-01-01 00:00:00\n");
    assert_eq!(cluster.count(": done"), 1);

    // A killed client says nothing, so the scheduler waits three timeouts.
    for (round, name) in (1..).zip(["INT", "KILL"]) {
        let client = Process::start(
            &mut cluster.client(&[], &format!("{ENDLESS}, t WHERE t.i <= a.i")),
            cluster.scratch.path(name),
        );
        client.until(|_| cluster.count(": started") > round);
        signal(&client.child, name);
        client.until(|_| cluster.count(": cancelled") == round);
    }

    for process in cluster.executors.iter_mut().chain([&mut cluster.scheduler]) {
        signal(&process.child, "TERM");
        assert!(process.child.wait().unwrap().success());
    }
    assert_eq!(fs::read_dir(cluster.scratch.path("first")).unwrap().count(), 0);
}

#[test]
fn an_executor_refuses_to_seem_read_only() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let ended = Scratch::new().run(&["executor", "--cluster", &closed, "--read-only"]);
    assert!(ended.status == 2 && ended.err.contains("--read-only"), "{ended:?}");
}

#[test]
#[ignore = "slow: cargo xtask interop cluster"]
fn the_cases_of_formats_and_functions_pass_on_cluster() {
    let cluster = Cluster::start(Vec::new());
    let program = cluster.program("");
    for folder in ["formats", "functions", "jobs", "text", "walkthroughs"] {
        xtask::cases::assert_pass(&program, format!("tests/cases/{folder}"));
    }
    cluster.assert_has_done(100);
}

#[cfg(feature = "s3")]
mod over_minio {
    use super::*;
    use crate::remote::{s3, store};

    const SMALL_PIECES: &str = "mapreduce.input.fileinputformat.split.maxsize=200000";

    fn cases_pass(flags: &str, folders: &[&str]) {
        let (url, variables) = s3();
        let cluster = Cluster::start(variables.clone());
        xtask::cases::assert_pass_on(store(url, variables), cluster.program(flags), folders);
        cluster.assert_has_done(100);
    }

    #[test]
    #[ignore = "needs cargo xtask interop"]
    fn the_language_cases_pass_on_cluster() {
        cases_pass("", &["tests/cases/language"]);
    }

    #[test]
    #[ignore = "needs cargo xtask interop"]
    fn the_language_cases_pass_in_three_partitions_on_cluster() {
        cases_pass(
            "--hiveconf skep.cluster.partitions=3 --hiveconf mapreduce.input.fileinputformat.split.maxsize=30",
            &["tests/cases/language"],
        );
    }

    #[test]
    #[ignore = "needs cargo xtask interop"]
    fn the_cases_of_tables_pass_on_cluster() {
        cases_pass("", &["tests/cases/tables", "tests/cases/partitions", "tests/cases/transactions"]);
    }

    /// The flags of a warehouse in the bucket, into which the cluster has copied TPC-H's tables as Parquet.
    fn tpch(cluster: &Cluster, warehouse: &str) -> Vec<String> {
        let flags = ["--warehouse", warehouse, "--catalog", "catalog.db", "--hiveconf", SMALL_PIECES];
        let mut script = vec!["CREATE DATABASE raw; USE raw".to_owned()];
        script.extend(xtask::tpch::generate(0.01, &cluster.scratch.path("raw")).unwrap());
        for (table, _) in xtask::tpch::tables() {
            script.push(format!("CREATE TABLE default.{table} STORED AS PARQUET AS SELECT * FROM {table}"));
        }
        rows(&mut cluster.client(&flags, &script.join(";\n")));
        flags.into_iter().chain(["--hiveconf", "hive.query.results.cache.enabled=false"]).map(String::from).collect()
    }

    #[test]
    #[ignore = "needs cargo xtask interop"]
    fn tpch_gives_the_local_answers_and_a_killed_executor_costs_no_row_on_cluster() {
        let (url, variables) = s3();
        let mut cluster = Cluster::start(variables);
        let flags = tpch(&cluster, &format!("{url}/tpch"));
        let flags = Vec::from_iter(flags.iter().map(String::as_str));
        let local = |cluster: &Cluster, hql: &str| rows(cluster.skep().args(&flags).args(["-S", "-e", hql]));
        let mut lines = 0;
        for query in xtask::tpch::queries() {
            let (before, expected) = (cluster.count(": done"), local(&cluster, &query));
            let spread = format!("SET skep.cluster.partitions=4; {query}");
            assert_eq!(rows(&mut cluster.client(&flags, &spread)), expected, "{query}");
            assert!(cluster.count(": done") > before + 1, "{query}");
            lines += expected.lines().count();
        }
        assert!(lines > 500, "{lines}");
        assert!(cluster.executors.iter().all(|executor| executor.count(": done") >= 22));

        let digest = "SELECT count(*), sum(l_orderkey * l_linenumber), count(DISTINCT l_orderkey, l_linenumber) FROM";
        // One stage, whose lost tasks are tried again, and two, which start again.
        for (name, layout) in [("plain", ""), ("bucketed", "CLUSTERED BY (l_orderkey) INTO 16 BUCKETS")] {
            let insert = format!(
                "CREATE TABLE {name} (l_orderkey BIGINT, l_linenumber INT, l_comment STRING) {layout} STORED AS ORC;
                SET skep.cluster.partitions=16;
                INSERT INTO {name} SELECT l_orderkey, l_linenumber, l_comment FROM raw.lineitem"
            );
            let (victim, writing) =
                (cluster.executors.remove(0), if layout.is_empty() { "stage 1," } else { "stage 2," });
            let before = victim.log().len();
            let mut client = Process::start(&mut cluster.client(&flags, &insert), cluster.scratch.path("insert.log"));
            // It has written some files, and is writing more.
            victim.until(|victim| {
                let tasks = Vec::from_iter(
                    victim.log()[before..]
                        .lines()
                        .filter(|line| line.contains(writing))
                        .map(|line| line.ends_with("started")),
                );
                tasks.contains(&false) && tasks.last() == Some(&true)
            });
            drop(victim);
            assert!(client.child.try_wait().unwrap().is_none());
            assert!(client.child.wait().unwrap().success(), "{}", client.log());
            assert_eq!(local(&cluster, &format!("{digest} {name}")), local(&cluster, &format!("{digest} lineitem")));
            let listing = local(&cluster, &format!("dfs -ls -R {url}/tpch/{name}"));
            assert!(listing.lines().count() >= 16 && !listing.contains(".skep"), "{listing}");
            let successor = cluster.executor(name);
            cluster.executors.push(successor);
        }
    }
}
