//! Random values.

use std::sync::{Arc, Mutex, PoisonError};

use datafusion::arrow::array::{ArrayRef, Float64Array};
use rand::Rng;

use crate::kit::*;
use crate::scalar::arguments::{Integer, each};

pub(in crate::scalar) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["rand"],
        "rand([seed])",
        "A random double from 0 to below 1. A seed gives the sequence of Java's generator.",
        0..=1,
        |call| {
            let seeded = Mutex::new(None);
            call.volatile_kernel(HiveType::Double, each(&call, Integer)?, move |batch| {
                if batch.len() == 0 || batch.rows() == 0 {
                    return Ok(JavaRandom::new(rand::random()).doubles(batch.rows()));
                }
                // Only the first row's seed counts.
                let first = || JavaRandom::new(batch.column(0, BigInt).get(0).unwrap_or(0));
                Ok(seeded
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .get_or_insert_with(first)
                    .doubles(batch.rows()))
            })
        },
    ),
    Definition::scalar(&["uuid"], "uuid()", "A random UUID, in 36 characters.", 0..=0, |call| {
        call.volatile_kernel(HiveType::String, Vec::new(), |batch| {
            let mut generator = rand::rng();
            batch.map_text((), |(), out| {
                let uuid = uuid::Builder::from_random_bytes(generator.random::<u128>().to_le_bytes()).into_uuid();
                out.push_str(uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()));
                Some(())
            })
        })
    }),
];

/// The 48-bit linear congruential generator that `java.util.Random` specifies.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn new(seed: i64) -> Self {
        Self(seed.cast_unsigned() ^ Self::MULTIPLIER)
    }

    fn bits(&mut self, count: u32) -> i64 {
        self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11);
        (self.0 << 16 >> (64 - count)).cast_signed()
    }

    fn doubles(&mut self, count: usize) -> ArrayRef {
        let double = |_| (self.bits(26) << 27 | self.bits(27)) as f64 / (1_u64 << 53) as f64;
        Arc::new(Float64Array::from_iter_values((0..count).map(double)))
    }
}
