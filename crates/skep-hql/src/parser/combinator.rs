//! The shapes that recur in the grammar.

use nom::Parser;
use nom::combinator::{cut, opt};
use nom::sequence::{delimited, preceded};

use super::input::{Input, Miss, Parsed};

/// A parser over tokens.
pub(super) trait Rule<'a, T>: Parser<Input<'a>, Output = T, Error = Miss> {}

impl<'a, T, P: Parser<Input<'a>, Output = T, Error = Miss>> Rule<'a, T> for P {}

/// Whether `phrase` is here.
pub(super) fn flag<'a>(phrase: &'static str) -> impl Rule<'a, bool> {
    move |input: Input<'a>| Ok(input.flag(phrase))
}

/// An optional clause: once `phrase` is seen, `body` must follow.
pub(super) fn clause<'a, T>(phrase: &'static str, body: impl Rule<'a, T>) -> impl Rule<'a, Option<T>> {
    opt(preceded(phrase, cut(body)))
}

/// An optional clause whose absence is an empty list.
pub(super) fn list_clause<'a, T>(phrase: &'static str, body: impl Rule<'a, Vec<T>>) -> impl Rule<'a, Vec<T>> {
    clause(phrase, body).map(Option::unwrap_or_default)
}

/// The value of the first phrase that is here.
pub(super) fn one_of<'a, T: Copy>(choices: &'static [(&'static str, T)]) -> impl Rule<'a, T> {
    move |input: Input<'a>| {
        let found = choices.iter().find_map(|&(phrase, value)| Some((input.expect(phrase).ok()?, value)));
        found.ok_or(nom::Err::Error(Miss))
    }
}

/// One or more items between commas. Unlike in `separated_list1`, an item must follow a comma.
pub(super) fn list<'a, T>(mut item: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    move |mut input: Input<'a>| {
        let mut items = Vec::new();
        loop {
            match item.parse(input) {
                Ok((rest, value)) => {
                    items.push(value);
                    let (rest, more) = rest.flag(",");
                    if !more {
                        return Ok((rest, items));
                    }
                    input = rest;
                }
                Err(miss) if items.is_empty() => return Err(miss),
                Err(_) => return Err(nom::Err::Failure(Miss)),
            }
        }
    }
}

/// `item` as often as it is there. Unlike `many0`, this allocates nothing for none.
pub(super) fn repeat<'a, T>(item: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    let mut item = opt(item);
    move |mut input: Input<'a>| -> Parsed<'a, Vec<T>> {
        let mut items = Vec::new();
        while let (rest, Some(value)) = item.parse(input)? {
            items.push(value);
            input = rest;
        }
        Ok((input, items))
    }
}

pub(super) fn parenthesized<'a, T>(inner: impl Rule<'a, T>) -> impl Rule<'a, T> {
    delimited("(", inner, ")")
}

/// A [`list`] in parentheses.
pub(super) fn tuple_of<'a, T>(item: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    parenthesized(list(item))
}

/// A [`tuple_of`] whose absence is an empty list.
pub(super) fn optional_tuple_of<'a, T>(item: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    list_clause("(", (list(item), ")").map(|(items, ())| items))
}
