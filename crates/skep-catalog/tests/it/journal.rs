use skep_catalog::LockMode::{Exclusive, Shared};
use skep_catalog::{Catalog, Change, Database, Error, Intent, Journal, Lock, LockMode, Plan, SqliteCatalog, Stage};

fn intent(prefix: &str, mode: LockMode) -> Intent {
    Intent::new("test", vec![Lock { prefix: prefix.into(), mode }])
}

#[test]
fn locks_conflict_by_segment_unless_both_are_shared() {
    let held = intent("file:/t/n=1", Shared);
    for (prefix, conflicts) in
        [("file:/", true), ("file:/t/n=1", true), ("file:/t/n=1/x", true), ("file:/t/n=12", false)]
    {
        assert_eq!(intent(prefix, Exclusive).conflicts_with(&held), conflicts, "{prefix}");
        assert!(!intent(prefix, Shared).conflicts_with(&held));
    }
    assert!(
        held.covers(&intent("file:/t/n=1/x", Shared).locks) && !held.covers(&intent("file:/t/n=1", Exclusive).locks)
    );
}

#[test]
fn a_write_can_be_claimed_only_between_its_owners_end_and_its_own() {
    let directory = tempfile::tempdir().unwrap();
    let [owner, heir] = [(); 2].map(|()| SqliteCatalog::open(directory.path().join("catalog")).unwrap());
    let plan = Plan { stages: vec![Stage { delete: vec!["file:/t".into()], ..Stage::default() }], only_adds: false };
    let lease = owner.begin_write(&intent("file:/t", Exclusive)).unwrap();
    let id = lease.id();
    owner.add_scratch(&lease, "file:/t/.staging").unwrap();
    owner.commit_write(&lease, &[Change::CreateDatabase(Database::default())], &plan).unwrap();
    owner.mark_stages_done(&lease, 1).unwrap();
    assert!(matches!(owner.commit_write(&lease, &[], &plan), Err(Error::WriteNotOpen(_))));
    assert!(heir.claim_write(id).unwrap().is_none());
    drop(lease);

    let lease = heir.claim_write(id).unwrap().unwrap();
    let commit = heir.abort_write(&lease).unwrap().unwrap();
    assert_eq!((commit.number, &commit.plan, commit.stages_done), (1, &plan, 1));
    assert_eq!(heir.scratch(&lease).unwrap(), ["file:/t/.staging"]);
    heir.end_write(&lease).unwrap();
    drop(lease);
    assert!(owner.claim_write(id).unwrap().is_none() && owner.unfinished_commits().unwrap().is_empty());
    assert_eq!((owner.commits_after(0).unwrap(), owner.databases().unwrap().len()), (vec![commit], 1));
}
