//! Enough of Thrift's compact protocol for what the `parquet` crate keeps to itself: page headers and single indexes.

use crate::varint;

/// The type of a field or of a list's elements.
pub(super) type Kind = u8;

pub(super) const TRUE: Kind = 1;
const FALSE: Kind = 2;
const BYTE: Kind = 3;
const SHORT: Kind = 4;
const LONG: Kind = 6;
const DOUBLE: Kind = 7;
const BINARY: Kind = 8;
pub(super) const LIST: Kind = 9;
const SET: Kind = 10;
const MAP: Kind = 11;
const STRUCT: Kind = 12;

/// Parquet's structures nest less than half as deep.
const MOST_LEVELS: u32 = 32;

/// The unread bytes. Each method gives `None` if they end early or make no sense.
pub(super) struct Thrift<'a>(pub(super) &'a [u8]);

impl<'a> Thrift<'a> {
    /// Reads a struct. `field` gets each field's id and type, and reads or skips its value.
    pub(super) fn fields(&mut self, mut field: impl FnMut(&mut Self, i64, Kind) -> Option<()>) -> Option<()> {
        let mut id = 0_i64;
        loop {
            let head = self.byte()?;
            if head == 0 {
                return Some(());
            }
            id = if head >> 4 == 0 { self.integer()? } else { id.checked_add((head >> 4).into())? };
            field(self, id, head & 15)?;
        }
    }

    /// Reads a list, each of whose elements takes at least a byte.
    pub(super) fn list<T>(&mut self, mut element: impl FnMut(&mut Self, Kind) -> Option<T>) -> Option<Vec<T>> {
        let head = self.byte()?;
        let length = if head >> 4 == 15 { self.length()? } else { (head >> 4).into() };
        (0..length).map(|_| element(self, head & 15)).collect()
    }

    pub(super) fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub(super) fn integer(&mut self) -> Option<i64> {
        varint::read_signed(&mut self.0)
    }

    /// A 32-bit integer that is not negative.
    pub(super) fn count(&mut self) -> Option<usize> {
        i32::try_from(self.integer()?).ok()?.try_into().ok()
    }

    pub(super) fn binary(&mut self) -> Option<&'a [u8]> {
        let length = self.length()?;
        self.0.split_off(..length)
    }

    fn length(&mut self) -> Option<usize> {
        varint::read_unsigned(&mut self.0)?.try_into().ok().filter(|length| *length <= self.0.len())
    }

    /// Passes over the value of a field.
    pub(super) fn skip(&mut self, kind: Kind) -> Option<()> {
        self.skip_within(kind, MOST_LEVELS)
    }

    fn skip_within(&mut self, kind: Kind, levels: u32) -> Option<()> {
        let levels = levels.checked_sub(1)?;
        let element = |thrift: &mut Self, kind| thrift.skip_within(if kind <= FALSE { BYTE } else { kind }, levels);
        match kind {
            TRUE | FALSE => Some(()),
            BYTE => self.byte().map(drop),
            SHORT..=LONG => self.integer().map(drop),
            DOUBLE => self.0.split_off(..8).map(drop),
            BINARY => self.binary().map(drop),
            LIST | SET => self.list(element).map(drop),
            MAP => {
                let length = self.length()?;
                let kinds = if length > 0 { self.byte()? } else { 0 };
                (0..length).try_for_each(|_| element(self, kinds >> 4).and_then(|()| element(self, kinds & 15)))
            }
            STRUCT => self.fields(|thrift, _, kind| thrift.skip_within(kind, levels)),
            _ => None,
        }
    }
}
