//! JSON to typed values, with Jackson's coercions.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use datafusion::arrow::array::{
    ArrayRef, BinaryViewArray, BooleanArray, Date32Array, Decimal128Array, Float32Array, Float64Array, Int8Array,
    Int16Array, Int32Array, Int64Array, StructArray,
};
use skep_formats::{carrier, value};
use skep_types::StructField;

use super::document::{Document, Kind, Token};
use crate::kit::*;
use crate::scalar::arguments::failed;
use crate::scalar::columns::{Groups, build_text};

pub(super) fn json_read(call: Call) -> Result<TypedExpr> {
    let name = call.constant_string(1)?.ok_or_else(|| call.invalid("the type is NULL"))?;
    let wanted = name.parse::<HiveType>().map_err(|error| call.invalid(error.to_string()))?;
    let zone = call.context().time_zone();
    call.kernel(wanted.clone(), vec![call.input(0, Str)?], move |batch| {
        let (mut document, texts) = (Document::default(), batch.column(0, Str));
        let roots = (0..batch.rows()).map(|row| match texts.get(row).filter(|text| !text.trim().is_empty()) {
            Some(text) => document.append(text).map(Some).ok_or_else(|| refuse("the JSON is malformed")),
            None => Ok(None),
        });
        let roots = roots.collect::<Result<_>>()?;
        Converter { document: &document, zone }.column(roots, &wanted)
    })
}

fn refuse(reason: impl std::fmt::Display) -> Error {
    failed("json_read", reason)
}

/// The position of each row's value among the document's tokens.
type Values = Vec<Option<usize>>;

struct Converter<'a> {
    document: &'a Document<'a>,
    zone: value::Zone,
}

impl Converter<'_> {
    fn column(&self, mut values: Values, wanted: &HiveType) -> Result<ArrayRef> {
        let shape = match wanted {
            HiveType::Array(_) => Some(Kind::Array),
            HiveType::Map(..) | HiveType::Struct(_) => Some(Kind::Object),
            _ => None,
        };
        for value in &mut values {
            match value.map(|value| self.document.tokens[value].kind) {
                None | Some(Kind::Null) => *value = None,
                kind if kind.filter(|kind| matches!(kind, Kind::Array | Kind::Object)) == shape => {}
                _ => return Err(refuse(format_args!("a value does not have the shape of {wanted}"))),
            }
        }
        match wanted {
            HiveType::Array(element) => self.arrays(&values, element),
            HiveType::Map(key, value) => self.maps(&values, key, value),
            HiveType::Struct(fields) => self.structs(&values, fields),
            HiveType::Date | HiveType::Timestamp | HiveType::TimestampLocalTz => self.moments(&values, wanted),
            _ if wanted.is_text() => self.texts(&values, wanted),
            _ => self.scalars(&values, wanted),
        }
    }

    fn arrays(&self, arrays: &Values, element: &HiveType) -> Result<ArrayRef> {
        let (mut groups, mut elements) = (Groups::new(), Vec::new());
        for array in arrays {
            elements.extend(array.iter().flat_map(|&array| self.document.children(array)).map(Some));
            groups.close(elements.len(), array.is_some())?;
        }
        groups.lists(self.column(elements, element)?)
    }

    fn maps(&self, objects: &Values, key_type: &HiveType, value_type: &HiveType) -> Result<ArrayRef> {
        let (mut groups, mut members) = (Groups::new(), (Vec::new(), Vec::new()));
        for object in objects {
            if let Some(object) = *object {
                self.document.for_each_member(object, &mut |key, value| members.extend([(Some(key), Some(value))]));
            }
            groups.close(members.0.len(), object.is_some())?;
        }
        groups.maps(self.column(members.0, key_type)?, self.column(members.1, value_type)?)
    }

    fn structs(&self, objects: &Values, fields: &[StructField]) -> Result<ArrayRef> {
        let mut members = vec![vec![None; objects.len()]; fields.len()];
        for (row, object) in objects.iter().enumerate() {
            for key in object.iter().flat_map(|&object| self.document.keys(object)) {
                let name = self.document.tokens[key].decoded();
                let field = fields.iter().position(|field| field.name.eq_ignore_ascii_case(&name));
                members[field.ok_or_else(|| refuse(format_args!("the type has no field {name}")))?][row] =
                    Some(key + 1);
            }
        }
        let columns = members.into_iter().zip(fields).map(|(values, field)| self.column(values, &field.hive_type));
        let nulls = objects.iter().map(Option::is_some).collect();
        Ok(Arc::new(StructArray::try_new(
            carrier::struct_fields(fields),
            columns.collect::<Result<_>>()?,
            Some(nulls),
        )?))
    }

    fn texts(&self, values: &Values, wanted: &HiveType) -> Result<ArrayRef> {
        build_text(values.len(), |row, out| {
            let written = values[row].and_then(|value| self.document.write_result(value, out));
            out.truncate(match *wanted {
                HiveType::Char(length) => value::char_value(out, length.into()).len(),
                HiveType::Varchar(length) => value::truncate_chars(out, length.into()).len(),
                _ => out.len(),
            });
            Ok(written)
        })
    }

    fn read<T, A: FromIterator<Option<T>>>(&self, values: &Values, read: impl Fn(&Token) -> Option<T>) -> A {
        values.iter().map(|value| read(&self.document.tokens[(*value)?])).collect()
    }

    fn moments(&self, values: &Values, wanted: &HiveType) -> Result<ArrayRef> {
        let zone = if *wanted == HiveType::Timestamp { value::Zone::UTC } else { self.zone };
        let timestamp = |token: &Token| Some(zone.to_utc(value::parse_timestamp_lenient(token.decoded().as_bytes())?));
        let column: ArrayRef = match wanted {
            HiveType::Date => {
                Arc::new(self.read::<_, Date32Array>(values, |token| value::parse_date(token.decoded().as_bytes())))
            }
            _ => Arc::new(self.read::<_, Decimal128Array>(values, timestamp).with_data_type(carrier::TIMESTAMP)),
        };
        match values.iter().enumerate().find_map(|(row, value)| value.filter(|_| column.is_null(row))) {
            Some(value) => Err(refuse(format_args!("'{}' is not a {wanted}", self.document.tokens[value].text))),
            None => Ok(column),
        }
    }

    fn scalars(&self, values: &Values, wanted: &HiveType) -> Result<ArrayRef> {
        Ok(match *wanted {
            HiveType::Boolean => Arc::new(self.read::<_, BooleanArray>(values, |token| Some(truth(token)))),
            HiveType::TinyInt => Arc::new(self.read::<_, Int8Array>(values, |token| Some(int(token) as i8))),
            HiveType::SmallInt => Arc::new(self.read::<_, Int16Array>(values, |token| Some(int(token) as i16))),
            HiveType::Int => Arc::new(self.read::<_, Int32Array>(values, |token| Some(int(token)))),
            HiveType::BigInt => Arc::new(self.read::<_, Int64Array>(values, |token| {
                Some(whole(token).map_or_else(|| double(token) as i64, |whole| whole as i64))
            })),
            HiveType::Float => Arc::new(self.read::<_, Float32Array>(values, |token| Some(double(token) as f32))),
            HiveType::Double => Arc::new(self.read::<_, Float64Array>(values, |token| Some(double(token)))),
            HiveType::Decimal { precision, scale } => {
                let decimal = |token: &Token| value::parse_decimal(token.decoded().as_bytes(), precision, scale);
                Arc::new(self.read::<_, Decimal128Array>(values, decimal).with_data_type(carrier::arrow_type(wanted)))
            }
            HiveType::Binary => Arc::new(self.read::<_, BinaryViewArray>(values, |token| {
                let text: Cow<str> = token.decoded();
                Some(STANDARD.decode(text.as_bytes()).unwrap_or_else(|_| text.as_bytes().to_vec()))
            })),
            _ => return Err(refuse(format_args!("{wanted} is not supported"))),
        })
    }
}

fn truth(token: &Token) -> bool {
    if token.kind == Kind::Integer { whole(token) != Some(0) } else { !token.text.trim().eq_ignore_ascii_case("false") }
}

fn whole(token: &Token) -> Option<i128> {
    token.text.trim().parse().ok()
}

fn int(token: &Token) -> i32 {
    whole(token).map_or_else(|| double(token) as i32, |whole| whole as i32)
}

/// Text that is no number counts as zero.
fn double(token: &Token) -> f64 {
    match token.kind {
        Kind::Boolean => f64::from(token.text == "true"),
        _ => value::parse_double(token.text.as_bytes()).unwrap_or(0.0),
    }
}
