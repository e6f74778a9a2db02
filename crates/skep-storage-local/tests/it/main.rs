//! Tests of the adapter on real directories.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use futures::FutureExt;
use skep_storage::{Error, Location, StorageAdapter};
use skep_storage_local::LocalAdapter;

struct Disk {
    root: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Disk {
    fn with(files: &[&str]) -> Self {
        Self::under(&std::env::temp_dir(), files)
    }

    /// Each file holds its own path.
    fn under(parent: &Path, files: &[&str]) -> Self {
        let scratch = tempfile::tempdir_in(parent).unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for file in files {
            fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            fs::write(root.join(file), file).unwrap();
        }
        Self { root, _scratch: scratch }
    }

    fn at(&self, path: &str) -> Location {
        Location::from_path(self.root.join(path)).unwrap()
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }
}

/// Also holds each call to its promise of being ready at the first poll.
fn ready<T>(call: impl Future<Output = T>) -> T {
    call.now_or_never().unwrap()
}

#[test]
fn listing_follows_links_skips_hidden_names_and_keeps_the_order_of_directories() {
    let disk = Disk::with(&["t/x#1", "t/a%2Fb/50% é?", "t/_tmp/f", "t/.f", "other/f"]);
    symlink("../other", disk.root.join("t/link")).unwrap();
    symlink("nowhere", disk.root.join("t/dangling")).unwrap();
    let directories: Vec<_> = (0..300).map(|index| disk.at(if index % 100 == 99 { "t" } else { "missing" })).collect();
    for (directory, files) in
        directories.iter().zip(ready(LocalAdapter::default().list_data_files(&directories)).unwrap())
    {
        let mut paths: Vec<_> = files.iter().map(|file| file.location.relative_to(directory).unwrap()).collect();
        paths.sort_unstable();
        assert_eq!(paths, if directory.name() == "t" { &["a%2Fb/50% é?", "link/f", "x#1"][..] } else { &[] });
    }
}

#[test]
fn a_cycle_of_links_or_a_file_for_a_directory_is_an_error() {
    let (disk, adapter) = (Disk::with(&["t/f"]), LocalAdapter::default());
    assert!(ready(adapter.list(&disk.at("t/f"))).is_err());
    for (target, link) in [(".", "t/a"), (".", "t/b"), ("loop", "loop")] {
        symlink(target, disk.root.join(link)).unwrap();
    }
    assert!(ready(adapter.list_data_files(&[disk.at("t")])).is_err());
    assert!(adapter.canonical(&disk.at("loop/x")).is_err());
}

#[test]
fn the_canonical_form_follows_links_even_to_what_is_missing() {
    let (disk, adapter) = (Disk::with(&["real/f"]), LocalAdapter::default());
    symlink("real", disk.root.join("link")).unwrap();
    symlink("../link/gone", disk.root.join("real/dangling")).unwrap();
    assert_eq!(adapter.canonical(&disk.at("link/new/")).unwrap(), disk.at("real/new"));
    assert_eq!(adapter.canonical(&disk.at("link/dangling/x")).unwrap(), disk.at("real/gone/x"));
    let with_host = Location::parse("file://tmp/x").unwrap();
    assert!(matches!(adapter.canonical(&with_host), Err(Error::InvalidLocation { .. })));
}

#[test]
fn a_new_file_never_replaces_an_old_one() {
    let (disk, adapter) = (Disk::with(&["old"]), LocalAdapter::default());
    assert!(ready(ready(adapter.create_file(&disk.at("old"))).unwrap().finish()).is_err());
    let mut writer = ready(adapter.create_file(&disk.at("new"))).unwrap();
    ["a", "b"].into_iter().try_for_each(|piece| ready(writer.write(piece.into()))).unwrap();
    ready(writer.finish()).unwrap();
    assert_eq!([disk.read("old"), disk.read("new")], ["old", "ab"]);
}

fn check_moves(source: &Disk, target: &Disk) {
    let adapter = LocalAdapter::default();
    let (from, to) = (source.at("from"), target.at("to"));
    let modified = |disk: &Disk, path| fs::metadata(disk.root.join(path)).unwrap().modified().unwrap();
    let written = modified(source, "from/sub/a");
    let outcome = ready(adapter.rename(&from, &to));
    assert!(matches!(outcome, Err(Error::AlreadyExists(place)) if place == target.at("to/clash")));
    ready(adapter.rename(&target.at("to/clash"), &target.at("to/aside"))).unwrap();
    for _ in 0..2 {
        ready(adapter.rename(&from, &to)).unwrap();
    }
    let contents = ["to/sub/a", "to/clash", "to/aside"].map(|path| target.read(path));
    assert_eq!(contents, ["from/sub/a", "from/clash", "to/clash"]);
    assert_eq!(modified(target, "to/sub/a"), written);
    assert_eq!(ready(adapter.stat(&from)).unwrap(), None);
}

#[test]
fn a_move_merges_directories_never_replaces_and_can_be_repeated() {
    let disk = Disk::with(&["from/sub/a", "from/clash", "to/clash"]);
    check_moves(&disk, &disk);
}

/// Linux keeps shared memory on a file system of its own.
#[test]
#[cfg(target_os = "linux")]
fn a_move_works_across_file_systems() {
    let source = Disk::under(Path::new("/dev/shm"), &["from/sub/a", "from/clash", "from/copied"]);
    let target = Disk::with(&["to/clash"]);
    assert_ne!(source.root.metadata().unwrap().dev(), target.root.metadata().unwrap().dev());
    assert!(!ready(LocalAdapter::default().can_rename(&source.at("from"), &target.at("new"))).unwrap());
    // As if an earlier attempt had stopped between a copy and its delete.
    fs::write(target.root.join("to/copied"), "from/copied").unwrap();
    check_moves(&source, &target);
}

#[test]
fn deleting_removes_a_link_and_not_its_target() {
    let (disk, adapter) = (Disk::with(&["t/f", "other/f"]), LocalAdapter::default());
    symlink("../other", disk.root.join("t/link")).unwrap();
    ready(adapter.remove_if_empty(&disk.at("other"))).unwrap();
    for path in ["t/link", "t", "t"] {
        ready(adapter.delete(&disk.at(path))).unwrap();
    }
    assert!(!disk.root.join("t").exists() && disk.read("other/f") == "other/f");
}

#[test]
fn a_tree_is_deletable_only_if_each_real_directory_in_it_is_writable() {
    let disk = Disk::with(&["t/deep/locked/f", "u/f"]);
    let (adapter, locked) = (LocalAdapter::default(), disk.root.join("t/deep/locked"));
    symlink(&locked, disk.root.join("u/link")).unwrap();
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o555)).unwrap();
    let is_superuser = fs::write(locked.join("probe"), "").is_ok();
    assert_eq!(ready(adapter.check_deletable(&disk.at("t"))).is_ok(), is_superuser);
    for path in ["u", "u/link", "u/f", "missing"] {
        ready(adapter.check_deletable(&disk.at(path))).unwrap();
    }
    fs::set_permissions(&locked, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn the_adapter_conforms() {
    let disk = Disk::with(&[]);
    futures::executor::block_on(skep_storage::conformance::run(&LocalAdapter::default(), &disk.at(""))).unwrap();
}
