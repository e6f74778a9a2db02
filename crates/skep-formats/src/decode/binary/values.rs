//! Finds where the children of a row or a nested value lie.

use skep_types::HiveType;

use crate::container::writable::Unread;
use crate::decode::Span;

/// How the end of a value is found.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Shape {
    Fixed(u8),
    Number,
    TwoNumbers,
    Decimal,
    Timestamp,
    Text,
    Nested,
}

impl Shape {
    pub(crate) fn of(hive_type: &HiveType) -> Self {
        match hive_type {
            HiveType::Void => Self::Fixed(0),
            HiveType::Boolean | HiveType::TinyInt => Self::Fixed(1),
            HiveType::SmallInt => Self::Fixed(2),
            HiveType::Float => Self::Fixed(4),
            HiveType::Double => Self::Fixed(8),
            HiveType::Int | HiveType::BigInt | HiveType::Date | HiveType::IntervalYearMonth => Self::Number,
            HiveType::IntervalDayTime => Self::TwoNumbers,
            HiveType::Decimal { .. } => Self::Decimal,
            HiveType::Timestamp | HiveType::TimestampLocalTz => Self::Timestamp,
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) | HiveType::Binary => Self::Text,
            HiveType::Array(_) | HiveType::Map(..) | HiveType::Struct(_) | HiveType::Union(_) => Self::Nested,
        }
    }
}

/// The rest of a value. Each method gives `None` if a child runs past its end.
pub(crate) struct Values<'a> {
    unread: Unread<'a>,
    end: u32,
}

impl<'a> Values<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], span: Span) -> Self {
        Self { unread: Unread(&bytes[span.start as usize..span.end as usize]), end: span.end }
    }

    /// Gives each field of a struct with its position, and stops early if the struct has fewer.
    #[inline]
    pub(crate) fn fields(&mut self, shapes: &[Shape], mut take: impl FnMut(usize, Span)) -> Option<()> {
        for (group, shapes) in shapes.chunks(8).enumerate() {
            let Some([flags]) = self.unread.array() else { break };
            for (bit, shape) in shapes.iter().enumerate() {
                take(8 * group + bit, if flags >> bit & 1 == 1 { self.next(*shape)? } else { Span::MISSING });
            }
        }
        Some(())
    }

    /// Adds the elements of an array, or the keys and values of a map, and gives the number of entries.
    #[inline]
    pub(super) fn entries(&mut self, shapes: &[Shape], spans: &mut [Vec<Span>], most: usize) -> Option<usize> {
        let count = self.unread.length().filter(|count| *count <= most)?;
        let flags = self.unread.take((count * shapes.len()).div_ceil(8))?;
        for entry in 0..count {
            for (part, (shape, spans)) in shapes.iter().zip(&mut *spans).enumerate() {
                let bit = entry * shapes.len() + part;
                spans.push(if flags[bit / 8] >> (bit % 8) & 1 == 1 { self.next(*shape)? } else { Span::MISSING });
            }
        }
        self.unread.0.is_empty().then_some(count)
    }

    /// A union's tag and member. A NULL member has no bytes.
    pub(super) fn member(&mut self, shapes: &[Shape]) -> Option<(usize, Span)> {
        let tag = usize::from(self.unread.array::<1>()?[0]);
        let shape = *shapes.get(tag)?;
        Some((tag, if self.unread.0.is_empty() { Span::MISSING } else { self.next(shape)? }))
    }

    #[inline(always)]
    fn next(&mut self, shape: Shape) -> Option<Span> {
        let (before, unread) = (self.end - self.unread.0.len() as u32, &mut self.unread);
        let inner = match shape {
            Shape::Fixed(size) => unread.take(size.into()).map(|_| None),
            Shape::Number => unread.number().map(|_| None),
            Shape::TwoNumbers => unread.number().and(unread.number()).map(|_| None),
            Shape::Decimal => unread.number().and(unread.text()).map(|_| None),
            Shape::Timestamp => super::primitive::timestamp_parts(unread).map(|_| None),
            Shape::Text => unread.text().map(Some),
            Shape::Nested => unread.bytes().map(Some),
        }?;
        let end = self.end - self.unread.0.len() as u32;
        Some(Span { start: inner.map_or(before, |inner| end - inner.len() as u32), end })
    }
}
