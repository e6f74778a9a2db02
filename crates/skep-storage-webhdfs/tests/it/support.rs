use std::process::Command;

use bytes::Bytes;
use object_store::GetOptions;
use skep_storage::{Configuration, Content, Location, Result, StorageAdapter};
use skep_storage_webhdfs::WebHdfsAdapter;

pub(crate) fn variable(name: &str) -> String {
    std::env::var(format!("SKEP_TEST_{name}")).expect("run this test through `cargo xtask interop`")
}

pub(crate) fn at(text: &str) -> Location {
    Location::parse(text).unwrap()
}

pub(crate) fn adapter(configuration: &Configuration) -> WebHdfsAdapter {
    WebHdfsAdapter::new(configuration).unwrap()
}

pub(crate) fn as_user(name: &str) -> Configuration {
    Configuration::default().with_variable("HADOOP_USER_NAME", name)
}

/// The user ada, with the cluster's own configuration files.
pub(crate) fn site() -> Configuration {
    as_user("ada").with_variable("HADOOP_CONF_DIR", variable("HDFS_CONF"))
}

/// A new directory under `parent`.
pub(crate) async fn scratch(adapter: &WebHdfsAdapter, parent: &str) -> Location {
    let directory = at(parent).child(&format!("test-{:x}", rand::random::<u64>()));
    adapter.create_directory(&directory).await.unwrap();
    directory
}

pub(crate) async fn write(adapter: &WebHdfsAdapter, location: &Location, bytes: impl Into<Bytes>) -> Result<()> {
    let mut file = adapter.create_file(location).await?;
    file.write(bytes.into()).await?;
    file.finish().await
}

pub(crate) async fn read(adapter: &WebHdfsAdapter, location: &Location) -> Bytes {
    let Some((_, Content::Object { store, meta })) = adapter.open(location).await.unwrap() else {
        panic!("{location} is missing")
    };
    let options = GetOptions::new().with_range(Some(0..meta.size)).with_if_match(meta.e_tag);
    store.get_opts(&meta.location, options).await.unwrap().bytes().await.unwrap()
}

pub(crate) async fn names(adapter: &WebHdfsAdapter, directory: &Location) -> Vec<String> {
    let mut names: Vec<_> = adapter.list(directory).await.unwrap().into_iter().map(|entry| entry.name).collect();
    names.sort();
    names
}

/// Runs one of Hadoop's own tools as the superuser, and gives its output.
pub(crate) fn hadoop(class: &str, arguments: &[&str]) -> Vec<u8> {
    let mut java = Command::new("java");
    java.args(["-XX:TieredStopAtLevel=1", "-cp", &variable("HDFS_CLASSPATH"), &format!("org.apache.hadoop.{class}")]);
    let output = java.args(arguments).env("LC_ALL", "C.UTF-8").env_remove("HADOOP_USER_NAME").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Checks an error's message, and gives all that could be printed of it.
#[track_caller]
pub(crate) fn fails<T, E: std::error::Error>(outcome: Result<T, E>, wanted: &str) -> String {
    let error = outcome.err().unwrap_or_else(|| panic!("expected an error with '{wanted}'"));
    assert!(error.to_string().contains(wanted), "expected '{wanted}' in: {error}");
    format!("{error} {error:?}")
}
