//! Somebody who types in what one page shows.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use super::cargo;
use super::places::{MOUNTS, Places, SERVERS};
use crate::manual::{ROOT, read};
use crate::program::{Dialogue, Ended, SKEP, Scratch, finish};

/// Gives `skep` the mounts, which only a server's client does not take.
const PRELUDE: &str = r#"
SYSTEM_PATH=$PATH
skep() {
  local mounts=$MOUNTS
  if [[ $* == *jdbc:hive2://localhost:* ]]; then mounts=; fi
  PATH=$SYSTEM_PATH "$SKEP" $mounts "$@"
}
"#;

/// Leaves an example few programs beside `skep`. Those that build or install do not run, and Cargo's calls are noted.
const FEW_PROGRAMS: &str = r#"
PATH=/nonexistent
command_not_found_handle() {
  case $1 in
    cat | grep | head | ls | tail) PATH=$SYSTEM_PATH "$@" ;;
    cargo) shift; IFS=$'\t'; echo "$*" >> .cargo-calls ;;
    apt-get | rustup) ;;
    *) echo "$1 is no program that an example may run" >&2; return 127 ;;
  esac
}
"#;

/// The crates among whose doc tests a page may be.
const DOC_TESTS: [&str; 2] = ["crates/skep/src/lib.rs", "crates/skep-cluster/src/lib.rs"];

pub(super) struct Reader<'a> {
    pub(super) page: &'a Path,
    pub(super) places: Places,
    /// The environment. The last value of a name wins.
    pub(super) variables: Vec<(&'static str, String)>,
    /// They run until the page ends.
    servers: Vec<Dialogue>,
    /// The endpoint of S3 for a page with mounted buckets, which never answers.
    _endpoint: TcpListener,
    scratch: Scratch,
}

impl<'a> Reader<'a> {
    pub(super) fn new(page: &'a Path) -> Self {
        let endpoint = TcpListener::bind("127.0.0.1:0").unwrap();
        let variables = vec![
            ("AWS_ENDPOINT_URL_S3", format!("http://{}", endpoint.local_addr().unwrap())),
            ("AWS_ACCESS_KEY_ID", "example-user".into()),
            ("AWS_SECRET_ACCESS_KEY", "example-secret".into()),
            ("EXAMPLES", format!("{ROOT}/docs/examples")),
            ("SKEP", SKEP.into()),
            ("USER", "ada".into()),
        ];
        let (places, scratch) = (Places::default(), Scratch::new());
        Self { page, places, variables, servers: Vec::new(), _endpoint: endpoint, scratch }
    }

    /// Makes what the page takes as given: a certificate, and what its script in `tests/manual` makes.
    pub(super) fn prepare(&self) -> Result<()> {
        xtask::interop::clients::write_certificate(&self.scratch.path("chain.pem"), &self.scratch.path("key.pem"))?;
        let name = self.page.strip_prefix("docs").unwrap_or(self.page).with_extension("sh");
        let script = Path::new(ROOT).join("crates/skep-cli/tests/manual").join(name);
        if script.exists() { succeeded(finish(&mut self.bash(&read(script)), b"")) } else { Ok(()) }
    }

    pub(super) fn follow(&mut self, kind: &str, code: &str) -> Result<()> {
        match kind {
            "sql" => succeeded(finish(&mut self.bash("skep -S"), self.places.command(code)?.as_bytes())),
            "sh" => self.run_lines(code),
            "console" => self.compare_transcript(code),
            "json" => self.compare_query_log(code),
            "toml" => cargo::check_manifest(code),
            "rust" => {
                let inclusion = format!("/{}\")]", self.page.display());
                ensure!(DOC_TESTS.iter().any(|file| read(file).contains(&inclusion)), "the page is no doc test");
                Ok(())
            }
            _ => bail!("unknown kind of block"),
        }
    }

    /// The lines after a server's wait until it is up.
    fn run_lines(&mut self, code: &str) -> Result<()> {
        let is_server = |line: &str| SERVERS.iter().any(|name| line.starts_with(&format!("skep {name}")));
        let lines = Vec::from_iter(code.lines());
        for part in lines.chunk_by(|line, next| !is_server(line) && !is_server(next)) {
            if is_server(part[0]) {
                let line = part[0].split_once(" #").map_or(part[0], |(line, _comment)| line);
                let mut commands = line.split('&').map(str::trim).filter(|command| !command.is_empty());
                commands.try_for_each(|command| self.start(command))?;
            } else {
                succeeded(self.run(&part.join("\n"))?)?;
            }
        }
        Ok(())
    }

    /// Starts a server, for which the examples' addresses of such a one then stand.
    fn start(&mut self, command: &str) -> Result<()> {
        let (before_port, after_port, scheme, names): (_, _, _, &[_]) = match command.split(' ').nth(1) {
            Some("serve") => ("//127.0.0.1:", "/", "jdbc:hive2://", &["127.0.0.1:10000", "localhost:10000"]),
            Some("scheduler") => ("listening on 127.0.0.1:", "\n", "", &["localhost", "10.0.0.1"]),
            Some("executor") => (" as 127.0.0.1:", "\n", "", &[]),
            _ => bail!("`{command}` starts no server"),
        };
        let arguments = self.places.server(command)?.replacen("skep", "", 1);
        let mut server = Dialogue::start(&mut self.bash(&format!("TMPDIR=$PWD exec \"$SKEP\"{arguments} 2>&1")));
        server.expect(before_port);
        let port = server.expect(after_port).replace(after_port, "");
        for name in names {
            self.places.add(&format!("{scheme}{name}"), format!("{scheme}localhost:{port}"));
        }
        self.servers.push(server);
        Ok(())
    }

    /// Each command after a `$` must print the lines below it. One goes on while a single quote is open.
    fn compare_transcript(&self, transcript: &str) -> Result<()> {
        let home = self.scratch.path("").canonicalize()?;
        for step in transcript.strip_prefix("$ ").context("a transcript starts with a command")?.split("\n$ ") {
            let mut ends = step.match_indices('\n').map(|(at, _)| at);
            let end = ends.find(|&at| step[..at].matches('\'').count() % 2 == 0);
            let (command, shown) = step.split_at(end.unwrap_or(step.len()));
            let printed = self.run(&format!("exec 2>&1\n{command}"))?.out;
            let printed = printed.replace(&*home.to_string_lossy(), "/home/ada");
            ensure!(printed.trim() == shown.trim(), "{command} printed:\n{printed}");
        }
        Ok(())
    }

    /// A server must log this line for the same query, but for the values that differ from run to run.
    fn compare_query_log(&mut self, line: &str) -> Result<()> {
        self.run_lines(
            "skep serve --warehouse logged --query-log log &\n\
             skep -u jdbc:hive2://localhost:10000 -n ada -e 'CREATE DATABASE shop; USE shop' \
             -e 'CREATE TABLE orders AS SELECT explode(array(1, 2))' -e 'SELECT * FROM orders'",
        )?;
        let log = fs::read_to_string(self.scratch.path("log"))?;
        let logged = log.lines().last().context("the log is empty")?;
        let steady_parts = |line| {
            let fields = serde_json::from_str::<Map<_, _>>(line)?.into_iter().map(|(name, value)| {
                let varies = ["start", "client", "process", "milliseconds", "bytes_read"].contains(&&name[..]);
                (name, std::mem::discriminant::<Value>(&value), (!varies).then_some(value))
            });
            anyhow::Ok(Vec::from_iter(fields))
        };
        ensure!(steady_parts(line)? == steady_parts(logged)?, "the query log has {logged}");
        Ok(())
    }

    fn run(&self, code: &str) -> Result<Ended> {
        let ended = finish(&mut self.bash(&format!("{FEW_PROGRAMS}{}", self.places.command(code)?)), b"");
        let calls = self.scratch.path(".cargo-calls");
        if let Ok(lines) = fs::read_to_string(&calls) {
            fs::remove_file(calls)?;
            lines.lines().try_for_each(|line| cargo::check_call(&Vec::from_iter(line.split('\t')), &self.scratch))?;
        }
        Ok(ended)
    }

    fn bash(&self, script: &str) -> Command {
        let mounts = MOUNTS.map(|url| format!("--mount {url}=./stores/{}", url.replace(['/', ':'], ""))).join(" ");
        let mut bash = self.scratch.command("bash");
        bash.envs(self.variables.clone()).env("MOUNTS", mounts);
        bash.args(["-eo", "pipefail", "-c", &format!("{PRELUDE}{script}")]);
        bash
    }
}

fn succeeded(ended: Ended) -> Result<()> {
    ensure!(ended.status == 0, "status {}: {}", ended.status, ended.err);
    Ok(())
}
