use super::*;

/// The instant that a text names, written in UTC.
fn read(pattern: &str, text: &str) -> Option<String> {
    let parsed = DatePattern::new(pattern).unwrap().parse(text)?;
    let instant = parsed.instant(Zone::UTC);
    Some(write("uuuu-MM-dd HH:mm:ss.SSS", instant, Zone::UTC))
}

fn write(pattern: &str, instant: i128, zone: Zone) -> String {
    let mut out = String::new();
    DatePattern::new(pattern).unwrap().format(instant, zone, &mut out);
    out
}

#[test]
fn each_letter_writes_what_java_writes() {
    let (instant, zone) = (1_609_185_909_120_000_000, Zone::parse("Asia/Kolkata").unwrap());
    for (pattern, expected) in [
        ("yyyy-MM-dd'T'HH:mm:ss.SSSS", "2020-12-29T01:35:09.1200"),
        ("G yy y YYYY w W Q QQQ D", "AD 20 2020 2021 1 5 4 Q4 364"),
        ("E EEEE e MMM MMMM MMMMM", "Tue Tuesday 3 Dec December D"),
        ("h K k a n A ppH", "1 1 1 AM 120000000 5709120  1"),
        ("X XXX Z O ZZZZ VV z zzzz", "+0530 +05:30 +0530 GMT+5:30 GMT+05:30 Asia/Kolkata IST India Standard Time"),
        ("''h 'o''clock'[ m]", "'1 o'clock 35"),
    ] {
        assert_eq!(write(pattern, instant, zone), expected);
    }
    assert_eq!(write("yyyy X xxx O z", 253_402_300_800_000_000_000, Zone::UTC), "+10000 Z +00:00 GMT UTC");
}

#[test]
fn texts_read_as_in_java() {
    for (pattern, text, expected) in [
        ("yyyyMMddHHmmssSSS", "20190506010203456", Some("2019-05-06 01:02:03.456")),
        ("d MMM yy h:mm a", "6 MAY 99 12:05 am", Some("2099-05-06 00:05:00.000")),
        ("yyyy-MM-dd", "2019-02-31", Some("2019-02-28 00:00:00.000")),
        ("yyyy-MM-dd HH", "2019-12-31 24", Some("2020-01-01 00:00:00.000")),
        ("yyyy-MM-dd hh:mm", "2019-05-06 10:30", Some("2019-05-06 00:00:00.000")),
        ("yyyy-DDD[ HH]XXX", "2020-060+05:30", Some("2020-02-28 18:30:00.000")),
        ("yyyy-MM-dd HH z", "2019-05-06 10 PST", Some("2019-05-06 17:00:00.000")),
        ("YYYY-ww-e", "2021-01-3", Some("2020-12-29 00:00:00.000")),
        ("yyyy-MM-dd", "2019-5-6", None),
        ("yyyy-MM-dd", "2019-05-06 10", None),
        ("yyyy-MM-dd", "2019-05-32", None),
        ("yyyy-MM-dd", "12019-05-06", None),
        ("yyyy-MM-dd mm", "2019-05-06 98", None),
        ("yyyy-MM", "2019-05", None),
        ("yyyy-DDD", "2019-366", None),
        ("E yyyy-MM-dd", "Tue 2019-05-06", None),
    ] {
        assert_eq!(read(pattern, text).as_deref(), expected, "{text} as {pattern}");
    }
}

#[test]
fn the_older_dialect_has_other_letters() {
    let mut out = String::new();
    DatePattern::legacy("u F S ddd aa EEEEE").unwrap().format(700_000_005_000_000, Zone::UTC, &mut out);
    assert_eq!(out, "5 2 5 009 AM Friday");
}

#[test]
fn malformed_patterns_are_refused() {
    for pattern in ["yyyy-MM-ddTHH", "ddd", "aa", "'open", "]", "#", "p", &"[".repeat(100_000)] {
        assert!(matches!(DatePattern::new(pattern), Err(PatternError::Date { .. })), "{pattern}");
    }
}
