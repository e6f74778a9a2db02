//! Turning a filter into ranges of an index.
//!
//! Partitions are indexed by each rotation of their keys: (a, b, c), (b, c, a) and (c, a, b). So a condition on any
//! one key, or on any run of neighbours, is a few ranges in one of those.

use std::collections::BTreeSet;
use std::rc::Rc;

use skep_types::Column;

use super::key::{self, END, UNORDERED};
use crate::{Comparison, KeyValue, PartitionFilter};

/// Multiplying out stops here. What is left over only makes the answer wider.
const MOST_COMBINATIONS: usize = 10_000;

/// The encoded values that one key may have.
#[derive(Clone)]
enum Allowed {
    OneOf(Rc<BTreeSet<Vec<u8>>>),
    AtLeast(Vec<u8>),
    Below(Vec<u8>),
}

/// Conditions that must all hold, each with the position of its key.
#[derive(Clone, Default)]
pub(super) struct Search(Vec<(usize, Allowed)>);

/// The ranges to read, each from its first bound to just before its second, in the rotation that starts at a key.
pub(super) struct Ranges {
    pub(super) start: usize,
    pub(super) bounds: Vec<(Vec<u8>, Vec<u8>)>,
    /// Whether they leave some conditions to [`Search::matches`].
    pub(super) partial: bool,
}

impl Search {
    /// Searches that together find all that the filter matches.
    pub(super) fn for_filter(filter: &PartitionFilter, keys: &[Column]) -> Vec<Self> {
        let suits = |key: usize, value: &KeyValue| keys.get(key).is_some_and(|column| value.suits(&column.hive_type));
        let only = |key: usize, allowed| vec![Self(vec![(key, allowed)])];
        match filter {
            PartitionFilter::Compare { key, op, value } if suits(*key, value) => only(*key, compared(*op, value)),
            PartitionFilter::In { key, values } if *key < keys.len() && values.iter().all(|v| suits(*key, v)) => {
                only(*key, Allowed::OneOf(Rc::new(values.iter().map(key::encode).collect())))
            }
            PartitionFilter::And(parts) => {
                parts.iter().map(|part| Self::for_filter(part, keys)).fold(vec![Self::default()], multiply)
            }
            PartitionFilter::Or(parts) => {
                let searches: Vec<_> = parts.iter().flat_map(|part| Self::for_filter(part, keys)).collect();
                if searches.iter().any(|search| search.0.is_empty()) { vec![Self::default()] } else { searches }
            }
            _ => vec![Self::default()],
        }
    }

    pub(super) fn matches(&self, keys: &[Column], values: &[String]) -> bool {
        let encoded = key::encode_each(keys, values);
        self.0.iter().all(|(key, allowed)| {
            encoded.get(*key).filter(|value| value[0] != UNORDERED).is_none_or(|value| match allowed {
                Allowed::OneOf(values) => values.contains(value),
                Allowed::AtLeast(low) => value >= low,
                Allowed::Below(high) => value < high,
            })
        })
    }

    pub(super) fn ranges(&self, key_count: usize) -> Ranges {
        let rotation = |start: usize| (start..key_count).chain(0..start);
        let narrowing = |start: &usize| {
            let fixed = rotation(*start).take_while(|&key| self.choices(key).is_some()).count();
            (fixed, rotation(*start).nth(fixed).is_some_and(|key| self.on(key).next().is_some()))
        };
        let start = (0..key_count).rev().max_by_key(narrowing).unwrap_or_default();
        let (mut prefixes, mut bounds, mut applied) = (vec![Vec::new()], Vec::new(), 0);
        let (mut low, mut high) = (&[][..], &[END][..]);
        for key in rotation(start).take_while(|&key| self.on(key).next().is_some()) {
            let choices = self.choices(key);
            if prefixes.len() > 1 && choices.is_some_and(|values| prefixes.len() * values.len() > MOST_COMBINATIONS) {
                break;
            }
            bounds.extend(between(&prefixes, &[UNORDERED], &[UNORDERED + 1]));
            let Some(values) = choices else {
                (low, high) = self.interval(key);
                applied += self.on(key).count();
                break;
            };
            prefixes = prefixes.iter().flat_map(|prefix| values.iter().map(|v| [&prefix[..], v].concat())).collect();
            applied += 1;
        }
        bounds.extend(between(&prefixes, low, high));
        Ranges { start, bounds, partial: applied < self.0.len() }
    }

    fn on(&self, key: usize) -> impl Iterator<Item = &Allowed> {
        self.0.iter().filter(move |(position, _)| *position == key).map(|(_, allowed)| allowed)
    }

    /// The shortest list of values that a key is held to.
    fn choices(&self, key: usize) -> Option<&BTreeSet<Vec<u8>>> {
        let lists = self.on(key).filter_map(|on| if let Allowed::OneOf(values) = on { Some(&**values) } else { None });
        lists.min_by_key(|values| values.len())
    }

    fn interval(&self, key: usize) -> (&[u8], &[u8]) {
        self.on(key).fold((&[UNORDERED + 1], &[END]), |(low, high), allowed| match allowed {
            Allowed::AtLeast(bound) => (low.max(bound), high),
            Allowed::Below(bound) => (low, high.min(bound)),
            Allowed::OneOf(_) => (low, high),
        })
    }
}

fn compared(op: Comparison, value: &KeyValue) -> Allowed {
    let at = key::encode(value);
    let just_after = |at: Vec<u8>| [at, vec![END]].concat();
    match op {
        Comparison::Eq => Allowed::OneOf(Rc::new([at].into())),
        Comparison::Lt => Allowed::Below(at),
        Comparison::LtEq => Allowed::Below(just_after(at)),
        Comparison::Gt => Allowed::AtLeast(just_after(at)),
        Comparison::GtEq => Allowed::AtLeast(at),
    }
}

fn multiply(mut left: Vec<Search>, right: Vec<Search>) -> Vec<Search> {
    if let [only] = &right[..] {
        left.iter_mut().for_each(|search| search.0.extend_from_slice(&only.0));
        return left;
    }
    if left.len() > 1 && left.len() * right.len() > MOST_COMBINATIONS {
        return left;
    }
    left.iter().flat_map(|a| right.iter().map(|b| Search([&a.0[..], &b.0].concat()))).collect()
}

fn between(prefixes: &[Vec<u8>], low: &[u8], high: &[u8]) -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    prefixes.iter().map(move |prefix| ([prefix, low].concat(), [prefix, high].concat()))
}
