//! Columns whose values all have one size.

use std::sync::Arc;

use arrow::array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow::datatypes::DataType;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};

use super::kernels::{LANES, Lanes};
use super::{Decoder, Growing, NullRows, Rules, Span, Text};
use crate::Result;

/// A quick way to read the usual spellings of a type.
pub(super) trait FastPath<T>: Send {
    /// Appends a value for each of the first `count` spans, and sets `good` to 1 for those that are right.
    fn read(&self, bytes: &[u8], spans: &Lanes<Span>, count: usize, values: &mut Vec<T>, good: &mut Lanes<u8>);
}

/// For types that have only their exact parser.
pub(super) struct NoFastPath;

impl<T: Default + Clone> FastPath<T> for NoFastPath {
    fn read(&self, _: &[u8], _: &Lanes<Span>, count: usize, values: &mut Vec<T>, _: &mut Lanes<u8>) {
        values.resize(values.len() + count, T::default());
    }
}

type Parser<T> = Box<dyn Fn(&[u8]) -> Option<T> + Send>;

pub(super) struct FixedDecoder<T: ArrowPrimitiveType, F> {
    data_type: DataType,
    rules: Arc<Rules>,
    fast: F,
    exact: Parser<T::Native>,
    /// NULL is spelt like a value, such as `-1`, so the fast path would take it for one.
    null_parses: bool,
    values: Growing<T::Native>,
    nulls: NullRows,
}

impl<T: ArrowPrimitiveType, F: FastPath<T::Native>> FixedDecoder<T, F> {
    pub(super) fn new(data_type: DataType, rules: &Arc<Rules>, fast: F, exact: Parser<T::Native>) -> Self {
        let null_parses = rules.null.as_deref().and_then(&exact).is_some();
        let (values, nulls) = Default::default();
        Self { data_type, rules: rules.clone(), fast, exact, null_parses, values, nulls }
    }

    #[inline(always)]
    fn append_with<S: Simd>(&mut self, simd: S, text: &Text, spans: &[Span]) -> u64 {
        let mut unparsed = 0;
        for spans in spans.chunks(LANES) {
            let mut good = [0; LANES];
            let mut filled;
            let lanes = match spans.first_chunk() {
                Some(lanes) => lanes,
                None => {
                    filled = [Span::MISSING; LANES];
                    filled[..spans.len()].copy_from_slice(spans);
                    &filled
                }
            };
            self.fast.read(text.bytes, lanes, spans.len(), &mut self.values, &mut good);
            if self.null_parses {
                self.refuse_nulls(text, spans, &mut good);
            }
            let odd = u8x64::from_slice(simd, &good).simd_eq(0).to_bitmask() & u64::MAX >> (LANES - spans.len());
            if odd != 0 {
                unparsed += self.mend(text, spans, odd);
            }
        }
        unparsed
    }

    #[inline(never)]
    fn refuse_nulls(&self, text: &Text, spans: &[Span], good: &mut Lanes<u8>) {
        for (good, span) in good.iter_mut().zip(spans) {
            *good &= u8::from(self.rules.field(text, *span).is_some());
        }
    }

    /// Reads again, exactly, those of the last values whose bits are set.
    #[inline(never)]
    fn mend(&mut self, text: &Text, spans: &[Span], mut odd: u64) -> u64 {
        let first_row = self.values.len() - spans.len();
        let mut unparsed = 0;
        while odd != 0 {
            let lane = odd.trailing_zeros() as usize;
            odd &= odd - 1;
            let field = self.rules.field(text, spans[lane]).filter(|field| !field.is_empty());
            let value = field.and_then(&self.exact);
            if value.is_none() {
                self.nulls.push(first_row + lane);
                unparsed += u64::from(field.is_some());
            }
            self.values[first_row + lane] = value.unwrap_or_default();
        }
        unparsed
    }
}

impl<T: ArrowPrimitiveType, F: FastPath<T::Native>> Decoder for FixedDecoder<T, F> {
    fn append(&mut self, text: &Text, spans: &[Span]) -> Result<u64> {
        self.values.make_room(spans.len());
        Ok(dispatch!(text.simd, simd => self.append_with(simd, text, spans)))
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let values = self.values.take();
        let nulls = self.nulls.finish(values.len());
        Ok(Arc::new(PrimitiveArray::<T>::try_new(values.into(), nulls)?.with_data_type(self.data_type.clone())))
    }
}
