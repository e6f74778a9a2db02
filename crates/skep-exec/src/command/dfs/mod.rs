//! Hadoop's file commands, on any store that has an adapter.

mod change;
mod listing;
mod look;

use std::sync::Arc;

use skep_storage::{Entry, EntryKind, Location};

use crate::program::split_command;
use crate::scope::Scope;
use crate::{Error, Result, Rows};

/// How deep a walk goes, which also ends one that symbolic links lead in a circle.
const MAX_DEPTH: usize = 256;

pub(crate) async fn dfs(scope: &Arc<Scope>, text: &str) -> Result<Rows> {
    let words = split_command(text);
    let (verb, rest) = words.split_first().ok_or_else(|| Error::invalid("dfs needs a command, such as -ls"))?;
    let call = |options| Call::new(scope, verb, rest, options);
    let lines = match verb.as_str() {
        "-ls" => listing::ls(call("-R -d -h -C")?).await?,
        "-lsr" => listing::ls(call("")?.with("-R")).await?,
        "-cat" => return look::cat(call("")?).await,
        "-du" => look::du(call("-s -h")?).await?,
        "-dus" => look::du(call("")?.with("-s")).await?,
        "-count" => look::count(call("-h")?).await?,
        "-test" => look::test(call("-e -d -f -s -z")?).await?,
        "-mkdir" => change::mkdir(call("-p")?).await?,
        "-touchz" => change::touchz(call("")?).await?,
        "-cp" | "-put" | "-get" | "-copyFromLocal" | "-copyToLocal" => change::copy(call("-f")?).await?,
        "-mv" => change::mv(call("")?).await?,
        "-rm" => change::rm(call("-f -r -R -skipTrash")?).await?,
        "-rmr" => change::rm(call("-f -skipTrash")?.with("-r")).await?,
        other => return Err(Error::unsupported(format!("dfs {other}"))),
    };
    Ok(Rows::message(lines))
}

/// A command with its options and paths.
struct Call<'a> {
    scope: &'a Arc<Scope>,
    verb: &'a str,
    options: Vec<&'a str>,
    paths: Vec<&'a str>,
}

/// A file or directory, and its name as the command's user would write it.
#[derive(Clone)]
struct Item {
    shown: String,
    location: Location,
    entry: Entry,
}

impl Item {
    fn is_directory(&self) -> bool {
        self.entry.kind == EntryKind::Directory
    }
}

impl<'a> Call<'a> {
    fn new(scope: &'a Arc<Scope>, verb: &'a str, words: &'a [String], known: &str) -> Result<Self> {
        let (options, mut paths): (Vec<_>, Vec<_>) =
            words.iter().map(String::as_str).partition(|word| word.starts_with('-'));
        if let Some(option) = options.iter().find(|option| !known.split(' ').any(|known| known == **option)) {
            return Err(Error::unsupported(format!("dfs {verb} {option}")));
        }
        paths.extend((paths.is_empty() && ["-ls", "-lsr", "-du", "-count"].contains(&verb)).then_some("."));
        if paths.is_empty() {
            return Err(Error::invalid(format!("dfs {verb} needs a path")));
        }
        Ok(Self { scope, verb, options, paths })
    }

    fn with(mut self, option: &'a str) -> Self {
        self.options.push(option);
        self
    }

    fn has(&self, option: &str) -> bool {
        self.options.contains(&option)
    }

    /// A refusal in Hadoop's words.
    fn refuse(&self, path: &str, reason: &str) -> Error {
        Error::invalid(format!("{}: `{path}': {reason}", &self.verb[1..]))
    }

    async fn stat(&self, location: &Location) -> Result<Option<Entry>> {
        Ok(self.scope.warehouse.storage().adapter(location)?.stat(location).await?)
    }

    /// What a path or a glob names, which may be nothing.
    async fn matches(&self, path: &str) -> Result<Vec<Item>> {
        let is_local = ["-put", "-copyFromLocal"].contains(&self.verb);
        let (pattern, here) =
            (self.scope.location_or_local(path, is_local)?, self.scope.location_or_local(".", is_local)?);
        let shown = |location: &Location| match Location::parse(path) {
            _ if *location == pattern && !path.ends_with('/') => path.to_owned(),
            Ok(_) if !path.starts_with('/') => location.to_string(),
            Ok(_) => location.path().to_owned(),
            Err(_) => {
                location.relative_to(&here).filter(|below| !below.is_empty()).unwrap_or(location.path()).to_owned()
            }
        };
        let found = self.scope.warehouse.glob(&pattern).await?;
        Ok(found.into_iter().map(|(location, entry)| Item { shown: shown(&location), location, entry }).collect())
    }

    /// What the paths name. Each must name something, unless it is to be removed with `-f`.
    async fn items(&self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        for path in &self.paths {
            let found = self.matches(path).await?;
            if found.is_empty() && !(self.has("-f") && self.verb.starts_with("-rm")) {
                return Err(self.refuse(path, "No such file or directory"));
            }
            items.extend(found);
        }
        Ok(items)
    }

    /// A directory's entries by name. Checksum files and Skep's own are left out.
    async fn children(&self, directory: &Item) -> Result<Vec<Item>> {
        let mut entries =
            self.scope.warehouse.storage().adapter(&directory.location)?.list(&directory.location).await?;
        let is_checksum = |name: &str| name.starts_with('.') && name.ends_with(".crc");
        entries.retain(|entry| !is_checksum(&entry.name) && !entry.name.starts_with(skep_catalog::PRIVATE_DIRECTORY));
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let above =
            if directory.shown == "." { String::new() } else { format!("{}/", directory.shown.trim_end_matches('/')) };
        let item = |entry: Entry| Item {
            shown: format!("{above}{}", entry.name),
            location: directory.location.child(&entry.name),
            entry,
        };
        Ok(entries.into_iter().map(item).collect())
    }

    /// An item and all below it, each directory before what it holds.
    async fn walk(&self, top: Item) -> Result<Vec<Item>> {
        let (mut found, mut waiting) = (Vec::new(), vec![(top, 0)]);
        while let Some((item, depth)) = waiting.pop() {
            if depth > MAX_DEPTH {
                return Err(self.refuse(&item.shown, &format!("Nested more than {MAX_DEPTH} deep")));
            }
            if item.is_directory() {
                waiting.extend(self.children(&item).await?.into_iter().rev().map(|child| (child, depth + 1)));
            }
            found.push(item);
        }
        Ok(found)
    }

    /// A number of bytes, with `-h` in Hadoop's short form.
    fn size(&self, bytes: u64) -> String {
        let power = if self.has("-h") { bytes.max(1).ilog(1024) } else { 0 };
        let (unit, letter) = (1024_u64.pow(power), ["", " K", " M", " G", " T", " P", " E"][power as usize]);
        if bytes.is_multiple_of(unit) {
            format!("{}{letter}", bytes / unit)
        } else {
            format!("{:.1}{letter}", bytes as f64 / unit as f64)
        }
    }
}
