//! The statements about the trash and about backups.

use nom::Parser;
use nom::branch::alt;
use nom::sequence::{preceded, terminated};

use super::combinator::clause;
use super::input::{Input, Parsed};
use super::literal::{integer, string};
use crate::ast::{Recovery, Statement};

pub(super) fn restore(input: Input<'_>) -> Parsed<'_, Statement> {
    let trash = preceded("TRASH", integer).map(Recovery::RestoreTrash);
    alt((trash, preceded("CATALOG FROM", string).map(Recovery::RestoreCatalog))).map(Statement::Recovery).parse(input)
}

pub(super) fn purge_trash(input: Input<'_>) -> Parsed<'_, Statement> {
    let by_age = clause("OLDER THAN", terminated(integer, alt(("DAYS", "DAY")))).map(Recovery::PurgeTrash);
    alt((integer.map(Recovery::PurgeTrashEntry), by_age)).map(Statement::Recovery).parse(input)
}

pub(super) fn back_up(input: Input<'_>) -> Parsed<'_, Statement> {
    string.map(Recovery::BackUpCatalog).map(Statement::Recovery).parse(input)
}
