//! On the server that `cargo xtask interop` starts.

use skep_storage::object_store::{Attribute, Attributes, PutPayload};
use skep_storage::{Configuration, EntryKind, Location, StorageAdapter, conformance};
use skep_storage_azure::AzureAdapter;

fn variable(name: &str) -> String {
    std::env::var(format!("SKEP_TEST_AZURE_{name}")).expect("cargo xtask interop sets it")
}

fn adapter(key: &str) -> AzureAdapter {
    let keys = Configuration::default().with("skep.storage.azure.endpoint", variable("ENDPOINT"));
    AzureAdapter::new(&keys.with("fs.azure.account.key", key)).unwrap()
}

fn scratch(container: &str, name: &str) -> Location {
    let (account, process) = (variable("ACCOUNT"), std::process::id());
    Location::parse(&format!("wasb://{container}@{account}.blob.core.windows.net/{name}-{process}")).unwrap()
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn the_adapter_conforms() {
    conformance::run(&adapter(&variable("KEY")), &scratch(&variable("CONTAINER"), "conformance")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn hadoops_folder_blobs_are_directories() {
    let (azure, top) = (adapter(&variable("KEY")), scratch(&variable("CONTAINER"), "folders"));
    let (store, table) = (azure.object_store(&top).unwrap(), top.child("t"));
    let marks = Attributes::from_iter([(Attribute::Metadata("hdi_isfolder".into()), "true")]);
    for folder in [table.clone(), table.child("empty")] {
        store.put_opts(&folder.key().unwrap(), PutPayload::new(), marks.clone().into()).await.unwrap();
    }
    assert_eq!(azure.stat(&table.child("empty")).await.unwrap().unwrap().kind, EntryKind::Directory);
    assert_eq!(azure.list(&table).await.unwrap()[0].kind, EntryKind::Directory);
    assert_eq!(azure.list_data_files(std::slice::from_ref(&top)).await.unwrap(), [[]]);
    azure.delete(&table).await.unwrap();
    assert_eq!(azure.list(&top).await.unwrap(), []);
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn a_missing_container_and_a_wrong_key_are_errors() {
    let error = adapter(&variable("KEY")).list_data_files(&[scratch("nothing", "t")]).await.unwrap_err();
    assert!(error.to_string().contains("ContainerNotFound"), "{error}");
    let error = adapter("d3Jvbmc=").list_data_files(&[scratch(&variable("CONTAINER"), "t")]).await.unwrap_err();
    assert!(error.to_string().contains("403"), "{error}");
}
