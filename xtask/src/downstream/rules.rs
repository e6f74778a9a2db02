//! What must hold of the dependency graph.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use super::graph::{Graph, Package};
use crate::checkout::checkout;

const ADAPTERS: &[&str] = &["skep-storage-local", "skep-storage-webhdfs", "skep-storage-s3", "skep-storage-azure"];

/// The column "Never uses" of `docs/architecture.md`. A name also stands for those that go on from it with a hyphen.
const NEVER_USES: &[(&[&str], &[&str])] = &[
    (&["skep-types", "skep-hql", "skep-thrift"], &["arrow", "tokio"]),
    (&["skep-catalog", "skep-catalog-hms"], &["skep-storage", "object_store", "arrow"]),
    (&["skep-storage", "skep-storage-cloud"], &["skep-catalog", "arrow"]),
    (ADAPTERS, ADAPTERS),
    (ADAPTERS, &["skep-catalog", "arrow"]),
    (&["skep-formats"], &["skep-catalog", "datafusion"]),
    (&["skep-table"], &["datafusion"]),
    (&["xtask"], &["skep", "datafusion"]),
    (&["skep-functions"], &["skep-catalog", "skep-storage"]),
    (&["skep-plan"], &["skep-storage"]),
    (&["skep-exec"], ADAPTERS),
    (&["skep-exec"], &["skep-catalog-hms"]),
];

/// Their types are in our signatures, so a second version would be one that users cannot pass to us.
const ONE_VERSION: &[&str] = &["arrow", "datafusion", "object_store", "parquet"];

/// None of these asks more of someone who ships the program than to keep its notice.
const LICENCES: &[&str] = &[
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "CC0-1.0",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Zlib",
    "bzip2-1.0.6",
];

pub(super) fn check(graph: &Graph) -> Result<()> {
    let faults = [banned(graph), doubled(graph), unused(graph)?, unlicensed(graph), too_new(graph)?].concat();
    ensure!(faults.is_empty(), "\n{}", faults.join("\n"));
    Ok(())
}

fn is_among(name: &str, families: &[&str]) -> bool {
    let is_of = |family: &&str| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    families.iter().any(is_of)
}

fn banned(graph: &Graph) -> Vec<String> {
    let mut faults = Vec::new();
    for member in graph.members() {
        let bans = NEVER_USES.iter().filter(|(users, _)| users.contains(&member.name.as_str()));
        let bans = Vec::from_iter(bans.flat_map(|(_, banned)| banned.iter().copied()));
        let found = graph.reached(member).into_iter().filter(|name| is_among(name, &bans));
        faults.extend(found.map(|name| format!("{} must never use {name}", member.name)));
    }
    faults
}

fn doubled(graph: &Graph) -> Vec<String> {
    let mut versions = BTreeMap::<_, BTreeSet<_>>::new();
    for package in graph.packages.iter().filter(|package| is_among(&package.name, ONE_VERSION)) {
        versions.entry(&package.name).or_default().insert(&package.version);
    }
    versions.retain(|_, versions| versions.len() > 1);
    versions.iter().map(|(name, versions)| format!("{name} is there in the versions {versions:?}")).collect()
}

/// Dependencies that no code names, and lines of `[workspace.dependencies]` that no manifest takes.
fn unused(graph: &Graph) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for member in graph.members() {
        let code = texts(&member.folder().join("src"))?;
        let tests = ["tests", "examples", "README.md"].map(|part| texts(&member.folder().join(part)));
        let tests = tests.into_iter().collect::<Result<String>>()?;
        for used in graph.uses(member) {
            let named = Regex::new(&format!(r"[^a-z_:](::)?{0}::|use {0}[ ;]", used.spelling))?;
            if !(named.is_match(&code) || used.is_for_tests && named.is_match(&tests)) {
                faults.push(format!("{} does not use {}", member.name, used.package.name));
            }
        }
    }
    let manifest = fs::read_to_string(checkout().join("Cargo.toml"))?;
    let section = manifest.lines().skip_while(|line| *line != "[workspace.dependencies]").skip(1);
    let entries = section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once(" = "));
    let is_taken = |name| graph.members().flat_map(|member| &member.dependencies).any(|taken| taken.name == name);
    faults.extend(entries.filter(|(name, _)| !is_taken(*name)).map(|(name, _)| format!("no crate takes {name}")));
    Ok(faults)
}

/// The Rust and Markdown at or below a path.
fn texts(path: &Path) -> Result<String> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| texts(&entry?.path())).collect();
    }
    let is_code = path.is_file() && path.extension().is_some_and(|extension| extension == "rs" || extension == "md");
    Ok(if is_code { fs::read_to_string(path)? } else { String::new() })
}

fn unlicensed(graph: &Graph) -> Vec<String> {
    let refused = graph.packages.iter().filter(|package| !package.license.as_deref().is_some_and(is_allowed));
    refused.map(|package| format!("{} has the licence {:?}", package.name, package.license)).collect()
}

/// Reads `AND` as binding loosest, whatever the brackets say. That can refuse too much, but never too little.
fn is_allowed(licence: &str) -> bool {
    let licence = licence.replace(['(', ')'], "").replace('/', " OR ");
    licence.split(" AND ").all(|choice| choice.split(" OR ").any(|name| LICENCES.contains(&name.trim())))
}

fn too_new(graph: &Graph) -> Result<Vec<String>> {
    let stated = oldest_rust(graph)?;
    let minor = |version: &str| version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    let is_newer = |package: &&Package| package.rust_version.as_deref().and_then(minor) > minor(stated);
    let newer = graph.packages.iter().filter(is_newer);
    let mut faults = Vec::from_iter(newer.map(|package| format!("{} needs a Rust after {stated}", package.name)));
    if !fs::read_to_string(checkout().join("README.md"))?.contains(&format!("Rust {stated}")) {
        faults.push(format!("README.md does not ask for Rust {stated}"));
    }
    Ok(faults)
}

pub(super) fn oldest_rust(graph: &Graph) -> Result<&str> {
    graph.named("skep")?.rust_version.as_deref().context("skep states no rust-version")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Packages as `name@version`, each with what it depends on. A leading `?` marks a dependency of the tests.
    fn graph(edges: &[(&str, &[&str])]) -> Graph {
        let package = |id: &str| {
            let (name, version) = id.split_once('@').unwrap();
            let source = (!name.starts_with("skep")).then_some("registry");
            json!({"id": id, "name": name, "version": version, "source": source,
                   "manifest_path": "", "keywords": [], "categories": [], "features": {}, "dependencies": []})
        };
        let edge = |to: &&str| {
            let kind = to.starts_with('?').then_some("dev");
            json!({"name": "", "pkg": to.trim_start_matches('?'), "dep_kinds": [{"kind": kind}]})
        };
        let nodes = edges.iter().map(|(id, to)| json!({"id": id, "deps": Vec::from_iter(to.iter().map(edge))}));
        let packages = Vec::from_iter(edges.iter().map(|(id, _)| package(id)));
        serde_json::from_value(json!({"packages": packages, "resolve": {"nodes": Vec::from_iter(nodes)}})).unwrap()
    }

    #[test]
    fn a_ban_holds_through_other_crates_but_not_for_tests() {
        let graph = graph(&[
            ("skep-hql@1", &["helper@1", "?tokio@1"]),
            ("helper@1", &["arrow-schema@59", "arrowhead@1"]),
            ("arrow-schema@59", &[]),
            ("arrowhead@1", &[]),
            ("tokio@1", &[]),
        ]);
        assert_eq!(banned(&graph), ["skep-hql must never use arrow-schema"]);
    }

    #[test]
    fn a_second_arrow_is_found() {
        let graph = graph(&[("arrow-array@58", &[]), ("arrow-array@59", &[]), ("syn@1", &[]), ("syn@2", &[])]);
        assert_eq!(doubled(&graph), [r#"arrow-array is there in the versions {"58", "59"}"#]);
    }

    #[test]
    fn a_licence_needs_one_allowed_choice_in_each_of_its_parts() {
        for allowed in ["MIT/Apache-2.0", "MIT OR LGPL-2.1-or-later", "(MIT OR GPL-3.0) AND Unicode-3.0"] {
            assert!(is_allowed(allowed), "{allowed}");
        }
        for refused in ["GPL-3.0", "MIT AND GPL-3.0", "(MIT AND GPL-3.0) OR AGPL-3.0", ""] {
            assert!(!is_allowed(refused), "{refused}");
        }
    }
}
