//! Finding the rows of a join's left side that have a key.

use std::ops::Range;

use datafusion::arrow::array::ArrayRef;

use super::packed_keys::Packing;
use super::slots::{NONE, Table};

pub(super) struct JoinIndex {
    packing: Packing,
    table: Table,
    /// Unless each row is a group of its own.
    shared: Option<SharedKeys>,
}

struct SharedKeys {
    group_of: Vec<usize>,
    /// The rows, group by group, and where each group starts and ends among them.
    members: Vec<u32>,
    starts: Vec<u32>,
}

/// How far the pairs of a batch of the right side have been listed.
#[derive(Default)]
pub(super) struct Cursor {
    pub(super) row: usize,
    members_done: usize,
}

impl JoinIndex {
    /// The packing must have admitted the keys of all the batches.
    pub(super) fn new(packing: Packing, batches: &[Vec<ArrayRef>]) -> Self {
        let rows = batches.iter().map(|keys| keys[0].len()).sum();
        let mut table = Table::new(packing.bits(), rows);
        let (mut group_of, mut groups, mut count, mut done) = (Vec::new(), Vec::new(), 0, 0);
        for keys in batches {
            count += table.assign(&packing, keys, &mut groups).len();
            if count < done + groups.len() {
                group_of.extend((group_of.len()..done).chain(groups.iter().copied()));
            }
            done += groups.len();
        }
        Self { packing, table, shared: (count < rows).then(|| SharedKeys::new(group_of, count)) }
    }

    /// Each row's group of left rows, or [`NONE`]. NULL equals nothing.
    pub(super) fn groups(&self, keys: &[ArrayRef]) -> Vec<u32> {
        self.table.find(&self.packing, keys)
    }

    pub(super) fn group_of(&self, row: usize) -> usize {
        self.shared.as_ref().map_or(row, |shared| shared.group_of[row])
    }

    /// The left and the right rows of the next pairs, in the order of the right ones: no more than `most`, or than
    /// there are right rows.
    pub(super) fn pairs(&self, groups: &[u32], cursor: &mut Cursor, most: usize) -> [Vec<u32>; 2] {
        let (mut left, mut right) = (Vec::with_capacity(groups.len()), Vec::with_capacity(groups.len()));
        let Some(shared) = &self.shared else {
            let mut count = 0;
            left.resize(groups.len(), 0);
            right.resize(groups.len(), 0);
            for (&group, row) in groups.iter().zip(0..) {
                (left[count], right[count]) = (group, row);
                count += usize::from(group != NONE);
            }
            left.truncate(count);
            right.truncate(count);
            cursor.row = groups.len();
            return [left, right];
        };
        while let Some(&group) = groups.get(cursor.row) {
            if group != NONE {
                let rest = &shared.members[shared.range(group)][cursor.members_done..];
                let taken = rest.len().min(most - left.len());
                for &member in &rest[..taken] {
                    left.push(member);
                    right.push(cursor.row as u32);
                }
                if taken < rest.len() {
                    cursor.members_done += taken;
                    break;
                }
            }
            *cursor = Cursor { row: cursor.row + 1, members_done: 0 };
        }
        [left, right]
    }
}

impl SharedKeys {
    fn new(group_of: Vec<usize>, groups: usize) -> Self {
        let (mut starts, mut members) = (vec![0; groups + 1], vec![0; group_of.len()]);
        group_of.iter().for_each(|&group| starts[group] += 1);
        (1..=groups).for_each(|group| starts[group] += starts[group - 1]);
        for (row, &group) in group_of.iter().enumerate().rev() {
            starts[group] -= 1;
            members[starts[group] as usize] = row as u32;
        }
        Self { group_of, members, starts }
    }

    fn range(&self, group: u32) -> Range<usize> {
        self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::Int64Array;
    use datafusion::arrow::compute::cast;
    use datafusion::arrow::datatypes::DataType::{self, Decimal128, Int32, Int64, Utf8View};
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    type Row = [Option<i64>; 2];

    /// Far values share their low bits with near ones.
    fn rows(most: usize) -> impl Strategy<Value = Vec<Row>> {
        (1..30_i64, 0..27_u32).prop_flat_map(move |(values, shift)| {
            let value = (-values..values, prop::bool::weighted(0.1))
                .prop_map(move |(value, far)| value + (i64::from(far) << shift));
            vec(prop::array::uniform2(prop::option::weighted(0.95, value)), 1..most)
        })
    }

    fn keys(rows: &[Row], types: &[DataType]) -> Vec<ArrayRef> {
        let column = |(at, of)| {
            cast(&Int64Array::from_iter(rows.iter().map(|row: &Row| -> Option<i64> { row[at] })), of).unwrap()
        };
        Vec::from_iter(types.iter().enumerate().map(column))
    }

    proptest! {
        #[test]
        fn the_pairs_are_those_of_nested_loops(
            left in rows(40),
            right in rows(200),
            types in vec(prop::sample::select(vec![Int32, Int64, Decimal128(20, 1), Utf8View]), 1..=2),
        ) {
            let mut packing = Packing::of(&types).unwrap();
            let batches = Vec::from_iter(left.chunks(7).map(|rows| keys(rows, &types)));
            prop_assume!(batches.iter().all(|keys| packing.admit(keys)));
            let index = JoinIndex::new(packing, &batches);
            let (groups, mut cursor, mut found) = (index.groups(&keys(&right, &types)), Cursor::default(), Vec::new());
            while cursor.row < groups.len() {
                let [left, right] = index.pairs(&groups, &mut cursor, 5);
                found.extend(left.into_iter().zip(right).map(|(left, right)| (left as usize, right as usize)));
            }
            let all = (0..right.len()).flat_map(|theirs| (0..left.len()).map(move |ours| (ours, theirs)));
            let is_equal = |&(ours, theirs): &(usize, usize)| {
                (0..types.len()).all(|at| left[ours][at].is_some() && left[ours][at] == right[theirs][at])
            };
            prop_assert_eq!(found, Vec::from_iter(all.filter(is_equal)));
        }
    }
}
