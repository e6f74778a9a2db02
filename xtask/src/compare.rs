//! Starts the comparison with other engines, which is in `xtask/compare`. See `docs/performance.md`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use serde_json::json;

use crate::command::finish;
use crate::{cache, tpch};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/compare");

/// The command that runs the comparison. The first call installs the peers in the user's cache folder.
pub(crate) fn command(arguments: &[OsString]) -> Result<Command> {
    // Its gigabytes of data have a folder of their own, which outlives a change of the peers' versions.
    let home = cache::folder()?.with_file_name("skep-race");
    let venv = home.join("venv");
    install(&venv)?;
    fs::write(home.join("tpch.json"), json!({ "tables": tpch::tables(), "queries": tpch::queries() }).to_string())?;
    let mut python = Command::new(venv.join("bin/python"));
    python.arg("-B").arg(Path::new(SOURCES).join("main.py")).args(arguments).env("XTASK", env::current_exe()?);
    crate::checkout::forget_cargo_run(&mut python);
    Ok(python)
}

/// Has the comparison read its flags, for which it needs none of the peers.
pub(crate) fn check_arguments(arguments: &[OsString]) -> Result<()> {
    let script = "import sys, unittest.mock\n\
        for peer in 'duckdb', 'polars', 'pyarrow', 'pyarrow.orc', 'pyarrow.parquet':\n \
            sys.modules[peer] = unittest.mock.Mock()\n\
        import main; main.arguments()";
    finish(Command::new("python3").args(["-B", "-c", script]).args(arguments).current_dir(SOURCES))
}

fn install(venv: &Path) -> Result<()> {
    let (wanted, installed) = (Path::new(SOURCES).join("requirements.txt"), venv.join("requirements.txt"));
    if fs::read(&installed).ok() != Some(fs::read(&wanted)?) {
        eprintln!("Installing the peers in {}", venv.display());
        finish(Command::new("python3").args(["-m", "venv"]).arg(venv))?;
        finish(Command::new(venv.join("bin/pip")).args(["install", "-q", "-r"]).arg(&wanted))?;
        fs::copy(wanted, installed)?;
    }
    Ok(())
}
