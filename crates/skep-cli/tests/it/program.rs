//! Starting the program and talking to it.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

pub(crate) const SKEP: &str = env!("CARGO_BIN_EXE_skep");

/// A query that runs for hours in little memory.
pub(crate) const ENDLESS: &str = "WITH n AS (SELECT posexplode(split(space(400), ' ')) AS (i, s)) \
    SELECT max(a.i + b.i + c.i + d.i + e.i) FROM n a, n b, n c, n d, n e";

/// A working directory, which is also the home directory.
pub(crate) struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("HOME", self.0.path()).env("TZ", "UTC").env("TERM", "xterm");
        command.env_remove("SKEP_WAREHOUSE").env_remove("SKEP_HISTORY").env_remove("HADOOP_CONF_DIR");
        command.env_remove("HIVE_HOME").env_remove("HIVE_CONF_DIR");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The program on a pseudo-terminal, which Python's standard library provides.
    pub(crate) fn on_terminal(&self, args: &[&str]) -> Dialogue {
        let on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])";
        Dialogue::start(self.command("python3").args(["-c", on_terminal, SKEP]).args(args))
    }

    pub(crate) fn run(&self, args: &[&str]) -> Ended {
        finish(self.command(SKEP).args(args), b"")
    }

    /// The output of statements that must succeed.
    pub(crate) fn rows(&self, hql: &str) -> String {
        let ended = self.run(&["-S", "-e", hql]);
        assert_eq!((ended.status, ended.err.as_str()), (0, ""), "{hql}");
        ended.out
    }

    /// What statements that must fail say.
    pub(crate) fn failure(&self, hql: &str) -> String {
        let ended = self.run(&["-S", "-e", hql]);
        assert_eq!((ended.status, ended.out.as_str()), (1, ""), "{hql}");
        assert!(ended.err.starts_with("FAILED: "), "{}", ended.err);
        ended.err
    }
}

pub(crate) fn finish(command: &mut Command, input: &[u8]) -> Ended {
    let mut child = command.spawn().unwrap();
    // The program may rightly end before it has read all of it.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// Sends a signal, such as `INT`.
pub(crate) fn signal(child: &Child, name: &str) {
    assert!(Command::new("kill").args(["-s", name, &child.id().to_string()]).status().unwrap().success());
}

/// A running program whose output is read as it comes.
pub(crate) struct Dialogue {
    pub(crate) child: Child,
    chunks: Receiver<Vec<u8>>,
    unread: String,
}

impl Dialogue {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (mut out, (sender, chunks)) = (child.stdout.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = out.read(&mut chunk)
                && sender.send(chunk[..length].to_vec()).is_ok()
            {}
        });
        Self { child, chunks, unread: String::new() }
    }

    pub(crate) fn say(&mut self, text: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_ref()).unwrap();
    }

    /// Reads up to the end of this text, and gives all that was read. The time limit only stops a hung test.
    pub(crate) fn expect(&mut self, text: &str) -> String {
        loop {
            if let Some(start) = self.unread.find(text) {
                return self.unread.drain(..start + text.len()).collect();
            }
            let chunk = self.chunks.recv_timeout(Duration::from_secs(120));
            let chunk = chunk.unwrap_or_else(|_| panic!("{text:?} never came, only {:?}", self.unread));
            self.unread.push_str(&String::from_utf8_lossy(&chunk));
        }
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
