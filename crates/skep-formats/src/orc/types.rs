//! A file's types: a tree, listed parents first. A type's place in the list is its column's id.

use skep_types::{Column, HiveType, MAX_TYPE_DEPTH, StructField};

use super::proto::{Type, kind};
use super::{corrupt, unsupported};
use crate::{Error, Result};

/// A union's tag is a signed byte.
const MOST_UNION_MEMBERS: usize = 128;

/// Checks that the list is one tree, so that it can be walked without further care.
pub(super) fn validate(types: &[Type]) -> Result<()> {
    fn walk(types: &[Type], id: usize, depth: usize) -> Result<usize> {
        let node = types.get(id).ok_or_else(|| corrupt("a type is missing"))?;
        if depth > MAX_TYPE_DEPTH {
            return Err(unsupported(format!("a type nested more than {MAX_TYPE_DEPTH} deep")));
        }
        let children = node.subtypes.len();
        let fits = match node.kind {
            kind::LIST => children == 1,
            kind::MAP => children == 2,
            kind::STRUCT => children == node.field_names.len(),
            kind::UNION => children > 0,
            _ => children == 0,
        };
        if !fits {
            return Err(corrupt("a type has the wrong number of parts"));
        }
        node.subtypes.iter().try_fold(id + 1, |next, &child| {
            if child as usize == next { walk(types, next, depth + 1) } else { Err(corrupt("the types are not a tree")) }
        })
    }
    walk(types, 0, 0).map(drop)
}

/// The Hive type of the column with this id.
pub(super) fn hive_type(types: &[Type], id: u32) -> Result<HiveType> {
    let node = &types[id as usize];
    let child = |position: usize| hive_type(types, node.subtypes[position]);
    let children = || (0..node.subtypes.len()).map(child);
    let length = node.maximum_length.unwrap_or(0).into();
    Ok(match node.kind {
        kind::BOOLEAN => HiveType::Boolean,
        kind::BYTE => HiveType::TinyInt,
        kind::SHORT => HiveType::SmallInt,
        kind::INT => HiveType::Int,
        kind::LONG => HiveType::BigInt,
        kind::FLOAT => HiveType::Float,
        kind::DOUBLE => HiveType::Double,
        kind::STRING => HiveType::String,
        kind::VARCHAR => HiveType::varchar(length).unwrap_or(HiveType::String),
        kind::CHAR => HiveType::char(length).unwrap_or(HiveType::String),
        kind::BINARY => HiveType::Binary,
        kind::DATE => HiveType::Date,
        kind::TIMESTAMP => HiveType::Timestamp,
        kind::TIMESTAMP_INSTANT => HiveType::TimestampLocalTz,
        kind::DECIMAL => match node.precision {
            // Hive 0.11 and 0.12 had decimals without a precision. Each value has a scale of its own.
            None | Some(0) => HiveType::Decimal { precision: 38, scale: 18 },
            Some(precision) => HiveType::decimal(precision.into(), node.scale.unwrap_or(0).into())
                .map_err(|_| corrupt("a decimal has an impossible precision or scale"))?,
        },
        kind::LIST => HiveType::array(child(0)?),
        kind::MAP => HiveType::map(child(0)?, child(1)?),
        kind::STRUCT => {
            let fields = node.field_names.iter().zip(children()).map(|(name, of)| Ok(StructField::new(name, of?)));
            HiveType::Struct(fields.collect::<Result<_>>()?)
        }
        kind::UNION if node.subtypes.len() <= MOST_UNION_MEMBERS => HiveType::Union(children().collect::<Result<_>>()?),
        kind::UNION => return Err(unsupported(format!("a union of more than {MOST_UNION_MEMBERS} members"))),
        kind::GEOMETRY => return Err(unsupported("the type GEOMETRY")),
        kind::GEOGRAPHY => return Err(unsupported("the type GEOGRAPHY")),
        other => return Err(unsupported(format!("the type numbered {other}"))),
    })
}

/// The names and ids of a struct's fields. Any other type is one field without a name of its own.
pub(super) fn fields(types: &[Type], id: u32) -> Vec<(&str, u32)> {
    let node = &types[id as usize];
    match node.kind {
        kind::STRUCT => node.field_names.iter().map(String::as_str).zip(node.subtypes.iter().copied()).collect(),
        _ => vec![("_col0", id)],
    }
}

/// The id after those of this column and all inside it.
pub(super) fn end_of(types: &[Type], mut id: u32) -> u32 {
    while let Some(&last) = types[id as usize].subtypes.last() {
        id = last;
    }
    id + 1
}

/// The types of a file that holds these columns.
pub(super) fn of_columns(columns: &[Column]) -> Result<Vec<Type>> {
    let field_names = columns.iter().map(|column| column.name.clone()).collect();
    let mut types = vec![Type { kind: kind::STRUCT, field_names, ..Type::default() }];
    for column in columns {
        let id = append(&mut types, &column.hive_type).map_err(|lacking| Error::UnsupportedColumn {
            column: column.name.clone(),
            reason: format!("ORC has no type for {lacking}"),
        })?;
        types[0].subtypes.push(id);
    }
    Ok(types)
}

/// Gives the type's id, or the part of it that ORC lacks.
fn append<'a>(types: &mut Vec<Type>, hive_type: &'a HiveType) -> Result<u32, &'a HiveType> {
    let plain = |kind| Type { kind, ..Type::default() };
    let id = types.len();
    types.push(match hive_type {
        HiveType::Boolean => plain(kind::BOOLEAN),
        HiveType::TinyInt => plain(kind::BYTE),
        HiveType::SmallInt => plain(kind::SHORT),
        HiveType::Int => plain(kind::INT),
        HiveType::BigInt => plain(kind::LONG),
        HiveType::Float => plain(kind::FLOAT),
        HiveType::Double => plain(kind::DOUBLE),
        HiveType::String => plain(kind::STRING),
        &HiveType::Varchar(length) => Type { maximum_length: Some(length.into()), ..plain(kind::VARCHAR) },
        &HiveType::Char(length) => Type { maximum_length: Some(length.into()), ..plain(kind::CHAR) },
        HiveType::Binary => plain(kind::BINARY),
        HiveType::Date => plain(kind::DATE),
        HiveType::Timestamp => plain(kind::TIMESTAMP),
        HiveType::TimestampLocalTz => plain(kind::TIMESTAMP_INSTANT),
        &HiveType::Decimal { precision, scale } => {
            Type { precision: Some(precision.into()), scale: Some(scale.into()), ..plain(kind::DECIMAL) }
        }
        HiveType::Array(_) => plain(kind::LIST),
        HiveType::Map(..) => plain(kind::MAP),
        HiveType::Struct(fields) => {
            Type { field_names: fields.iter().map(|field| field.name.clone()).collect(), ..plain(kind::STRUCT) }
        }
        HiveType::Union(members) if members.len() <= MOST_UNION_MEMBERS => plain(kind::UNION),
        _ => return Err(hive_type),
    });
    for child in hive_type.children() {
        let child = append(types, child)?;
        types[id].subtypes.push(child);
    }
    Ok(id as u32)
}
