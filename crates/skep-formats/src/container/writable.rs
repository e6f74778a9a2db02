//! Hadoop's `Writable` encodings of numbers and strings.

/// The bytes that are left to read. Each method gives `None` if they do not hold what it wants.
pub(crate) struct Unread<'a>(pub(crate) &'a [u8]);

impl<'a> Unread<'a> {
    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    /// A `VLong`: a number from -112 to 127 is its byte, and any other follows a byte for its sign and size.
    #[inline(always)]
    pub(crate) fn number(&mut self) -> Option<i64> {
        let first = self.0.split_off_first()?.cast_signed();
        if first >= -112 {
            return Some(first.into());
        }
        let size = number_size(first.cast_unsigned()) - 1;
        let word = self.0.first_chunk().map(|word| u64::from_be_bytes(*word) >> (64 - 8 * size));
        let bytes = self.take(size)?;
        let value = word.unwrap_or_else(|| bytes.iter().fold(0, |value, byte| value << 8 | u64::from(*byte)));
        Some((if first < -120 { !value } else { value }).cast_signed())
    }

    /// A `VInt` that is not negative.
    #[inline]
    pub(crate) fn length(&mut self) -> Option<usize> {
        i32::try_from(self.number()?).ok()?.try_into().ok()
    }

    /// A `Text`: a length and so many bytes.
    #[inline]
    pub(crate) fn text(&mut self) -> Option<&'a [u8]> {
        self.length().and_then(|length| self.take(length))
    }

    /// A `BytesWritable`: four bytes of length and so many bytes.
    #[inline]
    pub(crate) fn bytes(&mut self) -> Option<&'a [u8]> {
        self.array().and_then(|length| self.take(u32::from_be_bytes(length) as usize))
    }

    /// What `read` finds in these bytes, if it uses them all.
    #[inline(always)]
    pub(crate) fn whole<T>(bytes: &'a [u8], read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut unread = Self(bytes);
        read(&mut unread).filter(|_| unread.0.is_empty())
    }
}

/// The size of the `VLong` that starts with this byte.
#[inline]
pub(crate) fn number_size(first: u8) -> usize {
    match first.cast_signed() {
        -112.. => 1,
        first @ -120.. => (-111 - first) as usize,
        first => (-119 - first) as usize,
    }
}

#[inline]
pub(crate) fn write_number(out: &mut Vec<u8>, value: i64) {
    if (-112..=127).contains(&value) {
        return out.push(value as u8);
    }
    let (base, magnitude) = if value < 0 { (-120, !value) } else { (-112, value) };
    let size = 8 - magnitude.leading_zeros() as usize / 8;
    out.push((base - size as i8).cast_unsigned());
    let end = out.len() + size;
    out.extend_from_slice(&(magnitude << (64 - 8 * size)).to_be_bytes());
    out.truncate(end);
}

#[inline]
pub(crate) fn write_length(out: &mut Vec<u8>, length: usize) {
    write_number(out, length as i64);
}

#[inline]
pub(crate) fn write_text(out: &mut Vec<u8>, bytes: &[u8]) {
    write_length(out, bytes.len());
    out.extend_from_slice(bytes);
}

/// A length as four bytes.
#[inline]
pub(crate) fn int(length: usize) -> [u8; 4] {
    (length as u32).to_be_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_hadoops_bytes_and_come_back() {
        let bytes = |value| {
            let mut bytes = Vec::new();
            write_number(&mut bytes, value);
            bytes
        };
        assert_eq!([127, 128, -112, -113, 529].map(bytes).concat(), b"\x7f\x8f\x80\x90\x87\x70\x8e\x02\x11");
        for value in (0..64).flat_map(|bits| [i64::MAX >> bits, i64::MIN >> bits]) {
            assert_eq!(Unread::whole(&bytes(value), Unread::number), Some(value));
            assert_eq!(Unread(&[bytes(value), vec![7; 9]].concat()).number(), Some(value));
        }
    }
}
