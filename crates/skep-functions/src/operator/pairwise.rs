use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::ArrowPrimitiveType;

use crate::kit::Batch;

/// Applies `operation` to the two arguments in every row, NULL or not, in loops without branches that the compiler can
/// vectorise. It must not panic on the arbitrary values that NULL rows hold.
#[inline]
pub(super) fn pairwise<T: ArrowPrimitiveType>(
    batch: &Batch,
    mut operation: impl FnMut(T::Native, T::Native) -> T::Native,
) -> Vec<T::Native> {
    let [left, right] = [0, 1].map(|index| &batch.stored(index).as_primitive::<T>().values()[..]);
    match (left, right) {
        (&[left], _) => right.iter().map(|right| operation(left, *right)).collect(),
        (_, &[right]) => left.iter().map(|left| operation(*left, right)).collect(),
        _ => left.iter().zip(right).map(|(left, right)| operation(*left, *right)).collect(),
    }
}
