//! Constants and units of time.

/// A constant. A minus sign is a [`UnaryOp`](super::UnaryOp) around it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Literal {
    /// `NULL`.
    Null,
    /// `TRUE` or `FALSE`.
    Boolean(bool),
    /// `1`, `2.5e3`, `7L`.
    Number(Number),
    /// Unescaped text. Adjacent literals are joined, and `_UTF-8 0x41` is decoded.
    String(String),
    /// `DATE '2024-01-31'`, unchecked.
    Date(String),
    /// `TIMESTAMP '2024-01-31 10:00:00'`, unchecked.
    Timestamp(String),
    /// `TIMESTAMPLOCALTZ '2024-01-31 10:00:00 UTC'`, unchecked.
    TimestampLocalTz(String),
}

/// An unsigned number as it was written.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Number {
    /// Digits, point and exponent, without the suffix.
    pub text: String,
    /// The letters that fix its type.
    pub suffix: Option<NumberSuffix>,
}

/// The letters after a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NumberSuffix {
    /// `Y`.
    TinyInt,
    /// `S`.
    SmallInt,
    /// `L`.
    BigInt,
    /// `D`.
    Double,
    /// `BD`.
    Decimal,
}

/// The unit of `EXTRACT` or `FLOOR(x TO unit)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TimeUnit {
    /// `YEAR`.
    Year,
    /// `QUARTER`.
    Quarter,
    /// `MONTH`.
    Month,
    /// `WEEK`.
    Week,
    /// `DAY`.
    Day,
    /// `DAYOFWEEK`, in `EXTRACT` only.
    DayOfWeek,
    /// `HOUR`.
    Hour,
    /// `MINUTE`.
    Minute,
    /// `SECOND`.
    Second,
}

/// The unit of an interval. Plural spellings mean the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IntervalUnit {
    /// `YEAR TO MONTH`.
    YearToMonth,
    /// `DAY TO SECOND`.
    DayToSecond,
    /// `YEAR`.
    Year,
    /// `MONTH`.
    Month,
    /// `DAY`.
    Day,
    /// `HOUR`.
    Hour,
    /// `MINUTE`.
    Minute,
    /// `SECOND`.
    Second,
}

impl TimeUnit {
    /// The unit's keyword, in the singular.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Year => "YEAR",
            Self::Quarter => "QUARTER",
            Self::Month => "MONTH",
            Self::Week => "WEEK",
            Self::Day => "DAY",
            Self::DayOfWeek => "DAYOFWEEK",
            Self::Hour => "HOUR",
            Self::Minute => "MINUTE",
            Self::Second => "SECOND",
        }
    }
}
