//! The order of a query's rows.

use std::sync::Arc;

use datafusion::logical_expr::{Expr, LogicalPlan, Sort, SortExpr};

use super::unique;
use crate::error::Result;

/// An order that rows are promised to have.
///
/// The optimizer drops a sort that no operator requires, so a subquery does not sort. It hands its order up, and
/// whatever can observe the order establishes it: the result, a `LIMIT`, a script, a window or `collect_list`.
#[derive(Debug, Clone, Default)]
pub(crate) struct Order {
    /// `DISTRIBUTE BY`.
    pub(crate) distribution: Vec<Expr>,
    /// `ORDER BY` or `SORT BY`.
    pub(crate) keys: Vec<SortExpr>,
}

impl Order {
    pub(crate) fn is_empty(&self) -> bool {
        self.distribution.is_empty() && self.keys.is_empty()
    }

    pub(crate) fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.distribution.iter().chain(self.keys.iter().map(|key| &key.expr))
    }

    pub(crate) fn map(self, rewrite: impl Fn(Expr) -> Result<Expr>) -> Result<Self> {
        let keys = self.keys.into_iter().map(|key| Ok(SortExpr { expr: rewrite(key.expr)?, ..key }));
        Ok(Self {
            keys: keys.collect::<Result<_>>()?,
            distribution: self.distribution.into_iter().map(&rewrite).collect::<Result<_>>()?,
        })
    }

    /// Sorts as Hive does with a single reducer, where the distribution plays no part.
    pub(crate) fn sort(&self, input: LogicalPlan) -> LogicalPlan {
        if self.keys.is_empty() {
            return input;
        }
        LogicalPlan::Sort(Sort { expr: self.keys.clone(), input: Arc::new(input), fetch: None })
    }

    /// Sort keys that also keep the rows of each distribution key together.
    pub(crate) fn clustered_keys(&self) -> Vec<SortExpr> {
        let leading = self.keys.iter().take_while(|key| self.distribution.contains(&key.expr)).count();
        let (first, rest) = self.keys.split_at(leading);
        let missing = self.distribution.iter().filter(|expr| first.iter().all(|key| key.expr != **expr));
        let missing = missing.map(|expr| expr.clone().sort(true, false));
        unique(first.iter().cloned().chain(missing).chain(rest.iter().cloned()))
    }
}
