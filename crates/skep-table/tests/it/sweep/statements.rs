//! Each kind of statement that the sweep fails, with what it needs beforehand.

use std::path::PathBuf;
use std::time::Duration;

use futures::future::BoxFuture;
use skep_catalog::{Change, Database, Table};
use skep_storage::Location;
use skep_table::Disposal::{Purge, Trash};
use skep_table::WriteMode::{Append, Overwrite, Rewrite};
use skep_table::acid::Transactional::Full;
use skep_table::{Destination, Import, Origin, Warehouse};

use crate::doubles::FAR;
use crate::lab::*;
use crate::transactions::{compact, convert, of_kind};

/// The type also shows that the future of each statement is `Send`.
type Step = for<'a> fn(&'a Warehouse) -> BoxFuture<'a, Done>;

pub(super) struct Statement {
    pub(super) name: &'static str,
    pub(super) given: &'static [Step],
    pub(super) run: Step,
}

macro_rules! step {
    (|$warehouse:ident| $body:expr) => {
        |$warehouse| Box::pin(async move { $body })
    };
}

/// `name, [what is there before] => |warehouse| the statement;`
macro_rules! statements {
    ($($name:literal, $given:expr => |$warehouse:ident| $body:expr;)*) => {
        pub(super) const STATEMENTS: &[Statement] =
            &[$(Statement { name: $name, given: &$given, run: step!(|$warehouse| $body) }),*];
    };
}

const PARTS: Step = step!(|w| w.write_rows(new(keyed(managed("parts"), &["k"])), &["a:old", "b:older"]).await);
const PLAIN: Step = step!(|w| filled(w, managed("plain")).await);
const INBOX: Step = step!(|w| filled(w, managed("inbox")).await);
const SPARE: Step = step!(|w| w.create_table(keyed(managed("spare"), &["k"])).await);
const DATABASE: Step = step!(|w| w.create_database(database("d")).await.and(filled(w, managed("d.t")).await));
const DROPPED: Step = step!(|w| w.drop_table(&name("plain"), Trash).await);
/// Another table's files take the names that those of `plain` had.
const SQUATTER: Step = step!(|w| filled(w, Table { location: at(w, "plain").into(), ..external("squatter") }).await);
const OVERWRITTEN: Step = step!(|w| w.overwrite("parts", &["a:new", "c:newer"]).await);
const REWRITTEN: Step = step!(|w| w.rewrite("plain", &["f"], &["f=new", "delta/h=newer"]).await);
const EVENTS: Step = step!(|w| w.write_rows(new(of_kind(managed("events"), Full)), &["old"]).await);
const PARTITION_DROPPED: Step = step!(|w| w.drop_partitions(&name("parts"), &[values("a"), values("b")], Trash).await);
const FAR_DATABASE: Step =
    step!(|w| w.create_database(Database { location: [FAR, "d"].concat(), ..database("far") }).await);
const SENT_FAR: Step = step!(|w| w.rename_table(&name("parts"), &name("far.parts")).await);
const BACKED_UP: Step = step!(|w| {
    std::fs::remove_file(backup()).ok();
    w.back_up_catalog(&backup()).map(|()| Vec::new())
});
const HOURS: Step = step!(|w| w.write_rows(new(keyed(managed("hours"), &["d", "h"])), &["1,a:old", "1,b:older"]).await);
const ARCHIVED: Step = step!(|w| w.archive_partitions(&name("hours"), &values("1")).await);

statements! {
    "append", [PARTS] => |w| w.insert("parts", &["a:new", "c:newer"]).await;
    "overwrite", [PARTS] => |w| OVERWRITTEN(w).await;
    "multi-insert", [PARTS, PLAIN] => |w| {
        let write = w.begin_write(vec![destination("parts", Append, "a"), destination("plain", Overwrite, "")]).await?;
        stage(&write, 0, &["a:new"]).await?;
        stage(&write, 1, &["newer"]).await?;
        write.commit().await
    };
    "rewrite", [PLAIN] => |w| REWRITTEN(w).await;
    "rewrite and alter", [PLAIN] => |w| {
        let write = w.begin_write(vec![destination("plain", Rewrite, "")]).await?;
        write.change(0, Change::AlterTable(flagged(write.table(0).unwrap().clone(), "altered")))?;
        stage(&write, 0, &["new"]).await?;
        write.commit().await
    };
    "create a transactional table", [] => |w| EVENTS(w).await;
    "add a delta and a delete delta", [EVENTS] => |w| {
        let write = w.begin_write(vec![destination("events", Append, "")]).await?;
        stage(&write, 0, &["new"]).await?;
        write.create_delete_file(0, &[], 0).await?.finish().await?;
        write.commit().await
    };
    "add a base", [EVENTS] => |w| w.overwrite("events", &["new"]).await;
    "load a delta", [EVENTS, INBOX] => |w| w.load_into("events", at(w, "inbox"), false, Append).await;
    "compact", [EVENTS] => |w| compact(w, "events", &["delta_0000001_0000001_0000"], 1).await;
    "make transactional", [PLAIN] => |w| convert(w, "plain").await;
    "concatenate", [PLAIN] => |w| w.rewrite("plain", &["f", "g"], &["merged=both"]).await;
    "archive", [HOURS] => |w| ARCHIVED(w).await;
    "archive one partition", [PARTS] => |w| w.archive_partitions(&name("parts"), &values("a")).await;
    "unarchive", [HOURS, ARCHIVED] => |w| w.unarchive_partitions(&name("hours"), &values("1")).await;
    "drop an archive", [HOURS, ARCHIVED] => |w|
        w.drop_partitions(&name("hours"), &[values("1,a"), values("1,b")], Trash).await;
    "create as select", [] => |w| w.write_rows(new(managed("new")), &["1", "2"]).await;
    "write a directory", [PLAIN] => |w| w.write_rows(Destination::Directory(at(w, "plain")), &["new"]).await;
    "load by copying", [PLAIN, INBOX] => |w| w.load_into("plain", at(w, "inbox"), true, Append).await;
    "load by moving", [PLAIN, INBOX] => |w| w.load_into("plain", at(w, "inbox"), false, Append).await;
    "load over the same names", [PLAIN, INBOX] => |w| w.load_into("plain", at(w, "inbox"), false, Overwrite).await;
    "truncate", [PARTS] => |w| w.truncate(&name("parts"), None).await;
    "drop", [PLAIN] => |w| DROPPED(w).await;
    "purge", [PARTS] => |w| w.drop_table(&name("parts"), Purge).await;
    "drop partitions", [PARTS] => |w| PARTITION_DROPPED(w).await;
    "drop database", [DATABASE] => |w| w.drop_database(&database("d").name, true).await;
    "rename", [PARTS] => |w| w.rename_table(&name("parts"), &name("renamed")).await;
    "rename to another store", [PARTS, FAR_DATABASE] => |w| SENT_FAR(w).await;
    "rename from another store", [PARTS, FAR_DATABASE, SENT_FAR] => |w|
        w.rename_table(&name("far.parts"), &name("back")).await;
    "rename partition", [PARTS] => |w| w.rename_partition(&name("parts"), &values("a"), &values("z")).await;
    "exchange", [PARTS, SPARE] => |w|
        w.exchange_partitions(&name("parts"), &name("spare"), &[values("a"), values("b")]).await;
    "import", [INBOX] => |w| {
        let files = ["f", "g"].map(|file| (vec![], file.into(), at(w, "inbox").child(file))).into();
        w.import(Import { table: managed("new"), create: true, partitions: vec![], files }).await
    };
    "export", [PLAIN] => |w| {
        let (_, file) = w.files("plain").await?.remove(0);
        let items = [("out/_metadata", Origin::Bytes("{}".into())), ("out/data/f", Origin::Listed(file))];
        w.put_paths(items.map(|(path, origin)| (at(w, path), origin)).into(), false).await
    };
    "put", [PLAIN] => |w| w.put_paths(vec![(at(w, "plain/f"), Origin::Bytes("put".into()))], true).await;
    "move", [PLAIN] => |w| w.move_paths(&[(at(w, "plain"), at(w, "out"))]).await;
    "remove", [PLAIN] => |w| w.remove_paths(&[at(w, "plain/f"), at(w, "plain/g")], Trash).await;
    "undrop", [PLAIN, DROPPED] => |w| w.restore_last().await;
    "undrop among other files", [PLAIN, DROPPED, SQUATTER] => |w| w.restore_last().await;
    "restore an overwrite", [PARTS, OVERWRITTEN] => |w| w.restore_last().await;
    "restore a rewrite", [PLAIN, REWRITTEN] => |w| w.restore_last().await;
    "restore partitions", [PARTS, PARTITION_DROPPED] => |w| w.restore_last().await;
    "restore the catalog", [PLAIN, BACKED_UP, DROPPED, PARTS] => |w| w.restore_catalog(&backup()).await;
    "empty the trash", [PLAIN, DROPPED] => |w| w.empty_trash(Duration::ZERO).await.map(|_| Vec::new());
}

fn at(warehouse: &Warehouse, path: &str) -> Location {
    warehouse.root().join(path)
}

/// The latest backup of the running test.
fn backup() -> PathBuf {
    thread_local!(static DIRECTORY: tempfile::TempDir = tempfile::tempdir().unwrap());
    DIRECTORY.with(|directory| directory.path().join("backup"))
}

fn new(table: Table) -> Destination {
    Destination::NewTable(table.into())
}

/// Creates a table with the files `f` and `g`.
async fn filled(warehouse: &Warehouse, table: Table) -> Done {
    let write = warehouse.begin_write(vec![new(table.clone())]).await?;
    for path in ["f", "g"] {
        let mut file = write.create_file_at(0, &[], path).await?;
        file.write(format!("{} {path}\n", table.name).into()).await?;
        file.finish().await?;
    }
    write.commit().await
}
