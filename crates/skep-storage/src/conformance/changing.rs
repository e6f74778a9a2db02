//! Checks of moving and deleting.

use super::lab::{Lab, Outcome, expect};
use crate::{EntryKind, Error, is_hidden};

pub(super) async fn a_file_moves(lab: &Lab<'_>) -> Outcome {
    lab.put(&["a/f", "a/f2", "b/g"]).await?;
    expect("it can move", lab.adapter.can_rename(&lab.at("a/f"), &lab.at("b/h")).await?, true)?;
    lab.rename("a/f", "b/h").await?;
    lab.expect_files(&["a/f2", "b/g", "b/h"]).await?;
    lab.expect_text("b/h", "a/f").await
}

pub(super) async fn a_directory_moves_and_spares_a_longer_name(lab: &Lab<'_>) -> Outcome {
    lab.put(&["n=1/.hidden", "n=1/d/f", "n=1/f", "n=12/f"]).await?;
    lab.rename("n=1", "n=2").await?;
    lab.expect_entries("", &["n=12/", "n=2/"]).await?;
    lab.expect_entries("n=2", &[".hidden", "d/", "f"]).await?;
    lab.expect_text("n=2/d/f", "n=1/d/f").await
}

pub(super) async fn a_move_merges_directories(lab: &Lab<'_>) -> Outcome {
    lab.put(&["a/d/f", "a/f", "b/d/g", "b/g"]).await?;
    lab.rename("a", "b").await?;
    lab.expect_entries("", &["b/"]).await?;
    lab.expect_files(&["b/d/f", "b/d/g", "b/f", "b/g"]).await
}

pub(super) async fn a_move_never_replaces(lab: &Lab<'_>) -> Outcome {
    lab.put(&["a/f", "b/f"]).await?;
    for (from, to) in [("a/f", "b/f"), ("a", "b")] {
        match lab.rename(from, to).await {
            Err(Error::AlreadyExists(place)) => expect("the name in the way", place.name(), "f")?,
            other => return Err(format!("moving {from} to {to}: expected AlreadyExists, found {other:?}").into()),
        }
        lab.expect_text("a/f", "a/f").await?;
        lab.expect_text("b/f", "b/f").await?;
    }
    Ok(())
}

pub(super) async fn a_move_can_be_repeated(lab: &Lab<'_>) -> Outcome {
    lab.put(&["a/f", "a/g", "h"]).await?;
    lab.adapter.create_directory(&lab.at("b")).await?;
    // The first move stands for an attempt at the second that was cut short.
    for (from, to) in [("a/f", "b/f"), ("a", "b"), ("a", "b"), ("h", "i"), ("h", "i")] {
        lab.rename(from, to).await?;
    }
    lab.expect_files(&["b/f", "b/g", "i"]).await
}

pub(super) async fn deleting_spares_a_longer_name(lab: &Lab<'_>) -> Outcome {
    lab.put(&["f", "f2", "n=1/f", "n=12/f", "n=1x"]).await?;
    lab.adapter.delete(&lab.at("n=1")).await?;
    lab.adapter.delete(&lab.at("f")).await?;
    lab.expect_files(&["f2", "n=12/f", "n=1x"]).await
}

pub(super) async fn a_deleted_directory_is_gone(lab: &Lab<'_>) -> Outcome {
    lab.put(&["d/.e/f", "d/_f", "d/e/f", "f"]).await?;
    lab.adapter.create_directory(&lab.at("d/empty")).await?;
    lab.adapter.check_deletable(&lab.at("d")).await?;
    lab.adapter.delete(&lab.at("d")).await?;
    expect("the entry", lab.kind("d").await?, None)?;
    lab.expect_entries("", &["f"]).await
}

pub(super) async fn only_an_empty_directory_is_removed(lab: &Lab<'_>) -> Outcome {
    lab.put(&["full/.f"]).await?;
    lab.adapter.create_directory(&lab.at("empty")).await?;
    lab.adapter.remove_if_empty(&lab.at("empty")).await?;
    lab.adapter.remove_if_empty(&lab.at("full")).await?;
    lab.expect_entries("", &["full/"]).await?;
    lab.expect_entries("full", &[".f"]).await
}

pub(super) async fn new_directories_are_reported(lab: &Lab<'_>) -> Outcome {
    lab.put(&["f"]).await?;
    let mut created = lab.adapter.create_directory(&lab.at("a/b")).await?;
    created.sort();
    if lab.adapter.has_directories() {
        expect("the new directories", created, [lab.at("a"), lab.at("a/b")])?;
        expect("the entry", lab.kind("a/b").await?, Some(EntryKind::Directory))?;
    }
    expect("the directories that are new the second time", lab.adapter.create_directory(&lab.at("a/b")).await?, [])
}

pub(super) async fn the_trash_is_on_the_same_store(lab: &Lab<'_>) -> Outcome {
    lab.put(&["t/f"]).await?;
    let table = lab.adapter.canonical(&lab.at("t"))?;
    let trash = lab.adapter.trash_root(&table, &table.join("../.trash")).await?;
    expect("it is on the store", trash.is_on_store_of(&table), true)?;
    expect("it is hidden", trash.path().split('/').any(is_hidden), true)
}
