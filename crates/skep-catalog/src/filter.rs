//! Conditions on partition keys.

use serde::{Deserialize, Serialize};
use skep_types::{Column, HiveType};

/// A condition on a table's partition keys, which are counted from 0.
///
/// A filter narrows a search and may over-approximate: it keeps each partition that it cannot judge, such as the
/// default partition, and ignores each comparison that does not suit the key's type. So callers test what comes back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum PartitionFilter {
    /// Every partition.
    #[default]
    All,
    /// `key op value`.
    Compare {
        /// The key's position.
        key: usize,
        /// The operator.
        op: Comparison,
        /// The constant on the right.
        value: KeyValue,
    },
    /// `key IN (values)`.
    In {
        /// The key's position.
        key: usize,
        /// The constants.
        values: Vec<KeyValue>,
    },
    /// All of these hold.
    And(Vec<PartitionFilter>),
    /// One of these holds.
    Or(Vec<PartitionFilter>),
}

/// An operator in a [`PartitionFilter`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Comparison {
    /// `=`
    Eq,
    /// `<`
    Lt,
    /// `<=`
    LtEq,
    /// `>`
    Gt,
    /// `>=`
    GtEq,
}

/// A constant in a [`PartitionFilter`].
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum KeyValue {
    /// For keys of the integer types.
    Integer(i64),
    /// For `STRING` and `VARCHAR` keys, and for `DATE` and `TIMESTAMP` keys in the form that Hive prints.
    Text(String),
}

impl PartitionFilter {
    /// The partitions whose leading keys have these values.
    pub fn leading(keys: &[Column], values: &[String]) -> Self {
        let equal = |(key, (column, text)): (usize, (&Column, &String))| {
            KeyValue::of(&column.hive_type, text).map(|value| Self::Compare { key, op: Comparison::Eq, value })
        };
        Self::And(keys.iter().zip(values).enumerate().filter_map(equal).collect())
    }

    /// Whether a partition with these values, for all keys or only the leading ones, could match.
    pub fn may_match(&self, keys: &[Column], values: &[String]) -> bool {
        let typed = |key: usize| {
            let hive_type = &keys.get(key)?.hive_type;
            Some((hive_type, KeyValue::of(hive_type, values.get(key)?)?))
        };
        match self {
            Self::All => true,
            Self::Compare { key, op, value } => {
                typed(*key).is_none_or(|(hive_type, actual)| !value.suits(hive_type) || op.holds(&actual, value))
            }
            Self::In { key, values } => typed(*key).is_none_or(|(hive_type, actual)| {
                values.iter().any(|value| *value == actual || !value.suits(hive_type))
            }),
            Self::And(parts) => parts.iter().all(|part| part.may_match(keys, values)),
            Self::Or(parts) => parts.iter().any(|part| part.may_match(keys, values)),
        }
    }
}

impl Comparison {
    fn holds(self, left: &KeyValue, right: &KeyValue) -> bool {
        match self {
            Self::Eq => left == right,
            Self::Lt => left < right,
            Self::LtEq => left <= right,
            Self::Gt => left > right,
            Self::GtEq => left >= right,
        }
    }
}

impl KeyValue {
    /// The value of a partition's text, if the text is the one spelling of a value that orders like its type.
    ///
    /// The SQLite catalog's keys are built on this rule, so changing it changes the stored format.
    pub(crate) fn of(hive_type: &HiveType, text: &str) -> Option<Self> {
        if is_integer(hive_type) {
            return text.parse().ok().filter(|number: &i64| number.to_string() == text).map(Self::Integer);
        }
        orders_as_text(hive_type, text).then(|| Self::Text(text.into()))
    }

    /// Whether comparing with this constant means the same here as it does in a query.
    pub(crate) fn suits(&self, hive_type: &HiveType) -> bool {
        match self {
            Self::Integer(_) => is_integer(hive_type),
            Self::Text(text) => orders_as_text(hive_type, text),
        }
    }
}

fn is_integer(hive_type: &HiveType) -> bool {
    matches!(hive_type, HiveType::TinyInt | HiveType::SmallInt | HiveType::Int | HiveType::BigInt)
}

fn orders_as_text(hive_type: &HiveType, text: &str) -> bool {
    match hive_type {
        HiveType::String => true,
        HiveType::Varchar(length) => text.chars().count() <= usize::from(*length),
        HiveType::Date => has_shape(text, "0000-00-00"),
        HiveType::Timestamp => {
            let (seconds, fraction) = text.split_once('.').unwrap_or((text, "1"));
            let shortest = "000000000".get(..fraction.len()).is_some_and(|shape| has_shape(fraction, shape))
                && fraction.ends_with(|digit| digit != '0');
            shortest && has_shape(seconds, "0000-00-00 00:00:00")
        }
        _ => false,
    }
}

/// Whether the text equals the shape, in which `0` stands for any digit.
fn has_shape(text: &str, shape: &str) -> bool {
    text.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(shape.bytes())
}
