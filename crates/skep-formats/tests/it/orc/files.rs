//! What only ORC offers: metadata, stripe ends, and joining files.

use skep_formats::FileWriter;
use skep_formats::orc::{Concatenation, OrcFile, OrcFormat};

use super::generate::{EVERY_TYPE, rows};
use super::skipping::equals;
use super::*;

#[test]
fn a_writer_tells_where_stripes_end_and_keeps_metadata() {
    let table = table("i int; x string").with("orc.stripe.row.count", "40");
    let mut writer = Box::new(OrcFormat::new(&table.descriptor()).unwrap().orc_writer().unwrap());
    let mut file = Vec::new();
    writer.set_metadata("keeper", b"Olaf");
    writer.write(&rows(&table.columns, 100, 1), &mut file).unwrap();
    assert_eq!(writer.stripe_ends(), [40, 80]);
    assert!(writer.held_bytes() > 0);
    writer.release(&mut file).unwrap();
    assert_eq!((writer.stripe_ends(), writer.held_bytes()), (&[40, 80, 100][..], 0));
    writer.set_metadata("keeper", b"Ines");
    writer.finish(&mut file).unwrap();

    let file = OrcFile::open(split(&file)).unwrap();
    assert_eq!(Vec::from_iter(file.stripe_rows()), [40, 40, 20]);
    assert_eq!((file.metadata("keeper"), file.metadata("queen")), (Some(&b"Ines"[..]), None));
    assert_eq!(file.columns().unwrap(), table.columns);
}

#[test]
fn a_stripe_ends_at_the_size_that_the_table_sets() {
    let table = table("l bigint").with("orc.stripe.size", "1000");
    let file = write(&table, &rows(&table.columns, 15_000, 1), 15_000);
    assert_eq!(Vec::from_iter(OrcFile::open(split(&file)).unwrap().stripe_rows()), [5000; 3]);
}

#[test]
fn like_files_are_joined_and_an_unlike_one_is_left() {
    let table = table(EVERY_TYPE).with("orc.row.index.stride", "1000");
    let parts = [rows(&table.columns, 1500, 1), rows(&table.columns, 0, 2), rows(&table.columns, 300, 3)];
    let (mut joined, mut file) = (Concatenation::default(), Vec::new());
    let mut append = |bytes: Vec<u8>| joined.append(OrcFile::open(split(&bytes)).unwrap(), &mut file).unwrap();
    assert!(parts.iter().all(|part| append(write(&table, part, 1000))));
    assert!(!append(write(&super::table(EVERY_TYPE).with("orc.compress", "SNAPPY"), &parts[2], 1000)));
    joined.finish(&mut file).unwrap();

    let expected = concat_batches(parts[0].schema_ref(), &parts).unwrap();
    assert_same(&scan(&table, &everything(&table), &file, 3).unwrap(), &expected);
    let at_once = write(&table, &expected, 2000);
    for position in [3, 4, 7, 8, 9, 13, 14] {
        for row in (0..1800).step_by(211) {
            let mut request = ScanRequest::new([position]);
            request.filters.push(equals(position, expected.column(position).slice(row, 1)).0);
            assert_same(&scan(&table, &request, &file, 1).unwrap(), &scan(&table, &request, &at_once, 1).unwrap());
        }
    }
}
