//! Reading a self-describing file as a table whose columns differ from the file's.
//!
//! A format finds each wanted column with [`Matching`], decodes it to the [carrier](crate::carrier) of the type that
//! the file gives it, and passes it through a [`Conversion`].
//!
//! ```
//! use std::sync::Arc;
//!
//! use skep_formats::arrow::array::{ArrayRef, Int16Array, Int64Array};
//! use skep_formats::evolution::{Conversion, Matching};
//! use skep_formats::value::Zone;
//! use skep_types::{Column, HiveType};
//!
//! let frames = Column::new("frames", HiveType::SmallInt);
//! assert_eq!(Matching::ByName.positions(["Hive", "FRAMES"], ["frames", "queen"]), [Some(1), None]);
//!
//! let conversion = Conversion::new(&HiveType::BigInt, &frames, Matching::ByName, Zone::UTC)?;
//! let stored: ArrayRef = Arc::new(Int64Array::from(vec![10, 1 << 40]));
//! assert_eq!(*conversion.apply(&stored)?, Int16Array::from(vec![Some(10), None]));
//! # Ok::<(), skep_formats::Error>(())
//! ```

mod clock;
mod conversion;
mod orc;
mod primitive;
mod text;

use std::collections::HashMap;

pub(crate) use clock::{Clock, WRITER_USED_LEGACY_ZONES, WRITER_ZONE};
pub use conversion::{Conversion, build_map};
pub(crate) use text::fit;
pub use text::{bytes_of_strings, strings_of_bytes};

/// How a table's columns, or a struct's fields, are found in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    /// By name. The same spelling is preferred, and failing that the first name that differs only in letter case.
    ByName,
    /// By position.
    ByPosition,
}

impl Matching {
    /// The position among `stored` of each of `wanted`.
    pub fn positions<'a, 'b>(
        self,
        stored: impl IntoIterator<Item = &'a str>,
        wanted: impl IntoIterator<Item = &'b str>,
    ) -> Vec<Option<usize>> {
        let (stored, wanted) = (stored.into_iter(), wanted.into_iter());
        if self == Self::ByPosition {
            let count = stored.count();
            return wanted.enumerate().map(|(position, _)| (position < count).then_some(position)).collect();
        }
        let (mut exact, mut folded) = (HashMap::new(), HashMap::new());
        for (position, name) in stored.enumerate() {
            exact.entry(name).or_insert(position);
            folded.entry(name.to_lowercase()).or_insert(position);
        }
        wanted.map(|name| exact.get(name).or_else(|| folded.get(&name.to_lowercase())).copied()).collect()
    }
}
