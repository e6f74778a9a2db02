//! Talks to a program with skep's command line over a pipe.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::cases::foresight::Ran;
use crate::cases::store::{Mirror, Store};
use crate::hive;

/// What runs statements.
#[derive(Clone, Debug)]
pub enum Engine {
    /// The `skep` program at this path.
    Skep(PathBuf),
    /// That program, with its warehouse on a remote store.
    Remote(PathBuf, Arc<dyn Store>),
    /// Apache Hive.
    Hive,
}

impl Engine {
    /// The names that `onlyif` and `skipif` use.
    pub(crate) fn labels(&self) -> &'static [&'static str] {
        match self {
            Self::Skep(_) => &["skep"],
            Self::Remote(..) => &["skep", "remote"],
            Self::Hive => &["hive"],
        }
    }

    fn command(&self, warehouse: PathBuf, mirror: Option<&Mirror>) -> Result<Command> {
        let (Self::Skep(program) | Self::Remote(program, _)) = self else {
            return hive::command(&hive::Flags::piped(warehouse, Vec::new()));
        };
        let mut command = Command::new(std::path::absolute(program)?);
        command.env_remove("HADOOP_CONF_DIR").env("AWS_EC2_METADATA_DISABLED", "true");
        let warehouse = mirror.map_or(warehouse, |mirror| mirror.configure(&mut command));
        command.arg("--warehouse").arg(warehouse).args(["-S", "--force"]);
        // With a file to start from, the program reads no `.hiverc`.
        command.args(["-i", "/dev/null"]);
        Ok(command)
    }
}

/// A statement's rows, or its error message.
pub(crate) type Reply = Result<Vec<String>, String>;

/// One running engine, in a scratch folder of its own. Dropping it ends the engine and removes the folder.
pub(crate) struct Shell {
    process: Child,
    input: Sender<String>,
    output: Receiver<String>,
    errors: File,
    limit: Duration,
    /// Each statement so far, with its error.
    pub(crate) history: Vec<Ran>,
    mirror: Option<Mirror>,
    scratch: TempDir,
}

impl Shell {
    /// Starts `engine` on an empty warehouse. Each statement has the time `limit`.
    pub(crate) fn start(engine: &Engine, limit: Duration) -> Result<Self> {
        let scratch = scratch()?;
        let mirror = match engine {
            Engine::Remote(_, store) => Some(Mirror::new(Arc::clone(store), scratch.path())),
            _ => None,
        };
        let command = engine.command(scratch.path().join("warehouse"), mirror.as_ref())?;
        Self::spawn(command, scratch, mirror, limit)
    }

    /// Like [`Self::start`], with the command that this function makes for the warehouse.
    pub(crate) fn start_with(command: impl FnOnce(PathBuf) -> Result<Command>, limit: Duration) -> Result<Self> {
        let scratch = scratch()?;
        Self::spawn(command(scratch.path().join("warehouse"))?, scratch, None, limit)
    }

    /// Starts Hive with its transaction manager.
    pub(crate) fn start_transactional_hive(limit: Duration) -> Result<Self> {
        Self::start_with(|warehouse| hive::command(&hive::Flags::transactional(warehouse)), limit)
    }

    fn spawn(mut command: Command, scratch: TempDir, mirror: Option<Mirror>, limit: Duration) -> Result<Self> {
        // Unlike a pipe, a file holds a statement's whole error by the time that its output has ended.
        let errors = scratch.path().join(".stderr");
        command.current_dir(&scratch).env("TZ", "UTC").process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(&errors)?);
        let errors = File::open(errors)?;
        let mut process = command.spawn().with_context(|| format!("starting {}", command.get_program().display()))?;

        // Both pipes are served by threads, so that a stuck engine cannot hold up the caller past the limit.
        let mut stdin = process.stdin.take().expect("standard input is piped");
        let (input, scripts) = mpsc::channel::<String>();
        thread::spawn(move || scripts.iter().try_for_each(|script| stdin.write_all(script.as_bytes())));
        let stdout = BufReader::new(process.stdout.take().expect("standard output is piped"));
        let (lines, output) = mpsc::channel();
        thread::spawn(move || {
            let mut raw_lines = stdout.split(b'\n').map_while(Result::ok);
            raw_lines.try_for_each(|line| lines.send(String::from_utf8_lossy(&line).into_owned()))
        });
        Ok(Self { process, input, output, errors, limit, history: Vec::new(), mirror, scratch })
    }

    /// The engine's working directory, which holds `warehouse`.
    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Does something to the files in the folder, wherever they are kept.
    pub(crate) fn with_files<T>(&mut self, step: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        self.mirror.as_mut().map(Mirror::pull).transpose()?;
        let outcome = step(self.scratch.path())?;
        self.mirror.as_mut().map(Mirror::push).transpose()?;
        Ok(outcome)
    }

    /// Runs one statement. The outer error means that the engine ended or hung, and is of no more use.
    pub(crate) fn run(&mut self, statement: &str) -> Result<Reply> {
        let Some(mirror) = &mut self.mirror else { return self.send(statement) };
        // The statement before may have written a LOCAL path.
        mirror.push()?;
        let statement = mirror.to_store(statement);
        let reply = self.send(&statement)?;
        let mirror = self.mirror.as_ref().expect("it is still there");
        let on_disk = |row: String| mirror.to_disk(&row);
        Ok(reply.map(|rows| rows.into_iter().map(on_disk).collect()).map_err(on_disk))
    }

    /// The rows of a statement that must succeed.
    pub(crate) fn rows(&mut self, statement: &str) -> Result<Vec<String>> {
        self.run(statement)?.map_err(|error| anyhow!("{statement}: {error}"))
    }

    fn send(&mut self, statement: &str) -> Result<Reply> {
        // A variable that is set and printed after the statement marks the end of its output.
        let end = format!("case.end={}", self.history.len() + 1);
        // If the engine is gone, the end of its output says so below, with its last words.
        self.input.send(format!("{statement};\nSET {end};\nSET case.end;\n")).ok();

        let deadline = Instant::now() + self.limit;
        let mut rows = Vec::new();
        loop {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(row) if row == end => break,
                Ok(row) if Instant::now() < deadline => rows.push(row),
                Err(RecvTimeoutError::Disconnected) => bail!("the program ended: {}", self.new_errors()?.trim()),
                _ => bail!("the program gave no answer in {:?}", self.limit),
            }
        }
        let said = self.new_errors()?;
        let error = said.find("FAILED:").map(|at| said[at..].trim().to_owned());
        self.history.push((statement.into(), error.clone()));
        Ok(error.map_or(Ok(rows), Err))
    }

    fn new_errors(&mut self) -> Result<String> {
        let mut said = Vec::new();
        self.errors.read_to_end(&mut said)?;
        Ok(String::from_utf8_lossy(&said).into_owned())
    }
}

/// Its path has no link in it, so an engine prints it as it is.
fn scratch() -> Result<TempDir> {
    Ok(TempDir::with_prefix_in("case", std::env::temp_dir().canonicalize()?)?)
}

impl Drop for Shell {
    fn drop(&mut self) {
        // The group takes a statement's scripts along. Either call fails only if there is nothing left to end.
        kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
        self.process.wait().ok();
    }
}
