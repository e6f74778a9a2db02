//! The type in which values of two types meet. The rules are those of Hive's `FunctionRegistry`.

use skep_types::HiveType::{self, *};
use skep_types::{MAX_DECIMAL_PRECISION, StructField};

use crate::{Error, Result};

/// The type of a `CASE`, `IF`, `COALESCE` or array whose branches or elements have these types. Text absorbs numbers,
/// dates and truth values.
pub fn common_type(left: &HiveType, right: &HiveType) -> Result<HiveType> {
    meet(left, right, &|text, other| {
        let printable = other.is_numeric() || is_moment(other) || *other == Boolean;
        (text.is_text() && printable).then(|| text.clone())
    })
}

/// The type of a column of a `UNION`, `INTERSECT` or `EXCEPT` whose sides have these types. Numbers, text and
/// times do not mix there.
pub fn union_type(left: &HiveType, right: &HiveType) -> Result<HiveType> {
    meet(left, right, &|_, _| None)
}

/// The type in which values of these types are compared. Text gives way to a date or a timestamp, and meets a number
/// as a `DOUBLE`.
pub fn comparison_type(left: &HiveType, right: &HiveType) -> Result<HiveType> {
    meet(left, right, &|one, other| match one {
        _ if one.is_text() && (is_moment(other) || matches!(other, IntervalYearMonth | IntervalDayTime)) => {
            Some(other.clone())
        }
        _ if one.is_text() && *other == Binary => Some(String),
        Boolean | Timestamp if other.is_numeric() => Some(Double),
        Date if other.is_numeric() => Some(String),
        _ if one.is_text() && (other.is_numeric() || *other == Boolean) => Some(Double),
        _ => None,
    })
}

/// Applies the rules that hold everywhere, and `across` to two primitive types of different families, in both orders.
fn meet(
    left: &HiveType,
    right: &HiveType,
    across: &dyn Fn(&HiveType, &HiveType) -> Option<HiveType>,
) -> Result<HiveType> {
    let inside = |left, right| meet(left, right, across).ok();
    let met = match (left, right) {
        _ if left == right => Some(left.clone()),
        (Void, other) | (other, Void) => Some(other.clone()),
        (Varchar(left), Varchar(right)) => Some(Varchar(*left.max(right))),
        (Char(left), Char(right)) => Some(Char(*left.max(right))),
        _ if left.is_text() && right.is_text() => Some(String),
        _ if left.is_numeric() && right.is_numeric() => Some(wider_number(left, right)),
        _ if is_moment(left) && is_moment(right) => Some(higher(left, right).clone()),
        (Array(left), Array(right)) => inside(left, right).map(HiveType::array),
        (Map(left_key, left), Map(right_key, right)) => {
            inside(left_key, right_key).zip(inside(left, right)).map(|(key, value)| HiveType::map(key, value))
        }
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            let fields = left.iter().zip(right).map(|(left, right)| {
                let hive_type = inside(&left.hive_type, &right.hive_type)?;
                left.name.eq_ignore_ascii_case(&right.name).then(|| StructField::new(&left.name, hive_type))
            });
            fields.collect::<Option<_>>().map(Struct)
        }
        _ => across(left, right).or_else(|| across(right, left)),
    };
    met.ok_or_else(|| Error::NoCommonType { left: left.clone(), right: right.clone() })
}

/// The common type of any number of types under `rule`. It is `VOID` if there are none.
pub(crate) fn fold_types<'a>(
    types: impl IntoIterator<Item = &'a HiveType>,
    rule: fn(&HiveType, &HiveType) -> Result<HiveType>,
) -> Result<HiveType> {
    types.into_iter().try_fold(Void, |so_far, next| rule(&so_far, next))
}

/// The wider of two numeric types. When a decimal cannot hold both, it keeps the digits before the point.
pub(crate) fn wider_number(left: &HiveType, right: &HiveType) -> HiveType {
    match (higher(left, right), Digits::of(left).zip(Digits::of(right))) {
        (Decimal { .. }, Some((left, right))) => {
            let whole = left.whole().max(right.whole());
            let scale = left.scale.max(right.scale).min(MAX_DECIMAL_PRECISION - whole);
            Decimal { precision: whole + scale, scale }
        }
        (higher, _) => higher.clone(),
    }
}

fn higher<'a>(left: &'a HiveType, right: &'a HiveType) -> &'a HiveType {
    if rank(left) >= rank(right) { left } else { right }
}

/// A type's place among the numbers, or among the dates and timestamps.
fn rank(hive_type: &HiveType) -> u8 {
    match hive_type {
        TinyInt | Date => 1,
        SmallInt | Timestamp => 2,
        Int | TimestampLocalTz => 3,
        BigInt => 4,
        Decimal { .. } => 5,
        Float => 6,
        Double => 7,
        _ => 0,
    }
}

/// Whether Hive passes a value of one type where the other is wanted without being asked to.
pub(crate) fn is_implicit(from: &HiveType, to: &HiveType) -> bool {
    match (from, to) {
        (Void, _) => true,
        _ if to.is_text() => from.is_text() || from.is_numeric() || is_moment(from),
        (_, Double) if from.is_text() => true,
        _ if (from.is_numeric() && to.is_numeric()) || (is_moment(from) && is_moment(to)) => rank(from) <= rank(to),
        _ if from.is_primitive() => from == to,
        _ => pairs_inside(from, to).is_some_and(|mut pairs| pairs.all(|(from, to)| is_implicit(from, to))),
    }
}

/// The corresponding parts of two complex types of the same shape.
pub(crate) fn pairs_inside<'a>(
    from: &'a HiveType,
    to: &'a HiveType,
) -> Option<impl Iterator<Item = (&'a HiveType, &'a HiveType)>> {
    let (from_parts, to_parts) = (from.children(), to.children());
    let same_shape = std::mem::discriminant(from) == std::mem::discriminant(to) && from_parts.len() == to_parts.len();
    same_shape.then(|| from_parts.into_iter().zip(to_parts))
}

/// Whether this is a date or either kind of timestamp.
pub(crate) fn is_moment(hive_type: &HiveType) -> bool {
    matches!(hive_type, Date | Timestamp | TimestampLocalTz)
}

pub(crate) fn is_float(hive_type: &HiveType) -> bool {
    matches!(hive_type, Float | Double)
}

/// The precision and scale of an exact numeric type.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Digits {
    pub(crate) precision: u8,
    pub(crate) scale: u8,
}

impl Digits {
    pub(crate) fn of(hive_type: &HiveType) -> Option<Self> {
        let (precision, scale) = match *hive_type {
            TinyInt => (3, 0),
            SmallInt => (5, 0),
            Int => (10, 0),
            BigInt => (19, 0),
            Decimal { precision, scale } => (precision, scale),
            _ => return None,
        };
        Some(Self { precision, scale })
    }

    /// The number of digits before the point.
    pub(crate) fn whole(self) -> u8 {
        self.precision - self.scale
    }

    /// Whether every value with the `other` digits fits in these.
    pub(crate) fn holds(self, other: Self) -> bool {
        self.scale >= other.scale && self.whole() >= other.whole()
    }

    pub(crate) fn hive_type(self) -> HiveType {
        Decimal { precision: self.precision, scale: self.scale }
    }
}
