//! The parser's place in the token slice, and the state that all rules share.

use std::cell::{Cell, RefCell};

use nom::error::{ErrorKind, ParseError};
use nom::{Mode, OutputMode, PResult, Parser};

use super::mismatch::Misses;
use crate::keyword::Keyword;
use crate::token::{Kind, Token};
use crate::{Error, MAX_EXPRESSION_HEIGHT, MAX_NESTING, Span};

/// A rule did not match. The details are in the [`Context`], which keeps results small.
#[derive(Debug)]
pub(super) struct Miss;

pub(super) type Fallible<T> = Result<T, nom::Err<Miss>>;
pub(super) type Parsed<'a, T> = Fallible<(Input<'a>, T)>;

impl ParseError<Input<'_>> for Miss {
    fn from_error_kind(_: Input<'_>, _: ErrorKind) -> Self {
        Self
    }

    fn append(_: Input<'_>, _: ErrorKind, other: Self) -> Self {
        other
    }
}

pub(super) struct Context<'a> {
    tokens: &'a [Token<'a>],
    nesting: Cell<usize>,
    /// The height of the tallest finished operand of the expression being parsed.
    height: Cell<usize>,
    misses: Option<RefCell<Misses>>,
    refusal: Cell<Option<Error>>,
}

impl<'a> Context<'a> {
    pub(super) fn new(tokens: &'a [Token<'a>]) -> Self {
        Self { tokens, nesting: Cell::new(0), height: Cell::new(0), misses: None, refusal: Cell::new(None) }
    }

    pub(super) fn noting_misses(tokens: &'a [Token<'a>]) -> Self {
        Self { misses: Some(RefCell::default()), ..Self::new(tokens) }
    }

    pub(super) fn start(&self) -> Input<'_> {
        Input { context: self, at: 0 }
    }

    pub(super) fn into_error(self) -> Error {
        self.refusal.take().unwrap_or_else(|| self.misses.unwrap_or_default().take().into_error(self.tokens))
    }
}

/// The tokens from one on. It never moves past [`Kind::End`].
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    context: &'a Context<'a>,
    at: usize,
}

impl<'a> Input<'a> {
    pub(super) fn token(self) -> &'a Token<'a> {
        &self.context.tokens[self.at]
    }

    pub(super) fn kind(self) -> Kind {
        self.token().kind
    }

    pub(super) fn keyword(self) -> Keyword {
        self.token().keyword
    }

    pub(super) fn next(self) -> Self {
        self.moved_to(self.at + 1)
    }

    /// Past this token, or past the whole group if it is `(`.
    pub(super) fn past_group(self) -> Self {
        if self.kind() == Kind::Open { self.moved_to(self.token().close as usize).next() } else { self.next() }
    }

    fn moved_to(self, at: usize) -> Self {
        Self { at: at.min(self.context.tokens.len() - 1), ..self }
    }

    /// The tokens that were read since `start`.
    pub(super) fn tokens_since(self, start: Self) -> &'a [Token<'a>] {
        &self.context.tokens[start.at..self.at]
    }

    pub(super) fn span_since(self, start: Self) -> Span {
        start.token().span().to(self.tokens_since(start).last().unwrap_or(start.token()).span())
    }

    /// Past the space-separated words and marks of `phrase`, or else the place and the part that did not match.
    #[inline]
    fn follow(mut self, mut phrase: &'static str) -> Result<Self, (Self, &'static str)> {
        loop {
            let text = self.token().text.as_bytes();
            match phrase.as_bytes().split_at_checked(text.len()) {
                Some((word, [])) if word.eq_ignore_ascii_case(text) => return Ok(self.next()),
                Some((word, [b' ', ..])) if word.eq_ignore_ascii_case(text) => phrase = &phrase[text.len() + 1..],
                _ => return Err((self, phrase)),
            }
            self = self.next();
        }
    }

    /// Past `phrase` if it is here. A miss is left out of error messages.
    #[inline]
    pub(super) fn past(self, phrase: &'static str) -> Option<Self> {
        self.follow(phrase).ok()
    }

    pub(super) fn sees(self, phrase: &'static str) -> bool {
        self.past(phrase).is_some()
    }

    /// Past `phrase`, which must be here.
    #[inline]
    pub(super) fn expect(self, phrase: &'static str) -> Fallible<Self> {
        self.follow(phrase).or_else(|(place, rest)| place.miss(rest))
    }

    /// Past `phrase` if it is here, and whether it is.
    #[inline]
    pub(super) fn flag(self, phrase: &'static str) -> (Self, bool) {
        self.expect(phrase).map_or((self, false), |rest| (rest, true))
    }

    /// Fails, since `expected` is not here.
    #[inline]
    pub(super) fn miss<T>(self, expected: &'static str) -> Fallible<T> {
        if let Some(misses) = &self.context.misses {
            misses.borrow_mut().note(self.at, expected);
        }
        Err(nom::Err::Error(Miss))
    }

    /// Notes that this word is taken for an alias, which is how a misspelt clause keyword shows.
    pub(super) fn note_alias(self) {
        if let Some(misses) = &self.context.misses {
            misses.borrow_mut().last_alias = Some(self.at);
        }
    }

    /// Ends the parse with this error.
    #[cold]
    pub(super) fn refuse<T>(self, error: Error) -> Fallible<T> {
        self.context.refusal.set(Some(error));
        Err(nom::Err::Failure(Miss))
    }

    /// Ends the parse, since what was read since `start` breaks a rule.
    pub(super) fn invalid<T>(self, start: Self, reason: impl Into<String>) -> Fallible<T> {
        self.refuse(Error::Invalid { reason: reason.into(), span: self.span_since(start) })
    }

    /// Runs a rule one level deeper. Every cycle in the grammar passes here, and nothing backtracks out of it.
    pub(super) fn nested<T>(self, rule: impl FnOnce(Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        let Context { nesting, height, .. } = self.context;
        if nesting.get() > MAX_NESTING {
            return self.refuse(Error::TooDeep { span: self.token().span() });
        }
        nesting.update(|levels| levels + 1);
        let tallest_sibling = height.replace(0);
        let parsed = rule(self).map_err(|_| nom::Err::Failure(Miss));
        height.update(|own| own.max(tallest_sibling));
        nesting.update(|levels| levels - 1);
        parsed
    }

    /// Counts an operator, here, on top of the operands read so far at this level.
    pub(super) fn stack_operator(self) -> Fallible<()> {
        self.context.height.update(|height| height + 1);
        if self.context.height.get() > MAX_EXPRESSION_HEIGHT {
            return self.refuse(Error::ChainTooLong { span: self.token().span() });
        }
        Ok(())
    }
}

impl<'a> Parser<Input<'a>> for &'static str {
    type Output = ();
    type Error = Miss;

    #[inline]
    fn process<M: OutputMode>(&mut self, input: Input<'a>) -> PResult<M, Input<'a>, (), Miss> {
        match input.expect(self) {
            Ok(rest) => Ok((rest, M::Output::bind(|| ()))),
            Err(_) => Err(nom::Err::Error(M::Error::bind(|| Miss))),
        }
    }
}
