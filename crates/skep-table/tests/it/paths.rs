//! Files and directories that are named by their paths.

use skep_table::Disposal::Trash;
use skep_table::{Error, Origin};

use crate::lab::*;

#[tokio::test]
async fn put_creates_everything_or_nothing_and_replaces_only_when_asked() {
    let lab = Lab::new();
    lab.create(lab.located(external("t"), "out"), &[]).await;
    lab.put("out/a", "old");
    lab.put("source", "copied");
    let bytes = |path: &str| (lab.at(path), Origin::Bytes("new".into()));
    let items = vec![
        (lab.at("out/deep/b"), Origin::File(lab.at("source"))),
        bytes("out/a"),
        (lab.at("out/dir"), Origin::Directory),
    ];
    assert!(matches!(lab.put_paths(items.clone(), false).await, Err(Error::Occupied(_))));
    for refused in ["out/c/below", "out", "w/.skep/x", &format!("out/{}", "x".repeat(300))] {
        assert!(lab.put_paths(vec![bytes("out/c"), bytes(refused)], true).await.is_err(), "{refused}");
    }
    assert_eq!(lab.names("out"), ["a"]);
    lab.put_paths(items, true).await.unwrap();
    assert_eq!((lab.rows("t").await, lab.names("out")), (values("new,copied"), values("a,deep,dir")));
    lab.restore(lab.trash().unwrap()[0].id).await.unwrap();
    assert_eq!(lab.rows("t").await, ["old", "new", "copied"]);
}

#[tokio::test]
async fn removed_paths_can_be_restored_and_a_link_goes_without_its_target() {
    let lab = Lab::new();
    ["in/dir/a", "in/file", "target/b"].iter().for_each(|path| lab.put(path, path));
    std::os::unix::fs::symlink("../target", lab.path.join("in/link")).unwrap();
    let all: Vec<_> = lab.glob(&lab.at("in/*")).await.unwrap().into_iter().map(|(path, _)| path).collect();
    assert!(matches!(lab.remove_paths(&[lab.at("in"), lab.at("w")], Trash).await, Err(Error::Protected { .. })));
    assert!(matches!(lab.remove_paths(&[lab.at("absent")], Trash).await, Err(Error::NoFiles(_))));
    lab.remove_paths(&all, Trash).await.unwrap();
    assert!(lab.names("in").is_empty() && lab.exists("target/b"));
    for entry in lab.trash().unwrap() {
        lab.restore(entry.id).await.unwrap();
    }
    assert!(lab.exists("in/dir/a") && lab.exists("in/file") && lab.exists("in/link/b"));
}

#[tokio::test]
async fn a_move_never_replaces_or_takes_a_root() {
    let lab = Lab::new();
    ["dir/a", "b", "c"].iter().for_each(|path| lab.put(path, path));
    let step = |from, to| (lab.at(from), lab.at(to));
    for refused in [step("b", "c"), step("b", "new"), step("w", "x"), step("b", "w/.skep/b"), step("absent", "x")] {
        assert!(lab.move_paths(&[step("dir", "new"), refused.clone()]).await.is_err(), "{refused:?}");
    }
    lab.move_paths(&[step("dir", "new/dir"), step("b", "new/b")]).await.unwrap();
    assert_eq!((lab.names(""), lab.names("new")), (values("c,new,w"), values("b,dir")));
}
