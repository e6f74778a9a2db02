//! What a path in a statement means.

use skep_storage::Location;

use crate::scope::Scope;
use crate::{Error, Result};

const DEFAULT_STORE: &str = "fs.defaultFS";

impl Scope {
    /// A path or URL. One with no scheme is on `fs.defaultFS`, where a relative one starts at the user's home, or on a
    /// local disk at the working directory.
    pub(crate) fn location(&self, text: &str) -> Result<Location> {
        let url = Location::parse(text).ok().filter(|_| !text.starts_with('/'));
        if let Some(url) = url.as_ref().filter(|url| url.scheme() == "file" || !url.authority().is_empty()) {
            return Ok(url.clone());
        }
        let configuration = self.warehouse.storage().configuration();
        let store = configuration.get(DEFAULT_STORE)?.as_deref().map(Location::parse).transpose()?;
        match (store.filter(|store| store.scheme() != "file"), url) {
            (None, _) => local(text),
            (Some(store), Some(url)) if url.scheme() == store.scheme() => Ok(store.root().join(url.path())),
            (Some(store), _) => {
                let user =
                    configuration.variable("HADOOP_USER_NAME").or_else(|| self.settings.variable("system:user.name"));
                let home = store.root().child("user").join(&user.unwrap_or_default());
                Ok(Location::resolve(text, &home)?)
            }
        }
    }

    /// A path that `LOCAL` may stand before.
    pub(crate) fn location_or_local(&self, text: &str, is_local: bool) -> Result<Location> {
        if !is_local {
            return self.location(text);
        }
        match local(text)? {
            path if path.scheme() == "file" => Ok(path),
            remote => Err(Error::invalid(format!("this needs a local path, not {remote}"))),
        }
    }
}

/// A URL, or a path on the local disk that starts at the working directory.
pub(crate) fn local(text: &str) -> Result<Location> {
    let base = std::env::current_dir().map_err(Error::io("find the working directory"))?;
    Ok(Location::resolve(text, &Location::from_path(base)?)?)
}
