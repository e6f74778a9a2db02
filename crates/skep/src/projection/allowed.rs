//! What a filter says of one key.

use std::collections::BTreeSet;

use skep_catalog::{Comparison, KeyValue, PartitionFilter};

/// At least the values that a key can have where a filter holds. Both bounds are inclusive.
#[derive(Debug, Default)]
pub(super) struct Allowed<'a> {
    pub(super) one_of: Option<BTreeSet<&'a KeyValue>>,
    pub(super) low: Option<&'a KeyValue>,
    pub(super) high: Option<&'a KeyValue>,
}

impl<'a> Allowed<'a> {
    pub(super) fn by(filter: &'a PartitionFilter, position: usize) -> Self {
        let each = |parts: &'a [PartitionFilter]| parts.iter().map(|part| Self::by(part, position));
        match filter {
            PartitionFilter::Compare { key, op, value } if *key == position => match op {
                Comparison::Eq => Self::listing([value].into()),
                Comparison::Lt | Comparison::LtEq => Self { high: Some(value), ..Self::default() },
                Comparison::Gt | Comparison::GtEq => Self { low: Some(value), ..Self::default() },
            },
            PartitionFilter::In { key, values } if *key == position => Self::listing(values.iter().collect()),
            PartitionFilter::And(parts) => each(parts).fold(Self::default(), Self::and),
            PartitionFilter::Or(parts) => each(parts).reduce(Self::or).unwrap_or_else(|| Self::listing([].into())),
            _ => Self::default(),
        }
    }

    fn listing(values: BTreeSet<&'a KeyValue>) -> Self {
        Self { low: values.first().copied(), high: values.last().copied(), one_of: Some(values) }
    }

    fn and(self, other: Self) -> Self {
        Self {
            one_of: match (self.one_of, other.one_of) {
                (Some(ours), Some(theirs)) => Some(&ours & &theirs),
                (ours, theirs) => ours.or(theirs),
            },
            low: self.low.max(other.low),
            high: self.high.into_iter().chain(other.high).min(),
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            one_of: self.one_of.zip(other.one_of).map(|(mut ours, theirs)| {
                ours.extend(theirs);
                ours
            }),
            low: self.low.min(other.low),
            high: self.high.zip(other.high).map(|(ours, theirs)| ours.max(theirs)),
        }
    }
}
