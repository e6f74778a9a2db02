//! On the server that `cargo xtask interop` starts.

use skep_storage::object_store::ObjectStoreExt;
use skep_storage::{Configuration, Location, StorageAdapter, conformance};
use skep_storage_s3::S3Adapter;

fn variable(name: &str) -> String {
    std::env::var(format!("SKEP_TEST_S3_{name}")).expect("cargo xtask interop sets it")
}

fn keys() -> Configuration {
    Configuration::default()
        .with("fs.s3a.endpoint", variable("ENDPOINT"))
        .with("fs.s3a.access.key", variable("ACCESS_KEY"))
        .with("fs.s3a.secret.key", variable("SECRET_KEY"))
}

fn scratch(name: &str) -> Location {
    Location::parse(&format!("s3a://{}/{name}-{}", variable("BUCKET"), std::process::id())).unwrap()
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn the_adapter_conforms() {
    conformance::run(&S3Adapter::new(&keys()).unwrap(), &scratch("conformance")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn a_file_that_is_copied_in_parts_arrives_whole() {
    let small = keys().with("fs.s3a.multipart.threshold", "5M").with("fs.s3a.multipart.size", "5M");
    let (s3, directory, bytes) =
        (S3Adapter::new(&small).unwrap(), scratch("parts"), Vec::from_iter(0..251).repeat(45_000));
    let (from, to, store) = (directory.child("a %+é"), directory.child("b #&"), s3.object_store(&directory).unwrap());
    store.put(&from.key().unwrap(), bytes.clone().into()).await.unwrap();
    s3.rename(&from, &to).await.unwrap();
    let copy = store.get(&to.key().unwrap()).await.unwrap();
    assert!(copy.meta.e_tag.as_ref().unwrap().contains("-3"));
    assert!(copy.bytes().await.unwrap() == bytes);
    s3.delete(&directory).await.unwrap();
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn a_missing_bucket_and_a_wrong_key_are_errors() {
    let nowhere = Location::parse("s3://no-such-bucket/t").unwrap();
    let error = S3Adapter::new(&keys()).unwrap().list_data_files(&[nowhere]).await.unwrap_err();
    assert!(error.to_string().contains("NoSuchBucket"), "{error}");
    let stranger = S3Adapter::new(&keys().with("fs.s3a.secret.key", "wrong")).unwrap();
    let error = stranger.list_data_files(&[scratch("t")]).await.unwrap_err();
    assert!(error.to_string().contains("SignatureDoesNotMatch"), "{error}");
}

#[tokio::test]
#[ignore = "needs cargo xtask interop"]
async fn only_the_uploads_inside_a_directory_are_aborted() {
    let (s3, directory) = (S3Adapter::new(&keys()).unwrap(), scratch("uploads"));
    let store = s3.object_store(&directory).unwrap();
    let mut uploads = Vec::new();
    for path in ["k=a +é/0", "k=a +é/1", "k=a +é2/0"] {
        uploads.push(store.put_multipart(&directory.join(path).key().unwrap()).await.unwrap());
    }
    s3.abort_uploads(&directory.child("k=a +é")).await.unwrap();
    for (upload, is_open) in uploads.iter_mut().zip([false, false, true]) {
        assert_eq!(upload.put_part("rows".into()).await.is_ok(), is_open);
    }
    s3.abort_uploads(&directory).await.unwrap();
}
