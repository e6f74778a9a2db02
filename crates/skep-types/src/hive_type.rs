use serde::{Deserialize, Serialize};

use crate::Error;

/// The most digits that a `DECIMAL` holds.
pub const MAX_DECIMAL_PRECISION: u8 = 38;

/// The deepest nesting of arrays, maps, structs and unions that is parsed.
pub const MAX_TYPE_DEPTH: usize = 200;

/// One of Hive's data types. It prints, parses and serialises in the Metastore's spelling, such as `array<int>`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum HiveType {
    /// The type of a bare `NULL`.
    Void,
    /// `true` or `false`.
    Boolean,
    /// A signed 8-bit integer.
    TinyInt,
    /// A signed 16-bit integer.
    SmallInt,
    /// A signed 32-bit integer.
    Int,
    /// A signed 64-bit integer.
    BigInt,
    /// A 32-bit floating-point number.
    Float,
    /// A 64-bit floating-point number.
    Double,
    /// An exact number. [`HiveType::decimal`] checks the parameters.
    Decimal {
        /// The number of digits, from 1 to 38.
        precision: u8,
        /// How many of them follow the point.
        scale: u8,
    },
    /// Text of any length.
    String,
    /// Text cut to this many code points.
    Varchar(u16),
    /// Text cut or blank-padded to this many code points.
    Char(u8),
    /// Bytes.
    Binary,
    /// A day of the proleptic Gregorian calendar.
    Date,
    /// A wall-clock time with nanoseconds and no zone.
    Timestamp,
    /// An instant, shown in the session's time zone.
    TimestampLocalTz,
    /// A number of months.
    IntervalYearMonth,
    /// A length of time with nanoseconds.
    IntervalDayTime,
    /// A list of elements.
    Array(Box<HiveType>),
    /// Keys and their values.
    Map(Box<HiveType>, Box<HiveType>),
    /// Named fields.
    Struct(Vec<StructField>),
    /// A value of exactly one of these types.
    Union(Vec<HiveType>),
}

/// A field of a struct.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct StructField {
    /// The name as declared. Hive looks it up in any letter case.
    pub name: String,
    /// The type of the field's values.
    pub hive_type: HiveType,
}

impl StructField {
    /// A field of this name and type.
    pub fn new(name: impl Into<String>, hive_type: HiveType) -> Self {
        Self { name: name.into(), hive_type }
    }
}

impl HiveType {
    /// What `DECIMAL` means without parameters.
    pub const DEFAULT_DECIMAL: Self = Self::Decimal { precision: 10, scale: 0 };

    /// `DECIMAL(precision, scale)`, if Hive allows it.
    pub fn decimal(precision: u64, scale: u64) -> Result<Self, Error> {
        match (u8::try_from(precision), u8::try_from(scale)) {
            (Ok(precision @ 1..=MAX_DECIMAL_PRECISION), Ok(scale)) if scale <= precision => {
                Ok(Self::Decimal { precision, scale })
            }
            _ => Err(Error::InvalidType {
                text: format!("decimal({precision},{scale})"),
                reason: "the precision must be from 1 to 38 and the scale no larger".into(),
            }),
        }
    }

    /// `VARCHAR(length)`, if Hive allows it.
    pub fn varchar(length: u64) -> Result<Self, Error> {
        checked_length("varchar", length, u16::MAX).map(Self::Varchar)
    }

    /// `CHAR(length)`, if Hive allows it.
    pub fn char(length: u64) -> Result<Self, Error> {
        checked_length("char", length, u8::MAX).map(Self::Char)
    }

    /// `ARRAY<element>`.
    pub fn array(element: Self) -> Self {
        Self::Array(Box::new(element))
    }

    /// `MAP<key, value>`.
    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    /// Whether this is `TINYINT`, `SMALLINT`, `INT` or `BIGINT`.
    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    /// Whether this is an integer, floating-point or decimal type.
    pub fn is_numeric(&self) -> bool {
        self.is_integer() || matches!(self, Self::Float | Self::Double | Self::Decimal { .. })
    }

    /// Whether this is `STRING`, `VARCHAR` or `CHAR`.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Varchar(_) | Self::Char(_))
    }

    /// Whether this is anything but an array, map, struct or union.
    pub fn is_primitive(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }

    /// The types directly inside this one, in order. A primitive type has none.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Array(element) => vec![element],
            Self::Map(key, value) => vec![key, value],
            Self::Struct(fields) => fields.iter().map(|field| &field.hive_type).collect(),
            Self::Union(members) => members.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Whether this type, or one at any depth inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.contains(test))
    }
}

fn checked_length<T: TryFrom<u64> + std::fmt::Display>(name: &str, length: u64, longest: T) -> Result<T, Error> {
    T::try_from(length).ok().filter(|_| length > 0).ok_or_else(|| Error::InvalidType {
        text: format!("{name}({length})"),
        reason: format!("the length must be from 1 to {longest}"),
    })
}
