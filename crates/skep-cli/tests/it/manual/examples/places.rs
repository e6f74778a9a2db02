//! Turns the hosts, ports and paths of an example into the test's own, and refuses any other.

use anyhow::{Context, Result, ensure};

/// The stores that any example may name. Each is a directory in the test.
pub(super) const MOUNTS: [&str; 3] = ["hdfs://prod:8020", "s3a://logs", "s3://acme"];

/// The subcommands that listen on a port.
pub(super) const SERVERS: [&str; 3] = ["serve", "scheduler", "executor"];

/// An archive in a mounted store, and Beeline's URL of the local warehouse.
const OTHER_LOCAL_URLS: [&str; 2] = ["har://hdfs-prod:8020", "jdbc:hive2://"];

const SEPARATORS: [char; 8] = [' ', '\t', '\n', '\'', '"', '=', ',', ';'];

/// Names in examples, each with what stands for it. The last that fits wins.
pub(super) struct Places(Vec<(String, String)>);

impl Default for Places {
    fn default() -> Self {
        Self(MOUNTS.into_iter().chain(OTHER_LOCAL_URLS).map(|url| (url.into(), url.into())).collect())
    }
}

impl Places {
    pub(super) fn add(&mut self, name: &str, place: impl Into<String>) {
        self.0.push((name.into(), place.into()));
    }

    /// Code that starts no server.
    pub(super) fn command(&self, code: &str) -> Result<String> {
        let starts_server = code.split(SEPARATORS).any(|word| SERVERS.contains(&word));
        ensure!(!starts_server, "a server's line must start with `skep` and the subcommand");
        self.mapped(code)
    }

    /// A server's command, with a free port on loopback and the test's scheduler for the program's defaults.
    pub(super) fn server(&self, command: &str) -> Result<String> {
        let port = if command.contains(" --port") { "" } else { " --port 0" };
        let joins_default = command.starts_with("skep executor") && !command.contains(" --cluster");
        let scheduler = if joins_default { " --cluster localhost" } else { "" };
        self.mapped(&format!("{command}{port}{scheduler}"))
    }

    fn mapped(&self, code: &str) -> Result<String> {
        let (mut mapped, mut previous) = (String::new(), "");
        for piece in code.split_inclusive(SEPARATORS) {
            let word = piece.trim_end_matches(SEPARATORS);
            // A slash alone in double quotes is text.
            let is_path = word.starts_with("..") || (word.starts_with('/') && piece != "/\"");
            let is_host = ["--cluster", "--advertise"].contains(&previous) || previous.contains(".endpoint");
            mapped += &match previous {
                _ if word.is_empty() => String::new(),
                "--bind" | "--host" => "127.0.0.1".into(),
                "--port" => "0".into(),
                "--mount" if code.contains(&format!("{word}=./")) => word.into(),
                _ if is_path || is_host || word.contains(":/") => self.place(word)?,
                _ => word.into(),
            };
            mapped += &piece[word.len()..];
            previous = if word.is_empty() { previous } else { word };
        }
        Ok(mapped)
    }

    fn place(&self, word: &str) -> Result<String> {
        let found = self.0.iter().rev().find_map(|(name, place)| {
            let path = word.strip_prefix(name).filter(|path| path.is_empty() || path.starts_with('/'))?;
            Some(format!("{place}{path}"))
        });
        found.with_context(|| format!("`{word}` would reach outside the test"))
    }
}
