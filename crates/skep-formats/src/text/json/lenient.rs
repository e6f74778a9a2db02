//! The looser grammar of OpenX's parser: single quotes or none, `=` and `;`, and commas to spare.

use crate::decode::json::{MAX_DEPTH, quote_from, unescape};
use crate::value::trim;

/// Appends the object or array that starts a line as JSON, and says whether there is one.
pub(super) fn respell(line: &[u8], out: &mut Vec<u8>) -> bool {
    Speller { rest: line, out }.containers().is_some()
}

struct Speller<'a> {
    rest: &'a [u8],
    out: &'a mut Vec<u8>,
}

impl Speller<'_> {
    /// The next byte that is no blank.
    fn peek(&mut self) -> Option<u8> {
        self.rest = &self.rest[self.rest.iter().position(|byte| *byte > b' ')?..];
        self.rest.first().copied()
    }

    fn eat(&mut self, any: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| any.contains(&byte));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn containers(&mut self) -> Option<()> {
        let mut closers = Vec::new();
        loop {
            let mut opened = false;
            match self.peek()? {
                open @ (b'{' | b'[') if closers.len() < MAX_DEPTH => {
                    opened = self.eat(&[open]);
                    self.out.push(open);
                    closers.push(if open == b'{' { b'}' } else { b']' });
                }
                b',' if closers.last() == Some(&b']') => self.out.extend_from_slice(b"null"),
                _ => self.scalar(false)?,
            }
            loop {
                let may_go_on = opened || self.eat(b",;");
                let closer = *closers.last()?;
                if !self.eat(&[closer]) {
                    may_go_on.then_some(())?;
                    break;
                }
                self.out.extend(closers.pop());
                opened = false;
                if closers.is_empty() {
                    return Some(());
                }
            }
            self.out.extend((!opened).then_some(b','));
            if closers.last() == Some(&b'}') {
                self.scalar(true)?;
                self.peek()?;
                self.rest = [&b":"[..], b"=>", b"="].iter().find_map(|colon| self.rest.strip_prefix(*colon))?;
                self.out.push(b':');
            }
        }
    }

    /// OpenX keeps a number as its text, so any bare word but three becomes a string.
    fn scalar(&mut self, is_key: bool) -> Option<()> {
        let first = self.peek()?;
        let start = self.out.len() + 1;
        if self.eat(b"\"'") {
            self.out.push(b'"');
            self.string(first)?;
        } else {
            let length =
                self.rest.iter().take_while(|byte| **byte >= b' ' && !b",:]}/\\\"[{;=#".contains(byte)).count();
            let word = Some(trim(self.rest.split_off(..length)?)).filter(|word| !word.is_empty())?;
            let literals = ["null", "true", "false"].into_iter();
            if let Some(literal) = literals.filter(|_| !is_key).find(|name| word.eq_ignore_ascii_case(name.as_bytes()))
            {
                self.out.extend_from_slice(literal.as_bytes());
                return Some(());
            }
            self.out.push(b'"');
            self.out.extend_from_slice(word);
        }
        quote_from(self.out, start);
        Some(())
    }

    /// Appends a string's characters, and passes its closing quote.
    fn string(&mut self, quote: u8) -> Option<()> {
        let mut length = 0;
        loop {
            length += match self.rest.get(length..)? {
                [b'\\', b'u', digits @ ..] if digits.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
                [b'\\', escaped, ..] if b"bfnrt\"'\\/".contains(escaped) => 2,
                [] | [b'\\' | b'\0' | b'\n' | b'\r', ..] => return None,
                [byte, ..] if *byte == quote => break,
                _ => 1,
            };
        }
        self.out.extend_from_slice(&unescape(&self.rest[..length]));
        self.rest = &self.rest[length + 1..];
        Some(())
    }
}
