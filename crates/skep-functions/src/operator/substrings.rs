//! A `LIKE` pattern of plain texts between `%` signs, which starts with one.

use datafusion::arrow::array::{Array, BooleanArray, ByteView, MAX_INLINE_VIEW_LEN, StringViewArray};
use datafusion::arrow::buffer::BooleanBuffer;
use memchr::memmem::Finder;

/// How far past a string a search may go on, for the sake of the next ones.
const LOOK_AHEAD: usize = 4096;
/// Strings that lie no farther apart than this count as neighbours.
const NEAR: usize = 256;

pub(super) struct Substrings {
    /// They must come in this order. There is at least one.
    inner: Vec<Finder<'static>>,
    suffix: String,
}

/// A stretch of a buffer in which no occurrence of a text starts.
#[derive(Default)]
struct Searched {
    buffer: u32,
    start: usize,
    end: usize,
}

impl Substrings {
    pub(super) fn of(pattern: &str) -> Option<Self> {
        let (inner, suffix) = pattern.strip_prefix('%').filter(|rest| !rest.contains(['_', '\\']))?.rsplit_once('%')?;
        let inner = inner.split('%').filter(|text| !text.is_empty()).map(|text| Finder::new(text).into_owned());
        Some(Self { inner: inner.collect(), suffix: suffix.into() }).filter(|pattern| !pattern.inner.is_empty())
    }

    fn matches(&self, value: &str) -> bool {
        let after = |rest: &[u8], text: &Finder| Some(text.find(rest)? + text.needle().len());
        let value = value.strip_suffix(&self.suffix).map(str::as_bytes);
        value
            .and_then(|value| self.inner.iter().try_fold(value, |rest, text| Some(&rest[after(rest, text)?..])))
            .is_some()
    }

    /// Strings mostly lie one after another in a buffer, where one search for the longest text rules out many.
    pub(super) fn test(&self, values: &StringViewArray, negated: bool) -> BooleanArray {
        let longest = self.inner.iter().max_by_key(|text| text.needle().len()).expect("a pattern has an inner text");
        let (width, mut searched, mut last_end) = (longest.needle().len(), Searched::default(), 0);
        let matches = BooleanBuffer::collect_bool(values.len(), |row| {
            let view = ByteView::from(values.views()[row]);
            if (view.length as usize) < width {
                return false;
            } else if view.length <= MAX_INLINE_VIEW_LEN {
                return self.matches(values.value(row));
            }
            let (start, end) = (view.offset as usize, view.offset as usize + view.length as usize);
            let is_neighbour = start.wrapping_sub(std::mem::replace(&mut last_end, end)) <= NEAR;
            if view.buffer_index != searched.buffer || start < searched.start || end - width >= searched.end {
                let buffer = &values.data_buffers()[view.buffer_index as usize];
                let bytes = &buffer[start..buffer.len().min(if is_neighbour { end + LOOK_AHEAD } else { end })];
                let clear = longest.find(bytes).unwrap_or(bytes.len() + 1 - width);
                searched = Searched { buffer: view.buffer_index, start, end: start + clear };
            }
            end - width >= searched.end && self.matches(values.value(row))
        });
        BooleanArray::new(if negated { !&matches } else { matches }, values.nulls().cloned())
    }
}

#[cfg(test)]
mod tests {
    use datafusion::arrow::array::UInt32Array;
    use datafusion::arrow::compute::kernels::comparison::{like, nlike};
    use datafusion::arrow::compute::take;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_matches_what_the_general_pattern_does(
            pattern in "%[abé]{1,4}%([abé]{0,2}%)?[ab]?",
            values in vec(prop::option::weighted(0.9, "[abcé\n]{0,30}"), 1..300),
            order in prop::option::of(vec(any::<u32>(), 200)),
            negated: bool,
        ) {
            let mut values = StringViewArray::from_iter(values);
            if let Some(order) = order {
                let order = UInt32Array::from_iter_values(order.iter().map(|row| row % values.len() as u32));
                values = take(&values, &order, None).unwrap().to_data().into();
            }
            let expected = if negated { nlike } else { like }(&values, &StringViewArray::new_scalar(&pattern));
            prop_assert_eq!(Substrings::of(&pattern).unwrap().test(&values, negated), expected.unwrap());
        }
    }
}
