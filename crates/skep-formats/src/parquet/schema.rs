//! A file's schema as arrays and structs, whichever of the many layouts of lists and maps its writer chose.

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type};
use skep_types::{HiveType, StructField};

use super::corrupt;
use super::leaf::Meaning;
use crate::Result;

/// A column, or a part of one.
#[derive(Debug, Clone)]
pub(super) struct Node {
    pub(super) name: String,
    /// The least definition level at which it is not NULL.
    pub(super) defined: u32,
    pub(super) kind: Kind,
}

#[derive(Debug, Clone)]
pub(super) enum Kind {
    /// A position among the file's primitive columns.
    Leaf(usize),
    Struct(Vec<Node>),
    /// A map is a list of structs. The list has an element at the next definition level.
    List {
        element: Box<Node>,
        is_map: bool,
    },
}

impl Node {
    pub(super) fn columns(root: &Type) -> Result<Vec<Self>> {
        if root.is_group() { Self::fields(root, 0, &mut 0) } else { Err(corrupt("its schema is not a group")) }
    }

    fn fields(group: &Type, defined: u32, leaves: &mut usize) -> Result<Vec<Self>> {
        group.get_fields().iter().map(|field| Self::field(field, defined, leaves)).collect()
    }

    fn field(field: &Type, parent: u32, leaves: &mut usize) -> Result<Self> {
        match repetition(field) {
            Repetition::REQUIRED => Self::value(field, parent, leaves),
            Repetition::OPTIONAL => Self::value(field, parent + 1, leaves),
            Repetition::REPEATED => {
                let kind = Kind::List { element: Box::new(Self::value(field, parent + 1, leaves)?), is_map: false };
                Ok(Self { name: field.name().into(), defined: parent, kind })
            }
        }
    }

    /// One occurrence of a field.
    fn value(field: &Type, defined: u32, leaves: &mut usize) -> Result<Self> {
        let node = |kind| Self { name: field.name().into(), defined, kind };
        if field.is_primitive() {
            *leaves += 1;
            return Ok(node(Kind::Leaf(*leaves - 1)));
        }
        let annotation = field.get_basic_info().converted_type();
        let is_map = matches!(annotation, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
        let repeated = match field.get_fields() {
            [only] if repetition(only) == Repetition::REPEATED && (is_map || annotation == ConvertedType::LIST) => only,
            _ => return Ok(node(Kind::Struct(Self::fields(field, defined, leaves)?))),
        };
        let is_old_element = repeated.name() == "array" || repeated.name() == format!("{}_tuple", field.name());
        let element = match if repeated.is_group() { repeated.get_fields() } else { &[] } {
            [inner] if !is_map && !is_old_element && repetition(inner) != Repetition::REPEATED => {
                Self::field(inner, defined + 1, leaves)?
            }
            _ => Self::value(repeated, defined + 1, leaves)?,
        };
        Ok(node(Kind::List { element: Box::new(element), is_map }))
    }

    pub(super) fn hive_type(&self, schema: &SchemaDescriptor) -> HiveType {
        match &self.kind {
            Kind::Leaf(position) => match (&schema.columns()[*position], Meaning::of(&schema.columns()[*position])) {
                (column, Meaning::Int) if column.converted_type() == ConvertedType::INT_8 => HiveType::TinyInt,
                (column, Meaning::Int) if column.converted_type() == ConvertedType::INT_16 => HiveType::SmallInt,
                // A Parquet table cannot have the other kind of timestamp, nor a column of no type.
                (_, Meaning::Timestamp { .. }) => HiveType::Timestamp,
                (_, Meaning::Nothing) => HiveType::String,
                (_, meaning) => meaning.hive_type(),
            },
            Kind::Struct(fields) => HiveType::Struct(
                fields
                    .iter()
                    .map(|field| StructField::new(field.name.to_lowercase(), field.hive_type(schema)))
                    .collect(),
            ),
            Kind::List { element, is_map } => match &element.kind {
                Kind::Struct(parts) if *is_map && parts.len() == 2 && matches!(parts[0].kind, Kind::Leaf(_)) => {
                    HiveType::map(parts[0].hive_type(schema), parts[1].hive_type(schema))
                }
                Kind::Struct(keys) if *is_map && keys.len() == 1 => HiveType::array(keys[0].hive_type(schema)),
                _ => HiveType::array(element.hive_type(schema)),
            },
        }
    }
}

fn repetition(field: &Type) -> Repetition {
    let info = field.get_basic_info();
    if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED }
}
