//! Integers packed side by side, the highest bit first.

/// The widths that the five bits of a run's header can name.
pub(in crate::orc) const WIDTHS: [u8; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

/// The code of the narrowest width that has this many bits, which are at most 64.
pub(in crate::orc) fn width_code(bits: u32) -> usize {
    WIDTHS.partition_point(|&width| u32::from(width) < bits)
}

/// Unpacks `count` values of one of the [`WIDTHS`]. It works in eights, so both slices need room to spare.
#[inline(always)]
pub(super) fn unpack(width: u8, bytes: &[u8], count: usize, out: &mut [i64]) {
    let out = &mut out[..count.next_multiple_of(8)];
    match width {
        8 => whole_bytes(bytes, out, |[byte]| byte.into()),
        16 => whole_bytes(bytes, out, |bytes| u16::from_be_bytes(bytes).into()),
        32 => whole_bytes(bytes, out, |bytes| u32::from_be_bytes(bytes).into()),
        _ => other_widths(width, bytes, out),
    }
}

#[inline(always)]
fn whole_bytes<const BYTES: usize>(bytes: &[u8], out: &mut [i64], value: impl Fn([u8; BYTES]) -> i64) {
    out.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, packed)| *out = value(*packed));
}

/// These stay out of the callers that use wide vectors, where the compiler makes slow gathers and scatters of them.
#[inline(never)]
fn other_widths(width: u8, bytes: &[u8], out: &mut [i64]) {
    macro_rules! kernels {
        ($($width:literal)*) => {
            match width {
                $($width => bits::<$width>(bytes, out.as_chunks_mut().0),)*
                _ => whole_bytes(bytes, out, i64::from_be_bytes),
            }
        };
    }
    kernels!(1 2 3 4 5 6 7 9 10 11 12 13 14 15 17 18 19 20 21 22 23 24 26 28 30 40 48 56);
}

/// Eight values take `WIDTH` bytes, so every shift is a constant.
#[inline(always)]
fn bits<const WIDTH: usize>(bytes: &[u8], out: &mut [[i64; 8]]) {
    for (group, eight) in out.iter_mut().enumerate() {
        let packed = &bytes[group * WIDTH..][..WIDTH + 8];
        for (lane, value) in eight.iter_mut().enumerate() {
            // Narrow values all come from one word.
            let byte = if WIDTH <= 8 { 0 } else { lane * WIDTH / 8 };
            let word = u64::from_be_bytes(eight_bytes(packed, byte));
            *value = (word << (lane * WIDTH - 8 * byte) >> (64 - WIDTH)) as i64;
        }
    }
}

#[inline(always)]
pub(super) fn eight_bytes(bytes: &[u8], at: usize) -> [u8; 8] {
    bytes[at..at + 8].try_into().expect("the slice has eight bytes")
}
