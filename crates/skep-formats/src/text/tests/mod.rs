//! Seeded properties of the scanner and the writer. A failure names its seed.

mod csv;
mod generate;
mod json;
mod multi_delimit;
mod reference;

use std::io::Cursor;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, StringViewArray};
use arrow::compute::is_not_null;
use arrow::datatypes::Int64Type;
use fearless_simd::Level;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use skep_types::{Column, HiveType};

use self::generate::{PRIMITIVES, Table};
use super::{TextFormat, Tuning};
use crate::value::Zone;
use crate::{Classes, Descriptor, Error, Format, Printer, Result, RowFilter, ScanColumn, ScanRequest, Scanner, Split};

/// Every set of vector instructions that this machine has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let lower = [best.as_avx2().map(Level::Avx2), best.as_sse4_2().map(Level::Sse4_2)];
    #[cfg(not(target_arch = "x86_64"))]
    let lower = [None];
    [best, Level::baseline()].into_iter().chain(lower.into_iter().flatten()).collect()
}

fn seeded(cases: u64) -> impl Iterator<Item = (u64, StdRng)> {
    (0..cases).map(|seed| (seed, StdRng::seed_from_u64(seed)))
}

fn read_splits(scanner: &mut dyn Scanner, file: &[u8], split_bytes: usize) -> Result<Vec<RecordBatch>> {
    let (bytes, file_length) = (Arc::<[u8]>::from(file), file.len() as u64);
    let mut batches = Vec::new();
    for start in (0..file_length).step_by(split_bytes) {
        let range = start..start.saturating_add(split_bytes as u64);
        scanner.open(Split { file_name: "f", file_length, range, source: Box::new(Cursor::new(bytes.clone())) })?;
        while let Some(batch) = scanner.next_batch()? {
            batches.push(batch);
        }
    }
    Ok(batches)
}

/// Each cell of each row.
fn as_json(batches: &[RecordBatch], types: &[HiveType]) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for batch in batches {
        let printer = Printer::new(batch, types, Zone::UTC).unwrap();
        let cell = |row, column| {
            let mut json = Vec::new();
            printer.write_json(row, column, &mut json);
            String::from_utf8(json).unwrap()
        };
        rows.extend((0..batch.num_rows()).map(|row| (0..types.len()).map(|column| cell(row, column)).collect()));
    }
    rows
}

/// The format of a table whose columns are `c0`, `c1` and so on.
fn format_of<F>(types: &[HiveType], properties: &[(&str, String)], open: impl Fn(&Descriptor) -> Result<F>) -> F {
    let column = |(position, of): (usize, &HiveType)| Column::new(&format!("c{position}"), of.clone());
    let columns: Vec<_> = types.iter().enumerate().map(column).collect();
    let properties = &properties.iter().map(|(name, value)| (name.to_string(), value.clone())).collect();
    open(&Descriptor { classes: Classes::TEXTFILE, properties, columns: &columns, options: Default::default() })
        .unwrap()
}

/// Reads a file with some size of block, split and batch, and some instruction set.
fn read_varied(
    format: &mut TextFormat,
    request: &ScanRequest,
    file: &[u8],
    rng: &mut StdRng,
) -> Result<Vec<RecordBatch>> {
    format.tuning =
        Tuning { block_bytes: *[7, 61, 500, 1 << 16].choose(rng).unwrap(), simd: *levels().choose(rng).unwrap() };
    let request = ScanRequest { batch_rows: *[3, 8192].choose(rng).unwrap(), ..request.clone() };
    let split_bytes = *[file.len() / 40 + 1, 97, usize::MAX].choose(rng).unwrap();
    read_splits(format.scanner(&request)?.as_mut(), file, split_bytes)
}

fn write_all(format: &dyn Format, batches: &[RecordBatch]) -> Result<Vec<u8>> {
    let (mut writer, mut bytes) = (format.writer(None)?, Vec::new());
    batches.iter().try_for_each(|batch| writer.write(batch, &mut bytes))?;
    writer.finish(&mut bytes).map(|()| bytes)
}

/// Up to this many of the pieces.
fn jumble(pieces: &[&str], most: usize, rng: &mut StdRng) -> String {
    (0..rng.random_range(0..=most)).map(|_| *pieces.choose(rng).unwrap()).collect()
}

/// A batch of strings, and its cells as JSON.
fn random_strings(pieces: &[&str], width: usize, rows: usize, rng: &mut StdRng) -> (RecordBatch, Vec<Vec<String>>) {
    let column = |position| {
        let values: StringViewArray = (0..rows).map(|_| Some(jumble(pieces, 5, rng))).collect();
        (format!("c{position}"), Arc::new(values) as ArrayRef)
    };
    let batch = RecordBatch::try_from_iter((0..width).map(column)).unwrap();
    let cells = as_json(std::slice::from_ref(&batch), &vec![HiveType::String; width]);
    (batch, cells)
}

struct Scan<'a> {
    table: &'a Table,
    request: ScanRequest,
    tuning: Tuning,
    split_bytes: usize,
}

impl<'a> Scan<'a> {
    /// All columns and the offset, as the reference gives them.
    fn of(table: &'a Table) -> Self {
        let mut request = ScanRequest::new(0..table.types.len());
        request.projection.push(ScanColumn::RowOffset);
        Self { table, request, tuning: table.format().tuning, split_bytes: usize::MAX }
    }

    fn varied(table: &'a Table, rng: &mut StdRng) -> Self {
        let mut scan = Self::of(table);
        scan.request.batch_rows = *[3, 70, 8192].choose(rng).unwrap();
        scan.split_bytes = *[97, 1000, usize::MAX].choose(rng).unwrap();
        scan.tuning =
            Tuning { block_bytes: *[61, 500, 1 << 16].choose(rng).unwrap(), simd: *levels().choose(rng).unwrap() };
        scan
    }

    fn batches(&self, file: &[u8]) -> (Vec<RecordBatch>, Vec<u64>) {
        let mut format = self.table.format();
        format.tuning = self.tuning;
        let mut scanner = format.scanner(&self.request).unwrap();
        let batches = read_splits(scanner.as_mut(), file, self.split_bytes).unwrap();
        assert!(batches.iter().all(|batch| batch.num_rows() <= self.request.batch_rows));
        let mut unparsed = vec![0; self.table.types.len()];
        scanner.take_unparsed().into_iter().for_each(|(column, count)| unparsed[column] = count);
        (batches, unparsed)
    }

    fn read(&self, file: &[u8]) -> (Vec<Vec<String>>, Vec<u64>) {
        let (batches, unparsed) = self.batches(file);
        let types = self.request.projection.iter().map(|column| match column {
            ScanColumn::Data(position) => self.table.types[*position].clone(),
            _ => HiveType::BigInt,
        });
        (as_json(&batches, &types.collect::<Vec<_>>()), unparsed)
    }

    #[track_caller]
    fn assert_reads(&self, file: &[u8], expected: &(Vec<Vec<String>>, Vec<u64>), seed: u64) {
        let Self { table, tuning, split_bytes, .. } = self;
        let context = || format!("seed {seed}, {table:?}, {tuning:?}, splits of {split_bytes}");
        let (rows, unparsed) = self.read(file);
        for (row, expected) in rows.iter().zip(&expected.0) {
            assert_eq!(row, expected, "{}", context());
        }
        assert_eq!((rows.len(), &unparsed), (expected.0.len(), &expected.1), "{}", context());
    }
}

#[test]
fn scanner_agrees_with_the_reference_on_random_tables() {
    for (seed, mut rng) in seeded(400) {
        let table = Table::random(&mut rng);
        let (lines, noise) = (rng.random_range(0..90), *[0.0, 0.02, 0.3].choose(&mut rng).unwrap());
        let file = table.file(&mut rng, lines, noise);
        Scan::varied(&table, &mut rng).assert_reads(&file, &reference::read(&table, &file), seed);
    }
}

#[test]
fn every_split_size_and_buffer_edge_gives_the_same_rows() {
    for (seed, mut rng) in seeded(60) {
        let table = Table { types: vec![HiveType::String; 2], ..Table::random(&mut rng) };
        let mut file = table.file(&mut rng, 1, 0.0);
        file.truncate(3);
        let alphabet = [b'\n', b'\r', b'\n', b'\r', b'\\', b'a', b'b', b'c', table.separators[0]];
        file.extend((0..seed + seed / 2).map(|_| alphabet.choose(&mut rng).unwrap()));
        let expected = reference::read(&table, &file);
        for size in 1..=file.len() {
            let mut scan = Scan::of(&table);
            scan.tuning.block_bytes = size;
            scan.assert_reads(&file, &expected, seed);
            (scan.split_bytes, scan.tuning.block_bytes) = (size, rng.random_range(1..100));
            scan.assert_reads(&file, &expected, seed);
            scan.request.projection.clear();
            assert_eq!(scan.read(&file).0.len(), expected.0.len(), "seed {seed}, splits of {size}");
        }
    }
}

#[test]
fn fast_paths_agree_with_the_exact_parsers_on_every_instruction_set() {
    for (seed, mut rng) in seeded(PRIMITIVES.len() as u64) {
        let table = Table::plain(vec![PRIMITIVES[seed as usize].parse().unwrap()]);
        let mut file = table.file(&mut rng, 2500, 0.2);
        file.retain(u8::is_ascii);
        let expected = reference::read(&table, &file);
        for simd in levels() {
            let mut scan = Scan::of(&table);
            scan.tuning.simd = simd;
            scan.assert_reads(&file, &expected, seed);
        }
    }
}

#[test]
fn filters_and_projections_pick_from_the_same_rows() {
    for (seed, mut rng) in seeded(150) {
        let table = Table::random(&mut rng);
        let file = table.file(&mut rng, 80, 0.1);
        let width = table.types.len();
        let [first, second, third] = [(); 3].map(|()| rng.random_range(0..width));
        let mut scan = Scan::varied(&table, &mut rng);
        scan.request.projection = [second, third, second].map(ScanColumn::Data)[..rng.random_range(0..4)].into();
        let present = |column| RowFilter::new(vec![ScanColumn::Data(column)], |batch| is_not_null(batch.column(0)));
        let by_offset = RowFilter::new(vec![ScanColumn::Data(second), ScanColumn::RowOffset], |batch| {
            let offsets = batch.column(1).as_primitive::<Int64Type>().values();
            Ok(offsets.iter().map(|offset| (offset % 3 > 0).then_some(offset % 3 == 1)).collect::<BooleanArray>())
        });
        scan.request.filters = vec![present(first), by_offset, present(second)];

        let passes = |row: &&Vec<String>| {
            row[first] != "null" && row[second] != "null" && row[width].parse::<u64>().unwrap() % 3 == 1
        };
        let project = |row: &Vec<String>| {
            [second, third, second][..scan.request.projection.len()].iter().map(|column| row[*column].clone()).collect()
        };
        let expected: Vec<Vec<String>> = reference::read(&table, &file).0.iter().filter(passes).map(project).collect();
        assert_eq!(scan.read(&file).0, expected, "seed {seed}");
    }
}

#[test]
fn a_row_is_either_refused_or_reads_back_the_same() {
    let (mut written, mut refused) = (0, 0);
    for (seed, mut rng) in seeded(200) {
        // A value spelt like NULL reads back as NULL in Hive too, so the marker is one that no value has.
        let source = Table { null: "<null>", header: 0, footer: 0, ..Table::random(&mut rng) };
        let target = Table { types: source.types.clone(), null: source.null, ..Table::random(&mut rng) };
        let file = source.file(&mut rng, 12, 0.1);
        let [from, to] =
            [&source, &target].map(|table| Scan { request: ScanRequest::new(0..table.types.len()), ..Scan::of(table) });
        let batches = from.batches(&file).0;
        let rows = batches.iter().flat_map(|batch| (0..batch.num_rows()).map(|row| batch.slice(row, 1)));
        // Nor does the format tell an array of one NULL from NULL, or an array of one empty value from an empty one.
        let ambiguous = |cell: &String| ["[null]", "[\"\"]", "[[]]", "[{}]"].iter().any(|array| cell.contains(array));
        for (row, expected) in rows.zip(from.read(&file).0).filter(|(_, cells)| !cells.iter().any(ambiguous)) {
            match write_all(&target.format(), &[row]) {
                Err(Error::UnwritableValue { .. }) => refused += 1,
                result => {
                    let bytes = result.unwrap();
                    written += 1;
                    assert_eq!(to.read(&bytes).0, [expected], "seed {seed}, {target:?}, {}", bytes.escape_ascii());
                }
            }
        }
    }
    assert!(refused > 50 && written > 3 * refused, "{written} written and {refused} refused");
}
