//! Constructs that are known by their first words and kept as tokens.

use super::input::{Input, Miss, Parsed};
use crate::ast::{AlterAction, Opaque, Statement};
use crate::token::Kind;

/// Each is both the first words of a statement and its name. Longer ones stand before their beginnings.
#[rustfmt::skip]
const ADMINISTRATIVE: &[&str] = &[
    "ALTER CATALOG", "ALTER CONNECTOR", "ALTER INDEX", "ALTER POOL", "ALTER RESOURCE PLAN", "ALTER SCHEDULED QUERY",
    "ALTER TRIGGER", "ALTER APPLICATION MAPPING", "ALTER GROUP MAPPING", "ALTER USER MAPPING", "COMPILE",
    "CREATE APPLICATION MAPPING", "CREATE CATALOG", "CREATE CONNECTOR", "CREATE GROUP MAPPING", "CREATE INDEX",
    "CREATE POOL", "CREATE REMOTE DATABASE", "CREATE REMOTE SCHEMA", "CREATE RESOURCE PLAN", "CREATE SCHEDULED QUERY",
    "CREATE TRIGGER", "CREATE USER MAPPING", "DISABLE WORKLOAD MANAGEMENT", "DROP APPLICATION MAPPING", "DROP CATALOG",
    "DROP CONNECTOR", "DROP GROUP MAPPING", "DROP INDEX", "DROP POOL", "DROP RESOURCE PLAN", "DROP SCHEDULED QUERY",
    "DROP TRIGGER", "DROP USER MAPPING", "ENABLE WORKLOAD MANAGEMENT", "EXECUTE", "KILL QUERY", "OPTIMIZE TABLE",
    "PREPARE", "REPL DUMP", "REPL LOAD", "REPL STATUS", "REPLACE ACTIVE RESOURCE PLAN", "REPLACE RESOURCE PLAN",
    "SHOW CATALOGS", "SHOW CONNECTORS", "SHOW FORMATTED INDEX", "SHOW FORMATTED INDEXES", "SHOW INDEX", "SHOW INDEXES",
    "SHOW RESOURCE PLAN", "SHOW RESOURCE PLANS",
];

/// The same for what follows `ALTER TABLE name`.
#[rustfmt::skip]
const ALTER_ACTIONS: &[&str] = &[
    "CONVERT TO", "CREATE BRANCH", "CREATE OR REPLACE BRANCH", "CREATE OR REPLACE TAG", "CREATE TAG", "DISABLE NO_DROP",
    "DISABLE OFFLINE", "DROP BRANCH", "DROP TAG", "ENABLE NO_DROP", "ENABLE OFFLINE", "EXECUTE", "RENAME BRANCH",
    "REPLACE BRANCH", "REPLACE TAG", "SET PARTITION SPEC", "SET WRITE",
];

fn opaque(name: &'static str, start: Input<'_>, rest: Input<'_>) -> Opaque {
    Opaque { name, tokens: rest.tokens_since(start).iter().map(|token| token.text.to_owned()).collect() }
}

/// Everything up to the end of the statement.
fn rest_of_statement<'a>(name: &'static str, start: Input<'a>) -> (Input<'a>, Opaque) {
    let mut rest = start;
    while rest.kind() != Kind::End && !rest.sees(";") {
        rest = rest.next();
    }
    (rest, opaque(name, start, rest))
}

pub(super) fn as_administrative<'a>(name: &'static str, start: Input<'a>) -> Parsed<'a, Statement> {
    let (rest, opaque) = rest_of_statement(name, start);
    Ok((rest, Statement::Administrative(opaque)))
}

pub(super) fn administrative(input: Input<'_>) -> Parsed<'_, Statement> {
    first_seen(input, ADMINISTRATIVE).map(|(rest, opaque)| (rest, Statement::Administrative(opaque)))
}

pub(super) fn unsupported_alter_action(input: Input<'_>) -> Parsed<'_, AlterAction> {
    first_seen(input, ALTER_ACTIONS).map(|(rest, opaque)| (rest, AlterAction::Unsupported(opaque)))
}

/// An error message offers none of these, since they cannot be run.
fn first_seen<'a>(input: Input<'a>, names: &[&'static str]) -> Parsed<'a, Opaque> {
    names.iter().find(|name| input.sees(name)).map(|name| rest_of_statement(name, input)).ok_or(nom::Err::Error(Miss))
}
