//! Text to tokens.

use crate::ast::BinaryOp;
use crate::keyword::Keyword;
use crate::{Error, MAX_NESTING, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    Backquoted,
    String,
    Number,
    /// The `_UTF-8` before a string or hexadecimal digits.
    Charset,
    /// A `/*+ ... */` straight after `SELECT`. Anywhere else it is a comment.
    Hint,
    Operator(BinaryOp),
    Open,
    Close,
    Comma,
    Dot,
    OpenBracket,
    Bang,
    Tilde,
    Question,
    /// A mark that is only ever asked for by its text.
    Mark,
    /// Stands after the last token, and replaces a last `;`.
    End,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Token<'a> {
    pub(crate) text: &'a str,
    pub(crate) start: u32,
    /// For `(`, the index of its `)`, which lets the parser look past it without backtracking.
    pub(crate) close: u32,
    pub(crate) kind: Kind,
    pub(crate) keyword: Keyword,
}

impl Token<'_> {
    pub(crate) fn span(&self) -> Span {
        Span::new(self.start, self.start + self.text.len() as u32)
    }
}

/// The tokens of `text`, of which the last and no other is [`Kind::End`].
pub(crate) fn tokenize(text: &str) -> Result<Vec<Token<'_>>, Error> {
    u32::try_from(text.len()).map_err(|_| Error::TooLong)?;
    let mut tokens: Vec<Token<'_>> = Vec::with_capacity((text.len() / 4).min(4096) + 2);
    let mut open = Vec::new();
    let mut at = 0;
    loop {
        let after_select = tokens.last().is_some_and(|token| token.keyword == Keyword::Select);
        at = skip_blanks(text, at, after_select)?;
        if at == text.len() {
            break;
        }
        let (kind, end) = scan(text, at)?;
        let text = &text[at..end];
        let keyword = if kind == Kind::Word { Keyword::of(text) } else { Keyword::None };
        match kind {
            Kind::Open if open.len() > MAX_NESTING => return Err(Error::TooDeep { span: span(at, end) }),
            Kind::Open => open.push(tokens.len()),
            Kind::Close if let Some(opener) = open.pop() => tokens[opener].close = tokens.len() as u32,
            _ => {}
        }
        tokens.push(Token { text, start: at as u32, close: u32::MAX, kind, keyword });
        at = end;
    }
    tokens.pop_if(|token| token.text == ";");
    let start = tokens.last().map_or(0, |token| token.span().end);
    tokens.push(Token { text: "", start, close: u32::MAX, kind: Kind::End, keyword: Keyword::None });
    Ok(tokens)
}

/// The offset of the first thing from `at` on that is neither white space nor a comment.
#[inline]
pub(crate) fn skip_blanks(text: &str, mut at: usize, stop_at_hint: bool) -> Result<usize, Error> {
    let bytes = text.as_bytes();
    loop {
        at = match bytes[at..] {
            [b' ' | b'\t' | b'\r' | b'\n' | b'\x0C', ..] => at + 1,
            [b'-', b'-', ..] => run(bytes, at, |byte| byte != b'\n' && byte != b'\r'),
            [b'/', b'*', b'+', ..] if stop_at_hint => return Ok(at),
            [b'/', b'*', ..] => comment_end(bytes, at)?,
            [0xEF, 0xBB, 0xBF, ..] if at == 0 => 3,
            _ => return Ok(at),
        }
    }
}

/// The kind and the end of the token that starts at `at`.
#[inline]
fn scan(text: &str, at: usize) -> Result<(Kind, usize), Error> {
    let bytes = text.as_bytes();
    let operator = |op, length| (Kind::Operator(op), at + length);
    Ok(match bytes[at..] {
        [b'a'..=b'z' | b'A'..=b'Z', ..] => (Kind::Word, run(bytes, at, is_word_byte)),
        [b'_', ..] => charset_or_word(bytes, at),
        // `db.2024_sales` and `t.1d` are names.
        [b'0'..=b'9', ..] if at > 0 && bytes[at - 1] == b'.' => (Kind::Word, run(bytes, at, is_word_byte)),
        [b'0'..=b'9', ..] => number_or_word(bytes, at),
        [b'.', b'0'..=b'9', ..] if !ends_in_operand(&bytes[..at]) => number_or_word(bytes, at),
        [b'\'' | b'"', ..] => (Kind::String, string_end(bytes, at)?),
        [b'`', ..] => (Kind::Backquoted, backquoted_end(bytes, at)?),
        [b'/', b'*', ..] => (Kind::Hint, comment_end(bytes, at)?),
        [b'(', ..] => (Kind::Open, at + 1),
        [b')', ..] => (Kind::Close, at + 1),
        [b',', ..] => (Kind::Comma, at + 1),
        [b'.', ..] => (Kind::Dot, at + 1),
        [b'[', ..] => (Kind::OpenBracket, at + 1),
        [b']' | b':' | b';', ..] => (Kind::Mark, at + 1),
        [b'<', b'=', b'>', ..] => operator(BinaryOp::NullSafeEq, 3),
        [b'<', b'=', ..] => operator(BinaryOp::LtEq, 2),
        [b'>', b'=', ..] => operator(BinaryOp::GtEq, 2),
        [b'<', b'>', ..] | [b'!', b'=', ..] => operator(BinaryOp::NotEq, 2),
        [b'=', b'=', ..] => operator(BinaryOp::Eq, 2),
        [b'|', b'|', ..] => operator(BinaryOp::Concat, 2),
        [b'=', ..] => operator(BinaryOp::Eq, 1),
        [b'<', ..] => operator(BinaryOp::Lt, 1),
        [b'>', ..] => operator(BinaryOp::Gt, 1),
        [b'+', ..] => operator(BinaryOp::Add, 1),
        [b'-', ..] => operator(BinaryOp::Subtract, 1),
        [b'*', ..] => operator(BinaryOp::Multiply, 1),
        [b'/', ..] => operator(BinaryOp::Divide, 1),
        [b'%', ..] => operator(BinaryOp::Modulo, 1),
        [b'&', ..] => operator(BinaryOp::BitAnd, 1),
        [b'|', ..] => operator(BinaryOp::BitOr, 1),
        [b'^', ..] => operator(BinaryOp::BitXor, 1),
        [b'!', ..] => (Kind::Bang, at + 1),
        [b'~', ..] => (Kind::Tilde, at + 1),
        [b'?', ..] => (Kind::Question, at + 1),
        _ => return path_step(text, at),
    })
}

/// The `$elem$`, `$key$` and `$value$` of `DESCRIBE`. Anything else that gets here is an error.
#[cold]
fn path_step(text: &str, at: usize) -> Result<(Kind, usize), Error> {
    let rest = &text[at..];
    let is_there = |step: &&str| rest.get(..step.len()).is_some_and(|start| start.eq_ignore_ascii_case(step));
    if let Some(step) = ["$elem$", "$key$", "$value$"].into_iter().find(is_there) {
        return Ok((Kind::Word, at + step.len()));
    }
    if let Some(name) = crate::variables::reference_at(rest) {
        return Err(Error::UnsetVariable { name: name.into(), span: span(at, at + name.len() + "${}".len()) });
    }
    let character = rest.chars().next().unwrap_or_default();
    Err(Error::Character { character, span: span(at, at + character.len_utf8()) })
}

pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn ends_in_operand(before: &[u8]) -> bool {
    before.last().is_some_and(|&byte| is_word_byte(byte) || matches!(byte, b')' | b']' | b'`'))
}

/// The end of the bytes from `at` on that pass the test.
fn run(bytes: &[u8], at: usize, test: impl Fn(u8) -> bool) -> usize {
    bytes[at..].iter().position(|&byte| !test(byte)).map_or(bytes.len(), |length| at + length)
}

/// Hive's names may start with a digit, so `1e3` and `10L` are numbers while `1e3x` and `10M` are words.
fn number_or_word(bytes: &[u8], at: usize) -> (Kind, usize) {
    let digits = |from| run(bytes, from, |byte| byte.is_ascii_digit());
    let whole = digits(at);
    let mantissa = if bytes.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    let number = match bytes[mantissa..] {
        [b'e' | b'E', b'0'..=b'9', ..] => digits(mantissa + 1),
        [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(mantissa + 2),
        _ => mantissa,
    };
    let end = run(bytes, number, is_word_byte);
    match bytes[number..end] {
        [] | [b'd' | b'D'] | [b'b' | b'B', b'd' | b'D'] => (Kind::Number, end),
        [b'y' | b'Y' | b's' | b'S' | b'l' | b'L'] if number == whole => (Kind::Number, end),
        _ if bytes[at..number].iter().copied().all(is_word_byte) => (Kind::Word, end),
        _ => (Kind::Number, number),
    }
}

fn charset_or_word(bytes: &[u8], at: usize) -> (Kind, usize) {
    // Bounded, so that `_a-_b-_c...` is not scanned again from each name.
    let near = &bytes[..bytes.len().min(at + 40)];
    let name = run(near, at, |byte| is_word_byte(byte) || byte == b'-');
    match near[run(near, name, |byte| byte.is_ascii_whitespace())..] {
        [b'\'' | b'"', ..] | [b'0', b'x' | b'X', ..] if near[name - 1] != b'-' => (Kind::Charset, name),
        _ => (Kind::Word, run(bytes, at, is_word_byte)),
    }
}

fn string_end(bytes: &[u8], start: usize) -> Result<usize, Error> {
    let mut at = start + 1;
    while let Some(&byte) = bytes.get(at) {
        if byte == bytes[start] {
            return Ok(at + 1);
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    Err(Error::Unclosed { what: "string", span: span(start, start + 1) })
}

fn backquoted_end(bytes: &[u8], start: usize) -> Result<usize, Error> {
    let mut at = start;
    while bytes.get(at) == Some(&b'`') {
        at = run(bytes, at + 1, |byte| byte != b'`') + 1;
    }
    if at > bytes.len() { Err(Error::Unclosed { what: "backquote", span: span(start, start + 1) }) } else { Ok(at) }
}

/// Block comments nest in Hive.
fn comment_end(bytes: &[u8], start: usize) -> Result<usize, Error> {
    let (mut at, mut depth) = (start + 2, 1);
    while depth > 0 {
        (at, depth) = match bytes[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            [] => return Err(Error::Unclosed { what: "comment", span: span(start, start + 2) }),
            _ => (at + 1, depth),
        };
    }
    Ok(at)
}

pub(crate) fn span(start: usize, end: usize) -> Span {
    Span::new(start as u32, end as u32)
}
