//! The commands that change files. Each is one commit, under the warehouse's locks and guards.

use std::collections::HashSet;

use skep_storage::{EntryKind, Location};
use skep_table::Origin;

use super::{Call, Item};
use crate::statement::disposal;
use crate::{Error, Result};

async fn put(call: &Call<'_>, items: Vec<(Location, Origin)>) -> Result<Vec<String>> {
    call.scope.report(call.scope.warehouse.put_paths(items, call.has("-f")).await?);
    Ok(Vec::new())
}

pub(super) async fn mkdir(call: Call<'_>) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for path in &call.paths {
        let directory = call.scope.location(path)?;
        if !call.has("-p") && call.stat(&directory).await?.is_some() {
            return Err(call.refuse(path, "File exists"));
        }
        items.push((directory, Origin::Directory));
    }
    put(&call, items).await
}

pub(super) async fn touchz(call: Call<'_>) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for path in &call.paths {
        let file = call.scope.location(path)?;
        match call.stat(&file).await? {
            None => items.push((file, Origin::Bytes(Vec::new()))),
            Some(entry) if entry.kind == EntryKind::File && entry.size == 0 => {}
            Some(_) => return Err(call.refuse(path, "Not a zero-length file")),
        }
    }
    put(&call, items).await
}

/// Each source with its new place: the last path, or a name in it if that is a directory.
async fn placed(call: &mut Call<'_>) -> Result<Vec<(Item, Location)>> {
    let is_download = ["-get", "-copyToLocal"].contains(&call.verb);
    let last = match call.paths[..] {
        [_] if is_download => Some("."),
        [_] => None,
        _ => call.paths.pop(),
    };
    let last = last.ok_or_else(|| Error::invalid(format!("dfs {} needs a source and a destination", call.verb)))?;
    let (sources, target) = (call.items().await?, call.scope.location_or_local(last, is_download)?);
    let is_directory = call.stat(&target).await?.is_some_and(|entry| entry.kind == EntryKind::Directory);
    if !is_directory && (sources.len() > 1 || (last.ends_with('/') && !sources[0].is_directory())) {
        return Err(call.refuse(last, "Is not a directory"));
    }
    let (storage, mut placed, mut taken) = (call.scope.warehouse.storage(), Vec::new(), HashSet::new());
    for source in sources {
        let place = if is_directory { target.child(source.location.name()) } else { target.clone() };
        if storage.canonical(&source.location)?.contains(&storage.canonical(&place)?) {
            return Err(call.refuse(&source.shown, "Is or holds its own destination"));
        }
        if !taken.insert(place.clone()) {
            return Err(call.refuse(&source.shown, "Has the name of another source"));
        }
        placed.push((source, place));
    }
    Ok(placed)
}

pub(super) async fn copy(mut call: Call<'_>) -> Result<Vec<String>> {
    let mut items = Vec::new();
    for (source, place) in placed(&mut call).await? {
        let top = source.location.clone();
        for item in call.walk(source).await? {
            let to = place.join(item.location.relative_to(&top).unwrap_or_default());
            items.push((to, if item.is_directory() { Origin::Directory } else { Origin::File(item.location) }));
        }
    }
    put(&call, items).await
}

pub(super) async fn mv(mut call: Call<'_>) -> Result<Vec<String>> {
    let moves: Vec<_> = placed(&mut call).await?.into_iter().map(|(source, place)| (source.location, place)).collect();
    call.scope.report(call.scope.warehouse.move_paths(&moves).await?);
    Ok(Vec::new())
}

pub(super) async fn rm(call: Call<'_>) -> Result<Vec<String>> {
    let items = call.items().await?;
    if let Some(directory) = items.iter().find(|item| item.is_directory() && !call.has("-r") && !call.has("-R")) {
        return Err(call.refuse(&directory.shown, "Is a directory"));
    }
    let paths: Vec<_> = items.iter().map(|item| item.location.clone()).collect();
    call.scope.report(call.scope.warehouse.remove_paths(&paths, disposal(call.has("-skipTrash"))).await?);
    Ok(items.iter().map(|item| format!("Deleted {}", item.shown)).collect())
}
