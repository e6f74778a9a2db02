//! `dfs -ls`.

use std::os::unix::fs::MetadataExt;
use std::time::SystemTime;

use skep_formats::java::DatePattern;
use uzers::{Groups, Users, UsersCache};

use super::{Call, Item};
use crate::{Error, Result};

pub(super) async fn ls(call: Call<'_>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for item in call.items().await? {
        let listed = if !item.is_directory() || call.has("-d") {
            vec![item]
        } else if call.has("-R") {
            call.walk(item).await?.split_off(1)
        } else {
            let children = call.children(&item).await?;
            lines.extend((!children.is_empty() && !call.has("-C")).then(|| format!("Found {} items", children.len())));
            children
        };
        lines.extend(if call.has("-C") {
            listed.into_iter().map(|item| item.shown).collect()
        } else {
            table(&call, &listed)?
        });
    }
    Ok(lines)
}

/// What a listing shows of an item, beyond its name.
struct Status {
    mode: u32,
    owner: String,
    group: String,
    size: u64,
    modified: SystemTime,
}

impl Status {
    /// As in Hadoop, what is on a store with no owners belongs to whoever asks.
    fn of(item: &Item, user: &str, names: &UsersCache) -> Self {
        let local = (item.location.scheme() == "file").then(|| std::fs::metadata(item.location.path()).ok()).flatten();
        let Some(local) = local else {
            let mode = if item.is_directory() { 0o777 } else { 0o666 };
            return Self {
                mode,
                owner: user.into(),
                group: user.into(),
                size: item.entry.size,
                modified: item.entry.modified,
            };
        };
        let owner = names.get_user_by_uid(local.uid()).map(|user| user.name().display().to_string());
        let group = names.get_group_by_gid(local.gid()).map(|group| group.name().display().to_string());
        Self {
            mode: local.mode(),
            owner: owner.unwrap_or_else(|| local.uid().to_string()),
            group: group.unwrap_or_else(|| local.gid().to_string()),
            size: local.len(),
            modified: local.modified().unwrap_or(item.entry.modified),
        }
    }
}

fn table(call: &Call, items: &[Item]) -> Result<Vec<String>> {
    let (context, names) = (&call.scope.context, UsersCache::new());
    let statuses: Vec<_> = items.iter().map(|item| Status::of(item, context.user(), &names)).collect();
    let widest = |width: fn(&Status) -> usize| statuses.iter().map(width).max().unwrap_or(0);
    let (owners, groups) = (widest(|status| status.owner.len()), widest(|status| status.group.len()));
    let sizes = widest(|status| status.size.to_string().len()).max(10);
    let pattern = DatePattern::new("yyyy-MM-dd HH:mm").map_err(|error| Error::invalid(error.to_string()))?;
    let line = |(item, Status { mode, owner, group, size, modified }): (&Item, &Status)| {
        let (kind, copies) = if item.is_directory() { ('d', '-') } else { ('-', '1') };
        let right = |(at, letter): (usize, char)| if mode & (0o400 >> at) == 0 { '-' } else { letter };
        let (rights, mut time) = ("rwxrwxrwx".char_indices().map(right).collect::<String>(), String::new());
        let nanos = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        pattern.format(nanos.cast_signed(), context.time_zone(), &mut time);
        format!(
            "{kind}{rights} {copies:>3} {owner:owners$} {group:groups$} {:>sizes$} {time} {}",
            call.size(*size),
            item.shown
        )
    };
    Ok(items.iter().zip(&statuses).map(line).collect())
}
