/// The 48-bit linear congruential generator that `java.util.Random` specifies. It holds its whole state.
pub(crate) struct JavaRandom(pub(crate) u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    pub(crate) fn new(seed: i64) -> Self {
        Self(seed.cast_unsigned() ^ Self::MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> i64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11);
        (self.0 << 16 >> (64 - count)).cast_signed()
    }

    pub(crate) fn next_int(&mut self) -> i32 {
        self.bits(32) as i32
    }

    pub(crate) fn next_double(&mut self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1_u64 << 53) as f64
    }
}
