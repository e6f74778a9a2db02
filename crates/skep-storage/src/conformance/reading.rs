//! Checks of writing, reading and listing.

use bytes::Bytes;

use super::lab::{Lab, Outcome, expect};
use crate::EntryKind;

/// One more than S3 and HDFS list at a time.
const MORE_THAN_A_PAGE: usize = 1001;

pub(super) async fn a_file_reads_back(lab: &Lab<'_>) -> Outcome {
    lab.adapter.check_writable(&lab.root).await?;
    lab.adapter.create_directory(&lab.root).await?;
    lab.write("f", vec!["one ".into(), "".into(), "two".into()]).await?;
    lab.adapter.sync(&[lab.at("f"), lab.at(""), lab.at("missing")]).await?;
    let entry = lab.adapter.stat(&lab.at("f")).await?.map(|entry| (entry.name, entry.kind, entry.size));
    expect("the entry", entry, Some(("f".into(), EntryKind::File, 7)))?;
    expect("the directory", lab.kind("").await?, Some(EntryKind::Directory))?;
    lab.expect_text("f", "one two").await
}

pub(super) async fn an_empty_file_exists(lab: &Lab<'_>) -> Outcome {
    lab.adapter.create_directory(&lab.root).await?;
    lab.write("a", Vec::new()).await?;
    lab.rename("a", "b").await?;
    lab.expect_entries("", &["b"]).await?;
    lab.expect_text("b", "").await
}

pub(super) async fn a_large_file_reads_back_by_ranges(lab: &Lab<'_>) -> Outcome {
    // Long enough to go up in parts, with a prime period so that a part out of place shows.
    let bytes = Bytes::from(Vec::from_iter(0..251).repeat(70_000));
    lab.adapter.create_directory(&lab.root).await?;
    lab.write("f", bytes.chunks(3_000_000).map(|piece| bytes.slice_ref(piece)).collect()).await?;
    let size = bytes.len();
    for range in [0..1, 5..300, 8_000_000..11_000_000, size - 1..size, 0..size] {
        let found = lab.read("f", Some(range.start as u64..range.end as u64)).await?;
        expect(&format!("the range {range:?} is as written"), found == bytes[range], true)?;
    }
    Ok(())
}

pub(super) async fn names_are_opaque(lab: &Lab<'_>) -> Outcome {
    let names = ["100%", "a b", "a%20b", "a&b=c", "a+b", "at=10%3A30", "k=%2F", "q?x;y,z", "x#1", "é蜂 'ü'"];
    let paths = names.map(|name| format!("a/{name}/{name}"));
    lab.put(&paths).await?;
    lab.expect_files(&paths.each_ref().map(String::as_str)).await?;
    lab.adapter.create_directory(&lab.at("b")).await?;
    for (name, path) in names.iter().zip(&paths) {
        lab.expect_entries(&format!("a/{name}"), &[name]).await?;
        lab.rename(&format!("a/{name}"), &format!("b/{name}")).await?;
        lab.expect_text(&format!("b/{name}/{name}"), path).await?;
        lab.adapter.delete(&lab.at(&format!("b/{name}"))).await?;
    }
    lab.expect_files(&[]).await
}

pub(super) async fn what_is_missing_is_empty(lab: &Lab<'_>) -> Outcome {
    let missing = lab.at("no/such");
    expect("the entry", lab.kind("no/such").await?, None)?;
    expect("it opens", lab.adapter.open(&missing).await?.is_some(), false)?;
    expect("the data files", lab.adapter.list_data_files(&[lab.at("no")]).await?, [[]])?;
    lab.adapter.check_deletable(&missing).await?;
    lab.adapter.delete(&missing).await?;
    lab.adapter.remove_if_empty(&missing).await?;
    lab.expect_entries("no/such", &[]).await
}

pub(super) async fn a_listing_has_one_level_and_hidden_names(lab: &Lab<'_>) -> Outcome {
    lab.put(&[".d/f", "_SUCCESS", "d/e/f", "d/f", "f"]).await?;
    lab.expect_entries("", &[".d/", "_SUCCESS", "d/", "f"]).await?;
    lab.expect_entries("d", &["e/", "f"]).await
}

pub(super) async fn data_files_are_found_at_any_depth_and_not_hidden(lab: &Lab<'_>) -> Outcome {
    lab.put(&["_t/.f", "_t/_d/f", "_t/d/.e/f", "_t/d/_f", "_t/d/e/f", "_t/f", "u/f"]).await?;
    let wanted = [&["u/f"][..], &[], &["_t/d/e/f", "_t/f"], &["_t/d/e/f"]];
    expect("the data files", lab.data_files(&["u", "missing", "_t", "_t/d"]).await?, wanted)
}

pub(super) async fn a_file_is_its_own_data_file(lab: &Lab<'_>) -> Outcome {
    let paths: Vec<_> = (0..12).map(|n| format!("t/{n}")).collect();
    lab.put(&paths).await?;
    expect("the data files of one", lab.data_files(&["t/1"]).await?, [["t/1"]])?;
    expect("the data files of many", lab.data_files(&paths).await?.concat(), paths)
}

pub(super) async fn sibling_directories_keep_their_own_files(lab: &Lab<'_>) -> Outcome {
    let paths: Vec<_> = (0..40).map(|n| format!("t/n={n}/f")).collect();
    lab.put(&paths).await?;
    lab.put(&["t/n=1.5/f", "t/n=1/_d/f", "t/n=2x"]).await?;
    let asked = || (0..40).rev().filter(|n| *n != 12).chain([1]);
    let directories: Vec<_> = asked().map(|n| format!("t/n={n}")).collect();
    let wanted: Vec<_> = asked().map(|n| [paths[n].as_str()]).collect();
    expect("the data files", lab.data_files(&directories).await?, wanted)
}

pub(super) async fn a_listing_is_longer_than_a_page(lab: &Lab<'_>) -> Outcome {
    let paths: Vec<_> = (0..MORE_THAN_A_PAGE).map(|n| format!("d/{n:04}")).collect();
    lab.put(&paths).await?;
    expect("the number of entries", lab.adapter.list(&lab.at("d")).await?.len(), MORE_THAN_A_PAGE)?;
    expect("every file is listed once", lab.data_files(&["d"]).await?.concat() == paths, true)?;
    lab.adapter.delete(&lab.at("d")).await?;
    lab.expect_files(&[]).await
}

pub(super) async fn listing_and_opening_agree_on_the_version(lab: &Lab<'_>) -> Outcome {
    lab.put(&["f"]).await?;
    let listed = lab.adapter.list_data_files(&[lab.at("")]).await?.concat();
    let mut opened = lab.adapter.open(&lab.at("f")).await?.map(|(file, _)| file);
    if listed.iter().all(|file| file.tag.is_none()) {
        opened.iter_mut().for_each(|file| file.tag = None);
    }
    expect("the opened file", Vec::from_iter(opened), listed)
}

pub(super) async fn the_canonical_form_is_stable(lab: &Lab<'_>) -> Outcome {
    let before = lab.adapter.canonical(&lab.at("d/f"))?;
    lab.put(&["d/f"]).await?;
    expect("the form once the file exists", &lab.adapter.canonical(&lab.at("d/f"))?, &before)?;
    expect("the form of the form", &lab.adapter.canonical(&before)?, &before)?;
    expect("the form under that of its directory", &lab.adapter.canonical(&lab.at("d"))?.child("f"), &before)?;
    expect("the form names the file", lab.adapter.stat(&before).await?.is_some(), true)
}
