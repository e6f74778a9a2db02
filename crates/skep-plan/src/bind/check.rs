//! The refusals that need no table.

use skep_functions::TypedExpr;
use skep_hql::ast::{Expr, ExprKind, Literal, Node, RelationSource};

use super::Bind;
use super::names::Env;
use super::table::refuse_unsupported;
use crate::error::{At, Result};

impl Bind<'_> {
    pub(crate) fn check(&self, node: Node<'_>) -> Result<()> {
        let functions = self.binder.functions;
        match node {
            Node::Call(call) => match &*self.known_callee(call, Env::new(self.binder.database))? {
                // Its constants say which method it calls.
                name @ ("reflect" | "java_method") if self.find_macro(name).is_none() => {
                    self.scalar(name, call.args.iter().map(text_or_null).collect()).map(drop).at(call.name.span())
                }
                _ => Ok(()),
            },
            Node::Expr(expr) if expr.kind == ExprKind::Parameter => self.lone(expr, &[]).map(drop),
            Node::Relation(relation) => match &relation.source {
                RelationSource::Table(table) => refuse_unsupported(table),
                RelationSource::Partitioned(call) if functions.kind(&call.name.to_lowercase()).is_none() => {
                    Err(functions.unknown(&call.name.to_lowercase())).at(call.name.span)
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

fn text_or_null(expr: &Expr) -> TypedExpr {
    if let ExprKind::Literal(Literal::String(text)) = &expr.kind { TypedExpr::string(text) } else { TypedExpr::null() }
}
