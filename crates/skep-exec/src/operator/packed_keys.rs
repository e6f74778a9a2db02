//! Packing the keys of a grouping or a join into one number, in as few bits as their values so far have needed.

use std::ops::{BitOr, Shl};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, MAX_INLINE_VIEW_LEN, PrimitiveArray};
use datafusion::arrow::compute::{max, min};
use datafusion::arrow::datatypes::{
    ArrowPrimitiveType, DataType, Date32Type, Decimal128Type, Int8Type, Int16Type, Int32Type, Int64Type,
};
use fearless_simd::{Level, dispatch};

/// A number that holds packed keys.
pub(super) trait Packed:
    Copy + Default + Eq + BitOr<Output = Self> + Shl<u32, Output = Self> + Into<u128>
{
    fn truncated(bits: u128) -> Self;
}

impl Packed for u64 {
    fn truncated(bits: u128) -> Self {
        bits as Self
    }
}

impl Packed for u128 {
    fn truncated(bits: u128) -> Self {
        bits
    }
}

/// Runs `$with` on an array of whole numbers of any type, and `$other` on any other.
macro_rules! on_numbers {
    ($array:expr, $numbers:ident => $with:expr, $other:expr) => {
        on_numbers!(@ $array, $numbers, $with, $other, Int8: Int8Type, Int16: Int16Type, Int32: Int32Type,
            Int64: Int64Type, Date32: Date32Type, Decimal128: Decimal128Type)
    };
    (@ $array:expr, $numbers:ident, $with:expr, $other:expr, $($name:ident: $type:ty),*) => {
        match $array.data_type() {
            $(DataType::$name { .. } => {
                let $numbers = $array.as_primitive::<$type>();
                $with
            })*
            _ => $other,
        }
    };
}

/// What is known of one key. The low bits of a number tell it from all others that are near enough, so a code is those
/// bits. A string's is its bytes and its length. Above either may come a bit for NULL.
#[derive(Debug, Clone, Default)]
struct Key {
    bounds: Option<(i128, i128)>,
    value_bits: u32,
    has_nulls: bool,
}

impl Key {
    fn bits(&self) -> u32 {
        self.value_bits + u32::from(self.has_nulls)
    }

    /// Gives none if no code can hold these values.
    fn admit(&mut self, values: &ArrayRef) -> Option<()> {
        let bits = on_numbers!(values, numbers => self.admit_numbers(numbers)?, {
            let views = values.as_string_view().views();
            let lengths = views.iter().map(|view| *view as u32);
            let longest = dispatch!(Level::new(), _simd => lengths.fold(0, u32::max));
            (longest <= MAX_INLINE_VIEW_LEN).then_some(8 * longest + LENGTH_BITS)?
        });
        self.value_bits = self.value_bits.max(bits);
        self.has_nulls |= values.null_count() > 0;
        Some(())
    }

    fn admit_numbers<T: ArrowPrimitiveType<Native: Ord + Into<i128>>>(
        &mut self,
        numbers: &PrimitiveArray<T>,
    ) -> Option<u32> {
        let bounds = match numbers.values().first() {
            Some(&first) if numbers.null_count() == 0 => dispatch!(Level::new(), _simd => {
                let numbers = numbers.values().iter();
                Some(numbers.fold((first, first), |(low, high), &number| (low.min(number), high.max(number))))
            }),
            _ => min(numbers).zip(max(numbers)),
        };
        let Some((least, greatest)) = bounds.map(|(least, greatest)| (least.into(), greatest.into())) else {
            return Some(0);
        };
        let (low, high) = self.bounds.get_or_insert((least, greatest));
        (*low, *high) = (least.min(*low), greatest.max(*high));
        Some(u64::BITS - u64::try_from(high.abs_diff(*low)).ok()?.leading_zeros())
    }

    /// Clears the flag of each value that is NULL or has no code of its own.
    fn screen(&self, values: &ArrayRef, admitted: &mut [bool]) {
        on_numbers!(values, numbers => self.screen_numbers(numbers.values(), admitted), {
            let rows = admitted.iter_mut().zip(values.as_string_view().views());
            rows.for_each(|(admitted, view)| *admitted &= *view as u32 <= self.value_bits / 8);
        });
        if let Some(nulls) = values.nulls().filter(|nulls| nulls.null_count() > 0) {
            admitted.iter_mut().zip(nulls).for_each(|(admitted, is_valid)| *admitted &= is_valid);
        }
    }

    fn screen_numbers<T: Copy + Ord + TryFrom<i128>>(&self, numbers: &[T], admitted: &mut [bool]) {
        let Some((Ok(low), Ok(high))) = self.bounds.map(|(low, high)| (T::try_from(low), T::try_from(high))) else {
            return admitted.fill(false);
        };
        let rows = admitted.iter_mut().zip(numbers);
        dispatch!(Level::new(), _simd => {
            rows.for_each(|(admitted, number)| *admitted &= (low <= *number) & (*number <= high));
        });
    }

    fn push<P: Packed>(&self, values: &ArrayRef, shift: u32, packed: &mut [P]) {
        let mask = u128::from(u64::MAX.unbounded_shr(u64::BITS - self.value_bits.min(u64::BITS)));
        on_numbers!(
            values,
            numbers => self.push_codes(values, numbers.values(), shift, packed, |number| number as u128 & mask),
            // A view has the length in its low bits, and above them a short string's bytes, padded with zeros.
            self.push_codes(values, values.as_string_view().views(), shift, packed, |view| {
                view >> 32 << LENGTH_BITS | u128::from(view as u32)
            })
        );
    }

    #[inline]
    fn push_codes<T: Copy, P: Packed>(
        &self,
        array: &ArrayRef,
        values: &[T],
        shift: u32,
        packed: &mut [P],
        code: impl Fn(T) -> u128,
    ) {
        let rows = packed.iter_mut().zip(values);
        let push = |packed: &mut P, code: u128| *packed = *packed | P::truncated(code) << shift;
        match array.nulls().filter(|nulls| nulls.null_count() > 0) {
            None => dispatch!(Level::new(), _simd => rows.for_each(|(packed, value)| push(packed, code(*value)))),
            Some(nulls) => rows.zip(nulls).for_each(|((packed, value), is_valid)| {
                push(packed, if is_valid { code(*value) } else { 1 << self.value_bits });
            }),
        }
    }
}

const LENGTH_BITS: u32 = 4;

#[derive(Debug, Clone)]
pub(super) struct Packing(Vec<Key>);

impl Packing {
    pub(super) fn of(types: &[DataType]) -> Option<Self> {
        use DataType::{Date32, Decimal128, Utf8View};
        let can_pack = |key: &DataType| key.is_signed_integer() || matches!(key, Date32 | Decimal128(..) | Utf8View);
        types.iter().all(can_pack).then(|| Self(vec![Key::default(); types.len()]))
    }

    /// Keys that were packed when this was another number must be packed again.
    pub(super) fn bits(&self) -> u32 {
        self.0.iter().map(Key::bits).sum()
    }

    /// Makes room for these keys, unless 128 bits are too few.
    pub(super) fn admit(&mut self, keys: &[ArrayRef]) -> bool {
        self.0.iter_mut().zip(keys).all(|(key, values)| key.admit(values).is_some()) && self.bits() <= u128::BITS
    }

    /// Lets the keys so far share codes with later ones.
    pub(super) fn forget(&mut self) {
        self.0.iter_mut().for_each(|key| key.bounds = None);
    }

    /// Forgets their widths too.
    pub(super) fn start_over(&mut self) {
        self.0.fill(Key::default());
    }

    /// Which rows could have been admitted without a change, and have no NULL.
    pub(super) fn admitted(&self, keys: &[ArrayRef]) -> Vec<bool> {
        let mut admitted = vec![true; keys[0].len()];
        self.0.iter().zip(keys).for_each(|(key, values)| key.screen(values, &mut admitted));
        admitted
    }

    /// `P` must have enough bits. A row that is not admitted gets any number.
    pub(super) fn pack<P: Packed>(&self, keys: &[ArrayRef], packed: &mut Vec<P>) {
        packed.clear();
        packed.resize(keys[0].len(), P::default());
        let mut shift = 0;
        for (key, values) in self.0.iter().zip(keys).filter(|(key, _)| key.bits() > 0) {
            key.push(values, shift, packed);
            shift += key.bits();
        }
    }
}
