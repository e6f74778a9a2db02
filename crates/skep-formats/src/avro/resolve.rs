//! Avro's schema resolution: the steps that decode a value of the file's schema as one of the table's.

use std::collections::HashMap;
use std::sync::Arc;

use skep_types::HiveType;

use super::builder::Builder;
use super::schema::{Field, Kind, Logical, Schema, TIMESTAMP_MILLIS};
use super::wire::{read_array, read_bytes, read_items, read_length, skip, write_default};
use crate::carrier::holds_timestamp;
use crate::evolution::Clock;
use crate::value::{Zone, rescale_decimal};
use crate::varint::{read_big_endian, read_signed};

/// The most items that the arrays or maps of one batch may have.
const MOST_ITEMS: usize = 1 << 27;

pub(super) enum Step {
    Null,
    Boolean,
    Integer,
    Date(Clock),
    Timestamp(i64, Clock),
    /// An integer that becomes a `DOUBLE`, or else a `FLOAT`.
    IntegerAsFloat {
        is_double: bool,
    },
    Float,
    Double,
    /// With a length if that is fixed.
    Bytes(Option<usize>),
    Decimal {
        length: Option<usize>,
        stored_scale: u8,
        precision: u8,
        scale: u8,
    },
    /// The text of each of an enum's symbols, if the table has one for it.
    Symbol(Vec<Option<String>>),
    Array(Box<Step>),
    Map(Box<Step>),
    Record(Vec<FieldStep>),
    /// The file has a union.
    Branch(Vec<Step>),
    /// The table has a union, of which this is a member.
    Member(usize, Box<Step>),
    /// The types do not resolve, which matters only if a value has this one.
    Refuse(String),
}

pub(super) enum FieldStep {
    Skip(Arc<Schema>),
    /// Into the builder at this position.
    Read(usize, Step),
    /// The file lacks the field, so its encoded default is read instead.
    Default(usize, Step, Vec<u8>),
}

/// The steps that decode a record into a builder for each wanted field.
pub(super) fn record(stored: &Schema, wanted: &[&Field], clock: Clock) -> Vec<FieldStep> {
    let positions: HashMap<&str, usize> = stored.fields().iter().map(|field| &*field.name).zip(0..).collect();
    let mut steps: Vec<FieldStep> =
        stored.fields().iter().map(|field| FieldStep::Skip(Arc::clone(&field.schema))).collect();
    for (builder, field) in wanted.iter().enumerate() {
        let mut found =
            [&field.name].into_iter().chain(&field.aliases).filter_map(|name| positions.get(&**name).copied());
        if let Some(at) = found.find(|at| matches!(steps[*at], FieldStep::Skip(_))) {
            steps[at] =
                FieldStep::Read(builder, resolve(&stored.fields()[at].schema, &field.schema, &field.name, clock));
            continue;
        }
        let mut encoded = Vec::new();
        let step = match field.default.as_ref() {
            Some(default) if write_default(&mut encoded, default, &field.schema).is_some() => {
                resolve(&field.schema, &field.schema, &field.name, clock)
            }
            Some(default) if default.is_null() => Step::Null,
            _ => Step::Refuse(format!("the file lacks the field {}, which has no default of its type", field.name)),
        };
        steps.push(FieldStep::Default(builder, step, encoded));
    }
    steps
}

fn resolve(stored: &Schema, wanted: &Schema, name: &str, clock: Clock) -> Step {
    let wanted = wanted.without_null();
    let step = match (&stored.kind, &wanted.kind) {
        (Kind::Union(members), _) => {
            Some(Step::Branch(members.iter().map(|member| resolve(member, wanted, name, clock)).collect()))
        }
        (Kind::Null, _) => Some(Step::Null),
        (_, Kind::Union(_)) => {
            let same_kind =
                |member: &Schema| std::mem::discriminant(&member.kind) == std::mem::discriminant(&stored.kind);
            let mut members: Vec<(usize, &Schema)> = wanted.members().enumerate().collect();
            members.sort_by_key(|(_, member)| (!same_kind(member), member.name != stored.name));
            let step = |(tag, member)| Some(Step::Member(tag, Box::new(resolve_member(stored, member, name, clock)?)));
            members.into_iter().find_map(step)
        }
        _ => resolve_member(stored, wanted, name, clock),
    };
    step.unwrap_or_else(|| {
        let (found, expected) = (stored.hive_type(), wanted.hive_type());
        Step::Refuse(format!("the field {name} is {found} in the file, which cannot be read as {expected}"))
    })
}

/// Between two types that are not unions.
fn resolve_member(stored: &Schema, wanted: &Schema, name: &str, clock: Clock) -> Option<Step> {
    let length = if let Kind::Fixed(length) = stored.kind { Some(length) } else { None };
    Some(match (&stored.kind, &wanted.kind, wanted.logical) {
        (Kind::Boolean, Kind::Boolean, _) => Step::Boolean,
        (Kind::Int, Kind::Int, Logical::Date) => Step::Date(clock),
        (Kind::Int | Kind::Long, Kind::Long, TIMESTAMP_MILLIS) => match stored.logical {
            Logical::Date => return None,
            // Hive never writes these, so its habits do not apply.
            Logical::Timestamp { nanos_a_unit, is_instant } if stored.logical != TIMESTAMP_MILLIS => {
                let zone = if is_instant { clock.zone } else { Zone::UTC };
                Step::Timestamp(nanos_a_unit, Clock { zone, has_legacy_zones: false, is_proleptic: true })
            }
            _ => Step::Timestamp(1_000_000, clock),
        },
        (Kind::Int, Kind::Int | Kind::Long, _) | (Kind::Long, Kind::Long, _) => Step::Integer,
        (Kind::Int | Kind::Long, Kind::Float, _) => Step::IntegerAsFloat { is_double: false },
        (Kind::Int | Kind::Long, Kind::Double, _) => Step::IntegerAsFloat { is_double: true },
        (Kind::Float, Kind::Float | Kind::Double, _) => Step::Float,
        (Kind::Double, Kind::Double, _) => Step::Double,
        (Kind::Bytes | Kind::Fixed(_), Kind::Bytes, Logical::Decimal { precision, scale }) => {
            let Logical::Decimal { scale: stored_scale, .. } = stored.logical else { return None };
            Step::Decimal { length, stored_scale, precision, scale }
        }
        (_, Kind::Bytes, Logical::Decimal { .. }) => return None,
        (Kind::Bytes | Kind::String | Kind::Fixed(_), Kind::Bytes | Kind::String, _) => Step::Bytes(length),
        (Kind::Fixed(stored), Kind::Fixed(wanted), _) if stored == wanted => Step::Bytes(length),
        (Kind::Enum { symbols, .. }, Kind::String, _) => Step::Symbol(symbols.iter().cloned().map(Some).collect()),
        (Kind::Enum { symbols, .. }, Kind::Enum { symbols: known, default }, _) => {
            let known: std::collections::HashSet<&String> = known.iter().collect();
            Step::Symbol(
                symbols.iter().map(|symbol| known.get(symbol).copied().or(default.as_ref()).cloned()).collect(),
            )
        }
        (Kind::Array(stored), Kind::Array(wanted), _) => Step::Array(Box::new(resolve(stored, wanted, name, clock))),
        (Kind::Map(stored), Kind::Map(wanted), _) => Step::Map(Box::new(resolve(stored, wanted, name, clock))),
        (Kind::Record(_), Kind::Record(fields), _) => Step::Record(record(stored, &Vec::from_iter(fields), clock)),
        _ => return None,
    })
}

/// Runs steps. When one gives `None`, the bytes are corrupt unless `refusal` says something else.
#[derive(Default)]
pub(super) struct Decoder {
    pub(super) refusal: Option<String>,
}

impl Decoder {
    pub(super) fn record(&mut self, steps: &[FieldStep], bytes: &mut &[u8], builders: &mut [Builder]) -> Option<()> {
        for step in steps {
            match step {
                FieldStep::Skip(schema) => skip(bytes, schema)?,
                FieldStep::Read(builder, step) => self.value(step, bytes, &mut builders[*builder])?,
                FieldStep::Default(builder, step, encoded) => {
                    self.nested(step, &mut &encoded[..], &mut builders[*builder])?
                }
            }
        }
        Some(())
    }

    #[inline(always)]
    fn value(&mut self, step: &Step, bytes: &mut &[u8], builder: &mut Builder) -> Option<()> {
        let step = if let Step::Branch(steps) = step { steps.get(read_length(bytes)?)? } else { step };
        match step {
            Step::Null => {
                builder.push_null();
                return Some(());
            }
            Step::Boolean => builder.integers.push(read_array::<1>(bytes)?[0].into()),
            Step::Integer => builder.integers.push(read_signed(bytes)?),
            Step::Date(clock) => builder.integers.push(clock.date(read_signed(bytes)?.try_into().ok()?).into()),
            Step::Timestamp(unit, clock) => {
                let instant = Some(i128::from(read_signed(bytes)?) * i128::from(*unit));
                let instant = instant.filter(holds_timestamp);
                builder.push_decimal(instant.map(|instant| clock.wall_clock(instant)));
                return Some(());
            }
            Step::IntegerAsFloat { is_double: true } => builder.floats.push(read_signed(bytes)? as f64),
            Step::IntegerAsFloat { is_double: false } => builder.floats.push((read_signed(bytes)? as f32).into()),
            Step::Float => builder.floats.push(f32::from_le_bytes(read_array(bytes)?).into()),
            Step::Double => builder.floats.push(f64::from_le_bytes(read_array(bytes)?)),
            Step::Bytes(length) => builder.bytes.try_append_value(read_bytes(bytes, *length)?).ok()?,
            &Step::Decimal { length, stored_scale, precision, scale } => {
                let unscaled = read_big_endian(read_bytes(bytes, length)?);
                builder.push_decimal(unscaled.and_then(|value| rescale_decimal(value, stored_scale, precision, scale)));
                return Some(());
            }
            _ => self.composite(step, bytes, builder)?,
        }
        builder.present.append_non_null();
        Some(())
    }

    fn nested(&mut self, step: &Step, bytes: &mut &[u8], builder: &mut Builder) -> Option<()> {
        self.value(step, bytes, builder)
    }

    fn composite(&mut self, step: &Step, bytes: &mut &[u8], builder: &mut Builder) -> Option<()> {
        match step {
            Step::Symbol(symbols) => match symbols.get(read_length(bytes)?)? {
                Some(symbol) => builder.bytes.append_value(symbol),
                None => return self.refuse("the file has a symbol that the table's enum lacks".into()),
            },
            Step::Array(item) | Step::Map(item) => {
                let has_keys = matches!(builder.hive_type, HiveType::Map(..));
                read_items(bytes, |bytes| {
                    if builder.parts[0].present.len() >= MOST_ITEMS {
                        return self
                            .refuse(format!("the arrays of one batch of rows have more than {MOST_ITEMS} items"));
                    } else if has_keys {
                        self.nested(&Step::Bytes(None), bytes, &mut builder.parts[0])?;
                    }
                    self.nested(item, bytes, &mut builder.parts[usize::from(has_keys)])
                })?;
                builder.end_items();
            }
            Step::Record(steps) => self.record(steps, bytes, &mut builder.parts)?,
            Step::Member(tag, step) => {
                builder.integers.push(*tag as i64);
                for (member, part) in builder.parts.iter_mut().enumerate() {
                    self.nested(if member == *tag { step } else { &Step::Null }, bytes, part)?;
                }
            }
            Step::Refuse(reason) => return self.refuse(reason.clone()),
            _ => return None,
        }
        Some(())
    }

    #[cold]
    fn refuse(&mut self, reason: String) -> Option<()> {
        self.refusal = Some(reason);
        None
    }
}
