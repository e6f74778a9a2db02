//! The one interface that every built-in aggregate implements.

use std::fmt::Debug;
use std::hash::Hash;

use datafusion::arrow::array::{Array, ArrayRef, BooleanArray};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::ScalarValue;

use super::state::State;
use crate::Result;
use crate::kit::Output;

/// An aggregate, as a state that takes in rows and other states. Grouping, `DISTINCT` and window frames are built on
/// this. It never sees a row in which an argument is NULL.
pub(super) trait Fold: Debug + Clone + Eq + Hash + Send + Sync + 'static {
    type State: State;

    /// Whether a state stays small however many rows it takes in.
    const BOUNDED: bool = true;

    fn update(&self, groups: Groups<'_, Self::State>, args: &[ArrayRef]) -> Result<()>;

    /// Takes in the state of rows that come after those of `state`.
    fn merge(&self, state: &mut Self::State, later: &Self::State);

    fn finish(&self, states: &[Self::State], result: &DataType) -> Result<ArrayRef>;

    /// The result for one state. A window asks for it once a row.
    fn finish_one(&self, state: &Self::State, result: &DataType) -> Result<ScalarValue> {
        Ok(ScalarValue::try_from_array(&self.finish(std::slice::from_ref(state), result)?, 0)?)
    }
}

/// Which state each row of a batch goes to.
pub(super) struct Groups<'a, S> {
    states: &'a mut [S],
    /// `None` if there is just one state.
    indices: Option<&'a [usize]>,
    rows: usize,
    counted: Option<NullBuffer>,
}

impl<'a, S: State> Groups<'a, S> {
    pub(super) fn single(state: &'a mut S, args: &[ArrayRef]) -> Self {
        Self { states: std::slice::from_mut(state), indices: None, rows: args[0].len(), counted: counted(args, None) }
    }

    pub(super) fn new(
        states: &'a mut [S],
        indices: &'a [usize],
        args: &[ArrayRef],
        filter: Option<&BooleanArray>,
    ) -> Self {
        Self { states, indices: Some(indices), rows: indices.len(), counted: counted(args, filter) }
    }

    /// The states and each row's index among them, if there are several states and every row counts.
    pub(super) fn dense(&mut self) -> Option<(&mut [S], &'a [usize])> {
        Some((&mut *self.states, self.indices.filter(|_| self.counted.is_none())?))
    }

    /// Calls `take_in` with the state and the number of each row that counts, in order.
    #[inline]
    pub(super) fn for_each(self, mut take_in: impl FnMut(&mut S, usize)) {
        match (self.indices, self.counted) {
            (Some(indices), None) => {
                indices.iter().enumerate().for_each(|(row, group)| take_in(&mut self.states[*group], row));
            }
            (Some(indices), Some(counted)) => {
                counted.valid_indices().for_each(|row| take_in(&mut self.states[indices[row]], row));
            }
            (None, counted) => {
                // A local can live in registers.
                let mut state = std::mem::take(&mut self.states[0]);
                match counted {
                    None => (0..self.rows).for_each(|row| take_in(&mut state, row)),
                    Some(counted) => counted.valid_indices().for_each(|row| take_in(&mut state, row)),
                }
                self.states[0] = state;
            }
        }
    }
}

fn counted(args: &[ArrayRef], filter: Option<&BooleanArray>) -> Option<NullBuffer> {
    let passed = filter.into_iter().flat_map(|filter| [Some(filter.values().clone().into()), filter.nulls().cloned()]);
    let masks = args.iter().map(|arg| arg.logical_nulls()).chain(passed);
    masks.fold(None, |all, mask| NullBuffer::union(all.as_ref(), mask.as_ref())).filter(|all| all.null_count() > 0)
}

/// The array of one number, or NULL, from each state.
pub(super) fn numbers<S, O: Output>(
    states: &[S],
    result: &DataType,
    number: impl Fn(&S) -> Option<O>,
) -> Result<ArrayRef> {
    let (values, valid): (Vec<O>, Vec<bool>) =
        states.iter().map(number).map(|number| (number.unwrap_or_default(), number.is_some())).unzip();
    O::array(values, Some(NullBuffer::from(valid)).filter(|nulls| nulls.null_count() > 0), result)
}
