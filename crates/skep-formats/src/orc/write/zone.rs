//! The zone that a stripe says it was written in.
//!
//! ORC cannot hold an instant in the last second before 1970 that has a millisecond or more: it reads back a second
//! later. A `TIMESTAMP` is a wall clock, though, and which wall clock that second is depends on the writer's zone. So
//! a stripe that would hit it in UTC names a zone in which it does not.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Decimal128Type};
use skep_types::HiveType;

use crate::value::split_seconds;

/// Whole hours behind UTC, from 0 to 12.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct StripeZone(u8);

impl StripeZone {
    pub(super) fn offset(self) -> i64 {
        -3600 * i64::from(self.0)
    }

    /// The sign of these names is the opposite of the offset's.
    pub(super) fn name(self) -> String {
        if self.0 == 0 { "UTC".into() } else { format!("Etc/GMT+{}", self.0) }
    }

    /// This zone if it can hold all the timestamps in an array, or else the nearest to UTC that can.
    pub(super) fn able_to_hold(self, hive_type: &HiveType, array: &ArrayRef) -> Option<Self> {
        let unable = unable_zones(hive_type, array);
        [self.0].into_iter().chain(0..=12).find(|hours| unable & 1 << hours == 0).map(Self)
    }
}

/// A bit for each zone that cannot hold a timestamp of the array.
fn unable_zones(hive_type: &HiveType, array: &ArrayRef) -> u16 {
    let elements = |offsets: &[i32], parts: &[ArrayRef]| {
        let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
        parts.iter().map(|part| part.slice(first, last - first)).collect()
    };
    let parts: Vec<ArrayRef> = match (hive_type, array.data_type()) {
        (HiveType::Timestamp, DataType::Decimal128(..)) => {
            let zone = |&timestamp: &i128| match split_seconds(timestamp) {
                (second @ -43_201..0, 1_000_000..) if (second + 1) % 3600 == 0 => 1 << (-(second + 1) / 3600),
                _ => 0,
            };
            return array.as_primitive::<Decimal128Type>().values().iter().map(zone).fold(0, |all, one| all | one);
        }
        (_, DataType::List(_)) => {
            let list = array.as_list::<i32>();
            elements(list.offsets(), std::slice::from_ref(list.values()))
        }
        (_, DataType::Map(..)) => elements(array.as_map().offsets(), array.as_map().entries().columns()),
        (_, DataType::Struct(_)) => array.as_struct().columns().to_vec(),
        _ => return 0,
    };
    // From the last, since a union's carrier starts with its tag.
    let parts = hive_type.children().into_iter().rev().zip(parts.iter().rev());
    parts.fold(0, |all, (hive_type, part)| all | unable_zones(hive_type, part))
}
