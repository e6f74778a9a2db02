//! Functions that Hive's planner and system views call, and that a script may call too.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;

use super::arguments::{Text, failed};
use super::columns::{Groups, Pieces};
use super::text::MAX_VALUE_BYTES;
use crate::kit::*;
use crate::{IntervalUnit, cast_format, interval};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::scalar(
        &["enforce_constraint"],
        "enforce_constraint(test)",
        "True, or fails the statement unless the test is true.",
        1..=1,
        |call| {
            call.kernel(HiveType::Boolean, vec![call.input(0, Bool)?], |batch| {
                let tests = batch.column(0, Bool);
                match (0..batch.rows()).all(|row| tests.get(row) == Some(true)) {
                    true => batch.array(0),
                    false => Err(failed("enforce_constraint", "a CHECK or NOT NULL constraint is violated")),
                }
            })
        },
    ),
    Definition::scalar(
        &["sq_count_check"],
        "sq_count_check(count[, any])",
        "True, or fails the statement if count is above 1. With a second argument it fails if count is 0.",
        1..=2,
        |call| {
            let (allowed, refusal) = match call.len() {
                1 => (i64::MIN..=1, "a scalar subquery gives more than one row"),
                _ => (1..=i64::MAX, "a subquery gives no row"),
            };
            call.kernel(HiveType::Boolean, vec![call.input(0, BigInt)?], move |batch| {
                batch.try_map(BigInt, |count| match allowed.contains(&count) {
                    true => Ok(Some(true)),
                    false => Err(failed("sq_count_check", refusal)),
                })
            })
        },
    ),
    Definition::scalar(
        &["cardinality_violation"],
        "cardinality_violation(key, ...)",
        "Fails the statement if any row reaches it.",
        0..=MANY,
        |call| {
            call.volatile_kernel(HiveType::Int, Vec::new(), |batch| {
                batch.try_map((), |()| Err::<Option<i32>, _>(failed("cardinality_violation", "a key is not unique")))
            })
        },
    ),
    Definition::scalar(&["bucket_number"], "bucket_number()", "NULL, as outside Hive's own writers.", 0..=0, |_| {
        Ok(TypedExpr::null_of(&HiveType::String))
    }),
    Definition::scalar(
        &["grouping"],
        "grouping(key, ...)",
        "A bit for each key, which is set where ROLLUP, CUBE or GROUPING SETS leave that key out.",
        1..=MANY,
        // Whoever binds a GROUP BY knows its sets, and does not come here.
        |call| Err(call.invalid("needs a GROUP BY")),
    ),
    Definition::scalar(
        &["deserialize"],
        "deserialize(message, format)",
        "The text of a metastore message: Base64 of gzip for the format 'gzip', and itself for 'json-0.2'.",
        2..=2,
        |call| {
            call.kernel(HiveType::String, <(Text, Text)>::convert_from(&call, 0)?, |batch| {
                batch.try_map_text((Str, Str), |(message, format), out| deserialize(message, format, out).map(Some))
            })
        },
    ),
    Definition::scalar(
        &["split_map_privs"],
        "split_map_privs(flags)",
        "The names of the privileges that are 1 in a list of flags such as '1 0 1'.",
        1..=1,
        split_privileges,
    ),
    Definition::scalar(
        &["internal_interval"],
        "internal_interval(unit, x)",
        "INTERVAL (x) unit, with the unit as the number of its token in Hive 4.1's parser.",
        2..=2,
        numbered_interval,
    ),
    Definition::scalar(
        &["cast_format"],
        "cast_format(type, x, pattern[, length])",
        "CAST(x AS type FORMAT pattern), with the type as the number of its token in Hive 4.1's parser.",
        3..=4,
        numbered_cast,
    ),
];

fn numbered_interval(call: Call) -> Result<TypedExpr> {
    let unit = match call.constant_integer(0)? {
        Some(1060) => IntervalUnit::Day,
        Some(1062) => IntervalUnit::DayToSecond,
        Some(1063) => IntervalUnit::Hour,
        Some(1064) => IntervalUnit::Minute,
        Some(1065) => IntervalUnit::Month,
        Some(1066) => IntervalUnit::Second,
        Some(1067) => IntervalUnit::Year,
        Some(1069) => IntervalUnit::YearToMonth,
        _ => return Err(call.invalid("argument 1 is not the number of a unit; write INTERVAL (x) DAY or the like")),
    };
    interval(call.arg(1).clone(), unit, call.context())
}

fn numbered_cast(call: Call) -> Result<TypedExpr> {
    let with_length = |name: &str| {
        let length = if call.len() == 4 { call.constant_integer(3)? } else { None };
        let parsed = length.and_then(|length| format!("{name}({length})").parse().ok());
        parsed.ok_or_else(|| call.invalid(format!("argument 4 must be the length of the {name}")))
    };
    let to = match call.constant_integer(0)? {
        Some(936) => with_length("char")?,
        Some(976) => HiveType::Date,
        Some(1233) => HiveType::String,
        Some(1280) => HiveType::Timestamp,
        Some(1311) => with_length("varchar")?,
        _ => return Err(call.invalid("argument 1 is not the number of a type; write CAST(x AS type FORMAT pattern)")),
    };
    let pattern = call.constant_string(2)?.ok_or_else(|| call.invalid("the pattern cannot be NULL"))?;
    cast_format(call.arg(1).clone(), &to, &pattern, call.context())
}

fn deserialize(message: &str, format: &str, out: &mut String) -> Result<()> {
    match format {
        "json-0.2" => out.push_str(message),
        "gzip" | "gzip(json-2.0)" => {
            let packed = STANDARD.decode(message).map_err(|error| failed("deserialize", error))?;
            let mut text = MultiGzDecoder::new(&packed[..]).take(MAX_VALUE_BYTES as u64 + 1);
            if text.read_to_string(out).map_err(|error| failed("deserialize", error))? > MAX_VALUE_BYTES {
                return Err(failed("deserialize", format_args!("a result may take {} MiB", MAX_VALUE_BYTES >> 20)));
            }
        }
        _ => return Err(failed("deserialize", format_args!("unknown format '{format}'"))),
    }
    Ok(())
}

fn split_privileges(call: Call) -> Result<TypedExpr> {
    let names = TypedExpr::string("SELECT UPDATE CREATE DROP ALTER INDEX LOCK READ WRITE").expr;
    call.kernel(HiveType::array(HiveType::String), vec![call.input(0, Text)?, names], |batch| {
        let (flags, names) = (batch.column(0, Str), batch.column(1, Str).value(0));
        let (mut granted, mut lists) = (Pieces::of(batch.stored(1)), Groups::new());
        for row in (0..batch.rows()).map(|row| flags.get(row)) {
            let pairs = row.unwrap_or("").split(' ').zip(names.split(' '));
            pairs.filter(|(flag, _)| *flag == "1").try_for_each(|(_, name)| granted.push(0, Some(name)))?;
            lists.close(granted.len(), row.is_some())?;
        }
        lists.lists(granted.finish())
    })
}
