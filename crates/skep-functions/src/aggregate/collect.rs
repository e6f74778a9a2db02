//! Aggregates that keep values: `collect_list`, `collect_set`, and any aggregate with `DISTINCT`.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::row::{RowConverter, SortField};
use skep_formats::carrier::arrow_type;

use super::fold::{Fold, Groups};
use super::state::{State, state};
use super::{Aggregate, Aggregation};
use crate::complex::build_list;
use crate::kit::*;

pub(super) static DEFINITIONS: &[Definition] = &[
    Definition::aggregate(
        &["collect_list"],
        "collect_list(x)",
        "An array of the values that are not NULL.",
        1..=1,
        collect,
    ),
    Definition::aggregate(
        &["collect_set"],
        "collect_set(x)",
        "An array of the different values that are not NULL.",
        1..=1,
        |call| collect(Aggregation { distinct: true, ..call }),
    ),
];

fn collect(call: Aggregation) -> Result<Aggregate> {
    let element = call.hive_type(0);
    let list = List(Codec::new(vec![arrow_type(element)]));
    Ok(call.self_distinct_fold(list, call.args().to_vec(), HiveType::array(element.clone())))
}

/// Turns rows of any types into bytes that are equal when the rows are, and back.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Codec(Arc<[DataType]>);

impl Codec {
    fn new(types: Vec<DataType>) -> Self {
        Self(types.into())
    }

    fn converter(&self) -> Result<RowConverter> {
        Ok(RowConverter::new(self.0.iter().cloned().map(SortField::new).collect())?)
    }

    fn encode(&self, groups: Groups<'_, Rows>, args: &[ArrayRef], push: impl Fn(&mut Rows, &[u8])) -> Result<()> {
        let encoded = self.converter()?.convert_columns(args)?;
        groups.for_each(|rows, row| push(rows, encoded.row(row).data()));
        Ok(())
    }

    /// The rows of all the groups as columns, and how many each group has.
    fn decode<'a>(
        &self,
        groups: impl Iterator<Item = impl Iterator<Item = &'a [u8]>>,
    ) -> Result<(Vec<ArrayRef>, Vec<usize>)> {
        let converter = self.converter()?;
        let (parser, mut rows, mut lengths) = (converter.parser(), Vec::new(), Vec::new());
        for group in groups {
            let start = rows.len();
            rows.extend(group.map(|row| parser.parse(row)));
            lengths.push(rows.len() - start);
        }
        Ok((converter.convert_rows(rows)?, lengths))
    }
}

state! {
    /// Byte strings, each after its length.
    pub(super) struct Rows {
        bytes: Vec<u8>,
        /// The size at which duplicates were last removed.
        settled: u64,
    }
}

impl Rows {
    fn push(&mut self, row: &[u8]) {
        (row.len() as u32).write(&mut self.bytes);
        self.bytes.extend_from_slice(row);
    }

    fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.bytes[..];
        std::iter::from_fn(move || {
            let length = u32::read(&mut rest)?;
            rest.split_off(..length as usize)
        })
    }

    fn distinct(&self) -> impl Iterator<Item = &[u8]> {
        let mut seen = HashSet::new();
        self.iter().filter(move |row| seen.insert(*row))
    }

    /// Removes duplicates each time the size has doubled. That costs a constant time a row, and no table a group.
    fn settle(&mut self) {
        if self.bytes.len() as u64 > 2 * self.settled.max(128) {
            let mut kept = Self::default();
            self.distinct().for_each(|row| kept.push(row));
            *self = Self { settled: kept.bytes.len() as u64, ..kept };
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct List(Codec);

impl Fold for List {
    type State = Rows;
    const BOUNDED: bool = false;

    fn update(&self, groups: Groups<'_, Rows>, args: &[ArrayRef]) -> Result<()> {
        self.0.encode(groups, args, Rows::push)
    }

    fn merge(&self, rows: &mut Rows, later: &Rows) {
        rows.bytes.extend_from_slice(&later.bytes);
    }

    fn finish(&self, states: &[Rows], _: &DataType) -> Result<ArrayRef> {
        let (mut columns, lengths) = self.0.decode(states.iter().map(Rows::iter))?;
        build_list(lengths, columns.remove(0), None)
    }
}

/// A fold over each different row once, in the order in which they first came.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Distinct<F> {
    fold: F,
    codec: Codec,
}

impl<F> Distinct<F> {
    pub(super) fn new(fold: F, argument_types: Vec<DataType>) -> Self {
        Self { fold, codec: Codec::new(argument_types) }
    }
}

impl<F: Fold> Fold for Distinct<F> {
    type State = Rows;
    const BOUNDED: bool = false;

    fn update(&self, groups: Groups<'_, Rows>, args: &[ArrayRef]) -> Result<()> {
        self.codec.encode(groups, args, |rows, row| {
            rows.push(row);
            rows.settle();
        })
    }

    fn merge(&self, rows: &mut Rows, later: &Rows) {
        rows.bytes.extend_from_slice(&later.bytes);
        rows.settle();
    }

    fn finish(&self, states: &[Rows], result: &DataType) -> Result<ArrayRef> {
        let (args, lengths) = self.codec.decode(states.iter().map(Rows::distinct))?;
        let indices: Vec<usize> =
            lengths.iter().enumerate().flat_map(|(group, length)| std::iter::repeat_n(group, *length)).collect();
        let mut folded = vec![F::State::default(); states.len()];
        self.fold.update(Groups::new(&mut folded, &indices, &args, None), &args)?;
        self.fold.finish(&folded, result)
    }
}
