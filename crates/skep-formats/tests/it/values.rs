//! Expected texts are those that Hive 4.1 prints on Java 17.

use chrono::{Datelike, NaiveDate};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use skep_formats::value::*;

fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap()
}

/// Checks pairs of a text and what its value prints as.
#[track_caller]
fn check<T>(parse: impl Fn(&[u8]) -> Option<T>, write: impl Fn(&mut Vec<u8>, T), pairs: &[(&str, &str)]) {
    for (input, expected) in pairs {
        let printed = parse(input.as_bytes()).map_or("NULL".into(), |value| text(|out| write(out, value)));
        assert_eq!(printed, *expected, "{input:?}");
    }
}

#[test]
fn integers_cut_a_fraction_and_take_no_blanks() {
    let min = "-9223372036854775808";
    check(parse_integer, write_integer, &[("+.5", "0"), ("-1.9", "-1"), ("1.", "1"), ("007", "7"), (min, min)]);
    for input in ["", ".", "-", " 1", "1e2", "1.5x", "+-1", "128"] {
        assert_eq!(parse_integer::<i8>(input.as_bytes()), None, "{input:?}");
    }
}

#[test]
fn doubles_read_and_print_as_in_java() {
    check(parse_double, write_double, &[(" 1.5D ", "1.5"), ("0x1.8p3", "12.0"), ("-NaN", "NaN"), ("inf", "NULL")]);
    check(parse_double, write_double, &[("1e309", "Infinity"), ("-0", "-0.0"), ("1e", "NULL"), ("5e-324", "4.9E-324")]);
    check(
        parse_double,
        write_double,
        &[(".001", "0.001"), (".0001", "1.0E-4"), ("9999999", "9999999.0"), ("1e7", "1.0E7")],
    );
}

#[test]
fn java_17_prints_more_digits_than_needed_for_some_numbers() {
    check(parse_float, write_float, &[("2147483647", "2.14748365E9"), ("1e10", "1.0E10"), ("1e-45", "1.4E-45")]);
    check(parse_double, write_double, &[("2e23", "1.9999999999999998E23"), ("1e22", "1.0E22")]);
}

#[test]
fn printed_floats_read_back_the_same() {
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..5000 {
        let whole = rng.random::<i64>() >> rng.random_range(0..64);
        for double in [f64::from_bits(rng.random()), whole as f64].into_iter().filter(|double| !double.is_nan()) {
            assert_eq!(parse_double(text(|out| write_double(out, double)).as_bytes()), Some(double));
        }
        for float in [f32::from_bits(rng.random()), whole as f32].into_iter().filter(|float| !float.is_nan()) {
            assert_eq!(parse_float(text(|out| write_float(out, float)).as_bytes()), Some(float));
        }
    }
}

#[test]
fn decimals_round_and_then_must_fit() {
    let (parse, write) =
        (|text: &[u8]| parse_decimal(text, 5, 2), |out: &mut Vec<u8>, value| write_decimal(out, value, 2));
    check(parse, write, &[("-12.345", "-12.35"), ("999.994", "999.99"), ("999.995", "NULL"), ("-0.004", "0.00")]);
    check(
        parse,
        write,
        &[("\t1.5e2 ", "150.00"), ("5e-3", "0.01"), ("1e-99", "0.00"), ("1e-100", "NULL"), (".", "NULL")],
    );
    assert_eq!(parse_decimal("9".repeat(38).as_bytes(), 38, 0), Some(POWERS_OF_TEN[38] - 1));
    assert_eq!(parse_decimal("9".repeat(39).as_bytes(), 38, 0), None);
    assert_eq!([-1250, 1249, 99_950].map(|value| rescale_decimal(value, 3, 3, 1)), [Some(-13), Some(12), None]);
}

#[test]
fn integers_and_decimals_print_their_digits() {
    let mut rng = StdRng::seed_from_u64(2);
    for _ in 0..5000 {
        let (value, scale) = (rng.random::<i64>() >> rng.random_range(0..64), rng.random_range(1..12));
        assert_eq!(text(|out| write_integer(out, value)), value.to_string());
        let (size, unit, sign) = (value.unsigned_abs(), 10u64.pow(scale as u32), if value < 0 { "-" } else { "" });
        let expected = format!("{sign}{}.{:0scale$}", size / unit, size % unit);
        assert_eq!(text(|out| write_decimal(out, value.into(), scale as u8)), expected);
    }
}

#[test]
fn the_calendar_agrees_with_chrono() {
    for days in (-800_000..3_000_000).step_by(97).chain(-800..800) {
        let date = NaiveDate::from_epoch_days(days).unwrap();
        assert_eq!(civil_from_days(days), (date.year(), date.month(), date.day()));
        assert_eq!(days_from_civil(date.year(), date.month(), date.day()), Some(days));
    }
}

#[test]
fn a_date_ignores_what_follows_it() {
    check(parse_date, write_date, &[(" 2021-2-3x", "2021-02-03"), ("2021-02-031", "NULL"), ("2021-02-30", "NULL")]);
    check(parse_date, write_date, &[("1-1-1", "0001-01-01"), ("-0001-01-01", "-0001-01-01"), ("20210203", "NULL")]);
}

#[test]
fn a_field_a_cast_and_an_instant_each_read_timestamps_their_own_way() {
    const MIDNIGHT: &str = "2021-02-03 00:00:00";
    for (input, field, cast, instant) in [
        ("2021-02-03", "NULL", MIDNIGHT, "2021-02-03 00:00:00.0 UTC"),
        ("2021-02-03 4:5:6", "2021-02-03 04:05:06", "2021-02-03 04:05:06", "NULL"),
        ("2021-02-03 04:05", "NULL", MIDNIGHT, "NULL"),
        ("2021-02-03T04:05", "2021-02-03 04:05:00", "2021-02-03 04:05:00", "NULL"),
        ("2021-02-03T04:05:06Z", "NULL", MIDNIGHT, "NULL"),
        ("2021-02-03 04:05:06.1234567891", "NULL", "2021-02-03 04:05:06.123456789", "NULL"),
        ("2021-02-03 24:00:00", "NULL", MIDNIGHT, "2021-02-04 00:00:00.0 UTC"),
        ("2021-02-30 04:05:06", "NULL", "NULL", "2021-02-28 04:05:06.0 UTC"),
        ("2021-02-03 04:05:06 +1:00", "NULL", "2021-02-03 04:05:06", "2021-02-03 03:05:06.0 UTC"),
        ("2021-02-03 Europe/Oslo", "NULL", MIDNIGHT, "2021-02-02 23:00:00.0 UTC"),
    ] {
        check(parse_timestamp, write_timestamp, &[(input, field)]);
        check(parse_timestamp_lenient, write_timestamp, &[(input, cast)]);
        let write = |out: &mut Vec<u8>, instant| write_timestamp_tz(out, instant, Zone::UTC);
        check(|text| parse_timestamp_tz(text, Zone::UTC), write, &[(input, instant)]);
    }
    let extremes = ["0001-01-01 00:00:00.000000001", "1969-12-31 23:59:59.5", "9999-12-31 23:59:59.999999999"];
    check(parse_timestamp, write_timestamp, &extremes.map(|text| (text, text)));
}

#[test]
fn zones_settle_gaps_overlaps_and_far_years_as_java_does() {
    let oslo = Zone::parse("Europe/Oslo").unwrap();
    let pairs = [
        ("2021-03-28 02:30:00", "2021-03-28 01:30:00"),
        ("2021-10-31 02:30:00", "2021-10-31 00:30:00"),
        ("2500-07-01 12:00:00", "2500-07-01 10:00:00"),
    ];
    check(|text| parse_timestamp(text).map(|local| oslo.to_utc(local)), write_timestamp, &pairs);
    let names = ["GMT-8", "+0530", "Z", "+19", "Mars"].map(|name| Zone::parse(name).map(|zone| zone.to_string()));
    assert_eq!(names.each_ref().map(Option::as_deref), [Some("GMT-08:00"), Some("+05:30"), Some("Z"), None, None]);
}

#[test]
fn intervals_have_one_sign_and_bounded_parts() {
    check(parse_interval_year_month, write_interval_year_month, &[("-1-02", "-1-2"), ("1-12", "NULL")]);
    let pairs = [("-1 2:3:4.5", "-1 02:03:04.500000000"), ("1 24:00:00", "NULL")];
    check(parse_interval_day_time, write_interval_day_time, &pairs);
}

#[test]
fn lengths_count_code_points() {
    assert_eq!((truncate_chars("żółwie", 4), char_value("ż  w", 3)), ("żółw", "ż"));
    assert_eq!(text(|out| write_char(out, "ż", 3)), "ż  ");
}
