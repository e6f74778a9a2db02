//! Expressions.

use skep_types::HiveType;

use super::{Ident, IntervalUnit, Literal, ObjectName, OrderItem, Query, TimeUnit};
use crate::Span;

/// An expression and its place.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Expr {
    /// What it is.
    pub kind: ExprKind,
    /// Where it stands.
    pub span: Span,
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Self { kind, span: Span::default() }
    }
}

/// The forms of expression.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// A constant.
    Literal(Literal),
    /// A bare name. `t.c` is a [`Field`](Self::Field) of `Column(t)`: only scope tells a table from a struct.
    Column(Ident),
    /// `base.name`: a table's column or a struct's field.
    Field {
        /// What stands before the dot.
        base: Box<Expr>,
        /// What stands after it.
        name: Ident,
    },
    /// `base[index]`.
    Index {
        /// An array or a map.
        base: Box<Expr>,
        /// A position or a key.
        index: Box<Expr>,
    },
    /// `*`, `t.*` or `db.t.*` with its qualifiers, as a select item or a function's argument.
    Star(Vec<Ident>),
    /// `DEFAULT`, as a whole value in `VALUES` or an assignment.
    Default,
    /// `?` in a prepared statement.
    Parameter,
    /// A prefix operator.
    Unary {
        /// The operator.
        op: UnaryOp,
        /// What it applies to.
        operand: Box<Expr>,
    },
    /// An infix operator.
    Binary {
        /// The first operand.
        left: Box<Expr>,
        /// The operator.
        op: BinaryOp,
        /// The second operand.
        right: Box<Expr>,
    },
    /// Two or more terms joined by `AND`.
    And(Vec<Expr>),
    /// Two or more terms joined by `OR`.
    Or(Vec<Expr>),
    /// `operand IS [NOT] NULL`, `TRUE`, `FALSE` or `UNKNOWN`.
    Is {
        /// What is tested.
        operand: Box<Expr>,
        /// Whether `NOT` is there.
        negated: bool,
        /// What it is tested for.
        test: IsTest,
    },
    /// `operand [NOT] LIKE pattern`, or `RLIKE` or `REGEXP`.
    Like {
        /// The text.
        operand: Box<Expr>,
        /// Whether `NOT` is there.
        negated: bool,
        /// Whether it is `RLIKE` or `REGEXP`.
        regex: bool,
        /// The pattern.
        pattern: Box<Expr>,
    },
    /// `operand [NOT] LIKE ANY (patterns)` or `ALL`.
    LikeQuantified {
        /// The text.
        operand: Box<Expr>,
        /// Whether `NOT` is there. It negates the whole test.
        negated: bool,
        /// How many must match.
        quantifier: Quantifier,
        /// The patterns.
        patterns: Vec<Expr>,
    },
    /// `operand [NOT] BETWEEN low AND high`.
    Between {
        /// What is tested.
        operand: Box<Expr>,
        /// Whether `NOT` is there.
        negated: bool,
        /// The lower bound.
        low: Box<Expr>,
        /// The upper bound.
        high: Box<Expr>,
    },
    /// `operand [NOT] IN (list)`.
    InList {
        /// What is looked for, which may be a [`Tuple`](Self::Tuple).
        operand: Box<Expr>,
        /// Whether `NOT` is there.
        negated: bool,
        /// The candidates.
        list: Vec<Expr>,
    },
    /// `operand [NOT] IN (query)`.
    InSubquery {
        /// What is looked for.
        operand: Box<Expr>,
        /// Whether `NOT` is there.
        negated: bool,
        /// The candidates.
        query: Box<Query>,
    },
    /// `left op ANY (query)`, or `SOME` or `ALL`.
    Quantified {
        /// What is compared.
        left: Box<Expr>,
        /// A comparison.
        op: BinaryOp,
        /// For how many rows it must hold.
        quantifier: Quantifier,
        /// The rows.
        query: Box<Query>,
    },
    /// `EXISTS (query)`.
    Exists(Box<Query>),
    /// `(query)` as a value.
    Subquery(Box<Query>),
    /// `(a, b)`, which Hive reads as `struct(a, b)`.
    Tuple(Vec<Expr>),
    /// `CASE ... END`.
    Case(Box<Case>),
    /// `CAST(x AS type)`.
    Cast(Box<Cast>),
    /// A call. `CURRENT_DATE` and `CURRENT_TIMESTAMP` need no parentheses, and
    /// `SUBSTRING(s FROM a FOR b)` is `substring(s, a, b)`.
    Function(Box<FunctionCall>),
    /// `INTERVAL '1-2' YEAR TO MONTH`, `INTERVAL (n) DAY`, `3 DAYS`.
    Interval {
        /// How many.
        value: Box<Expr>,
        /// Of what.
        unit: IntervalUnit,
    },
    /// `EXTRACT(unit FROM operand)`.
    Extract {
        /// The field to take.
        unit: TimeUnit,
        /// A date, timestamp or interval.
        operand: Box<Expr>,
    },
    /// `FLOOR(operand TO unit)`. Without a unit it is a [`Function`](Self::Function).
    Floor {
        /// A timestamp.
        operand: Box<Expr>,
        /// What it is cut to.
        unit: TimeUnit,
    },
    /// `TRIM([side] [characters] FROM operand)`. Without `FROM` it is a [`Function`](Self::Function).
    Trim {
        /// Which ends.
        side: TrimSide,
        /// What to remove, if not spaces.
        characters: Option<Box<Expr>>,
        /// The text.
        operand: Box<Expr>,
    },
}

/// A prefix operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    /// `+`.
    Plus,
    /// `-`.
    Minus,
    /// `~`.
    BitNot,
    /// `NOT` or `!`.
    Not,
}

/// An infix operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `+`.
    Add,
    /// `-`.
    Subtract,
    /// `*`.
    Multiply,
    /// `/`.
    Divide,
    /// `DIV`.
    IntegerDivide,
    /// `%`.
    Modulo,
    /// `||`.
    Concat,
    /// `&`.
    BitAnd,
    /// `|`.
    BitOr,
    /// `^`.
    BitXor,
    /// `=` or `==`.
    Eq,
    /// `<>` or `!=`.
    NotEq,
    /// `<`.
    Lt,
    /// `<=`.
    LtEq,
    /// `>`.
    Gt,
    /// `>=`.
    GtEq,
    /// `<=>` or `IS NOT DISTINCT FROM`.
    NullSafeEq,
    /// `IS DISTINCT FROM`.
    DistinctFrom,
}

/// What follows `IS [NOT]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IsTest {
    /// `NULL`.
    Null,
    /// `TRUE`.
    True,
    /// `FALSE`.
    False,
    /// `UNKNOWN`.
    Unknown,
}

/// For how many candidates a test must hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// `ANY` or `SOME`.
    Any,
    /// `ALL`.
    All,
}

/// The ends that `TRIM` works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TrimSide {
    /// `BOTH`, the default.
    Both,
    /// `LEADING`.
    Leading,
    /// `TRAILING`.
    Trailing,
}

/// `CASE [operand] WHEN ... THEN ... [ELSE ...] END`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Case {
    /// The value that each `WHEN` is compared with.
    pub operand: Option<Expr>,
    /// Each `WHEN` with its `THEN`.
    pub branches: Vec<(Expr, Expr)>,
    /// The `ELSE`.
    pub otherwise: Option<Expr>,
}

/// `CAST(operand AS type [FORMAT 'pattern'])`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cast {
    /// The value.
    pub operand: Expr,
    /// The type wanted.
    pub to: HiveType,
    /// An SQL:2016 datetime pattern.
    pub format: Option<String>,
}

/// A call of a scalar, aggregate, window or table function, or of a macro.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct FunctionCall {
    /// The function.
    pub name: ObjectName,
    /// Whether `DISTINCT` precedes the arguments.
    pub distinct: bool,
    /// The arguments. `count(*)` has one, a [`ExprKind::Star`].
    pub args: Vec<Expr>,
    /// `IGNORE NULLS` or `RESPECT NULLS`, inside or after the parentheses.
    pub null_treatment: Option<NullTreatment>,
    /// `WITHIN GROUP (ORDER BY ...)`.
    pub within_group: Vec<OrderItem>,
    /// The window. `OVER w` is a window with only a base.
    pub over: Option<Box<WindowSpec>>,
}

impl FunctionCall {
    /// A call with nothing but its arguments.
    pub fn new(name: ObjectName, args: Vec<Expr>) -> Self {
        Self { name, distinct: false, args, null_treatment: None, within_group: Vec::new(), over: None }
    }
}

/// Whether a window function skips NULLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NullTreatment {
    /// `RESPECT NULLS`.
    Respect,
    /// `IGNORE NULLS`.
    Ignore,
}

/// A window.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct WindowSpec {
    /// A named window that gives the parts left out here.
    pub base: Option<Ident>,
    /// `PARTITION BY`, `DISTRIBUTE BY` or `CLUSTER BY`.
    pub partition_by: Vec<Expr>,
    /// `ORDER BY` or `SORT BY`.
    pub order_by: Vec<OrderItem>,
    /// `ROWS ...` or `RANGE ...`.
    pub frame: Option<WindowFrame>,
    /// Where it stands.
    pub span: Span,
}

/// The rows of a window that a function sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct WindowFrame {
    /// How distance is measured.
    pub units: FrameUnits,
    /// The first row.
    pub start: FrameBound,
    /// The last row, if `BETWEEN` gives one.
    pub end: Option<FrameBound>,
}

/// How a frame measures distance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FrameUnits {
    /// `ROWS`.
    Rows,
    /// `RANGE`.
    Range,
}

/// One end of a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum FrameBound {
    /// `UNBOUNDED PRECEDING`.
    UnboundedPreceding,
    /// `n PRECEDING`.
    Preceding(u64),
    /// `CURRENT ROW`.
    CurrentRow,
    /// `n FOLLOWING`.
    Following(u64),
    /// `UNBOUNDED FOLLOWING`.
    UnboundedFollowing,
}
