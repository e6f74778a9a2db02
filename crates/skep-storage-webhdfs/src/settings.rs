//! What the configuration says of how to talk to a cluster.

use std::time::Duration;

use reqwest::Certificate;
use reqwest::header::HeaderName;
use skep_storage::{Configuration, Error, Result};

use crate::cluster::Cluster;

/// It has no `Debug`, since it holds a token.
pub(crate) struct Settings {
    pub(crate) user: String,
    /// The user for whom `user` acts.
    pub(crate) proxied_user: Option<String>,
    pub(crate) token: Option<String>,
    pub(crate) umask: u16,
    pub(crate) csrf_header: HeaderName,
    pub(crate) certificates: Vec<Certificate>,
    pub(crate) connect_timeout: Duration,
    /// The longest that a server may stay silent.
    pub(crate) timeout: Duration,
    /// How long a call is tried again.
    pub(crate) patience: Duration,
}

impl Settings {
    pub(crate) fn new(configuration: &Configuration, cluster: &Cluster) -> Result<Self> {
        let time = |key, seconds| configuration.time(key).map(|time| time.unwrap_or(Duration::from_secs(seconds)));
        let user = configuration.get("skep.storage.webhdfs.user")?.or(configuration.variable("HADOOP_USER_NAME"));
        let umask = configuration.parsed("fs.permissions.umask-mode", "a mask such as 022", umask)?;
        let header = |name: &str| name.parse().ok();
        let csrf_header = configuration.parsed("dfs.webhdfs.rest-csrf.custom-header", "a name", header)?;
        Ok(Self {
            user: user.or_else(|| whoami::username().ok()).unwrap_or("anonymous".into()),
            proxied_user: configuration.variable("HADOOP_PROXY_USER"),
            token: crate::token::find(configuration, cluster)?,
            umask: umask.unwrap_or(0o022),
            csrf_header: csrf_header.unwrap_or(HeaderName::from_static("x-xsrf-header")),
            certificates: certificates(configuration)?,
            connect_timeout: time("dfs.webhdfs.socket.connect-timeout", 10)?,
            timeout: time("dfs.webhdfs.socket.read-timeout", 60)?,
            patience: time("skep.storage.webhdfs.retry-for", 30)?,
        })
    }
}

fn certificates(configuration: &Configuration) -> Result<Vec<Certificate>> {
    let key = "skep.storage.webhdfs.certificates";
    let Some(file) = configuration.get(key)? else { return Ok(Vec::new()) };
    let text = std::fs::read(&file).map_err(|error| Error::setting(key, format!("cannot read {file}: {error}")))?;
    let certificates = Certificate::from_pem_bundle(&text).ok().filter(|all| !all.is_empty());
    certificates.ok_or_else(|| Error::setting(key, format!("{file} holds no certificate in PEM form")))
}

/// An octal mask, or the permissions that stay, as in `u=rwx,g=rx,o=`.
fn umask(text: &str) -> Option<u16> {
    if let Ok(mask) = u16::from_str_radix(text, 8) {
        return Some(mask & 0o777);
    }
    let mut allowed = 0;
    for clause in text.split(',') {
        let (classes, rights) = clause.trim().split_once('=')?;
        let bits = |letters: &str, table: &[(char, u16)]| {
            letters.chars().try_fold(0, |bits, letter| Some(bits | table.iter().find(|row| row.0 == letter)?.1))
        };
        allowed |= bits(classes, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?
            & bits(rights, &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
    }
    Some(0o777 & !allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_are_read_as_hadoop_writes_them() {
        assert_eq!(["077", "u=rwx,g=rx,o=", "089", "u=z"].map(umask), [Some(0o077), Some(0o027), None, None]);
    }
}
