//! How each server is fetched and started. All listen on loopback only and call no one.

mod metastore;

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result};

use super::process::{Running, free_ports};
use crate::cache::{Package, compile_java, fetch_jars, files, jvm};
use crate::command::finish;

const MINIO: Package = Package { name: "minio", files: files!["servers": "minio.yml"], install: install_minio };
const AZURITE: Package =
    Package { name: "azurite", files: files!["servers": "package.json", "container.mjs"], install: install_azurite };
const HADOOP: Package =
    Package { name: "hadoop", files: files!["servers": "pom.xml", "Cluster.java"], install: install_hadoop };

/// The name of the bucket, and of the container.
const BUCKET: &str = "skep";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Server {
    Minio,
    Azurite,
    /// Two name nodes, a data node and HttpFS, which trust the user's name.
    Hdfs,
    /// A KDC, two name nodes and a data node, over TLS only.
    KerberizedHdfs,
    /// A Hive Metastore 3.1.3.
    Metastore3,
    /// A Hive Metastore 4.0.1.
    Metastore4,
}

impl Server {
    pub(super) fn start(self, earlier: &[Running]) -> Result<Running> {
        match self {
            Self::Minio => minio(),
            Self::Azurite => azurite(),
            Self::Hdfs => hdfs("simple"),
            Self::KerberizedHdfs => hdfs("kerberos"),
            Self::Metastore3 => metastore::serve(3, earlier),
            Self::Metastore4 => metastore::serve(4, earlier),
        }
        .with_context(|| format!("starting {self:?}"))
    }
}

fn install_minio(home: &Path) -> Result<()> {
    let mut create = Command::new("micromamba");
    create.args(["create", "--quiet", "--yes", "--file", "minio.yml", "--prefix"]).arg(home.join("prefix"));
    finish(create.current_dir(home)).context("the S3 tests need minio on the PATH, or micromamba to fetch it")
}

fn minio() -> Result<Running> {
    let (user, password) = ("skep-access-key", "skep-secret-key");
    let program = match on_path("minio") {
        Some(program) => program,
        None => MINIO.installed()?.join("prefix/bin/minio"),
    };
    let [port, console] = free_ports()?;
    let mut command = Command::new(program);
    command.args(["server", "data", "--quiet", "--certs-dir", "certs"]);
    command.args([format!("--address=127.0.0.1:{port}"), format!("--console-address=127.0.0.1:{console}")]);
    command.envs([("MINIO_ROOT_USER", user), ("MINIO_ROOT_PASSWORD", password)]);
    command.envs(["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"].map(|name| (name, "off")));
    // Lets it use the disk that holds the operating system.
    command.env("MINIO_CI_CD", "on");

    let mut server = Running::start(&command)?;
    server.wait_for(|_| status(port, "/minio/health/cluster").filter(|status| status == "200"))?;
    // On a single drive, a bucket is a folder.
    fs::create_dir(server.folder().join("data").join(BUCKET))?;
    Ok(server.with(&[
        ("SKEP_TEST_S3_ENDPOINT", &format!("http://127.0.0.1:{port}")),
        ("SKEP_TEST_S3_BUCKET", BUCKET),
        ("SKEP_TEST_S3_ACCESS_KEY", user),
        ("SKEP_TEST_S3_SECRET_KEY", password),
    ]))
}

fn install_azurite(home: &Path) -> Result<()> {
    let install = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"];
    finish(Command::new("npm").args(install).current_dir(home))
}

fn azurite() -> Result<Running> {
    let (account, key) = ("skepaccount", "c2tlcC1hY2NvdW50LWtleQ==");
    let home = AZURITE.installed()?;
    let [port] = free_ports()?;
    let mut command = Command::new("node");
    command.arg(home.join("node_modules/azurite/dist/src/blob/main.js"));
    command.args(["--blobHost", "127.0.0.1", "--blobPort", &port.to_string()]);
    command.args(["--disableTelemetry", "--inMemoryPersistence", "--silent"]);
    command.env("AZURITE_ACCOUNTS", format!("{account}:{key}"));

    let mut server = Running::start(&command)?;
    server.wait_for(|_| status(port, "/"))?;
    let endpoint = format!("http://127.0.0.1:{port}/{account}");
    finish(Command::new("node").arg(home.join("container.mjs")).args([&endpoint, account, key, BUCKET]))?;
    Ok(server.with(&[
        ("SKEP_TEST_AZURE_ENDPOINT", &endpoint),
        ("SKEP_TEST_AZURE_ACCOUNT", account),
        ("SKEP_TEST_AZURE_KEY", key),
        ("SKEP_TEST_AZURE_CONTAINER", BUCKET),
    ]))
}

fn install_hadoop(home: &Path) -> Result<()> {
    fetch_jars(home, &[])?;
    compile_java(home, "lib/*", &["Cluster.java"])?;
    // The jars leave out the servers' web pages, whose folders must exist.
    for pages in ["hdfs", "datanode"] {
        fs::create_dir_all(home.join("classes/webapps").join(pages))?;
    }
    Ok(())
}

fn hdfs(authentication: &str) -> Result<Running> {
    let home = HADOOP.installed()?;
    let mut command = jvm();
    command.args(["-Xmx2g", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Djava.io.tmpdir=."]);
    command.args(["--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp"]);
    command.arg(env::join_paths([".".into(), home.join("classes"), home.join("lib/*")])?);
    command.args(["Cluster", authentication]);

    let mut server = Running::start(&command)?;
    let environment = server.wait_for(|folder| fs::read_to_string(folder.join("environment")).ok())?;
    Ok(server.with(&environment.lines().filter_map(|line| line.split_once('=')).collect::<Vec<_>>()))
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|file| file.is_file())
}

/// The status with which a server on loopback answers, if it does.
fn status(port: u16, path: &str) -> Option<String> {
    let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()?;
    connection.set_read_timeout(Some(Duration::from_secs(5))).ok()?;
    connection.write_all(format!("GET {path} HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n").as_bytes()).ok()?;
    let mut answer = String::new();
    connection.read_to_string(&mut answer).ok()?;
    answer.split(' ').nth(1).map(String::from)
}
