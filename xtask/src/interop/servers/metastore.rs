//! Real Metastores, from their own distributions and the judge's jars.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use zip::{ZipArchive, ZipWriter};

use crate::cache::{Package, compile_java, fetch_jars, files};
use crate::command::finish;
use crate::hive;
use crate::interop::process::{Running, free_ports};

const PACKAGE: Package = Package {
    name: "metastore",
    files: &[
        ("Serve.java", include_str!("../../../metastore/Serve.java")),
        ("pom.xml", include_str!("../../../metastore/pom.xml")),
        (
            "classes/log4j2.properties",
            "rootLogger.level=error\nrootLogger.appenderRef.out.ref=out\n\
             appender.out.type=Console\nappender.out.name=out\n",
        ),
    ],
    install,
};

/// A Metastore makes the directories of tables itself, so it needs a client for their store.
const S3A: Package =
    Package { name: "s3a", files: files!["s3a": "pom.xml", "core-site.xml"], install: |home| fetch_jars(home, &[]) };

fn install(home: &Path) -> Result<()> {
    fetch_jars(home, &["-Dmdep.stripVersion"])?;
    for (version, artifact) in [("3", "hive-standalone-metastore"), ("4", "hive-standalone-metastore-server")] {
        fs::create_dir(home.join(version))?;
        let archive = format!("lib/{artifact}-bin.tar.gz");
        finish(Command::new("tar").args(["xf", &archive, "-C", version, "--strip-components=1"]).current_dir(home))?;
    }
    copy_without_mapping(&hive::PACKAGE.installed()?.join("hive-exec.jar"), &home.join("hive-exec.jar"))?;
    compile_java(home, class_path(home, 3)?, &["Serve.java"])?;
    Ok(fs::remove_dir_all(home.join("lib"))?)
}

/// The judge's `hive-exec` has the classes of Hive's formats and filters,
/// and a mapping to tables that would get in the way.
fn copy_without_mapping(from: &Path, to: &Path) -> Result<()> {
    let mut original = ZipArchive::new(BufReader::new(File::open(from)?))?;
    let mut copy = ZipWriter::new(BufWriter::new(File::create(to)?));
    for at in 0..original.len() {
        let entry = original.by_index_raw(at)?;
        if entry.name() != "package.jdo" {
            copy.raw_copy_file(entry)?;
        }
    }
    Ok(copy.finish()?.flush()?)
}

/// The distribution's classes win over the judge's.
fn class_path(home: &Path, version: u8) -> Result<OsString> {
    let judges = hive::class_path(&hive::PACKAGE.installed()?)?;
    let is_named = |jar: &PathBuf, part| jar.file_name().is_some_and(|name| name.to_string_lossy().starts_with(part));
    let own = [home.join("classes"), home.join(version.to_string()).join("lib/*"), home.join("hive-exec.jar")];
    let rest =
        judges.iter().filter(|jar| !["shell", "hive-exec", "datanucleus"].iter().any(|part| is_named(jar, part)));
    Ok(env::join_paths(own.iter().chain(rest))?)
}

/// Starts the Metastore of a major version, which reaches the MinIO among the `earlier` servers.
pub(super) fn serve(version: u8, earlier: &[Running]) -> Result<Running> {
    let (home, [port]) = (PACKAGE.installed()?, free_ports()?);
    let schema = if version == 3 { "3.1.0" } else { "4.0.0" };
    let mut command = hive::jvm_for_hive(&hive::PACKAGE.installed()?);
    let (own, s3a) = (class_path(&home, version)?, S3A.installed()?);
    let all = env::join_paths([s3a.clone()].into_iter().chain(env::split_paths(&own)).chain([s3a.join("lib/*")]))?;
    command.envs(earlier.iter().flat_map(|server| server.environment.clone())).env("AWS_EC2_METADATA_DISABLED", "true");
    command.args(["-Djava.io.tmpdir=.", "-cp"]).arg(all);
    command.args(["Serve", &version.to_string(), &port.to_string()]);
    command.arg(home.join(format!("{version}/scripts/metastore/upgrade/derby/hive-schema-{schema}.derby.sql")));

    let mut server = Running::start(&command)?;
    server.wait_for(|_| TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok())?;
    Ok(server.with(&[(&format!("SKEP_TEST_METASTORE_{version}"), &format!("thrift://127.0.0.1:{port}"))]))
}
