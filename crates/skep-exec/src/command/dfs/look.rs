//! The commands that read or measure files.

use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use super::{Call, Item};
use crate::program::{WholeLines, lines_of};
use crate::scope::Scope;
use crate::{Error, Result, Rows};

pub(super) async fn cat(call: Call<'_>) -> Result<Rows> {
    let items = call.items().await?;
    if let Some(directory) = items.iter().find(|item| item.is_directory()) {
        return Err(call.refuse(&directory.shown, "Is a directory"));
    }
    let read = async |scope: Arc<Scope>, item: Item| {
        let pieces = stream::iter(WholeLines::new(scope.open(&item.location).await?));
        Ok::<_, Error>(pieces.map(move |piece| piece.map_err(Error::io(format!("read {}", item.shown)))))
    };
    let scope = Arc::clone(call.scope);
    let pieces = stream::iter(items).then(move |item| read(Arc::clone(&scope), item)).try_flatten();
    let batches = pieces.map_ok(|piece| Rows::message(lines_of(&piece)).into_carriers()).try_flatten();
    Ok(Rows::message([]).with_batches(batches.boxed()))
}

fn bytes(items: &[Item]) -> u64 {
    items.iter().map(|item| item.entry.size).sum()
}

pub(super) async fn du(call: Call<'_>) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for item in call.items().await? {
        let parts = if item.is_directory() && !call.has("-s") { call.children(&item).await? } else { vec![item] };
        for part in parts {
            rows.push((part.shown.clone(), call.size(bytes(&call.walk(part).await?))));
        }
    }
    let width = rows.iter().map(|(_, size)| size.len()).max().unwrap_or(0);
    Ok(rows.into_iter().map(|(name, size)| format!("{size:width$}  {size:width$}  {name}")).collect())
}

pub(super) async fn count(call: Call<'_>) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for item in call.items().await? {
        let all = call.walk(item).await?;
        let directories = all.iter().filter(|item| item.is_directory()).count();
        let (files, size) = (all.len() - directories, call.size(bytes(&all)));
        lines.push(format!("{directories:12} {files:12} {size:>18} {}", all[0].shown));
    }
    Ok(lines)
}

/// Fails unless the test holds.
pub(super) async fn test(call: Call<'_>) -> Result<Vec<String>> {
    let [option] = call.options[..] else { return Err(Error::invalid("dfs -test takes one of -e, -d, -f, -s and -z")) };
    for item in call.items().await? {
        let reason = match option {
            "-d" if !item.is_directory() => "Is not a directory",
            "-f" if item.is_directory() => "Is a directory",
            "-s" if !item.is_directory() && item.entry.size == 0 => "Is empty",
            "-z" if item.entry.size > 0 => "Is not empty",
            _ => continue,
        };
        return Err(call.refuse(&item.shown, reason));
    }
    Ok(Vec::new())
}
