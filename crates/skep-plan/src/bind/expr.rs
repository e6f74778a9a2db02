//! Expressions. Their types and meaning are those that `skep_functions` gives.

use skep_functions::{self as functions, TypedExpr};
use skep_hql::ast::{
    self, BinaryOp, ExprKind, Ident, IntervalUnit, IsTest, Literal, Quantifier, TimeUnit, TrimSide, UnaryOp,
};

use super::names::Names;
use super::{Bind, inside};
use crate::algebra::size;
use crate::error::{At, Error, Result};
use crate::limits::{self, MAX_EXPRESSION_DEPTH};

impl Bind<'_> {
    pub(super) fn expr(&self, expr: &ast::Expr, names: &Names<'_>) -> Result<TypedExpr> {
        let bind = || {
            limits::check(self.expression_depth.get(), MAX_EXPRESSION_DEPTH, "levels in one expression")?;
            if self.expanding.get() > 0 {
                self.count_expanded_terms(1)?;
            } else {
                self.written_terms.set(self.written_terms.get() + 1);
            }
            let bound = match names.groups {
                Some(groups) => groups.match_key(|| self.term(expr, names)),
                None => self.term(expr, names),
            }?;
            limits::check_type(&bound.hive_type)?;
            // `BETWEEN`, `IN` and the like repeat an operand, so nesting them doubles the size at each level.
            if !matches!(expr.kind, ExprKind::Binary { .. } | ExprKind::Literal(_) | ExprKind::Column(_)) {
                self.check_terms(size(&bound.expr))?;
            }
            Ok::<_, Error>(bound)
        };
        inside(&self.expression_depth, bind).at(expr.span)
    }

    pub(super) fn exprs(&self, exprs: &[ast::Expr], names: &Names<'_>) -> Result<Vec<TypedExpr>> {
        exprs.iter().map(|expr| self.expr(expr, names)).collect()
    }

    pub(super) fn scalar(&self, name: &str, args: Vec<TypedExpr>) -> Result<TypedExpr> {
        Ok(self.binder.functions.scalar(name, args, self.cx)?)
    }

    pub(super) fn field(&self, base: TypedExpr, name: &Ident) -> Result<TypedExpr> {
        functions::field(base, &name.value).at(name.span)
    }

    pub(super) fn not_if(&self, negated: bool, value: TypedExpr) -> Result<TypedExpr> {
        Ok(if negated { functions::not(value, self.cx)? } else { value })
    }

    fn term(&self, expr: &ast::Expr, names: &Names<'_>) -> Result<TypedExpr> {
        let bind = |expr: &ast::Expr| self.expr(expr, names);
        let cx = self.cx;
        Ok(match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal)?,
            ExprKind::Column(name) => self.column(name, names)?,
            ExprKind::Field { base, name } => match &base.kind {
                ExprKind::Column(first) => self.dotted(first, name, names)?,
                _ => self.field(bind(base)?, name)?,
            },
            ExprKind::Index { base, index } => functions::subscript(bind(base)?, bind(index)?, cx)?,
            ExprKind::Unary { op, operand } => self.unary(*op, operand, names)?,
            ExprKind::Binary { left, op, right } => self.binary(bind(left)?, *op, bind(right)?)?,
            ExprKind::And(terms) => functions::and(self.exprs(terms, names)?, cx)?,
            ExprKind::Or(terms) => functions::or(self.exprs(terms, names)?, cx)?,
            ExprKind::Is { operand, negated, test } => {
                self.scalar(is_function(*test, *negated), vec![bind(operand)?])?
            }
            ExprKind::Like { operand, negated, regex: false, pattern } => {
                functions::like(bind(operand)?, bind(pattern)?, *negated, cx)?
            }
            ExprKind::Like { operand, negated, regex: true, pattern } => {
                self.not_if(*negated, self.scalar("rlike", vec![bind(operand)?, bind(pattern)?])?)?
            }
            ExprKind::LikeQuantified { operand, negated, quantifier, patterns } => self
                .not_if(*negated, self.like_quantified(&bind(operand)?, *quantifier, self.exprs(patterns, names)?)?)?,
            ExprKind::Between { operand, negated, low, high } => {
                functions::between(bind(operand)?, bind(low)?, bind(high)?, *negated, cx)?
            }
            ExprKind::InList { operand, negated, list } => {
                functions::in_list(bind(operand)?, self.exprs(list, names)?, *negated, cx)?
            }
            ExprKind::InSubquery { operand, negated, query } => {
                self.not_if(*negated, self.quantified(operand, BinaryOp::Eq, Quantifier::Any, query, names)?)?
            }
            ExprKind::Quantified { left, op, quantifier, query } => {
                self.quantified(left, *op, *quantifier, query, names)?
            }
            ExprKind::Exists(query) => self.exists(query, names)?,
            ExprKind::Subquery(query) => self.scalar_subquery(query, names)?,
            ExprKind::Tuple(values) => self.scalar("struct", self.exprs(values, names)?)?,
            ExprKind::Case(case) => self.case(case, names)?,
            ExprKind::Cast(cast) => match &cast.format {
                Some(pattern) => functions::cast_format(bind(&cast.operand)?, &cast.to, pattern, cx)?,
                None => functions::cast(bind(&cast.operand)?, &cast.to, cx)?,
            },
            ExprKind::Function(call) => self.call(call, names)?,
            ExprKind::Interval { value, unit } => functions::interval(bind(value)?, interval_unit(*unit), cx)?,
            ExprKind::Extract { unit: TimeUnit::Week, operand } => self.scalar("weekofyear", vec![bind(operand)?])?,
            ExprKind::Extract { unit, operand } => self.scalar(unit.keyword(), vec![bind(operand)?])?,
            ExprKind::Floor { operand, unit } => self.scalar(&format!("floor_{unit}"), vec![bind(operand)?])?,
            ExprKind::Trim { side, characters, operand } => {
                let args = [Some(operand), characters.as_ref()].into_iter().flatten().map(|arg| bind(arg));
                self.scalar(trim_function(*side), args.collect::<Result<_>>()?)?
            }
            ExprKind::Star(_) => {
                return Err(Error::invalid(format!("`*` is not allowed here in {}", names.clause), expr.span));
            }
            ExprKind::Default => return Err(Error::invalid("DEFAULT is only allowed in an INSERT", expr.span)),
            ExprKind::Parameter => return Err(Error::unsupported("the parameter `?`", expr.span)),
        })
    }

    fn literal(&self, literal: &Literal) -> Result<TypedExpr> {
        Ok(match literal {
            Literal::Null => TypedExpr::null(),
            Literal::Boolean(value) => TypedExpr::boolean(*value),
            Literal::Number(value) => TypedExpr::number(&value.to_string())?,
            Literal::String(text) => TypedExpr::string(text),
            Literal::Date(text) => TypedExpr::date(text)?,
            Literal::Timestamp(text) => TypedExpr::timestamp(text)?,
            Literal::TimestampLocalTz(text) => TypedExpr::timestamp_local_tz(text, self.cx)?,
        })
    }

    fn unary(&self, op: UnaryOp, operand: &ast::Expr, names: &Names<'_>) -> Result<TypedExpr> {
        // Hive reads this as NOT BETWEEN, which differs from the negation where a bound is NULL.
        if let (UnaryOp::Not, ExprKind::Between { operand, negated: false, low, high }) = (op, &operand.kind) {
            let bind = |expr| self.expr(expr, names);
            return Ok(functions::between(bind(operand)?, bind(low)?, bind(high)?, true, self.cx)?);
        }
        let value = match (op, &operand.kind, self.expr(operand, names)) {
            // The least value of a type, such as `-128Y`, has no positive counterpart.
            (UnaryOp::Minus, ExprKind::Literal(Literal::Number(digits)), Err(_)) => {
                return Ok(TypedExpr::number(&format!("-{digits}"))?);
            }
            (_, _, value) => value?,
        };
        if op == UnaryOp::Not { self.not_if(true, value) } else { self.scalar(&op.to_string(), vec![value]) }
    }

    pub(super) fn binary(&self, left: TypedExpr, op: BinaryOp, right: TypedExpr) -> Result<TypedExpr> {
        use BinaryOp::{DistinctFrom, Eq, Gt, GtEq, Lt, LtEq, NotEq, NullSafeEq};
        if op == DistinctFrom {
            return self.not_if(true, self.binary(left, NullSafeEq, right)?);
        }
        if matches!(op, Eq | NotEq | Lt | LtEq | Gt | GtEq | NullSafeEq) {
            self.check_strict_comparison(&left, &right)?;
        }
        self.scalar(&op.to_string(), vec![left, right])
    }

    fn like_quantified(
        &self,
        value: &TypedExpr,
        quantifier: Quantifier,
        patterns: Vec<TypedExpr>,
    ) -> Result<TypedExpr> {
        let tests = patterns.into_iter().map(|pattern| functions::like(value.clone(), pattern, false, self.cx));
        let combine = if quantifier == Quantifier::Any { functions::or } else { functions::and };
        Ok(combine(tests.collect::<Result<_, _>>()?, self.cx)?)
    }

    fn case(&self, case: &ast::Case, names: &Names<'_>) -> Result<TypedExpr> {
        let bind = |expr: &ast::Expr| self.expr(expr, names);
        let operand = case.operand.as_ref().map(bind).transpose()?;
        let branches =
            case.branches.iter().map(|(when, then)| Ok((bind(when)?, bind(then)?))).collect::<Result<_>>()?;
        Ok(functions::case(operand, branches, case.otherwise.as_ref().map(bind).transpose()?, self.cx)?)
    }
}

fn is_function(test: IsTest, negated: bool) -> &'static str {
    match (test, negated) {
        (IsTest::Null | IsTest::Unknown, false) => "isnull",
        (IsTest::Null | IsTest::Unknown, true) => "isnotnull",
        (IsTest::True, false) => "istrue",
        (IsTest::True, true) => "isnottrue",
        (IsTest::False, false) => "isfalse",
        (IsTest::False, true) => "isnotfalse",
    }
}

fn trim_function(side: TrimSide) -> &'static str {
    match side {
        TrimSide::Both => "trim",
        TrimSide::Leading => "ltrim",
        TrimSide::Trailing => "rtrim",
    }
}

fn interval_unit(unit: IntervalUnit) -> functions::IntervalUnit {
    match unit {
        IntervalUnit::YearToMonth => functions::IntervalUnit::YearToMonth,
        IntervalUnit::DayToSecond => functions::IntervalUnit::DayToSecond,
        IntervalUnit::Year => functions::IntervalUnit::Year,
        IntervalUnit::Month => functions::IntervalUnit::Month,
        IntervalUnit::Day => functions::IntervalUnit::Day,
        IntervalUnit::Hour => functions::IntervalUnit::Hour,
        IntervalUnit::Minute => functions::IntervalUnit::Minute,
        IntervalUnit::Second => functions::IntervalUnit::Second,
    }
}
