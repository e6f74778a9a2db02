//! Column definitions and constraints.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::sequence::preceded;

use super::combinator::{Rule, clause, one_of, parenthesized, repeat, tuple_of};
use super::expr::{expression, tighter_than};
use super::input::{Input, Parsed};
use super::literal::string;
use super::name::{name, object_name};
use super::types::data_type;
use crate::ast::{ColumnDef, Constraint, ConstraintKind, Ident};
use crate::precedence::Precedence;

pub(super) fn column(input: Input<'_>) -> Parsed<'_, ColumnDef> {
    let (input, (name, hive_type, mut constraints, comment)) =
        (name, data_type, repeat(column_constraint), clause("COMMENT", string)).parse(input)?;
    let (input, after_comment) = repeat(column_constraint).parse(input)?;
    constraints.extend(after_comment);
    Ok((input, ColumnDef { name, hive_type, constraints, comment }))
}

fn column_constraint(input: Input<'_>) -> Parsed<'_, Constraint> {
    let kind = alt((
        "NOT NULL".map(|()| ConstraintKind::NotNull),
        "PRIMARY KEY".map(|()| ConstraintKind::PrimaryKey),
        "UNIQUE".map(|()| ConstraintKind::Unique),
        // It stops short of comparisons, so that `DEFAULT 1 NOT NULL` is two constraints.
        preceded("DEFAULT", |input| tighter_than(input, Precedence::Comparison)).map(ConstraintKind::Default),
        check,
        references,
    ));
    constraint(input, kind.map(|kind| (Vec::new(), kind)))
}

/// Whether a constraint starts here among columns, which may be named `check` or `constraint`.
pub(super) fn is_table_constraint(input: Input<'_>) -> bool {
    let unnamed = input.past("CONSTRAINT").map_or(input, Input::next);
    ["PRIMARY KEY (", "FOREIGN KEY (", "UNIQUE (", "CHECK ("].iter().any(|phrase| unnamed.sees(phrase))
}

pub(super) fn table_constraint(input: Input<'_>) -> Parsed<'_, Constraint> {
    let body = alt((
        preceded("PRIMARY KEY", tuple_of(name)).map(|columns| (columns, ConstraintKind::PrimaryKey)),
        preceded("UNIQUE", tuple_of(name)).map(|columns| (columns, ConstraintKind::Unique)),
        preceded("FOREIGN KEY", (tuple_of(name), references)),
        check.map(|kind| (Vec::new(), kind)),
    ));
    constraint(input, body)
}

/// The name before `body` and the options after it.
fn constraint<'a>(start: Input<'a>, body: impl Rule<'a, (Vec<Ident>, ConstraintKind)>) -> Parsed<'a, Constraint> {
    let (input, (name, (columns, kind))) = (clause("CONSTRAINT", name), body).parse(start)?;
    let (input, (enable, validate, rely)) = (
        opt(one_of(&[("ENABLE", true), ("DISABLE", false), ("ENFORCED", true), ("NOT ENFORCED", false)])),
        opt(one_of(&[("VALIDATE", true), ("NOVALIDATE", false)])),
        opt(one_of(&[("RELY", true), ("NORELY", false)])),
    )
        .parse(input)?;
    Ok((input, Constraint { name, kind, columns, enable, validate, rely, span: input.span_since(start) }))
}

fn check(input: Input<'_>) -> Parsed<'_, ConstraintKind> {
    preceded("CHECK", cut(parenthesized(expression))).map(ConstraintKind::Check).parse(input)
}

fn references(input: Input<'_>) -> Parsed<'_, ConstraintKind> {
    let (input, (table, columns)) = preceded("REFERENCES", (object_name, tuple_of(name))).parse(input)?;
    Ok((input, ConstraintKind::ForeignKey { table, columns }))
}
