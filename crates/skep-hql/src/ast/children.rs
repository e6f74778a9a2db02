//! Walking down an expression.

use super::{Expr, ExprKind, FunctionCall};

impl Expr {
    /// The expressions directly inside this one, in the order written. A window's keys count; a subquery's do not.
    ///
    /// ```
    /// let sum = skep_hql::parse_expression("a + f(b, c)")?;
    /// assert_eq!(sum.children().iter().map(ToString::to_string).collect::<Vec<_>>(), ["a", "f(b, c)"]);
    /// # Ok::<(), skep_hql::Error>(())
    /// ```
    pub fn children(&self) -> Vec<&Self> {
        match &self.kind {
            ExprKind::Literal(_)
            | ExprKind::Column(_)
            | ExprKind::Star(_)
            | ExprKind::Default
            | ExprKind::Parameter
            | ExprKind::Exists(_)
            | ExprKind::Subquery(_) => Vec::new(),
            ExprKind::Field { base: operand, .. }
            | ExprKind::Unary { operand, .. }
            | ExprKind::Is { operand, .. }
            | ExprKind::InSubquery { operand, .. }
            | ExprKind::Quantified { left: operand, .. }
            | ExprKind::Interval { value: operand, .. }
            | ExprKind::Extract { operand, .. }
            | ExprKind::Floor { operand, .. } => vec![operand],
            ExprKind::Index { base: left, index: right }
            | ExprKind::Binary { left, right, .. }
            | ExprKind::Like { operand: left, pattern: right, .. } => vec![left, right],
            ExprKind::Between { operand, low, high, .. } => vec![operand, low, high],
            ExprKind::And(items) | ExprKind::Or(items) | ExprKind::Tuple(items) => items.iter().collect(),
            ExprKind::LikeQuantified { operand, patterns: list, .. } | ExprKind::InList { operand, list, .. } => {
                [&**operand].into_iter().chain(list).collect()
            }
            ExprKind::Case(case) => {
                let branches = case.branches.iter().flat_map(|(when, then)| [when, then]);
                case.operand.iter().chain(branches).chain(&case.otherwise).collect()
            }
            ExprKind::Cast(cast) => vec![&cast.operand],
            ExprKind::Trim { characters, operand, .. } => characters.iter().chain([operand]).map(|e| &**e).collect(),
            ExprKind::Function(call) => call.operands().collect(),
        }
    }
}

impl FunctionCall {
    fn operands(&self) -> impl Iterator<Item = &Expr> {
        let window_keys =
            self.over.iter().flat_map(|over| over.partition_by.iter().chain(over.order_by.iter().map(|key| &key.expr)));
        self.args.iter().chain(self.within_group.iter().map(|key| &key.expr)).chain(window_keys)
    }
}
