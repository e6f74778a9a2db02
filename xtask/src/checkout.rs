//! The project's own tree, and running cargo from inside `cargo xtask`.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The root of the workspace. The package that is running is xtask, or a crate whose tests use it.
pub(crate) fn checkout() -> PathBuf {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()));
    package.ancestors().find(|folder| folder.join("xtask/Cargo.toml").is_file()).unwrap_or(&package).into()
}

/// The cargo that runs us, at the root of the workspace.
pub(crate) fn own_cargo() -> Command {
    cargo(env::var_os("CARGO").unwrap_or("cargo".into()), &checkout())
}

pub(crate) fn cargo(program: impl AsRef<OsStr>, folder: &Path) -> Command {
    let mut cargo = Command::new(program);
    cargo.current_dir(folder);
    forget_cargo_run(&mut cargo);
    cargo
}

/// Hides what `cargo run` sets for xtask. A build script that watches any of it would run again, and rebuild much.
pub(crate) fn forget_cargo_run(command: &mut Command) {
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
}
