//! What can be checked of Cargo's examples from inside `cargo test`, where nothing may be built.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::manual::{ROOT, read};
use crate::program::Scratch;

/// Takes the arguments of one call of `cargo`.
pub(super) fn check_call(arguments: &[&str], scratch: &Scratch) -> Result<()> {
    for pair in arguments.windows(2) {
        let folder = match *pair {
            ["-p", package] => Path::new("crates").join(package),
            ["--path" | "--fuzz-dir", folder] => folder.into(),
            _ => continue,
        };
        ensure!(Path::new(ROOT).join(&folder).join("Cargo.toml").exists(), "{} is no package", folder.display());
    }
    match arguments {
        ["xtask", rest @ ..] => xtask::check_arguments(rest)?,
        ["run", ..] if arguments.contains(&"skep-cli") => {
            let ended = scratch.run(arguments.rsplit(|&word| word == "--").next().unwrap_or_default());
            ensure!(ended.status == 0 && ended.out == read("docs/examples/tour.out"), "the tour gave {ended:?}");
        }
        _ => {}
    }
    Ok(())
}

/// Cargo must resolve these dependencies, and Tokio must have the features with which the doc tests run.
pub(super) fn check_manifest(dependencies: &str) -> Result<()> {
    let (project, package) = (Scratch::new(), "[workspace]\n[package]\nname = \"example\"\nedition = \"2024\"");
    project.write("Cargo.toml", format!("{package}\n{}", dependencies.replace("path/to/skep", ROOT)));
    project.write("src/lib.rs", "");
    fs::copy(Path::new(ROOT).join("Cargo.lock"), project.path("Cargo.lock"))?;
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--offline", "--depth", "0", "--manifest-path"]).arg(project.path("Cargo.toml"));
    let output = tree.output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let tested = read("crates/skep/Cargo.toml");
    ensure!(tokio_features(dependencies) == tokio_features(&tested), "the doc tests have other features of Tokio");
    Ok(())
}

fn tokio_features(manifest: &str) -> Option<&str> {
    manifest.lines().find_map(|line| Some(line.strip_prefix("tokio = ")?.split_once("features")?.1))
}
