//! The file of users and the hashes of their passwords.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use argon2::password_hash::PasswordHasher;
use argon2::password_hash::phc::PasswordHash;
use argon2::{Algorithm, Argon2};

use crate::{Error, Result, files};

const LONGEST_NAME: usize = 128;
pub(super) const LONGEST_PASSWORD: usize = 1024;

pub(super) type Hashes = BTreeMap<String, PasswordHash>;

/// A file with a line `name:hash` for each user. A `#` that starts a line, or follows a hash, starts a comment.
/// The hashes are Argon2id's, and only the file's owner may read a new one.
///
/// A running server follows changes to it.
#[derive(Debug, Clone)]
pub struct UsersFile(PathBuf);

/// A user's name, if it is one that a users file, a log and a grant can hold.
pub(crate) fn user_name(name: &[u8]) -> Result<&str, String> {
    let is_fit =
        |name: &&str| (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(|c: char| c == ':' || c.is_control());
    let rule = || format!("a user's name is 1 to {LONGEST_NAME} bytes of text, with no colon or control character");
    str::from_utf8(name).ok().filter(is_fit).ok_or_else(rule)
}

impl UsersFile {
    /// The file at this path, which need not exist.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Adds a user, or changes their password.
    pub fn set_password(&self, name: &str, password: &str) -> Result<()> {
        user_name(name.as_bytes()).map_err(Error::User)?;
        if name.starts_with('#') || name != name.trim() {
            return Err(Error::User("a name in a users file has no # at its start, and no blank at either end".into()));
        }
        if !(1..=LONGEST_PASSWORD).contains(&password.len()) {
            return Err(Error::User(format!("a password is 1 to {LONGEST_PASSWORD} bytes long")));
        }
        let hash = Argon2::default().hash_password(password.as_bytes());
        let hash = hash.map_err(|error| Error::User(format!("cannot hash the password: {error}")))?;
        self.change(|lines| {
            let user = Some((name.into(), hash));
            match lines.iter_mut().rfind(|line| line.is_of(name)) {
                Some(line) => line.user = user,
                None => lines.push(Line { user, comment: String::new() }),
            }
            Ok(())
        })
    }

    /// Removes a user, who must be there.
    pub fn remove(&self, name: &str) -> Result<()> {
        self.change(|lines| {
            if !lines.iter().any(|line| line.is_of(name)) {
                return Err(Error::User(format!("there is no user {name}")));
            }
            lines.retain(|line| !line.is_of(name));
            Ok(())
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Of several lines for one name, the last holds.
    pub(super) fn read(&self) -> Result<Hashes> {
        Ok(self.lines()?.into_iter().filter_map(|line| line.user).collect())
    }

    /// The error shows nothing of a bad line, which may hold a password.
    fn lines(&self) -> Result<Vec<Line>> {
        let parse = |(bytes, number): (&[u8], usize)| {
            Line::parse(bytes).map_err(|fault| Error::file(&self.0)(format!("line {number} {fault}")))
        };
        files::read(&self.0)?.split_inclusive(|byte| *byte == b'\n').zip(1..).map(parse).collect()
    }

    /// The file is replaced whole, and changes take turns by a lock on its directory.
    fn change(&self, change: impl FnOnce(&mut Vec<Line>) -> Result<()>) -> Result<()> {
        let path = match fs::canonicalize(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(&self.0),
            found => found,
        };
        let path = path.map_err(Error::file(&self.0))?;
        let folder = path.parent().unwrap_or(&path);
        let turn = File::open(folder).and_then(|turn| turn.lock().map(|()| turn)).map_err(Error::file(folder))?;
        let mut lines = if path.exists() { self.lines()? } else { Vec::new() };
        change(&mut lines)?;
        let text: String = lines.iter().map(Line::text).collect();
        replace(&path, folder, &text).and_then(|()| turn.sync_all()).map_err(Error::file(&self.0))
    }
}

struct Line {
    user: Option<(String, PasswordHash)>,
    /// From the `#` on, with the blanks before it.
    comment: String,
}

impl Line {
    fn parse(bytes: &[u8]) -> Result<Self, &'static str> {
        const MALFORMED: &str = "is not a name, a colon and a hash from `skep passwd`";
        let text = str::from_utf8(bytes).map_err(|_| "is not UTF-8 text")?.trim_end();
        if text.is_empty() || text.trim_start().starts_with('#') {
            return Ok(Self { user: None, comment: text.into() });
        }
        let (name, rest) = text.split_once(':').ok_or(MALFORMED)?;
        let name = user_name(name.trim().as_bytes()).map_err(|_| MALFORMED)?;
        let before_comment = rest.split('#').next().unwrap_or(rest);
        let (hash, comment) = rest.split_at(before_comment.trim_end().len());
        let is_usable = |hash: &PasswordHash| hash.hash.is_some() && Algorithm::new(hash.algorithm.as_str()).is_ok();
        let hash = PasswordHash::new(hash.trim_start()).ok().filter(is_usable).ok_or(MALFORMED)?;
        Ok(Self { user: Some((name.into(), hash)), comment: comment.into() })
    }

    fn is_of(&self, name: &str) -> bool {
        self.user.as_ref().is_some_and(|(own, _)| own == name)
    }

    fn text(&self) -> String {
        match &self.user {
            Some((name, hash)) => format!("{name}:{hash}{}\n", self.comment),
            None => format!("{}\n", self.comment),
        }
    }
}

/// The owner and the mode stay, since the server may run as another user than the one who changes a password.
fn replace(path: &Path, folder: &Path, text: &str) -> std::io::Result<()> {
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(path) {
        std::os::unix::fs::fchown(&new, Some(old.uid()), Some(old.gid()))?;
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
