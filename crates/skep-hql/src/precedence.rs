//! How tightly operators bind, for the parser and the printer alike.

use crate::ast::BinaryOp;

/// The levels of Hive 4's `IdentifiersParser.g`, loosest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precedence {
    /// Below every operator.
    Lowest,
    Or,
    And,
    Not,
    /// `IS NULL` and its kin.
    Is,
    Equality,
    /// `<`, `LIKE`, `IN`, `BETWEEN` and their kin, which bind tighter than `=`.
    Comparison,
    BitOr,
    BitAnd,
    Concat,
    Sum,
    Product,
    BitXor,
    /// Prefix `-`, `+` and `~`.
    Sign,
    /// `.field`, `[index]`, and what needs no operator.
    Operand,
}

impl BinaryOp {
    pub(crate) fn precedence(self) -> Precedence {
        match self {
            Self::Eq | Self::NotEq | Self::NullSafeEq | Self::DistinctFrom => Precedence::Equality,
            Self::Lt | Self::LtEq | Self::Gt | Self::GtEq => Precedence::Comparison,
            Self::BitOr => Precedence::BitOr,
            Self::BitAnd => Precedence::BitAnd,
            Self::Concat => Precedence::Concat,
            Self::Add | Self::Subtract => Precedence::Sum,
            Self::Multiply | Self::Divide | Self::IntegerDivide | Self::Modulo => Precedence::Product,
            Self::BitXor => Precedence::BitXor,
        }
    }

    /// Whether this is `=`, `<>`, `<`, `<=`, `>` or `>=`.
    pub(crate) fn is_plain_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::NotEq | Self::Lt | Self::LtEq | Self::Gt | Self::GtEq)
    }
}
