//! Tokens to a tree. Rules are `nom` parsers over [`Input`], where a string stands for the words that it holds.
//!
//! No rule backtracks over an expression or a query. Where `(` could open either, the parser looks past its `)`.

mod access;
mod alter;
mod call;
mod column;
mod combinator;
mod command;
mod ddl;
mod dml;
mod expr;
mod input;
mod literal;
mod materialized;
mod mismatch;
mod name;
mod opaque;
mod operand;
mod partition;
mod query;
mod recovery;
mod relation;
mod select;
mod show;
mod statement;
mod table;
mod transaction;
mod types;

pub(crate) use command::is_command;

use self::input::{Context, Input, Parsed};
use crate::Error;
use crate::ast::{Expr, Query, Statement};
use crate::token::{Kind, tokenize};

/// How deep parentheses, calls, `CASE`s, prefix operators, subqueries and types may nest, all counted together.
pub const MAX_NESTING: usize = 200;

/// How many operators may stand on top of each other, as in `a + b + c`. A run of `AND` or of `OR` counts as one.
pub const MAX_EXPRESSION_HEIGHT: usize = 1000;

/// Parses one statement or command, which may end in `;`.
pub fn parse_statement(text: &str) -> Result<Statement, Error> {
    match command::command(text)? {
        Some(command) => Ok(Statement::Command(command)),
        None => parse_all(text, statement::statement),
    }
}

/// Parses one query, such as the text of a view.
pub fn parse_query(text: &str) -> Result<Query, Error> {
    parse_all(text, query::query).map(|query| *query)
}

/// Parses one expression, such as a column's default.
pub fn parse_expression(text: &str) -> Result<Expr, Error> {
    parse_all(text, expr::expression)
}

fn parse_all<T>(text: &str, rule: for<'a> fn(Input<'a>) -> Parsed<'a, T>) -> Result<T, Error> {
    let tokens = tokenize(text)?;
    let attempt = |context: &Context<'_>| {
        let (rest, tree) = rule(context.start()).ok()?;
        if rest.kind() == Kind::End { Some(tree) } else { rest.miss("the end of the statement").ok() }
    };
    // Noting what each rule expected would slow good text, so only a second run over bad text does it.
    attempt(&Context::new(&tokens)).ok_or_else(|| {
        let context = Context::noting_misses(&tokens);
        attempt(&context);
        context.into_error()
    })
}
