//! The English names of the zones in common use, for the pattern letter `z`.

use std::fmt::Write;

use chrono::{DateTime, TimeZone};
use chrono_tz::{America, Asia, Australia, Europe, OffsetName, Pacific, Tz};

use crate::value::Zone;

/// The short name, the full name, the minutes ahead of UTC, and the region that Java reads the name as.
const NAMES: &[(&str, &str, i32, Tz)] = &[
    ("UTC", "Coordinated Universal Time", 0, Tz::UTC),
    ("GMT", "Greenwich Mean Time", 0, Tz::GMT),
    ("BST", "British Summer Time", 60, Europe::London),
    ("WEST", "Western European Summer Time", 60, Europe::Lisbon),
    ("WET", "Western European Standard Time", 0, Europe::Lisbon),
    ("CEST", "Central European Summer Time", 120, Europe::Paris),
    ("CET", "Central European Standard Time", 60, Europe::Paris),
    ("EEST", "Eastern European Summer Time", 180, Europe::Bucharest),
    ("EET", "Eastern European Standard Time", 120, Europe::Bucharest),
    ("MSK", "Moscow Standard Time", 180, Europe::Moscow),
    ("EST", "Eastern Standard Time", -300, America::New_York),
    ("EDT", "Eastern Daylight Time", -240, America::New_York),
    ("CST", "Central Standard Time", -360, America::Chicago),
    ("CDT", "Central Daylight Time", -300, America::Chicago),
    ("MST", "Mountain Standard Time", -420, America::Denver),
    ("MDT", "Mountain Daylight Time", -360, America::Denver),
    ("PST", "Pacific Standard Time", -480, America::Los_Angeles),
    ("PDT", "Pacific Daylight Time", -420, America::Los_Angeles),
    ("AKST", "Alaska Standard Time", -540, America::Juneau),
    ("AKDT", "Alaska Daylight Time", -480, America::Juneau),
    ("HST", "Hawaii-Aleutian Standard Time", -600, Pacific::Honolulu),
    ("IST", "India Standard Time", 330, Asia::Kolkata),
    ("CST", "China Standard Time", 480, Asia::Shanghai),
    ("HKT", "Hong Kong Standard Time", 480, Asia::Hong_Kong),
    ("SGT", "Singapore Standard Time", 480, Asia::Singapore),
    ("JST", "Japan Standard Time", 540, Asia::Tokyo),
    ("KST", "Korean Standard Time", 540, Asia::Seoul),
    ("AEST", "Australian Eastern Standard Time", 600, Australia::Sydney),
    ("AEDT", "Australian Eastern Daylight Time", 660, Australia::Sydney),
    ("NZST", "New Zealand Standard Time", 720, Pacific::Auckland),
    ("NZDT", "New Zealand Daylight Time", 780, Pacific::Auckland),
];

/// Writes the abbreviation in use at an instant, such as `CEST`, or the zone's id if it has none.
pub(super) fn write_short(zone: Zone, epoch_seconds: i64, out: &mut String) {
    let start = out.len();
    _ = write!(out, "{zone}");
    if let Ok(region) = out[start..].parse::<Tz>()
        && let Some(instant) = DateTime::from_timestamp(epoch_seconds, 0)
        && let Some(name) = region.offset_from_utc_datetime(&instant.naive_utc()).abbreviation()
    {
        out.replace_range(start.., name);
    }
}

pub(super) fn in_full(short: &str, offset_seconds: i32) -> Option<&'static str> {
    NAMES.iter().find(|name| name.0 == short && name.2 * 60 == offset_seconds).map(|name| name.1)
}

/// The zone of the first short or full name that is accepted.
pub(super) fn find(full: bool, mut accept: impl FnMut(&str) -> bool) -> Option<Zone> {
    NAMES.iter().find(|name| accept(if full { name.1 } else { name.0 })).and_then(|name| Zone::parse(name.3.name()))
}
