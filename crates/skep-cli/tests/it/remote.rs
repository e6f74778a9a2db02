//! The table and partition cases on each server that `cargo xtask interop` starts.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use skep::Skep;
use skep::storage::object_store::ObjectStoreExt;
use skep::storage::{Configuration, Content, EntryKind, Location, StorageAdapter};
use xtask::cases::store::{Store, Tree, is_private};

use crate::program::SKEP;

#[derive(Debug)]
struct Remote {
    url: String,
    /// The environment in which the program reaches the store.
    variables: Vec<(&'static str, String)>,
    adapter: Arc<dyn StorageAdapter>,
    runtime: tokio::runtime::Runtime,
}

impl Remote {
    fn at(&self, path: &Path) -> Location {
        Location::parse(&format!("{}{}", self.url, path.display())).unwrap()
    }

    async fn bytes(&self, file: &Location) -> Result<Vec<u8>> {
        let Some((_, Content::Object { store, meta })) = self.adapter.open(file).await? else {
            panic!("{file} is gone")
        };
        Ok(store.get(&meta.location).await?.bytes().await?.into())
    }
}

impl Store for Remote {
    fn url(&self) -> &str {
        &self.url
    }

    fn configure(&self, program: &mut Command) {
        program.envs(self.variables.clone());
    }

    fn read(&self, directory: &Path) -> Result<Tree> {
        self.runtime.block_on(async {
            let (mut tree, mut waiting) = (Tree::new(), vec![directory.to_owned()]);
            while let Some(directory) = waiting.pop() {
                for entry in
                    self.adapter.list(&self.at(&directory)).await?.iter().filter(|entry| !is_private(&entry.name))
                {
                    let path = directory.join(&entry.name);
                    if entry.kind == EntryKind::File {
                        tree.insert(path.clone(), Some(self.bytes(&self.at(&path)).await?));
                    } else {
                        tree.insert(path.clone(), None);
                        waiting.push(path);
                    }
                }
            }
            Ok(tree)
        })
    }

    fn put(&self, path: &Path, bytes: Option<&[u8]>) -> Result<()> {
        let place = self.at(path);
        Ok(self.runtime.block_on(async {
            let Some(bytes) = bytes else {
                self.adapter.create_directory(&place).await?;
                return if self.adapter.has_directories() { Ok(()) } else { self.adapter.mark_directory(&place).await };
            };
            self.adapter.create_directory(&place.join("..")).await?;
            let mut file = self.adapter.create_file(&place).await?;
            file.write(bytes.to_vec().into()).await?;
            file.finish().await
        })?)
    }

    fn delete(&self, path: &Path) -> Result<()> {
        Ok(self.runtime.block_on(self.adapter.delete(&self.at(path)))?)
    }
}

pub(crate) fn variable(name: &str) -> String {
    std::env::var(format!("SKEP_TEST_{name}")).expect("cargo xtask interop sets it")
}

pub(crate) fn store(url: String, variables: Vec<(&'static str, String)>) -> Arc<dyn Store> {
    let keys = variables.iter().fold(Configuration::default(), |keys, (name, value)| keys.with_variable(*name, value));
    let scratch = tempfile::tempdir().unwrap();
    let session = Skep::builder(&scratch).store_configuration(keys).open().unwrap().session();
    let adapter = session.warehouse().storage().adapter(&Location::parse(&url).unwrap()).unwrap().clone();
    Arc::new(Remote { url, variables, adapter, runtime: tokio::runtime::Runtime::new().unwrap() })
}

/// The bucket's URL, and the environment in which the program reaches it.
#[cfg(feature = "s3")]
pub(crate) fn s3() -> (String, Vec<(&'static str, String)>) {
    let variables = vec![
        ("AWS_ENDPOINT_URL_S3", variable("S3_ENDPOINT")),
        ("AWS_ACCESS_KEY_ID", variable("S3_ACCESS_KEY")),
        ("AWS_SECRET_ACCESS_KEY", variable("S3_SECRET_KEY")),
    ];
    (format!("s3a://{}", variable("S3_BUCKET")), variables)
}

fn cases_pass(url: String, variables: Vec<(&'static str, String)>) {
    xtask::cases::assert_pass_on(
        store(url, variables),
        SKEP,
        &["tests/cases/tables", "tests/cases/partitions", "tests/cases/transactions"],
    );
}

#[test]
#[ignore = "needs cargo xtask interop"]
#[cfg(feature = "s3")]
fn the_cases_pass_on_s3() {
    let (url, variables) = s3();
    cases_pass(url, variables);
}

#[test]
#[ignore = "needs cargo xtask interop"]
#[cfg(feature = "azure")]
fn the_cases_pass_on_azure() {
    let [account, key, endpoint, container] =
        ["ACCOUNT", "KEY", "ENDPOINT", "CONTAINER"].map(|name| variable(&format!("AZURE_{name}")));
    let connection = format!("AccountName={account};AccountKey={key};BlobEndpoint={endpoint}");
    cases_pass(
        format!("wasbs://{container}@{account}.blob.core.windows.net"),
        vec![("AZURE_STORAGE_CONNECTION_STRING", connection)],
    );
}

#[test]
#[ignore = "needs cargo xtask interop"]
#[cfg(feature = "webhdfs")]
fn the_cases_pass_on_hdfs() {
    cases_pass(
        "hdfs://skep".into(),
        vec![("HADOOP_CONF_DIR", variable("HDFS_CONF")), ("HADOOP_USER_NAME", "ada".into())],
    );
}
