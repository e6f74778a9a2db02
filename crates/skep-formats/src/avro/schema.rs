//! Avro's schemas, and the types that Hive gives them.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;
use skep_types::{Column, HiveType, MAX_TYPE_DEPTH, StructField};

/// A named type can be used many times, so a short schema can stand for a huge one.
const MOST_PARTS: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct Schema {
    pub(super) kind: Kind,
    pub(super) logical: Logical,
    /// Of a record, an enum or a fixed type, without its namespace.
    pub(super) name: Option<String>,
    parts: usize,
    depth: usize,
}

#[derive(Debug)]
pub(super) enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(usize),
    Enum { symbols: Vec<String>, default: Option<String> },
    Array(Arc<Schema>),
    Map(Arc<Schema>),
    Record(Vec<Field>),
    Union(Vec<Arc<Schema>>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Logical {
    None,
    Decimal { precision: u8, scale: u8 },
    Char(u8),
    Varchar(u16),
    Date,
    Timestamp { nanos_a_unit: i64, is_instant: bool },
}

/// The one kind of timestamp that Hive knows.
pub(super) const TIMESTAMP_MILLIS: Logical = Logical::Timestamp { nanos_a_unit: 1_000_000, is_instant: true };

#[derive(Debug)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) aliases: Vec<String>,
    pub(super) default: Option<Value>,
    doc: Option<String>,
    pub(super) schema: Arc<Schema>,
}

impl Schema {
    /// The fields of the record that a schema's text describes, or what is wrong with it.
    pub(super) fn parse(text: &str) -> Result<Arc<Self>, String> {
        let json = serde_json::from_str(text).map_err(|error| format!("the schema is not JSON: {error}"))?;
        let schema = Parser::default().schema(&json, "")?;
        if matches!(schema.kind, Kind::Record(_)) { Ok(schema) } else { Err("the schema is not a record".into()) }
    }

    /// The fields of a record.
    pub(super) fn fields(&self) -> &[Field] {
        if let Kind::Record(fields) = &self.kind { fields } else { &[] }
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        let column =
            |field: &Field| Column { comment: field.doc.clone(), ..Column::new(&field.name, field.schema.hive_type()) };
        self.fields().iter().map(column).collect()
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    /// The type itself, if this is the union of just it and null.
    pub(super) fn without_null(&self) -> &Self {
        match &self.kind {
            Kind::Union(members) => match &members[..] {
                [null, other] | [other, null] if null.is_null() => other,
                [null] if null.is_null() => null,
                _ => self,
            },
            _ => self,
        }
    }

    /// The members of a union other than null, in the order of Hive's tags.
    pub(super) fn members(&self) -> impl Iterator<Item = &Self> {
        let members = if let Kind::Union(members) = &self.kind { &members[..] } else { &[] };
        members.iter().map(Arc::as_ref).filter(|member| !member.is_null())
    }

    pub(super) fn hive_type(&self) -> HiveType {
        let schema = self.without_null();
        match (&schema.kind, schema.logical) {
            (Kind::Null, _) => HiveType::Void,
            (Kind::Boolean, _) => HiveType::Boolean,
            (Kind::Int, Logical::Date) => HiveType::Date,
            (Kind::Int, _) => HiveType::Int,
            (Kind::Long, TIMESTAMP_MILLIS) => HiveType::Timestamp,
            (Kind::Long, _) => HiveType::BigInt,
            (Kind::Float, _) => HiveType::Float,
            (Kind::Double, _) => HiveType::Double,
            (Kind::Bytes, Logical::Decimal { precision, scale }) => HiveType::Decimal { precision, scale },
            (Kind::Bytes | Kind::Fixed(_), _) => HiveType::Binary,
            (Kind::String, Logical::Char(length)) => HiveType::Char(length),
            (Kind::String, Logical::Varchar(length)) => HiveType::Varchar(length),
            (Kind::String | Kind::Enum { .. }, _) => HiveType::String,
            (Kind::Array(items), _) => HiveType::array(items.hive_type()),
            (Kind::Map(values), _) => HiveType::map(HiveType::String, values.hive_type()),
            (Kind::Record(fields), _) => HiveType::Struct(
                fields
                    .iter()
                    .map(|field| StructField::new(field.name.to_lowercase(), field.schema.hive_type()))
                    .collect(),
            ),
            (Kind::Union(_), _) => HiveType::Union(schema.members().map(Self::hive_type).collect()),
        }
    }
}

#[derive(Default)]
struct Parser {
    /// The types by their full names. One that is still being parsed has none.
    named: HashMap<String, Option<Arc<Schema>>>,
}

impl Parser {
    fn schema(&mut self, json: &Value, namespace: &str) -> Result<Arc<Schema>, String> {
        let type_name = match json {
            Value::Array(members) => return self.union(members, namespace),
            Value::String(name) => name,
            _ => text(json, "type")?,
        };
        let mut inner =
            |key: &str| self.schema(json.get(key).ok_or_else(|| format!("an {type_name} has no {key}"))?, namespace);
        let kind = match type_name {
            "null" => Kind::Null,
            "boolean" => Kind::Boolean,
            "int" => Kind::Int,
            "long" => Kind::Long,
            "float" => Kind::Float,
            "double" => Kind::Double,
            "bytes" => Kind::Bytes,
            "string" => Kind::String,
            "array" if json.is_object() => Kind::Array(inner("items")?),
            "map" if json.is_object() => Kind::Map(inner("values")?),
            "record" | "error" | "enum" | "fixed" if json.is_object() => {
                return self.define(json, type_name, namespace);
            }
            name => {
                let found = self.named.get(&full_name(name, namespace)).or_else(|| self.named.get(name));
                let found = found.ok_or_else(|| format!("the type {name} is not defined"))?;
                return found.clone().ok_or_else(|| format!("the type {name} is recursive, which no table can be"));
            }
        };
        build(kind, logical(json), None)
    }

    fn union(&mut self, members: &[Value], namespace: &str) -> Result<Arc<Schema>, String> {
        let members = members.iter().map(|member| self.schema(member, namespace)).collect::<Result<Vec<_>, _>>()?;
        let identity = |member: &Arc<Schema>| (std::mem::discriminant(&member.kind), member.name.is_none());
        let is_repeat = |(at, member): (usize, &Arc<Schema>)| {
            member.name.is_none() && members[..at].iter().any(|earlier| identity(earlier) == identity(member))
        };
        if members.is_empty() || members.len() > i8::MAX as usize {
            return Err(format!("a union needs from 1 to {} members", i8::MAX));
        } else if members.iter().any(|member| matches!(member.kind, Kind::Union(_)))
            || members.iter().enumerate().any(is_repeat)
        {
            return Err("a union holds another, or the same type twice".into());
        }
        build(Kind::Union(members), Logical::None, None)
    }

    fn define(&mut self, json: &Value, type_name: &str, namespace: &str) -> Result<Arc<Schema>, String> {
        let full = full_name(text(json, "name")?, json.get("namespace").and_then(Value::as_str).unwrap_or(namespace));
        let (namespace, name) = full.rsplit_once('.').unwrap_or(("", &full));
        self.named.insert(full.clone(), None);
        let list = |key: &str| {
            json.get(key).and_then(Value::as_array).ok_or_else(|| format!("the {type_name} {name} has no {key}"))
        };
        let kind = match type_name {
            "enum" => {
                Kind::Enum { symbols: strings(list("symbols")?), default: text(json, "default").ok().map(Into::into) }
            }
            "fixed" => {
                let size = json.get("size").and_then(Value::as_u64).and_then(|size| u32::try_from(size).ok());
                Kind::Fixed(size.ok_or_else(|| format!("the fixed {name} has no size"))? as usize)
            }
            _ => Kind::Record(
                list("fields")?.iter().map(|field| self.field(field, namespace)).collect::<Result<_, _>>()?,
            ),
        };
        let schema = build(kind, logical(json), Some(name.into()))?;
        self.named.insert(full, Some(Arc::clone(&schema)));
        Ok(schema)
    }

    fn field(&mut self, json: &Value, namespace: &str) -> Result<Field, String> {
        let name = text(json, "name")?;
        Ok(Field {
            name: name.into(),
            aliases: json.get("aliases").and_then(Value::as_array).map(|aliases| strings(aliases)).unwrap_or_default(),
            default: json.get("default").cloned(),
            doc: text(json, "doc").ok().map(Into::into),
            schema: self.schema(json.get("type").ok_or_else(|| format!("the field {name} has no type"))?, namespace)?,
        })
    }
}

fn build(kind: Kind, logical: Logical, name: Option<String>) -> Result<Arc<Schema>, String> {
    let children: Vec<&Arc<Schema>> = match &kind {
        Kind::Array(inner) | Kind::Map(inner) => vec![inner],
        Kind::Record(fields) => fields.iter().map(|field| &field.schema).collect(),
        Kind::Union(members) => members.iter().collect(),
        _ => Vec::new(),
    };
    let parts = 1 + children.iter().map(|child| child.parts).sum::<usize>();
    let depth = 1 + children.iter().map(|child| child.depth).max().unwrap_or(0);
    if parts > MOST_PARTS || depth > MAX_TYPE_DEPTH {
        return Err(format!("the schema has more than {MOST_PARTS} parts or {MAX_TYPE_DEPTH} levels"));
    }
    Ok(Arc::new(Schema { kind, logical, name, parts, depth }))
}

/// As the specification asks, a logical type that is unknown or has bad parameters counts as none.
fn logical(json: &Value) -> Logical {
    let number = |key| json.get(key).and_then(|value| value.as_u64().or_else(|| value.as_str()?.parse().ok()));
    let name = json.get("logicalType").and_then(Value::as_str).unwrap_or_default().to_ascii_lowercase();
    let timestamp = |nanos_a_unit| Logical::Timestamp { nanos_a_unit, is_instant: !name.starts_with("local-") };
    let hive_type = match name.trim_start_matches("local-") {
        "date" => return Logical::Date,
        "timestamp-millis" => return timestamp(1_000_000),
        "timestamp-micros" => return timestamp(1_000),
        "timestamp-nanos" => return timestamp(1),
        "decimal" => HiveType::decimal(number("precision").unwrap_or(0), number("scale").unwrap_or(0)),
        "char" => HiveType::char(number("maxLength").unwrap_or(0)),
        "varchar" => HiveType::varchar(number("maxLength").unwrap_or(0)),
        _ => return Logical::None,
    };
    match hive_type {
        Ok(HiveType::Decimal { precision, scale }) => Logical::Decimal { precision, scale },
        Ok(HiveType::Char(length)) => Logical::Char(length),
        Ok(HiveType::Varchar(length)) => Logical::Varchar(length),
        _ => Logical::None,
    }
}

fn text<'a>(json: &'a Value, key: &str) -> Result<&'a str, String> {
    json.get(key).and_then(Value::as_str).ok_or_else(|| format!("a type or a field has no '{key}'"))
}

fn strings(list: &[Value]) -> Vec<String> {
    list.iter().map(|item| item.as_str().unwrap_or_default().into()).collect()
}

fn full_name(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}
