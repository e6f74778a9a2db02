//! Transactions, locks and compactions.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;
use nom::sequence::preceded;

use super::combinator::{clause, flag, list, list_clause, one_of, repeat};
use super::input::{Input, Parsed};
use super::literal::{integer, string};
use super::name::unreserved_name;
use super::partition::table_partition;
use super::query::{limit, order_item};
use crate::ast::{LockTarget, Show, ShowCompactions, Statement, Transaction, TransactionMode};
use crate::token::Kind;

pub(super) fn start(input: Input<'_>) -> Parsed<'_, Statement> {
    let mode = one_of(&[
        ("ISOLATION LEVEL SNAPSHOT", TransactionMode::Snapshot),
        ("READ ONLY", TransactionMode::ReadOnly),
        ("READ WRITE", TransactionMode::ReadWrite),
    ]);
    opt(list(mode)).map(|modes| statement(Transaction::Start(modes.unwrap_or_default()))).parse(input)
}

/// What follows `COMMIT` or `ROLLBACK`.
pub(super) fn end(input: Input<'_>, how: Transaction) -> Parsed<'_, Statement> {
    Ok((input.flag("WORK").0, statement(how)))
}

pub(super) fn set_autocommit(input: Input<'_>) -> Parsed<'_, Statement> {
    one_of(&[("TRUE", true), ("FALSE", false)]).map(|on| statement(Transaction::SetAutocommit(on))).parse(input)
}

pub(super) fn abort(input: Input<'_>, kind: fn(Vec<u64>) -> Transaction) -> Parsed<'_, Statement> {
    let (input, (first, rest)) = (integer, repeat(preceded(flag(","), integer))).parse(input)?;
    Ok((input, statement(kind([first].into_iter().chain(rest).collect()))))
}

pub(super) fn lock(input: Input<'_>) -> Parsed<'_, Statement> {
    (lock_target, one_of(&[("SHARED", false), ("EXCLUSIVE", true)]))
        .map(|(target, exclusive)| statement(Transaction::Lock { target, exclusive }))
        .parse(input)
}

pub(super) fn unlock(input: Input<'_>) -> Parsed<'_, Statement> {
    lock_target.map(|target| statement(Transaction::Unlock(target))).parse(input)
}

fn lock_target(input: Input<'_>) -> Parsed<'_, LockTarget> {
    alt((
        preceded("TABLE", table_partition).map(LockTarget::Table),
        preceded(alt(("DATABASE", "SCHEMA")), unreserved_name).map(LockTarget::Database),
    ))
    .parse(input)
}

fn statement(transaction: Transaction) -> Statement {
    Statement::Transaction(Box::new(transaction))
}

/// What follows `SHOW COMPACTIONS`.
pub(super) fn show_compactions(input: Input<'_>) -> Parsed<'_, Show> {
    let (input, (id, database)) =
        (clause("COMPACTIONID =", integer), opt(preceded(alt(("DATABASE", "SCHEMA")), unreserved_name)))
            .parse(input)?;
    // `POOL`, `TYPE` and `STATUS` are names too, unless a string follows.
    let has_target = database.is_none() && input.next().kind() != Kind::String;
    let (input, target) = if has_target { opt(table_partition).parse(input)? } else { (input, None) };
    let (input, (pool, kind, status, order_by, limit)) = (
        clause("POOL", string),
        clause("TYPE", string),
        clause("STATUS", string),
        list_clause("ORDER BY", list(order_item)),
        limit,
    )
        .parse(input)?;
    let show = ShowCompactions { id, database, target, pool, kind, status, order_by, limit };
    Ok((input, Show::Compactions(Box::new(show))))
}
