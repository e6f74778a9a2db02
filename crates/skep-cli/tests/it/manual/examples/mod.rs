//! Runs the code blocks of each page in order, in a directory of the page's own.

mod cargo;
mod places;
mod reader;

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use self::places::Places;
use self::reader::Reader;
use super::{events, pages, text_inside};
use crate::remote::{s3, variable};

/// Each of these has a test of its own below, in the suite that has its servers.
const NEED_SERVERS: [&str; 4] = ["docs/cluster.md", "docs/hdfs.md", "docs/metastore.md", "docs/storage.md"];

#[test]
fn every_example_runs() {
    for page in pages().iter().filter(|page| !NEED_SERVERS.map(Path::new).contains(&page.as_path())) {
        assert_runs(Reader::new(page));
    }
}

#[test]
#[ignore = "needs cargo xtask interop s3"]
fn the_page_of_storage_runs_on_s3() {
    assert_runs(on_minio("docs/storage.md"));
}

#[test]
#[ignore = "needs cargo xtask interop cluster"]
fn the_page_of_the_cluster_runs_on_cluster() {
    assert_runs(on_minio("docs/cluster.md"));
}

#[test]
#[ignore = "needs cargo xtask interop hdfs"]
fn the_page_of_hdfs_runs_on_hdfs() {
    let mut reader = Reader::new(Path::new("docs/hdfs.md"));
    reader.places.add("/etc/hadoop/conf", variable("HDFS_CONF"));
    reader.places.add("http://nn1:9870", format!("http://{}", variable("HDFS_STANDBY")));
    reader.places.add("http://nn2:9870", format!("http://{}", variable("HDFS_HTTP")));
    reader.places.add("hdfs:///data", "hdfs:///tmp/manual");
    reader.places.add("hdfs://prod/data", "hdfs://prod/tmp/manual");
    assert_runs(reader);
}

#[test]
#[ignore = "needs cargo xtask interop metastore"]
fn the_page_of_the_metastore_runs_on_metastore_4() {
    let mut reader = Reader::new(Path::new("docs/metastore.md"));
    reader.places.add("thrift://first:9083", variable("METASTORE_4"));
    reader.places.add("thrift://second:9083", variable("METASTORE_4"));
    assert_runs(reader);
}

#[test]
fn a_wrong_example_fails() {
    let mut reader = Reader::new(Path::new("docs/none.md"));
    for (kind, code, reason) in [
        ("sql", "SELECT n FROM missing;", "missing"),
        ("sh", "false | skep", "status 1"),
        ("sh", "skep serve &\nskep -u jdbc:hive2://localhost:10000 -e 'SELECT n FROM missing'", "missing"),
        ("sh", "mkdir made", "mkdir is no program"),
        ("sh", "cargo xtask interop --no-such-flag", "--no-such-flag"),
        ("sh", "cargo xtask compare no-such-workload", "no-such-workload"),
        ("sh", "cargo test -p no-such-crate", "no-such-crate"),
        ("console", "$ skep -S -e 'SELECT 1'\n2\n", "printed"),
        ("json", "{\"user\": \"ada\"}", "the query log has"),
        ("toml", "[dependencies]\nskep = { path = \"path/to/skep/crates/none\" }", "crates/none"),
        ("rust", "fn main() {}", "doc test"),
        ("", "SELECT 1;", "unknown kind"),
    ] {
        let error = format!("{:#}", reader.follow(kind, code).unwrap_err());
        assert!(error.contains(reason), "{code}: {error}");
    }
}

#[test]
fn an_example_that_would_leave_the_test_is_refused() {
    let mut places = Places::default();
    places.add("thrift://first:9083", "thrift://mapped");
    assert_eq!(places.command("skep --catalog=thrift://first:9083").unwrap(), "skep --catalog=thrift://mapped");
    assert_eq!(
        places.server("skep serve --bind 0.0.0.0 --port 10001").unwrap(),
        "skep serve --bind 127.0.0.1 --port 0"
    );
    for code in [
        "skep --catalog thrift://first:9083,thrift://second:9083",
        "skep --catalog thrift://first:90830",
        "skep -u jdbc:hive2://localhost:10000",
        "skep --cluster  localhost",
        "skep --warehouse ../beside",
        "skep --read-only serve",
        "SET fs.s3a.endpoint=elsewhere;",
        "CREATE TABLE t (n INT) LOCATION '/data';",
    ] {
        assert!(places.command(code).is_err(), "{code}");
    }
    assert!(places.server("skep executor").is_err());
}

/// A reader whose buckets are directories in MinIO's one.
fn on_minio(page: &str) -> Reader<'_> {
    let (mut reader, (bucket, variables)) = (Reader::new(Path::new(page)), s3());
    reader.variables.extend(variables);
    reader.variables.extend([("MINIO_USER", variable("S3_ACCESS_KEY")), ("MINIO_PASSWORD", variable("S3_SECRET_KEY"))]);
    reader.places.add("http://minio:9000", variable("S3_ENDPOINT"));
    for name in ["lake", "logs"] {
        reader.places.add(&format!("s3a://{name}"), format!("{bucket}/manual/{name}"));
    }
    reader
}

fn assert_runs(mut reader: Reader) {
    let (page, events) = (reader.page.display(), events(reader.page));
    reader.prepare().unwrap_or_else(|error| panic!("the script for {page}: {error:#}"));
    for (at, event) in events.iter().enumerate() {
        let Event::Start(Tag::CodeBlock(block)) = event else { continue };
        let kind = if let CodeBlockKind::Fenced(info) = block { &info[..] } else { "" };
        let code = text_inside(&events[at..]);
        reader.follow(kind, &code).unwrap_or_else(|error| panic!("{page}:\n```{kind}\n{code}```\n{error:#}"));
    }
}
