//! The files that Hive's command line runs before anything else.

use std::path::PathBuf;

const NAME: &str = ".hiverc";

/// Those that exist, in Hive's order. The working directory has no say.
pub(crate) fn files() -> Vec<PathBuf> {
    let hive = directory("HIVE_HOME");
    let configuration = directory("HIVE_CONF_DIR").or_else(|| Some(hive.as_ref()?.join("conf")));
    let directories = [hive.map(|hive| hive.join("bin")), configuration, std::env::home_dir()];
    let mut files: Vec<_> = directories.into_iter().flatten().map(|directory| directory.join(NAME)).collect();
    files.dedup();
    files.retain(|file| file.exists());
    files
}

fn directory(variable: &str) -> Option<PathBuf> {
    crate::variable(variable).map(PathBuf::from)
}
