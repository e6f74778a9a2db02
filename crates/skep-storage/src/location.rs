use std::fmt;
use std::iter::successors;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The place of a file or directory on some store, such as `file:/data/logs` or `s3://bucket/logs`.
///
/// It looks like a URL, but the path is opaque: `%`, `#`, `?` and spaces stand for themselves, as they do in Hadoop.
/// The path has no empty, `.` or `..` segment, and only a root ends in `/`. Locations order by their text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Location {
    text: String,
    /// The index of the slash that starts the path.
    path_start: usize,
}

impl Location {
    /// Reads a location with a scheme, or an absolute path on the local disk.
    pub fn parse(text: &str) -> Result<Self> {
        let invalid = |text: &str, reason| Err(Error::InvalidLocation { text: text.into(), reason });
        let (scheme, rest) = match split_scheme(text) {
            Some(parts) => parts,
            None if text.starts_with('/') => return Ok(Self::root_of("file", "").join(text)),
            None => return invalid(text, "it needs a scheme or a leading slash"),
        };
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_once('/').unwrap_or((rest, "")),
            None => ("", rest),
        };
        if let Some(user) = rest.strip_prefix("//").and_then(Self::credentials_in) {
            let bare = format!("{scheme}://{}", &rest["//@".len() + user.len()..]);
            return invalid(&bare, "a password cannot be part of a location");
        }
        Ok(Self::root_of(scheme, authority).join(path))
    }

    /// The `user:password` at the start of what follows a URL's `//`. An AWS secret key may even hold slashes.
    pub fn credentials_in(address: &str) -> Option<&str> {
        const LONGEST: usize = 4096;
        let address = address[..address.floor_char_boundary(LONGEST)].split([' ', '\n', '\'', '"']).next()?;
        let authority = address.split('/').next()?;
        match authority.rsplit_once('@') {
            Some((user, _)) => user.contains(':').then_some(user),
            None if authority.starts_with('[') => None,
            None => {
                let after = authority.split_once(':')?.1;
                let is_port = after.len() > 1 && after.bytes().all(|byte| byte.is_ascii_digit());
                address.split_once('@').map(|(user, _)| user).filter(|_| !is_port)
            }
        }
    }

    /// Reads a location as a statement gives it. A path with no scheme is on the store of `base`, and starts at `base`
    /// unless it is absolute.
    pub fn resolve(text: &str, base: &Self) -> Result<Self> {
        match split_scheme(text) {
            Some(_) => Self::parse(text),
            None if text.is_empty() => Err(Error::InvalidLocation { text: text.into(), reason: "it is empty" }),
            None if text.starts_with('/') => Ok(base.root().join(text)),
            None => Ok(base.join(text)),
        }
    }

    /// The location of a path on the local disk. A relative path starts at the working directory.
    pub fn from_path(path: impl AsRef<std::path::Path>) -> Result<Self> {
        let path = path.as_ref();
        let invalid = |reason| Error::InvalidLocation { text: path.display().to_string(), reason };
        let absolute = std::path::absolute(path).map_err(|_| invalid("it cannot be made absolute"))?;
        Self::parse(absolute.to_str().ok_or_else(|| invalid("it is not UTF-8"))?)
    }

    fn root_of(scheme: &str, authority: &str) -> Self {
        let mut text = scheme.to_ascii_lowercase();
        let has_authority = !(authority.is_empty() || (text == "file" && authority == "localhost"));
        text.extend(if has_authority { ["://", authority, "/"] } else { [":", "", "/"] });
        Self { path_start: text.len() - 1, text }
    }

    /// The whole location, as Hive prints it.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The scheme, in lower case.
    pub fn scheme(&self) -> &str {
        self.text.split(':').next().unwrap_or_default()
    }

    /// The host or bucket, which may be empty.
    pub fn authority(&self) -> &str {
        self.text[..self.path_start].split_once("://").map_or("", |(_, authority)| authority)
    }

    /// The path, with its leading slash.
    pub fn path(&self) -> &str {
        &self.text[self.path_start..]
    }

    /// The last segment, which is empty for a root.
    pub fn name(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
    }

    /// The key in the location's object store.
    pub fn key(&self) -> Result<object_store::path::Path> {
        object_store::path::Path::parse(self.path()).map_err(Error::failed("address", self))
    }

    /// The root of the location's store.
    pub fn root(&self) -> Self {
        Self { text: self.text[..=self.path_start].into(), path_start: self.path_start }
    }

    /// The directory that holds this location, unless it is a root.
    pub fn parent(&self) -> Option<Self> {
        (!self.name().is_empty()).then(|| self.join(".."))
    }

    /// This location and each directory above it, ending with the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        successors(Some(self.clone()), Self::parent)
    }

    /// The location of a name from a listing of this directory.
    pub fn child(&self, name: &str) -> Self {
        Self { text: [self.text.trim_end_matches('/'), "/", name].concat(), path_start: self.path_start }
    }

    /// The location that a path leads to from here. `..` goes up, but never above the root.
    pub fn join(&self, path: &str) -> Self {
        let mut text = String::with_capacity(self.text.len() + path.len() + 1);
        text.push_str(self.text.trim_end_matches('/'));
        for segment in path.split('/') {
            match segment {
                "" | "." => {}
                ".." => text.truncate(text.rfind('/').unwrap_or_default().max(self.path_start)),
                _ => text.extend(["/", segment]),
            }
        }
        if text.len() == self.path_start {
            text.push('/');
        }
        Self { text, path_start: self.path_start }
    }

    /// The path from `base` down to here, if this is at or inside it. `n=12` is not inside `n=1`.
    pub fn relative_to(&self, base: &Self) -> Option<&str> {
        let rest = self.text.strip_prefix(base.text.trim_end_matches('/'))?;
        let below = if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') };
        below.filter(|_| self.path_start == base.path_start)
    }

    /// Whether `other` is at or inside this location.
    pub fn contains(&self, other: &Self) -> bool {
        other.relative_to(self).is_some()
    }

    /// Whether either location contains the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// Whether both have the same scheme and authority.
    pub fn is_on_store_of(&self, other: &Self) -> bool {
        self.text[..self.path_start] == other.text[..other.path_start]
    }

    /// Where this location would be if `from` were moved to `to`, if it is at or inside `from`.
    pub fn rebase(&self, from: &Self, to: &Self) -> Option<Self> {
        self.relative_to(from).map(|path| to.join(path))
    }
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.split_once(':').filter(|(scheme, rest)| {
        rest.starts_with('/')
            && scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'))
    })
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl TryFrom<String> for Location {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<Location> for String {
    fn from(location: Location) -> Self {
        location.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Location {
        Location::parse(text).unwrap()
    }

    #[test]
    fn spellings_are_normalised_and_keys_stay_opaque() {
        for (text, printed) in [
            ("file:///a//b/./c/../", "file:/a/b"),
            ("FILE://localhost/a", "file:/a"),
            ("//a/../..", "file:/"),
            ("s3://bucket", "s3://bucket/"),
            ("s3://bucket/../a%2Fb/x#1?y z", "s3://bucket/a%2Fb/x#1?y z"),
            ("hdfs:///a:b", "hdfs:/a:b"),
        ] {
            assert_eq!(at(text).as_str(), printed);
            assert_eq!(at(printed), at(text));
        }
        assert_eq!(at("s3://bucket/a%2Fb/x#1").key().unwrap().as_ref(), "a%2Fb/x#1");
    }

    #[test]
    fn a_path_without_a_scheme_is_resolved_against_the_base() {
        let resolve = |text| Location::resolve(text, &at("hdfs://nn:8020/user/ada")).map(String::from);
        assert_eq!(resolve("../at=10:30").unwrap(), "hdfs://nn:8020/user/at=10:30");
        assert_eq!(resolve("/data").unwrap(), "hdfs://nn:8020/data");
        assert_eq!(resolve("file:/data").unwrap(), "file:/data");
        assert!(resolve("").is_err());
    }

    #[test]
    fn containment_goes_by_segment_and_store() {
        assert!(at("/t/n=1").contains(&at("/t/n=1/f")) && at("/").contains(&at("/t")) && at("/").contains(&at("/")));
        assert!(!at("/t/n=1").overlaps(&at("/t/n=12")));
        assert!(!at("hdfs:/").contains(&at("hdfs://nn/t")));
        assert_eq!(at("s3://b/t").ancestors().collect::<Vec<_>>(), [at("s3://b/t"), at("s3://b")]);
    }

    #[test]
    fn a_password_is_refused_and_not_repeated() {
        for text in ["s3a://key:secret@bucket/t", "s3a://key:a/secret@bucket/t", "s3a://key:/secret@bucket/t"] {
            let error = Location::parse(text).unwrap_err().to_string();
            assert!(error.contains("password") && !error.contains("secret"), "{error}");
        }
        assert_eq!(at("hdfs://nn:8020/ada@example.org").name(), "ada@example.org");
    }
}
