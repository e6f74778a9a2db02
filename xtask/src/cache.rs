//! The programs that tests need and that are fetched into the user's cache folder.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::command::finish;

/// Something that is installed once, and again whenever its files change.
pub(crate) struct Package {
    /// Its folder in the cache.
    pub(crate) name: &'static str,
    /// The names and texts of the files from which it is made.
    pub(crate) files: &'static [(&'static str, &'static str)],
    /// Completes a folder that holds only those files.
    pub(crate) install: fn(&Path) -> Result<()>,
}

/// A package's files, from a folder of `xtask`: `files!["servers": "pom.xml", "Cluster.java"]`.
macro_rules! files {
    ($folder:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $folder, "/", $name)))),*]
    };
}
pub(crate) use files;

impl Package {
    /// The package's folder, after installing it if need be.
    pub(crate) fn installed(&self) -> Result<PathBuf> {
        let cache = folder()?;
        let lock = File::create(cache.join(format!("{}.lock", self.name)))?;
        lock.lock()?;
        let home = cache.join(self.name);
        let finished = home.join(format!("installed-{}", self.fingerprint("")));
        if !finished.exists() {
            eprintln!("Installing {} in {}", self.name, home.display());
            self.install_in(&home).with_context(|| format!("installing {}", self.name))?;
            File::create(finished)?;
        }
        Ok(home)
    }

    /// A short text that changes with the package's files, and with `more`.
    pub(crate) fn fingerprint(&self, more: &str) -> String {
        let digest = self.files.iter().fold(Sha256::new_with_prefix(more), |sum, (_, text)| sum.chain_update(text));
        hex::encode(&digest.finalize()[..8])
    }

    fn install_in(&self, home: &Path) -> Result<()> {
        if home.exists() {
            fs::remove_dir_all(home)?;
        }
        for (name, text) in self.files {
            let file = home.join(name);
            fs::create_dir_all(file.parent().unwrap_or(home))?;
            fs::write(file, text)?;
        }
        (self.install)(home)
    }
}

/// The project's folder in the user's cache.
pub(crate) fn folder() -> Result<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = std::path::absolute(cache.context("neither XDG_CACHE_HOME nor HOME is set")?.join("skep"))?;
    fs::create_dir_all(&folder).with_context(|| format!("creating {}", folder.display()))?;
    Ok(folder)
}

/// Copies the jars that the `pom.xml` in `home` names to `lib` beside it.
pub(crate) fn fetch_jars(home: &Path, options: &[&str]) -> Result<()> {
    let fetch = ["-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=lib", "-DincludeScope=runtime"];
    finish(Command::new("mvn").args(fetch).args(options).current_dir(home))
}

/// Compiles Java sources in `home` into `classes` beside them.
pub(crate) fn compile_java(home: &Path, class_path: impl AsRef<OsStr>, sources: &[&str]) -> Result<()> {
    let options = ["-proc:none", "-d", "classes", "-cp"];
    finish(Command::new("javac").args(options).arg(class_path).args(sources).current_dir(home))
}

/// A JVM that takes file names and its output as UTF-8, whatever the user's locale.
pub(crate) fn jvm() -> Command {
    let mut command = Command::new("java");
    command.env("LC_ALL", "C.UTF-8");
    command
}

/// Installs what the `requirements.txt` in `home` names in `venv` beside it.
pub(crate) fn install_python(home: &Path) -> Result<()> {
    finish(Command::new("python3").args(["-m", "venv", "venv"]).current_dir(home))?;
    finish(Command::new(home.join("venv/bin/pip")).args(["install", "-r", "requirements.txt"]).current_dir(home))
}
