//! Every format and codec on one thread, in memory: a small file and a large one, read and written.

use std::cell::LazyCell;

use criterion::{Criterion, Throughput};
use skep::arrow::array::RecordBatch;
use skep::formats::{Classes, Codec, Format, Result, ScanRequest, classes};

use crate::files::{File, first_rows, open};
use crate::sales::{COLUMNS, ROWS};

/// A name, what follows `STORED AS`, a SerDe other than its own, table properties, and the session's codec.
type Case = (&'static str, &'static str, Option<&'static str>, &'static [(&'static str, &'static str)], Option<Codec>);

const FORMATS: &[Case] = &[
    ("text", "TEXTFILE", None, &[], None),
    ("text gzip", "TEXTFILE", None, &[], Some(Codec::Gzip)),
    ("text bzip2", "TEXTFILE", None, &[], Some(Codec::Bzip2)),
    ("text deflate", "TEXTFILE", None, &[], Some(Codec::Deflate)),
    ("text zstd", "TEXTFILE", None, &[], Some(Codec::Zstd)),
    ("text snappy", "TEXTFILE", None, &[], Some(Codec::Snappy)),
    ("text lz4", "TEXTFILE", None, &[], Some(Codec::Lz4)),
    ("csv", "TEXTFILE", Some(classes::OPEN_CSV_SERDE), &[], None),
    ("json", "JSONFILE", None, &[], None),
    ("json openx", "TEXTFILE", Some(classes::OPENX_JSON_SERDE), &[], None),
    ("multidelimit", "TEXTFILE", Some(classes::MULTI_DELIMIT_SERDE), &[("field.delim", "|~|")], None),
    ("sequencefile", "SEQUENCEFILE", None, &[], None),
    ("sequencefile deflate", "SEQUENCEFILE", None, &[], Some(Codec::Deflate)),
    ("sequencefile binary", "SEQUENCEFILE", Some(classes::LAZY_BINARY_SERDE), &[], None),
    ("rcfile", "RCFILE", None, &[], None),
    ("rcfile snappy", "RCFILE", None, &[], Some(Codec::Snappy)),
    ("rcfile text", "RCFILE", Some(classes::COLUMNAR_SERDE), &[], None),
    ("orc", "ORC", None, &[("orc.compress", "NONE")], None),
    ("orc zlib", "ORC", None, &[], None),
    ("orc snappy", "ORC", None, &[("orc.compress", "SNAPPY")], None),
    ("orc zstd", "ORC", None, &[("orc.compress", "ZSTD")], None),
    ("parquet", "PARQUET", None, &[], None),
    ("parquet snappy", "PARQUET", None, &[("parquet.compression", "SNAPPY")], None),
    ("parquet zstd", "PARQUET", None, &[("parquet.compression", "ZSTD")], None),
    ("avro", "AVRO", None, &[], None),
    ("avro snappy", "AVRO", None, &[("avro.output.codec", "snappy")], Some(Codec::Snappy)),
    ("avro deflate", "AVRO", None, &[], Some(Codec::Deflate)),
];

/// The small file shows what each file costs, and the large one what each row does.
const SIZES: [(&str, usize); 2] = [("small", 100), ("large", ROWS as usize / 5)];

pub(crate) fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("formats");
    group.sample_size(10);
    for &(name, stored_as, serde, properties, codec) in FORMATS {
        let classes = Classes::stored_as(stored_as).expect("a format's name");
        // OpenCSV cannot hold the last column, an array.
        let width = COLUMNS.len() - usize::from(serde == Some(classes::OPEN_CSV_SERDE));
        let format = &*open(Classes { serde: serde.unwrap_or(classes.serde), ..classes }, properties, width);
        for (size, rows) in SIZES {
            // Only the benchmarks that run pay for their data.
            let batches = LazyCell::new(|| first_rows(rows, width));
            let file = LazyCell::new(|| write(format, codec, &batches).expect("a file"));
            group.throughput(Throughput::Elements(rows as u64));
            group.bench_function(format!("{name}/write {size}"), |run| {
                let batches = &*batches;
                run.iter(|| write(format, codec, batches).expect("a file"));
            });
            for (what, request) in [("read", ScanRequest::new(0..width)), ("price of", ScanRequest::new([3]))] {
                group.bench_function(format!("{name}/{what} {size}"), |run| {
                    let file = &*file;
                    run.iter(|| file.read(format, &request, drop).expect("rows"));
                });
            }
        }
    }
}

fn write(format: &dyn Format, codec: Option<Codec>, batches: &[RecordBatch]) -> Result<File> {
    let (mut writer, mut bytes) = (format.writer(codec)?, Vec::new());
    let name = format!("sales{}", writer.extension());
    batches.iter().try_for_each(|batch| writer.write(batch, &mut bytes))?;
    writer.finish(&mut bytes)?;
    Ok(File { name, bytes: bytes.into() })
}
