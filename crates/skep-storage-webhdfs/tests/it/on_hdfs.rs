//! Against Hadoop's own name nodes, data node and HttpFS.

use futures::TryStreamExt;
use object_store::path::Path;
use object_store::{Error, GetOptions, GetRange, ObjectStoreExt, PutMode};
use skep_storage::{Content, StorageAdapter, conformance};

use crate::support::*;

/// Beyond those of the conformance suite. The last is an accent apart from its letter.
const ODD_NAMES: [&str; 9] = ["%2e%2e", "a%2Bb+c", "a;b=1", "{x}", "[*]", "a\\b", " a ", "\"<|>^`", "e\u{301}"];

fn name_node() -> String {
    format!("webhdfs://{}/tmp", variable("HDFS_HTTP"))
}

fn httpfs() -> String {
    format!("webhdfs://{}/tmp", variable("HDFS_HTTPFS"))
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn a_name_service_conforms() {
    conformance::run(&adapter(&site()), &at("hdfs://skep/tmp")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn httpfs_conforms() {
    conformance::run(&adapter(&as_user("ada")), &at(&httpfs())).await.unwrap();
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn every_spelling_reaches_the_same_file() {
    let hdfs = adapter(&site().with("skep.storage.webhdfs.certificates", variable("HDFS_CERTIFICATE")));
    let file = scratch(&hdfs, "hdfs:///tmp").await.child("f");
    write(&hdfs, &file, "rows").await.unwrap();
    let [rpc, http, standby, https] = ["RPC", "HTTP", "STANDBY", "HTTPS"].map(|name| variable(&format!("HDFS_{name}")));
    for root in [format!("hdfs://{rpc}"), format!("webhdfs://{http}"), format!("webhdfs://{standby}")] {
        let spelled = at(&root).join(file.path());
        assert_eq!(hdfs.canonical(&spelled).unwrap(), at("hdfs://skep").join(file.path()));
        assert_eq!(read(&hdfs, &spelled).await, "rows");
    }
    for root in ["swebhdfs://skep", &format!("swebhdfs://{https}")] {
        assert_eq!(read(&hdfs, &at(root).join(file.path())).await, "rows");
    }
    let by_setting =
        as_user("ada").with("skep.storage.webhdfs.endpoint.prod", format!("http://{standby},http://{http}"));
    assert_eq!(read(&adapter(&by_setting), &at("hdfs://prod").join(file.path())).await, "rows");
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn an_unknown_certificate_and_a_lone_standby_are_errors() {
    let hdfs = adapter(&as_user("ada"));
    fails(hdfs.list(&at(&format!("swebhdfs://{}/tmp", variable("HDFS_HTTPS")))).await, "certificate");
    fails(hdfs.list(&at(&format!("webhdfs://{}/tmp", variable("HDFS_STANDBY")))).await, "StandbyException");
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn odd_names_travel_unchanged() {
    let hdfs = adapter(&as_user("ada"));
    for parent in [name_node(), httpfs()] {
        let directory = scratch(&hdfs, &parent).await;
        for name in ODD_NAMES {
            let (file, moved) = (directory.child(name), directory.child(&name.repeat(2)));
            write(&hdfs, &file, name).await.unwrap();
            assert_eq!(names(&hdfs, &directory).await, [name], "{parent}");
            hdfs.rename(&file, &moved).await.unwrap();
            assert_eq!(names(&hdfs, &directory).await, [moved.name()], "{parent}");
            assert_eq!(read(&hdfs, &moved).await, name);
            hdfs.delete(&moved).await.unwrap();
        }
        fails(hdfs.check_writable(&directory.child("10:30")).await, "colon");
        fails(hdfs.check_writable(&directory.child(&"n".repeat(256))).await, "255 bytes");
    }
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn hadoops_own_client_reads_what_we_wrote() {
    let hdfs = adapter(&site().with("fs.permissions.umask-mode", "027"));
    let directory = scratch(&hdfs, "hdfs://skep/tmp").await;
    // The second spans two of the cluster's blocks.
    let files = [("at=10%3A30 a+b#c&d;é", b"small\n".to_vec()), ("large", Vec::from_iter(0..251).repeat(80_000))];
    for (name, bytes) in &files {
        write(&hdfs, &directory.child(name), bytes.clone()).await.unwrap();
    }
    let all = format!("{}/*", directory.path());
    assert!(hadoop("fs.FsShell", &["-cat", &all]) == [&files[0].1[..], &files[1].1].concat());
    let described = String::from_utf8(hadoop("fs.FsShell", &["-stat", "%n %u %a", &all])).unwrap();
    assert_eq!(described, "at=10%3A30 a+b#c&d;é ada 640\nlarge ada 640\n");
    hdfs.delete(&directory).await.unwrap();
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn what_is_forbidden_is_an_error() {
    for parent in [name_node(), httpfs()] {
        let (ada, bob) = (adapter(&as_user("ada").with("fs.permissions.umask-mode", "077")), adapter(&as_user("bob")));
        let directory = scratch(&ada, &parent).await;
        let (file, denied) = (directory.child("f"), "Permission denied");
        write(&ada, &file, "private").await.unwrap();
        fails(bob.list(&directory).await, denied);
        fails(bob.list_data_files(std::slice::from_ref(&directory)).await, denied);
        fails(bob.open(&file).await, denied);
        fails(bob.check_writable(&directory).await, denied);
        fails(bob.check_deletable(&directory).await, denied);
        fails(bob.delete(&directory).await, denied);
        for size in [1, 1_000_000, 20_000_000] {
            fails(write(&bob, &directory.child("g"), vec![0; size]).await, denied);
        }
        assert_eq!(names(&ada, &directory).await, ["f"]);
    }
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn files_are_not_lost_to_a_call_that_does_not_fit() {
    let hdfs = adapter(&as_user("ada"));
    for parent in [name_node(), httpfs()] {
        let directory = scratch(&hdfs, &parent).await;
        let (file, inner) = (directory.child("f"), directory.child("d"));
        write(&hdfs, &file, "kept").await.unwrap();
        hdfs.create_directory(&inner).await.unwrap();
        fails(write(&hdfs, &file, "other").await, "exists");
        fails(hdfs.rename(&file, &directory.join("no/such")).await, "cannot move");
        fails(hdfs.rename(&file, &inner).await, "already exists");
        fails(hdfs.create_directory(&file.child("d")).await, "not a directory");
        hdfs.remove_if_empty(&file).await.unwrap();
        assert_eq!(read(&hdfs, &file).await, "kept");
        assert_eq!(hdfs.list_data_files(std::slice::from_ref(&file)).await.unwrap()[0][0].location, file);
    }
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn a_ranged_read_notices_another_file_under_the_name() {
    let hdfs = adapter(&site());
    let directory = scratch(&hdfs, "hdfs://skep/tmp").await;
    let file = directory.child("f");
    write(&hdfs, &file, "0123456789").await.unwrap();
    let Some((_, Content::Object { store, meta })) = hdfs.open(&file).await.unwrap() else { panic!() };
    let get = async |range| {
        let options = GetOptions::new().with_range(Some(range)).with_if_match(meta.e_tag.clone());
        store.get_opts(&meta.location, options).await?.bytes().await
    };
    assert_eq!([get(1..3).await.unwrap(), get(7..20).await.unwrap()], ["12", "789"]);
    hdfs.rename(&file, &directory.child("moved")).await.unwrap();
    assert!(matches!(get(1..3).await, Err(Error::NotFound { .. })));
    write(&hdfs, &file, "abcde").await.unwrap();
    for range in [1..3, 7..9] {
        assert!(matches!(get(range).await, Err(Error::Precondition { .. })));
    }
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn the_trash_is_private_and_in_the_same_encryption_zone() {
    let (hdfs, preferred) = (adapter(&site()), at("hdfs://skep/tmp/warehouse/.trash"));
    let (plain, secret) = (scratch(&hdfs, "hdfs://skep/tmp").await, scratch(&hdfs, "hdfs://skep/zone").await);
    assert_eq!(hdfs.trash_root(&plain, &preferred).await.unwrap(), preferred);
    assert_eq!(hdfs.trash_root(&plain, &at("/local")).await.unwrap(), at("hdfs://skep/tmp/.skep-trash-ada"));
    assert!(!hdfs.can_rename(&plain, &secret).await.unwrap());

    write(&hdfs, &secret.child("f"), "rows").await.unwrap();
    let trash = hdfs.trash_root(&secret, &preferred).await.unwrap();
    hdfs.rename(&secret, &trash.child(secret.name())).await.unwrap();
    assert_eq!(read(&hdfs, &trash.child(secret.name()).child("f")).await, "rows");
    fails(adapter(&site().with_variable("HADOOP_USER_NAME", "bob")).list(&trash).await, "Permission denied");
}

#[tokio::test]
#[ignore = "needs HDFS: cargo xtask interop hdfs"]
async fn the_object_store_works_by_itself() {
    let hdfs = adapter(&as_user("ada"));
    for parent in [name_node(), httpfs()] {
        let directory = scratch(&hdfs, &parent).await;
        let store = hdfs.object_store(&directory).unwrap();
        let key = |path| directory.join(path).key().unwrap();
        let text = async |path| store.get(&key(path)).await.unwrap().bytes().await.unwrap();

        store.put(&key("a/b"), "old".into()).await.unwrap();
        let put = store.put(&key("a/b"), "newer".into()).await.unwrap();
        assert_eq!(store.head(&key("a/b")).await.unwrap().e_tag, put.e_tag);
        let refused = store.put_opts(&key("a/b"), "x".into(), PutMode::Create.into()).await;
        assert!(matches!(refused, Err(Error::AlreadyExists { .. })));
        let last = GetOptions::new().with_range(Some(GetRange::Suffix(2)));
        assert_eq!(store.get_opts(&key("a/b"), last).await.unwrap().bytes().await.unwrap(), "er");
        assert!(matches!(store.get(&key("a")).await, Err(Error::NotFound { .. })));

        let mut upload = store.put_multipart(&key("parts")).await.unwrap();
        let (first, second) = (upload.put_part(vec![1; 3 << 20].into()), upload.put_part("2".into()));
        second.await.and(first.await).unwrap();
        assert_eq!(store.list(Some(&key(""))).try_collect::<Vec<_>>().await.unwrap().len(), 1);
        upload.complete().await.unwrap();
        assert!(text("parts").await == [&vec![1; 3 << 20][..], b"2"].concat());
        let mut upload = store.put_multipart(&key("aborted")).await.unwrap();
        upload.put_part(vec![1; 3 << 20].into()).await.unwrap();
        upload.abort().await.unwrap();

        store.copy(&key("a/b"), &key("c/d")).await.unwrap();
        assert!(matches!(
            store.rename_if_not_exists(&key("c/d"), &key("parts")).await,
            Err(Error::AlreadyExists { .. })
        ));
        store.rename(&key("c/d"), &key("parts")).await.unwrap();
        store.delete(&key("a/b")).await.unwrap();
        let keys: Vec<Path> = store.list(Some(&key(""))).map_ok(|meta| meta.location).try_collect().await.unwrap();
        assert_eq!((keys, text("parts").await), (vec![key("parts")], "newer".into()));
        assert_eq!(names(&hdfs, &directory).await, ["a", "c", "parts"]);
    }
}
