//! Databases, tables, views and privileges.

use std::sync::Arc;

use skep_types::{Column, HiveType};

use super::lab::{Lab, Outcome, put, same};
use crate::Change::{AlterTable, CreateTable};
use crate::{
    AccessChange, Buckets, Change, Constraint, ConstraintKind, Database, Error, Grant, IfExists, Membership, Partition,
    Principal, Privilege, Skew, SortColumn, StorageDescriptor, Table, TableKind, TrashCause, TrashContents, TrashEntry,
    TrashId, ViewText,
};

pub(super) fn a_database_reads_back_and_changes(lab: &Lab<'_>) -> Outcome {
    let mut changed =
        Database { comment: Some("it's".into()), owner: Principal::role("public"), ..lab.database.clone() };
    changed.properties.insert("team".into(), "rain".into());
    changed.functions.insert("wet".into(), "org.example.Wet".into());
    for wanted in [changed, Database { comment: Some("again".into()), ..lab.database.clone() }] {
        lab.catalog.apply(&[Change::AlterDatabase(wanted.clone())])?;
        let found = lab.catalog.database(&wanted.name)?.ok_or("the database is missing")?;
        same(lab.catalog.databases()?.contains(&found), true)?;
        same(Database { created: wanted.created, ..found }, wanted)?;
    }
    lab.refuses(&[Change::CreateDatabase(lab.database.clone())], |error| matches!(error, Error::DatabaseExists(_)))?;
    lab.create("t", &[])?;
    lab.refuses(&[Change::DropDatabase(lab.database.name.clone())], |error| matches!(error, Error::DatabaseNotEmpty(_)))
}

pub(super) fn a_table_reads_back_whole(lab: &Lab<'_>) -> Outcome {
    let mut table = lab.table("t", &[HiveType::Date, HiveType::Varchar(9)])?;
    table.real_location = Some(format!("{}/real", lab.database.location));
    table.properties.insert("comment".into(), "a 'quoted'\ncomment".into());
    let storage = Arc::make_mut(&mut table.storage);
    let nested = Column::new("deep", "map<string,array<struct<x:decimal(5,2),y:timestamp>>>".parse()?);
    storage.columns.push(Column { comment: Some("all".into()), ..nested });
    storage.serde_properties.insert("field.delim".into(), "\u{1}".into());
    let sorted_by = vec![SortColumn { name: "note".into(), descending: true }];
    storage.buckets = Some(Buckets { columns: vec!["id".into()], count: 4, sorted_by });
    let values = vec![vec!["1".into()], vec!["2".into()]];
    storage.skew =
        Some(Skew { columns: vec!["id".into()], values, stored_as_directories: true, locations: Vec::new() });
    let stored = lab.store(CreateTable, table)?;
    same(lab.catalog.table_by_id(stored.id)?.as_ref(), Some(&stored))?;
    same(lab.catalog.table_to_read(&stored.name)?, Some(stored))
}

pub(super) fn a_view_has_its_text_and_partitions(lab: &Lab<'_>) -> Outcome {
    let mut view = Table { kind: TableKind::View, location: String::new(), ..lab.table("v", &[HiveType::Int])? };
    view.storage = Arc::new(StorageDescriptor { columns: view.storage.columns.clone(), ..Default::default() });
    view.view = Some(ViewText { original: "select * from t".into(), expanded: "select `t`.`id` from `d`.`t`".into() });
    let external = lab.store(CreateTable, Table { kind: TableKind::External, ..lab.table("e", &[])? })?;
    let view = lab.store(CreateTable, view)?;
    let partitions = [view.new_partition(vec!["1".into()])];
    lab.catalog.apply(&[put(&view, &partitions, IfExists::Fail)])?;
    lab.has_partitions(&view, &partitions)?;
    let names = vec![(external.name, TableKind::External), (view.name, TableKind::View)];
    same(lab.catalog.table_names(&lab.database.name)?, names)?;
    same(lab.catalog.bare_table_names(&lab.database.name)?, vec!["e".into(), "v".into()])
}

pub(super) fn constraints_come_and_go(lab: &Lab<'_>) -> Outcome {
    let constraint = |name: &str, columns: &[&str], kind| {
        let (name, columns) =
            (Some(format!("{name}_{}", lab.database.name)), columns.iter().map(|&c| c.into()).collect());
        Constraint { name, columns, kind, enabled: false, validated: false, rely: true }
    };
    let key = constraint("a", &["note", "id"], ConstraintKind::PrimaryKey);
    let parent = lab.store(CreateTable, Table { constraints: vec![key.clone()], ..lab.table("parent", &[])? })?;
    let constraints = vec![
        constraint("b", &["note", "id"], ConstraintKind::ForeignKey { table: parent.name, columns: key.columns }),
        constraint("c", &["id"], ConstraintKind::Unique),
        Constraint { enabled: true, ..constraint("d", &["id"], ConstraintKind::NotNull) },
        constraint("e", &["note"], ConstraintKind::Default("'none'".into())),
        constraint("f", &["id"], ConstraintKind::Check("id > 0".into())),
    ];
    let mut child = lab.store(CreateTable, Table { constraints, ..lab.table("child", &[])? })?;
    child.constraints.remove(1);
    Arc::make_mut(&mut child.storage).columns.push(Column::new("more", HiveType::Int));
    lab.store(AlterTable, child).map(drop)
}

pub(super) fn a_batch_that_fails_changes_nothing(lab: &Lab<'_>) -> Outcome {
    let (old, new) = (lab.create("old", &[])?, lab.table("new", &[])?);
    let batch = [CreateTable(new.clone()), CreateTable(lab.table("old", &[])?)];
    lab.refuses(&batch, |error| matches!(error, Error::TableExists(_)))?;
    same((lab.catalog.table(&new.name)?, lab.catalog.table(&old.name)?), (None, Some(old)))
}

pub(super) fn a_table_keeps_its_identity_and_partitions_through_a_rename(lab: &Lab<'_>) -> Outcome {
    let old = lab.create("old", &[HiveType::Int])?;
    let partitions = [old.new_partition(vec!["1".into()])];
    lab.catalog.apply(&[put(&old, &partitions, IfExists::Fail)])?;
    let new = lab.store(AlterTable, Table { name: lab.database.name.table("new")?, ..old.clone() })?;
    lab.has_partitions(&new, &partitions)?;
    same(lab.catalog.table(&old.name)?, None)?;
    same(lab.create("old", &[])?.id == old.id, false)?;
    same(lab.catalog.table_by_id(old.id)?.as_ref(), Some(&new))?;
    lab.catalog.apply(&[Change::DropTable(new.id)])?;
    same(lab.catalog.table_by_id(old.id)?, None)
}

pub(super) fn an_alter_of_an_outdated_table_is_refused(lab: &Lab<'_>) -> Outcome {
    let old = lab.create("t", &[])?;
    lab.store(AlterTable, Table { owner: Principal::user("bob"), ..old.clone() })?;
    lab.refuses(&[AlterTable(old)], |error| matches!(error, Error::TableChanged(_)))
}

pub(super) fn a_table_changes_its_kind(lab: &Lab<'_>) -> Outcome {
    let mut table = lab.create("t", &[])?;
    for kind in [TableKind::Managed, TableKind::External, TableKind::Managed] {
        table = lab.store(AlterTable, Table { kind, ..table })?;
        same(table.owns_data(), kind == TableKind::Managed)?;
    }
    Ok(())
}

pub(super) fn the_users_of_a_location_are_at_above_or_inside_it(lab: &Lab<'_>) -> Outcome {
    let at = |path: &str| format!("{}/{path}", lab.database.location);
    for (name, path) in [("above", "d"), ("same", "d/n=1"), ("sibling", "d/n=12")] {
        lab.store(CreateTable, Table { location: at(path), kind: TableKind::External, ..lab.table(name, &[])? })?;
    }
    let far = lab.create("far", &[HiveType::Int])?;
    let inside = Partition { location: at("d/n=1/x"), ..far.new_partition(vec!["7".into()]) };
    lab.catalog.apply(&[put(&far, &[inside, far.new_partition(vec!["8".into()])], IfExists::Fail)])?;
    let users = lab.catalog.users_of(&at("d/n=1"))?.into_iter();
    let mut users = Vec::from_iter(users.map(|user| user.table.table().to_owned() + &user.partition.concat()));
    users.sort();
    same(users.join(" "), "above far7 same".into())?;
    same(lab.catalog.displaced_partitions(far.id)?.len(), 1)
}

pub(super) fn privileges_follow_their_table_through_the_trash(lab: &Lab<'_>) -> Outcome {
    let (table, role, bob) =
        (lab.create("t", &[])?, Principal::role(lab.database.name.as_str()), Principal::user("bob"));
    let change = |change| lab.catalog.apply(&[Change::Access(change)]);
    match change(AccessChange::CreateRole(role.name.clone())) {
        Err(Error::NoGrants) => return Ok(()),
        outcome => outcome?,
    }
    let grantor = String::from("ada");
    let member =
        Membership { role: role.name.clone(), member: bob, grantor: grantor.clone(), admin_option: true, granted: 0 };
    change(AccessChange::PutMembership(Membership { admin_option: false, ..member.clone() }))?;
    change(AccessChange::PutMembership(member.clone()))?;
    let members =
        Vec::from_iter(lab.catalog.members(&role.name)?.into_iter().map(|each| Membership { granted: 0, ..each }));
    same(members, vec![member.clone()])?;
    same(lab.catalog.memberships(&member.member)?.iter().any(|each| each.role == role.name), true)?;

    let grant = Grant { holder: role.clone(), privilege: Privilege::Select, grantor, grant_option: true, granted: 0 };
    let grants = || {
        Outcome::Ok(Vec::from_iter(
            lab.catalog.table_grants(&table)?.into_iter().map(|each| Grant { granted: 0, ..each }),
        ))
    };
    for privilege in [Privilege::Select, Privilege::Insert, Privilege::Select] {
        change(AccessChange::PutGrant { table: table.id, grant: Grant { privilege, ..grant.clone() } })?;
    }
    change(AccessChange::RemoveGrant { table: table.id, holder: role.clone(), privilege: Privilege::Insert })?;
    let subject = table.name.to_string();
    let entry = TrashEntry { id: TrashId(0), removed_at: crate::now(), cause: TrashCause::DropTable, subject };
    let contents = TrashContents { table: Some(table.clone()), ..TrashContents::default() };
    lab.catalog.apply(&[Change::DropTable(table.id), Change::AddTrash(entry.clone(), contents.into())])?;
    let stored = lab.catalog.trash(u64::MAX)?.into_iter().find(|each| each.subject == entry.subject);
    lab.catalog.apply(&[CreateTable(table.clone()), Change::RemoveTrash(stored.ok_or("the entry is missing")?.id)])?;
    same(grants()?, vec![grant])?;
    change(AccessChange::DropRole(role.name.clone()))?;
    same((grants()?, lab.catalog.roles()?.contains(&role.name)), (Vec::new(), false))
}
