//! The arguments that a kernel receives, and the loops that map them to a result.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, BinaryViewBuilder, BooleanArray, BooleanBufferBuilder, ByteView, Datum,
    MAX_INLINE_VIEW_LEN, Scalar, StringViewArray, StringViewBuilder, UInt32Array, make_array, make_view,
};
use datafusion::arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use datafusion::arrow::compute::take;
use datafusion::arrow::datatypes::{ArrowNativeType, DataType};

use super::{Input, Inputs, Reader, Str};
use crate::{Error, Result};

/// The values of a kernel's arguments for some rows.
pub(crate) struct Batch {
    arguments: Vec<Argument>,
    rows: usize,
    result_type: DataType,
}

struct Argument {
    array: ArrayRef,
    /// Whether the array holds one value that stands for every row.
    constant: bool,
}

impl Batch {
    /// A batch of `(array, constant)` arguments.
    pub(crate) fn new(
        arguments: impl IntoIterator<Item = (ArrayRef, bool)>,
        rows: usize,
        result_type: DataType,
    ) -> Self {
        let arguments = arguments.into_iter().map(|(array, constant)| Argument { array, constant }).collect();
        Self { arguments, rows, result_type }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    /// The number of arguments.
    pub(crate) fn len(&self) -> usize {
        self.arguments.len()
    }

    /// The Arrow type that the kernel must return.
    pub(crate) fn result_type(&self) -> &DataType {
        &self.result_type
    }

    /// An argument as it is stored: one value if it [is constant](Self::is_constant), else one for each row.
    pub(crate) fn stored(&self, index: usize) -> &ArrayRef {
        &self.arguments[index].array
    }

    pub(crate) fn is_constant(&self, index: usize) -> bool {
        self.arguments[index].constant
    }

    /// Where a row's value is in the [stored](Self::stored) argument.
    #[inline]
    pub(crate) fn position(&self, index: usize, row: usize) -> usize {
        if self.is_constant(index) { 0 } else { row }
    }

    /// An argument with a value for each row, even if it is constant.
    pub(crate) fn array(&self, index: usize) -> Result<ArrayRef> {
        let stored = self.stored(index);
        if stored.len() == self.rows {
            return Ok(Arc::clone(stored));
        }
        Ok(take(stored, &UInt32Array::from(vec![0; self.rows]), None)?)
    }

    /// An argument for one of Arrow's kernels, which take a constant as it is.
    pub(crate) fn datum(&self, index: usize) -> Box<dyn Datum> {
        let stored = Arc::clone(self.stored(index));
        if self.is_constant(index) { Box::new(Scalar::new(stored)) } else { Box::new(stored) }
    }

    pub(crate) fn arrays(&self) -> Result<Vec<ArrayRef>> {
        (0..self.len()).map(|index| self.array(index)).collect()
    }

    pub(crate) fn column<I: Input>(&self, index: usize, _: I) -> Reader<'_, I> {
        Reader::new(self.stored(index), self.is_constant(index))
    }

    /// The rows in which any argument is NULL.
    pub(crate) fn nulls(&self) -> Option<NullBuffer> {
        let mut nulls = None;
        for argument in &self.arguments {
            match argument.array.logical_nulls().filter(|own| own.null_count() > 0) {
                Some(_) if argument.constant => return Some(NullBuffer::new_null(self.rows)),
                own => nulls = NullBuffer::union(nulls.as_ref(), own.as_ref()),
            }
        }
        nulls
    }

    /// Computes a number or a truth value for each row that has no NULL argument.
    pub(crate) fn map<'a, I: Inputs, O: Output>(
        &'a self,
        inputs: I,
        mut compute: impl FnMut(I::Row<'a>) -> Option<O>,
    ) -> Result<ArrayRef> {
        self.try_map(inputs, |row| Ok(compute(row)))
    }

    pub(crate) fn try_map<'a, I: Inputs, O: Output>(
        &'a self,
        inputs: I,
        mut compute: impl FnMut(I::Row<'a>) -> Result<Option<O>>,
    ) -> Result<ArrayRef> {
        let readers = inputs.readers(self, 0);
        let (values, nulls) = self.fill(|row| compute(I::row(&readers, row)))?;
        O::array(values, nulls, &self.result_type)
    }

    /// Writes text for each row that has no NULL argument. The buffer is empty at the start of each row.
    pub(crate) fn map_text<'a, I: Inputs>(
        &'a self,
        inputs: I,
        mut write: impl FnMut(I::Row<'a>, &mut String) -> Option<()>,
    ) -> Result<ArrayRef> {
        self.try_map_text(inputs, |row, text| Ok(write(row, text)))
    }

    pub(crate) fn try_map_text<'a, I: Inputs>(
        &'a self,
        inputs: I,
        mut write: impl FnMut(I::Row<'a>, &mut String) -> Result<Option<()>>,
    ) -> Result<ArrayRef> {
        let (mut builder, mut text) = (StringViewBuilder::with_capacity(self.rows), String::new());
        for row in self.complete_rows(inputs) {
            text.clear();
            match row.map_or(Ok(None), |row| write(row, &mut text))? {
                Some(()) => builder.try_append_value(&text)?,
                None => builder.append_null(),
            }
        }
        Ok(Arc::new(builder.finish()))
    }

    /// Writes bytes for each row that has no NULL argument. The buffer is empty at the start of each row.
    pub(crate) fn map_bytes<'a, I: Inputs>(
        &'a self,
        inputs: I,
        mut write: impl FnMut(I::Row<'a>, &mut Vec<u8>) -> Option<()>,
    ) -> Result<ArrayRef> {
        self.try_map_bytes(inputs, |row, bytes| Ok(write(row, bytes)))
    }

    pub(crate) fn try_map_bytes<'a, I: Inputs>(
        &'a self,
        inputs: I,
        mut write: impl FnMut(I::Row<'a>, &mut Vec<u8>) -> Result<Option<()>>,
    ) -> Result<ArrayRef> {
        let (mut builder, mut bytes) = (BinaryViewBuilder::with_capacity(self.rows), Vec::new());
        for row in self.complete_rows(inputs) {
            bytes.clear();
            match row.map_or(Ok(None), |row| write(row, &mut bytes))? {
                Some(()) => builder.try_append_value(&bytes)?,
                None => builder.append_null(),
            }
        }
        Ok(Arc::new(builder.finish()))
    }

    /// Picks a part of the first argument, which is text, without copying it. `rest` are the arguments after it.
    pub(crate) fn map_slice<'a, I: Inputs>(
        &'a self,
        rest: I,
        mut pick: impl FnMut(&'a str, I::Row<'a>) -> Option<&'a str>,
    ) -> Result<ArrayRef> {
        let (source, texts, readers) = (self.stored(0).as_string_view(), self.column(0, Str), rest.readers(self, 1));
        let (views, nulls) = self.fill(|row| {
            let whole = texts.value(row);
            let view = source.views()[self.position(0, row)];
            pick(whole, I::row(&readers, row)).map(|part| view_of_part(view, whole, part)).transpose()
        })?;
        // SAFETY: each view is zero, holds a `str` inline, or addresses a `str` inside a value of the same buffers.
        Ok(Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), source.data_buffers().to_vec(), nulls) }))
    }

    /// Each row's values, or `None` if one of them is NULL.
    fn complete_rows<I: Inputs>(&self, inputs: I) -> impl Iterator<Item = Option<I::Row<'_>>> {
        let (readers, nulls) = (inputs.readers(self, 0), self.nulls());
        (0..self.rows)
            .map(move |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| I::row(&readers, row)))
    }

    /// Computes a value from the number of each row that has no NULL argument.
    #[inline]
    pub(crate) fn fill<O: Copy + Default>(
        &self,
        mut compute: impl FnMut(usize) -> Result<Option<O>>,
    ) -> Result<(Vec<O>, Option<NullBuffer>)> {
        let nulls = self.nulls();
        let mut values = vec![O::default(); self.rows];
        let mut computed = BooleanBufferBuilder::new(self.rows);
        computed.append_n(self.rows, true);
        for (row, slot) in values.iter_mut().enumerate() {
            if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                match compute(row)? {
                    Some(value) => *slot = value,
                    None => computed.set_bit(row, false),
                }
            }
        }
        let computed = Some(NullBuffer::new(computed.finish())).filter(|computed| computed.null_count() > 0);
        Ok((values, NullBuffer::union(nulls.as_ref(), computed.as_ref())))
    }
}

#[inline]
pub(crate) fn view_of_part(view: u128, whole: &str, part: &str) -> Result<u128> {
    if part.len() <= MAX_INLINE_VIEW_LEN as usize {
        return Ok(make_view(part.as_bytes(), 0, 0));
    }
    let start = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    if start > whole.len() || part.len() > whole.len() - start {
        return Err(Error::Evaluation("a function picked text from outside its argument".into()));
    }
    let view = ByteView::from(view);
    Ok(make_view(part.as_bytes(), view.buffer_index, view.offset + start as u32))
}

/// A value of fixed width that a kernel can return for a row.
pub(crate) trait Output: Copy + Default + 'static {
    fn array(values: Vec<Self>, nulls: Option<NullBuffer>, data_type: &DataType) -> Result<ArrayRef>;
}

impl Output for bool {
    fn array(values: Vec<bool>, nulls: Option<NullBuffer>, _: &DataType) -> Result<ArrayRef> {
        Ok(Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(values.len(), |row| values[row]), nulls)))
    }
}

fn native_array<T: ArrowNativeType>(
    values: Vec<T>,
    nulls: Option<NullBuffer>,
    data_type: &DataType,
) -> Result<ArrayRef> {
    assert_eq!(data_type.primitive_width(), Some(size_of::<T>()), "{data_type} has another width");
    let data = ArrayData::builder(data_type.clone()).len(values.len()).nulls(nulls);
    Ok(make_array(data.add_buffer(Buffer::from_vec(values)).build()?))
}

macro_rules! integer_outputs {
    ($($integer:ty),*) => {$(
        impl Output for $integer {
            fn array(values: Vec<Self>, nulls: Option<NullBuffer>, data_type: &DataType) -> Result<ArrayRef> {
                native_array(values, nulls, data_type)
            }
        }
    )*};
}

macro_rules! float_outputs {
    ($($float:ty),*) => {$(
        impl Output for $float {
            /// The processor's own NaN has its sign set, which Arrow sorts first. Java has one NaN, and sorts it last.
            fn array(mut values: Vec<Self>, nulls: Option<NullBuffer>, data_type: &DataType) -> Result<ArrayRef> {
                if values.iter().fold(false, |found, value| found | value.is_nan()) {
                    values.iter_mut().filter(|value| value.is_nan()).for_each(|value| *value = Self::NAN);
                }
                native_array(values, nulls, data_type)
            }
        }
    )*};
}

integer_outputs!(i8, i16, i32, i64, i128);
float_outputs!(f32, f64);
