//! The operations that a name node answers itself. Each can be repeated, as one whose answer was lost will be.

use std::collections::HashSet;
use std::time::SystemTime;

use chrono::DateTime;
use object_store::ObjectMeta;
use object_store::path::Path;
use reqwest::Method;
use serde::Deserialize;

use crate::client::{Call, Client};
use crate::error::{Error, Result};

/// A file or directory, as HDFS describes it.
#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    /// Empty if the status is that of the path that was asked for.
    #[serde(rename = "pathSuffix", default)]
    pub(crate) name: String,
    #[serde(rename = "type")]
    kind: Kind,
    pub(crate) length: u64,
    modification_time: u64,
    #[serde(default)]
    file_id: u64,
    #[serde(default)]
    children_num: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Kind {
    File,
    Directory,
}

impl Status {
    pub(crate) fn is_directory(&self) -> bool {
        self.kind == Kind::Directory
    }

    pub(crate) fn has_children(&self) -> bool {
        self.children_num > 0
    }

    pub(crate) fn modified(&self) -> SystemTime {
        let time = i64::try_from(self.modification_time).ok().and_then(DateTime::from_timestamp_millis);
        time.unwrap_or_default().into()
    }

    /// A move keeps it, and a new file under the same name has another.
    pub(crate) fn e_tag(&self) -> String {
        format!("{:x}-{:x}-{:x}", self.file_id, self.modification_time, self.length)
    }

    pub(crate) fn meta(&self, location: Path) -> ObjectMeta {
        let (last_modified, e_tag) = (self.modified().into(), Some(self.e_tag()));
        ObjectMeta { location, last_modified, size: self.length, e_tag, version: None }
    }
}

/// WebHDFS wraps each answer in an object with one key.
#[derive(Deserialize)]
struct Wrapped<T> {
    #[serde(
        alias = "FileStatus",
        alias = "FileStatuses",
        alias = "DirectoryListing",
        alias = "Path",
        alias = "boolean"
    )]
    inner: T,
}

type Statuses = Wrapped<Wrapped<Vec<Status>>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    partial_listing: Statuses,
    remaining_entries: u64,
}

/// Whether a move or a new file may take the place of a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InTheWay {
    Keep,
    Replace,
}

impl Client {
    pub(crate) async fn status(&self, path: &str) -> Result<Option<Status>> {
        if_present(self.unwrapped(&Call::new(Method::GET, "GETFILESTATUS", path)).await)
    }

    /// The status of a file. Anything else is [`Error::Missing`].
    pub(crate) async fn file(&self, path: &str) -> Result<Status> {
        self.status(path).await?.filter(|status| !status.is_directory()).ok_or(Error::Missing)
    }

    /// A directory's entries, none for a missing path, and for a file its own status.
    pub(crate) async fn entries(&self, path: &str) -> Result<Vec<Status>> {
        let list = async {
            match if_supported(self.pages(path).await)?.flatten() {
                Some(entries) => Ok(entries),
                None => Ok(self.json::<Statuses>(&Call::new(Method::GET, "LISTSTATUS", path)).await?.inner.inner),
            }
        };
        let entries = if_present(list.await)?.unwrap_or_default();
        let is_own = matches!(&entries[..], [only] if only.name.is_empty() && !only.is_directory());
        let is_name = |name: &str| !name.contains('/') && !["", ".", ".."].contains(&name);
        match entries.iter().find(|entry| !is_own && !is_name(&entry.name)) {
            Some(entry) => Err(Error::InvalidAnswer(format!("it lists the name '{}'", entry.name))),
            None => Ok(entries),
        }
    }

    /// Gives `None` if a page ends in a name that cannot be sent back to ask for the next.
    async fn pages(&self, path: &str) -> Result<Option<Vec<Status>>> {
        let first = Call::new(Method::GET, "LISTSTATUS_BATCH", path);
        let (mut call, mut entries, mut cursors) = (first.clone(), Vec::new(), HashSet::new());
        loop {
            let page: Page = self.unwrapped(&call).await?;
            entries.extend(page.partial_listing.inner.inner);
            if page.remaining_entries == 0 {
                return Ok(Some(entries));
            }
            let last = entries.last().filter(|last| cursors.insert(last.name.clone()));
            let last = last.ok_or_else(|| Error::InvalidAnswer("the pages of a listing do not advance".into()))?;
            if is_trimmed_by_httpfs(&last.name) {
                return Ok(None);
            }
            call = first.clone().with("startAfter", &last.name);
        }
    }

    pub(crate) async fn make_directories(&self, path: &str, permission: u16) -> Result<()> {
        let call = Call::new(Method::PUT, "MKDIRS", path).with_permission(permission, self.settings.umask);
        self.unwrapped::<bool>(&call).await?.then_some(()).ok_or(Error::Declined("MKDIRS"))
    }

    /// Moves into an existing directory. `to` must not be a directory, since HttpFS would move `from` inside it.
    ///
    /// After a lost answer, the error may be that of a second attempt at a move that took place.
    pub(crate) async fn rename(&self, from: &str, to: &str, in_the_way: InTheWay) -> Result<()> {
        // Given any option, a name node answers with nothing or an exception. HttpFS ignores it and answers a boolean.
        let option = if in_the_way == InTheWay::Replace { "OVERWRITE" } else { "NONE" };
        let to = [to, if is_trimmed_by_httpfs(to) { "/" } else { "" }].concat();
        let call = Call::new(Method::PUT, "RENAME", from).with("destination", to).with("renameoptions", option);
        let body = self.call(&call).await?;
        let is_done = body.is_empty() || serde_json::from_slice(&body).is_ok_and(|done: Wrapped<bool>| done.inner);
        is_done.then_some(()).ok_or(Error::Declined("RENAME"))
    }

    /// Deletes a file or an empty directory, or if `recursive`, any directory. A missing one is a success.
    pub(crate) async fn delete(&self, path: &str, recursive: bool) -> Result<()> {
        let call = Call::new(Method::DELETE, "DELETE", path).with("recursive", recursive);
        let is_gone = if_present(self.unwrapped(&call).await)? != Some(false) || self.status(path).await?.is_none();
        is_gone.then_some(()).ok_or(Error::Declined("DELETE"))
    }

    /// Fails if the server says that the user lacks these rights, such as `-wx`.
    pub(crate) async fn check_access(&self, path: &str, rights: &str) -> Result<()> {
        if_supported(self.call(&Call::new(Method::GET, "CHECKACCESS", path).with("fsaction", rights)).await).map(drop)
    }

    /// Something that two paths share unless they are in different encryption zones, between which nothing can move.
    pub(crate) async fn zone(&self, path: &str) -> Result<Option<String>> {
        if_supported(self.unwrapped(&Call::new(Method::GET, "GETTRASHROOT", path)).await)
    }

    async fn unwrapped<T: serde::de::DeserializeOwned>(&self, call: &Call) -> Result<T> {
        Ok(self.json::<Wrapped<T>>(call).await?.inner)
    }
}

/// HttpFS drops spaces and control characters from both ends of each parameter.
fn is_trimmed_by_httpfs(value: &str) -> bool {
    value.trim_matches(|c| c <= ' ') != value
}

pub(crate) fn if_present<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.is_missing() { Ok(None) } else { Err(error) })
}

fn if_supported<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.is_unsupported() { Ok(None) } else { Err(error) })
}
