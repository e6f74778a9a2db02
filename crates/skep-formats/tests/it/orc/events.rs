//! The files of transactional tables.

use std::collections::BTreeSet;
use std::sync::Arc;

use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use skep_formats::acid::{EventWriter, Events, FileView, Role, RowId, RowSet, RowSetBuilder, read_deletes};
use skep_formats::arrow::array::{ArrayRef, AsArray, Int64Array};
use skep_formats::arrow::datatypes::Int64Type;
use skep_formats::arrow::error::ArrowError;
use skep_formats::orc::OrcFile;
use skep_formats::{FileWriter, RowFilter};

use super::*;
use crate::table::message;

const EVENT: &str = "operation int; originalTransaction bigint; bucket int; rowId bigint; currentTransaction bigint";

fn numbers() -> Table {
    table("n bigint").with("orc.row.index.stride", "1000").with("orc.stripe.row.count", "2500")
}

/// The events for these identities. Each row's value is its position.
fn events(events: Events, ids: &[RowId]) -> Vec<u8> {
    let values: ArrayRef = Arc::new(Int64Array::from_iter_values(0..ids.len() as i64));
    let columns: [(_, ArrayRef); 2] = [("n", values), ("ids", Arc::new(RowId::array(ids)))];
    let wanted = match events {
        Events::New(_) => &columns[..1],
        Events::Kept => &columns[..],
        Events::Deleted(_) => &columns[1..],
    };
    let batch = RecordBatch::try_from_iter(wanted.to_vec()).unwrap();
    let (mut writer, mut file) = (Box::new(EventWriter::new(&numbers().descriptor(), events).unwrap()), Vec::new());
    for start in (0..ids.len()).step_by(1250) {
        writer.write(&batch.slice(start, (ids.len() - start).min(1250)), &mut file).unwrap();
    }
    writer.finish(&mut file).unwrap();
    file
}

fn run(first: RowId, count: i64) -> Vec<RowId> {
    (0..count).map(|step| RowId { row: first.row + step, ..first }).collect()
}

fn request(role: Role, deleted: RowSet) -> ScanRequest {
    let mut request = ScanRequest::new([0]);
    let view = FileView { role, deleted: Arc::new(deleted), committed: None };
    request.transactional = Some(Arc::new([("000000_0".to_owned(), view)].into()));
    request
}

fn values(batch: &RecordBatch) -> &[i64] {
    batch.column(0).as_primitive::<Int64Type>().values()
}

#[test]
fn a_file_lists_the_last_key_of_each_stripe() {
    let first = RowId::first(7, 1, 2);
    let file = OrcFile::open(split(&events(Events::New(first), &run(first, 5100)))).unwrap();
    let metadata = ["key.index", "stats", "version"].map(|key| file.metadata(&format!("hive.acid.{key}")).unwrap());
    assert_eq!(metadata, [&b"7,536936450,2499;7,536936450,4999;7,536936450,5099;"[..], b"5100,0,0", b"2"]);
}

#[test]
fn deleted_rows_are_left_out_under_any_splits_and_filters() {
    let (first, mut random) = (RowId::first(3, 0, 0), StdRng::seed_from_u64(1));
    let (consecutive, later) = (run(first, 6000), RowId { row: 40, ..first });
    let mut scattered = [run(first, 4000), run(RowId::first(5, 0, 1), 4000)].concat();
    scattered.retain(|_| random.random_bool(0.8));
    let bare =
        RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter_values(0..6000)) as ArrayRef)]).unwrap();
    for (role, file, ids) in [
        (Role::Delta, events(Events::New(first), &consecutive), consecutive),
        (Role::Base, events(Events::Kept, &scattered), scattered),
        (Role::Rows(later), write(&numbers(), &bare, 6000), run(later, 6000)),
    ] {
        for (splits, share, step) in [(1, 0.01, 1), (4, 0.5, 3), (3, 1.0, 1)] {
            let gone: BTreeSet<_> = ids.iter().copied().filter(|_| random.random_bool(share)).collect();
            let mut deleted = RowSetBuilder::default();
            read_deletes(split(&events(Events::Deleted(9), &Vec::from_iter(gone.clone()))), None, &mut deleted)
                .unwrap();
            let mut request = request(role, deleted.finish().0);
            request.projection.extend(RowId::COLUMNS);
            let filter = move |batch: &RecordBatch| Ok(values(batch).iter().map(|n| Some(n % step == 0)).collect());
            request.filters.push(RowFilter::new(vec![ScanColumn::Data(0)], filter));

            let batch = scan(&numbers(), &request, &file, splits).unwrap();
            let found = values(&batch).iter().copied().zip((0..).map(RowId::reader(&batch.columns()[1..])));
            let expected = (0..).zip(ids.iter().copied()).filter(|(n, id)| n % step == 0 && !gone.contains(id));
            assert!(found.eq(expected), "{role:?} in {splits} splits");
        }
    }
}

#[test]
fn a_deleted_row_cannot_fail_a_filter() {
    let (first, mut deleted) = (RowId::first(1, 0, 0), RowSetBuilder::default());
    deleted.extend([first]);
    let mut request = request(Role::Delta, deleted.finish().0);
    request.filters.push(RowFilter::new(vec![ScanColumn::Data(0)], |batch| match values(batch) {
        [0, ..] => Err(ArrowError::DivideByZero),
        others => Ok(vec![true; others.len()].into()),
    }));
    assert_eq!(values(&scan(&numbers(), &request, &events(Events::New(first), &run(first, 3)), 1).unwrap()), [1, 2]);
}

#[test]
fn a_file_that_is_not_what_its_table_expects_is_refused() {
    let stored = table(&format!("{EVENT}; row struct<n:bigint>"));
    let read =
        |role, line: &str| scan(&numbers(), &request(role, RowSet::default()), &stored.write(line, None).unwrap(), 1);
    let (update, bare_bucket) = ("1\x011\x01536870912\x010\x012\x017\n", "0\x011\x010\x010\x011\x017\n");
    assert!(message(read(Role::Base, update)).contains("Hive 1 and 2"));
    assert!(message(read(Role::Delta, bare_bucket)).contains("Hive 1 and 2"));
    assert_eq!(values(&read(Role::Base, bare_bucket).unwrap()), [7]);
    assert!(message(read(Role::Rows(RowId::default()), bare_bucket)).contains("outside its transactional table"));
    assert!(
        message(numbers().batches("bucket_00000", &stored.write(update, None).unwrap())).contains("not transactional")
    );

    let plain = numbers().write("7\n", None).unwrap();
    assert!(message(scan(&numbers(), &request(Role::Delta, RowSet::default()), &plain, 1)).contains("holds no events"));
}
