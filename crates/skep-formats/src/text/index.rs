//! One pass of vector instructions that finds every field and line of a block.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64, u32x8};

use super::lines::Block;
use crate::blocks::Row;
use crate::decode::Span;

pub(super) const VECTOR: usize = 64;
/// Room in the index is made for this many bytes at a time, so that it grows with the fields and not the block.
const STRETCH: usize = 64 * VECTOR;

/// A bit for each byte of a vector that ends a field, and for each that ends a line.
pub(super) struct Marks {
    pub(super) delimiters: u64,
    pub(super) ends: u64,
}

/// Takes back the marks that a SerDe's escapes or quotes hide. It sees a block's vectors in order.
pub(super) trait Masker {
    fn mask<S: Simd>(&mut self, bytes: u8x64<S>, position: u32, marks: &mut Marks);
}

struct NoEscapes;

impl Masker for NoEscapes {
    #[inline(always)]
    fn mask<S: Simd>(&mut self, _: u8x64<S>, _: u32, _: &mut Marks) {}
}

struct Escapes {
    escape: u8,
    escape_next: u64,
    found: u64,
}

impl Masker for Escapes {
    #[inline(always)]
    fn mask<S: Simd>(&mut self, bytes: u8x64<S>, _: u32, marks: &mut Marks) {
        let escapes = bytes.simd_eq(self.escape).to_bitmask();
        self.found |= escapes;
        marks.delimiters &= !escaped_bytes(escapes, &mut self.escape_next);
    }
}

#[derive(Default)]
pub(super) struct Index {
    /// Where each field starts, which is one byte after the field before it ends.
    starts: Vec<u32>,
    /// For each line, the position of its first field in `starts`.
    lines: Vec<u32>,
    /// How many fields the shortest row has.
    pub(super) fewest_fields: u32,
    pub(super) ascii: bool,
    pub(super) has_escapes: bool,
}

impl Index {
    pub(super) fn build(&mut self, block: &Block, delimiter: u8, escape: Option<u8>, simd: Level, rows: &mut Vec<Row>) {
        if block.records.is_some() {
            return self.build_around_breaks(block, delimiter, escape, rows);
        }
        let Some(escape) = escape else { return self.build_masked(block, delimiter, &mut NoEscapes, simd, rows) };
        let mut escapes = Escapes { escape, escape_next: 0, found: 0 };
        self.build_masked(block, delimiter, &mut escapes, simd, rows);
        self.has_escapes = escapes.found != 0;
    }

    /// Indexes a block as if each line break that the masker leaves ended a row.
    pub(super) fn build_masked(
        &mut self,
        block: &Block,
        delimiter: u8,
        masker: &mut impl Masker,
        simd: Level,
        rows: &mut Vec<Row>,
    ) {
        let (lines, has_returns) = dispatch!(simd, simd => self.scan(simd, block, delimiter, masker));
        // The last vector may reach past the block.
        let lines = &self.lines[..lines];
        let lines = &lines[..lines.partition_point(|line| self.starts[*line as usize] as usize <= block.range.end)];
        rows.clear();
        rows.extend(lines.iter().zip(&lines[1..]).map(|(&first, &next)| Row { first, next }));
        if has_returns {
            // CR and LF each ended a line, so between the two of a pair there is an empty one.
            rows.retain(|row| {
                let start = self.starts[row.first as usize] as usize;
                start == block.range.start || block.bytes[start - 1..=start] != *b"\r\n"
            });
        }
        self.fewest_fields =
            dispatch!(simd, _simd => rows.iter().fold(u32::MAX, |fewest, row| fewest.min(row.next - row.first)));
    }

    /// Indexes records in which a line break is data.
    fn build_around_breaks(&mut self, block: &Block, delimiter: u8, escape: Option<u8>, rows: &mut Vec<Row>) {
        rows.clear();
        self.starts.clear();
        self.starts.push(block.range.start as u32);
        self.has_escapes = false;
        for record in block.lines() {
            let (first, mut escaped) = (self.starts.len() as u32 - 1, usize::MAX);
            let marks = memchr::memchr2_iter(delimiter, escape.unwrap_or(delimiter), &block.bytes[record.clone()]);
            for at in marks.map(|at| record.start + at) {
                if at != escaped && block.bytes[at] == delimiter {
                    self.starts.push(at as u32 + 1);
                } else if at != escaped {
                    (escaped, self.has_escapes) = (at + 1, true);
                }
            }
            self.starts.push(record.end as u32 + 1);
            rows.push(Row { first, next: self.starts.len() as u32 - 1 });
        }
        (self.fewest_fields, self.ascii) = (0, block.text().is_ascii());
    }

    /// Fills the index, and gives the number of entries in `lines` and whether there was a CR.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, block: &Block, delimiter: u8, masker: &mut impl Masker) -> (usize, bool) {
        let (mut fields, mut lines) = (1, 1);
        let (mut all_bits, mut all_returns) = (u8x64::splat(simd, 0), 0);
        let mut position = block.range.start as u32;
        let text = &block.bytes[block.range.start..][..block.range.len().next_multiple_of(VECTOR)];
        for stretch in text.chunks(STRETCH) {
            let starts = with_length(&mut self.starts, fields + stretch.len() + VECTOR);
            let line_starts = with_length(&mut self.lines, lines + stretch.len() + VECTOR);
            for bytes in stretch.as_chunks::<VECTOR>().0 {
                let bytes = u8x64::from_slice(simd, bytes);
                let returns = bytes.simd_eq(b'\r').to_bitmask();
                let ends = bytes.simd_eq(b'\n').to_bitmask() | returns;
                let mut marks = Marks { delimiters: bytes.simd_eq(delimiter).to_bitmask(), ends };
                all_bits |= bytes;
                all_returns |= returns;
                masker.mask(bytes, position, &mut marks);
                let (marks, mut ends) = (marks.delimiters | marks.ends, marks.ends);
                flatten(simd, marks, position + 1, starts[fields..].first_chunk_mut().expect("room was made"));
                // Lines go in pairs, whether they are there or not: a branch on each would be mispredicted.
                loop {
                    let count = ends.count_ones().min(2) as usize;
                    for line in &mut line_starts[lines..lines + 2] {
                        *line = fields as u32 - 1 + (marks & (ends ^ ends.wrapping_sub(1))).count_ones();
                        ends &= ends.wrapping_sub(1);
                    }
                    lines += count;
                    if ends == 0 {
                        break;
                    }
                }
                fields += marks.count_ones() as usize;
                position += VECTOR as u32;
            }
        }
        (self.starts[0], self.lines[0]) = (block.range.start as u32, 0);
        self.ascii = all_bits.simd_ge(0x80).all_false();
        (lines, all_returns != 0)
    }

    /// Where the field with this number starts.
    #[inline]
    pub(super) fn start(&self, field: u32) -> u32 {
        self.starts[field as usize]
    }

    /// A row's bytes, without its line break.
    #[inline]
    pub(super) fn line(&self, row: Row) -> Range<usize> {
        self.start(row.first) as usize..self.start(row.next) as usize - 1
    }

    /// Replaces `spans` with each row's field at this position, or with all from there to the line's end.
    pub(super) fn fields(&self, column: u32, takes_rest: bool, rows: &[Row], spans: &mut Vec<Span>) {
        let starts = self.starts.as_slice();
        spans.clear();
        if column < self.fewest_fields && !takes_rest {
            let starts = &starts[column as usize..];
            let last = starts.len().checked_sub(2).expect("the index has room to spare");
            return spans.extend(rows.iter().map(move |row| {
                assert!(row.first as usize <= last);
                // SAFETY: two entries lie there, as was just checked with one comparison where a slice takes two.
                let [start, next] = unsafe { starts.as_ptr().add(row.first as usize).cast::<[u32; 2]>().read() };
                Span::before_separator(start, next)
            }));
        }
        spans.extend(rows.iter().map(move |row| {
            let (field, next) = (row.first as usize + column as usize, row.next as usize);
            let end = if takes_rest { next } else { field + 1 };
            if field < next { Span::before_separator(starts[field], starts[end]) } else { Span::MISSING }
        }));
    }
}

#[inline(always)]
fn with_length(entries: &mut Vec<u32>, length: usize) -> &mut [u32] {
    if entries.len() < length {
        entries.resize(length, 0);
    }
    entries
}

/// The bytes that follow an escape which is not itself escaped. `escape_next` carries over to the next vector.
#[inline(always)]
pub(super) fn escaped_bytes(escapes: u64, escape_next: &mut u64) -> u64 {
    const ODD_BITS: u64 = 0xaaaa_aaaa_aaaa_aaaa;
    // The borrow of the subtraction runs along each row of escapes, and leaves every other one of them marked.
    let live = escapes & !*escape_next;
    let marked = (live << 1 | ODD_BITS).wrapping_sub(live) ^ ODD_BITS;
    let escaped = marked ^ (escapes | *escape_next);
    *escape_next = (marked & escapes) >> 63;
    escaped
}

/// Writes `base` plus the position of each set bit. It works in groups, and may leave rubbish after the last.
#[inline(always)]
pub(crate) fn flatten<S: Simd>(simd: S, marks: u64, base: u32, out: &mut [u32; VECTOR]) {
    #[cfg(target_arch = "x86_64")]
    if simd.level().as_avx512().is_some() {
        let positions = u8x64::from_fn(simd, |position| position as u8);
        let packed: [u8; VECTOR] = simd.compress_u8x64(positions, simd.from_bitmask_mask8x64(marks)).into();
        for group in 0..VECTOR / 16 {
            for entry in 16 * group..16 * (group + 1) {
                out[entry] = base + u32::from(packed[entry]);
            }
            if marks.count_ones() as usize <= 16 * (group + 1) {
                break;
            }
        }
        return;
    }
    // Elsewhere a table has the positions for each byte of the mask. A loop over the bits would be mispredicted.
    let (mut written, mut bases) = (0, u32x8::splat(simd, base));
    for bits in marks.to_le_bytes() {
        (bases + u32x8::from_slice(simd, &SET_BITS[usize::from(bits)])).store_slice(&mut out[written..written + 8]);
        bases += 8;
        written += bits.count_ones() as usize;
    }
}

/// For each byte, the positions of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < table.len() {
        let mut bits = byte;
        while bits != 0 {
            table[byte][(byte ^ bits).count_ones() as usize] = bits.trailing_zeros();
            bits &= bits - 1;
        }
        byte += 1;
    }
    table
};

/// The number of lines in a block.
pub(super) fn count_lines(block: &Block, simd: Level) -> usize {
    dispatch!(simd, simd => count_line_ends(simd, block))
}

#[inline(always)]
fn count_line_ends<S: Simd>(simd: S, block: &Block) -> usize {
    let (mut count, mut after_return) = (0, 0);
    for start in block.range.clone().step_by(VECTOR) {
        let bytes = u8x64::from_slice(simd, &block.bytes[start..start + VECTOR]);
        let (returns, feeds) = (bytes.simd_eq(b'\r').to_bitmask(), bytes.simd_eq(b'\n').to_bitmask());
        let ends = returns | (feeds & !(returns << 1 | after_return));
        count += (ends << VECTOR.saturating_sub(block.range.end - start)).count_ones() as usize;
        after_return = returns >> 63;
    }
    count
}
