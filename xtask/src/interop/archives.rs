//! Hadoop's own client reads Skep's archives, and Skep reads one that Hadoop's tool made.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::command::printed;
use crate::shell::Shell;
use crate::{Engine, hive};

/// Enough for the master index to have more than one range.
const FILES: usize = 1100;

/// Archives a partition prefix in Skep, copies it out with Hadoop, archives that with Hadoop, and queries it in Skep.
///
/// # Panics
/// With the first difference.
#[track_caller]
pub fn assert_agree(program: impl AsRef<Path>) {
    if let Err(error) = compare(program.as_ref()) {
        panic!("{error:#}");
    }
}

fn compare(program: &Path) -> Result<()> {
    let mut skep = Shell::start(&Engine::Skep(program.into()), Duration::from_secs(180))?;
    let folder = skep.folder().to_owned();
    fs::write(folder.join("core-site.xml"), "<configuration/>")?;
    let path = |n: usize| format!("hour={}/file {n}+é", ["1", "10%3A30"][n % 2]);
    for n in 0..FILES {
        let file = folder.join("warehouse/visits/day=mon").join(path(n));
        fs::create_dir_all(file.parent().unwrap_or(&folder))?;
        fs::write(file, n.to_string())?;
    }
    skep.rows("CREATE TABLE visits (n INT) PARTITIONED BY (day STRING, hour STRING)")?;
    skep.rows("MSCK REPAIR TABLE visits")?;
    skep.rows("ALTER TABLE visits ADD PARTITION (day='mon', hour='none')")?;
    let rows = skep.rows("SELECT n, hour FROM visits ORDER BY n")?;
    skep.rows("ALTER TABLE visits ARCHIVE PARTITION (day='mon')")?;
    let shown = skep.rows("SHOW TABLE EXTENDED LIKE visits PARTITION (day='mon', hour='1')")?;
    let location = shown.iter().find_map(|line| line.strip_prefix("location:")?.strip_suffix("/hour=1"));
    let ours = location.filter(|location| location.starts_with("har://")).context("no har:// location is shown")?;

    let listed = hadoop(&folder, "fs.FsShell", &["-ls", "-R", "-C", ours])?;
    ensure!(listed.lines().count() == FILES + 3, "Hadoop lists:\n{listed}");
    let copy = folder.join("copy").display().to_string();
    hadoop(&folder, "fs.FsShell", &["-get", ours, &copy])?;
    for n in 0..FILES {
        ensure!(fs::read_to_string(Path::new(&copy).join(path(n)))? == n.to_string(), "Hadoop misreads {}", path(n));
    }

    let staging = format!("-Dmapreduce.jobtracker.staging.root.dir={}/staging", folder.display());
    let scratch = format!("-Dhadoop.tmp.dir={}/hadoop", folder.display());
    hadoop(&folder, "tools.HadoopArchives", &[&staging, &scratch, "-archiveName", "theirs.har", "-p", &copy, "."])?;
    skep.rows(&format!(
        "CREATE EXTERNAL TABLE theirs (n INT) PARTITIONED BY (hour STRING) \
         LOCATION 'har://file-localhost{}/theirs.har'",
        folder.display()
    ))?;
    skep.rows("MSCK REPAIR TABLE theirs")?;
    ensure!(skep.rows("SELECT n, hour FROM theirs ORDER BY n")? == rows, "Skep misreads Hadoop's archive");

    let in_place = folder.join("warehouse/visits/day=mon/data.har");
    fs::remove_dir_all(&in_place)?;
    fs::rename(folder.join("theirs.har"), in_place)?;
    skep.rows("ALTER TABLE visits UNARCHIVE PARTITION (day='mon')")?;
    ensure!(
        rows.len() == FILES && skep.rows("SELECT n, hour FROM visits ORDER BY n")? == rows,
        "Skep unpacks other rows"
    );
    Ok(())
}

/// Runs one of Hadoop's tools on the local disk, and gives what it prints.
fn hadoop(folder: &Path, class: &str, arguments: &[&str]) -> Result<String> {
    let mut command = hive::java_class(&format!("org.apache.hadoop.{class}"), folder)?;
    printed(command.args(arguments).current_dir(folder))
}
