//! Timestamps: a stream of seconds since 2015 in the writer's zone, and one of nanoseconds.

use std::sync::Arc;

use arrow::array::{ArrayRef, Decimal128Array};

use super::Reading;
use super::integers::Integers;
use super::wanted::Wanted;
use crate::orc::{EPOCH_SECONDS, unsupported};
use crate::value::{NANOS_PER_SECOND, POWERS_OF_TEN, Zone, hybrid};
use crate::{Result, carrier};

/// What the last three bits of the nanoseconds multiply the rest by.
const MULTIPLIERS: [i32; 8] = [1, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

/// Names that only `java.util.TimeZone` knows.
const JAVA_ZONES: [(&str, &str); 12] = [
    ("AET", "Australia/Sydney"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("ECT", "Europe/Paris"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("NST", "Pacific/Auckland"),
    ("PNT", "America/Phoenix"),
    ("PST", "America/Los_Angeles"),
];

pub(super) fn writer_zone(name: &str) -> Result<Zone> {
    let region = JAVA_ZONES.iter().find(|(short, _)| *short == name).map_or(name, |(_, region)| region);
    Zone::parse(region).ok_or_else(|| unsupported(format!("the writer's time zone '{name}'")))
}

/// How the writer told the time.
pub(super) struct Clock {
    zone: Zone,
    /// The start of 2015 there, in seconds since 1970.
    epoch: i64,
    /// Whether offsets are those of `java.util.TimeZone`.
    is_java: bool,
    is_hybrid: bool,
}

impl Clock {
    pub(super) fn new(zone: Zone, is_java: bool, is_hybrid: bool) -> Self {
        let epoch = (zone.to_utc(i128::from(EPOCH_SECONDS) * NANOS_PER_SECOND) / NANOS_PER_SECOND) as i64;
        Self { zone, epoch, is_java, is_hybrid }
    }

    #[inline]
    fn wall_clock(&self, seconds: i64, nanos: i64) -> i128 {
        let nanos = ((nanos >> 3) as i32).wrapping_mul(MULTIPLIERS[nanos as usize & 7]);
        let instant = seconds.saturating_add(self.epoch);
        // Writers round the milliseconds towards 1970 when they take the seconds.
        let instant = instant.saturating_sub((instant < 0 && nanos > 999_999).into());
        let offset = if self.is_java { self.zone.legacy_offset_at(instant) } else { self.zone.offset_at(instant) };
        i128::from(instant.saturating_add(offset.into())) * NANOS_PER_SECOND + i128::from(nanos)
    }
}

pub(super) struct Timestamps {
    pub(super) seconds: Integers,
    pub(super) nanos: Integers,
    pub(super) clock: Clock,
}

impl Timestamps {
    pub(super) fn read(&mut self, reading: &mut Reading, wanted: &Wanted) -> Result<ArrayRef> {
        let seconds = self.seconds.read(&mut reading.input, wanted.count, &mut reading.numbers)?;
        let nanos = self.nanos.read(&mut reading.input, wanted.count, &mut reading.more_numbers)?;
        let values = wanted.map(|at| self.clock.wall_clock(seconds[at], nanos[at]));
        let is_usual = values.iter().all(|value| (hybrid::FIRST_GREGORIAN_NANOS..POWERS_OF_TEN[21]).contains(value));
        let mut array = Decimal128Array::new(values.into(), wanted.nulls.clone());
        if !is_usual {
            let rebase = |value| if self.clock.is_hybrid { hybrid::timestamp_to_proleptic(value) } else { value };
            array = array.unary_opt(|value| carrier::holds_timestamp(&value).then(|| rebase(value)));
        }
        Ok(Arc::new(array.with_data_type(carrier::TIMESTAMP)))
    }
}
