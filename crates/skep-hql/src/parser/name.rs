//! Names and aliases.

use nom::Parser;
use nom::combinator::cut;

use super::combinator::clause;
use super::input::{Input, Parsed};
use crate::ast::{Ident, ObjectName};
use crate::keyword::{Keyword, Reservation};
use crate::token::Kind;

/// Any word or backquoted name, for places where nothing but a name can stand.
pub(super) fn name(input: Input<'_>) -> Parsed<'_, Ident> {
    let token = input.token();
    let value = match token.kind {
        Kind::Word => token.text.to_owned(),
        Kind::Backquoted if token.text == "``" => return input.next().invalid(input, "a name cannot be empty"),
        Kind::Backquoted => token.text[1..token.text.len() - 1].replace("``", "`"),
        _ => return input.miss("a name"),
    };
    Ok((input.next(), Ident { value, span: token.span() }))
}

/// A name that is not the keyword of whatever could come instead.
pub(super) fn unreserved_name(input: Input<'_>) -> Parsed<'_, Ident> {
    if is_unreserved_name(input) { name(input) } else { input.miss("a name") }
}

pub(super) fn is_unreserved_name(input: Input<'_>) -> bool {
    match input.kind() {
        Kind::Word => input.keyword().reservation() != Reservation::Reserved && !begins_clause(input),
        kind => kind == Kind::Backquoted,
    }
}

/// Whether a word that could be a name is shown by the next token to be a keyword.
fn begins_clause(input: Input<'_>) -> bool {
    use Keyword::{By, Cluster, Distribute, Group, Limit, Order, Partition, Sort};
    match input.keyword() {
        Cluster | Distribute | Group | Order | Partition | Sort => input.next().keyword() == By,
        Limit => input.next().kind() == Kind::Number,
        _ => false,
    }
}

/// `[database.]name`.
pub(super) fn object_name(input: Input<'_>) -> Parsed<'_, ObjectName> {
    let (input, first) = unreserved_name(input)?;
    let Some(input) = input.past(".") else { return Ok((input, ObjectName { database: None, name: first })) };
    let (input, name) = cut(name).parse(input)?;
    Ok((input, ObjectName { database: Some(first), name }))
}

/// `[[AS] alias]`.
pub(super) fn alias(input: Input<'_>) -> Parsed<'_, Option<Ident>> {
    if input.keyword() == Keyword::As {
        return clause("AS", name_after_as).parse(input);
    }
    if input.keyword().reservation() != Reservation::Free || !is_unreserved_name(input) {
        return Ok((input, None));
    }
    input.note_alias();
    name.map(Some).parse(input)
}

/// Any word will do, except that `SELECT a AS FROM t` lacks its alias.
fn name_after_as(input: Input<'_>) -> Parsed<'_, Ident> {
    let next = input.next();
    if input.keyword() == Keyword::From && is_unreserved_name(next) { input.miss("a name") } else { name(input) }
}
