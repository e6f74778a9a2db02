//! The time zone and the calendar in which a Parquet or an Avro file counts.

use crate::Descriptor;
use crate::value::{NANOS_PER_SECOND, Zone, hybrid, split_seconds};

pub(crate) const WRITER_ZONE: &str = "writer.time.zone";
pub(crate) const WRITER_USED_LEGACY_ZONES: &str = "writer.zone.conversion.legacy";

/// How stored dates and instants become what the writer saw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Clock {
    pub(crate) zone: Zone,
    /// Whether offsets are those of `java.util.TimeZone`, as in Hive before 3.1.
    pub(crate) has_legacy_zones: bool,
    pub(crate) is_proleptic: bool,
}

impl Clock {
    /// The clock of a file that says nothing of its own, by the settings of these names.
    pub(crate) fn assumed(table: &Descriptor, legacy_zones: &str, proleptic: &str) -> Self {
        Self {
            zone: table.options.zone,
            has_legacy_zones: table.flag(legacy_zones).unwrap_or(true),
            is_proleptic: table.flag(proleptic).unwrap_or(false),
        }
    }

    /// This clock, corrected by a file's metadata. The error is a zone that does not exist.
    pub(crate) fn of_file<'a>(
        self,
        metadata: impl Fn(&str) -> Option<&'a str>,
        proleptic_key: &str,
    ) -> Result<Self, String> {
        let flag = |key| metadata(key).map(|value| value.eq_ignore_ascii_case("true"));
        let zone = metadata(WRITER_ZONE)
            .map(|name| Zone::parse(name).ok_or_else(|| format!("its {WRITER_ZONE} is the unknown zone '{name}'")))
            .transpose()?;
        Ok(Self {
            zone: zone.unwrap_or(self.zone),
            has_legacy_zones: flag(WRITER_USED_LEGACY_ZONES).unwrap_or(zone.is_none() && self.has_legacy_zones),
            is_proleptic: flag(proleptic_key).unwrap_or(self.is_proleptic),
        })
    }

    #[inline]
    pub(crate) fn date(self, stored: i32) -> i32 {
        if self.is_proleptic { stored } else { hybrid::date_to_proleptic(stored) }
    }

    #[inline]
    pub(crate) fn wall_clock(self, instant: i128) -> i128 {
        if self.is_proleptic { self.local(instant) } else { hybrid::timestamp_to_proleptic(self.local(instant)) }
    }

    /// The zone's shift, without the calendar's.
    #[inline]
    pub(crate) fn local(self, instant: i128) -> i128 {
        if self.zone.is_utc() {
            instant
        } else if self.has_legacy_zones {
            instant + i128::from(self.zone.legacy_offset_at(split_seconds(instant).0)) * NANOS_PER_SECOND
        } else {
            self.zone.to_local(instant)
        }
    }
}
