/// The unread rest of a value's text.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl<'a> Cursor<'a> {
    /// Takes this byte if it is next.
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        self.expect(byte).is_some()
    }

    pub(super) fn expect(&mut self, byte: u8) -> Option<()> {
        self.0 = self.0.strip_prefix(&[byte])?;
        Some(())
    }

    /// Takes an optional sign, and says whether it was a minus.
    pub(super) fn sign(&mut self) -> bool {
        !self.eat(b'+') && self.eat(b'-')
    }

    /// Takes all the digits that come next, perhaps none.
    pub(super) fn digits(&mut self) -> &'a [u8] {
        let digits;
        (digits, self.0) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_digit()).count());
        digits
    }

    /// Takes all the digits that come next, of which there must be from `fewest` to `most`.
    pub(super) fn number(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let digits = self.digits();
        (fewest..=most).contains(&digits.len()).then_some(())?;
        magnitude(digits)?.try_into().ok()
    }

    pub(super) fn end(self) -> Option<()> {
        self.0.is_empty().then_some(())
    }
}

/// The number that these digits spell, unless it overflows.
pub(super) fn magnitude(digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0')))
}

/// The nanoseconds in the digits after a point. Any past the ninth are dropped.
pub(super) fn fraction_nanos(digits: &[u8]) -> u32 {
    (0..9).fold(0, |sum, place| sum * 10 + digits.get(place).map_or(0, |digit| u32::from(digit - b'0')))
}
