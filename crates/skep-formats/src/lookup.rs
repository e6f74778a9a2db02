//! Turning positions in a dictionary, some of them NULL, into its values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, GenericByteViewArray, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::{ByteViewType, DataType};

use crate::Result;

/// Like Arrow's `take`, but a NULL row holds nothing of the value at its position.
pub(crate) fn look_up(values: &ArrayRef, positions: &UInt32Array) -> Result<ArrayRef> {
    let found = take(values, positions, None)?;
    Ok(match found.data_type() {
        DataType::Utf8View => without_stale_views(found.as_string_view()).unwrap_or(found),
        DataType::BinaryView => without_stale_views(found.as_binary_view()).unwrap_or(found),
        _ => found,
    })
}

/// A NULL row has another row's view, and whatever copies the array would copy a long value once for each.
pub(crate) fn empty_null_views(views: &mut [u128], nulls: Option<&NullBuffer>) {
    if let Some(nulls) = nulls {
        (!nulls.inner()).set_indices().for_each(|row| views[row] = 0);
    }
}

fn without_stale_views<T: ByteViewType>(array: &GenericByteViewArray<T>) -> Option<ArrayRef> {
    if array.null_count() == 0 || array.data_buffers().is_empty() {
        return None;
    }
    let (mut views, buffers) = (array.views().to_vec(), array.data_buffers().to_vec());
    empty_null_views(&mut views, array.nulls());
    // SAFETY: each view is empty or one of `array`, whose buffers come with it.
    Some(Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(views.into(), buffers, array.nulls().cloned()) }))
}
